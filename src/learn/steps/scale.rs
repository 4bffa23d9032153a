//! What the steps that centre and scale share.

use serde::{Deserialize, Serialize};

use super::Context;
use super::columnwise::{ColumnRule, Columnwise};
use crate::learn::rows::{is_measured, measured};
use crate::learn::{Error, Outcome, Training};
use crate::stats::Moments;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    mean: f64,
    unit: f64,
}

impl ColumnRule for Scale {
    fn apply(&self, value: f64) -> f64 {
        if is_measured(value) { (value - self.mean) / self.unit } else { f64::NAN }
    }
}

pub(super) fn check_outcome(
    outcome: &Outcome,
    method: &'static str,
    is_scaled: bool,
) -> Result<(), Error> {
    match is_scaled && !matches!(outcome, Outcome::Numbers(_)) {
        true => Err(outcome.wrong(method, "leave out `outcome: true`, which scales a number")),
        false => Ok(()),
    }
}

/// Scales each column that varies by the `unit` of its measured values, and perhaps the outcome.
pub(super) fn learn_scales(
    training: &Training,
    context: &mut Context,
    with_outcome: bool,
    unit: fn(&[f64], Moments) -> f64,
) -> Columnwise<Scale> {
    let scale_of = |column: &[f64]| {
        let values = measured(column);
        let moments = Moments::of(&values);
        moments.varies().then(|| Scale { mean: moments.mean, unit: unit(&values, moments) })
    };
    if let (true, Outcome::Numbers(numbers)) = (with_outcome, training.outcome()) {
        let scaled = |scale: Scale| numbers.iter().map(|&number| scale.apply(number)).collect();
        context.outcome = scale_of(numbers).map(scaled).map(Outcome::Numbers);
    }
    let scales = Columnwise::learn(training, scale_of);
    // A weighted sum of the features stays the same, but for a constant.
    for (name, scale) in &scales.0 {
        if let Some(weight) = context.weights.get_mut(name) {
            *weight *= scale.unit;
        }
    }
    scales
}
