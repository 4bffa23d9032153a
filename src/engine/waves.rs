//! Many tasks of one kind, such as folds, in waves that fit in memory.

use rayon::prelude::*;

use super::{Engine, Failure, Probe, State, Task};
use crate::table::Table;

impl Engine<'_> {
    /// Resolves tasks in parallel. What they share is prepared once, and only if any is due.
    pub fn resolve_all<S: Sync>(
        &self,
        title: &str,
        tasks: Vec<Task>,
        prepare: impl FnOnce() -> Result<S, Failure>,
        compute: impl Fn(&S, usize) -> Result<Table, Failure> + Sync,
    ) -> Vec<State> {
        let probes: Vec<_> = tasks.into_iter().map(|task| self.probe(task)).collect();
        let due = probes.iter().filter_map(|probe| match probe {
            Probe::Due(due) => Some(&due.task),
            Probe::Settled(_) => None,
        });
        let first = due.clone().next();
        let at_once = first.map_or(usize::MAX, |task| self.fit_in_memory(task));
        let shared = first.map(|task| {
            self.progress.begin(title, due.count());
            self.timed(&[task.stage], || Failure::catch(prepare))
        });
        let finish = |(index, probe)| match (probe, &shared) {
            (Probe::Settled(state), _) => state,
            (Probe::Due(due), shared) => {
                let shared = shared.as_ref().expect("prepared, since a task is due");
                let output = self.timed(&[due.task.stage], || {
                    Failure::catch(|| compute(shared.as_ref().map_err(Clone::clone)?, index))
                });
                self.progress.advance(true);
                self.complete(due, output)
            }
        };
        let (mut probes, mut states) = (probes.into_iter().enumerate(), Vec::new());
        while probes.len() > 0 {
            let wave = Vec::from_iter(probes.by_ref().take(at_once));
            states.par_extend(wave.into_par_iter().with_max_len(1).map(finish));
        }
        states
    }

    /// How many tasks like this one may be under way beside what they share.
    fn fit_in_memory(&self, task: &Task) -> usize {
        /// A fit takes its rows from the table, and a step of it holds its input and its output.
        const COPIES: u64 = 4;
        let lengths = task.inputs.iter().filter_map(|&(_, state)| match state {
            State::Ready(hash) => self.store.length(hash),
            _ => None,
        });
        let fit = self.memory.limit() / (COPIES * lengths.sum::<u64>()).max(1);
        usize::try_from(fit.saturating_sub(1).max(1)).unwrap_or(usize::MAX)
    }
}
