//! The model that was fitted on all training cases: coefficients, importances and tuning.

use super::MOST_LINES;
use crate::learn::models::Coefficient;
use crate::report::draw::Axis;
use crate::report::draw::forest::{self, Line, Mark};
use crate::report::models::Model;
use crate::report::page::{Grid, Page};
use crate::report::rows::Row;
use crate::report::wording::{capital, chosen, cut, estimated, number, p_value, score, term};

pub fn write(page: &mut Page, model: &Model) {
    coefficients(page, model);
    importances(page, model);
    tuning(page, model);
}

fn importances(page: &mut Page, model: &Model) {
    let importances = model.node.rows("importances");
    let bars = importances.iter().take(MOST_LINES).map(|it| {
        Line::bar(&it.text("feature"), it.number("importance"), number(it.number("importance")))
    });
    let caption = "Each feature’s share of the final model’s decrease in impurity, or of its gain.";
    let caption = format!("{caption}{}", cut(MOST_LINES, importances.len(), "the largest"));
    page.figure(
        "Feature importance",
        &model.name,
        &caption,
        forest::draw(&Vec::from_iter(bars), Axis::new("Importance"), None),
    );
}

fn tuning(page: &mut Page, model: &Model) {
    let trials = model.node.rows("tuning");
    let metric = trials.text("metric");
    let mut grid = Grid::new(["Settings".to_owned(), capital(&term(&metric))]);
    for trial in trials.iter() {
        let chosen = if trial.number("chosen") == 1.0 { " (chosen)" } else { "" };
        grid.row([
            format!("{}{chosen}", trial.text("settings")),
            score(&metric, trial.number("value")),
        ]);
    }
    let caption = "Means over inner folds of the training cases. They chose the settings, so they are no estimate of performance.";
    page.part("Tuning", false, |page| page.table(caption, grid));
}

fn coefficients(page: &mut Page, model: &Model) {
    let rows = model.node.rows("coefficients");
    let label = |row: Row| match row.text("class") {
        class if class.is_empty() || model.classes().len() == 2 => row.text("term").into_owned(),
        class => format!("{} (class {class})", row.text("term")),
    };
    let terms = rows.sorted(|it| -it.number("estimate").abs());
    let terms = Vec::from_iter(terms.iter().filter(|it| it.text("term") != Coefficient::INTERCEPT));
    let lines = terms.iter().take(MOST_LINES).map(|&it| match it.estimate("estimate") {
        estimate if estimate.low.is_nan() => Line::signed_bar(&label(it), estimate.value),
        estimate => Line::new(&label(it), estimate, estimated(estimate), Mark::Point),
    });
    let parameters = chosen(model.node.parameter("model")).1;
    let intervals = match parameters["penalty"] == "ridge" || parameters["ridge"].is_number() {
        true => {
            "The ridge shrinks them, and their intervals are approximate Bayesian ones, not confidence intervals."
        }
        false => "Their 95% intervals and p-values take no account of the selection before them.",
    };
    let caption = format!(
        "Coefficients of the final model, for one unit of each predictor as the recipe gives it. {intervals}"
    );
    let drawing = forest::draw(&Vec::from_iter(lines), Axis::new("Coefficient"), Some(0.0));
    page.figure(
        "Coefficients",
        &model.name,
        &format!("{caption}{}", cut(MOST_LINES, terms.len(), "the largest")),
        drawing,
    );
    let ratio = match model.is_survival() {
        true => Some(("hazard_ratio", "Hazard ratio (95% interval)")),
        false => model.classes().first().map(|_| ("odds_ratio", "Odds ratio (95% interval)")),
    };
    let mut grid = Grid::new(
        ["Term", "Coefficient (95% interval)"].into_iter().chain(ratio.map(|it| it.1)).chain(["p"]),
    );
    for row in rows.iter() {
        let ratio = ratio.map(|it| estimated(row.estimate(it.0)));
        grid.row(
            [label(row), estimated(row.estimate("estimate"))]
                .into_iter()
                .chain(ratio)
                .chain([p_value(row.number("p"))]),
        );
    }
    let against = model
        .classes()
        .first()
        .filter(|_| model.classes().len() > 2)
        .map(|first| format!(" Each class is set against class {first}."));
    let caption = caption + &against.unwrap_or_default();
    match rows.len() {
        ..=MOST_LINES => page.table(&caption, grid),
        _ => page.part("All coefficients", false, |page| page.table(&caption, grid)),
    }
}
