//! Columns of numbers, each by its median and range.

use super::MOST_DETAILED;
use crate::report::facts::Facts;
use crate::report::page::{Grid, Page};
use crate::report::rows::Rows;
use crate::report::wording::{cut, estimated, number};
use crate::spelling::counted;
use crate::stats::{Estimate, Summary};
use crate::table::Column;

/// The first columns of each table of measurements.
pub fn extracted(page: &mut Page, facts: &Facts) {
    const MOST: usize = 15;
    for (verb, table) in [("extract", "features"), ("table", "table")] {
        for node in facts.ran(verb).into_iter().take(MOST_DETAILED) {
            let rows = node.rows(table);
            let numeric = rows.columns().filter(|it| !matches!(it.1, Column::Text(_)));
            let names = Vec::from_iter(numeric.map(|it| it.0));
            page.finding(
                &node.title(),
                &format!(
                    "{} of numbers for {}.",
                    counted(names.len(), "column"),
                    counted(rows.len(), "case")
                ),
            );
            let caption = format!(
                "`{}` over all cases.{}",
                node.title(),
                cut(MOST, names.len(), "the first columns")
            );
            page.table(&caption, grid(&rows, &names[..names.len().min(MOST)]));
        }
    }
}

pub fn grid(rows: &Rows, columns: &[&str]) -> Grid {
    let mut grid = Grid::new(["Column", "Cases", "Median (quartiles)", "Least", "Greatest"]);
    for &name in columns {
        let it = Summary::of(&rows.numbers(name));
        let median = Estimate { value: it.median, low: it.lower_quartile, high: it.upper_quartile };
        grid.row([
            name.to_owned(),
            it.n.to_string(),
            estimated(median),
            number(it.min),
            number(it.max),
        ]);
    }
    grid
}
