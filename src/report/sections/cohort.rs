//! Who was studied: the flow of cases, and the baseline table.

use super::MOST_DETAILED;
use super::columns::{baseline_table, is_baseline};
use crate::report::draw::flow::{self, Card};
use crate::report::facts::{Facts, Node};
use crate::report::models::{classes, is_survival};
use crate::report::page::Page;
use crate::report::rows::Rows;
use crate::report::wording::{cut, fixed, number};
use crate::spelling::counted;
use crate::stats::Summary;

const MOST_LINES: usize = 8;
const MOST_PARTITIONS: usize = 16;

pub fn write(page: &mut Page, facts: &Facts) {
    let splits = facts.ran("split");
    let baselines = Vec::from_iter(facts.ran("test").into_iter().filter(|&it| is_baseline(it)));
    splits.iter().take(1).for_each(|&split| figure(page, split));
    baselines.iter().take(1).for_each(|&test| baseline_table(page, test));
    page.part("Other splits and baseline tables", false, |page| {
        splits.iter().take(MOST_DETAILED).skip(1).for_each(|&split| figure(page, split));
        baselines.iter().take(MOST_DETAILED).skip(1).for_each(|&test| baseline_table(page, test));
        page.aside(&cut(MOST_DETAILED, splits.len(), "the first splits"));
    });
}

fn figure(page: &mut Page, split: Node) {
    let (flow, cases) = (split.rows("flow"), split.rows("cases"));
    let all = vec![
        counted(flow.with("step", "sheet").number("cases") as usize, "case"),
        "assessed".to_owned(),
    ];
    let reasons = flow.with("step", "left out");
    let mut left_out =
        vec![format!("{} left out", fixed(reasons.numbers("cases").iter().sum(), 0))];
    left_out.extend(bounded(
        reasons.iter().map(|it| format!("{} because {}", it.text("cases"), it.text("detail"))),
    ));
    let partitions = flow.with("step", "partition");
    let cards =
        partitions.iter().take(MOST_PARTITIONS).map(|it| card(split, &it.text("detail"), &cases));
    let drawing =
        flow::draw(&all, (!reasons.is_empty()).then_some(&left_out), &Vec::from_iter(cards));
    let caption = format!(
        "The cases that count for the outcome `{}`, and where each went.{}",
        split.word("outcome"),
        cut(MOST_PARTITIONS, partitions.len(), "the first partitions")
    );
    page.figure("Cohort flow", &split.title(), &caption, Some(drawing));
}

fn card(split: Node, partition: &str, cases: &Rows) -> Card {
    let (cases, outcome, classes) =
        (cases.with("partition", partition), split.word("outcome"), classes(split));
    let name = if partition == "train" {
        "Training".to_owned()
    } else {
        format!("Held out ({partition})")
    };
    let mut lines = vec![format!("{name}: {}", counted(cases.len(), "case"))];
    let patients = cases.by("patient").len();
    lines.extend((patients < cases.len()).then(|| format!("of {}", counted(patients, "patient"))));
    let targets = cases.numbers("target");
    lines.extend(bounded(classes.iter().enumerate().map(|(at, class)| {
        format!(
            "{} with {outcome} {class}",
            targets.iter().filter(|&&target| target == at as f64).count()
        )
    })));
    if is_survival(split) {
        lines.extend(super::survival::summary(&cases, outcome));
    } else if classes.is_empty() {
        let Summary { mean, sd, .. } = Summary::of(&targets);
        lines.push(format!("{outcome}: mean {}, SD {}", number(mean), number(sd)));
    }
    lines
}

fn bounded(lines: impl Iterator<Item = String>) -> Card {
    let mut lines = Vec::from_iter(lines);
    if lines.len() > MOST_LINES {
        let more = lines.split_off(MOST_LINES - 1).len();
        lines.push(format!("and {more} more lines"));
    }
    lines
}
