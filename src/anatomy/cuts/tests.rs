//! Each cut against its definition, in every order of voxels.

use clap::ValueEnum;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::image::{Grid, Orientation, Scan, Volume};

/// Random regions on straight and tilted grids with uneven voxels.
fn scattered(share: f64) -> impl Iterator<Item = Region> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    [0.0, 0.0, 0.3, -0.6].into_iter().map(move |tilt| {
        let (sin, cos) = f64::sin_cos(tilt);
        let axes = [[cos, 0.0, sin], [0.0, 1.0, 0.0], [-sin, 0.0, cos]];
        let grid = Grid { axes, ..Grid::axial([7, 6, 9], [0.7, 0.9, 1.3]) };
        let values = (0..grid.voxel_count()).map(|_| rng.random_bool(share)).collect();
        Region::of(&Volume::new(grid, values), |inside| inside)
    })
}

fn centres(region: &Region) -> Vec<[f64; 3]> {
    let voxels = region.spans().iter().flat_map(|s| (s.start..s.end).map(|x| [x, s.y, s.z]));
    voxels.map(|voxel| region.grid().position(voxel.map(f64::from))).collect()
}

#[track_caller]
fn assert_any_order(region: &Region, cut: impl Fn(&Region) -> Vec<Region>) {
    let parts = cut(region);
    for order in Orientation::all() {
        let turned: Vec<_> = parts.iter().map(|part| part.reoriented(order)).collect();
        assert_eq!(cut(&region.reoriented(order)), turned, "{order}");
    }
}

/// A region whose slices, from the feet up, have these numbers of voxels.
fn stack(counts: &[u32]) -> Region {
    let spans = (0..).zip(counts).map(|(z, &end)| Span { z, y: 0, start: 0, end });
    Region::from_spans(Grid::axial([9, 1, counts.len()], [1.0, 1.0, 0.7]), spans.collect())
}

#[test]
fn parts_have_equal_heights_or_volumes_and_start_at_the_head() {
    let sizes = |counts: &[u32], equal, parts| {
        let cut = sectors(&stack(counts), Axis::Craniocaudal, equal, parts);
        Vec::from_iter(cut.iter().map(Region::voxel_count))
    };
    assert_eq!(sizes(&[0, 6, 3, 2, 1, 0, 0], Equal::Height, 2), [3, 9]);
    assert_eq!(sizes(&[0, 6, 3, 2, 1, 0, 0], Equal::Volume, 2), [6, 6]);
    assert_eq!(sizes(&[1, 1, 1], Equal::Height, 2), [1, 2]);
    assert_eq!(sizes(&[1, 1, 1], Equal::Volume, 2), [1, 2]);
    assert_eq!(sizes(&[0, 5, 0], Equal::Height, 3), [0, 5, 0]);
    assert_eq!(sizes(&[0, 0], Equal::Volume, 2), [0, 0]);
}

#[test]
fn sectors_partition_any_grid_along_each_axis() {
    let directions =
        [(Axis::RightLeft, 0, 1.0), (Axis::Anteroposterior, 1, 1.0), (Axis::Craniocaudal, 2, -1.0)];
    for (region, parts) in scattered(0.7).zip(2..) {
        for (axis, along, sign) in directions {
            for equal in [Equal::Height, Equal::Volume] {
                let cut = sectors(&region, axis, equal, parts);
                assert_eq!(Region::union(*region.grid(), &cut), region);
                let places =
                    |part| centres(part).into_iter().map(move |centre| sign * centre[along]);
                for pair in cut.windows(2) {
                    let last = places(&pair[0]).fold(f64::MIN, f64::max);
                    assert!(places(&pair[1]).all(|place| place > last));
                }
                assert_any_order(&region, |region| sectors(region, axis, equal, parts));
            }
        }
    }
}

#[test]
fn the_peel_follows_the_distance_to_the_nearest_voxel_outside() {
    for (region, depth) in scattered(0.97).zip([1.0, 1.5, 2.0, 2.5]) {
        let whole = Region::of(&Volume::labelling(*region.grid(), []), |_| true);
        let outside = centres(&whole.without(&region));
        let is_near = |centre: &[f64; 3]| {
            let distance = |to: &[f64; 3]| (0..3).map(|a| (to[a] - centre[a]).powi(2)).sum::<f64>();
            outside.iter().any(|to| distance(to).sqrt() <= depth)
        };
        let (near, far): (Vec<_>, Vec<_>) = centres(&region).into_iter().partition(is_near);
        assert!(!near.is_empty() && !far.is_empty());
        assert_eq!(peel_and_core(&region, depth).unwrap().each_ref().map(centres), [near, far]);
        assert_any_order(&region, |region| peel_and_core(region, depth).unwrap().into());
        assert!(peel_and_core(&region, 1e9).is_err());
    }
}

#[test]
fn a_value_on_a_threshold_goes_to_the_band_above() {
    let values = vec![-900.0, -200.5, -200.0, 0.0, f32::NAN, -750.0, 50.0, 50.0, 50.0];
    let region = stack(&[7]);
    let scan = Scan::F32(Volume::new(*region.grid(), values));
    let cut = bands(&region, &scan, &[-750.0, -200.0]);
    assert_eq!(Volume::labelling(*region.grid(), &cut).values(), [1, 2, 3, 3, 0, 2, 3, 0, 0]);
}

#[test]
fn the_largest_slice_is_the_highest_among_equals() {
    assert_eq!(largest_slice(&stack(&[4, 5, 2, 5, 1]), Plane::Axial), stack(&[0, 0, 0, 5, 0]));
    assert_eq!(largest_slice(&stack(&[3, 2]), Plane::Sagittal), stack(&[1, 1]));
    assert_eq!(largest_slice(&stack(&[0, 0]), Plane::Coronal), stack(&[0, 0]));
    for region in scattered(0.98) {
        for &plane in Plane::value_variants() {
            assert_any_order(&region, |region| vec![largest_slice(region, plane)]);
        }
    }
}
