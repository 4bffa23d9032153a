//! CatBoost's plain boosting of symmetric trees, with its sampling, noise and learning rate.

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FitModel;
use crate::bounded::{Count, NonNegative, Positive, Probability};
use crate::learn::cholesky::Cholesky;
use crate::learn::tree::{Boosting, Builder, Cuts, Ensemble, Feature, Random, Symmetric, Targets};
use crate::learn::vectors::dot;
use crate::learn::{Error, Training};

/// The share of the cases that a tree's splits see, but for several classes.
const SAMPLE: f64 = 0.8;
/// The Newton steps of a leaf for two classes. Other outcomes take one.
const STEPS: usize = 10;
/// No leaf moves the log odds further, so that the odds stay finite.
const MOST_LOG_ODDS: f64 = 40.0;
/// Keeps the value of a leaf finite where its cases have no weight.
const LEAST_PENALTY: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ObliviousBoosting {
    /// Each serves all classes.
    pub trees: Count<1, 10_000>,
    /// Scales each tree's step. By default CatBoost's choice, from the cases and the trees.
    pub learning_rate: Option<Probability>,
    /// The splits of each tree, which has 2 to this power leaves.
    pub depth: Count<1, 10>,
    /// The ridge penalty on the leaves' values.
    pub l2_leaf_reg: Positive,
    /// Scales the noise on the scores of splits, which fades as the model grows.
    pub random_strength: NonNegative,
}

impl Default for ObliviousBoosting {
    fn default() -> Self {
        Self {
            trees: Count::new(1000),
            learning_rate: None,
            depth: Count::new(6),
            l2_leaf_reg: Positive::new(3.0),
            random_strength: NonNegative::new(1.0),
        }
    }
}

impl FitModel for ObliviousBoosting {
    const VERSION: u32 = 2;
    type Fitted = Ensemble;

    fn fit(&self, training: &Training, seed: u64) -> Result<Ensemble, Error> {
        let features =
            Feature::all(training, Cuts::BetweenBins(Symmetric::BINS), "oblivious_boosting")?;
        let (outcome, cases) = (training.outcome(), training.cases());
        let targets = Targets::of(outcome);
        let base = if targets.are_classes { vec![0.0; targets.width] } else { outcome.base_rate() };
        let mut boosting = Boosting::from_base(&features, outcome, base);
        let (width, rate) = (targets.width, self.rate(&targets));
        let (mut builder, mut random) = (Builder::new(&features), Random::seed_from_u64(seed));
        let symmetric = Symmetric::new(self.depth.get(), self.penalty(), &mut random);
        let mut last_step = None;
        for tree in 0..self.trees.get() {
            let residuals: Vec<f64> =
                (0..cases * width).map(|at| boosting.residual(at / width, at % width)).collect();
            let weights = match width {
                1 => sample_by_size(&residuals, last_step, &mut random),
                _ => (0..cases).map(|_| random.sample(Exp1)).collect(),
            };
            let weighted =
                |row: usize, column: usize| weights[row] * residuals[row * width + column];
            builder.statistics.fill(&targets.outcomes, &weights, width, weighted);
            let fading = 1.0 / (1.0 + (tree as f64 * rate).exp() / cases as f64);
            let size = (dot(&residuals, &residuals) / cases as f64).sqrt();
            symmetric.grow(&mut builder, self.random_strength.get() * size * fading, &mut random);
            let mut steps = Vec::new();
            builder.leaves().for_each(|rows| self.step(&boosting, rows, &mut steps));
            last_step = Some(rate * mean_size(&steps));
            boosting.add([builder.member(steps).times(rate)]);
        }
        Ok(boosting.finish())
    }
}

impl ObliviousBoosting {
    fn penalty(&self) -> f64 {
        self.l2_leaf_reg.get().max(LEAST_PENALTY)
    }

    /// CatBoost's own rate is a power of the cases times a power of the trees.
    fn rate(&self, targets: &Targets) -> f64 {
        let (of_cases, log_factor, of_trees) = match (targets.are_classes, targets.width) {
            (false, _) => (0.158, -4.287, -0.813),
            (true, 1) => (0.427, -7.525, -0.917),
            (true, _) => (0.051, -2.889, -0.845),
        };
        let (cases, trees) = (targets.outcomes.len() as f64, self.trees.get() as f64);
        let own = f64::exp(log_factor + of_cases * cases.ln() + of_trees * (trees / 1000.0).ln());
        self.learning_rate.map_or(own.min(0.5), Probability::get)
    }

    /// Appends the values of the leaf with these `rows`.
    fn step(&self, boosting: &Boosting, rows: &[u16], steps: &mut Vec<f64>) {
        let (targets, penalty) = (&boosting.targets, self.penalty());
        let each = || rows.iter().map(|&row| usize::from(row));
        let residual = |column| each().map(|row| boosting.residual(row, column)).sum::<f64>();
        if rows.is_empty() {
            steps.extend(std::iter::repeat_n(0.0, targets.width));
        } else if !targets.are_classes {
            steps.push(residual(0) / (rows.len() as f64 + penalty));
        } else if targets.width == 1 {
            let cases = || each().map(|row| (targets.outcomes[row], boosting.score(row)[0]));
            steps.push(log_odds_step(cases, penalty));
        } else {
            let mut curvature = Cholesky::default();
            for a in 0..targets.width {
                let cell = |b: usize| {
                    let term = |score: &[f64]| score[a] * (f64::from(a == b) - score[b]);
                    each().map(|row| term(boosting.score(row))).sum::<f64>()
                        + f64::from(a == b) * penalty
                };
                curvature.push((0..=a).map(cell).collect());
            }
            steps.extend(curvature.solve(&(0..targets.width).map(residual).collect::<Vec<_>>()));
        }
    }
}

/// Damped Newton steps on the log odds of some `cases`, each a class and its present score. The
/// best value lies where the residuals change sign, so a step that leaves that bracket is halved.
fn log_odds_step<C: Iterator<Item = (f64, f64)>>(cases: impl Fn() -> C, penalty: f64) -> f64 {
    let (mut step, mut low, mut high) = (0.0_f64, -MOST_LOG_ODDS, MOST_LOG_ODDS);
    for _ in 0..STEPS {
        let (factor, mut residual, mut curvature) = (step.exp(), 0.0, penalty);
        for (class, score) in cases() {
            let moved = score * factor / (score * factor + (1.0 - score));
            residual += class - moved;
            curvature += moved * (1.0 - moved);
        }
        (low, high) = if residual > 0.0 { (step, high) } else { (low, step) };
        let next = step + residual / curvature;
        step = if (low..=high).contains(&next) { next } else { f64::midpoint(low, high) };
    }
    step
}

/// Minimal variance sampling: a case's chance rises with its residual, and its weight undoes that.
fn sample_by_size(residuals: &[f64], last_step: Option<f64>, random: &mut Random) -> Vec<f64> {
    let floor = last_step.unwrap_or_else(|| mean_size(residuals));
    let sizes: Vec<f64> = residuals.iter().map(|it| (it * it + floor * floor).sqrt()).collect();
    // Cases above the threshold are always drawn. It falls until the chances add up to the sample.
    let (mut threshold, wanted) = (f64::INFINITY, SAMPLE * sizes.len() as f64);
    loop {
        let certain = sizes.iter().filter(|&&size| size > threshold).count() as f64;
        let next =
            sizes.iter().filter(|&&size| size <= threshold).sum::<f64>() / (wanted - certain);
        if !(0.0..threshold).contains(&next) {
            break;
        }
        threshold = next;
    }
    let weight = |size: f64| {
        let chance = if size >= threshold { 1.0 } else { size / threshold };
        if random.random::<f64>() < chance { 1.0 / chance } else { 0.0 }
    };
    sizes.into_iter().map(weight).collect()
}

fn mean_size(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).sum::<f64>() / values.len() as f64
}
