//! One synthetic patient: all that is decided before a voxel is drawn.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::emphysema::Emphysema;
use super::fibrosis::Fibrosis;
use super::noise::{around, normal};
use super::pneumonia::Pneumonia;
use super::scanner::{Scanner, Site};
use super::torso::{Spot, Torso};
use super::{Disease, Signal, Spec};

/// Everything that decides a chest's picture and its clinical columns.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Subject {
    person: Person,
    pub(super) torso: Torso,
    /// The HU of healthy lung, which follows the depth of the breath.
    pub(super) parenchyma: f32,
    pub(super) findings: Findings,
    pub(super) scanner: Scanner,
    /// Seeds the trees and the textures.
    pub(super) seed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
struct Person {
    age: u8,
    male: bool,
}

impl Spec {
    /// The subject at `index`, whatever the number of cases.
    pub fn subject(&self, seed: u64, index: usize) -> Subject {
        let stream = |stream: usize| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(stream as u64);
            rng
        };
        let rng = &mut stream(2 * index);
        let site = if index % 3 == 2 { Site::B } else { Site::A };
        // Subjects three apart share a site. One of each such pair is severe, which keeps the
        // classes even at both sites in the smallest cohort.
        let (pair, second) = (index / 6 * 3 + index % 3, index % 6 >= 3);
        let severe = stream(2 * pair + 1).random::<bool>() == second;
        let severity = normal(rng).abs() * if severe { 1.0 } else { -1.0 };
        let correlation = self.signal.correlation();
        let burden = correlation * severity + (1.0 - correlation.powi(2)).sqrt() * normal(rng);

        let male = rng.random_bool(0.6);
        let person = Person { age: (65.0 + 8.0 * normal(rng)).clamp(40.0, 90.0) as u8, male };
        let (torso, parenchyma) = (Torso::new(male, rng), around(rng, -845.0, 15.0));
        let (scanner, seed) = (Scanner::new(site, self.spacing, rng), rng.random());
        let (inform, only) = (self.signal != Signal::None, self.lobe);
        let findings = match self.disease {
            Disease::Emphysema => Findings::Emphysema(Emphysema::new(severity, burden, only, rng)),
            Disease::Fibrosis => {
                Findings::Fibrosis(Fibrosis::new(severity, burden, inform, only, rng))
            }
            Disease::Pneumonia => {
                Findings::Pneumonia(Pneumonia::new(severity, burden, inform, only, &torso, rng))
            }
        };
        Subject { person, torso, parenchyma, findings, scanner, seed }
    }
}

impl Subject {
    pub fn scanner(&self) -> &Scanner {
        &self.scanner
    }

    /// The subject's row of the cohort sheet, apart from its id and image.
    pub fn columns(&self) -> Vec<(&'static str, String)> {
        let mut columns = vec![
            ("site", format!("{:?}", self.scanner.site)),
            ("age", self.person.age.to_string()),
            ("sex", if self.person.male { "M" } else { "F" }.to_owned()),
        ];
        columns.extend(self.findings.columns(self.person));
        columns
    }
}

/// A subject's disease.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum Findings {
    Emphysema(Emphysema),
    Fibrosis(Fibrosis),
    Pneumonia(Pneumonia),
}

impl Findings {
    fn columns(&self, person: Person) -> Vec<(&'static str, String)> {
        match self {
            Self::Emphysema(emphysema) => emphysema.columns(),
            Self::Fibrosis(fibrosis) => fibrosis.columns(person.age, person.male),
            Self::Pneumonia(pneumonia) => pneumonia.columns(),
        }
    }

    /// The HU of lung that would otherwise be `healthy`, and whether that is an opacity.
    pub fn density(&self, spot: &Spot, healthy: f32) -> (f32, bool) {
        let lesion = match self {
            Self::Emphysema(emphysema) => {
                return (emphysema.density(spot.lobe, spot.point, healthy), false);
            }
            Self::Fibrosis(fibrosis) => fibrosis.lesion(spot),
            Self::Pneumonia(pneumonia) => pneumonia.lesion(spot),
        };
        (lesion.unwrap_or(healthy), lesion.is_some())
    }

    /// The radius of the trachea over a healthy one's.
    pub fn trachea(&self) -> f32 {
        if let Self::Fibrosis(fibrosis) = self { fibrosis.trachea } else { 1.0 }
    }
}
