//! Synthetic disease and padding, pasted into a real scan that has little of either.

use pleura::anatomy::{lesions, lungs};
use pleura::image::{Bounds, Region, Scan, Span, Volume};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{dice, scan};

const TUMOUR: [u32; 3] = [124, 216, 239];

#[test]
fn opacities_at_the_pleura_are_kept_and_found() {
    let scan = scan("r01-001/ct.nii.gz");
    let grid = *scan.grid();
    let [right, left] = lungs(&scan).unwrap();
    let both = Region::union(grid, [&right, &left]);

    let ball = |span: &Span, x: u32, radius| {
        let centre = Span { start: x, end: x + 1, ..*span };
        Region::from_spans(grid, vec![centre]).dilated(radius).intersection(&both)
    };
    let middle = |span: &Span| (span.start + span.end) / 2;
    let side = slice(&right, 0.55).min_by_key(|span| span.start).unwrap();
    let back = slice(&left, 0.25).max_by_key(|span| span.y).unwrap();
    let flank = slice(&left, 0.25).max_by_key(|span| 2 * span.y + span.end).unwrap();
    let gutter = slice(&right, 0.35).max_by_key(|span| 5 * span.y + 2 * span.end).unwrap();
    let angle = slice(&left, 0.04).max_by_key(|span| span.y).unwrap();
    let Bounds { start, end } = right.bounds().unwrap();
    let [x, y] =
        [start[0] + (end[0] - start[0]) * 2 / 5, (start[1] + end[1]) / 2].map(|at| at as u32);
    let dome = right.spans().iter().find(|span| span.y == y && (span.start..span.end).contains(&x));
    let behind = Bounds { start: [0, y as usize + 40, 0], end: [grid.size[0], grid.size[1], 180] };
    let rind =
        |depth| both.without(&both.eroded(depth)).intersection(&Region::filling(grid, behind));

    for (name, opacity, hu, least) in [
        ("lateral consolidation", ball(side, side.start, 30.0), 0..40, 0.88),
        ("basal consolidation", ball(back, middle(back), 30.0), 0..40, 0.85),
        ("wide basal consolidation", ball(flank, flank.end - 1, 45.0), 0..40, 0.85),
        ("consolidation beside the spine", ball(gutter, gutter.end - 1, 30.0), 0..40, 0.85),
        ("consolidation on the diaphragm", ball(dome.unwrap(), x, 25.0), 0..40, 0.8),
        // This one looks like an effusion, and is left out. It must not open a leak.
        ("consolidation in the angle", ball(angle, middle(angle), 35.0), 0..40, 0.0),
        ("ground glass", ball(side, side.start, 40.0), -600..-400, 0.9),
        ("ground glass in the angle", ball(angle, middle(angle), 35.0), -600..-400, 0.9),
        ("rind of 6 mm", rind(6.0), -300..-200, 0.8),
        ("mottled rind of 14 mm", rind(14.0), -500..100, 0.85),
    ] {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let ill = painted(&scan, &opacity, || rng.random_range(hu.clone()));
        let lungs = lungs(&ill).unwrap();
        let (kept, found) =
            (Region::union(grid, &lungs), Region::union(grid, &lesions(&ill, &lungs)));
        let leak = kept.without(&both).millilitres();
        let [kept, found] = [kept, found]
            .map(|mask| mask.intersection(&opacity).millilitres() / opacity.millilitres());
        println!("{name}: {kept:.2} in the lungs, {found:.2} in the lesions, {leak:.0} mL leaked");
        assert!(found >= least && leak < 0.01 * both.millilitres(), "{name}");
    }
}

/// The place of the scan's own tumour is model-labelled.
#[test]
fn nodules_are_found_and_vessels_are_not() {
    let scan = scan("r01-001/ct.nii.gz");
    let (grid, lungs) = (*scan.grid(), lungs(&scan).unwrap());
    let ball = |[x, y, z]: [u32; 3], radius| {
        Region::from_spans(grid, vec![Span { z, y, start: x, end: x + 1 }]).dilated(radius)
    };
    let found = Region::union(grid, &lesions(&scan, &lungs));
    assert!(ball(TUMOUR, 3.0).without(&found).is_empty());
    assert!(found.without(&ball(TUMOUR, 15.0)).millilitres() < 0.5);

    let both = Region::union(grid, &lungs);
    let (inner, mut rng) = (both.eroded(3.0), ChaCha8Rng::seed_from_u64(1));
    let diameters = [5.0, 6.0, 8.0, 10.0];
    let nodules = diameters.map(|diameter| {
        [(); 30].map(|()| {
            let span = inner.spans()[rng.random_range(0..inner.spans().len())];
            let centre = [rng.random_range(span.start..span.end), span.y, span.z];
            ball(centre, diameter / 2.0).intersection(&both)
        })
    });
    for (hu, least) in [(0, [20, 22, 24, 26]), (-550, [6, 12, 18, 22])] {
        let ill = painted(&scan, &Region::union(grid, nodules.iter().flatten()), || hu);
        let found = Region::union(grid, &lesions(&ill, &pleura::anatomy::lungs(&ill).unwrap()));
        let is_found = |it: &&Region| 2 * it.intersection(&found).voxel_count() > it.voxel_count();
        let counts = nodules.each_ref().map(|alike| alike.iter().filter(is_found).count());
        println!("nodules of {hu} HU and {diameters:?} mm: found {counts:?} of 30");
        assert!(counts.iter().zip(least).all(|(&count, least)| count >= least));
    }
}

#[test]
fn padding_with_zeros_is_no_body() {
    let scan = scan("ricord-000082/dicom");
    let Scan::I16(volume) = &scan else { panic!("the scan holds whole HU") };
    let padded = painted(&scan, &Region::of(volume, |hu| hu == -3024), || 0);
    for (padded, plain) in lungs(&padded).unwrap().iter().zip(&lungs(&scan).unwrap()) {
        assert!(dice(padded, plain) > 0.999);
    }
}

/// The axial slice at a share of the lung's height.
fn slice(lung: &Region, share: f64) -> impl Iterator<Item = &Span> {
    let bounds = lung.bounds().unwrap();
    let z = bounds.start[2] + (share * bounds.size()[2] as f64) as usize;
    lung.spans().iter().filter(move |span| span.z as usize == z)
}

fn painted(scan: &Scan, region: &Region, mut value: impl FnMut() -> i16) -> Scan {
    let Scan::I16(volume) = scan else { panic!("the scan holds whole HU") };
    let mut values = volume.values().to_vec();
    region.spans().iter().for_each(|span| values[span.offsets(scan.grid())].fill_with(&mut value));
    Scan::I16(Volume::new(*scan.grid(), values))
}
