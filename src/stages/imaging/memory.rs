//! How much memory a case needs, by the size of its scan and regions. The figures lie above the
//! peaks measured on real scans, which `docs/cache.md` lists.

use super::extraction::Extraction;
use crate::image::{Bounds, Region};

/// Bytes for each voxel of the scan: to read it, and to find, read, cut or draw regions in it.
pub const TO_READ: u64 = 5;
pub const FOR_REGIONS: u64 = 8;
/// To run a network or another program, whose needs are not known.
pub const FOR_TOOLS: u64 = 32;

/// Bytes for each voxel of the box around the regions: of the prepared scan, and of their layouts.
const PREPARED: f64 = 8.0;
const LAID_OUT: f64 = 4.0;
/// For each voxel within the regions: its value, its grey level and its zone.
const MEASURED: f64 = 14.0;

/// For extractions that share a preparation. `regions` holds the whole of each set that they read.
pub fn to_extract(extractions: &[&Extraction], regions: &[&Region]) -> u64 {
    let Some(&grid) = regions.first().map(|region| region.grid()) else { return 0 };
    let reading = TO_READ * grid.voxel_count() as u64;
    let boxes = regions.iter().filter_map(|region| region.bounds());
    let Some(crop) = boxes.reduce(Bounds::union) else { return reading };
    let cover = Region::union(grid, regions.iter().copied());
    let filters = Vec::from_iter(extractions.iter().map(|each| each.job.filter));
    let filtering = filters.iter().map(|filter| filter.working_bytes(&cover, crop)).max();
    let reached = filters.iter().map(|filter| crop.grown(filter.reach(&grid), &grid));
    let voxels = |bounds: Bounds| bounds.size().iter().product::<usize>() as f64;
    let prepare = &extractions[0].prepare;
    let window = prepare.versioned().map_or(0.0, |_| voxels(reached.fold(crop, Bounds::union)));
    let within: usize = regions.iter().map(|region| region.voxel_count()).sum();
    let bytes = PREPARED * window
        + filtering.unwrap_or(0) as f64
        + LAID_OUT * voxels(crop)
        + MEASURED * within as f64;
    reading.saturating_add((bytes * prepare.growth(&grid)) as u64)
}
