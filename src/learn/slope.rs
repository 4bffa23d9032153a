//! What one feature does by itself, in a logistic or a Cox regression.

use std::sync::Arc;

use super::Ties;
use super::regression::Regression;
use super::risk_sets::RiskSets;
use super::standardised::Standardised;
use crate::stats::{Estimate, FollowUp, Test};

/// What is undefined is NaN, as all is for a constant feature.
pub struct Slope {
    /// The log of the odds or hazard ratio, for a rise of the feature by one.
    pub estimate: Estimate,
    /// Wald's, or the likelihood ratio's if the slope is unbounded. Wald's p-value then tends to 1,
    /// which would hide the strongest features.
    pub test: Test,
    pub is_unbounded: bool,
}

impl Slope {
    const UNDEFINED: Self =
        Self { estimate: Estimate::UNDEFINED, test: Test::UNDEFINED, is_unbounded: false };

    /// As R's `coxph` has it. No value may be missing.
    pub fn of_hazard(values: &[f64], cases: &[FollowUp]) -> Self {
        Self::in_risk_sets(values, &RiskSets::of(cases, Ties::Efron))
    }

    pub(super) fn in_risk_sets(values: &[f64], sets: &Arc<RiskSets>) -> Self {
        let design = Standardised::of(&[values]);
        match Regression::cox(&design.slices(), sets, 0.0) {
            Ok(fit) if !fit.used.is_empty() => {
                Self::of(&design, &fit, &|| sets.misfit(&design.columns[0]))
            }
            _ => Self::UNDEFINED,
        }
    }

    pub(super) fn of_odds(values: &[f64], targets: &[f64]) -> Self {
        let design = Standardised::of(&[values]);
        let fit = |columns: usize| Regression::logistic(&design.slices()[..columns], targets);
        Self::of(&design, &fit(2), &|| fit(1).deviance)
    }

    fn of(design: &Standardised, fit: &Regression, null_deviance: &dyn Fn() -> f64) -> Self {
        if fit.is_separated {
            let test = Test::chi_squared((null_deviance() - fit.deviance).max(0.0), 1.0);
            return Self { estimate: Estimate::UNDEFINED, test, is_unbounded: true };
        }
        let (value, variance) = (fit.coefficients[0][1], fit.variance(0, &[0.0, 1.0]));
        let unit = design.moments[0].deviation();
        Self {
            estimate: Estimate::normal(value / unit, variance / (unit * unit)),
            test: Test::normal(value / variance.sqrt()),
            is_unbounded: false,
        }
    }
}
