//! A categorical predictor as columns of 0 and 1.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Error, Rows};

const MOST_LEVELS: usize = 1000;

/// A column `NAME=LEVEL` for each level of the training cases but the first, as R has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Indicators {
    pub column: String,
    /// Each with its share of the training cases.
    levels: Vec<(String, f64)>,
}

impl Indicators {
    pub fn fit(column: &str, training: &Rows) -> Result<Self, Error> {
        let mut counts = BTreeMap::<&String, f64>::new();
        for level in cells(column, training)?.iter().filter(|level| !level.is_empty()) {
            *counts.entry(level).or_default() += 1.0;
        }
        if counts.len() > MOST_LEVELS {
            let cause =
                format!("takes at most {MOST_LEVELS} levels, and `{column}` has more: merge some");
            return Err(Error::Method { method: "categorical", cause });
        }
        let known: f64 = counts.values().sum();
        let levels = counts.into_iter().map(|(level, count)| (level.clone(), count / known));
        let mut levels = Vec::from_iter(levels);
        let size = |level: &str| level.parse().unwrap_or(f64::INFINITY);
        levels.sort_by(|a, b| size(&a.0).total_cmp(&size(&b.0)));
        Ok(Self { column: column.to_owned(), levels })
    }

    /// The level that the others are set against.
    pub fn reference(&self) -> Option<&str> {
        self.levels.first().map(|(level, _)| level.as_str())
    }

    pub fn knows(&self, cell: &str) -> bool {
        self.levels.iter().any(|(level, _)| level == cell)
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.levels.iter().skip(1).map(|(level, _)| format!("{}={level}", self.column))
    }

    /// Column after column. A blank, or a level that training lacked, says nothing, and so
    /// gets the training shares rather than passing for the first level.
    pub fn values(&self, rows: &Rows) -> Result<Vec<f64>, Error> {
        let place = |cell: &String| self.levels.iter().position(|(level, _)| level == cell);
        let cells: Vec<_> = cells(&self.column, rows)?.iter().map(place).collect();
        let columns = self.levels.iter().enumerate().skip(1).flat_map(|(own, &(_, share))| {
            cells.iter().map(move |place| place.map_or(share, |place| f64::from(place == own)))
        });
        Ok(columns.collect())
    }
}

pub(super) fn cells<'a>(column: &str, rows: &'a Rows) -> Result<&'a Vec<String>, Error> {
    rows.labels.get(column).ok_or_else(|| Error::MissingColumn(column.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(cells: &[&str]) -> Rows {
        let cells: Vec<String> = cells.iter().map(|&cell| cell.into()).collect();
        let mut rows = Rows::from_columns(cells.clone(), Vec::new(), &[]);
        rows.labels.insert("site".into(), cells);
        rows
    }

    #[test]
    fn levels_come_from_training_alone() {
        let fitted = Indicators::fit("site", &rows(&["c", "a", "", "b", "c"])).unwrap();
        assert!(fitted.names().eq(["site=b", "site=c"]));
        let values = fitted.values(&rows(&["a", "c", "new", ""])).unwrap();
        assert_eq!(format!("{values:?}"), "[0.0, 0.0, 0.25, 0.25, 0.0, 1.0, 0.5, 0.5]");
        assert_eq!(Indicators::fit("site", &rows(&["10", "2"])).unwrap().reference(), Some("2"));
    }
}
