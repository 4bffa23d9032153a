//! Times to an event: the curves of each model's risk groups, and of the levels of single columns.

use super::{MOST_DETAILED, MOST_LINES};
use crate::report::draw::survival::{self, Curve};
use crate::report::draw::{COLOURS, colour};
use crate::report::facts::Node;
use crate::report::models::Model;
use crate::report::page::{Grid, Page};
use crate::report::rows::{Row, Rows};
use crate::report::wording::{
    MISSING, adjusted, capital, cut, estimated, number, p_statement, p_value, partition, term,
};
use crate::stats::{Estimate, FollowUp, SurvivalPoint, kaplan_meier, median_survival};

const MOST_FIGURES: usize = 4;
const CIRCULAR: &str =
    "These cases fitted the model, so the curves flatter it and the test is circular.";
const UNTESTED: &str = "Out-of-fold groups of the first repeat. Folds share training cases, so the log-rank test would find a difference too readily, and is left out.";
const CURVES: &str =
    "Kaplan-Meier curves, with a tick at each censoring. Any bands are pointwise 95% intervals.";

pub fn write(page: &mut Page, models: &[Model]) {
    let models = Vec::from_iter(models.iter().filter(|model| model.is_survival()));
    for (at, model) in models.iter().take(MOST_DETAILED).enumerate() {
        page.part(&model.name, at == 0, |page| risk_groups(page, model));
    }
    page.aside(&cut(MOST_DETAILED, models.len(), "the best models in cross-validation"));
}

fn risk_groups(page: &mut Page, model: &Model) {
    let time = model.split.word("outcome");
    let head = [
        "Risk",
        "Cases",
        "Events",
        &format!("Median {time} (95% CI)"),
        "Hazard ratio (95% CI)",
        "Log-rank p",
    ];
    let mut grid = Grid::new(head);
    let [curves, groups, tests] =
        ["kaplan_meier", "risk_groups", "log_rank"].map(|table| model.partitions(table));
    for (at, (((name, curves), (_, groups)), (_, test))) in
        curves.iter().zip(&groups).zip(&tests).enumerate()
    {
        let Some(test) = test.first() else { continue };
        let log_rank = format!("Log-rank test: {}.", p_statement(test.number("p")));
        let verdict = match &**name {
            "train" => format!("{log_rank} {CIRCULAR}"),
            "cv" => UNTESTED.to_owned(),
            _ => log_rank,
        };
        let drawn = groups.iter().enumerate().map(|(at, group)| Curve {
            name: format!("{} risk", capital(&group.text("group"))),
            colour: colour(at),
            points: curves.with("group", &group.text("group")).iter().map(point).collect(),
        });
        let caption = format!("{CURVES} {verdict}");
        let drawing = survival::draw(&Vec::from_iter(drawn), time).filter(|_| at < MOST_FIGURES);
        page.figure("Survival by risk group", &model.on(name), &caption, drawing);
        grid.row([capital(&partition(name))]);
        for group in groups.iter() {
            let compared = match &*group.text("group") {
                "high" => [estimated(test.estimate("hazard_ratio")), p_value(test.number("p"))],
                _ => ["reference".to_owned(), String::new()],
            };
            let counts = ["group", "cases", "events"].map(|column| capital(&group.text(column)));
            let median = if group.number("cases") > 0.0 {
                median(group.estimate("median"))
            } else {
                MISSING.to_owned()
            };
            grid.row(counts.into_iter().chain([median]).chain(compared));
        }
    }
    page.aside(&cut(MOST_FIGURES, curves.len(), "the figures of the first partitions"));
    let caption = format!(
        "Each model’s cut comes from its own training cases. The final model calls a risk high from a score of {}. NR: not reached.",
        number(model.node.rows("cutoff").number("cutoff"))
    );
    page.table(&caption, grid);
}

fn point(row: Row) -> SurvivalPoint {
    let [at_risk, events, censored] =
        ["at_risk", "events", "censored"].map(|it| row.number(it) as usize);
    SurvivalPoint {
        time: row.number("time"),
        at_risk,
        events,
        censored,
        survival: row.estimate("survival"),
    }
}

fn median(Estimate { value, low, high }: Estimate) -> String {
    let [value, low, high] =
        [value, low, high].map(|it| if it.is_nan() { "NR".to_owned() } else { number(it) });
    format!("{value} ({low} to {high})")
}

/// Some lines on the `cases` of a split.
pub(super) fn summary(cases: &Rows, time: &str) -> [String; 2] {
    let cases = Vec::from_iter(cases.numbers("target").into_iter().map(FollowUp::of_target));
    let median = median_survival(&kaplan_meier(&cases)).value;
    [
        format!("{} with the event", cases.iter().filter(|case| case.event).count()),
        format!(
            "median {time}: {}",
            if median.is_nan() { "not reached".to_owned() } else { number(median) }
        ),
    ]
}

/// The `tests` of a `test` stage's columns against a time, and the curves of the clearest categories.
pub(super) fn columns(page: &mut Page, node: Node, subject: &str, tests: &Rows, values: &Rows) {
    let tests = tests.sorted(|it| it.number("p"));
    let tests = Vec::from_iter(
        tests
            .iter()
            .filter(|it| it.text("test") == "log_rank" || it.text("test").starts_with("cox")),
    );
    let correction = adjusted(node.word("correction"));
    for test in tests.iter().filter(|it| it.text("test") == "log_rank").take(MOST_FIGURES) {
        let (column, time) = (test.text("column"), test.text("by"));
        let mut levels = values.by(&column);
        levels.retain(|level| !level.0.is_empty());
        levels.sort_by(|a, b| a.0.cmp(&b.0));
        let curves = levels.iter().enumerate().map(|(at, (level, rows))| {
            let cases = rows.points(&time, node.word("event")).into_iter();
            let cases =
                Vec::from_iter(cases.map(|[time, event]| FollowUp { time, event: event == 1.0 }));
            Curve { name: level.to_string(), colour: colour(at), points: kaplan_meier(&cases) }
        });
        let caption = format!(
            "{CURVES} Log-rank test: {}, {correction}.",
            p_statement(test.number("p_adjusted"))
        );
        let drawing =
            (levels.len() <= COLOURS.len()).then(|| survival::draw(&Vec::from_iter(curves), &time));
        page.figure(&format!("Survival by {column}"), subject, &caption, drawing.flatten());
    }
    let mut grid = Grid::new(["Column", "Test", "Cases", "Hazard ratio (95% CI)", "p"]).worded(2);
    for test in tests.iter().take(MOST_LINES) {
        let column = match test.text("second") {
            none if none.is_empty() => test.text("column").into_owned(),
            second => format!("{}: {second} against {}", test.text("column"), test.text("first")),
        };
        let (ratio, p) = (estimated(test.estimate("value")), p_value(test.number("p_adjusted")));
        grid.row([column, capital(&term(&test.text("test"))), test.text("cases").into(), ratio, p]);
    }
    let more = cut(MOST_LINES, tests.len(), "those with the least p-values");
    page.table(&format!("{subject}: each column by itself, with p-values {correction}. A number’s hazard ratio is for one unit.{more}"), grid);
}
