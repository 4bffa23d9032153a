//! One job: its share of a wave. All that it has to say goes into its journal, and none into its log.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::edition;
use super::exchange::{Ending, Event, Order, journal_of};
use crate::engine::{Entry, Progress, Status, Task};
use crate::panics::lock;
use crate::store::Hash;
use crate::study::{Invalid, Scope, Study, Unit};

/// Does share number `share` of an order, on the study that `load` gives. A case that fails is no
/// error. The error names nothing of the study.
pub fn work(
    order: &Path,
    share: usize,
    load: impl FnOnce() -> Result<(Study, Scope), Invalid>,
) -> io::Result<()> {
    let file = File::options().append(true).create(true).open(journal_of(order, share))?;
    let (order, journal) = (Order::read(order)?, Journal(Mutex::new(file)));
    let units = order.shares.get(share).ok_or(io::Error::other("the order has no such share"))?;
    let hindered = |cause: &dyn ToString| Event::Hindered(None, cause.to_string());
    let work = || {
        let (study, mut scope) = load().map_err(|cause| hindered(&cause))?;
        // Keys would keep the results right, but they would not be what the driver waits for.
        if edition(&study).map_err(|cause| hindered(&cause))? != order.edition {
            return Err(Event::Edited);
        }
        scope.memory = Some(order.memory);
        let reporter = Reporter {
            journal: &journal,
            study: &study,
            units: units.iter().copied().collect(),
            known: order.failed.iter().copied().collect(),
            failures: Mutex::default(),
        };
        let costs = study
            .work_on(&scope, units, &order.failed, &reporter)
            .map_err(|cause| hindered(&cause))?;
        let failures = reporter.failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        let array =
            ["SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID"].iter().find_map(|it| std::env::var(it).ok());
        Ok(Ending { job: (array.unwrap_or_default(), share), failures, costs })
    };
    match work() {
        Ok(ending) => journal.add(&Event::Ended(ending)),
        Err(why) => {
            journal.add(&why).and(Err(io::Error::other("stopped, and `pleura run` says why")))
        }
    }
}

struct Journal(Mutex<File>);

impl Journal {
    fn add(&self, event: &Event) -> io::Result<()> {
        let line = serde_json::to_string(event)? + "\n";
        lock(&self.0).write_all(line.as_bytes())
    }
}

struct Reporter<'a> {
    journal: &'a Journal,
    study: &'a Study,
    units: HashSet<Unit>,
    /// The failures that the driver has heard of.
    known: HashSet<Hash>,
    failures: Mutex<Vec<(Hash, String)>>,
}

impl Reporter<'_> {
    /// The cache decides what is done, so a line that cannot be written loses no result.
    fn tell(&self, event: Event) {
        let _ = self.journal.add(&event);
    }

    fn finish(&self, unit: Unit) {
        if self.units.contains(&unit) {
            self.tell(Event::Finished(unit));
        }
    }
}

impl Progress for Reporter<'_> {
    fn computed(&self, task: &Task) {
        if let Some(ticket) = task.ticket() {
            self.tell(Event::Computed(ticket));
            self.finish(Unit::Task(ticket));
        }
    }

    fn failed(&self, Entry { task, status }: &Entry) {
        let Status::Failed(cause) = status else { return };
        let row = task.case.as_deref().and_then(|id| self.study.cohort.sheet.row(id).ok());
        match task.ticket() {
            // The driver finds a missing file by itself, unless only this node lacks it.
            _ if task.lacks_source() => self.tell(Event::Hindered(row, cause.clone())),
            Some(ticket) if !self.known.contains(&ticket) => {
                lock(&self.failures).push((ticket, cause.clone()));
                self.finish(Unit::Task(ticket));
            }
            _ => {}
        }
    }

    fn passed(&self, row: usize) {
        self.finish(Unit::Case(row));
    }
}
