//! The filter by a Cox regression on each feature alone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::significance::{USUAL_LEVEL, keep_significant_slopes};
use super::{Context, FitStep, PUT_IN_ORDER};
use crate::bounded::Probability;
use crate::learn::risk_sets::RiskSets;
use crate::learn::slope::Slope;
use crate::learn::{Error, Outcome, Ties, Training};
use crate::stats::Correction;

const METHOD: &str = "univariate_cox";

/// The Wald test that R's `coxph` gives for the feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UnivariateCox {
    /// A feature is kept if its p-value is below this.
    pub p: Probability,
    /// How the p-values allow for the number of features.
    pub correction: Correction,
    /// `efron` or `breslow`, for events at the same time.
    pub ties: Ties,
}

impl Default for UnivariateCox {
    fn default() -> Self {
        Self { p: USUAL_LEVEL, correction: Correction::None, ties: Ties::Efron }
    }
}

impl FitStep for UnivariateCox {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.follow_up(METHOD).map(drop)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let sets = RiskSets::of(training.outcome().follow_up(METHOD)?, self.ties);
        let level = (self.p, self.correction);
        keep_significant_slopes(training, context, METHOD, level, PUT_IN_ORDER, &|column| {
            Slope::in_risk_sets(column, &sets)
        })
    }
}
