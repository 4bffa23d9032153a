//! Multinomial and Cox regression, and logistic regression with a ridge, by Newton's method.

use std::sync::Arc;

use super::cholesky::Cholesky;
use super::curvatures::Regressor;
use super::predictions::Predictions;
use super::regression::{Regression, independent_columns, keeps_moving};
use super::risk_sets::RiskSets;
use super::vectors::{add_scaled, largest_size, spread};
use super::{Error, Family};

const MOST_STEPS: usize = 2000;
/// Newton's method converges quadratically, so a step that moves no case's link by more than
/// this leaves a far smaller error.
const LAST_CHANGE: f64 = 1e-7;
/// Without a penalty the link may grow for ever, so two relative gains below this end the fit too.
const LAST_GAIN: f64 = 1e-11;
/// Links that still move after a gain this small are unbounded. Under Cox's loss the last step alone
/// does not show it, since tied events keep their curvature and damping then stalls the rest.
const SMALL_GAIN: f64 = 1e-8;
/// Without a penalty the Hessian can be singular to rounding, so its diagonal grows by this share.
const DAMPING: f64 = 1e-11;
/// A plain fit that still gains after so many steps is following an outcome that is nearly separated.
const MOST_PLAIN_STEPS: usize = 200;

impl Regression {
    pub(super) fn of_classes(
        columns: &[&[f64]],
        targets: &[f64],
        family: Family,
        ridge: f64,
    ) -> Result<Self, Error> {
        let used =
            if ridge > 0.0 { (0..columns.len()).collect() } else { independent_columns(columns) };
        let (predictions, intercepts) = Predictions::without_predictors(family, targets.to_vec());
        let remedy = "use `penalty: ridge`, with `c` nearer to 1";
        newton(columns, used, predictions, &intercepts, ridge)
            .ok_or(Error::NoConvergence { method: "logistic", remedy })
    }

    /// The first column gets no coefficient. The deviance is -2 times the log partial likelihood.
    pub(super) fn cox(columns: &[&[f64]], sets: &Arc<RiskSets>, ridge: f64) -> Result<Self, Error> {
        let mut used = Vec::from_iter(0..columns.len());
        if ridge == 0.0 {
            let at_risk = Vec::from_iter(columns.iter().map(|column| sets.at_risk(column)));
            used = independent_columns(&Vec::from_iter(at_risk.iter().map(Vec::as_slice)));
        }
        used.retain(|&column| column > 0);
        let predictions = Predictions::in_risk_sets(sets, columns[0].len());
        let fit = newton(columns, used, predictions, &[0.0], ridge)
            .ok_or(Error::NoConvergence { method: "cox", remedy: "set a `ridge` nearer to 1" })?;
        Ok(Self { deviance: fit.deviance + sets.least_misfit, ..fit })
    }
}

/// Minimises half the deviance plus `ridge` / 2 times the squared coefficients.
fn newton(
    columns: &[&[f64]],
    used: Vec<usize>,
    mut predictions: Predictions,
    intercepts: &[f64],
    ridge: f64,
) -> Option<Regression> {
    let of_link = |link| used.iter().map(move |&at| Regressor { link, values: columns[at] });
    let regressors: Vec<Regressor> = predictions.free_links().flat_map(of_link).collect();
    let start =
        |link: usize| used.iter().map(move |&at| if at == 0 { intercepts[link] } else { 0.0 });
    let mut weights: Vec<f64> = predictions.free_links().flat_map(start).collect();
    let (is_plain, is_cox) = (ridge == 0.0, predictions.intercepts().is_empty());
    let (mut deviance, mut was_flat) = (predictions.deviance(), false);
    let mut settled = None;
    for steps in 1..=MOST_STEPS {
        let mut downhill: Vec<f64> = regressors.iter().map(|it| predictions.pull(it)).collect();
        let mut hessian = predictions.curvatures.products(&regressors, 0);
        add_ridge(&mut downhill, &mut hessian, &weights, &used, intercepts.len(), ridge);
        if is_plain {
            hessian.iter_mut().enumerate().for_each(|(own, row)| row[own] *= 1.0 + DAMPING);
        }
        let information = Cholesky::of(hessian);
        let direction = information.solve(&downhill);
        let change = predictions.change(&regressors, &direction);
        let (step, links) = (predictions.safe_step(1.0, &change), predictions.links.clone());
        add_scaled(&mut weights, step, &direction);
        predictions.advance(step, &change);
        if !weights.iter().all(|weight| weight.is_finite()) {
            break;
        }
        let gain = std::mem::replace(&mut deviance, predictions.deviance()) - deviance;
        let is_flat = is_plain && gain.abs() < LAST_GAIN * (0.1 + deviance);
        if is_plain && is_cox && gain < SMALL_GAIN * (0.1 + deviance) {
            settled.get_or_insert_with(|| predictions.links.clone());
        }
        let is_endless = is_plain && steps == MOST_PLAIN_STEPS;
        if (is_flat && was_flat) || is_endless || largest_size(&change) < LAST_CHANGE {
            let equations = (0..predictions.free_links().len())
                .map(|at| spread(&weights[at * used.len()..], &used, columns.len()));
            let before = settled.as_ref().unwrap_or(&links);
            let is_separated = is_endless || (is_flat && keeps_moving(before, &predictions.links));
            let coefficients = equations.collect();
            // Damping would shrink the standard errors.
            let information = match is_plain && !is_separated {
                true => Cholesky::of(predictions.curvatures.products(&regressors, 0)),
                false => information,
            };
            return Some(Regression { coefficients, used, information, deviance, is_separated });
        }
        was_flat = is_flat;
    }
    None
}

/// Adds the derivatives of the ridge. `weights` has those of the `used` columns for each free link.
///
/// Of several classes, each has coefficients of its own under the ridge, as in scikit-learn. Those
/// add up to zero, so in terms of the gaps to the first class, the ridge spares the gaps' mean.
fn add_ridge(
    downhill: &mut [f64],
    hessian: &mut [Vec<f64>],
    weights: &[f64],
    used: &[usize],
    links: usize,
    ridge: f64,
) {
    let spared = if links > 1 { (links as f64).recip() } else { 0.0 };
    let is_slope = |own: &usize| used[own % used.len()] > 0;
    for own in (0..weights.len()).filter(is_slope) {
        let of_same_column = (own % used.len()..weights.len()).step_by(used.len());
        for other in of_same_column {
            let strength = ridge * (f64::from(own == other) - spared);
            downhill[own] -= strength * weights[other];
            // Rows end at the diagonal.
            if let Some(cell) = hessian[own].get_mut(other) {
                *cell += strength;
            }
        }
    }
}
