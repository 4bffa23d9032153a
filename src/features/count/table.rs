//! Tables of counts.

use rayon::prelude::*;

use super::{BATCH, BLOCK, Picks};
use crate::features::levels::Grey;

/// An entry of a sparse matrix whose rows are grey levels. Lists of them are sorted and hold no zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell<Count = u32> {
    pub level: u32,
    /// Another level, or a size.
    pub column: u32,
    pub count: Count,
}

const EMPTY: Cell = Cell { level: 0, column: 0, count: 0 };

/// A matrix under construction: an array for its first columns, and a list for the others.
pub(super) struct Table {
    columns: usize,
    dense: Vec<u32>,
    listed: Vec<Cell>,
    indices: Vec<u32>,
}

impl Table {
    pub fn new(highest_level: usize, columns: usize) -> Self {
        let dense = vec![0; (highest_level + 1) * columns];
        Self { columns, dense, listed: Vec::new(), indices: vec![0; BATCH * BLOCK] }
    }

    #[inline(always)]
    pub fn add(&mut self, cell: Cell) {
        if (cell.column as usize) < self.columns {
            self.dense[cell.level as usize * self.columns + cell.column as usize] += cell.count;
        } else {
            self.listed.push(cell);
        }
    }

    /// Counts each pick as a level and a column, which lies in the array if there is one.
    #[inline(always)]
    pub fn add_picks<L: Grey>(&mut self, picks: &mut Picks<L>) {
        let count = picks.count;
        let picks =
            picks.drain().map(|(level, column)| -> (u32, u32) { (level.into(), column.into()) });
        if self.columns == 0 {
            return self.listed.extend(picks.map(|(level, column)| Cell {
                level,
                column,
                count: 1,
            }));
        }
        // Two loops, because the first one runs on vectors.
        let columns = self.columns as u32;
        for (index, (level, column)) in self.indices.iter_mut().zip(picks) {
            *index = level * columns + column;
        }
        increment(&mut self.dense, &self.indices[..count]);
    }

    pub fn into_cells(self) -> Vec<Cell> {
        let mut cells = self.listed;
        let unordered = !cells.is_empty();
        let mut end = cells.len();
        // Each cell is written, and stays only if it is occupied, since no branch could foresee that.
        let occupied = self.dense.iter().filter(|&&count| count > 0).count();
        cells.resize(end + occupied + 1, EMPTY);
        for (level, row) in (0..).zip(self.dense.chunks(self.columns.max(1))) {
            for (column, &count) in (0..).zip(row) {
                cells[end] = Cell { level, column, count };
                end += usize::from(count > 0);
            }
        }
        cells.truncate(end);
        if unordered {
            sort(&mut cells);
            cells.dedup_by(|next, kept| {
                let same = (next.level, next.column) == (kept.level, kept.column);
                kept.count += if same { next.count } else { 0 };
                same
            });
        }
        cells
    }
}

/// By level and column. Two counting sorts do that in linear time, where both are small.
fn sort(cells: &mut [Cell]) {
    let highest = cells.iter().map(|cell| cell.level.max(cell.column)).max().unwrap_or(0) as usize;
    if highest > cells.len() {
        return cells.sort_unstable_by_key(|it| u64::from(it.level) << 32 | u64::from(it.column));
    }
    let mut by_column = vec![EMPTY; cells.len()];
    deal(cells, &mut by_column, highest, |cell| cell.column);
    deal(&by_column, cells, highest, |cell| cell.level);
}

fn deal(from: &[Cell], to: &mut [Cell], highest: usize, key: impl Fn(&Cell) -> u32) {
    let mut next = vec![0; highest + 2];
    from.iter().for_each(|cell| next[key(cell) as usize + 1] += 1);
    (1..next.len()).for_each(|at| next[at] += next[at - 1]);
    for cell in from {
        let place = &mut next[key(cell) as usize];
        to[*place] = *cell;
        *place += 1;
    }
}

#[inline(never)]
fn increment(counts: &mut [u32], indices: &[u32]) {
    let (groups, rest) = indices.as_chunks::<8>();
    for group in groups {
        group.iter().for_each(|&index| counts[index as usize] += 1);
    }
    rest.iter().for_each(|&index| counts[index as usize] += 1);
}

/// Counts of levels. Neighbours tend to be equal, so they take turns among several counters.
pub struct Histogram(Vec<[u32; 4]>);

impl Histogram {
    pub fn new(length: usize) -> Self {
        Self(vec![[0; _]; length])
    }

    pub fn add<L: Grey>(&mut self, levels: &[L]) {
        let counts = &mut self.0[..];
        let mut add = |group: &[L]| {
            for (turn, &level) in group.iter().enumerate() {
                counts[Into::<usize>::into(level)][turn] += 1;
            }
        };
        let (groups, rest) = levels.as_chunks::<4>();
        groups.iter().for_each(|group| add(group));
        add(rest);
    }

    pub fn total(parts: impl ParallelIterator<Item = Self>) -> Vec<u32> {
        parts.map(Self::counts).reduce_with(add_up).unwrap_or_default()
    }

    pub fn counts(self) -> Vec<u32> {
        self.0.iter().map(|turns| turns.iter().sum()).collect()
    }
}

pub(super) fn add_up<T: std::ops::AddAssign>(mut total: Vec<T>, part: Vec<T>) -> Vec<T> {
    total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
    total
}
