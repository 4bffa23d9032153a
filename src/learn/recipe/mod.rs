//! All that is learned on the way from predictors to a model's features: indicators of categories,
//! the scores of other models, and the steps.

mod stacking;

pub use stacking::Base;

use std::borrow::Cow;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use self::stacking::{CrossFitted, FittedBase, by_id, columns_of, fit_bases, within};
use super::indicators::Indicators;
use super::rows::{is_measured, measured};
use super::steps::StepRecord;
use super::{Error, Rows, Selection, Step, Trace, Training};
use crate::spelling;
use crate::stats::Moments;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Recipe {
    /// The labels that are predictors.
    pub categorical: Vec<String>,
    pub bases: Vec<Base>,
    pub steps: Vec<Step>,
}

/// It holds no training case, beyond what a base model itself does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedRecipe {
    indicators: Vec<Indicators>,
    bases: Vec<FittedBase>,
    pub selection: Selection,
}

/// A fitted recipe, with what only its training cases need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecipeFit {
    pub recipe: FittedRecipe,
    pub records: Vec<StepRecord>,
    /// On the predictors. Only a fit with plots has them.
    pub notes: Vec<String>,
    /// A model that learned from in-sample scores would trust a base as much as it overfits.
    cross_fitted: CrossFitted,
}

impl Recipe {
    /// Each step is traced on a copy of `blank`.
    pub fn fit(&self, training: &Training, seed: u64, blank: &Trace) -> Result<RecipeFit, Error> {
        let training = &*training.sorted_by_id()?;
        let indicators = self.categorical.iter().map(|name| Indicators::fit(name, training.rows()));
        let indicators: Vec<_> = indicators.collect::<Result<_, _>>()?;
        let (bases, cross_fitted) = fit_bases(&self.bases, training, seed)?;
        let scores = by_id(&cross_fitted, training.rows());
        let inputs = match inputs(training.rows(), &indicators, &bases, scores)? {
            Cow::Borrowed(_) => Cow::Borrowed(training),
            Cow::Owned(rows) => Cow::Owned(training.with_rows(rows)?),
        };
        let (selection, records) = Selection::fit_traced(&self.steps, &inputs, seed, blank)?;
        let notes = if blank.marks.is_some() { notes(&inputs, &indicators) } else { Vec::new() };
        Ok(RecipeFit {
            recipe: FittedRecipe { indicators, bases, selection },
            records,
            notes,
            cross_fitted,
        })
    }

    /// The name and version of every step and model in it.
    pub fn versions(&self) -> Vec<(&'static str, u32)> {
        let mut versions =
            Vec::from_iter(self.steps.iter().map(|step| (step.name(), step.version())));
        for Base { recipe, learner, .. } in &self.bases {
            versions.extend(recipe.versions());
            versions.push((learner.model.name(), learner.model.version()));
        }
        versions
    }
}

impl FittedRecipe {
    /// The surviving features of any cases.
    pub fn apply(&self, rows: &Rows) -> Result<Rows, Error> {
        let mut scores = vec![Vec::new(); rows.ids.len()];
        for base in &self.bases {
            scores.iter_mut().zip(base.score(rows)?).for_each(|(all, own)| all.extend(own));
        }
        self.select(rows, scores)
    }

    /// Without the categories and bases of which nothing survives. It gives the same features.
    pub fn pruned(mut self) -> Self {
        let needed = HashSet::<_>::from_iter(self.selection.inputs());
        self.indicators.retain(|it| it.names().any(|name| needed.contains(&name)));
        self.bases.retain(|base| base.outputs.iter().any(|name| needed.contains(name)));
        let prune = |base: FittedBase| FittedBase { recipe: base.recipe.pruned(), ..base };
        Self { bases: self.bases.into_iter().map(prune).collect(), ..self }
    }

    /// The numbers and categories that it starts from, among the names of what it makes of them.
    pub fn predictors(&self) -> impl Iterator<Item = &str> {
        let categories = self.indicators.iter().map(|it| &it.column);
        self.selection.inputs().iter().chain(categories).map(String::as_str)
    }

    pub fn base(&self, name: &str) -> Option<&Self> {
        self.bases.iter().find(|base| base.name == name).map(|base| &base.recipe)
    }

    pub fn holds_training_rows(&self) -> bool {
        self.bases
            .iter()
            .any(|it| it.model.holds_training_rows() || it.recipe.holds_training_rows())
    }

    /// The columns that it needs, each with the number of these cases that lack a value, if any do.
    pub fn gaps<'a>(&self, rows: &'a Rows) -> Vec<(&'a str, usize)> {
        let needed = HashSet::<_>::from_iter(self.selection.inputs());
        let columns =
            rows.names.iter().zip(rows.values.columns()).filter(|it| needed.contains(it.0));
        let gaps = columns
            .map(|(name, values)| (&**name, values.iter().filter(|&&it| !is_measured(it)).count()));
        gaps.filter(|it| it.1 > 0).collect()
    }

    /// What whoever reads the scores of these cases should know, such as that a batch was new.
    pub fn remarks(&self, rows: &Rows) -> Vec<String> {
        let of_base =
            |base: &FittedBase| Some(base.recipe.remarks(&columns_of(&base.name, rows).ok()?));
        self.bases
            .iter()
            .filter_map(of_base)
            .flatten()
            .chain(self.selection.remarks(rows))
            .collect()
    }

    fn select(&self, rows: &Rows, scores: Vec<Vec<f64>>) -> Result<Rows, Error> {
        self.selection.apply(&*inputs(rows, &self.indicators, &self.bases, scores)?)
    }
}

impl RecipeFit {
    /// The surviving features of cases that it was fitted on, for a model to learn from.
    pub fn features(&self, training: &Training) -> Result<Training, Error> {
        let rows = training.rows();
        training.with_rows(self.recipe.select(rows, by_id(&self.cross_fitted, rows))?)
    }
}

fn notes(inputs: &Training, indicators: &[Indicators]) -> Vec<String> {
    let columns = inputs.rows().names.iter().zip(inputs.columns());
    let idle =
        Vec::from_iter(columns.filter(|it| !Moments::of(&measured(it.1)).varies()).map(|it| it.0));
    let idle = (!idle.is_empty()).then(|| {
        format!(
            "blank or constant in the training cases, and so of no use: {}",
            spelling::list(idle)
        )
    });
    let references = indicators.iter().filter_map(|it| {
        Some(format!("the levels of `{}` are set against `{}`", it.column, it.reference()?))
    });
    idle.into_iter().chain(references).collect()
}

/// What the steps start from: the recipe's own columns, the indicators, and the bases' `scores`.
fn inputs<'a>(
    rows: &'a Rows,
    indicators: &[Indicators],
    bases: &[FittedBase],
    scores: Vec<Vec<f64>>,
) -> Result<Cow<'a, Rows>, Error> {
    if indicators.is_empty() && bases.is_empty() {
        return Ok(Cow::Borrowed(rows));
    }
    let is_own = |name: &&String| bases.iter().all(|base| within(&base.name, name).is_none());
    let mut names = Vec::from_iter(rows.names.iter().filter(is_own).cloned());
    let mut values = rows.columns(&names)?.concat();
    for indicators in indicators {
        names.extend(indicators.names());
        values.extend(indicators.values(rows)?);
    }
    for (column, name) in bases.iter().flat_map(|base| &base.outputs).enumerate() {
        names.push(name.clone());
        values.extend(scores.iter().map(|score| score[column]));
    }
    Ok(Cow::Owned(rows.with_columns(names, values)))
}
