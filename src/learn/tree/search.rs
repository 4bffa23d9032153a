//! The split search: sorts a node's cases by eight features at once, and sweeps over the cuts.

use fearless_simd::{f64x8, prelude::*, u32x8};

use super::histogram::Histogram;
use super::sorting::{LANES, ROOM, sort_lanes};
use super::{Feature, Statistics};

/// From this many cases times features, a search is worth sharing among threads.
pub const LEAST_TO_SHARE: usize = 1 << 15;

/// Some cases, and the sums of their statistics.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub rows: &'a [u16],
    pub total: &'a [f64],
    pub statistics: &'a Statistics,
}

impl Node<'_> {
    pub fn squares(&self) -> f64 {
        self.total[1..].iter().map(|sum| sum * sum).sum()
    }
}

/// Up to eight features that are searched together, one in each lane.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub features: &'a [Feature],
    /// Places in `features`.
    pub chosen: &'a [u32],
}

impl<'a> Block<'a> {
    /// The last feature fills spare lanes.
    #[inline(always)]
    pub fn levels(self) -> [&'a [u16]; LANES] {
        let Self { features, chosen } = self;
        let cases = features[0].levels.len();
        std::array::from_fn(
            #[inline(always)]
            |lane| &features[chosen[lane.min(chosen.len() - 1)] as usize].levels[..cases],
        )
    }

    /// How many borders the feature in `lane` has. A spare lane has none.
    #[inline(always)]
    pub fn borders(self, lane: usize) -> usize {
        self.chosen.get(lane).map_or(0, |&feature| self.features[feature as usize].borders.len())
    }
}

/// One side of a cut, for each of eight features.
#[derive(Clone, Copy)]
pub struct Side<S: Simd> {
    pub weight: f64x8<S>,
    /// The squared sums of the weighted targets, added up.
    pub squares: f64x8<S>,
}

impl<S: Simd> Side<S> {
    /// Both sides, once each lane's `statistics` have joined the `weight` and `sums` on the left.
    #[inline(always)]
    pub fn after(
        statistics: &[&[f64]; LANES],
        weight: &mut f64x8<S>,
        sums: &mut [[f64; LANES]],
        node: Node,
    ) -> [Self; 2] {
        let (simd, total) = (weight.simd, &node.total[..1 + sums.len()]);
        let zero = f64x8::splat(simd, 0.0);
        *weight += column(simd, statistics, 0);
        let mut left = Self { weight: *weight, squares: zero };
        let mut right = Self { weight: f64x8::splat(simd, total[0]) - *weight, squares: zero };
        for (target, sum) in sums.iter_mut().enumerate() {
            let below = f64x8::load_array(simd, *sum) + column(simd, statistics, 1 + target);
            let above = f64x8::splat(simd, total[1 + target]) - below;
            *sum = below.to_array();
            left.squares += below * below;
            right.squares += above * above;
        }
        [left, right]
    }
}

/// A case's level in the high half and its row in the low, for each of eight features.
pub type Keys = [u32; LANES];

pub fn level_of(key: u32) -> u16 {
    (key >> 16) as u16
}

pub fn row_of(key: u32) -> usize {
    (key & 0xffff) as usize
}

#[derive(Default)]
pub struct Search {
    /// Begins with the cases of the last sweep, in rising order in each lane.
    pub keys: Vec<Keys>,
    sums: Vec<[f64; LANES]>,
    pub histogram: Histogram,
}

impl Search {
    /// Calls `visit` for the gap after each case but the last, with its position, the keys on both
    /// sides of it, and the sums on both sides.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &mut self,
        simd: S,
        block: Block,
        node: Node,
        mut visit: impl FnMut(usize, &[Keys; 2], [Side<S>; 2]),
    ) {
        let (cases, levels) = (block.features[0].levels.len(), block.levels());
        self.keys.resize(cases.max(ROOM), [0; LANES]);
        for (keys, &row) in self.keys.iter_mut().zip(node.rows) {
            let levels = u32x8::from_fn(
                simd,
                #[inline(always)]
                |lane| u32::from(levels[lane][usize::from(row)]),
            );
            *keys = (levels << 16 | u32::from(row)).to_array();
        }
        sort_lanes(simd, &mut self.keys, node.rows.len());
        let keys = &self.keys[..node.rows.len()];
        // With one target, the running sums stay in registers.
        if node.total.len() == 2 {
            accumulate(simd, keys, node, &mut [[0.0; LANES]], &mut visit);
        } else {
            self.sums.clear();
            self.sums.resize(node.total.len() - 1, [0.0; LANES]);
            accumulate(simd, keys, node, &mut self.sums, &mut visit);
        }
    }
}

#[inline(always)]
fn accumulate<S: Simd>(
    simd: S,
    keys: &[Keys],
    node: Node,
    sums: &mut [[f64; LANES]],
    visit: &mut impl FnMut(usize, &[Keys; 2], [Side<S>; 2]),
) {
    let (stride, zero) = (1 + sums.len(), f64x8::splat(simd, 0.0));
    let table = &node.statistics.table[..];
    let mut weight = zero;
    for (at, pair) in keys.array_windows::<2>().enumerate() {
        let mut cases: [&[f64]; LANES] = [&[]; LANES];
        for (case, &key) in cases.iter_mut().zip(&pair[0]) {
            let start = row_of(key) * stride;
            *case = &table[start..start + stride];
        }
        visit(at, pair, Side::after(&cases, &mut weight, sums, node));
    }
}

#[inline(always)]
fn column<S: Simd>(simd: S, cases: &[&[f64]; LANES], column: usize) -> f64x8<S> {
    f64x8::from_fn(
        simd,
        #[inline(always)]
        |lane| cases[lane][column],
    )
}
