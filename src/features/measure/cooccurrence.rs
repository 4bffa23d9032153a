//! The co-occurrence matrix.

use super::eigenvalue::largest_eigenvalue;
use super::{Distribution, Matrix};
use crate::features::count::Cell;

pub struct Cooccurrence {
    /// Of the first level of a pair, and of the second.
    pub levels: [Distribution; 2],
    pub sums: Distribution,
    pub differences: Distribution,
    /// The probability of each level from 0 up, as the first and as the second.
    marginals: [Vec<f64>; 2],
    /// The upper triangle, if the matrix is symmetric.
    pairs: Vec<Cell<f64>>,
    symmetric: bool,
    total: f64,
}

/// An entry of the matrix.
#[derive(Clone, Copy)]
pub struct Entry {
    pub i: f64,
    pub j: f64,
    pub probability: f64,
    /// The probability if the two levels were independent.
    pub expected: f64,
}

impl Cooccurrence {
    /// `None` if there are no pairs.
    pub fn new(Matrix(pairs): Matrix, symmetric: bool) -> Option<Self> {
        let length = pairs.iter().map(|cell| cell.level.max(cell.column)).max()? as usize + 1;
        let [mut firsts, mut seconds, mut sums, mut differences] =
            [1, 1, 2, 1].map(|times| vec![0.0; times * length]);
        for cell in &pairs {
            let (first, second) = (cell.level as usize, cell.column as usize);
            firsts[first] += cell.count;
            seconds[second] += cell.count;
            sums[first + second] += cell.count;
            differences[first.abs_diff(second)] += cell.count;
        }
        if symmetric {
            for (first, second) in firsts.iter_mut().zip(&mut seconds) {
                *first = (*first + *second) / 2.0;
                *second = *first;
            }
        }
        let marginals = [&firsts, &seconds].map(|counts| {
            // Its own sum, so that a lone level has a probability of exactly 1.
            let total = counts.iter().sum::<f64>();
            counts.iter().map(|count| count / total).collect()
        });
        let total = sums.iter().sum();
        let [firsts, seconds, sums, differences] =
            [firsts, seconds, sums, differences].map(|counts| Distribution::of_histogram(&counts));
        Some(Self {
            levels: [firsts, seconds],
            sums,
            differences,
            marginals,
            pairs,
            symmetric,
            total,
        })
    }

    /// The mean of a function, which must be symmetric in the two levels if the matrix is.
    pub fn mean_of(&self, term: impl Fn(Entry) -> f64) -> f64 {
        self.pairs.iter().map(|cell| cell.count * term(self.entry(cell))).sum::<f64>() / self.total
    }

    pub fn greatest_probability(&self) -> f64 {
        self.pairs.iter().map(|cell| self.entry(cell).probability).fold(0.0, f64::max)
    }

    /// The root of the second largest eigenvalue of `Q(i, j) = sum over k of p(i, k) p(j, k) /
    /// (p(i) p(k) + guard)`, or NaN if the search for it does not settle.
    ///
    /// The first eigenvector is taken to be that of Q without the guard. That shifts the second
    /// eigenvalue by less than the sum of `guard / p(i)`: under 1e-7 even for whole lungs.
    pub fn maximal_correlation(&self, guard: f64) -> f64 {
        // Q is similar to the product of a matrix and its transpose, but for the guard.
        // A symmetric `multiply` adds each weight twice, once for either side of the diagonal.
        let sides = if self.symmetric { 2.0 } else { 1.0 };
        let weights = self.pairs.iter().map(|cell| {
            let Entry { expected, .. } = self.entry(cell);
            let plain = cell.count / (sides * self.total * expected.sqrt());
            (plain, plain * expected / (expected + guard))
        });
        let weights: [Vec<f64>; 2] = weights.unzip::<_, _, Vec<_>, Vec<_>>().into();
        let columns = Vec::from_iter(self.pairs.iter().map(|cell| cell.column));
        let rows = self.pairs.chunk_by(|a, b| a.level == b.level);
        let rows = Vec::from_iter(rows.map(|row| (row[0].level as usize, row.len())));
        let multiply = |factor: usize, vector: &[f64]| {
            let mut product = vec![0.0; vector.len()];
            if !self.symmetric {
                for (cell, weight) in self.pairs.iter().zip(&weights[factor]) {
                    let ends = [cell.level, cell.column].map(|level| level as usize);
                    product[ends[1 - factor]] += weight * vector[ends[factor]];
                }
                return product;
            }
            let mut start = 0;
            for &(i, length) in &rows {
                let (own, mut sum, row) = (vector[i], 0.0, start..start + length);
                start = row.end;
                for (&column, weight) in columns[row.clone()].iter().zip(&weights[factor][row]) {
                    sum += weight * vector[column as usize];
                    product[column as usize] += weight * own;
                }
                product[i] += sum;
            }
            product
        };
        let first: Vec<_> =
            self.marginals[0].iter().map(|probability| probability.sqrt()).collect();
        largest_eigenvalue(|vector| multiply(1, &multiply(0, vector)), first)
            .map_or(f64::NAN, |value| value.max(0.0).sqrt())
    }

    #[inline]
    fn entry(&self, cell: &Cell<f64>) -> Entry {
        let sides = if self.symmetric && cell.level != cell.column { 2.0 } else { 1.0 };
        Entry {
            i: cell.level.into(),
            j: cell.column.into(),
            probability: cell.count / (sides * self.total),
            expected: self.marginals[0][cell.level as usize]
                * self.marginals[1][cell.column as usize],
        }
    }
}
