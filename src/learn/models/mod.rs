//! Models that score a case: with the probabilities of classes, with a number, or with a risk.
//!
//! A new model is a file with its parameters and a [`FitModel`], and a line in `models!` below.

mod coefficient;
mod linear_fit;

pub use coefficient::Coefficient;
pub use cox::MONOTONE;
pub use logistic::SEPARATED;

use ndarray::Array2;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::training::varying_columns;
use super::tree::Ensemble;
use super::vectors::transpose;
use super::{Error, Outcome, Rows, Training, Trial};

/// So many cases are scored together.
const BATCH: usize = 128;

/// A model, fitted. It holds no case ids, though an SVM and KNN hold features of training cases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedModel {
    features: Vec<String>,
    /// How many numbers a score has.
    width: usize,
    predictor: Predictor,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tuning: Vec<Trial>,
}

impl Model {
    /// Constant features are left out. If no other is left, the fit predicts the base rate.
    pub fn fit(&self, training: &Training, seed: u64) -> Result<FittedModel, Error> {
        self.check(training.outcome())?;
        let training = training.sorted_by_id()?;
        let (names, columns) = varying_columns(&training, self.name())?;
        let features = Vec::from_iter(names.into_iter().cloned());
        let base_rate = training.outcome().base_rate();
        let width = base_rate.len();
        let predictor = if features.is_empty() {
            Predictor::BaseRate(base_rate)
        } else if features.len() == training.rows().names.len() {
            self.fit_predictor(&training, seed)?
        } else {
            let rows = Rows::from_columns(training.rows().ids.clone(), features.clone(), &columns);
            self.fit_predictor(&training.with_rows(rows)?, seed)?
        };
        Ok(FittedModel { features, width, predictor, tuning: Vec::new() })
    }
}

impl FittedModel {
    /// A row for each case, in the form of [`super::Outcome::base_rate`]. Columns are found by name.
    pub fn score(&self, rows: &Rows) -> Result<Array2<f64>, Error> {
        let columns = rows.complete_columns(&self.features, self.predictor.name())?;
        let scorer = self.predictor.scorer(columns.len());
        let count = rows.ids.len();
        let score = |first: usize| {
            let batch = first..count.min(first + BATCH);
            let mut cases = transpose(&Vec::from_iter(columns.iter().map(|it| &it[batch.clone()])));
            cases.resize(batch.len(), Vec::new());
            scorer(&cases.iter().map(Vec::as_slice).collect::<Vec<_>>())
        };
        let scores = (0..count).into_par_iter().step_by(BATCH).flat_map_iter(score).collect();
        Ok(Array2::from_shape_vec((count, self.width), scores).expect("scores of one form"))
    }

    /// The table of a linear, logistic or Cox model. Other models, and the base rate, have none.
    pub fn coefficients(&self) -> Option<Vec<Coefficient>> {
        self.predictor.fitted()?.coefficients(&self.features)
    }

    /// For a tree model, each feature's share of the decrease in impurity, or of the gain.
    pub fn importances(&self) -> Option<Vec<(String, f64)>> {
        let shares = self.predictor.fitted()?.importances()?;
        Some(self.features.iter().cloned().zip(shares.iter().copied()).collect())
    }

    /// What the reader should know about the fit, such as that the classes are separated.
    pub fn notes(&self) -> Vec<String> {
        self.predictor.fitted().map(Score::notes).unwrap_or_default()
    }

    /// How each combination of the grid did, if there was one.
    pub fn tuning(&self) -> &[Trial] {
        &self.tuning
    }

    pub(super) fn with_tuning(self, tuning: Vec<Trial>) -> Self {
        Self { tuning, ..self }
    }

    pub fn holds_training_rows(&self) -> bool {
        self.predictor.fitted().is_some_and(Score::holds_training_rows)
    }

    /// Whether no feature was left, so that every case gets the training shares or mean.
    pub fn is_base_rate(&self) -> bool {
        matches!(self.predictor, Predictor::BaseRate(_))
    }
}

/// The parameters of a model.
trait FitModel {
    /// Goes up whenever the same input gives another result.
    const VERSION: u32;
    type Fitted: Score;

    /// See [`Model::check`].
    fn check(outcome: &Outcome, method: &'static str) -> Result<(), Error> {
        outcome.refuse_survival(method, "use `cox`")
    }

    /// `training` is sorted by id. It has at least one column, and all are complete and vary.
    fn fit(&self, training: &Training, seed: u64) -> Result<Self::Fitted, Error>;
}

/// Gives the scores of several cases, one after the other.
type Scorer<'a> = Box<dyn Fn(&[&[f64]]) -> Vec<f64> + Sync + 'a>;

trait Score: Sync {
    /// One case's score, in the form of [`super::Outcome::base_rate`], from its features in the order
    /// of training.
    fn score(&self, features: &[f64]) -> Vec<f64>;

    /// Prepares to score many cases with so many features.
    fn scorer(&self, _features: usize) -> Scorer<'_> {
        Box::new(|cases| cases.iter().flat_map(|features| self.score(features)).collect())
    }

    /// See [`FittedModel::importances`].
    fn importances(&self) -> Option<&[f64]> {
        None
    }

    /// See [`FittedModel::coefficients`].
    fn coefficients(&self, _features: &[String]) -> Option<Vec<Coefficient>> {
        None
    }

    /// Whether it keeps the features of single training cases.
    fn holds_training_rows(&self) -> bool {
        false
    }

    /// See [`FittedModel::notes`].
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Score for Ensemble {
    fn score(&self, features: &[f64]) -> Vec<f64> {
        self.scores(&[features])
    }

    fn scorer(&self, _features: usize) -> Scorer<'_> {
        Box::new(|cases| self.scores(cases))
    }

    fn importances(&self) -> Option<&[f64]> {
        Some(self.shares())
    }
}

macro_rules! models {
    ($($(#[$doc:meta])* $name:ident::$model:ident,)*) => {
        $(mod $name; pub use $name::$model;)*

        /// A way to score cases.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Model {
            $($(#[$doc])* $model($model),)*
        }

        impl Model {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$model(_) => stringify!($name),)*
                }
            }

            /// Goes up whenever the same input gives another result.
            pub fn version(&self) -> u32 {
                match self {
                    $(Self::$model(_) => $model::VERSION,)*
                }
            }

            /// Refuses a time to an event, or anything else, by the kind of `outcome` alone.
            pub fn check(&self, outcome: &Outcome) -> Result<(), Error> {
                match self {
                    $(Self::$model(_) => $model::check(outcome, self.name()),)*
                }
            }

            fn fit_predictor(&self, training: &Training, seed: u64) -> Result<Predictor, Error> {
                match self {
                    $(Self::$model(model) => model.fit(training, seed).map(Predictor::$model),)*
                }
            }
        }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Predictor {
            BaseRate(Vec<f64>),
            $($model(<$model as FitModel>::Fitted),)*
        }

        impl Predictor {
            fn name(&self) -> &'static str {
                match self {
                    Self::BaseRate(_) => "base_rate",
                    $(Self::$model(_) => stringify!($name),)*
                }
            }

            fn fitted(&self) -> Option<&dyn Score> {
                match self {
                    Self::BaseRate(_) => None,
                    $(Self::$model(fitted) => Some(fitted),)*
                }
            }

            fn scorer(&self, features: usize) -> Scorer<'_> {
                match self {
                    Self::BaseRate(rate) => Box::new(|cases| rate.repeat(cases.len())),
                    $(Self::$model(fitted) => fitted.scorer(features),)*
                }
            }
        }
    };
}

models! {
    /// Least squares, for a number.
    linear::Linear,
    /// Logistic regression, with a ridge penalty or without.
    logistic::Logistic,
    /// Cox's regression of proportional hazards, for a time to an event.
    cox::Cox,
    /// A support vector machine with a Gaussian (RBF) kernel.
    svm::Svm,
    /// The vote or mean of the nearest training cases.
    knn::Knn,
    /// One tree of splits.
    decision_tree::DecisionTree,
    /// The mean of many trees on bootstrap samples.
    random_forest::RandomForest,
    /// Small trees, each weighing more the cases that those before it got wrong.
    adaboost::Adaboost,
    /// Trees that fit the residuals of those before them, as in scikit-learn.
    gradient_boosting::GradientBoosting,
    /// Boosted trees by XGBoost's algorithm and defaults.
    newton_boosting::NewtonBoosting,
    /// Boosted symmetric trees by CatBoost's algorithm and defaults.
    oblivious_boosting::ObliviousBoosting,
}

#[cfg(test)]
mod tests;
