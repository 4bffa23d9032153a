//! The tasks of an `extract` stage on a perturbed scan.

use std::sync::Arc;

use super::Extracting;
use crate::engine::Definition;
use crate::image::perturb::Perturbation;
use crate::stages::CaseRun;
use crate::stages::imaging::extraction::{self, Extraction};
use crate::store::Hash;

impl Extracting {
    /// The number of outputs that it gives a case.
    pub fn tasks(&self) -> usize {
        self.extractions.len() + self.shares.len()
    }

    /// With tasks of their own, whose keys hold one more version.
    pub fn versioned(mut self, name: &str, version: u32) -> Self {
        for extraction in self.extractions.iter_mut().map(Arc::make_mut) {
            let versions = extraction.definition.versions().iter().map(|(name, it)| (&**name, *it));
            extraction.definition = Definition::new(
                name,
                versions.chain([(name, version)]),
                serde_json::json!(extraction.definition)["parameters"].take(),
            );
        }
        self
    }

    /// `key` stands for the perturbation in the tasks' keys.
    pub fn run_perturbed(&self, case: &mut CaseRun, perturbation: Perturbation, key: Hash) {
        for extraction in &self.extractions {
            let prepare = extraction.prepare.perturbed(perturbation);
            let perturbed = Extraction { prepare, ..(**extraction).clone() };
            extraction::request(case, &Arc::new(perturbed), Some(key));
        }
        self.shares.iter().for_each(|share| share.run(case, Some((perturbation, key))));
    }
}
