//! What became of each task.

use serde::Serialize;

use super::Task;

#[derive(Clone, Debug)]
pub struct Entry {
    pub task: Task,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Computed,
    Cached,
    Failed(String),
    /// Something that it reads failed.
    Waiting,
    /// It has yet to run.
    Due,
    /// It failed before, and a run would try it again.
    Retry,
}

/// Counts of tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub computed: usize,
    pub cached: usize,
    pub failed: usize,
    pub waiting: usize,
    pub to_run: usize,
}

impl Tally {
    pub fn of<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let mut tally = Self::default();
        for entry in entries {
            *match entry.status {
                Status::Computed => &mut tally.computed,
                Status::Cached => &mut tally.cached,
                Status::Failed(_) => &mut tally.failed,
                Status::Waiting => &mut tally.waiting,
                Status::Due | Status::Retry => &mut tally.to_run,
            } += 1;
        }
        tally
    }

    pub fn is_complete(&self) -> bool {
        self.failed + self.waiting + self.to_run == 0
    }
}

/// Hears of work as it happens, from any thread.
pub trait Progress: Sync {
    /// `count` items of work begin, and any earlier ones are over.
    fn begin(&self, _title: &str, _count: usize) {}

    /// An item is over. One that took no work says nothing about the time left.
    fn advance(&self, _worked: bool) {}

    /// The case in this row has been through all its stages.
    fn passed(&self, _row: usize) {}

    fn computed(&self, _task: &Task) {}

    fn failed(&self, _entry: &Entry) {}

    /// The first task is about to be computed, so earlier results may no longer hold.
    fn found_work(&self) {}

    /// The files of these cases changed during the run, which now goes through them again.
    fn changed(&self, _cases: &[&str]) {}
}

pub struct Silent;

impl Progress for Silent {}
