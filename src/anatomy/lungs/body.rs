//! Tells the patient from the couch and the air around them.

use super::AERATED;
use super::coarse::FLOOR;
use crate::anatomy::measure::{pixel, share};
use crate::image::morphology::Within;
use crate::image::{Region, Span, Volume};

/// Couch shells, blankets and tubes are thinner than twice this many mm.
const THIN: f64 = 3.0;
/// A lung that is cut open holds more than this many mL.
const SMALLEST_OPEN: f64 = 20.0;
/// More than this share of it lies between tissue. Less will do if most of it is denser than air.
const ENCLOSED: f64 = 0.6;
const ENCLOSED_IF_DENSE: f64 = 0.05;
const DENSEST_AIR: i16 = -940;

/// The patient's tissue and all the air inside it.
pub fn body(hu: &Volume<i16>) -> Region {
    let grid = *hu.grid();
    let pieces = Region::of(hu, |value| value >= AERATED).eroded(THIN).components(Within::Volume);
    let largest = pieces.first().map_or(0, Region::voxel_count);
    let large = pieces.iter().take_while(|piece| piece.voxel_count() * 10 >= largest);
    let body = Region::union(grid, large).dilated(THIN).filled(Within::Slice);

    Region::union(grid, cut_open(hu, &body).iter().chain([&body]))
}

/// A lung that the field of view cuts open is no hole in the body. Unlike the air outside, it lies
/// mostly between tissue, or does so in part and is denser than air.
fn cut_open(hu: &Volume<i16>, body: &Region) -> Vec<Region> {
    let grid = *hu.grid();
    let voxel = pixel(&grid);
    // The blurred rim of the padding would join such a lung to the air outside.
    let padding = Region::of(hu, |value| value == FLOOR).eroded(voxel).dilated(2.5 * voxel);
    let between = between_tissue(body);
    let air = Region::of(hu, |value| value < AERATED).without(&padding);
    let mut pieces = air.components(Within::Volume);
    pieces.retain(|piece| piece.millilitres() > SMALLEST_OPEN);
    pieces.retain(|piece| {
        let enclosed = piece.intersection(&between).millilitres() / piece.millilitres();
        let dense = || share(hu, &piece.eroded(THIN), |value| value > DENSEST_AIR) > 0.5;
        enclosed > ENCLOSED || (enclosed > ENCLOSED_IF_DENSE && dense())
    });
    pieces
}

/// The voxels with body on both sides, along their row or their column.
fn between_tissue(body: &Region) -> Region {
    let grid = *body.grid();
    let mut spans = Vec::new();
    for slice in body.spans().chunk_by(|a, b| a.z == b.z) {
        let (mut fronts, mut backs) = (vec![u32::MAX; grid.size[0]], vec![0; grid.size[0]]);
        for (span, mirrored) in slice.iter().zip(slice.iter().rev()) {
            backs[span.start as usize..span.end as usize].fill(span.y);
            fronts[mirrored.start as usize..mirrored.end as usize].fill(mirrored.y);
        }
        for row in slice.chunk_by(|a, b| a.y == b.y) {
            let whole = Span { end: row[row.len() - 1].end, ..row[0] };
            let beside = (0..whole.start).chain(whole.end..grid.size[0] as u32);
            let enclosed =
                beside.filter(|&x| (fronts[x as usize]..backs[x as usize]).contains(&whole.y));
            spans.extend(enclosed.map(|x| Span { start: x, end: x + 1, ..whole }).chain([whole]));
        }
    }
    Region::from_spans(grid, spans)
}
