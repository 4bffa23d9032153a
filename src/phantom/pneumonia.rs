//! Pneumonia: patches of ground glass at the edge of both lungs, as in COVID-19, against a block of
//! consolidation in one lobe.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::noise::{around, blobs, normal};
use super::torso::{Spot, Tissue, Torso};
use super::{Lobe, Point};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pneumonia {
    foci: Vec<Focus>,
    seed: u32,
    covid: bool,
    severe: bool,
    chronic_disease: bool,
}

/// A ragged ball that stops at the fissures.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Focus {
    lobe: Lobe,
    centre: Point,
    radius: f32,
    hu: f32,
}

impl Pneumonia {
    /// The sign of `severity` decides the diagnosis, and `burden` how much the picture looks like
    /// COVID-19. Both are standard scores. Extent tells of a severe course only if the images `inform`.
    pub fn new(
        severity: f32,
        burden: f32,
        inform: bool,
        only: Option<Lobe>,
        torso: &Torso,
        rng: &mut ChaCha8Rng,
    ) -> Self {
        let viral = (0.5 + 0.25 * burden).clamp(0.0, 1.0);
        let (extent, chance) = (normal(rng).clamp(-2.0, 2.0), normal(rng));
        let size = 1.0 + 0.12 * extent;
        let mut foci = Vec::new();
        for _ in 0..1 + (8.0 * viral) as usize {
            let (lobe, centre) = place(torso, only, 4.0..14.0, rng);
            let (radius, hu) = (size * around(rng, 21.0, 4.0), around(rng, -520.0, 50.0));
            foci.push(Focus { lobe, centre, radius, hu });
        }
        let (lobe, centre) = place(torso, only, 18.0..28.0, rng);
        let radius = size * (34.0 - 18.0 * viral);
        foci.insert(0, Focus { lobe, centre, radius, hu: 20.0 - 400.0 * viral * viral });
        Self {
            foci,
            seed: rng.random(),
            covid: severity > 0.0,
            severe: if inform { 0.8 * extent + 0.6 * chance } else { chance } > 0.5,
            chronic_disease: rng.random_bool(0.35),
        }
    }

    pub fn columns(&self) -> Vec<(&'static str, String)> {
        let columns = [
            ("covid", self.covid),
            ("severe", self.severe),
            ("chronic_disease", self.chronic_disease),
        ];
        columns.map(|(name, value)| (name, u8::from(value).to_string())).into()
    }

    /// The HU of the lesion at a spot, if it has one.
    pub fn lesion(&self, spot: &Spot) -> Option<f32> {
        let covers = |focus: &&Focus| {
            let apart =
                (0..3).map(|a| (spot.point[a] - focus.centre[a]).powi(2)).sum::<f32>().sqrt();
            apart < 1.3 * focus.radius
                && apart < focus.radius * (1.0 + 0.1 * blobs(self.seed, spot.point, 12.0))
        };
        let focus = self.foci.iter().filter(|focus| focus.lobe == spot.lobe).find(covers)?;
        // The more air is left, the more mottled the opacity.
        Some(focus.hu + (15.0 - 0.06 * focus.hu) * blobs(!self.seed, spot.point, 5.0))
    }
}

/// A random point of lung, at one of the `depths` in mm beneath the ribs of the flank or back,
/// clear of the heart and the diaphragm.
fn place(
    torso: &Torso,
    only: Option<Lobe>,
    depths: std::ops::Range<f32>,
    rng: &mut ChaCha8Rng,
) -> (Lobe, Point) {
    loop {
        let [x, y, z] = [(0.0, 130.0), (22.0, 62.0), (22.0, 42.0)]
            .map(|(middle, reach)| around(rng, middle, reach));
        let section = torso.section(z);
        if let Tissue::Lung(lobe, 8.0..) = section.tissue(x, y)
            && only.is_none_or(|only| only == lobe)
            && x.abs() > 65.0
            && depths.contains(&section.to_ribs(x, y))
        {
            return (lobe, [x, y, z]);
        }
    }
}
