//! The verbs of a study, one module each: its parameters, tasks and version.

mod compare;
pub mod cross_validate;
pub mod extract;
pub mod filter;
pub mod prepare;
pub mod replicate;
mod sectorize;
pub mod segment;
pub mod select;
pub mod split;
pub mod table;
pub mod test;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Gives, Link, Reference, Work};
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
