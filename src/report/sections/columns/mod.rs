//! Tests of columns between groups, and against other columns.

mod clusters;
mod groups;

use super::MOST_DETAILED;
use crate::report::draw::xy::{Plot, Series, Shape};
use crate::report::draw::{Axis, BLUE};
use crate::report::facts::{Facts, Node};
use crate::report::page::{Grid, Page};
use crate::report::rows::{Row, Rows};
use crate::report::wording::{self, adjusted, capital, cut, p_statement, p_value, scored};
use crate::spelling::counted;

const MOST_COLUMNS: usize = 30;
const MOST_PLOTTED: usize = 4;

pub fn write(page: &mut Page, facts: &Facts) {
    let (nodes, has_comparison) = (tests(facts), facts.has("verdict"));
    // The baseline table says all of such a test.
    let is_told = |node: Node| node.word("by") == "partition" && is_baseline(node);
    for node in nodes.iter().copied().filter(|&node| !is_told(node)).take(MOST_DETAILED) {
        let is_open = node.place.1 == 0 && (!has_comparison || !is_baseline(node));
        page.part(&node.title(), is_open, |page| {
            let partitions = partitions(node);
            for (at, partition) in partitions.iter().take(MOST_PLOTTED).enumerate() {
                let fill = |page: &mut Page| in_partition(page, node, partition);
                if at == 0 { fill(page) } else { page.part(&cases(node, partition), false, fill) }
            }
            page.aside(&cut(MOST_PLOTTED, partitions.len(), "the first partitions"));
        });
    }
    page.aside(&cut(MOST_DETAILED, nodes.len(), "the first tests"));
}

/// A line for each test. Gives whether there is any.
pub(super) fn headline(page: &mut Page, facts: &Facts) -> bool {
    let nodes = tests(facts);
    for &node in nodes.iter().take(MOST_DETAILED) {
        let partition = &partitions(node)[0];
        let rows = node.rows("tests").with("partition", partition).sorted(|it| it.number("p"));
        let found = Vec::from_iter(rows.iter().filter(|it| it.number("p_adjusted") < 0.05));
        let mut text = format!(
            "{}: {} of {} below p = 0.05 ({}).",
            cases(node, partition),
            found.len(),
            counted(rows.len(), "test"),
            adjusted(node.word("correction"))
        );
        text.extend(found.first().map(|it| {
            format!(
                " The clearest is `{}` by `{}` ({}).",
                it.text("column"),
                it.text("by"),
                p_statement(it.number("p_adjusted"))
            )
        }));
        page.finding(&node.title(), &text);
    }
    !nodes.is_empty()
}

/// Whether it describes groups by what the sheet and the headers say, and by nothing measured.
pub(super) fn is_baseline(test: Node) -> bool {
    !test.rows("groups").is_empty()
        && test.ancestors().iter().all(|it| matches!(it.stage.verb, "table" | "split"))
}

pub(super) fn baseline_table(page: &mut Page, test: Node) {
    groups::table(page, test, "all", "Baseline characteristics");
}

fn tests<'a>(facts: &'a Facts) -> Vec<Node<'a>> {
    facts.ran("test").into_iter().filter(|node| !node.rows("tests").is_empty()).collect()
}

/// The training cases come last, since their tests may be circular.
fn partitions(node: Node) -> Vec<String> {
    let mut names =
        Vec::from_iter(node.rows("tests").by("partition").into_iter().map(|it| it.0.into_owned()));
    names.sort_by_key(|name| name == "train");
    names
}

fn is_circular(node: Node, partition: &str) -> bool {
    partition == "train" && node.input("select").is_some()
}

fn cases(node: Node, partition: &str) -> String {
    match partition {
        "all" => "All cases".to_owned(),
        "left_out" if node.input("select").is_some() => {
            "Cases left out of the selection".to_owned()
        }
        "train" if !is_circular(node, partition) => "Training cases".to_owned(),
        _ => capital(&wording::partition(partition)),
    }
}

/// The tested columns, with a row for each case of the partition.
fn values<'a>(node: Node<'a>, partition: &str) -> Rows<'a> {
    let values = node.rows("values");
    if partition == "all" { values } else { values.with("partition", partition) }
}

fn in_partition(page: &mut Page, node: Node, partition: &str) {
    if is_circular(node, partition) {
        page.warning("These cases chose the features and their weights, so the p-values below are in-sample and circular.");
    }
    if node.input("select").is_some() {
        page.aside("Values are as the recipe gives them, after any imputation and scaling, and so need not be in their own units.");
    }
    let tests = node.rows("tests").with("partition", partition);
    let values = values(node, partition);
    let (by, subject) = (node.word("by"), format!("{} · {}", cases(node, partition), node.title()));
    let described = node.rows("groups").with("partition", partition);
    groups::table(page, node, partition, &format!("`{}`", node.title()));
    let columns = described.with("level", "").by("column");
    let names = groups::names(node, &described);
    clusters::write(
        page,
        &subject,
        &values,
        &Vec::from_iter(columns.iter().map(|it| &*it.0)),
        by,
        &names,
    );
    let has_numbers = |test: &Row| columns.iter().any(|it| it.0 == test.text("column"));
    let between = least_p(&tests.with("by", by), MOST_PLOTTED);
    let between = Vec::from_iter(
        between
            .iter()
            .filter(|it| it.text("test") != "spearman")
            .filter(has_numbers)
            .take(MOST_PLOTTED),
    );
    if names.len() <= groups::MOST {
        between
            .iter()
            .for_each(|&test| groups::box_plot(page, node, &subject, test, &values, &names));
        page.aside(&cut(
            MOST_PLOTTED,
            columns.len(),
            "the plots of the columns with the least p-values",
        ));
    }
    groups::pairs_table(page, node, partition);
    correlations(page, node, &subject, &tests.with("test", "spearman"), &values);
    super::survival::columns(page, node, &subject, &tests, &values);
}

/// In their own order if they are few, and otherwise from the least p-value up.
fn least_p<'a>(tests: &Rows<'a>, few: usize) -> Rows<'a> {
    if tests.len() <= few { tests.clone() } else { tests.sorted(|it| it.number("p")) }
}

fn correlations(page: &mut Page, node: Node, subject: &str, tests: &Rows, values: &Rows) {
    let mut grid =
        Grid::new(["Column", "Against", "Cases", "Spearman’s correlation (95% CI)", "p"]).worded(2);
    for (at, test) in least_p(tests, MOST_PLOTTED).iter().take(MOST_COLUMNS).enumerate() {
        let [column, against] = ["column", "by"].map(|name| test.text(name));
        let (correlation, p) =
            (scored("spearman", test.estimate("value")), test.number("p_adjusted"));
        if at < MOST_PLOTTED {
            let points = Series::new("", Shape::Dots, BLUE, values.points(&against, &column));
            let caption = format!(
                "Each point is a case. Spearman’s correlation is {correlation}, {}.",
                p_statement(p)
            );
            let plot = Plot::new(Axis::new(&against), Axis::new(&column), [points]);
            page.figure(&format!("{column} against {against}"), subject, &caption, plot.draw());
        }
        grid.row([
            column.into(),
            against.into(),
            test.text("cases").into(),
            correlation,
            p_value(p),
        ]);
    }
    let more = cut(MOST_COLUMNS, tests.len(), "those with the least p-values");
    page.table(
        &format!(
            "{subject}: correlations, with p-values {}.{more}",
            adjusted(node.word("correction"))
        ),
        grid,
    );
}
