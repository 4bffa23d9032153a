//! Which entries of the store a study uses, for sizing and trimming the cache.

use std::collections::HashSet;

use super::history::HISTORY;
use super::{failure_key, head, seconds_key};
use crate::store::{Digest, Hash, Item, Kind, Store, WriteError};
use crate::table::Table;

/// The ledger of the models that were scored on held-out cases.
pub const TESTED: &str = "tested";
pub const INDEX: &str = "index";
const USAGE: &str = "usage";
const SUMMARY: &str = "summary";

pub struct Usage {
    pub study: String,
    /// The keys of each stage.
    pub stages: Vec<(String, Vec<Hash>)>,
}

impl Usage {
    /// Of every study that has run on this store, whose `items` these are.
    pub fn of_all(store: &Store, items: &[Item]) -> Vec<Self> {
        let ledgers = items.iter().filter(|item| item.kind == Kind::Ledger);
        let mut all = Vec::from_iter(ledgers.filter_map(|item| Self::read(store, item.hash)));
        all.sort_by(|a, b| a.study.cmp(&b.study));
        all
    }

    /// What the study's last complete run used, and every run after that.
    pub fn load(store: &Store, study: &str) -> Option<Self> {
        Self::read(store, ledger_key(USAGE, study))
    }

    fn read(store: &Store, key: Hash) -> Option<Self> {
        let table = store.ledger(key)?;
        let counts: Vec<(String, usize)> =
            serde_json::from_str(table.attribute("stages").ok()?).ok()?;
        let mut keys = table.texts("key").ok()?.iter().filter_map(|hex| Hash::from_hex(hex).ok());
        let stages =
            counts.into_iter().map(|(name, count)| (name, keys.by_ref().take(count).collect()));
        Some(Self { stages: stages.collect(), study: table.attribute("study").ok()?.to_owned() })
    }

    /// Calls `also` and saves, unless the last run that did was just like this one. A run that is
    /// not `complete` adds to what earlier ones used. `done` counts its tasks that have an output.
    pub fn save_if_new(
        mut self,
        store: &Store,
        (complete, done): (bool, usize),
        also: impl FnOnce() -> Result<(), WriteError>,
    ) -> Result<(), WriteError> {
        let mut summary = Digest::of(SUMMARY);
        summary.number(complete.into()).number(done as u64);
        for (name, keys) in &self.stages {
            // Tasks finish in any order, so their keys are combined by a sum, which has none.
            summary.text(name).number(keys.iter().copied().map(head).fold(0, u64::wrapping_add));
        }
        let [history, usage, last] =
            [HISTORY, USAGE, SUMMARY].map(|it| ledger_key(it, &self.study));
        if store.recall(last) == Some(summary.finish())
            && [history, usage].into_iter().all(|key| store.has_ledger(key))
        {
            return Ok(());
        }
        also()?;
        if !complete && let Some(earlier) = Self::load(store, &self.study) {
            self.add(earlier.stages);
        }
        store.put_ledger(usage, self.into_table())?;
        store.remember(last, summary.finish())
    }

    pub fn add(&mut self, stages: impl IntoIterator<Item = (String, Vec<Hash>)>) {
        for (name, keys) in stages {
            match self.stages.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => known.extend(keys),
                None => self.stages.push((name, keys)),
            }
        }
    }

    fn into_table(mut self) -> Table {
        for (_, keys) in &mut self.stages {
            keys.sort_unstable_by_key(|key| *key.as_bytes());
            keys.dedup();
        }
        let counts = Vec::from_iter(self.stages.iter().map(|(name, keys)| (name, keys.len())));
        let keys = self.stages.iter().flat_map(|(_, keys)| keys).map(Hash::to_string);
        Table::default()
            .with_values("key", keys)
            .with_attribute("stages", serde_json::json!(counts))
            .with_attribute("study", &self.study)
    }

    /// The files that may stand for these keys.
    pub fn files_of(keys: &[Hash], store: &Store) -> HashSet<(Kind, Hash)> {
        use rayon::prelude::*;
        let files = keys.par_iter().flat_map_iter(|&key| {
            let records = [key, failure_key(key), seconds_key(key)].map(|key| (Kind::Record, key));
            records.into_iter().chain(store.recall(key).map(|hash| (Kind::Object, hash)))
        });
        files.collect()
    }

    /// The files that tell of the study's runs.
    pub fn own_files(&self) -> [(Kind, Hash); 5] {
        [
            (Kind::Ledger, HISTORY),
            (Kind::Ledger, USAGE),
            (Kind::Ledger, TESTED),
            (Kind::Record, SUMMARY),
            (Kind::Index, INDEX),
        ]
        .map(|(kind, name)| (kind, ledger_key(name, &self.study)))
    }
}

pub fn ledger_key(kind: &str, study: &str) -> Hash {
    Digest::of(kind).text(study).finish()
}
