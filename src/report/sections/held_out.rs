//! A model's test in more detail: subgroups, single features, and contrasts between sets of cases.

use super::MOST_LINES;
use crate::report::draw::Axis;
use crate::report::draw::forest::{self, Line, Mark};
use crate::report::models::{Model, is_ranking};
use crate::report::page::{Grid, Page};
use crate::report::wording::{capital, cut, p_value, partition, scored, term};

const MOST_GROUPS: usize = 40;
const MOST_PARTITIONS: usize = 4;

pub fn write(page: &mut Page, model: &Model) {
    let metric = &*model.metric;
    let chance = is_ranking(metric).then_some(0.5);
    let title = capital(&term(metric));
    let axis = || if is_ranking(metric) { Axis::unit(&title) } else { Axis::new(&title) };
    let (higher, test) = match model.is_survival() {
        true => ("a sooner event", "Unpaired z tests"),
        false => ("the positive class", "DeLong’s unpaired tests"),
    };
    for (name, rows) in model.partitions("subgroups").into_iter().take(MOST_PARTITIONS) {
        let rows = rows.with("metric", metric);
        let lines = rows.iter().take(MOST_GROUPS).map(|it| {
            let label =
                format!("{}: {} (n={})", it.text("column"), it.text("group"), it.text("cases"));
            Line::new(
                &label,
                it.estimate("value"),
                scored(metric, it.estimate("value")),
                Mark::Point,
            )
        });
        let caption = "Performance within each subgroup, with its 95% confidence interval. A dash means that the group leaves it undefined.";
        let caption = format!("{caption}{}", cut(MOST_GROUPS, rows.len(), "the first groups"));
        page.figure(
            "Subgroups",
            &model.on(&name),
            &caption,
            forest::draw(&Vec::from_iter(lines), axis(), chance),
        );
    }
    for (name, rows) in
        model.partitions("features").into_iter().filter(|it| it.0 != "train").take(MOST_PARTITIONS)
    {
        let rows = rows.sorted(|it| -(it.number(metric) - 0.5).abs());
        let lines = rows.iter().take(MOST_LINES).map(|it| {
            Line::new(
                &it.text("feature"),
                it.estimate(metric),
                scored(metric, it.estimate(metric)),
                Mark::Point,
            )
        });
        let caption = format!(
            "The {title} of each selected feature, with its 95% confidence interval. Below 0.5, lower values go with {higher}."
        );
        let caption =
            format!("{caption}{}", cut(MOST_LINES, rows.len(), "those furthest from 0.5"));
        page.figure(
            "Each feature by itself",
            &model.on(&name),
            &caption,
            forest::draw(&Vec::from_iter(lines), axis(), chance),
        );
    }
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
