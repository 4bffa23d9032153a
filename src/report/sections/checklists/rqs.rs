//! The Radiomics Quality Score.

use super::OPEN;
use super::evidence::{Evidence, is_reducing};
use crate::report::models::drops_features;
use crate::report::page::{Grid, Page};
use crate::report::sentences::harmony;

/// Each item with its range of points.
const RQS: [(&str, &str); 16] = [
    ("Imaging protocol documented, or public", "0 to 2"),
    ("Several segmentations of each case", "0 to 1"),
    ("Physical phantom scanned on every scanner", "0 to 1"),
    ("Scans at several times", "0 to 1"),
    ("Fewer features, or correction for many tests", "−3 or 3"),
    ("Non-radiomic predictors in a joint model", "0 to 1"),
    ("Biological correlates discussed", "0 to 1"),
    ("Cut-off fixed beforehand, or a continuous risk", "0 to 1"),
    ("Discrimination, with uncertainty and resampling", "0 to 2"),
    ("Calibration, with uncertainty and resampling", "0 to 2"),
    ("Registered prospective study", "0 or 7"),
    ("Validation without retraining, ideally elsewhere", "−5 to 5"),
    ("Comparison with the current standard of care", "0 or 2"),
    ("Clinical usefulness, such as by decision curves", "0 or 2"),
    ("Cost-effectiveness", "0 to 1"),
    ("Open scans, regions, code and features", "0 to 4"),
];

pub fn write(page: &mut Page, evidence: &Evidence) {
    let mut rqs = Grid::new(["No.", "Item", "What this run shows", "Points", "Range"]).worded(3);
    for ((name, range), item) in RQS.into_iter().zip(1..) {
        let (answer, points) =
            answer(evidence, item).filter(|it| !it.0.is_empty()).unwrap_or((OPEN.to_owned(), ""));
        rqs.row([item.to_string(), name.to_owned(), answer, points.to_owned(), range.to_owned()]);
    }
    page.part("Radiomics Quality Score", false, |page| {
        page.table("After Lambin et al., 2017, reworded. Points are given only where the run settles them, so there is no total.", rqs)
    });
}

/// What the run shows of the item with this number, and the points if that settles them.
fn answer(evidence: &Evidence, item: usize) -> Option<(String, &'static str)> {
    let facts = evidence.facts;
    let said = |holds: bool, text: &str, points| holds.then(|| (text.to_owned(), points));
    match item {
        2 => Some((evidence.repeated(&harmony::redraws_regions), "1")),
        4 => Some((evidence.repeated(&harmony::rescans), "")),
        5 => {
            let reduced = facts.ran("select").into_iter().any(drops_features);
            said(reduced, &evidence.steps(&is_reducing), "3")
        }
        8 if facts.has("risk_groups") => said(
            true,
            "Risks are continuous, and risk groups are cut on training cases alone.",
            "1",
        ),
        8 => said(facts.has("curves"), "Scores are reported as continuous risks.", "1"),
        9 if facts.has("risk_groups") => {
            said(true, "C-indexes with confidence intervals, cross-validated.", "2")
        }
        9 => said(facts.has("curves"), "AUCs with confidence intervals, cross-validated.", "2"),
        10 => said(
            facts.has("calibration"),
            "Calibration curves, slope and intercept, cross-validated.",
            "2",
        ),
        12 if !evidence.models.is_empty() => Some((evidence.held_out(), "")),
        13 => Some((evidence.baselines(), "")),
        14 => said(facts.has("curves"), "Decision curves.", "2"),
        _ => None,
    }
}
