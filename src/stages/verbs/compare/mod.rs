//! `compare`: models and designs side by side, with paired tests.

mod field;
mod paired;
mod tables;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::field::Entrant;
use self::tables::TABLES;
use super::Verb;
use super::cross_validate::Fitted;
use super::split::{OutcomeKind, Partitions, TRAIN};
use crate::engine::{Definition, Failure, StageId, State};
use crate::spelling;
use crate::stages::modelling::evaluation::{Evaluation, METRICS, Pool, SCORED};
use crate::stages::modelling::fitting;
use crate::stages::{CohortRun, CohortWork, Gives, Link, Outputs, Reference, Work, variants};
use crate::table::Table;
use crate::yaml::{Fault, Located};

/// Puts every design of some stages into one table. Designs with the same cases and outcome are
/// tested against each other.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compare {
    /// `cross-validate` stages, and `test` stages of models.
    from: Located<Vec<Reference>>,
    /// Likewise, of a simple model that the others are measured against, such as one of volume alone.
    #[serde(default)]
    baseline: Vec<Reference>,
    /// The metric that ranks the designs. By default, `auc` for classes, `rmse` for a number and
    /// `c_index` for a time to an event.
    metric: Option<Located<String>>,
}

/// One design of one stage.
#[derive(Serialize)]
struct Source {
    #[serde(skip)]
    stage: StageId,
    design: String,
    /// The values of its axes.
    axes: Vec<String>,
    outcome: String,
    kind: OutcomeKind,
    is_baseline: bool,
}

impl Verb for Compare {
    fn version(&self) -> u32 {
        1
    }

    fn results(&self) -> &'static [&'static str] {
        &TABLES
    }

    fn spans_designs(&self) -> bool {
        true
    }

    fn reads(&self) -> Vec<&Reference> {
        self.from.iter().chain(&self.baseline).collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let sources = self.sources(link)?;
        self.check_metric(&sources)?;
        let (metric, seed) =
            (self.metric.as_deref().cloned(), fitting::seed(link.seed, "comparisons"));
        let parameters = json!({"designs": sources, "metric": metric, "seed": seed});
        let versions = [(link.verb, link.version), Evaluation::VERSION];
        let definitions = TABLES.map(|name| Definition::new(name, versions, parameters.clone()));
        Ok((
            Gives::Results,
            Work::Cohort(Box::new(Comparing { sources, metric, seed, definitions })),
        ))
    }
}

/// One design of a stage that `from` or `baseline` names.
struct Listed<'a> {
    label: &'a str,
    stage: StageId,
    fitted: Fitted,
    is_baseline: bool,
}

impl Compare {
    fn listed<'a>(&self, link: &Link<'a>) -> Result<Vec<Listed<'a>>, Fault> {
        let model = |gives: &Gives| match gives {
            Gives::Model(fitted) | Gives::Tested(fitted) => Some(fitted.clone()),
            _ => None,
        };
        let mut listed = Vec::<Listed>::new();
        for (at, reference) in self.reads().into_iter().enumerate() {
            link.input(reference, "a `cross-validate` stage or the `test` of one", model)?;
            let (earlier, is_baseline) = (listed.len(), at >= self.from.len());
            for (label, stage) in variants(link.earlier, reference.stage()) {
                if listed[..earlier].iter().any(|it| it.stage == stage) {
                    return Err(reference.0.fault(format!("`{}` is listed twice", reference.0)));
                }
                let fitted = model(&link.earlier[stage.0].gives);
                listed.extend(fitted.map(|fitted| Listed { label, stage, fitted, is_baseline }));
            }
        }
        Ok(listed)
    }

    fn sources(&self, link: &Link) -> Result<Vec<Source>, Fault> {
        let listed = self.listed(link)?;
        let first = listed.first().ok_or_else(|| self.from.fault("name the stages to compare"))?;
        let is_one_model =
            listed.iter().all(|it| it.is_baseline || it.fitted.name == first.fitted.name);
        let source = |&Listed { label, stage, ref fitted, is_baseline }: &Listed| Source {
            stage,
            design: match label {
                "default" => fitted.name.clone(),
                _ if is_one_model && !is_baseline => label.to_owned(),
                _ => format!("{} [{label}]", fitted.name),
            },
            axes: label.split(", ").map(str::to_owned).collect(),
            outcome: outcome_name(&fitted.recipe.split, &listed),
            kind: fitted.recipe.split.kind.clone(),
            is_baseline,
        };
        Ok(listed.iter().map(source).collect())
    }

    fn check_metric(&self, sources: &[Source]) -> Result<(), Fault> {
        let Some(metric) = &self.metric else { return Ok(()) };
        for Source { design, kind, .. } in sources {
            let metrics = Pool::empty(kind).predictions().metrics();
            let known = Vec::from_iter(metrics.iter().map(|it| it.name));
            if !known.contains(&metric.as_str()) {
                let fault = metric.fault(format!("`{design}` has no metric `{metric}`"));
                return Err(fault.hint(spelling::hint(metric, known)));
            }
        }
        Ok(())
    }
}

/// The name of its column, and the event too if others that are `listed` have another.
fn outcome_name(split: &Partitions, listed: &[Listed]) -> String {
    let event = |split: &Partitions| {
        split.event.as_ref().map(|event| format!("{} = {}", event.column.name, event.value))
    };
    let mut splits = listed.iter().map(|it| &it.fitted.recipe.split);
    let own = event(split);
    let is_ambiguous = splits.any(|other| other.outcome == split.outcome && event(other) != own);
    match own.filter(|_| is_ambiguous) {
        Some(event) => format!("{} ({event})", split.outcome),
        None => split.outcome.clone(),
    }
}

struct Comparing {
    sources: Vec<Source>,
    metric: Option<String>,
    seed: u64,
    definitions: [Arc<Definition>; 3],
}

impl CohortWork for Comparing {
    fn run(&self, run: &CohortRun) -> Outputs {
        let states =
            |name| Vec::from_iter(self.sources.iter().map(|it| run.output(it.stage, name)));
        let (scored, metrics) = (states(SCORED), states(METRICS));

        // All three tables rest on the same tests, which are made once.
        let tables = std::cell::LazyCell::new(|| {
            self.tables(&run.read_all(&scored)?, &run.read_all(&metrics)?)
        });
        let resolve = |(at, (name, definition)): (usize, (&'static str, &Arc<Definition>))| {
            let task = run.task(definition).part(name).reads("scores", State::all(scored.clone()));
            let task = task.reads(METRICS, State::all(metrics.clone()));
            (
                name,
                run.engine.resolve(task, || {
                    tables.as_ref().map(|all| all[at].clone()).map_err(Clone::clone)
                }),
            )
        };
        TABLES.into_iter().zip(&self.definitions).enumerate().map(resolve).collect()
    }
}

impl Comparing {
    fn tables(&self, scored: &[Arc<Table>], metrics: &[Arc<Table>]) -> Result<[Table; 3], Failure> {
        let mut entrants = Vec::new();
        for ((source, scored), metrics) in self.sources.iter().zip(scored).zip(metrics) {
            let pools = Pool::all(scored, &source.kind)?;
            let partitions = pools.chunk_by(|a, b| a.partition == b.partition);
            for repeats in partitions.filter(|repeats| repeats[0].partition != TRAIN) {
                entrants.push(Entrant::new(source, repeats.to_vec(), metrics)?);
            }
        }
        Ok(tables::of(&field::fields(entrants, self.metric.as_deref(), self.seed)))
    }
}
