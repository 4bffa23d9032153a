//! Picks the lungs out of the air in the body, and parts them where they touch.

use crate::anatomy::measure::{area, centre, heights, share};
use crate::image::morphology::{Within, watershed};
use crate::image::{Bounds, Region, Volume};

/// A piece of air below this many mL is not taken for a lung, or below this many for part of one.
const SMALLEST_LUNG: f64 = 40.0;
const SMALLEST_PART: f64 = 5.0;
/// A detached part lies within this many mm of its lung.
const WIDEST_GAP: f64 = 8.0;
/// The centres of two lungs lie more than this many mm apart, from side to side.
const APART: f64 = 40.0;
/// A lung without a partner needs this many mL, and this many mm more body on one side of it.
const SMALLEST_SINGLE: f64 = 500.0;
const EMPTY_SIDE: f64 = 70.0;
/// The largest cross-section of a vessel, in mm². The heart and the diaphragm are wider.
const VESSEL: f64 = 300.0;
/// The depths in mm to which the air is eroded, in turn, until it falls into two lungs.
const EROSIONS: [f64; 6] = [0.0, 3.0, 6.0, 9.0, 13.0, 18.0];

/// The right and the left lung, or as many lungs as there are.
pub fn sides(hu: &Volume<i16>, air: &Region, midline: f64) -> Vec<Region> {
    let grid = *hu.grid();
    let mut vessels = air.holes(Within::Slice);
    vessels.retain(|hole| area(hole) < VESSEL);
    let mut pieces = Region::union(grid, vessels.iter().chain([air])).components(Within::Volume);
    pieces.retain(|piece| piece.millilitres() > SMALLEST_PART && is_parenchyma(hu, piece));
    let Some(largest) = pieces.first().filter(|piece| piece.millilitres() > SMALLEST_LUNG) else {
        return Vec::new();
    };

    let air = Region::union(grid, &pieces);
    let columns = ((midline / grid.spacing[0]) as usize + 1).min(grid.size[0]);
    let end = [columns, grid.size[1], grid.size[2]];
    let right_half = Region::filling(grid, Bounds { start: [0; 3], end });
    let parted = EROSIONS.iter().find_map(|&depth| pair(&air.eroded(depth), &right_half));
    let halves = || {
        let cores = [largest.intersection(&right_half), largest.without(&right_half)];
        // One lung is deeper than it is wide, even if a cropped scan puts the midline through it.
        let [width, depth, _] = largest.bounds()?.size().map(|voxels| voxels as f64);
        let both = width * grid.spacing[0] > depth * grid.spacing[1];
        (both && straddles(largest, &right_half))
            .then(|| cores.map(|core| core.eroded(EROSIONS[2])))
    };
    let Some([right, left]) = parted.or_else(halves) else { return vec![largest.clone()] };
    let lungs = watershed(hu, &air, [&right, &left]);
    if lungs.iter().any(|lung| lung.millilitres() < SMALLEST_LUNG) {
        return vec![largest.clone()];
    }
    with_detached(lungs, &air).into()
}

/// The only lung on its side and nothing on the other, if the body shows which side that is.
pub fn single(lung: &Region, body: &Region) -> Option<[Region; 2]> {
    let (inner, outer) = (lung.bounds()?, body.bounds()?);
    let beside = [inner.start[0].abs_diff(outer.start[0]), inner.end[0].abs_diff(outer.end[0])];
    let lead = (beside[1] as f64 - beside[0] as f64) * lung.grid().spacing[0];
    let mut lungs = [(); 2].map(|()| Region::empty(*lung.grid()));
    lungs[usize::from(lead < 0.0)] = lung.clone();
    (lead.abs() > EMPTY_SIDE && lung.millilitres() > SMALLEST_SINGLE).then_some(lungs)
}

/// Lung is denser than a pocket of gas, and has vessels, which the foam in a couch has not.
fn is_parenchyma(hu: &Volume<i16>, piece: &Region) -> bool {
    let core = piece.eroded(4.0);
    let denser_than_gas = share(hu, &core, |value| value > -950) > 0.15;
    let has_vessels = || share(hu, &core, |value| value > -700) > 0.005;
    denser_than_gas && has_vessels()
}

/// The cores of the right and the left lung, if `air` has fallen into two such pieces.
fn pair(air: &Region, right_half: &Region) -> Option<[Region; 2]> {
    let mut pieces = air.components(Within::Volume).into_iter();
    let first = pieces.next()?;
    // A small piece beside one that fills both halves of the chest is not the other lung.
    let least = first.voxel_count() / if straddles(&first, right_half) { 3 } else { 30 };
    let (middle, extent) = (centre(&first), heights(&first));
    let second = pieces.take_while(|piece| piece.voxel_count() > least).find(|piece| {
        let [across, back, up] = centre(piece);
        let apart = (across - middle[0]).abs();
        apart > APART && apart > (back - middle[1]).abs() && extent.contains(&up)
    })?;
    Some(if middle[0] < centre(&second)[0] { [first, second] } else { [second, first] })
}

fn straddles(piece: &Region, right_half: &Region) -> bool {
    let right = piece.intersection(right_half).voxel_count() as f64 / piece.voxel_count() as f64;
    (0.2..0.8).contains(&right)
}

/// Adds the parts that a thick fissure or an opacity cuts off, each to the lung that it lies against.
fn with_detached(lungs: [Region; 2], air: &Region) -> [Region; 2] {
    let grid = *air.grid();
    let mut joined = lungs.clone();
    for piece in air.without(&Region::union(grid, &lungs)).components(Within::Volume) {
        let near = piece.dilated(WIDEST_GAP);
        let [right, left] = lungs.each_ref().map(|lung| near.intersection(lung).voxel_count());
        let side = usize::from(left > right);
        // What lies wholly in the lower third may be gut beneath the diaphragm.
        let extent = heights(&lungs[side]);
        if right + left > 0
            && heights(&piece).end > extent.start + (extent.end - extent.start) / 3.0
        {
            joined[side] = Region::union(grid, [&joined[side], &piece]);
        }
    }
    joined
}
