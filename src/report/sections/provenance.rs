//! What it takes to repeat the run and to check that its results are the same.

use crate::report::facts::Facts;
use crate::report::page::{Grid, Page};
use crate::report::wording::settings;

const HASH_DIGITS: usize = 16;

pub fn write(page: &mut Page, facts: &Facts) {
    let mut run = Grid::new(["Item", "Value"]).worded(2);
    let version = env!("CARGO_PKG_VERSION").to_owned();
    let cohort = if facts.synthetic { "synthetic" } else { "from a sheet" }.to_owned();
    let items = [
        ("pleura", version),
        ("Cohort", cohort),
        ("Convention", facts.convention.clone()),
        ("Seed", facts.seed.to_string()),
    ];
    items.into_iter().for_each(|(item, value)| run.row([item.to_owned(), value]));
    page.table("This run. The folder of results has each table in full, and each figure in `figures`. A printout leaves out what is folded away.", run);
    let mut parameters = Grid::new(["Stage", "Verb and version", "Parameters"]).worded(3);
    for node in facts.nodes() {
        parameters.row([
            node.title(),
            format!("{} {}", node.stage.verb, node.stage.version),
            settings(&node.variant.parameters),
        ]);
    }
    page.part("Parameters of each stage", false, |page| {
        page.table(
            "As written, with the main defaults filled in. Files stand by their names alone.",
            parameters,
        )
    });
    let mut hashes = Grid::new(["Stage", "Tables"]).worded(2);
    for stage in facts.stages.iter().filter(|stage| !stage.tables.is_empty()) {
        let tables = stage.tables.iter().filter(|it| it.table.rows() > 0);
        let tables = tables.map(|it| format!("{}\u{a0}{}", it.name, &it.hash[..HASH_DIGITS]));
        hashes.row([stage.name.to_owned(), Vec::from_iter(tables).join(", ")]);
    }
    page.part("Hashes of the results", false, |page| {
        page.table(
            "The start of the BLAKE3 hash of each table’s content. `run.json` has them whole.",
            hashes,
        )
    });
}
