//! Steps in a row, each fitted on what those before it give.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Context, FittedStep, Step};
use crate::learn::{Error, Rows, Trace, Training};

/// A list of steps, fitted. It holds only what its surviving features need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    inputs: Vec<String>,
    steps: Vec<FittedStep>,
    features: Vec<String>,
    weights: Vec<Option<f64>>,
}

/// What one step of a selection did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    pub name: String,
    /// Numbers of features.
    pub before: usize,
    pub after: usize,
    pub trace: Trace,
}

impl Selection {
    /// Fits each step on what the steps before it give.
    pub fn fit(steps: &[Step], training: &Training, seed: u64) -> Result<Self, Error> {
        Ok(Self::fit_traced(steps, training, seed, &Trace::default())?.0)
    }

    /// Also tells what each step did, on a copy of `blank`. Steps after the last feature has gone
    /// are not fitted.
    pub fn fit_traced(
        steps: &[Step],
        training: &Training,
        seed: u64,
        blank: &Trace,
    ) -> Result<(Self, Vec<StepRecord>), Error> {
        let mut training = training.sorted_by_id()?;
        let (mut fitted, mut records) = (Vec::new(), Vec::new());
        let mut context =
            Context { seed, weights: HashMap::new(), outcome: None, trace: blank.clone() };
        for step in steps {
            if training.rows().names.is_empty() {
                break;
            }
            let (name, before) = (step.name().to_owned(), training.rows().names.len());
            step.check(training.outcome())?;
            let step = step.fit(&training, &mut context)?;
            let apply = |rows: Cow<Rows>| step.as_ref().apply(rows);
            training = Cow::Owned(Training::stepped(training, context.outcome.take(), apply)?);
            context.weights.extend(step.as_ref().weights());
            let trace = std::mem::replace(&mut context.trace, blank.clone());
            records.push(StepRecord { name, before, after: training.rows().names.len(), trace });
            fitted.push(step);
        }
        let features = training.rows().names.clone();
        let inputs = fitted.iter_mut().rev().fold(features.clone(), |needed, step| {
            step.as_mut().restrict(&needed.iter().collect())
        });
        let weights = features.iter().map(|name| context.weights.get(name).copied()).collect();
        Ok((Self { inputs, steps: fitted, features, weights }, records))
    }

    /// The surviving features of any cases. Columns are found by name, and others are ignored.
    pub fn apply(&self, rows: &Rows) -> Result<Rows, Error> {
        let inputs = Rows::keep(Cow::Borrowed(rows), &rows.places(self.inputs.iter())?);
        self.steps.iter().try_fold(inputs, |rows, step| step.as_ref().apply(Cow::Owned(rows)))
    }

    /// The surviving features, each with its coefficient in the last step that gave it one.
    pub fn weights(&self) -> Vec<(String, Option<f64>)> {
        self.features.iter().cloned().zip(self.weights.iter().copied()).collect()
    }

    /// On how the steps treat these cases.
    pub(in crate::learn) fn remarks(&self, rows: &Rows) -> Vec<String> {
        self.steps.iter().flat_map(|step| step.as_ref().remarks(rows)).collect()
    }

    /// The columns that `apply` reads.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }
}

impl Training {
    /// The same cases, with the features that `selection` gives.
    pub fn selected(&self, selection: &Selection) -> Result<Self, Error> {
        self.with_rows(selection.apply(self.rows())?)
    }
}
