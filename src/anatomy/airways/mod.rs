//! Finds the lumen of the trachea and the bronchial tree. `docs/anatomy.md` describes the steps.

mod growth;
mod lobar;
#[cfg(test)]
mod tests;
mod trachea;

use super::Error;
use super::measure::{centre, heights, pixel};
use super::thorax::Thorax;
use crate::image::morphology::Within;
use crate::image::{Region, Scan};
pub use lobar::{Bronchi, Point};

/// The blur in mm that steadies the lumen against noise and keeps thin walls.
const BLUR: f64 = 0.55;
/// A lumen's core is darker than this many HU.
const LUMEN: i16 = -720;
/// Its border lies halfway between air and the wall.
const BORDER: i16 = -500;

/// The lumen below the top of the lungs, so that the range of the scan does not change its volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Airways {
    /// Down to the carina.
    pub trachea: Region,
    /// The bronchi, from the carina on.
    pub tree: Region,
    /// The middle of the trachea's last section, in patient coordinates. A trachea that never forks
    /// has none, as after a pneumonectomy.
    pub carina: Option<[f64; 3]>,
}

/// `lungs` lie on the scan's grid.
pub fn airways(scan: &Scan, lungs: &[Region; 2]) -> Result<Airways, Error> {
    let thorax = Thorax::new(scan, lungs);
    let (hu, grid) = (thorax.smoothed(BLUR), *thorax.hu.grid());
    let lungs = Region::union(grid, &thorax.lungs);
    let top = trachea::top(&hu, &lungs).ok_or(Error::NoTrachea)?;
    let rings = growth::grow(&hu, &lungs, &top);
    let core = Region::union(grid, rings.iter().map(|ring| &ring.voxels));

    // Within a lung, what lies beyond a thin wall is dark too, so only the core counts there.
    let rim = core.dilated(pixel(&grid).max(1.0)).without(&lungs);
    let rim = rim.intersection(&Region::of(&hu, |value| value < BORDER));
    let lumen = Region::union(grid, [&core, &rim]);
    let (trachea, last) = trachea::down_to_carina(&lumen, &top);
    // Pouches and slivers beside the trachea lead nowhere, whereas bronchi reach below it.
    let mut bronchi = lumen.without(&trachea).components(Within::Volume);
    bronchi
        .retain(|piece| heights(piece).start < heights(&trachea).start || piece.overlaps(&lungs));
    let tree = Region::union(grid, &bronchi);
    Ok(Airways {
        trachea: thorax.restore(&lumen.without(&tree)),
        tree: thorax.restore(&tree),
        carina: last.map(|section| thorax.position(centre(&section))),
    })
}

/// The lobar bronchi, if the airways can be followed into both lungs.
pub(super) fn bronchi(thorax: &Thorax) -> Option<Bronchi> {
    let hu = thorax.smoothed(BLUR);
    let lungs = Region::union(*hu.grid(), &thorax.lungs);
    let rings = growth::grow(&hu, &lungs, &trachea::top(&hu, &lungs)?);
    let (mut tree, mut places) = (Vec::new(), Vec::new());
    for ring in &rings {
        places.push(tree.len());
        if !ring.voxels.is_empty() {
            let parent = ring.parent.map(|parent| places[parent]);
            tree.push(lobar::Joint { centre: centre(&ring.voxels), parent });
        }
    }
    let base = |lung: &Region| {
        let within = rings.iter().zip(&places).filter(|(ring, _)| ring.voxels.overlaps(lung));
        within.map(|(_, &at)| at).min_by(|&a, &b| tree[a].centre[2].total_cmp(&tree[b].centre[2]))
    };
    Some(lobar::name(&tree, [base(&thorax.lungs[0])?, base(&thorax.lungs[1])?]))
}
