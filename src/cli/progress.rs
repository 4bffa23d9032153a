//! What happens while a run goes on: the progress bar, failures, and setting old results aside.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::engine::{Entry, Progress};
use crate::slurm::Watcher;
use crate::study::{Problem, ResultsFolder, Run, Study};

pub struct Terminal<'a> {
    study: &'a Study,
    /// The results that the run will replace.
    results: Option<&'a ResultsFolder>,
    bar: ProgressBar,
    told: Mutex<HashSet<Problem>>,
    /// When a line last stood in for the bar.
    last_line: Mutex<Instant>,
}

impl<'a> Terminal<'a> {
    pub fn new(study: &'a Study, results: Option<&'a ResultsFolder>) -> Self {
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {pos}/{len}, {elapsed} spent, {eta} left",
        );
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { study, results, bar, told: Mutex::default(), last_line: Instant::now().into() }
    }

    /// For another run, which does not tell the same failures again.
    pub fn after(run: &Run<'a>) -> Self {
        let mut terminal = Self::new(run.study, None);
        terminal.told = HashSet::from_iter(run.problems()).into();
        terminal
    }
}

impl Progress for Terminal<'_> {
    fn begin(&self, title: &str, count: usize) {
        self.bar.reset();
        self.bar.set_length(count as u64);
        self.bar.set_message(title.to_owned());
    }

    fn advance(&self, worked: bool) {
        if worked { self.bar.inc(1) } else { self.bar.dec_length(1) }
    }

    fn found_work(&self) {
        if let Some(Err(cause)) = self.results.map(ResultsFolder::set_aside) {
            let warning = format!("the earlier results may no longer hold: {cause}");
            self.bar.suspend(|| super::say("warning", warning));
        }
    }

    fn changed(&self, cases: &[&str]) {
        let cases = crate::spelling::list(cases);
        let note = format!("files changed during the run, so these cases run again: {cases}");
        self.bar.suspend(|| super::say("note", note));
    }

    fn failed(&self, entry: &Entry) {
        let Some(problem) = self.study.problem(entry) else { return };
        if self.told.lock().is_ok_and(|mut told| told.insert(problem.clone())) {
            self.bar.suspend(|| super::say("error", problem));
        }
    }
}

impl Watcher for Terminal<'_> {
    fn note(&self, message: &str) {
        self.bar.suspend(|| super::say("slurm", message));
    }

    fn waiting(&self, jobs: &str, done: usize, count: usize) {
        /// A log file gets a line this often, since such runs are long and often unattended.
        const BETWEEN_LINES: Duration = Duration::from_secs(60);
        self.bar.set_length(count as u64);
        self.bar.set_position(done as u64);
        self.bar.set_message(jobs.to_owned());
        if self.bar.is_hidden()
            && let Ok(mut last) = self.last_line.lock()
            && last.elapsed() >= BETWEEN_LINES
        {
            *last = Instant::now();
            self.note(&format!("{jobs}, {done}/{count} done"));
        }
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
