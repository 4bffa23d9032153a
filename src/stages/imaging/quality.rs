//! The `quality` table of a `segment` stage, and each case's picture.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::regions::{self, Pick};
use crate::anatomy::quality::{self, FISSURES};
use crate::cohort::SheetColumn;
use crate::engine::{Definition, Failure, StageId, State};
use crate::formats::encode_png;
use crate::image::Overlay;
use crate::spelling;
use crate::stages::{CaseRun, CohortRun, Link};
use crate::store::Hash;
use crate::table::{ID, Table};

pub const QUALITY: &str = "quality";
/// Raised when the checks' limits or the pictures change, which leaves the regions as they are.
const VERSION: u32 = 2;

/// What the checks need to know of a case, stored with its regions.
#[derive(Serialize, Deserialize)]
pub struct Evidence {
    pub doubts: Vec<String>,
    pub corrected: bool,
    pub cut_off_cm2: f64,
    /// The share of each border between lobes that rests on a seen fissure.
    pub seen: Option<[f64; 3]>,
}

pub struct Quality {
    stage: String,
    members: Vec<String>,
    /// Whether an empty region is a finding, as with lesions, rather than a fault.
    may_be_empty: bool,
    table: Arc<Definition>,
    picture: Arc<Definition>,
    synthetic: bool,
}

/// A case's picture in the cache.
pub struct Picture {
    pub stage: StageId,
    pub case: Arc<str>,
    pub object: Hash,
}

impl Picture {
    pub fn png(table: &Table) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(table.texts("png").ok()?.first()?).ok()
    }
}

#[derive(Serialize, Deserialize)]
struct Checked {
    millilitres: Vec<f64>,
    evidence: Evidence,
    doubts: Vec<String>,
}

impl Quality {
    pub fn new(link: &Link, members: &[String], may_be_empty: bool) -> Self {
        let synthetic = link.cohort.is_synthetic();
        let define = |work, parameters| Definition::new(work, [(QUALITY, VERSION)], parameters);
        Self {
            stage: link.name.to_owned(),
            members: members.to_vec(),
            may_be_empty,
            table: define(QUALITY, json!([link.name, members, may_be_empty])),
            picture: define("picture", json!([members, synthetic])),
            synthetic,
        }
    }

    /// Draws the regions that the stage has just given, unless the cache has that picture.
    pub fn draw(&self, case: &mut CaseRun, image: &SheetColumn, regions: &Pick) {
        let task = case.task(&self.picture).reads("regions", case.state_of(regions));
        let task = task.reads_source("image", case.volumes.hash(image));
        let drawn = case.engine.aside(task, || {
            case.reserve_by_voxel(super::memory::TO_READ);
            let (scan, regions) = (case.volumes.scan(image)?, case.region_set(regions)?);
            let overlay = Overlay::draw(&scan, &regions, &self.members, self.synthetic);
            let png = BASE64_STANDARD.encode(encode_png(&overlay));
            Ok(Table::default().with_values("png", [png]))
        });
        let (stage, id) = (regions.stage, case.outcome.id.clone());
        let picture = drawn.map(|object| Picture { stage, case: id, object });
        case.outcome.pictures.extend(picture);
    }

    /// One row a case, those with the most doubts first.
    pub fn gather(&self, run: &CohortRun) -> State {
        let check = |_: &str, outputs: &[Arc<Table>]| self.check(&outputs[0]);
        run.gather(QUALITY, &self.table, check, |ids, cases| self.arrange(ids, &cases))[QUALITY]
    }

    fn check(&self, stored: &Table) -> Result<Checked, Failure> {
        let (millilitres, evidence) = (regions::millilitres(stored)?, regions::evidence(stored)?);
        let mut doubts =
            quality::doubts(&self.members, &millilitres, evidence.cut_off_cm2, evidence.seen);
        doubts.extend(evidence.doubts.iter().cloned());
        if !self.may_be_empty && !quality::are_lungs(&self.members) {
            let names = self.members.iter().chain([&self.stage]).zip(&millilitres);
            let empty = names.filter(|(_, millilitres)| **millilitres == 0.0);
            doubts.extend(empty.map(|(name, _)| format!("`{name}` is empty")));
        }
        Ok(Checked { millilitres, evidence, doubts })
    }

    fn arrange(&self, ids: Table, cases: &[Checked]) -> Result<Table, Failure> {
        let each = || cases.iter();
        let total = |case: &Checked| case.millilitres.iter().sum::<f64>();
        let flag = |holds: bool| Some(i32::from(holds));
        let mut table = ids
            .with_values("doubtful", each().map(|case| flag(!case.doubts.is_empty())))
            .with_values("doubts", each().map(|case| case.doubts.join("; ")))
            .with_values("corrected", each().map(|case| flag(case.evidence.corrected)))
            .with_values("total_ml", each().map(total))
            .with_values("cut_off_cm2", each().map(|case| case.evidence.cut_off_cm2));
        for (at, name) in self.members.iter().enumerate() {
            let shares = each().map(|case| case.millilitres[at] / total(case));
            table = table.with_values(&format!("{name}_share"), shares);
        }
        if each().any(|case| case.evidence.seen.is_some()) {
            for (at, (name, _)) in FISSURES.iter().enumerate() {
                let seen = each().map(|case| case.evidence.seen.map_or(f64::NAN, |seen| seen[at]));
                table = table.with_values(&format!("{name}_seen"), seen);
            }
        }
        let mut order = Vec::from_iter(0..cases.len());
        order.sort_by_key(|&row| std::cmp::Reverse(cases[row].doubts.len()));
        let table = table.take(&order);
        let doubtful = &table.texts(ID)?[..each().filter(|case| !case.doubts.is_empty()).count()];
        let note = (!doubtful.is_empty()).then(|| {
            let (count, stage) = (spelling::counted(doubtful.len(), "doubtful case"), &self.stage);
            format!("{count}, and `{stage}.{QUALITY}` says why: {}", spelling::list(doubtful))
        });
        Ok(table.with_notes(note))
    }
}
