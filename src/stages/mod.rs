//! The verbs of a study, one file each. This is the only place where the engine meets the science.

mod case_run;
mod cohort_run;
mod cut;
mod evaluation;
mod extraction;
mod fitting;
pub mod frozen;
mod labels;
mod link;
mod memory;
mod model;
pub mod one_mask;
pub mod one_scan;
mod patterns;
mod program;
mod pyradiomics;
mod quality;
mod regions;
mod resample;
mod scorer;
mod settled;
mod tool;
mod volumes;

mod compare;
mod cross_validate;
mod extract;
mod filter;
mod prepare;
mod replicate;
mod sectorize;
mod segment;
mod select;
mod split;
mod structure;
mod table;
mod test;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

pub use case_run::{CaseOutcome, CaseRun};
pub use cohort_run::{CohortRun, Outputs};
pub use cross_validate::{Fitted, MODEL, SECONDS};
pub use extract::FEATURES;
pub use labels::Labels;
pub use link::{Convention, Gives, Link, Reference, check_name, first_repeat};
pub use program::refusal_of_program;
pub use quality::{Picture, QUALITY};
pub use regions::from_table as stored_regions;
pub use replicate::{Repeat, substitute};
pub use split::{OutcomeKind, PARTITION, TARGET, TRAIN};
pub use test::SCORED_BY;

use crate::cohort::SheetColumn;
use crate::engine::{Failure, StageId};
use crate::table::Table;
use crate::yaml::Fault;

macro_rules! verbs {
    ($($name:literal => $variant:ident($parameters:ty),)*) => {
        /// A verb with its parameters, as written in a study.
        #[derive(Debug, Deserialize, JsonSchema)]
        #[schemars(rename = "Stage")]
        pub enum Spec {
            $(#[serde(rename = $name)] $variant($parameters),)*
        }

        impl Spec {
            /// The verb's name, and its parameters.
            pub fn verb(&self) -> (&'static str, &dyn Verb) {
                match self {
                    $(Self::$variant(parameters) => ($name, parameters),)*
                }
            }
        }
    };
}

verbs! {
    "prepare" => Prepare(prepare::Prepare),
    "segment" => Segment(segment::Segment),
    "sectorize" => Sectorize(sectorize::Sectorize),
    "filter" => Filter(filter::Filter),
    "extract" => Extract(Box<extract::Extract>),
    "table" => Table(table::Columns),
    "replicate" => Replicate(replicate::Replicate),
    "split" => Split(split::Split),
    "select" => Select(select::Select),
    "cross-validate" => CrossValidate(cross_validate::CrossValidate),
    "test" => Test(test::Test),
    "compare" => Compare(compare::Compare),
}

/// Implemented by a verb's parameters.
pub trait Verb {
    /// Raised whenever the same parameters and inputs come to give another output.
    fn version(&self) -> u32;

    /// The tables that users can see. The first is shown when none is named.
    fn results(&self) -> &'static [&'static str] {
        &[]
    }

    /// Further tables, which only some parameters give.
    fn optional_results(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether it reads its inputs in all designs at once.
    fn spans_designs(&self) -> bool {
        false
    }

    /// The edges of the graph.
    fn reads(&self) -> Vec<&Reference>;

    /// Checks the parameters against the cohort and the stages read, before any scan is opened.
    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault>;
}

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
