//! Reproducible lung-CT radiomics studies. `docs/architecture.md` is the map of these modules.

pub mod anatomy;
pub mod bounded;
pub mod cli;
pub mod cohort;
pub mod convention;
pub mod engine;
pub mod features;
pub mod formats;
pub mod image;
pub mod learn;
pub mod network;
mod panics;
mod parallel;
pub mod phantom;
pub mod report;
mod simd;
pub mod slurm;
mod spelling;
pub mod stages;
pub mod stats;
pub mod store;
pub mod study;
pub mod table;
mod text;
mod units;
pub mod yaml;
