//! What is drawn of the predictions of classes. For other outcomes, these tables are empty.

use super::Pool;
use crate::learn::Outcome;
use crate::stages::verbs::split::PARTITION;
use crate::stats::{self, ClassPredictions, Estimate, Predictions, Test};
use crate::table::{Table, tabulate, whole};

const BINS: usize = 10;
const FEWEST_BINS: usize = 3;
/// A calibration curve has fewer bins rather than smaller ones.
const LEAST_IN_BIN: usize = 10;

fn of_classes(pools: &[Pool]) -> impl Iterator<Item = (&str, &[String], ClassPredictions<'_>)> {
    pools.iter().filter_map(|pool| match (&pool.outcome, pool.predictions()) {
        (Outcome::Classes(classes), Predictions::Classes(it)) => {
            Some((&*pool.partition, &*classes.names, it))
        }
        _ => None,
    })
}

/// The positive one of two classes against the other, or each of several against the rest.
fn against_the_rest(pools: &[Pool]) -> impl Iterator<Item = (&str, &str, Vec<bool>, Vec<f64>)> {
    of_classes(pools).flat_map(|(partition, names, predictions)| {
        names.iter().enumerate().skip(usize::from(names.len() == 2)).map(move |(class, name)| {
            let (outcome, scores) = predictions.one_versus_rest(class);
            (partition, name.as_str(), outcome, scores)
        })
    })
}

pub fn confusion(pools: &[Pool]) -> Table {
    let mut cells = Vec::new();
    for (partition, names, predictions) in of_classes(pools) {
        for (outcome, counts) in names.iter().zip(predictions.confusion_matrix()) {
            cells.extend(
                names.iter().zip(counts).map(|(called, count)| (partition, outcome, called, count)),
            );
        }
    }
    tabulate!(cells, it => {PARTITION: it.0, "outcome": &**it.1, "predicted": &**it.2, "cases": whole(it.3)})
}

pub fn curves(pools: &[Pool]) -> Table {
    struct Point<'a> {
        partition: &'a str,
        class: &'a str,
        curve: &'static str,
        threshold: f64,
        x: f64,
        y: Estimate,
    }
    let mut points = Vec::new();
    for (partition, class, outcome, scores) in against_the_rest(pools) {
        let mut add = |curve, threshold, x, y| {
            points.push(Point { partition, class, curve, threshold, x, y })
        };
        for it in stats::roc_curve(&outcome, &scores) {
            add("roc", it.threshold, 1.0 - it.specificity, Estimate::bare(it.sensitivity));
        }
        for it in stats::pr_curve(&outcome, &scores) {
            add("precision_recall", it.threshold, it.recall, Estimate::bare(it.precision));
        }
        let bins = (scores.len() / LEAST_IN_BIN).clamp(FEWEST_BINS, BINS);
        for it in stats::calibration_bins(&outcome, &scores, bins) {
            add("calibration", f64::NAN, it.mean_score, it.observed);
        }
        let benefits = stats::decision_curve(&outcome, &scores);
        benefits.iter().for_each(|it| {
            add("net_benefit", it.threshold, it.threshold, Estimate::bare(it.model))
        });
        benefits.iter().for_each(|it| {
            add("treat_all", it.threshold, it.threshold, Estimate::bare(it.treat_all))
        });
    }
    tabulate!(points, it => {
        PARTITION: it.partition, "class": it.class, "curve": it.curve, "threshold": it.threshold,
        "x": it.x, "y": it.y.value, "low": it.y.low, "high": it.y.high,
    })
}

pub fn calibration(pools: &[Pool]) -> Table {
    let mut rows = Vec::new();
    for (partition, class, outcome, scores) in against_the_rest(pools) {
        let (line, test) = (
            stats::calibration(&outcome, &scores),
            stats::hosmer_lemeshow(&outcome, &scores, BINS),
        );
        rows.push((partition, class, "intercept", line.intercept, Test::UNDEFINED));
        rows.push((partition, class, "slope", line.slope, Test::UNDEFINED));
        rows.push((partition, class, "hosmer_lemeshow", Estimate::bare(test.statistic), test));
    }
    tabulate!(rows, it => {
        PARTITION: it.0, "class": it.1, "measure": it.2,
        "value": it.3.value, "low": it.3.low, "high": it.3.high, "df": it.4.df, "p": it.4.p,
    })
}
