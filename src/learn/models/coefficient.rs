//! The coefficient table of a linear model.

use crate::stats::Estimate;

/// One row of a coefficient table. What is undefined is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Coefficient {
    /// With several classes, the one whose log odds against the first class this row belongs to.
    pub class: Option<String>,
    /// [`Self::INTERCEPT`], which comes first in each class, or a feature. Cox's model has none.
    pub term: String,
    /// On the scale of the feature as the model was given it, with its 95% interval.
    pub estimate: Estimate,
    pub standard_error: f64,
    /// Two-sided, for a coefficient of zero.
    pub p: f64,
    /// Of a logistic model: for a rise of the feature by one.
    pub odds_ratio: Option<Estimate>,
    /// Likewise, of Cox's model.
    pub hazard_ratio: Option<Estimate>,
}

impl Coefficient {
    pub const INTERCEPT: &str = "(intercept)";
}
