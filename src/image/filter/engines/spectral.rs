//! Filters that are defined on the spectrum of the whole padded scan.
//!
//! Columns along z are transformed first, two real ones as one complex one. Each of the planes that
//! this gives is then padded, filtered and transformed back by itself. Slices that are filtered one by
//! one take the place of those planes, in pairs.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::LANES;
use super::fft::{Fft, Fft2, Lanes, Plane, Scratch, quick_length};
use crate::image::filter::response::pieces;
use crate::image::filter::{Input, Response};
use crate::image::{Bounds, Grid, Padding, Region, Scan};
use crate::with_volume;

pub struct Spectral {
    padding: Padding,
    by_slice: bool,
    scan: [usize; 3],
    /// The size of the transform, which is 1 along z if slices are filtered one by one.
    pub size: [usize; 3],
}

/// A filter's real gains along the row of the spectrum at some y and z.
pub type Gains<'a> = dyn Fn([usize; 2], &mut [f32]) + Sync + 'a;

/// The real and then the imaginary parts of one row.
type Row<'a> = &'a mut [f32];

impl Spectral {
    /// At least `margin` voxels of padding are added on each side, unless it is periodic.
    pub fn new(grid: &Grid, padding: Padding, by_slice: bool, margin: [usize; 3]) -> Self {
        let size = [0, 1, 2].map(|axis| match padding {
            _ if by_slice && axis == 2 => 1,
            Padding::Periodic => grid.size[axis],
            _ => quick_length(grid.size[axis] + 2 * margin[axis].min(2 * grid.size[axis])),
        });
        Self { padding, by_slice, scan: grid.size, size }
    }

    pub fn working_bytes(&self, region: &Region) -> usize {
        (region.voxel_count() + self.scan[1] * self.planes() * 2 * self.stride()) * size_of::<f32>()
    }

    /// The gains are multiplied by -i, `quarter_turns` times, and must then give a real image.
    pub fn apply<'a>(
        &self,
        input: Input<'a>,
        gains: &Gains,
        quarter_turns: usize,
        memory: &'a mut [f64],
    ) -> Response<'a> {
        let mut bounds = input.region.bounds().expect("the region is not empty");
        // Two columns share a transform and its rounding, so the pairs must not move with the region.
        bounds.start[0] -= bounds.start[0] % (2 * LANES);
        bounds.end[0] = bounds.end[0].next_multiple_of(2 * LANES).min(self.scan[0]);
        let memory: &mut [f32] = bytemuck::cast_slice_mut(memory);
        let (values, spectrum) = memory.split_at_mut(input.region.voxel_count());
        let (stride, fft) = (self.stride(), Fft::new(input.simd, self.size[2]));
        let sheet = self.planes() * 2 * stride;
        let spectrum = &mut spectrum[..self.scan[1] * sheet];
        spectrum.par_chunks_mut(sheet).enumerate().for_each(|(y, sheet)| match self.by_slice {
            true => self.load_slices(input.scan, bounds, y, sheet),
            false => self.forward(input.scan, &fft, y, sheet),
        });

        let mut planes: Vec<Vec<Row>> = (0..self.planes()).map(|_| Vec::new()).collect();
        for (index, row) in spectrum.chunks_mut(2 * stride).enumerate() {
            planes[index % self.planes()].push(row);
        }
        let needed = if self.by_slice {
            bounds.start[2] / 2..bounds.end[2].div_ceil(2)
        } else {
            0..planes.len()
        };
        let fft2 = Fft2::new(input.simd, [self.size[0], self.size[1]]);
        planes[needed].par_iter_mut().enumerate().for_each_init(
            Default::default,
            |(plane, scratch), (z, rows)| {
                let z = if self.by_slice { 0 } else { z };
                self.transform(&fft2, rows, plane, scratch);
                self.multiply(input, plane, z, gains, quarter_turns);
                self.restore(&fft2, plane, scratch, bounds, rows);
            },
        );

        pieces(input.region, values, |span| span.y).into_par_iter().for_each(|piece| {
            let (sheet, inverse) =
                (&spectrum[piece.bounds.start[1] * sheet..][..sheet], &mut Vec::new());
            let slices =
                if self.by_slice { sheet } else { self.inverse(&fft, sheet, bounds, inverse) };
            for (span, row) in piece.rows {
                let first = span.z as usize * stride + span.start as usize - bounds.start[0];
                row.copy_from_slice(&slices[first..][..row.len()]);
            }
        });
        Response::F32(input.region, values)
    }

    /// The length of a stored row.
    fn stride(&self) -> usize {
        self.scan[0].next_multiple_of(2 * LANES)
    }

    fn planes(&self) -> usize {
        if self.by_slice { self.scan[2].div_ceil(2) } else { self.size[2] / 2 + 1 }
    }

    /// The voxel at an index of the transform. The padding before the scan wraps around to the end.
    fn source(&self, axis: usize, index: usize) -> Option<usize> {
        let wraps = index >= (self.scan[axis] + self.size[axis]).div_ceil(2);
        let index = index as isize - if wraps { self.size[axis] as isize } else { 0 };
        self.padding.source(index, self.scan[axis])
    }

    /// Fills `sheet` with the rows at `y` of the slices of `bounds`, and of those paired with them.
    fn load_slices(&self, scan: &Scan, bounds: Bounds, y: usize, sheet: &mut [f32]) {
        let stride = self.stride();
        let partners = [bounds.start[2] & !1, (bounds.end[2] - 1) | 1];
        for z in bounds.along(2).chain(partners) {
            load(scan, y, (z < self.scan[2]).then_some(z), &mut sheet[z * stride..][..stride]);
        }
    }

    /// Fills `sheet` with the lower half of the spectrum of each column at `y`.
    fn forward(&self, scan: &Scan, fft: &Fft, y: usize, sheet: &mut [f32]) {
        let (stride, depth) = (self.stride(), self.size[2]);
        for z in 0..depth {
            load(scan, y, self.source(2, z), &mut sheet[z * stride..][..stride]);
        }
        let (vectors, stride) = (sheet.as_chunks_mut::<LANES>().0, stride / LANES);
        let (mut line, mut spare) = (Vec::new(), Vec::new());
        for x in (0..stride).step_by(2) {
            line.clear();
            line.extend(
                (0..depth).map(|z| Lanes {
                    re: vectors[z * stride + x],
                    im: vectors[z * stride + x + 1],
                }),
            );
            let both = fft.run(&mut line, &mut spare);
            for z in 0..self.planes() {
                let (up, down) = (&both[z], &both[(depth - z) % depth]);
                let (re, im) = (2 * z * stride + x, (2 * z + 1) * stride + x);
                [vectors[re], vectors[re + 1]] =
                    [mix(up.re, 1.0, down.re, 0.5), mix(up.im, 1.0, down.im, 0.5)];
                [vectors[im], vectors[im + 1]] =
                    [mix(up.im, -1.0, down.im, 0.5), mix(down.re, -1.0, up.re, 0.5)];
            }
        }
    }

    /// The rows of all slices at one y, from the lower half of their spectrum.
    fn inverse<'a>(
        &self,
        fft: &Fft,
        sheet: &[f32],
        bounds: Bounds,
        slices: &'a mut Vec<f32>,
    ) -> &'a [f32] {
        slices.resize(self.stride() * bounds.end[2], 0.0);
        let (vectors, stride, depth) =
            (sheet.as_chunks::<LANES>().0, self.stride() / LANES, self.size[2]);
        let (mut line, mut spare) = (Vec::new(), Vec::new());
        for x in (0..bounds.size()[0].div_ceil(LANES)).step_by(2) {
            line.clear();
            line.extend((0..depth).map(|z| {
                // Going through the frequencies backward makes the forward transform the inverse.
                let (z, sign) = if z < self.planes() { (z, -1.0) } else { (depth - z, 1.0) };
                let (re, im) =
                    (&vectors[2 * z * stride + x..], &vectors[(2 * z + 1) * stride + x..]);
                // These frequencies are their own mirror images, so any imaginary part is rounding.
                let sign = if 2 * z % depth == 0 { 0.0 } else { sign };
                Lanes { re: mix(re[0], -sign, im[1], 1.0), im: mix(re[1], sign, im[0], 1.0) }
            }));
            let both = fft.run(&mut line, &mut spare);
            for z in bounds.along(2) {
                let to = &mut slices.as_chunks_mut().0[z * stride + x..];
                [to[0], to[1]] = [both[z].re, both[z].im];
            }
        }
        slices
    }

    /// Fills `plane` with the spectrum of `rows` and their padding.
    fn transform(&self, fft: &Fft2, rows: &[Row], plane: &mut Plane, scratch: &mut Scratch) {
        let [width, height, _] = self.size;
        plane.resize(width, height);
        let beyond = Vec::from_iter((self.scan[0]..width).map(|x| self.source(0, x)));
        let mut parts = [(); 2].map(|()| vec![0.0; width.next_multiple_of(LANES)]);
        for y in 0..height {
            for (index, part) in parts.iter_mut().enumerate() {
                let Some(y) = self.source(1, y) else {
                    part.fill(0.0);
                    continue;
                };
                let from = &rows[y][index * self.stride()..][..self.scan[0]];
                let (inside, outside) = part.split_at_mut(from.len());
                inside.copy_from_slice(from);
                outside
                    .iter_mut()
                    .zip(&beyond)
                    .for_each(|(to, x)| *to = x.map_or(0.0, |x| from[x]));
            }
            plane.set_row(y, &parts[0], &parts[1]);
        }
        fft.run(plane, [0..width, 0..height], scratch);
    }

    /// Leaves the conjugate of the product, ready for the way back.
    fn multiply(
        &self,
        input: Input,
        plane: &mut Plane,
        z: usize,
        gains: &Gains,
        quarter_turns: usize,
    ) {
        let scale = (self.size.iter().product::<usize>() as f32).recip();
        let (cosine, sine) =
            [(scale, 0.0), (0.0, -scale), (-scale, 0.0), (0.0, scale)][quarter_turns % 4];
        let mut row = vec![0.0; plane.width.next_multiple_of(LANES)];
        for y in 0..plane.height {
            gains([y, z], &mut row[..plane.width]);
            let lanes = plane.strips[y..].iter_mut().step_by(plane.height);
            dispatch!(input.simd, _ => for (value, gains) in lanes.zip(row.as_chunks::<LANES>().0) {
                for ((re, im), gain) in value.re.iter_mut().zip(&mut value.im).zip(gains) {
                    (*re, *im) = (gain * (*re * cosine - *im * sine), -gain * (*re * sine + *im * cosine));
                }
            });
        }
    }

    /// Writes the columns of `bounds` to the start of each of its rows.
    fn restore(
        &self,
        fft: &Fft2,
        plane: &mut Plane,
        scratch: &mut Scratch,
        bounds: Bounds,
        rows: &mut [Row],
    ) {
        fft.run(plane, [bounds.along(0), bounds.along(1)], scratch);
        for (y, row) in rows[bounds.along(1)].iter_mut().enumerate() {
            let (re, im) = row.as_chunks_mut().0.split_at_mut(self.stride() / LANES);
            let mut values = plane.row(y);
            for (re, im) in re.iter_mut().zip(im).take(plane.width.div_ceil(LANES) + 1) {
                let value = values.next().copied().unwrap_or_default();
                (*re, *im) = (value.re, value.im.map(|part| -part));
            }
        }
    }
}

#[inline(always)]
fn mix(a: [f32; LANES], sign: f32, b: [f32; LANES], scale: f32) -> [f32; LANES] {
    std::array::from_fn(|lane| (a[lane] + sign * b[lane]) * scale)
}

/// A row of the scan, if there is one, and zeros after it.
fn load(scan: &Scan, y: usize, z: Option<usize>, to: &mut [f32]) {
    fn narrow<T: Copy + Into<f64>>(from: &[T], to: &mut [f32]) {
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = from.into() as f32);
    }
    to.fill(0.0);
    if let Some(z) = z {
        with_volume!(scan, volume => narrow(volume.row(y, z), to));
    }
}
