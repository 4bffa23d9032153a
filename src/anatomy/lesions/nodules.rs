//! Finds nodules, which may be no wider than a vessel. A nodule is round, and at least twice as wide
//! as whatever joins it, whereas a vessel runs on, even from a fork.

use crate::anatomy::measure::{centre, lining};
use crate::image::Region;
use crate::image::vector::{difference, length};

/// The radius in mm of the smallest nodule, and of the thickest vessel that is cut off one.
const SMALLEST: f64 = 2.0;
const THICKEST_VESSEL: f64 = 3.5;
/// The factor between the vessel radii that are tried.
const STEP: f64 = 1.4;
/// A nodule reaches no further from its centre than this many radii of a ball of its volume.
const ROUND: f64 = 1.7;

/// Lung is at least this share of what surrounds a nodule. With less, it is a dent in the pleura.
const LINED: f64 = 0.6;
/// Below this many mL it must be more, since the pleura has many small dents.
const SMALL: f64 = 0.25;
const LINED_IF_SMALL: f64 = 0.78;

/// The nodules in `dense`. Those that touch `stumps` are vessels that the edge of a lung cuts short.
pub fn nodules(dense: &Region, lungs: &Region, stumps: &Region) -> Region {
    let grid = *dense.grid();
    let [across, back, up] = grid.spacing;
    // Coarse voxels break vessels up into beads.
    let mut neck = (SMALLEST / 2.0).max(across.max(back)).max(0.45 * up);
    let (mut rest, mut found) = (dense.clone(), Vec::new());
    while neck <= THICKEST_VESSEL {
        let mut pieces = rest.eroded(neck).pieces_touching_at_corners();
        // A nodule also fills the slices above and below its middle, as no level vessel does.
        let cores = rest.eroded(up).intersection(&rest.eroded(neck).eroded(neck));
        pieces.retain(|piece| piece.overlaps(&cores));
        // Only these can hold the wider cores of the next round.
        rest = Region::union(grid, &pieces).dilated(neck).intersection(dense);
        let round = pieces.iter().filter(|piece| is_round(piece, neck));
        let whole = round.map(|piece| piece.dilated(neck + across.max(back)).intersection(dense));
        found.extend(whole.filter(|nodule| {
            let least = if nodule.millilitres() < SMALL { LINED_IF_SMALL } else { LINED };
            !nodule.overlaps(stumps) && lining(nodule, lungs, 2.0 * neck) > least
        }));
        neck *= STEP;
    }
    Region::union(grid, &found)
}

/// Whether `core` is round once the `margin` that erosion took is put back.
fn is_round(core: &Region, margin: f64) -> bool {
    let (middle, spacing) = (centre(core), core.grid().spacing);
    let ends = core
        .spans()
        .iter()
        .flat_map(|span| [span.start, span.end - 1].map(|x| [x, span.y, span.z]));
    let reach = ends
        .map(|end| length(difference([0, 1, 2].map(|a| f64::from(end[a]) * spacing[a]), middle)))
        .fold(0.0, f64::max);
    // Of a ball of the same volume, in mm.
    let radius = (750.0 * core.millilitres() / std::f64::consts::PI).cbrt();
    reach + margin < ROUND * (radius + margin)
}
