//! CLEAR and the Radiomics Quality Score, answered only where the run holds the evidence.

use super::{cohort, harmony, sentences};
use crate::report::facts::{Facts, Node};
use crate::report::models::Model;
use crate::report::page::{Grid, Page};
use crate::report::wording::{choice, chosen, series, settings, term};

/// One item a line, in our own words. A line that starts with `#` is a heading.
const CLEAR: &str = include_str!("clear.txt");
const OPEN: &str = "☐ For the authors";
const MOST_SENTENCES: usize = 3;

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

struct Evidence<'a> {
    facts: &'a Facts<'a>,
    models: &'a [Model<'a>],
}

pub fn write(page: &mut Page, facts: &Facts, models: &[Model]) {
    let evidence = Evidence { facts, models };
    let (mut clear, mut item, mut answered) =
        (Grid::new(["No.", "Item", "What this run shows"]).worded(3), 0, 0);
    for line in CLEAR.lines() {
        if let Some(heading) = line.strip_prefix("# ") {
            clear.row([heading.to_owned()]);
            continue;
        }
        item += 1;
        let answer = evidence.clear(item).filter(|answer| !answer.is_empty());
        answered += usize::from(answer.is_some());
        clear.row([item.to_string(), line.to_owned(), answer.unwrap_or(OPEN.to_owned())]);
    }
    page.part(&format!("CLEAR: the run speaks to {answered} of {item} items"), false, |page| {
        page.table("After Kocak et al., Insights into Imaging 2023;14:75 (CC BY 4.0). The items are reworded here: submit the official form.", clear)
    });
    let mut rqs = Grid::new(["No.", "Item", "What this run shows", "Points", "Range"]).worded(3);
    for ((name, range), item) in RQS.into_iter().zip(1..) {
        let (answer, points) =
            evidence.rqs(item).filter(|it| !it.0.is_empty()).unwrap_or((OPEN.to_owned(), ""));
        rqs.row([item.to_string(), name.to_owned(), answer, points.to_owned(), range.to_owned()]);
    }
    page.part("Radiomics Quality Score", false, |page| {
        page.table("After Lambin et al., 2017, reworded. Points are given only where the run settles them, so there is no total.", rqs)
    });
}

impl Evidence<'_> {
    fn clear(&self, item: usize) -> Option<String> {
        let (facts, fitted) = (self.facts, !self.models.is_empty());
        let said = |holds: bool, text: &str| holds.then(|| text.to_owned());
        let extracts = facts.ran("extract");
        let listed = |key| series(extracts.iter().flat_map(|node| node.list(key)).map(settings));
        match item {
            11 => Some(self.each("split", &|node| {
                series(node.rows("flow").with("step", "left out").iter().map(|it| {
                    format!("{} left out because {}", it.text("cases"), it.text("detail"))
                }))
            })),
            12 => said(true, "The graph of stages, under Methods."),
            13 => said(facts.synthetic, "Synthetic phantoms, drawn by pleura."),
            15 => Some(self.each("split", &|node| sentences::split(node).swap_remove(1))),
            18 => Some(self.each("split", &|node| {
                let columns = ["outcome", "event"]
                    .map(|key| node.word(key))
                    .into_iter()
                    .filter(|it| !it.is_empty());
                format!(
                    "The column {}. How it was established is for the authors",
                    Vec::from_iter(columns.map(|it| format!("`{it}`"))).join(" with ")
                )
            })),
            19 => Some(self.each("segment", &sentences::segment)),
            21 | 22 => Some(self.each("extract", &sentences::preparation)),
            23 => Some(self.each("extract", &sentences::binning)),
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
            28 => said(
                !extracts.is_empty(),
                "What Provenance does not list has this version’s default.",
            ),
            29 => Some(self.steps(&|name| name == "impute")),
            30 => said(
                facts.has("confusion"),
                "The cohort flow gives the size of each class. Cases were not resampled to balance them.",
            ),
            31 => Some(self.repeated(&harmony::redraws_regions)),
            32 => Some(self.steps(&is_scaling)),
            33 => Some(self.steps(&is_reducing)),
            34 => Some(series(
                self.models.iter().map(|model| term(chosen(model.node.parameter("model")).0)),
            )),
            35 => said(fitted, "Methods gives each model’s settings, and any tuning."),
            36 => Some(self.each("select", &harmony::combat)),
            38 => fitted.then(|| format!("Cross-validation. {}", self.held_out())),
            39 => said(fitted, "The tables under Models. Why these metrics is for the authors."),
            40 => fitted.then(|| {
                let methods = self.models.iter().flat_map(|model| match model.is_survival() {
                    true => ["the infinitesimal jackknife", "Greenwood’s formula"],
                    false => ["DeLong’s method", "Agresti-Coull"],
                });
                let methods =
                    Vec::from_iter(indexmap::IndexSet::<_>::from_iter(methods)).join(", ");
                format!("95% intervals, by {methods} or a bootstrap of patients.")
            }),
            41 => Some(self.each("compare", &|node| sentences::compare(node).concat())),
            42 | 48 => Some(self.baselines()),
            43 => said(
                facts.has("coefficients") || facts.has("importances"),
                "Coefficients or importances, under Models.",
            ),
            44 => said(
                facts.ran("test").into_iter().any(cohort::is_baseline),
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

    fn rqs(&self, item: usize) -> Option<(String, &'static str)> {
        let said = |holds: bool, text: &str, points| holds.then(|| (text.to_owned(), points));
        match item {
            2 => Some((self.repeated(&harmony::redraws_regions), "1")),
            4 => Some((self.repeated(&harmony::rescans), "")),
            5 => {
                let mut steps = self.facts.ran("select").into_iter().map(|node| node.rows("steps"));
                let reduced = steps
                    .any(|steps| steps.iter().any(|it| it.number("after") < it.number("before")));
                said(reduced, &self.steps(&is_reducing), "3")
            }
            8 if self.facts.has("risk_groups") => said(
                true,
                "Risks are continuous, and risk groups are cut on training cases alone.",
                "1",
            ),
            8 => said(self.facts.has("curves"), "Scores are reported as continuous risks.", "1"),
            9 if self.facts.has("risk_groups") => {
                said(true, "C-indexes with confidence intervals, cross-validated.", "2")
            }
            9 => said(
                self.facts.has("curves"),
                "AUCs with confidence intervals, cross-validated.",
                "2",
            ),
            10 => said(
                self.facts.has("calibration"),
                "Calibration curves, slope and intercept, cross-validated.",
                "2",
            ),
            12 if !self.models.is_empty() => Some((self.held_out(), "")),
            13 => Some((self.baselines(), "")),
            14 => said(self.facts.has("curves"), "Decision curves.", "2"),
            _ => None,
        }
    }

    /// The different things that a verb's stages did.
    fn each(&self, verb: &str, say: &dyn Fn(Node) -> String) -> String {
        let all = indexmap::IndexSet::<_>::from_iter(
            self.facts.ran(verb).into_iter().map(say).filter(|it| !it.is_empty()),
        );
        let more = (all.len() > MOST_SENTENCES).then(|| "Methods has the rest".to_owned());
        Vec::from_iter(all.into_iter().take(MOST_SENTENCES).chain(more).map(|it| it + "."))
            .join(" ")
    }

    fn steps(&self, is_wanted: &dyn Fn(&str) -> bool) -> String {
        let steps = self.facts.ran("select").into_iter().flat_map(|node| node.list("steps"));
        match series(steps.filter(|step| is_wanted(chosen(step).0)).map(choice)) {
            none if none.is_empty() => none,
            steps => format!("Fitted on training cases alone: {steps}."),
        }
    }

    /// The replicates of one kind that an `icc` step has judged.
    fn repeated(&self, is_wanted: &dyn Fn(Node) -> bool) -> String {
        self.each("select", &|node| {
            let sets = harmony::judged(node).into_iter().filter(|&set| is_wanted(set));
            let sets = Vec::from_iter(sets.map(harmony::replicates));
            sentences::when(
                !sets.is_empty(),
                format!("{}. {}", sets.join(". "), harmony::stability(node)),
            )
        })
    }

    fn held_out(&self) -> String {
        let partitions =
            self.models.iter().flat_map(|model| model.partitions("metrics")).map(|it| it.0);
        match series(
            partitions
                .filter(|name| name != "cv" && name != "train")
                .map(|name| format!("`{name}`")),
        ) {
            none if none.is_empty() => "No held-out cases were tested.".to_owned(),
            names => format!(
                "Held out and tested: {names}. Whether they are from other institutions is for the authors."
            ),
        }
    }

    fn baselines(&self) -> String {
        let baselines = self
            .models
            .iter()
            .filter(|it| it.is_baseline && it.comparisons.iter().any(|it| it.has_run()));
        match series(baselines.map(|model| format!("`{}`", model.node.stage.name))) {
            none if none.is_empty() => none,
            names => format!(
                "Compared with the baseline {names}. Whether that answers this item is for the authors."
            ),
        }
    }
}

fn is_scaling(step: &str) -> bool {
    matches!(step, "standardize" | "range_scale")
}

fn is_reducing(step: &str) -> bool {
    !is_scaling(step) && !matches!(step, "impute" | "combat")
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
