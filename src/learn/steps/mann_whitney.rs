//! The Mann-Whitney filter.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::significance::{USUAL_LEVEL, keep_significant, two_classes};
use super::{Context, FOR_SURVIVAL, FitStep};
use crate::bounded::Probability;
use crate::learn::{Error, Outcome, Training};
use crate::stats::{Correction, by_class, mann_whitney};

/// R's `wilcox.test` of each feature, between two classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MannWhitney {
    /// A feature is kept if its p-value is below this.
    pub p: Probability,
    /// How the p-values allow for the number of features.
    pub correction: Correction,
}

impl Default for MannWhitney {
    fn default() -> Self {
        Self { p: USUAL_LEVEL, correction: Correction::None }
    }
}

impl FitStep for MannWhitney {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.refuse_survival("mann_whitney", FOR_SURVIVAL)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let positive = two_classes(training, 1, "mann_whitney")?;
        keep_significant(training, context, "mann_whitney", (self.p, self.correction), &|column| {
            let [negatives, positives] = by_class(&positive, column);
            mann_whitney(&negatives, &positives).p
        })
    }
}
