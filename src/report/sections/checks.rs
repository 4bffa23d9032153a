//! How far a model's figures can be trusted: optimism, shuffled outcomes, and stability.

use super::{MOST_DETAILED, MOST_LINES};
use crate::report::draw::forest::{self, Line, Mark};
use crate::report::draw::xy::{Plot, Series};
use crate::report::draw::{Axis, Canvas, GREY};
use crate::report::models::{Model, drops_features, higher_is_better, is_ranking};
use crate::report::page::{Grid, Page};
use crate::report::wording::{capital, cut, number, p_statement, percent, score, term};
use crate::stats::Estimate;

const TABULATED: [&str; 9] =
    ["auc", "accuracy", "sensitivity", "specificity", "brier", "rmse", "mae", "r2", "c_index"];

pub fn write(page: &mut Page, models: &[Model]) {
    let was_checked = |model: &Model| {
        ["audit", "optimism", "permutations"].iter().any(|it| !model.node.rows(it).is_empty())
    };
    let mut seen = std::collections::HashSet::new();
    let models = models.iter().filter(|model| {
        seen.insert(model.recipe.place) && drops_features(model.recipe) || was_checked(model)
    });
    let mut models = Vec::from_iter(models);
    models.sort_by_key(|model| !was_checked(model));
    for (at, model) in models.iter().take(MOST_DETAILED).enumerate() {
        page.part(&model.name, at == 0, |page| {
            audit(page, model);
            optimism(page, model);
            permutations(page, model);
            stability(page, model);
        });
    }
    page.aside(&cut(
        MOST_DETAILED,
        models.len(),
        "those with checks, and the best in cross-validation",
    ));
}

fn point(metric: &str, label: &str, value: f64, is_honest: bool) -> Line {
    let line = Line::new(label, Estimate::bare(value), score(metric, value), Mark::Point);
    if is_honest { line } else { Line { mark: Mark::Hollow, ..line.coloured(GREY) } }
}

fn compared(model: &Model, lines: &[Line]) -> Option<Canvas> {
    let axis = Axis::new(&capital(&term(&model.metric)));
    if is_ranking(&model.metric) {
        forest::draw(lines, axis.between(0.0, 1.0), Some(0.5))
    } else {
        forest::draw(lines, axis, None)
    }
}

fn audit(page: &mut Page, model: &Model) {
    let metric = &*model.metric;
    let Some(row) = model.node.rows("audit").with("metric", metric).first() else { return };
    let lines = [
        point(metric, "Honest: selected inside each fold", row.number("honest"), true),
        point(metric, "Optimistic: selected before the folds", row.number("selected_first"), false),
    ];
    let flatters = (row.number("optimism") >= 0.0) == higher_is_better(metric);
    let caption = format!(
        "Selecting first lets the scored cases choose the features. That figure is no estimate of performance: it is {} {} than the honest one.",
        score(metric, row.number("optimism").abs()),
        if flatters { "better" } else { "worse" }
    );
    page.figure(
        "Audit: the optimism of selecting first",
        &model.name,
        &caption,
        compared(model, &lines),
    );
}

fn optimism(page: &mut Page, model: &Model) {
    let (metric, rows) = (&*model.metric, model.node.rows("optimism"));
    let Some(first) = rows.with("metric", metric).first() else { return };
    let mut lines =
        vec![point(metric, "In-sample (training cases)", first.number("apparent"), false)];
    let mut grid = Grid::new(["Metric", "In-sample", "Optimism", "Corrected"]);
    for (scheme, rows) in rows.by("scheme") {
        lines.push(point(
            metric,
            &format!("Corrected by {}", term(&scheme)),
            rows.with("metric", metric).number("corrected"),
            true,
        ));
        grid.row([format!("{}, {} resamples", capital(&term(&scheme)), rows.text("resamples"))]);
        for row in rows.iter().filter(|it| TABULATED.contains(&&*it.text("metric"))) {
            let cells = ["apparent", "optimism", "corrected"]
                .map(|column| score(&row.text("metric"), row.number(column)));
            grid.row([capital(&term(&row.text("metric")))].into_iter().chain(cells));
        }
    }
    lines.push(point(metric, "Cross-validated", model.node.rows("metrics").number("value"), true));
    let caption = "The whole recipe was refitted on each resample. The bootstrap removes too little where features far outnumber cases.";
    page.figure("Optimism", &model.name, caption, compared(model, &lines));
    page.table("In-sample figures, less their optimism.", grid);
}

fn permutations(page: &mut Page, model: &Model) {
    let metric = &*model.metric;
    let Some(row) = model.node.rows("permutations").with("metric", metric).first() else { return };
    let (values, observed) = (
        model.node.rows("shuffles").with("metric", metric).numbers("value"),
        row.number("observed"),
    );
    let caption = format!(
        "The whole cross-validation, repeated with shuffled outcomes: {}. With {} shuffles, it cannot be below {}.",
        p_statement(row.number("p")),
        values.len(),
        number(1.0 / (values.len() + 1) as f64)
    );
    let axis = Axis::new(&capital(&term(metric)));
    let plot = Plot::new(
        axis,
        Axis::new("Shuffles").whole(),
        [Series::histogram("Shuffled outcomes", &values, observed)],
    );
    let plot = plot.marked(observed, &format!("True outcomes: {}", score(metric, observed)));
    page.figure("Shuffled outcomes", &model.on("cv"), &caption, plot.draw());
}

fn stability(page: &mut Page, model: &Model) {
    // Components have the same names in every fit, whatever they are made of.
    if !model.recipe.rows("steps").with("step", "pca").is_empty() {
        return;
    }
    // The scheme with the most fits says most.
    let schemes = model.node.rows("stability").by("scheme");
    let Some((scheme, rows)) = schemes.iter().rev().max_by_key(|it| it.1.number("fits") as usize)
    else {
        return;
    };
    let rows = rows.sorted(|it| -it.number("share"));
    let bars = rows.iter().take(MOST_LINES).map(|it| {
        let figures = format!(
            "{} of {} ({})",
            it.text("selected"),
            it.text("fits"),
            percent(it.number("share"))
        );
        Line::bar(&it.text("feature"), it.number("share"), figures)
    });
    let caption = format!(
        "How often each feature was selected when the recipe was refitted ({}). One that comes and goes is not a finding.{}",
        term(scheme),
        cut(MOST_LINES, rows.len(), "the most frequent")
    );
    let drawing = forest::draw(&Vec::from_iter(bars), Axis::unit("Share of the fits"), None);
    page.figure("Stability of the selection", &model.recipe.title(), &caption, drawing);
}
