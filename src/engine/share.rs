//! One run, spread over processes that have only the store in common.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Engine, StageId, Status, Task, head, lock};
use crate::store::{Digest, Hash};

/// What one process does of a run, and what it knows of the others. Tasks go by their tickets.
#[derive(Default)]
pub struct Share {
    /// The only tasks that it computes.
    pub own: HashSet<Hash>,
    pub computed: HashSet<Hash>,
    /// With their causes. They are not tried again.
    pub failed: HashMap<Hash, String>,
}

/// A task that is due, has its inputs, and is for another process to compute.
pub struct Left {
    pub stage: StageId,
    pub case: Option<Arc<str>>,
    pub ticket: Hash,
}

impl Task {
    /// Names the task between processes. Cases with equal files have one key, but each its own fault.
    pub fn ticket(&self) -> Option<Hash> {
        let case = self.case.as_deref().unwrap_or_default();
        Some(Digest::of("ticket").text(case).hash(self.key().ok()?).finish())
    }
}

impl Engine<'_> {
    /// Whether this pass has left any task to others.
    pub fn has_left_work(&self) -> bool {
        !lock(&self.left).is_empty()
    }

    pub fn take_left(&self) -> Vec<Left> {
        std::mem::take(&mut lock(&self.left))
    }

    /// What becomes of a due task here, unless it is this process's to compute.
    pub(super) fn leave(&self, task: &Task) -> Option<Status> {
        let ticket = task.ticket()?;
        let elsewhere = self.share.and_then(|share| share.failed.get(&ticket));
        if let Some(cause) = elsewhere.or(lock(&self.failed).get(&ticket)) {
            return Some(Status::Failed(cause.clone()));
        }
        if self.share?.own.contains(&ticket) {
            return None;
        }
        lock(&self.left).push(Left { stage: task.stage, case: task.case.clone(), ticket });
        Some(Status::Due)
    }

    pub(super) fn was_computed(&self, task: &Task, key: Hash) -> bool {
        let elsewhere =
            |share: &Share| task.ticket().is_some_and(|it| share.computed.contains(&it));
        lock(&self.computed).contains(&head(key)) || self.share.is_some_and(elsewhere)
    }
}
