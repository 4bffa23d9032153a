//! Forward selection by repeated cross-validation.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::columnwise::Columnwise;
use super::{Context, FitStep, varying_columns, verdict};
use crate::bounded::Count;
use crate::learn::folds::Strata;
use crate::learn::models::Svm;
use crate::learn::tuning::{Grid, Validation, settings};
use crate::learn::{Error, Mark, Metric, Model, Outcome, Rows, Training};
use crate::parallel::in_order;

/// By default, a feature needs so many patients of the smallest class, and otherwise twice that.
const PATIENTS_A_FEATURE: usize = 5;

/// Adds the feature that helps most, up to a cap, and keeps the size that did best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Forward")]
pub struct Forward {
    /// The model that judges each set of features.
    pub model: Model,
    /// The values to try for each parameter of the model. A set counts with its best combination.
    pub tune: Grid,
    /// Shrinks to the size of the smallest class.
    pub folds: Count<2, 1000>,
    /// How many times the folds are dealt.
    pub repeats: Count<1, 1000>,
    /// By default, `accuracy` for classes, `rmse` for a number and `c_index` for a time to an event.
    pub metric: Option<Metric>,
    /// By default, a fifth of the patients in the smallest class, or a tenth of all for a number,
    /// or a tenth of those with the event.
    pub max_features: Option<Count<1, 1000>>,
}

impl Default for Forward {
    fn default() -> Self {
        Self {
            model: Model::Svm(Svm::default()),
            tune: Grid::new(),
            folds: Count::new(3),
            repeats: Count::new(5),
            metric: None,
            max_features: None,
        }
    }
}

/// A grid that the model does not take is refused where it is written.
impl<'de> Deserialize<'de> for Forward {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let forward = Self::deserialize(deserializer)?;
        settings(&forward.model, &forward.tune).map_err(serde::de::Error::custom)?;
        Ok(forward)
    }
}

impl Serialize for Forward {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl FitStep for Forward {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        if !matches!(self.model, Model::Cox(_)) {
            outcome.refuse_survival("forward", "give it `model: cox`")?;
        }
        self.model.check(outcome)?;
        self.metric.map_or(Ok(()), |metric| metric.check(outcome, "forward"))
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let (texts, models) = settings(&self.model, &self.tune).map_err(|cause| Error::Method {
            method: "forward",
            cause: format!("failed: {cause}"),
        })?;
        let metric = self.metric.unwrap_or(Metric::Accuracy.or_own(training.outcome()));
        let (folds, repeats) = (self.folds.get(), self.repeats.get());
        let validation =
            Validation::new(training, folds, repeats, metric, "forward", context.seed)?;
        let mut path = additions(training, &models, &validation, self.cap(training))?;
        let last = metric.best(&path.iter().map(|it| it.score).collect::<Vec<_>>());
        if let Some(best) = path.get(last).filter(|_| !self.tune.is_empty()) {
            context.trace.notes.push(format!("`forward` did best with `{}`", texts[best.model]));
        }
        context.trace.plot(|| {
            path.iter().enumerate().map(|(at, Addition { feature, score, .. })| {
                Mark::new(metric.name(), feature, (at + 1) as f64, *score)
                    .labelled(verdict(at <= last))
            })
        });
        path.truncate(last + 1);
        Ok(Columnwise::keeping(path.iter().map(|it| &it.feature)))
    }
}

/// A feature, and how the best model did with it and those before it.
struct Addition {
    feature: String,
    score: f64,
    model: usize,
}

fn additions(
    training: &Training,
    models: &[Model],
    validation: &Validation,
    cap: usize,
) -> Result<Vec<Addition>, Error> {
    let (names, columns) = varying_columns(training, "forward")?;
    let mut left = Vec::from_iter(names.into_iter().zip(columns));
    let (mut added, mut path) = (Vec::new(), Vec::new());
    for _ in 0..cap.min(left.len()) {
        let judge = |candidate: &(&String, &[f64])| {
            let (names, columns): (Vec<String>, Vec<&[f64]>) = added
                .iter()
                .chain([candidate])
                .map(|&(name, column)| (name.clone(), column))
                .unzip();
            let rows = Rows::from_columns(training.rows().ids.clone(), names, &columns);
            let means = validation.means(models, &training.with_rows(rows)?)?;
            let model = validation.metric.best(&means);
            Ok(Addition { feature: candidate.0.clone(), score: means[model], model })
        };
        let mut trials = in_order(left.par_iter().map(judge))?;
        let best = validation.metric.best(&trials.iter().map(|it| it.score).collect::<Vec<_>>());
        added.push(left.remove(best));
        path.push(trials.swap_remove(best));
    }
    Ok(path)
}

impl Forward {
    fn cap(&self, training: &Training) -> usize {
        let strata = Strata::of(training.patients(), training.outcome(), 1);
        let sizes = strata.0.iter().map(Vec::len);
        let patients = match training.outcome() {
            Outcome::Classes(_) => sizes.min().unwrap_or_default(),
            Outcome::Numbers(_) => sizes.sum::<usize>() / 2,
            Outcome::Survival(_) => strata.smallest(training.outcome()).1 / 2,
        };
        self.max_features.map_or((patients / PATIENTS_A_FEATURE).max(1), Count::get)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::learn::folds::splits;
    use crate::learn::tests::{cohort, labels};
    use crate::learn::{Classes, Selection, Trace};

    #[test]
    fn grids_and_additions_equal_those_of_scikit_learn_on_the_same_folds() {
        let stored = include_str!("../../../tests/data/models/search.json");
        let stored: Value = serde_json::from_str(stored).unwrap();
        let columns: Vec<Vec<f64>> = from_value(stored["columns"].clone()).unwrap();
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        let rows = Rows::from_columns(labels("case", 60), labels("", 6), &columns);
        for (metric, classes) in [(Metric::Accuracy, 3), (Metric::Auc, 2), (Metric::Rmse, 0)] {
            let numbers =
                |key: &str| from_value::<Vec<f64>>(stored[metric.name()][key].clone()).unwrap();
            let of = numbers("outcome").into_iter().map(|class| class as usize).collect();
            let outcome = match classes {
                0 => Outcome::Numbers(numbers("outcome")),
                _ => Outcome::Classes(Classes {
                    of,
                    names: labels("", classes).into(),
                    ordered: false,
                }),
            };
            let training = Training::new(rows.clone(), outcome).unwrap();
            let mut validation = Validation::new(&training, 3, 1, metric, "forward", 1).unwrap();
            validation.splits = splits(&(0..60).map(|row| row % 3).collect::<Vec<_>>());
            let models =
                |grid| settings(&Forward::default().model, &from_value(grid).unwrap()).unwrap().1;

            let grid = models(json!({"c": [10, 0.1, 1], "gamma": [0.05, 0.5]}));
            // The search stops at libsvm's default tolerance, which shows only in an error.
            let tolerance = if metric == Metric::Rmse { 1e-3 } else { 1e-12 };
            for (found, expected) in
                validation.means(&grid, &training).unwrap().iter().zip(numbers("means"))
            {
                assert!((found - expected).abs() < tolerance, "{metric:?}: {found} {expected}");
            }
            let path =
                additions(&training, &models(json!({"gamma": [0.2]})), &validation, 4).unwrap();
            let mut added: Vec<f64> = path.iter().map(|it| it.feature.parse().unwrap()).collect();
            added.sort_by(f64::total_cmp);
            assert_eq!(added, numbers("forward"), "{metric:?}");
        }
    }

    #[test]
    fn the_best_size_within_a_fifth_of_the_smallest_class_is_kept() {
        for model in ["svm", "knn"] {
            let step = from_value(json!({"forward": {"model": {model: {}}}})).unwrap();
            let (selection, records) =
                Selection::fit_traced(&[step], &cohort(60, 10, 2.0, 1), 1, &Trace::with_plots())
                    .unwrap();
            let marks = records[0].trace.marks.as_ref().unwrap();
            assert_eq!(marks.len(), 24 / 5);
            let kept = selection.inputs().len();
            assert!(marks.iter().all(|mark| mark.y <= marks[kept - 1].y));
            assert!(marks[..kept].iter().map(|mark| &mark.series).eq(selection.inputs()));
        }
    }

    #[test]
    fn a_wrong_grid_is_refused_when_it_is_read() {
        let error = from_value::<Forward>(json!({"tune": {"k": [3]}})).unwrap_err();
        assert!(error.to_string().starts_with("`svm` has no parameter `k`"));
    }
}
