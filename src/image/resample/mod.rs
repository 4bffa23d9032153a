//! Resampling, fusing, cropping and smoothing: maps in which each new voxel is a weighted sum of
//! old ones, axis by axis. A voxel has the same bits whichever others are computed beside it.

mod grids;
pub(super) mod spline;
#[cfg(test)]
mod tests;
mod weights;

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

pub use grids::TooLarge;
pub use weights::Interpolation;
pub(super) use weights::gaussian;

use super::weighted::{BLOCK, Tap, weighted_sum};
use super::{Bounds, Grid, Region, Rounding, Scan, Span, Volume};
use crate::with_volume;

/// A way from one grid to another, for scans and for regions.
pub struct Resampling {
    grid: Grid,
    values: [Weights; 3],
    /// Regions keep the voxels that these fill by half or more. `None` leaves them as they are.
    shares: Option<[Weights; 3]>,
    /// Whether truncated values must follow ITK's linear interpolation to the last bit.
    itk_linear: bool,
}

/// For each new index along an axis, the old ones that it is made of, in rising order.
type Weights = Vec<Vec<Tap>>;

impl Resampling {
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The old voxels that the new ones in `window` are made of.
    pub fn source(&self, window: Bounds) -> Bounds {
        Window::new(&self.values, window).source
    }

    /// Only the voxels of `window` are computed. The others are 0, and their memory is not touched.
    pub fn scan(&self, scan: &Scan, window: Bounds, rounding: Option<Rounding>) -> Scan {
        let window = Window::new(&self.values, window);
        let across = |taps: &[Tap], corner, out: &mut [f64]| {
            with_volume!(scan, volume => across_slices(window.simd, volume, taps, corner, out));
        };
        match (scan, rounding) {
            (Scan::I16(volume), Some(Rounding::TowardZero)) if self.itk_linear => {
                Scan::I16(self.truncated_linear(volume, window.bounds))
            }
            (Scan::I16(_), Some(rounding)) => {
                Scan::I16(self.fill(&window, &across, |value| rounding.apply(value) as i16))
            }
            _ => Scan::F64(self.fill(&window, &across, |value| {
                rounding.map_or(value, |rounding| rounding.apply(value))
            })),
        }
    }

    pub fn region(&self, region: &Region) -> Region {
        const HALF: f64 = 0.5 - 1e-9;
        let Some(shares) = &self.shares else { return region.clone() };
        let Some(bounds) = region.bounds().and_then(|bounds| touched(shares, bounds)) else {
            return Region::empty(self.grid);
        };
        let (window, labels) =
            (Window::new(shares, bounds), Volume::labelling(*region.grid(), [region]));
        let across = |taps: &[Tap], corner, out: &mut [f64]| {
            across_slices(window.simd, &labels, taps, corner, out);
        };
        let slices = bounds.along(2).into_par_iter().map_init(Buffers::default, |buffers, z| {
            let mut spans = Vec::new();
            window.slice(z, &across, buffers, &mut |y, row| {
                let mut start = bounds.start[0] as u32;
                for run in row.chunk_by(|a, b| (*a >= HALF) == (*b >= HALF)) {
                    let end = start + run.len() as u32;
                    if run[0] >= HALF {
                        spans.push(Span { z: z as u32, y: y as u32, start, end });
                    }
                    start = end;
                }
            });
            spans
        });
        Region::from_spans(self.grid, slices.collect::<Vec<_>>().concat())
    }

    /// Where the true value is whole, the order of ITK's operations decides whether it loses 1.
    fn truncated_linear(&self, volume: &Volume<i16>, window: Bounds) -> Volume<i16> {
        fn between(taps: &[Tap], value: impl Fn(usize) -> f64) -> f64 {
            match *taps {
                [(low, _), (high, part)] => {
                    let low = value(low);
                    low + (value(high) - low) * part
                }
                _ => taps.first().map_or(0.0, |tap| value(tap.0)),
            }
        }
        let [xs, ys, zs] = &self.values;
        Volume::from_rows(self.grid, window, |y, z, row| {
            for (to, taps) in row.iter_mut().zip(&xs[window.along(0)]) {
                let in_row = |row: &[i16]| between(taps, |x| row[x].into());
                *to = between(&zs[z], |z| between(&ys[y], |y| in_row(volume.row(y, z)))) as i16;
            }
        })
    }

    fn fill<T: Zeroable + Send>(
        &self,
        window: &Window,
        across: &Across,
        convert: impl Fn(f64) -> T + Sync,
    ) -> Volume<T> {
        let ([width, height, _], bounds) = (self.grid.size, window.bounds);
        let mut values: Vec<T> = bytemuck::zeroed_vec(self.grid.voxel_count());
        let slices = values.par_chunks_mut(width * height).enumerate();
        let slices = slices.take(bounds.end[2]).skip(bounds.start[2]);
        slices.for_each_init(Buffers::default, |buffers, (z, slice)| {
            window.slice(z, across, buffers, &mut |y, row| {
                let to = &mut slice[y * width..][bounds.along(0)];
                dispatch!(window.simd, _ => for (to, &value) in to.iter_mut().zip(row) {
                    *to = convert(value);
                });
            });
        });
        Volume::new(self.grid, values)
    }
}

/// Fills a row that starts at an old `[x, y]` with a weighted sum of slices.
type Across<'a> = dyn Fn(&[Tap], [usize; 2], &mut [f64]) + Sync + 'a;

fn across_slices<T: Copy + Into<f64>>(
    simd: Level,
    volume: &Volume<T>,
    taps: &[Tap],
    [x, y]: [usize; 2],
    out: &mut [f64],
) {
    let [width, height, _] = volume.grid().size;
    weighted_sum(simd, &volume.values()[y * width + x..], width * height, taps, out);
}

/// The new voxels that take anything from `bounds`.
fn touched(weights: &[Weights; 3], bounds: Bounds) -> Option<Bounds> {
    let along = |axis: usize| -> Option<Range<usize>> {
        let touches = |taps: &Vec<Tap>| taps.iter().any(|tap| bounds.along(axis).contains(&tap.0));
        Some(weights[axis].iter().position(touches)?..weights[axis].iter().rposition(touches)? + 1)
    };
    Some(Bounds::from([along(0)?, along(1)?, along(2)?]))
}

/// The weights of a box of new voxels. Those within a slice count from the corner of `source`.
struct Window {
    simd: Level,
    bounds: Bounds,
    source: Bounds,
    weights: [Weights; 3],
}

#[derive(Default)]
struct Buffers([Vec<f64>; 4]);

impl Window {
    fn new(weights: &[Weights; 3], bounds: Bounds) -> Self {
        let mut weights = [0, 1, 2].map(|axis| weights[axis][bounds.along(axis)].to_vec());
        let source = Bounds::from(weights.each_ref().map(|weights| {
            let places = || weights.iter().flatten().map(|tap| tap.0);
            places().min().unwrap_or(0)..places().max().unwrap_or(0) + 1
        }));
        for (weights, start) in weights.iter_mut().zip(source.start).take(2) {
            weights.iter_mut().flatten().for_each(|tap| tap.0 -= start);
        }
        Self { simd: crate::simd::level(), bounds, source, weights }
    }

    /// Hands each new row of slice `z` to `take`, with its `y`.
    fn slice(
        &self,
        z: usize,
        across: &Across,
        Buffers([plane, rows, columns, turned]): &mut Buffers,
        take: &mut dyn FnMut(usize, &[f64]),
    ) {
        let ([old_width, old_height, _], width) = (self.source.size(), self.bounds.size()[0]);
        plane.resize(old_width * old_height, 0.0);
        rows.resize(BLOCK * old_width.max(width), 0.0);
        columns.resize(BLOCK * old_width, 0.0);
        turned.resize(BLOCK * width, 0.0);
        let taps = &self.weights[2][z - self.bounds.start[2]];
        for (y, row) in self.source.along(1).zip(plane.chunks_mut(old_width)) {
            across(taps, [self.source.start[0], y], row);
        }
        // A band of rows is transposed, so that the pass along x works on whole vectors too.
        for (top, band) in self.bounds.along(1).step_by(BLOCK).zip(self.weights[1].chunks(BLOCK)) {
            for (taps, row) in band.iter().zip(rows.chunks_mut(old_width)) {
                weighted_sum(self.simd, plane, old_width, taps, row);
            }
            transpose(&rows[..BLOCK * old_width], old_width, columns);
            for (taps, column) in self.weights[0].iter().zip(turned.chunks_mut(BLOCK)) {
                weighted_sum(self.simd, columns, BLOCK, taps, column);
            }
            transpose(turned, BLOCK, &mut rows[..BLOCK * width]);
            (top..).zip(rows.chunks(width).take(band.len())).for_each(|(y, row)| take(y, row));
        }
    }
}

fn transpose(from: &[f64], width: usize, to: &mut [f64]) {
    for (x, column) in to.chunks_exact_mut(from.len() / width).enumerate() {
        column.iter_mut().enumerate().for_each(|(y, to)| *to = from[y * width + x]);
    }
}
