//! Choosing a point of a path as `cv.glmnet` and `cv.lars` do.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::design::{Design, Table};
use super::{Angles, Equation, Point, centre_classes, lars, solve_path};
use crate::learn::folds::splits;
use crate::learn::risk_sets::{RiskSets, Ties};
use crate::learn::vectors::add_scaled;
use crate::learn::{Error, Family, Outcome, Training};
use crate::stats::{FollowUp, Moments};

/// Held-out probabilities are kept this far from 0 and 1.
const LEAST_PROBABILITY: f64 = 1e-5;
/// With smaller folds, glmnet takes the standard error over cases instead.
const LEAST_FOLD_SIZE: usize = 3;

/// Which point to take from the cross-validated losses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "PenaltyRule")]
pub enum Rule {
    /// The one with the least loss: glmnet's `lambda.min`.
    Min,
    /// The sparsest whose loss is within a standard error of the least: glmnet's `lambda.1se`.
    #[serde(alias = "1se")]
    OneSe,
}

/// The path on all cases, with the held-out loss at each of its points.
#[derive(Clone, Debug, PartialEq)]
pub struct CrossValidatedPath {
    pub points: Vec<Point>,
    pub losses: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

impl CrossValidatedPath {
    /// The elastic net, which is the lasso if `alpha` is 1. `folds` numbers each case's fold from
    /// 0, and must leave every class outside every fold.
    pub fn penalised(
        training: &Training,
        folds: &[usize],
        family: Family,
        alpha: f64,
    ) -> Result<Self, Error> {
        let fitter =
            Fitter::new(training, folds, if alpha < 1.0 { "elastic_net" } else { "lasso" })?;
        let (mut points, of_folds) =
            fitter.paths(&|design, targets, _| solve_path(design, targets, family, alpha))?;
        if let Outcome::Survival(cases) = training.outcome() {
            return Ok(Self::by_partial_likelihood(points, &of_folds, cases, folds));
        }
        if family == Family::Multinomial {
            points.iter_mut().for_each(|point| centre_classes(point, alpha));
        }
        let [least, most] = match family {
            Family::LeastSquares => [0.0, f64::INFINITY],
            _ => [1.0 - LEAST_PROBABILITY, LEAST_PROBABILITY].map(|share| -2.0 * share.ln()),
        };
        let by_case = folds.len() < LEAST_FOLD_SIZE * of_folds.len();
        let summarise = |point: &Point| {
            let losses = of_folds.iter().map(|fold| {
                fold.losses(family, &fold.links_at(point.at))
                    .map(|it| it.clamp(least, most))
                    .collect()
            });
            let losses: Vec<Vec<f64>> = losses.collect();
            let size = |losses: &[f64]| if by_case { 1 } else { losses.len().max(1) };
            let groups = losses.iter().flat_map(|losses| losses.chunks(size(losses)));
            weighted_mean_and_error(&groups.map(Moments::of).collect::<Vec<_>>())
        };
        let (losses, standard_errors) = points.par_iter().map(summarise).unzip();
        Ok(Self { points, losses, standard_errors })
    }

    /// A fold's own risk sets would be tiny. Its loss is what it adds to the deviance of the other
    /// cases, which is Verweij and van Houwelingen's way, and glmnet's `grouped`.
    fn by_partial_likelihood(
        points: Vec<Point>,
        of_folds: &[HeldOut],
        cases: &[FollowUp],
        folds: &[usize],
    ) -> Self {
        let all = RiskSets::of(cases, Ties::Breslow);
        let losses_of = |(fold, held_out): (usize, &HeldOut)| {
            let others = RiskSets::among(cases, |row| folds[row] != fold, Ties::Breslow);
            let count = folds.iter().filter(|&&own| own == fold).count() as f64;
            let loss = |point: &Point| {
                let links = held_out.links_at(point.at);
                let loss = (all.deviance(&links) - others.deviance(&links)) / count;
                Moments { count, ..Moments::of(&[loss]) }
            };
            Vec::from_iter(points.iter().map(loss))
        };
        let losses: Vec<_> = of_folds.par_iter().enumerate().map(losses_of).collect();
        let summarise = |at| {
            weighted_mean_and_error(&Vec::from_iter(losses.iter().map(|own: &Vec<_>| own[at])))
        };
        let (losses, standard_errors) = (0..points.len()).map(summarise).unzip();
        Self { points, losses, standard_errors }
    }

    /// The lasso by least-angle steps. Each fold follows a path of the kind `in_folds`.
    pub fn least_angle(
        training: &Training,
        folds: &[usize],
        in_folds: Angles,
    ) -> Result<Self, Error> {
        let (points, of_folds) =
            Fitter::new(training, folds, "lars")?.paths(&|design, targets, is_fold| {
                Ok(lars::path(design, targets, if is_fold { in_folds } else { Angles::Lasso }))
            })?;
        let summarise = |index: usize| {
            let of_fold = |fold: &HeldOut| {
                let losses = fold.losses(Family::LeastSquares, &fold.links[index]);
                Moments { count: 1.0, ..Moments::of(&losses.collect::<Vec<_>>()) }
            };
            weighted_mean_and_error(&of_folds.iter().map(of_fold).collect::<Vec<_>>())
        };
        let (losses, standard_errors) = (0..points.len()).map(summarise).unzip();
        Ok(Self { points, losses, standard_errors })
    }

    /// The place of the point that `rule` takes.
    pub fn chosen(&self, rule: Rule) -> usize {
        let first_within =
            |most: f64| self.losses.iter().position(|&loss| loss <= most).unwrap_or(0);
        let best = first_within(self.losses.iter().copied().fold(f64::INFINITY, f64::min));
        match rule {
            Rule::Min => best,
            Rule::OneSe => first_within(self.losses[best] + self.standard_errors[best]),
        }
    }
}

/// Makes a path from a design, its targets, and whether it is that of a fold.
type Solve<'a> = dyn Fn(&Design, &[f64], bool) -> Result<Vec<Point>, Error> + Sync + 'a;

struct Fitter<'a> {
    table: Table<'a>,
    targets: Vec<f64>,
    folds: &'a [usize],
    /// Whether each fold's path predicts all cases, and not only those of the fold.
    predicts_all: bool,
}

impl<'a> Fitter<'a> {
    fn new(
        training: &'a Training,
        folds: &'a [usize],
        method: &'static str,
    ) -> Result<Self, Error> {
        let table = Table::new(training.complete_columns(method)?, training.cases());
        let predicts_all = matches!(training.outcome(), Outcome::Survival(_));
        Ok(Self { table, targets: training.outcome().targets(), folds, predicts_all })
    }

    /// The path on all cases, and what each fold's path predicts.
    fn paths(&self, solve: &Solve) -> Result<(Vec<Point>, Vec<HeldOut>), Error> {
        let targets =
            |rows: &[usize]| rows.iter().map(|&row| self.targets[row]).collect::<Vec<_>>();
        let path = |rows: &[usize]| {
            solve(&Design::new(&self.table, rows), &targets(rows), rows.len() < self.folds.len())
        };
        let of_fold = |(inside, rows): (Vec<usize>, Vec<usize>)| {
            let rows = if self.predicts_all { (0..self.folds.len()).collect() } else { rows };
            let links = |equation: &Equation| {
                let mut links = vec![equation.intercept; rows.len()];
                for &(column, weight) in &equation.coefficients {
                    for (link, &row) in links.iter_mut().zip(&rows) {
                        *link += weight * self.table.value(row, column);
                    }
                }
                links
            };
            let of_point = |it: &Point| (it.at, it.equations.iter().flat_map(links).collect());
            let (at, links) = path(&inside)?.iter().map(of_point).unzip();
            Ok(HeldOut { targets: targets(&rows), at, links })
        };
        let (points, of_folds): (_, Result<_, Error>) = rayon::join(
            || path(&Vec::from_iter(0..self.folds.len())),
            || splits(self.folds).into_par_iter().with_max_len(1).map(of_fold).collect(),
        );
        Ok((points?, of_folds?))
    }
}

/// Some cases, and their links at each point of the path that was fitted without one fold.
struct HeldOut {
    targets: Vec<f64>,
    at: Vec<f64>,
    links: Vec<Vec<f64>>,
}

impl HeldOut {
    /// Linear between the path's penalties, and constant past its ends.
    fn links_at(&self, lambda: f64) -> Vec<f64> {
        match self.at.partition_point(|&own| own > lambda) {
            0 => self.links[0].clone(),
            next if next == self.at.len() => self.links[next - 1].clone(),
            next => {
                let share = (lambda - self.at[next]) / (self.at[next - 1] - self.at[next]);
                let mut links: Vec<f64> =
                    self.links[next - 1].iter().map(|it| share * it).collect();
                add_scaled(&mut links, 1.0 - share, &self.links[next]);
                links
            }
        }
    }

    fn losses(&self, family: Family, links: &[f64]) -> impl Iterator<Item = f64> {
        let mut own = Vec::new();
        self.targets.iter().enumerate().map(move |(case, &target)| {
            own.clear();
            own.extend(links[case..].iter().step_by(self.targets.len()));
            family.deviance(target, &own)
        })
    }
}

/// The mean of the groups' means weighted by their counts, and its standard error.
fn weighted_mean_and_error(groups: &[Moments]) -> (f64, f64) {
    let total: f64 = groups.iter().map(|group| group.count).sum();
    let mean = groups.iter().map(|group| group.count * group.mean).sum::<f64>() / total;
    let scatter: f64 = groups.iter().map(|group| group.count * (group.mean - mean).powi(2)).sum();
    (mean, (scatter / total / (groups.len() - 1) as f64).sqrt())
}
