//! A fitted model as one file, which holds its whole way from a scan to a score.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Invalid, Scope, Study};
use crate::engine::{self, Engine, Failure, Mode, Silent, StageId};
use crate::spelling::file_stem;
use crate::stages::frozen::{FILE_KEYS, Frozen, voxel_orders};
use crate::stages::{CohortRun, Convention, Fitted, Gives};
use crate::store::Store;

const FORMAT: &str = "pleura model 1";
/// The hash of the rest, which shows whether the file was edited or damaged.
const SEAL: &str = "seal";

#[derive(Serialize, Deserialize)]
pub struct ModelFile {
    format: String,
    /// The release that wrote it.
    pleura: String,
    pub study: String,
    pub stage: String,
    pub design: String,
    /// Whether it was fitted on phantoms.
    pub synthetic: bool,
    /// As an SVM and KNN do, of the features that they use.
    pub holds_training_rows: bool,
    /// Whether a stage starts another program, which the file cannot hold.
    pub starts_program: bool,
    pub(super) id_column: String,
    pub(super) convention: Convention,
    pub(super) seed: u64,
    /// Of the verbs of `stages`.
    pub(super) versions: BTreeMap<String, u32>,
    /// The columns of the sheet that name masks, and those of corrections, which a sheet may lack.
    pub(super) masks: BTreeSet<String>,
    pub corrections: BTreeSet<String>,
    /// The imaging, as a study would have it. In place of a path stands a position in `files`.
    pub(super) stages: Map<String, Value>,
    pub(super) model: Frozen,
    /// Parameter files and networks, in Base64.
    pub(super) files: Vec<String>,
}

impl ModelFile {
    pub fn read(path: &Path) -> Result<Self, Invalid> {
        let fault = |cause: &str| Invalid(format!("cannot use `{}`: {cause}", path.display()));
        let text = crate::text::read(path).map_err(Invalid)?;
        let mut content: Map<String, Value> = serde_json::from_str(&text).unwrap_or_default();
        let stated = content.shift_remove(SEAL).unwrap_or_default();
        match content.get("format").and_then(Value::as_str) {
            Some(FORMAT) if stated == seal(&content) => Self::deserialize(Value::Object(content))
                .map_err(|cause| {
                    fault(&format!(
                        "it has a part that this release lacks ({cause}): upgrade pleura"
                    ))
                }),
            Some(FORMAT) => Err(fault("it was edited or damaged: copy or export it again")),
            Some(other) if other.starts_with("pleura model ") => {
                Err(fault(&format!("its format, `{other}`, is of a later release: upgrade pleura")))
            }
            _ => Err(fault(
                "it is no whole model file: `pleura export` of a `cross-validate` stage writes one",
            )),
        }
    }

    /// JSON, with a line for each key of the top level.
    pub fn bytes(&self) -> Vec<u8> {
        let Ok(Value::Object(mut content)) = serde_json::to_value(self) else {
            unreachable!("a model has only text for keys")
        };
        content.insert(SEAL.into(), seal(&content).into());
        let lines = content.iter().map(|(key, value)| format!("  \"{key}\": {value}"));
        format!("{{\n{}\n}}\n", Vec::from_iter(lines).join(",\n")).into_bytes()
    }

    /// `has_namesakes` if the stage differs between designs.
    pub fn file_name(&self, has_namesakes: bool) -> String {
        match has_namesakes {
            true => format!("{}.{}.model.json", self.stage, file_stem(&self.design)),
            false => format!("{}.model.json", self.stage),
        }
    }

    /// The columns that a sheet of new cases needs.
    pub fn columns(&self) -> Vec<&str> {
        let given = self.model.given();
        let reads_scans =
            !self.stages.is_empty() || given.iter().any(|it| crate::cohort::is_field(it));
        let masks = self.masks.iter().map(String::as_str);
        let given = given.into_iter().filter(|it| !crate::cohort::is_field(it));
        reads_scans.then_some(crate::cohort::IMAGE).into_iter().chain(masks).chain(given).collect()
    }
}

fn seal(content: &Map<String, Value>) -> String {
    blake3::hash(&serde_json::to_vec(content).expect("it is JSON already")).to_string()
}

impl Study {
    pub fn is_model(&self, stage: StageId) -> bool {
        matches!(self.stages[stage.0].gives, Gives::Model(_))
    }

    /// The final model of each of `stages`, or why there is none. Computes nothing.
    pub fn models(
        &self,
        stages: &[StageId],
    ) -> Result<Vec<Result<ModelFile, String>>, engine::Error> {
        let store = self.indexed(Store::read_only(&self.cache));
        let pass = |engine: &Engine| {
            let (outputs, cases) = self.pass(engine, &Scope::default());
            let run =
                CohortRun { engine, deciding: &self.deciding, cases: &cases, earlier: &outputs };
            let models = stages.iter().filter_map(|stage| match &self.stages[stage.0].gives {
                Gives::Model(fitted) => Some(self.model_file(fitted, &run)),
                _ => None,
            });
            Vec::from_iter(models.map(|model| model.map_err(|failure| failure.to_string())))
        };
        Ok(Engine::drive(&store, vec![Mode::Read; self.stages.len()], &Silent, pass)?.0)
    }

    fn model_file(&self, fitted: &Fitted, run: &CohortRun) -> Result<ModelFile, Failure> {
        let model = fitted.freeze(run, &self.cohort)?;
        if model.given().contains(&self.cohort.sheet.id_name()) {
            return Err(Failure::new(
                "a predictor is derived from the ids, which no new case shares and the file would hold: put its values in the sheet",
            ));
        }
        let measuring = BTreeSet::from_iter(model.measured().map(|[stage, _]| stage));
        let read = self.graph.needed_by(fitted.stage).into_iter();
        let read = read.filter(|id| measuring.contains(&*self.stages[id.0].name));
        let imaging = BTreeSet::from_iter(read.flat_map(|id| self.graph.needed_by(id)));

        let orders = if imaging.is_empty() { Vec::new() } else { voxel_orders(run, &self.cohort) };
        let (mut stages, mut files) = (Map::new(), Vec::new());
        for &id in &imaging {
            let mut written = model.portable(&self.stages[id.0], &orders);
            for key in FILE_KEYS {
                let Some(Value::String(path)) = written.pointer_mut(key) else { continue };
                files.push(BASE64_STANDARD.encode(std::fs::read(self.folder.join(path.trim()))?));
                *path = (files.len() - 1).to_string();
            }
            stages.insert(self.stages[id.0].name.clone(), written);
        }
        let works = || self.case_work(imaging.iter().copied());
        let versions =
            imaging.iter().map(|id| &self.stages[id.0]).map(|it| (it.verb.to_owned(), it.version));
        let masks = |are_needed: bool| {
            let masks = works().flat_map(|work| work.masks());
            let masks = masks.filter(|mask| mask.labels.is_some() == are_needed);
            masks.map(|mask| mask.column.name.clone()).collect()
        };
        Ok(ModelFile {
            format: FORMAT.into(),
            pleura: env!("CARGO_PKG_VERSION").into(),
            study: self.name.clone(),
            stage: fitted.name.clone(),
            design: self.stages[fitted.stage.0].designs[0].label.clone(),
            synthetic: self.cohort.is_synthetic(),
            holds_training_rows: model.holds_training_rows(),
            starts_program: works().any(|work| work.command().is_some()),
            id_column: self.cohort.id_column.clone(),
            convention: self.convention,
            seed: self.seed,
            versions: versions.collect(),
            masks: masks(true),
            corrections: masks(false),
            stages,
            model,
            files,
        })
    }
}
