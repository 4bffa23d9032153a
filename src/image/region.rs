//! Sets of voxels.

use rayon::prelude::*;

use super::{Bounds, Grid, Volume};

/// The voxels `start..end` of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub z: u32,
    pub y: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn voxel_count(&self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds {
            start: [self.start, self.y, self.z].map(|index| index as usize),
            end: [self.end, self.y + 1, self.z + 1].map(|index| index as usize),
        }
    }

    /// The place of these voxels in the values of a volume on `grid`.
    pub fn offsets(&self, grid: &Grid) -> std::ops::Range<usize> {
        let first = grid.offset([self.start as usize, self.y as usize, self.z as usize]);
        first..first + self.voxel_count()
    }
}

/// A set of voxels of a grid. Its spans are sorted and never touch, so equal sets are equal values.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    grid: Grid,
    spans: Vec<Span>,
}

impl Region {
    pub fn empty(grid: Grid) -> Self {
        Self { grid, spans: Vec::new() }
    }

    /// The spans may come in any order, and may overlap.
    pub fn from_spans(grid: Grid, mut spans: Vec<Span>) -> Self {
        spans.retain(|span| span.start < span.end);
        spans.sort();
        spans.dedup_by(|next, kept| {
            let joins = (next.z, next.y) == (kept.z, kept.y) && next.start <= kept.end;
            if joins {
                kept.end = kept.end.max(next.end);
            }
            joins
        });
        Self { grid, spans }
    }

    /// The voxels whose value passes `inside`.
    pub fn of<T: Copy + Sync>(volume: &Volume<T>, inside: impl Fn(T) -> bool + Sync) -> Self {
        let grid = *volume.grid();
        let [width, height, _] = grid.size;
        let slices = volume.values().par_chunks(width * height).enumerate();
        let spans = slices.flat_map_iter(|(z, slice)| {
            let mut spans = Vec::new();
            for (y, row) in slice.chunks(width).enumerate() {
                let mut end = 0;
                while let Some(gap) = row[end..].iter().position(|&value| inside(value)) {
                    let start = end + gap;
                    end = start + row[start..].iter().take_while(|&&value| inside(value)).count();
                    let [z, y, start, end] = [z, y, start, end].map(|index| index as u32);
                    spans.push(Span { z, y, start, end });
                }
            }
            spans
        });
        Self { grid, spans: spans.collect() }
    }

    /// The voxels of `window` whose index passes `inside`.
    pub(super) fn of_indices(
        grid: Grid,
        window: Bounds,
        inside: impl Fn([usize; 3]) -> bool + Sync,
    ) -> Self {
        let slices = window.along(2).into_par_iter().flat_map_iter(|z| {
            let mut spans: Vec<Span> = Vec::new();
            for y in window.along(1) {
                for x in window.along(0).filter(|&x| inside([x, y, z])) {
                    let [x, y, z] = [x, y, z].map(|index| index as u32);
                    match spans.last_mut() {
                        Some(last) if (last.y, last.end) == (y, x) => last.end += 1,
                        _ => spans.push(Span { z, y, start: x, end: x + 1 }),
                    }
                }
            }
            spans
        });
        Self { grid, spans: slices.collect() }
    }

    /// Every voxel that lies in one of `regions`, which share `grid`.
    pub fn union<'a>(grid: Grid, regions: impl IntoIterator<Item = &'a Self>) -> Self {
        let spans = regions.into_iter().flat_map(|region| region.spans.iter().copied());
        Self::from_spans(grid, spans.collect())
    }

    /// The same voxel indices on another grid.
    pub fn with_grid(self, grid: Grid) -> Self {
        Self { grid, ..self }
    }

    /// On `grid`, with `by` added to every index. No voxel may leave that grid.
    pub fn shifted(&self, grid: Grid, by: [isize; 3]) -> Self {
        let add = |index: u32, axis: usize| index.saturating_add_signed(by[axis] as i32);
        let spans = self.spans.iter().map(|span| Span {
            z: add(span.z, 2),
            y: add(span.y, 1),
            start: add(span.start, 0),
            end: add(span.end, 0),
        });
        Self::from_spans(grid, spans.collect())
    }

    /// On `grid`, a box around the region whose first voxel is `corner`.
    pub fn cropped(&self, grid: Grid, corner: [usize; 3]) -> Self {
        self.shifted(grid, corner.map(|index| -(index as isize)))
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Where the spans of slice `z` lie among [`Self::spans`].
    pub fn slice(&self, z: usize) -> std::ops::Range<usize> {
        let before = |z: usize| self.spans.partition_point(|span| (span.z as usize) < z);
        before(z)..before(z + 1)
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn voxel_count(&self) -> usize {
        self.spans.iter().map(Span::voxel_count).sum()
    }

    pub fn millilitres(&self) -> f64 {
        self.voxel_count() as f64 * self.grid.voxel_volume() / 1000.0
    }

    /// The number of voxels in each layer of the grid across a voxel axis.
    pub fn profile(&self, axis: usize) -> Vec<usize> {
        let mut counts = vec![0; self.grid.size[axis]];
        for span in &self.spans {
            let Bounds { start, end } = span.bounds();
            let each = if axis == 0 { 1 } else { span.voxel_count() };
            counts[start[axis]..end[axis]].iter_mut().for_each(|count| *count += each);
        }
        counts
    }

    /// The smallest box around the region, unless it is empty.
    pub fn bounds(&self) -> Option<Bounds> {
        self.spans.iter().map(Span::bounds).reduce(Bounds::union)
    }
}

impl Volume<u8> {
    /// A label map: 1 in the first region, 2 in the second and so on, and 0 elsewhere.
    pub fn labelling<'a>(grid: Grid, regions: impl IntoIterator<Item = &'a Region>) -> Self {
        let mut labels = vec![0; grid.voxel_count()];
        for (label, region) in (1..=u8::MAX).zip(regions) {
            for span in region.spans() {
                labels[span.offsets(&grid)].fill(label);
            }
        }
        Self::new(grid, labels)
    }
}
