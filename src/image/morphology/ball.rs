//! Dilation, erosion and closing by a ball, exact in Euclidean distance and 64 voxels at a time.

use crate::image::{Bounds, Grid, Region, Span};

impl Region {
    /// The voxels whose centre lies within `radius` of one of the region's.
    pub fn dilated(&self, radius: f64) -> Self {
        let Some(bounds) = self.bounds() else { return self.clone() };
        let ball = Ball::new(self.grid(), radius);
        let dilated = Bits::new(self, bounds, ball.reach).dilated(&ball);
        dilated.region(self.grid(), bounds.grown(ball.reach, self.grid()))
    }

    /// The voxels further than `radius` from the background. The edge of the grid does not erode.
    pub fn eroded(&self, radius: f64) -> Self {
        self.without(&self.surroundings([1; 3]).dilated(radius))
    }

    /// The region with every gap that a ball of `radius` cannot enter.
    pub fn closed(&self, radius: f64) -> Self {
        let Some(bounds) = self.bounds() else { return self.clone() };
        let ball = Ball::new(self.grid(), radius);
        let far = Bits::new(self, bounds, ball.reach).dilated(&ball).inverted();
        far.dilated(&ball).inverted().region(self.grid(), bounds)
    }
}

struct Ball {
    /// In voxels from the centre, along each axis.
    reach: [usize; 3],
    /// The half-width, `dy` and `dz` of each row, narrowest first.
    rows: Vec<(usize, isize, isize)>,
}

impl Ball {
    fn new(grid: &Grid, radius: f64) -> Self {
        let [sx, sy, sz] = grid.spacing;
        // The slack keeps voxels at exactly the radius, however the spacing was rounded.
        let radius = radius * (1.0 + 1e-6);
        let reach = grid.spacing.map(|spacing| (radius / spacing) as usize);
        let around = |axis: usize| -(reach[axis] as isize)..=reach[axis] as isize;
        let row = |dy: isize, dz: isize| {
            let rest = radius.powi(2) - (dy as f64 * sy).powi(2) - (dz as f64 * sz).powi(2);
            (rest >= 0.0).then(|| ((rest.sqrt() / sx) as usize, dy, dz))
        };
        let mut rows: Vec<_> =
            around(2).flat_map(|dz| around(1).filter_map(move |dy| row(dy, dz))).collect();
        rows.sort_unstable();
        Self { reach, rows }
    }
}

/// One bit for each voxel of a box and of a margin around it. Shifts treat the bits as one long
/// row: what wraps around lands in the margin.
struct Bits {
    words: Vec<u64>,
    start: [usize; 3],
    margin: [usize; 3],
    row_words: usize,
    slice_words: usize,
}

impl Bits {
    fn new(region: &Region, bounds: Bounds, margin: [usize; 3]) -> Self {
        let size = [0, 1, 2].map(|axis| bounds.size()[axis] + 2 * margin[axis]);
        let row_words = size[0].div_ceil(64);
        let slice_words = row_words * size[1];
        let words = vec![0; slice_words * size[2]];
        let mut bits = Self { words, start: bounds.start, margin, row_words, slice_words };
        for span in region.spans() {
            let mut at = bits.place([span.start, span.y, span.z].map(|index| index as usize));
            let end = at + span.voxel_count();
            while at < end {
                let count = (64 - at % 64).min(end - at);
                bits.words[at / 64] |= u64::MAX >> (64 - count) << (at % 64);
                at += count;
            }
        }
        bits
    }

    fn place(&self, voxel: [usize; 3]) -> usize {
        let [x, y, z] = [0, 1, 2].map(|axis| voxel[axis] + self.margin[axis] - self.start[axis]);
        (z * self.slice_words + y * self.row_words) * 64 + x
    }

    fn inverted(mut self) -> Self {
        self.words.iter_mut().for_each(|word| *word = !*word);
        self
    }

    fn dilated(mut self, ball: &Ball) -> Self {
        let mut words = vec![0; self.words.len()];
        let mut width = 0;
        for &(half_width, dy, dz) in &ball.rows {
            (width..half_width).for_each(|_| self.widen());
            width = half_width;
            let shift = dz * self.slice_words as isize + dy * self.row_words as isize;
            let (to, from) = (shift.max(0) as usize, (-shift).max(0) as usize);
            words[to..].iter_mut().zip(&self.words[from..]).for_each(|(to, from)| *to |= from);
        }
        Self { words, ..self }
    }

    /// Dilates by one voxel along the rows.
    fn widen(&mut self) {
        let mut previous = 0;
        for index in 0..self.words.len() {
            let (word, next) = (self.words[index], self.words.get(index + 1).unwrap_or(&0));
            self.words[index] = word | word << 1 | word >> 1 | previous >> 63 | next << 63;
            previous = word;
        }
    }

    /// The place of the first bit in `from..end` that is `set`, or else `end`.
    fn find(&self, set: bool, mut from: usize, end: usize) -> usize {
        while from < end {
            let word = self.words[from / 64];
            let matches = if set { word } else { !word } >> (from % 64);
            if matches != 0 {
                return end.min(from + matches.trailing_zeros() as usize);
            }
            from += 64 - from % 64;
        }
        end
    }

    fn region(&self, grid: &Grid, bounds: Bounds) -> Region {
        let mut spans = Vec::new();
        for z in bounds.start[2]..bounds.end[2] {
            for y in bounds.start[1]..bounds.end[1] {
                let first = self.place([bounds.start[0], y, z]);
                let last = first + bounds.size()[0];
                let mut from = self.find(true, first, last);
                while from < last {
                    let to = self.find(false, from, last);
                    let [start, end] = [from, to].map(|at| (at - first + bounds.start[0]) as u32);
                    spans.push(Span { z: z as u32, y: y as u32, start, end });
                    from = self.find(true, to, last);
                }
            }
        }
        Region::from_spans(*grid, spans)
    }
}
