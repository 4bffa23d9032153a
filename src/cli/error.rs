//! How a command ends badly, and its exit status.

use std::io;
use std::process::ExitCode;

use crate::stages::one_scan;
use crate::{engine, slurm, study};

pub enum Error {
    /// The study or the arguments are wrong.
    Usage(String),
    /// Some of the work could not be done.
    Failed(String),
    /// By Ctrl-C.
    Interrupted(String),
    /// Whoever read standard output has seen enough.
    BrokenPipe,
}

impl Error {
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }

    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Usage(message) => (message, 2),
            Self::Failed(message) => (message, 1),
            Self::Interrupted(message) => (message, 130),
            Self::BrokenPipe => return ExitCode::SUCCESS,
        };
        super::say("error", message);
        ExitCode::from(status)
    }
}

impl From<study::Invalid> for Error {
    fn from(error: study::Invalid) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<engine::Error> for Error {
    fn from(error: engine::Error) -> Self {
        Self::failed(error)
    }
}

impl From<slurm::Error> for Error {
    fn from(error: slurm::Error) -> Self {
        match error {
            slurm::Error::Interrupted | slurm::Error::NotCancelled(..) => {
                Self::Interrupted(error.to_string())
            }
            _ => Self::failed(error),
        }
    }
}

impl From<one_scan::Error> for Error {
    fn from(error: one_scan::Error) -> Self {
        match error {
            one_scan::Error::Parameters(message) => Self::Usage(message),
            one_scan::Error::Scan(message) => Self::Failed(message),
        }
    }
}

/// Commands touch files through the library, so this can only be standard output.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::BrokenPipe,
            _ => Self::Failed(format!("cannot write to standard output: {error}")),
        }
    }
}
