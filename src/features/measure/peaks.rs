//! Mean values in a sphere of 1 mL around the voxels of a region.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use crate::features::samples::{Samples, load};
use crate::image::filter::Rows;
use crate::image::{Bounds, Grid, Region, Span};

/// So many neighbouring spheres are summed at once.
const RUN: usize = 32;
/// The slices of one task, which also reads the sphere's reach beyond them.
const SLAB: usize = 48;

#[derive(Clone, Copy, Debug)]
pub struct Peaks {
    /// The greatest mean around the voxels that have the region's greatest value.
    pub local: f64,
    /// The greatest mean around any voxel.
    pub global: f64,
}

/// The voxels whose centres lie within the radius, as far as they can be on the grid.
pub struct Sphere {
    pub reach: [usize; 3],
    /// The `dy`, `dz` and half-width of each row.
    rows: Vec<(isize, isize, usize)>,
}

impl Sphere {
    /// In millimetres.
    pub const RADIUS: f64 = 6.203_504_908_994;

    pub fn new(grid: &Grid) -> Self {
        let [sx, sy, sz] = grid.spacing;
        let reach = [0, 1, 2]
            .map(|axis| ((Self::RADIUS / grid.spacing[axis]) as usize).min(grid.size[axis]));
        let around = |axis: usize| -(reach[axis] as isize)..=reach[axis] as isize;
        let row = |dy: isize, dz: isize| {
            let rest = Self::RADIUS.powi(2) - (dy as f64 * sy).powi(2) - (dz as f64 * sz).powi(2);
            (rest >= 0.0).then(|| (dy, dz, ((rest.sqrt() / sx) as usize).min(reach[0])))
        };
        let rows = around(2).flat_map(|dz| around(1).filter_map(move |dy| row(dy, dz))).collect();
        Self { reach, rows }
    }
}

impl Peaks {
    const NONE: Self = Self { local: f64::NEG_INFINITY, global: f64::NEG_INFINITY };

    /// `around` holds every sphere, with its `values`. A sphere ends at the edge of the scan. `None`
    /// if a value nearby is not finite.
    pub fn new(samples: &Samples, maximum: f64, around: &Region, values: &Rows) -> Option<Self> {
        let (bounds, grid) = (samples.layout.bounds, around.grid());
        let sphere = Sphere::new(grid);
        let frame = bounds.grown(sphere.reach, grid);
        let stride = frame.size()[0] + 2 * sphere.reach[0] + 1 + RUN;
        let search = Search { samples, maximum, around, values, sphere, frame, stride };
        let slabs = (bounds.start[2]..bounds.end[2]).into_par_iter().step_by(SLAB);
        let slabs = slabs.map(|first| search.slab(first..bounds.end[2].min(first + SLAB)));
        slabs.try_reduce(
            || Self::NONE,
            |a, b| Some(Self { local: a.local.max(b.local), global: a.global.max(b.global) }),
        )
    }
}

struct Search<'a> {
    samples: &'a Samples<'a>,
    maximum: f64,
    around: &'a Region,
    values: &'a Rows<'a>,
    sphere: Sphere,
    /// The box that is read.
    frame: Bounds,
    /// The length of a row of running sums. It starts the sphere's reach before the frame.
    stride: usize,
}

impl Search<'_> {
    fn slab(&self, slices: Range<usize>) -> Option<Peaks> {
        let (Self { frame, sphere, .. }, region) = (self, self.samples.layout.region);
        let (mut peaks, mut planes) = (Peaks::NONE, VecDeque::new());
        let mut next = slices.start.saturating_sub(sphere.reach[2]);
        let (mut buffer, mut sums) = (Vec::new(), vec![0.0; self.stride]);
        for z in slices {
            while next < frame.end[2].min(z + sphere.reach[2] + 1) {
                let spare =
                    if planes.len() > 2 * sphere.reach[2] { planes.pop_front() } else { None };
                planes.push_back(self.running_sums(next, spare.unwrap_or_default())?);
                next += 1;
            }
            let indices = region.slice(z);
            let mut values = self.samples.load(&indices, &mut buffer);
            for spans in region.spans()[indices].chunk_by(|a, b| a.y == b.y) {
                let rows = sphere.rows.iter().filter_map(|&(dy, dz, half)| {
                    let y = (spans[0].y as usize)
                        .checked_add_signed(dy)
                        .filter(|&y| y < frame.end[1])?;
                    let plane = planes.get(z.checked_add_signed(dz)? + planes.len() - next)?;
                    Some((&plane[(y - frame.start[1]) * self.stride..][..self.stride], half))
                });
                let rows: Vec<_> = rows.collect();
                self.sum_spheres(&rows, spans, &mut sums);
                let (reach, last) = (sphere.reach[0], region.grid().size[0] - 1);
                let count = |x: usize| {
                    rows.iter()
                        .map(|&(_, half)| half.min(x) + half.min(last - x) + 1)
                        .sum::<usize>() as f64
                };
                let whole = count(reach.min(last));
                for span in spans {
                    let row = values.split_off(..span.voxel_count()).expect("one value a voxel");
                    for (x, &value) in (span.start as usize..).zip(row) {
                        let count = if reach <= x && x + reach <= last { whole } else { count(x) };
                        let mean = sums[x - frame.start[0]] / count;
                        if mean > peaks.global {
                            peaks.global = mean;
                        }
                        if value == self.maximum {
                            peaks.local = peaks.local.max(mean);
                        }
                    }
                }
            }
        }
        Some(peaks)
    }

    /// For each row of a slice, the sum of the values before each place.
    fn running_sums(&self, z: usize, mut plane: Vec<f64>) -> Option<Vec<f64>> {
        let Self { frame, around, .. } = self;
        plane.clear();
        plane.resize(self.stride * frame.size()[1], 0.0);
        let (indices, mut buffer) = (around.slice(z), Vec::new());
        let mut values = load(self.samples.layout.simd, self.values, &indices, &mut buffer);
        for spans in around.spans()[indices].chunk_by(|a, b| a.y == b.y) {
            let row =
                &mut plane[(spans[0].y as usize - frame.start[1]) * self.stride..][..self.stride];
            let (mut sum, mut filled) = (0.0, 0);
            for span in spans {
                let first = span.start as usize - frame.start[0] + self.sphere.reach[0] + 1;
                row[filled..first].fill(sum);
                filled = first + span.voxel_count();
                let values = values.split_off(..span.voxel_count()).expect("one value a voxel");
                for (out, value) in row[first..].iter_mut().zip(values) {
                    sum += value;
                    *out = sum;
                }
            }
            row[filled..].fill(Some(sum).filter(|sum| sum.is_finite())?);
        }
        Some(plane)
    }

    /// Fills `sums`, which starts at the frame, wherever the spans of one row lie.
    fn sum_spheres(&self, rows: &[(&[f64], usize)], spans: &[Span], sums: &mut [f64]) {
        let (reach, mut covered) = (self.sphere.reach[0], 0);
        dispatch!(self.samples.layout.simd, simd => for span in spans {
            let [start, end] = [span.start, span.end].map(|x| x as usize - self.frame.start[0]);
            for x in (start.max(covered)..end).step_by(RUN) {
                let mut totals = [f64x8::splat(simd, 0.0); RUN / 8];
                for &(row, half) in rows {
                    let (before, after) = (&row[x + reach - half..][..RUN], &row[x + reach + half + 1..][..RUN]);
                    for (at, total) in totals.iter_mut().enumerate() {
                        *total += f64x8::from_slice(simd, &after[8 * at..][..8]) - f64x8::from_slice(simd, &before[8 * at..][..8]);
                    }
                }
                for (at, total) in totals.iter().enumerate() {
                    total.store_slice(&mut sums[x + 8 * at..][..8]);
                }
                covered = x + RUN;
            }
        });
    }
}
