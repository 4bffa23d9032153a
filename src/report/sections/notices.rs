//! What a reader must know before trusting any figure, and the notes of the stages.

use indexmap::IndexSet;

use crate::learn::steps::Combat;
use crate::report::facts::Facts;
use crate::report::models::Model;
use crate::report::page::{Grid, Page};
use crate::report::wording::literals;
use crate::spelling::counted;

const BASE_RATE: &str = "predicts the base rate";

pub fn summary(facts: &Facts, models: &[Model]) -> String {
    let mut parts =
        vec![counted(facts.cases, if facts.synthetic { "synthetic case" } else { "case" })];
    let features = facts.ran("extract").into_iter().flat_map(|node| {
        let numbers = node.rows("features").columns().map(|it| it.0);
        numbers.filter(|name| !matches!(*name, "id" | "design"))
    });
    let counts =
        [(IndexSet::<_>::from_iter(features).len(), "extracted feature"), (models.len(), "model")];
    parts
        .extend(counts.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun)));
    parts.push(format!("pleura {}", env!("CARGO_PKG_VERSION")));
    parts.join(" · ")
}

pub fn warn(page: &mut Page, facts: &Facts) {
    if facts.synthetic {
        page.warning("Synthetic cohort. These chests were drawn by a program, and no figure here says anything about patients.");
    }
    let cases = IndexSet::<_>::from_iter(
        facts.failures.iter().map(|it| &it[1]).filter(|case| !case.is_empty()),
    );
    if !cases.is_empty() {
        page.warning(&format!(
            "{} failed, and the results lack what failed. Notes gives the causes.",
            counted(cases.len(), "case")
        ));
    }
    let unfinished = facts.stages.iter().filter(|stage| !stage.is_whole);
    let unfinished = literals(unfinished.map(|stage| stage.name));
    if !unfinished.is_empty() {
        page.warning(&format!("This run is incomplete: results are missing from {unfinished}."));
    }
    let guessing = stages_noting(facts, BASE_RATE);
    if !guessing.is_empty() {
        page.warning(&format!(
            "In some fits of {guessing} no feature survived selection, so every case got the base rate. Those fits count in the figures, and Notes lists them."
        ));
    }
    for (mark, warning) in [
        (
            Combat::ESTIMATED,
            "ComBat estimated new batches from the features of the very cases that were scored. It read none of their outcomes, but the figures hold for a batch scored as a whole, and not for one case by itself.",
        ),
        (
            Combat::CONFOUNDED,
            "the batches go with the outcome, so ComBat takes out signal along with them, and a model without it may only be telling the batches apart.",
        ),
    ] {
        let stages = stages_noting(facts, mark);
        if !stages.is_empty() {
            page.warning(&format!("In {stages}, {warning}"));
        }
    }
}

pub fn list(page: &mut Page, facts: &Facts) {
    let mut failures = Grid::new(["Stage", "Case", "Cause"]).worded(3);
    facts.failures.iter().for_each(|failure| failures.row(failure.clone()));
    page.table("Failures.", failures);
    let (mut notes, mut grid) =
        (Vec::from_iter(notes(facts)), Grid::new(["Stage", "Note"]).worded(2));
    notes.sort_by_key(|(_, note)| !note.contains(BASE_RATE));
    notes.iter().for_each(|&(stage, note)| grid.row([stage, note].map(str::to_owned)));
    let (title, open) =
        (format!("{} from the stages", counted(notes.len(), "note")), notes.len() <= 12);
    page.part(&title, open, |page| {
        page.table("What each stage remarked on. `run.json` has every note.", grid)
    });
}

fn stages_noting(facts: &Facts, phrase: &str) -> String {
    let noted = notes(facts).into_iter().filter(|(_, note)| note.contains(phrase));
    literals(noted.map(|(stage, _)| stage))
}

fn notes<'a>(facts: &'a Facts) -> IndexSet<(&'a str, &'a str)> {
    let tables =
        facts.stages.iter().flat_map(|stage| stage.tables.iter().map(|it| (stage.name, it.table)));
    tables.flat_map(|(stage, table)| table.notes().map(move |note| (stage, note))).collect()
}
