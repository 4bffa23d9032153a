//! What the steps that test each feature share.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Context;
use super::columnwise::Columnwise;
use crate::bounded::Probability;
use crate::learn::{Error, Slope, Training};
use crate::stats::{Correction, Moments, adjust};

pub(super) const USUAL_LEVEL: Probability = Probability::new(0.05);

/// Keeps the features whose corrected p-value is below `level`. A constant one counts as no test.
pub(super) fn keep_significant(
    training: &Training,
    context: &mut Context,
    method: &'static str,
    (level, correction): (Probability, Correction),
    test: &(dyn Fn(&[f64]) -> f64 + Sync),
) -> Result<Columnwise<()>, Error> {
    let p_value =
        |column: &&[f64]| if Moments::of(column).varies() { test(column) } else { f64::NAN };
    let raw: Vec<f64> = training.complete_columns(method)?.par_iter().map(p_value).collect();
    let corrected = adjust(&raw, correction);
    Ok(Columnwise::filter(training, context, "p", &corrected, |at| corrected[at] < level.get()))
}

/// As [`keep_significant`], by each feature's `slope`. Those whose slope is unbounded have this `flaw`.
pub(super) fn keep_significant_slopes(
    training: &Training,
    context: &mut Context,
    method: &'static str,
    level: (Probability, Correction),
    flaw: &str,
    slope: &(dyn Fn(&[f64]) -> Slope + Sync),
) -> Result<Columnwise<()>, Error> {
    let unbounded = AtomicUsize::new(0);
    let kept = keep_significant(training, context, method, level, &|column| {
        let slope = slope(column);
        unbounded.fetch_add(slope.is_unbounded.into(), Ordering::Relaxed);
        slope.test.p
    })?;
    if let count @ 1.. = unbounded.into_inner() {
        let note = format!(
            "features that {flaw}, wholly or in part, were tested by likelihood ratio: {count}"
        );
        context.trace.notes.push(note);
    }
    Ok(kept)
}

/// Whether each case is positive, for a test of two classes of `least` cases.
pub(super) fn two_classes(
    training: &Training,
    least: usize,
    method: &'static str,
) -> Result<Vec<bool>, Error> {
    training.classes(least, method)?;
    let remedy = "use `kruskal_wallis`, or `derive` two classes";
    training.outcome().positive().ok_or_else(|| training.wrong_outcome(method, remedy))
}

/// The values of each of `count` groups, given each case's group if it has one.
pub(super) fn by_group(
    values: &[f64],
    count: usize,
    group: impl Fn(usize) -> Option<usize>,
) -> Vec<Vec<f64>> {
    let mut groups = vec![Vec::new(); count];
    for (case, &value) in values.iter().enumerate() {
        if let Some(group) = group(case) {
            groups[group].push(value);
        }
    }
    groups
}
