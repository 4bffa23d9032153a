//! The t-test filter.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::significance::{USUAL_LEVEL, keep_significant, two_classes};
use super::{Context, FOR_SURVIVAL, FitStep};
use crate::bounded::Probability;
use crate::learn::{Error, Outcome, Training};
use crate::stats::{Correction, Variance, by_class, t_test};

/// A two-sided t-test of each feature, between two classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TTest {
    /// A feature is kept if its p-value is below this.
    pub p: Probability,
    /// How the p-values allow for the number of features.
    pub correction: Correction,
    /// `unequal` for Welch's test, `equal` for Student's.
    pub variance: Variance,
}

impl Default for TTest {
    fn default() -> Self {
        Self { p: USUAL_LEVEL, correction: Correction::None, variance: Variance::Unequal }
    }
}

impl FitStep for TTest {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.refuse_survival("t_test", FOR_SURVIVAL)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let positive = two_classes(training, 2, "t_test")?;
        keep_significant(training, context, "t_test", (self.p, self.correction), &|column| {
            let [negatives, positives] = by_class(&positive, column);
            t_test(&negatives, &positives, self.variance)
        })
    }
}
