//! Vector arithmetic with the same bits on every processor: sums run in a fixed number of lanes,
//! and no multiplication is fused with an addition.

use multiversion::multiversion;
use rayon::prelude::*;

const LANES: usize = 16;
/// How many vectors [`dots`] takes at once.
pub const BLOCK: usize = 4;

#[multiversion(targets = "simd")]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    lane_sum(a, b, |a, b| a * b)
}

/// The same bits as [`dot`] with each of `others`, for one reading of `a`.
#[multiversion(targets = "simd")]
pub fn dots(a: &[f64], others: [&[f64]; BLOCK]) -> [f64; BLOCK] {
    let (chunks, rest) = a.as_chunks::<LANES>();
    let split = |other: usize| others[other][..a.len()].as_chunks::<LANES>();
    let (b, c, d, e) = (split(0), split(1), split(2), split(3));
    let [mut of_b, mut of_c, mut of_d, mut of_e] = [[0.0; LANES]; BLOCK];
    let term = |a, b| a * b;
    for (index, a) in chunks.iter().enumerate() {
        add_terms(&mut of_b, a, &b.0[index], term);
        add_terms(&mut of_c, a, &c.0[index], term);
        add_terms(&mut of_d, a, &d.0[index], term);
        add_terms(&mut of_e, a, &e.0[index], term);
    }
    [
        total(of_b, rest, b.1, term),
        total(of_c, rest, c.1, term),
        total(of_d, rest, d.1, term),
        total(of_e, rest, e.1, term),
    ]
}

/// A block from fewer items, by repeating the last.
pub fn padded<'a, T>(count: usize, item: impl Fn(usize) -> &'a [T]) -> [&'a [T]; BLOCK] {
    std::array::from_fn(|index| item(index.min(count - 1)))
}

/// The products of each vector with those before it and with itself.
pub fn gram(vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let rows_of = |(index, block): (usize, &[Vec<f64>])| {
        let own = padded(block.len(), |at| &block[at]);
        let earlier = &vectors[..index * BLOCK + block.len()];
        let products: Vec<_> = earlier.iter().map(|other| dots(other, own)).collect();
        let row = |at| products[..=index * BLOCK + at].iter().map(|it| it[at]).collect();
        (0..block.len()).map(row).collect::<Vec<Vec<f64>>>()
    };
    vectors.par_chunks(BLOCK).enumerate().flat_map_iter(rows_of).collect()
}

/// The product of the two vectors' lengths must fit the result.
#[multiversion(targets = "simd")]
pub fn dot_i16(a: &[i16], b: &[i16]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

#[multiversion(targets = "simd")]
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    lane_sum(a, b, |a, b| (a - b) * (a - b))
}

/// Adds `factor` times `values` to `sum`.
#[multiversion(targets = "simd")]
pub fn add_scaled(sum: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// The sum of `columns` of `length` values, each times its factor.
pub fn combine<'a>(
    length: usize,
    columns: impl IntoIterator<Item = &'a [f64]>,
    factors: &[f64],
) -> Vec<f64> {
    let mut sum = vec![0.0; length];
    for (column, &factor) in columns.into_iter().zip(factors) {
        add_scaled(&mut sum, factor, column);
    }
    sum
}

pub fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

pub fn largest_size(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// The greatest value less the least.
pub fn range(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
        - values.iter().copied().fold(f64::MAX, f64::min)
}

/// `length` zeros, but for the `values` at their `places`.
pub fn spread(values: &[f64], places: &[usize], length: usize) -> Vec<f64> {
    let mut all = vec![0.0; length];
    places.iter().zip(values).for_each(|(&place, &value)| all[place] = value);
    all
}

/// Rows from columns, or columns from rows.
pub fn transpose(vectors: &[impl AsRef<[f64]>]) -> Vec<Vec<f64>> {
    let length = vectors.first().map_or(0, |vector| vector.as_ref().len());
    let mut turned = Vec::from_iter((0..length).map(|_| Vec::with_capacity(vectors.len())));
    // So few vectors are read across that their cache lines last until the next row.
    for tile in vectors.chunks(64) {
        for (at, row) in turned.iter_mut().enumerate() {
            row.extend(tile.iter().map(|vector| vector.as_ref()[at]));
        }
    }
    turned
}

#[inline(always)]
fn lane_sum(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        add_terms(&mut lanes, a, b, &term);
    }
    total(lanes, a_rest, b_rest, term)
}

type Lanes = [f64; LANES];

#[inline(always)]
fn add_terms(lanes: &mut Lanes, a: &Lanes, b: &Lanes, term: impl Fn(f64, f64) -> f64) {
    for lane in 0..LANES {
        lanes[lane] += term(a[lane], b[lane]);
    }
}

#[inline(always)]
fn total(mut lanes: Lanes, a_rest: &[f64], b_rest: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let rest = a_rest.iter().zip(b_rest).fold(0.0, |sum, (&a, &b)| sum + term(a, b));
    let mut width = LANES / 2;
    while width > 0 {
        for lane in 0..width {
            lanes[lane] += lanes[lane + width];
        }
        width /= 2;
    }
    lanes[0] + rest
}
