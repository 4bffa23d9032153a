//! The figures of the steps of a selection. `docs/steps.md` says what each plot's marks hold.

use std::collections::HashMap;

use super::MOST_LINES;
use crate::report::draw::forest::{self, Line, Mark};
use crate::report::draw::matrix::HeatMap;
use crate::report::draw::xy::{Plot, Series, Shape};
use crate::report::draw::{Axis, BLUE, COLOURS, Canvas, GREY, INK, MUTED, colour};
use crate::report::facts::Node;
use crate::report::page::Page;
use crate::report::rows::Rows;
use crate::report::wording::{capital, cut, number, term};

const MOST_PATHS: usize = 60;
/// Fewer features say no more as points than the table of steps does.
const LEAST_RANKED: usize = 12;
const COUNT: &str = "Number of features";

pub fn write(page: &mut Page, recipe: Node) {
    let mut figures = Vec::new();
    for (_, marks) in recipe.rows("traces").by("position") {
        let step = marks.text("step");
        for (plot, own) in marks.by("plot") {
            if let Some((title, caption, Some(drawing))) = figure(&step, &plot, &own, &marks) {
                figures.push((format!("{}: {title}", capital(&term(&step))), caption, drawing));
            }
        }
    }
    // Narrow figures stand in pairs.
    figures.sort_by_key(|figure| figure.2.is_wide());
    let subject = format!("Training cases · {}", recipe.title());
    figures.into_iter().for_each(|(title, caption, drawing)| {
        page.figure(&title, &subject, &caption, Some(drawing))
    });
}

fn figure(
    step: &str,
    plot: &str,
    marks: &Rows,
    all: &Rows,
) -> Option<(&'static str, String, Option<Canvas>)> {
    let chosen = |marks: &Rows| marks.with("label", "chosen").number("x");
    let last_kept = marks.with("label", "kept").numbers("x").last().copied().unwrap_or(f64::NAN);
    let curve = |x: Axis, y: Axis, at: f64| {
        let series = Series::new("", Shape::Joined, BLUE, marks.points("x", "y"));
        Plot::new(x, y, [Series { spans: marks.points("low", "high"), ..series }])
            .marked(at, "Chosen")
            .draw()
    };
    let penalty = || {
        if step == "lars" {
            Axis::new("Fraction of the last L1 norm")
        } else {
            Axis::new("Penalty λ").log(true)
        }
    };
    let count = |label| Axis::new(label).whole();
    let by_rank = "Each point is a feature, in the order of this value.";
    let (title, caption, drawing) = match (step, plot) {
        (_, "loss") => (
            "loss",
            "Loss in inner folds, with one standard error.",
            curve(penalty(), Axis::new("Held-out loss"), chosen(marks)),
        ),
        (_, "path") => {
            let (sizes, paths) = (all.with("plot", "size"), marks.by("series").len());
            let plot =
                Plot::new(penalty(), Axis::new("Weight"), self::paths(marks, &sizes.numbers("x")));
            let caption =
                "The weight of each feature along the path. Those in pale grey were not kept.";
            let caption =
                format!("{caption}{}", cut(MOST_PATHS, paths, "those kept and the largest"));
            return Some(("paths", caption, plot.marked(chosen(&sizes), "Chosen").draw()));
        }
        (_, "importance") => {
            let caption = match step {
                "boruta" => {
                    "Median importance over the runs, with its range. A shadow is a shuffled copy, which holds no information."
                }
                _ => {
                    "Each feature’s share of the decrease in impurity. Those in grey were dropped."
                }
            };
            let features = marks.len() - marks.with("label", "shadow").len();
            return Some((
                "importance",
                format!("{caption}{}", cut(MOST_LINES, features, "the most important")),
                importance(step, marks),
            ));
        }
        (_, "consensus") => (
            "consensus matrix",
            "How often two features shared a cluster. Columns are in the order of the rows.",
            matrix(marks, 0.0, "Consensus"),
        ),
        (_, "correlation") => (
            "kept features",
            "Rank correlations among the features that were kept. Columns are in the order of the rows.",
            matrix(marks, -1.0, "Spearman’s correlation"),
        ),
        (_, "clusters") => (
            "clusters",
            "How well the worst-placed feature is represented by its cluster’s medoid.",
            curve(
                count("Number of clusters"),
                Axis::new("Least correlation with a medoid"),
                chosen(marks),
            ),
        ),
        (_, "cumulative") => (
            "variance",
            "The share of the variance that the first components explain.",
            curve(count("Number of components"), Axis::unit("Variance explained"), last_kept),
        ),
        (_, "aic") => (
            "path",
            "Terms are dropped while the AIC falls.",
            curve(count("Terms dropped"), Axis::new("AIC"), f64::NAN),
        ),
        (_, "largest_p") => (
            "p-values",
            "The largest corrected p-value among the pairs of groups. It is in-sample and circular: the features were chosen to make it small.",
            curve(count(COUNT), Axis::new("Largest p-value, in-sample").log(true), chosen(marks)),
        ),
        ("forward", metric) => (
            "curve",
            "The score in inner folds as features are added. It chose them, so it is no estimate of performance.",
            curve(count(COUNT), Axis::new(&capital(&term(metric))), last_kept),
        ),
        (_, "p") => ("p-values", by_rank, ranked(marks, Axis::new("p-value").log(true))),
        (_, "icc") => (
            "stability",
            "Each feature’s ICC with its 95% confidence interval, in the replicates where it is weakest.",
            ranked(marks, Axis::new("Intraclass correlation")).or_else(|| intervals(marks)),
        ),
        (_, "batch_share") => (
            "batch effects",
            "The share of each feature’s variance that lies between the batches. It is measured in the cases that ComBat was fitted on.",
            before_and_after(marks),
        ),
        (_, "variance") => ("variances", by_rank, ranked(marks, Axis::new("Variance").log(true))),
        (_, "mean_correlation") => {
            ("redundancy", by_rank, ranked(marks, Axis::new("Mean absolute correlation")))
        }
        _ => return None,
    };
    Some((title, caption.to_owned(), drawing.filter(|_| marks.len() > 1)))
}

/// A path has no mark where its weight is zero.
fn paths(marks: &Rows, grid: &[f64]) -> Vec<Series> {
    let size = |rows: &Rows| rows.numbers("y").into_iter().map(f64::abs).fold(0.0, f64::max);
    let mut paths = Vec::from_iter(
        marks.by("series").into_iter().map(|(_, it)| (it.text("label") != "kept", size(&it), it)),
    );
    paths.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    let series = paths.iter().take(MOST_PATHS).enumerate().map(|(at, (is_dropped, _, rows))| {
        let weights = HashMap::<_, _>::from_iter(
            rows.points("x", "y").into_iter().map(|[x, y]| (x.to_bits(), y)),
        );
        let points =
            grid.iter().map(|&x| [x, weights.get(&x.to_bits()).copied().unwrap_or(0.0)]).collect();
        match is_dropped {
            true => Series::new("", Shape::Thin, GREY, points),
            false if at < COLOURS.len() => {
                Series::new(&rows.text("series"), Shape::Line, colour(at), points)
            }
            false => Series::new("", Shape::Thin, MUTED, points),
        }
    });
    series.collect()
}

fn importance(step: &str, marks: &Rows) -> Option<Canvas> {
    let sorted = marks.sorted(|it| -it.number("y"));
    let features = sorted.iter().filter(|it| it.text("label") != "shadow").take(MOST_LINES);
    let shadow = marks.with("label", "shadow");
    let lines = features.chain(shadow.iter()).map(|it| {
        let (name, verdict) = (it.text("series"), it.text("label"));
        let line = match step {
            "boruta" => Line::new(&name, it.estimate("y"), verdict.to_string(), Mark::Point),
            _ => Line::bar(&name, it.number("y"), number(it.number("y"))),
        };
        match &*verdict {
            "shadow" => Line { mark: Mark::Hollow, ..line.coloured(INK) },
            _ if verdict == "confirmed" || verdict.ends_with("kept") => line,
            _ => line.coloured(GREY),
        }
    });
    forest::draw(
        &Vec::from_iter(lines),
        Axis::new("Importance"),
        shadow.first().map(|it| it.number("y")),
    )
}

fn matrix(marks: &Rows, least: f64, unit: &str) -> Option<Canvas> {
    let rows =
        marks.by("series").into_iter().map(|(name, cells)| (name.into_owned(), cells.numbers("y")));
    HeatMap { rows: rows.collect(), range: [least, 1.0], unit, ..HeatMap::default() }.draw()
}

fn ranked(marks: &Rows, axis: Axis) -> Option<Canvas> {
    let sorted =
        Some(marks).filter(|marks| marks.len() >= LEAST_RANKED)?.sorted(|it| it.number("y"));
    let series = [("dropped", GREY), ("kept", BLUE)].map(|(verdict, colour)| {
        let own = sorted.iter().zip(1..).filter(|it| it.0.text("label") == verdict);
        let points = Vec::from_iter(own.map(|(mark, rank)| [f64::from(rank), mark.number("y")]));
        let spans = sorted.with("label", verdict).points("low", "high");
        Series {
            spans,
            ..Series::new(&format!("{} {verdict}", points.len()), Shape::Dots, colour, points)
        }
    });
    Plot::new(Axis::new("Rank of the feature").whole(), axis, series).draw()
}

fn intervals(marks: &Rows) -> Option<Canvas> {
    let sorted = marks.sorted(|it| -it.number("y"));
    let lines = sorted.iter().map(|it| {
        let line =
            Line::new(&it.text("series"), it.estimate("y"), number(it.number("y")), Mark::Point);
        if it.text("label") == "kept" { line } else { line.coloured(GREY) }
    });
    forest::draw(&Vec::from_iter(lines), Axis::new("Intraclass correlation"), None)
}

fn before_and_after(marks: &Rows) -> Option<Canvas> {
    let sorted = marks.sorted(|it| it.number("x"));
    let series = [("After", "y", BLUE), ("Before", "x", GREY)].map(|(name, column, colour)| {
        let points =
            (1..).zip(sorted.numbers(column)).map(|(rank, share)| [f64::from(rank), share]);
        Series::new(name, Shape::Dots, colour, points.collect())
    });
    Plot::new(Axis::new("Rank of the feature").whole(), Axis::new("Share of the variance"), series)
        .draw()
}
