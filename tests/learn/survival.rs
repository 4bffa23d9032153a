//! Compares the methods for a time to an event with what `tests/reference/survival.R` stored.

use pleura::learn::path::{CrossValidatedPath, Rule};
use pleura::learn::{Family, Outcome, Rows, Training};
use pleura::stats::{self, Estimate, FollowUp, Moments};
use serde_json::json;

use super::agreement::{CONVERGED, Comparison, STATISTICS, fit_model, scores, stored};
use super::steps::plotted;

pub fn check(name: &str, table: &[u8], time: &str, event: &str) {
    let mut reader = csv::Reader::from_reader(table);
    let headers = reader.headers().unwrap().clone();
    let records: Vec<_> = reader.records().map(Result::unwrap).collect();
    let column = |name: &str| -> Vec<f64> {
        let at = headers.iter().position(|header| header == name).unwrap();
        records.iter().map(|record| record[at].parse().unwrap()).collect()
    };
    let follow = |(time, event)| FollowUp { time, event: event == 1.0 };
    let cases = Vec::from_iter(column(time).into_iter().zip(column(event)).map(follow));
    let columns = Vec::from_iter(headers.iter().filter(|name| name.contains('_')).map(column));
    let first = |count: usize| {
        let labels = |count| (0..count).map(|at: usize| format!("{at:03}")).collect();
        let columns = Vec::from_iter(columns[..count].iter().map(Vec::as_slice));
        let rows = Rows::from_columns(labels(cases.len()), labels(count), &columns);
        Training::new(rows, Outcome::Survival(cases.clone())).unwrap()
    };
    let expected = std::fs::read(stored(&format!("survival/{name}.json"))).unwrap();
    let mut comparison = Comparison {
        name,
        expected: serde_json::from_slice(&expected).unwrap(),
        training: &first(columns.len()),
        columns: columns.clone(),
        failed: Vec::new(),
    };
    comparison.regressions(&first((cases.len() / 12).min(12)));
    comparison.curves_and_concordance(&cases);
    comparison.cox_path("lasso", 1.0);
    comparison.cox_path("net", 0.5);
    assert!(comparison.failed.is_empty(), "{name} differs in {:?}", comparison.failed);
}

impl Comparison<'_> {
    fn regressions(&mut self, few: &Training) {
        for ties in ["efron", "breslow"] {
            let model = fit_model(json!({"cox": {"ties": ties}}), few);
            let rows = model.coefficients().unwrap().into_iter().flat_map(|it| {
                assert_eq!(it.hazard_ratio, Some(it.estimate.exp()));
                [it.estimate.value, it.standard_error, it.p, it.estimate.low, it.estimate.high]
            });
            self.relative(ties, rows.collect(), STATISTICS);
            let risks = scores(&model, few.rows())[..20].to_vec();
            self.absolute(&format!("{ties}_risks"), risks, STATISTICS);
            let (_, p) = plotted(json!([{"univariate_cox": {"ties": ties}}]), self.training, "p");
            self.relative(&format!("{ties}_univariate"), p, STATISTICS);
        }
        let ridge = fit_model(json!({"cox": {"ridge": 3}}), self.training).coefficients().unwrap();
        // On the standardised scale, as for the lasso, since some are shrunk to nearly zero.
        let gaps = ridge.iter().zip(&self.expected["ridge"]).zip(&self.columns).map(
            |((it, expected), column)| {
                (it.estimate.value - expected) * Moments::of(column).deviation()
            },
        );
        self.record("ridge", gaps.collect(), STATISTICS);
        let (selection, aic) = plotted(json!([{"stepwise": {}}]), few, "aic");
        let weights = selection.weights().into_iter().filter_map(|(_, weight)| weight);
        self.relative("step_aic", aic, STATISTICS);
        self.relative("step_weights", weights.collect(), STATISTICS);
    }

    fn curves_and_concordance(&mut self, cases: &[FollowUp]) {
        let ends = |it: Estimate| [it.value, it.low, it.high].map(|it| it.max(-1.0));
        let (first, x) = (self.columns[0].clone(), &self.columns);
        let level = |row: usize| f64::from(x[1][row] > x[1][0]) + f64::from(x[2][row] > x[2][0]);
        let levels = Vec::from_iter((0..cases.len()).map(level));
        let indexes = [&first, &levels].map(|risks| ends(stats::c_index(cases, risks)));
        self.relative("c_index", indexes.concat(), STATISTICS);
        let paired = stats::c_index_paired(cases, &first, &levels).test.statistic;
        self.relative("c_index_paired", vec![paired], STATISTICS);

        let groups = [0.0, 1.0, 2.0].map(|group| {
            Vec::from_iter(cases.iter().zip(&levels).filter(|it| *it.1 == group).map(|it| *it.0))
        });
        let curves = groups.each_ref().map(|group| stats::kaplan_meier(group));
        let points = curves.iter().flatten().step_by(1 + cases.len() / 200).flat_map(|it| {
            let counts = [it.at_risk, it.events, it.censored].map(|count| count as f64);
            [&[it.time][..], &counts, &ends(it.survival)].concat()
        });
        self.absolute("kaplan_meier", points.collect(), STATISTICS);
        let medians = curves.map(|curve| ends(stats::median_survival(&curve)));
        self.absolute("medians", medians.concat(), 0.0);
        let [a, b, c] = groups.each_ref().map(Vec::as_slice);
        let tests = [stats::log_rank(&[a, b, c]), stats::log_rank(&[a, &[b, c].concat()])];
        self.relative("log_rank", tests.map(|it| [it.statistic, it.p]).concat(), STATISTICS);
    }

    fn cox_path(&mut self, prefix: &str, alpha: f64) {
        let key = |name: &str| format!("{prefix}_{name}");
        let folds = Vec::from_iter((0..self.training.cases()).map(|row| row % 5));
        let path =
            CrossValidatedPath::penalised(self.training, &folds, Family::Cox, alpha).unwrap();
        if self.expected[&key("points")][0] > 0.0 {
            self.absolute(&key("points"), vec![path.points.len() as f64], 0.0);
        }
        let points = &path.points[..self.expected[&key("at")].len()];
        self.relative(&key("at"), points.iter().map(|it| it.at).collect(), STATISTICS);
        self.relative(&key("loss"), path.losses[..points.len()].to_vec(), CONVERGED);
        self.relative(&key("error"), path.standard_errors[..points.len()].to_vec(), CONVERGED);
        let chosen = [Rule::Min, Rule::OneSe].map(|rule| path.chosen(rule) as f64);
        self.absolute(&key("chosen"), chosen.into(), 0.0);
        let mut standardised = vec![0.0; self.columns.len()];
        for (column, weight) in points[points.len() - 1].weights() {
            standardised[column] = weight * Moments::of(&self.columns[column]).deviation();
        }
        self.absolute(&key("coefficients"), standardised, CONVERGED);
    }
}
