//! Between stored tables and the types that `learn` fits and applies.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::{Engine, Failure, State, Task};
use crate::learn::{Rows, Training};
use crate::stages::verbs::split::{OutcomeKind, PATIENT, TARGET};
use crate::store::Digest;
use crate::table::{Column, ID, Table};

/// Ends the name of a column that a step reads, and that is no predictor.
pub const LABEL_MARK: char = '\n';

/// Numbers are predictors, unless they are marked. Texts are categorical predictors and labels.
pub fn rows(table: &Table) -> Result<Rows, Failure> {
    let (mut names, mut columns, mut labels) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (name, column) in table.columns().filter(|(name, _)| *name != ID) {
        match column {
            Column::Number(values) if name.ends_with(LABEL_MARK) => {
                let text = |it: &f64| if it.is_finite() { it.to_string() } else { String::new() };
                labels.insert(
                    name.trim_end_matches(LABEL_MARK).into(),
                    values.iter().map(text).collect(),
                );
            }
            Column::Number(values) => {
                names.push(name.to_owned());
                columns.push(values.as_slice());
            }
            Column::Text(cells) => {
                _ = labels.insert(name.trim_end_matches(LABEL_MARK).into(), cells.clone())
            }
            Column::Whole(_) => {
                return Err(Failure::new(format!("`{name}` cannot be a predictor")));
            }
        }
    }
    Ok(Rows { labels, ..Rows::from_columns(table.texts(ID)?.to_vec(), names, &columns) })
}

/// The training rows of a recipe, as two outputs that list the same cases.
#[derive(Clone, Copy)]
pub struct TrainingSet<'a> {
    pub predictors: State,
    /// Its content tells the kind too, so that a key need not.
    pub outcomes: State,
    pub kind: &'a OutcomeKind,
}

impl TrainingSet<'_> {
    pub fn read_by(self, task: Task) -> Task {
        task.reads("predictors", self.predictors).reads("outcomes", self.outcomes)
    }

    pub fn read(self, engine: &Engine) -> Result<Training, Failure> {
        let (predictors, outcomes) = (engine.read(self.predictors), engine.read(self.outcomes));
        self.training(rows(&*predictors?)?, &*outcomes?)
    }

    /// Enough to tell which cases a resample has.
    pub fn read_without_predictors(self, engine: &Engine) -> Result<Training, Failure> {
        let outcomes = engine.read(self.outcomes)?;
        self.training(Rows::from_columns(outcomes.texts(ID)?.to_vec(), Vec::new(), &[]), &outcomes)
    }

    fn training(self, rows: Rows, outcomes: &Table) -> Result<Training, Failure> {
        let outcome = self.kind.outcome(outcomes.numbers(TARGET)?);
        Ok(Training::of_patients(rows, outcome, outcomes.texts(PATIENT)?.to_vec())?)
    }
}

/// A fitted selection or model, as a table of one JSON text.
pub fn freeze(fitted: &impl Serialize) -> Result<Table, Failure> {
    Ok(Table::default().with_values("fitted", [serde_json::to_string(fitted)?]))
}

pub fn thaw<T: DeserializeOwned>(engine: &Engine, state: State) -> Result<T, Failure> {
    Ok(serde_json::from_str(&engine.read(state)?.texts("fitted")?[0])?)
}

/// Each piece of randomness follows from the study's seed and its own purpose, never from the
/// order of running.
pub fn seed(study: u64, purpose: &str) -> u64 {
    Digest::of("seed").number(study).text(purpose).seed()
}
