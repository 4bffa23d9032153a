//! Reading and keeping tables: the outputs of tasks, and what is cached without being a task.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Engine, Failure, Mode, StageId, State, Status, Task, lock};
use crate::store::{Hash, Object, Wanted, content_hash, on_disk};
use crate::table::Table;

/// Tables over the whole cohort that were made in this run. A read-only store has no copy of them.
#[derive(Default)]
pub(super) struct Held {
    tables: HashMap<Hash, Arc<Table>>,
    /// Of those that are held only to save reading them.
    spare_bytes: u64,
}

/// Such tables take at most one part in this many of the memory.
const SPARE_PARTS: u64 = 16;

impl Engine<'_> {
    /// A rearrangement of other outputs, such as one table of all cases. It is cached like a task,
    /// but it is no work to speak of: it is made in every mode, and not counted.
    pub fn view(&self, task: Task, arrange: impl FnOnce() -> Result<Table, Failure>) -> State {
        let key = match task.key() {
            Ok(key) => key,
            Err(state) => return state,
        };
        if let Some(hash) = self.stored(task.stage, key) {
            return State::Ready(hash);
        }
        let table = self.timed(&[task.stage], || Failure::catch(arrange));
        match table.and_then(|table| Ok((self.keep(task.stage, key, &table)?, table))) {
            Ok((hash, table)) => {
                let mut held = lock(&self.held);
                let bytes = held.spare_bytes + self.store.length(hash).unwrap_or(0);
                if !self.store.is_writable() || bytes <= self.memory.limit() / SPARE_PARTS {
                    held.tables.insert(hash, Arc::new(table));
                    held.spare_bytes = bytes;
                }
                State::Ready(hash)
            }
            Err(Failure::Interrupted) => State::Pending(task.stage),
            Err(Failure::Cause(cause)) => {
                self.note(task, Status::Failed(cause));
                State::Blocked
            }
        }
    }

    /// The key of a piece of a view, which spares reading all its inputs when a few have changed.
    pub fn piece_key(&self, task: &Task) -> Option<Hash> {
        task.key().ok().inspect(|&key| lock(&self.used).push((task.stage, key)))
    }

    /// A damaged piece is one that is absent, since whoever asks can make it.
    pub fn piece(&self, key: Hash) -> Option<Table> {
        Some(self.store.get(self.store.recall(key)?)?.table)
    }

    /// A by-product that no task reads, such as a picture. It is cached like a task but not
    /// counted, and made only while its stage computes.
    pub fn aside(&self, task: Task, make: impl FnOnce() -> Result<Table, Failure>) -> Option<Hash> {
        let (stage, key) = (task.stage, task.key().ok()?);
        let stored = self.stored(stage, key);
        if stored.is_some() || self.mode(stage) != Mode::Compute || lock(&self.broken).is_some() {
            return stored;
        }
        let made = match self.leave(&task) {
            None => self.timed(&[stage], || Failure::catch(make)),
            Some(Status::Failed(cause)) => Err(Failure::Cause(cause)),
            Some(_) => return None,
        };
        let kept = made.and_then(|table| self.keep(stage, key, &table));
        if let Err(Failure::Cause(cause)) = &kept {
            self.note(task, Status::Failed(cause.clone()));
        }
        kept.ok()
    }

    /// Lets tasks read a table that no task made, such as columns of the sheet.
    pub fn hold(&self, table: Table) -> State {
        let hash = content_hash(&table);
        lock(&self.held).tables.insert(hash, Arc::new(table));
        State::Ready(hash)
    }

    pub fn read(&self, state: State) -> Result<Arc<Table>, Failure> {
        let State::Ready(hash) = state else { return Err(Failure::Interrupted) };
        if let Some(table) = lock(&self.held).tables.get(&hash) {
            return Ok(table.clone());
        }
        self.fetch(state).map(|object| Arc::new(object.table)).ok_or(Failure::Interrupted)
    }

    /// A table with at least the `wanted` columns of an output, which may be far wider.
    pub fn read_columns(&self, state: State, wanted: Wanted) -> Result<Arc<Table>, Failure> {
        let narrow = match state {
            State::Ready(hash) if !lock(&self.held).tables.contains_key(&hash) => {
                self.store.get_columns(hash, wanted)
            }
            _ => None,
        };
        narrow.map_or_else(|| self.read(state), |table| Ok(Arc::new(table)))
    }

    /// An output as the store holds it.
    pub fn fetch(&self, state: State) -> Option<Object> {
        let State::Ready(hash) = state else { return None };
        let object = self.store.get(hash);
        if object.is_none() {
            self.repeat();
        }
        object
    }

    pub(super) fn stored(&self, stage: StageId, key: Hash) -> Option<Hash> {
        lock(&self.used).push((stage, key));
        self.store.recall(key).filter(|&hash| self.store.length(hash).is_some())
    }

    /// The object comes first, so that a record never leads to what is yet to be written.
    pub fn keep(&self, stage: StageId, key: Hash, table: &Table) -> Result<Hash, Failure> {
        self.timed(&[stage], || {
            let hash = self.check(self.store.put(table))?;
            self.check(self.store.remember(key, hash))?;
            let (object, record) = (self.store.length(hash).unwrap_or(0), 1);
            self.meter.count_bytes(stage, on_disk(object) + on_disk(record));
            Ok(hash)
        })
    }
}
