//! The location and scale of each batch in each feature, as `sva::ComBat` estimates them (Johnson,
//! Li and Rabinovic, 2007).

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cholesky::Cholesky;
use super::rows::is_measured;
use super::vectors::{add_scaled, dot};
use crate::stats::Moments;

/// Less than this share of a sum of squares is rounding.
const NOTHING_LEFT: f64 = 1e-10;
/// sva's.
const CONVERGED: f64 = 1e-4;
const MOST_ITERATIONS: usize = 1000;

pub struct Design {
    /// The rows of each batch.
    pub batches: Vec<Vec<usize>>,
    /// Column by column.
    pub covariates: Vec<Vec<f64>>,
    pub reference: Option<usize>,
    pub mean_only: bool,
}

/// A feature is `mean`, plus the covariates' part, plus `deviation` times a standard value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    mean: f64,
    slopes: Vec<f64>,
    deviation: f64,
    /// Of each batch.
    pub effects: Vec<Effect>,
}

/// The mean and the variance of a batch's standard values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    location: f64,
    variance: f64,
}

impl Adjustment {
    /// What the value in `row` would be without batches and noise.
    fn expected(&self, covariates: &[Vec<f64>], row: usize) -> f64 {
        self.mean
            + self.slopes.iter().zip(covariates).map(|(slope, it)| slope * it[row]).sum::<f64>()
    }

    /// Of the values in `rows` that are not missing.
    fn standard(&self, column: &[f64], covariates: &[Vec<f64>], rows: &[usize]) -> Moments {
        let rows = rows.iter().filter(|&&row| is_measured(column[row]));
        let standard =
            |&row: &usize| (column[row] - self.expected(covariates, row)) / self.deviation;
        Moments::of(&Vec::from_iter(rows.map(standard)))
    }

    /// The effect of a batch by its own rows and this feature alone, unless they do not vary.
    pub fn estimate(
        &self,
        column: &[f64],
        covariates: &[Vec<f64>],
        rows: &[usize],
        mean_only: bool,
    ) -> Option<Effect> {
        let standard = self.standard(column, covariates, rows);
        let variance = if mean_only { 1.0 } else { standard.sample_variance() };
        (varies(column, rows) && variance > 0.0)
            .then_some(Effect { location: standard.mean, variance })
    }

    /// Takes `effect` out of `rows`. A missing value stays so.
    pub fn remove(
        &self,
        effect: Effect,
        column: &mut [f64],
        covariates: &[Vec<f64>],
        rows: &[usize],
    ) {
        for &row in rows {
            if is_measured(column[row]) {
                let expected = self.expected(covariates, row);
                let own = column[row] - expected - self.deviation * effect.location;
                column[row] = expected + own / effect.variance.sqrt();
            }
        }
    }
}

impl Design {
    /// The first covariate that the batches and the covariates before it explain in full.
    pub fn confounded(&self) -> Option<usize> {
        Regression::of(self, self.batches.clone()).err()
    }

    /// A column has none if a batch holds fewer than two different values of it, or if the
    /// covariates explain it in full.
    pub fn adjustments(&self, columns: &[&[f64]]) -> Vec<Option<Adjustment>> {
        let whole = Regression::of(self, self.batches.clone());
        let has_gaps = |column: &[f64]| !column.iter().all(|&value| is_measured(value));
        let fit = |column: &&[f64]| {
            let is_fit = |rows: &Vec<usize>| match rows[..] {
                [only] => is_measured(column[only]),
                _ => varies(column, rows),
            };
            self.batches.iter().all(is_fit).then_some(())?;
            if !has_gaps(column) {
                return whole.as_ref().ok()?.fit(self, column);
            }
            let present = |rows: &Vec<usize>| {
                rows.iter().copied().filter(|&row| is_measured(column[row])).collect()
            };
            Regression::of(self, self.batches.iter().map(present).collect()).ok()?.fit(self, column)
        };
        let fits: Vec<_> = columns.par_iter().map(fit).collect();
        // sva divides by n, but by n - 1 once any value of any feature is missing.
        let lost = fits.iter().zip(columns).any(|(fit, column)| fit.is_some() && has_gaps(column));
        let scaled = |(adjustment, residuals): (Adjustment, Moments)| Adjustment {
            deviation: (residuals.squares / (residuals.count - f64::from(lost))).sqrt(),
            ..adjustment
        };
        let mut adjustments = Vec::from_iter(fits.into_iter().map(|fit| fit.map(scaled)));
        for rows in &self.batches {
            let standard = |(it, column): (&Option<Adjustment>, &&[f64])| {
                Some(it.as_ref()?.standard(column, &self.covariates, rows))
            };
            let moments: Vec<_> =
                adjustments.par_iter().zip(columns).filter_map(standard).collect();
            let effects = shrunk(&moments, self.mean_only);
            adjustments
                .iter_mut()
                .flatten()
                .zip(effects)
                .for_each(|(it, own)| it.effects.push(own));
        }
        adjustments
    }
}

fn varies(column: &[f64], rows: &[usize]) -> bool {
    let values = rows.iter().map(|&row| column[row]).filter(|&value| is_measured(value));
    Moments::of(&Vec::from_iter(values)).varies()
}

/// Least squares with an intercept for each batch, which centring within the batches takes care of.
struct Regression {
    batches: Vec<Vec<usize>>,
    covariates: Vec<Centred>,
    factor: Cholesky,
}

struct Centred {
    /// Of each batch.
    means: Vec<f64>,
    /// Batch after batch.
    values: Vec<f64>,
}

impl Centred {
    fn of(column: &[f64], batches: &[Vec<usize>]) -> Self {
        let (mut means, mut values) = (Vec::new(), Vec::with_capacity(column.len()));
        for rows in batches {
            let own = Vec::from_iter(rows.iter().map(|&row| column[row]));
            let mean = Moments::of(&own).mean;
            values.extend(own.iter().map(|value| value - mean));
            means.push(mean);
        }
        Self { means, values }
    }
}

impl Regression {
    /// The error is the first covariate that adds nothing.
    fn of(design: &Design, batches: Vec<Vec<usize>>) -> Result<Self, usize> {
        let covariates =
            Vec::from_iter(design.covariates.iter().map(|it| Centred::of(it, &batches)));
        let mut factor = Cholesky::default();
        for (at, own) in covariates.iter().enumerate() {
            let row =
                Vec::from_iter(covariates[..=at].iter().map(|it| dot(&it.values, &own.values)));
            let left = row[at] * factor.push(row);
            if left <= NOTHING_LEFT * Moments::of(&design.covariates[at]).squares {
                return Err(at);
            }
        }
        Ok(Self { batches, covariates, factor })
    }

    /// With the residuals that the deviation is to come from, unless there are none to speak of.
    fn fit(&self, design: &Design, column: &[f64]) -> Option<(Adjustment, Moments)> {
        let Centred { mut means, mut values } = Centred::of(column, &self.batches);
        let pooled = match design.reference {
            Some(at) => {
                let start: usize = self.batches[..at].iter().map(Vec::len).sum();
                start..start + self.batches[at].len()
            }
            None => 0..values.len(),
        };
        let before = Moments::of(&values[pooled.clone()]).squares;
        let products = Vec::from_iter(self.covariates.iter().map(|it| dot(&it.values, &values)));
        let slopes = self.factor.solve(&products);
        for (covariate, slope) in self.covariates.iter().zip(&slopes) {
            add_scaled(&mut values, -slope, &covariate.values);
            add_scaled(&mut means, -slope, &covariate.means);
        }
        let shares = design.batches.iter().map(|rows| rows.len() as f64 / column.len() as f64);
        let mean = match design.reference {
            Some(at) => means[at],
            None => means.iter().zip(shares).map(|(mean, share)| mean * share).sum(),
        };
        let residuals = Moments::of(&values[pooled]);
        let adjustment = Adjustment { mean, slopes, deviation: f64::NAN, effects: Vec::new() };
        (residuals.squares > NOTHING_LEFT * before).then_some((adjustment, residuals))
    }
}

/// One batch's effect on each feature, drawn toward what it does to them all: a normal prior for
/// the location, and an inverse gamma one for the variance. A single feature has no prior.
fn shrunk(features: &[Moments], mean_only: bool) -> Vec<Effect> {
    let own = |it: &Moments| Effect {
        location: it.mean,
        variance: if mean_only { 1.0 } else { it.sample_variance().max(f64::MIN_POSITIVE) },
    };
    let mut effects = Vec::from_iter(features.iter().map(own));
    if features.len() < 2 {
        return effects;
    }
    let prior = |of: fn(&Effect) -> f64| {
        let moments = Moments::of(&Vec::from_iter(effects.iter().map(of)));
        (moments.mean, moments.sample_variance())
    };
    let ((centre, spread), (usual, scatter)) = (prior(|it| it.location), prior(|it| it.variance));
    let location = |own: f64, count: f64, variance: f64| {
        (spread * count * own + variance * centre) / (spread * count + variance)
    };
    if mean_only {
        // sva weighs a batch's mean as one case here, whatever its size.
        effects.iter_mut().for_each(|it| it.location = location(it.location, 1.0, 1.0));
        return effects;
    }
    for _ in 0..MOST_ITERATIONS {
        let mut change = 0.0_f64;
        for (old, &Moments { count, mean, squares }) in effects.iter_mut().zip(features) {
            let location = location(mean, count, old.variance);
            let squares = squares + count * (mean - location).powi(2);
            // The posterior mean, in a form that holds where all features have one variance.
            let variance = ((squares / 2.0 + usual) * scatter + usual.powi(3))
                / ((count / 2.0 + 1.0) * scatter + usual.powi(2));
            // As in sva, the change of a negative location does not count.
            change = change
                .max((location - old.location).abs() / old.location)
                .max((variance - old.variance).abs() / old.variance);
            *old = Effect { location, variance };
        }
        if change <= CONVERGED {
            break;
        }
    }
    effects
}
