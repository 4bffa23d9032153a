//! Masks on other grids than their scan: which are carried over, and which refused.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::image::Orientation;
use crate::image::testing::positions;

fn scan() -> Grid {
    Grid { origin: [-7.3, -6.1, -11.7], ..Grid::axial([20, 18, 12], [0.7, 0.8, 2.0]) }
}

fn indices(grid: &Grid) -> impl Iterator<Item = [f64; 3]> {
    positions(grid).map(|at| at.map(|index| index as f64))
}

fn region_where(grid: Grid, inside: impl Fn([f64; 3]) -> bool) -> Region {
    let values = indices(&grid).map(|index| inside(grid.position(index))).collect();
    Region::of(&Volume::new(grid, values), |inside| inside)
}

/// An ellipsoid off the centre, so that a flip shows.
fn blob(grid: Grid) -> Region {
    region_where(grid, |[x, y, z]| (x + 1.0).powi(2) + 2.0 * (y - 1.0).powi(2) + z * z / 2.0 < 13.0)
}

fn cause(region: &Region) -> Cause {
    region.onto(&scan()).unwrap_err().cause
}

#[test]
fn crops_flips_and_rounding_are_exact() {
    let crop = Grid { size: [14, 13, 9], origin: scan().position([2.0, 3.0, 1.0]), ..scan() };
    let padded = Grid { size: [25, 22, 15], origin: scan().position([-2.0, -3.0, -1.0]), ..scan() };
    for (grid, to) in Orientation::all().flat_map(|to| [scan(), crop, padded].map(|g| (g, to))) {
        let turned = blob(grid).reoriented(to);
        let rounded = Grid { origin: turned.grid().origin.map(|x| x + 0.004), ..*turned.grid() };
        assert!(rounded.same_lattice(&scan()));
        let mask = Region::from_spans(rounded, turned.spans().to_vec());
        assert_eq!(mask.onto(&scan()).unwrap(), blob(scan()), "{to}");
    }
}

#[test]
fn another_lattice_follows_the_nearest_voxel() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..30 {
        let (sin, cos) = rng.random_range(-3.0..3.0_f64).sin_cos();
        let axes = [[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]];
        let spacing = array::from_fn(|_| rng.random_range(0.6..1.5));
        let centred = Grid { axes, ..Grid::axial([21; 3], spacing) };
        let grid = Grid { origin: centred.position([-10.0; 3]), ..centred };
        assert!(!grid.same_lattice(&scan()));
        let labels = Volume::labelling(grid, [&blob(grid)]);
        let index = |point| -> [f64; 3] {
            array::from_fn(|a| dot(difference(point, grid.origin), axes[a]) / spacing[a])
        };
        let tie = |point| index(point).iter().any(|at| (at.rem_euclid(1.0) - 0.5).abs() < 0.002);
        let found = Volume::labelling(scan(), [&blob(grid).onto(&scan()).unwrap()]);
        for (point, &label) in indices(&scan()).map(|at| scan().position(at)).zip(found.values()) {
            let nearest = index(point).map(|at| at.round().clamp(0.0, 20.0) as usize);
            assert!(tie(point) || label == labels.values()[grid.offset(nearest)]);
        }
    }
}

#[test]
fn a_thick_single_slice_covers_several_thin_ones() {
    let origin = scan().position([0.0, 0.0, 5.0]);
    let thick = Grid { size: [20, 18, 1], spacing: [0.7, 0.8, 6.0], origin, ..scan() };
    let bounds = blob(thick).onto(&scan()).unwrap().bounds().unwrap();
    assert_eq!((bounds.start[2], bounds.end[2]), (4, 7));
}

#[test]
fn a_true_origin_of_zero_is_not_taken_for_a_lost_one() {
    let coarse = Region::of(&Volume::new(Grid::axial([2; 3], [2.0; 3]), vec![true; 8]), |x| x);
    let fine = Grid { origin: [-0.5; 3], ..Grid::axial([4; 3], [1.0; 3]) };
    assert_eq!(coarse.onto(&fine).unwrap().voxel_count(), 64);
}

#[test]
fn a_misplaced_mask_is_refused_even_where_it_would_fit() {
    let corner = vec![Span { z: 1, y: 1, start: 1, end: 3 }];
    let on = |grid| Region::from_spans(grid, corner.clone());
    assert_eq!(cause(&on(Grid { origin: [0.0; 3], ..scan() })), Cause::LostOrigin);
    assert_eq!(cause(&on(Grid::axial([20, 18, 12], [1.0; 3]))), Cause::LostOrigin);
    let moved = Grid { origin: scan().position([0.0, 0.0, 2.0]), ..scan() };
    assert_eq!(cause(&on(moved)), Cause::Displaced);
}

#[test]
fn one_voxel_outside_is_refused_with_both_geometries() {
    let longer = Grid { size: [21, 18, 12], ..scan() };
    let reaching = |end| Region::from_spans(longer, vec![Span { z: 0, y: 0, start: 5, end }]);
    assert!(reaching(20).onto(&scan()).is_ok());
    assert_eq!(cause(&reaching(21)), Cause::Outside);
    let message = reaching(21).onto(&scan()).unwrap_err().to_string();
    assert!(message.contains("21 x 18 x 12") && message.contains("20 x 18 x 12"), "{message}");
}
