//! The airways of synthetic chests.

use super::*;
use crate::anatomy::lungs;
use crate::anatomy::testing::{chest, edit, hu};
use crate::image::{Orientation, Volume};

fn find(scan: &Scan) -> Result<Airways, Error> {
    airways(scan, &lungs(scan).unwrap())
}

#[test]
fn finds_the_lumen_and_the_carina_without_leaking_into_emphysema() {
    for (spacing, cases) in [(1.3, 1), (2.5, 12)] {
        for chest in (0..cases).map(|index| chest(spacing, index)) {
            let Airways { trachea, tree, carina } = find(&chest.scan).unwrap();
            let lumen = Region::union(*tree.grid(), [&trachea, &tree]);
            let top = lumen.spans().last().unwrap().z;
            let truth = Region::of(&chest.airways, |label| label == 1);
            let below = truth.spans().iter().filter(|span| span.z <= top).copied();
            let truth = Region::from_spans(*tree.grid(), below.collect());
            // Bronchi narrower than about 5 mm may be missed.
            let wide = truth.eroded(2.5);
            assert!(wide.intersection(&lumen).millilitres() > 0.95 * wide.millilitres());
            assert!(lumen.without(&truth.dilated(2.5)).millilitres() < 0.5);
            // The axes of the main bronchi part at about z = 40, and their walls a little lower.
            let [x, y, z] = carina.unwrap();
            assert!(
                x.abs() < 6.0 && (y - 8.0).abs() < 5.0 && (24.0..42.0).contains(&z),
                "{carina:?}"
            );
            assert!(!trachea.overlaps(&tree) && tree.millilitres() > 5.0);
        }
    }
}

#[test]
fn voxel_order_changes_nothing() {
    let scan = chest(3.0, 1).scan;
    let upright = find(&scan).unwrap();
    for order in Orientation::all().step_by(11) {
        let turned = find(&scan.reoriented(order)).unwrap();
        assert_eq!(turned.tree, upright.tree.reoriented(order));
        assert_eq!(turned.trachea, upright.trachea.reoriented(order));
    }
}

#[test]
fn a_scan_without_a_trachea_is_an_error() {
    let chest = chest(4.0, 0);
    let filled: Volume<i16> =
        edit(hu(&chest), |[x, _, _], value| if x.abs() < 25.0 { 30 } else { value });
    assert_eq!(find(&Scan::I16(filled)), Err(Error::NoTrachea));
}
