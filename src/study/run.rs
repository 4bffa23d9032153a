//! The three uses of a pass: to compute what is missing, to plan that, and to read a result.

use std::cell::{Cell, LazyCell};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Published, Reported, Run, Scope, Study, TestUse};
use crate::engine::{
    self, Cost, Engine, Entry, History, Left, Mode, Progress, Reason, Silent, StageId, State,
    Status, Tally, Usage,
};
use crate::stages::{CaseOutcome, SECONDS, Work, refusal_of_program};
use crate::store::{Object, Store, WriteError};
use crate::table::Table;

/// A task to run, and why.
pub type Planned = (Entry, Vec<Reason>);

impl Study {
    /// Computes what is missing. A case that fails is no error here: it shows in the log.
    pub fn run(&self, scope: &Scope, progress: &dyn Progress) -> Result<Run<'_>, engine::Error> {
        Ok(self.run_or_leave(scope, None, progress)?.0)
    }

    /// With `workers`, due tasks are left to them. The run has results only if none is left.
    pub(super) fn run_or_leave(
        &self,
        scope: &Scope,
        workers: Option<&Reported>,
        progress: &dyn Progress,
    ) -> Result<(Run<'_>, Vec<Left>), engine::Error> {
        let store = self.indexed(Store::open(&self.cache));
        self.headers.save(&store);
        let repeats = Cell::new(0);
        let (modes, share) = (self.modes(scope, Mode::Compute), workers.map(|it| &it.share));
        let (concluded, log) = Engine::drive_share(&store, modes, share, progress, |engine| {
            scope.limit_memory(engine);
            let (outputs, cases) = self.pass(engine, scope);
            if engine.has_left_work() {
                return Err(engine.take_left());
            }
            if repeats.get() < MOST_REPEATS && repeat_if_changed(engine, &cases) {
                repeats.update(|count| count + 1);
            }
            let seconds = outputs.iter().enumerate().filter_map(|(at, outputs)| {
                let table = engine.read(*outputs.get(SECONDS)?).ok()?;
                Some((StageId(at), *table.numbers(SECONDS).ok()?.first()?))
            });
            let pictures = cases.into_iter().flat_map(|case| case.pictures);
            let made = (self.publish_all(engine, &outputs), seconds.collect(), pictures.collect());
            Ok((made, TestUse::of(engine, &outputs), self.usage(engine), engine.costs()))
        })?;
        let ((results, training_seconds, pictures), tested, usage, mut costs) = match concluded {
            Ok(concluded) => concluded,
            Err(left) => {
                // Each worker over the cohort asks for every case again.
                if left.iter().all(|it| it.case.is_none()) {
                    store.save_index();
                }
                return Ok((self.conclude(scope, log), left));
            }
        };
        for &(stage, cost) in workers.iter().flat_map(|it| &it.costs) {
            costs[stage.0] = [costs[stage.0], cost].into_iter().sum();
        }
        // Only `plan` and `cache` read this, so a cache that is read-only may still give results.
        let _ = self.remember_run(&store, scope, &log, usage, &costs);
        let test_use = [tested.clone(), self.add_test_use(&store, tested)];
        if scope.has_all_cases() {
            store.save_index();
        }
        let run =
            Run { results, training_seconds, pictures, test_use, ..self.conclude(scope, log) };
        Ok((run, Vec::new()))
    }

    fn remember_run(
        &self,
        store: &Store,
        scope: &Scope,
        log: &[Entry],
        usage: Usage,
        costs: &[Cost],
    ) -> Result<(), WriteError> {
        let tally = Tally::of(log);
        let complete = scope.has_all_cases() && tally.is_complete();
        usage.save_if_new(store, (complete, tally.cached + tally.computed), || {
            let names = self.stage_names();
            let mut history = History::load(store, &self.name, &names);
            history.add_tasks(log);
            for ids in self.written() {
                let cost = ids.iter().map(|id| costs[id.0]).sum();
                history.add_cost(&self.stages[ids[0].0].name, cost);
            }
            history.save(store, &self.name)
        })
    }

    /// Finds what a run would compute, and writes nothing. Each task to run comes with its reasons.
    pub fn plan(&self, scope: &Scope) -> Result<(Run<'_>, Vec<Planned>), engine::Error> {
        let store = self.indexed(Store::read_only(&self.cache));
        let (_, log) = Engine::drive(&store, self.modes(scope, Mode::Plan), &Silent, |engine| {
            self.pass(engine, scope)
        })?;
        let (run, names) = (self.conclude(scope, log), self.stage_names());
        let history = LazyCell::new(|| History::load(&store, &self.name, &names));
        let due =
            run.log.iter().filter(|entry| matches!(entry.status, Status::Due | Status::Retry));
        let due = due.map(|entry| (entry.clone(), history.explain(entry))).collect();
        let to_run = run.written().into_iter().map(|id| (id, run.tally(id).to_run));
        let estimate =
            |(id, tasks): (StageId, _)| (id, history.estimate(&self.stages[id.0].name, tasks));
        let estimates = to_run.filter(|&(_, tasks)| tasks > 0).map(estimate).collect();
        Ok((Run { estimates, ..run }, due))
    }

    /// A result of the study as it now stands, if the cache holds it. Computes and writes nothing.
    /// The run covers the stage and all that it reads.
    pub fn read(
        &self,
        (stage, name): (StageId, &'static str),
        scope: &Scope,
    ) -> Result<(Run<'_>, Option<Arc<Table>>), engine::Error> {
        let store = self.indexed(Store::read_only(&self.cache));
        let scope = Scope {
            stages: Some(self.needed_by(&self.stages[stage.0].name)),
            rows: scope.rows.clone(),
            ..*scope
        };
        let (table, log) =
            Engine::drive(&store, self.modes(&scope, Mode::Read), &Silent, |engine| {
                let outputs = self.pass(engine, &scope).0;
                let read = |id: StageId| {
                    let state @ State::Ready(hash) = *outputs[id.0].get(name)? else { return None };
                    Some(Object { hash, table: Arc::unwrap_or_clone(engine.read(state).ok()?) })
                };
                self.publish(stage, name, read).map(Published::into_table)
            })?;
        Ok((self.conclude(&scope, log), table))
    }

    /// If a run would start another program, a message that says which.
    pub fn program_to_start(&self, scope: &Scope) -> Result<Option<String>, engine::Error> {
        let command = |stage: StageId| match &self.stages[stage.0].work {
            Work::Cases(work) => work.command(),
            _ => None,
        };
        if (0..self.stages.len()).all(|stage| command(StageId(stage)).is_none()) {
            return Ok(None);
        }
        // A correction is a named part of its stage, and starts nothing.
        let mut due = self.plan(scope)?.1.into_iter().map(|(entry, _)| entry.task);
        Ok(due.find_map(|task| {
            let command = command(task.stage).filter(|_| task.part.is_empty())?;
            Some(refusal_of_program(&format!("`{}`", self.stages[task.stage.0].name), command))
        }))
    }

    fn stage_names(&self) -> Vec<String> {
        (0..self.stages.len()).map(|at| self.title(StageId(at))).collect()
    }
}

/// A file that never comes to rest cannot hold a run up. Its case fails, or is of one moment's file.
const MOST_REPEATS: usize = 2;

/// So that results hold for the files as the run leaves them, however long it took.
fn repeat_if_changed(engine: &Engine, cases: &[CaseOutcome]) -> bool {
    let changed = cases.par_iter().filter(|case| case.has_changed()).map(|case| &*case.id);
    let changed: Vec<_> = if engine.found_work() { changed.collect() } else { Vec::new() };
    if !changed.is_empty() {
        engine.progress().changed(&changed);
        engine.repeat();
    }
    !changed.is_empty()
}
