//! The exact nearest points, found quickly. Products in single precision give each distance two
//! bounds, and only a point that those do not rule out is measured. So the answer does not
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
    /// Each squared length, less and plus its share of the rounding errors. NaN rules nothing out.
    floors: Vec<f32>,
    ceilings: Vec<f32>,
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
        let each = |(at, case): (usize, &&[f64])| {
            let own = [asked.floors[at], asked.ceilings[at]];
            let candidates = self.candidates(products.col_as_slice(at), own, k);
            let point = |at: usize| &self.points[at * width..][..width];
            let measured = candidates.map(|at| (squared_distance(point(at), case), at));
            let mut nearest = Vec::from_iter(measured);
            nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
            nearest.truncate(k);
            nearest
        };
        cases.iter().enumerate().map(each).collect()
    }

    /// In order, the points whose lower bound is not above the upper bounds of `k` others. Lower
    /// bounds leave out the case's own floor, which is the same for all.
    fn candidates(
        &self,
        products: &[f32],
        [own_floor, own_ceiling]: [f32; 2],
        k: usize,
    ) -> impl Iterator<Item = usize> {
        // An upper bound is not negative, so its bits sort as it does.
        let (mut uppers, mut limit, mut found) = (BinaryHeap::<u32>::new(), f32::NAN, Vec::new());
        let runs = self.rough.floors.chunks(RUN).zip(products.chunks(RUN));
        for (start, (floors, products)) in (0..).step_by(RUN).zip(runs) {
            let lowers = floors.iter().zip(products).map(|(floor, product)| floor - product);
            if lowers.clone().fold(true, |all, lower| all & (lower > limit)) {
                continue;
            }
            for ((at, lower), product) in (start..).zip(lowers).zip(products) {
                if lower > limit {
                    continue;
                }
                found.push((at, lower));
                let upper = self.rough.ceilings[at] - product + own_ceiling;
                uppers.extend((upper >= 0.0).then_some(upper.to_bits()));
                if uppers.len() > k {
                    uppers.pop();
                }
                if let Some(&highest) = uppers.peek().filter(|_| uppers.len() == k) {
                    limit = f32::from_bits(highest) - own_floor;
                }
            }
        }
        found.into_iter().filter_map(move |(at, lower)| if lower > limit { None } else { Some(at) })
    }
}

impl Rough {
    fn of<'a>(vectors: impl ExactSizeIterator<Item = &'a [f64]>, centre: &[f64]) -> Self {
        // Twice what rounding can add to a bound, as a share of the two squared lengths.
        let error = (centre.len() + 12) as f64 * f64::from(f32::EPSILON);
        let mut values = Vec::with_capacity(vectors.len() * centre.len());
        let (mut floors, mut ceilings, mut centred) = (Vec::new(), Vec::new(), centre.to_vec());
        for vector in vectors {
            centred.copy_from_slice(vector);
            add_scaled(&mut centred, -1.0, centre);
            values.extend(centred.iter().map(|&value| value as f32));
            let square = Some(dot(&centred, &centred)).filter(|&square| square < LONGEST);
            floors.push(square.map_or(f32::NAN, |it| (it * (1.0 - error) - UNDERFLOW) as f32));
            ceilings.push(square.map_or(f32::NAN, |it| (it * (1.0 + error) + UNDERFLOW) as f32));
        }
        Self { values, floors, ceilings }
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
