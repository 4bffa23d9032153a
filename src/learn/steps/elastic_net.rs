//! Selection by a cross-validated elastic net.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chosen_point::{Folds, keep_chosen};
use super::columnwise::{Columnwise, Weight};
use super::{Context, FitStep};
use crate::bounded::Probability;
use crate::learn::path::{CrossValidatedPath, Rule};
use crate::learn::{Error, Family, Outcome, Training};

/// The lasso with a ridge, which keeps correlated features together, as `cv.glmnet` fits it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ElasticNet {
    /// The folds that choose the penalty. If a class has fewer patients, that many are used.
    pub folds: Folds,
    /// The lasso's share of the penalty, as in glmnet. The rest is the ridge's.
    pub alpha: Probability,
    /// `logistic`, `multinomial`, `least_squares` or `cox`. If not given, it follows the outcome.
    pub family: Option<Family>,
    /// `min` for the fit with the least held-out loss, `one_se` for a sparser one.
    pub rule: Rule,
}

impl Default for ElasticNet {
    fn default() -> Self {
        Self { folds: Folds::new(10), alpha: Probability::new(0.5), family: None, rule: Rule::Min }
    }
}

impl FitStep for ElasticNet {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<Weight>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        Family::of(outcome, self.family, "elastic_net").map(drop)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let family = Family::of(training.outcome(), self.family, "elastic_net")?;
        keep_chosen(training, context, "elastic_net", (self.folds, self.rule), &|folds| {
            CrossValidatedPath::penalised(training, folds, family, self.alpha.get())
        })
    }
}
