//! The shape of a chest. Lengths are those of a standard chest, which each subject stretches.

use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::noise::around;
use super::{Lobe, Point};

pub const AIR: f32 = -1000.0;
pub const BLOOD: f32 = 45.0;
const FAT: f32 = -100.0;
const MUSCLE: f32 = 50.0;
const LIVER: f32 = 60.0;
const CARTILAGE: f32 = 100.0;
const MARROW: f32 = 220.0;
const BONE: f32 = 600.0;

/// What lies at a point.
pub enum Tissue {
    /// With the distance to the nearest fissure.
    Lung(Lobe, f32),
    /// With its HU.
    Other(f32),
}

/// A point of lung in the standard chest.
pub struct Spot {
    pub point: Point,
    pub lobe: Lobe,
    /// In mm.
    pub to_ribs: f32,
}

/// Pairs are right, then left.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Torso {
    /// The subject's size over the standard one, along each axis.
    pub scale: [f32; 3],
    fat: f32,
    heart: f32,
    apices: [f32; 2],
    domes: [f32; 2],
    /// The height of each oblique fissure in the middle of the lung, and its rise toward the back.
    obliques: [(f32, f32); 2],
    horizontal: f32,
    /// Half the thickness of the tissue between the lungs in front of the heart.
    junction: f32,
}

impl Torso {
    pub fn new(male: bool, rng: &mut ChaCha8Rng) -> Self {
        let size = around(rng, if male { 0.98 } else { 0.9 }, 0.04);
        let (apex, dome) = (around(rng, 128.0, 5.0), around(rng, -68.0, 9.0));
        Self {
            scale: [0.04, 0.05, 0.05].map(|spread| around(rng, size, spread)),
            fat: around(rng, 10.0, 5.0),
            heart: around(rng, 1.0, 0.1),
            apices: [apex, around(rng, apex, 4.0)],
            domes: [dome, around(rng, dome - 12.0, 6.0)],
            obliques: [-8.0, 0.0].map(|level| (around(rng, level, 9.0), around(rng, 1.05, 0.15))),
            horizontal: around(rng, 14.0, 8.0),
            junction: around(rng, 2.0, 1.5),
        }
    }

    /// The axial section at height `z`.
    pub fn section(&self, z: f32) -> Section<'_> {
        let cage = |apex: f32| {
            let rise = ((z + 70.0) / (apex + 70.0)).clamp(0.0, 1.0);
            let width = (1.0 - rise.powi(3)).sqrt().max(0.01);
            let centre = [38.0 + 20.0 * width, 16.0 * (1.0 - width)];
            Ellipse::new(centre, [72.0 * width, 84.0 * width])
        };
        let shoulder = ((z - 40.0) / 115.0).max(0.0).powi(2);
        let beat = [58.0, 48.0, 56.0].map(|radius| radius * self.heart);
        Section {
            torso: self,
            z,
            skin: [147.0 + self.fat, 99.0 + self.fat - 28.0 * shoulder],
            cages: self.apices.map(cage),
            heart: Ellipse::through([18.0, -26.0, -42.0], beat, z),
            arch: Ellipse::through([14.0, 4.0, 62.0], [17.0, 48.0, 17.0], z),
            ascending: Ellipse::through([-6.0, -30.0, 10.0], [17.0, 17.0, 60.0], z),
            descending: Ellipse::through([20.0, 36.0, -90.0], [13.0, 13.0, 160.0], z),
            stomach: Ellipse::through([66.0, -8.0, self.domes[1] - 34.0], [26.0, 24.0, 18.0], z),
        }
    }
}

pub struct Section<'a> {
    torso: &'a Torso,
    z: f32,
    /// The half-width and half-depth of the body.
    skin: [f32; 2],
    /// The inside of the rib cage, with x measured from the midline.
    cages: [Ellipse; 2],
    heart: Ellipse,
    arch: Ellipse,
    ascending: Ellipse,
    descending: Ellipse,
    stomach: Ellipse,
}

impl Section<'_> {
    pub fn tissue(&self, x: f32, y: f32) -> Tissue {
        let [across, back] = [x.abs() / self.skin[0], y.abs() / self.skin[1]];
        let outline = across.powi(3) + back.powi(3);
        if outline > 1.0 {
            let below_couch = y - (109.0 + self.torso.fat - 4e-4 * x * x);
            return Tissue::Other(if (0.0..4.0).contains(&below_couch) { 150.0 } else { AIR });
        }
        if let Some(hu) = self.spine(x, y).or_else(|| self.blood(x, y)) {
            return Tissue::Other(hu);
        }
        let side = usize::from(x > 0.0);
        let cage = self.cages[side].level(x.abs(), y);
        if cage > 1.0 {
            return Tissue::Other(self.wall(x, y, -self.to_ribs(x, y), outline));
        }
        let from_dome = ((x.abs() - 52.0) / 78.0).powi(2) + ((y + 16.0) / 92.0).powi(2);
        if self.z < self.torso.domes[side] - 52.0 * from_dome {
            let gas = y < 0.0 && self.stomach.level(x, y) < 1.0;
            return Tissue::Other(if gas { AIR } else { LIVER });
        }
        let mediastinum = self.torso.junction + 20.0 * ((y + 58.0) / 35.0).clamp(0.0, 1.0);
        if x.abs() < mediastinum || self.heart.level(x, y) < 1.15 {
            return Tissue::Other(FAT);
        }
        self.lobe(side, [x, y, self.z])
    }

    /// About how far a point lies inside the ribs of its side, in mm.
    pub fn to_ribs(&self, x: f32, y: f32) -> f32 {
        let cage = &self.cages[usize::from(x > 0.0)];
        (1.0 - cage.level(x.abs(), y).sqrt()) / cage.inverse[0]
    }

    fn spine(&self, x: f32, y: f32) -> Option<f32> {
        if x.abs() > 20.0 || y < 38.0 {
            return None;
        }
        let (body, canal) = (x * x + (y - 56.0).powi(2), x * x + (y - 80.0).powi(2));
        if body < 18.0 * 18.0 {
            let disc = cycle(self.z, 25.0) < 0.2;
            return Some(if disc {
                CARTILAGE
            } else if body > 15.5 * 15.5 {
                BONE
            } else {
                MARROW
            });
        }
        (canal < 12.0 * 12.0).then_some(if canal < 7.0 * 7.0 { MUSCLE } else { BONE })
    }

    fn blood(&self, x: f32, y: f32) -> Option<f32> {
        let parts = [&self.heart, &self.arch, &self.ascending, &self.descending];
        parts.iter().any(|part| part.level(x, y) < 1.0).then_some(BLOOD)
    }

    /// The chest wall, `depth` mm outside the rib cage.
    fn wall(&self, x: f32, y: f32, depth: f32, outline: f32) -> f32 {
        let beside_lung = self.z < self.torso.apices[0] - 4.0 && x.abs() > 22.0;
        let rib =
            beside_lung && (2.0..9.0).contains(&depth) && cycle(self.z - 0.4 * y, 25.0) < 0.45;
        let front = y + self.skin[1] - self.torso.fat;
        let sternum = x.abs() < 14.0 && (8.0..18.0).contains(&front) && self.z > -70.0;
        if rib || sternum {
            if rib && y < -60.0 && x.abs() < 65.0 { CARTILAGE } else { BONE }
        } else if outline > 1.0 - self.torso.fat / 42.0 || (x.abs() < 24.0 && y.abs() < 50.0) {
            FAT
        } else {
            MUSCLE
        }
    }

    fn lobe(&self, side: usize, [x, y, z]: Point) -> Tissue {
        let (level, rise) = self.torso.obliques[side];
        let lateral = x.abs() - 70.0;
        let height = level + rise * y - 0.002 * y * y - 0.1 * lateral - 0.002 * lateral * lateral;
        let oblique = (z - height) / (1.0 + rise * rise).sqrt();
        if oblique < 0.0 {
            return Tissue::Lung([Lobe::RL, Lobe::LL][side], -oblique);
        }
        if side == 1 {
            return Tissue::Lung(Lobe::LU, oblique);
        }
        let horizontal = z - self.torso.horizontal + 0.002 * (lateral * lateral + y * y);
        let lobe = if horizontal > 0.0 { Lobe::RU } else { Lobe::RM };
        Tissue::Lung(lobe, oblique.min(horizontal.abs()))
    }
}

/// How far through its period a height lies, from 0 to 1.
fn cycle(z: f32, period: f32) -> f32 {
    let turns = z / period + 100.0;
    turns - turns as i32 as f32
}

struct Ellipse {
    centre: [f32; 2],
    /// One over each radius.
    inverse: [f32; 2],
}

impl Ellipse {
    fn new(centre: [f32; 2], radii: [f32; 2]) -> Self {
        Self { centre, inverse: radii.map(f32::recip) }
    }

    /// The section of an ellipsoid at height `z`, vanishingly small where it misses.
    fn through(centre: Point, radii: [f32; 3], z: f32) -> Self {
        let size = (1.0 - ((z - centre[2]) / radii[2]).powi(2)).max(1e-12).sqrt();
        Self::new([centre[0], centre[1]], [radii[0] * size, radii[1] * size])
    }

    /// Below 1 inside.
    fn level(&self, x: f32, y: f32) -> f32 {
        let [u, v] =
            [(x - self.centre[0]) * self.inverse[0], (y - self.centre[1]) * self.inverse[1]];
        u * u + v * v
    }
}
