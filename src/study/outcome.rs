//! What a pass over a study came to: its tasks, failures and results.

use std::sync::Arc;

use serde::Serialize;

use super::{Published, Scope, Study, TestUse};
use crate::engine::{Cost, Entry, StageId, Status, Tally};
use crate::stages::Picture;

/// What became of each task in the scope.
pub struct Run<'a> {
    pub study: &'a Study,
    /// The stages in the scope.
    pub stages: Vec<StageId>,
    /// Their tasks, by stage and then by case.
    pub log: Vec<Entry>,
    /// Every result that the cache holds for the study as it now stands. Empty but after `run`.
    pub results: Vec<Published>,
    /// Likewise, the seconds that each final model took to fit. They are no part of any result.
    pub training_seconds: Vec<(StageId, f64)>,
    /// Likewise, the pictures of the cases in the scope.
    pub pictures: Vec<Picture>,
    /// Likewise, the models that were scored on held-out cases: in this run, and in all so far.
    pub test_use: [TestUse; 2],
    /// After `plan`, what each written stage with tasks to run would cost, if earlier tasks tell.
    pub estimates: Vec<(StageId, Option<Cost>)>,
}

/// A failure, told once however many tasks it stopped.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Problem {
    pub stage: String,
    pub case: Option<Arc<str>>,
    pub cause: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.case {
            Some(case) => write!(out, "case `{case}` failed in `{}`: {}", self.stage, self.cause),
            None => write!(out, "stage `{}` failed: {}", self.stage, self.cause),
        }
    }
}

impl Study {
    pub fn problem(&self, Entry { task, status }: &Entry) -> Option<Problem> {
        let Status::Failed(cause) = status else { return None };
        Some(Problem {
            stage: self.title(task.stage),
            case: task.case.clone(),
            cause: cause.clone(),
        })
    }

    pub(super) fn conclude(&self, scope: &Scope, mut log: Vec<Entry>) -> Run<'_> {
        let stages: Vec<_> = self.stages_in(scope).collect();
        log.retain(|entry| stages.contains(&entry.task.stage));
        Run {
            study: self,
            stages,
            log,
            results: Vec::new(),
            training_seconds: Vec::new(),
            pictures: Vec::new(),
            test_use: Default::default(),
            estimates: Vec::new(),
        }
    }
}

impl Run<'_> {
    /// The first stage of each name in the scope.
    pub fn written(&self) -> Vec<StageId> {
        let mut written = self.stages.clone();
        written.dedup_by_key(|id| &self.study.stages[id.0].name);
        written
    }

    /// Of every stage with this one's name. A task that several designs share counts once.
    pub fn tally(&self, stage: StageId) -> Tally {
        let name = |id: StageId| &self.study.stages[id.0].name;
        let first = self.stages.iter().find(|&&other| name(other) == name(stage)).unwrap_or(&stage);
        let from = &self.log[self.log.partition_point(|entry| entry.task.stage < *first)..];
        let entries = &from[..from.partition_point(|entry| name(entry.task.stage) == name(stage))];
        if entries.last().is_none_or(|last| last.task.stage == *first) {
            return Tally::of(entries);
        }
        let mut seen = std::collections::HashSet::new();
        Tally::of(entries.iter().filter(|Entry { task, .. }| {
            task.key().ok().is_none_or(|key| seen.insert((&task.case, key)))
        }))
    }

    pub fn is_complete(&self) -> bool {
        Tally::of(&self.log).is_complete()
    }

    pub fn problems(&self) -> Vec<Problem> {
        indexmap::IndexSet::<_>::from_iter(
            self.log.iter().filter_map(|entry| self.study.problem(entry)),
        )
        .into_iter()
        .collect()
    }
}
