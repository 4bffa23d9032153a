//! Cox's regression of proportional hazards.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::linear_fit::{LinearFit, PENALISED};
use super::{Coefficient, FitModel, Score};
use crate::bounded::Positive;
use crate::learn::regression::Regression;
use crate::learn::risk_sets::RiskSets;
use crate::learn::standardised::Standardised;
use crate::learn::{Error, Outcome, Ties, Training};

pub const MONOTONE: &str = "the features put some or all of the events in order without error, so \
    the coefficients grow without bound and were cut short: their sizes, intervals and p-values \
    mean nothing. Set `ridge`, or use fewer features";

/// R's `coxph`. A score is the log of the hazard ratio to a case with the training means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cox {
    /// `efron` or `breslow`, for events at the same time.
    pub ties: Ties,
    /// The strength of a ridge penalty on standardised features, as `theta` in R's `ridge`.
    pub ridge: Option<Positive>,
}

/// A linear fit without an intercept. Its scores have a mean of 0 in the training cases, so that
/// those of different folds can be pooled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CoxFit(LinearFit);

impl FitModel for Cox {
    const VERSION: u32 = 1;
    type Fitted = CoxFit;

    fn check(outcome: &Outcome, method: &'static str) -> Result<(), Error> {
        outcome.follow_up(method).map(drop)
    }

    fn fit(&self, training: &Training, _seed: u64) -> Result<CoxFit, Error> {
        let sets = RiskSets::of(training.outcome().follow_up("cox")?, self.ties);
        let design = Standardised::of(&training.columns());
        let ridge = self.ridge.map_or(0.0, Positive::get);
        let solve = |columns: &[&[f64]]| Regression::cox(columns, &sets, ridge);
        if ridge > 0.0 && design.moments.len() > training.cases() {
            return LinearFit::wide(training, &design, solve).map(CoxFit);
        }
        let fit = solve(&design.slices())?;
        let mut fitted = LinearFit::new(training, &design, &fit, None);
        fitted.notes.extend(self.ridge.map(|_| PENALISED.to_owned()));
        fitted.notes.extend(fit.is_separated.then(|| MONOTONE.to_owned()));
        Ok(CoxFit(fitted))
    }
}

impl Score for CoxFit {
    fn score(&self, features: &[f64]) -> Vec<f64> {
        self.0.score(features)
    }

    fn coefficients(&self, features: &[String]) -> Option<Vec<Coefficient>> {
        let slopes = self.0.coefficients(features)?.into_iter().skip(1);
        Some(slopes.map(|it| Coefficient { hazard_ratio: Some(it.estimate.exp()), ..it }).collect())
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes()
    }
}
