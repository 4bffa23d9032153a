//! A run whose tasks other processes compute: finding the work that is ready, and doing a part of it.

use std::collections::HashSet;

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Run, Scope, Study};
use crate::cohort::Source;
use crate::engine::{self, Cost, Engine, Left, Mode, Progress, Share, StageId};
use crate::formats;
use crate::store::{Digest, Hash, Store, stamp_of};

/// The least that a worker is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unit {
    /// All the imaging of the case in this row, so that its scan is decoded once.
    Case(usize),
    /// The task over the cohort that has this ticket.
    Task(Hash),
}

/// Units that can be worked on in any order. They are all cases, or all tasks.
pub struct Wave {
    pub units: Vec<Unit>,
    /// Those of the tasks.
    pub stages: Vec<StageId>,
}

/// What the workers of a run have told so far.
#[derive(Default)]
pub struct Reported {
    pub share: Share,
    /// The rows of the cases that they went through.
    pub cases: HashSet<usize>,
    pub costs: Vec<(StageId, Cost)>,
}

pub enum Survey<'a> {
    Due(Wave),
    Done(Run<'a>),
}

impl Study {
    /// Like [`run`](Self::run), but it computes no task. It gives the work that is ready, if any is due.
    pub fn survey(
        &self,
        scope: &Scope,
        reported: &Reported,
        progress: &dyn Progress,
    ) -> Result<Survey<'_>, engine::Error> {
        // Hashing a cohort's scans is work for the workers too.
        let store = self.indexed(Store::read_only(&self.cache));
        let is_new =
            |row: &usize| !reported.cases.contains(row) && self.lacks_hash(scope, *row, &store);
        let (new, known): (Vec<_>, Vec<_>) = self.rows_in(scope).into_par_iter().partition(is_new);
        if new.is_empty() {
            let (run, left) = self.run_or_leave(scope, Some(reported), progress)?;
            return Ok(if left.is_empty() {
                Survey::Done(run)
            } else {
                Survey::Due(self.wave(new, &left))
            });
        }
        let left = self.in_share(scope, Some(&reported.share), progress, |engine| {
            self.pass_cases(engine, &known);
            engine.take_left()
        })?;
        Ok(Survey::Due(self.wave(new, &left)))
    }

    /// Computes units of one wave. `failed` has the tickets of the run's failures so far.
    pub fn work_on(
        &self,
        scope: &Scope,
        units: &[Unit],
        failed: &[Hash],
        progress: &dyn Progress,
    ) -> Result<Vec<Cost>, engine::Error> {
        let (mut rows, mut share) = (Vec::new(), Share::default());
        for unit in units {
            match *unit {
                Unit::Case(row) => rows.push(row),
                Unit::Task(ticket) => _ = share.own.insert(ticket),
            }
        }
        share.failed.extend(failed.iter().map(|&ticket| (ticket, String::new())));
        self.in_share(scope, rows.is_empty().then_some(&share), progress, |engine| {
            match rows.is_empty() {
                true => _ = self.pass(engine, scope),
                false => _ = self.work_through(engine, &rows),
            }
            engine.costs()
        })
    }

    /// Changes with the study's text and with any cell of its sheet.
    pub fn edition(&self) -> Hash {
        let (mut digest, sheet) = (Digest::of("edition"), &self.cohort.sheet);
        digest.text(&self.definition).number(self.stages.len() as u64);
        sheet.ids().iter().for_each(|id| _ = digest.text(id));
        for column in sheet.columns() {
            column.glance().fold(digest.text(&column.name), |digest, cell| digest.text(&cell));
        }
        digest.finish()
    }

    fn in_share<T>(
        &self,
        scope: &Scope,
        share: Option<&Share>,
        progress: &dyn Progress,
        pass: impl Fn(&Engine) -> T,
    ) -> Result<T, engine::Error> {
        let store = self.indexed(Store::open(&self.cache));
        let modes = self.modes(scope, Mode::Compute);
        self.headers.save(&store);
        let (result, _) = Engine::drive_share(&store, modes, share, progress, |engine| {
            scope.limit_memory(engine);
            pass(engine)
        })?;
        Ok(result)
    }

    /// Whether a pass would have to read one of this case's files to know its keys.
    fn lacks_hash(&self, scope: &Scope, row: usize, store: &Store) -> bool {
        let is_imaging = |stage: StageId| self.stages[stage.0].is_by_case();
        let is_unhashed = |column| {
            let Ok(Source::File(path)) = self.cohort.source(row, column) else { return false };
            // A file that cannot be found is the pass's to report.
            let stamp = formats::files_of(&path).ok().and_then(|files| stamp_of(&files).ok());
            stamp.is_some_and(|stamp| stamp.and_then(|stamp| store.recall(stamp)).is_none())
        };
        self.stages_in(scope).any(is_imaging)
            && self.file_columns(scope, row).into_iter().any(is_unhashed)
    }

    fn wave(&self, mut rows: Vec<usize>, left: &[Left]) -> Wave {
        rows.extend(left.iter().filter_map(|it| self.cohort.sheet.row(it.case.as_deref()?).ok()));
        rows.sort_unstable();
        rows.dedup();
        if !rows.is_empty() {
            return Wave { units: rows.into_iter().map(Unit::Case).collect(), stages: Vec::new() };
        }
        let units = IndexSet::<_>::from_iter(left.iter().map(|it| Unit::Task(it.ticket)));
        let stages = IndexSet::<_>::from_iter(left.iter().map(|it| it.stage));
        Wave { units: units.into_iter().collect(), stages: stages.into_iter().collect() }
    }
}
