//! A column as the split search sees it: small whole levels in the order of its values.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Random;
use super::histogram::BINS;
use crate::learn::{Error, Training};

/// A row and a level take 16 bits each.
const MOST_CASES: usize = u16::MAX as usize;

/// Where a column may be cut.
#[derive(Clone, Copy)]
pub enum Cuts {
    /// Halfway between any two neighbours in a node, as in scikit-learn and ranger.
    Exact,
    /// Just below the first value of each of at most so many bins, as in XGBoost.
    BelowBins(usize),
    /// Halfway between at most so many bins, as in CatBoost.
    BetweenBins(usize),
}

#[derive(Clone)]
pub struct Feature {
    pub(super) values: Vec<f64>,
    pub(super) levels: Vec<u16>,
    /// The threshold above each level but the last. Empty for exact cuts.
    pub(super) borders: Vec<f64>,
    /// Whether its levels fit a histogram.
    pub(super) has_bins: bool,
}

impl Feature {
    pub fn all(training: &Training, cuts: Cuts, method: &'static str) -> Result<Vec<Self>, Error> {
        let cases = training.cases();
        if cases > MOST_CASES {
            return Err(Error::TooManyCases { method, most: MOST_CASES, cases });
        }
        let columns = training.complete_columns(method)?;
        Ok(columns.par_iter().with_min_len(32).map(|column| Self::new(column, cuts)).collect())
    }

    pub(super) fn new(values: &[f64], cuts: Cuts) -> Self {
        let mut sorted: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let runs: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).collect();
        let mut bins_left = match cuts {
            Cuts::Exact => runs.len(),
            Cuts::BelowBins(most) | Cuts::BetweenBins(most) => most,
        };
        let has_bins = !matches!(cuts, Cuts::Exact) && bins_left <= BINS;
        let (mut levels, mut borders) = (vec![0; values.len()], Vec::new());
        let (mut level, mut in_bin, mut cases_left) = (0, 0, values.len());
        for (at, run) in runs.iter().enumerate() {
            run.iter().for_each(|&(_, row)| levels[row] = level);
            in_bin += run.len();
            let Some(next) = runs.get(at + 1) else { break };
            // A bin ends at its share of the remaining cases, or once each value can have its own.
            let is_full = (2 * in_bin + next.len()) * bins_left > 2 * cases_left;
            if bins_left > 1 && (is_full || runs.len() - at <= bins_left) {
                borders.extend(match cuts {
                    Cuts::Exact => None,
                    Cuts::BelowBins(_) => Some(next[0].0.next_down()),
                    Cuts::BetweenBins(_) => Some(halfway(run[0].0, next[0].0)),
                });
                (level, bins_left, cases_left) = (level + 1, bins_left - 1, cases_left - in_bin);
                in_bin = 0;
            }
        }
        Self { values: values.to_vec(), levels, borders, has_bins }
    }

    /// The same values, dealt to the cases at random.
    pub fn shuffled(&self, random: &mut Random) -> Self {
        let mut order: Vec<usize> = (0..self.values.len()).collect();
        order.shuffle(random);
        Self {
            values: order.iter().map(|&row| self.values[row]).collect(),
            levels: order.iter().map(|&row| self.levels[row]).collect(),
            borders: self.borders.clone(),
            has_bins: self.has_bins,
        }
    }

    /// The threshold between two rows that are neighbours in a node.
    pub(super) fn threshold(&self, below: usize, above: usize) -> f64 {
        let border = self.borders.get(usize::from(self.levels[below])).copied();
        border.unwrap_or_else(|| halfway(self.values[below], self.values[above]))
    }

    /// Moves the rows of at most `level` to the front, and counts them.
    pub(super) fn partition(&self, rows: &mut [u16], level: u16) -> usize {
        let mut left = 0;
        for at in 0..rows.len() {
            let goes_left = self.levels[usize::from(rows[at])] <= level;
            rows.swap(at, left);
            left += usize::from(goes_left);
        }
        left
    }
}

/// Always below `high`, even where no number lies between the two.
fn halfway(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    if middle < high { middle } else { low }
}
