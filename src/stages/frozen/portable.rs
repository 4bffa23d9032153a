//! The imaging stages of a study, as a frozen model needs them.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::Frozen;
use crate::cohort::Cohort;
use crate::stages::imaging::extraction::VOXEL_ORDER;
use crate::stages::{CohortRun, Stage};

/// JSON pointers to the keys of a written stage that name a file which it reads.
pub const FILE_KEYS: [&str; 3] =
    ["/extract/params", "/segment/model/weights", "/segment/model/fill"];

impl Frozen {
    /// The verb and its parameters, which now ask for no more than the model uses. `orders` are
    /// the [`voxel_orders`] of the study.
    pub fn portable(&self, stage: &Stage, orders: &[String]) -> Value {
        let mut parameters = stage.written.clone();
        let own = self.measured().filter(|[name, _]| *name == stage.name);
        let columns = IndexSet::<_>::from_iter(own.map(|[_, column]| column));
        if !columns.is_empty() {
            parameters["columns"] = json!(columns);
            if parameters[VOXEL_ORDER].is_null() {
                parameters[VOXEL_ORDER] = json!(orders);
            }
        }
        if stage.verb == "segment" {
            parameters["pictures"] = "false".into();
        }
        json!({stage.verb: parameters})
    }
}

/// Those of the study's scans, the commonest first. A new scan in any other is turned, since
/// resampling, meshes and wavelets all follow the order under PyRadiomics' convention.
pub fn voxel_orders(run: &CohortRun, cohort: &Cohort) -> Vec<String> {
    let mut counts = IndexMap::<_, usize>::new();
    for header in run.members().filter_map(|case| cohort.header(case.row)?.ok()) {
        *counts.entry(header.grid.orientation().to_string()).or_default() += 1;
    }
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts.into_keys().collect()
}
