//! The Gaussian kernel between all training cases, which every fold, pair and cost shares.

use rayon::prelude::*;

use crate::bounded::Positive;
use crate::learn::training::varying_columns;
use crate::learn::vectors::{squared_distance, transpose};
use crate::learn::{Error, Training};
use crate::stats::Moments;

pub const LANES: usize = 8;
/// The distances and the kernel of this many cases take 1.6 GB each.
pub const MOST_CASES: usize = 20_000;
/// Fewer rows are not worth handing to another thread.
const LEAST_ROWS: usize = 128;

pub struct Distances {
    pub cases: Vec<Vec<f64>>,
    /// From each case to those before it, squared.
    squared: Vec<Vec<f64>>,
}

impl Distances {
    pub fn of(training: &Training) -> Result<Self, Error> {
        if training.cases() > MOST_CASES {
            let cases = training.cases();
            return Err(Error::TooManyCases { method: "svm", most: MOST_CASES, cases });
        }
        // A fit leaves constant features out, so they must not sway the default gamma of a search.
        let mut cases = transpose(&varying_columns(training, "svm")?.1);
        cases.resize(training.cases(), Vec::new());
        let row =
            |at: usize| cases[..at].iter().map(|it| squared_distance(it, &cases[at])).collect();
        let squared = (0..cases.len()).into_par_iter().with_min_len(LEAST_ROWS).map(row).collect();
        Ok(Self { cases, squared })
    }

    /// The `given` one, or 1 / (features * the variance of all values).
    pub fn gamma(&self, given: Option<Positive>) -> f64 {
        let usual = || self.cases.len() as f64 / Moments::of(&self.cases.concat()).squares;
        given.map_or_else(usual, Positive::get).min(f64::MAX)
    }

    pub fn kernel(&self, gamma: f64) -> Kernel {
        let (cases, width) = (self.cases.len(), self.cases.len().next_multiple_of(LANES));
        let mut values = vec![0.0; cases * width];
        let rows = values.par_chunks_mut(width).zip(&self.squared).with_min_len(LEAST_ROWS);
        rows.for_each(|(row, squared)| {
            row.iter_mut().zip(squared).for_each(|(value, it)| *value = (-gamma * it).exp() as f32);
            row[squared.len()] = 1.0;
        });
        for row in 0..cases {
            (0..row).for_each(|column| values[column * width + row] = values[row * width + column]);
        }
        Kernel { values, cases, width }
    }
}

/// In single precision, as in libsvm.
pub struct Kernel {
    values: Vec<f32>,
    pub cases: usize,
    /// Rows are padded with zeros to whole vectors.
    pub width: usize,
}

impl Kernel {
    pub fn row(&self, case: usize) -> &[f32] {
        &self.values[case * self.width..][..self.width]
    }
}
