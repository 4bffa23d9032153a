//! Base models, whose scores are predictors of another model.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{FittedRecipe, Recipe};
use crate::learn::folds::{Split, cross_fitting_splits};
use crate::learn::rows::BASE_MARK;
use crate::learn::{Error, FittedModel, Learner, Outcome, Replicates, Rows, Trace, Training};

/// A model whose score is a predictor. It reads the columns and labels that [`Base::column`] names.
#[derive(Clone, Debug, Serialize)]
pub struct Base {
    pub name: String,
    pub recipe: Recipe,
    pub learner: Learner,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct FittedBase {
    pub name: String,
    /// Of the columns that it gives.
    pub outputs: Vec<String>,
    pub recipe: FittedRecipe,
    pub model: FittedModel,
}

/// Each training case's id, and its scores by bases that were fitted without it.
pub(super) type CrossFitted = Vec<(String, Vec<f64>)>;

pub(super) fn fit_bases(
    bases: &[Base],
    training: &Training,
    seed: u64,
) -> Result<(Vec<FittedBase>, CrossFitted), Error> {
    if bases.is_empty() {
        return Ok(Default::default());
    }
    let splits = cross_fitting_splits(training, "stacking", seed)?;
    let mut cross_fitted =
        Vec::from_iter(training.rows().ids.iter().map(|id| (id.clone(), Vec::new())));
    let mut fitted = Vec::new();
    for base in bases {
        let score = |(inside, left_out): &Split| {
            base.fit(&training.take(inside)?, seed)?.score(&training.rows().take(left_out))
        };
        let scores: Vec<_> = splits.par_iter().map(score).collect();
        for ((_, left_out), scores) in splits.iter().zip(scores) {
            for (&row, own) in left_out.iter().zip(scores?) {
                cross_fitted[row].1.extend(own);
            }
        }
        fitted.push(base.fit(training, seed)?);
    }
    Ok((fitted, cross_fitted))
}

/// The cross-fitted scores of these `rows`, in their order.
pub(super) fn by_id(cross_fitted: &CrossFitted, rows: &Rows) -> Vec<Vec<f64>> {
    let scores: HashMap<_, _> = cross_fitted.iter().map(|(id, scores)| (id, scores)).collect();
    rows.ids.iter().filter_map(|id| scores.get(id).copied().cloned()).collect()
}

impl Base {
    /// The name under which a column of the base called `base` stands among those of its reader.
    pub fn column(base: &str, column: &str) -> String {
        format!("{base}{BASE_MARK}{column}")
    }

    /// What a column was called before it was handed to bases.
    pub fn own_name(column: &str) -> &str {
        column.rsplit(BASE_MARK).next().unwrap_or(column)
    }

    fn fit(&self, training: &Training, seed: u64) -> Result<FittedBase, Error> {
        let own = |set: &Replicates| {
            Some(Replicates { name: within(&self.name, &set.name)?, ..set.clone() })
        };
        let replicates = training.replicates.iter().filter_map(own).collect();
        let training = training
            .with_rows(columns_of(&self.name, training.rows())?)?
            .with_replicates(replicates);
        let fit = self.recipe.fit(&training, seed, &Trace::default())?;
        let model = self.learner.fit(&fit.features(&training)?, seed)?;
        let outputs = match training.outcome() {
            // Probabilities add up to 1, so the first says nothing new.
            Outcome::Classes(classes) if classes.names.len() > 2 => {
                classes.names[1..].iter().map(|class| format!("{}={class}", self.name)).collect()
            }
            _ => vec![self.name.clone()],
        };
        Ok(FittedBase { name: self.name.clone(), outputs, recipe: fit.recipe, model })
    }
}

impl FittedBase {
    /// Case by case.
    pub fn score(&self, rows: &Rows) -> Result<Vec<Vec<f64>>, Error> {
        let scores = self.model.score(&self.recipe.apply(&columns_of(&self.name, rows)?)?)?;
        let skipped = scores.ncols() - self.outputs.len();
        Ok(scores.outer_iter().map(|score| score.iter().skip(skipped).copied().collect()).collect())
    }
}

/// The base's own name for `column`, if it is one of its columns.
pub(super) fn within(base: &str, column: &str) -> Option<String> {
    Some(column.strip_prefix(base)?.strip_prefix(BASE_MARK)?.to_owned())
}

/// The columns and labels of a base, under its own names for them.
pub(super) fn columns_of(base: &str, rows: &Rows) -> Result<Rows, Error> {
    let (marked, names): (Vec<_>, Vec<_>) =
        rows.names.iter().filter_map(|name| Some((name.clone(), within(base, name)?))).unzip();
    let labels =
        rows.labels.iter().filter_map(|(name, it)| Some((within(base, name)?, it.clone())));
    Ok(Rows {
        labels: labels.collect(),
        ..rows.with_columns(names, rows.columns(&marked)?.concat())
    })
}
