//! The sections of the page, one module each.

pub mod answer;
pub mod checklists;
pub mod checks;
pub mod cohort;
pub mod columns;
pub mod curves;
mod final_model;
mod held_out;
mod location;
pub mod methods;
pub mod model;
pub mod notices;
pub mod provenance;
pub mod segmentation;
pub mod selection;
mod summaries;
pub mod survival;
pub mod test_use;
mod traces;

/// How many designs or partitions of one kind get figures of their own.
const MOST_DETAILED: usize = 12;
/// How many lines a figure of features has.
const MOST_LINES: usize = 25;
