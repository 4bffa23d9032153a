//! Compares steps and linear models with what `tests/reference/steps.py` stored.

use pleura::learn::consensus::{Clustering, Clusterings};
use pleura::learn::correlation::Correlations;
use pleura::learn::models::Coefficient;
use pleura::learn::path::{Angles, CrossValidatedPath, Point};
use pleura::learn::{Classes, Family, Outcome, Rows, Selection, Step, Trace, Training};
use pleura::stats::{Moments, ranks};
use serde_json::{Value, from_value, json};

use super::agreement::{
    CONVERGED, Comparison, STATISTICS, fit_model, fit_step, read, scores, stored,
};

const SOME: usize = 64;

pub fn check(name: &str, table: &[u8], id: &str, outcome: &str) {
    let expected = std::fs::read(stored(&format!("steps/{name}.json"))).unwrap();
    let tables = Tables::of(read(table, id, outcome));
    let mut comparison = Comparison {
        name,
        expected: serde_json::from_slice(&expected).unwrap(),
        training: &tables.all,
        columns: columns(&tables.some),
        failed: Vec::new(),
    };
    comparison.filters(&tables);
    comparison.components();
    comparison.consensus();
    comparison.paths(&tables);
    comparison.coefficient_tables(&tables);
    comparison.predictions(&tables);
    comparison.stepwise(&tables);
    assert!(comparison.failed.is_empty(), "{name} differs in {:?}", comparison.failed);
}

/// As the reference script makes them.
struct Tables {
    raw: Training,
    all: Training,
    some: Training,
    few: Training,
    number: Outcome,
    classes: Vec<usize>,
}

impl Tables {
    fn of(raw: Training) -> Self {
        let all = raw.selected(&fit_step("impute", &raw)).unwrap();
        let (cases, features) = all.rows().values.dim();
        let some = spaced(&all, features.div_ceil(SOME), SOME);
        let varying = some.selected(&fit_step("variance", &some)).unwrap();
        let few = spaced(&varying, (varying.rows().names.len() / (cases / 12)).max(1), cases / 12);
        let (two, ranks) = (all.outcome().targets(), [0, 1].map(|at| ranks(&columns(&some)[at])));
        let share = |column: usize, row: usize| ranks[column][row] / cases as f64;
        let number = |row: usize| {
            70.0 + 8.0 * two[row]
                + 10.0 * share(0, row)
                + 5.0 * (row as f64).sin()
                + (row % 3 * 4) as f64
        };
        let class = |row: usize| {
            2 * two[row] as usize
                + usize::from(share(1, row) + (2.0 * row as f64).sin() / 2.0 > 0.5)
        };
        let number = Outcome::Numbers((0..cases).map(number).collect());
        Self { number, classes: (0..cases).map(class).collect(), raw, all, some, few }
    }

    fn classes(&self, count: usize) -> Outcome {
        let of = self.classes.iter().map(|&class| class.min(count - 1)).collect();
        let names = (0..count).map(|class| class.to_string()).collect();
        Outcome::Classes(Classes { of, names, ordered: false })
    }
}

impl Comparison<'_> {
    fn filters(&mut self, tables: &Tables) {
        let Tables { raw, all, some, .. } = tables;
        let threshold = self.expected["variance"][0];
        let varying = places(json!({"variance": {"threshold": threshold}}), raw, true);
        self.absolute("variance", vec![threshold, varying.len() as f64], 0.0);
        let scaled = fit_step("range_scale", raw).apply(raw.rows()).unwrap().values;
        let scaled = scaled.row(1).into_iter().copied().filter(|value| !value.is_nan());
        self.absolute("range_scale", scaled.take(50).collect(), STATISTICS);
        let strict = json!({"near_zero_variance": {"ratio": 1.2, "distinct": 0.5}});
        for (key, step, training, kept) in [
            ("near_zero_variance", json!({"near_zero_variance": {}}), raw, false),
            ("near_zero_variance_strict", strict, raw, false),
            ("spearman", json!({"spearman": {}}), all, true),
            ("spearman_exact", json!({"spearman": {"cutoff": 0.6, "exact": true}}), some, true),
            ("spearman_fast", json!({"spearman": {"cutoff": 0.6, "exact": false}}), some, true),
        ] {
            self.absolute(key, places(step, training, kept), 0.0);
        }
        for (test, correction, training) in [
            ("t_test", "benjamini_hochberg", some),
            ("mann_whitney", "none", some),
            ("kruskal_wallis", "holm", &with(some, &tables.classes(4))),
            ("univariate_logistic", "none", some),
        ] {
            let (selection, p) =
                plotted(json!([{test: {"correction": correction}}]), training, "p");
            let passing = self.expected[test].iter().filter(|&&p| p < 0.05);
            assert_eq!(selection.inputs().len(), passing.count());
            self.relative(test, p, STATISTICS);
        }
    }

    fn components(&mut self) {
        let steps = json!([{"standardize": {}}, {"pca": {}}]);
        let (selection, shares) = plotted(steps, self.training, "explained");
        let scores = selection.apply(self.training.rows()).unwrap().values.row(0).to_vec();
        self.relative("pca_shares", shares[..scores.len()].to_vec(), STATISTICS);
        self.absolute("pca_scores", scores, STATISTICS);
    }

    fn consensus(&mut self) {
        let varying = self.columns.iter().filter(|column| Moments::of(column).varies());
        let correlations =
            Correlations::of(&varying.map(Vec::as_slice).collect::<Vec<_>>()).matrix();
        let draw = |resample: usize| {
            let mut drawn = Vec::from_iter(0..correlations.len());
            drawn.sort_by_key(|feature| ((feature + 1) * (resample + 101)).pow(2) % 1009);
            drawn.truncate(correlations.len() * 4 / 5);
            drawn.sort_unstable();
            drawn
        };
        let all: Vec<Clustering> = Clusterings::new(&correlations, 40, &draw).collect();
        let digest = |values: Vec<f64>| {
            values.iter().zip(1..).map(|(it, at)| it * f64::from(at).sqrt()).sum()
        };
        let matrices = all.iter().map(|it| digest(it.consensus.concat()));
        let clusters =
            all.iter().map(|it| digest(it.clusters.iter().map(|&it| it as f64).collect()));
        self.relative("consensus_matrices", matrices.collect(), 1e-10);
        self.relative("consensus_clusters", clusters.collect(), 1e-10);
        self.absolute(
            "consensus_least",
            all.iter().map(|it| it.least_correlation).collect(),
            STATISTICS,
        );
    }

    fn paths(&mut self, tables: &Tables) {
        let folds: Vec<usize> = self.expected["folds"].iter().map(|&fold| fold as usize).collect();
        for (name, outcome, family, alpha) in [
            ("net_number", &tables.number, Family::LeastSquares, 0.5),
            ("net_two", tables.some.outcome(), Family::Logistic, 0.2),
            ("lasso_three", &tables.classes(3), Family::Multinomial, 1.0),
            ("lasso_four", &tables.classes(4), Family::Multinomial, 1.0),
            ("net_four", &tables.classes(4), Family::Multinomial, 0.5),
        ] {
            let path =
                CrossValidatedPath::penalised(&with(&tables.some, outcome), &folds, family, alpha)
                    .unwrap();
            let points = &path.points[..self.expected[&format!("{name}_at")].len()];
            self.relative(
                &format!("{name}_at"),
                points.iter().map(|it| it.at).collect(),
                STATISTICS,
            );
            self.curve(name, &path, points.len(), CONVERGED);
            self.point(&format!("{name}_coefficients"), &points[points.len() - 1]);
        }
        for (name, angles) in [("lars_lasso", Angles::Lasso), ("lars_lar", Angles::Lar)] {
            let path = CrossValidatedPath::least_angle(
                &with(&tables.some, &tables.number),
                &folds,
                angles,
            )
            .unwrap();
            self.curve(name, &path, self.expected[&format!("{name}_loss")].len(), STATISTICS);
            self.point("lars_coefficients", &path.points[9]);
        }
    }

    fn curve(&mut self, name: &str, path: &CrossValidatedPath, points: usize, tolerance: f64) {
        self.relative(&format!("{name}_loss"), path.losses[..points].to_vec(), tolerance);
        self.relative(&format!("{name}_error"), path.standard_errors[..points].to_vec(), tolerance);
    }

    fn point(&mut self, key: &str, point: &Point) {
        let mut standardised = vec![vec![0.0; self.columns.len()]; point.equations.len()];
        for (own, equation) in standardised.iter_mut().zip(&point.equations) {
            for &(column, coefficient) in &equation.coefficients {
                own[column] = coefficient * Moments::of(&self.columns[column]).deviation();
            }
        }
        self.absolute(key, standardised.concat(), CONVERGED);
    }

    fn coefficient_tables(&mut self, tables: &Tables) {
        let (few, plain) = (&tables.few, json!({"logistic": {"penalty": "none"}}));
        let scaled = few.selected(&fit_step("standardize", few)).unwrap();
        let row = |it: &Coefficient| {
            assert!(it.odds_ratio.is_none_or(|odds| odds.high == it.estimate.high.exp()));
            [it.estimate.value, it.standard_error, it.p, it.estimate.low, it.estimate.high]
        };
        let apart = few
            .outcome()
            .targets()
            .into_iter()
            .zip(1..)
            .map(|(y, row)| y + f64::from(row).sin() / 3.0);
        let apart = extended(few, &[("apart", apart.collect())]);
        for (key, model, training, fields) in [
            ("lm", &json!({"linear": {}}), &with(few, &tables.number), 0..5),
            ("glm", &plain, few, 0..5),
            ("mnlogit", &plain, &with(&scaled, &tables.classes(4)), 0..3),
            ("ridge_errors", &json!({"logistic": {}}), &scaled, 1..2),
        ] {
            let table = fit_model(model.clone(), training).coefficients().unwrap();
            let found = table.iter().flat_map(|it| row(it)[fields.clone()].to_vec());
            self.relative(key, found.collect(), STATISTICS);
        }
        // Separated coefficients never converge, and the small ones rest on R's rounding of 1 - p.
        let table = fit_model(plain, &apart).coefficients().unwrap();
        let found: Vec<f64> = table.iter().map(|it| it.estimate.value).collect();
        let errors = apart.rows().values.outer_iter().map(|case| {
            let log_odds = |all: &[f64]| all[0] + case.dot(&ndarray::aview1(&all[1..]));
            log_odds(&found) / log_odds(&self.expected["glm_separated"]) - 1.0
        });
        self.record("glm_separated", errors.collect(), CONVERGED);
    }

    fn predictions(&mut self, tables: &Tables) {
        let (inside, held_out): (Vec<_>, Vec<_>) =
            (0..tables.all.cases()).partition(|row| row % 4 != 0);
        let (ridge, multinomial) = (json!({"linear": {"ridge": 3}}), json!({"logistic": {}}));
        for (key, model, table, outcome) in [
            ("ridge_few", &ridge, &tables.few, &tables.number),
            ("ridge_some", &ridge, &tables.some, &tables.number),
            ("least_norm", &json!({"linear": {}}), &tables.all, &tables.number),
            ("multinomial_few", &multinomial, &tables.few, &tables.classes(4)),
            ("multinomial_some", &multinomial, &tables.some, &tables.classes(4)),
        ] {
            let fitted = fit_model(model.clone(), &with(table, outcome).take(&inside).unwrap());
            self.relative(key, scores(&fitted, &table.rows().take(&held_out[..10])), STATISTICS);
        }
    }

    fn stepwise(&mut self, tables: &Tables) {
        let site = |level| (0..tables.few.cases()).map(|row| f64::from(row % 3 == level)).collect();
        let copy = columns(&tables.few)[0].iter().map(|value| 2.0 * value).collect();
        let terms =
            extended(&tables.few, &[("site=1", site(1)), ("site=2", site(2)), ("copy", copy)]);
        let number = with(&terms, &tables.number);
        for (name, training) in [("step_lm", &number), ("step_glm", &terms)] {
            let (selection, aic) = plotted(json!([{"stepwise": {}}]), training, "aic");
            let weights = selection.weights().into_iter().filter_map(|(_, weight)| weight);
            self.absolute(
                &format!("{name}_columns"),
                places(json!({"stepwise": {}}), training, true),
                0.0,
            );
            self.relative(&format!("{name}_aic"), aic, STATISTICS);
            self.relative(&format!("{name}_weights"), weights.collect(), STATISTICS);
        }
        let steps = json!([{"stepwise": {}}, {"combination": {"groups": "site"}}]);
        self.relative("combination", plotted(steps, &number, "largest_p").1, STATISTICS);
    }
}

/// The selection, and the heights of one of its plots.
pub fn plotted(steps: Value, training: &Training, plot: &str) -> (Selection, Vec<f64>) {
    let steps: Vec<Step> = from_value(steps).unwrap();
    let (selection, records) =
        Selection::fit_traced(&steps, training, 1, &Trace::with_plots()).unwrap();
    let marks = records.into_iter().flat_map(|record| record.trace.marks.unwrap());
    (selection, marks.filter(|mark| mark.plot == plot).filter_map(|mark| mark.y).collect())
}

/// The columns that a step keeps, or else those that it drops.
fn places(step: Value, training: &Training, kept: bool) -> Vec<f64> {
    let selection = Selection::fit(&[from_value(step).unwrap()], training, 1).unwrap();
    let names = training.rows().names.iter().zip(0..);
    names
        .filter(|(name, _)| selection.inputs().contains(name) == kept)
        .map(|(_, at)| f64::from(at))
        .collect()
}

fn columns(training: &Training) -> Vec<Vec<f64>> {
    training.rows().values.columns().into_iter().map(|column| column.to_vec()).collect()
}

fn with(training: &Training, outcome: &Outcome) -> Training {
    Training::new(training.rows().clone(), outcome.clone()).unwrap()
}

fn spaced(training: &Training, step: usize, most: usize) -> Training {
    let all = training.rows().names.iter().cloned().zip(columns(training));
    rebuilt(training, all.step_by(step).take(most))
}

fn extended(training: &Training, more: &[(&str, Vec<f64>)]) -> Training {
    let more = more.iter().map(|(name, values)| (name.to_string(), values.clone()));
    rebuilt(training, training.rows().names.iter().cloned().zip(columns(training)).chain(more))
}

/// The same cases with other columns, and the label `site`.
fn rebuilt(training: &Training, columns: impl Iterator<Item = (String, Vec<f64>)>) -> Training {
    let (names, columns): (Vec<_>, Vec<_>) = columns.unzip();
    let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
    let mut rows = Rows::from_columns(training.rows().ids.clone(), names, &columns);
    rows.labels
        .insert("site".into(), (0..rows.ids.len()).map(|row| (row % 3).to_string()).collect());
    Training::new(rows, training.outcome().clone()).unwrap()
}
