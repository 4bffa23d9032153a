//! The opening: the designs side by side, or else the nearest thing that the study has.

use super::columns;
use crate::report::draw::forest::{self, Line, Mark};
use crate::report::draw::{Axis, BLUE, MUTED, RED};
use crate::report::facts::{Facts, Node};
use crate::report::models::{Model, higher_is_better, is_ranking, loss};
use crate::report::page::{Grid, Page};
use crate::report::rows::{Row, Rows};
use crate::report::wording::{
    self, capital, cut, estimated, number, p_value, score, scored, series, term,
};
use crate::spelling::counted;
use crate::stats::{Estimate, Summary};
use crate::table::Column;

/// Fields share a figure until it has this many designs.
const SHARED: usize = 24;
const MOST_DESIGNS: usize = 50;
const BESIDE: [&str; 5] = ["accuracy", "sensitivity", "specificity", "mae", "r2"];

/// Designs with the same partition, cases and outcome.
struct Field<'a> {
    title: String,
    metric: String,
    /// The metrics of each design.
    entrants: Vec<Entrant<'a>>,
    /// Where the designs were tested against each other.
    verdict: Option<Row<'a>>,
}

struct Entrant<'a> {
    name: String,
    is_baseline: bool,
    metrics: Rows<'a>,
}

pub fn write(page: &mut Page, facts: &Facts, models: &[Model]) {
    let comparisons = facts.ran("compare");
    for &node in &comparisons {
        let fill = |page: &mut Page| {
            side_by_side(page, &format!("Stage {}", node.stage.name), &compared(node))
        };
        match comparisons.len() {
            1 => fill(page),
            _ => page.part(&format!("Comparison: {}", node.stage.name), true, fill),
        }
    }
    if comparisons.is_empty() && !models.is_empty() {
        side_by_side(page, "", &uncompared(models));
    }
    let has_tests = comparisons.is_empty() && columns::headline(page, facts);
    if models.is_empty() && !has_tests {
        extracted(page, facts);
    }
}

fn compared(node: Node<'_>) -> Vec<Field<'_>> {
    let (metrics, verdicts) = (node.rows("metrics"), node.rows("verdict"));
    let field = |verdict| {
        let text = |column| Row::text(verdict, column);
        let entrants = metrics.with("field", &text("field")).by("design").into_iter().map(
            |(name, metrics)| Entrant {
                name: name.into_owned(),
                is_baseline: metrics.number("baseline") == 1.0,
                metrics,
            },
        );
        Field {
            title: format!(
                "{}, {}, {} cases",
                text("outcome"),
                wording::partition(&text("partition")),
                text("cases")
            ),
            metric: text("metric").into_owned(),
            entrants: entrants.collect(),
            verdict: Some(verdict),
        }
    };
    // The partitions of the same designs stand together.
    let designs = metrics.by("design");
    let mut fields = Vec::from_iter(verdicts.iter().map(field));
    fields.retain(|field| !field.entrants.is_empty());
    fields.sort_by_key(|field| designs.iter().position(|it| it.0 == field.entrants[0].name));
    fields
}

fn uncompared<'a>(models: &[Model<'a>]) -> Vec<Field<'a>> {
    let mut fields = indexmap::IndexMap::new();
    for model in models {
        for (partition, metrics) in
            model.partitions("metrics").into_iter().filter(|it| it.0 != "train")
        {
            let title =
                format!("{}, {}", model.split.word("outcome"), wording::partition(&partition));
            let blank =
                Field { title, metric: model.metric.clone(), entrants: Vec::new(), verdict: None };
            let field = fields.entry((model.split.place, partition)).or_insert(blank);
            field.entrants.push(Entrant { name: model.name.clone(), is_baseline: false, metrics });
        }
    }
    fields.into_values().collect()
}

fn side_by_side(page: &mut Page, name: &str, mut fields: &[Field]) {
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

impl<'a> Field<'a> {
    fn headline(&self, entrant: &Entrant<'a>) -> Rows<'a> {
        entrant.metrics.with("metric", &self.metric)
    }

    fn is_leader(&self, entrant: &Entrant) -> bool {
        self.entrants.len() > 1 && self.verdict.is_some_and(|it| it.text("design") == entrant.name)
    }

    /// The best first, but for baselines, which come last and are always there.
    fn ranked(&self) -> Vec<&Entrant<'a>> {
        let keyed = self
            .entrants
            .iter()
            .map(|it| (loss(&self.metric, self.headline(it).number("value")), it));
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (baselines, mut others): (Vec<_>, Vec<_>) =
            keyed.into_iter().map(|it| it.1).partition(|it| it.is_baseline);
        others.truncate(MOST_DESIGNS);
        others.into_iter().chain(baselines.into_iter().take(MOST_DESIGNS)).collect()
    }

    fn finding(&self) -> String {
        let leader =
            self.entrants.iter().find(|it| self.is_leader(it)).unwrap_or(&self.entrants[0]);
        let estimate = self.headline(leader).estimate();
        let figure = format!(
            "{} {}",
            term(&self.metric),
            scored(&self.metric, estimate).replace('(', "(95% CI ")
        );
        let name =
            format!("{}`{}`", if leader.is_baseline { "The baseline " } else { "" }, leader.name);
        match (self.entrants.len(), self.verdict) {
            _ if estimate.value.is_nan() => {
                format!("The {} is not defined for these cases.", term(&self.metric))
            }
            (1, _) => format!("{name} has {figure}."),
            (designs, Some(verdict)) if is_long(verdict) => format!(
                "{name} leads with {figure}. It is better than {} of the other {} designs.",
                verdict.text("beaten"),
                designs - 1
            ),
            (_, Some(verdict)) => {
                format!("{name} leads with {figure}. {}.", capital(&verdict.text("verdict")))
            }
            (_, None) => format!(
                "{name}, the best of these in cross-validation, has {figure}. The models were not tested against each other."
            ),
        }
    }
}

/// Whether it names so many designs that they are better counted.
fn is_long(verdict: Row) -> bool {
    verdict.text("verdict").len() > 100 && verdict.number("beaten") > 0.0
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
    let caption = [
        (
            true,
            "Each point is an estimate on cases that the model was not fitted on, and its line the 95% confidence interval.",
        ),
        (is_ranking, " The dashed line is chance."),
        (
            fields.iter().any(|field| field.entrants.iter().any(|it| field.is_leader(it))),
            " The leader is flattered a little by having been picked for this figure. It counts as better than another only if p < 0.05 after Holm’s correction.",
        ),
        (true, &cut(lines.len() - fields.len(), all, "the best, and the baselines")),
    ];
    let caption = String::from_iter(caption.iter().filter(|it| it.0).map(|it| it.1));
    let title = if name.is_empty() { "Performance" } else { "Designs side by side" };
    page.figure(title, name, &caption, forest::draw(&lines, axis, is_ranking.then_some(0.5)));
}

impl Entrant<'_> {
    fn label(&self) -> String {
        format!("{}{}", self.name, if self.is_baseline { " (baseline)" } else { "" })
    }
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

/// The first columns of each table of measurements.
fn extracted(page: &mut Page, facts: &Facts) {
    const MOST: usize = 15;
    for (verb, table) in [("extract", "features"), ("table", "table")] {
        for node in facts.ran(verb).into_iter().take(super::MOST_DETAILED) {
            let rows = node.rows(table);
            let numeric = rows.columns().filter(|it| !matches!(it.1, Column::Text(_)));
            let names = Vec::from_iter(numeric.map(|it| it.0));
            page.finding(
                &node.title(),
                &format!(
                    "{} of numbers for {}.",
                    counted(names.len(), "column"),
                    counted(rows.len(), "case")
                ),
            );
            let caption = format!(
                "`{}` over all cases.{}",
                node.title(),
                cut(MOST, names.len(), "the first columns")
            );
            page.table(&caption, summaries(&rows, &names[..names.len().min(MOST)]));
        }
    }
}

pub(super) fn summaries(rows: &Rows, columns: &[&str]) -> Grid {
    let mut grid = Grid::new(["Column", "Cases", "Median (quartiles)", "Least", "Greatest"]);
    for &name in columns {
        let it = Summary::of(&rows.numbers(name));
        let median = Estimate { value: it.median, low: it.lower_quartile, high: it.upper_quartile };
        grid.row([
            name.to_owned(),
            it.n.to_string(),
            estimated(median),
            number(it.min),
            number(it.max),
        ]);
    }
    grid
}
