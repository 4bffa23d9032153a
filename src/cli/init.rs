//! `pleura init`.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use rayon::prelude::*;

use super::{Error, csv, kept_file, say, tell};
use crate::cohort::IMAGE;
use crate::formats;
use crate::spelling::{self, counted};
use crate::stages::first_repeat;
use crate::study::TEMPLATES;
use crate::table::{ID, tabulate};

const STUDY: &str = "study.yaml";
const SHEET: &str = "cohort.csv";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of the new study
    dir: PathBuf,
    /// The built-in pipeline to start from
    #[arg(long, value_name = "NAME", default_value = "copd-lobes",
          value_parser = PossibleValuesParser::new(TEMPLATES.iter().map(|template| template.name)))]
    template: String,
    /// A folder with a file or a folder of DICOM for each scan, to list in a sheet
    #[arg(long, value_name = "FOLDER")]
    scans: Option<PathBuf>,
}

impl Arguments {
    pub fn run(&self) -> Result<(), Error> {
        let template =
            TEMPLATES.iter().find(|it| it.name == self.template).expect("clap checked the name");
        let mut files =
            vec![(STUDY, template.study(self.scans.as_ref().map(|_| SHEET)).into_bytes())];
        if let Some(folder) = &self.scans {
            let scans = scans_in(folder)?;
            let sheet = tabulate!(scans, it => {ID: &*it.0, IMAGE: it.1.display().to_string()});
            let sheet = template
                .columns
                .iter()
                .fold(sheet, |it, name| it.with_values(name, vec![""; scans.len()]));
            let mut bytes = Vec::new();
            csv::write(&sheet, &mut bytes)?;
            files.push((SHEET, bytes));
            say(
                "note",
                format!(
                    "found {}. Ids come from file names and stand in reports, so change any that name a patient",
                    counted(scans.len(), "scan")
                ),
            );
        }
        if let Some((name, _)) = files.iter().find(|(name, _)| self.dir.join(name).exists()) {
            return Err(Error::Usage(format!(
                "`{}` exists already: choose another folder",
                self.dir.join(name).display()
            )));
        }
        for (name, bytes) in &files {
            kept_file::write_unless_edited(&self.dir.join(name), bytes).map_err(Error::failed)?;
        }
        if self.scans.is_some() {
            tell(format!(
                "fill in {} in `{}`",
                spelling::list(template.columns),
                self.dir.join(SHEET).display()
            ));
        }
        tell(format!("run the study with `pleura run {}`", self.dir.join(STUDY).display()));
        Ok(())
    }
}

/// The id and the whole path of each scan, by id. What is no scan is named and passed over.
fn scans_in(folder: &Path) -> Result<Vec<(String, PathBuf)>, Error> {
    let unreadable = |cause| Error::Usage(format!("cannot list `{}`: {cause}", folder.display()));
    let entries =
        std::fs::read_dir(std::path::absolute(folder).map_err(unreadable)?).map_err(unreadable)?;
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>, _>>()
        .map_err(unreadable)?;
    paths.retain(|path| !id(path).is_empty() && !id(path).starts_with('.'));
    paths.sort();
    let is_slice =
        |path: &PathBuf| formats::read_header(path).is_ok_and(|header| header.identity.is_some());
    if paths.iter().filter(|path| path.is_file()).take(3).any(is_slice)
        && paths.iter().all(|path| path.is_file())
    {
        let cause = format!("`{}` holds DICOM files itself", folder.display());
        return Err(Error::Usage(cause + ": name a folder that has a folder for each case"));
    }
    let headers: Vec<_> = paths.par_iter().map(|path| formats::read_header(path)).collect();
    let mut scans = Vec::new();
    for (path, header) in paths.into_iter().zip(headers) {
        match header {
            Ok(_) => scans.push((id(&path), path)),
            Err(cause) => say("note", format!("not listed: {cause}")),
        }
    }
    match first_repeat(scans.iter().map(|(id, _)| id.as_str())) {
        Some(id) => Err(Error::Usage(format!(
            "two scans in `{}` would have the id `{id}`: rename one",
            folder.display()
        ))),
        None if scans.is_empty() => {
            Err(Error::Usage(format!("`{}` holds no scan that can be read", folder.display())))
        }
        None => Ok(scans),
    }
}

fn id(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = if path.is_dir() { &name } else { name.strip_suffix(".gz").unwrap_or(&name) };
    name.rsplit_once('.').filter(|_| path.is_file()).map_or(name, |(stem, _)| stem).to_owned()
}
