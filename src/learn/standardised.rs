//! The columns that a regression is fitted to.

use crate::stats::Moments;

/// A column of ones, and then columns with mean 0 and deviation 1. A constant one becomes zeros.
pub struct Standardised {
    pub columns: Vec<Vec<f64>>,
    /// Of the columns as given, so without that of the ones.
    pub moments: Vec<Moments>,
}

impl Standardised {
    /// There must be a column.
    pub fn of(given: &[&[f64]]) -> Self {
        let moments: Vec<Moments> = given.iter().map(|column| Moments::of(column)).collect();
        let standardise = |(column, moments): (&&[f64], &Moments)| {
            let deviation = if moments.varies() { moments.deviation() } else { f64::INFINITY };
            column.iter().map(|value| (value - moments.mean) / deviation).collect()
        };
        let ones = vec![1.0; given[0].len()];
        let columns = [ones].into_iter().chain(given.iter().zip(&moments).map(standardise));
        Self { columns: columns.collect(), moments }
    }

    pub fn slices(&self) -> Vec<&[f64]> {
        self.columns.iter().map(Vec::as_slice).collect()
    }

    /// The coefficients of the columns as given, from those of the ones and the standardised columns.
    pub fn slopes(&self, coefficients: &[f64]) -> Vec<f64> {
        let slope =
            |(&it, own): (&f64, &Moments)| if it == 0.0 { 0.0 } else { it / own.deviation() };
        coefficients[1..].iter().zip(&self.moments).map(slope).collect()
    }
}
