//! The fitted form of linear, logistic and Cox regression, and what their fitting shares.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Coefficient, Score};
use crate::learn::cholesky::Cholesky;
use crate::learn::family::{sigmoid, softmax};
use crate::learn::regression::Regression;
use crate::learn::standardised::Standardised;
use crate::learn::vectors::{combine, dot, gram, spread, transpose};
use crate::learn::{Outcome, Training};
use crate::stats::{Estimate, Test, Z_95};

/// A case with a smaller share of its own is a combination of the earlier ones.
const DEPENDENT: f64 = 1e-11;
/// A note names at most this many features.
const MOST_NAMED: usize = 5;

pub(super) const PENALISED: &str = "the ridge penalty shrinks the coefficients toward zero, so \
    their intervals and p-values are approximate Bayesian ones, with the penalty as the prior, and \
    not those of an ordinary regression";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LinearFit {
    /// Whether the equations give log odds.
    is_logistic: bool,
    means: Vec<f64>,
    /// With several classes, one for each but the first, which they are measured against.
    equations: Vec<Equation>,
    /// Those of Student's t, for least squares.
    freedom: Option<f64>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Equation {
    class: Option<String>,
    at_means: f64,
    slopes: Vec<f64>,
    /// The standard errors of the intercept and of the slopes. Empty if none is known.
    errors: Vec<Option<f64>>,
}

impl LinearFit {
    /// `freedom` is that of the residuals of least squares.
    pub fn new(
        training: &Training,
        design: &Standardised,
        fit: &Regression,
        freedom: Option<f64>,
    ) -> Self {
        let mut fitted = Self::without_errors(training, design, &fit.coefficients);
        let dispersion = freedom.map_or(1.0, |freedom| fit.deviance / freedom);
        let (moments, count) = (&design.moments, design.columns.len());
        let at_zero = moments.iter().map(|own| -own.mean / own.deviation());
        let intercept: Vec<f64> = [1.0].into_iter().chain(at_zero).collect();
        for (index, equation) in fitted.equations.iter_mut().enumerate() {
            let error = |weights: &[f64]| (fit.variance(index, weights) * dispersion).sqrt();
            let of_slope = |column: usize| {
                let error =
                    || error(&spread(&[1.0], &[column], count)) / moments[column - 1].deviation();
                fit.used.contains(&column).then(error)
            };
            let errors = [Some(error(&intercept))].into_iter().chain((1..count).map(of_slope));
            equation.errors = errors.map(|error| error.filter(|it| it.is_finite())).collect();
        }
        let aliased = (1..count).filter(|column| !fit.used.contains(column));
        let mut names: Vec<_> =
            aliased.map(|at| format!("`{}`", training.rows().names[at - 1])).collect();
        if names.len() > MOST_NAMED {
            let others = names.drain(MOST_NAMED..).count();
            names.push(format!("and {others} more"));
        }
        if !names.is_empty() {
            let names = names.join(", ");
            fitted.notes.push(format!(
                "these features repeat earlier ones, and get no coefficient: {names}"
            ));
        }
        Self { freedom, ..fitted }
    }

    /// For features that outnumber the cases. A fit with a ridge, or of least norm, depends only on
    /// the products between cases, so `fit` gets a few columns that have the same products.
    pub fn wide<E>(
        training: &Training,
        design: &Standardised,
        fit: impl FnOnce(&[&[f64]]) -> Result<Regression, E>,
    ) -> Result<Self, E> {
        let cases = transpose(&design.columns[1..]);
        let (mut factor, mut spanning) = (Cholesky::default(), Vec::new());
        let mut coordinates = Vec::new();
        for (case, products) in gram(&cases).iter().enumerate() {
            let share =
                factor.push(spanning.iter().chain([&case]).map(|&it| products[it]).collect());
            let mut own = factor.last_row().to_vec();
            // A case at the mean of all has no length but rounding error.
            if share > DEPENDENT && products[case] > DEPENDENT {
                spanning.push(case);
            } else {
                factor.remove(spanning.len());
                own.pop();
            }
            own.resize(cases.len(), 0.0);
            coordinates.push(own);
        }
        let few = transpose(&coordinates);
        let few = [&design.columns[0]].into_iter().chain(&few[..spanning.len()]);
        let widen = |mut own: Vec<f64>| {
            factor.solve_upper(&mut own[1..]);
            let vectors = spanning.iter().map(|&case| &cases[case][..]);
            [vec![own[0]], combine(design.moments.len(), vectors, &own[1..])].concat()
        };
        let narrow = fit(&few.map(Vec::as_slice).collect::<Vec<_>>())?.coefficients;
        let coefficients: Vec<_> = narrow.into_iter().map(widen).collect();
        let mut fitted = Self::without_errors(training, design, &coefficients);
        fitted.notes.push(format!(
            "{} features are too many for standard errors from {} training cases: select fewer",
            design.moments.len(),
            cases.len()
        ));
        Ok(fitted)
    }

    fn without_errors(
        training: &Training,
        design: &Standardised,
        coefficients: &[Vec<f64>],
    ) -> Self {
        let classes = match training.outcome() {
            Outcome::Classes(classes) => Some(&classes.names),
            _ => None,
        };
        let equation = |(index, own): (usize, &Vec<f64>)| Equation {
            class: classes.filter(|names| names.len() > 2).map(|names| names[index + 1].clone()),
            at_means: own[0],
            slopes: design.slopes(own),
            errors: Vec::new(),
        };
        Self {
            is_logistic: classes.is_some(),
            means: design.moments.iter().map(|moments| moments.mean).collect(),
            equations: coefficients.iter().enumerate().map(equation).collect(),
            freedom: None,
            notes: Vec::new(),
        }
    }
}

impl Score for LinearFit {
    fn score(&self, features: &[f64]) -> Vec<f64> {
        let centred: Vec<f64> =
            features.iter().zip(&self.means).map(|(x, mean)| x - mean).collect();
        let links = self.equations.iter().map(|it| it.at_means + dot(&centred, &it.slopes));
        match (self.is_logistic, self.equations.len()) {
            (false, _) => links.collect(),
            (true, 1) => links.map(sigmoid).collect(),
            (true, _) => {
                let mut links: Vec<f64> = [0.0].into_iter().chain(links).collect();
                softmax(&mut links);
                links
            }
        }
    }

    fn coefficients(&self, features: &[String]) -> Option<Vec<Coefficient>> {
        let student = self.freedom.and_then(|freedom| StudentsT::new(0.0, 1.0, freedom).ok());
        let reach = student.map_or(Z_95, |student| student.inverse_cdf(0.975));
        let mut table = Vec::new();
        for Equation { class, at_means, slopes, errors } in &self.equations {
            let intercept = (Coefficient::INTERCEPT, at_means - dot(&self.means, slopes));
            let terms = features.iter().map(String::as_str).zip(slopes.iter().copied());
            for (index, (term, value)) in [intercept].into_iter().chain(terms).enumerate() {
                let error = errors.get(index).copied().flatten().unwrap_or(f64::NAN);
                let (low, high, ratio) =
                    (value - reach * error, value + reach * error, value / error);
                let estimate = Estimate { value, low, high };
                table.push(Coefficient {
                    class: class.clone(),
                    term: term.to_owned(),
                    estimate,
                    standard_error: error,
                    p: self.freedom.map_or(Test::normal(ratio), |it| Test::student(ratio, it)).p,
                    odds_ratio: self.is_logistic.then_some(estimate.exp()),
                    hazard_ratio: None,
                });
            }
        }
        Some(table)
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
