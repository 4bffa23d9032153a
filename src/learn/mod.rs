//! Selection steps and models.
//!
//! Fitting takes a [`Training`], and applying takes [`Rows`], which hold no outcome. Every fit
//! sorts its cases by id first, so their order changes no bit of the result.

mod batches;
mod cholesky;
pub mod consensus;
pub mod correlation;
mod curvatures;
mod error;
mod family;
mod folds;
mod indicators;
pub mod models;
mod newton;
mod outcome;
pub mod path;
mod predictions;
mod recipe;
mod redraw;
mod regression;
mod replicates;
mod risk_sets;
mod rows;
mod slope;
pub mod steps;
mod trace;
mod training;
mod tree;
mod tuning;
mod vectors;

pub use error::Error;
pub use family::Family;
pub use folds::{folds, hold_out};
pub use models::{FittedModel, Model};
pub use outcome::{Classes, Outcome};
pub use recipe::{Base, FittedRecipe, Recipe, RecipeFit};
pub use replicates::Replicates;
pub use risk_sets::Ties;
pub use rows::Rows;
pub use slope::Slope;
pub use steps::{Selection, Step};
pub use trace::{Mark, Trace};
pub use training::Training;
pub use tuning::{Learner, Metric, Trial, Tuning};

#[cfg(test)]
mod tests;
