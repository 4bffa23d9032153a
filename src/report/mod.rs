//! The results of a run as one HTML page, and its figures as SVG files.
//!
//! Each section looks for the tables that it can show, so no study has code of its own here.

mod draw;
mod facts;
mod from_run;
mod models;
mod page;
mod regions;
mod rows;
mod sections;
mod sentences;
mod wording;

use facts::{Facts, Place};
pub use from_run::files;
use page::Page;

/// In the folder of results.
pub const PAGE: &str = "report.html";
const FIGURES: &str = "figures";
/// Raised whenever the same facts come to give another page, other than by its template or style.
const VERSION: u32 = 5;

struct Report {
    html: String,
    /// The name of each figure's file, and its content.
    figures: Vec<(String, String)>,
}

/// Fetches the PNG of a case in a variant. Only the few that are shown are asked for.
type Pictures<'a> = &'a dyn Fn(Place, &str) -> Option<Vec<u8>>;

impl Facts<'_> {
    /// The same key means the same report.
    fn key(&self) -> String {
        let all = (VERSION, env!("CARGO_PKG_VERSION"), page::TEMPLATE, page::STYLE, self);
        blake3::hash(&serde_json::to_vec(&all).expect("facts have only text for keys")).to_string()
    }

    fn render(&self, pictures: Pictures) -> Report {
        use sections::*;
        let (mut page, models) = (Page::new(self.synthetic), models::ranked(self));
        notices::warn(&mut page, self);
        page.section("Results", |page| answer::write(page, self, &models));
        page.section("Cohort", |page| cohort::write(page, self));
        page.section("Curves", |page| curves::write(page, self, &models));
        page.section("Survival", |page| survival::write(page, &models));
        page.section("Selected features", |page| selection::write(page, self, &models));
        page.section("Models", |page| model::write(page, &models));
        page.section("Overfitting", |page| checks::write(page, &models));
        page.section("Test-set use", |page| test_use::write(page, self));
        page.section("Group tests", |page| columns::write(page, self));
        page.section("Segmentation", |page| segmentation::write(page, self, pictures));
        page.section("Methods", |page| methods::write(page, self));
        page.section("Notes", |page| notices::list(page, self));
        page.section("Checklists", |page| checklists::write(page, self, &models));
        page.section("Provenance", |page| provenance::write(page, self));
        page.finish(self, &notices::summary(self, &models))
    }
}
