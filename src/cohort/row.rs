//! The rows of a file, and their columns.

use std::borrow::Cow;
use std::sync::Arc;

use super::cells;
use super::column::{Cells, Plain};
use super::decimal::Decimal;

/// A block is turned into columns while it still fits the processor's cache.
const BLOCK_CELLS: usize = 1 << 16;

/// One row of a file, with its cells trimmed. Files are limited in size, so that places fit 32 bits.
pub(super) struct Row {
    block: Arc<Block>,
    place: u32,
    /// Counted from 1.
    pub line: u32,
}

/// Neighbouring rows of one width.
struct Block {
    /// Column by column, since that is how they are read.
    cells: Box<[Cell]>,
    width: usize,
    height: usize,
    /// The cells that are no decimals, run together.
    text: Box<str>,
    has_line_break: bool,
}

#[derive(Clone, Copy)]
enum Cell {
    Empty,
    Decimal(Decimal),
    /// Its start and end, in bytes so that nothing is padded.
    Text([[u8; 4]; 2]),
}

/// Takes rows one by one.
#[derive(Default)]
pub(super) struct Rows {
    done: Vec<Row>,
    /// Of the block under way, whose cells are still row by row.
    lines: Vec<u32>,
    width: usize,
    cells: Vec<Cell>,
    text: String,
}

impl Rows {
    pub fn push<'a>(&mut self, line: usize, cells: impl ExactSizeIterator<Item = &'a str>) {
        if cells.len() != self.width || self.cells.len() >= BLOCK_CELLS {
            self.end_block();
            self.width = cells.len();
        }
        let text = &mut self.text;
        self.lines.push(line as u32);
        self.cells.extend(cells.map(|cell| match cells::trimmed(cell) {
            "" => Cell::Empty,
            cell => Decimal::parse(cell).map(Cell::Decimal).unwrap_or_else(|| {
                text.push_str(cell);
                Cell::Text(
                    [text.len() - cell.len(), text.len()].map(|at| (at as u32).to_ne_bytes()),
                )
            }),
        }));
    }

    pub fn all(mut self) -> Vec<Row> {
        self.end_block();
        self.done
    }

    /// Those that hold anything.
    pub fn filled(self) -> Vec<Row> {
        let mut rows = self.all();
        rows.retain(|row| !row.is_empty());
        rows
    }

    fn end_block(&mut self) {
        let (width, height) = (self.width, self.lines.len());
        let mut cells = Vec::with_capacity(self.cells.len());
        for column in (0..width).filter(|_| height > 0) {
            cells.extend(self.cells.chunks_exact(width).map(|row| row[column]));
        }
        let (text, has_line_break) = (self.text.as_str().into(), self.text.contains('\n'));
        let block = Arc::new(Block { cells: cells.into(), width, height, text, has_line_break });
        let row = |(line, place)| Row { block: block.clone(), place, line };
        self.done.extend(self.lines.drain(..).zip(0..).map(row));
        self.cells.clear();
        self.text.clear();
    }
}

impl Row {
    #[inline]
    fn stored(&self, at: usize) -> Cell {
        *self.block.cells.get(at * self.block.height + self.place as usize).unwrap_or(&Cell::Empty)
    }

    /// Empty past the end of the row.
    #[inline]
    pub fn cell(&self, at: usize) -> Cow<'_, str> {
        match self.stored(at) {
            Cell::Empty => "".into(),
            Cell::Decimal(decimal) => decimal.to_string().into(),
            Cell::Text(ends) => {
                let [start, end] = ends.map(|at| u32::from_ne_bytes(at) as usize);
                self.block.text[start..end].into()
            }
        }
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        (0..self.block.width).map(|at| self.cell(at))
    }

    /// The number of cells up to the last that holds anything.
    pub fn filled(&self) -> usize {
        let last = (0..self.block.width).rfind(|&at| !matches!(self.stored(at), Cell::Empty));
        last.map_or(0, |last| last + 1)
    }

    pub fn is_empty(&self) -> bool {
        self.filled() == 0
    }

    pub fn may_have_line_break(&self) -> bool {
        self.block.has_line_break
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
            // Each may miss the processor's cache, and in a loop of their own the misses overlap.
            let mut cells = [Cell::Empty; 64];
            for (cell, &row) in cells.iter_mut().zip(rows) {
                *cell = self.rows[row as usize].stored(self.at);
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
