//! Choosing a model's settings from a grid, by cross-validation within the training cases.

mod grid;
mod metric;
mod validation;

pub(super) use grid::{Grid, settings};
pub use metric::Metric;
pub(super) use validation::{Validation, mean_of_each};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::folds::cross_fitting_splits;
use super::{Error, FittedModel, Model, Outcome, Training};
use crate::bounded::Count;

/// A model, and how to choose its settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Learner {
    pub model: Model,
    pub tune: Option<Tuning>,
}

/// Every combination of the grid is cross-validated on the training cases, and the best is fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// The values to try for each parameter of the model, in at most 1,000 combinations.
    pub grid: Grid,
    /// Shrinks to the size of the smallest class.
    pub folds: Count<2, 1000>,
    /// How many times the folds are dealt.
    pub repeats: Count<1, 1000>,
    /// By default, `auc` for classes, `rmse` for a number and `c_index` for a time to an event.
    pub metric: Option<Metric>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { grid: Grid::new(), folds: Count::new(3), repeats: Count::new(1), metric: None }
    }
}

/// How one combination of a grid did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// Such as `c: 10, gamma: 0.1`.
    pub settings: String,
    pub metric: Metric,
    /// The mean over the inner folds.
    pub mean: f64,
    pub chosen: bool,
}

impl Learner {
    /// Whether the model takes every setting of the grid.
    pub fn check(&self) -> Result<(), String> {
        self.tune.as_ref().map_or(Ok(()), |tune| settings(&self.model, &tune.grid).map(drop))
    }

    /// What [`Model::check`] refuses, and a metric that does not suit the `outcome`.
    pub fn check_outcome(&self, outcome: &Outcome) -> Result<(), Error> {
        self.model.check(outcome)?;
        self.tune.iter().flat_map(|tune| tune.metric).try_for_each(|it| it.check(outcome, "tune"))
    }

    pub fn fit(&self, training: &Training, seed: u64) -> Result<FittedModel, Error> {
        let Some(tune) = &self.tune else { return self.model.fit(training, seed) };
        let training = training.sorted_by_id()?;
        training.complete_columns(self.model.name())?;
        let (texts, models) = settings(&self.model, &tune.grid)
            .map_err(|cause| Error::Method { method: "tune", cause: format!("failed: {cause}") })?;
        let metric = tune.metric.unwrap_or(Metric::Auc.or_own(training.outcome()));
        let (folds, repeats) = (tune.folds.get(), tune.repeats.get());
        let validation = Validation::new(&training, folds, repeats, metric, "tune", seed)?;
        let means = validation.means(&models, &training)?;
        let best = metric.best(&means);
        let trial =
            |(at, settings)| Trial { settings, metric, mean: means[at], chosen: at == best };
        let trials = texts.into_iter().enumerate().map(trial).collect();
        Ok(models[best].fit(&training, seed)?.with_tuning(trials))
    }

    /// The first number of each case's score, by a fit in inner folds that did not see the case.
    pub fn cross_fitted(&self, training: &Training, seed: u64) -> Result<Vec<f64>, Error> {
        let mut scores = vec![0.0; training.cases()];
        for (inside, left_out) in cross_fitting_splits(training, "youden", seed)? {
            let own = self
                .fit(&training.take(&inside)?, seed)?
                .score(&training.rows().take(&left_out))?;
            left_out.iter().zip(own.column(0)).for_each(|(&row, &score)| scores[row] = score);
        }
        Ok(scores)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::learn::tests::cohort;

    fn learner(grid: Value) -> Learner {
        serde_json::from_value(json!({"model": {"svm": {}}, "tune": {"grid": grid}})).unwrap()
    }

    #[test]
    fn the_best_settings_are_fitted_and_ties_go_to_the_first() {
        let training = cohort(60, 5, 3.0, 1);
        let tuned = learner(json!({"gamma": [1e6, 0.1, 0.1], "c": [2]})).fit(&training, 1).unwrap();
        let chosen: Vec<bool> = tuned.tuning().iter().map(|trial| trial.chosen).collect();
        assert_eq!(chosen, [false, true, false]);
        assert_eq!(tuned.tuning()[1].settings, "gamma: 0.1, c: 2");
        let plain: Model = serde_json::from_value(json!({"svm": {"gamma": 0.1, "c": 2}})).unwrap();
        let plain = plain.fit(&training, 1).unwrap();
        assert_eq!(tuned.score(training.rows()), plain.score(training.rows()));
    }

    #[test]
    fn a_bad_grid_is_explained() {
        let message = |grid| learner(grid).check().unwrap_err();
        assert!(message(json!({"cost": [1]})).contains("no parameter `cost`: it has `c`, `gamma`"));
        assert!(message(json!({"c": [1, -1]})).contains("`c` of `svm` cannot be `-1`"));
        assert!(message(json!({"c": []})).contains("no value for `c`"));
        assert!(message(json!({"c": vec![1; 40], "gamma": vec![1; 40]})).contains("1600 comb"));
    }
}
