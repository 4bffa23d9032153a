//! The stages of a study. This is the only place where the engine meets the science. Each verb is a
//! module of `verbs`, and all else here is what they share.

mod cohort_run;
pub mod frozen;
mod imaging;
mod levels;
mod link;
mod modelling;
pub mod one_scan;
mod patterns;
mod pyradiomics;
mod settled;
mod verbs;

use std::sync::Arc;

pub use cohort_run::{CohortRun, Outputs};
pub use imaging::case_run::{CaseOutcome, CaseRun};
pub use imaging::labels::Labels;
pub use imaging::quality::{Picture, QUALITY};
pub use imaging::regions::from_table as stored_regions;
pub use link::{Convention, Gives, Link, Reference, check_name, first_repeat};
pub use verbs::cross_validate::{Fitted, MODEL, SECONDS};
pub use verbs::extract::FEATURES;
pub use verbs::replicate::{Repeat, substitute};
pub use verbs::segment::{one_mask, refusal_of_program};
pub use verbs::split::{OutcomeKind, PARTITION, TARGET, TRAIN};
pub use verbs::test::SCORED_BY;
pub use verbs::{Spec, Verb};

use self::verbs::extract;
use crate::cohort::SheetColumn;
use crate::engine::{Failure, StageId};
use crate::table::Table;
use crate::yaml::Fault;

pub enum Work {
    /// The stage is a recipe that later stages carry out.
    None,
    Cases(Box<dyn CaseWork>),
    Cohort(Box<dyn CohortWork>),
}

/// Work on each case by itself. All stages of a case run together, while its scan is in memory.
pub trait CaseWork: Send + Sync {
    fn run(&self, case: &mut CaseRun);

    /// Puts the outputs of the cases into tables.
    fn gather(&self, run: &CohortRun) -> Outputs;

    /// See [`Stage::settled`].
    fn settled(&self) -> serde_json::Value {
        serde_json::Value::Null
    }

    /// The command, if this work starts another program.
    fn command(&self) -> Option<&[String]> {
        None
    }

    fn masks(&self) -> Vec<MaskColumn<'_>> {
        Vec::new()
    }

    /// Each with whether it is wanted, for each row of the sheet.
    fn repeats(&self) -> Vec<(&Repeat, &[bool])> {
        Vec::new()
    }

    /// Itself, if it is an `extract` stage.
    fn extracting(&self) -> Option<&extract::Extracting> {
        None
    }
}

/// A column of mask files that a stage reads.
pub struct MaskColumn<'a> {
    pub column: &'a SheetColumn,
    /// The regions that each must hold. A correction may lack any, and so has none.
    pub labels: Option<&'a Labels>,
    /// The stage's corrections. A case with one reads that in place of its own mask.
    pub corrections: Option<&'a SheetColumn>,
}

/// Work over the whole cohort, once every case is done.
pub trait CohortWork: Send + Sync {
    fn run(&self, run: &CohortRun) -> Outputs;

    /// What is wrong with it in view of all stages, even those that it does not read.
    fn check_among(&self, _stages: &[Stage]) -> Result<(), Fault> {
        Ok(())
    }

    /// Its first result as it would be if no case failed, where that follows from the sheet alone.
    /// `ids` are the sheet's.
    fn preview(&self, _ids: &[Arc<str>]) -> Option<Result<Table, Failure>> {
        None
    }

    /// See [`Stage::settled`].
    fn settled(&self) -> serde_json::Value {
        serde_json::Value::Null
    }
}

/// A stage that has been checked and is ready to run.
pub struct Stage {
    pub name: String,
    /// The designs in which the written stage is this one. There is at least one.
    pub designs: Vec<Design>,
    pub verb: &'static str,
    pub version: u32,
    /// The verb's parameters in these designs, with each scalar as it was typed.
    pub written: serde_json::Value,
    pub results: Vec<&'static str>,
    pub inputs: Vec<StageId>,
    pub gives: Gives,
    pub work: Work,
}

pub struct Design {
    /// Among the designs of the written stage.
    pub rank: usize,
    /// The values of the axes that the stage depends on.
    pub label: String,
}

/// The first column of a result that differs between designs.
pub const DESIGN: &str = "design";

/// Each design of a written stage, and the stage that runs it.
pub fn variants<'a>(stages: &'a [Stage], name: &str) -> Vec<(&'a str, StageId)> {
    let named = stages.iter().enumerate().filter(|(_, stage)| stage.name == name);
    let mut designs: Vec<_> = named
        .flat_map(|(at, stage)| stage.designs.iter().map(move |it| (it, StageId(at))))
        .collect();
    designs.sort_by_key(|(design, _)| design.rank);
    designs.into_iter().map(|(design, id)| (design.label.as_str(), id)).collect()
}

impl Stage {
    pub fn is_by_case(&self) -> bool {
        matches!(self.work, Work::Cases(_))
    }

    pub fn is_over_cohort(&self) -> bool {
        matches!(self.work, Work::Cohort(_))
    }
}
