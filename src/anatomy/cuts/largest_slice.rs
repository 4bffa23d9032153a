//! Picks the slice in which a region is largest.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::image::{Bounds, Region};

/// In the order of the patient axes that they lie across.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Plane {
    Sagittal,
    Coronal,
    Axial,
}

/// The region's voxels in one layer of its grid, the layers being those nearest to `plane`. Among
/// equal layers it takes the one furthest to the right, the front or the head.
pub fn largest_slice(region: &Region, plane: Plane) -> Region {
    let grid = *region.grid();
    let (axis, reversed) = grid.orientation().voxel_axis(plane as usize);
    let last_wins = matches!(plane, Plane::Axial) != reversed;
    let counts = region.profile(axis);
    let rank = |&at: &usize| (counts[at], if last_wins { at } else { counts.len() - at });
    let best = (0..counts.len()).max_by_key(rank).unwrap_or(0);
    let mut layer = Bounds::of(&grid);
    (layer.start[axis], layer.end[axis]) = (best, best + 1);
    region.intersection(&Region::filling(grid, layer))
}
