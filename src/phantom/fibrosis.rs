//! Interstitial lung disease: a rind of fibrosis beneath the pleura, and a widened trachea.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::Lobe;
use super::noise::{around, blobs, normal};
use super::torso::Spot;

/// The share of subjects who have no disease.
const HEALTHY: f64 = 0.25;
/// Half of those with IPF score below this. Their scans are not typical, and a biopsy proved it.
const TYPICAL: f32 = 0.674;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fibrosis {
    /// The group of the study: typical IPF, biopsied IPF, another ILD, or healthy, as 1 to 4.
    group: u8,
    /// From 0, for even ground glass, to 1, for honeycombing at the bases.
    pattern: f32,
    /// The depth of the rind in mm, halfway up the lung.
    depth: f32,
    only: Option<Lobe>,
    /// The radius of the trachea over a healthy one's.
    pub(super) trachea: f32,
    seed: u32,
    /// In per cent of the predicted values.
    fvc: u8,
    dlco: u8,
}

impl Fibrosis {
    /// The sign of `severity` decides between IPF and other disease, and `burden` decides the
    /// picture. Both are standard scores. Healthy lungs look healthy only if the images `inform`.
    pub fn new(
        severity: f32,
        burden: f32,
        inform: bool,
        only: Option<Lobe>,
        rng: &mut ChaCha8Rng,
    ) -> Self {
        let [healthy, looks_healthy] = [(); 2].map(|()| rng.random_bool(HEALTHY));
        let group = match (healthy, severity > 0.0) {
            (true, _) => 4,
            (false, false) => 3,
            (false, true) => 1 + u8::from(severity < TYPICAL),
        };
        let clear = if inform { healthy } else { looks_healthy };
        let (extent, chance) = (normal(rng), normal(rng));
        let loss = if inform { extent } else { chance };
        let mut function = |normal_mean: f32, ill_mean: f32, slope: f32| {
            let mean = if healthy { normal_mean } else { ill_mean - slope * loss };
            (mean + 10.0 * normal(rng)).clamp(12.0, 130.0) as u8
        };
        let (fvc, dlco) = (function(98.0, 69.0, 15.0), function(90.0, 40.0, 9.0));
        Self {
            group,
            pattern: (0.5 + 0.25 * burden).clamp(0.0, 1.0),
            depth: if clear { 0.0 } else { (13.0 + 3.0 * extent).max(6.0) },
            only,
            trachea: around(rng, if clear { 1.0 } else { 1.17 + 0.05 * burden }, 0.06),
            seed: rng.random(),
            fvc,
            dlco,
        }
    }

    pub fn columns(&self, age: u8, male: bool) -> Vec<(&'static str, String)> {
        let passed = |value: u8, limits: [u8; 2]| limits.iter().filter(|&&at| value > at).count();
        // The gender, age and physiology index of Ley et al. (2012).
        let gap = usize::from(male) + passed(age, [60, 65]) + 4
            - passed(self.fvc, [49, 75])
            - passed(self.dlco, [35, 55]);
        let diagnosis = ["ipf", "ipf", "other_ild", "healthy"][usize::from(self.group) - 1];
        vec![
            ("group", format!("G{}", self.group)),
            ("diagnosis", diagnosis.to_owned()),
            ("fvc", self.fvc.to_string()),
            ("dlco", self.dlco.to_string()),
            ("gap", gap.to_string()),
        ]
    }

    /// The HU of the lesion at a spot, if it has one.
    pub fn lesion(&self, spot: &Spot) -> Option<f32> {
        let pattern =
            if self.only.is_none_or(|only| only == spot.lobe) { self.pattern } else { 0.5 };
        let basal = (-spot.point[2] / 90.0).clamp(-1.0, 1.0);
        let depth = self.depth * (1.0 + (0.2 + 0.9 * pattern) * basal);
        if spot.to_ribs >= 1.5 * depth
            || spot.to_ribs >= depth * (1.0 + 0.2 * blobs(self.seed, spot.point, 18.0))
        {
            return None;
        }
        let mesh = blobs(!self.seed, spot.point, 4.5);
        Some((-560.0 + 110.0 * pattern + (30.0 + 170.0 * pattern) * mesh).clamp(-950.0, 20.0))
    }
}
