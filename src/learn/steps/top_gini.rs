//! The features that a random forest relies on most.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::{Context, FOR_SURVIVAL, FitStep, verdict};
use crate::bounded::Count;
use crate::learn::models::RandomForest;
use crate::learn::{Error, Mark, Model, Outcome, Training};

/// Ranks by the mean decrease in Gini impurity, or for a number in squared error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TopGini {
    /// How many features are kept. One that no tree uses never is.
    pub keep: Count<1, 1_000_000>,
    /// The size of the forest.
    pub trees: Count<1, 10_000>,
}

impl Default for TopGini {
    fn default() -> Self {
        Self { keep: Count::new(10), trees: Count::new(500) }
    }
}

impl FitStep for TopGini {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.refuse_survival("top_gini", FOR_SURVIVAL)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        training.complete_columns("top_gini")?;
        let forest =
            Model::RandomForest(RandomForest { trees: self.trees, ..RandomForest::default() });
        let mut ranked = forest.fit(training, context.seed)?.importances().unwrap_or_default();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let kept = ranked.iter().take(self.keep.get()).filter(|(_, share)| *share > 0.0).count();
        context.trace.plot(|| {
            ranked.iter().enumerate().map(|(rank, (name, share))| {
                Mark::new("importance", name, (rank + 1) as f64, *share)
                    .labelled(verdict(rank < kept))
            })
        });
        Ok(Columnwise::keeping(ranked[..kept].iter().map(|(name, _)| name)))
    }
}
