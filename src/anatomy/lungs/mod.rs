//! Finds the lungs by thresholds and morphology. `docs/anatomy.md` describes the steps.

mod bays;
mod body;
mod coarse;
mod haze;
mod pockets;
mod sides;
#[cfg(test)]
mod tests;
mod threshold;

use super::{Error, measure};
use crate::image::morphology::Within;
use crate::image::{Orientation, Region, Scan, Volume, Voxel};
use crate::with_volume;
use coarse::Coarse;
use haze::Haze;
pub use threshold::Threshold;

/// The voxel sizes in mm that a chest CT can have.
const SPACINGS: std::ops::RangeInclusive<f64> = 0.01..=50.0;
/// Aerated lung, ground glass included, lies below this many HU, and the chest wall above.
const AERATED: i16 = -350;
/// The radius in mm of the closing that takes in vessels and small opacities at the pleura.
const CLOSING: f64 = 7.0;

/// The patient's right and left lung, on the scan's grid, without the trachea and main bronchi.
/// One of them is empty if it holds no air, as after a pneumonectomy.
pub fn lungs(scan: &Scan) -> Result<[Region; 2], Error> {
    if !scan.grid().spacing.iter().all(|spacing| SPACINGS.contains(spacing)) {
        return Err(Error::Spacing(scan.grid().spacing));
    }
    // Working in one voxel order makes even ties fall alike for every order.
    let turned = scan.grid().orientation() != Orientation::LPS;
    let upright = turned.then(|| scan.reoriented(Orientation::LPS));
    let coarse = with_volume!(upright.as_ref().unwrap_or(scan), volume => Coarse::new(volume));
    drop(upright);
    let hu = coarse.volume();

    let body = body::body(hu);
    let air = Region::of(hu, |value| value < AERATED).intersection(&body);
    let midline = measure::centre(&body)[0];
    let pockets = pockets::pockets(hu, &air, midline);
    let sides = sides::sides(hu, &air.without(&pockets), midline);
    let [right, left] = match <[Region; 2]>::try_from(sides) {
        Ok(both) => both,
        Err(fewer) => {
            let single = fewer.first().and_then(|lung| sides::single(lung, &body));
            single.ok_or_else(|| explain(scan, fewer.first()))?
        }
    };

    let (grid, haze) = (*hu.grid(), Haze::new(hu, &right, &left));
    let complete = |lung: &Region, other: &Region, outward: f64| {
        let [folds, rind] = haze.beside(lung);
        let whole = attached(&Region::union(grid, [lung, &folds, &rind]), lung);
        let bays = bays::bays(hu, &whole, outward);
        let whole = Region::union(grid, [&bays, &whole]).closed(CLOSING);
        let whole = Region::union(grid, [&bays::humps(&whole), &whole]);
        let whole = whole.filled(Within::Volume).without(other).without(&pockets);
        coarse.refine(&attached(&whole, lung), &Region::union(grid, [&rind, &bays]))
    };
    let (right, left) =
        rayon::join(|| complete(&right, &left, -1.0), || complete(&left, &right, 1.0));
    let left = left.without(&right);
    Ok([right, left].map(|lung| lung.turned_back(scan.grid())))
}

/// The pieces of `region` that hold some of `lung`.
fn attached(region: &Region, lung: &Region) -> Region {
    let pieces = region.components(Within::Volume);
    Region::union(*region.grid(), pieces.iter().filter(|piece| piece.overlaps(lung)))
}

fn explain(scan: &Scan, only: Option<&Region>) -> Error {
    if let Some(lung) = only {
        return Error::OneLung { millilitres: lung.millilitres() };
    }
    let (low, high) = with_volume!(scan, volume => range(volume));
    if low < -700.0 && high > -100.0 {
        Error::NoLungs { low, high }
    } else {
        Error::NotHounsfield { low, high }
    }
}

fn range<T: Voxel>(volume: &Volume<T>) -> (f64, f64) {
    let values = volume.values().iter().map(|&value| value.into());
    values.fold((f64::NAN, f64::NAN), |(low, high), value| (low.min(value), high.max(value)))
}
