//! How far each structure moves when a scan is flipped, made noisy or cut into thick slices.

use pleura::anatomy::{Prior, airways, lesions, lobes, lungs};
use pleura::image::{Region, Scan, Volume};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{dice, scan};

/// Each region, and the Dice that it keeps with noise and in slices of 5 mm. The floors guard against
/// regressions, and were set with the results in view.
const FLOORS: [(&str, f64); 10] = [
    ("right", 0.97),
    ("left", 0.97),
    ("RU", 0.9),
    ("RM", 0.85),
    ("RL", 0.9),
    ("LU", 0.9),
    ("LL", 0.9),
    ("trachea", 0.9),
    ("tree", 0.6),
    ("lesions", 0.6),
];

#[test]
fn r01_holds() {
    assert_stable("r01-001/ct.nii.gz", false);
}

#[test]
fn lung1_holds() {
    assert_stable("lung1-001/dicom", false);
}

#[test]
fn covid_holds() {
    assert_stable("ricord-000082/dicom", true);
}

/// After a right upper lobectomy, the `operated` lung has no border between `RM` and `RL` to find.
fn assert_stable(path: &str, operated: bool) {
    let scan = scan(path);
    let Scan::I16(volume) = &scan else { panic!("{path} holds whole HU") };
    let clean = structures(&scan, operated);

    let order = "RAI".parse().unwrap();
    let flipped = structures(&scan.reoriented(order), operated);
    for ((flipped, clean), (name, _)) in flipped.iter().zip(&clean).zip(FLOORS) {
        assert!(flipped.spans() == clean.reoriented(order).spans(), "a flip moves `{name}`");
    }

    let mut moved = Vec::new();
    // Slices of 9 mm show no fissure, bronchus or fine opacity, so only the two lungs must hold.
    for (change, changed, held) in [
        ("noise", noisy(volume), FLOORS.len()),
        ("5 mm", thickened(volume, 5.0), FLOORS.len()),
        ("9 mm", thickened(volume, 9.0), 2),
    ] {
        let found = structures(&Scan::I16(changed), operated);
        let mut line = format!("{path}, {change}:");
        for (at, (name, floor)) in FLOORS.into_iter().enumerate() {
            let dice = dice(&found[at], &clean[at].onto(found[at].grid()).unwrap());
            let floor = if operated && name == "RM" { 0.75 } else { floor };
            line += &format!(" {name} {dice:.3}");
            moved.extend((at < held && dice < floor).then_some((change, name, dice)));
        }
        println!("{line}");
    }
    assert!(moved.is_empty(), "{moved:?}");
}

/// The regions in the order of `FLOORS`.
fn structures(scan: &Scan, operated: bool) -> Vec<Region> {
    let lungs = lungs(scan).unwrap();
    let airways = airways(scan, &lungs).unwrap();
    let lobes = lobes(scan, &lungs, &Prior::default()).unwrap();
    assert!(operated || !lobes.no_right_upper_bronchus);
    let lesions = Region::union(*scan.grid(), &lesions(scan, &lungs));
    lungs.into_iter().chain(lobes.regions).chain([airways.trachea, airways.tree, lesions]).collect()
}

/// Adds noise with a standard deviation of 150 HU.
fn noisy(volume: &Volume<i16>) -> Volume<i16> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let values = volume.values().iter().map(|value| value + rng.random_range(-260..=260));
    Volume::new(*volume.grid(), values.collect())
}

/// Slices of `thickness` mm. Each thin slice counts by the share of it that a thick one covers.
fn thickened(volume: &Volume<i16>, thickness: f64) -> Volume<i16> {
    let mut grid = *volume.grid();
    let (area, count) = (grid.size[0] * grid.size[1], thickness / grid.spacing[2]);
    grid.origin = grid.position([0.0, 0.0, (count - 1.0) / 2.0]);
    grid.size[2] = (grid.size[2] as f64 / count) as usize;
    grid.spacing[2] = thickness;
    let values = (0..grid.size[2]).flat_map(|thick| {
        let (from, to) = (thick as f64 * count, (thick + 1) as f64 * count);
        let mut means = vec![0.0; area];
        let slices = volume.values().chunks(area).enumerate();
        for (thin, slice) in slices.take(to.ceil() as usize).skip(from as usize) {
            let weight = (to.min(thin as f64 + 1.0) - from.max(thin as f64)) / count;
            means.iter_mut().zip(slice).for_each(|(mean, &hu)| *mean += weight * f64::from(hu));
        }
        means.into_iter().map(|mean| mean.round() as i16)
    });
    Volume::new(grid, values.collect())
}
