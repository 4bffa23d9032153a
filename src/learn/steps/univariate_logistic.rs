//! The filter by a logistic regression on each feature alone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::significance::{USUAL_LEVEL, keep_significant_slopes, two_classes};
use super::{Context, FOR_SURVIVAL, FitStep, SEPARATE};
use crate::bounded::Probability;
use crate::learn::{Error, Outcome, Slope, Training};
use crate::stats::Correction;

/// The Wald test that R's `glm` gives for the slope, between two classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UnivariateLogistic {
    /// A feature is kept if its p-value is below this.
    pub p: Probability,
    /// How the p-values allow for the number of features.
    pub correction: Correction,
}

impl Default for UnivariateLogistic {
    fn default() -> Self {
        Self { p: USUAL_LEVEL, correction: Correction::None }
    }
}

impl FitStep for UnivariateLogistic {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.refuse_survival("univariate_logistic", FOR_SURVIVAL)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        const METHOD: &str = "univariate_logistic";
        two_classes(training, 1, METHOD)?;
        let targets = training.outcome().targets();
        let level = (self.p, self.correction);
        keep_significant_slopes(training, context, METHOD, level, SEPARATE, &|column| {
            Slope::of_odds(column, &targets)
        })
    }
}
