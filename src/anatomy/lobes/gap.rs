//! Vessels keep to their own lobe and thin out toward its edge, so a border lies in a gap between
//! them even where no fissure shows.

use multiversion::multiversion;
use rayon::prelude::*;

use super::odds::Odds;
use super::slab::{SPARSE, Slab};
use crate::anatomy::measure::quantile;

/// A vessel is compared with what lies this many mm beside it.
const BESIDE: f32 = 2.4;
/// It starts to count at the usual contrast, which is at least this many HU, and counts in full at
/// this many times more.
const QUIETEST: f32 = 3.0;
const BRIGHT: f32 = 12.0;
/// The half-width in mm of the gap, and how far from its middle the vessels on each side are counted.
const GAP: f32 = 3.0;
const FLANK: f32 = 13.0;
/// Lung with a smaller share of vessels is no barer.
const BARE: f32 = 0.02;
/// A gap and each flank must have this share of their samples in the lung.
const LEAST_INSIDE: f32 = 0.4;

/// The standard score, at each node and layer, of how much freer of vessels it is than its flanks.
pub fn clearance<'a>(slab: &Slab<'a>) -> Odds<'a> {
    let beside = (BESIDE / slab.surface.step).ceil() as usize;
    let mut samples = Vec::new();
    let mut tubes = vec![0.0; slab.layers];
    for column in (0..slab.size[0] * slab.size[1]).step_by(SPARSE) {
        tubes_in(slab, [column % slab.size[0], column / slab.size[0]], beside, &mut tubes);
        samples.extend(tubes.iter().filter(|tube| !tube.is_nan()).map(|tube| tube.abs()));
    }
    let usual = quantile(samples, 0.5).max(QUIETEST);
    let nodes = (0..slab.surface.heights.len()).into_par_iter();
    let mut columns: Vec<_> = nodes.map(|node| at_node(slab, node, beside, usual)).collect();
    standardise(&mut columns);
    Odds::new(slab, columns)
}

/// By how much each sample of a column outshines those `beside` it in its layer. A fissure, ground
/// glass and the weight of the lung brighten a whole layer, and so do not count.
#[inline(always)]
fn tubes_in(slab: &Slab, [u, v]: [usize; 2], beside: usize, tubes: &mut [f32]) {
    tubes.fill(f32::NAN);
    if u.min(v) < beside || u + beside >= slab.size[0] || v + beside >= slab.size[1] {
        return;
    }
    let [middle, left, right, back, front] =
        [[u, v], [u - beside, v], [u + beside, v], [u, v - beside], [u, v + beside]]
            .map(|index| &slab.column(index)[..tubes.len()]);
    for layer in 0..tubes.len() {
        tubes[layer] =
            middle[layer] - (left[layer] + right[layer] + back[layer] + front[layer]) / 4.0;
    }
    // Three layers are averaged against noise.
    for layer in 0..tubes.len() - 2 {
        tubes[layer] = (tubes[layer] + tubes[layer + 1] + tubes[layer + 2]) / 3.0;
    }
    tubes.copy_within(..tubes.len() - 1, 1);
}

#[multiversion(targets("x86_64+avx2", "aarch64+neon"))]
fn at_node(slab: &Slab, node: usize, beside: usize, usual: f32) -> Vec<f32> {
    let (centre, half) = (slab.through(node), slab.surface.stride / 2);
    let [us, vs] =
        [0, 1].map(|a| centre[a].saturating_sub(half)..(centre[a] + half).min(slab.size[a]));
    let [mut tubes, mut vessels, mut counts] = [(); 3].map(|()| vec![0.0; slab.layers]);
    let scale = 1.0 / (BRIGHT * usual);
    for index in vs.flat_map(|v| us.clone().map(move |u| [u, v])) {
        tubes_in(slab, index, beside, &mut tubes);
        for ((sum, count), tube) in vessels.iter_mut().zip(&mut counts).zip(&tubes) {
            *sum += if tube.is_nan() { 0.0 } else { (scale * (tube - usual)).clamp(0.0, 1.0) };
            *count += if tube.is_nan() { 0.0 } else { 1.0 };
        }
    }
    let [gap, flank] = [GAP, FLANK].map(|mm| (mm / slab.rise).ceil() as usize);
    // The logarithm keeps one large vessel from outweighing many small ones.
    let density = |layers: std::ops::Range<usize>| {
        let whole = (layers.len() * 4 * half * half) as f32;
        let [sum, count] = [&vessels, &counts].map(|all| all[layers.clone()].iter().sum::<f32>());
        if count > LEAST_INSIDE * whole { (sum / count + BARE).ln() } else { f32::NAN }
    };
    let mut clearance = vec![f32::NAN; slab.layers];
    for (layer, clearance) in (flank..).zip(&mut clearance[flank..slab.layers - flank]) {
        let below = density(layer - flank..layer - gap);
        let above = density(layer + gap + 1..layer + flank + 1);
        *clearance = (below + above) / 2.0 - density(layer - gap..layer + gap + 1);
    }
    clearance
}

/// Turns the values into standard scores, and NaN into 0.
fn standardise(columns: &mut [Vec<f32>]) {
    let known = || columns.iter().flatten().filter(|value| !value.is_nan());
    let count = known().count() as f32;
    let mean = known().sum::<f32>() / count;
    let spread = (known().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt();
    for value in columns.iter_mut().flatten() {
        *value = if value.is_nan() { 0.0 } else { (*value - mean) / spread.max(1e-3) };
    }
}
