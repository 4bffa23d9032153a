//! Selection by least-angle regression.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chosen_point::{Folds, keep_chosen};
use super::columnwise::{Columnwise, Weight};
use super::{Context, FOR_SURVIVAL, FitStep};
use crate::learn::path::{Angles, CrossValidatedPath, Rule};
use crate::learn::{Error, Family, Outcome, Training};

/// The least-squares lasso as R's `lars` fits it, at the fraction that `cv.lars` finds best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lars {
    /// The folds that choose the penalty. If a class has fewer patients, that many are used.
    pub folds: Folds,
    /// The path that is followed inside the folds: `lasso`, or `lar`, on which no feature leaves.
    pub cv_type: Angles,
    /// `min` for the fit with the least held-out loss, `one_se` for a sparser one.
    pub rule: Rule,
}

impl Default for Lars {
    fn default() -> Self {
        Self { folds: Folds::new(10), cv_type: Angles::Lasso, rule: Rule::Min }
    }
}

impl FitStep for Lars {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<Weight>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.refuse_survival("lars", FOR_SURVIVAL)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        Family::of(training.outcome(), Some(Family::LeastSquares), "lars")?;
        keep_chosen(training, context, "lars", (self.folds, self.rule), &|folds| {
            CrossValidatedPath::least_angle(training, folds, self.cv_type)
        })
    }
}
