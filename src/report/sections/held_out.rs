//! A model's test in more detail: subgroups, single features, and contrasts between sets of cases.

use super::MOST_LINES;
use crate::report::draw::forest::{self, Line, Mark};
use crate::report::draw::{Axis, Canvas};
use crate::report::models::{Model, is_ranking};
use crate::report::page::{Grid, Page};
use crate::report::wording::{capital, cut, p_value, partition, scored, term};
use crate::stats::Estimate;

const MOST_GROUPS: usize = 40;
const MOST_PARTITIONS: usize = 4;

pub fn write(page: &mut Page, model: &Model) {
    subgroups(page, model);
    single_features(page, model);
    contrasts(page, model);
}

fn drawing(metric: &str, lines: impl Iterator<Item = Line>) -> Option<Canvas> {
    let title = capital(&term(metric));
    let axis = if is_ranking(metric) { Axis::unit(&title) } else { Axis::new(&title) };
    forest::draw(&Vec::from_iter(lines), axis, is_ranking(metric).then_some(0.5))
}

fn point(metric: &str, label: &str, estimate: Estimate) -> Line {
    Line::new(label, estimate, scored(metric, estimate), Mark::Point)
}

fn subgroups(page: &mut Page, model: &Model) {
    let metric = &*model.metric;
    for (name, rows) in model.partitions("subgroups").into_iter().take(MOST_PARTITIONS) {
        let rows = rows.with("metric", metric);
        let lines = rows.iter().take(MOST_GROUPS).map(|it| {
            let label =
                format!("{}: {} (n={})", it.text("column"), it.text("group"), it.text("cases"));
            point(metric, &label, it.estimate("value"))
        });
        let caption = "Performance within each subgroup, with its 95% confidence interval. A dash means that the group leaves it undefined.";
        let caption = format!("{caption}{}", cut(MOST_GROUPS, rows.len(), "the first groups"));
        page.figure("Subgroups", &model.on(&name), &caption, drawing(metric, lines));
    }
}

fn single_features(page: &mut Page, model: &Model) {
    let (metric, title) = (&*model.metric, capital(&term(&model.metric)));
    let higher = if model.is_survival() { "a sooner event" } else { "the positive class" };
    for (name, rows) in
        model.partitions("features").into_iter().filter(|it| it.0 != "train").take(MOST_PARTITIONS)
    {
        let rows = rows.sorted(|it| -(it.number(metric) - 0.5).abs());
        let lines = rows
            .iter()
            .take(MOST_LINES)
            .map(|it| point(metric, &it.text("feature"), it.estimate(metric)));
        let caption = format!(
            "The {title} of each selected feature, with its 95% confidence interval. Below 0.5, lower values go with {higher}."
        );
        let caption =
            format!("{caption}{}", cut(MOST_LINES, rows.len(), "those furthest from 0.5"));
        page.figure("Each feature by itself", &model.on(&name), &caption, drawing(metric, lines));
    }
}

fn contrasts(page: &mut Page, model: &Model) {
    let (metric, title) = (&*model.metric, capital(&term(&model.metric)));
    let test = if model.is_survival() { "Unpaired z tests" } else { "DeLong’s unpaired tests" };
    let mut grid = Grid::new([
        "Among",
        "First",
        "Second",
        &format!("{title}, second less first (95% CI)"),
        "p",
    ])
    .worded(3);
    for (name, rows) in model.partitions("contrasts") {
        for row in rows.iter() {
            let [among, first, second] = match &*row.text("column") {
                "partition" => [
                    "partitions".to_owned(),
                    partition(&row.text("first")),
                    partition(&row.text("second")),
                ],
                column => [
                    format!("{column}, {}", partition(&name)),
                    row.text("first").into(),
                    row.text("second").into(),
                ],
            };
            grid.row([
                among,
                first,
                second,
                scored(metric, row.estimate(&format!("{metric}_difference"))),
                p_value(row.number("p")),
            ]);
        }
    }
    page.table(
        &format!("{test} between separate sets of cases. The p-values are not adjusted."),
        grid,
    );
}
