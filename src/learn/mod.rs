//! Selection steps and models.
//!
//! Fitting takes a [`Training`], and applying takes [`Rows`], which hold no outcome. Every fit
//! sorts its cases by id first, so their order changes no bit of the result.

// The cases, and what every fit shares.
mod error;
mod folds;
mod indicators;
mod outcome;
mod redraw;
mod replicates;
mod rows;
mod trace;
mod training;

// Arithmetic with the same bits on every processor.
mod cholesky;
mod vectors;

// Regression: its losses and their derivatives, and the solvers.
mod curvatures;
mod family;
mod newton;
pub mod path;
mod predictions;
mod regression;
mod risk_sets;
mod slope;
mod standardised;

// The other algorithms behind steps and models.
mod batches;
pub mod consensus;
pub mod correlation;
mod nearest;
mod tree;

// What a study names, built on all of the above.
pub mod models;
mod recipe;
pub mod steps;
mod tuning;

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
