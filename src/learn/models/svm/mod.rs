//! The RBF support vector machine: one boundary for each pair of classes, or a tube around a number.

mod kernel;
mod search;
mod solver;

use libsvm_rs::probability::{multiclass_probability, sigmoid_train};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::kernel::Distances;
use self::solver::{Solver, Task};
use super::{FitModel, Score};
use crate::bounded::{NonNegative, Positive};
use crate::learn::family::sigmoid;
use crate::learn::folds::{inner_folds, splits};
use crate::learn::vectors::{dot, squared_distance};
use crate::learn::{Error, Outcome, Training};
use crate::stats::Moments;

const TOLERANCE: f64 = 1e-6;
const CALIBRATION_FOLDS: usize = 5;
/// Scores rise with the decision value even where the folds find no use in it.
const LEAST_SLOPE: f64 = 1e-3;
/// No pair of classes is ever surer than this, as in libsvm.
const LEAST_CHANCE: f64 = 1e-7;

/// Features are taken as they come, so `standardize` belongs among the steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Svm {
    /// The cost of a training case on the wrong side of the margin.
    pub c: Positive,
    /// The kernel is exp(-gamma * squared distance). By default, 1 / (features * the variance of
    /// all training values), as in scikit-learn.
    pub gamma: Option<Positive>,
    /// For a number, the error that costs nothing, in the outcome's units.
    pub epsilon: NonNegative,
}

impl Default for Svm {
    fn default() -> Self {
        Self { c: Positive::new(1.0), gamma: None, epsilon: NonNegative::new(0.1) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Machine {
    gamma: f64,
    /// The features of the support vectors, one after the other.
    support: Vec<f64>,
    /// Each class against each earlier one, or the one for a number.
    boundaries: Vec<Boundary>,
    has_converged: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Boundary {
    /// One for each support vector of the machine.
    weights: Vec<f64>,
    bias: f64,
    /// None for a number.
    platt: Option<Platt>,
}

impl Score for Machine {
    fn holds_training_rows(&self) -> bool {
        true
    }

    fn score(&self, features: &[f64]) -> Vec<f64> {
        let distances =
            self.support.chunks(features.len()).map(|it| squared_distance(it, features));
        let kernel: Vec<f64> = distances.map(|distance| (-self.gamma * distance).exp()).collect();
        let score = |Boundary { weights, bias, platt }: &Boundary| {
            let decision = bias + dot(weights, &kernel);
            platt.as_ref().map_or(decision, |it| sigmoid(it.intercept + it.slope * decision))
        };
        let scores: Vec<f64> = self.boundaries.iter().map(score).collect();
        if scores.len() == 1 { scores } else { couple(&scores) }
    }

    fn notes(&self) -> Vec<String> {
        let rough =
            "`svm` stopped before it converged: lower `c`, or add `standardize` to the steps";
        let flat =
            "`svm` predicts one value, as every outcome is within `epsilon` of it: lower `epsilon`";
        let notes = [(!self.has_converged, rough), (self.support.is_empty(), flat)];
        notes.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect()
    }
}

impl FitModel for Svm {
    const VERSION: u32 = 4;
    type Fitted = Machine;

    fn fit(&self, training: &Training, seed: u64) -> Result<Machine, Error> {
        let folds = match training.outcome() {
            Outcome::Classes(_) => inner_folds(training, CALIBRATION_FOLDS, 2, "svm", seed)?,
            _ => Vec::new(),
        };
        self.fit_on_folds(training, &folds)
    }
}

impl Svm {
    fn fit_on_folds(&self, training: &Training, folds: &[usize]) -> Result<Machine, Error> {
        let distances = Distances::of(training)?;
        let (gamma, outcomes) = (distances.gamma(self.gamma), training.outcome().targets());
        let (kernel, tolerance) = (distances.kernel(gamma), TOLERANCE * unit(training.outcome()));
        let mut samples: Vec<Vec<usize>> =
            splits(folds).into_iter().map(|(rows, _)| rows).collect();
        samples.push((0..kernel.cases).collect());
        let fit = |task: Task| {
            let solve = |rows: &Vec<usize>| {
                let mut solver = Solver::new(&kernel, task, &outcomes, rows);
                solver.solve(self.c.get(), tolerance);
                solver
            };
            let mut solvers: Vec<Solver> = samples.par_iter().map(solve).collect();
            let whole = solvers.pop().expect("the sample of all cases");
            let Task::Pair(pair) = task else { return (whole, None) };
            let (decisions, positive): (Vec<f64>, Vec<bool>) = (0..kernel.cases)
                .filter(|&row| pair.contains(&outcomes[row]))
                .map(|row| (solvers[folds[row]].decision(row), outcomes[row] == pair[1]))
                .unzip();
            (whole, Some(Platt::fit(&decisions, &positive)))
        };
        let fits: Vec<_> = self.tasks(training.outcome()).into_par_iter().map(fit).collect();
        let has_converged = fits.iter().all(|(solver, _)| solver.has_converged);
        let is_used = |&row: &usize| fits.iter().any(|(solver, _)| solver.weight(row) != 0.0);
        let used: Vec<usize> = (0..kernel.cases).filter(is_used).collect();
        let boundary = |(solver, platt): (Solver, Option<Platt>)| {
            let weights = used.iter().map(|&row| solver.weight(row)).collect();
            Boundary { weights, bias: solver.bias, platt }
        };
        let support = used.iter().flat_map(|&row| &distances.cases[row]).copied().collect();
        Ok(Machine {
            gamma,
            support,
            boundaries: fits.into_iter().map(boundary).collect(),
            has_converged,
        })
    }

    fn tasks(&self, outcome: &Outcome) -> Vec<Task> {
        let Outcome::Classes(classes) = outcome else {
            return vec![Task::Tube(self.epsilon.get())];
        };
        pairs(classes.names.len()).map(|pair| Task::Pair(pair.map(|class| class as f64))).collect()
    }
}

/// Each class after each earlier one.
fn pairs(classes: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..classes).flat_map(|later| (0..later).map(move |earlier| [earlier, later]))
}

/// What tolerances are measured in, so that they suit an outcome of any scale.
fn unit(outcome: &Outcome) -> f64 {
    match outcome {
        Outcome::Numbers(numbers) => Moments::of(numbers).deviation(),
        _ => 1.0,
    }
}

/// Each class's probability from the `chances` of each pair's later class (Wu, Lin and Weng).
fn couple(chances: &[f64]) -> Vec<f64> {
    let classes = (2 * chances.len()).isqrt() + 1;
    let mut wins = vec![vec![0.0; classes]; classes];
    for ([earlier, later], chance) in pairs(classes).zip(chances) {
        wins[later][earlier] = chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
        wins[earlier][later] = 1.0 - wins[later][earlier];
    }
    let mut probabilities = vec![0.0; classes];
    libsvm_rs::set_quiet(true);
    multiclass_probability(classes, &wins, &mut probabilities);
    probabilities
}

/// The log odds as a rising line in the decision value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Platt {
    intercept: f64,
    slope: f64,
}

impl Platt {
    fn fit(decisions: &[f64], outcome: &[bool]) -> Self {
        let labels: Vec<f64> =
            outcome.iter().map(|&positive| if positive { 1.0 } else { -1.0 }).collect();
        libsvm_rs::set_quiet(true);
        // libsvm's line gives the log odds of the negative class.
        let (slope, intercept) = sigmoid_train(decisions, &labels);
        if -slope >= LEAST_SLOPE {
            return Self { intercept: -intercept, slope: -slope };
        }
        let (_, flat) = sigmoid_train(&vec![0.0; labels.len()], &labels);
        Self { intercept: -flat - LEAST_SLOPE * Moments::of(decisions).mean, slope: LEAST_SLOPE }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::learn::tests::{cohort, labels};
    use crate::learn::tuning::Validation;
    use crate::learn::{Metric, Outcome, Rows};

    #[test]
    fn scores_equal_those_of_scikit_learn_on_the_same_folds() {
        let stored = include_str!("../../../../tests/data/learn/calibrated_svm.json");
        let stored: HashMap<&str, Vec<f64>> = serde_json::from_str(stored).unwrap();
        let rows = Rows::from_columns(labels("case", 40), labels("f", 1), &[&stored["x"]]);
        let training =
            Training::new(rows, Outcome::two_classes(stored["y"].iter().map(|&y| y == 1.0)))
                .unwrap();
        let folds: Vec<usize> = stored["folds"].iter().map(|&fold| fold as usize).collect();
        let machine = Svm::default().fit_on_folds(&training, &folds).unwrap();
        for (&x, expected) in stored["x"].iter().zip(&stored["score"]) {
            assert!((machine.score(&[x])[0] - expected).abs() < 1e-5);
        }
    }

    #[test]
    fn pairs_are_coupled_as_in_libsvm() {
        let stored = include_str!("../../../../tests/data/models/search.json");
        let stored: serde_json::Value = serde_json::from_str(stored).unwrap();
        let [chances, coupled] =
            ["chances", "coupled"].map(|key| Vec::<Vec<f64>>::deserialize(&stored[key]).unwrap());
        for (chances, expected) in chances.iter().zip(coupled) {
            assert!(squared_distance(&expected, &couple(chances)).sqrt() < 1e-8);
        }
    }

    #[test]
    fn calibration_on_noise_never_inverts_the_decision() {
        let slope = |seed| {
            Svm::default().fit(&cohort(30, 5, 0.0, seed), 1).unwrap().boundaries[0]
                .platt
                .as_ref()
                .unwrap()
                .slope
        };
        assert_eq!((0..20).map(slope).min_by(f64::total_cmp), Some(LEAST_SLOPE));
    }

    #[test]
    fn a_constant_feature_does_not_change_a_search() {
        let training = cohort(60, 2, 1.0, 1);
        let columns = [training.columns(), vec![&[1000.0; 60]]].concat();
        let wider = Rows::from_columns(training.rows().ids.clone(), labels("f", 3), &columns);
        let validation = Validation::new(&training, 3, 1, Metric::Auc, "svm", 1).unwrap();
        let means = |training| Svm::validate(&[&Svm::default()], training, &validation).unwrap();
        assert_eq!(means(&training.with_rows(wider).unwrap()), means(&training));
    }

    #[test]
    fn too_many_cases_are_refused() {
        let fitted = Svm::default().fit(&cohort(kernel::MOST_CASES + 1, 1, 0.0, 1), 1);
        assert!(matches!(fitted, Err(Error::TooManyCases { .. })));
    }
}
