//! How far the batches go with the outcome, or with a feature.

use super::{Combat, failure};
use crate::learn::rows::is_measured;
use crate::learn::{Error, Outcome};
use crate::stats::{Moments, Test, martingale_residuals};

/// From this share of the outcome's variance, batches are said to go with the outcome, if their
/// p-value is below the level too.
const CONFOUNDING: f64 = 0.05;
const LEVEL: f64 = 0.05;
/// A greater share is all of the variance, but for rounding.
const NEARLY_ALL: f64 = 1.0 - 1e-9;

/// Refuses batches of `column` that give the outcome away, and remarks on those that go with it.
pub(super) fn check_outcome(
    column: &str,
    outcome: &Outcome,
    batches: &[Vec<usize>],
) -> Result<Option<String>, Error> {
    let targets = match outcome {
        Outcome::Classes(classes) => {
            let indicator = |class| classes.of.iter().map(|&own| f64::from(own == class)).collect();
            (0..classes.names.len()).map(indicator).collect::<Vec<Vec<f64>>>()
        }
        Outcome::Numbers(numbers) => vec![numbers.clone()],
        Outcome::Survival(cases) => vec![martingale_residuals(cases)],
    };
    let shares = Vec::from_iter(targets.iter().map(|it| batch_share(it, batches)));
    let is_given_away = match outcome {
        Outcome::Survival(cases) => {
            let events = Vec::from_iter(cases.iter().map(|case| f64::from(case.event)));
            batch_share(&events, batches) > NEARLY_ALL
        }
        _ => shares.iter().all(|&share| share > NEARLY_ALL),
    };
    if is_given_away {
        return Err(failure(format!(
            "finds that each batch of `{column}` has a single outcome in the training cases, so the two cannot \
             be told apart: add cases, or do without `combat`"
        )));
    }
    // Many small batches explain much by chance.
    let (between, all) = ((batches.len() - 1) as f64, (outcome.cases() - 1) as f64);
    let explained = all * shares.into_iter().fold(0.0, f64::max);
    let share = (explained - between) / (all - between);
    Ok((share >= CONFOUNDING && Test::chi_squared(explained, between).p < LEVEL).then(|| {
        let (percent, consequence) = (100.0 * share, Combat::CONFOUNDED);
        format!("`{column}` explains {percent:.0}% of the outcome's variance, so {consequence}")
    }))
}

/// The share of a column's variance that lies between the batches.
pub(super) fn batch_share(column: &[f64], batches: &[Vec<usize>]) -> f64 {
    let of = |rows: &Vec<usize>| {
        Vec::from_iter(rows.iter().map(|&row| column[row]).filter(|&value| is_measured(value)))
    };
    let batches = Vec::from_iter(batches.iter().map(of));
    let within: f64 = batches.iter().map(|values| Moments::of(values).squares).sum();
    1.0 - within / Moments::of(&batches.concat()).squares
}
