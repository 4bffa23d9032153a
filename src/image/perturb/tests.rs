//! Perturbations of volumes whose moved values are known.

use super::*;
use crate::image::testing::positions;

const ALL: Limits = Limits { noise: 10.0, shift: 1.5, rotate: 25.0, grow: 0.0 };

fn grid() -> Grid {
    Grid::axial([44, 36, 20], [0.8, 1.0, 2.0])
}

fn volume(value: impl Fn([f64; 3]) -> f64) -> Volume<f64> {
    let at = |index: [usize; 3]| value(grid().position(index.map(|it| it as f64)));
    Volume::new(grid(), positions(&grid()).map(at).collect())
}

/// The square of the distance in millimetres from a point beside the middle.
fn bowl() -> Volume<f64> {
    volume(|[x, y, z]| (x - 22.0).powi(2) + (y - 14.0).powi(2) + (z - 19.0).powi(2))
}

fn ball(radius: f64) -> Region {
    Region::of(&bowl(), |square| square <= radius * radius)
}

fn values(scan: &Scan, region: &Region) -> Vec<f64> {
    region.spans().iter().flat_map(|span| span.offsets(&grid())).map(|at| scan.value(at)).collect()
}

/// Catmull-Rom splines are exact for a quadratic, so the moved bowl is known at every voxel.
#[test]
fn scan_and_region_move_rigidly_and_together() {
    for seed in 0..20 {
        let drawn = Limits { noise: 0.0, ..ALL }.draw(seed);
        let ((sine, cosine), shift) = (drawn.degrees.to_radians().sin_cos(), drawn.shift);
        let (x, y) = (22.0 - 17.2, 14.0 - 17.5);
        let centre = [
            17.2 + cosine * x - sine * y + 0.8 * shift[0],
            17.5 + sine * x + cosine * y + shift[1],
            19.0 + 2.0 * shift[2],
        ];
        let exact = volume(|at| (0..3).map(|axis| (at[axis] - centre[axis]).powi(2)).sum());
        let scan = drawn.scan(&Scan::F64(bowl()), Bounds::of(&grid())).unwrap();
        let region = drawn.region(&ball(7.0));
        let pairs =
            values(&scan, &region).into_iter().zip(values(&Scan::F64(exact.clone()), &region));
        assert!(pairs.map(|(own, exact)| (own - exact).abs()).all(|error| error < 1e-9));
        let [inner, outer] = [6.0, 8.0].map(|it| Region::of(&exact, |square| square <= it * it));
        assert!(inner.without(&region).is_empty() && region.without(&outer).is_empty());
        assert!((region.millilitres() / ball(7.0).millilitres() - 1.0).abs() < 0.06);
        assert!(!drawn.cuts_off(&ball(7.0)));
    }
}

#[test]
fn a_window_has_the_bits_of_the_whole_and_reads_only_its_source() {
    let (window, scan) = (Bounds { start: [9, 5, 3], end: [30, 17, 9] }, Scan::F64(bowl()));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for seed in 0..20 {
        let (drawn, inside) = (ALL.draw(seed), Region::filling(grid(), window));
        let source = scan.blanked(
            drawn.source(&grid(), window),
            &Region::filling(grid(), Bounds::of(&grid())),
            0,
        );
        let part = pool.install(|| drawn.scan(&source, window)).unwrap();
        let whole = drawn.scan(&scan, Bounds::of(&grid())).unwrap();
        assert_eq!(values(&part, &inside), values(&whole, &inside));
    }
}

#[test]
fn noise_is_white_of_its_stated_size_and_keeps_whole_numbers() {
    let flat = Scan::I16(Volume::new(grid(), vec![-800; grid().voxel_count()]));
    let noise = |seed| {
        let drawn = Limits { noise: 20.0, ..Limits::default() }.draw(seed);
        assert_eq!(drawn.region(&ball(7.0)), ball(7.0));
        let Some(Scan::I16(noisy)) = drawn.scan(&flat, Bounds::of(&grid())) else { panic!() };
        Vec::from_iter(noisy.values().iter().map(|&value| f64::from(value + 800) / 20.0))
    };
    let mean =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / a.len() as f64;
    let own = noise(1);
    assert!((mean(&own, &own) - 1.0).abs() < 0.03);
    for other in [&vec![1.0; own.len()], &noise(2), &own[1..], &own[44..], &own[44 * 36..]] {
        assert!(mean(&own, other).abs() < 0.02);
    }
}

#[test]
fn growth_below_a_voxel_happens_in_its_share_of_draws() {
    let (limits, whole) = (Limits { grow: 0.4, ..Limits::default() }, ball(5.0));
    assert!(limits.draw(1).scan(&Scan::F64(bowl()), Bounds::of(&grid())).is_none());
    let regions = Vec::from_iter((0..800).map(|seed| limits.draw(seed).region(&whole)));
    let counts = [whole.dilated(0.8), whole.eroded(0.8), whole]
        .map(|known| regions.iter().filter(|region| **region == known).count());
    assert_eq!(counts.iter().sum::<usize>(), 800);
    assert!(counts[..2].iter().all(|count| (70..130).contains(count)), "{counts:?}");
}

#[test]
fn regions_can_vanish_or_leave_the_scan() {
    assert!(Perturbation { growth: -3.0, ..Perturbation::default() }.region(&ball(2.0)).is_empty());
    let corner = Region::filling(grid(), Bounds { start: [1; 3], end: [5; 3] });
    assert!(Perturbation { degrees: 20.0, ..Perturbation::default() }.cuts_off(&corner));
    let all = Region::filling(grid(), Bounds::of(&grid()));
    assert_eq!(ALL.draw(1).region(&all), all);
}
