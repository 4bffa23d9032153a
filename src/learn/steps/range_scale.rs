//! Scaling by the range.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::scale::{Scale, check_outcome, learn_scales};
use super::{Context, FitStep};
use crate::learn::vectors::range;
use crate::learn::{Error, Outcome, Training};

/// A column that is constant in training is dropped. Missing values stay missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RangeScale {
    /// Also scales a numeric outcome, for the steps after this one. Models still predict in the
    /// outcome's own units.
    pub outcome: bool,
}

impl FitStep for RangeScale {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<Scale>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        check_outcome(outcome, "range_scale", self.outcome)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        Ok(learn_scales(training, context, self.outcome, |values, _| range(values)))
    }
}
