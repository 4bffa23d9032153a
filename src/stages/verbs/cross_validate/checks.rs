//! How far the figures can be trusted: stability of the selection, optimism, shuffled outcomes, and
//! the audit of selecting before the folds.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::validating::{Refits, Scoring, Validating};
use super::{CrossValidate, MODEL};
use crate::bounded::{Count, Probability};
use crate::engine::{Failure, State, Task};
use crate::learn::{RecipeFit, Training};
use crate::stages::modelling::evaluation::{Pool, mean_values};
use crate::stages::modelling::fitting;
use crate::stages::modelling::resample::{Division, Draw, Resample};
use crate::stages::modelling::scorer::Scorer;
use crate::stages::{CohortRun, Outputs};
use crate::stats;
use crate::table::{Table, tabulate, whole};
use crate::yaml::Fault;

pub const STABILITY: &str = "stability";
pub const OPTIMISM: &str = "optimism";
pub const PERMUTATIONS: &str = "permutations";
pub const SHUFFLES: &str = "shuffles";
pub const AUDIT: &str = "audit";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Optimism {
    /// Samples of the patients with replacement, for Harrell's correction.
    bootstrap: Count<0, 10_000>,
    /// Random divisions into a part to fit on and a part that is left out.
    leave_group_out: Count<0, 10_000>,
    /// The share of patients that each of those leaves out.
    leave_out: Probability,
}

impl Default for Optimism {
    fn default() -> Self {
        Self {
            bootstrap: Count::new(100),
            leave_group_out: Count::new(0),
            leave_out: Probability::new(0.25),
        }
    }
}

pub struct Checks {
    optimism: Vec<(&'static str, Vec<Resample>)>,
    permutations: usize,
    audit: bool,
}

type Values = Vec<(&'static str, f64)>;

/// One pass over the checks of a stage.
struct Checking<'a> {
    run: &'a CohortRun<'a>,
    stage: &'a Validating,
    folds: &'a Refits,
    /// The out-of-fold predictions.
    scored: State,
}

impl Checks {
    pub fn link(parameters: &CrossValidate) -> Result<Self, Fault> {
        let mut optimism = Vec::new();
        if let Some(asked) = &parameters.optimism {
            optimism = vec![
                ("bootstrap", Resample::repeated(&Draw::Bootstrap, asked.bootstrap.get())),
                (
                    "leave_group_out",
                    Resample::repeated(
                        &Draw::LeaveOut(asked.leave_out.get()),
                        asked.leave_group_out.get(),
                    ),
                ),
            ];
            optimism.retain(|(_, resamples)| !resamples.is_empty());
            if optimism.is_empty() {
                return Err(asked.fault("ask for at least one resample"));
            }
        }
        let permutations = parameters.permutations.map_or(0, |it| it.get());
        Ok(Self { optimism, permutations, audit: parameters.audit })
    }

    pub fn run(
        &self,
        run: &CohortRun,
        stage: &Validating,
        folds: &Refits,
        model: State,
        scored: State,
    ) -> Outputs {
        let checking = Checking { run, stage, folds, scored };
        let refit = |(name, resamples): &(_, Vec<_>)| {
            (*name, stage.refit(run, resamples.clone(), Scoring::Everyone))
        };
        let refits = Vec::from_iter(self.optimism.iter().map(refit));
        let schemes =
            [("cross_validation", folds)].into_iter().chain(refits.iter().map(|it| (it.0, &it.1)));
        let mut outputs =
            Outputs::from([(STABILITY, checking.stability(&Vec::from_iter(schemes)))]);
        if !refits.is_empty() {
            outputs.insert(OPTIMISM, checking.optimism(&refits, model));
        }
        if self.permutations > 0 {
            outputs.extend(checking.permutations(self.permutations));
        }
        if self.audit {
            outputs.insert(AUDIT, checking.audit());
        }
        outputs
    }
}

impl Checking<'_> {
    fn task(
        &self,
        name: &'static str,
        parameters: serde_json::Value,
        states: impl Iterator<Item = State>,
    ) -> Task {
        let task = self.run.task(&self.stage.evaluation.define(name, parameters)).part(name);
        self.stage.fitted.recipe.training(self.run).read_by(task).reads("fits", State::all(states))
    }

    fn cases(&self) -> Result<Training, Failure> {
        self.stage.fitted.recipe.training(self.run).read_without_predictors(self.run.engine)
    }

    /// The cross-validated metrics.
    fn values(&self, scored: State) -> Result<Values, Failure> {
        let pools =
            Pool::all(&*self.run.engine.read(scored)?, &self.stage.fitted.recipe.split.kind)?;
        Ok(mean_values(pools.iter().map(|pool| pool.predictions().values())))
    }

    /// How often each feature is selected.
    fn stability(&self, schemes: &[(&str, &Refits)]) -> State {
        let sizes = Vec::from_iter(schemes.iter().map(|(name, it)| (name, it.selections.len())));
        let selections = schemes.iter().flat_map(|(_, it)| it.selections.iter().copied());
        self.run.engine.view(self.task(STABILITY, json!(sizes), selections), || {
            let mut rows = Vec::new();
            for (scheme, Refits { selections, .. }) in schemes {
                let mut counts = IndexMap::<String, usize>::new();
                for &selection in selections {
                    let fit: RecipeFit = fitting::thaw(self.run.engine, selection)?;
                    fit.recipe
                        .selection
                        .weights()
                        .into_iter()
                        .for_each(|(name, _)| *counts.entry(name).or_default() += 1);
                }
                counts.sort_by(|a, its, b, others| others.cmp(its).then_with(|| a.cmp(b)));
                rows.extend(
                    counts
                        .into_iter()
                        .map(|(name, count)| (*scheme, name, count, selections.len())),
                );
            }
            Ok(tabulate!(rows, it => {
                "scheme": it.0, "feature": &*it.1, "selected": whole(it.2), "fits": whole(it.3),
                "share": it.2 as f64 / it.3 as f64,
            }))
        })
    }

    /// By how much a resample's model does better on its own cases than on the others.
    fn optimism(&self, schemes: &[(&str, Refits)], model: State) -> State {
        let (engine, recipe) = (self.run.engine, &self.stage.fitted.recipe);
        let (selection, scores) = (
            recipe.selection(self.run),
            schemes.iter().flat_map(|(_, it)| it.scores.iter().copied()),
        );
        let resamples =
            Vec::from_iter(schemes.iter().map(|(_, it)| (&it.resamples[0], it.resamples.len())));
        let task = self.task(OPTIMISM, json!([resamples, recipe.seed]), scores);
        engine.resolve(task.reads("selection", selection).reads(MODEL, model), || {
            let all = recipe.training(self.run).read(engine)?;
            let fit: RecipeFit = fitting::thaw(engine, selection)?;
            let scorer: Scorer = fitting::thaw(engine, model)?;
            let in_sample = scorer.scores(&fit.recipe, all.rows())?;
            let apparent = Pool::of_training(&in_sample, &all)?.predictions().values();
            let mut rows = Vec::new();
            for (scheme, refits) in schemes {
                let gaps = self.mean_gaps(refits, &all)?;
                for (&(metric, apparent), (_, gap)) in apparent.iter().zip(gaps) {
                    rows.push((*scheme, metric, apparent, gap, refits.scores.len()));
                }
            }
            Ok(tabulate!(rows, it => {
                "scheme": it.0, "metric": it.1, "apparent": it.2, "optimism": it.3,
                "corrected": it.2 - it.3, "resamples": whole(it.4),
            }))
        })
    }

    /// Each metric on the cases that a model was fitted on, less that on the cases that it scores.
    fn mean_gaps(&self, refits: &Refits, all: &Training) -> Result<Values, Failure> {
        let mut gaps = Vec::new();
        for (resample, &scores) in refits.resamples.iter().zip(&refits.scores) {
            let pool = Pool::of_training(&*self.run.engine.read(scores)?, all)?;
            let (_, Division { fitted, scored }) =
                resample.divide(all, self.stage.fitted.recipe.seed)?;
            let [own, others] =
                [fitted, scored].map(|rows| pool.take(&rows).predictions().values());
            let both = own.into_iter().zip(others);
            gaps.push(both.map(|((metric, own), (_, others))| (metric, own - others)).collect());
        }
        Ok(mean_values(gaps))
    }

    /// The whole cross-validation again, for each shuffle of the outcomes.
    fn permutations(&self, count: usize) -> Outputs {
        let (engine, folds, seed) =
            (self.run.engine, &self.folds.resamples, self.stage.fitted.recipe.seed);
        let of_shuffle = |number| {
            folds.iter().map(move |fold| Resample { shuffle: Some(number), ..fold.clone() })
        };
        let refits = self.stage.refit(
            self.run,
            (1..=count).flat_map(of_shuffle).collect(),
            Scoring::LeftOut,
        );
        let task = self.task(SHUFFLES, json!([folds, seed]), refits.scores.iter().copied());
        let shuffles = engine.resolve(task, || {
            let (cases, mut rows) = (self.cases()?, Vec::new());
            let fits = Vec::from_iter(refits.resamples.iter().zip(refits.scores.iter().copied()));
            for (fits, number) in fits.chunks(folds.len()).zip(1..) {
                let (shuffled, _) = fits[0].0.divide(&cases, seed)?;
                let of_repeat = |fits: &[(&Resample, State)]| -> Result<Values, Failure> {
                    let scores = self.run.read_all(&Vec::from_iter(fits.iter().map(|it| it.1)))?;
                    let scores = Table::stacked(scores.iter().map(|it| &**it));
                    Ok(Pool::of_training(&scores, &shuffled)?.predictions().values())
                };
                let repeats = fits.chunk_by(|a, b| a.0.repeat == b.0.repeat).map(of_repeat);
                let values = mean_values(repeats.collect::<Result<Vec<_>, _>>()?);
                rows.extend(values.into_iter().map(|(metric, value)| (number, metric, value)));
            }
            Ok(tabulate!(rows, it => {"shuffle": whole(it.0), "metric": it.1, "value": it.2}))
        });
        let task = self.task(PERMUTATIONS, json!({}), [shuffles, self.scored].into_iter());
        let summary = engine.view(task, || {
            let shuffles = engine.read(shuffles)?;
            let (metrics, values) = (shuffles.texts("metric")?, shuffles.numbers("value")?);
            let row = |(metric, observed)| {
                let null = Vec::from_iter(
                    metrics.iter().zip(values).filter(|it| it.0 == metric).map(|it| *it.1),
                );
                let higher =
                    stats::METRICS.iter().any(|it| it.name == metric && it.higher_is_better);
                let mean = mean_values(null.iter().map(|&value| vec![(metric, value)]))[0].1;
                (metric, observed, mean, stats::permutation_p(observed, &null, higher))
            };
            Ok(tabulate!(Vec::from_iter(self.values(self.scored)?.into_iter().map(row)), it => {
                "metric": it.0, "observed": it.1, "shuffled_mean": it.2, "p": it.3,
            }))
        });
        Outputs::from([(SHUFFLES, shuffles), (PERMUTATIONS, summary)])
    }

    /// The same folds, with the features that were selected on all training rows. That is a leak, so
    /// its predictions stand in no table, and no stage can read them.
    fn audit(&self) -> State {
        let (folds, selection) =
            (&self.folds.resamples, self.stage.fitted.recipe.selection(self.run));
        let scores = self.stage.score(
            self.run,
            folds,
            &vec![selection; folds.len()],
            Scoring::LeftOut,
            AUDIT,
        );
        let leaky = self.stage.scored(self.run, folds, &scores);
        self.run.engine.view(self.task(AUDIT, json!({}), [self.scored, leaky].into_iter()), || {
            let both = self.values(self.scored)?.into_iter().zip(self.values(leaky)?);
            let rows = both.map(|((metric, honest), (_, leaky))| (metric, honest, leaky));
            let note = "`selected_first` lets the scored cases choose the features: it shows optimism, and is no estimate of performance";
            Ok(tabulate!(Vec::from_iter(rows), it => {
                "metric": it.0, "honest": it.1, "selected_first": it.2, "optimism": it.2 - it.1,
            })
            .with_notes([note.to_owned()]))
        })
    }
}
