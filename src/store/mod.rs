//! The content-addressed store: tables under the hash of their content, and small records that
//! lead from a key to such a hash. It takes no locks, so any number of runs may share it.

mod atomic;
mod fingerprint;
mod hash;
mod index;
pub mod parquet;
mod pieces;
mod upkeep;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

pub use atomic::{Durability, WriteError, rename, stage, sweep, write};
pub use fingerprint::{Fingerprint, Matters, Stamp, stamp_of};
pub use hash::{Digest, Hash, content_hash};
pub use upkeep::{Item, RemoveError, on_disk};

use crate::table::Table;

/// The only folder of the cache that this format touches.
const FOLDER: &str = "pleura-v1";
const SCRATCH: &str = "tmp";
/// No write takes this long, so an older temporary file was left by a kill.
const ABANDONED: Duration = Duration::from_secs(3600);
/// The attribute that holds a ledger's check.
const SEAL: &str = "seal";

pub struct Store {
    root: PathBuf,
    writable: bool,
    marked: OnceLock<()>,
    /// The keys of the fingerprints that were taken.
    stamps: Mutex<Vec<Hash>>,
    index: Option<index::Index>,
}

/// Picks columns by name.
pub type Wanted<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// A stored table that matched its hash when it was read.
pub struct Object {
    pub hash: Hash,
    pub table: Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Object,
    Record,
    /// A table under a key, which a newer one replaces.
    Ledger,
    /// Copies of many records, which a newer set replaces.
    Index,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Object, Self::Record, Self::Ledger, Self::Index];

    fn folder(self) -> &'static str {
        match self {
            Self::Object => "objects",
            Self::Record => "records",
            Self::Ledger => "studies",
            Self::Index => "indexes",
        }
    }
}

impl Store {
    pub fn open(cache: &Path) -> Self {
        let store = Self { writable: true, ..Self::read_only(cache) };
        store.sweep_older_than(ABANDONED);
        store
    }

    /// A store that drops every write.
    pub fn read_only(cache: &Path) -> Self {
        let (marked, stamps) = Default::default();
        let root = cache.join(FOLDER);
        Self { root, writable: false, marked, stamps, index: None }
    }

    /// Where a run that is spread over jobs keeps what is no entry, for as long as it lasts.
    pub fn jobs_folder(&self) -> PathBuf {
        self.root.join("jobs")
    }

    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// Writes even if the object is there, since that copy may be damaged.
    pub fn put(&self, table: &Table) -> Result<Hash, WriteError> {
        if !self.writable {
            return Ok(content_hash(table));
        }
        let (hash, parquet) = rayon::join(|| content_hash(table), || parquet::encode(table));
        self.write(Kind::Object, hash, &parquet)?;
        Ok(hash)
    }

    /// A damaged object is removed, even from a read-only store, so that the next run makes it again.
    pub fn get(&self, hash: Hash) -> Option<Object> {
        let read = self.read_object(hash);
        let is_useless = |cause: &io::Error| match cause.kind() {
            io::ErrorKind::NotFound => false,
            kind => kind == io::ErrorKind::InvalidData || self.writable,
        };
        if read.as_ref().is_err_and(is_useless) {
            // If this fails the run gives up after a few passes, and says why.
            let _ = std::fs::remove_file(self.path(Kind::Object, hash));
        }
        Some(Object { hash, table: read.inspect_err(|_| self.touch(Kind::Object, hash)).ok()? })
    }

    /// Some columns of an object, all of which is checked. If that fails, [`get`](Self::get) deals with it.
    pub fn get_columns(&self, hash: Hash, wanted: Wanted) -> Option<Table> {
        let file = std::fs::File::open(self.path(Kind::Object, hash)).ok()?;
        parquet::decode_some(file, wanted).filter(|read| read.1 == hash).map(|read| read.0)
    }

    fn read_object(&self, hash: Hash) -> io::Result<Table> {
        let table = parquet::decode(std::fs::read(self.path(Kind::Object, hash))?);
        table.filter(|table| content_hash(table) == hash).ok_or(io::ErrorKind::InvalidData.into())
    }

    /// The length of an object's file, if the store has it.
    pub fn length(&self, hash: Hash) -> Option<u64> {
        let answer = self.answer((Kind::Object, hash), || {
            let metadata = std::fs::metadata(self.path(Kind::Object, hash)).ok()?;
            metadata.is_file().then(|| index::of_length(metadata.len()))
        });
        Some(u64::from_le_bytes(*answer?.first_chunk()?))
    }

    pub fn remember(&self, key: Hash, value: Hash) -> Result<(), WriteError> {
        self.write(Kind::Record, key, &record(key, value))
    }

    pub fn recall(&self, key: Hash) -> Option<Hash> {
        self.answer((Kind::Record, key), || self.read_record(key).map(Hash::into)).map(Hash::from)
    }

    fn read_record(&self, key: Hash) -> Option<Hash> {
        use std::io::Read;
        let mut text = [0; RECORD_LENGTH];
        std::fs::File::open(self.path(Kind::Record, key)).ok()?.read_exact(&mut text).ok()?;
        let value = Hash::from_hex(&text[..HEX_LENGTH]).ok()?;
        (record(key, value) == text).then_some(value)
    }

    /// A record that holds a number in place of a hash.
    pub fn remember_number(&self, key: Hash, number: f64) -> Result<(), WriteError> {
        let mut bytes = [0; blake3::OUT_LEN];
        bytes[..8].copy_from_slice(&number.to_le_bytes());
        self.remember(key, Hash::from_bytes(bytes))
    }

    pub fn recall_number(&self, key: Hash) -> Option<f64> {
        Some(f64::from_le_bytes(*self.recall(key)?.as_bytes().first_chunk()?))
    }

    pub fn put_ledger(&self, key: Hash, table: Table) -> Result<(), WriteError> {
        let seal = seal(key, content_hash(&table));
        self.write(Kind::Ledger, key, &parquet::encode(&table.with_attribute(SEAL, seal)))
    }

    pub fn ledger(&self, key: Hash) -> Option<Table> {
        let mut table = parquet::decode(std::fs::read(self.path(Kind::Ledger, key)).ok()?)?;
        let stated = table.attributes.remove(SEAL)?;
        (stated == seal(key, content_hash(&table)).to_string()).then_some(table)
    }

    pub fn has_ledger(&self, key: Hash) -> bool {
        self.path(Kind::Ledger, key).is_file()
    }

    fn path(&self, kind: Kind, hash: Hash) -> PathBuf {
        let is_table = matches!(kind, Kind::Object | Kind::Ledger);
        let (hex, extension) = (hash.to_hex(), if is_table { ".parquet" } else { "" });
        self.root.join([kind.folder(), "/", &hex[..2], "/", &hex, extension].concat())
    }

    /// Entries are not synced: one that a power cut spoils fails its check and is made again.
    fn write(&self, kind: Kind, hash: Hash, bytes: &[u8]) -> Result<(), WriteError> {
        if !self.writable {
            return Ok(());
        }
        let scratch = self.root.join(SCRATCH);
        let write = |path: &Path, bytes| {
            atomic::write_by_way_of(&scratch, path, bytes, Durability::Rebuildable)
        };
        if self.marked.set(()).is_ok() {
            for (name, text) in MARKERS {
                let marker = self.root.join(name);
                if !marker.exists() {
                    write(&marker, text.as_bytes())?;
                }
            }
        }
        self.touch(kind, hash);
        write(&self.path(kind, hash), bytes)
    }
}

/// Tell git and backup tools to skip the cache.
const MARKERS: [(&str, &str); 2] =
    [(".gitignore", "*\n"), ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n")];

const HEX_LENGTH: usize = 2 * blake3::OUT_LEN;
const RECORD_LENGTH: usize = 2 * (HEX_LENGTH + 1);

/// A line for the value, and one for its seal.
fn record(key: Hash, value: Hash) -> Vec<u8> {
    [value.to_hex().as_bytes(), b"\n", seal(key, value).to_hex().as_bytes(), b"\n"].concat()
}

/// Ties a value to its key.
fn seal(key: Hash, value: Hash) -> Hash {
    Digest::of("record").hash(key).hash(value).finish()
}

#[cfg(test)]
mod tests;
