//! Boxes, differences and intersections, worked out on spans.

use crate::image::{Bounds, Grid, Region, Span};

impl Region {
    /// Every voxel of a box.
    pub fn filling(grid: Grid, bounds: Bounds) -> Self {
        let [from, to] = [bounds.start, bounds.end].map(|corner| corner.map(|index| index as u32));
        let rows = |z| (from[1]..to[1]).map(move |y| Span { z, y, start: from[0], end: to[0] });
        Self::from_spans(grid, (from[2]..to[2]).flat_map(rows).collect())
    }

    /// The voxels that are not in `other`, which lies on the same grid.
    pub fn without(&self, other: &Self) -> Self {
        let mut kept = Vec::with_capacity(self.spans().len());
        let mut cuts = other.spans();
        for mut span in self.spans().iter().copied() {
            let before = |cut: &&Span| (cut.z, cut.y, cut.end) <= (span.z, span.y, span.start);
            cuts = &cuts[cuts.iter().take_while(before).count()..];
            let limit = (span.z, span.y, span.end);
            for cut in cuts.iter().take_while(|cut| (cut.z, cut.y, cut.start) < limit) {
                kept.push(Span { end: cut.start, ..span });
                span.start = cut.end;
            }
            kept.push(span);
        }
        Self::from_spans(*self.grid(), kept)
    }

    /// The voxels that are also in `other`, which lies on the same grid.
    pub fn intersection(&self, other: &Self) -> Self {
        self.without(&self.without(other))
    }

    /// Whether any voxel is also in `other`, which lies on the same grid.
    pub fn overlaps(&self, other: &Self) -> bool {
        let others = other.spans();
        self.spans().iter().any(|span| {
            let next =
                others.partition_point(|o| (o.z, o.y, o.end) <= (span.z, span.y, span.start));
            others.get(next).is_some_and(|o| (o.z, o.y, o.start) < (span.z, span.y, span.end))
        })
    }

    /// The rest of the region's box, widened by `margin` voxels as far as the grid goes.
    pub(super) fn surroundings(&self, margin: [usize; 3]) -> Self {
        let Some(bounds) = self.bounds() else { return self.clone() };
        Self::filling(*self.grid(), bounds.grown(margin, self.grid())).without(self)
    }
}
