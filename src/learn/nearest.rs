//! The exact nearest points, found quickly. Products in single precision give each distance a lower
//! bound, and only a point that the bound does not rule out is measured. So the answer does not
//! depend on how a processor rounds those products.

use std::collections::BinaryHeap;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::vectors::{add_scaled, dot, squared_distance};

/// Bounds are compared this many at a time.
const RUN: usize = 32;
/// Up to this squared length, no product overflows in single precision.
const LONGEST: f64 = 1e30;
/// More than all that single precision can lose by underflow.
const UNDERFLOW: f64 = 1e-30;

pub struct Search<'a> {
    /// One after the other.
    points: &'a [f64],
    centre: Vec<f64>,
    rough: Rough,
}

/// Vectors about the centre, in single precision.
struct Rough {
    values: Vec<f32>,
    /// Each squared length, less its share of the rounding errors. NaN rules nothing out.
    floors: Vec<f32>,
}

impl<'a> Search<'a> {
    pub fn among(points: &'a [f64], width: usize) -> Self {
        let (mut centre, count) = (vec![0.0; width], points.len() / width);
        points.chunks(width).for_each(|point| add_scaled(&mut centre, 1.0 / count as f64, point));
        Self { points, rough: Rough::of(points.chunks(width), &centre), centre }
    }

    /// For each case, the squared distances and positions of its `k` nearest points, nearest first.
    /// Of points equally far, the first are nearer.
    pub fn nearest(&self, cases: &[&[f64]], k: usize) -> Vec<Vec<(f64, usize)>> {
        let (asked, width) = (Rough::of(cases.iter().copied(), &self.centre), self.centre.len());
        let mut products = Mat::zeros(self.rough.floors.len(), cases.len());
        let (left, right) = (self.rough.rows(width), asked.rows(width).transpose());
        matmul(&mut products, Accum::Replace, left, right, 2.0, Par::Seq);
        let each = |at| self.scan(cases[at], asked.floors[at], products.col_as_slice(at), k);
        (0..cases.len()).map(each).collect()
    }

    fn scan(&self, case: &[f64], floor: f32, products: &[f32], k: usize) -> Vec<(f64, usize)> {
        // The bits of a distance sort as the distance does.
        let (mut best, mut limit) = (BinaryHeap::<(u64, usize)>::new(), f32::NAN);
        let runs = self.rough.floors.chunks(RUN).zip(products.chunks(RUN));
        for (start, (floors, products)) in (0..).step_by(RUN).zip(runs) {
            let bounds = floors.iter().zip(products).map(|(floor, product)| floor - product);
            if bounds.clone().fold(true, |all, bound| all & (bound > limit)) {
                continue;
            }
            for (at, bound) in (start..).zip(bounds) {
                if bound > limit {
                    continue;
                }
                let point = &self.points[at * case.len()..][..case.len()];
                best.push((squared_distance(point, case).to_bits(), at));
                if best.len() > k {
                    best.pop();
                }
                if let Some(&(farthest, _)) = best.peek().filter(|_| best.len() == k) {
                    limit = f64::from_bits(farthest) as f32 - floor;
                }
            }
        }
        best.into_sorted_vec().into_iter().map(|(bits, at)| (f64::from_bits(bits), at)).collect()
    }
}

impl Rough {
    fn of<'a>(vectors: impl ExactSizeIterator<Item = &'a [f64]>, centre: &[f64]) -> Self {
        // Twice what rounding can add to a bound, as a share of the two squared lengths.
        let error = (centre.len() + 12) as f64 * f64::from(f32::EPSILON);
        let mut values = Vec::with_capacity(vectors.len() * centre.len());
        let (mut floors, mut centred) = (Vec::new(), centre.to_vec());
        for vector in vectors {
            centred.copy_from_slice(vector);
            add_scaled(&mut centred, -1.0, centre);
            values.extend(centred.iter().map(|&value| value as f32));
            let square = Some(dot(&centred, &centred)).filter(|&square| square < LONGEST);
            floors.push(square.map_or(f32::NAN, |it| (it * (1.0 - error) - UNDERFLOW) as f32));
        }
        Self { values, floors }
    }

    fn rows(&self, width: usize) -> MatRef<'_, f32> {
        MatRef::from_row_major_slice(&self.values, self.floors.len(), width)
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_points_are_those_of_a_full_sort() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..600 {
            let (count, width) = (rng.random_range(1..150), rng.random_range(1..40));
            // Clusters on a lattice give ties, and near ties that single precision cannot tell apart.
            let scale =
                *[1e-200, 1e-22, 1e-15, 1.0, 1.0, 1e9, 1e15, 1e19].choose(&mut rng).unwrap();
            let blur = *[0.0, 1e-9, 1e-7, 1e-4, 1.0].choose(&mut rng).unwrap();
            let mut draw = |count: usize| {
                let mut value = || f64::from(rng.random_range(0..2)) + blur * rng.random::<f64>();
                Vec::from_iter((0..count * width).map(|_| scale * value()))
            };
            let (points, cases) = (draw(count), draw(9));
            let (cases, k) =
                (Vec::from_iter(cases.chunks(width)), rng.random_range(1..=count.min(9)));
            for (case, found) in cases.iter().zip(Search::among(&points, width).nearest(&cases, k))
            {
                let distances = points.chunks(width).map(|point| squared_distance(point, case));
                let mut all = Vec::from_iter(distances.zip(0..));
                all.sort_by(|a, b| a.0.total_cmp(&b.0));
                assert_eq!(found, all[..k], "scale {scale}, blur {blur}");
            }
        }
    }
}
