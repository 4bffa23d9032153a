//! The fits of a `cross-validate` stage.

use std::time::Instant;

use serde_json::json;

use super::checks::Checks;
use super::scheme::Scheme;
use super::{Fitted, MODEL, SECONDS, VERSION, final_model};
use crate::engine::{Definition, Failure, State, Task};
use crate::learn::{RecipeFit, Training};
use crate::stages::modelling::evaluation::{Evaluation, METRICS, SCORED};
use crate::stages::modelling::fitting;
use crate::stages::modelling::resample::Resample;
use crate::stages::modelling::scorer::{Cutoff, Scorer};
use crate::stages::{CohortRun, CohortWork, Outputs};
use crate::table::Table;

pub struct Validating {
    pub fitted: Fitted,
    pub cutoff: Cutoff,
    pub scheme: Scheme,
    pub checks: Checks,
    pub evaluation: Evaluation,
}

/// The outputs of some resamples, in their order.
pub struct Refits {
    pub resamples: Vec<Resample>,
    pub selections: Vec<State>,
    pub scores: Vec<State>,
}

/// Which cases a refitted model scores.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub enum Scoring {
    LeftOut,
    Everyone,
}

impl CohortWork for Validating {
    fn run(&self, run: &CohortRun) -> Outputs {
        let outcomes = self.fitted.recipe.training(run).outcomes;
        let resamples = match self.scheme.resamples(|| run.engine.read(outcomes)) {
            Ok(resamples) => resamples,
            Err(failure) => {
                // One task stands for the folds that cannot be known, and waits or fails for them.
                let task = run
                    .task(&self.evaluation.define("groups", json!({})))
                    .reads("outcomes", outcomes);
                let state = run.engine.resolve(task, || Err(failure));
                return Outputs::from([MODEL, SCORED, METRICS].map(|name| (name, state)));
            }
        };
        let folds = self.refit(run, resamples, Scoring::LeftOut);
        let scored = self.scored(run, &folds.resamples, &folds.scores);
        let mut outputs = self.evaluation.run(run, scored);
        outputs.extend(self.fit_on_all(run));
        outputs.extend(final_model::tables(run, outputs[MODEL]));
        outputs.extend(self.checks.run(run, self, &folds, outputs[MODEL], scored));
        outputs
    }
}

impl Validating {
    pub fn refit(&self, run: &CohortRun, resamples: Vec<Resample>, scoring: Scoring) -> Refits {
        let Fitted { name, recipe, .. } = &self.fitted;
        let selections = recipe.refit(run, name, recipe.training(run), &resamples);
        let scores = self.score(run, &resamples, &selections, scoring, "model");
        Refits { resamples, selections, scores }
    }

    /// Fits the model in each resample, on the features of the selection at the same position.
    pub fn score(
        &self,
        run: &CohortRun,
        resamples: &[Resample],
        selections: &[State],
        scoring: Scoring,
        part: &str,
    ) -> Vec<State> {
        let Fitted { name, recipe, .. } = &self.fitted;
        let task = |(resample, &selection): (&Resample, _)| {
            self.task(run, selection, json!([resample, scoring]))
                .part(format!("{}, {part}", resample.name()))
        };
        let (title, tasks) =
            (format!("{name}: models"), resamples.iter().zip(selections).map(task).collect());
        run.engine.resolve_all(
            &title,
            tasks,
            || recipe.training(run).read(run.engine),
            |all, at| {
                let (fitted_on, left_out) = resamples[at].take(all, recipe.seed)?;
                let fit: RecipeFit = fitting::thaw(run.engine, selections[at])?;
                let scorer = self.fit(&fit, &fitted_on, &resamples[at].name())?;
                scorer.scores(
                    &fit.recipe,
                    if scoring == Scoring::Everyone { all.rows() } else { &left_out },
                )
            },
        )
    }

    pub fn scored(&self, run: &CohortRun, resamples: &[Resample], scores: &[State]) -> State {
        self.evaluation
            .scored(run, &Vec::from_iter(resamples.iter().map(Some).zip(scores.iter().copied())))
    }

    fn fit_on_all(&self, run: &CohortRun) -> Outputs {
        let (engine, recipe) = (run.engine, &self.fitted.recipe);
        let selection = recipe.selection(run);
        let task = self.task(run, selection, json!(null)).part("final model");
        let model = engine.resolve(task.clone(), || {
            let (fit, training) =
                (fitting::thaw(engine, selection)?, recipe.training(run).read(engine)?);
            let start = Instant::now();
            let scorer = self.fit(&fit, &training, "all")?;
            engine.remember_seconds(&task, start.elapsed().as_secs_f64());
            fitting::freeze(&scorer)
        });
        let seconds = Table::default().with_values(SECONDS, engine.recall_seconds(&task));
        Outputs::from([(MODEL, model), (SECONDS, engine.hold(seconds))])
    }

    fn task(&self, run: &CohortRun, selection: State, resample: serde_json::Value) -> Task {
        let Fitted { recipe, learner, .. } = &self.fitted;
        let versions =
            [("cross-validate", VERSION), (learner.model.name(), learner.model.version())];
        let parameters = json!({
            "model": learner.model, "tune": learner.tune, "cutoff": self.cutoff,
            "seed": recipe.seed, "cross_validation": resample,
        });
        let task = run.task(&Definition::new(MODEL, versions, parameters));
        recipe.training(run).read_by(task).reads("selection", selection)
    }

    /// `name` tells this fit from the stage's others.
    fn fit(&self, fit: &RecipeFit, training: &Training, name: &str) -> Result<Scorer, Failure> {
        let seed = fitting::seed(self.fitted.recipe.seed, &format!("model, {name}"));
        Scorer::fit(&self.fitted.learner, self.cutoff, fit, training, seed)
    }
}
