//! The sums that metrics are made of, for a sample that holds each case some number of times.

use super::{ClassPredictions, Metric, Predictions};
use crate::stats::concordance::Pairs;
use crate::stats::sorted::{Separation, Sorted};
use crate::stats::{are_probabilities, has_missing, pairs};

/// What all resamples of some predictions share.
pub(in crate::stats) enum Prepared<'a> {
    Classes {
        predictions: ClassPredictions<'a>,
        /// The classes that occur in the whole sample.
        present: Vec<usize>,
        /// Each class that has a score, with the cases in its order.
        sorted: Vec<(usize, Sorted)>,
        squared_errors: Vec<f64>,
    },
    Numbers {
        truth: &'a [f64],
        predicted: &'a [f64],
        sorted: [Sorted; 2],
    },
    Survival(Pairs<'a>),
    /// There are no cases, or a value is missing.
    Undefined,
}

pub(super) enum Tally {
    Classes(ClassTally),
    Numbers(NumberTally),
    Survival { c_index: f64 },
}

pub(super) struct ClassTally {
    pub classes: usize,
    present: Vec<usize>,
    /// Row by row, a row for each true class.
    confusion: Vec<f64>,
    /// Of each class, or of the positive one of two.
    pub separations: Vec<Separation>,
    pub brier: f64,
}

pub(super) struct NumberTally {
    pub squared_error: f64,
    pub absolute_error: f64,
    /// Of the true values, and NaN if they are all the same.
    pub variance: f64,
    pub spearman: f64,
}

impl<'a> Prepared<'a> {
    pub fn of(predictions: Predictions<'a>) -> Self {
        match predictions {
            _ if predictions.cases() == 0 => Self::Undefined,
            Predictions::Classes(classes) => Self::of_classes(classes),
            Predictions::Survival { truth, risks } => {
                Pairs::of(truth, risks).map_or(Self::Undefined, Self::Survival)
            }
            Predictions::Numbers { truth, predicted } => {
                assert_eq!(truth.len(), predicted.len(), "one prediction for each case");
                if has_missing(truth) || has_missing(predicted) {
                    return Self::Undefined;
                }
                Self::Numbers { truth, predicted, sorted: [truth, predicted].map(Sorted::of) }
            }
        }
    }

    fn of_classes(predictions: ClassPredictions<'a>) -> Self {
        let ClassPredictions { classes, truth, predicted, scores, .. } = predictions;
        let scored = usize::from(classes == 2)..classes;
        assert_eq!(predicted.len(), truth.len(), "one predicted class for each case");
        assert_eq!(scores.len(), truth.len() * scored.len(), "one row of scores for each case");
        assert!(truth.iter().chain(predicted).all(|&class| class < classes), "known classes");
        if has_missing(scores) {
            return Self::Undefined;
        }
        let mut squared_errors =
            vec![if are_probabilities(scores) { 0.0 } else { f64::NAN }; truth.len()];
        let mut sorted = Vec::new();
        for class in scored {
            let (outcome, score) = predictions.one_versus_rest(class);
            for (case, error) in squared_errors.iter_mut().enumerate() {
                *error += (score[case] - f64::from(outcome[case])).powi(2);
            }
            sorted.push((class, Sorted::of(&score)));
        }
        let present = (0..classes).filter(|class| truth.contains(class)).collect();
        Self::Classes { predictions, present, sorted, squared_errors }
    }

    pub fn values(&self, metrics: &[&Metric], weights: &[f64]) -> Vec<f64> {
        let tally = self.tally(weights);
        metrics.iter().map(|it| tally.as_ref().map_or(f64::NAN, |tally| it.value(tally))).collect()
    }

    pub(super) fn tally(&self, weights: &[f64]) -> Option<Tally> {
        Some(match self {
            Self::Undefined => return None,
            Self::Survival(pairs) => Tally::Survival { c_index: pairs.c_index(weights) },
            Self::Classes { predictions, present, sorted, squared_errors } => {
                let ClassPredictions { classes, truth, predicted, .. } = *predictions;
                let mut confusion = vec![0.0; classes * classes];
                for (case, weight) in weights.iter().enumerate() {
                    confusion[truth[case] * classes + predicted[case]] += weight;
                }
                let separations =
                    sorted.iter().map(|(class, it)| it.separation(truth, *class, classes, weights));
                Tally::Classes(ClassTally {
                    classes,
                    present: present.clone(),
                    confusion,
                    separations: separations.collect(),
                    brier: mean(weights, |case| squared_errors[case]),
                })
            }
            Self::Numbers { truth, predicted, sorted } => {
                // Measuring from a drawn value keeps the variance of a constant sample exactly 0.
                let origin = truth[weights.iter().position(|&weight| weight > 0.0)?];
                let centre = mean(weights, |case| truth[case] - origin);
                let variance = mean(weights, |case| (truth[case] - origin - centre).powi(2));
                let [a, b] = sorted.each_ref().map(|sorted| sorted.centred_ranks(weights));
                let product = |a: &[f64], b: &[f64]| mean(weights, |case| a[case] * b[case]);
                Tally::Numbers(NumberTally {
                    squared_error: mean(weights, |case| (truth[case] - predicted[case]).powi(2)),
                    absolute_error: mean(weights, |case| (truth[case] - predicted[case]).abs()),
                    variance: if variance > 0.0 { variance } else { f64::NAN },
                    spearman: product(&a, &b) / (product(&a, &a) * product(&b, &b)).sqrt(),
                })
            }
        })
    }
}

fn mean(weights: &[f64], term: impl Fn(usize) -> f64) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for (case, weight) in weights.iter().enumerate() {
        sum += weight * term(case);
        total += weight;
    }
    sum / total
}

impl ClassTally {
    pub fn hits(&self, class: usize) -> f64 {
        self.confusion[class * self.classes + class]
    }

    pub fn size(&self, class: usize) -> f64 {
        self.confusion[class * self.classes..][..self.classes].iter().sum()
    }

    pub fn calls(&self, class: usize) -> f64 {
        self.confusion[class..].iter().step_by(self.classes).sum()
    }

    fn cases(&self) -> f64 {
        self.confusion.iter().sum()
    }

    pub fn correct(&self) -> (f64, f64) {
        ((0..self.classes).map(|class| self.hits(class)).sum(), self.cases())
    }

    /// 0 for a class that is never predicted, or ignoring a class would raise the average.
    pub fn precision(&self, class: usize) -> f64 {
        self.hits(class) / self.calls(class).max(1.0)
    }

    pub fn recall(&self, class: usize) -> f64 {
        self.hits(class) / self.size(class)
    }

    pub fn f1(&self, class: usize) -> f64 {
        2.0 * self.hits(class) / (self.size(class) + self.calls(class))
    }

    pub fn auc(&self, class: usize) -> f64 {
        self.separations[class].auc()
    }

    /// Over the classes of the whole sample. A draw that lacks one would measure something else.
    pub fn mean(&self, of: fn(&Self, usize) -> f64) -> f64 {
        if self.present.len() < 2 || self.present.iter().any(|&class| self.size(class) == 0.0) {
            return f64::NAN;
        }
        self.present.iter().map(|&class| of(self, class)).sum::<f64>() / self.present.len() as f64
    }

    pub fn weighted_mean(&self, of: fn(&Self, usize) -> f64) -> f64 {
        let drawn = (0..self.classes).filter(|&class| self.size(class) > 0.0);
        drawn.map(|class| self.size(class) * of(self, class)).sum::<f64>() / self.cases()
    }

    /// Hand and Till's mean over the pairs of classes, each in both directions.
    pub fn pairwise_auc(&self) -> f64 {
        let (present, count) = (&self.present, self.present.len());
        let one_way = |a: usize, b: usize| self.separations[present[a]].auc_against(present[b]);
        let sum: f64 = pairs(count).map(|(a, b)| one_way(a, b) + one_way(b, a)).sum();
        sum / (count * (count - 1)) as f64
    }

    pub fn quadratic_kappa(&self) -> f64 {
        let (mut observed, mut by_chance) = (0.0, 0.0);
        for (cell, count) in self.confusion.iter().enumerate() {
            let (truth, predicted) = (cell / self.classes, cell % self.classes);
            let cost = truth.abs_diff(predicted).pow(2) as f64;
            observed += cost * count;
            by_chance += cost * self.size(truth) * self.calls(predicted);
        }
        1.0 - observed * self.cases() / by_chance
    }
}
