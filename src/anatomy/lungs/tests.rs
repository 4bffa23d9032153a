//! Synthetic chests, as drawn and with the faults of real scans added.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::anatomy::testing::{assert_dice, at, build, chest, dice, edit, hu, ill, thickened};
use crate::image::Grid;
use crate::phantom::Disease;

#[track_caller]
fn assert_found(scan: &Scan, truth: &Volume<u8>, least_dice: f64) -> Region {
    let found = lungs(scan).unwrap();
    assert_dice(&found, truth, least_dice);
    assert!(!found[0].overlaps(&found[1]));
    Region::union(*scan.grid(), &found)
}

#[test]
fn finds_every_phantom_without_its_trachea() {
    for (spacing, cases) in [(1.3, 1), (2.5, 12)] {
        for chest in (0..cases).map(|index| chest(spacing, index)) {
            let found = assert_found(&chest.scan, &chest.lungs, 0.98);
            let central = edit(&chest.airways, |[x, _, _], lumen| lumen == 1 && x.abs() < 12.0);
            assert!(!found.overlaps(&Region::of(&central, |inside| inside)));
        }
    }
}

#[test]
fn finds_every_coarse_phantom() {
    for spacing in [4.0, 6.0, 8.0, 12.0] {
        for chest in (0..30).map(|index| chest(spacing, index)) {
            assert_found(&chest.scan, &chest.lungs, 0.95);
        }
    }
}

#[test]
fn voxel_order_changes_nothing() {
    // Claiming finer rows makes the blocks span two voxels, with one left over.
    let chest = chest(4.0, 0);
    let grid = Grid::axial([361, 67, 78], [1.0, 4.0, 4.0]);
    let scan = Scan::I16(build(grid, |[x, y, z]| at(hu(&chest), [x.min(359) / 4, y, z])));
    let upright = lungs(&scan).unwrap();
    for order in Orientation::all().step_by(5) {
        let turned = upright.each_ref().map(|lung| lung.reoriented(order));
        assert_eq!(lungs(&scan.reoriented(order)).unwrap(), turned);
    }
}

#[test]
fn copes_with_noise_and_padding() {
    let (chest, mut rng) = (chest(2.5, 1), ChaCha8Rng::seed_from_u64(1));
    for padding in [-3024.0, f32::NAN, 0.0] {
        let scan = edit(hu(&chest), |[x, y, _], value| {
            let noisy = f32::from(value) + rng.random_range(-150.0..150.0);
            if x.hypot(y) > 150.0 { padding } else { noisy }
        });
        assert_found(&Scan::F32(scan), &chest.lungs, 0.98);
    }
}

#[test]
fn copes_with_thick_slices() {
    let chest = chest(2.5, 2);
    let scan = thickened(hu(&chest), 3);
    let truth = build(*scan.grid(), |[x, y, z]| at(&chest.lungs, [x, y, 3 * z + 1]));
    assert_found(&Scan::I16(scan), &truth, 0.97);
}

#[test]
fn keeps_lungs_that_the_field_of_view_cuts_open() {
    let chest = chest(2.5, 3);
    let seen = |[x, y, _]: [f64; 3]| x.hypot(y) < 100.0;
    let scan = edit(hu(&chest), |place, value| if seen(place) { value } else { -2048 });
    let truth = edit(&chest.lungs, |place, label| label * u8::from(seen(place)));
    assert_found(&Scan::I16(scan), &truth, 0.93);
}

#[test]
fn parts_lungs_that_touch() {
    let chest = chest(2.5, 4);
    let bridge =
        |[x, y, z]: [f64; 3]| x.abs() < 30.0 && (y + 52.0).abs() < 6.0 && (25.0..55.0).contains(&z);
    let scan = edit(hu(&chest), |place, value| if bridge(place) { -850 } else { value });
    assert_found(&Scan::I16(scan), &chest.lungs, 0.98);
}

#[test]
fn leaves_out_gas_that_touches_a_lung() {
    let chest = chest(2.5, 5);
    let left = Region::of(&chest.lungs, |label| label == 2);
    let below = edit(hu(&chest), |[x, y, z], _| {
        (x - 60.0).hypot(y - 10.0) < 28.0 && z < -60.0 && z > -135.0
    });
    let gas = Region::of(&below, |inside| inside).without(&left.closed(10.0).dilated(2.5));
    let diaphragm = gas.dilated(2.5).intersection(&left.dilated(2.5));
    let mut values = hu(&chest).values().to_vec();
    for (region, value) in [(&diaphragm, -500), (&gas, -1000)] {
        region.spans().iter().for_each(|span| values[span.offsets(left.grid())].fill(value));
    }
    let found = assert_found(&Scan::I16(Volume::new(*left.grid(), values)), &chest.lungs, 0.98);
    assert!(gas.millilitres() > 50.0 && found.intersection(&gas).millilitres() < 1.0);
}

#[test]
fn leaves_out_a_dark_streak_across_the_mediastinum() {
    let chest = chest(2.5, 4);
    let streak = |[x, y, z]: [f64; 3]| {
        x.abs() < 45.0 && (y + 30.0).abs() < 10.0 && (30.0..45.0).contains(&z)
    };
    let scan = edit(hu(&chest), |place, value| if streak(place) { value.min(-220) } else { value });
    let found = assert_found(&Scan::I16(scan), &chest.lungs, 0.98);
    let middle = edit(hu(&chest), |place, _| streak(place) && place[0].abs() < 8.0);
    assert!(!found.overlaps(&Region::of(&middle, |inside| inside)));
}

#[test]
fn leaves_out_a_foam_couch_that_is_larger_than_the_lungs() {
    let chest = chest(4.0, 6);
    let [width, height, depth] = chest.scan.grid().size;
    let grid = Grid::axial([width, height + 24, depth], [4.0; 3]);
    let top = height - 12;
    let scan = build(grid, |[x, y, z]| match y.checked_sub(top) {
        None => at(hu(&chest), [x, y, z]),
        Some(5..30) if (5..width - 5).contains(&x) => -900,
        Some(_) => 200,
    });
    let truth = build(grid, |[x, y, z]| at(&chest.lungs, [x, y.min(height - 1), z]));
    assert_found(&Scan::I16(scan), &truth, 0.98);
}

#[test]
fn keeps_fibrosis_and_consolidation_at_the_pleura() {
    for disease in [Disease::Fibrosis, Disease::Pneumonia] {
        let (mut kept, mut all) = (0.0, 0.0);
        for chest in (0..8).map(|index| ill(disease, index)) {
            let found = assert_found(&chest.scan, &chest.lungs, 0.97);
            let lesions = Region::of(&chest.lesions, |label| label > 0);
            kept += lesions.intersection(&found).millilitres();
            all += lesions.millilitres();
        }
        println!("{disease:?}: {:.3} of the opacities lie in the lungs", kept / all);
        assert!(kept > 0.9 * all);
    }
}

#[test]
fn keeps_a_wide_block_as_dense_as_the_chest_wall() {
    let chest = chest(2.5, 7);
    let grid = *chest.scan.grid();
    for [x0, y0] in [[-115.0, 10.0], [75.0, 70.0]] {
        let ball = edit(hu(&chest), |[x, y, z], _| (x - x0).hypot(y - y0).hypot(z + 10.0) < 35.0);
        let block = build(grid, |index| at(&ball, index) && at(&chest.lungs, index) > 0);
        let scan = build(grid, |index| if at(&block, index) { 40 } else { at(hu(&chest), index) });
        let found = assert_found(&Scan::I16(scan), &chest.lungs, 0.98);
        let block = Region::of(&block, |inside| inside);
        let kept = block.intersection(&found).millilitres() / block.millilitres();
        assert!(block.millilitres() > 60.0 && kept > 0.85, "{kept} of {}", block.millilitres());
    }
}

#[test]
fn a_body_of_plain_water_is_no_padding() {
    let chest = chest(4.0, 1);
    let value = |index| if at(&chest.lungs, index) > 0 { at(hu(&chest), index) } else { 0 };
    assert_found(&Scan::I16(build(*chest.scan.grid(), value)), &chest.lungs, 0.97);
}

#[test]
fn a_single_lung_keeps_its_side() {
    let chest = chest(4.0, 0);
    for (gone, left) in [(1, 1), (2, 0)] {
        let value =
            |index| if at(&chest.lungs, index) == gone { 30 } else { at(hu(&chest), index) };
        let found = lungs(&Scan::I16(build(*chest.scan.grid(), value))).unwrap();
        assert!(found[1 - left].is_empty());
        assert!(dice(&found[left], &Region::of(&chest.lungs, |label| label == 3 - gone)) > 0.97);
    }
}

#[test]
fn a_threshold_keeps_exactly_the_dark_voxels() {
    let chest = chest(2.5, 0);
    let whole = lungs(&chest.scan).unwrap();
    let plain = Threshold::try_from(-300.0).unwrap().lungs(&chest.scan, &whole);
    let dark = Region::of(hu(&chest), |value| value < -300);
    assert_eq!(plain, whole.map(|lung| lung.intersection(&dark)));
    assert!(Threshold::try_from(300.0).is_err());
}

#[test]
fn says_why_there_are_no_lungs() {
    let chest = chest(6.0, 0);
    let fill = |filled: fn(u8) -> bool| {
        let value =
            |index| if filled(at(&chest.lungs, index)) { 30 } else { at(hu(&chest), index) };
        lungs(&Scan::I16(build(*chest.scan.grid(), value))).unwrap_err()
    };
    assert!(matches!(fill(|label| label > 0), Error::NoLungs { low: -1024.0, .. }));
    let half = build(Grid::axial([30, 45, 52], [6.0; 3]), |index| at(hu(&chest), index));
    assert!(matches!(lungs(&Scan::I16(half)), Err(Error::OneLung { millilitres: 1000.0.. })));

    let convert =
        |to: fn(i16) -> i16| lungs(&Scan::I16(edit(hu(&chest), |_, v| to(v)))).unwrap_err();
    assert_eq!(convert(|v| v.clamp(-160, 240)), Error::NotHounsfield { low: -160.0, high: 240.0 });
    assert!(matches!(convert(|v| v + 1024), Error::NotHounsfield { low: 0.0, .. }));
    assert!(matches!(convert(|v| v - 1024), Error::NotHounsfield { low: -2048.0, .. }));
}

#[test]
fn degenerate_scans_are_errors() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for size in [[1, 1, 1], [9, 1, 1], [1, 1, 9], [12, 11, 10]] {
        for spacing in [[1e-6; 3], [1.0; 3], [0.01, 3.0, 40.0]] {
            let values = [f64::NAN, f64::INFINITY, -1e300, -800.0, 0.0];
            let scan = build(Grid::axial(size, spacing), |_| values[rng.random_range(0..5)]);
            assert!(lungs(&Scan::F64(scan)).is_err());
        }
    }
}
