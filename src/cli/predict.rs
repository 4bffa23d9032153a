//! `pleura predict`.

use std::path::PathBuf;

use super::progress::Terminal;
use super::{Error, csv, say};
use crate::spelling::{self, counted};
use crate::study::{ModelFile, NewCases, PredictError, Predictions, Scope};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file that `pleura export` wrote
    model: PathBuf,
    /// One scan, or a sheet of cases
    #[arg(value_name = "SCAN_OR_SHEET")]
    cases: PathBuf,
    /// A value that the model needs beside the scan, such as `age=63` or `mask=lesion.nii.gz`
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_value)]
    with: Vec<(String, String)>,
    /// The sheet's column of ids [default: that of the model's study]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// Keep regions and features in this folder [default: keep nothing]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Let the model start the program that it segments with
    #[arg(long)]
    allow_programs: bool,
}

fn parse_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

impl Arguments {
    pub fn run(&self) -> Result<(), Error> {
        let file = ModelFile::read(&self.model)?;
        let cases = NewCases {
            path: self.cases.clone(),
            id_column: self.id.clone(),
            with: self.with.clone(),
            cache: self.cache.clone(),
            allow_programs: self.allow_programs,
        };
        let predicting = file.prepare(&self.model, &cases)?;
        if !self.allow_programs
            && let Some(refusal) = predicting.study.program_to_start(&Scope::default())?
        {
            return Err(Error::Usage(refusal));
        }
        if file.synthetic {
            say(
                "note",
                "the model was fitted on synthetic phantoms, so no score says anything about a patient",
            );
        }
        for column in predicting.unused_corrections() {
            say(
                "note",
                format!(
                    "no case has a corrected mask in a column `{column}`, so all masks are automatic"
                ),
            );
        }
        let changed = predicting.changed_verbs();
        if !changed.is_empty() {
            let verbs = spelling::list(changed);
            say(
                "warning",
                format!("{verbs} changed since the model was fitted, so its scores may have too"),
            );
        }
        let Predictions { table, untold } =
            predicting.run(&Terminal::new(&predicting.study, None))?;
        csv::print(&table)?;
        let warned = table.texts("warnings").into_iter().flatten().filter(|it| !it.is_empty());
        if let count @ 1.. = warned.count() {
            say("warning", format!("read the column `warnings` of {}", counted(count, "case")));
        }
        untold.iter().for_each(|(id, cause)| say("error", format!("case `{id}`: {cause}")));
        match predicting.study.cohort.sheet.ids().len() - table.rows() {
            0 => Ok(()),
            count => Err(Error::Failed(format!("{} could not be scored", counted(count, "case")))),
        }
    }
}

impl From<PredictError> for Error {
    fn from(error: PredictError) -> Self {
        match error {
            PredictError::Invalid(error) => error.into(),
            PredictError::Engine(error) => error.into(),
        }
    }
}
