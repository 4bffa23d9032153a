//! Scores meet outcomes here: the tables of predictions, metrics and curves.

mod curves;
mod pool;
mod risk_groups;

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::json;

pub use pool::{Pool, mean_values};

use self::pool::{FOLD, REPEAT};
use super::fitting;
use super::resample::Resample;
use super::scorer::{CALLED, score_column};
use crate::engine::{Definition, Failure, State};
use crate::learn::Outcome;
use crate::spelling;
use crate::stages::cohort_run::positions;
use crate::stages::verbs::split::{
    OUT_OF_FOLD, OutcomeKind, PARTITION, PATIENT, Partitions, TARGET, TRAIN,
};
use crate::stages::{CohortRun, Link, Outputs};
use crate::stats::{Estimate, c_index};
use crate::table::{ID, Table, tabulate, whole};

pub const METRICS: &str = "metrics";
const PREDICTIONS: &str = "predictions";
/// The output that [`Pool::all`] reads.
pub const SCORED: &str = "scored";

type Arrange = fn(&[Pool]) -> Table;
/// These show only the first repeat of each partition.
const OF_FIRST_REPEAT: [(&str, Arrange); 6] = [
    ("confusion", curves::confusion),
    ("curves", curves::curves),
    ("calibration", curves::calibration),
    ("kaplan_meier", risk_groups::curves),
    ("risk_groups", risk_groups::medians),
    ("log_rank", risk_groups::tests),
];

/// The names of the results that [`Evaluation::run`] gives, and then a verb's `own`.
pub fn results_and(own: &[&'static str]) -> Vec<&'static str> {
    [&[METRICS, PREDICTIONS][..], &OF_FIRST_REPEAT.map(|(name, _)| name), own].concat()
}

pub struct Evaluation {
    split: Partitions,
    /// Of the bootstraps.
    pub seed: u64,
}

impl Evaluation {
    /// Raised whenever the same scores come to give other figures.
    pub const VERSION: (&str, u32) = ("evaluation", 2);

    pub fn new(link: &Link, split: &Partitions) -> Self {
        Self { split: split.clone(), seed: fitting::seed(link.seed, "intervals") }
    }

    /// Joins outputs of [`super::scorer::Scorer::scores`] to their outcomes. Those of a resample are
    /// out-of-fold, and others are of their cases' own partitions.
    pub fn scored(&self, run: &CohortRun, scores: &[(Option<&Resample>, State)]) -> State {
        let (cases, states) = (self.split.state(run), Vec::from_iter(scores.iter().map(|it| it.1)));
        let places =
            Vec::from_iter(scores.iter().map(|(it, _)| it.map(|it| (it.repeat, it.fold()))));
        let task = run.task(&self.define(SCORED, json!(places))).reads("split", cases);
        run.engine.view(task.reads("scores", State::all(states.clone())), || {
            let (tables, cases) = (run.read_all(&states)?, run.engine.read(cases)?);
            let placed =
                places.iter().zip(&tables).map(|(&place, scores)| placed(scores, place, &cases));
            let all = Table::stacked(placed.collect::<Result<Vec<_>, _>>()?.iter());
            let (partitions, repeats, ids) =
                (all.texts(PARTITION)?, all.wholes(REPEAT)?, all.texts(ID)?);
            let mut order = Vec::from_iter(0..all.rows());
            order.sort_by_key(|&row| {
                (partitions[row] == TRAIN, &partitions[row], repeats[row], &ids[row])
            });
            Ok(all.take(&order).with_notes(notes(scores, &tables)))
        })
    }

    pub fn run(&self, run: &CohortRun, scored: State) -> Outputs {
        let (engine, kind) = (run.engine, &self.split.kind);
        let task = |name| run.task(&self.define(name, json!({}))).reads("scores", scored);
        let metrics = engine.resolve(task(METRICS).part(METRICS), || {
            let scored = engine.read(scored)?;
            let metrics = metrics(&Pool::all(&scored, kind)?, self.seed);
            Ok(metrics.with_notes(scored.notes().map(str::to_owned)))
        });
        let predictions =
            engine.view(task(PREDICTIONS), || predictions(&*engine.read(scored)?, kind));
        let mut outputs =
            Outputs::from([(SCORED, scored), (METRICS, metrics), (PREDICTIONS, predictions)]);
        for (name, arrange) in OF_FIRST_REPEAT {
            let of_first_repeat = || {
                let mut pools = Pool::all(&*engine.read(scored)?, kind)?;
                pools.dedup_by(|a, b| a.partition == b.partition);
                Ok(arrange(&pools))
            };
            outputs.insert(name, engine.view(task(name), of_first_repeat));
        }
        outputs
    }

    /// A task that judges scores.
    pub fn define(&self, work: &str, parameters: serde_json::Value) -> Arc<Definition> {
        let parameters = json!({"outcome": self.split.kind, "seed": self.seed, work: parameters});
        Definition::new(work, [Self::VERSION], parameters)
    }
}

fn placed(scores: &Table, place: Option<(usize, usize)>, cases: &Table) -> Result<Table, Failure> {
    let cases = cases.take(&positions(scores.texts(ID)?, cases)?);
    let partitions =
        cases.texts(PARTITION)?.iter().map(|own| place.map_or(own.as_str(), |_| OUT_OF_FOLD));
    Ok(scores
        .clone()
        .with_values(PATIENT, cases.texts(PATIENT)?.iter().cloned())
        .with_values(TARGET, cases.numbers(TARGET)?.iter().copied())
        .with_values(PARTITION, partitions)
        .with_values(REPEAT, vec![place.and_then(|it| whole(it.0)); cases.rows()])
        .with_values(FOLD, vec![place.and_then(|it| whole(it.1)); cases.rows()]))
}

/// Each note once, with the fits that have it.
fn notes(scores: &[(Option<&Resample>, State)], tables: &[Arc<Table>]) -> Vec<String> {
    let mut fits_of = IndexMap::<&str, Vec<String>>::new();
    for ((resample, _), table) in scores.iter().zip(tables) {
        table
            .notes()
            .for_each(|note| fits_of.entry(note).or_default().extend(resample.map(Resample::name)));
    }
    let lines = fits_of.into_iter().map(|(note, fits)| match &fits[..] {
        [] => note.to_owned(),
        [fit] => format!("{fit}: {note}"),
        _ => format!("in {} of {} folds: {note}", fits.len(), scores.len()),
    });
    lines.collect()
}

fn predictions(scored: &Table, kind: &OutcomeKind) -> Result<Table, Failure> {
    let copy = |table: Table, name: &str| {
        table.with(name, scored.column(name).expect("it is placed").clone())
    };
    let places = [ID, PARTITION, REPEAT, FOLD].into_iter().fold(Table::default(), copy);
    Ok(kind.with_outcomes(places, scored.numbers(TARGET)?).beside(calls(scored, kind)?))
}

/// The predictions and scores of [`super::scorer::Scorer::scores`], as users see them.
pub fn calls(scored: &Table, kind: &OutcomeKind) -> Result<Table, Failure> {
    let mut table = Table::default().with("predicted", kind.called(scored.numbers(CALLED)?));
    let names = match kind.classes() {
        [] | [_, _] => vec!["score".to_owned()],
        classes => classes.iter().map(|class| format!("probability_{class}")).collect(),
    };
    for (at, name) in names.iter().enumerate() {
        table = table.with_values(name, scored.numbers(&score_column(at))?.iter().copied());
    }
    Ok(table)
}

/// The estimates of each pool, averaged over the repeats of a partition.
pub fn estimates(repeats: &[Pool], seed: u64) -> Vec<(&'static str, Estimate)> {
    let each: Vec<_> =
        repeats.par_iter().map(|it| it.predictions().estimates(&it.patients, seed)).collect();
    let mean = |of: fn(&Estimate) -> f64| {
        mean_values(
            each.iter().map(|all| all.iter().map(|(metric, it)| (*metric, of(it))).collect()),
        )
    };
    let ends = mean(|it| it.low).into_iter().zip(mean(|it| it.high));
    let all = mean(|it| it.value).into_iter().zip(ends);
    all.map(|((metric, value), ((_, low), (_, high)))| (metric, Estimate { value, low, high }))
        .collect()
}

fn metrics(pools: &[Pool], seed: u64) -> Table {
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    for repeats in pools.chunk_by(|a, b| a.partition == b.partition) {
        let Pool { partition, outcome, .. } = &repeats[0];
        rows.extend(
            estimates(repeats, seed).into_iter().map(|(metric, it)| (partition, metric, it)),
        );
        if repeats[0].survival().is_some_and(|(cases, risks)| c_index(cases, risks).value.is_nan())
        {
            notes.push(format!(
                "in partition `{partition}` no case outlives an event, so it has no `c_index`"
            ));
        }
        if let Outcome::Classes(classes) = outcome {
            let absent = Vec::from_iter(
                classes.names.iter().zip(classes.sizes()).filter(|it| it.1 == 0).map(|it| it.0),
            );
            notes.extend((!absent.is_empty()).then(|| format!(
                "partition `{partition}` has no case of class {}, so some of its metrics are missing",
                spelling::list(absent)
            )));
        }
    }
    tabulate!(rows, it => {
        PARTITION: it.0.as_str(), "metric": it.1, "value": it.2.value, "low": it.2.low, "high": it.2.high,
    })
    .with_notes(notes)
}
