//! Contours of shapes whose voxels are known.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::image::Volume;
use crate::image::testing::positions;

fn grid() -> Grid {
    Grid { origin: [-9.0, -11.0, -10.0], ..Grid::axial([27, 24, 15], [0.7, 0.9, 1.5]) }
}

fn centres(grid: Grid, inside: impl Fn(Point) -> bool + Sync) -> Region {
    let centres = positions(&grid).map(|at| grid.position(at.map(|index| index as f64)));
    Region::of(&Volume::new(grid, centres.collect()), inside)
}

fn square(half: f64, z: f64) -> Vec<Point> {
    vec![[-half, -half, z], [half, -half, z], [half, half, z], [-half, half, z]]
}

#[test]
fn a_hollow_prism_at_any_angle_holds_the_centres_inside_it() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for order in Orientation::all() {
        let mut direction = || unit(array::from_fn(|_| rng.random_range(-1.0..1.0)));
        let normal = direction();
        let across = unit(cross(normal, direction()));
        let frame = [across, cross(normal, across), normal];
        let turned = |at: Point| array::from_fn(|to| dot(at, frame.map(|axis| axis[to])));
        let squares = [-3.0, -1.0, 1.0, 3.0].map(|z| [square(9.0, z), square(2.0, z)]).concat();
        let polygons = squares.into_iter().map(|it| it.into_iter().map(turned).collect());
        let filled = Contours::new(polygons.collect()).fill(&grid().reoriented(order)).unwrap();
        let prism = |margin: f64| {
            centres(*filled.region.grid(), |at| {
                let [u, v, w] = frame.map(|axis| dot(axis, at).abs());
                (2.0..9.0).contains(&u.max(v)) && w < 4.0 + margin
            })
        };
        assert!(filled.resampled && prism(0.0).voxel_count() > 1000);
        assert!(prism(-0.003).without(&filled.region).is_empty());
        assert!(filled.region.without(&prism(0.003)).is_empty());
    }
}

#[test]
fn slices_stay_empty_unless_they_are_left_out_by_rule() {
    let slices = |drawn: &[u8]| {
        let polygons = drawn.iter().map(|&z| square(3.0, -10.0 + 1.5 * f64::from(z)));
        let Filled { region, resampled, .. } =
            Contours::new(polygons.collect()).fill(&grid()).unwrap();
        (Vec::from_iter((0..15).filter(|&z| !region.slice(z).is_empty())), resampled)
    };
    assert_eq!(slices(&[2, 3, 5, 7, 9]), (vec![2, 3, 5, 7, 9], false));
    assert_eq!(slices(&[2, 5]), (vec![2, 5], false));
    assert_eq!(slices(&[2, 5, 8]), (Vec::from_iter(1..10), true));
}

#[test]
fn a_contour_through_centres_includes_them() {
    let diamond = [[5.0, 2.0], [8.0, 5.0], [5.0, 8.0], [2.0, 5.0]];
    let polygon = diamond.map(|[x, y]| grid().position([x, y, 4.0]));
    let region = Contours::new(vec![polygon.into()]).fill(&grid()).unwrap().region;
    assert_eq!(region.profile(1)[1..10], [0, 1, 3, 5, 7, 5, 3, 1, 0]);
}

#[test]
fn crossing_planes_are_refused() {
    let upright = square(3.0, 0.0).into_iter().map(|[x, y, z]| [x, z, y]).collect();
    let filled = Contours::new(vec![square(4.0, 0.5), upright]).fill(&grid());
    assert!(matches!(filled, Err(ContourError::NotParallel)));
}
