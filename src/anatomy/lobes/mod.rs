//! Cuts the lungs into lobes along three smooth surfaces. `docs/anatomy.md` describes the steps.

mod crowd;
mod fork;
mod gap;
mod kriging;
mod odds;
mod patches;
mod prior;
mod sheets;
mod slab;
mod surface;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::Error;
use super::airways::{self, Point};
use super::measure::pixel;
use super::thorax::Thorax;
use crate::image::morphology::Within;
use crate::image::{Region, Scan, Volume};
use kriging::Belief;
pub use prior::Prior;
use prior::Shape;
use slab::Slab;
use surface::Surface;

/// How far in mm from the prior a fissure is sought, and then from the surface found so far.
const REACHES: [f32; 2] = [64.0, 12.0];
/// Pixels wider than this many mm show no fissure and few vessels.
const COARSEST: f64 = 4.5;
/// Pixels wider than this many mm show too little of the lobar bronchi to name them.
const COARSEST_FOR_BRONCHI: f64 = 2.0;
/// In the lobe maps of the prior, the horizontal fissure strays this many times as far as the others.
const HORIZONTAL_LEEWAY: f32 = 1.25;
/// A surface that leaves less than this share on one side has missed the lung.
const SMALLEST_SHARE: f64 = 0.02;
/// A piece is a chip if its lobe is at least this many times as large.
const CHIP: usize = 20;

/// The five lobes, none of them empty. Together they are exactly the lungs.
#[derive(Clone, Debug, PartialEq)]
pub struct Lobes {
    /// Right upper, middle and lower, and left upper and lower.
    pub regions: [Region; 5],
    /// The share of each border that rests on a seen fissure: the right oblique, the horizontal
    /// and the left oblique. The rest is inferred.
    pub seen: [f64; 3],
    /// Whether the bronchi show no way into a right upper lobe, as after its removal. The right
    /// lung is cut in three all the same.
    pub no_right_upper_bronchus: bool,
}

/// Cuts the right and the left lung, which lie on the scan's grid.
pub fn lobes(scan: &Scan, lungs: &[Region; 2], prior: &Prior) -> Result<Lobes, Error> {
    if lungs.iter().any(Region::is_empty) {
        return Err(Error::NoLobes);
    }
    let thorax = Thorax::new(scan, lungs);
    let (hu, [right, left]) = (&thorax.hu, &thorax.lungs);
    let resolved = pixel(hu.grid()) <= COARSEST_FOR_BRONCHI;
    let bronchi = resolved.then(|| airways::bronchi(&thorax)).flatten().unwrap_or_default();
    let of = |lobes: Range<usize>| bronchi.lobes[lobes].concat();
    let fissure = |shape, above, below| Fissure {
        shape,
        leeway: 1.0,
        bronchi: [of(above), of(below)],
        sift: |_, _| (),
    };
    let right_oblique =
        Fissure { sift: fork::without_horizontal, ..fissure(&prior.right_oblique, 0..2, 2..3) };
    let horizontal =
        Fissure { leeway: HORIZONTAL_LEEWAY, ..fissure(&prior.horizontal, 0..1, 1..2) };
    let (right, left) = rayon::join(
        || {
            let oblique = split(hu, right, &right_oblique)?;
            Ok((split(hu, &oblique.above, &horizontal)?, oblique))
        },
        || split(hu, left, &fissure(&prior.left_oblique, 3..4, 4..5)),
    );
    let ((horizontal, right), left) = (right?, left?);
    let regions = [&horizontal.above, &horizontal.below, &right.below, &left.above, &left.below];
    Ok(Lobes {
        regions: regions.map(|lobe| thorax.restore(lobe)),
        seen: [right.seen, horizontal.seen, left.seen],
        no_right_upper_bronchus: bronchi.no_right_upper,
    })
}

/// What is known of a fissure before it is sought.
struct Fissure<'a> {
    shape: &'a Shape,
    leeway: f32,
    /// Points along the bronchi above it, and along those below.
    bronchi: [Vec<Point>; 2],
    /// Drops patches that belong to another fissure than the expected one.
    sift: fn(&Surface, &mut [Vec<patches::Patch>]),
}

struct Split {
    above: Region,
    below: Region,
    seen: f64,
}

fn split(hu: &Volume<i16>, part: &Region, fissure: &Fissure) -> Result<Split, Error> {
    let expected = Surface::expected(part, fissure.shape);
    let visible = pixel(hu.grid()) <= COARSEST;
    let found = visible.then(|| search(hu, part, &expected, fissure));
    let fair = |side: &Region| side.millilitres() > SMALLEST_SHARE * part.millilitres();
    let mut splits = found.into_iter().chain([(expected, 0.0)]).map(|(surface, seen)| {
        let above = without_islands(part, &surface.above(part));
        Split { below: part.without(&above), above, seen }
    });
    splits.find(|split| fair(&split.above) && fair(&split.below)).ok_or(Error::NoLobes)
}

/// The fissure, and the share of it that was seen.
fn search(
    hu: &Volume<i16>,
    part: &Region,
    expected: &Surface,
    fissure: &Fissure,
) -> (Surface, f64) {
    let inside = Volume::labelling(*hu.grid(), [part]);
    let wide = Slab::around(expected, REACHES[0], hu, &inside);
    let mut gaps = gap::clearance(&wide);
    for (points, side) in fissure.bronchi.iter().zip([1.0, -1.0]) {
        points.iter().for_each(|&point| gaps.keep_on_side(point, side));
    }
    let guess = gaps.mean_surface(Belief::new(expected, fissure.leeway));
    let join = |mut patches: Vec<_>| {
        (fissure.sift)(expected, &mut patches);
        sheets::join(Belief::new(&guess, fissure.leeway), &patches, &gaps)
    };
    let (patches, noise) = patches::find(&wide);
    drop(wide);
    let (first, seen_first) = join(patches);

    // Seen from a surface that already follows it, a fissure is flat even where it bends.
    let middle = first.surface().clone();
    let narrow = Slab::around(&middle, REACHES[1], hu, &inside);
    let (second, seen_second) = join(patches::find_again(&narrow, &noise));
    let count = |seen: &[bool]| seen.iter().filter(|&&seen| seen).count();
    // A faint sheet may slip away on the second look.
    let slipped = 2 * count(&seen_second) < count(&seen_first);
    let (belief, seen) = if slipped { (first, seen_first) } else { (second, seen_second) };
    let border = (0..seen.len()).filter(|&node| narrow.is_inside(node));
    let share = border.clone().filter(|&node| seen[node]).count() as f64;
    (gaps.mean_surface(belief), share / border.count().max(1) as f64)
}

/// Where a surface grazes the edge of `part`, it cuts off chips. They go to the lobe around them.
fn without_islands(part: &Region, above: &Region) -> Region {
    let mainland = |side: &Region| {
        let pieces = side.components(Within::Volume);
        let large = pieces.iter().filter(|piece| piece.voxel_count() * CHIP > side.voxel_count());
        Region::union(*part.grid(), large)
    };
    part.without(&mainland(&part.without(&mainland(above))))
}
