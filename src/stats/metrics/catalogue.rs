//! Every metric: its name, its direction, the outcomes it applies to, and its formula.

use super::Predictions;
use super::tally::{ClassTally as Classes, NumberTally, Tally};
use crate::stats::{Estimate, auc, c_index, proportion, spearman_interval};
use Formula::{Auc, CIndex, OfClasses, OfNumbers, Share, Spearman};

/// In the order in which they are reported.
pub static METRICS: &[Metric] = &[
    higher("auc", CLASSES, Auc),
    higher("auc_weighted", SEVERAL, OfClasses(|it| it.weighted_mean(Classes::auc))),
    higher("auc_ovo", SEVERAL, OfClasses(Classes::pairwise_auc)),
    higher("accuracy", CLASSES, Share(Classes::correct)),
    higher("sensitivity", TWO, Share(|it| (it.hits(1), it.size(1)))),
    higher("specificity", TWO, Share(|it| (it.hits(0), it.size(0)))),
    higher("precision", TWO, Share(|it| (it.hits(1), it.calls(1)))),
    higher("recall", TWO, Share(|it| (it.hits(1), it.size(1)))),
    higher("f1", TWO, OfClasses(|it| it.f1(1))),
    higher("npv", TWO, Share(|it| (it.hits(0), it.calls(0)))),
    higher("balanced_accuracy", CLASSES, OfClasses(|it| it.mean(Classes::recall))),
    higher("precision_macro", CLASSES, OfClasses(|it| it.mean(Classes::precision))),
    higher("recall_macro", CLASSES, OfClasses(|it| it.mean(Classes::recall))),
    higher("f1_macro", CLASSES, OfClasses(|it| it.mean(Classes::f1))),
    higher("precision_weighted", CLASSES, OfClasses(|it| it.weighted_mean(Classes::precision))),
    // Weighting each recall by the size of its class gives the accuracy.
    higher("recall_weighted", CLASSES, Share(Classes::correct)),
    higher("f1_weighted", CLASSES, OfClasses(|it| it.weighted_mean(Classes::f1))),
    higher("average_precision", TWO, OfClasses(|it| it.separations[0].average_precision)),
    lower("brier", CLASSES, OfClasses(|it| it.brier)),
    higher("quadratic_kappa", &[Kind::Ordered], OfClasses(Classes::quadratic_kappa)),
    lower("rmse", NUMBER, OfNumbers(|it| it.squared_error.sqrt())),
    lower("mae", NUMBER, OfNumbers(|it| it.absolute_error)),
    higher("r2", NUMBER, OfNumbers(|it| 1.0 - it.squared_error / it.variance)),
    higher("spearman", NUMBER, Spearman),
    higher("c_index", &[Kind::Survival], CIndex),
];

#[derive(Debug)]
pub struct Metric {
    pub name: &'static str,
    pub higher_is_better: bool,
    pub(super) kinds: &'static [Kind],
    formula: Formula,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::stats) enum Kind {
    Two,
    Unordered,
    Ordered,
    Number,
    Survival,
}

const TWO: &[Kind] = &[Kind::Two];
const SEVERAL: &[Kind] = &[Kind::Unordered, Kind::Ordered];
const CLASSES: &[Kind] = &[Kind::Two, Kind::Unordered, Kind::Ordered];
const NUMBER: &[Kind] = &[Kind::Number];

#[derive(Clone, Copy, Debug)]
enum Formula {
    Auc,
    Spearman,
    CIndex,
    /// Some cases out of some more.
    Share(fn(&Classes) -> (f64, f64)),
    OfClasses(fn(&Classes) -> f64),
    OfNumbers(fn(&NumberTally) -> f64),
}

const fn higher(name: &'static str, kinds: &'static [Kind], formula: Formula) -> Metric {
    Metric { name, higher_is_better: true, kinds, formula }
}

const fn lower(name: &'static str, kinds: &'static [Kind], formula: Formula) -> Metric {
    Metric { name, higher_is_better: false, kinds, formula }
}

impl Metric {
    pub fn named(name: &str) -> Option<&'static Self> {
        METRICS.iter().find(|metric| metric.name == name)
    }

    pub(super) fn value(&self, tally: &Tally) -> f64 {
        match (self.formula, tally) {
            (Auc, Tally::Classes(it)) if it.classes == 2 => it.separations[0].auc(),
            (Auc, Tally::Classes(it)) => it.mean(Classes::auc),
            (Share(counts), Tally::Classes(it)) => {
                let (hits, cases) = counts(it);
                hits / cases
            }
            (OfClasses(value), Tally::Classes(it)) => value(it),
            (OfNumbers(value), Tally::Numbers(it)) => value(it),
            (Spearman, Tally::Numbers(it)) => it.spearman,
            (CIndex, &Tally::Survival { c_index }) => c_index,
            _ => f64::NAN,
        }
    }

    /// The standard interval for independent cases, if there is one.
    pub(super) fn closed_form(&self, predictions: Predictions, whole: &Tally) -> Option<Estimate> {
        match (self.formula, predictions, whole) {
            (Auc, Predictions::Classes(it), _) if it.classes == 2 => {
                let (outcome, score) = it.one_versus_rest(1);
                Some(auc(&outcome, &score))
            }
            (Share(counts), _, Tally::Classes(it)) => {
                let (hits, cases) = counts(it);
                Some(proportion(hits as usize, cases as usize))
            }
            (Spearman, Predictions::Numbers { truth, predicted }, _) => {
                Some(spearman_interval(truth, predicted))
            }
            (CIndex, Predictions::Survival { truth, risks }, _) => Some(c_index(truth, risks)),
            _ => None,
        }
    }
}
