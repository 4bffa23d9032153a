//! A model file on new cases: its imaging runs as a small study, and the model scores what that gives.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Invalid, ModelFile, Overrides, Scope, Study};
use crate::cohort::{IMAGE, Sheet, SheetColumn, is_missing};
use crate::engine::{self, Engine, Mode, Progress};
use crate::formats;
use crate::spelling;
use crate::stages::frozen::{FILE_KEYS, Imaged};
use crate::stages::{FEATURES, Outputs, QUALITY};
use crate::store::Store;
use crate::table::Table;
use crate::yaml::{Document, Fault};

/// The cases to score.
#[derive(Default)]
pub struct NewCases {
    /// One scan, or a sheet.
    pub path: PathBuf,
    /// The sheet's column of ids, if it is not that of the model's study.
    pub id_column: Option<String>,
    /// Further columns, each with one value for all cases.
    pub with: Vec<(String, String)>,
    /// Keeps regions and features. Without it, nothing is kept.
    pub cache: Option<PathBuf>,
    pub allow_programs: bool,
}

pub struct Predicting<'a> {
    file: &'a ModelFile,
    /// The imaging of the model, over the new cases.
    pub study: Study,
    /// Holds the model's files, and the cache unless the user has one.
    _scratch: TempDir,
}

pub struct Predictions {
    pub table: Table,
    /// Each case that has no row, and the cause, unless the progress was told of it.
    pub untold: Vec<(Arc<str>, String)>,
}

#[derive(Debug, thiserror::Error)]
pub enum PredictError {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Engine(#[from] engine::Error),
}

impl ModelFile {
    /// `path` is where this file lies, and the paths of a program start from there.
    pub fn prepare(&self, path: &Path, cases: &NewCases) -> Result<Predicting<'_>, Invalid> {
        let sheet = self.sheet(cases).map_err(Invalid)?;
        let unpacked = tempfile::tempdir().and_then(|it| Ok((self.unpack(it.path())?, it)));
        let (stages, scratch) =
            unpacked.map_err(|cause| Invalid(format!("cannot write a temporary file: {cause}")))?;
        let definition = json!({
            "study": "predict", "convention": self.convention, "seed": self.seed,
            "cohort": {}, "stages": stages,
        });
        let overrides = Overrides {
            cache: Some(cases.cache.clone().unwrap_or_else(|| scratch.path().to_owned())),
            allow_programs: cases.allow_programs,
            ..Overrides::default()
        };
        let document = Document::of_text(path, definition.to_string());
        let study = Study::link(&document, path, &overrides, None, Some(sheet)).map_err(plainly)?;
        self.model.check(&study.cohort.sheet).map_err(plainly)?;
        Ok(Predicting { file: self, study, _scratch: scratch })
    }

    /// With the folder that its paths start from.
    fn sheet(&self, cases: &NewCases) -> Result<(Sheet, PathBuf), String> {
        let (path, id) = (&cases.path, cases.id_column.as_ref().unwrap_or(&self.id_column));
        let (mut sheet, folder, remedy) = match formats::is_scan(path) {
            true => {
                let typed = path.to_string_lossy();
                let mut sheet = Sheet::of_ids("the command line", id, vec![(*typed).into()]);
                sheet.add(SheetColumn::new(IMAGE, [typed]));
                (sheet, PathBuf::new(), "give each as `--with NAME=VALUE`")
            }
            false => (Sheet::read(path, id)?, path.with_file_name(""), "add them to the sheet"),
        };
        let (rows, needed) = (sheet.ids().len(), self.columns());
        for (name, value) in &cases.with {
            let known =
                || needed.iter().copied().chain(self.corrections.iter().map(String::as_str));
            if !known().any(|known| known.eq_ignore_ascii_case(name)) {
                return Err(format!(
                    "the model reads no `{name}`: {}",
                    spelling::hint(name, known())
                ));
            }
            if sheet.has(name) {
                return Err(format!("{} already gives `{name}`", sheet.name()));
            }
            sheet.add(SheetColumn::new(name, vec![value; rows]));
        }
        let lacking = Vec::from_iter(needed.iter().filter(|name| !sheet.has(name)));
        if !lacking.is_empty() {
            let lacking = spelling::list(lacking);
            return Err(format!(
                "the model needs {lacking}, which {} lacks: {remedy}",
                sheet.name()
            ));
        }
        for name in &self.corrections {
            if !sheet.has(name) {
                sheet.add(SheetColumn::new(name, vec![""; rows]));
            }
        }
        Ok((sheet, folder))
    }

    /// Writes the model's files to `folder`, and gives the stages that read them there.
    fn unpack(&self, folder: &Path) -> std::io::Result<Value> {
        let path = |position: &str| folder.join(format!("file-{position}"));
        for (position, content) in self.files.iter().enumerate() {
            let bytes = BASE64_STANDARD.decode(content).map_err(std::io::Error::other)?;
            std::fs::write(path(&position.to_string()), bytes)?;
        }
        let mut stages = self.stages.clone();
        for stage in stages.values_mut() {
            for key in FILE_KEYS {
                if let Some(Value::String(file)) = stage.pointer_mut(key) {
                    *file = path(file).to_string_lossy().into_owned();
                }
            }
        }
        Ok(stages.into())
    }
}

impl Predicting<'_> {
    /// The columns in which the study took corrected masks, and which name none here.
    pub fn unused_corrections(&self) -> Vec<&String> {
        let mut columns = Vec::from_iter(&self.file.corrections);
        let sheet = &self.study.cohort.sheet;
        columns.retain(|name| sheet.all_called(name).flat_map(SheetColumn::cells).all(is_missing));
        columns
    }

    /// The verbs that this release computes differently from the one that fitted the model.
    pub fn changed_verbs(&self) -> BTreeSet<&str> {
        let stages = self.study.stages.iter();
        let changed = stages.filter(|it| self.file.versions.get(it.verb) != Some(&it.version));
        changed.map(|stage| stage.verb).collect()
    }

    pub fn run(&self, progress: &dyn Progress) -> Result<Predictions, PredictError> {
        let Self { file, study, .. } = self;
        let (store, sheet) = (Store::open(&study.cache), &study.cohort.sheet);
        let modes = vec![Mode::Compute; study.stages.len()];
        let (tables, log) = Engine::drive(&store, modes, progress, |engine| {
            let outputs = study.pass(engine, &Scope::default()).0.into_iter();
            let read = |outputs: Outputs| {
                [FEATURES, QUALITY].map(|name| engine.read(*outputs.get(name)?).ok())
            };
            Vec::from_iter(outputs.map(read))
        })?;
        let mut imaged = Imaged::new(sheet.ids().len(), &file.model);
        for (stage, [features, quality]) in study.stages.iter().zip(tables) {
            imaged.add_features(sheet, &stage.name, features.as_deref());
            imaged.add_doubts(sheet, &stage.name, quality.as_deref());
        }
        for row in (0..sheet.ids().len()).filter(|_| file.columns().contains(&IMAGE)) {
            if let Some(Err(cause)) = study.cohort.header(row) {
                imaged.failed.insert(row, cause.to_owned());
            }
        }
        let table = file.model.predict(sheet, &mut imaged).map_err(plainly)?;
        let problems = log.iter().filter_map(|entry| study.problem(entry));
        let told = BTreeSet::from_iter(problems.filter_map(|problem| problem.case));
        let failed =
            imaged.failed.into_iter().map(|(row, cause)| (sheet.ids()[row].clone(), cause));
        Ok(Predictions { table, untold: failed.filter(|(id, _)| !told.contains(id)).collect() })
    }
}

/// The line that a fault points at is none that the user wrote.
fn plainly(fault: Fault) -> Invalid {
    Invalid(match fault.hint {
        Some(hint) => format!("{}\nhint: {hint}", fault.message),
        None => fault.message,
    })
}
