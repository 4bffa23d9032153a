//! The metrics that choose between models in inner folds.

use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::learn::{Error, Outcome};
use crate::stats::{FollowUp, Moments, auc, c_index, is_called_positive};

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
    pub(in crate::learn) fn or_own(self, outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Classes(_) => self,
            Outcome::Numbers(_) => Self::Rmse,
            Outcome::Survival(_) => Self::CIndex,
        }
    }

    pub(in crate::learn) fn check(
        self,
        outcome: &Outcome,
        method: &'static str,
    ) -> Result<(), Error> {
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
    pub(in crate::learn) fn best(self, values: &[f64]) -> usize {
        let sign = if self == Self::Rmse { -1.0 } else { 1.0 };
        let beats = |a: f64, b: f64| sign * (a - b) > 1e-12 * b.abs();
        (1..values.len())
            .fold(0, |best, at| if beats(values[at], values[best]) { at } else { best })
    }

    pub(in crate::learn) fn of(self, outcome: &Outcome, scores: &Array2<f64>) -> f64 {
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
