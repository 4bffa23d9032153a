//! Cross-validates many settings at once. They share distances and kernels, each cost starts from
//! the solution of the one below it, and nothing is calibrated.

use ndarray::Array2;
use rayon::prelude::*;

use super::Svm;
use super::kernel::Distances;
use super::solver::{Solver, Task};
use crate::learn::tuning::{Validation, mean_of_each};
use crate::learn::{Error, Training};

/// libsvm's default.
const TOLERANCE: f64 = 1e-3;

impl Svm {
    /// The mean held-out metric of each of the `settings`.
    pub(in crate::learn) fn validate(
        settings: &[&Self],
        training: &Training,
        validation: &Validation,
    ) -> Result<Vec<f64>, Error> {
        let distances = Distances::of(training)?;
        let key = |&at: &usize| {
            let Self { c, gamma, epsilon } = settings[at];
            (gamma.map(|it| it.get().to_bits()), epsilon.get().to_bits(), c.get().to_bits())
        };
        let mut order: Vec<usize> = (0..settings.len()).collect();
        order.sort_by_key(key);
        let mut means = vec![0.0; settings.len()];
        for ladder in order.chunk_by(|a, b| (key(a).0, key(a).1) == (key(b).0, key(b).1)) {
            let first = settings[ladder[0]];
            let kernel = distances.kernel(distances.gamma(first.gamma));
            let (outcome, tasks) = (training.outcome(), first.tasks(training.outcome()));
            let (outcomes, width) = (outcome.targets(), outcome.base_rate().len());
            let tolerance = TOLERANCE * super::unit(outcome);
            let on_split = |(inside, held_out): &(Vec<usize>, Vec<usize>)| {
                let solver = |&task: &Task| Solver::new(&kernel, task, &outcomes, inside);
                let mut solvers: Vec<Solver> = tasks.iter().map(solver).collect();
                let truth = outcome.take(held_out);
                let judge = |&at: &usize| {
                    solvers.iter_mut().for_each(|it| it.solve(settings[at].c.get(), tolerance));
                    validation.metric.of(&truth, &scores(&tasks, &solvers, held_out, width))
                };
                ladder.iter().map(judge).collect()
            };
            let found =
                mean_of_each(&validation.splits.par_iter().map(on_split).collect::<Vec<_>>());
            ladder.iter().zip(found).for_each(|(&at, mean)| means[at] = mean);
        }
        Ok(means)
    }
}

/// Scores that rank and decide as the decision values do. Several classes get their pairs' votes,
/// and less than half a vote by their summed decision values, to break ties.
fn scores(tasks: &[Task], solvers: &[Solver], rows: &[usize], width: usize) -> Array2<f64> {
    let squash = |value: f64| value / (1.0 + value.abs());
    Array2::from_shape_fn((rows.len(), width), |(at, class)| {
        let (mut votes, mut margin) = (0.0, 0.0);
        for (task, solver) in tasks.iter().zip(solvers) {
            let decision = solver.decision(rows[at]);
            let own = match *task {
                Task::Tube(_) => return decision,
                Task::Pair(_) if width == 1 => return 0.5 + squash(decision) / 2.0,
                Task::Pair([_, positive]) if positive == class as f64 => decision,
                Task::Pair([negative, _]) if negative == class as f64 => -decision,
                Task::Pair(_) => continue,
            };
            (votes, margin) = (votes + f64::from(own > 0.0), margin + own);
        }
        votes + squash(margin) / 3.0
    })
}
