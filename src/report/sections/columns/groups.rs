//! Columns by group: their table, their box plots, and the tests of pairs.

use indexmap::IndexSet;

use super::{MOST_COLUMNS, cases, least_p, values};
use crate::report::draw::{Axis, boxes};
use crate::report::facts::Node;
use crate::report::page::{Grid, Page};
use crate::report::rows::{Row, Rows};
use crate::report::wording::{
    MISSING, adjusted, capital, cut, estimated, number, p_statement, p_value, percent, series, term,
};
use crate::stats::{Estimate, Summary};

/// The most groups that are shown side by side.
pub const MOST: usize = 10;
/// With more groups, the pairs have a table in place of brackets.
const MOST_BRACKETED: usize = 5;

pub fn names(node: Node, groups: &Rows) -> Vec<String> {
    let present = IndexSet::<_>::from_iter(groups.iter().map(|it| it.text("group").into_owned()));
    let mut names = Vec::from_iter(present);
    names.sort_by_key(|name| node.list("groups").iter().position(|it| it == name));
    names
}

pub fn box_plot(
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
        "{} {}: {overall}, {}.",
        boxes::CAPTION,
        capital(&term(&test.text("test"))),
        adjusted(node.word("correction"))
    );
    if names.len() > 2 && !brackets.is_empty() {
        caption += &format!(
            " Pairs: {}, {}.",
            term(&pairs.text("test")),
            adjusted(node.word("pair_correction"))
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
pub fn table(page: &mut Page, node: Node, partition: &str, title: &str) {
    let (by, groups) = (node.word("by"), node.rows("groups").with("partition", partition));
    let tests = node.rows("tests").with("partition", partition).with("by", by);
    let all_names = names(node, &groups);
    let (names, by_means) =
        (&all_names[..all_names.len().min(MOST)], node.word("method") == "means");
    let values = values(node, partition);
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
        adjusted(node.word("correction")),
        cut(MOST_COLUMNS, tests.len(), "the columns with the least p-values"),
        cut(MOST, all_names.len(), "the first groups"),
    );
    page.table(&caption, grid);
}

pub fn pairs_table(page: &mut Page, node: Node, partition: &str) {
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
        adjusted(node.word("pair_correction"))
    );
    page.part("Each pair of groups", false, |page| page.table(&caption, grid));
}
