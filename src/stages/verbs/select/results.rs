//! The tables of a recipe as fitted on all training rows.

use std::sync::Arc;

use serde_json::json;

use super::signatures::Signatures;
use super::{Recipe, SIGNATURES};
use crate::engine::Definition;
use crate::learn::RecipeFit;
use crate::stages::modelling::fitting;
use crate::stages::{CohortRun, CohortWork, Link, Outputs};
use crate::table::{Table, tabulate, whole};

pub const FEATURES: &str = "features";
pub const STEPS: &str = "steps";
pub const TRACES: &str = "traces";

type Arrange = fn(&RecipeFit) -> Table;
const TABLES: [(&str, Arrange); 3] = [(FEATURES, features), (STEPS, steps), (TRACES, traces)];

pub struct Selecting {
    recipe: Recipe,
    views: [Arc<Definition>; 3],
    signatures: Option<Signatures>,
}

impl Selecting {
    pub fn new(link: &Link, recipe: Recipe) -> Self {
        let signatures = (!recipe.signatures.is_empty()).then(|| Signatures::new(link, &recipe));
        Self { recipe, views: TABLES.map(|(name, _)| link.define(name, json!({}))), signatures }
    }
}

impl CohortWork for Selecting {
    fn run(&self, run: &CohortRun) -> Outputs {
        let (mut outputs, training, selection) = self.recipe.run(run);
        for ((name, arrange), view) in TABLES.into_iter().zip(&self.views) {
            let task = run.task(view).reads("selection", selection);
            outputs.insert(
                name,
                run.engine.view(task, || Ok(arrange(&fitting::thaw(run.engine, selection)?))),
            );
        }
        if let Some(signatures) = &self.signatures {
            outputs.insert(SIGNATURES, signatures.run(run, &self.recipe, training, selection));
        }
        outputs
    }
}

fn features(fit: &RecipeFit) -> Table {
    tabulate!(fit.recipe.selection.weights(), it => {"feature": &*it.0, "weight": it.1.unwrap_or(f64::NAN)})
}

fn steps(fit: &RecipeFit) -> Table {
    let records = Vec::from_iter(fit.records.iter().zip(1..));
    let notes = fit.records.iter().flat_map(|it| {
        it.trace.notes.iter().map(|note| {
            let step = format!("`{}`", it.name);
            if note.starts_with(&step) { note.clone() } else { format!("{step}: {note}") }
        })
    });
    tabulate!(records, it => {
        "position": whole(it.1), "step": &*it.0.name, "before": whole(it.0.before), "after": whole(it.0.after),
    })
    .with_notes(fit.notes.iter().cloned().chain(notes))
}

fn traces(fit: &RecipeFit) -> Table {
    let marks = fit.records.iter().zip(1..).flat_map(|(record, position)| {
        record.trace.marks.iter().flatten().map(move |mark| (position, &*record.name, mark))
    });
    let number = |value: Option<f64>| value.unwrap_or(f64::NAN);
    tabulate!(Vec::from_iter(marks), it => {
        "position": whole(it.0), "step": it.1, "plot": &*it.2.plot, "series": &*it.2.series,
        "label": &*it.2.label, "x": number(it.2.x), "y": number(it.2.y),
        "low": number(it.2.low), "high": number(it.2.high),
    })
}
