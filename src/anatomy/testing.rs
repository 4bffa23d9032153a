//! What the tests of every structure share.

use crate::image::{Grid, Region, Scan, Volume};
use crate::phantom::{Chest, Disease, Spec};

pub fn chest(spacing: f64, index: usize) -> Chest {
    Spec { spacing: spacing.try_into().unwrap(), ..Spec::default() }.subject(3, index).draw()
}

pub fn ill(disease: Disease, index: usize) -> Chest {
    Spec { disease, ..Spec::default() }.subject(3, index).draw()
}

pub fn hu(chest: &Chest) -> &Volume<i16> {
    let Scan::I16(volume) = &chest.scan else { unreachable!("phantoms hold whole HU") };
    volume
}

/// A volume made from each voxel's index.
pub fn build<T>(grid: Grid, mut value: impl FnMut([usize; 3]) -> T) -> Volume<T> {
    let [width, height, _] = grid.size;
    let index = |at| [at % width, at / width % height, at / width / height];
    Volume::new(grid, (0..grid.voxel_count()).map(|at| value(index(at))).collect())
}

pub fn at<T: Copy>(volume: &Volume<T>, index: [usize; 3]) -> T {
    volume.values()[volume.grid().offset(index)]
}

/// A volume made from each voxel's position and value.
pub fn edit<T: Copy, U>(volume: &Volume<T>, mut change: impl FnMut([f64; 3], T) -> U) -> Volume<U> {
    let grid = *volume.grid();
    build(grid, |index| change(grid.position(index.map(|i| i as f64)), at(volume, index)))
}

pub fn dice(a: &Region, b: &Region) -> f64 {
    2.0 * a.intersection(b).millilitres() / (a.millilitres() + b.millilitres())
}

/// Compares the regions with the labels 1, 2 and so on.
#[track_caller]
pub fn assert_dice(found: &[Region], truth: &Volume<u8>, least: f64) {
    for (label, region) in (1..).zip(found) {
        let dice = dice(region, &Region::of(truth, |value| value == label));
        assert!(dice > least, "region {label} has a Dice of {dice}");
    }
}

/// Averages each `count` slices into one.
pub fn thickened(volume: &Volume<i16>, count: usize) -> Volume<i16> {
    let mut grid = *volume.grid();
    grid.size[2] /= count;
    grid.spacing[2] *= count as f64;
    build(grid, |[x, y, z]| {
        (0..count).map(|k| at(volume, [x, y, count * z + k]) / count as i16).sum()
    })
}
