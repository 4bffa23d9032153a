//! A run on a Slurm cluster. The driver finds the work that is ready, submits it as a wave of jobs,
//! waits, and looks again. Only the cache says what is done, so a lost job or driver loses no more
//! than the tasks that were under way.

mod aftermath;
mod client;
mod driver;
mod exchange;
mod profile;
mod queue;
mod state;
mod system;
mod worker;

use std::fs::File;
use std::io;

pub use client::CallError;
pub use driver::run;
pub use profile::Profile;
pub use worker::work;

use self::state::{End, Phase};
use crate::engine::{self, Progress};
use crate::store::{Digest, Hash, WriteError};
use crate::study::Study;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] engine::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("cannot read pleura's own file, which the jobs start: {0}")]
    Program(#[from] io::Error),
    #[error("{0}\nhint: any jobs go on, and the same command picks them up")]
    OutOfReach(CallError),
    #[error(
        "Slurm would never start the jobs ({0}), so they are cancelled\nhint: mend the profile. \
         `max_time` and `max_memory` keep resubmitted jobs within the site's limits"
    )]
    Unfit(String),
    #[error(
        "the study, its sheet or pleura itself changed while jobs waited\n\
         hint: finished work is kept, so run again"
    )]
    Edited,
    #[error("{0}")]
    Exhausted(String),
    #[error("interrupted: the jobs are cancelled, and finished work is kept")]
    Interrupted,
    #[error("interrupted, but the jobs may go on: {1}\nhint: `scancel --name={0}` cancels them")]
    NotCancelled(String, CallError),
}

/// Hears what the jobs are doing, beside what the driver's own passes find.
pub trait Watcher: Progress {
    fn note(&self, message: &str);

    /// `done` of `count` units of the wave are finished.
    fn waiting(&self, jobs: &str, done: usize, count: usize);
}

/// A worker must have the driver's program, study and sheet.
fn edition(study: &Study) -> io::Result<Hash> {
    let program = File::open(std::env::current_exe()?)?;
    let program = blake3::Hasher::new().update_reader(program)?.finalize();
    Ok(Digest::of("edition").hash(program).hash(study.edition()).finish())
}
