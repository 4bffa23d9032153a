//! The opening: the designs side by side, or else the nearest thing that the study has.

mod fields;
mod side_by_side;

use super::{columns, summaries};
use crate::report::facts::Facts;
use crate::report::models::Model;
use crate::report::page::Page;
use fields::{compared, uncompared};

pub fn write(page: &mut Page, facts: &Facts, models: &[Model]) {
    let comparisons = facts.ran("compare");
    for &node in &comparisons {
        let fill = |page: &mut Page| {
            side_by_side::write(page, &format!("Stage {}", node.stage.name), &compared(node))
        };
        match comparisons.len() {
            1 => fill(page),
            _ => page.part(&format!("Comparison: {}", node.stage.name), true, fill),
        }
    }
    if comparisons.is_empty() && !models.is_empty() {
        side_by_side::write(page, "", &uncompared(models));
    }
    let has_tests = comparisons.is_empty() && columns::headline(page, facts);
    if models.is_empty() && !has_tests {
        summaries::extracted(page, facts);
    }
}
