//! One pass over a study: to compute what is missing, to plan that, or to read a result.

use std::cell::{Cell, LazyCell};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::{Published, Reported, Study, TestUse};
use crate::engine::{
    self, Cost, Engine, Entry, History, Left, Mode, Progress, Reason, Silent, StageId, State,
    Status, Tally, Usage,
};
use crate::stages::{
    CaseOutcome, CaseRun, CohortRun, Outputs, Picture, SECONDS, Work, refusal_of_program,
};
use crate::store::{Object, Store, WriteError};
use crate::table::Table;

/// The part of a study to work on. The default is all of it.
#[derive(Default)]
pub struct Scope {
    pub(super) stages: Option<Vec<StageId>>,
    pub(super) rows: Option<Vec<usize>>,
    /// The most bytes for the work under way, if not all that the machine allows.
    pub memory: Option<u64>,
}

impl Scope {
    /// With only some cases, stages over the whole cohort are left out.
    pub fn has_all_cases(&self) -> bool {
        self.rows.is_none()
    }

    pub(super) fn limit_memory(&self, engine: &Engine) {
        self.memory.into_iter().for_each(|bytes| engine.memory().set_limit(bytes));
    }
}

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

/// A task to run, and why.
pub type Planned = (Entry, Vec<Reason>);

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

    pub fn problem(&self, Entry { task, status }: &Entry) -> Option<Problem> {
        let Status::Failed(cause) = status else { return None };
        Some(Problem {
            stage: self.title(task.stage),
            case: task.case.clone(),
            cause: cause.clone(),
        })
    }

    /// Stages outside the scope are still looked up, since their results may be current.
    pub(super) fn pass(&self, engine: &Engine, scope: &Scope) -> (Vec<Outputs>, Vec<CaseOutcome>) {
        let (mut outputs, cases) = (Vec::new(), self.pass_cases(engine, &self.rows_in(scope)));
        // Tables of some cases would be of no use once the others are in.
        if engine.has_left_work() {
            return (outputs, cases);
        }
        for stage in &self.stages {
            let run =
                CohortRun { engine, deciding: &self.deciding, cases: &cases, earlier: &outputs };
            outputs.push(match &stage.work {
                Work::Cases(work) => work.gather(&run),
                Work::Cohort(work) if scope.has_all_cases() => work.run(&run),
                _ => Outputs::new(),
            });
        }
        (outputs, cases)
    }

    pub(super) fn pass_cases(&self, engine: &Engine, rows: &[usize]) -> Vec<CaseOutcome> {
        engine.progress().begin("cases", rows.len());
        engine::in_lanes(rows.len(), |at| {
            let outcome = CaseRun::through(&self.stages, engine, &self.cohort, rows[at]);
            engine.progress().advance(outcome.worked);
            engine.progress().passed(outcome.row);
            outcome
        })
    }

    /// The rows of the sheet in a scope.
    pub fn rows_in(&self, scope: &Scope) -> Vec<usize> {
        scope.rows.clone().unwrap_or_else(|| (0..self.cohort.sheet.ids().len()).collect())
    }

    fn covers(&self, scope: &Scope, stage: StageId) -> bool {
        scope.stages.as_ref().is_none_or(|stages| stages.contains(&stage))
            && (scope.has_all_cases() || !self.stages[stage.0].is_over_cohort())
    }

    pub(super) fn stages_in(&self, scope: &Scope) -> impl Iterator<Item = StageId> {
        (0..self.stages.len()).map(StageId).filter(|&stage| self.covers(scope, stage))
    }

    pub(super) fn modes(&self, scope: &Scope, mode: Mode) -> Vec<Mode> {
        (0..self.stages.len())
            .map(|at| if self.covers(scope, StageId(at)) { mode } else { Mode::Read })
            .collect()
    }

    fn conclude(&self, scope: &Scope, mut log: Vec<Entry>) -> Run<'_> {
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
