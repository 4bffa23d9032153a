//! What the verbs that work case by case share.

pub mod case_run;
pub mod extraction;
pub mod job;
pub mod labels;
pub mod memory;
pub mod quality;
pub mod regions;
pub mod volumes;
