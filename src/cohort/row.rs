//! The rows of a file, and their columns.

use std::borrow::Cow;
use std::sync::Arc;

use super::cells;
use super::column::{Cells, Plain};
use super::decimal::Decimal;

/// One row of a file, with its cells trimmed.
pub(super) struct Row {
    /// Counted from 1.
    pub line: usize,
    cells: Box<[Cell]>,
    /// The cells that are no decimals, run together.
    text: Box<str>,
}

#[derive(Clone, Copy)]
enum Cell {
    Empty,
    Decimal(Decimal),
    /// Its start and end, in bytes so that nothing is padded. Files are limited in size, so that
    /// these fit 32 bits.
    Text([[u8; 4]; 2]),
}

impl Row {
    pub fn new<'a>(line: usize, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut text = String::new();
        let cell = |cell| match cells::trimmed(cell) {
            "" => Cell::Empty,
            cell => Decimal::parse(cell).map(Cell::Decimal).unwrap_or_else(|| {
                text.push_str(cell);
                Cell::Text(
                    [text.len() - cell.len(), text.len()].map(|at| (at as u32).to_ne_bytes()),
                )
            }),
        };
        Self { line, cells: cells.into_iter().map(cell).collect(), text: text.into() }
    }

    /// Empty past the end of the row.
    pub fn cell(&self, at: usize) -> Cow<'_, str> {
        match self.cells.get(at) {
            None | Some(Cell::Empty) => "".into(),
            Some(Cell::Decimal(decimal)) => decimal.to_string().into(),
            Some(Cell::Text(ends)) => {
                let [start, end] = ends.map(|at| u32::from_ne_bytes(at) as usize);
                self.text[start..end].into()
            }
        }
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        (0..self.cells.len()).map(|at| self.cell(at))
    }

    /// The number of cells up to the last that holds anything.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !matches!(cell, Cell::Empty)).map_or(0, |last| last + 1)
    }

    pub fn is_empty(&self) -> bool {
        self.filled() == 0
    }

    pub fn has_line_break(&self) -> bool {
        self.text.contains('\n')
    }
}

/// One cell of each row.
pub(super) struct Across {
    pub rows: Arc<Vec<Row>>,
    pub at: usize,
}

impl Cells for Across {
    fn text(&self, row: usize) -> Cow<'_, str> {
        self.rows[row].cell(self.at)
    }

    fn plain(&self, rows: &[u32]) -> Option<Plain> {
        let mut plain = Plain { numbers: Vec::with_capacity(rows.len()), mark: None };
        for rows in rows.chunks(64) {
            // Each is a miss of the processor's cache, and in a loop of their own they overlap.
            let mut cells = [Cell::Empty; 64];
            for (cell, &row) in cells.iter_mut().zip(rows) {
                *cell = *self.rows[row as usize].cells.get(self.at).unwrap_or(&Cell::Empty);
            }
            for (cell, &row) in cells.iter().zip(rows) {
                let (number, mark) = match cell {
                    Cell::Decimal(decimal) => (decimal.value(), decimal.mark),
                    _ => cells::plain(&self.text(row as usize))?,
                };
                plain.mark = plain.mark.or(mark);
                (mark.is_none() || mark == plain.mark).then(|| plain.numbers.push(number))?;
            }
        }
        Some(plain)
    }
}
