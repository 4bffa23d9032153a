//! Tables of text with one row a case.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::cells::{self, Mark, NotNumbers};
use super::column::SheetColumn;
use super::headers::{self, Headers};
use super::{Names, is_missing, key, label};
use crate::spelling;
use crate::table::Column;
use crate::yaml::{Fault, Located};

/// Rows are sorted by id, so that their order in the file changes nothing.
pub struct Sheet {
    name: String,
    ids: Arc<Vec<Arc<str>>>,
    id_column: SheetColumn,
    /// The line of the file that each row came from.
    lines: Vec<usize>,
    /// What the file calls a line.
    unit: &'static str,
    columns: Vec<SheetColumn>,
    /// The columns with each [`key`].
    index: HashMap<String, Vec<usize>>,
    /// The file as it was read: rows and columns that leave still show how it writes numbers.
    written: Arc<[SheetColumn]>,
    decimal_commas: Arc<OnceLock<bool>>,
    pub(super) headers: Option<Headers>,
}

impl Sheet {
    /// `name` is the sheet as messages call it. The ids are sorted.
    pub fn of_ids(name: &str, id_column: &str, ids: Vec<Arc<str>>) -> Self {
        let (rows, ids) = ((0..ids.len() as u32).collect(), Arc::new(ids));
        Self {
            name: name.to_owned(),
            id_column: SheetColumn::view(id_column, ids.clone(), rows, true),
            ids,
            lines: Vec::new(),
            unit: "line",
            columns: Vec::new(),
            index: HashMap::new(),
            written: Arc::default(),
            decimal_commas: Arc::default(),
            headers: None,
        }
    }

    /// Gives a sheet of ids the columns of their file.
    pub(super) fn filled(
        mut self,
        columns: Vec<SheetColumn>,
        unit: &'static str,
        lines: Vec<usize>,
    ) -> Self {
        columns.iter().for_each(|column| self.add(column.clone()));
        Self { written: columns.into(), unit, lines, ..self }
    }

    pub fn add(&mut self, column: SheetColumn) {
        self.index.entry(key(&column.name)).or_default().push(self.columns.len());
        self.columns.push(column);
    }

    /// Drops every other row. `rows` ascend.
    pub fn keep(&mut self, rows: &[usize]) {
        if rows.len() == self.ids.len() {
            return;
        }
        self.ids = Arc::new(rows.iter().map(|&row| self.ids[row].clone()).collect());
        self.lines = rows.iter().filter_map(|&row| self.lines.get(row).copied()).collect();
        SheetColumn::keep(self.columns.iter_mut().chain([&mut self.id_column]), rows);
        self.headers.iter_mut().for_each(|headers| headers.keep(rows));
    }

    /// The same rows, with no column yet.
    pub fn emptied(&self) -> Self {
        Self {
            lines: self.lines.clone(),
            unit: self.unit,
            written: self.written.clone(),
            decimal_commas: self.decimal_commas.clone(),
            ..Self::of_ids(&self.name, self.id_name(), self.ids.to_vec())
        }
    }

    /// The sheet as messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn ids(&self) -> &[Arc<str>] {
        &self.ids
    }

    pub fn id_name(&self) -> &str {
        &self.id_column.name
    }

    pub(super) fn is_id(&self, column: &SheetColumn) -> bool {
        std::ptr::eq(column, &self.id_column)
    }

    /// The row of a case, or a message that suggests the id that was meant.
    pub fn row(&self, id: &str) -> Result<usize, String> {
        Ok(self.rows(&[id])?[0])
    }

    /// The row of each case, or a message that names those without one.
    pub fn rows(&self, ids: &[impl AsRef<str>]) -> Result<Vec<usize>, String> {
        let find = |id: &str| self.ids.binary_search_by(|known| known.as_ref().cmp(id)).ok();
        let ids = ids.iter().map(AsRef::as_ref);
        let absent: Vec<_> = ids.clone().filter(|id| find(id).is_none()).collect();
        if absent.is_empty() {
            return Ok(ids.filter_map(find).collect());
        }
        let known: HashMap<_, _> = self.ids.iter().map(|id| (cells::loosely(id), id)).collect();
        let near = absent.iter().filter_map(|id| known.get(&cells::loosely(id)));
        let hint = match spelling::list(near) {
            near if near.is_empty() => format!("it has {}", spelling::list(self.ids())),
            near => format!("did you mean {near}? Ids are text, and must match exactly"),
        };
        Err(format!("{} has no case {}: {hint}", self.name, spelling::list(absent)))
    }

    /// Every column but the ids and the fields of headers.
    pub fn columns(&self) -> &[SheetColumn] {
        &self.columns
    }

    /// Whether it is one of the [`columns`](Self::columns).
    pub fn has(&self, name: &str) -> bool {
        self.index.contains_key(&key(name))
    }

    /// Those of the [`columns`](Self::columns) that have this name.
    pub fn all_called(&self, name: &str) -> impl Iterator<Item = &SheetColumn> {
        self.index.get(&key(name)).into_iter().flatten().map(|&at| &self.columns[at])
    }

    /// The column with this name, in any letter case. The first field of a header to be named has
    /// all headers read.
    pub fn column(&self, name: &Located<String>) -> Result<&SheetColumn, Fault> {
        let (sheet, wanted) = (&self.name, key(name));
        let column = match self.index.get(&wanted).map(Vec::as_slice) {
            Some(&[at]) => &self.columns[at],
            Some(_) => {
                return Err(
                    name.fault(format!("{sheet} has more than one column `{name}`: rename one"))
                );
            }
            None if wanted == key(self.id_name()) => &self.id_column,
            None => self.headers.as_ref().and_then(|headers| headers.column(&wanted)).ok_or_else(
                || {
                    let fault = name.fault(format!("{sheet} has no column `{name}`"));
                    match self.headers.is_none() && headers::is_field(name) {
                        true => fault.hint("headers are read from the scans in a column `image`"),
                        false => fault.hint(Names::of(self, self).hint(name)),
                    }
                },
            )?,
        };
        self.check_values(column).map_err(|cause| name.fault(cause))?;
        Ok(column)
    }

    /// A cell such as `#REF!` must not pass for a class or a level.
    fn check_values(&self, column: &SheetColumn) -> Result<(), String> {
        if column.plain().is_some() {
            return Ok(());
        }
        let Some(place) = self.first_of(column, cells::is_error) else { return Ok(()) };
        Err(format!(
            "{place}, which is an error and no value: mend or clear it, and save the file again"
        ))
    }

    /// A column as numbers, or else as text along with the cells that are not numbers.
    pub fn typed(&self, column: &SheetColumn) -> Result<(Column, Option<String>), String> {
        let commas = || !column.exact && self.has_decimal_commas();
        if let Some(plain) = column.plain() {
            let shows = || column.glance().take(8).any(|cell| cells::only_mark(&cell).is_some());
            let is_sure = |mark| shows() || commas() == (mark == Mark::Comma);
            if plain.mark.is_none_or(is_sure) {
                return Ok((Column::Number(plain.numbers), None));
            }
        }
        match cells::numbers(column.cells(), commas) {
            Ok(numbers) => Ok((Column::Number(numbers), None)),
            Err(NotNumbers::Text) => {
                Ok((column.cells().collect(), self.first_of(column, cells::is_text)))
            }
            Err(NotNumbers::Ambiguous(rows)) => Err(format!(
                "{}, which could be read in two ways: write every number with a decimal point and no thousands separator",
                self.cells_at(column, &rows).unwrap_or_default()
            )),
        }
    }

    /// Whether some cell shows a decimal comma, and none disagrees.
    fn has_decimal_commas(&self) -> bool {
        let shows = |mark| {
            let may = |it: &&SheetColumn| it.plain().is_none_or(|plain| plain.mark == Some(mark));
            let columns = self.written.iter().filter(|column| !column.exact).filter(may);
            columns.flat_map(SheetColumn::glance).any(|cell| cells::only_mark(&cell) == Some(mark))
        };
        *self.decimal_commas.get_or_init(|| shows(Mark::Comma) && !shows(Mark::Point))
    }

    /// A column that must hold numbers. NaN is a blank.
    pub fn numbers(&self, column: &SheetColumn) -> Result<Vec<f64>, String> {
        match self.typed(column)? {
            (Column::Number(numbers), _) => Ok(numbers),
            (_, place) => Err(format!("{}, where a number is needed", place.unwrap_or_default())),
        }
    }

    /// A column as categories, each in one spelling, and with a blank where one is missing.
    pub fn levels(&self, column: &SheetColumn) -> Result<Column, String> {
        self.check_values(column)?;
        Ok(column
            .cells()
            .map(|cell| if is_missing(cell) { String::new() } else { label(cell) })
            .collect())
    }

    fn first_of(&self, column: &SheetColumn, is_bad: fn(&str) -> bool) -> Option<String> {
        let rows = column.cells().enumerate().filter(|(_, cell)| is_bad(cell));
        self.cells_at(column, &Vec::from_iter(rows.map(|(row, _)| row)))
    }

    /// Quotes the first of these cells, and says where the others are.
    pub(super) fn cells_at(&self, column: &SheetColumn, rows: &[usize]) -> Option<String> {
        let first = *rows.iter().min_by_key(|&&row| self.lines.get(row))?;
        let rest: Vec<_> = rows.iter().copied().filter(|&row| row != first).collect();
        let others = match rest.is_empty() {
            true => String::new(),
            false => format!(" (see also {})", self.locate(&rest)),
        };
        let (place, cell) = (self.place(first), column.cell(first));
        Some(format!("{place} has `{cell}` in column `{}`{others}", column.name))
    }

    /// A row as messages call it.
    pub fn place(&self, row: usize) -> String {
        format!("{} of {}", self.locate(&[row]), self.name)
    }

    fn locate(&self, rows: &[usize]) -> String {
        match self.lines.is_empty() {
            true => format!("case {}", spelling::list(rows.iter().map(|&row| &self.ids[row]))),
            false => numbered(self.unit, rows.iter().map(|&row| self.lines[row]).collect()),
        }
    }
}

/// Such as "line 2", or "lines 2, 5-9 and 12".
pub(super) fn numbered(unit: &str, mut lines: Vec<usize>) -> String {
    lines.sort_unstable();
    let runs = lines.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match run {
        [first, _, .., last] if run.len() > 2 => vec![format!("{first}-{last}")],
        _ => run.iter().map(usize::to_string).collect(),
    });
    let plural = if lines.len() == 1 { "" } else { "s" };
    match Vec::from_iter(runs).split_last() {
        Some((last, others @ [_, ..])) => format!("{unit}s {} and {last}", others.join(", ")),
        only => format!("{unit}{plural} {}", only.map_or("", |(only, _)| only)),
    }
}
