//! Plain measures of regions on the upright working grid.

use std::ops::Range;

use crate::image::{Grid, Region, Span, Volume};

/// The longer side of a pixel in mm.
pub fn pixel(grid: &Grid) -> f64 {
    grid.spacing[0].max(grid.spacing[1])
}

/// The area in mm² of a region within one slice.
pub fn area(section: &Region) -> f64 {
    let [across, back, _] = section.grid().spacing;
    section.voxel_count() as f64 * across * back
}

/// The centre of mass, in mm from the first voxel along each axis.
pub fn centre(region: &Region) -> [f64; 3] {
    let mut doubled = [0; 3];
    for span in region.spans() {
        for (sum, index) in
            doubled.iter_mut().zip([span.start + span.end - 1, 2 * span.y, 2 * span.z])
        {
            *sum += u64::from(index) * span.voxel_count() as u64;
        }
    }
    let count = region.voxel_count() as f64;
    [0, 1, 2].map(|axis| doubled[axis] as f64 / 2.0 / count * region.grid().spacing[axis])
}

/// From the lowest to the highest point, in mm above the first slice.
pub fn heights(region: &Region) -> Range<f64> {
    let (Some(first), Some(last)) = (region.spans().first(), region.spans().last()) else {
        return 0.0..0.0;
    };
    let spacing = region.grid().spacing[2];
    (f64::from(first.z) - 0.5) * spacing..(f64::from(last.z) + 0.5) * spacing
}

/// The share of the region's values that pass `test`.
pub fn share(hu: &Volume<i16>, region: &Region, test: impl Fn(i16) -> bool) -> f64 {
    let values = region.spans().iter().flat_map(|span| &hu.values()[span.offsets(hu.grid())]);
    values.filter(|&&value| test(value)).count() as f64 / region.voxel_count() as f64
}

/// The share of `lung` in what lies within `reach` mm around `piece`.
pub fn lining(piece: &Region, lung: &Region, reach: f64) -> f64 {
    let shell = piece.dilated(reach).without(piece);
    shell.intersection(lung).millilitres() / shell.millilitres()
}

/// The region moved by whole voxels, less what leaves the grid.
pub fn moved(region: &Region, [dx, dy, dz]: [i32; 3]) -> Region {
    let [width, height, depth] = region.grid().size.map(|size| size as u32);
    let spans = region.spans().iter().map(|span| Span {
        z: span.z.wrapping_add_signed(dz),
        y: span.y.wrapping_add_signed(dy),
        start: span.start.saturating_add_signed(dx),
        end: span.end.saturating_add_signed(dx).min(width),
    });
    let spans = spans.filter(|span| span.z < depth && span.y < height && span.start < span.end);
    Region::from_spans(*region.grid(), spans.collect())
}

/// The value that `share` of the values lie below, or 0 if there are none.
pub fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let rank = (values.len() as f32 * share) as usize;
    if rank < values.len() { *values.select_nth_unstable_by(rank, f32::total_cmp).1 } else { 0.0 }
}
