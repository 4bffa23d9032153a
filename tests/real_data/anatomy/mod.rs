//! The anatomy of three public CTs. `--nocapture` prints the figures in `docs/anatomy.md`.

mod drawn;
mod maps;
mod pasted;
mod stability;

use pleura::anatomy::{Prior, airways, lesions, lobes, lungs};
use pleura::formats::{read_mask, read_scan};
use pleura::image::{Bounds, Grid, Orientation, Region, Scan, Volume};

use crate::shared;

/// With the lowest slice first.
fn scan(path: &str) -> Scan {
    read_scan(&shared(&format!("data/ct/{path}"))).unwrap().reoriented(Orientation::LPS)
}

fn mask(path: &str, label: u8, grid: &Grid) -> Region {
    let mask = read_mask(&shared(&format!("data/ct/{path}"))).unwrap();
    mask.region(Some(label.into())).unwrap().onto(grid).unwrap()
}

fn dice(a: &Region, b: &Region) -> f64 {
    if a.is_empty() && b.is_empty() {
        return 1.0;
    }
    2.0 * a.intersection(b).millilitres() / (a.millilitres() + b.millilitres())
}

#[test]
fn lungs_match_the_clinical_contours() {
    let scan = scan("lung1-001/dicom");
    let grid = *scan.grid();
    let faulty_slice = Region::filling(grid, Bounds { start: [0, 0, 43], end: [512, 512, 44] });
    let ignored = Region::union(grid, [&faulty_slice, &mask("lung1-001/gtv.nii.gz", 1, &grid)]);
    // Motion darkens the fat around the oesophagus here. The box is model-labelled.
    let streaked_fat = Region::filling(grid, Bounds { start: [264, 250, 37], end: [272, 268, 39] });
    for (label, lung) in (1..).zip(lungs(&scan).unwrap()) {
        let contour = mask("lung1-001/lungs.nii.gz", label, &grid);
        let dice = dice(&lung.without(&ignored), &contour.without(&ignored));
        println!("lung1-001, lung {label}: Dice {dice:.3} with the clinical contour");
        assert!(dice > 0.97);
        assert!(!lung.overlaps(&streaked_fat));
    }
}

/// The points are model-labelled, from axial slices.
#[test]
fn covid_opacities_are_inside_and_the_airways_outside() {
    let scan = scan("ricord-000082/dicom");
    let lungs = lungs(&scan).unwrap();
    let labels = Volume::labelling(*scan.grid(), &lungs);
    let label = |voxel| labels.values()[scan.grid().offset(voxel)];
    let right = [[95, 305, 143], [92, 285, 160], [107, 315, 160], [105, 320, 181]];
    let left = [[434, 300, 126], [405, 300, 160], [395, 325, 181]];
    let lumen = [[248, 297, 181], [230, 310, 160], [268, 305, 160]];
    assert_eq!((right.map(label), left.map(label), lumen.map(label)), ([1; 4], [2; 3], [0; 3]));

    // The right main bronchus has a stump, with a line of staples beside it.
    assert!(lobes(&scan, &lungs, &Prior::default()).unwrap().no_right_upper_bronchus);

    let found = airways(&scan, &lungs).unwrap();
    let [glass, solid] = lesions(&scan, &lungs);
    let labels = Volume::labelling(*scan.grid(), [&found.trachea, &found.tree, &glass, &solid]);
    let label = |voxel| labels.values()[scan.grid().offset(voxel)];
    assert_eq!(lumen.map(label), [1, 2, 2]);
    // Of the other two, one is a gap of -770 HU and one a strand as dense as blood.
    assert!([right[1], right[3]].into_iter().chain(left).all(|voxel| label(voxel) > 2));
}
