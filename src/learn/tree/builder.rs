//! Grows a tree node by node, each with its own best split.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*, u32x8};
use rand::RngExt;
use rayon::prelude::*;

use super::histogram::Histogram;
use super::search::{LEAST_TO_SHARE, Node, Search, Side, row_of};
use super::sorting::LANES;
use super::{Feature, Member, Random, Statistics, Tree};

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
    /// How many features each node draws. More follow while none of them can split it.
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

/// Holds the last tree that it grew, and reuses its memory for the next.
pub struct Builder<'a> {
    pub statistics: Statistics,
    pub(super) features: &'a [Feature],
    /// Of splits that tie, the one whose feature comes first here is taken.
    pub(super) order: Vec<u32>,
    pub(super) tree: Tree,
    pub(super) gains: Vec<f64>,
    /// The cases, leaf by leaf.
    pub(super) rows: Vec<u16>,
    pub(super) leaves: Vec<Range<usize>>,
    pub(super) simd: Level,
    /// Nodes yet to be split or made leaves: their rows, depth and place among the children.
    pending: Vec<(Range<usize>, usize, Option<usize>)>,
    total: Vec<f64>,
    search: Search,
}

#[derive(Clone, Copy)]
struct Split {
    /// Of both sides together.
    worth: f64,
    feature: u32,
    /// The highest that goes left.
    level: u16,
    threshold: f64,
}

impl<'a> Builder<'a> {
    pub fn new(features: &'a [Feature]) -> Self {
        Self {
            statistics: Statistics::default(),
            features,
            order: (0..features.len() as u32).collect(),
            tree: Tree::default(),
            gains: Vec::new(),
            rows: Vec::new(),
            leaves: Vec::new(),
            simd: crate::simd::level(),
            pending: Vec::new(),
            total: Vec::new(),
            search: Search::default(),
        }
    }

    /// Lets chance settle ties between features, as scikit-learn does. Else the first column wins.
    pub fn shuffle_ties(&mut self, random: &mut Random) {
        draw(&mut self.order, 0..self.features.len(), random);
    }

    /// Grows a tree on the cases of `statistics` that have weight.
    pub fn grow(&mut self, growth: &Growth, random: &mut Random) {
        self.start(|weight| weight > 0.0 || growth.penalty > 0.0);
        self.pending.push((0..self.rows.len(), 0, None));
        while let Some((range, depth, place)) = self.pending.pop() {
            let may_split = depth < growth.most_depth;
            let split = may_split.then(|| self.split(range.clone(), growth, random)).flatten();
            let child = if let Some(Split { feature, level, threshold, .. }) = split {
                let (index, column) = (self.tree.features.len(), &self.features[feature as usize]);
                let left = column.partition(&mut self.rows[range.clone()], level);
                self.tree.features.push(feature);
                self.tree.thresholds.push(threshold);
                self.tree.children.extend([0, 0]);
                self.pending.push((range.start + left..range.end, depth + 1, Some(2 * index + 1)));
                self.pending.push((range.start..range.start + left, depth + 1, Some(2 * index)));
                index as i32
            } else {
                self.leaves.push(range);
                -(self.leaves.len() as i32)
            };
            if let Some(place) = place {
                self.tree.children[place] = child;
            }
        }
    }

    /// The rows in each leaf of the last tree.
    pub fn leaves(&self) -> impl Iterator<Item = &[u16]> {
        self.leaves.iter().map(|range| &self.rows[range.clone()])
    }

    /// The last tree, with the same number of `values` for each leaf.
    pub fn member(&self, values: Vec<f64>) -> Member {
        let width = values.len() / self.leaves.len();
        Member { tree: Tree { values, width, ..self.tree.clone() }, gains: self.gains.clone() }
    }

    /// Forgets the last tree, and gathers the cases whose weight `counts`.
    pub(super) fn start(&mut self, counts: impl Fn(f64) -> bool) {
        self.tree.features.clear();
        self.tree.thresholds.clear();
        self.tree.children.clear();
        self.gains.clear();
        self.leaves.clear();
        let cases = self.statistics.table.chunks_exact(self.statistics.stride);
        self.rows.resize(cases.len(), 0);
        let mut kept = 0;
        for (row, case) in cases.enumerate() {
            self.rows[kept] = row as u16;
            kept += usize::from(counts(case[0]));
        }
        self.rows.truncate(kept);
    }

    /// The best split of a node, if it may have one. Records its gain.
    fn split(
        &mut self,
        range: Range<usize>,
        growth: &Growth,
        random: &mut Random,
    ) -> Option<Split> {
        let (rows, features, simd) = (&self.rows[range], self.features, self.simd);
        if rows.len() < 2 * growth.least_leaf_cases || self.statistics.are_alike(rows) {
            return None;
        }
        self.statistics.add_up(rows, &mut self.total);
        if self.total[0] < growth.least_node_weight.max(2.0 * growth.least_leaf_weight) {
            return None;
        }
        let node = Node { rows, total: &self.total, statistics: &self.statistics };
        let among = |search: &mut Search, drawn: &[u32]| dispatch!(simd, simd => best_split(simd, search, features, drawn, node, growth));
        let split = match growth.draw {
            Some(count) => (0..features.len()).find_map(|extra| {
                let next = if extra == 0 { 0..count } else { count + extra - 1..count + extra };
                (next.end <= features.len()).then(|| {
                    draw(&mut self.order, next.clone(), random);
                    among(&mut self.search, &self.order[next])
                })?
            }),
            None if rows.len() * features.len() < LEAST_TO_SHARE => {
                among(&mut self.search, &self.order)
            }
            None => (self.order.par_chunks(2 * LANES).map_init(Search::default, among).flatten())
                .reduce_with(|first, other| if other.worth > first.worth { other } else { first }),
        }?;
        let gain = split.worth - node.squares() / (node.total[0] + growth.penalty);
        (gain >= growth.least_gain).then(|| {
            self.gains.push(gain.max(0.0));
            split
        })
    }
}

/// Fills the `places` with features drawn from those places and all after them.
fn draw(order: &mut [u32], places: Range<usize>, random: &mut Random) {
    for place in places {
        let choices = (order.len() - place) as u64;
        order.swap(place, place + ((u64::from(random.random::<u32>()) * choices) >> 32) as usize);
    }
}

#[inline(always)]
fn best_split<S: Simd>(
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
    for block in drawn.chunks(LANES) {
        let mut lanes =
            Lanes { worths: f64x8::splat(simd, -1.0), places: f64x8::splat(simd, 0.0), penalty };
        if by_bins {
            let least = least_leaf_weight.max(f64::MIN_POSITIVE);
            search.histogram.sweep(
                simd,
                features,
                block,
                node,
                #[inline(always)]
                |level, sides| lanes.offer(level, sides, f64x8::splat(simd, 1.0), least),
            );
        } else {
            search.sweep(
                simd,
                features,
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
            let (at, column) = (lanes.places[lane] as usize, &features[block[lane] as usize]);
            let (level, threshold) = if by_bins {
                (at as u16, column.borders[at])
            } else {
                let [below, above] = [at, at + 1].map(|at| row_of(search.keys[at][lane]));
                (column.levels[below], column.threshold(below, above))
            };
            best = Some(Split { worth, feature: block[lane], level, threshold });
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
