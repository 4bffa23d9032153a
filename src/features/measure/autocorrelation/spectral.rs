//! The sums over all pairs by Parseval's theorem, on a grid padded to twice the region's box.
//!
//! That grid would take gigabytes for a lung, so it never exists. The transform along x is summed
//! directly over the region's spans, a few frequencies at a time, and each frequency then leaves
//! one plane for the FFT.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;
use realfft::{RealFftPlanner, RealToComplex};
use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};

use super::Sums;
use crate::features::layout::Layout;
use crate::image::filter::quick_length;

/// Frequencies along x that are summed together, and columns that are transformed together.
const BATCH: usize = 8;
/// The weights are transformed along x in several passes if they would take more values than this.
const MOST_WEIGHTS: usize = 20 << 20;
/// Batches that are under way at once. For a lung, each takes some 50 MB.
const MOST_LANES: usize = 8;

/// `values` has one entry for each voxel, and a mean of 0.
pub fn sums(layout: &Layout, values: &[f64]) -> Sums {
    let size = layout.bounds.size();
    let lengths = size.map(|size| 2 * quick_length(size));
    let (mut complex, mut real) = (FftPlanner::new(), RealFftPlanner::new());
    let transform = Transform {
        layout,
        values,
        size,
        lengths,
        ffts: [1, 2].map(|axis| complex.plan_fft_forward(lengths[axis])),
        cosines: lengths.map(|length| real.plan_fft_forward(length)),
    };
    // The other half of the frequencies mirrors these.
    let frequencies = lengths[0] / 2 + 1;
    let passes = (frequencies * size[1] * size[2]).div_ceil(MOST_WEIGHTS);
    let per_pass = frequencies.div_ceil(passes).next_multiple_of(BATCH);
    // Each lane keeps its memory, since fresh pages cost as much as filling them.
    let lanes = rayon::current_num_threads().min(MOST_LANES);
    let mut memories: Vec<Memory> = std::iter::repeat_with(Memory::default).take(lanes).collect();
    let (mut planes, mut weights) = (Vec::new(), Vec::new());
    for first in (0..frequencies).step_by(per_pass) {
        let pass = first..frequencies.min(first + per_pass);
        transform.weights_along_x(&pass, &mut weights);
        planes.par_extend(memories.par_iter_mut().enumerate().flat_map_iter(|(lane, memory)| {
            let mut planes = Vec::new();
            for batch in pass.clone().step_by(BATCH).skip(lane).step_by(lanes) {
                transform.fields_along_x(batch, &mut memory.fields);
                for frequency in batch..pass.end.min(batch + BATCH) {
                    let rows = weights.chunks(size[1]).skip(frequency - first).step_by(pass.len());
                    transform.weights_in_plane(rows, memory);
                    planes.push((frequency, transform.sum_plane(frequency - batch, memory)));
                }
            }
            planes
        }));
    }
    planes.sort_by_key(|&(frequency, _)| frequency);
    let sides = |frequency| if frequency == 0 || frequency == frequencies - 1 { 1.0 } else { 2.0 };
    let total = [0, 1, 2].map(|which| {
        planes.iter().map(|&(frequency, sums)| sides(frequency) * sums[which]).sum::<f64>()
    });
    total.map(|sum| sum / lengths.iter().product::<usize>() as f64)
}

struct Transform<'a> {
    layout: &'a Layout<'a>,
    values: &'a [f64],
    size: [usize; 3],
    lengths: [usize; 3],
    /// Along y and z.
    ffts: [Arc<dyn Fft<f64>>; 2],
    cosines: [Arc<dyn RealToComplex<f64>>; 3],
}

/// The three fields are 1, the value and its square inside the region, and 0 outside.
#[derive(Default)]
struct Memory {
    /// After the transform along x: by frequency, field, z and y.
    fields: Vec<Complex64>,
    /// After that along y too: by field, z and frequency.
    rows: Vec<Complex64>,
    columns: Vec<Complex64>,
    scratch: Vec<Complex64>,
    /// By the frequencies along y and z, up to the middle ones.
    weights: Vec<f64>,
}

impl Transform<'_> {
    /// Fills `weights` by z, frequency and y.
    fn weights_along_x(&self, frequencies: &Range<usize>, weights: &mut Vec<f64>) {
        let ([width, height, depth], [sx, sy, sz]) = (self.size, self.layout.region.grid().spacing);
        weights.resize(depth * frequencies.len() * height, 0.0);
        weights.par_chunks_mut(frequencies.len() * height).enumerate().for_each(|(z, weights)| {
            let mut cosine = Cosine::new(&*self.cosines[0]);
            let squares: Vec<_> = (0..width).map(|x| (x as f64 * sx).powi(2)).collect();
            let mut line = vec![0.0; width];
            for y in 0..height {
                let across = (y as f64 * sy).powi(2) + (z as f64 * sz).powi(2);
                dispatch!(self.layout.simd, _ => for (weight, square) in line.iter_mut().zip(&squares) {
                    *weight = (square + across).sqrt().recip();
                });
                if (y, z) == (0, 0) {
                    line[0] = 0.0;
                }
                let spectrum = cosine.of(&line).skip(frequencies.start);
                weights[y..].iter_mut().step_by(height).zip(spectrum).for_each(|(out, weight)| *out = weight);
            }
        });
    }

    /// Finishes the transform of one frequency's weights, given their rows along y.
    fn weights_in_plane<'w>(&self, rows: impl Iterator<Item = &'w [f64]>, memory: &mut Memory) {
        let stride = self.lengths[2] / 2 + 1;
        memory.weights.resize((self.lengths[1] / 2 + 1) * stride, 0.0);
        let [mut along_y, mut along_z] = [1, 2].map(|axis| Cosine::new(&*self.cosines[axis]));
        for (z, row) in rows.enumerate() {
            let column = memory.weights[z..].iter_mut().step_by(stride);
            column.zip(along_y.of(row)).for_each(|(out, weight)| *out = weight);
        }
        for row in memory.weights.chunks_mut(stride) {
            let spectrum = along_z.of(&row[..self.size[2]]);
            row.iter_mut().zip(spectrum).for_each(|(out, weight)| *out = weight);
        }
    }

    /// Transforms the fields at the frequencies from `first` on.
    fn fields_along_x(&self, first: usize, fields: &mut Vec<Complex64>) {
        let ([width, height, depth], start) = (self.size, self.layout.bounds.start);
        // Rows outside the region are never written, so they stay 0 from one batch to the next.
        fields.resize(BATCH * 3 * depth * height, Complex64::ZERO);
        let length = self.lengths[0];
        let turns: Vec<_> =
            (0..length).map(|step| (-TAU * step as f64 / length as f64).sin_cos()).collect();
        dispatch!(self.layout.simd, simd => {
            let zero = f64x8::splat(simd, 0.0);
            let (mut waves, mut before) = (Vec::with_capacity(width), vec![[zero; 2]]);
            for x in 0..width {
                let turn = |lane: usize| turns[(first + lane) * x % length];
                let wave = [f64x8::from_fn(simd, |lane| turn(lane).1), f64x8::from_fn(simd, |lane| turn(lane).0)];
                waves.push(wave);
                before.push([before[x][0] + wave[0], before[x][1] + wave[1]]);
            }
            let mut values = self.values;
            for spans in self.layout.region.spans().chunk_by(|a, b| (a.z, a.y) == (b.z, b.y)) {
                let mut sums = [[zero; 2]; 3];
                for span in spans {
                    let (from, to) = (span.start as usize - start[0], span.end as usize - start[0]);
                    let row = values.split_off(..to - from).expect("one value a voxel");
                    sums[0][0] += before[to][0] - before[from][0];
                    sums[0][1] += before[to][1] - before[from][1];
                    for (wave, &value) in waves[from..to].iter().zip(row) {
                        let (real, imaginary) = (wave[0] * value, wave[1] * value);
                        sums[1] = [sums[1][0] + real, sums[1][1] + imaginary];
                        sums[2] = [sums[2][0] + real * value, sums[2][1] + imaginary * value];
                    }
                }
                let row = (spans[0].z as usize - start[2]) * height + spans[0].y as usize - start[1];
                for (field, [real, imaginary]) in sums.into_iter().enumerate() {
                    for (lane, (&real, &imaginary)) in real.iter().zip(imaginary.iter()).enumerate() {
                        fields[(3 * lane + field) * depth * height + row] = Complex64::new(real, imaginary);
                    }
                }
            }
        });
    }

    /// The share of the sums that one frequency of the batch has.
    fn sum_plane(&self, lane: usize, memory: &mut Memory) -> Sums {
        let ([_, height, depth], [_, long, deep]) = (self.size, self.lengths);
        let Memory { fields, rows, columns, scratch, weights } = memory;
        let needed = self.ffts.iter().map(|fft| fft.get_inplace_scratch_len());
        scratch.resize(needed.max().unwrap_or(0), Complex64::ZERO);
        rows.resize(3 * depth * long, Complex64::ZERO);
        columns.resize(3 * BATCH * deep, Complex64::ZERO);
        for (row, from) in
            rows.chunks_mut(long).zip(fields[3 * lane * depth * height..].chunks(height))
        {
            row[..height].copy_from_slice(from);
            row[height..].fill(Complex64::ZERO);
            self.ffts[0].process_with_scratch(row, scratch);
        }

        let mut total = [0.0; 3];
        for first in (0..long).step_by(BATCH) {
            let count = BATCH.min(long - first);
            // By column, field and z.
            let columns = &mut columns[..count * 3 * deep];
            columns.chunks_mut(deep).for_each(|column| column[depth..].fill(Complex64::ZERO));
            for (field, rows) in rows.chunks(depth * long).enumerate() {
                for (z, row) in rows.chunks(long).enumerate() {
                    for (column, &value) in row[first..first + count].iter().enumerate() {
                        columns[(3 * column + field) * deep + z] = value;
                    }
                }
            }
            self.ffts[1].process_with_scratch(columns, scratch);
            for (y, column) in (first..).zip(columns.chunks(3 * deep)) {
                let weights = &weights[y.min(long - y) * (deep / 2 + 1)..][..=deep / 2];
                let (ones, values, squares) =
                    (&column[..deep], &column[deep..2 * deep], &column[2 * deep..]);
                let mut sums = [Complex64::ZERO; 3];
                for (z, ((one, value), square)) in ones.iter().zip(values).zip(squares).enumerate()
                {
                    // Real and imaginary parts are summed side by side.
                    let weight = weights[z.min(deep - z)];
                    let product = |a: &Complex64, b: &Complex64| {
                        Complex64::new(a.re * b.re, a.im * b.im) * weight
                    };
                    sums = [
                        sums[0] + product(one, one),
                        sums[1] + product(value, value),
                        sums[2] + product(one, square),
                    ];
                }
                total = [0, 1, 2].map(|which| total[which] + sums[which].re + sums[which].im);
            }
        }
        total
    }
}

/// The transform of a sequence that is symmetric about its first value, which is real.
struct Cosine<'a> {
    fft: &'a dyn RealToComplex<f64>,
    input: Vec<f64>,
    output: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl<'a> Cosine<'a> {
    fn new(fft: &'a dyn RealToComplex<f64>) -> Self {
        Self {
            fft,
            input: fft.make_input_vec(),
            output: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
        }
    }

    fn of(&mut self, half: &[f64]) -> impl Iterator<Item = f64> + use<'_> {
        self.input.fill(0.0);
        self.input[..half.len()].copy_from_slice(half);
        // The mirror image would add the conjugate, but not the first value again.
        let first = self.input[0];
        let done =
            self.fft.process_with_scratch(&mut self.input, &mut self.output, &mut self.scratch);
        done.expect("the buffers were made for this transform");
        self.output.iter().map(move |value| 2.0 * value.re - first)
    }
}
