//! The folder of results, as one current set of files.
//!
//! `run.json` lists our files with their hashes, and every other file is the user's. Before a set
//! changes, `run.json` says that it is unfinished, and before a file is placed, `run.json` claims it.
//! So a kill at any moment leaves part of one set, which does not look current and is known as ours.
//! There is no lock: a run that finds `run.json` changed under it starts again.

mod record;
mod visit;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::spelling;
use crate::store::{self, Hash, WriteError};
pub(super) use record::{FORMAT, RECORD, TEST_USE};
use visit::Visit;

/// Holds the last set while a run makes the next.
const OUTDATED: &str = "outdated";

pub struct ResultsFolder {
    path: PathBuf,
    /// As they were when it was opened.
    claims: record::Claims,
    /// Whose finished results it held then.
    pub earlier_study: Option<String>,
    /// As those results recorded it.
    pub(super) test_use: super::TestUse,
}

/// One file of a set.
pub struct ResultFile<'a> {
    path: String,
    content: Hash,
    make: Box<dyn Fn() -> Option<Vec<u8>> + Send + Sync + 'a>,
}

impl<'a> ResultFile<'a> {
    /// `path` starts from the folder of results, and has `/` between its parts.
    pub fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self::lazy(path, blake3::hash(&bytes), move || Some(bytes.clone()))
    }

    /// A file that is made only if the folder lacks it. `content` must change whenever the bytes
    /// would. `make` gives nothing if the cache has lost what it needs.
    pub fn lazy(
        path: impl Into<String>,
        content: Hash,
        make: impl Fn() -> Option<Vec<u8>> + Send + Sync + 'a,
    ) -> Self {
        Self { path: path.into(), content, make: Box::new(make) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ResultsError {
    #[error("{0}; finished work is kept, so run again once that is mended")]
    Write(#[from] WriteError),
    #[error(
        "pleura does not replace what it did not write, or what was edited since: move {}, or choose \
         another folder with `--out`",
        spelling::list(.0.iter().map(|path| path.to_string_lossy()))
    )]
    Foreign(Vec<PathBuf>),
    #[error("the cache lost an entry while the results were being written: run again")]
    Lost,
    #[error("other runs keep writing to the folder of results: choose another with `--out`")]
    Contended,
}

impl ResultsError {
    /// What has vanished was taken by another run.
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| match cause.kind() {
            io::ErrorKind::NotFound => Self::Contended,
            _ => WriteError { path: path.to_owned(), cause }.into(),
        }
    }
}

impl ResultsFolder {
    /// Refuses a folder whose `run.json` is not ours, before any work is spent on it.
    pub fn open(path: PathBuf) -> Result<Self, ResultsError> {
        let mut claims = BTreeSet::new();
        let visit = Visit::begin(&path, &mut claims)?;
        let earlier_study = visit.record().and_then(record::Record::study);
        let test_use = visit.record().map(record::Record::test_use).unwrap_or_default();
        Ok(Self { path, claims, earlier_study, test_use })
    }

    /// The files that earlier runs made from each content. With them, a set of files that are made
    /// together can be named without being made.
    pub fn paths_by_content(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut paths = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, listed) in &self.claims {
            paths.entry(&*listed.content).or_default().insert(&**path);
        }
        paths
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Moves our files to `outdated/`, since they may no longer hold.
    pub fn set_aside(&self) -> Result<(), ResultsError> {
        self.visit(|visit| visit.vacate(&[]))
    }

    /// Makes `files` the current set, and `facts` the rest of `run.json`. Writes nothing if they are
    /// so already. A file of the user's that is in the way stays, and the others are still written.
    pub(super) fn replace(&self, files: &[ResultFile], facts: &Value) -> Result<(), ResultsError> {
        let replaced = self.visit(|visit| visit.replace(files, facts));
        store::sweep(&self.path, Duration::ZERO);
        replaced
    }

    /// After `files` were made the set: the earlier results that stay beside it, since they were edited.
    pub(super) fn left_behind(&self, files: &[ResultFile]) -> Vec<PathBuf> {
        let current = BTreeSet::from_iter(files.iter().map(|file| &*file.path).chain([RECORD]));
        let earlier = BTreeSet::from_iter(self.claims.iter().map(|(path, _)| &**path));
        earlier
            .difference(&current)
            .map(|path| self.path.join(path))
            .filter(|it| it.exists())
            .collect()
    }

    /// Adds files that are no whole set. If one has changed, the set that it was in is outdated.
    pub(super) fn add(&self, files: &[ResultFile]) -> Result<(), ResultsError> {
        self.visit(|visit| visit.add(files))
    }

    fn visit(
        &self,
        work: impl Fn(&mut Visit) -> Result<(), ResultsError>,
    ) -> Result<(), ResultsError> {
        const TRIES: u32 = 40;
        // They outlast a try, since the other run may not have seen them.
        let mut claims = BTreeSet::new();
        for tried in 1..=TRIES {
            match work(&mut Visit::begin(&self.path, &mut claims)?) {
                Err(ResultsError::Contended) => std::thread::sleep(pause() * tried * tried),
                result => return result,
            }
        }
        Err(ResultsError::Contended)
    }
}

/// Of random length, so that two runs do not keep cutting each other short.
fn pause() -> Duration {
    use std::hash::BuildHasher;
    Duration::from_micros(std::hash::RandomState::new().hash_one(()) % 10_000)
}

#[cfg(test)]
mod tests;
