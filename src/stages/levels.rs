//! The distinct values of a column, as classes, partitions and groups are made of them.

use indexmap::IndexMap;

use crate::cohort::{is_missing, label};

/// The distinct labels of some cells, each with the spelling to show.
pub fn levels<'a>(cells: impl Iterator<Item = &'a str>) -> IndexMap<String, String> {
    let mut levels = IndexMap::new();
    for cell in cells.filter(|cell| !is_missing(cell)) {
        let label = label(cell);
        let plain = label.parse::<i64>().is_ok() || label.parse::<bool>().is_ok();
        levels.entry(label.clone()).or_insert(if plain { label } else { cell.to_owned() });
    }
    levels
}

/// [`levels`] in the order of [`sort_levels`].
pub fn sorted_levels<'a>(cells: impl Iterator<Item = &'a str>) -> IndexMap<String, String> {
    let mut levels = levels(cells);
    sort_levels(&mut levels);
    levels
}

/// Numbers by size, and then words by their letters.
pub fn sort_levels(levels: &mut IndexMap<String, String>) {
    let size = |level: &str| number(level).unwrap_or(f64::INFINITY);
    levels.sort_by(|a, _, b, _| size(a).total_cmp(&size(b)).then_with(|| a.cmp(b)));
}

pub fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('\u{2212}', "-").parse().ok()
}
