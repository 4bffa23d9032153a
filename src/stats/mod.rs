//! Tests and metrics. `docs/statistics.md` gives the methods and their references.
//!
//! Intervals are 95%. What is undefined is NaN: empty groups, constant values and absent classes
//! never panic, though slices that should be equally long and are not do. Tests between groups leave
//! out missing values (NaN), as R does. Whatever judges predictions is undefined if one is missing.

mod bootstrap;
mod calibration;
mod comparison;
mod concordance;
mod contingency;
mod correction;
mod curves;
mod estimate;
mod fisher;
mod icc;
pub mod linkage;
mod means;
mod metrics;
mod moments;
mod ranks;
mod roc;
mod sorted;
mod summary;
mod survival;
mod tails;
#[cfg(test)]
mod tests;

pub use calibration::{
    Calibration, CalibrationBin, calibration, calibration_bins, hosmer_lemeshow,
};
pub use comparison::{corrected_t_test, paired_bootstrap, permutation_p};
pub use concordance::{c_index, c_index_by_patient, c_index_paired, c_index_unpaired};
pub use contingency::{Association, ChiSquared, TableTest, association, chi_squared, cross_table};
pub use correction::{Correction, adjust};
pub use curves::{NetBenefit, PrPoint, RocPoint, decision_curve, pr_curve, roc_curve, youden};
pub use estimate::{Difference, Estimate, Z_95, proportion};
pub use fisher::{TooManyTables, fisher};
pub use icc::{IccForm, Ratings};
pub use means::{Anova, Variance, anova, mean_difference, t_test};
pub use metrics::{ClassPredictions, METRICS, Metric, Predictions, is_called_positive};
pub use moments::{Moments, median};
pub use ranks::{dunn, kruskal_wallis, mann_whitney, ranks, spearman, spearman_interval};
pub use roc::{auc, auc_by_patient, delong_paired, delong_unpaired};
pub use summary::{Summary, quantile};
pub use survival::{
    FollowUp, SurvivalPoint, kaplan_meier, latest_first, log_rank, martingale_residuals,
    median_survival,
};
pub use tails::Test;

/// The values of the negative cases, and those of the positive ones.
pub fn by_class(outcome: &[bool], values: &[f64]) -> [Vec<f64>; 2] {
    assert_eq!(outcome.len(), values.len(), "one value for each case");
    let mut classes = [(); 2].map(|()| Vec::with_capacity(values.len()));
    for (&positive, &value) in outcome.iter().zip(values) {
        classes[usize::from(positive)].push(value);
    }
    classes
}

/// (0, 1), (0, 2), ..., (1, 2), ...
pub(crate) fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
}

fn has_missing(values: &[f64]) -> bool {
    values.iter().any(|value| value.is_nan())
}

fn without_missing(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}

fn are_probabilities(scores: &[f64]) -> bool {
    scores.iter().all(|score| (0.0..=1.0).contains(score))
}

/// Where a rising function crosses zero between `low` and `high`, by bisection.
fn root(mut low: f64, mut high: f64, rising: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..64 {
        let middle = low.midpoint(high);
        (low, high) = if rising(middle) < 0.0 { (middle, high) } else { (low, middle) };
    }
    low.midpoint(high)
}
