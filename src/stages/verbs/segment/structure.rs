//! The structures that `segment` finds by itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::anatomy::{self, Prior, Threshold};
use crate::engine::Failure;
use crate::image::{Region, Scan};
use crate::stages::imaging::regions::{Made, Pick};
use crate::stages::{CaseRun, Gives, Link, Reference};
use crate::yaml::Fault;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Structure {
    /// `right` = 1 and `left` = 2, without the trachea.
    Lungs,
    /// `RU`, `RM`, `RL`, `LU` and `LL` = 1 to 5.
    Lobes,
    /// The lumen: `trachea` = 1, and the bronchial `tree` below the carina = 2.
    Airways,
    /// `ground_glass` = 1 and `consolidation` = 2, without vessels.
    Lesions,
}

impl Structure {
    pub(super) fn members(self) -> &'static [&'static str] {
        match self {
            Self::Lungs => &["right", "left"],
            Self::Lobes => &["RU", "RM", "RL", "LU", "LL"],
            Self::Airways => &["trachea", "tree"],
            Self::Lesions => &["ground_glass", "consolidation"],
        }
    }
}

/// In millimetres. In slices of 5 mm, borders move even where a fissure seems to be seen.
const FISSURE_SPACING: f64 = 4.5;
/// In millimetres. In slices of 6 mm, streaky opacities and small nodules are lost.
const LESION_SPACING: f64 = 5.5;

/// A structure, and how to find it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Search {
    structure: Structure,
    threshold: Option<Threshold>,
}

impl Search {
    pub fn new(structure: Structure, threshold: Option<Threshold>) -> Result<Self, &'static str> {
        let valid = threshold.is_none() || matches!(structure, Structure::Lungs);
        valid.then_some(Self { structure, threshold }).ok_or("only `lungs` take a `threshold`")
    }

    /// Whether the result is more than the lungs that it is given.
    pub(super) fn starts_from_lungs(self) -> bool {
        self.threshold.is_some() || !matches!(self.structure, Structure::Lungs)
    }

    /// Every structure starts from the `lungs`, which a case finds once.
    pub(super) fn run(self, scan: &Scan, lungs: &[Region; 2]) -> Result<Made, anatomy::Error> {
        let absent = ["right", "left"].into_iter().zip(lungs).filter(|(_, lung)| lung.is_empty());
        let mut notes = Vec::from_iter(
            absent.map(|(side, _)| format!("found no air in the {side} lung, so it is left out")),
        );
        let mut seen = None;
        let regions = match (self.structure, self.threshold) {
            (Structure::Lungs, None) => lungs.to_vec(),
            (Structure::Lungs, Some(threshold)) => threshold.lungs(scan, lungs).into(),
            (Structure::Lobes, _) => {
                let found = anatomy::lobes(scan, lungs, &Prior::default())?;
                seen = Some(found.seen);
                let note = "found no right upper bronchus: if that lobe was removed or has \
                            collapsed, the right lobes are wrong";
                notes.extend(found.no_right_upper_bronchus.then(|| note.to_owned()));
                found.regions.into()
            }
            (Structure::Lesions, _) => anatomy::lesions(scan, lungs).into(),
            (Structure::Airways, _) => {
                let found = anatomy::airways(scan, lungs)?;
                let note = "found no carina, so `trachea` may run on into a bronchus or stop short";
                notes.extend(found.carina.is_none().then(|| note.to_owned()));
                vec![found.trachea, found.tree]
            }
        };
        let coarsest = scan.grid().spacing.into_iter().fold(0.0, f64::max);
        let blurred = match self.structure {
            Structure::Lobes if coarsest > FISSURE_SPACING => Some("lobes"),
            Structure::Lesions if coarsest > LESION_SPACING => Some("lesions"),
            _ => None,
        };
        let doubt = blurred.map(|name| format!("the slices are too thick to trust the {name}"));
        Ok(Made {
            doubts: notes.iter().cloned().chain(doubt).collect(),
            notes,
            seen,
            ..regions.into()
        })
    }
}

/// The lungs of another stage, which may be corrected or come from a mask, a model or a program.
pub(super) struct GivenLungs {
    pub stage: Pick,
    /// Which of the stage's regions make up the right lung, and the left.
    pub sides: [Vec<usize>; 2],
}

impl GivenLungs {
    pub fn link(link: &Link, reference: &Reference) -> Result<Self, Fault> {
        let (stage, names) = link.input(reference, "lungs", |gives| match gives {
            Gives::Regions(set) => Some((set.each(), set.labels.names.clone())),
            _ => None,
        })?;
        if reference.member().is_some() || !anatomy::quality::are_lungs(&names) {
            let fault = reference.0.fault(format!("`{}` is not a pair of lungs", *reference.0));
            return Err(fault.hint("name a stage of `right` and `left`, or of the five lobes"));
        }
        let (right, left) = (0..names.len()).partition(|&at| names[at].starts_with(['r', 'R']));
        Ok(Self { stage, sides: [right, left] })
    }

    pub fn of(&self, case: &mut CaseRun) -> Result<[Region; 2], Failure> {
        let regions = case.region_set(&self.stage)?;
        if regions.iter().all(Region::is_empty) {
            return Err(Failure::new("both of the given `lungs` are empty"));
        }
        let join =
            |side: &[usize]| Region::union(*regions[0].grid(), side.iter().map(|&at| &regions[at]));
        Ok([join(&self.sides[0]), join(&self.sides[1])])
    }
}
