//! Sequential minimal optimisation with libsvm's second-order choice of pairs, in vector lanes.
//!
//! It maximises `aims . w - w K w / 2` over weights that add up to zero, each within its bounds.
//! A case that does not train has both bounds at zero, so its decision value comes at no extra cost.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::kernel::{Kernel, LANES};

/// Stands in for the curvature between two cases at one point.
const LEAST_CURVATURE: f64 = 1e-12;
const MOST_STEPS: usize = 10_000_000;

/// One boundary to find.
#[derive(Clone, Copy)]
pub enum Task {
    /// Between two classes, of which the second is positive.
    Pair([f64; 2]),
    /// Within this distance of the numbers.
    Tube(f64),
}

/// There is a variable for each case, and in a tube a second one for its negative weight.
pub struct Solver<'a> {
    kernel: &'a Kernel,
    aims: Vec<f64>,
    /// Each weight lies between 0 and its sign times the cost.
    signs: Vec<f64>,
    cost: f64,
    weights: Vec<f64>,
    /// The aims, less the kernel times the weights.
    slopes: Vec<f64>,
    pub bias: f64,
    /// False if the steps ran out, which leaves a rougher solution, as in libsvm.
    pub has_converged: bool,
}

impl<'a> Solver<'a> {
    pub fn new(kernel: &'a Kernel, task: Task, outcomes: &[f64], rows: &[usize]) -> Self {
        let variables = kernel.width * if matches!(task, Task::Tube(_)) { 2 } else { 1 };
        let (mut aims, mut signs) = (vec![0.0; variables], vec![0.0; variables]);
        for &row in rows {
            match task {
                Task::Pair([negative, positive]) => {
                    let sign =
                        f64::from(outcomes[row] == positive) - f64::from(outcomes[row] == negative);
                    (aims[row], signs[row]) = (sign, sign);
                }
                Task::Tube(epsilon) => {
                    let second = kernel.width + row;
                    (aims[row], signs[row]) = (outcomes[row] - epsilon, 1.0);
                    (aims[second], signs[second]) = (outcomes[row] + epsilon, -1.0);
                }
            }
        }
        let (weights, slopes) = (vec![0.0; variables], aims.clone());
        Self { kernel, aims, signs, cost: 0.0, weights, slopes, bias: 0.0, has_converged: false }
    }

    /// Goes on from the last solution, whose cost must not be higher. Ends when no pair of slopes
    /// is out of order by `tolerance`.
    pub fn solve(&mut self, cost: f64, tolerance: f64) {
        self.raise_cost(cost);
        let bounds =
            |side: fn(f64, f64) -> f64| self.signs.iter().map(|it| side(it * cost, 0.0)).collect();
        let (lows, highs): (Vec<f64>, Vec<f64>) = (bounds(f64::min), bounds(f64::max));
        let middle =
            dispatch!(crate::simd::level(), simd => self.optimise(simd, &lows, &highs, tolerance));
        let free = (0..lows.len())
            .filter(|&at| lows[at] < self.weights[at] && self.weights[at] < highs[at]);
        let (sum, count) =
            free.fold((0.0, 0.0), |(sum, count), at| (sum + self.slopes[at], count + 1.0));
        self.bias = if count > 0.0 { sum / count } else { middle };
    }

    pub fn decision(&self, case: usize) -> f64 {
        self.aims[case] - self.slopes[case] + self.bias
    }

    pub fn weight(&self, case: usize) -> f64 {
        self.weights[case..].iter().step_by(self.kernel.width).sum()
    }

    /// Where most weights are at the cost, they will follow it, and all are scaled up.
    fn raise_cost(&mut self, cost: f64) {
        let last = std::mem::replace(&mut self.cost, cost);
        let used = self.weights.iter().filter(|&&weight| weight != 0.0);
        if 2 * used.clone().filter(|weight| weight.abs() == last).count() > used.count() {
            self.weights.iter_mut().for_each(|weight| *weight = *weight / last * cost);
            for (slope, aim) in self.slopes.iter_mut().zip(&self.aims) {
                *slope = aim - (aim - *slope) / last * cost;
            }
        }
    }

    /// Returns the middle of the range that the bias may take.
    #[inline(always)]
    fn optimise<S: Simd>(&mut self, simd: S, lows: &[f64], highs: &[f64], tolerance: f64) -> f64 {
        let Self { kernel, weights, slopes, .. } = self;
        let row = |variable: usize| kernel.row(variable % kernel.width).as_chunks::<LANES>().0;
        let (mut step, mut rising, mut falling) = (0.0, row(0), row(0));
        let (none, variables) = (f64x8::splat(simd, f64::NEG_INFINITY), weights.len());
        let halves = || (0..variables).step_by(kernel.width);
        let mut steps = 0;
        loop {
            // Applies the last step, and finds the steepest weight that can rise.
            let mut steepest = Largest::new(simd);
            for start in halves() {
                let state = vectors(weights, start).zip(vectors(highs, start));
                let slopes = slopes[start..].as_chunks_mut::<LANES>().0.iter_mut();
                for ((slope, (weight, high)), (a, b)) in
                    slopes.zip(state).zip(rising.iter().zip(falling))
                {
                    let moved =
                        f64x8::load_array(simd, *slope) - (widen(simd, a) - widen(simd, b)) * step;
                    *slope = moved.to_array();
                    let can_rise = f64x8::load_array(simd, *weight).simd_lt(*high);
                    steepest.offer(can_rise.select(moved, none));
                }
            }
            let (top, up) = steepest.finish();
            rising = row(up);
            // Finds the weight whose fall gains most with it.
            let (mut best, mut widest) = (Largest::new(simd), none);
            for start in halves() {
                let state = vectors(weights, start).zip(vectors(lows, start));
                for ((slope, (weight, low)), near) in vectors(slopes, start).zip(state).zip(rising)
                {
                    let can_fall = f64x8::load_array(simd, *weight).simd_gt(*low);
                    let gap = can_fall
                        .select(f64x8::splat(simd, top) - f64x8::load_array(simd, *slope), none);
                    let curvature = (widen(simd, near) * -2.0 + 2.0).max(LEAST_CURVATURE);
                    widest = widest.max(gap);
                    best.offer(gap * gap.abs() / curvature);
                }
            }
            let widest = widest.reduce_max();
            if widest < tolerance || steps == MOST_STEPS {
                self.has_converged = widest < tolerance;
                return top - widest / 2.0;
            }
            steps += 1;
            let down = best.finish().1;
            falling = row(down);
            let near = f64::from(rising.as_flattened()[down % kernel.width]);
            let wanted = (top - slopes[down]) / (2.0 - 2.0 * near).max(LEAST_CURVATURE);
            let (above, below) = (highs[up] - weights[up], weights[down] - lows[down]);
            step = wanted.min(above).min(below);
            weights[up] = if step == above { highs[up] } else { weights[up] + step };
            weights[down] = if step == below { lows[down] } else { weights[down] - step };
        }
    }
}

#[inline(always)]
fn vectors(values: &[f64], start: usize) -> std::slice::Iter<'_, [f64; LANES]> {
    values[start..].as_chunks().0.iter()
}

#[inline(always)]
fn widen<S: Simd>(simd: S, values: &[f32; LANES]) -> f64x8<S> {
    f64x8::from_fn(
        simd,
        #[inline(always)]
        |lane| f64::from(values[lane]),
    )
}

/// The largest of the values offered, and its position.
struct Largest<S: Simd> {
    values: f64x8<S>,
    positions: f64x8<S>,
    next: f64x8<S>,
}

impl<S: Simd> Largest<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let next = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        Self { values: f64x8::splat(simd, f64::NEG_INFINITY), positions: next, next }
    }

    #[inline(always)]
    fn offer(&mut self, values: f64x8<S>) {
        self.positions = values.simd_gt(self.values).select(self.next, self.positions);
        self.values = self.values.max(values);
        self.next += LANES as f64;
    }

    #[inline(always)]
    fn finish(self) -> (f64, usize) {
        let largest = self.values.reduce_max();
        let lane = self.values.simd_eq(largest).to_bitmask().trailing_zeros() as usize;
        (largest, self.positions[lane % LANES] as usize)
    }
}
