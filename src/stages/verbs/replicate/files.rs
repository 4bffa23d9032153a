//! Replicates that were measured elsewhere.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;

use super::{REPLICATE, REPLICATES, keys};
use crate::cohort::Sheet;
use crate::engine::{Definition, Failure};
use crate::stages::cohort_run::WHOLE;
use crate::stages::verbs::table::TableSource;
use crate::stages::{CohortRun, CohortWork, Link, Outputs};
use crate::table::{ID, Table};
use crate::yaml::{Fault, Located};

pub struct Reading {
    original: TableSource,
    /// The rows of all files.
    others: Table,
    definition: Arc<Definition>,
}

impl Reading {
    pub fn link(
        link: &Link,
        original: &TableSource,
        files: &[Located<PathBuf>],
        included: &[bool],
    ) -> Result<Self, Fault> {
        let ids = link.cohort.sheet.ids();
        let wanted =
            HashSet::<_>::from_iter(ids.iter().zip(included).filter(|it| *it.1).map(|it| it.0));
        let (mut tables, mut notes) = (Vec::<Table>::new(), Vec::new());
        for (file, number) in files.iter().zip(1..) {
            let (mut sheet, note) = link.read_sheet(file, &format!("file {number}"))?;
            notes.extend(note);
            let rows = (0..sheet.ids().len()).filter(|&row| wanted.contains(&sheet.ids()[row]));
            let rows = Vec::from_iter(rows);
            if rows.is_empty() {
                let fault =
                    file.fault("no row of this file is a case that is to be measured again");
                return Err(
                    fault.hint(format!("its ids must be the cohort's, such as `{}`", ids[0]))
                );
            }
            sheet.keep(&rows);
            let table = features(&sheet, original, number, file)?;
            let names =
                |table: &Table| BTreeSet::from_iter(table.columns().map(|it| it.0.to_owned()));
            let first = names(tables.first().unwrap_or(&table));
            if let Some(name) = first.symmetric_difference(&names(&table)).next() {
                let fault = file.fault(format!("only some of these files have `{name}`"));
                return Err(fault.hint("give them the same features, or a `replicate` stage each"));
            }
            tables.push(table);
        }
        let others = Table::stacked(tables.iter()).with_notes(notes);
        Ok(Self { original: original.clone(), others, definition: link.define("files", json!({})) })
    }

    /// Case by case, the original first.
    fn join(&self, original: &Table) -> Result<Table, Failure> {
        let (ids, others) = (original.texts(ID)?, self.others.texts(ID)?);
        let repeated = HashSet::<_>::from_iter(others);
        let rows = Vec::from_iter((0..ids.len()).filter(|&row| repeated.contains(&ids[row])));
        let mut firsts = keys(rows.iter().map(|&row| (&*ids[row], 0)));
        for (name, _) in self.others.columns().filter(|(name, _)| ![ID, REPLICATE].contains(name)) {
            let values = original.numbers(name)?;
            firsts = firsts.with_values(name, rows.iter().map(|&row| values[row]));
        }
        let all = Table::stacked([&firsts, &self.others].into_iter());
        let mut by_case =
            IndexMap::<_, _>::from_iter(rows.iter().map(|&row| (&ids[row], Vec::new())));
        for (row, id) in all.texts(ID)?.iter().enumerate() {
            by_case.get_mut(id).into_iter().for_each(|own| own.push(row));
        }
        let order = Vec::from_iter(by_case.into_values().flatten());
        Ok(all.take(&order).with_notes(self.others.notes().map(str::to_owned)))
    }
}

/// The columns of numbers that a file shares with the original.
fn features(
    sheet: &Sheet,
    original: &TableSource,
    number: usize,
    file: &Located<PathBuf>,
) -> Result<Table, Fault> {
    let mut table = keys(sheet.ids().iter().map(|id| (&**id, number)));
    let numbers = original.columns.iter().filter(|it| !it.categorical && it.text_at.is_none());
    for name in numbers.map(|it| &it.name).filter(|name| sheet.has(name) && *name != REPLICATE) {
        let column = sheet.column(&Located { value: name.clone(), place: file.place })?;
        table = table.with_values(name, sheet.numbers(column).map_err(|cause| file.fault(cause))?);
    }
    if table.columns().all(|(name, _)| [ID, REPLICATE].contains(&name)) {
        let fault = file.fault("this file has none of the table's features");
        return Err(
            fault.hint(format!("name its columns alike, such as `{}`", original.columns[0].name))
        );
    }
    Ok(table)
}

impl CohortWork for Reading {
    fn run(&self, run: &CohortRun) -> Outputs {
        let original = TableSource::states(std::slice::from_ref(&self.original), run)[0];
        let task = run.task(&self.definition).reads("tables", original);
        let task = task.reads("files", run.engine.hold(self.others.clone()));
        let table = run.engine.resolve(task, || self.join(&*run.engine.read(original)?));
        Outputs::from([(REPLICATES, table), (WHOLE, table)])
    }
}
