//! CLEAR and the Radiomics Quality Score, answered only where the run holds the evidence.

mod clear;
mod evidence;
mod rqs;

use crate::report::facts::Facts;
use crate::report::models::Model;
use crate::report::page::Page;
use evidence::Evidence;

const OPEN: &str = "☐ For the authors";

pub fn write(page: &mut Page, facts: &Facts, models: &[Model]) {
    let evidence = Evidence { facts, models };
    clear::write(page, &evidence);
    rqs::write(page, &evidence);
}
