//! What a stage can reach once every case is done.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::CaseOutcome;

use crate::cohort::FailedCases;
use crate::engine::{Definition, Engine, Failure, Mode, StageId, State, Task};
use crate::parallel::{in_order, with_many_readers};
use crate::store::{Digest, Hash, Wanted};
use crate::table::{ID, Table};

/// A stage's outputs by name: its results, and what later stages read.
pub type Outputs = HashMap<&'static str, State>;

/// The output with a row for every case that counts. A result may have fewer, if cases failed.
pub(super) const WHOLE: &str = "whole";

/// Cases are gathered in pieces of about this many, so that a new or changed case has only its own
/// piece read again. A cohort of a few pieces is quick to read whole.
const CASES_A_PIECE: u8 = 64;
const FEWEST_PIECES: usize = 4;

/// Cases that a stage finished, each with the hash of its outputs.
type Finished<'a> = [(&'a CaseOutcome, Hash)];

pub struct CohortRun<'a> {
    pub engine: &'a Engine<'a>,
    /// A case that fails in one of these stages does not count.
    pub deciding: &'a [StageId],
    pub cases: &'a [CaseOutcome],
    /// Of every stage before this one.
    pub earlier: &'a [Outputs],
}

impl CohortRun<'_> {
    fn stage(&self) -> StageId {
        StageId(self.earlier.len())
    }

    pub(super) fn task(&self, definition: &Arc<Definition>) -> Task {
        Task::new(self.stage(), definition)
    }

    pub(super) fn output(&self, stage: StageId, name: &str) -> State {
        self.earlier[stage.0][name]
    }

    /// The cases that count, as far as is known.
    pub(super) fn members(&self) -> impl Iterator<Item = &CaseOutcome> {
        self.cases.iter().filter(|case| !self.is_excluded(case))
    }

    pub(super) fn is_excluded(&self, case: &CaseOutcome) -> bool {
        case.unread == Some(FailedCases::Exclude)
            || self.decisive(case).any(|state| state == State::Blocked)
    }

    /// Lets tasks read a table of the [`members`](Self::members), once it is certain who they are.
    pub(super) fn hold(&self, of_members: Table) -> State {
        if self.members().any(|case| case.unread.is_some()) {
            return State::Blocked;
        }
        let mut states = self.members().flat_map(|case| self.decisive(case));
        let undecided = states.find(|state| matches!(state, State::Pending(_)));
        undecided.unwrap_or_else(|| self.engine.hold(of_members))
    }

    fn decisive(&self, case: &CaseOutcome) -> impl Iterator<Item = State> {
        self.deciding.iter().flat_map(|stage| case.outputs[stage.0].iter().copied())
    }

    /// The result `name`, with a row for each case that this stage finished, and [`WHOLE`].
    /// `arrange` is handed the column of ids, and what `digest` made of each case's outputs.
    pub(super) fn gather<T: Send + Serialize + DeserializeOwned>(
        &self,
        name: &'static str,
        definition: &Arc<Definition>,
        digest: impl Fn(&str, &[Arc<Table>]) -> Result<T, Failure> + Sync,
        arrange: impl FnOnce(Table, Vec<T>) -> Result<Table, Failure>,
    ) -> Outputs {
        let stage = self.stage();
        let state = |case: &CaseOutcome| State::all(case.outputs[stage.0].iter().copied());
        let states = Vec::from_iter(self.cases.iter().map(|case| (case, state(case))));
        let done = Vec::from_iter(states.iter().filter_map(|&(case, state)| match state {
            State::Ready(hash) => Some((case, hash)),
            _ => None,
        }));
        let of_members = states.iter().filter(|(case, _)| !self.is_excluded(case));
        let lacking = match State::all(of_members.map(|&(_, state)| state)) {
            _ if done.is_empty() => Some(State::all(states.iter().map(|&(_, state)| state))),
            State::Ready(_) => None,
            lacking => Some(lacking),
        };
        if let Some(lacking) =
            lacking.filter(|_| done.is_empty() || self.engine.mode(stage) == Mode::Plan)
        {
            return Outputs::from([(name, lacking), (WHOLE, lacking)]);
        }
        let task = |kind: &str, cases: &Finished| {
            let mut content = Digest::of(kind);
            cases.iter().for_each(|(case, hash)| _ = content.text(&case.id).hash(*hash));
            self.task(definition).reads("cases", State::Ready(content.finish()))
        };
        let pieces = match done.len() > FEWEST_PIECES * usize::from(CASES_A_PIECE) {
            true => (done.split_inclusive(|(case, _)| ends_piece(&case.id)))
                .map(|cases| (cases, self.engine.piece_key(&task("piece", cases))))
                .collect(),
            false => vec![(&done[..], None)],
        };
        let table = self.engine.view(task("cases", &done), || {
            let digest =
                |case: &CaseOutcome| digest(&case.id, &self.read_all(&case.outputs[stage.0])?);
            let read =
                || in_order(pieces.par_iter().map(|&(cases, key)| self.piece(cases, key, &digest)));
            let digested = if pieces.len() > 1 { with_many_readers(read) } else { read() }?;
            let ids = Table::default().with_values(ID, done.iter().map(|(case, _)| &*case.id));
            arrange(ids, digested.into_iter().flatten().collect())
        });
        Outputs::from([(name, table), (WHOLE, lacking.unwrap_or(table))])
    }

    /// What `digest` makes of each of `cases`. With a key, that is cached.
    fn piece<T: Send + Serialize + DeserializeOwned>(
        &self,
        cases: &Finished,
        key: Option<Hash>,
        digest: &(dyn Fn(&CaseOutcome) -> Result<T, Failure> + Sync),
    ) -> Result<Vec<T>, Failure> {
        const DIGESTS: &str = "digests";
        let stored =
            || serde_json::from_str(self.engine.piece(key?)?.texts(DIGESTS).ok()?.first()?).ok();
        if let Some(digests) = stored() {
            return Ok(digests);
        }
        let digests = in_order(cases.par_iter().map(|(case, _)| digest(case)))?;
        if let Some(key) = key.filter(|_| self.engine.store().is_writable()) {
            let table = Table::default().with_values(DIGESTS, [serde_json::to_string(&digests)?]);
            self.engine.keep(self.stage(), key, &table)?;
        }
        Ok(digests)
    }

    /// Everything is read before any fault is raised, so that one pass finds all damage.
    pub(super) fn read_all(&self, states: &[State]) -> Result<Vec<Arc<Table>>, Failure> {
        let tables: Vec<_> = states.iter().map(|&state| self.engine.read(state)).collect();
        tables.into_iter().collect()
    }

    /// Like [`read_all`](Self::read_all), but only the ids and the `wanted` columns are sure to be there.
    pub(super) fn read_columns(
        &self,
        states: &[State],
        wanted: Wanted,
    ) -> Result<Vec<Arc<Table>>, Failure> {
        let read = |&state| self.engine.read_columns(state, &|name| name == ID || wanted(name));
        Vec::from_iter(states.iter().map(read)).into_iter().collect()
    }
}

/// By the id alone, so that no other piece changes when a case comes or goes.
fn ends_piece(id: &str) -> bool {
    blake3::hash(id.as_bytes()).as_bytes()[0].is_multiple_of(CASES_A_PIECE)
}

/// Adds to `rows`, which has ids, the columns of `table` that `rename` gives a name.
pub(super) fn join_as(
    mut rows: Table,
    table: &Table,
    mut rename: impl FnMut(&str) -> Option<String>,
) -> Result<Table, Failure> {
    let positions = positions(rows.texts(ID)?, table)?;
    for (name, column) in table.columns().filter(|(name, _)| *name != ID) {
        if let Some(name) = rename(name) {
            rows = rows.with(name, column.take(&positions));
        }
    }
    Ok(rows)
}

/// The row of each of `ids` in `table`.
pub(super) fn positions(ids: &[String], table: &Table) -> Result<Vec<usize>, Failure> {
    let rows: HashMap<_, _> = table.texts(ID)?.iter().zip(0..).collect();
    let row = |id| {
        rows.get(id).copied().ok_or_else(|| Failure::new(format!("a table lacks case `{id}`")))
    };
    ids.iter().map(row).collect()
}
