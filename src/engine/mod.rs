//! Runs a task only if the store lacks its output. The engine knows keys and tables, not imaging.

mod costs;
mod history;
mod lanes;
mod log;
mod memory;
mod outputs;
mod reason;
mod share;
mod task;
mod usage;
mod waves;

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub use costs::Cost;
pub use history::History;
pub use lanes::in_lanes;
pub use log::{Entry, Progress, Silent, Status, Tally};
pub use memory::{Memory, Reservation};
pub use reason::Reason;
pub use share::{Left, Share};
pub use task::{Definition, Failure, StageId, State, Task};
pub use usage::{INDEX, TESTED, Usage, ledger_key};

use crate::panics::lock;
use crate::store::{Digest, Hash, Store, WriteError};
use crate::table::Table;

/// What to do about a task whose output is not in the store.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Compute,
    /// Leave it due, as a run would find it.
    Plan,
    /// Leave it as the last run did: failed if it failed then, and otherwise due.
    Read,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}; finished work is kept, so run again once that is mended")]
    Write(#[from] WriteError),
    #[error(
        "entries of the cache are damaged and cannot be replaced: check its disk and permissions"
    )]
    Damage,
}

pub struct Engine<'a> {
    store: &'a Store,
    /// The mode of each stage.
    modes: Vec<Mode>,
    /// Without one, this process computes all that is due.
    share: Option<&'a Share>,
    left: Mutex<Vec<Left>>,
    progress: &'a dyn Progress,
    log: Mutex<Vec<Entry>>,
    /// Every key that this pass asked for.
    used: Mutex<Vec<(StageId, Hash)>>,
    held: Mutex<outputs::Held>,
    /// The [`head`] of each key that was computed. It only labels tasks, so that is enough.
    computed: Mutex<HashSet<u64>>,
    /// By their tickets, the causes of this pass's failures that have left the log.
    failed: Mutex<HashMap<Hash, String>>,
    memory: Memory,
    meter: costs::Meter,
    found_work: AtomicBool,
    must_repeat: AtomicBool,
    /// A store that cannot be written ends the run. It is no fault of any case.
    broken: Mutex<Option<WriteError>>,
}

/// A task that the caller must now compute, and hand to [`Engine::complete`].
pub struct Due {
    task: Task,
    key: Hash,
}

pub enum Probe {
    Settled(State),
    Due(Due),
}

impl<'a> Engine<'a> {
    /// Calls `pass`, which asks for every task. If it meets a damaged entry it is called again, to
    /// make that entry anew.
    pub fn drive<T>(
        store: &'a Store,
        modes: Vec<Mode>,
        progress: &'a dyn Progress,
        pass: impl Fn(&Self) -> T,
    ) -> Result<(T, Vec<Entry>), Error> {
        Self::drive_share(store, modes, None, progress, pass)
    }

    /// Like [`drive`](Self::drive), but due tasks that are not in `share` are left to others.
    pub fn drive_share<T>(
        store: &'a Store,
        modes: Vec<Mode>,
        share: Option<&'a Share>,
        progress: &'a dyn Progress,
        pass: impl Fn(&Self) -> T,
    ) -> Result<(T, Vec<Entry>), Error> {
        // A pass mends at least one level of the graph, and a stage has only a few levels.
        let (passes, computes) = (4 * modes.len() + 6, modes.contains(&Mode::Compute));
        let engine = Self {
            store,
            meter: costs::Meter::new(modes.len()),
            modes,
            share,
            left: Mutex::default(),
            progress,
            log: Mutex::default(),
            used: Mutex::default(),
            held: Mutex::default(),
            computed: Mutex::default(),
            failed: Mutex::default(),
            memory: Memory::default(),
            found_work: AtomicBool::new(false),
            must_repeat: AtomicBool::new(false),
            broken: Mutex::default(),
        };
        for left in (0..passes).rev() {
            lock(&engine.used).clear();
            lock(&engine.left).clear();
            lock(&engine.failed).clear();
            let result = pass(&engine);
            if let Some(error) = lock(&engine.broken).take() {
                return Err(error.into());
            }
            let mut log = std::mem::take(&mut *lock(&engine.log));
            if !engine.must_repeat.swap(false, Ordering::Relaxed) || left == 0 && !computes {
                log.sort_by(|a, b| (a.task.stage, &a.task.case).cmp(&(b.task.stage, &b.task.case)));
                return Ok((result, log));
            }
        }
        Err(Error::Damage)
    }

    /// Has the pass under way followed by another.
    pub fn repeat(&self) {
        self.must_repeat.store(true, Ordering::Relaxed);
    }

    /// Drops what is noted of the tasks so far, so the pass must ask for them again. Those that
    /// failed are not tried a second time.
    pub fn forget(&self) {
        for Entry { task, status } in lock(&self.log).drain(..) {
            if let (Status::Failed(cause), Mode::Compute) = (status, self.mode(task.stage)) {
                lock(&self.failed).extend(task.ticket().map(|ticket| (ticket, cause)));
            }
        }
        lock(&self.used).clear();
        lock(&self.left).clear();
        self.store.forget_questions();
    }

    /// Whether any task has been due.
    pub fn found_work(&self) -> bool {
        self.found_work.load(Ordering::Relaxed)
    }

    /// The keys that this pass has asked for, with their stages.
    pub fn take_used(&self) -> Vec<(StageId, Hash)> {
        std::mem::take(&mut lock(&self.used))
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn store(&self) -> &Store {
        self.store
    }

    pub fn mode(&self, stage: StageId) -> Mode {
        self.modes[stage.0]
    }

    pub fn progress(&self) -> &dyn Progress {
        self.progress
    }

    /// The output of a task, computed if need be.
    pub fn resolve(&self, task: Task, compute: impl FnOnce() -> Result<Table, Failure>) -> State {
        match self.probe(task) {
            Probe::Settled(state) => state,
            Probe::Due(due) => {
                let output = self.timed(&[due.task.stage], || Failure::catch(compute));
                self.complete(due, output)
            }
        }
    }

    /// The first half of [`resolve`](Self::resolve), for tasks that are computed together.
    pub fn probe(&self, task: Task) -> Probe {
        let mode = self.mode(task.stage);
        let pending = State::Pending(task.stage);
        let (status, state) = match task.key() {
            Err(State::Blocked) => (Status::Waiting, State::Blocked),
            _ if task.fault.is_some() => {
                (Status::Failed(task.fault.clone().unwrap_or_default().into()), State::Blocked)
            }
            Err(_) => (Status::Due, pending),
            Ok(key) => match self.stored(task.stage, key) {
                Some(hash) if self.was_computed(&task, key) => {
                    (Status::Computed, State::Ready(hash))
                }
                Some(hash) => (Status::Cached, State::Ready(hash)),
                None if mode == Mode::Compute && lock(&self.broken).is_none() => {
                    match self.leave(&task) {
                        Some(Status::Due) => (Status::Due, pending),
                        Some(failed) => (failed, State::Blocked),
                        None => {
                            if !self.found_work.swap(true, Ordering::Relaxed) {
                                self.progress.found_work();
                            }
                            return Probe::Due(Due { task, key });
                        }
                    }
                }
                None if self.store.recall(failure_key(key)).is_none() => (Status::Due, pending),
                None if mode == Mode::Plan => (Status::Retry, pending),
                None => (Status::Failed("it failed in the last run".into()), State::Blocked),
            },
        };
        self.note(task, status);
        Probe::Settled(state)
    }

    pub fn complete(&self, Due { task, key }: Due, output: Result<Table, Failure>) -> State {
        let pending = State::Pending(task.stage);
        let (status, state) = match output.and_then(|table| self.keep(task.stage, key, &table)) {
            Ok(hash) => {
                self.meter.count_task(task.stage);
                lock(&self.computed).insert(head(key));
                self.progress.computed(&task);
                (Status::Computed, State::Ready(hash))
            }
            Err(Failure::Interrupted) => (Status::Due, pending),
            Err(Failure::Cause(cause)) => {
                // Only the fact is kept, since a message may quote a path with a patient's name.
                let _ = self.check(self.store.remember(failure_key(key), key));
                (Status::Failed(cause), State::Blocked)
            }
        };
        self.note(task, status);
        state
    }

    /// Keeps how long a task took, beside its output and out of every hash.
    pub fn remember_seconds(&self, task: &Task, seconds: f64) {
        if let Ok(key) = task.key() {
            let _ = self.check(self.store.remember_number(seconds_key(key), seconds));
        }
    }

    pub fn recall_seconds(&self, task: &Task) -> Option<f64> {
        self.store.recall_number(seconds_key(task.key().ok()?))
    }

    fn check<T>(&self, written: Result<T, WriteError>) -> Result<T, Failure> {
        written.map_err(|error| {
            lock(&self.broken).get_or_insert(error);
            Failure::Interrupted
        })
    }

    fn note(&self, task: Task, status: Status) {
        let entry = Entry { task, status };
        if matches!(entry.status, Status::Failed(_)) && self.mode(entry.task.stage) == Mode::Compute
        {
            self.progress.failed(&entry);
        }
        lock(&self.log).push(entry);
    }
}

fn head(key: Hash) -> u64 {
    u64::from_le_bytes(key.as_bytes().as_chunks().0[0])
}

fn seconds_key(key: Hash) -> Hash {
    Digest::of("seconds").hash(key).finish()
}

fn failure_key(key: Hash) -> Hash {
    Digest::of("failure").hash(key).finish()
}
