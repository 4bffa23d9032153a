//! One feature from each cluster of like features.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::{Context, FitStep, choice, varying_columns, verdict};
use crate::bounded::{Count, Probability};
use crate::learn::consensus::{Clustering, Clusterings};
use crate::learn::correlation::Correlations;
use crate::learn::{Error, Mark, Training};

/// The time grows with the square of the features.
const MOST_FEATURES: usize = 1500;
/// Of more features, the plot of the matrix shows evenly spaced ones.
const MOST_PLOTTED: usize = 150;

/// Features are clustered by average linkage on 1 - Spearman's correlation, in many random subsets,
/// and then by how often they fell together. Constant features are dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Consensus {
    /// The number of random subsets.
    pub resamples: Count<1, 50_000>,
    /// The share of the features in each subset.
    pub share: Probability,
    /// The fewest clusters are taken in which every feature's correlation with its medoid is
    /// above this.
    pub correlation: Probability,
    /// A fixed number of clusters, in place of that rule.
    pub clusters: Option<Count<2, MOST_FEATURES>>,
}

impl Default for Consensus {
    fn default() -> Self {
        let (share, correlation) = (Probability::new(0.8), Probability::new(0.8));
        Self { resamples: Count::new(10_000), share, correlation, clusters: None }
    }
}

impl FitStep for Consensus {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let (names, columns) = varying_columns(training, "consensus")?;
        let features = names.len();
        if features > MOST_FEATURES {
            let cause = format!(
                "takes at most {MOST_FEATURES} features, not {features}: put `spearman` or a filter before it"
            );
            return Err(Error::Method { method: "consensus", cause });
        }
        let (size, seed) = ((features as f64 * self.share.get()) as usize, context.seed);
        let draw = |resample: usize| {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(resample as u64);
            let mut drawn = rand::seq::index::sample(&mut random, features, size).into_vec();
            drawn.sort_unstable();
            drawn
        };
        let correlations = Correlations::of(&columns).matrix();
        let mut clusterings = Clusterings::new(&correlations, self.resamples.get(), &draw);
        let mut is_chosen = |it: &Clustering| {
            let is_chosen =
                self.clusters.is_some() || it.least_correlation > self.correlation.get();
            let mark = Mark::new("clusters", "", it.medoids.len() as f64, it.least_correlation);
            context.trace.plot(|| [mark.labelled(choice(is_chosen))]);
            is_chosen
        };
        let (chosen, failure) = match self.clusters {
            Some(count) => (
                clusterings.nth(count.get() - 2).filter(is_chosen),
                format!("subsets of {size} features cannot form {} clusters", count.get()),
            ),
            None => (
                clusterings.find(&mut is_chosen),
                format!(
                    "no number of clusters up to {size} gives every feature a correlation above {} with its medoid",
                    self.correlation.get()
                ),
            ),
        };
        let Some(chosen) = chosen else {
            context.trace.notes.push(format!("{failure}, so all {features} features are kept"));
            return Ok(Columnwise::keeping(names));
        };
        context.trace.plot(|| marks(&chosen, &names, &correlations));
        let medoids = (0..features).filter(|feature| chosen.medoids.contains(feature));
        Ok(Columnwise::keeping(medoids.map(|feature| names[feature])))
    }
}

fn marks(chosen: &Clustering, names: &[&String], correlations: &[Vec<f64>]) -> Vec<Mark> {
    let member = |&feature: &usize| {
        let cluster = chosen.clusters[feature];
        let medoid = chosen.medoids[cluster];
        Mark::new("members", names[feature], cluster as f64 + 1.0, correlations[feature][medoid])
            .labelled(verdict(feature == medoid))
    };
    let mut marks: Vec<Mark> = chosen.order.iter().map(member).collect();
    let shown = chosen.order.iter().step_by(names.len().div_ceil(MOST_PLOTTED));
    for &row in shown.clone() {
        marks.extend(shown.clone().zip(0..).map(|(&column, place)| {
            Mark::new("consensus", names[row], f64::from(place), chosen.consensus[row][column])
                .labelled(names[column])
        }));
    }
    marks
}
