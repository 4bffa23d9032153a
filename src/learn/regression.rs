//! Linear and logistic regression as R's `lm` and `glm` fit them.

use super::cholesky::Cholesky;
use super::family::{Family, sigmoid};
use super::vectors::{add_scaled, combine, dot, product, spread};

/// A column is aliased if the earlier ones leave no more than this share of its length.
const ALIASED: f64 = 1e-7;
/// The same for weighted columns, as `glm` has it.
const ALIASED_IF_WEIGHTED: f64 = 1e-11;
/// `glm` stops after so many rounds, or at this relative change of the deviance.
const MOST_ROUNDS: usize = 25;
const LAST_GAIN: f64 = 1e-8;
/// Beyond these log odds, `glm` takes a probability to be the machine's epsilon from 0 or 1.
const SURE: f64 = 30.0;
const MOST_HALVINGS: usize = 60;

/// A fit to columns of which the first is that of the intercept.
pub struct Regression {
    /// For each equation and column. An aliased column has 0.
    pub coefficients: Vec<Vec<f64>>,
    /// The columns that are not aliased.
    pub used: Vec<usize>,
    /// The Hessian of half the deviance: for each equation in turn, the `used` columns.
    pub information: Cholesky,
    /// For least squares, the sum of squared residuals.
    pub deviance: f64,
    /// Whether the likelihood has no maximum, since some classes can be told apart, or some events
    /// put in order, without error.
    pub is_separated: bool,
}

impl Regression {
    pub fn least_squares(columns: &[&[f64]], targets: &[f64]) -> Self {
        Basis::of_unweighted(columns).fit(columns.len(), targets.to_vec())
    }

    /// The rounds and the stopping rule are `glm`'s, since under separation they decide the result.
    /// A round that would raise the deviance is shortened, where `glm` would run away.
    pub fn logistic(columns: &[&[f64]], targets: &[f64]) -> Self {
        let independent = independent_columns(columns);
        let deviance_of = |links: &[f64]| -> f64 {
            let deviance = |(&y, &link)| Family::Logistic.deviance(y, &[as_glm(link)]);
            targets.iter().zip(links).map(deviance).sum()
        };
        let mut links: Vec<f64> = targets.iter().map(|y| (2.0 * y - 1.0) * 3f64.ln()).collect();
        let (mut deviance, mut last) = (deviance_of(&links), Vec::new());
        for round in 1.. {
            let (roots, working): (Vec<f64>, _) =
                targets.iter().zip(&links).map(linearised).unzip();
            let weighted = independent.iter().map(|&at| (at, product(columns[at], &roots)));
            let mut fit = Basis::of(weighted, ALIASED_IF_WEIGHTED).fit(columns.len(), working);
            let (mut new_links, coefficients) = (Vec::new(), &mut fit.coefficients[0]);
            let is_settled = |new: f64| (new - deviance).abs() < LAST_GAIN * (0.1 + new);
            for _ in 0..MOST_HALVINGS {
                new_links = combine(targets.len(), columns.iter().copied(), coefficients);
                fit.deviance = deviance_of(&new_links);
                if round == 1 || fit.deviance < deviance || is_settled(fit.deviance) {
                    break;
                }
                coefficients.iter_mut().zip(&last).for_each(|(new, &old)| *new = new.midpoint(old));
            }
            if round == MOST_ROUNDS || is_settled(fit.deviance) {
                let is_separated = !is_settled(fit.deviance) || keeps_moving(&links, &new_links);
                return Self { is_separated, ..fit };
            }
            (links, deviance, last) = (new_links, fit.deviance, fit.coefficients.remove(0));
        }
        unreachable!("the last round returns")
    }

    /// The variance of a weighted sum of one equation's coefficients, before any dispersion.
    pub fn variance(&self, equation: usize, weights: &[f64]) -> f64 {
        let mut all = vec![0.0; self.used.len() * self.coefficients.len()];
        let own = &mut all[equation * self.used.len()..];
        own.iter_mut().zip(&self.used).for_each(|(own, &column)| *own = weights[column]);
        self.information.inverse_form(all)
    }
}

/// Whether log odds still grew in a last round that barely changed the deviance. At a true maximum
/// they have stopped, and under separation they gain at least one in each round.
pub fn keeps_moving(before: &[f64], after: &[f64]) -> bool {
    before.iter().zip(after).any(|(old, new)| (new - old).abs() > 0.1 + 0.01 * new.abs())
}

/// The columns that the earlier ones do not explain.
pub fn independent_columns(columns: &[&[f64]]) -> Vec<usize> {
    Basis::of_unweighted(columns).used
}

fn as_glm(link: f64) -> f64 {
    if link.abs() > SURE { f64::EPSILON.ln().copysign(link) } else { link }
}

/// The root of a case's weight, and its working response times that.
fn linearised((&target, &link): (&f64, &f64)) -> (f64, f64) {
    let unlikely = sigmoid(-as_glm(link).abs());
    let residual = if link > 0.0 { target - 1.0 + unlikely } else { target - unlikely };
    let root = (unlikely * (1.0 - unlikely)).sqrt();
    (root, link * root + residual / root)
}

/// A QR decomposition by modified Gram-Schmidt, which passes over aliased columns.
#[derive(Default)]
struct Basis {
    units: Vec<Vec<f64>>,
    /// The columns of R.
    shares: Vec<Vec<f64>>,
    used: Vec<usize>,
}

impl Basis {
    fn of_unweighted(columns: &[&[f64]]) -> Self {
        Self::of(columns.iter().map(|column| column.to_vec()).enumerate(), ALIASED)
    }

    fn of(columns: impl Iterator<Item = (usize, Vec<f64>)>, least_share: f64) -> Self {
        let mut basis = Self::default();
        for (index, mut column) in columns {
            if basis.used.len() == column.len() {
                break;
            }
            let least = least_share * dot(&column, &column).sqrt();
            let mut shares = basis.project_out(&mut column);
            let left = dot(&column, &column).sqrt();
            if left > least {
                column.iter_mut().for_each(|value| *value /= left);
                shares.push(left);
                basis.units.push(column);
                basis.shares.push(shares);
                basis.used.push(index);
            }
        }
        basis
    }

    fn project_out(&self, values: &mut [f64]) -> Vec<f64> {
        let remove = |unit: &Vec<f64>| {
            let share = dot(unit, values);
            add_scaled(values, -share, unit);
            share
        };
        self.units.iter().map(remove).collect()
    }

    fn fit(self, columns: usize, mut targets: Vec<f64>) -> Regression {
        let mut solution = self.project_out(&mut targets);
        let information = Cholesky::from_factor(self.shares);
        information.solve_upper(&mut solution);
        Regression {
            coefficients: vec![spread(&solution, &self.used, columns)],
            used: self.used,
            information,
            deviance: dot(&targets, &targets),
            is_separated: false,
        }
    }
}
