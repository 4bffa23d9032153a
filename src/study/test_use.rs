//! Which models have been scored on each held-out partition, in all runs of a study.
//!
//! The cache and `run.json` both hold it, so that it outlives the loss of either.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{ResultsFolder, Study};
use crate::cohort::label;
use crate::engine::{Engine, TESTED, ledger_key};
use crate::stages::{MODEL, Outputs, PARTITION, SCORED_BY};
use crate::store::Store;
use crate::table::Table;

/// The hashes of the fitted models, by partition.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestUse(pub BTreeMap<String, BTreeSet<String>>);

impl TestUse {
    /// Of the `test` stages that have scores.
    pub(super) fn of(engine: &Engine, outputs: &[Outputs]) -> Self {
        let tables =
            outputs.iter().filter_map(|outputs| engine.read(*outputs.get(SCORED_BY)?).ok());
        tables.fold(Self::default(), |all, table| all.with(Self::from_table(&table)))
    }

    fn from_table(table: &Table) -> Self {
        let [partitions, models] =
            [PARTITION, MODEL].map(|name| table.texts(name).unwrap_or_default());
        let mut all = Self::default();
        for (partition, model) in partitions.iter().zip(models) {
            all.0.entry(partition.clone()).or_default().insert(model.clone());
        }
        all
    }

    fn to_table(&self) -> Table {
        let rows = self.0.iter().flat_map(|(name, models)| models.iter().map(move |it| (name, it)));
        Table::default()
            .with_values(PARTITION, rows.clone().map(|it| it.0.as_str()))
            .with_values(MODEL, rows.map(|it| it.1.as_str()))
    }

    fn with(mut self, other: Self) -> Self {
        for (name, mut models) in other.0 {
            // A site is the same in any spelling, and the latest is shown.
            let same = self.0.extract_if(.., |known, _| label(known) == label(&name));
            models.extend(same.flat_map(|(_, models)| models));
            self.0.insert(name, models);
        }
        self
    }
}

impl Study {
    /// Adds what the last results in `folder` recorded. Call it before a run replaces them.
    pub fn recall_test_use(&self, folder: &ResultsFolder) {
        if folder.earlier_study.as_ref() == Some(&self.name) && !folder.test_use.0.is_empty() {
            self.add_test_use(&Store::open(&self.cache), folder.test_use.clone());
        }
    }

    /// Gives all that is known.
    pub(super) fn add_test_use(&self, store: &Store, more: TestUse) -> TestUse {
        let key = ledger_key(TESTED, &self.name);
        let known = store.ledger(key).map(|table| TestUse::from_table(&table)).unwrap_or_default();
        let all = known.clone().with(more);
        if all != known {
            // A cache that is read-only may still give results, and `run.json` then has them.
            let _ = store.put_ledger(key, all.to_table());
        }
        all
    }
}
