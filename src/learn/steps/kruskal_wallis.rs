//! The Kruskal-Wallis filter.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::significance::{USUAL_LEVEL, by_group, keep_significant};
use super::{Context, FOR_SURVIVAL, FitStep};
use crate::bounded::Probability;
use crate::learn::{Error, Outcome, Training};
use crate::stats::{Correction, kruskal_wallis};

/// R's `kruskal.test` of each feature, between two classes or several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KruskalWallis {
    /// A feature is kept if its p-value is below this.
    pub p: Probability,
    /// How the p-values allow for the number of features.
    pub correction: Correction,
}

impl Default for KruskalWallis {
    fn default() -> Self {
        Self { p: USUAL_LEVEL, correction: Correction::None }
    }
}

impl FitStep for KruskalWallis {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.refuse_survival("kruskal_wallis", FOR_SURVIVAL)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let classes = training.classes(1, "kruskal_wallis")?;
        keep_significant(
            training,
            context,
            "kruskal_wallis",
            (self.p, self.correction),
            &|column| {
                let groups = by_group(column, classes.names.len(), |case| Some(classes.of[case]));
                kruskal_wallis(&groups.iter().map(Vec::as_slice).collect::<Vec<_>>()).p
            },
        )
    }
}
