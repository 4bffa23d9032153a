//! The box around the lungs at the scan's full resolution, in which the finer structures are sought.

use rayon::prelude::*;

use crate::image::{Bounds, Grid, Orientation, Region, Scan, Volume, Voxel};
use crate::with_volume;

/// The margin in mm along each axis. The first keeps the trachea beside a single lung.
const MARGIN: [f64; 3] = [25.0, 5.0, 0.0];

/// Its axes run toward the patient's left, back and head, whatever the order of the scan's.
pub struct Thorax {
    pub hu: Volume<i16>,
    pub lungs: [Region; 2],
    scan: Grid,
    start: [usize; 3],
}

impl Thorax {
    /// `lungs` lie on the scan's grid.
    pub fn new(scan: &Scan, lungs: &[Region; 2]) -> Self {
        let whole = scan.grid().reoriented(Orientation::LPS);
        let lungs = lungs.each_ref().map(|lung| lung.reoriented(Orientation::LPS));
        let tight = lungs.iter().filter_map(Region::bounds).reduce(Bounds::union);
        let margin = [0, 1, 2].map(|axis| (MARGIN[axis] / whole.spacing[axis]) as usize);
        let bounds = tight.unwrap_or(Bounds { start: [0; 3], end: [1; 3] }).grown(margin, &whole);
        let grid = Grid::axial(bounds.size(), whole.spacing);

        let turned = scan.grid().orientation() != Orientation::LPS;
        let upright = turned.then(|| scan.reoriented(Orientation::LPS));
        let values = with_volume!(upright.as_ref().unwrap_or(scan), volume => crop(volume, bounds));
        Self {
            hu: Volume::new(grid, values),
            lungs: lungs.map(|lung| lung.cropped(grid, bounds.start)),
            scan: *scan.grid(),
            start: bounds.start,
        }
    }

    /// A region of the box, on the scan's own grid.
    pub fn restore(&self, region: &Region) -> Region {
        let whole = self.scan.reoriented(Orientation::LPS);
        region.shifted(whole, self.start.map(|voxels| voxels as isize)).turned_back(&self.scan)
    }

    /// The patient coordinates of a point, given in mm from the box's first voxel.
    pub fn position(&self, point: [f64; 3]) -> [f64; 3] {
        let whole = self.scan.reoriented(Orientation::LPS);
        whole.position([0, 1, 2].map(|a| self.start[a] as f64 + point[a] / whole.spacing[a]))
    }

    /// The densities under a binomial kernel with a standard deviation of about `sigma` mm. It
    /// leaves alone an axis whose voxels are already that blurred.
    pub fn smoothed(&self, sigma: f64) -> Volume<i16> {
        let grid = *self.hu.grid();
        let area = grid.size[0] * grid.size[1];
        let mut values = self.hu.values().to_vec();
        let passes = grid.spacing.map(|mm| (2.0 * (sigma / mm.max(0.4)).powi(2)).round() as usize);
        values.par_chunks_mut(area).for_each(|slice| {
            for (step, passes) in [(1, passes[0]), (grid.size[0], passes[1])] {
                (0..passes).for_each(|_| blur(slice, step));
            }
        });
        (0..passes[2]).for_each(|_| blur(&mut values, area));
        Volume::new(grid, values)
    }
}

/// Padding and NaN become air, and bone is capped so that sums of four values fit their type.
fn crop<T: Voxel>(volume: &Volume<T>, bounds: Bounds) -> Vec<i16> {
    let ([width, height, depth], [x, y, z]) = (bounds.size(), bounds.start);
    let mut values = vec![0; width * height * depth];
    values.par_chunks_mut(width).enumerate().for_each(|(row, values)| {
        let first = volume.grid().offset([x, y + row % height, z + row / height]);
        for (to, &from) in values.iter_mut().zip(&volume.values()[first..]) {
            let hu = from.into() as f32;
            *to = if hu > -1200.0 { (hu as i16).min(1000) } else { -1024 };
        }
    });
    values
}

/// Mixes each value with those `step` before and after it. Rows end in the margin, so they may wrap.
fn blur(values: &mut [i16], step: usize) {
    let sharp = values.to_vec();
    let neighbours = sharp.iter().zip(sharp.iter().skip(2 * step));
    for (value, (before, after)) in values.iter_mut().skip(step).zip(neighbours) {
        *value = (before + 2 * *value + after + 2) >> 2;
    }
}
