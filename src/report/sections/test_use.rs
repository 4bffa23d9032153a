//! How often each held-out partition has been used.

use crate::report::facts::Facts;
use crate::report::page::{Grid, Page};
use crate::report::wording::partition;

pub fn write(page: &mut Page, facts: &Facts) {
    let mut grid = Grid::new(["Held-out partition", "Models in this report", "Models in all runs"]);
    for &(name, now, ever) in &facts.test_use {
        grid.row([partition(name), now.to_string(), ever.to_string()]);
    }
    page.table(
        "How many different fitted models have been scored on each held-out partition. The best of several looks better than it is, so report this number.",
        grid,
    );
    if facts.test_use.iter().any(|&(_, now, ever)| now > 0 && ever > now) {
        page.aside(
            "Earlier runs of this study scored other models on held-out cases. If those figures guided any change, these cases are no longer an independent test.",
        );
    }
}
