//! The losses of linear models, as functions of the linear predictors (the links).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Outcome};

/// The loss that a linear fit minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Loss")]
pub enum Family {
    /// The deviance of a logistic regression, for two classes: glmnet's `binomial`.
    #[serde(alias = "binomial")]
    Logistic,
    /// The deviance of a multinomial regression, for several classes.
    Multinomial,
    /// Squared error: glmnet's `gaussian`. Two classes, or ordered ones, count as 0, 1, 2 and so on.
    #[serde(alias = "gaussian")]
    LeastSquares,
    /// Cox's partial likelihood, for a time to an event. Ties are Breslow's, as in glmnet.
    Cox,
}

impl Family {
    /// The `wanted` family if it suits the outcome, or else the outcome's own.
    pub(super) fn of(
        outcome: &Outcome,
        wanted: Option<Self>,
        method: &'static str,
    ) -> Result<Self, Error> {
        const FOLLOWS: &str = "leave out `family`, which then follows the outcome";
        let (own, is_ranked) = match outcome {
            Outcome::Classes(classes) if classes.names.len() == 2 => (Self::Logistic, true),
            Outcome::Classes(classes) => (Self::Multinomial, classes.ordered),
            Outcome::Numbers(_) => (Self::LeastSquares, true),
            Outcome::Survival(_) => (Self::Cox, false),
        };
        let remedy = match (wanted, own) {
            (Some(wanted), _) if (wanted == Self::Cox) != (own == Self::Cox) => FOLLOWS,
            (Some(Self::LeastSquares), _) if is_ranked => return Ok(Self::LeastSquares),
            (Some(Self::LeastSquares), _) => {
                "least squares needs an order, so give the classes one, or use a multinomial `lasso`"
            }
            (Some(Self::Logistic), Self::Multinomial)
            | (Some(Self::Logistic | Self::Multinomial), Self::LeastSquares) => FOLLOWS,
            _ => return Ok(own),
        };
        Err(outcome.wrong(method, remedy))
    }

    /// One case's deviance. For classes, that is -2 times the log probability of its own.
    pub(super) fn deviance(self, target: f64, links: &[f64]) -> f64 {
        let link = links[0];
        match self {
            Self::Logistic => 2.0 * (link.max(0.0) - target * link + (-link.abs()).exp().ln_1p()),
            Self::Multinomial => {
                let top = links.iter().copied().fold(link, f64::max);
                let total: f64 = links.iter().map(|link| (link - top).exp()).sum();
                2.0 * (top - links[target as usize] + total.ln())
            }
            Self::LeastSquares => (target - link).powi(2),
            Self::Cox => unreachable!("a partial likelihood is no sum over cases"),
        }
    }
}

pub(super) fn sigmoid(link: f64) -> f64 {
    1.0 / (1.0 + (-link).exp())
}

/// Turns one case's links into the probabilities of the classes.
pub(super) fn softmax(links: &mut [f64]) {
    let top = links.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    links.iter_mut().for_each(|link| *link = (*link - top).exp());
    let share = links.iter().sum::<f64>().recip();
    links.iter_mut().for_each(|link| *link *= share);
}
