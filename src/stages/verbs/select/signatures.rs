//! Weighted sums of selected features, for every case of a split.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::json;

use super::Recipe;
use crate::cohort::Names;
use crate::engine::{Definition, Failure, State};
use crate::learn::{RecipeFit, Rows};
use crate::stages::cohort_run::positions;
use crate::stages::modelling::fitting::{self, TrainingSet};
use crate::stages::modelling::resample::{Draw, Resample};
use crate::stages::verbs::split::{PARTITION, TRAIN};
use crate::stages::{CohortRun, Link};
use crate::table::{ID, Table};

pub const SIGNATURES: &str = "signatures";
/// The partition that stands in for held-out cases, and its share of the patients. Sums pooled over
/// folds would not do: they share training cases, which makes tests of them too ready to find a difference.
const LEFT_OUT: (&str, f64) = ("left_out", 1.0 / 3.0);

pub struct Signatures {
    name: String,
    definition: Arc<Definition>,
}

impl Signatures {
    pub fn new(link: &Link, recipe: &Recipe) -> Self {
        let definition =
            link.define(SIGNATURES, json!({"signatures": recipe.signatures, "seed": link.seed}));
        Self { name: link.name.to_owned(), definition }
    }

    /// If the split holds no case out, some training cases get a second row, by a recipe fitted without them.
    pub fn run(
        &self,
        run: &CohortRun,
        recipe: &Recipe,
        training: TrainingSet,
        selection: State,
    ) -> State {
        let engine = run.engine;
        let folds =
            Resample::repeated(&Draw::LeaveOut(LEFT_OUT.1), usize::from(!recipe.split.holds_out));
        let refitted = recipe.refit(run, &self.name, training, &folds);
        let held_out = recipe.split.holds_out.then(|| recipe.predictors(run, false));
        let cases = recipe.split.state(run);
        let task =
            training.read_by(run.task(&self.definition).part(SIGNATURES)).reads("split", cases);
        let task = task.reads("held-out predictors", State::all(held_out));
        let selections = State::all(refitted.iter().copied().chain([selection]));
        engine.resolve(task.reads("selection", selections), || {
            let (all, whole) = (training.read(engine)?, fitting::thaw(engine, selection)?);
            let same = |partition, rows: &Rows| vec![String::from(partition); rows.ids.len()];
            let mut parts = vec![sums(recipe, &whole, all.rows(), same(TRAIN, all.rows()))?];

            for (fold, &fit) in folds.iter().zip(&refitted) {
                let (_, scored) = fold.take(&all, recipe.seed)?;
                parts.push(sums(
                    recipe,
                    &fitting::thaw(engine, fit)?,
                    &scored,
                    same(LEFT_OUT.0, &scored),
                )?);
            }
            if let Some(held_out) = held_out {
                let (rows, cases) = (fitting::rows(&*engine.read(held_out)?)?, engine.read(cases)?);
                let partitions =
                    cases.take(&positions(&rows.ids, &cases)?).texts(PARTITION)?.to_vec();
                parts.push(sums(recipe, &whole, &rows, partitions)?);
            }
            let table = Table::stacked(parts.iter());
            let (ids, partitions) = (table.texts(ID)?, table.texts(PARTITION)?);
            let mut order = Vec::from_iter(0..table.rows());
            order.sort_by_key(|&row| (partitions[row] != TRAIN, &partitions[row], &ids[row]));
            let notes = indexmap::IndexSet::<_>::from_iter(parts.iter().flat_map(Table::notes));
            Ok(table.take(&order).with_notes(notes.into_iter().map(str::to_owned)))
        })
    }
}

/// A sum over no feature is missing.
fn sums(
    recipe: &Recipe,
    fit: &RecipeFit,
    rows: &Rows,
    partitions: Vec<String>,
) -> Result<Table, Failure> {
    let (features, weights) = (fit.recipe.apply(rows)?, fit.recipe.selection.weights());
    let names = Vec::from_iter(weights.iter().map(|(name, _)| name.as_str()));
    let known = Names::new("the selection", names.iter().copied());
    let mut table = Table::default()
        .with_values(ID, rows.ids.iter().cloned())
        .with_values(PARTITION, partitions)
        .with_notes(fit.recipe.remarks(rows));
    for (signature, wanted) in &recipe.signatures {
        let mut terms = Vec::new();
        let matching = HashSet::<_>::from_iter(wanted.iter().flat_map(|it| known.matching(it)));
        for column in (0..names.len()).filter(|&column| matching.contains(names[column])) {
            let weight = weights[column].1.ok_or_else(|| Failure::new(format!(
                "the signature `{signature}` needs a weight for `{}`: add a step that gives weights, such as `lasso`",
                names[column]
            )))?;
            terms.push((column, weight));
        }
        let sum = |row| {
            let terms =
                terms.iter().map(|&(column, weight)| weight * features.values[[row, column]]);
            terms.reduce(|sum, term| sum + term).unwrap_or(f64::NAN)
        };
        let note = terms
            .is_empty()
            .then(|| format!("a fit selected no feature of `{signature}`, so its sums are blank"));
        table = table.with_values(signature, (0..rows.ids.len()).map(sum)).with_notes(note);
    }
    Ok(table)
}
