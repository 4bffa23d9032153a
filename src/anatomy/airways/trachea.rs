//! Finds the trachea, and follows it down to the carina.

use super::LUMEN;
use crate::anatomy::measure::{area, centre, heights};
use crate::image::morphology::Within;
use crate::image::{Bounds, Region, Span, Volume};

/// The areas in mm² that a section of the trachea can have.
const AREAS: std::ops::Range<f64> = 30.0..1200.0;
/// The trachea runs for at least this many mm.
const SHORTEST: f64 = 15.0;
/// The smaller main bronchus takes at least this share of the lumen below the carina.
const SMALLER_BRONCHUS: f64 = 0.2;

/// The highest section of the largest upright tube of air between the upper halves of the lungs.
pub fn top(hu: &Volume<i16>, lungs: &Region) -> Option<Region> {
    let grid = *hu.grid();
    let mut sections =
        Region::of(hu, |value| value < LUMEN).without(lungs).components(Within::Slice);
    sections.retain(|section| {
        let enclosed = |bounds: Bounds| {
            (0..2).all(|axis| bounds.start[axis] > 0 && bounds.end[axis] < grid.size[axis])
        };
        AREAS.contains(&area(section)) && section.bounds().is_some_and(enclosed)
    });
    let level = centre(lungs)[2];
    let tubes = Region::union(grid, &sections).components(Within::Volume);
    let tube = tubes.into_iter().find(|tube| {
        let heights = heights(tube);
        heights.end - heights.start > SHORTEST && centre(tube)[2] > level
    })?;
    sections_at(&tube, tube.spans().last()?.z).into_iter().next()
}

/// The lumen from `top` to where it forks, and its last section if it does.
pub fn down_to_carina(lumen: &Region, top: &Region) -> (Region, Option<Region>) {
    let grid = *lumen.grid();
    let first = top.spans()[0].z;
    let above = lumen.spans().iter().filter(|span| span.z > first).copied();
    let mut trachea = vec![Region::from_spans(grid, above.collect())];
    let flare = 2.0 * grid.spacing.into_iter().fold(1.5, f64::max);
    let mut last = top.clone();
    for z in (0..=first).rev() {
        let shadow = last.spans().iter().map(|&span| Span { z, ..span });
        let shadow = Region::from_spans(grid, shadow.collect());
        let mut next = sections_at(lumen, z);
        next.retain(|section| section.overlaps(&shadow));
        match &next[..] {
            [] => break,
            [one, other, ..] if is_fork(one, other) => {
                return (Region::union(grid, &trachea), Some(last));
            }
            // A bronchus that leaves sideways is no part of the trachea.
            _ => last = next[0].intersection(&shadow.dilated(flare)),
        }
        trachea.push(last.clone());
    }
    (Region::union(grid, &trachea), None)
}

/// The main bronchi lie side by side, whereas the gullet lies behind the trachea.
fn is_fork(larger: &Region, smaller: &Region) -> bool {
    let [across, back] = [0, 1].map(|axis| (centre(larger)[axis] - centre(smaller)[axis]).abs());
    let both = larger.millilitres() + smaller.millilitres();
    across > back && smaller.millilitres() > SMALLER_BRONCHUS * both
}

/// The pieces of one slice, largest first.
fn sections_at(region: &Region, z: u32) -> Vec<Region> {
    let spans = region.spans().iter().filter(|span| span.z == z).copied();
    Region::from_spans(*region.grid(), spans.collect()).components(Within::Slice)
}
