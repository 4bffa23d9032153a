//! What steps read beside the predictors: columns of the sheet, and replicates.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::Select;
use crate::cohort::{Names, Sheet, is_field, label};
use crate::learn::Step;
use crate::learn::steps::Combat;
use crate::spelling;
use crate::stages::modelling::fitting::LABEL_MARK;
use crate::stages::verbs::replicate::ReplicateSource;
use crate::stages::verbs::split::Partitions;
use crate::stages::verbs::table::TableSource;
use crate::stages::{Gives, Link};
use crate::table::{Column, Table};
use crate::yaml::{Fault, Located, Place};

/// One of a step's [labels](Step::labels): levels, unless the step needs numbers.
fn label_column(sheet: &Sheet, step: &Located<Step>, name: &str) -> Result<Column, Fault> {
    let column = sheet.column(&located(name, step.place))?;
    match &step.value {
        Step::Combat(combat) if combat.covariates.iter().any(|it| it == name) => {
            let remedy = "mend the cell, or list the column under `categorical`";
            sheet
                .numbers(column)
                .map(Column::Number)
                .map_err(|cause| step.fault(cause).hint(remedy))
        }
        _ => sheet.levels(column).map_err(|cause| step.fault(cause)),
    }
}

impl Select {
    /// The columns of the sheet that the steps read.
    pub(super) fn labels(&self, link: &Link) -> Result<Table, Fault> {
        let mut labels = Table::default();
        for step in &self.steps {
            for name in step.labels() {
                let column = label_column(&link.cohort.sheet, step, name)?;
                let marked = format!("{name}{LABEL_MARK}");
                match labels.column(&marked) {
                    None => labels = labels.with(marked, column),
                    Some(known) if known.is_same(&column) => {}
                    Some(_) => {
                        return Err(step.fault(format!(
                            "these steps read `{name}` both as numbers and as categories"
                        )));
                    }
                }
            }
        }
        Ok(labels)
    }

    /// The steps, once what they name is checked against the sheet and the `predictors`.
    pub(super) fn checked_steps(
        &self,
        link: &Link,
        split: &Partitions,
        predictors: &[&str],
    ) -> Result<Vec<Step>, Fault> {
        let checked = |step: &Located<Step>| match &step.value {
            Step::Combat(combat) => {
                checked_combat(combat, step, link, split, predictors).map(Step::Combat)
            }
            other => Ok(other.clone()),
        };
        self.steps.iter().map(checked).collect()
    }

    pub(super) fn replicates(
        &self,
        link: &Link,
        tables: &[TableSource],
        predictors: &[&str],
    ) -> Result<Vec<ReplicateSource>, Fault> {
        let predictors = HashSet::<&str>::from_iter(predictors.iter().copied());
        let tests = Vec::from_iter(self.steps.iter().filter_map(|step| match &step.value {
            Step::Icc(icc) => Some((step.place, icc.only.as_deref())),
            _ => None,
        }));
        let names = || self.replicates.iter().map(|it| it.stage());
        for &(place, only) in &tests {
            if self.replicates.is_empty() {
                let fault = place.fault("`icc` needs features that were measured again");
                return Err(fault
                    .hint("add a `replicate` stage, and name it under this stage's `replicates`"));
            }
            if let Some(only) = only.filter(|only| !names().any(|name| name == *only)) {
                let fault = place.fault(format!("`{only}` is not among this stage's `replicates`"));
                return Err(fault.hint(spelling::hint(only, names())));
            }
        }
        let mut sources = Vec::<ReplicateSource>::new();
        for reference in &self.replicates {
            let source = link.input(reference, "a `replicate` stage", |gives| match gives {
                Gives::Replicates(source) => Some(source.clone()),
                _ => None,
            })?;
            if !source.of.columns.iter().any(|column| predictors.contains(&*column.name)) {
                let fault = reference
                    .0
                    .fault(format!("`{}` measures none of these predictors again", source.name));
                return Err(fault.hint("`replicate` a table that this stage reads"));
            }
            let replicated =
                HashSet::<&str>::from_iter(source.of.columns.iter().map(|it| &*it.name));
            for table in tables {
                let mut shared = table.columns.iter().map(|column| &*column.name);
                let shared =
                    shared.find(|name| replicated.contains(name) && predictors.contains(name));
                let lineage = |table: &TableSource, name| json!(table.lineage(name, &[]));
                if let Some(name) =
                    shared.filter(|name| lineage(table, name) != lineage(&source.of, name))
                {
                    let cause = format!(
                        "`{}` repeats the `{name}` of another stage than this one reads",
                        source.name
                    );
                    return Err(reference
                        .0
                        .fault(cause)
                        .hint("`replicate` the table that this stage reads"));
                }
            }
            // A design without the step needs none, and so neither waits for them nor changes with them.
            let is_used = tests.iter().any(|(_, only)| only.is_none_or(|only| only == source.name));
            if is_used && sources.iter().all(|known| known.stage != source.stage) {
                sources.push(source);
            }
        }
        Ok(sources)
    }
}

/// Its batch and covariates change the features of the cases that are scored, so they must not
/// hold the outcome.
fn checked_combat(
    combat: &Combat,
    step: &Located<Step>,
    link: &Link,
    split: &Partitions,
    predictors: &[&str],
) -> Result<Combat, Fault> {
    let sheet = &link.cohort.sheet;
    for name in step.labels() {
        if !sheet.column(&located(name, step.place))?.origins.is_disjoint(&split.outcome_origins) {
            let fault = step.fault(format!(
                "`{name}` would give the outcome away, so it can be neither batch nor covariate"
            ));
            return Err(
                fault.hint("`combat` reads these columns of the cases that are scored, too")
            );
        }
    }
    if let Some(name) = crate::stages::first_repeat(step.labels()) {
        return Err(step.fault(format!("`{name}` is listed twice among batch and covariates")));
    }
    let known = Names::new("the predictors", predictors.iter().copied());
    combat
        .except
        .iter()
        .try_for_each(|pattern| known.find(&located(pattern, step.place)).map(drop))?;
    let batches = label_column(sheet, step, &combat.batch)?;
    let batches = Vec::from_iter((0..batches.rows()).map(|row| batches.text(row)));
    if batches.iter().all(String::is_empty) {
        let fault = step.fault(format!("no case has a value for `{}`", combat.batch));
        return Err(fault.hint(match is_field(&combat.batch) {
            true => "only DICOM records it: put the batches in a column of the sheet",
            false => "fill the column in",
        }));
    }
    let mut by_value = HashMap::new();
    for batch in &batches {
        let Ok(value) = batch.replace(',', ".").parse::<f64>() else { continue };
        if let Some(other) = by_value.insert(value.to_bits(), batch).filter(|other| *other != batch)
        {
            let fault = step.fault(format!("`{}` has both `{other}` and `{batch}`", combat.batch));
            return Err(fault.hint("spell one batch in one way, or `derive` names for them"));
        }
    }
    let reference = combat.reference.as_deref().map(label);
    if let Some(reference) = reference.as_ref().filter(|it| !batches.contains(it)) {
        let batches = std::collections::BTreeSet::from_iter(batches.iter().map(String::as_str));
        let fault = step.fault(format!("no case has `{reference}` in column `{}`", combat.batch));
        return Err(fault.hint(spelling::hint(reference, batches)));
    }
    Ok(Combat { reference, ..combat.clone() })
}

fn located(name: &str, place: Place) -> Located<String> {
    Located { value: name.to_owned(), place }
}
