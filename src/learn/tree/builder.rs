//! Grows a tree node by node, each with its own best split.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rand::RngExt;
use rayon::prelude::*;

use super::search::{LEAST_TO_SHARE, Node, Search};
use super::sorting::LANES;
use super::split::{Growth, Split, best_split};
use super::{Feature, Member, Random, Statistics, Tree};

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
    pending: Vec<Pending>,
    total: Vec<f64>,
    search: Search,
}

/// A node that is yet to be split or made a leaf.
struct Pending {
    range: Range<usize>,
    depth: usize,
    /// Among the tree's children. The root has none.
    place: Option<usize>,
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
        self.pending.push(Pending { range: 0..self.rows.len(), depth: 0, place: None });
        while let Some(Pending { range, depth, place }) = self.pending.pop() {
            let may_split = depth < growth.most_depth;
            let split = may_split.then(|| self.split(range.clone(), growth, random)).flatten();
            let child = if let Some(Split { feature, level, threshold, .. }) = split {
                let (index, column) = (self.tree.features.len(), &self.features[feature as usize]);
                let left = column.partition(&mut self.rows[range.clone()], level);
                self.tree.features.push(feature);
                self.tree.thresholds.push(threshold);
                self.tree.children.extend([0, 0]);
                let side = |range, place| Pending { range, depth: depth + 1, place: Some(place) };
                self.pending.push(side(range.start + left..range.end, 2 * index + 1));
                self.pending.push(side(range.start..range.start + left, 2 * index));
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
            Some(count) => {
                let further = (count..features.len()).map(|place| place..place + 1);
                std::iter::once(0..count).chain(further).find_map(|places| {
                    draw(&mut self.order, places.clone(), random);
                    among(&mut self.search, &self.order[places])
                })
            }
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
