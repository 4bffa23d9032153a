//! A linear model under way: its links for the training cases, and the loss's derivatives by them.
//!
//! A case has one link, or under the multinomial loss one for each class. Arrays over cases and
//! links hold one link after the other.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use super::curvatures::{Curvatures, Regressor};
use super::family::{Family, sigmoid, softmax};
use super::risk_sets::{RiskSets, Ties};
use super::vectors::{add_scaled, combine, dot, range};
use crate::stats::FollowUp;

pub(super) struct Predictions {
    family: Family,
    /// None for Cox's loss, whose curvatures hold the risk sets.
    targets: Vec<f64>,
    pub links: Vec<f64>,
    residuals: Vec<f64>,
    pub curvatures: Curvatures,
}

impl Predictions {
    /// The best fit without predictors, and the intercept of each link. Every class must occur.
    pub fn without_predictors(family: Family, targets: Vec<f64>) -> (Self, Vec<f64>) {
        let cases = targets.len();
        let mean = targets.iter().sum::<f64>() / cases as f64;
        let intercepts = match family {
            Family::Logistic => vec![(mean / (1.0 - mean)).ln()],
            Family::Multinomial => {
                let size =
                    |class| targets.iter().filter(|&&it| it as usize == class).count() as f64;
                let last = targets.iter().copied().fold(0.0, f64::max) as usize;
                (0..=last).map(|class| (size(class) / size(0)).ln()).collect()
            }
            Family::LeastSquares => vec![mean],
            Family::Cox => {
                let cases = Vec::from_iter(targets.into_iter().map(FollowUp::of_target));
                return (
                    Self::in_risk_sets(&RiskSets::of(&cases, Ties::Breslow), cases.len()),
                    vec![0.0],
                );
            }
        };
        let links: Vec<f64> = intercepts.iter().flat_map(|&it| vec![it; cases]).collect();
        let width = intercepts.len();
        let curvatures = Curvatures::OfCases(vec![vec![vec![1.0; cases]; width]; width]);
        let residuals = vec![0.0; links.len()];
        let mut predictions = Self { family, targets, links, residuals, curvatures };
        predictions.differentiate();
        (predictions, intercepts)
    }

    /// Cox's loss, without predictors.
    pub fn in_risk_sets(sets: &Arc<RiskSets>, cases: usize) -> Self {
        let (links, mut residuals) = (vec![0.0; cases], vec![0.0; cases]);
        let curvatures = Curvatures::OfRiskSets(sets.differentiate(&links, &mut residuals));
        Self { family: Family::Cox, targets: Vec::new(), links, residuals, curvatures }
    }

    /// The number of links.
    pub fn width(&self) -> usize {
        self.curvatures.width()
    }

    fn cases(&self) -> usize {
        self.links.len() / self.width()
    }

    /// The links that have an intercept. Adding to every case's link changes no partial likelihood.
    pub fn intercepts(&self) -> Range<usize> {
        if self.family == Family::Cox { 0..0 } else { self.free_links() }
    }

    /// The links of an identifiable fit: of several classes, the first is the reference.
    pub fn free_links(&self) -> Range<usize> {
        usize::from(self.width() > 1)..self.width()
    }

    pub fn is_least_squares(&self) -> bool {
        self.family == Family::LeastSquares
    }

    pub fn residuals(&self, link: usize) -> &[f64] {
        &self.residuals[link * self.cases()..][..self.cases()]
    }

    /// How fast half the deviance falls as the regressor's coefficient grows.
    pub fn pull(&self, regressor: &Regressor) -> f64 {
        dot(regressor.values, self.residuals(regressor.link))
    }

    pub fn deviance(&self) -> f64 {
        if let Curvatures::OfRiskSets(curvature) = &self.curvatures {
            return curvature.sets().deviance(&self.links);
        }
        let mut links = vec![0.0; self.width()];
        let of_case = |(case, &target): (usize, &f64)| {
            gather(&mut links, &self.links, case);
            self.family.deviance(target, &links)
        };
        self.targets.iter().enumerate().map(of_case).sum()
    }

    /// How the links move as the coefficients move by `direction`.
    pub fn change(&self, regressors: &[Regressor], direction: &[f64]) -> Vec<f64> {
        let (cases, mut change) = (self.cases(), vec![0.0; self.links.len()]);
        for (regressor, &factor) in regressors.iter().zip(direction) {
            add_scaled(&mut change[regressor.link * cases..][..cases], factor, regressor.values);
        }
        change
    }

    /// Shortens a Newton `step` along `change` so that it lowers the loss.
    pub fn safe_step(&self, mut step: f64, change: &[f64]) -> f64 {
        // Curvature grows only as the gap behind the leading class closes, by at most a factor e a
        // unit, which a Newton step can absorb once. Beyond this gap there is none to speak of.
        const FLAT: f64 = 40.0;
        let mut limit = |gap: f64, closing: f64| {
            let reach = (gap - FLAT).max(1.0);
            if step * closing > reach {
                step = reach / closing;
            }
        };
        let (links, cases) = (&self.links, self.cases());
        match self.family {
            Family::Cox => return self.tried_step(step, change),
            Family::LeastSquares => {}
            Family::Logistic => {
                links
                    .iter()
                    .zip(change)
                    .for_each(|(it, change)| limit(it.abs(), -it.signum() * change));
            }
            Family::Multinomial => (0..cases).for_each(|case| {
                let places = (0..self.width()).map(|link| link * cases + case);
                let top = places.clone().fold(case, |a, b| if links[b] > links[a] { b } else { a });
                places.for_each(|at| limit(links[top] - links[at], change[at] - change[top]));
            }),
        }
        step
    }

    /// The curvature of a partial likelihood grows by at most a factor e for each unit by which
    /// links move apart. That bound is far too wary, so a longer step is tried.
    fn tried_step(&self, step: f64, change: &[f64]) -> f64 {
        const FURTHEST: f64 = 1e4;
        let span = range(change);
        let Curvatures::OfRiskSets(curvature) = &self.curvatures else { return step };
        let start = LazyCell::new(|| {
            (
                curvature.sets().misfit(&self.links),
                dot(change, &self.residuals),
                curvature.along(change),
            )
        });
        let is_near_parabola = |step: f64| {
            let (misfit, pull, bend) = *start;
            let moved = combine(change.len(), [&self.links[..], change], &[1.0, step]);
            (curvature.sets().misfit(&moved) - misfit) / 2.0 < step * (0.75 * step * bend - pull)
        };
        let mut step = step.min(FURTHEST / span);
        while step * span > 1.0 && !is_near_parabola(step) {
            step /= 2.0;
        }
        step
    }

    pub fn advance(&mut self, step: f64, change: &[f64]) {
        add_scaled(&mut self.links, step, change);
        self.differentiate();
    }

    /// The smaller probabilities are used throughout: they keep their precision when a fit is sure.
    fn differentiate(&mut self) {
        let (cases, mut shares) = (self.targets.len(), vec![0.0; self.width()]);
        let residuals = &mut self.residuals;
        let curvatures = match &mut self.curvatures {
            Curvatures::OfCases(pairs) => pairs,
            Curvatures::OfRiskSets(old) => {
                *old = old.sets().differentiate(&self.links, residuals);
                return;
            }
        };
        let each = self.targets.iter().zip(&self.links).enumerate();
        match self.family {
            Family::Cox => unreachable!("its curvatures are of risk sets"),
            Family::LeastSquares => each.for_each(|(case, (y, link))| residuals[case] = y - link),
            Family::Logistic => each.for_each(|(case, (y, &link))| {
                let unlikely = sigmoid(-link.abs());
                residuals[case] = if link > 0.0 { y - 1.0 + unlikely } else { y - unlikely };
                curvatures[0][0][case] = unlikely * (1.0 - unlikely);
            }),
            Family::Multinomial => each.for_each(|(case, (&y, _))| {
                gather(&mut shares, &self.links, case);
                softmax(&mut shares);
                for (class, (own, pairs)) in shares.iter().zip(&mut *curvatures).enumerate() {
                    let mut rest = 0.0;
                    for (other, its) in shares.iter().enumerate().filter(|it| it.0 != class) {
                        pairs[other][case] = -own * its;
                        rest += its;
                    }
                    pairs[class][case] = own * rest;
                    residuals[class * cases + case] = if class == y as usize { rest } else { -own };
                }
            }),
        }
    }
}

/// Copies one case's links out of those of all cases.
fn gather(own: &mut [f64], all: &[f64], case: usize) {
    let cases = all.len() / own.len();
    own.iter_mut().enumerate().for_each(|(link, value)| *value = all[link * cases + case]);
}
