//! What the steps that choose a point on a path share.

use super::columnwise::{Columnwise, Weight};
use super::{Context, choice, verdict};
use crate::bounded::Count;
use crate::learn::folds::inner_folds;
use crate::learn::path::{CrossValidatedPath, Rule};
use crate::learn::{Error, Mark, Training};

const LEAST_FOLDS: usize = 3;

pub(super) type Folds = Count<LEAST_FOLDS, 1000>;

/// Keeps the features in use at the point that `rule` takes, with their coefficients as weights.
pub(super) fn keep_chosen(
    training: &Training,
    context: &mut Context,
    method: &'static str,
    (folds, rule): (Folds, Rule),
    fit: &dyn Fn(&[usize]) -> Result<CrossValidatedPath, Error>,
) -> Result<Columnwise<Weight>, Error> {
    let path = fit(&inner_folds(training, folds.get(), LEAST_FOLDS, method, context.seed)?)?;
    let (chosen, names) = (path.chosen(rule), &training.rows().names);
    let kept = path.points[chosen].weights();
    context.trace.plot(|| marks(&path, chosen, names));
    if kept.is_empty() {
        let note = "cross-validation prefers no feature at all, so none is kept";
        context.trace.notes.push(note.to_owned());
    }
    Ok(Columnwise(kept.iter().map(|&(column, it)| (names[column].clone(), Weight(it))).collect()))
}

fn marks(path: &CrossValidatedPath, chosen: usize, names: &[String]) -> Vec<Mark> {
    let weights: Vec<_> = path.points.iter().map(|point| point.weights()).collect();
    let weight = |index: usize, column: usize| {
        let found = weights.get(index)?.binary_search_by_key(&column, |it| it.0);
        found.ok().map(|place| weights[index][place].1)
    };
    let mut marks = Vec::new();
    for (index, point) in path.points.iter().enumerate() {
        let label = choice(index == chosen);
        let (loss, error) = (path.losses[index], path.standard_errors[index]);
        marks.push(
            Mark::new("loss", "", point.at, loss)
                .between(loss - error, loss + error)
                .labelled(label),
        );
        marks.push(Mark::new("size", "", point.at, weights[index].len() as f64).labelled(label));
        // A curve leaves zero and returns to it at the points beside those where it is in use.
        let around = weights[index.saturating_sub(1)..].iter().take(if index == 0 { 2 } else { 3 });
        let mut columns: Vec<usize> = around.flatten().map(|&(column, _)| column).collect();
        columns.sort_unstable();
        columns.dedup();
        marks.extend(columns.into_iter().map(|column| {
            Mark::new("path", &names[column], point.at, weight(index, column).unwrap_or(0.0))
                .labelled(verdict(weight(chosen, column).is_some()))
        }));
    }
    marks
}
