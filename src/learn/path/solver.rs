//! The lasso or elastic net at one penalty after another, by an active-set Newton method.
//!
//! Radiomic features are so correlated that coordinate descent needs thousands of sweeps. Here the
//! active coefficients, whose signs are known, move together: the loss is smooth in them, and a
//! Cholesky factor of its Hessian is updated as they come and go. The factor is exact for a
//! least-squares lasso. Otherwise it ages, and preconditions conjugate gradients until renewed.

use super::design::Design;
use super::screen::Screen;
use super::{Penalty, Point};
use crate::learn::cholesky::Cholesky;
use crate::learn::curvatures::{Curvatures, Regressor};
use crate::learn::predictions::Predictions;
use crate::learn::vectors::{add_scaled, dot, largest_size};
use crate::learn::{Error, Family};

/// How nearly the conditions for the optimum must hold, as shares of the penalty. Features are
/// admitted at the loose tolerance first, since precision is wasted while the set still changes.
const TOLERANCES: [f64; 2] = [3e-3, 1e-9];
/// Rounding error in the gradient, for each case.
const NOISE: f64 = 1e-14;
/// Correlated features ask to enter together, and most withdraw once a few have.
const MOST_NEWCOMERS: usize = 8;
/// A column with a smaller share of its own repeats the active ones.
const REDUNDANT: f64 = 1e-10;
const MOST_STEPS: usize = 100_000;

pub struct Solver<'a> {
    design: &'a Design<'a>,
    predictions: Predictions,
    /// What is being solved for, on the scale of half the deviance.
    penalty: Penalty,
    /// The intercepts, then the active features, in the order of the factor.
    terms: Vec<Term>,
    /// For each link and column.
    is_active: Vec<Vec<bool>>,
    ones: Vec<f64>,
    factor: Cholesky,
    /// The curvatures that the factor was made with, and the steps taken since.
    factor_curvatures: Curvatures,
    factor_age: usize,
    /// One for each link.
    screens: Vec<Screen>,
    steps: usize,
}

struct Term {
    link: usize,
    /// None for an intercept.
    column: Option<usize>,
    /// The side of zero that the coefficient keeps to; 0 for an intercept.
    sign: f64,
    coefficient: f64,
}

/// A link and a column.
type Candidate = (usize, usize);

/// What conjugate gradients remember of the last step.
struct LastStep {
    newton: Vec<f64>,
    slope: f64,
    direction: Vec<f64>,
}

impl<'a> Solver<'a> {
    pub fn new(design: &'a Design<'a>, targets: Vec<f64>, family: Family) -> Self {
        let (predictions, intercepts) = Predictions::without_predictors(family, targets);
        let intercept =
            |link| Term { link, column: None, sign: 0.0, coefficient: intercepts[link] };
        let links = 0..predictions.width();
        let mut solver = Self {
            design,
            penalty: Penalty { lasso: 0.0, ridge: 0.0 },
            terms: predictions.intercepts().map(intercept).collect(),
            is_active: vec![vec![false; design.features()]; links.len()],
            factor: Cholesky::default(),
            factor_curvatures: predictions.curvatures.clone(),
            factor_age: 0,
            screens: links.map(|link| Screen::new(design, predictions.residuals(link))).collect(),
            steps: 0,
            ones: vec![1.0; design.cases()],
            predictions,
        };
        solver.renew_factor();
        solver
    }

    /// The least lasso penalty at which no feature enters. To be asked before solving.
    pub fn largest_penalty(&self) -> f64 {
        self.screens.iter().map(|screen| screen.largest_pull(self.design)).fold(0.0, f64::max)
    }

    /// Moves to the solution at `penalty`, from that at a penalty `1 / ratio` times as large.
    pub fn solve(&mut self, penalty: Penalty, ratio: f64) -> Result<(), Error> {
        (self.penalty, self.steps) = (penalty, 0);
        let (lasso, cases) = (penalty.lasso, self.design.cases() as f64);
        let [loose, tight] = TOLERANCES.map(|share| (share * lasso).max(NOISE * cases));
        // A column's pulls on the classes add up to zero, so one can carry the errors of all.
        let margin = self.predictions.width().max(2) as f64;
        // The strong rule: a gradient seldom changes faster than the penalty.
        let likely = 2.0 * lasso - lasso / ratio;
        loop {
            let candidates = self.bounded_above(likely);
            for tolerance in [loose, tight] {
                self.descend(tolerance)?;
                while self.admit(&candidates, lasso + margin * tolerance) {
                    self.descend(tolerance)?;
                }
            }
            for (link, screen) in self.screens.iter_mut().enumerate() {
                screen.update(self.design, self.predictions.residuals(link), likely * ratio);
            }
            if !self.admit(&self.bounded_above(lasso), lasso + margin * tight) {
                return Ok(());
            }
        }
    }

    pub fn deviance(&self) -> f64 {
        self.predictions.deviance()
    }

    pub fn point(&self, at: f64) -> Point {
        let equation = |link| {
            let terms = || self.terms.iter().filter(move |term| term.link == link);
            let intercept = terms().find(|term| term.column.is_none());
            let slopes = terms().filter_map(|term| Some((term.column?, term.coefficient)));
            self.design.equation(intercept.map_or(0.0, |term| term.coefficient), slopes.collect())
        };
        Point { at, equations: (0..self.predictions.width()).map(equation).collect() }
    }

    fn bounded_above(&self, least: f64) -> Vec<Candidate> {
        let screens = self.screens.iter().enumerate();
        screens.flat_map(|(link, it)| it.above(least).map(move |column| (link, column))).collect()
    }

    fn regressors(&self) -> Vec<Regressor<'_>> {
        let values = |term: &Term| term.column.map_or(&self.ones[..], |it| self.design.column(it));
        self.terms.iter().map(|term| Regressor { link: term.link, values: values(term) }).collect()
    }

    /// The rows of the Hessian that the factor stands for, from the term `first` on.
    fn hessian_rows(&self, first: usize) -> Vec<Vec<f64>> {
        let mut rows = self.factor_curvatures.products(&self.regressors(), first);
        for (index, row) in (first..).zip(&mut rows) {
            row[index] += self.penalty.ridge * self.terms[index].sign.abs();
        }
        rows
    }

    /// Activates the candidates that pull hardest, if harder than `least`. False if none does.
    fn admit(&mut self, candidates: &[Candidate], least: f64) -> bool {
        let pull =
            |(link, column)| dot(self.design.column(column), self.predictions.residuals(link));
        let mut pulls: Vec<(Candidate, f64)> = (candidates.iter())
            .filter(|&&(link, column)| !self.is_active[link][column])
            .map(|&candidate| (candidate, pull(candidate)))
            .filter(|(_, pull)| pull.abs() > least)
            .collect();
        // Copies of a column tie in single precision, so the first of them enters.
        pulls.sort_by(|a, b| (b.1.abs() as f32).total_cmp(&(a.1.abs() as f32)));
        // Under a ridge they share the weight instead, and most stay.
        let sharers = if self.penalty.ridge > 0.0 { pulls.len() / 2 } else { 0 };
        let first = self.terms.len();
        for &((link, column), pull) in pulls.iter().take(MOST_NEWCOMERS.max(sharers)) {
            let sign = pull.signum();
            self.terms.push(Term { link, column: Some(column), sign, coefficient: 0.0 });
        }
        let rows = self.hessian_rows(first);
        let mut refused = Vec::new();
        for (rank, (term, mut row)) in self.terms.split_off(first).into_iter().zip(rows).enumerate()
        {
            for &earlier in refused.iter().rev() {
                row.remove(earlier);
            }
            let own_share = self.factor.push(row);
            self.mark(&term, true);
            self.terms.push(term);
            // A redundant column that still pulls hardest takes the place of an active one.
            if own_share < REDUNDANT {
                if rank == 0 {
                    break;
                }
                self.dismiss(self.terms.len() - 1);
                refused.push(first + rank);
            }
        }
        !pulls.is_empty()
    }

    fn dismiss(&mut self, index: usize) {
        self.factor.remove(index);
        let term = self.terms.remove(index);
        self.mark(&term, false);
    }

    fn mark(&mut self, term: &Term, is_active: bool) {
        if let Some(column) = term.column {
            self.is_active[term.link][column] = is_active;
        }
    }

    /// Minimises over the active terms, and dismisses those that reach zero.
    fn descend(&mut self, tolerance: f64) -> Result<(), Error> {
        let Penalty { lasso, ridge } = self.penalty;
        let mut last: Option<LastStep> = None;
        loop {
            let mut downhill: Vec<f64> = (self.regressors().iter().zip(&self.terms))
                .map(|(regressor, term)| {
                    let held_back = term.sign * (lasso + ridge * term.sign * term.coefficient);
                    self.predictions.pull(regressor) - held_back
                })
                .collect();
            if largest_size(&downhill) <= tolerance {
                return Ok(());
            }
            self.steps += 1;
            if self.steps > MOST_STEPS {
                let remedy = "put a step before it that removes near copies of features";
                return Err(Error::NoConvergence { method: "lasso", remedy });
            }
            if self.renew_old_factor() {
                last = None;
            }
            let newton = self.newton_direction(&mut downhill);
            let slope = dot(&downhill, &newton);
            let mut direction = newton.clone();
            if let Some(last) = last.filter(|last| last.newton.len() == newton.len()) {
                // Polak and Ribière's rule.
                let carried = (slope - dot(&downhill, &last.newton)) / last.slope;
                add_scaled(&mut direction, carried.max(0.0), &last.direction);
                if dot(&downhill, &direction) <= 0.0 {
                    direction.clone_from(&newton);
                }
            }
            let unblocked = self.step(&direction, dot(&downhill, &direction));
            last = unblocked.then_some(LastStep { newton, slope, direction });
        }
    }

    /// Renews the factor once the steps taken with it have cost about as much as a new one.
    fn renew_old_factor(&mut self) -> bool {
        self.factor_age += 1;
        let is_exact = self.predictions.is_least_squares() && self.penalty.ridge == 0.0;
        let is_old = !is_exact && self.factor_age > 2 + self.terms.len() / 4;
        if is_old {
            self.renew_factor();
        }
        is_old
    }

    fn renew_factor(&mut self) {
        self.factor_curvatures.clone_from(&self.predictions.curvatures);
        (self.factor, self.factor_age) = (Cholesky::of(self.hessian_rows(0)), 0);
    }

    /// Dismisses the newcomers that would set out on the wrong side of zero.
    fn newton_direction(&mut self, downhill: &mut Vec<f64>) -> Vec<f64> {
        loop {
            let direction = self.factor.solve(downhill);
            for (index, change) in direction.iter().enumerate().rev() {
                let term = &self.terms[index];
                if term.coefficient == 0.0 && term.sign * change < 0.0 {
                    self.dismiss(index);
                    downhill.remove(index);
                }
            }
            if direction.len() == downhill.len() {
                return direction;
            }
        }
    }

    /// Goes along `direction`, where the loss falls at `slope`, to about its lowest point. False if
    /// a coefficient reached zero first.
    fn step(&mut self, direction: &[f64], slope: f64) -> bool {
        let change = self.predictions.change(&self.regressors(), direction);
        let penalised = &direction[self.predictions.intercepts().len()..];
        let curvature = self.predictions.curvatures.along(&change)
            + self.penalty.ridge * dot(penalised, penalised);
        let curvature = curvature.max(f64::MIN_POSITIVE);
        let mut step = self.predictions.safe_step((slope / curvature).min(f64::MAX), &change);
        let mut blocker = None;
        for (index, (term, change)) in self.terms.iter().zip(direction).enumerate() {
            if term.sign * change < 0.0 && -term.coefficient / change <= step {
                (step, blocker) = (-term.coefficient / change, Some(index));
            }
        }
        for (term, change) in self.terms.iter_mut().zip(direction) {
            term.coefficient += step * change;
        }
        self.predictions.advance(step, &change);
        if let Some(index) = blocker {
            self.dismiss(index);
        }
        blocker.is_none()
    }
}
