//! Finds flat patches of fissure.
//!
//! In one voxel a fissure is often fainter than the noise. Summed over a patch of the right slope
//! it stands out, while a vessel covers too little of any patch to count for much.

use multiversion::multiversion;
use rayon::prelude::*;

use super::slab::{SPARSE, Slab};
use crate::anatomy::measure::quantile;

/// The difference between the slopes that are tried.
pub const SLOPE_STEP: f32 = 0.16;
/// The most such steps from the slab's own slope, at first and once it follows the fissure.
const STEEPEST: usize = 5;
const STEEPEST_AGAIN: usize = 3;
const TILTS: usize = 2 * STEEPEST + 1;
/// The standard score from which a patch counts.
const FAINTEST: f32 = 2.6;
/// The most patches kept at one node.
const RIVALS: usize = 4;
/// The most that one sample adds to a patch, whose sum must fit 16 bits.
const FULL: f32 = 90.0;
/// The bits of a [`Peak`] that number its tilt.
const TILT: i32 = 127;

/// A square of bright sheet that reaches from a node to its neighbours.
#[derive(Clone, Copy)]
pub struct Patch {
    pub height: f32,
    /// Along `u` and `v`.
    pub slopes: [f32; 2],
    /// By how many standard deviations it beats the faintest that counts.
    pub strength: f32,
}

/// What noise and vessels add to a patch of each tilt, as a standard deviation. Thick slices smear
/// vessels into upright streaks and level sheets, so it differs between tilts.
pub struct Noise(Vec<f32>);

/// The patches at each node, in a slab that is deep enough to show the noise.
pub fn find(slab: &Slab) -> (Vec<Vec<Patch>>, Noise) {
    let (ridges, size) = (ridges(slab), slab.surface.size);
    let sample = |u: usize| {
        let whole = Vec::from_iter((0..size[1]).map(|v| whole_layers(slab, [u, v])));
        let mut sizes = vec![Vec::new(); TILTS * TILTS];
        each_tilt(slab, &ridges, u, STEEPEST, |v, tilt, sums| {
            sizes[tilt].extend(whole[v].iter().map(|&layer| f32::from(sums[layer].abs())));
        });
        sizes
    };
    let samples: Vec<_> = (2..size[0]).into_par_iter().step_by(4).map(sample).collect();
    let of_tilt = |tilt: usize| {
        let sizes = samples.iter().flat_map(|sizes| &sizes[tilt]).copied();
        // The median of a normal variable's size is this many of its standard deviations.
        (quantile(sizes.collect(), 0.5) / 0.6745).max(FULL)
    };
    let noise = Noise((0..TILTS * TILTS).map(of_tilt).collect());
    (search(slab, &ridges, STEEPEST, &noise), noise)
}

/// The patches in a thin slab that already follows the fissure.
pub fn find_again(slab: &Slab, noise: &Noise) -> Vec<Vec<Patch>> {
    search(slab, &ridges(slab), STEEPEST_AGAIN, noise)
}

fn search(slab: &Slab, ridges: &[i16], steepest: usize, noise: &Noise) -> Vec<Vec<Patch>> {
    let surface = slab.surface;
    let columns = (0..surface.size[0]).into_par_iter();
    let peaks: Vec<_> = columns.map(|u| peaks(slab, ridges, u, steepest, noise)).collect();
    let peaks_at = |node: usize| &peaks[surface.index(node)[0]][surface.index(node)[1]];
    (0..surface.heights.len()).map(|node| strongest(slab, node, peaks_at(node))).collect()
}

/// For each layer of each node in the `u`-th column of nodes.
#[multiversion(targets("x86_64+avx2", "aarch64+neon"))]
fn peaks(slab: &Slab, ridges: &[i16], u: usize, steepest: usize, noise: &Noise) -> Vec<Vec<Peak>> {
    let mut best = vec![vec![Peak(0); slab.layers]; slab.surface.size[1]];
    each_tilt(slab, ridges, u, steepest, |v, tilt, sums| {
        let scale = 1.0 / noise.0[tilt];
        for (peak, &sum) in best[v].iter_mut().zip(sums) {
            peak.0 = peak.0.max((scale * f32::from(sum)).to_bits() as i32 & !TILT | tilt as i32);
        }
    });
    best
}

/// Shows `visit` the row of each node in the `u`-th column, each tilt, and the sums at its layers.
#[inline(always)]
fn each_tilt(
    slab: &Slab,
    ridges: &[i16],
    u: usize,
    steepest: usize,
    mut visit: impl FnMut(usize, usize, &[i16]),
) {
    let (layers, slopes) = (slab.layers, STEEPEST - steepest..=STEEPEST + steepest);
    let (mut lines, mut sums) = (vec![0; slab.size[1] * layers], vec![0; layers]);
    for across in slopes.clone() {
        for (v, line) in lines.chunks_mut(layers).enumerate() {
            let row = &ridges[slab.start([0, v])..][..slab.size[0] * layers];
            sum_along(slab, row, u, slope(across), line);
        }
        for v in 0..slab.surface.size[1] {
            for along in slopes.clone() {
                sum_along(slab, &lines, v, slope(along), &mut sums);
                visit(v, across * TILTS + along, &sums);
            }
        }
    }
}

fn slope(index: usize) -> f32 {
    (index as f32 - STEEPEST as f32) * SLOPE_STEP
}

/// Some layers at which the patch of a node lies wholly in the lung. Those that overhang the pleura
/// hold fewer samples, and less noise.
fn whole_layers(slab: &Slab, node: [usize; 2]) -> Vec<usize> {
    let stride = slab.surface.stride;
    let [u, v] = node.map(|index| index * stride);
    let around = [
        [u + stride, v],
        [u.wrapping_sub(stride), v],
        [u, v + stride],
        [u, v.wrapping_sub(stride)],
    ];
    let is_whole = |&layer: &usize| {
        around.iter().all(|&[u, v]| {
            u < slab.size[0] && v < slab.size[1] && !slab.column([u, v])[layer].is_nan()
        })
    };
    let edge = (slab.blur / slab.rise) as usize + 2;
    (edge..slab.layers - edge).step_by(3).filter(is_whole).collect()
}

/// The best patch through one layer at one node: the bits of its standard score, of which the last
/// give way to its tilt. Positive numbers keep their order as bits.
#[derive(Clone, Copy)]
struct Peak(i32);

impl Peak {
    fn score(self) -> f32 {
        f32::from_bits((self.0 & !TILT) as u32)
    }

    fn slopes(self) -> [f32; 2] {
        let tilt = (self.0 & TILT) as usize;
        [tilt / TILTS, tilt % TILTS].map(slope)
    }
}

/// How much each sample looks like a bright sheet, from minus to plus [`FULL`].
fn ridges(slab: &Slab) -> Vec<i16> {
    let apart = slab.blur.max(1.7);
    let across = (apart / slab.rise).round() as usize;
    let beside = (1.7 / slab.surface.step).ceil() as usize * slab.layers;
    let ridge = |at: usize, step: usize| {
        let value = |at: usize| slab.values.get(at).copied().unwrap_or(f32::NAN);
        value(at) - (value(at.wrapping_sub(step)) + value(at + step)) / 2.0
    };
    let sizes = (0..slab.values.len()).step_by(SPARSE).map(|at| ridge(at, across).abs());
    let usual = quantile(sizes.filter(|size| !size.is_nan()).collect(), 0.5).max(1.0);

    let mut ridges = vec![f32::NAN; slab.values.len()];
    ridges.par_chunks_mut(slab.layers).enumerate().for_each(|(column, ridges)| {
        let inner = slab.layers.saturating_sub(2 * across);
        for (at, value) in (column * slab.layers..).zip(ridges).skip(across).take(inner) {
            if !slab.values[at].is_nan() {
                // A vessel is also brighter than its neighbours within the layer.
                let tube = ridge(at, beside).max(ridge(at, beside * slab.size[0]));
                *value = ridge(at, across) - 1.5 * (tube - 2.0 * usual).max(0.0);
            }
        }
    });
    let some = || ridges.iter().step_by(SPARSE).filter(|ridge| !ridge.is_nan());
    let squeeze = |ridge: f32| ridge / (ridge.abs() + usual);
    // Vessels darken more samples than they brighten, which would favour patches outside the lung.
    let bias = some().map(|&ridge| squeeze(ridge)).sum::<f32>() / some().count().max(1) as f32;
    let whole = |ridge: f32| (FULL * (squeeze(ridge) - bias + 2.0) + 0.5) as i16 - 2 * FULL as i16;
    let ridges = ridges.par_iter().with_min_len(1 << 14);
    ridges.map(|&ridge| if ridge.is_nan() { 0 } else { whole(ridge) }).collect()
}

/// Sums a line of `columns` from one neighbour of the `node`-th node to the other, along `slope`.
#[inline(always)]
fn sum_along(slab: &Slab, columns: &[i16], node: usize, slope: f32, sums: &mut [i16]) {
    let (stride, layers) = (slab.surface.stride, slab.layers);
    let (centre, climb) = (node * stride, slope * slab.surface.step / slab.rise);
    sums.fill(0);
    for at in centre.saturating_sub(stride)..(centre + stride + 1).min(columns.len() / layers) {
        add_shifted(sums, &columns[at * layers..][..layers], (at as f32 - centre as f32) * climb);
    }
}

/// Adds to each of `sums` the value that lies the nearest whole number to `shift` further on.
#[inline(always)]
fn add_shifted(sums: &mut [i16], values: &[i16], shift: f32) {
    let whole = ((shift.abs() + 0.5) as u32 as usize).min(sums.len());
    let (sums, values) =
        if shift < 0.0 { (&mut sums[whole..], values) } else { (sums, &values[whole..]) };
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

fn strongest(slab: &Slab, node: usize, peaks: &[Peak]) -> Vec<Patch> {
    let surface = slab.surface;
    let (index, steps) = (surface.index(node), [1, surface.size[0]]);
    let ground = [0, 1].map(|axis| {
        let [back, on] = [index[axis] > 0, index[axis] + 1 < surface.size[axis]].map(usize::from);
        let rise =
            surface.heights[node + on * steps[axis]] - surface.heights[node - back * steps[axis]];
        rise / ((back + on) as f32 * surface.pitch())
    });
    let mut patches = Vec::new();
    for (layer, around) in (2..).zip(peaks.windows(5)) {
        let [far_below, below, sum, above, far_above] =
            [0, 1, 2, 3, 4].map(|at| around[at].score());
        if sum > FAINTEST && sum > below.max(far_below) && sum >= above.max(far_above) {
            let summit = layer as f32 + (above - below) / (2.0 * (2.0 * sum - below - above));
            patches.push(Patch {
                height: surface.heights[node] + (summit - (slab.layers / 2) as f32) * slab.rise,
                slopes: [0, 1].map(|axis| ground[axis] + around[2].slopes()[axis]),
                strength: sum - FAINTEST,
            });
        }
    }
    patches.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    patches.truncate(RIVALS);
    patches
}
