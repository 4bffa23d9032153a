//! Fields of designs as figures and tables.

use super::fields::{Field, is_long};
use crate::report::draw::forest::{self, Line, Mark};
use crate::report::draw::{Axis, BLUE, MUTED, RED};
use crate::report::models::{higher_is_better, is_ranking};
use crate::report::page::{Grid, Page};
use crate::report::rows::Row;
use crate::report::wording::{capital, cut, p_value, score, scored, series, term, when};

/// Fields share a figure until it has this many designs.
const SHARED: usize = 24;
/// The metrics that a table gives beside the main one.
const BESIDE: [&str; 5] = ["accuracy", "sensitivity", "specificity", "mae", "r2"];

pub fn write(page: &mut Page, name: &str, mut fields: &[Field]) {
    let mut is_first = true;
    while let [first, others @ ..] = fields {
        let mut designs = first.entrants.len();
        let fits = |field: &&Field| {
            designs += field.entrants.len();
            let is_kin = |other: Row| {
                first.verdict.is_some_and(|it| it.text("outcome") == other.text("outcome"))
            };
            let is_small = designs <= SHARED / 2 || field.verdict.is_none_or(is_kin);
            field.metric == first.metric && designs <= SHARED && is_small
        };
        let (shared, rest) = fields.split_at(1 + others.iter().take_while(fits).count());
        shared.iter().for_each(|field| page.finding(&field.title, &field.finding()));
        let rows = shared.iter().map(|field| field.entrants.len()).sum::<usize>();
        if rows > 1 {
            figure(page, name, shared);
        }
        match is_first && rest.is_empty() && rows <= SHARED / 2 {
            true => table(page, shared),
            false => page.part("These designs in numbers", false, |page| table(page, shared)),
        }
        (fields, is_first) = (rest, false);
    }
}

fn figure(page: &mut Page, name: &str, fields: &[Field]) {
    let (metric, mut lines) = (&*fields[0].metric, Vec::new());
    for field in fields {
        lines.push(Line::heading(&field.title));
        lines.extend(field.ranked().into_iter().map(|entrant| {
            let (mark, colour) = match (entrant.is_baseline, field.is_leader(entrant)) {
                (true, _) => (Mark::Hollow, MUTED),
                (_, true) => (Mark::Strong, RED),
                _ => (Mark::Point, BLUE),
            };
            let estimate = field.headline(entrant).estimate();
            Line::new(&entrant.label(), estimate, scored(metric, estimate), mark).coloured(colour)
        }));
    }
    let is_ranking = is_ranking(metric);
    let mut axis = Axis::new(&format!(
        "{} ({} is better)",
        capital(&term(metric)),
        if higher_is_better(metric) { "higher" } else { "lower" }
    ));
    if is_ranking {
        let least =
            lines.iter().map(|it| it.estimate.low.min(it.estimate.value)).fold(0.45, f64::min);
        axis = axis.between((least * 10.0).floor().max(0.0) / 10.0, 1.0);
    }
    let all = fields.iter().map(|field| field.entrants.len()).sum();
    let has_leader = |field: &Field| field.entrants.iter().any(|it| field.is_leader(it));
    let caption = format!(
        "Each point is an estimate on cases that the model was not fitted on, and its line the 95% confidence interval.{}{}{}",
        when(is_ranking, " The dashed line is chance."),
        when(
            fields.iter().any(has_leader),
            " The leader is flattered a little by having been picked for this figure. It counts as better than another only if p < 0.05 after Holm’s correction.",
        ),
        cut(lines.len() - fields.len(), all, "the best, and the baselines"),
    );
    let title = if name.is_empty() { "Performance" } else { "Designs side by side" };
    page.figure(title, name, &caption, forest::draw(&lines, axis, is_ranking.then_some(0.5)));
}

fn table(page: &mut Page, fields: &[Field]) {
    let metric = &*fields[0].metric;
    let has = |name: &&str| {
        *name != metric
            && fields.iter().any(|it| !it.entrants[0].metrics.with("metric", name).is_empty())
    };
    let beside = Vec::from_iter(BESIDE.into_iter().filter(has));
    let tests = fields
        .iter()
        .flat_map(|field| field.entrants.iter().map(|it| field.headline(it).text("test")));
    let tests = series(tests.filter(|test| !test.is_empty()).map(|test| term(&test)));
    let mut head = vec!["Design".to_owned(), format!("{} (95% CI)", capital(&term(metric)))];
    head.extend(beside.iter().map(|name| capital(&term(name))));
    head.extend(
        ["Difference (95% CI)", "p"].map(String::from).into_iter().filter(|_| !tests.is_empty()),
    );
    let mut grid = Grid::new(head);
    for field in fields {
        grid.row([field.title.clone()]);
        let versus = field.entrants.iter().map(|it| field.headline(it).text("versus"));
        let references = indexmap::IndexSet::<_>::from_iter(versus.filter(|it| !it.is_empty()));
        for entrant in field.ranked() {
            let Some(row) = field.headline(entrant).first() else { continue };
            let mut cells = vec![entrant.label(), scored(metric, row.estimate("value"))];
            cells.extend(
                beside
                    .iter()
                    .map(|name| score(name, entrant.metrics.with("metric", name).number("value"))),
            );
            if references.len() > 1 && !row.text("versus").is_empty() {
                cells[0] += &format!(", against {}", row.text("versus"));
            }
            match references.contains(&*entrant.name) && row.text("versus").is_empty() {
                _ if tests.is_empty() => {}
                true => cells.extend(["reference".to_owned(), String::new()]),
                false => cells
                    .extend([scored(metric, row.estimate("difference")), p_value(row.number("p"))]),
            }
            grid.row(cells);
        }
    }
    let paired = format!(
        " Differences are from the reference, on the same cases ({tests}), and their p-values are not adjusted. A cross-validated difference is the mean over the folds, so it need not equal that of the pooled values."
    );
    page.table(
        &format!("Performance of each design.{}", if tests.is_empty() { "" } else { &paired }),
        grid,
    );
    for (field, verdict) in
        fields.iter().filter_map(|it| Some((it, it.verdict.filter(|&it| is_long(it))?)))
    {
        page.aside(&format!(
            "{}: `{}` leads, and {}.",
            field.title,
            verdict.text("design"),
            verdict.text("verdict")
        ));
    }
}
