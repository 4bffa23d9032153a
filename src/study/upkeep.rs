//! The cache as a whole: its size by study and stage, its damage, and what it can do without.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;
use serde::Serialize;

use super::{Scope, Study};
use crate::engine::{self, Engine, Mode, Silent, Usage};
use crate::store::{Hash, Item, Kind, RemoveError, Store};

/// The files of a cache, as they were when it was opened.
pub struct Cache {
    store: Store,
    items: Vec<Item>,
    opened: SystemTime,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Size {
    pub files: usize,
    pub bytes: u64,
}

impl Size {
    pub fn of<'a>(items: impl IntoIterator<Item = &'a Item>) -> Self {
        let add = |Self { files, bytes }, item: &Item| Self {
            files: files + 1,
            bytes: bytes + item.bytes,
        };
        items.into_iter().fold(Self::default(), add)
    }
}

#[derive(Serialize)]
pub struct Sizes {
    /// A file that studies share counts for each of them.
    pub studies: Vec<StudySize>,
    /// What no study has used since its last complete run began.
    pub unused: Size,
    pub total: Size,
}

#[derive(Serialize)]
pub struct StudySize {
    pub name: String,
    #[serde(flatten)]
    pub size: Size,
    /// A file that stages share counts for the first.
    pub stages: Vec<StageSize>,
}

#[derive(Serialize)]
pub struct StageSize {
    pub name: String,
    #[serde(flatten)]
    pub size: Size,
}

impl Cache {
    /// Nothing, if pleura has never written to this folder.
    pub fn open(folder: &Path) -> Option<Self> {
        let (opened, store) = (SystemTime::now(), Store::read_only(folder));
        store.exists().then(|| Self { items: store.items(), store, opened })
    }

    pub fn total(&self) -> Size {
        Size::of(&self.items)
    }

    pub fn sizes(&self) -> Sizes {
        let by_name: HashMap<_, _> = self.items.iter().map(|item| (name_of(item), item)).collect();
        let mut used = HashSet::new();
        let study = |usage: Usage| {
            let mut own = HashSet::from(usage.own_files());
            let stages = usage.stages.into_iter().map(|(name, keys)| {
                let files = Usage::files_of(&keys, &self.store).into_iter();
                let new = files.filter(|&file| own.insert(file));
                StageSize {
                    name,
                    size: Size::of(new.filter_map(|file| by_name.get(&file).copied())),
                }
            });
            let stages = stages.filter(|stage| stage.size.files > 0).collect();
            let size = Size::of(own.iter().filter_map(|file| by_name.get(file).copied()));
            used.extend(own);
            StudySize { name: usage.study, size, stages }
        };
        let studies = Usage::of_all(&self.store, &self.items).into_iter().map(study).collect();
        let unused = Size::of(self.items.iter().filter(|item| !used.contains(&name_of(item))));
        Sizes { studies, unused, total: self.total() }
    }

    /// Reads every file.
    pub fn damaged(&self) -> Vec<&Item> {
        let is_damaged =
            engine::in_lanes(self.items.len(), |at| self.store.is_damaged(&self.items[at]));
        self.items.iter().zip(is_damaged).filter_map(|(item, is)| is.then_some(item)).collect()
    }

    /// The files that none of `studies` needs, either as it now stands or as it last ran. So scans
    /// that are out of reach for the moment cost no results, and neither does a run under way.
    pub fn spare(&self, studies: &[Study]) -> Result<Vec<&Item>, engine::Error> {
        let mut needed = HashSet::new();
        for study in studies {
            let mut usage = study.usage_now(&self.store)?;
            Usage::load(&self.store, &study.name)
                .into_iter()
                .for_each(|last| usage.add(last.stages));
            needed.extend(usage.own_files());
            for (_, keys) in &usage.stages {
                needed.extend(Usage::files_of(keys, &self.store));
            }
        }
        let is_spare =
            |item: &&Item| item.written < self.opened && !needed.contains(&name_of(item));
        Ok(self.items.iter().filter(is_spare).collect())
    }

    /// The studies that have run on this cache.
    pub fn study_names(&self) -> Vec<String> {
        Usage::of_all(&self.store, &self.items).into_iter().map(|usage| usage.study).collect()
    }

    /// Also removes the temporary files of killed runs. A run under way writes its own again.
    pub fn remove(&self, items: &[&Item]) -> Result<(), RemoveError> {
        self.store.sweep_older_than(std::time::Duration::ZERO);
        items.par_iter().try_for_each(|item| self.store.remove(item))
    }
}

fn name_of(item: &Item) -> (Kind, Hash) {
    (item.kind, item.hash)
}

/// Stands among the stages for the records of input files. No stage may have this name.
const INPUTS: &str = "(input files)";

impl Study {
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    pub(super) fn indexed(&self, store: Store) -> Store {
        store.with_index(engine::ledger_key(engine::INDEX, &self.name))
    }

    /// Of the pass that has just been made.
    pub(super) fn usage(&self, engine: &Engine) -> Usage {
        let mut keys = vec![Vec::new(); self.stages.len()];
        engine.take_used().into_iter().for_each(|(stage, key)| keys[stage.0].push(key));
        let stages = self.stages.iter().map(|stage| stage.name.clone()).zip(keys);
        let mut usage = Usage { study: self.name.clone(), stages: Vec::new() };
        usage.add(stages.chain([(
            INPUTS.to_owned(),
            [engine.store().take_stamps(), self.headers.keys()].concat(),
        )]));
        usage
    }

    fn usage_now(&self, store: &Store) -> Result<Usage, engine::Error> {
        let pass = |engine: &Engine| {
            self.pass(engine, &Scope::default());
            self.usage(engine)
        };
        Ok(Engine::drive(store, vec![Mode::Read; self.stages.len()], &Silent, pass)?.0)
    }
}
