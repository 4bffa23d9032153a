//! The test that suits two models' predictions of the same cases.

use std::collections::{BTreeSet, HashSet};

use crate::stages::modelling::evaluation::Pool;

use crate::stats::{self, Difference, Estimate};

#[derive(Clone, Copy)]
pub struct Paired {
    pub difference: Difference,
    pub method: &'static str,
}

impl Paired {
    pub const NONE: Self = Self { difference: Difference::UNDEFINED, method: "" };
}

/// Each metric of `first` less that of `second`. Each has a pool for each repeat. Cross-validated
/// scores are paired only if their folds are the same. A single fold is a held-out partition.
pub fn differences(first: &[Pool], second: &[Pool], seed: u64) -> Vec<(&'static str, Paired)> {
    let same_folds = |(a, b): (&Pool, &Pool)| (&a.ids, &a.folds) == (&b.ids, &b.folds);
    if first.len() != second.len() || !first.iter().zip(second).all(same_folds) {
        return Vec::new();
    }
    if first.len() == 1 && folds(&first[0]).count() == 1 {
        return held_out(&first[0], &second[0], seed);
    }
    let ([first, second], ratio) = ([first, second].map(by_fold), held_out_ratio(first));
    let of_metric = |(at, &(metric, _)): (usize, &(&'static str, f64))| {
        let differences = Vec::from_iter(first.iter().zip(&second).map(|(a, b)| a[at].1 - b[at].1));
        (
            metric,
            Paired {
                difference: stats::corrected_t_test(&differences, ratio),
                method: "corrected_t",
            },
        )
    };
    first[0].iter().enumerate().map(of_metric).collect()
}

/// How many folds leave `metric` undefined, and so stay out of its test.
pub fn folds_without(metric: &str, repeats: &[Pool]) -> usize {
    by_fold(repeats)
        .iter()
        .flatten()
        .filter(|(name, value)| *name == metric && value.is_nan())
        .count()
}

fn held_out(first: &Pool, second: &Pool, seed: u64) -> Vec<(&'static str, Paired)> {
    if let Some(((cases, a), (_, b))) = first.survival().zip(second.survival())
        && first.has_one_case_a_patient()
    {
        let difference = stats::c_index_paired(cases, a, b);
        return vec![(first.ranking(), Paired { difference, method: "jackknife_z" })];
    }
    let drawn =
        stats::paired_bootstrap(first.predictions(), second.predictions(), &first.patients, seed);
    let delong = first.binary().zip(second.binary()).filter(|_| first.has_one_case_a_patient());
    let paired = |(metric, difference)| match &delong {
        Some(((outcome, a), (_, b))) if metric == "auc" => {
            (metric, Paired { difference: stats::delong_paired(outcome, a, b), method: "delong" })
        }
        _ => (metric, Paired { difference, method: "paired_bootstrap" }),
    };
    drawn.into_iter().map(paired).collect()
}

fn folds(pool: &Pool) -> impl Iterator<Item = Vec<usize>> {
    let rows_of =
        |fold| Vec::from_iter((0..pool.folds.len()).filter(|&row| pool.folds[row] == fold));
    BTreeSet::from_iter(pool.folds.iter().copied()).into_iter().map(rows_of)
}

fn by_fold(repeats: &[Pool]) -> Vec<Vec<(&'static str, f64)>> {
    repeats
        .iter()
        .flat_map(|pool| folds(pool).map(|rows| pool.take(&rows).predictions().values()))
        .collect()
}

/// A fold's scored cases over its fitted ones. Random leave-outs may never score some cases, which
/// errs toward caution.
fn held_out_ratio(repeats: &[Pool]) -> f64 {
    let cases = HashSet::<_>::from_iter(repeats.iter().flat_map(|pool| &pool.ids)).len() as f64;
    let sizes = Vec::from_iter(repeats.iter().flat_map(folds).map(|rows| rows.len() as f64));
    let scored = sizes.iter().sum::<f64>() / sizes.len() as f64;
    scored / (cases - scored)
}

impl Paired {
    /// Second less first.
    pub fn reversed(mut self) -> Self {
        let Estimate { value, low, high } = self.difference.estimate;
        self.difference.estimate = Estimate { value: -value, low: -high, high: -low };
        self.difference.test.statistic *= -1.0;
        self
    }
}
