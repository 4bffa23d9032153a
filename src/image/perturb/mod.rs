//! Small random changes to a scan and its regions, after Zwanenburg et al. (2019). A voxel has the
//! same bits whichever others are computed beside it.

use bytemuck::Zeroable;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde::Serialize;

use super::{Bounds, Grid, Region, Rounding, Scan, Volume, Voxel};
use crate::with_volume;

/// The most that each kind of change may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Limits {
    /// A standard deviation, in the scan's units.
    pub noise: f64,
    /// In voxels, along each axis.
    pub shift: f64,
    /// In degrees.
    pub rotate: f64,
    /// In millimetres.
    pub grow: f64,
}

/// One draw. It turns each slice about its middle, and then shifts. The grid stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Perturbation {
    noise: f64,
    seed: u64,
    shift: [f64; 3],
    degrees: f64,
    /// In millimetres. Below zero, regions shrink.
    growth: f64,
    /// From 0 to 1. Rounds the growth to whole voxels, so that its mean stays as drawn.
    dither: f64,
}

impl Limits {
    /// Each change is uniform within its limit, and follows from the seed whatever the others' limits.
    pub fn draw(&self, seed: u64) -> Perturbation {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut within = |limit: f64| limit * random.random_range(-1.0..1.0);
        Perturbation {
            noise: self.noise,
            shift: [self.shift; 3].map(&mut within),
            degrees: within(self.rotate),
            growth: within(self.grow),
            dither: within(1.0).abs(),
            seed: random.random(),
        }
    }
}

impl Perturbation {
    /// Whole numbers stay whole. Only `window` is computed, unless the scan stays as it is.
    pub fn scan(&self, scan: &Scan, window: Bounds) -> Option<Scan> {
        (self.moves() || self.noise > 0.0).then(|| {
            let row = |y, z, row: &mut [f64]| {
                with_volume!(scan, volume => self.row(volume, [window.start[0], y, z], row));
                self.add_noise(scan.grid(), [window.start[0], y, z], row);
            };
            match scan {
                Scan::I16(_) => Scan::I16(fill(scan.grid(), window, &row, |it| {
                    Rounding::Nearest.apply(it) as i16
                })),
                _ => Scan::F64(fill(scan.grid(), window, &row, |it| it)),
            }
        })
    }

    /// Moved with the scan, and then grown or shrunk.
    pub fn region(&self, region: &Region) -> Region {
        let moved = if self.moves() { self.moved(region) } else { region.clone() };
        let grid = region.grid();
        let step = grid.spacing.into_iter().fold(f64::INFINITY, f64::min);
        match (self.growth.abs() / step + self.dither).floor() * step {
            radius if radius == 0.0 || self.growth == 0.0 => moved,
            radius if self.growth > 0.0 => moved.dilated(radius),
            radius => moved.eroded(radius),
        }
    }

    /// Whether a part of `region` would come to lie more than a voxel beyond the edge of the scan.
    pub fn cuts_off(&self, region: &Region) -> bool {
        let (motion, size) = (Motion::of(self, region.grid()), region.grid().size);
        let is_lost = |index: [u32; 3]| {
            let to = motion.forward(index.map(f64::from));
            (0..3).any(|axis| !(-1.0..=size[axis] as f64).contains(&to[axis]))
        };
        region
            .spans()
            .iter()
            .any(|it| is_lost([it.start, it.y, it.z]) || is_lost([it.end - 1, it.y, it.z]))
    }

    /// The voxels that are read to compute those of `window`.
    pub fn source(&self, grid: &Grid, window: Bounds) -> Bounds {
        let motion = Motion::of(self, grid);
        around(grid, window, 2.0, |index| motion.back(index))
    }

    fn moves(&self) -> bool {
        self.shift != [0.0; 3] || self.degrees != 0.0
    }

    /// By Catmull-Rom splines, since linear interpolation would smooth much of the texture away.
    fn row<T: Voxel>(&self, volume: &Volume<T>, [first, y, z]: [usize; 3], row: &mut [f64]) {
        if !self.moves() {
            return row
                .iter_mut()
                .zip(&volume.row(y, z)[first..])
                .for_each(|(to, &it)| *to = it.into());
        }
        let (grid, values) = (volume.grid(), volume.values());
        let (motion, [width, height, depth]) = (Motion::of(self, grid), grid.size);
        let slices = cubic(z as f64 - self.shift[2], depth);
        let slices = Vec::from_iter(slices.into_iter().filter(|tap| tap.1 != 0.0));
        for (x, to) in (first..).zip(row) {
            let from = motion.back([x, y, z].map(|index| index as f64));
            let (xs, ys, mut sums) = (cubic(from[0], width), cubic(from[1], height), [0.0; 4]);
            for &(z, of_slice) in &slices {
                for (y, of_row) in ys {
                    let (row, weight) =
                        (&values[(z * height + y) * width..][..width], of_slice * of_row);
                    sums = std::array::from_fn(|at| sums[at] + weight * row[xs[at].0].into());
                }
            }
            *to = sums.iter().zip(xs).map(|(sum, (_, weight))| sum * weight).sum();
        }
    }

    /// Each row has a stream of its own, which starts at the edge of the scan.
    fn add_noise(&self, grid: &Grid, [first, y, z]: [usize; 3], row: &mut [f64]) {
        if self.noise > 0.0 {
            let mut random = ChaCha8Rng::seed_from_u64(self.seed);
            random.set_stream((z * grid.size[1] + y) as u64);
            let draws = std::iter::repeat_with(|| random.sample::<f64, _>(StandardNormal));
            row.iter_mut().zip(draws.skip(first)).for_each(|(value, it)| *value += self.noise * it);
        }
    }

    /// The voxels that the region fills by half or more, by linear interpolation.
    fn moved(&self, region: &Region) -> Region {
        let (Some(bounds), grid) = (region.bounds(), region.grid()) else { return region.clone() };
        let (motion, labels) = (Motion::of(self, grid), Volume::labelling(*grid, [region]));
        // Edge voxels repeat, so a region that touches a side goes on beyond it, and may turn in.
        let touches =
            (0..2).any(|axis| bounds.start[axis] == 0 || bounds.end[axis] == grid.size[axis]);
        let window = match touches {
            true => Bounds::of(grid),
            false => around(grid, bounds.grown([1; 3], grid), 0.0, |index| motion.forward(index)),
        };
        let is_inside = |index: [usize; 3]| {
            let from = motion.back(index.map(|it| it as f64));
            let [xs, ys, zs] = [0, 1, 2].map(|axis| linear(from[axis], grid.size[axis]));
            let blend = |[low, high]: [Tap; 2], at: &dyn Fn(usize) -> f64| {
                low.1 * at(low.0) + high.1 * at(high.0)
            };
            let label = |x, y, z| f64::from(labels.values()[grid.offset([x, y, z])]);
            blend(zs, &|z| blend(ys, &|y| blend(xs, &|x| label(x, y, z)))) >= 0.5
        };
        Region::of_indices(*grid, window, is_inside)
    }
}

/// The rigid motion, in voxel indices.
struct Motion {
    middle: [f64; 2],
    shift: [f64; 3],
    cosine: f64,
    /// Scaled by the shape of a pixel, for x and for y.
    sines: [f64; 2],
}

impl Motion {
    fn of(perturbation: &Perturbation, grid: &Grid) -> Self {
        let (sine, cosine) = perturbation.degrees.to_radians().sin_cos();
        let aspect = grid.spacing[1] / grid.spacing[0];
        let middle = [0, 1].map(|axis| (grid.size[axis] - 1) as f64 / 2.0);
        Self { middle, shift: perturbation.shift, cosine, sines: [sine * aspect, sine / aspect] }
    }

    fn forward(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let [x, y] = self.turned([x, y], 1.0);
        [x + self.shift[0], y + self.shift[1], z + self.shift[2]]
    }

    fn back(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let [x, y] = self.turned([x - self.shift[0], y - self.shift[1]], -1.0);
        [x, y, z - self.shift[2]]
    }

    fn turned(&self, [x, y]: [f64; 2], way: f64) -> [f64; 2] {
        let (x, y) = (x - self.middle[0], y - self.middle[1]);
        [
            self.middle[0] + self.cosine * x - way * self.sines[0] * y,
            self.middle[1] + self.cosine * y + way * self.sines[1] * x,
        ]
    }
}

/// The voxels within `margin` of where `map` takes a box, or else the nearest ones.
fn around(grid: &Grid, bounds: Bounds, margin: f64, map: impl Fn([f64; 3]) -> [f64; 3]) -> Bounds {
    let corner = |bits: usize| {
        map([0, 1, 2]
            .map(|axis| [bounds.start[axis], bounds.end[axis] - 1][bits >> axis & 1] as f64))
    };
    let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(corner);
    Bounds::from([0, 1, 2].map(|axis| {
        let along = || corners.iter().map(|corner| corner[axis]);
        let index = |at: f64| (at as usize).min(grid.size[axis] - 1);
        let low = along().fold(f64::INFINITY, f64::min) - margin;
        index(low)..index((along().fold(f64::NEG_INFINITY, f64::max) + margin).ceil()) + 1
    }))
}

/// A voxel's index along an axis, and its weight.
type Tap = (usize, f64);

/// The voxel at or below a position, and how far beyond it that is. Edge voxels repeat.
#[inline]
fn below(position: f64, length: usize) -> (usize, f64) {
    let position = position.clamp(0.0, (length - 1) as f64);
    let index = position as u32;
    (index as usize, position - f64::from(index))
}

#[inline]
fn linear(position: f64, length: usize) -> [Tap; 2] {
    let (index, part) = below(position, length);
    [(index, 1.0 - part), ((index + 1).min(length - 1), part)]
}

#[inline]
fn cubic(position: f64, length: usize) -> [Tap; 4] {
    let (index, t) = below(position, length);
    let rest = 1.0 - t;
    let weights = [
        -0.5 * t * rest * rest,
        1.0 + t * t * (1.5 * t - 2.5),
        1.0 + rest * rest * (1.5 * rest - 2.5),
        -0.5 * t * t * rest,
    ];
    std::array::from_fn(|at| ((index + at).saturating_sub(1).min(length - 1), weights[at]))
}

fn fill<T: Zeroable + Send>(
    grid: &Grid,
    window: Bounds,
    row: &(dyn Fn(usize, usize, &mut [f64]) + Sync),
    convert: impl Fn(f64) -> T + Sync,
) -> Volume<T> {
    Volume::from_rows(*grid, window, |y, z, out| {
        let mut values = vec![0.0; out.len()];
        row(y, z, &mut values);
        out.iter_mut().zip(values).for_each(|(to, value)| *to = convert(value));
    })
}

#[cfg(test)]
mod tests;
