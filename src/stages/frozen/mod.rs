//! A fitted model apart from its study: where each of its inputs comes from, and how it scores them.

mod freezing;
mod imaged;
mod lineage;
mod portable;
mod scoring;
mod seen;

use serde::{Deserialize, Serialize};

pub use imaged::Imaged;
pub use lineage::Lineage;
pub use portable::{FILE_KEYS, voxel_orders};

use super::OutcomeKind;
use super::modelling::scorer::Scorer;
use crate::learn::FittedRecipe;
use seen::Seen;

/// It holds no training case, beyond what an SVM or KNN does.
#[derive(Serialize, Deserialize)]
pub struct Frozen {
    outcome: OutcomeKind,
    /// What the recipe reads.
    inputs: Vec<Input>,
    /// Fields of the header, which are only compared with those of the training scans.
    scanning: Vec<Input>,
    recipe: FittedRecipe,
    scorer: Scorer,
    /// Of each feature that the recipe gives, over the training cases.
    means: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Input {
    name: String,
    lineage: Lineage,
    seen: Seen,
}

impl Frozen {
    pub fn holds_training_rows(&self) -> bool {
        self.scorer.model.holds_training_rows() || self.recipe.holds_training_rows()
    }

    /// The columns that a sheet of new cases needs, beside its scans and masks.
    pub fn given(&self) -> Vec<&str> {
        let roots = self.inputs.iter().flat_map(|input| input.lineage.roots());
        let given = roots.filter_map(|root| match root {
            Lineage::Given(column) | Lineage::Renamed { given: column, .. } => {
                Some(column.as_str())
            }
            _ => None,
        });
        indexmap::IndexSet::<_>::from_iter(given).into_iter().collect()
    }
}
