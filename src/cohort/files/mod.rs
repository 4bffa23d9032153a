//! From a file to a sheet. The format follows from the content, never from the name.

mod delimited;
mod faults;
mod parquet;
mod source;
mod split;
mod workbook;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::column::{Cells, SheetColumn};
use super::key;
use super::row::{Across, Row, Rows};
use super::sheet::Sheet;
use crate::spelling;
use source::Source;

/// The largest file, once unpacked.
const MOST_BYTES: u64 = 2 << 30;
const MOST_CELLS: usize = 1 << 28;
/// The header is among this many of the first rows that hold anything.
const TITLE_ROWS: usize = 30;

/// The rows of a file that hold anything.
#[derive(Default)]
struct Content {
    /// The file as messages call it.
    name: String,
    rows: Vec<Row>,
    /// Between the cells, if the file is text.
    separator: Option<u8>,
    /// By their place, the columns that the file holds as numbers. The rows leave them out, and line
    /// 1 has their first cells.
    apart: Vec<(usize, String, Arc<dyn Cells>)>,
}

impl Sheet {
    /// The header is the first row with a cell `id_column`, which passes over titles. `path` may end
    /// in `#` and the name of a worksheet. The error names every bad row, and the remedies.
    pub fn read(path: &Path, id_column: &str) -> Result<Self, String> {
        let (file, worksheet) = locate(path);
        let name = format!("`{}`", path.display());
        let content = || {
            let source = Source::open(&file).map_err(|cause| cause.to_string())?;
            let (id, start) = (key(id_column), source.part(0, 4).unwrap_or_default());
            match start.as_slice() {
                b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => {
                    guarded(|| workbook::read(&source.whole()?, &file, worksheet, &id))
                }
                _ if worksheet.is_some() => {
                    Err("it is no workbook: remove the `#` and what follows".into())
                }
                b"PAR1" => guarded(|| parquet::read(&source, &name, &id)),
                _ => delimited::read(&source, &name, &id),
            }
        };
        content().map_err(|cause| format!("cannot read {name}: {cause}"))?.into_sheet(id_column)
    }
}

/// The file that `path` names, and the worksheet.
pub(super) fn locate(path: &Path) -> (PathBuf, Option<&str>) {
    match path.to_str().and_then(|text| text.rsplit_once('#')) {
        Some((file, worksheet)) if Path::new(file).is_file() && !path.exists() => {
            (file.into(), Some(worksheet))
        }
        _ => (path.to_owned(), None),
    }
}

/// The libraries panic on some kinds of damage.
fn guarded<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    crate::panics::catch(read).map_err(damaged)?
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!(
        "it is damaged, locked with a password or in no known format ({cause}): save it again as CSV or xlsx"
    )
}

fn check_size(cells: usize, bytes: usize) -> Result<(), String> {
    match cells > MOST_CELLS || bytes as u64 > MOST_BYTES {
        true => {
            Err(format!("it passes the limit of {MOST_CELLS} cells or {} GiB", MOST_BYTES >> 30))
        }
        false => Ok(()),
    }
}

/// Which of the first rows is the header. If the cell below `id` is the same, it is the lower row,
/// since a cell that is merged downward fills both.
fn header_at(rows: &[Row], id: &str) -> Option<usize> {
    // A row split at the wrong separator is one huge cell, whose key is not worth making.
    let is_short = |cell: &str| cell.bytes().filter(u8::is_ascii_graphic).nth(id.len()).is_none();
    let is_id = |cell: &str| is_short(cell) && key(cell) == id;
    let mut first_rows = rows.iter().take(TITLE_ROWS).enumerate();
    let (first, at) =
        first_rows.find_map(|(at, row)| Some((at, row.cells().position(|it| is_id(&it))?)))?;
    Some(first + rows[first + 1..].iter().take_while(|row| is_id(&row.cell(at))).count())
}

/// The ids of the rows from `first` on, in order, and the position of each row.
fn sorted_by_id(rows: &[Row], first: usize, id_at: usize) -> (Vec<Arc<str>>, Vec<u32>) {
    let id = |row: u32| rows[row as usize].cell(id_at);
    // Most comparisons end at the first 16 bytes, and never look at the row.
    let start = |row: u32| {
        let (id, mut bytes) = (id(row), [[0; 8]; 2]);
        let start = &id.as_bytes()[..id.len().min(16)];
        bytes.as_flattened_mut()[..start.len()].copy_from_slice(start);
        (u64::from_be_bytes(bytes[0]), u64::from_be_bytes(bytes[1]))
    };
    let all = (first as u32..rows.len() as u32).into_par_iter();
    let mut keyed: Vec<_> = all.map(|row| (start(row), row)).collect();
    keyed.par_sort_by(|a, b| a.0.cmp(&b.0).then_with(|| id(a.1).cmp(&id(b.1))));
    keyed.into_par_iter().map(|(_, row)| (Arc::from(id(row)), row)).unzip()
}

impl Content {
    fn into_sheet(mut self, id_column: &str) -> Result<Sheet, String> {
        let (name, id) = (&self.name, key(id_column));
        let Some(at) = header_at(&self.rows, &id) else {
            let widest = self.rows.iter().take(TITLE_ROWS).rev().max_by_key(|row| row.filled());
            let first = widest.ok_or_else(|| format!("{name} is empty"))?;
            return Err(format!(
                "{name} has no column `{id_column}`: its first row holds {}. Add that column, or name another with `id` under `cohort`",
                spelling::list(first.cells().filter(|cell| !cell.is_empty()))
            ));
        };
        let all = Arc::new(std::mem::take(&mut self.rows));
        let (header, body) = (&all[at], &all[at + 1..]);
        let mut ids = header.cells().enumerate().filter(|(_, cell)| key(cell) == id);
        let (Some((id_at, _)), None) = (ids.next(), ids.next()) else {
            return Err(format!("{name} has more than one column `{id_column}`: rename one"));
        };
        if body.is_empty() {
            return Err(format!("{name} has a header but no cases"));
        }
        let cells = body.len().saturating_mul(header.filled());
        check_size(cells, 0).map_err(|cause| format!("cannot read {name}: {cause}"))?;
        let (ids, order) = sorted_by_id(&all, at + 1, id_at);
        let rows: Vec<_> = order.par_iter().map(|&row| &all[row as usize]).collect();
        self.check(&ids, &rows, header, id_at)?;

        let lines: Vec<_> = rows.par_iter().map(|row| row.line as usize).collect();
        let (order, exact) = (Arc::<[u32]>::from(order), self.separator.is_none());
        let mut in_rows = header.cells().enumerate().map(|(at, name)| {
            SheetColumn::view(
                &name,
                Arc::new(Across { rows: all.clone(), at }),
                order.clone(),
                exact,
            )
        });
        let by_line: Arc<[u32]> = lines.iter().map(|&line| line as u32 - 1).collect();
        let mut columns = Vec::new();
        for (at, name, cells) in &self.apart {
            columns.extend(in_rows.by_ref().take(at.saturating_sub(columns.len())));
            columns.push(SheetColumn::view(name, cells.clone(), by_line.clone(), exact));
        }
        columns.extend(in_rows);
        columns.retain(|column| !column.name.is_empty() && key(&column.name) != id);
        Ok(Sheet::of_ids(name, id_column, ids).filled(columns, self.unit(), lines))
    }

    fn unit(&self) -> &'static str {
        if self.separator.is_some() { "line" } else { "row" }
    }
}

#[cfg(test)]
mod tests;
