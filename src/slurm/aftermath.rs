//! What Slurm and the workers say of a wave.

use std::collections::{BTreeSet, HashSet};

use super::client::Job;
use super::exchange::{Ending, Event};
use super::{End, Phase};
use crate::engine::StageId;
use crate::spelling::{self, counted};
use crate::study::{Reported, Unit};

#[derive(Default)]
pub struct Aftermath {
    pub jobs: Vec<Job>,
    pub finished: HashSet<Unit>,
    endings: Vec<Ending>,
    hindrances: Vec<(Option<usize>, String)>,
    pub edited: bool,
}

impl Aftermath {
    pub fn hear(&mut self, events: Vec<Event>, reported: &mut Reported) {
        for event in events {
            match event {
                Event::Computed(ticket) => _ = reported.share.computed.insert(ticket),
                Event::Finished(unit) => {
                    self.finished.insert(unit);
                    if let Unit::Case(row) = unit {
                        reported.cases.insert(row);
                    }
                }
                Event::Ended(ending) => self.endings.push(ending),
                Event::Hindered(row, cause) => self.hindrances.push((row, cause)),
                Event::Edited => self.edited = true,
            }
        }
    }

    /// A failure in a lost job does not count: Slurm may have killed a program that the job had started.
    pub fn conclude(&mut self, reported: &mut Reported) {
        for Ending { job: (array, index), failures, costs } in std::mem::take(&mut self.endings) {
            let costs = (0..).map(StageId).zip(costs);
            reported.costs.extend(costs.filter(|(_, cost)| cost.tasks > 0));
            if !self.lost().any(|job| job.array == array && job.index == index) {
                reported.share.failed.extend(failures);
            }
        }
    }

    pub fn hindrance(&self, unit: Unit) -> Option<&str> {
        let hinders = |row: Option<usize>| row.is_none_or(|row| unit == Unit::Case(row));
        self.hindrances.iter().find(|it| hinders(it.0)).map(|(_, cause)| &**cause)
    }

    pub fn ends(&self) -> Vec<End> {
        let end = |job: &Job| if let Phase::Over(end) = job.phase() { Some(end) } else { None };
        self.jobs.iter().filter_map(end).collect()
    }

    /// Such as "2 jobs ended as `PREEMPTED`, `TIMEOUT`".
    pub fn losses(&self) -> Option<String> {
        let states = spelling::list(BTreeSet::from_iter(self.lost().map(|job| &job.state)));
        let count = self.lost().count();
        (count > 0).then(|| format!("{} ended as {states}", counted(count, "job")))
    }

    fn lost(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.phase() != Phase::Over(End::Completed))
    }
}
