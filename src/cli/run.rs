//! `pleura run`.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use super::progress::Terminal;
use super::{Error, PartArguments, say, tell, units};
use crate::cohort::FailedCases;
use crate::engine::Tally;
use crate::report;
use crate::slurm::{self, Profile};
use crate::spelling::{self, counted};
use crate::study::{PICTURES, Published, ResultsError, ResultsFolder, Run, Scope};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    part: PartArguments,
    /// The folder of results [default: `results/<study>` beside the study]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the counts of tasks as JSON
    #[arg(long)]
    json: bool,
    /// Also write each table as CSV, for spreadsheets
    #[arg(long)]
    csv: bool,
    /// The memory to stay under, such as 4G [default: what the machine or its cgroup allows]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_bytes)]
    memory: Option<u64>,
    /// Let `segment` stages start the programs that they name
    #[arg(long)]
    allow_programs: bool,
    /// Where tasks are computed
    #[arg(long, value_enum, default_value_t)]
    executor: Executor,
    /// For Slurm: a YAML file with the site's partition, account, time and memory [default: $PLEURA_PROFILE]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Executor {
    /// On this machine
    #[default]
    Local,
    /// In job arrays, on nodes that share this machine's files
    Slurm,
}

impl Arguments {
    pub fn run(&self) -> Result<(), Error> {
        let usual = || self.part.study.study.with_file_name("results");
        self.try_run().map_err(|error| match (error, self.out.clone().unwrap_or_else(usual)) {
            (Error::Usage(message), folder) if folder.exists() => Error::Usage(format!(
                "{message}\nnote: nothing was run, so all in `{}` is from earlier runs",
                folder.display()
            )),
            (error, _) => error,
        })
    }

    /// The site's profile, if the run is on Slurm.
    fn profile(&self) -> Result<Option<Profile>, Error> {
        let usual =
            || std::env::var_os("PLEURA_PROFILE").filter(|it| !it.is_empty()).map(Into::into);
        match (self.executor, self.profile.clone().or_else(usual)) {
            (Executor::Slurm, Some(path)) => Profile::load(&path).map(Some).map_err(Error::Usage),
            (Executor::Slurm, None) => Ok(Some(Profile::default())),
            (Executor::Local, _) if self.profile.is_none() => Ok(None),
            (Executor::Local, _) => {
                Err(Error::Usage("`--profile` needs `--executor slurm`".into()))
            }
        }
    }

    fn try_run(&self) -> Result<(), Error> {
        let profile = self.profile()?;
        let study =
            self.part.study.load_allowing(self.part.until.as_deref(), self.allow_programs)?;
        let mut scope = self.part.scope(&study)?;
        scope.memory = self.memory;
        if !self.allow_programs
            && let Some(refusal) = study.program_to_start(&scope)?
        {
            return Err(Error::Usage(refusal));
        }
        super::check::before_run(&study, &scope)?;
        let folder = self.out.clone().unwrap_or_else(|| study.results_folder());
        let folder = ResultsFolder::open(folder).map_err(Error::failed)?;
        if let Some(other) = folder.earlier_study.as_ref().filter(|other| **other != study.name) {
            say(
                "note",
                format!(
                    "the results of `{other}` in `{}` are being replaced",
                    folder.path().display()
                ),
            );
        }
        study.recall_test_use(&folder);
        let replaced = scope.has_all_cases().then_some(&folder);
        let worker = super::worker::arguments(&self.part, self.allow_programs);
        let execute = |terminal: Terminal| match &profile {
            None => study.run(&scope, &terminal).map_err(Error::from).inspect_err(|_| {
                // The error at hand is the one to tell.
                let _ = replaced.map(ResultsFolder::set_aside);
            }),
            Some(profile) => Ok(slurm::run(&study, &scope, profile, &worker, &terminal)?),
        };
        let run = execute(Terminal::new(&study, replaced))?;
        tell_tallies(&run);
        tell_notes(&run);
        match self.write(&run, &scope, &folder) {
            // Damaged pictures show only now, and another run draws them again.
            Err(ResultsError::Lost) => {
                self.write(&execute(Terminal::after(&run))?, &scope, &folder)
            }
            written => written,
        }
        .map_err(Error::failed)?;
        if !run.pictures.is_empty() {
            tell(format!("pictures are in `{}`", folder.path().join(PICTURES).display()));
        }
        if scope.has_all_cases() {
            tell(format!("results are in `{}`", folder.path().display()));
            tell(format!("the report is `{}`", folder.path().join(report::PAGE).display()));
        } else {
            say(
                "note",
                "a run of some cases writes no results: `pleura show` with the same `--cases` prints them",
            );
        }
        let mut out = io::stdout().lock();
        let printed = if self.json {
            writeln!(out, "{}", summary(&run))
        } else {
            super::headline::print(&run, &mut out)
        };
        if !run.is_complete() {
            return Err(Error::Failed(shortfall(&run)));
        }
        Ok(printed?)
    }

    fn write(&self, run: &Run, scope: &Scope, folder: &ResultsFolder) -> Result<(), ResultsError> {
        if !scope.has_all_cases() {
            return run.write_pictures(folder);
        }
        let mut files = report::files(run, folder);
        if self.csv {
            files.extend(super::csv::files(run));
        }
        let kept = run.write_results(folder, files)?;
        if !kept.is_empty() {
            let kept = spelling::list(kept.iter().map(|path| path.to_string_lossy()));
            say("note", format!("edited, and so kept, but from an earlier run: {kept}"));
        }
        Ok(())
    }
}

/// The counts of tasks of each stage, and the failures.
pub fn summary(run: &Run) -> serde_json::Value {
    let stages = run.written().into_iter().map(|id| {
        let stage = &run.study.stages[id.0];
        let Tally { computed, cached, failed, waiting, to_run } = run.tally(id);
        json!({
            "name": stage.name, "verb": stage.verb,
            "computed": computed, "cached": cached, "failed": failed, "waiting": waiting, "to_run": to_run,
        })
    });
    let seconds = run.training_seconds.iter().map(|&(id, it)| (run.study.title(id), it.into()));
    json!({
        "study": run.study.name,
        "synthetic": run.study.cohort.is_synthetic(),
        "stages": stages.collect::<Vec<_>>(),
        "training_seconds": serde_json::Map::from_iter(seconds),
        "failures": run.problems(),
    })
}

/// Such as "14 computed, 28 cached". Empty for a stage without tasks.
pub fn describe(tally: Tally) -> String {
    let Tally { computed, cached, failed, waiting, to_run } = tally;
    let counts = [
        (computed, "computed"),
        (to_run, "to run"),
        (cached, "cached"),
        (failed, "failed"),
        (waiting, "waiting"),
    ];
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"));
    counts.collect::<Vec<_>>().join(", ")
}

fn tell_tallies(run: &Run) {
    let width = run.study.stages.iter().map(|stage| stage.name.chars().count()).max().unwrap_or(0);
    for id in run.written().into_iter().filter(|&id| run.tally(id) != Tally::default()) {
        tell(format!("{:width$}  {}", run.study.stages[id.0].name, describe(run.tally(id))));
    }
}

fn tell_notes(run: &Run) {
    const SHOWN: usize = 5;
    for Published { stage, name, object, .. } in &run.results {
        let stage = &run.study.stages[stage.0].name;
        let mut notes = object.table.notes();
        notes.by_ref().take(SHOWN).for_each(|note| say("note", format!("`{stage}`: {note}")));
        if let more @ 1.. = notes.count() {
            say(
                "note",
                format!("`{stage}`: {more} more, which `pleura show` of `{stage}.{name}` prints"),
            );
        }
    }
}

fn shortfall(run: &Run) -> String {
    let problems = run.problems();
    let cases = indexmap::IndexSet::<_>::from_iter(
        problems.iter().filter_map(|problem| problem.case.as_deref()),
    );
    if cases.is_empty() {
        return "a stage failed, so the study is not complete".to_owned();
    }
    let failed = format!("{} failed: {}", counted(cases.len(), "case"), spelling::list(&cases));
    let cohort_waits = run
        .log
        .iter()
        .any(|entry| entry.task.case.is_none() && entry.status == crate::engine::Status::Waiting);
    match run.study.cohort.failed_cases {
        FailedCases::Wait if cohort_waits => format!(
            "{failed}\nhint: stages over the whole cohort wait for them. Mend them, or add `failed_cases: exclude` under `cohort`"
        ),
        _ => format!("{failed}\nhint: the results lack them"),
    }
}
