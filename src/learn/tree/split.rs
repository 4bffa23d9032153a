//! The best split of one node, among some features.

use fearless_simd::{f64x8, prelude::*, u32x8};

use super::Feature;
use super::histogram::Histogram;
use super::search::{Block, Node, Search, Side, row_of};
use super::sorting::LANES;

/// What a split must meet. By default nodes are split until they are pure.
#[derive(Clone, Copy)]
pub struct Growth {
    pub most_depth: usize,
    /// Counts a case once, whatever its weight.
    pub least_leaf_cases: usize,
    pub least_leaf_weight: f64,
    pub least_node_weight: f64,
    pub least_gain: f64,
    /// Added to each side's weight.
    pub penalty: f64,
    /// How many features each node draws, at most all. More follow while none of them can split it.
    pub draw: Option<usize>,
}

impl Default for Growth {
    fn default() -> Self {
        Self {
            most_depth: usize::MAX,
            least_leaf_cases: 1,
            least_leaf_weight: 0.0,
            least_node_weight: 0.0,
            least_gain: f64::NEG_INFINITY,
            penalty: 0.0,
            draw: None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Split {
    /// Of both sides together.
    pub worth: f64,
    pub feature: u32,
    /// The highest that goes left.
    pub level: u16,
    pub threshold: f64,
}

#[inline(always)]
pub fn best_split<S: Simd>(
    simd: S,
    search: &mut Search,
    features: &[Feature],
    drawn: &[u32],
    node: Node,
    growth: &Growth,
) -> Option<Split> {
    let Growth { least_leaf_cases, least_leaf_weight, penalty, .. } = *growth;
    let allowed = least_leaf_cases - 1..node.rows.len() - least_leaf_cases;
    // A histogram counts weights, and no cases.
    let by_bins = least_leaf_cases == 1 && Histogram::suits(features, node);
    let mut best: Option<Split> = None;
    for chosen in drawn.chunks(LANES) {
        let block = Block { features, chosen };
        let mut lanes =
            Lanes { worths: f64x8::splat(simd, -1.0), places: f64x8::splat(simd, 0.0), penalty };
        if by_bins {
            let least = least_leaf_weight.max(f64::MIN_POSITIVE);
            search.histogram.sweep(
                simd,
                block,
                node,
                #[inline(always)]
                |level, sides| lanes.offer(level, sides, f64x8::splat(simd, 1.0), least),
            );
        } else {
            search.sweep(
                simd,
                block,
                node,
                #[inline(always)]
                |at, [below, above], sides| {
                    if !allowed.contains(&at) {
                        return;
                    }
                    let gap = (u32x8::load_array_ref(simd, below)
                        ^ u32x8::load_array_ref(simd, above))
                        >> 16;
                    let gap = f64x8::from_fn(
                        simd,
                        #[inline(always)]
                        |lane| f64::from(gap[lane] as i32),
                    );
                    lanes.offer(at, sides, gap, least_leaf_weight);
                },
            );
        }
        let worth = lanes.worths.reduce_max();
        if worth > best.map_or(-1.0, |best| best.worth) {
            let lane = lanes.worths.simd_eq(worth).to_bitmask().trailing_zeros() as usize;
            let (at, column) = (lanes.places[lane] as usize, &features[chosen[lane] as usize]);
            let (level, threshold) = if by_bins {
                (at as u16, column.borders[at])
            } else {
                let [below, above] = [at, at + 1].map(|at| row_of(search.keys[at][lane]));
                (column.levels[below], column.threshold(below, above))
            };
            best = Some(Split { worth, feature: chosen[lane], level, threshold });
        }
    }
    best
}

/// The best cut so far of each of eight features.
struct Lanes<S: Simd> {
    worths: f64x8<S>,
    places: f64x8<S>,
    penalty: f64,
}

impl<S: Simd> Lanes<S> {
    /// `gap` is zero where the cases on both sides of the cut have one level.
    #[inline(always)]
    fn offer(
        &mut self,
        place: usize,
        [left, right]: [Side<S>; 2],
        gap: f64x8<S>,
        least_weight: f64,
    ) {
        let (a, b) = (left.weight + self.penalty, right.weight + self.penalty);
        let worth = (left.squares * b + right.squares * a) / (a * b);
        let is_better = worth.simd_gt(self.worths)
            & gap.simd_gt(0.0)
            & left.weight.min(right.weight).simd_ge(least_weight);
        self.worths = is_better.select(worth, self.worths);
        self.places =
            is_better.select(f64x8::splat(gap.simd, f64::from(place as i32)), self.places);
    }
}
