//! Sums of symmetric separable kernels by way of the spectrum, which is quicker for wide ones.

use std::f64::consts::TAU;

use super::separable::{Kernel, Separable, Term};
use super::spectral::{Gains, Spectral};
use crate::image::filter::{Input, Response};
use crate::image::{Bounds, Grid, Padding, Region, Scan, Volume};
use crate::with_volume;

/// A voxel of the transform costs about 18 taps. The margin above that keeps double precision
/// where little would be gained.
const TAPS_A_VOXEL: usize = 30;

pub struct Wide {
    /// The crop and the kernels' reach around it.
    part: Bounds,
    grid: Grid,
    spectral: Spectral,
}

impl Wide {
    /// Nothing, where plain sums are as quick. The choice follows from `crop`, never from a region.
    pub fn of(filter: &Separable, scan: &Grid, crop: Bounds, by_slice: bool) -> Option<Self> {
        let reach = filter.reach();
        let part = crop.grown(reach, scan);
        let grid = Grid { size: part.size(), ..*scan };
        let spectral = Spectral::new(&grid, filter.padding, by_slice, reach);
        let transformed =
            spectral.size.iter().product::<usize>() * if by_slice { grid.size[2] } else { 1 };
        let taps = reach.iter().map(|reach| 2 * reach + 1).sum::<usize>();
        let pays = crop.size().iter().product::<usize>() * taps > transformed * TAPS_A_VOXEL;
        // The transform pads by at most twice the size, and a part does not wrap around as the scan does.
        let fits = filter.padding != Padding::Periodic
            && (0..3).all(|axis| reach[axis] <= 2 * grid.size[axis]);
        (pays && fits).then_some(Self { part, grid, spectral })
    }

    pub fn working_bytes(&self, region: &Region) -> usize {
        self.spectral.working_bytes(region)
    }

    pub fn apply<'a>(
        &self,
        terms: &[Term],
        input: Input<'a>,
        memory: &'a mut [f64],
    ) -> Response<'a> {
        let region = input.region.cropped(self.grid, self.part.start);
        let scan = Scan::F32(with_volume!(input.scan, volume => self.cut(volume)));
        let part = Input { scan: &scan, region: &region, ..input };
        self.spectral.apply(part, &gains(terms, self.spectral.size), 0, memory);
        Response::F32(input.region, &bytemuck::cast_slice(memory)[..region.voxel_count()])
    }

    fn cut<T: Copy + Into<f64>>(&self, volume: &Volume<T>) -> Volume<f32> {
        let mut values = Vec::with_capacity(self.grid.voxel_count());
        for (y, z) in self.part.along(2).flat_map(|z| self.part.along(1).map(move |y| (y, z))) {
            values.extend(
                volume.row(y, z)[self.part.along(0)].iter().map(|&value| value.into() as f32),
            );
        }
        Volume::new(self.grid, values)
    }
}

/// Of the sum of `terms`, in a transform of this size.
pub fn gains(terms: &[Term], size: [usize; 3]) -> Box<Gains<'static>> {
    let spectrum = |kernel: &Kernel, length: usize| {
        let at = |f: f64| kernel.0.iter().map(|tap| tap.1 * (f * tap.0 as f64).cos()).sum::<f64>();
        Vec::from_iter(frequencies(length).map(|frequency| at(frequency) as f32))
    };
    let terms = terms.iter().map(|term| [0, 1, 2].map(|axis| spectrum(&term[axis], size[axis])));
    let terms: Vec<_> = terms.collect();
    Box::new(move |[y, z], row| {
        row.fill(0.0);
        for [xs, ys, zs] in &terms {
            let factor = ys[y] * zs[z];
            row.iter_mut().zip(xs).for_each(|(to, gain)| *to += gain * factor);
        }
    })
}

/// In radians a voxel.
pub fn frequencies(length: usize) -> impl Iterator<Item = f64> {
    (0..length).map(move |index| {
        TAU * (index as f64 / length as f64 - if 2 * index < length { 0.0 } else { 1.0 })
    })
}
