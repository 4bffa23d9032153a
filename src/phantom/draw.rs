//! Turns a subject into voxels.

use rayon::prelude::*;

use super::torso::{AIR, BLOOD, Spot, Tissue};
use super::trees::{Trees, Tube};
use super::{Lobe, Subject};
use crate::image::{Grid, Scan, Volume};

/// The HU that a fissure adds, times the width in mm that it is blurred over.
const FISSURE: f32 = 380.0;
/// Lung is denser toward the couch by this many HU a millimetre.
const GRAVITY: f32 = 0.2;

/// A synthetic scan and its true masks.
#[derive(Clone, Debug, PartialEq)]
pub struct Chest {
    pub scan: Scan,
    /// Right is 1 and left is 2.
    pub lungs: Volume<u8>,
    /// `RU`, `RM`, `RL`, `LU` and `LL` are 1 to 5.
    pub lobes: Volume<u8>,
    /// 1 in the lumen, which is no part of a lung or lobe.
    pub airways: Volume<u8>,
    /// 1 in the opacities, without the vessels and airways that cross them.
    pub lesions: Volume<u8>,
}

impl Subject {
    pub fn draw(&self) -> Chest {
        let grid = self.scanner.grid();
        let (mut hu, mut lobes, mut lesions) = self.tissues(&grid);
        let trees = Trees::grow(&self.torso, self.findings.trachea(), self.seed);
        for vessel in &trees.vessels {
            trace(&grid, vessel, |at, cover| {
                if lobes[at] != 0 {
                    hu[at] += (BLOOD - hu[at]) * cover;
                    lesions[at] &= u8::from(cover <= 0.5);
                }
            });
        }
        for airway in &trees.airways {
            let wall = Tube { radius: 1.2 * airway.radius + 0.7, ..*airway };
            trace(&grid, &wall, |at, cover| hu[at] += (BLOOD - hu[at]) * cover);
        }
        let mut airways = vec![0; hu.len()];
        for airway in &trees.airways {
            trace(&grid, airway, |at, cover| {
                hu[at] += (AIR - hu[at]) * cover;
                if cover > 0.5 {
                    (airways[at], lobes[at], lesions[at]) = (1, 0, 0);
                }
            });
        }
        let lung = |&lobe: &u8| u8::from(lobe > 0) + u8::from(lobe >= Lobe::LU.label());
        Chest {
            scan: self.scanner.scan(hu),
            lungs: Volume::new(grid, lobes.iter().map(lung).collect()),
            lobes: Volume::new(grid, lobes),
            airways: Volume::new(grid, airways),
            lesions: Volume::new(grid, lesions),
        }
    }

    /// The HU, the lobe and the opacity of each voxel, before the trees.
    fn tissues(&self, grid: &Grid) -> (Vec<f32>, Vec<u8>, Vec<u8>) {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let standard = |index| place(grid, axis, index) / self.torso.scale[axis];
            (0..grid.size[axis]).map(standard).collect::<Vec<_>>()
        });
        let blur = (grid.spacing[0] as f32).max(1.2);
        let (mut hu, mut lobes) = (vec![0.0; grid.voxel_count()], vec![0; grid.voxel_count()]);
        let mut lesions = lobes.clone();
        let area = xs.len() * ys.len();
        let slices = hu.par_chunks_mut(area).zip(lobes.par_chunks_mut(area)).zip(zs);
        slices.zip(lesions.par_chunks_mut(area)).for_each(|(((hu, lobes), z), lesions)| {
            let section = self.torso.section(z);
            for (row, &y) in ys.iter().enumerate() {
                for (at, &x) in (row * xs.len()..).zip(&xs) {
                    hu[at] = match section.tissue(x, y) {
                        Tissue::Other(hu) => hu,
                        Tissue::Lung(lobe, to_fissure) => {
                            lobes[at] = lobe.label();
                            let healthy = self.parenchyma + GRAVITY * y;
                            let fissure = FISSURE / blur * (1.0 - to_fissure / blur).max(0.0);
                            let spot =
                                Spot { point: [x, y, z], lobe, to_ribs: section.to_ribs(x, y) };
                            let (hu, opaque) = self.findings.density(&spot, healthy);
                            lesions[at] = opaque.into();
                            hu + fissure
                        }
                    };
                }
            }
        });
        (hu, lobes, lesions)
    }
}

fn place(grid: &Grid, axis: usize, index: usize) -> f32 {
    (grid.origin[axis] + index as f64 * grid.spacing[axis]) as f32
}

/// Calls `paint` with each voxel that the tube touches, and about how much of it the tube covers.
fn trace(grid: &Grid, &Tube { from, to, radius }: &Tube, mut paint: impl FnMut(usize, f32)) {
    let voxel = grid.spacing[0] as f32;
    // A tube thinner than a voxel is drawn wider and fainter.
    let drawn = radius.max(0.55 * voxel);
    let (strength, reach) = ((radius / drawn).powi(2), drawn + voxel / 2.0);
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let after = |mm: f32| ((mm - place(grid, axis, 0)) / voxel + 1.0) as usize;
        let (low, high) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
        after(low - reach)..after(high + reach).min(grid.size[axis])
    });
    let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let along = [0, 1, 2].map(|axis| to[axis] - from[axis]);
    let per_length = dot(along, along).max(1e-6).recip();
    for z in zs {
        for y in ys.clone() {
            for x in xs.clone() {
                let offset = [0, 1, 2].map(|axis| place(grid, axis, [x, y, z][axis]) - from[axis]);
                let nearest = (dot(offset, along) * per_length).clamp(0.0, 1.0);
                let away = [0, 1, 2].map(|axis| offset[axis] - nearest * along[axis]);
                if dot(away, away) < reach * reach {
                    let cover = ((reach - dot(away, away).sqrt()) / voxel).min(1.0);
                    paint(grid.offset([x, y, z]), strength * cover);
                }
            }
        }
    }
}
