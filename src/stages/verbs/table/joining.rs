//! The task of a `table` stage.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::{ColumnSource, TABLE, TableSource};
use crate::cohort::{Sheet, SheetColumn, Step};
use crate::engine::{Definition, Failure, State};
use crate::stages::cohort_run::{WHOLE, positions};
use crate::stages::{CohortRun, CohortWork, Outputs};
use crate::table::{Column, ID, Table};

pub struct Joining {
    /// With a row for each row of the cohort's sheet.
    pub own: Table,
    pub note: Option<String>,
    pub from: Vec<TableSource>,
    /// The columns that stay, or that a step reads.
    pub read: HashSet<String>,
    /// The steps that read other tables.
    pub late: Vec<Step>,
    pub gives: Arc<[ColumnSource]>,
    pub definition: Arc<Definition>,
}

impl CohortWork for Joining {
    fn run(&self, run: &CohortRun) -> Outputs {
        let own = self.own.take(&Vec::from_iter(run.members().map(|case| case.row)));
        let own = run.hold(own.with_notes(self.note.clone()));
        let tables = TableSource::states(&self.from, run);
        let task = run
            .task(&self.definition)
            .reads("columns", own)
            .reads("tables", State::all(tables.clone()));
        let others = || run.read_columns(&tables, &|name| self.read.contains(name));
        let table = run.engine.resolve(task, || self.join(run.engine.read(own)?, others()?));
        Outputs::from([(TABLE, table), (WHOLE, table)])
    }
}

impl Joining {
    fn join(&self, own: Arc<Table>, others: Vec<Arc<Table>>) -> Result<Table, Failure> {
        let ids = own.texts(ID)?;
        let mut columns = IndexMap::new();
        for table in [&own].into_iter().chain(&others) {
            let rows = positions(ids, table)?;
            let read = table.columns().filter(|(name, _)| self.read.contains(*name));
            columns.extend(read.map(|(name, column)| (name, column.take(&rows))));
        }
        let mut sheet =
            Sheet::of_ids("this table", ID, ids.iter().map(|id| id.as_str().into()).collect());
        let inputs = self.late.iter().flat_map(|step| &step.inputs);
        let levels =
            self.gives.iter().filter(|source| source.categorical).map(|source| &source.name);
        for name in IndexSet::<_>::from_iter(inputs.chain(levels)) {
            if let Some(column) = columns.get(name.as_str()) {
                sheet.add(SheetColumn::new(name, cells(column)));
            }
        }
        for step in &self.late {
            step.apply(&mut sheet).map_err(|fault| match fault.hint {
                Some(hint) => Failure::new(format!("{}: {hint}", fault.message)),
                None => Failure::new(fault.message),
            })?;
        }
        let mut table = Table::default().with_values(ID, ids.iter().cloned());
        for ColumnSource { name, categorical, text_at, .. } in self.gives.iter() {
            let column = match (columns.swap_remove(name.as_str()), sheet.all_called(name).next()) {
                (_, Some(column)) if *categorical => sheet.levels(column).map_err(Failure::new)?,
                (Some(column), _) => column,
                (None, Some(column)) if text_at.is_some() => column.cells().collect(),
                (None, Some(column)) => {
                    Column::Number(sheet.numbers(column).map_err(Failure::new)?)
                }
                (None, None) => return Err(Failure::new(format!("a table lacks column `{name}`"))),
            };
            table = table.with(name, column);
        }
        Ok(table.with_notes(own.notes().map(str::to_owned)))
    }
}

fn cells(column: &Column) -> Vec<String> {
    match column {
        Column::Number(values) => values.iter().map(f64::to_string).collect(),
        Column::Whole(values) => values
            .iter()
            .map(|value| value.map(|value| value.to_string()).unwrap_or_default())
            .collect(),
        Column::Text(values) => values.clone(),
    }
}
