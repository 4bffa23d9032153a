//! The share of one region that another fills, such as that of a lesion in a lobe.

use std::sync::Arc;

use serde_json::json;

use crate::engine::{Definition, Failure, Probe};
use crate::image::perturb::Perturbation;
use crate::image::{Orientation, Region};
use crate::stages::imaging::regions::Pick;
use crate::stages::{CaseRun, Link};
use crate::store::Hash;
use crate::table::Table;

/// A task that each case has. It counts voxels of the scan's own grid, and reads no value.
#[derive(Clone)]
pub struct Share {
    definition: Arc<Definition>,
    pub within: Pick,
    pub of: Pick,
}

impl Share {
    pub fn new(link: &Link, within: Pick, of: Pick) -> Self {
        Self { definition: link.define("share", json!([within.selector, of.selector])), within, of }
    }

    /// The name of each value of one region, after that region's own.
    pub fn columns(&self) -> Vec<String> {
        self.of.names.iter().map(|name| Self::column(name)).collect()
    }

    pub fn column(other: &str) -> String {
        format!("original_share_{other}")
    }

    pub fn run(&self, case: &mut CaseRun, perturbed: Option<(Perturbation, Hash)>) {
        let (perturbation, key) = perturbed.unzip();
        let part = format!("{} in {}", self.of.names.join(" "), self.within.names.join(" "));
        let task = case
            .part_task(&self.definition, &part.into(), key)
            .reads("regions", case.state_of(&self.within));
        let state = match case.engine.probe(task.reads("other regions", case.state_of(&self.of))) {
            Probe::Settled(state) => state,
            Probe::Due(due) => {
                case.outcome.worked = true;
                let output = Failure::catch(|| self.compute(case, perturbation));
                case.engine.complete(due, output)
            }
        };
        case.give(state);
    }

    fn compute(
        &self,
        case: &mut CaseRun,
        perturbation: Option<Perturbation>,
    ) -> Result<Table, Failure> {
        let mut within = self.within.from(&case.region_set(&self.within)?);
        let mut others = self.of.from(&case.region_set(&self.of)?);
        if let Some(perturbation) = perturbation {
            for region in within.iter_mut().chain(&mut others) {
                *region = perturbation.region(&region.reoriented(Orientation::LPS));
            }
        }
        let share = |region: &Region, other| {
            region.intersection(other).voxel_count() as f64 / region.voxel_count().max(1) as f64
        };
        let shares =
            within.iter().flat_map(|region| others.iter().map(move |other| share(region, other)));
        Ok(Table::default().with_values("value", shares))
    }
}
