//! The CLEAR checklist for reports of radiomics.

use super::OPEN;
use super::evidence::{Evidence, is_reducing};
use crate::report::models::{Model, is_scaling};
use crate::report::page::{Grid, Page};
use crate::report::sections::columns::is_baseline;
use crate::report::sentences::{harmony, imaging, modelling};
use crate::report::wording::{chosen, series, settings, term};

/// One item a line, in our own words. A line that starts with `#` is a heading.
const CLEAR: &str = include_str!("clear.txt");

pub fn write(page: &mut Page, evidence: &Evidence) {
    let (mut clear, mut item, mut answered) =
        (Grid::new(["No.", "Item", "What this run shows"]).worded(3), 0, 0);
    for line in CLEAR.lines() {
        if let Some(heading) = line.strip_prefix("# ") {
            clear.row([heading.to_owned()]);
            continue;
        }
        item += 1;
        let answer = answer(evidence, item).filter(|answer| !answer.is_empty());
        answered += usize::from(answer.is_some());
        clear.row([item.to_string(), line.to_owned(), answer.unwrap_or(OPEN.to_owned())]);
    }
    page.part(&format!("CLEAR: the run speaks to {answered} of {item} items"), false, |page| {
        page.table("After Kocak et al., Insights into Imaging 2023;14:75 (CC BY 4.0). The items are reworded here: submit the official form.", clear)
    });
}

/// `item` is the number in the checklist.
fn answer(evidence: &Evidence, item: usize) -> Option<String> {
    let (facts, fitted) = (evidence.facts, !evidence.models.is_empty());
    let said = |holds: bool, text: &str| holds.then(|| text.to_owned());
    let extracts = facts.ran("extract");
    let listed = |key| series(extracts.iter().flat_map(|node| node.list(key)).map(settings));
    match item {
        11 => {
            Some(evidence.each("split", &|node| {
                series(node.rows("flow").with("step", "left out").iter().map(|it| {
                    format!("{} left out because {}", it.text("cases"), it.text("detail"))
                }))
            }))
        }
        12 => said(true, "The graph of stages, under Methods."),
        13 => said(facts.synthetic, "Synthetic phantoms, drawn by pleura."),
        15 => Some(evidence.each("split", &modelling::partitions)),
        18 => Some(evidence.each("split", &|node| {
            let columns = ["outcome", "event"]
                .map(|key| node.word(key))
                .into_iter()
                .filter(|it| !it.is_empty());
            format!(
                "The column {}. How it was established is for the authors",
                Vec::from_iter(columns.map(|it| format!("`{it}`"))).join(" with ")
            )
        })),
        19 => Some(evidence.each("segment", &imaging::segment)),
        21 | 22 => Some(evidence.each("extract", &imaging::preparation)),
        23 => Some(evidence.each("extract", &imaging::binning)),
        24 => Some(listed("images")),
        25 => said(
            !extracts.is_empty(),
            &format!(
                "Hand-crafted features by pleura {}, convention `{}`.",
                env!("CARGO_PKG_VERSION"),
                facts.convention
            ),
        ),
        26 => Some(listed("families")),
        27 => Some(series(
            extracts
                .iter()
                .map(|node| format!("{} in `{}`", node.parameter("columns"), node.title())),
        )),
        28 => {
            said(!extracts.is_empty(), "What Provenance does not list has this version’s default.")
        }
        29 => Some(evidence.steps(&|name| name == "impute")),
        30 => said(
            facts.has("confusion"),
            "The cohort flow gives the size of each class. Cases were not resampled to balance them.",
        ),
        31 => Some(evidence.repeated(&harmony::redraws_regions)),
        32 => Some(evidence.steps(&is_scaling)),
        33 => Some(evidence.steps(&is_reducing)),
        34 => Some(series(
            evidence.models.iter().map(|model| term(chosen(model.node.parameter("model")).0)),
        )),
        35 => said(fitted, "Methods gives each model’s settings, and any tuning."),
        36 => Some(evidence.each("select", &harmony::combat)),
        38 => fitted.then(|| format!("Cross-validation. {}", evidence.held_out())),
        39 => said(fitted, "The tables under Models. Why these metrics is for the authors."),
        40 => fitted.then(|| {
            let methods = evidence.models.iter().flat_map(closed_forms).copied();
            let methods = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(methods)).join(", ");
            format!("95% intervals, by {methods} or a bootstrap of patients.")
        }),
        41 => Some(evidence.each("compare", &modelling::compare)),
        42 | 48 => Some(evidence.baselines()),
        43 => said(
            facts.has("coefficients") || facts.has("importances"),
            "Coefficients or importances, under Models.",
        ),
        44 => said(
            facts.ran("test").into_iter().any(is_baseline),
            "The baseline table, under Cohort. Whether its columns describe the patients is for the authors to say.",
        ),
        45 => said(facts.has("flow"), "The cohort flow, from the sheet on."),
        46 => said(
            facts.has("steps"),
            "Selected features, and their stability under Overfitting if a model was validated.",
        ),
        47 if facts.has("risk_groups") => said(true, "Results, Survival and Models."),
        47 => said(fitted, "Results, Curves and Models."),
        _ => None,
    }
}

/// The ways to an interval that need no bootstrap.
fn closed_forms(model: &Model) -> &'static [&'static str] {
    match (model.is_survival(), model.classes().is_empty()) {
        (true, _) => &["the infinitesimal jackknife", "Greenwood’s formula"],
        (false, false) => &["DeLong’s method", "Agresti-Coull"],
        (false, true) => &["Bonett and Wright’s formula"],
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn clear_has_its_58_items_where_the_answers_expect_them() {
        let items = Vec::from_iter(super::CLEAR.lines().filter(|line| !line.starts_with('#')));
        assert_eq!(items.len(), 58);
        assert!(items[22].contains("Grey levels") && items[46].contains("Performance"));
    }
}
