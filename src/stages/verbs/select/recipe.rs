//! A recipe as later stages know it, and its fits: on all training rows, and in each resample.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;

use super::VERSION;
use super::predictors::Predictors;
use crate::engine::{Definition, Failure, StageId, State, Task};
use crate::learn::{self, Replicates, Trace, Training};
use crate::stages::modelling::fitting::{self, TrainingSet};
use crate::stages::modelling::resample::Resample;
use crate::stages::verbs::replicate;
use crate::stages::verbs::split::Partitions;
use crate::stages::{CohortRun, Outputs};
use crate::table::Table;

pub(super) const PREDICTORS: &str = "predictors";
pub(super) const OUTCOMES: &str = "outcomes";
pub(super) const REPLICATES: &str = "replicates";
pub(super) const SELECTION: &str = "selection";

#[derive(Clone)]
pub struct Recipe {
    pub stage: StageId,
    pub method: Arc<learn::Recipe>,
    pub seed: u64,
    pub(super) predictors: Arc<Predictors>,
    /// The patterns of each.
    pub signatures: IndexMap<String, Vec<String>>,
    pub split: Partitions,
}

impl Recipe {
    /// Fits it on all training rows.
    pub(super) fn run(&self, run: &CohortRun) -> (Outputs, TrainingSet<'_>, State) {
        let (outcomes, kind) = (self.outcomes(run), &self.split.kind);
        let training = TrainingSet { predictors: self.predictors(run, true), outcomes, kind };
        let replicates = self.replicates(run);
        let selection = run.engine.resolve(self.task(run, training, &replicates, None), || {
            let all = training.read(run.engine)?.with_replicates(read(run, &replicates)?);
            self.fit(&all, "all", &Trace::with_plots())
        });
        let outputs =
            [(PREDICTORS, training.predictors), (OUTCOMES, outcomes), (SELECTION, selection)];
        (outputs.into(), training, selection)
    }

    /// Holds no held-out row, so that such rows cannot reach a fit, or even its key.
    pub fn training(&self, run: &CohortRun) -> TrainingSet<'_> {
        let [predictors, outcomes] =
            [PREDICTORS, OUTCOMES].map(|name| run.output(self.stage, name));
        TrainingSet { predictors, outcomes, kind: &self.split.kind }
    }

    /// The [`learn::RecipeFit`] on all training rows.
    pub fn selection(&self, run: &CohortRun) -> State {
        run.output(self.stage, SELECTION)
    }

    /// The [`learn::RecipeFit`] in each resample. Its key holds no model, so all models share it.
    pub fn refit(
        &self,
        run: &CohortRun,
        name: &str,
        training: TrainingSet,
        resamples: &[Resample],
    ) -> Vec<State> {
        let replicates = self.replicates(run);
        let task = |it: &Resample| {
            self.task(run, training, &replicates, Some(it)).part(it.name() + ", selection")
        };
        let (title, tasks) = (format!("{name}: selections"), resamples.iter().map(task).collect());
        run.engine.resolve_all(
            &title,
            tasks,
            || Ok((training.read(run.engine)?, read(run, &replicates)?)),
            |(all, replicates), at| {
                let (fitted_on, _) = resamples[at].take(all, self.seed)?;
                self.fit(
                    &fitted_on.with_replicates(replicates.clone()),
                    &resamples[at].name(),
                    &Trace::default(),
                )
            },
        )
    }

    fn task(
        &self,
        run: &CohortRun,
        training: TrainingSet,
        replicates: &[(String, State)],
        resample: Option<&Resample>,
    ) -> Task {
        let versions = self.method.versions().into_iter().chain([("select", VERSION)]);
        let learn::Recipe { categorical, bases, steps } = &*self.method;
        let mut parameters = json!({
            "steps": steps, "categorical": categorical, "models": bases,
            "seed": self.seed, "cross_validation": resample,
        });
        if !replicates.is_empty() {
            parameters[REPLICATES] = replicates.iter().map(|(name, _)| name.as_str()).collect();
        }
        let task = training.read_by(run.task(&Definition::new(SELECTION, versions, parameters)));
        replicates.iter().fold(task, |task, &(_, state)| task.reads(REPLICATES, state))
    }

    /// `fit` tells this fit from the recipe's others.
    fn fit(&self, training: &Training, fit: &str, blank: &Trace) -> Result<Table, Failure> {
        let seed = fitting::seed(self.seed, &format!("selection, {fit}"));
        fitting::freeze(&self.method.fit(training, seed, blank)?)
    }
}

fn read(run: &CohortRun, replicates: &[(String, State)]) -> Result<Vec<Replicates>, Failure> {
    replicates
        .iter()
        .map(|(name, state)| replicate::read(name, &*run.engine.read(*state)?))
        .collect()
}
