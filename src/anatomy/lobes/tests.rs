//! The lobes of synthetic chests.

use super::*;
use crate::anatomy::lungs;
use crate::anatomy::testing::{assert_dice, chest, edit, hu};
use crate::image::{Bounds, Grid, Orientation};

fn find(scan: &Scan) -> Lobes {
    let lungs = lungs(scan).unwrap();
    let found = lobes(scan, &lungs, &Prior::default()).unwrap();
    for (lung, lobes) in lungs.iter().zip([&found.regions[..3], &found.regions[3..]]) {
        assert_eq!(&Region::union(*scan.grid(), lobes), lung);
        assert_eq!(lobes.iter().map(Region::voxel_count).sum::<usize>(), lung.voxel_count());
        assert!(!lobes.iter().any(Region::is_empty));
    }
    found
}

#[test]
fn follows_the_fissures_of_every_phantom() {
    for chest in (0..12).map(|index| chest(2.5, index)) {
        let found = find(&chest.scan);
        assert_dice(&found.regions, &chest.lobes, 0.98);
        assert!(found.seen.iter().all(|&share| share > 0.6), "{:?}", found.seen);
    }
}

#[test]
fn coarse_phantoms_have_five_lobes() {
    for spacing in [4.0, 6.0, 12.0] {
        for chest in (0..10).map(|index| chest(spacing, index)) {
            assert_dice(&find(&chest.scan).regions, &chest.lobes, 0.6);
        }
    }
}

#[test]
fn sees_no_fissure_in_noise() {
    use rand::{RngExt, SeedableRng};
    let (chest, mut rng) = (chest(2.5, 0), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    let noise = Scan::I16(edit(hu(&chest), |_, _| rng.random_range(-950..-750)));
    let found = lobes(&noise, &lungs(&chest.scan).unwrap(), &Prior::default()).unwrap();
    assert_eq!(found.seen, [0.0; 3]);
    assert_dice(&found.regions, &chest.lobes, 0.6);
}

#[test]
fn a_border_gives_way_to_the_bronchi() {
    let grid = Grid::axial([40, 50, 60], [3.0; 3]);
    let hu = Volume::new(grid, vec![-850; grid.voxel_count()]);
    let part = Region::filling(grid, Bounds { start: [1; 3], end: [39, 49, 59] });
    let bronchus = Region::filling(grid, Bounds { start: [20, 15, 26], end: [21, 35, 27] });
    let points = (15..35).map(|y| [60.0, 3.0 * f64::from(y), 78.0]).collect();
    let shape = &Prior::default().horizontal;
    let above = |bronchi| {
        split(&hu, &part, &Fissure { shape, leeway: 1.0, bronchi, sift: |_, _| () }).unwrap().above
    };
    assert!(bronchus.without(&above([vec![], vec![]])).is_empty());
    assert!(!bronchus.overlaps(&above([vec![], points])));
}

#[test]
fn voxel_order_and_thread_count_change_nothing() {
    let scan = chest(3.0, 1).scan;
    let upright = find(&scan);
    for (threads, order) in (1..).zip(Orientation::all().skip(7).step_by(13)) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let turned = pool.install(|| find(&scan.reoriented(order)));
        assert_eq!(turned.regions, upright.regions.each_ref().map(|lobe| lobe.reoriented(order)));
    }
}

#[test]
fn lungs_that_cannot_be_cut_are_an_error() {
    let grid = Grid::axial([4, 1, 1], [1.0; 3]);
    let scan = Scan::I16(Volume::new(grid, vec![-800; 4]));
    let row = |from, to| Region::filling(grid, Bounds { start: [from, 0, 0], end: [to, 1, 1] });
    for lungs in [[row(0, 1), row(3, 4)], [row(0, 4), row(0, 0)]] {
        assert_eq!(lobes(&scan, &lungs, &Prior::default()), Err(Error::NoLobes));
    }
}
