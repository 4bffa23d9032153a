//! Takes in opacities that are denser than aerated lung, yet darker than any tissue around it.

use super::AERATED;
use crate::anatomy::measure::{moved, pixel, quantile};
use crate::image::morphology::Within;
use crate::image::{Region, Span, Volume};

/// Such opacities are darker than this many HU, and fat is not.
const HAZY: i16 = -170;
/// A mottled one is on average this many HU darker than the patient's fat.
const BELOW_FAT: f32 = 50.0;
/// No fat is denser than this many HU, and denser voxels count as this much in a mean.
const FAT: i16 = -50;
/// The radius in mm of the closing within which haze counts as lung, and the depth of a rind.
const REACH: f64 = 25.0;

/// A rind that is only two voxels thick holds at least this many mL. It is told from blur only in
/// pixels of at most this many mm.
const THIN_RIND: f64 = 1.0;
const SHARP: f64 = 3.0;

pub struct Haze<'a> {
    hu: &'a Volume<i16>,
    hazy: Region,
    /// The highest mean of a mottled opacity, in HU.
    mottled: i32,
    mediastinum: Region,
}

impl<'a> Haze<'a> {
    pub fn new(hu: &'a Volume<i16>, right: &Region, left: &Region) -> Self {
        let fat = hu.values().iter().step_by(7).filter(|value| (HAZY..FAT).contains(value));
        let fat = quantile(fat.map(|&value| value.into()).collect(), 0.5).min(-100.0);
        let hazy = Region::of(hu, |value| (AERATED..HAZY).contains(&value));
        Self { hu, hazy, mottled: (fat - BELOW_FAT) as i32, mediastinum: between(right, left) }
    }

    /// The haze in the folds of `lung`, and any rind of haze along its pleura.
    pub fn beside(&self, lung: &Region) -> [Region; 2] {
        let grid = *lung.grid();
        let near = lung.dilated(REACH).without(lung);
        let hazy = Region::union(grid, [&self.hazy.intersection(&near), &self.mottled(&near)]);
        // The blurred edge of a healthy lung is hazy too, but only a voxel thick.
        let voxel = grid.spacing.into_iter().fold(3.0, f64::max);
        let mut pairs = hazy.clone();
        for step in [[1, 0, 0], [0, 1, 0], [0, 0, 1]] {
            pairs = pairs.intersection(&moved(&pairs, step));
        }
        let mut cores = pairs.components(Within::Volume);
        let sharp = pixel(&grid) <= SHARP;
        cores.retain(|sheet| sharp && sheet.millilitres() > THIN_RIND);
        cores.extend(hazy.eroded(voxel).components(Within::Volume));
        // Streaks from the beating heart and the moving diaphragm make the fat there look hazy.
        cores.retain(|core| {
            2 * core.intersection(&self.mediastinum).voxel_count() < core.voxel_count()
        });
        let rind = Region::union(grid, &cores).dilated(2.0 * voxel).intersection(&hazy);
        [lung.closed(REACH).intersection(&self.hazy), rind]
    }

    /// The tissue in `region` that is dark on average, as fibrosis is. Air does not count.
    fn mottled(&self, region: &Region) -> Region {
        let (grid, values) = (*self.hu.grid(), self.hu.values());
        let around = |index: u32, axis: usize| {
            (index as usize).saturating_sub(1)..(index as usize + 2).min(grid.size[axis])
        };
        let mut spans = Vec::new();
        for span in region.spans() {
            let rows = around(span.z, 2).flat_map(|z| around(span.y, 1).map(move |y| [0, y, z]));
            let rows: Vec<_> = rows.map(|first| &values[grid.offset(first)..]).collect();
            for (x, value) in (span.start..).zip(&values[span.offsets(&grid)]) {
                let block = rows.iter().flat_map(|row| &row[around(x, 0)]);
                let tissue = block.filter(|&&value| value >= AERATED);
                let excess = tissue.map(|&value| i32::from(value.min(FAT)) - self.mottled);
                if (AERATED..FAT).contains(value) && excess.sum::<i32>() < 0 {
                    spans.push(Span { start: x, end: x + 1, ..*span });
                }
            }
        }
        Region::from_spans(grid, spans)
    }
}

/// What lies between the lungs, in the rows that cross both.
fn between(right: &Region, left: &Region) -> Region {
    let row = |span: &Span| (span.z, span.y);
    let gaps = right.spans().chunk_by(|a, b| row(a) == row(b)).filter_map(|spans| {
        let last = spans.last()?;
        let next = left.spans().get(left.spans().partition_point(|span| row(span) < row(last)))?;
        (row(next) == row(last)).then_some(Span { start: last.end, end: next.start, ..*last })
    });
    Region::from_spans(*right.grid(), gaps.collect())
}
