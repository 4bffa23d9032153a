//! `pleura export`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Error, StudyArguments, csv, kept_file, say};
use crate::engine::StageId;
use crate::spelling::{self, counted, file_stem};
use crate::stages::DESIGN;
use crate::study::{ModelFile, Study};
use crate::table::{ID, tabulate};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    study: StudyArguments,
    /// A `segment` or `sectorize` stage for masks, or a `cross-validate` stage for its final model
    stage: String,
    /// The folder of the files [default: `exports/<study>/<stage>` beside the study]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Arguments {
    pub fn run(&self) -> Result<(), Error> {
        let study = self.study.load(Some(&self.stage))?;
        let folder = self.out.clone().unwrap_or_else(|| study.exports_folder().join(&self.stage));
        match &study.named(&self.stage)?[..] {
            stages @ [first, ..] if study.is_model(*first) => self.models(&study, stages, &folder),
            _ => self.masks(&study, &folder),
        }
    }

    fn models(&self, study: &Study, stages: &[StageId], folder: &Path) -> Result<(), Error> {
        if !self.study.cases.is_empty() {
            return Err(Error::Usage(
                "a model is of the whole cohort, so it takes no `--cases`".into(),
            ));
        }
        let mut notes = IndexSet::new();
        let write = |(&stage, model): (&StageId, Result<ModelFile, String>)| {
            let file = model.and_then(|model| {
                notes.extend(cautions(&model));
                write(&folder.join(model.file_name(stages.len() > 1)), &model.bytes())
            });
            (study.stages[stage.0].designs[0].label.as_str().into(), file)
        };
        let files = Vec::from_iter(stages.iter().zip(study.models(stages)?).map(write));
        notes.into_iter().for_each(|note| say("note", note));
        list(DESIGN, "design", &files)
    }

    fn masks(&self, study: &Study, folder: &Path) -> Result<(), Error> {
        let (stage, labels) = study.labels(&self.stage)?;
        let scope = study.scope(Some(&self.stage), &self.study.cases)?;
        let outcomes = study.each_mask(stage, &scope, |id, regions| {
            let regions = regions.ok_or("it failed or has not run: use `pleura run` first")?;
            write(&folder.join(file_stem(id) + ".nii.gz"), &labels.encode(&regions, true)?)
        })?;
        say("note", format!("the labels are {}", labels.legend()));
        list(ID, "case", &outcomes)
    }
}

fn cautions(model: &ModelFile) -> impl Iterator<Item = String> + use<> {
    let rows = "an SVM or KNN holds the features and outcomes of training cases, without their ids: share it as you would share that table";
    let program = "the model segments with another program, which is not in the file: paths in its command will start from the model's folder";
    let needs = format!("new cases need {}", spelling::list(model.columns()));
    let optional =
        format!("new cases may have corrected masks in {}", spelling::list(&model.corrections));
    let cautions = [
        (model.holds_training_rows, rows.into()),
        (model.starts_program, program.into()),
        (!model.columns().is_empty(), needs),
        (!model.corrections.is_empty(), optional),
    ];
    cautions.into_iter().filter_map(|(applies, text)| applies.then_some(text))
}

/// Gives the path.
fn write(path: &Path, bytes: &[u8]) -> Result<String, String> {
    match kept_file::write_unless_edited(path, bytes).map_err(|cause| cause.to_string())? {
        true => Ok(path.display().to_string()),
        false => Err(format!("`{}` exists and differs, so it was kept", path.display())),
    }
}

/// Prints the file of each case or design, and tells of those that have none.
fn list(
    column: &str,
    noun: &str,
    files: &[(Arc<str>, Result<String, String>)],
) -> Result<(), Error> {
    let mut written = Vec::new();
    for (name, file) in files {
        match file {
            Ok(file) => written.push((&**name, file.as_str())),
            Err(cause) => say("error", format!("{noun} `{name}`: {cause}")),
        }
    }
    csv::print(&tabulate!(written, it => {column: it.0, "file": it.1}))?;
    match files.len() - written.len() {
        0 => Ok(()),
        missed => Err(Error::Failed(format!("{} could not be exported", counted(missed, noun)))),
    }
}
