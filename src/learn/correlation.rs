//! Spearman correlations between all pairs of many columns.
//!
//! Twice a centred rank is a whole number, so products of ranks are exact. Up to some 1,800 cases
//! they fit 16-bit arithmetic, which is four times as dense as that of floats.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use multiversion::multiversion;
use rayon::prelude::*;

use super::vectors::{BLOCK, dot, dots, padded};
use crate::stats::ranks;

/// The rows of the matrix come in bands of this many, and the columns in tiles.
pub const BAND: usize = 64;
const TILE: usize = 256;
/// The squares of the doubled ranks of more cases would overflow 32 bits.
const MOST_NARROW: usize = 1860;

/// The ranks of complete columns. The correlations of a constant one are NaN.
pub struct Correlations {
    ranks: Ranks,
    squares: Vec<f64>,
}

enum Ranks {
    Narrow(Vec<Vec<i16>>),
    Wide(Vec<Vec<f64>>),
}

impl Correlations {
    pub fn of(columns: &[&[f64]]) -> Self {
        let cases = columns.first().map_or(0, |column| column.len());
        let doubled = columns.par_iter().map(|column| {
            let mut ranks = ranks(column);
            ranks.iter_mut().for_each(|rank| *rank = 2.0 * *rank - (cases + 1) as f64);
            (dot(&ranks, &ranks), ranks)
        });
        if cases > MOST_NARROW {
            let (squares, ranks) = doubled.unzip();
            return Self { ranks: Ranks::Wide(ranks), squares };
        }
        let narrow = |(square, ranks): (f64, Vec<f64>)| {
            let mut narrow: Vec<i16> = ranks.iter().map(|&rank| rank as i16).collect();
            narrow.resize(cases.next_multiple_of(32), 0);
            (square, narrow)
        };
        let (squares, ranks) = doubled.map(narrow).unzip();
        Self { ranks: Ranks::Narrow(ranks), squares }
    }

    /// The bands of rows, to be visited in any order.
    pub fn bands(&self) -> impl IndexedParallelIterator<Item = Range<usize>> {
        let count = self.squares.len();
        (0..count).into_par_iter().step_by(BAND).map(move |first| first..count.min(first + BAND))
    }

    /// Hands over a band from its own first column on, as runs: a row, a column, and the
    /// correlations from there on. Each run starts at a multiple of [`BAND`].
    pub fn visit(&self, band: Range<usize>, visit: &mut dyn FnMut(usize, usize, &[f64])) {
        let mut products = vec![[0.0; TILE]; BAND];
        for first in (band.start..self.squares.len()).step_by(TILE) {
            let tile = first..self.squares.len().min(first + TILE);
            match &self.ranks {
                Ranks::Narrow(all) => {
                    multiply(&all[band.clone()], &all[tile.clone()], &mut products, narrow)
                }
                Ranks::Wide(all) => {
                    multiply(&all[band.clone()], &all[tile.clone()], &mut products, wide)
                }
            }
            for (row, run) in band.clone().zip(&mut products) {
                normalise(run, self.squares[row], &self.squares[tile.clone()]);
                visit(row, first, &run[..tile.len()]);
            }
        }
    }

    /// The whole matrix.
    pub fn matrix(&self) -> Vec<Vec<f64>> {
        let rows_of = |band: Range<usize>| {
            let mut rows = vec![vec![0.0; self.squares.len()]; band.len()];
            self.visit(band.clone(), &mut |row, first, run| {
                rows[row - band.start][first..][..run.len()].copy_from_slice(run);
            });
            rows
        };
        let mut matrix: Vec<Vec<f64>> = self.bands().flat_map_iter(rows_of).collect();
        // Square by square, since a whole column does not fit the processor's cache.
        for first in (BAND..matrix.len()).step_by(BAND) {
            let (above, below) = matrix.split_at_mut(first);
            for (left, others) in (0..).step_by(BAND).zip(above.chunks(BAND)) {
                for (row, own) in (first..first + BAND).zip(below.iter_mut()) {
                    own[left..].iter_mut().zip(others).for_each(|(to, other)| *to = other[row]);
                }
            }
        }
        matrix
    }
}

/// A number from 0 to 2 in units of 2⁻⁴⁰. Sums of these do not depend on their order, so columns
/// with the same ranks tie exactly.
#[inline(always)]
pub(super) fn fixed_point(value: f64) -> u64 {
    const SHIFT: f64 = 4096.0;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits())
}

type Block<'a, T> = [&'a [T]; BLOCK];

fn multiply<T>(
    rows: &[Vec<T>],
    columns: &[Vec<T>],
    products: &mut [[f64; TILE]],
    kernel: impl Fn(Block<T>, Block<T>) -> [[f64; BLOCK]; BLOCK],
) {
    for (index, columns) in columns.chunks(BLOCK).enumerate() {
        let columns = padded(columns.len(), |at| &columns[at]);
        for (rows, products) in rows.chunks(BLOCK).zip(products.chunks_mut(BLOCK)) {
            let block = kernel(padded(rows.len(), |at| &rows[at]), columns);
            for (products, block) in products.iter_mut().zip(block) {
                products[index * BLOCK..][..BLOCK].copy_from_slice(&block);
            }
        }
    }
}

fn narrow(rows: Block<i16>, columns: Block<i16>) -> [[f64; BLOCK]; BLOCK] {
    dispatch!(crate::simd::level(), simd => narrow_in(simd, rows, columns))
}

#[inline(always)]
fn narrow_in<S: Simd>(simd: S, rows: Block<i16>, columns: Block<i16>) -> [[f64; BLOCK]; BLOCK] {
    let (length, lanes) = (rows[0].len(), S::i16s::LEN);
    let mut sums = [[S::i32s::splat(simd, 0); BLOCK]; BLOCK];
    for first in (0..length).step_by(lanes) {
        let mut loaded = [S::i16s::splat(simd, 0); BLOCK];
        for column in 0..BLOCK {
            loaded[column] = S::i16s::from_slice(simd, &columns[column][first..first + lanes]);
        }
        for row in 0..BLOCK {
            let own = S::i16s::from_slice(simd, &rows[row][first..first + lanes]);
            for column in 0..BLOCK {
                sums[row][column] += own.pairwise_dot_product(loaded[column]);
            }
        }
    }
    let mut products = [[0.0; BLOCK]; BLOCK];
    for (product, sum) in products.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *product = f64::from(sum.reduce_sum());
    }
    products
}

fn wide(rows: Block<f64>, columns: Block<f64>) -> [[f64; BLOCK]; BLOCK] {
    rows.map(|row| dots(row, columns))
}

#[multiversion(targets = "simd")]
fn normalise(products: &mut [f64], own: f64, squares: &[f64]) {
    products.iter_mut().zip(squares).for_each(|(it, square)| *it /= (own * square).sqrt());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::tests::cohort;
    use crate::stats::spearman;

    #[test]
    fn every_band_tile_and_width_gives_the_plain_correlation() {
        for (cases, features) in [(9, 330), (33, 66), (MOST_NARROW, 5), (MOST_NARROW + 1, 5)] {
            let training = cohort(cases, features, 1.0, 1);
            let mut columns = training.columns();
            let tied: Vec<f64> = columns[1].iter().map(|value| value.round()).collect();
            columns[3] = &tied;
            for (row, found) in Correlations::of(&columns).matrix().iter().enumerate() {
                for (other, found) in columns.iter().zip(found) {
                    assert!((found - spearman(columns[row], other).statistic).abs() < 1e-15);
                }
            }
        }
    }
}
