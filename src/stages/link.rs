//! What a stage may know of the study and of the stages that it reads, before anything runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Stage;
use super::imaging::regions::RegionSet;
use super::verbs::cross_validate::Fitted;
use super::verbs::filter::Images;
use super::verbs::replicate::ReplicateSource;
use super::verbs::select::Recipe;
use super::verbs::split::Partitions;
use super::verbs::table::TableSource;
use crate::cohort::{Cohort, IMAGE, Sheet, SheetColumn};
use crate::engine::{Definition, StageId};
pub use crate::features::Convention;
use crate::spelling::{self, counted};
use crate::yaml::{Fault, Located, Place};

/// The name of a stage, or of one of its regions after a dot.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Reference(pub Located<String>);

impl Reference {
    pub fn stage(&self) -> &str {
        self.0.split_once('.').map_or(&self.0, |(stage, _)| stage)
    }

    pub fn member(&self) -> Option<&str> {
        self.0.split_once('.').map(|(_, member)| member)
    }
}

/// What a stage offers to those that read it.
pub enum Gives {
    Images(Images),
    Regions(RegionSet),
    Table(TableSource),
    Replicates(ReplicateSource),
    Split(Partitions),
    Recipe(Recipe),
    Model(Fitted),
    /// A model's scores on held-out cases.
    Tested(Fitted),
    Results,
}

pub struct Link<'a> {
    pub id: StageId,
    pub name: &'a str,
    pub verb: &'static str,
    pub version: u32,
    /// Of the stage's name.
    pub place: Place,
    pub cohort: &'a Cohort,
    /// The folder that the study's paths start from.
    pub folder: &'a Path,
    pub convention: Convention,
    pub seed: u64,
    pub allow_programs: bool,
    /// Holds every stage that this one reads.
    pub earlier: &'a [Stage],
    /// Those that it reads in its own design.
    pub inputs: &'a [StageId],
}

impl Link<'_> {
    /// What the stage named by `reference` gives, if `pick` takes it. `wanted` says what would do.
    pub fn input<T>(
        &self,
        reference: &Reference,
        wanted: &str,
        pick: impl FnOnce(&Gives) -> Option<T>,
    ) -> Result<T, Fault> {
        let name = reference.stage();
        let stage =
            self.inputs.iter().map(|id| &self.earlier[id.0]).find(|stage| stage.name == name);
        let stage = stage.expect("a verb lists every reference in `reads`");
        let picked = pick(&stage.gives).ok_or_else(|| {
            let cause = format!(
                "`{}` needs {wanted} here, but `{name}` is a `{}` stage",
                self.name, stage.verb
            );
            reference.0.fault(cause)
        })?;
        if reference.member().is_some() && !matches!(stage.gives, Gives::Regions(_)) {
            return Err(reference
                .0
                .fault("only regions are picked with a dot")
                .hint(format!("write `{name}`")));
        }
        Ok(picked)
    }

    /// A kind of task of this verb. `work` tells it from the verb's other kinds.
    pub fn define(&self, work: &str, parameters: serde_json::Value) -> Arc<Definition> {
        Definition::new(&format!("{} {work}", self.verb), [(self.verb, self.version)], parameters)
    }

    /// A further sheet of the cohort's cases, and a note if it has rows of no known case. `called`
    /// is what that note calls it.
    pub fn read_sheet(
        &self,
        file: &Located<PathBuf>,
        called: &str,
    ) -> Result<(Sheet, Option<String>), Fault> {
        let sheet = Sheet::read(&self.folder.join(&file.value), &self.cohort.id_column);
        let sheet = sheet.map_err(|cause| file.fault(cause))?;
        let left_out = self.cohort.left_out().iter().map(|(id, _)| id);
        let known: HashSet<_> = self.cohort.sheet.ids().iter().chain(left_out).collect();
        let strangers: Vec<_> = sheet.ids().iter().filter(|id| !known.contains(id)).collect();
        let note = (!strangers.is_empty()).then(|| {
            let (count, ids) = (counted(strangers.len(), "row"), spelling::list(&strangers));
            format!("the cohort has no case for {count} of {called}: {ids}")
        });
        Ok((sheet, note))
    }

    /// The column of scans.
    pub fn image_column(&self) -> Result<SheetColumn, Fault> {
        self.cohort.sheet.column(&Located { value: IMAGE.to_owned(), place: self.place }).cloned()
    }
}

/// The first name that has come before, in any letter case.
pub fn first_repeat<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = HashSet::new();
    names.into_iter().find(|name| !seen.insert(name.to_lowercase()))
}

/// Names of stages and regions become parts of file and column names.
pub fn check_name(name: &str, place: Place) -> Result<(), Fault> {
    let allowed = |mark: char| mark.is_alphanumeric() || matches!(mark, '-' | '_');
    if name.starts_with(char::is_alphanumeric) && name.chars().all(allowed) {
        return Ok(());
    }
    let fault = place.fault(format!("`{name}` cannot be a name"));
    Err(fault.hint("use letters and digits, with `-` or `_` between them"))
}
