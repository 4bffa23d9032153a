//! The stages and cases that a command works on.

use std::collections::BTreeSet;

use super::{Invalid, Study};
use crate::engine::{Engine, Mode, StageId};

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

impl Study {
    /// The part of the study up to a stage, or for some cases, or both.
    pub fn scope(&self, until: Option<&str>, cases: &[String]) -> Result<Scope, Invalid> {
        let rows = cases.iter().map(|id| self.cohort.sheet.row(id.trim()).map_err(Invalid));
        let rows: BTreeSet<_> = rows.collect::<Result<_, _>>()?;
        Ok(Scope {
            stages: until.map(|name| self.named(name).map(|_| self.needed_by(name))).transpose()?,
            rows: (!rows.is_empty()).then(|| rows.into_iter().collect()),
            memory: None,
        })
    }

    /// The stages of a name, what they read, and what decides which cases they have.
    pub(super) fn needed_by(&self, name: &str) -> Vec<StageId> {
        let named = (0..self.stages.len()).filter(|&at| self.stages[at].name == name);
        let mut needed = BTreeSet::new();
        for at in named {
            needed.extend(self.graph.needed_by(StageId(at)));
            if self.stages[at].is_over_cohort() {
                needed.extend(&self.deciding);
            }
        }
        needed.into_iter().collect()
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
}
