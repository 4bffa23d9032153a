//! Columns of text, as views of the cells of a file.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use csv::StringRecord;

use super::cells::{self, Mark};
use super::key;

#[derive(Clone)]
pub struct SheetColumn {
    pub name: String,
    /// The columns of the file that it is, or was derived from, in lower case.
    pub origins: BTreeSet<String>,
    /// No person chose how its numbers are written, so a point in them is a decimal point.
    pub(super) exact: bool,
    cells: Arc<dyn Cells>,
    /// Which of the cells it has. All columns of a file share this, and so are cheap to copy.
    rows: Arc<[u32]>,
    /// Made when it is first asked for, which for most columns of numbers is never.
    texts: Arc<OnceLock<StringRecord>>,
}

/// Every cell that a column was made with.
pub(super) trait Cells: Send + Sync {
    fn text(&self, row: usize) -> Cow<'_, str>;

    /// A short way to the numbers of these rows, where there is one.
    fn plain(&self, _rows: &[u32]) -> Option<Plain> {
        None
    }
}

/// The values of cells that are all [plain numbers](cells::plain).
pub(super) struct Plain {
    pub numbers: Vec<f64>,
    /// The one mark that any of them has.
    pub mark: Option<Mark>,
}

impl Cells for StringRecord {
    fn text(&self, row: usize) -> Cow<'_, str> {
        cells::trimmed(&self[row]).into()
    }
}

impl Cells for Vec<Arc<str>> {
    fn text(&self, row: usize) -> Cow<'_, str> {
        cells::trimmed(&self[row]).into()
    }
}

impl SheetColumn {
    /// A column that was worked out, rather than read.
    pub fn new(name: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let cells = StringRecord::from_iter(cells);
        let rows = (0..cells.len() as u32).collect();
        Self::view(name, Arc::new(cells), rows, true)
    }

    pub(super) fn view(name: &str, cells: Arc<dyn Cells>, rows: Arc<[u32]>, exact: bool) -> Self {
        let (origins, texts) = ([key(name)].into(), Arc::default());
        Self { name: name.to_owned(), origins, exact, cells, rows, texts }
    }

    pub fn cell(&self, row: usize) -> &str {
        &self.texts.get_or_init(|| self.glance().collect())[row]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.rows.len()).map(|row| self.cell(row))
    }

    /// The cells, without keeping their text.
    pub fn glance(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.rows.iter().map(|&row| self.cells.text(row as usize))
    }

    pub(super) fn plain(&self) -> Option<Plain> {
        self.cells.plain(&self.rows)
    }

    /// Leaves each of `columns` with these rows, in this order.
    pub(super) fn keep<'a>(columns: impl Iterator<Item = &'a mut Self>, rows: &[usize]) {
        let (mut before, mut after) = (Arc::default(), Arc::default());
        for column in columns {
            if !Arc::ptr_eq(&column.rows, &before) {
                before = column.rows.clone();
                after = rows.iter().map(|&row| before[row]).collect();
            }
            (column.rows, column.texts) = (Arc::clone(&after), Arc::default());
        }
    }
}
