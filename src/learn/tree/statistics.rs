//! What each case adds to the sums of its node.

use crate::learn::Outcome;
use crate::stats::Moments;

/// For each case, a weight and then each of its targets times that weight.
#[derive(Default)]
pub struct Statistics {
    pub(super) table: Vec<f64>,
    pub(super) stride: usize,
    /// A node whose cases share one of these is not split.
    outcomes: Vec<f64>,
}

impl Statistics {
    /// `weighted(row, column)` is asked for `width` columns.
    pub fn fill(
        &mut self,
        outcomes: &[f64],
        weights: &[f64],
        width: usize,
        weighted: impl Fn(usize, usize) -> f64,
    ) {
        self.stride = 1 + width;
        outcomes.clone_into(&mut self.outcomes);
        self.table.resize(weights.len() * self.stride, 0.0);
        self.set_column(0, |row| weights[row]);
        (0..width).for_each(|column| self.set_column(1 + column, |row| weighted(row, column)));
    }

    /// Rounds to the last bits of the column's total. Every sum is then exact, so that splits
    /// which divide the cases alike tie exactly, in whatever order their features add them up.
    fn set_column(&mut self, column: usize, value: impl Fn(usize) -> f64) {
        let mut size = 0.0;
        for (row, cells) in self.table.chunks_exact_mut(self.stride).enumerate() {
            cells[column] = value(row);
            size += cells[column].abs();
        }
        let exponent_bits = f64::INFINITY.to_bits();
        // Any value plus the shift has the same exponent, so all are rounded to one step.
        let shift = 6.0 * f64::from_bits(size.to_bits() & exponent_bits);
        for cells in self.table.chunks_exact_mut(self.stride) {
            cells[column] = cells[column] + shift - shift;
        }
    }

    /// Replaces `total` by the sums of some rows.
    pub(super) fn add_up(&self, rows: &[u16], total: &mut Vec<f64>) {
        let cell = |row: u16, column: usize| self.table[usize::from(row) * self.stride + column];
        let sum = |column: usize| rows.iter().map(|&row| cell(row, column)).sum::<f64>();
        total.clear();
        total.extend((0..self.stride).map(sum));
    }

    pub(super) fn are_alike(&self, rows: &[u16]) -> bool {
        let first = self.outcomes[usize::from(rows[0])];
        rows.iter().all(|&row| self.outcomes[usize::from(row)] == first)
    }
}

/// An outcome in the form of a score: class indicators, or the number.
pub struct Targets {
    /// The number, or the position of the class.
    pub outcomes: Vec<f64>,
    pub width: usize,
    pub are_classes: bool,
    /// Numbers are centred for the search, or a large offset would drown the gains.
    centre: f64,
}

impl Targets {
    pub fn of(outcome: &Outcome) -> Self {
        let (outcomes, are_classes) = (outcome.targets(), matches!(outcome, Outcome::Classes(_)));
        let centre = if are_classes { 0.0 } else { Moments::of(&outcomes).mean };
        Self { outcomes, width: outcome.base_rate().len(), are_classes, centre }
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        match self.width {
            1 => self.outcomes[row],
            _ => f64::from(self.outcomes[row] == column as f64),
        }
    }

    pub fn weigh(&self, weights: &[f64], statistics: &mut Statistics) {
        let weighted = |row: usize, column| weights[row] * (self.get(row, column) - self.centre);
        statistics.fill(&self.outcomes, weights, self.width, weighted);
    }

    /// The weighted mean of each column over some rows.
    pub fn means(&self, rows: &[u16], weights: &[f64]) -> impl Iterator<Item = f64> {
        let weight = sum_at(weights, rows);
        let rows = move || rows.iter().map(|&row| usize::from(row));

        let sum = move |column| rows().map(|row| weights[row] * self.get(row, column)).sum::<f64>();
        (0..self.width).map(move |column| sum(column) / weight)
    }

    /// The likeliest class of a score (the first of equals), or its number.
    pub fn verdict(&self, mut score: impl Iterator<Item = f64>) -> f64 {
        let first = score.next().unwrap_or_default();
        let likelier = |best: (f64, usize), it: (f64, usize)| if it.0 > best.0 { it } else { best };
        match (self.are_classes, self.width) {
            (false, _) => first,
            (true, 1) => f64::from(first > 0.5),
            (true, _) => score.zip(1..).fold((first, 0), likelier).1 as f64,
        }
    }
}

/// The sum of the `values` at some rows.
pub fn sum_at(values: &[f64], rows: &[u16]) -> f64 {
    rows.iter().map(|&row| values[usize::from(row)]).sum()
}
