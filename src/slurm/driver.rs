//! The loop of waves, and what becomes of work that a wave left undone.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::aftermath::Aftermath;
use super::exchange::{Exchange, Order};
use super::profile::Request;
use super::queue::{self, Queue};
use super::system::{self, Interrupts};
use super::{End, Error, Profile, Watcher, edition};
use crate::spelling::{self, counted};
use crate::store::{Digest, Hash, Store, WriteError};
use crate::study::{Reported, Run, Scope, Study, Survey, Unit, Wave};
use crate::units;

/// Like [`Study::run`], with every task computed by a job. `arguments` make `pleura worker` load the
/// same study and scope.
pub fn run<'a>(
    study: &'a Study,
    scope: &Scope,
    profile: &Profile,
    arguments: &[OsString],
    watcher: &dyn Watcher,
) -> Result<Run<'a>, Error> {
    let mut driver = Driver::new(study, profile, arguments, watcher)?;
    let run = driver.drive(study, scope);
    match run {
        Ok(_) | Err(Error::Interrupted | Error::Unfit(_)) => driver.exchange.remove(),
        // Jobs may be under way, and they need their orders.
        Err(_) => {}
    }
    run
}

/// The same for every run of a study by one user on one cache.
fn job_name(cache: &Path, study: &Study) -> String {
    let mut digest = Digest::of("jobs");
    digest.bytes(cache.as_os_str().as_encoded_bytes()).text(&study.name);
    format!("pleura-{}", &digest.number(system::user().into()).finish().to_hex()[..12])
}

struct Driver<'a> {
    study: &'a Study,
    profile: &'a Profile,
    watcher: &'a dyn Watcher,
    program: PathBuf,
    arguments: &'a [OsString],
    edition: Hash,
    queue: Queue<'a>,
    exchange: Exchange,
    reported: Reported,
    request: Request,
    /// How often each unit has been submitted.
    sent: HashMap<Unit, usize>,
}

impl<'a> Driver<'a> {
    fn new(
        study: &'a Study,
        profile: &'a Profile,
        arguments: &'a [OsString],
        watcher: &'a dyn Watcher,
    ) -> Result<Self, Error> {
        // However the cache is spelled, the same study has the same name in the queue.
        let cache =
            std::fs::create_dir_all(study.cache()).and_then(|()| study.cache().canonicalize());
        let cache = cache.map_err(|cause| WriteError { path: study.cache().into(), cause })?;
        let name = job_name(&cache, study);
        let edition = edition(study)?;
        Ok(Self {
            study,
            profile,
            watcher,
            program: std::env::current_exe()?,
            arguments,
            edition,
            exchange: Exchange::new(Store::read_only(&cache).jobs_folder().join(&name), edition),
            queue: Queue::new(name, profile.jobs.get(), profile.poll_seconds.get(), watcher),
            reported: Reported::default(),
            request: profile.first_request(),
            sent: HashMap::new(),
        })
    }

    fn drive<'s>(&mut self, study: &'s Study, scope: &Scope) -> Result<Run<'s>, Error> {
        // An earlier driver's jobs come first, so that nothing is submitted twice.
        let mut last = self.wait(Interrupts::catch())?;
        loop {
            let wave = match study.survey(scope, &self.reported, self.watcher)? {
                Survey::Done(run) => return Ok(run),
                Survey::Due(wave) => wave,
            };
            if last.edited {
                return Err(Error::Edited);
            }
            // A network file system may go on saying for a while that a new file is not there.
            let finished = std::mem::take(&mut last.finished);
            if wave.units.iter().any(|&it| finished.contains(&it) && last.hindrance(it).is_none()) {
                self.watcher.note("waiting for the jobs' files to show in the cache");
                queue::sleep(self.profile.latency_seconds.get());
                continue;
            }
            self.allow(&wave, &last)?;
            let interrupts = Interrupts::catch();
            self.submit(&wave)?;
            last = self.wait(interrupts)?;
        }
    }

    /// Sets what the wave's jobs ask for, unless some of its work has been tried often enough.
    fn allow(&mut self, wave: &Wave, last: &Aftermath) -> Result<(), Error> {
        let tries = |unit: &Unit| self.sent.get(unit).copied().unwrap_or(0);
        let most = wave.units.iter().map(tries).max().unwrap_or(0);
        if most > self.profile.retries.get() {
            let spent = Vec::from_iter(wave.units.iter().copied().filter(|it| tries(it) == most));
            return Err(Error::Exhausted(self.explain(wave, &spent, most, last)));
        }
        if most == 0 {
            self.request = self.profile.first_request();
        }
        if let Some(losses) = last.losses() {
            self.request = self.profile.raised(self.request, &last.ends());
            self.watcher.note(&losses);
        }
        Ok(())
    }

    fn submit(&mut self, wave: &Wave) -> Result<(), Error> {
        if self.sent.is_empty() {
            self.watcher.found_work();
        }
        let cpus = self.profile.cpus.get();
        // A worker runs the cases or folds of a stage side by side, but its stages one after another.
        let jobs = wave.units.len().div_ceil(cpus).max(wave.stages.len());
        let jobs = jobs.min(wave.units.len()).min(self.queue.most_jobs);
        let share = |job| wave.units.iter().copied().skip(job).step_by(jobs).collect();
        let shares: Vec<Vec<_>> = (0..jobs).map(share).collect();
        let options = self.profile.sbatch_options(self.request);
        let (mut arrays, mut queued) = (Vec::new(), 0);
        for shares in shares.chunks(self.queue.array_size()) {
            let [script, order] = self.exchange.post(&Order {
                edition: self.edition,
                // What a resubmitted job gets beyond this is room for estimates that were too low.
                memory: self.profile.memory.0,
                failed: self.reported.share.failed.keys().copied().collect(),
                shares: shares.to_vec(),
            })?;
            let mut script = Vec::from([script, order, self.program.clone()].map(OsString::from));
            script.push(format!("--threads={cpus}").into());
            script.extend_from_slice(self.arguments);
            let Some(id) = self.queue.submit(&options, queued, shares.len(), &script)? else {
                break;
            };
            shares.iter().flatten().for_each(|&unit| *self.sent.entry(unit).or_default() += 1);
            arrays.push(id);
            queued += shares.len();
        }
        if queued > 0 {
            self.watcher.note(&format!(
                "submitted {} for {}, each with {}, {} and {} min: {}",
                counted(queued, "job"),
                self.describe(wave, wave.units.len()),
                counted(cpus, "core"),
                units::bytes(self.request.bytes),
                self.request.minutes,
                spelling::list(arrays),
            ));
        }
        Ok(())
    }

    /// Ctrl-C has jobs to cancel until this returns.
    fn wait(&mut self, interrupts: Interrupts) -> Result<Aftermath, Error> {
        let (mut aftermath, count) = (Aftermath::default(), self.exchange.units().len());
        self.watcher.begin("jobs", count);
        aftermath.jobs = self.queue.wait(|jobs| {
            aftermath.hear(self.exchange.news(), &mut self.reported);
            self.watcher.waiting(jobs, aftermath.finished.len(), count);
        })?;
        drop(interrupts);
        if system::is_interrupted() {
            return Err(self.queue.cancel());
        }
        aftermath.hear(self.exchange.news(), &mut self.reported);
        // The journals may be as slow to show as the results.
        let completed = !aftermath.jobs.is_empty() && aftermath.losses().is_none();
        if completed && count > 0 && aftermath.finished.is_empty() {
            queue::sleep(self.profile.latency_seconds.get());
            aftermath.hear(self.exchange.news(), &mut self.reported);
        }
        aftermath.conclude(&mut self.reported);
        self.exchange.tidy();
        Ok(aftermath)
    }

    /// Such as "12 cases" or "30 tasks of `fitted`".
    fn describe(&self, wave: &Wave, count: usize) -> String {
        let names = wave.stages.iter().map(|stage| &self.study.stages[stage.0].name);
        match wave.stages.is_empty() {
            true => counted(count, "case"),
            false => {
                let names = spelling::list(IndexSet::<_>::from_iter(names));
                format!("{} of {names}", counted(count, "task"))
            }
        }
    }

    /// No case is said to have failed, since a study that excludes such cases would then give other
    /// results than on one machine.
    fn explain(&self, wave: &Wave, spent: &[Unit], tries: usize, last: &Aftermath) -> String {
        let ids = spent.iter().filter_map(|unit| match *unit {
            Unit::Case(row) => Some(&self.study.cohort.sheet.ids()[row]),
            Unit::Task(_) => None,
        });
        let ids = if wave.stages.is_empty() {
            format!(": {}", spelling::list(ids))
        } else {
            String::new()
        };
        let (work, tries) = (self.describe(wave, spent.len()), counted(tries, "submission"));
        let mut lines = vec![format!("gave up on {work} after {tries}{ids}")];
        lines.extend(last.losses().map(|losses| format!("note: {losses}")));
        let hindrance = spent.iter().find_map(|&unit| last.hindrance(unit));
        lines.extend(hindrance.map(|cause| format!("note: a job said: {cause}")));
        let log = self.exchange.logs().pop();
        lines.extend(log.map(|log| format!("note: the last log is `{}`", log.display())));
        let remedy = match last.ends() {
            ends if ends.contains(&End::OutOfMemory) => "raise `memory` in the profile",
            ends if ends.contains(&End::OutOfTime) => "raise `time` or `jobs` in the profile",
            _ => {
                "check that the nodes see pleura, the study, its scans and the cache as this machine does"
            }
        };
        lines.push(format!("hint: finished work is kept; {remedy}, and run again"));
        lines.join("\n")
    }
}
