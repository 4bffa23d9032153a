//! An image's values in a region, and passes over them whose sums have a fixed order.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use super::Error;
use super::layout::Layout;
use crate::image::filter::Rows;
use crate::image::{Region, Span, Voxel, prefetch};

/// Fewer chunks are not worth a task.
pub const CHUNKS_PER_TASK: usize = 64;

pub struct Samples<'a> {
    pub layout: &'a Layout<'a>,
    pub rows: Rows<'a>,
}

/// Eight independent running results, so that a vector of any width gives the same bits.
const LANES: usize = 8;

impl Samples<'_> {
    /// The least and the greatest value.
    pub fn range(&self) -> Result<(f64, f64), Error> {
        let ranges = self.map_chunks(|values| {
            dispatch!(self.layout.simd, simd => {
                let (mut low, mut high) = (f64x8::splat(simd, values[0]), f64x8::splat(simd, values[0]));
                // Stays 0 unless a value is NaN or infinite.
                let mut zero = f64x8::splat(simd, 0.0);
                let (vectors, rest) = values.as_chunks::<LANES>();
                let last = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&values[0]));
                for &vector in vectors.iter().chain([&last]) {
                    let vector = f64x8::simd_from(simd, vector);
                    (low, high, zero) = (low.min(vector), high.max(vector), zero + vector * 0.0);
                }
                zero.iter().all(|&zero| zero == 0.0).then_some((low.reduce_min(), high.reduce_max()))
            })
        });
        let join =
            |a: Option<(f64, f64)>, b: Option<(f64, f64)>| Some((a?.0.min(b?.0), a?.1.max(b?.1)));
        let (low, high) = ranges.into_iter().reduce(join).flatten().ok_or(Error::NotFinite)?;
        // Which zero a minimum keeps varies between processors.
        Ok((low + 0.0, high + 0.0))
    }

    /// The sum of each of `terms` over the values.
    pub fn sums<const N: usize>(&self, terms: impl Fn(f64) -> [f64; N] + Sync + Copy) -> [f64; N] {
        let chunks = self
            .map_chunks(|values| dispatch!(self.layout.simd, simd => sums(simd, values, terms)));
        std::array::from_fn(|term| chunks.iter().map(|sums| sums[term]).sum())
    }

    /// The mean and the variance, which divides by the count.
    pub fn mean_and_variance(&self) -> (f64, f64) {
        let count = self.layout.voxel_count as f64;
        let mean = self.sums(|value| [value])[0] / count;
        (mean, self.sums(move |value| [(value - mean) * (value - mean)])[0] / count)
    }

    /// The voxels whose value lies within the limits, both included.
    pub fn within(&self, [low, high]: [f64; 2]) -> Region {
        let inside = |value: &f64| (low <= *value) & (*value <= high);
        let parts = self.map_spans(|mut span, values, kept: &mut Vec<Span>| {
            for run in values.chunk_by(|a, b| inside(a) == inside(b)) {
                span.end = span.start + run.len() as u32;
                if inside(&run[0]) {
                    kept.push(span);
                }
                span.start = span.end;
            }
        });
        Region::from_spans(*self.layout.region.grid(), parts.concat())
    }

    /// Shows each span with its values to `visit`, which keeps one result for each chunk.
    pub fn map_spans<R: Default + Send>(
        &self,
        visit: impl Fn(Span, &[f64], &mut R) + Sync,
    ) -> Vec<R> {
        let chunks = self.layout.chunks.par_iter().with_min_len(CHUNKS_PER_TASK);
        let results = chunks.map_init(Vec::new, |buffer, chunk| {
            let (mut values, mut result) = (self.load(chunk, buffer), R::default());
            for &span in &self.layout.region.spans()[chunk.clone()] {
                let row = values.split_off(..span.voxel_count()).expect("one value a voxel");
                visit(span, row, &mut result);
            }
            result
        });
        results.collect()
    }

    fn map_chunks<R: Send>(&self, map: impl Fn(&[f64]) -> R + Sync) -> Vec<R> {
        let chunks = self.layout.chunks.par_iter().with_min_len(CHUNKS_PER_TASK);
        chunks.map_init(Vec::new, |buffer, chunk| map(self.load(chunk, buffer))).collect()
    }

    /// The values in a run of spans.
    pub fn load<'b>(&self, spans: &Range<usize>, buffer: &'b mut Vec<f64>) -> &'b [f64] {
        load(self.layout.simd, &self.rows, spans, buffer)
    }
}

pub fn load<'b>(
    simd: Level,
    rows: &Rows,
    spans: &Range<usize>,
    buffer: &'b mut Vec<f64>,
) -> &'b [f64] {
    dispatch!(simd, _ => match rows {
        Rows::I16(rows) => widen(rows, spans, buffer),
        Rows::F32(rows) => widen(rows, spans, buffer),
        Rows::F64(rows) => widen(rows, spans, buffer),
    })
}

#[inline(always)]
fn widen<'b, T: Voxel>(rows: &[&[T]], spans: &Range<usize>, buffer: &'b mut Vec<f64>) -> &'b [f64] {
    let count = rows[spans.clone()].iter().map(|row| row.len()).sum();
    buffer.resize(buffer.len().max(count), 0.0);
    let mut filled = 0;
    for index in spans.clone() {
        if let Some(soon) = rows.get(index + 6) {
            (0..soon.len()).step_by(64 / size_of::<T>()).for_each(|start| prefetch(soon, start));
        }
        let row = rows[index];
        for (to, &from) in buffer[filled..].iter_mut().zip(row) {
            *to = from.into();
        }
        filled += row.len();
    }
    &buffer[..count]
}

#[inline(always)]
fn sums<S: Simd, const N: usize>(
    simd: S,
    values: &[f64],
    terms: impl Fn(f64) -> [f64; N],
) -> [f64; N] {
    let mut sums = [f64x8::splat(simd, 0.0); N];
    let (vectors, rest) = values.as_chunks::<LANES>();
    for vector in vectors {
        let mut lanes = [[0.0; LANES]; N];
        for lane in 0..LANES {
            for (lanes, term) in lanes.iter_mut().zip(terms(vector[lane])) {
                lanes[lane] = term;
            }
        }
        for (sum, lanes) in sums.iter_mut().zip(lanes) {
            *sum += f64x8::simd_from(simd, lanes);
        }
    }
    std::array::from_fn(|term| {
        sums[term].iter().sum::<f64>() + rest.iter().map(|&value| terms(value)[term]).sum::<f64>()
    })
}
