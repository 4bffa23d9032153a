//! The real executable, on small generated files.

mod cache;
mod check;
mod cohorts;
mod cuts;
mod designs;
mod extract;
mod failures;
mod faults;
mod golden;
mod images;
mod init;
mod inputs;
mod masks;
mod modelling;
mod one_scan;
mod outcomes;
mod pipelines;
mod predict;
mod privacy;
mod project;
mod report;
mod reruns;
mod sheets;
mod studies;
mod unets;
mod validation;
