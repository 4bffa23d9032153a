//! Whether probabilities come true as often as they say. Cases are taken to be independent.

use super::{Estimate, Moments, Test, are_probabilities, by_class, proportion, quantile, root};

/// Scores are kept this far from 0 and 1, which have no log odds.
const MARGIN: f64 = 1e-8;
/// Newton's method ends at a step this small beside the slope, or else gives up.
const LAST_STEP: f64 = 1e-11;
const MOST_STEPS: usize = 200;
/// A loss that rises by no more than this share has not risen.
const ROUNDING: f64 = 1e-10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CalibrationBin {
    pub cases: usize,
    pub mean_score: f64,
    /// The share of positive cases.
    pub observed: Estimate,
}

/// At most `bins` bins of about equal size, from the lowest scores up. Equal scores share a bin.
/// Empty unless all scores are probabilities.
pub fn calibration_bins(outcome: &[bool], score: &[f64], bins: usize) -> Vec<CalibrationBin> {
    binned(outcome, score, &breaks(score, bins))
}

/// The Hosmer-Lemeshow test, usually of 10 `bins`. Equal breaks are merged, and the degrees of
/// freedom are the occupied bins less two.
pub fn hosmer_lemeshow(outcome: &[bool], score: &[f64], bins: usize) -> Test {
    let mut breaks = breaks(score, bins);
    breaks.dedup();
    let bins = binned(outcome, score, &breaks);
    let misfit = |&CalibrationBin { cases, mean_score, observed }: &CalibrationBin| {
        let squared = cases as f64 * (observed.value - mean_score).powi(2);
        if squared == 0.0 { 0.0 } else { squared / (mean_score * (1.0 - mean_score)) }
    };
    Test::chi_squared(bins.iter().map(misfit).sum(), bins.len() as f64 - 2.0)
}

fn breaks(score: &[f64], bins: usize) -> Vec<f64> {
    let mut sorted = score.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    (0..=bins).map(|bin| quantile(&sorted, (bin as f64 * (1.0 / bins as f64)).min(1.0))).collect()
}

/// Bins hold their upper break, and the first its lower one too.
fn binned(outcome: &[bool], score: &[f64], breaks: &[f64]) -> Vec<CalibrationBin> {
    assert_eq!(outcome.len(), score.len(), "one score for each case");
    if !are_probabilities(score) {
        return Vec::new();
    }
    let inner = breaks.get(1..breaks.len() - 1).unwrap_or_default();
    let mut bins = vec![(0, Vec::new()); inner.len() + 1];
    for (&positive, &score) in outcome.iter().zip(score) {
        let (positives, scores) = &mut bins[inner.partition_point(|&upper| upper < score)];
        *positives += usize::from(positive);
        scores.push(score);
    }
    let occupied = bins.iter().filter(|(_, scores)| !scores.is_empty());
    let bins = occupied.map(|(positives, scores)| CalibrationBin {
        cases: scores.len(),
        mean_score: Moments::of(scores).mean,
        observed: proportion(*positives, scores.len()),
    });
    bins.collect()
}

/// Logistic regressions of the outcome on the log odds of the score, with Wald intervals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// With the slope held at 1. Ideally 0, and below it when scores are too high.
    pub intercept: Estimate,
    /// Ideally 1, and below it when scores are too extreme. Undefined when the scores of the two
    /// classes do not overlap.
    pub slope: Estimate,
}

pub fn calibration(outcome: &[bool], score: &[f64]) -> Calibration {
    let log_odds = score.iter().map(|it| it.clamp(MARGIN, 1.0 - MARGIN));
    let log_odds: Vec<f64> = log_odds.map(|it| (it / (1.0 - it)).ln()).collect();
    let [negatives, positives] = by_class(outcome, &log_odds);
    if negatives.is_empty() || positives.is_empty() || !are_probabilities(score) {
        return Calibration { intercept: Estimate::UNDEFINED, slope: Estimate::UNDEFINED };
    }
    let fit = |intercept| Fit::at(outcome, &log_odds, [intercept, 1.0]);
    let intercept = root(-50.0, 50.0, |intercept| -fit(intercept).gradient[0]);
    let exceeds = |some: &[f64], others: &[f64]| {
        let least = others.iter().copied().fold(f64::INFINITY, f64::min);
        some.iter().any(|&value| value > least)
    };
    let overlap = exceeds(&negatives, &positives) && exceeds(&positives, &negatives);
    Calibration {
        intercept: Estimate::normal(intercept, 1.0 / fit(intercept).information[0]),
        slope: if overlap { slope(outcome, &log_odds) } else { Estimate::UNDEFINED },
    }
}

/// By Newton's method, halving a step that lowers the likelihood.
fn slope(outcome: &[bool], log_odds: &[f64]) -> Estimate {
    let moments = Moments::of(log_odds);
    let scale = moments.deviation();
    let standard: Vec<f64> = log_odds.iter().map(|it| (it - moments.mean) / scale).collect();
    let (mut line, mut stride) = ([0.0; 2], 1.0);
    let mut fit = Fit::at(outcome, &standard, line);
    for _ in 0..MOST_STEPS {
        let ([a, b, c], [g, h]) = (fit.information, fit.gradient);
        let determinant = a * c - b * b;
        let step = [(c * g - b * h) / determinant, (a * h - b * g) / determinant];
        if step[0].abs() + step[1].abs() < LAST_STEP * (1.0 + line[1].abs()) {
            return Estimate::normal((line[1] + step[1]) / scale, a / determinant / scale.powi(2));
        }
        let next = [0, 1].map(|term| line[term] + stride * step[term]);
        let trial = Fit::at(outcome, &standard, next);
        if trial.loss <= fit.loss * (1.0 + ROUNDING) {
            (line, fit, stride) = (next, trial, 1.0);
        } else {
            stride /= 2.0;
        }
    }
    Estimate::UNDEFINED
}

/// The likelihood of an intercept and a slope, and its derivatives.
#[derive(Default)]
struct Fit {
    loss: f64,
    gradient: [f64; 2],
    /// The upper triangle.
    information: [f64; 3],
}

impl Fit {
    fn at(outcome: &[bool], values: &[f64], [intercept, slope]: [f64; 2]) -> Self {
        let mut fit = Self::default();
        for (&positive, &x) in outcome.iter().zip(values) {
            let sign = if positive { 1.0 } else { -1.0 };
            let odds_against = (-sign * (intercept + slope * x)).exp();
            let wrong = 1.0 / (1.0 + 1.0 / odds_against);
            let (residual, weight) = (sign * wrong, wrong / (1.0 + odds_against));
            fit.loss += odds_against.ln_1p();
            fit.gradient = [fit.gradient[0] + residual, fit.gradient[1] + residual * x];
            let [a, b, c] = fit.information;
            fit.information = [a + weight, b + weight * x, c + weight * x * x];
        }
        fit
    }
}
