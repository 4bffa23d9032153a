//! One pass over a study, which asks the engine for every task: each case's, and then the cohort's.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Scope, Study};
use crate::engine::{self, Engine};
use crate::parallel::with_many_readers;
use crate::stages::{CaseOutcome, CaseRun, CohortRun, Outputs, Work};

/// Once this many cases have had work to do, looking all up again costs little beside it.
const MOST_KEPT: usize = 100;

impl Study {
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
        self.work_through(engine, rows).unwrap_or_else(|| {
            engine.forget();
            let look_up = |at: usize| self.pass_case(engine, rows[at]);
            with_many_readers(|| engine::in_lanes(rows.len(), look_up))
        })
    }

    /// Gives no outcomes if there was much to compute, so that memory does not fill with the
    /// bookkeeping of finished cases while scans need it.
    pub(super) fn work_through(&self, engine: &Engine, rows: &[usize]) -> Option<Vec<CaseOutcome>> {
        engine.progress().begin("cases", rows.len());
        let worked = AtomicUsize::new(0);
        let kept = engine::in_lanes(rows.len(), |at| {
            let outcome = self.pass_case(engine, rows[at]);
            engine.progress().advance(outcome.worked);
            engine.progress().passed(outcome.row);
            if worked.fetch_add(outcome.worked.into(), Ordering::Relaxed) < MOST_KEPT {
                return Some(Box::new(outcome));
            }
            engine.forget();
            None
        });
        kept.into_iter().map(|outcome| Some(*outcome?)).collect()
    }

    fn pass_case(&self, engine: &Engine, row: usize) -> CaseOutcome {
        CaseRun::through(&self.stages, engine, &self.cohort, row)
    }
}
