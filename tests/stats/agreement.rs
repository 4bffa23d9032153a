//! Compares the results on a table with those that `tests/reference/stats.py` stored.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pleura::stats::linkage::Linkage;
use pleura::stats::*;

const TOLERANCE: f64 = 1e-8;
/// Of long results, about this many evenly spaced values are stored.
const SAMPLE: usize = 60;

pub fn check(name: &str, table: &[u8]) {
    let stored = std::fs::read_to_string(stored(&format!("{name}.txt"))).unwrap();
    let mut lines = stored.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let table = Table::read(table, &lines.next().unwrap()[1..]);
    let mut results = Results::default();
    for part in [between_groups, counts, scores, metrics, trees] {
        part(&table, &mut results);
    }
    let mut failed = Vec::new();
    for line in lines {
        let (key, expected) = (line[0], line[1..].iter().map(|it| it.parse::<f64>().unwrap()));
        let actual = results.0.remove(key).unwrap_or_else(|| panic!("no `{key}`"));
        let actual = actual.iter().step_by((actual.len() / SAMPLE) | 1);
        assert_eq!(actual.len(), expected.len(), "{name}: {key}");
        // A net benefit is a difference of shares, and crosses zero.
        let floor = f64::from(key.starts_with("net_benefit"));
        let error = |(&actual, expected): (&f64, f64)| {
            let same = actual == expected || (actual.is_nan() && expected.is_nan());
            if same {
                0.0
            } else {
                ((actual - expected) / expected.abs().max(floor)).abs().min(1.0)
            }
        };
        let error = actual.zip(expected).map(error).fold(0.0, f64::max);
        println!("{name}: {key}: {error:.0e}");
        if error > TOLERANCE {
            failed.push(key);
        }
    }
    assert!(failed.is_empty(), "{name} differs in {failed:?}");
    assert!(results.0.is_empty(), "{name} has no reference for {:?}", results.0.keys());
}

pub fn stored(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/stats").join(file)
}

#[derive(Default)]
struct Results(BTreeMap<String, Vec<f64>>);

impl Results {
    fn add(&mut self, method: &str, case: &str, values: impl IntoIterator<Item = f64>) {
        self.0.entry(format!("{method} {case}").trim().into()).or_default().extend(values);
    }
}

/// What `prepare` makes in the script.
struct Table {
    y: Vec<usize>,
    positive: Vec<bool>,
    group: Vec<usize>,
    category: Vec<usize>,
    numeric: [Vec<f64>; 3],
    p: Vec<f64>,
    q: Vec<f64>,
}

impl Table {
    fn read(table: &[u8], columns: &[&str]) -> Self {
        let mut reader = csv::Reader::from_reader(table);
        let header = reader.headers().unwrap().clone();
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        let cells = |role: usize| -> Vec<&str> {
            let column = header.iter().position(|name| name == columns[role]);
            let cell = |row: usize| column.map_or(["0", "1", "2"][row % 3], |it| &rows[row][it]);
            (0..rows.len()).map(cell).collect()
        };
        let [y, group, category]: [Vec<usize>; 3] = [0, 1, 2].map(|role| {
            let mut seen = indexmap::IndexSet::new();
            cells(role).into_iter().map(|cell| seen.insert_full(cell).0).collect()
        });
        let numeric: [Vec<f64>; 3] = [3, 4, 5]
            .map(|role| cells(role).iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect());
        let q = share(&numeric[1]).iter().map(|it| ((20.0 * it).floor() + 1.0) / 25.0).collect();
        let positive = y.iter().map(|&y| y == 1).collect();
        Self { y, positive, group, category, p: share(&numeric[0]), q, numeric }
    }
}

fn filled(column: &[f64]) -> Vec<f64> {
    column.iter().map(|&value| if value.is_nan() { 0.0 } else { value }).collect()
}

fn share(column: &[f64]) -> Vec<f64> {
    ranks(&filled(column)).iter().map(|rank| rank / (column.len() + 1) as f64).collect()
}

fn levels(categories: &[usize]) -> usize {
    categories.iter().max().unwrap() + 1
}

fn floats(counts: &[usize]) -> Vec<f64> {
    counts.iter().map(|&count| count as f64).collect()
}

fn called(scores: &[f64]) -> Vec<usize> {
    scores.iter().map(|&score| is_called_positive(score).into()).collect()
}

/// As R lists it, without degrees of freedom if there are none.
fn whole(Test { statistic, df, p }: Test) -> Vec<f64> {
    if df.is_nan() { vec![statistic, p] } else { vec![statistic, df, p] }
}

fn ends(Estimate { value, low, high }: Estimate) -> Vec<f64> {
    vec![value, low, high]
}

fn both(difference: Difference) -> Vec<f64> {
    [ends(difference.estimate), whole(difference.test)].concat()
}

fn between_groups(table: &Table, results: &mut Results) {
    let mut p_values = Vec::new();
    for (name, x) in ["a", "b", "c"].into_iter().zip(&table.numeric) {
        let [first, second] = by_class(&table.positive, x);
        let mut groups = vec![Vec::new(); levels(&table.group)];
        table.group.iter().zip(x).for_each(|(&group, &value)| groups[group].push(value));
        let groups: Vec<&[f64]> = groups.iter().map(Vec::as_slice).collect();
        results.add("mann_whitney", name, whole(mann_whitney(&first, &second)));
        results.add("kruskal_wallis", name, whole(kruskal_wallis(&groups)));
        results.add("dunn", name, dunn(&groups).iter().map(|(_, test)| test.p));
        let Anova { test, df_within } = anova(&groups);
        results.add("anova", name, [test.statistic, test.df, df_within, test.p]);
        for (method, variance) in [("welch", Variance::Unequal), ("student", Variance::Equal)] {
            let difference = mean_difference(&first, &second, variance);
            results.add(method, name, both(difference));
            p_values.push(difference.test.p);
        }
        results.add("spearman", name, ends(spearman_interval(x, &floats(&table.group))));
        results.add("spearman", name, [spearman(x, &floats(&table.group)).p]);
        let it = Summary::of(x);
        let (outliers, [low, high]) = (it.outliers.len() as f64, it.whiskers);
        results.add(
            "summary",
            name,
            [it.n as f64, it.mean, it.sd, it.sem, it.min, it.max, outliers],
        );
        results.add("summary", name, [low, it.lower_quartile, it.median, it.upper_quartile, high]);
    }
    p_values.extend([f64::NAN, 0.01, 0.01]);
    results.add("adjust", "bonferroni", adjust(&p_values, Correction::Bonferroni));
    results.add("adjust", "holm", adjust(&p_values, Correction::Holm));
    results.add("adjust", "BH", adjust(&p_values, Correction::BenjaminiHochberg));
}

fn counts(Table { y, group, category, p, .. }: &Table, results: &mut Results) {
    let cross = |a: &[usize], b: &[usize]| cross_table(a, b, [levels(a), levels(b)]);
    let (few, square) = (y.len().min(40), cross(y, &called(p)));
    results.add("cramers_v", "", [chi_squared(&cross(group, category)).cramers_v]);
    for (name, counts) in [
        ("square", square),
        ("groups", cross(y, group)),
        ("categories", cross(category, y)),
        ("few", cross(&group[..few], &category[..few])),
    ] {
        let it = chi_squared(&counts);
        results.add("chi_squared", name, [whole(it.test), whole(it.uncorrected)].concat());
        results.add("expected", name, it.expected.concat());
        results.add("residuals", name, it.residuals.concat());
        if counts.concat().iter().sum::<usize>() < 1000 || name == "square" {
            results.add("fisher", name, fisher(&counts));
        }
    }
}

fn scores(Table { positive, p, q, .. }: &Table, results: &mut Results) {
    let point = |it: RocPoint| [it.threshold, it.sensitivity, it.specificity];
    for (name, score) in [("p", p), ("q", q)] {
        results.add("auc", name, ends(auc(positive, score)));
        results.add("roc", name, roc_curve(positive, score).into_iter().flat_map(point));
        results.add("youden", name, point(youden(positive, score)));
        let Calibration { intercept, slope } = calibration(positive, score);
        results.add("calibration", name, [ends(intercept), ends(slope)].concat());
    }
    results.add("delong", "paired", both(delong_paired(positive, p, q)));
    let third = p.len() / 3;
    let it = delong_unpaired((&positive[..third], &p[..third]), (&positive[third..], &q[third..]));
    results.add("delong", "unpaired", [vec![it.estimate.value], whole(it.test)].concat());
    let gains: Vec<f64> = (0..15).map(|case| p[case] - q[case]).collect();
    results.add("corrected_t_test", "", both(corrected_t_test(&gains, 0.25)));
    results.add("hosmer_lemeshow", "", whole(hosmer_lemeshow(positive, p, 7)));
    for it in pr_curve(positive, q) {
        results.add("pr_curve", "", [it.threshold, it.recall, it.precision]);
    }
    for bin in calibration_bins(positive, q, 8) {
        results.add("calibration_bins", "", [bin.observed.value, bin.mean_score]);
    }
    for benefit in decision_curve(positive, q) {
        results.add("net_benefit", "model", [benefit.model]);
        results.add("net_benefit", "all", [benefit.treat_all]);
    }
}

fn metrics(Table { y, group, numeric, q, .. }: &Table, results: &mut Results) {
    let (classes, shares) = (levels(group), numeric.each_ref().map(|column| share(column)));
    let (mut scores, mut predicted) = (Vec::new(), Vec::new());
    for (case, &group) in group.iter().enumerate() {
        let vote =
            |k: usize| (8.0 * shares[k % 3][case]) as usize + 1 + 2 * usize::from(group == k);
        let total: usize = (0..classes).map(vote).sum();
        scores.extend((0..classes).map(|class| vote(class) as f64 / total as f64));
        predicted.extend((0..classes - 1).rev().max_by_key(|&class| vote(class)));
    }
    let (scores, predicted) = (&scores, &predicted);
    let several = ClassPredictions { classes, ordered: true, truth: group, predicted, scores };
    let two =
        ClassPredictions { classes: 2, truth: y, predicted: &called(q), scores: q, ..several };
    let (truth, predicted) = (&filled(&numeric[0]), &filled(&numeric[1]));
    for (kind, predictions) in [
        ("metrics two", Predictions::Classes(two)),
        ("metrics several", Predictions::Classes(several)),
        ("metrics numbers", Predictions::Numbers { truth, predicted }),
    ] {
        predictions.values().into_iter().for_each(|(name, value)| results.add(kind, name, [value]));
    }
    let aucs = several.class_aucs(&Vec::from_iter(0..y.len()), 0);
    results.add("metrics several", "class_aucs", aucs.iter().map(|auc| auc.value));
    results.add(
        "metrics several",
        "confusion_matrix",
        floats(&several.confusion_matrix().concat()),
    );
}

fn trees(table: &Table, results: &mut Results) {
    let (items, mut tree) = (table.y.len().min(300), Linkage::default());
    let fine = vec![table.p.clone(), table.q.clone()];
    let tied = [&table.y, &table.group, &table.category].map(|column| floats(column)).to_vec();
    for (name, columns, scale) in [("fine", fine, 1.0), ("tied", tied, 7.0)] {
        let pairs = (0..items).flat_map(|a| (a + 1..items).map(move |b| (a, b)));
        let distance = |(a, b): (usize, usize)| {
            columns.iter().map(|column| (column[a] - column[b]).abs()).sum::<f64>() / scale
        };
        tree.cluster(items, &pairs.map(distance).collect::<Vec<_>>());
        for it in tree.merges() {
            results.add("linkage merges", name, [it.left as f64, it.right as f64, it.height]);
        }
        results.add("linkage order", name, floats(&tree.order()));
        results.add("linkage cuts", name, floats(&[1, 2, 3, 7, 20].map(|k| tree.cut(k)).concat()));
    }
}
