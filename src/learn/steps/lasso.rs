//! Selection by a cross-validated lasso.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chosen_point::{Folds, keep_chosen};
use super::columnwise::{Columnwise, Weight};
use super::{Context, FitStep};
use crate::learn::path::{CrossValidatedPath, Rule};
use crate::learn::{Error, Family, Outcome, Training};

/// The lasso as `cv.glmnet` fits it, on stratified folds of the training cases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lasso {
    /// The folds that choose the penalty. If a class has fewer patients, that many are used.
    pub folds: Folds,
    /// `logistic`, `multinomial`, `least_squares` or `cox`. If not given, it follows the outcome.
    pub family: Option<Family>,
    /// `min` for the fit with the least held-out loss, `one_se` for a sparser one.
    pub rule: Rule,
}

impl Default for Lasso {
    fn default() -> Self {
        Self { folds: Folds::new(10), family: None, rule: Rule::Min }
    }
}

impl FitStep for Lasso {
    const VERSION: u32 = 2;
    type Fitted = Columnwise<Weight>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        Family::of(outcome, self.family, "lasso").map(drop)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let family = Family::of(training.outcome(), self.family, "lasso")?;
        keep_chosen(training, context, "lasso", (self.folds, self.rule), &|folds| {
            CrossValidatedPath::penalised(training, folds, family, 1.0)
        })
    }
}
