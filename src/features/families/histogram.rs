//! Statistics of the grey levels.

use super::table::{Feature, Part};
use crate::features::measure::{Distribution, Guard, Intensity};
use crate::features::subject::Subject;

pub fn compute(subject: &Subject, parts: &[Part]) -> Vec<f64> {
    let counts = &subject.levels().histogram;
    let (raw, levels) = (Intensity::of_histogram(counts), Distribution::of_histogram(counts));
    let highest = counts.len() - 1;
    // Of equally common levels, the one nearest to the mean, and then the lower.
    let off = |level: usize| (level as f64 - raw.mean).abs();
    let mode =
        (1..=highest).min_by(|&a, &b| counts[b].cmp(&counts[a]).then(off(a).total_cmp(&off(b))));
    let gradient = |level: usize| {
        let (before, after) = ((level - 1).max(1), (level + 1).min(highest));
        let change = f64::from(counts[after]) - f64::from(counts[before]);
        Gradient { slope: change / (after - before) as f64, level: level as f64 }
    };
    let steepest = |sign: f64| {
        let gradients = (1..=highest).filter(|_| highest > 1).map(gradient);
        let first = gradients
            .reduce(|best, next| if sign * next.slope > sign * best.slope { next } else { best });
        first.unwrap_or(Gradient { slope: f64::NAN, level: f64::NAN })
    };
    let summary = Summary {
        median_deviation: levels.mean_of(|level| (level - raw.median).abs()),
        mode: mode.map_or(f64::NAN, |level| level as f64),
        rise: steepest(1.0),
        fall: steepest(-1.0),
        guard: subject.guard(),
        raw,
        levels,
    };
    parts[0].evaluate(FEATURES, &summary)
}

pub struct Summary {
    raw: Intensity,
    levels: Distribution,
    median_deviation: f64,
    mode: f64,
    /// The greatest gradient of the histogram, at the lowest level that has it.
    rise: Gradient,
    fall: Gradient,
    guard: Guard,
}

struct Gradient {
    slope: f64,
    level: f64,
}

#[rustfmt::skip]
pub const FEATURES: &[Feature<Summary>] = &[
    ("mean", "X6K6", "", "Mean", |s| s.raw.mean),
    ("var", "CH89", "", "Variance", |s| s.raw.variance),
    ("skew", "88K1", "", "Skewness", |s| s.raw.skewness()),
    ("kurt", "C3I7", "", "(Excess) kurtosis", |s| s.raw.kurtosis(3.0)),
    ("median", "WIFQ", "", "Median", |s| s.raw.median),
    ("min", "1PR8", "", "Minimum", |s| s.raw.minimum),
    ("p10", "GPMT", "", "10th percentile", |s| s.raw.p10),
    ("p90", "OZ0C", "", "90th percentile", |s| s.raw.p90),
    ("max", "3NCY", "", "Maximum", |s| s.raw.maximum),
    ("iqr", "WR0O", "", "Interquartile range", |s| s.raw.p75 - s.raw.p25),
    ("range", "5Z3W", "", "Range", |s| s.raw.maximum - s.raw.minimum),
    ("mad", "D2ZX", "", "Mean absolute deviation", |s| s.raw.mean_deviation),
    ("rmad", "WRZB", "", "Robust mean absolute deviation", |s| s.raw.robust_deviation),
    ("medad", "4RNL", "", "Median absolute deviation", |s| s.median_deviation),
    ("cov", "CWYJ", "", "Coefficient of variation", |s| s.raw.variation()),
    ("qcod", "SLWD", "", "Quartile coefficient of dispersion", |s| s.raw.quartile_dispersion()),
    ("mode", "AMMC", "", "Mode", |s| s.mode),
    ("entropy", "TLU2", "", "Entropy", |s| s.guard.entropy(s.levels.probabilities())),
    ("uniformity", "BJ5W", "", "Uniformity", |s| s.levels.uniformity()),
    ("max_grad", "12CE", "", "Maximum histogram gradient", |s| s.rise.slope),
    ("max_grad_g", "8E6O", "", "Maximum histogram gradient intensity", |s| s.rise.level),
    ("min_grad", "VQB3", "", "Minimum histogram gradient", |s| s.fall.slope),
    ("min_grad_g", "RHQZ", "", "Minimum histogram gradient intensity", |s| s.fall.level),
];
