//! Logistic regression of two classes or several.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FitModel;
use super::linear_fit::{LinearFit, PENALISED};
use crate::bounded::Positive;
use crate::learn::regression::Regression;
use crate::learn::standardised::Standardised;
use crate::learn::{Error, Family, Training};

pub const SEPARATED: &str = "the features separate the classes, wholly or in part, so the \
    coefficients grow without bound and were cut short: their sizes, intervals and p-values mean \
    nothing. Use `penalty: ridge`, or fewer features";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Logistic {
    /// `ridge` as in scikit-learn, or `none` as in R's `glm`.
    pub penalty: Penalty,
    /// The inverse of the ridge's strength, as scikit-learn's `C`.
    pub c: Positive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Penalty {
    /// Acts on standardised features, so their units do not matter. It keeps the fit finite when
    /// the classes can be separated, or features outnumber cases.
    #[serde(alias = "l2")]
    Ridge,
    /// Plain maximum likelihood.
    None,
}

impl Default for Logistic {
    fn default() -> Self {
        Self { penalty: Penalty::Ridge, c: Positive::new(1.0) }
    }
}

impl FitModel for Logistic {
    const VERSION: u32 = 2;
    type Fitted = LinearFit;

    fn fit(&self, training: &Training, _seed: u64) -> Result<LinearFit, Error> {
        training.classes(1, "logistic")?;
        let family = Family::of(training.outcome(), None, "logistic")?;
        let (design, targets) =
            (Standardised::of(&training.columns()), training.outcome().targets());
        let columns = design.slices();
        let with_ridge = |columns: &[&[f64]]| {
            Regression::of_classes(columns, &targets, family, self.c.get().recip())
        };
        let fit = match (self.penalty, family) {
            (Penalty::Ridge, _) if design.moments.len() > targets.len() => {
                return LinearFit::wide(training, &design, with_ridge);
            }
            (Penalty::Ridge, _) => with_ridge(&columns)?,
            (Penalty::None, Family::Logistic) => Regression::logistic(&columns, &targets),
            (Penalty::None, _) => Regression::of_classes(&columns, &targets, family, 0.0)?,
        };
        let mut fitted = LinearFit::new(training, &design, &fit, None);
        fitted.notes.extend((self.penalty == Penalty::Ridge).then(|| PENALISED.to_owned()));
        fitted.notes.extend(fit.is_separated.then(|| SEPARATED.to_owned()));
        Ok(fitted)
    }
}
