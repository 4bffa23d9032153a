//! Paths of sparse linear fits and their cross-validation, by the rules of glmnet and lars.

mod cross_validation;
mod design;
mod lars;
mod screen;
mod solver;

use std::collections::BTreeMap;

pub use cross_validation::{CrossValidatedPath, Rule};
pub use lars::Angles;

use self::design::Design;
use self::solver::Solver;
use super::vectors::range;
use super::{Error, Family};
use crate::stats::{Moments, median};

const GRID_POINTS: usize = 100;
/// A path may end early once it has this many points.
const LEAST_POINTS: usize = 5;
/// Below this, the penalty that admits the first feature is rounding error.
const LEAST_PENALTY: f64 = 1e-12;
/// With a smaller share of lasso, the grid starts where it would with this one.
const LEAST_ALPHA: f64 = 1e-3;

/// One solution on a path, on the scale of the columns as given.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// The penalty λ or, on a least-angle path, the fraction of the last L1 norm.
    pub at: f64,
    /// One, or for the multinomial family one for each class.
    pub equations: Vec<Equation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Equation {
    pub intercept: f64,
    /// The columns whose coefficient is not zero, in order, and that coefficient.
    pub coefficients: Vec<(usize, f64)>,
}

impl Point {
    /// One number for each column in use: its coefficient. With several classes it is the largest
    /// gap between two classes' coefficients, negative if they tend to fall from class to class.
    pub fn weights(&self) -> Vec<(usize, f64)> {
        if let [equation] = &self.equations[..] {
            return equation.coefficients.clone();
        }
        let middle = (self.equations.len() - 1) as f64 / 2.0;
        let weight = |own: &[f64]| {
            let gap = range(own);
            let trend: f64 = own.iter().enumerate().map(|(at, it)| (at as f64 - middle) * it).sum();
            if trend < -1e-9 * gap { -gap } else { gap }
        };
        self.by_column().iter().map(|(&column, own)| (column, weight(own))).collect()
    }

    /// Each used column's coefficient in every equation.
    fn by_column(&self) -> BTreeMap<usize, Vec<f64>> {
        let mut columns = BTreeMap::new();
        for (link, equation) in self.equations.iter().enumerate() {
            for &(column, it) in &equation.coefficients {
                columns.entry(column).or_insert_with(|| vec![0.0; self.equations.len()])[link] = it;
            }
        }
        columns
    }
}

/// What multiplies the L1 norm of the standardised coefficients, and half their squared L2 norm.
#[derive(Clone, Copy)]
struct Penalty {
    lasso: f64,
    ridge: f64,
}

/// Solves from the least penalty that admits no feature downward, until the fit stops improving.
/// `alpha` is the lasso's share of the penalty.
fn solve_path(
    design: &Design,
    targets: &[f64],
    family: Family,
    alpha: f64,
) -> Result<Vec<Point>, Error> {
    let cases = design.cases() as f64;
    // glmnet standardises a least-squares outcome, which in its own units scales the ridge.
    let spread =
        if family == Family::LeastSquares { Moments::of(targets).deviation() } else { 1.0 };
    // The solver's tolerances suit residuals near one.
    let unit = spread.max(f64::MIN_POSITIVE).log2().ceil().exp2();
    let centre = if family == Family::LeastSquares { Moments::of(targets).mean } else { 0.0 };
    let scaled = targets.iter().map(|target| (target - centre) / unit).collect();
    let mut solver = Solver::new(design, scaled, family);
    let point = |solver: &Solver, lambda: f64| {
        let mut point = solver.point(lambda * unit);
        for equation in &mut point.equations {
            equation.intercept = equation.intercept * unit + centre;
            equation.coefficients.iter_mut().for_each(|(_, it)| *it *= unit);
        }
        point
    };
    let largest = solver.largest_penalty() / cases;
    let (mut lambda, mut explained) = (largest / alpha.max(LEAST_ALPHA), vec![0.0]);
    let mut path = vec![point(&solver, lambda)];
    if largest < LEAST_PENALTY {
        return Ok(path);
    }
    // The last penalty over the first: glmnet's `lambda.min.ratio`.
    let span: f64 = if design.cases() < design.features() { 1e-2 } else { 1e-4 };
    let ratio = span.powf(1.0 / (GRID_POINTS - 1) as f64);
    let null_deviance = solver.deviance();
    while path.len() < GRID_POINTS {
        lambda *= ratio;
        let [lasso, ridge] = [alpha, (1.0 - alpha) * unit / spread].map(|it| it * lambda * cases);
        solver.solve(Penalty { lasso, ridge }, ratio)?;
        path.push(point(&solver, lambda));
        explained.push(1.0 - solver.deviance() / null_deviance);
        if has_levelled_off(&explained, family) {
            break;
        }
    }
    Ok(path)
}

/// glmnet's rules, on the share of the deviance that is `explained` at each point so far.
fn has_levelled_off(explained: &[f64], family: Family) -> bool {
    let Some(&[earlier, .., before, last]) = explained.last_chunk::<LEAST_POINTS>() else {
        return false;
    };
    match family {
        Family::Logistic | Family::Multinomial => last > 0.999 || last - before < 1e-5,
        Family::LeastSquares => last > 0.999 || last - before < 1e-5 * last,
        Family::Cox => last > 0.99 || last - earlier < 1e-3 * last,
    }
}

/// Adding one number to every class's coefficient changes no probability, and with an even number
/// of classes perhaps not the L1 norm either. Like glmnet, this takes the median of each column's
/// coefficients to zero if there is no ridge to settle it, and the mean of the intercepts.
fn centre_classes(point: &mut Point, alpha: f64) {
    let intercepts: Vec<f64> = point.equations.iter().map(|it| it.intercept).collect();
    let mean = Moments::of(&intercepts).mean;
    let columns = point.by_column();
    for (class, equation) in point.equations.iter_mut().enumerate() {
        equation.intercept -= mean;
        if alpha == 1.0 {
            let centred = |own: &Vec<f64>| own[class] - median(&mut own.clone()).unwrap_or(0.0);
            let all = columns.iter().map(|(&column, own)| (column, centred(own)));
            equation.coefficients = all.filter(|&(_, it)| it != 0.0).collect();
        }
    }
}

#[cfg(test)]
mod tests;
