//! Least squares.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FitModel;
use super::linear_fit::{LinearFit, PENALISED};
use crate::bounded::Positive;
use crate::learn::regression::Regression;
use crate::learn::standardised::Standardised;
use crate::learn::vectors::spread;
use crate::learn::{Error, Outcome, Training};

/// R's `lm`. With as many features as cases or more, it takes the fit of least norm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Linear {
    /// The strength of a ridge penalty on standardised features, as scikit-learn's `alpha`.
    pub ridge: Option<Positive>,
}

impl FitModel for Linear {
    const VERSION: u32 = 1;
    type Fitted = LinearFit;

    fn fit(&self, training: &Training, _seed: u64) -> Result<LinearFit, Error> {
        let Outcome::Numbers(targets) = training.outcome() else {
            return Err(training.wrong_outcome("linear", "use `logistic` for classes"));
        };
        let design = Standardised::of(&training.columns());
        if design.moments.len() >= targets.len() {
            let mut fitted =
                LinearFit::wide(training, &design, |few| Ok(self.solve(few, targets)))?;
            fitted.notes.extend(self.ridge.is_none().then(|| {
                "many fits are equally good, and the one of least norm is taken: set `ridge`, or \
                 select fewer features"
                    .to_owned()
            }));
            return Ok(fitted);
        }
        let fit = self.solve(&design.slices(), targets);
        // A ridge adds as many rows as it adds coefficients, but for the intercept.
        let spent = if self.ridge.is_some() { 1 } else { fit.used.len() };
        let freedom = (targets.len() - spent) as f64;
        let mut fitted = LinearFit::new(training, &design, &fit, Some(freedom));
        fitted.notes.extend(self.ridge.map(|_| PENALISED.to_owned()));
        fitted.notes.extend((freedom == 0.0).then(|| {
            "the fit passes through every training case, so it has no standard errors: select \
             fewer features"
                .to_owned()
        }));
        Ok(fitted)
    }
}

impl Linear {
    /// A ridge is least squares with a row for each feature, which asks for a coefficient of zero.
    fn solve(&self, columns: &[&[f64]], targets: &[f64]) -> Regression {
        let Some(ridge) = self.ridge else { return Regression::least_squares(columns, targets) };
        let extended = |column: &[f64], at: usize| {
            let root = if at == 0 { 0.0 } else { ridge.get().sqrt() };
            [column, &spread(&[root], &[at], columns.len())].concat()
        };
        let longer: Vec<_> = columns.iter().zip(0..).map(|(it, at)| extended(it, at)).collect();
        let longer: Vec<_> = longer.iter().map(Vec::as_slice).collect();
        Regression::least_squares(&longer, &extended(targets, 0))
    }
}
