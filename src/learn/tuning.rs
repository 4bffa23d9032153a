//! Choosing a model's settings from a grid, by cross-validation within the training cases.

use indexmap::IndexMap;
use ndarray::Array2;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folds::{inner_folds, splits};
use super::models::Svm;
use super::{Error, FittedModel, Model, Outcome, Training};
use crate::bounded::Count;
use crate::stats::{FollowUp, Moments, auc, c_index, is_called_positive};

const MOST_SETTINGS: usize = 1000;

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

pub type Grid = IndexMap<String, Vec<f64>>;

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
}

/// Each combination, as text and as a model. The last parameter changes fastest.
pub(super) fn settings(model: &Model, grid: &Grid) -> Result<(Vec<String>, Vec<Model>), String> {
    let name = model.name();
    let written = serde_json::to_value(model).expect("parameters are plain data");
    let known: Vec<&String> =
        written[name].as_object().into_iter().flatten().map(|it| it.0).collect();
    let mut count = 1_usize;
    for (parameter, values) in grid {
        if !known.contains(&parameter) {
            let known: Vec<String> = known.iter().map(|it| format!("`{it}`")).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(format!("`{name}` has no parameter `{parameter}`: it has {known}"));
        }
        if values.is_empty() {
            return Err(format!("the grid has no value for `{parameter}`: list at least one"));
        }
        for &value in values {
            let mut trial = written.clone();
            trial[name][parameter] = number(value).ok_or_else(|| {
                format!("`{parameter}` cannot be `{value}`: give a finite number")
            })?;
            serde_json::from_value::<Model>(trial).map_err(|cause| {
                format!("`{parameter}` of `{name}` cannot be `{value}`: {cause}")
            })?;
        }
        count = count.saturating_mul(values.len());
    }
    if count > MOST_SETTINGS {
        return Err(format!(
            "the grid has {count} combinations, and the limit is {MOST_SETTINGS}: list fewer values"
        ));
    }
    let combination = |index: usize| {
        let (mut trial, mut texts, mut stride) = (written.clone(), Vec::new(), count);
        for (parameter, values) in grid {
            stride /= values.len();
            let value = values[index / stride % values.len()];
            trial[name][parameter] = number(value).unwrap_or_default();
            texts.push(format!("{parameter}: {value}"));
        }
        Ok((texts.join(", "), serde_json::from_value(trial).map_err(|cause| cause.to_string())?))
    };
    (0..count).map(combination).collect()
}

/// Whole numbers are written as such, since a count takes no other.
fn number(value: f64) -> Option<Value> {
    let whole = value as i64;
    value.is_finite().then(|| if whole as f64 == value { whole.into() } else { value.into() })
}

/// What held-out scores are judged by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// With several classes, the mean of each class's AUC against the rest.
    Auc,
    /// The share of cases whose own class is the likeliest.
    Accuracy,
    /// The root of the mean squared error, for a number.
    Rmse,
    /// Harrell's concordance, for a time to an event.
    CIndex,
}

impl Metric {
    pub fn name(self) -> &'static str {
        match self {
            Self::Auc => "auc",
            Self::Accuracy => "accuracy",
            Self::Rmse => "rmse",
            Self::CIndex => "c_index",
        }
    }

    /// Itself for classes, and for any other outcome the one metric that it has.
    pub(super) fn or_own(self, outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Classes(_) => self,
            Outcome::Numbers(_) => Self::Rmse,
            Outcome::Survival(_) => Self::CIndex,
        }
    }

    pub(super) fn check(self, outcome: &Outcome, method: &'static str) -> Result<(), Error> {
        if [Self::Auc, Self::Accuracy].map(|it| it.or_own(outcome)).contains(&self) {
            return Ok(());
        }
        let (name, kind) = (self.name(), outcome.kind());
        let cause = format!(
            "cannot use `{name}` on an outcome that is {kind}: leave `metric` out, or use `auc` or \
             `accuracy` for classes, `rmse` for a number and `c_index` for a time to an event"
        );
        Err(Error::Method { method, cause })
    }

    /// The position of the best value. Of values that differ by rounding alone, the first.
    pub(super) fn best(self, values: &[f64]) -> usize {
        let sign = if self == Self::Rmse { -1.0 } else { 1.0 };
        let beats = |a: f64, b: f64| sign * (a - b) > 1e-12 * b.abs();
        (1..values.len())
            .fold(0, |best, at| if beats(values[at], values[best]) { at } else { best })
    }

    pub(super) fn of(self, outcome: &Outcome, scores: &Array2<f64>) -> f64 {
        let mean = |values: Vec<f64>| Moments::of(&values).mean;
        let (targets, width) = (outcome.targets(), scores.ncols());
        let cases = targets.iter().zip(scores.rows());
        match self {
            Self::Rmse => mean(cases.map(|(y, score)| (y - score[0]).powi(2)).collect()).sqrt(),
            Self::CIndex => {
                let cases = Vec::from_iter(targets.iter().copied().map(FollowUp::of_target));
                // A fold without a pair of known order prefers no model.
                let found = c_index(&cases, &scores.column(0).to_vec()).value;
                if found.is_nan() { 0.5 } else { found }
            }
            Self::Accuracy => {
                let hits = cases.filter(|&(&class, score)| match width {
                    1 => f64::from(is_called_positive(score[0])) == class,
                    _ => self.best(&score.to_vec()) as f64 == class,
                });
                hits.count() as f64 / targets.len() as f64
            }
            Self::Auc => {
                let against_rest = |column: usize| {
                    let class = if width == 1 { 1.0 } else { column as f64 };
                    let members: Vec<bool> = targets.iter().map(|&its| its == class).collect();
                    auc(&members, &scores.column(column).to_vec()).value
                };
                mean((0..width).map(against_rest).collect())
            }
        }
    }
}

/// Repeated inner folds, and the metric to judge them by.
pub(super) struct Validation {
    /// For each fold of each repeat, the rows that train and those held out.
    pub splits: Vec<(Vec<usize>, Vec<usize>)>,
    pub metric: Metric,
    seed: u64,
}

impl Validation {
    pub fn new(
        training: &Training,
        folds: usize,
        repeats: usize,
        metric: Metric,
        method: &'static str,
        seed: u64,
    ) -> Result<Self, Error> {
        metric.check(training.outcome(), method)?;
        let mut all = Vec::new();
        for repeat in 0..repeats as u64 {
            let seed = seed.wrapping_add(repeat << 32);
            all.extend(splits(&inner_folds(training, folds, 2, method, seed)?));
        }
        Ok(Self { splits: all, metric, seed })
    }

    /// Each model's mean held-out metric.
    pub fn means(&self, models: &[Model], training: &Training) -> Result<Vec<f64>, Error> {
        let svms =
            models.iter().map(|model| if let Model::Svm(svm) = model { Some(svm) } else { None });
        if let Some(svms) = svms.collect::<Option<Vec<_>>>() {
            return Svm::validate(&svms, training, self);
        }
        let on_split = |(inside, held_out): &(Vec<usize>, Vec<usize>)| {
            let inside = training.take(inside)?;
            let (rows, outcome) =
                (training.rows().take(held_out), training.outcome().take(held_out));
            let judge = |model: &Model| {
                Ok(self.metric.of(&outcome, &model.fit(&inside, self.seed)?.score(&rows)?))
            };
            in_order(models.par_iter().map(judge))
        };
        Ok(mean_of_each(&in_order(self.splits.par_iter().map(on_split))?))
    }
}

/// The values, or the first error by position and not by time.
pub(super) fn in_order<T: Send>(
    results: impl ParallelIterator<Item = Result<T, Error>>,
) -> Result<Vec<T>, Error> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// The mean at each position of some lists of one length.
pub(super) fn mean_of_each(lists: &[Vec<f64>]) -> Vec<f64> {
    let mean = |at: usize| lists.iter().map(|list| list[at]).sum::<f64>() / lists.len() as f64;
    (0..lists[0].len()).map(mean).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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
