//! The command line. Results go to standard output, and all else to standard error.

mod cache;
mod check;
mod csv;
mod diff;
mod error;
mod export;
mod headline;
mod init;
mod kept_file;
mod one_scan;
mod plan;
mod predict;
mod progress;
mod run;
mod segment;
mod show;
mod worker;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};

use self::error::Error;
use crate::study::{Overrides, Scope, Study};
use crate::units;

/// Reproducible lung-CT radiomics studies from one YAML file
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 all done, 1 some cases or stages failed, 2 the study or the arguments are wrong."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    /// Start a study from a built-in pipeline
    Init(init::Arguments),
    /// Compute what is missing, and write the results
    Run(run::Arguments),
    /// Say what a run would compute and why, and compute nothing
    Plan(plan::Arguments),
    /// List the faults of a study and its cases, and how they were scanned, from headers alone
    Check(check::Arguments),
    /// Print a result as CSV
    Show(show::Arguments),
    /// Say what changed between two runs: definition, cases, selected features and metrics
    Diff(diff::Arguments),
    /// Write a stage's masks as NIfTI files, or its fitted model as one file
    Export(export::Arguments),
    /// Score new scans with an exported model
    Predict(predict::Arguments),
    /// Show the size of the cache, verify it, or trim it
    Cache(cache::Arguments),
    /// Measure one scan inside one mask, and print `feature,value` as CSV
    Extract(one_scan::Extract),
    /// Find a structure in one scan, and write its mask
    Segment(segment::Arguments),
    /// Print every key of a study file, as Markdown
    Reference,
    /// Print a JSON Schema of study files, for editors
    Schema,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Do one job's share of `run --executor slurm`
    #[command(hide = true)]
    Worker(worker::Arguments),
}

#[derive(Args)]
struct StudyArguments {
    /// The study's YAML file
    study: PathBuf,
    /// A sheet of cases to use in place of the study's sheet or phantoms
    #[arg(long, value_name = "SHEET")]
    cohort: Option<PathBuf>,
    /// The folder of the cache [default: `cache` beside the study]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Only these cases, and so no stage over the whole cohort
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    cases: Vec<String>,
}

/// For the commands that may stop at a stage.
#[derive(Args)]
struct PartArguments {
    #[command(flatten)]
    study: StudyArguments,
    /// Only this stage and those that it reads
    #[arg(long, value_name = "STAGE")]
    until: Option<String>,
}

impl PartArguments {
    fn scope(&self, study: &Study) -> Result<Scope, Error> {
        Ok(study.scope(self.until.as_deref(), &self.study.cases)?)
    }
}

impl StudyArguments {
    /// `until` is the last stage that is wanted, if not all are.
    fn load(&self, until: Option<&str>) -> Result<Study, Error> {
        self.load_allowing(until, false)
    }

    fn load_allowing(&self, until: Option<&str>, allow_programs: bool) -> Result<Study, Error> {
        let study = Study::load(&self.study, &self.overrides(until, allow_programs))?;
        if study.cohort.is_synthetic() {
            say(
                "note",
                "the cases are synthetic phantoms, so no result says anything about patients",
            );
        }
        Ok(study)
    }

    fn overrides(&self, until: Option<&str>, allow_programs: bool) -> Overrides {
        Overrides {
            cohort: self.cohort.clone(),
            cache: self.cache.clone(),
            allow_programs,
            until: until.map(str::to_owned),
        }
    }
}

/// Far above any machine's cores, and below where starting the threads takes minutes.
const MOST_THREADS: usize = 1024;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    crate::panics::silence_caught();
    // A write past the limit on file sizes is then an error to explain, like that of a full disk.
    // SAFETY: no handler is installed, and no other thread runs yet.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    let threads = cli.threads.map_or(0, |threads| threads.get().min(MOST_THREADS));
    // The calling thread is one of them, so that small jobs never wait for a hand-over.
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global();
    let result = pool.map_err(Error::failed).and_then(|()| match &cli.command {
        Command::Init(arguments) => arguments.run(),
        Command::Run(arguments) => arguments.run(),
        Command::Plan(arguments) => arguments.run(),
        Command::Check(arguments) => arguments.run(),
        Command::Show(arguments) => arguments.run(),
        Command::Diff(arguments) => arguments.run(),
        Command::Export(arguments) => arguments.run(),
        Command::Predict(arguments) => arguments.run(),
        Command::Cache(arguments) => arguments.run(),
        Command::Extract(arguments) => arguments.run(),
        Command::Segment(arguments) => arguments.run(),
        Command::Worker(arguments) => arguments.run(),
        Command::Reference => print(crate::study::reference().as_bytes()),
        Command::Schema => print(format!("{:#}\n", crate::study::schema()).as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "pleura", &mut script);
            print(&script)
        }
    });
    result.map_or_else(Error::report, |()| ExitCode::SUCCESS)
}

fn print(bytes: &[u8]) -> Result<(), Error> {
    Ok(std::io::stdout().write_all(bytes)?)
}

/// A line on standard error, which may well be closed.
fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn say(kind: &str, message: impl std::fmt::Display) {
    tell(format!("{kind}: {message}"));
}
