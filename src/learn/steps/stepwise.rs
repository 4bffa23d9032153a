//! Backward elimination by Akaike's criterion.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::{Columnwise, Weight};
use super::{Context, FitStep, PUT_IN_ORDER, SEPARATE};
use crate::learn::cholesky::Cholesky;
use crate::learn::family::sigmoid;
use crate::learn::regression::{Regression, independent_columns};
use crate::learn::risk_sets::{RiskSets, Ties};
use crate::learn::standardised::Standardised;
use crate::learn::vectors::{combine, gram, product, spread};
use crate::learn::{Error, Family, Mark, Training};
use crate::parallel::in_order;
use crate::stats::Moments;

/// Under separation the time grows with the fourth power of the features.
const MOST_FEATURES: usize = 200;
/// No floor spares Cox's model a refit, so the same holds without separation.
const MOST_FOR_COX: usize = 100;
/// What a floor under a criterion may be out by, since fits stop short of their optimum.
const SLACK: f64 = 1e-3;
/// Least squares that leaves no more than this share of the scatter is exact.
const EXACT: f64 = 1e-20;

/// R's `step`, of `glm` for two classes, `lm` for a number and `coxph` for a time to an event.
/// Columns named `NAME=LEVEL` with the same `NAME` are dropped together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stepwise {}

impl FitStep for Stepwise {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<Weight>;

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let family = Family::of(training.outcome(), None, "stepwise")?;
        if family == Family::Multinomial {
            return Err(training.wrong_outcome("stepwise", "use `lasso`, or `derive` two classes"));
        }
        let (names, cases) = (&training.rows().names, training.cases());
        let most = if family == Family::Cox { MOST_FOR_COX } else { MOST_FEATURES };
        let most = most.min(cases.saturating_sub(2));
        if names.len() > most {
            let cause = format!(
                "can start from at most {most} features with {cases} training cases, not {}: put \
                 `lasso` or a filter before it",
                names.len()
            );
            return Err(Error::Method { method: "stepwise", cause });
        }
        let design = Standardised::of(&training.complete_columns("stepwise")?);
        let risk_sets = training
            .outcome()
            .follow_up("stepwise")
            .ok()
            .map(|cases| RiskSets::of(cases, Ties::Efron));
        let search = Search {
            columns: design.slices(),
            targets: training.outcome().targets(),
            family,
            risk_sets,
        };
        let mut terms = IndexMap::<&str, Vec<usize>>::new();
        for (name, column) in names.iter().zip(1..) {
            terms.entry(name.split_once('=').map_or(name, |it| it.0)).or_default().push(column);
        }
        let mut model = search.fit((0..=names.len()).collect())?;
        let flaw = if family == Family::Cox { PUT_IN_ORDER } else { SEPARATE };
        context.trace.notes.extend(model.fit.is_separated.then(|| {
            format!(
                "the features {flaw}, wholly or in part, so the order of dropping and the weights \
                 rest on where the fits were cut short: start from fewer features"
            )
        }));
        let mut marks = vec![Mark::new("aic", "", 0.0, model.aic)];
        while let Some((term, smaller)) =
            search.best_drop(&model, &terms.values().collect::<Vec<_>>())?
        {
            let (name, _) = terms.shift_remove_index(term).expect("a term that is left");
            marks.push(Mark::new("aic", "", marks.len() as f64, smaller.aic).labelled(name));
            model = smaller;
        }
        context.trace.plot(|| marks);
        let slopes =
            design.slopes(&spread(&model.fit.coefficients[0], &model.columns, names.len() + 1));
        let kept =
            model.columns[1..].iter().map(|at| (names[at - 1].clone(), Weight(slopes[at - 1])));
        Ok(Columnwise(kept.collect()))
    }
}

struct Search<'a> {
    columns: Vec<&'a [f64]>,
    targets: Vec<f64>,
    family: Family,
    risk_sets: Option<Arc<RiskSets>>,
}

struct Candidate {
    columns: Vec<usize>,
    fit: Regression,
    aic: f64,
}

impl Search<'_> {
    fn values(&self, columns: &[usize]) -> Vec<&[f64]> {
        columns.iter().map(|&column| self.columns[column]).collect()
    }

    fn fit(&self, columns: Vec<usize>) -> Result<Candidate, Error> {
        let values = self.values(&columns);
        let fit = match (&self.risk_sets, self.family) {
            (Some(sets), _) => Regression::cox(&values, sets, 0.0)?,
            (_, Family::LeastSquares) => Regression::least_squares(&values, &self.targets),
            _ => Regression::logistic(&values, &self.targets),
        };
        Ok(Candidate { columns, aic: self.aic(fit.deviance, fit.used.len()), fit })
    }

    fn aic(&self, deviance: f64, parameters: usize) -> f64 {
        let misfit = if self.family == Family::LeastSquares {
            let Moments { count, squares, .. } = Moments::of(&self.targets);
            count * (deviance.max(EXACT * squares) / count).ln()
        } else {
            deviance
        };
        misfit + 2.0 * parameters as f64
    }

    /// The term to drop and the model without it, unless no drop lowers the criterion.
    fn best_drop(
        &self,
        model: &Candidate,
        terms: &[&Vec<usize>],
    ) -> Result<Option<(usize, Candidate)>, Error> {
        let without = |term: usize| -> Vec<usize> {
            model.columns.iter().copied().filter(|column| !terms[term].contains(column)).collect()
        };
        let refit = |term: usize| self.fit(without(term)).map(|fit| (term, fit));
        let rank = |columns: &[usize]| independent_columns(&self.values(columns)).len();
        let full_rank = rank(&model.columns);
        // As in R, the last term that adds nothing goes first.
        if full_rank < model.columns.len()
            && let Some(term) = (0..terms.len()).rfind(|&term| rank(&without(term)) == full_rank)
        {
            return refit(term).map(Some);
        }
        let floors = self.deviance_floors(model);
        let floor = |term: &&Vec<usize>| {
            let own = model.columns.iter().zip(&floors).filter(|(column, _)| term.contains(column));
            let deviance = own.map(|(_, &floor)| floor).fold(0.0, f64::max);
            self.aic(deviance, model.fit.used.len().saturating_sub(term.len())) - SLACK
        };
        let floors: Vec<f64> = terms.iter().map(floor).collect();
        let Some(likeliest) = (0..terms.len()).min_by(|&a, &b| floors[a].total_cmp(&floors[b]))
        else {
            return Ok(None);
        };
        let likeliest = refit(likeliest)?;
        let bar = likeliest.1.aic.min(model.aic);
        let rivals =
            (0..terms.len()).into_par_iter().filter(|&it| it != likeliest.0 && floors[it] <= bar);
        let mut fits = in_order(rivals.map(refit))?;
        fits.push(likeliest);
        let best = fits.into_iter().min_by(|a, b| a.1.aic.total_cmp(&b.1.aic).then(a.0.cmp(&b.0)));
        Ok(best.filter(|(_, smaller)| smaller.aic < model.aic))
    }

    /// For each column, a value that the deviance without it cannot be below. That spares most refits.
    fn deviance_floors(&self, model: &Candidate) -> Vec<f64> {
        let (Candidate { fit, .. }, count) = (model, model.columns.len());
        if self.family == Family::Cox || fit.is_separated || fit.used.len() < count {
            return vec![0.0; count];
        }
        let (coefficients, values) = (&fit.coefficients[0], self.values(&model.columns));
        let unit = |column: usize| spread(&[1.0], &[column], count);
        if self.family == Family::LeastSquares {
            let rise = |at: usize| coefficients[at].powi(2) / fit.variance(0, &unit(at));
            return (0..count).map(|at| fit.deviance + rise(at)).collect();
        }
        // By duality, a logistic deviance is at least twice the entropy of any probabilities whose
        // residuals are orthogonal to the columns. Any part of a Newton step toward the smaller
        // model gives such, if it is taken in probabilities and stays between 0 and 1.
        let links = combine(self.targets.len(), values.iter().copied(), coefficients);
        let shares: Vec<f64> = links.into_iter().map(sigmoid).collect();
        let roots: Vec<f64> = shares.iter().map(|p| (p * (1.0 - p)).sqrt()).collect();
        let weighted: Vec<_> = values.iter().map(|column| product(column, &roots)).collect();
        let information = Cholesky::of(gram(&weighted));
        let floor = |at: usize| {
            let direction = information.solve(&unit(at));
            let change = combine(shares.len(), values.iter().copied(), &direction);
            let whole = -coefficients[at] / direction[at];
            let reach =
                |(p, change): (&f64, &f64)| (whole * change * p).max(whole * change * (p - 1.0));
            let step = whole / shares.iter().zip(&change).map(reach).fold(1.0, f64::max);
            let moved =
                shares.iter().zip(&change).map(|(p, change)| p + step * change * p * (1.0 - p));
            let surprise = |p: f64| if p > 0.0 { -p * p.ln() } else { 0.0 };
            2.0 * moved.map(|p| surprise(p) + surprise(1.0 - p)).sum::<f64>()
        };
        (0..count).map(floor).collect()
    }
}
