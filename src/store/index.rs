//! All that one study asks of the store, in one file, so that a rerun need not open each entry.
//!
//! Entries come and go only by renaming and removal, and both move the times of their folder. So the
//! index answers for a folder for as long as that is untouched, and the files answer otherwise.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use blake3::OUT_LEN;
use rayon::prelude::*;

use super::{Hash, Kind, Store, stamp_of};
use crate::panics::lock;

/// Those of records, and then those of objects.
const FOLDERS: usize = 2 * 256;
/// An index is written anew once the files have to answer one question in this many.
const STALE: usize = 8;
/// Fewer questions than this are as quick without an index.
const FEWEST: usize = 64;

/// A byte for the kind, and the hash.
type Name = [u8; 1 + OUT_LEN];
/// A record's value, or an object's length.
pub(super) type Answer = [u8; OUT_LEN];

pub(super) struct Index {
    key: Hash,
    /// The stamp of each folder, then sorted names with their answers. Empty if there is no file.
    content: Vec<u8>,
    folders: Vec<Folder>,
    asked: Mutex<Asked>,
    missed: AtomicUsize,
}

#[derive(Default)]
struct Asked {
    /// What the index answered, and what this run wrote.
    names: Vec<Name>,
    /// What the files answered.
    read: Vec<(Name, Answer)>,
}

#[derive(Default)]
struct Folder {
    /// From before the first question on it, unless it may have changed in that very moment.
    stamp: OnceLock<Option<Hash>>,
    is_touched: AtomicBool,
}

impl Store {
    /// `key` names the index.
    pub fn with_index(self, key: Hash) -> Self {
        let content = self.read_index(key).unwrap_or_default();
        let folders = (0..FOLDERS).map(|_| Folder::default()).collect();
        let (asked, missed) = Default::default();
        Self { index: Some(Index { key, content, folders, asked, missed }), ..self }
    }

    pub(super) fn read_index(&self, key: Hash) -> Option<Vec<u8>> {
        let mut content = std::fs::read(self.path(Kind::Index, key)).ok()?;
        let seal = content.split_off(content.len().checked_sub(OUT_LEN)?);
        (blake3::keyed_hash(key.as_bytes(), &content) == seal[..]).then_some(content)
    }

    /// `ask` turns to the entry's own file.
    pub(super) fn answer(
        &self,
        (kind, hash): (Kind, Hash),
        ask: impl FnOnce() -> Option<Answer>,
    ) -> Option<Answer> {
        let Some(index) = &self.index else { return ask() };
        let name = name(kind, hash);
        if let Some(known) = self.stamp(index, &name).and_then(|stamp| index.find(&name, stamp)) {
            lock(&index.asked).names.push(name);
            return Some(known);
        }
        let answer = ask()?;
        index.missed.fetch_add(1, Relaxed);
        lock(&index.asked).read.push((name, answer));
        Some(answer)
    }

    /// For a run that will ask them all again.
    pub fn forget_questions(&self) {
        self.take_stamps();
        if let Some(index) = &self.index {
            *lock(&index.asked) = Asked::default();
        }
    }

    /// Of an entry that has just been written, or that could not be read.
    pub(super) fn touch(&self, kind: Kind, hash: Hash) {
        if let (Some(index), Kind::Record | Kind::Object) = (&self.index, kind) {
            let name = name(kind, hash);
            index.folders[folder(&name)].is_touched.store(true, Relaxed);
            index.missed.fetch_add(1, Relaxed);
            lock(&index.asked).names.push(name);
        }
    }

    fn stamp(&self, index: &Index, name: &Name) -> Option<Hash> {
        let Folder { stamp, is_touched } = &index.folders[folder(name)];
        let take = || {
            let (kind, hash) = entry(name);
            stamp_of(&[self.path(kind, hash).with_file_name("")]).ok()?
        };
        (!is_touched.load(Relaxed)).then(|| *stamp.get_or_init(take))?
    }

    /// Makes what was asked and written the index, if that is worth it. Losing it only costs time.
    pub fn save_index(self) {
        let Some(Index { key, content, folders, asked, missed }) = self.index else { return };
        let Asked { names, read } = asked.into_inner().unwrap_or_else(PoisonError::into_inner);
        let questions = names.len() + read.len();
        if questions < FEWEST || missed.into_inner() * STALE < questions {
            return;
        }
        let read = read.into_iter().map(|(name, answer)| (name, Some(answer)));
        let mut names = Vec::from_iter(names.into_iter().map(|name| (name, None)).chain(read));
        names.par_sort_unstable();
        names.dedup_by_key(|(name, _)| *name);
        // Each entry must be seen after its folder's stamp. A record that is still there holds what
        // it did, and is not read again.
        let mut content = content;
        let touched = folders.iter().map(|folder| folder.is_touched.load(Relaxed));
        let old_stamps = content.as_chunks_mut::<OUT_LEN>().0.iter_mut().zip(touched);
        old_stamps.filter(|it| it.1).for_each(|(stamp, _)| stamp.fill(0));
        let folders = (0..FOLDERS).map(|_| Folder::default()).collect();
        let (asked, missed) = Default::default();
        let store = Self { index: Some(Index { key, content, folders, asked, missed }), ..self };
        let answer = |(name, known): &(Name, Option<Answer>)| match (entry(name), known) {
            ((Kind::Record, key), None) => store.recall(key).map(<Answer>::from),
            ((kind @ Kind::Record, key), _) => {
                store.answer((kind, key), || known.filter(|_| store.path(kind, key).is_file()))
            }
            ((_, hash), _) => store.length(hash).map(of_length),
        };
        let answers: Vec<_> = names.par_iter().map(answer).collect();

        let folders = store.index.iter().flat_map(|index| &index.folders);
        let stamps =
            folders.map(|it| it.stamp.get().copied().flatten().map_or([0; OUT_LEN], Hash::into));
        let mut bytes = Vec::from_iter(stamps).into_flattened();
        for ((name, _), answer) in names.iter().zip(answers) {
            bytes.extend(answer.iter().flat_map(|answer| name.iter().chain(answer)));
        }
        bytes.extend(*blake3::keyed_hash(key.as_bytes(), &bytes).as_bytes());
        let _ = store.write(Kind::Index, key, &bytes);
    }
}

impl Index {
    fn find(&self, name: &Name, stamp: Hash) -> Option<Answer> {
        let (stamps, entries) = self.content.split_at_checked(FOLDERS * OUT_LEN)?;
        (stamps.as_chunks().0[folder(name)] == *stamp.as_bytes()).then_some(())?;
        let entries = entries.as_chunks::<{ size_of::<Name>() + size_of::<Answer>() }>().0;
        let head = |bytes: &[u8]| bytes.first_chunk().copied().map(u64::from_be_bytes);
        let entry = entries.get(entries.partition_point(|entry| head(entry) < head(name)))?;
        entry.strip_prefix(name)?.try_into().ok()
    }
}

pub(super) fn of_length(length: u64) -> Answer {
    let mut answer = Answer::default();
    answer[..8].copy_from_slice(&length.to_le_bytes());
    answer
}

fn name(kind: Kind, hash: Hash) -> Name {
    let mut name = [u8::from(kind == Kind::Object); size_of::<Name>()];
    name[1..].copy_from_slice(hash.as_bytes());
    name
}

fn entry(&[kind, hash @ ..]: &Name) -> (Kind, Hash) {
    (if kind == 0 { Kind::Record } else { Kind::Object }, hash.into())
}

fn folder(name: &Name) -> usize {
    usize::from(u16::from_be_bytes([name[0], name[1]]))
}
