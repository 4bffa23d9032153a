//! The box around the patient in one slice, to which lungmask crops.

use super::zoom;
use crate::image::morphology::Within;
use crate::image::{Bounds, Grid, Region, Volume};

/// The outline is found in a copy of this many pixels a side.
const SIDE: usize = 128;
const TISSUE_HU: f64 = -500.0;

/// The whole slice, if it shows no body.
pub fn bounds(size: [usize; 2], hu: &dyn Fn(usize, usize) -> f64) -> Bounds {
    let grid = Grid::axial([SIDE, SIDE, 1], [1.0; 3]);
    let small = Volume::new(grid, zoom::nearest(size, [SIDE; 2], hu));
    let all = Region::filling(grid, Bounds::of(&grid));
    let inner = Region::filling(grid, Bounds { start: [1, 1, 0], end: [SIDE - 1, SIDE - 1, 1] });
    // Here, beyond the edge of the slice is background.
    let erode = |region: Region| region.eroded(1.0).intersection(&inner);

    let closed = erode(Region::of(&small, |hu| hu > TISSUE_HU).dilated(1.0));
    // The closing cleared the rim, so the first piece of background is the one outside.
    let filled = all.without(&all.without(&closed).pieces_touching_at_corners()[0]);
    let largest = erode(erode(filled)).components(Within::Slice).into_iter().next();
    let body = Volume::labelling(grid, &largest.map(|body| body.dilated(1.0).dilated(1.0)));

    let grid = Grid::axial([size[0], size[1], 1], [1.0; 3]);
    let body = zoom::nearest([SIDE; 2], size, |x, y| body.values()[y * SIDE + x]);
    let pieces = Region::of(&Volume::new(grid, body), |on| on == 1).pieces_touching_at_corners();
    pieces.first().and_then(Region::bounds).unwrap_or(Bounds::of(&grid))
}
