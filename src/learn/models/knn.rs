//! The nearest neighbours by Euclidean distance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FitModel, Score, Scorer};
use crate::bounded::Count;
use crate::learn::nearest::Search;
use crate::learn::tree::Targets;
use crate::learn::vectors::{add_scaled, transpose};
use crate::learn::{Error, Training};

/// Features are taken as they come, so `standardize` belongs among the steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Knn {
    /// How many neighbours vote.
    pub k: Count<1, 100_000>,
    /// `uniform` for equal votes, `distance` for votes by the inverse of the distance.
    pub weights: Votes,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Votes {
    Uniform,
    Distance,
}

impl Default for Knn {
    fn default() -> Self {
        Self { k: Count::new(5), weights: Votes::Uniform }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Neighbours {
    settings: Knn,
    /// The features of the training cases, and their outcomes as scores, one after the other.
    points: Vec<f64>,
    targets: Vec<f64>,
}

impl FitModel for Knn {
    const VERSION: u32 = 1;
    type Fitted = Neighbours;

    fn fit(&self, training: &Training, _: u64) -> Result<Neighbours, Error> {
        let (k, cases) = (self.k.get(), training.cases());
        if k > cases {
            let cause =
                format!("cannot find {k} neighbours among {cases} training cases: lower `k`");
            return Err(Error::Method { method: "knn", cause });
        }
        let targets = Targets::of(training.outcome());
        let width = targets.width;
        Ok(Neighbours {
            settings: self.clone(),
            points: transpose(&training.columns()).concat(),
            targets: (0..cases * width).map(|at| targets.get(at / width, at % width)).collect(),
        })
    }
}

impl Score for Neighbours {
    fn holds_training_rows(&self) -> bool {
        true
    }

    fn score(&self, features: &[f64]) -> Vec<f64> {
        self.scorer(features.len())(&[features])
    }

    /// Of cases equally far, those with the first ids are nearer.
    fn scorer(&self, features: usize) -> Scorer<'_> {
        let search = Search::among(&self.points, features);
        let width = self.targets.len() * features / self.points.len();
        Box::new(move |cases| {
            let nearest = search.nearest(cases, self.settings.k.get());
            nearest.iter().flat_map(|nearest| self.vote(nearest, width)).collect()
        })
    }
}

impl Neighbours {
    /// `nearest` has the squared distance and the position of each voter, nearest first.
    fn vote(&self, nearest: &[(f64, usize)], width: usize) -> Vec<f64> {
        let (mut sums, mut total) = (vec![0.0; width], 0.0);
        for &(distance, case) in nearest {
            let weight = match self.settings.weights {
                Votes::Uniform => 1.0,
                Votes::Distance if nearest[0].0 == 0.0 => f64::from(distance == 0.0),
                Votes::Distance => (nearest[0].0 / distance).sqrt(),
            };
            add_scaled(&mut sums, weight, &self.targets[case * width..]);
            total += weight;
        }
        sums.into_iter().map(|sum| sum / total).collect()
    }
}
