//! The tree builder behind every tree model and step.
//!
//! Each case brings a weight and some weighted targets ([`Statistics`]). A side of a split is worth
//! its squared sums over its weight plus a penalty. That is the Gini criterion for class indicators,
//! squared error for numbers, and XGBoost's gain for gradients weighted by curvature. One search
//! yields those sums for every cut, and trees grow from it node by node or level by level.

mod bagging;
mod boosting;
mod builder;
mod ensemble;
mod feature;
mod histogram;
mod permutation;
mod search;
mod sorting;
mod split;
mod statistics;
mod symmetric;

pub use bagging::Bagging;
pub use boosting::Boosting;
pub use builder::Builder;
use ensemble::Tree;
pub use ensemble::{Ensemble, Link, Member};
pub use feature::{Cuts, Feature};
pub use permutation::permutation_importances;
pub use split::Growth;
pub use statistics::{Statistics, Targets, sum_at};
pub use symmetric::Symmetric;

/// Trees draw many numbers, and this generator is quick and the same on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

#[cfg(test)]
mod tests;
