//! A heat map of cases by columns, both clustered without regard to the groups.

use crate::report::draw::matrix::HeatMap;
use crate::report::page::Page;
use crate::report::rows::Rows;
use crate::report::wording::cut;
use crate::stats::Summary;
use crate::stats::linkage::Linkage;

const LEAST_COLUMNS: usize = 12;
const MOST_COLUMNS: usize = 160;
const MOST_CASES: usize = 400;
const MOST_GROUPS: usize = 8;

pub fn write(
    page: &mut Page,
    subject: &str,
    values: &Rows,
    columns: &[&str],
    by: &str,
    groups: &[String],
) {
    let cases = spread(values.len(), MOST_CASES);
    let standardised = spread(columns.len(), MOST_COLUMNS).into_iter().filter_map(|at| {
        let numbers = values.numbers(columns[at]);
        let Summary { mean, sd, .. } = Summary::of(&numbers);
        (sd > 0.0).then(|| {
            (columns[at], Vec::from_iter(cases.iter().map(|&case| (numbers[case] - mean) / sd)))
        })
    });
    let (names, rows): (Vec<_>, Vec<_>) = standardised.unzip();
    if rows.len() < LEAST_COLUMNS {
        return;
    }
    let of_cases = Vec::from_iter(
        (0..cases.len()).map(|case| Vec::from_iter(rows.iter().map(|row| row[case]))),
    );
    let (row_tree, case_tree) = (tree(&rows), tree(&of_cases));
    let (order, members) =
        (case_tree.order(), Vec::from_iter(values.iter().map(|row| row.text(by))));
    let groups = if groups.len() <= MOST_GROUPS { groups } else { &[] };
    let row =
        |at: usize| (names[at].to_owned(), order.iter().map(|&case| rows[at][case]).collect());
    let map = HeatMap {
        rows: row_tree.order().into_iter().map(row).collect(),
        range: [-3.0, 3.0],
        unit: "Standard deviations from the mean",
        trees: Some([&row_tree, &case_tree]),
        groups: order
            .iter()
            .map(|&case| groups.iter().position(|name| *name == members[cases[case]]))
            .collect(),
        group_names: groups.iter().map(|name| format!("{by} {name}")).collect(),
    };
    let caption = format!(
        "Each column is a case and each row a feature, clustered by average linkage on Euclidean distances without regard to `{by}`, which the top strip shows. Missing values are grey.{}{}",
        cut(MOST_CASES, values.len(), "evenly spaced cases"),
        cut(MOST_COLUMNS, columns.len(), "evenly spaced features"),
    );
    page.figure("Clustered heat map", subject, &caption, map.draw());
}

/// At most that many positions, evenly spaced.
fn spread(count: usize, most: usize) -> Vec<usize> {
    (0..count.min(most)).map(|at| at * count / count.min(most)).collect()
}

/// A missing value counts as the mean.
fn tree(items: &[Vec<f64>]) -> Linkage {
    let known = |value: &f64| if value.is_finite() { *value } else { 0.0 };
    let distance = |a: &[f64], b: &[f64]| {
        a.iter().zip(b).map(|(a, b)| (known(a) - known(b)).powi(2)).sum::<f64>().sqrt()
    };
    let pairs = items
        .iter()
        .enumerate()
        .flat_map(|(at, a)| items[at + 1..].iter().map(move |b| distance(a, b)));
    Linkage::average(items.len(), &Vec::from_iter(pairs))
}
