//! Cross-validation of some models within the training cases.

use rayon::prelude::*;

use super::Metric;
use crate::learn::folds::{Split, inner_folds, splits};
use crate::learn::models::Svm;
use crate::learn::{Error, Model, Training};
use crate::parallel::in_order;

/// Repeated inner folds, and the metric to judge them by.
pub struct Validation {
    /// One for each fold of each repeat.
    pub splits: Vec<Split>,
    pub metric: Metric,
    seed: u64,
}

impl Validation {
    pub fn new(
        training: &Training,
        folds: usize,
        repeats: usize,
        metric: Metric,
        method: &'static str,
        seed: u64,
    ) -> Result<Self, Error> {
        metric.check(training.outcome(), method)?;
        let mut all = Vec::new();
        for repeat in 0..repeats as u64 {
            let seed = seed.wrapping_add(repeat << 32);
            all.extend(splits(&inner_folds(training, folds, 2, method, seed)?));
        }
        Ok(Self { splits: all, metric, seed })
    }

    /// Each model's mean held-out metric.
    pub fn means(&self, models: &[Model], training: &Training) -> Result<Vec<f64>, Error> {
        let svms =
            models.iter().map(|model| if let Model::Svm(svm) = model { Some(svm) } else { None });
        if let Some(svms) = svms.collect::<Option<Vec<_>>>() {
            return Svm::validate(&svms, training, self);
        }
        let on_split = |(inside, held_out): &Split| {
            let inside = training.take(inside)?;
            let (rows, outcome) =
                (training.rows().take(held_out), training.outcome().take(held_out));
            let judge = |model: &Model| {
                Ok(self.metric.of(&outcome, &model.fit(&inside, self.seed)?.score(&rows)?))
            };
            in_order(models.par_iter().map(judge))
        };
        Ok(mean_of_each(&in_order(self.splits.par_iter().map(on_split))?))
    }
}

/// The mean at each position of some lists of one length.
pub fn mean_of_each(lists: &[Vec<f64>]) -> Vec<f64> {
    let mean = |at: usize| lists.iter().map(|list| list[at]).sum::<f64>() / lists.len() as f64;
    (0..lists[0].len()).map(mean).collect()
}
