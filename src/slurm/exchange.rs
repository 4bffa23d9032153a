//! The folder in the cache through which a driver and its workers talk.
//!
//! The driver writes an order for each array. Each worker appends to a journal of its own, so what it
//! did is known even if it is killed. A failure's cause may quote a path with a patient's name, so the
//! folder is private, and journals are removed as soon as their wave is over.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::system;
use crate::engine::Cost;
use crate::store::{self, Digest, Durability, Hash, WriteError};
use crate::study::Unit;

const ORDER: &str = "order";
const JOURNAL: &str = "journal";
const LOG: &str = "log";

#[derive(Serialize, Deserialize)]
pub struct Order {
    /// Of the driver's program, study and sheet.
    pub edition: Hash,
    pub memory: u64,
    /// The tickets of the tasks that have failed.
    pub failed: Vec<Hash>,
    /// One for each job of the array.
    pub shares: Vec<Vec<Unit>>,
}

impl Order {
    pub fn read(path: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }
}

/// A line of a journal.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Computed(Hash),
    Finished(Unit),
    Ended(Ending),
    /// What kept the worker from the case in this row, or else from all its work.
    Hindered(Option<usize>, String),
    /// The worker's edition is not the order's.
    Edited,
}

/// The last line of a worker that went through its share.
#[derive(Serialize, Deserialize)]
pub struct Ending {
    /// The id of its array, and its place in that.
    pub job: (String, usize),
    /// Tickets and causes.
    pub failures: Vec<(Hash, String)>,
    /// Of each stage.
    pub costs: Vec<Cost>,
}

pub fn journal_of(order: &Path, share: usize) -> PathBuf {
    order.with_added_extension(format!("{share}.{JOURNAL}"))
}

pub struct Exchange {
    folder: PathBuf,
    /// Starts the names of this edition's files. Those of others mean nothing here.
    prefix: String,
    /// How much of each journal has been read.
    read: HashMap<PathBuf, u64>,
}

impl Exchange {
    pub fn new(folder: PathBuf, edition: Hash) -> Self {
        Self { folder, prefix: edition.to_hex()[..16].to_owned(), read: HashMap::new() }
    }

    /// Returns the paths of the job script and of the order.
    pub fn post(&self, order: &Order) -> Result<[PathBuf; 2], WriteError> {
        let failed = |cause| WriteError { path: self.folder.clone(), cause };
        system::make_private_folder(&self.folder).map_err(failed)?;
        let json = serde_json::to_vec(order).expect("an order has no map");
        let moment = format!("{:?} {}", SystemTime::now(), std::process::id());
        let unique = Digest::of(ORDER).text(&moment).bytes(&json).seed();
        let name = format!("{}-{unique:016x}.{ORDER}", self.prefix);
        let [script, path] = ["job.sh", &name].map(|name| self.folder.join(name));
        store::write(&script, include_bytes!("job.sh"), Durability::Rebuildable)?;
        store::write(&path, &json, Durability::Synced)?;
        Ok([script, path])
    }

    /// Of the wave under way, whichever driver posted it.
    pub fn units(&self) -> Vec<Unit> {
        let orders = self.own(ORDER).into_iter().filter_map(|path| Order::read(&path).ok());
        orders.flat_map(|order| order.shares).flatten().collect()
    }

    /// What workers have written since the last call. A line that is lost costs only doing its work again.
    pub fn news(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for path in self.own(JOURNAL) {
            let Ok(mut file) = File::open(&path).map(BufReader::new) else { continue };
            let (read, mut line) = (self.read.entry(path).or_default(), Vec::new());
            let found = file.seek(SeekFrom::Start(*read)).is_ok();
            while found && file.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                *read += line.len() as u64;
                events.extend(serde_json::from_slice(&std::mem::take(&mut line)).ok());
            }
        }
        events
    }

    /// Leaves only the logs that say something.
    pub fn tidy(&mut self) {
        let logs = self.logs();
        // A file that stays goes with the next wave's.
        self.files().filter(|it| !logs.contains(it)).for_each(|it| _ = fs::remove_file(it));
        let _ = fs::remove_dir(&self.folder);
        self.read.retain(|path, _| path.exists());
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }

    /// Those that are not empty, with the newest last.
    pub fn logs(&self) -> Vec<PathBuf> {
        let dated = |path: PathBuf| {
            Some((path.metadata().ok().filter(|it| it.len() > 0)?.modified().ok()?, path))
        };
        let mut logs = Vec::from_iter(self.own(LOG).into_iter().filter_map(dated));
        logs.sort();
        logs.into_iter().map(|(_, path)| path).collect()
    }

    fn own(&self, kind: &str) -> Vec<PathBuf> {
        let is_own = |name: &str| name.starts_with(&self.prefix) && name.ends_with(kind);
        self.files()
            .filter(|it| it.file_name().and_then(|it| it.to_str()).is_some_and(is_own))
            .collect()
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_line_counts_once_and_only_when_it_is_whole() {
        let (cache, edition) = (tempfile::tempdir().unwrap(), blake3::hash(b"edition"));
        let mut exchange = Exchange::new(cache.path().join("jobs"), edition);
        let order = Order { edition, memory: 1, failed: Vec::new(), shares: Vec::new() };
        let [_, order] = exchange.post(&order).unwrap();
        let mut journal = File::create(journal_of(&order, 0)).unwrap();
        let counts = ["\"Edited\"\n\"Edi", "", "ted\"\n\0\0\n\"Edited\"\n"].map(|text| {
            journal.write_all(text.as_bytes()).unwrap();
            exchange.news().len()
        });
        assert_eq!(counts, [1, 0, 2]);
        assert!(Exchange::new(cache.path().join("jobs"), blake3::hash(b"other")).news().is_empty());
    }
}
