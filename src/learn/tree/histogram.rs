//! The split search in a node with many more cases than bins: one pass over the cases, and no sort.

use fearless_simd::{f64x2, f64x8, prelude::*};

use super::Feature;
use super::search::{Block, Node, Side};
use super::sorting::LANES;

/// The most that a feature with bins has.
pub const BINS: usize = 256;
/// Below this many cases, sorting them is quicker than going through the bins.
const FEWEST_CASES: usize = 80;

/// The sums of the statistics, by level, then lane, then column. It is all zero between sweeps.
#[derive(Default)]
pub struct Histogram(Vec<f64>);

impl Histogram {
    pub fn suits(features: &[Feature], node: Node) -> bool {
        node.rows.len() >= FEWEST_CASES && features[0].has_bins
    }

    /// Calls `visit` with each level that any of the `block`'s features has, and the sums on both
    /// sides of a cut above it. Those sums are exact, so they are the ones that a sorted sweep finds.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &mut self,
        simd: S,
        block: Block,
        node: Node,
        mut visit: impl FnMut(usize, [Side<S>; 2]),
    ) {
        let (levels, stride) = (block.levels(), node.total.len());
        let used = (0..LANES).map(|lane| block.borders(lane)).max().unwrap_or(0) + 1;
        self.0.resize(BINS * LANES * stride, 0.0);
        // With one target, a case's statistics are one small vector, and the running sums stay in registers.
        if stride == 2 {
            let bins: &mut [[[f64; 2]; LANES]; BINS] =
                self.0.as_chunks_mut().0.as_chunks_mut().0.try_into().expect("it was resized");
            let table = node.statistics.table.as_chunks().0;
            for row in node.rows.iter().map(|&row| usize::from(row)) {
                let case = f64x2::load_array(simd, table[row]);
                for (lane, levels) in levels.iter().enumerate() {
                    let sums = &mut bins[usize::from(levels[row] as u8)][lane];
                    *sums = (f64x2::load_array(simd, *sums) + case).to_array();
                }
            }
            accumulate(simd, &mut self.0, used, node, &mut [[0.0; LANES]], &mut visit);
        } else {
            for row in node.rows.iter().map(|&row| usize::from(row)) {
                let case = &node.statistics.table[row * stride..][..stride];
                for (lane, levels) in levels.iter().enumerate() {
                    let sums = &mut self.0[(usize::from(levels[row]) * LANES + lane) * stride..];
                    sums.iter_mut().zip(case).for_each(|(sum, value)| *sum += value);
                }
            }
            let sums = &mut vec![[0.0; LANES]; stride - 1];
            accumulate(simd, &mut self.0, used, node, sums, &mut visit);
        }
    }
}

#[inline(always)]
fn accumulate<S: Simd>(
    simd: S,
    bins: &mut [f64],
    used: usize,
    node: Node,
    sums: &mut [[f64; LANES]],
    visit: &mut impl FnMut(usize, [Side<S>; 2]),
) {
    let stride = 1 + sums.len();
    let (bins, mut weight) = (&mut bins[..used * LANES * stride], f64x8::splat(simd, 0.0));
    for (level, bin) in bins.chunks_exact(LANES * stride).enumerate() {
        let cells = std::array::from_fn(
            #[inline(always)]
            |lane| &bin[lane * stride..][..stride],
        );
        visit(level, Side::after(&cells, &mut weight, sums, node));
    }
    bins.fill(0.0);
}
