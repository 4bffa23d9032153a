//! Tests of columns between groups, and against other columns.

use indexmap::IndexSet;

use super::{MOST_DETAILED, clusters, cohort};
use crate::report::draw::xy::{Plot, Series, Shape};
use crate::report::draw::{Axis, BLUE, boxes};
use crate::report::facts::{Facts, Node};
use crate::report::page::{Grid, Page};
use crate::report::rows::{Row, Rows};
use crate::report::wording::{
    self, MISSING, capital, cut, estimated, number, p_statement, p_value, percent, scored, series,
    term,
};
use crate::spelling::counted;
use crate::stats::{Estimate, Summary};

pub(super) const BOXES: &str = "Boxes span the quartiles around the median, and whiskers the values within 1.5 box lengths. Orange: mean ± SEM.";
const MOST_COLUMNS: usize = 30;
const MOST_PLOTTED: usize = 4;
const MOST_GROUPS: usize = 10;
/// With more groups, the pairs have a table in place of brackets.
const MOST_BRACKETED: usize = 5;

pub fn write(page: &mut Page, facts: &Facts) {
    let (nodes, has_comparison) = (tests(facts), facts.has("verdict"));
    // The baseline table says all of such a test.
    let is_told = |node: Node| node.word("by") == "partition" && cohort::is_baseline(node);
    for node in nodes.iter().copied().filter(|&node| !is_told(node)).take(MOST_DETAILED) {
        let is_open = node.place.1 == 0 && (!has_comparison || !cohort::is_baseline(node));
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
            correction(node, "correction")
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

pub(super) fn correction(node: Node, key: &str) -> String {
    match node.word(key) {
        "none" => "not adjusted".to_owned(),
        name => format!("adjusted by {}", term(name)),
    }
}

fn in_partition(page: &mut Page, node: Node, partition: &str) {
    if is_circular(node, partition) {
        page.warning("These cases chose the features and their weights, so the p-values below are in-sample and circular.");
    }
    if node.input("select").is_some() {
        page.aside("Values are as the recipe gives them, after any imputation and scaling, and so need not be in their own units.");
    }
    let (tests, values) = (node.rows("tests").with("partition", partition), node.rows("values"));
    let values = if partition == "all" { values } else { values.with("partition", partition) };
    let (by, subject) = (node.word("by"), format!("{} · {}", cases(node, partition), node.title()));
    let groups = node.rows("groups").with("partition", partition);
    groups_table(page, node, partition, &format!("`{}`", node.title()));
    let columns = groups.with("level", "").by("column");
    let names = group_names(node, &groups);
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
    if names.len() <= MOST_GROUPS {
        between.iter().for_each(|&test| box_plot(page, node, &subject, test, &values, &names));
        page.aside(&cut(
            MOST_PLOTTED,
            columns.len(),
            "the plots of the columns with the least p-values",
        ));
    }
    pairs_table(page, node, partition);
    correlations(page, node, &subject, &tests.with("test", "spearman"), &values);
    super::survival::columns(page, node, &subject, &tests, &values);
}

/// In their own order if they are few, and otherwise from the least p-value up.
fn least_p<'a>(tests: &Rows<'a>, few: usize) -> Rows<'a> {
    if tests.len() <= few { tests.clone() } else { tests.sorted(|it| it.number("p")) }
}

fn group_names(node: Node, groups: &Rows) -> Vec<String> {
    let present = IndexSet::<_>::from_iter(groups.iter().map(|it| it.text("group").into_owned()));
    let mut names = Vec::from_iter(present);
    names.sort_by_key(|name| node.list("groups").iter().position(|it| it == name));
    names
}

fn box_plot(
    page: &mut Page,
    node: Node,
    subject: &str,
    test: Row,
    values: &Rows,
    names: &[String],
) {
    let (column, by) = (test.text("column"), node.word("by"));
    let groups = Vec::from_iter(
        names
            .iter()
            .map(|name| (name.clone(), Summary::of(&values.with(by, name).numbers(&column)))),
    );
    let pairs =
        node.rows("pairs").with("partition", &test.text("partition")).with("column", &column);
    let bracket = |pair: Row| {
        let [first, second] =
            ["first", "second"].map(|end| names.iter().position(|name| *name == pair.text(end)));
        Some(([first?, second?], p_statement(pair.number("p_adjusted"))))
    };
    let overall = p_statement(test.number("p_adjusted"));
    let mut brackets = match names.len() {
        2 => vec![([0, 1], overall.clone())],
        3..=MOST_BRACKETED => pairs.iter().filter_map(bracket).collect(),
        _ => Vec::new(),
    };
    brackets.retain(|it| !it.1.contains(MISSING));
    let mut caption = format!(
        "{BOXES} {}: {overall}, {}.",
        capital(&term(&test.text("test"))),
        correction(node, "correction")
    );
    if names.len() > 2 && !brackets.is_empty() {
        caption += &format!(
            " Pairs: {}, {}.",
            term(&pairs.text("test")),
            correction(node, "pair_correction")
        );
    }
    let title = format!("{column} by {by}");
    page.figure(
        &title,
        subject,
        &caption,
        boxes::boxes(
            &groups,
            &brackets,
            Axis::new(if column.len() > 34 { "Value" } else { &column }),
        ),
    );
    if names.len() > 2 {
        let drawing = boxes::means(&groups, Axis::new("Mean ± SEM"));
        page.figure(&title, subject, "The mean of each group, with one standard error.", drawing);
    }
}

/// Each column in each group, with its test.
pub(super) fn groups_table(page: &mut Page, node: Node, partition: &str, title: &str) {
    let (by, groups) = (node.word("by"), node.rows("groups").with("partition", partition));
    let (tests, all_names) = (
        node.rows("tests").with("partition", partition).with("by", by),
        group_names(node, &groups),
    );
    let (names, by_means) =
        (&all_names[..all_names.len().min(MOST_GROUPS)], node.word("method") == "means");
    let values = node.rows("values");
    let values = if partition == "all" { values } else { values.with("partition", partition) };
    let head = names.iter().map(|name| {
        let group = if name.parse::<f64>().is_ok() { format!("{by} {name}") } else { name.clone() };
        format!("{group} (n={})", values.with(by, name).len())
    });
    let mut grid = Grid::new([String::new()].into_iter().chain(head).chain(["p".to_owned()]));
    let cell = |row: Row| match row.text("level").is_empty() {
        true if by_means => {
            format!("{} ± {}", number(row.number("mean")), number(row.number("sd")))
        }
        true => estimated(Estimate {
            value: row.number("median"),
            low: row.number("lower_quartile"),
            high: row.number("upper_quartile"),
        }),
        false => format!("{} ({})", row.text("cases"), percent(row.number("share"))),
    };
    let shown = least_p(&tests, MOST_COLUMNS);
    for test in shown.iter().take(MOST_COLUMNS) {
        let column = test.text("column");
        for (at, (level, rows)) in
            groups.with("column", &column).by("level").into_iter().enumerate()
        {
            let label =
                if level.is_empty() { column.to_string() } else { format!("{column}: {level}") };
            let cells = names
                .iter()
                .map(|name| rows.with("group", name).first().map_or(MISSING.to_owned(), cell));
            let p = if at == 0 { p_value(test.number("p_adjusted")) } else { String::new() };
            grid.row([label].into_iter().chain(cells).chain([p]));
        }
    }
    let methods = series(tests.iter().map(|it| term(&it.text("test"))).filter(|it| !it.is_empty()));
    let caption = format!(
        "{title} by `{by}`. {}: {}, or cases (share), without missing values. The p-values ({methods}) are {}.{}{}",
        cases(node, partition),
        if by_means { "mean ± SD" } else { "median (quartiles)" },
        correction(node, "correction"),
        cut(MOST_COLUMNS, tests.len(), "the columns with the least p-values"),
        cut(MOST_GROUPS, all_names.len(), "the first groups"),
    );
    page.table(&caption, grid);
}

fn pairs_table(page: &mut Page, node: Node, partition: &str) {
    let pairs = node.rows("pairs").with("partition", partition);
    let mut grid = Grid::new(["Column", "First", "Second", "p"]).worded(3);
    for pair in pairs.iter() {
        let names = ["column", "first", "second"].map(|column| pair.text(column).into_owned());
        grid.row(names.into_iter().chain([p_value(pair.number("p_adjusted"))]));
    }
    let caption = format!(
        "{}: {}, {}.",
        cases(node, partition),
        term(&pairs.text("test")),
        correction(node, "pair_correction")
    );
    page.part("Each pair of groups", false, |page| page.table(&caption, grid));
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
            correction(node, "correction")
        ),
        grid,
    );
}
