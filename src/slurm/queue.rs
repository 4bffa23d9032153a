//! A study's jobs in Slurm's queue: submitting within the site's limits, and waiting for their ends.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use super::client::{CallError, Client, Job};
use super::{Error, Phase, Watcher, system};
use crate::spelling::counted;

/// How often a command may fail in a row. With the default pauses, the first is a quarter of an hour.
const TRIES_IF_PASSING: usize = 40;
const TRIES_OTHERWISE: usize = 3;
/// A restarting controller may answer with an empty queue.
const LOOKS_FOR_VANISHED: usize = 3;

pub struct Queue<'a> {
    client: Client,
    watcher: &'a dyn Watcher,
    longest_pause: f64,
    /// The most jobs at once, and in one array. Both shrink when Slurm refuses them.
    pub most_jobs: usize,
    array_limit: Option<usize>,
    /// The arrays of the wave under way.
    arrays: BTreeSet<String>,
    refusals: usize,
}

impl<'a> Queue<'a> {
    pub fn new(
        name: String,
        most_jobs: usize,
        longest_pause: f64,
        watcher: &'a dyn Watcher,
    ) -> Self {
        let (client, arrays) = (Client { name }, BTreeSet::new());
        Self { client, watcher, longest_pause, most_jobs, array_limit: None, arrays, refusals: 0 }
    }

    /// The most jobs that one call of [`submit`](Self::submit) takes.
    pub fn array_size(&mut self) -> usize {
        (*self.array_limit.get_or_insert_with(|| self.client.array_limit())).max(1)
    }

    /// Returns the array's id, or nothing if it is worth trying again. Even then Slurm may have taken
    /// the jobs, so [`wait`](Self::wait) must come first. `queued` jobs of the wave came before.
    pub fn submit(
        &mut self,
        options: &[String],
        queued: usize,
        jobs: usize,
        script: &[OsString],
    ) -> Result<Option<String>, Error> {
        let array = (self.array_limit != Some(0)).then_some(jobs);
        let error = match self.client.submit(options, array, script) {
            Ok(id) => {
                self.refusals = 0;
                self.arrays.insert(id.clone());
                return Ok(Some(id));
            }
            Err(error) => error,
        };
        if error.is_array_limit() && array.is_some() {
            self.array_limit = Some(jobs / 2);
        } else if error.is_submit_limit() && queued + jobs > 1 {
            self.most_jobs = queued + jobs / 2;
            let most = counted(self.most_jobs, "job");
            self.watcher.note(&format!("the site limits submissions, so waves now have {most}"));
        } else {
            self.refusals += 1;
            self.bear(error, self.refusals)?;
            self.pause(self.refusals);
        }
        Ok(None)
    }

    /// Waits until the study has no job in the queue, whoever submitted it, and returns those of the
    /// wave that Slurm still knows. `look` gets a line on the jobs each time that some are left.
    pub fn wait(&mut self, mut look: impl FnMut(&str)) -> Result<Vec<Job>, Error> {
        let (mut failures, mut misses, mut told_of_hold) = (0, 0, false);
        for round in 0.. {
            if system::is_interrupted() {
                break;
            }
            let mut jobs = match self.client.jobs() {
                Ok(jobs) => jobs,
                Err(error @ CallError::Absent(..)) => return Err(error.into()),
                Err(error) => {
                    failures += 1;
                    self.bear(error, failures).map_err(Error::OutOfReach)?;
                    self.pause(round);
                    continue;
                }
            };
            failures = 0;
            let live = Vec::from_iter(jobs.iter().filter(|job| !job.phase().is_over()));
            self.pick_up(&live);
            let in_phase = |phase| live.iter().filter(move |job| job.phase() == phase);
            if let Some(job) = in_phase(Phase::Unfit).next() {
                self.client.cancel()?;
                return Err(Error::Unfit(job.reason.clone()));
            }
            if let Some(Job { array, reason, .. }) = in_phase(Phase::Held).find(|_| !told_of_hold) {
                self.watcher
                    .note(&format!("job {array} is held ({reason}) until `scontrol release`"));
                told_of_hold = true;
            }
            if live.is_empty() {
                jobs.retain(|job| self.arrays.contains(&job.array));
                misses += 1;
                if !jobs.is_empty() || self.arrays.is_empty() || misses == LOOKS_FOR_VANISHED {
                    self.arrays.clear();
                    return Ok(jobs);
                }
            } else {
                let running = in_phase(Phase::Running).count();
                look(&format!(
                    "{} running, {} waiting",
                    counted(running, "job"),
                    live.len() - running
                ));
                misses = 0;
            }
            self.pause(if misses > 0 { misses } else { round });
        }
        Err(self.cancel())
    }

    /// Counts arrays that this queue has no id for, such as an earlier driver's, into the wave.
    fn pick_up(&mut self, live: &[&Job]) {
        let found = live.iter().filter(|job| self.arrays.insert(job.array.clone()));
        if let [first, ..] = &Vec::from_iter(found)[..] {
            let (count, array) = (counted(live.len(), "job"), &first.array);
            self.watcher.note(&format!("picked up {count} from the queue, such as {array}"));
        }
    }

    /// After Ctrl-C.
    pub fn cancel(&self) -> Error {
        let mut tries = std::iter::repeat_with(|| self.client.cancel()).take(TRIES_OTHERWISE - 1);
        match tries.find(Result::is_ok).unwrap_or_else(|| self.client.cancel()) {
            Ok(()) => Error::Interrupted,
            Err(cause) => Error::NotCancelled(self.client.name.clone(), cause),
        }
    }

    /// Gives the error back once it has come too often in a row.
    fn bear(&self, error: CallError, failures: usize) -> Result<(), CallError> {
        let passes = error.is_passing() || error.is_submit_limit();
        if failures >= if passes { TRIES_IF_PASSING } else { TRIES_OTHERWISE } {
            return Err(error);
        }
        if failures == 1 && passes {
            self.watcher.note(&format!("{error}; trying again"));
        }
        Ok(())
    }

    /// Pauses grow, so that a short wave is noticed soon and a long one spares the controller.
    fn pause(&self, round: usize) {
        sleep(1.3_f64.powi(round.min(100) as i32).min(self.longest_pause));
    }
}

/// Ends early at Ctrl-C.
pub fn sleep(seconds: f64) {
    let start = Instant::now();
    while start.elapsed().as_secs_f64() < seconds && !system::is_interrupted() {
        std::thread::sleep(Duration::from_secs_f64(seconds.min(0.1)));
    }
}
