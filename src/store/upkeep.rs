//! The store as files: what it holds, whether each is whole, and their removal.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::{Hash, Kind, SCRATCH, Store, sweep};

/// A file that the store wrote.
#[derive(Clone, Debug)]
pub struct Item {
    pub kind: Kind,
    pub hash: Hash,
    /// On disk, where a small file takes a whole block.
    pub bytes: u64,
    pub written: SystemTime,
}

impl Store {
    pub fn exists(&self) -> bool {
        self.root.is_dir()
    }

    /// Removes temporary files.
    pub fn sweep_older_than(&self, age: Duration) {
        sweep(&self.root.join(SCRATCH), age);
    }

    /// Leaves out links, and every file whose name and place the store would not have given it.
    pub fn items(&self) -> Vec<Item> {
        let shards = Kind::ALL.into_iter().flat_map(|kind| {
            let folder = self.root.join(kind.folder());
            let shards = if folder.is_symlink() { Vec::new() } else { folders_in(&folder) };
            shards.into_iter().map(move |shard| (kind, shard))
        });
        let items = Vec::from_iter(shards).into_par_iter().flat_map_iter(|(kind, shard)| {
            entries(&shard).filter_map(move |entry| {
                let path = entry.path();
                let hash = Hash::from_hex(path.file_stem()?.as_encoded_bytes()).ok()?;
                let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
                let (bytes, written) = (on_disk(metadata.len()), metadata.modified().ok()?);
                (path == self.path(kind, hash)).then_some(Item { kind, hash, bytes, written })
            })
        });
        items.collect()
    }

    /// An item that has gone since it was listed is not damaged.
    pub fn is_damaged(&self, &Item { kind, hash, .. }: &Item) -> bool {
        let is_whole = match kind {
            Kind::Object => self.read_object(hash).is_ok(),
            Kind::Record => self.read_record(hash).is_some(),
            Kind::Index => self.read_index(hash).is_some(),
            Kind::Ledger => self.ledger(hash).is_some(),
        };
        !is_whole && self.path(kind, hash).exists()
    }

    pub fn remove(&self, item: &Item) -> Result<(), RemoveError> {
        let path = self.path(item.kind, item.hash);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(RemoveError { path, cause })
            }
            _ => Ok(()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot remove `{}`: {cause}", path.display())]
pub struct RemoveError {
    path: PathBuf,
    cause: io::Error,
}

/// The room that a file of this length takes on most file systems.
pub fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
    entries(folder).filter(is_folder).map(|entry| entry.path()).collect()
}
