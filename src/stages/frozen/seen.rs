//! What the training cases had in a column, and how a new case departs from that.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::table::Column;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Seen {
    /// The least and the greatest value, if any was finite.
    Range(Option<[f64; 2]>),
    Levels(BTreeSet<String>),
}

impl Seen {
    pub fn of(column: &Column) -> Self {
        if let Column::Text(cells) = column {
            return Self::Levels(cells.iter().filter(|cell| !cell.is_empty()).cloned().collect());
        }
        let values = (0..column.rows()).map(|row| column.number(row)).filter(|it| it.is_finite());
        Self::Range(values.map(|it| [it; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]))
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Range(range) => range.is_none(),
            Self::Levels(levels) => levels.is_empty(),
        }
    }

    /// Ends a sentence that starts with the column's name. A blank departs from nothing.
    pub fn departure(&self, column: &Column, row: usize) -> Option<String> {
        match (self, column) {
            (Self::Levels(levels), Column::Text(cells)) => {
                let cell = &cells[row];
                (!cell.is_empty() && !levels.contains(cell))
                    .then(|| format!("is {cell}, which no training case had"))
            }
            (&Self::Range(Some([low, high])), _) => {
                let value = column.number(row);
                let [shown, from, to] = apart([value, low, high]);
                (value < low || value > high)
                    .then(|| format!("is {shown}, and training cases had {from} to {to}"))
            }
            _ => None,
        }
    }
}

/// With the fewest digits, from four, that tell the first from the others.
fn apart(values: [f64; 3]) -> [f64; 3] {
    let rounded = |digits: usize| values.map(|it| format!("{it:.digits$e}").parse().unwrap_or(it));
    (3..16).map(rounded).find(|[value, ends @ ..]| !ends.contains(value)).unwrap_or(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_value_beyond_the_ends_departs() {
        let seen = Seen::of(&Column::Number(vec![2.0, f64::NAN, 0.123456, f64::INFINITY]));
        let new = Column::Number(vec![2.0, f64::NAN, 2.000_01, -1.0]);
        assert_eq!(
            [0, 1, 2, 3].map(|row| seen.departure(&new, row).unwrap_or_default()),
            [
                "",
                "",
                "is 2.00001, and training cases had 0.123456 to 2",
                "is -1, and training cases had 0.1235 to 2"
            ]
        );
    }
}
