//! Finds the air that is not lung: the central airways and gas in the gut.
//!
//! Both are pure air inside a wall. Eroding the darkest voxels cuts the small bronchi and the
//! gaps in thin walls, which leaves each pocket as a piece of its own.

use super::AERATED;
use crate::anatomy::measure::{centre, heights, pixel, share};
use crate::image::morphology::Within;
use crate::image::{Region, Volume};

/// Thresholds in HU for a lumen. The first reaches furthest; the others hold where it leaks.
const LUMEN: [i16; 3] = [-700, -820, -900];
/// The part of a wall, in mm, that blurring darkens.
const RIM: f64 = 2.5;
/// Tissue is more than this share of what surrounds a pocket.
const WALLED: f64 = 0.6;
/// An airway lies within this many mm of the midline, and is taller than this many.
const CENTRAL: f64 = 35.0;
const SHORTEST_AIRWAY: f64 = 15.0;
/// More than this share of gas is darker than this many HU.
const PURE: f64 = 0.6;
const GAS: i16 = -930;

/// The airways and gas among `air`, with the rim of their walls.
pub fn pockets(hu: &Volume<i16>, air: &Region, midline: f64) -> Region {
    let grid = *hu.grid();
    let voxel = pixel(&grid);
    // One voxel, unless that would erode the trachea itself.
    let (neck, rim) = (if voxel < 3.2 { voxel.max(2.0) } else { 0.0 }, voxel.max(RIM));
    let chest = Chest { midline, level: centre(air)[2], millilitres: air.millilitres() };
    let mut pockets = Vec::new();
    for threshold in LUMEN {
        let dark = Region::of(hu, |value| value < threshold).intersection(air);
        for core in dark.eroded(neck).components(Within::Volume) {
            if !(chest.may_be_airway(&core) || chest.may_be_gas(hu, &core)) {
                continue;
            }
            let pocket = core.dilated(neck + rim);
            let wall = pocket.dilated(voxel).without(&pocket);
            if share(hu, &wall, |value| value >= AERATED) > WALLED {
                pockets.push(pocket);
            }
        }
    }
    Region::union(grid, &pockets)
}

/// Where the air in the body lies, and how much there is.
struct Chest {
    midline: f64,
    level: f64,
    millilitres: f64,
}

impl Chest {
    fn may_be_airway(&self, core: &Region) -> bool {
        let heights = heights(core);
        (0.3..self.millilitres / 10.0).contains(&core.millilitres())
            && (centre(core)[0] - self.midline).abs() < CENTRAL
            && heights.end > self.level
            && heights.end - heights.start > SHORTEST_AIRWAY
    }

    fn may_be_gas(&self, hu: &Volume<i16>, core: &Region) -> bool {
        (1.0..self.millilitres / 4.0).contains(&core.millilitres())
            && heights(core).end < self.level
            && share(hu, core, |value| value < GAS) > PURE
    }
}
