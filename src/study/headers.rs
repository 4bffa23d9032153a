//! Headers of scans, remembered in the cache for as long as their files are untouched.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::cohort::ReadHeader;
use crate::formats::{self, Header};
use crate::panics::lock;
use crate::store::{Digest, Hash, Store, stamp_of};
use crate::table::Table;

const HEADER: &str = "header";

pub struct Headers {
    /// Loading a study writes nothing.
    store: Store,
    /// Those that were read from their files, by key.
    fresh: Mutex<Vec<(Hash, Table)>>,
    asked: Mutex<Vec<Hash>>,
}

impl Headers {
    pub fn new(cache: &Path) -> Arc<Self> {
        Arc::new(Self {
            store: Store::read_only(cache),
            fresh: Mutex::default(),
            asked: Mutex::default(),
        })
    }

    pub fn reader(self: &Arc<Self>) -> ReadHeader {
        let headers = self.clone();
        Arc::new(move |path| headers.read(path))
    }

    /// Losing a record only costs reading that header again.
    pub fn save(&self, store: &Store) {
        for (key, table) in lock(&self.fresh).drain(..) {
            let _ = store.put(&table).and_then(|hash| store.remember(key, hash));
        }
    }

    /// Of every header that was asked for.
    pub fn keys(&self) -> Vec<Hash> {
        lock(&self.asked).clone()
    }

    fn read(&self, path: &Path) -> Result<Header, String> {
        let alone = formats::seems_alone(path).then(|| key(path, &[path.to_owned()]));
        let known = alone.flatten().and_then(|key| Some((key, self.recall(key)?)));
        let (key, known) = match known {
            Some((key, header)) => (Some(key), Some(header)),
            None => {
                let key = formats::files_of(path).ok().and_then(|files| key(path, &files));
                (key, key.and_then(|key| self.recall(key)))
            }
        };
        lock(&self.asked).extend(key);
        if let Some(header) = known {
            return Ok(header);
        }
        let header = crate::panics::catch(|| formats::read_header(path))
            .map_err(|cause| format!("cannot read `{}`: {cause}", path.display()))?
            .map_err(|error| error.to_string())?;
        if let (Some(key), Ok(json)) = (key, serde_json::to_string(&header)) {
            let table = Table::default().with_values(HEADER, [json]);
            lock(&self.fresh).push((key, table));
        }
        Ok(header)
    }

    fn recall(&self, key: Hash) -> Option<Header> {
        let table = self.store.get(self.store.recall(key)?)?.table;
        serde_json::from_str(table.texts(HEADER).ok()?.first()?).ok()
    }
}

/// The files' stamp stands for their content, since hashing them costs more than reading a header.
/// Any write moves it, so a record that was made while a file changed is never found.
fn key(path: &Path, files: &[PathBuf]) -> Option<Hash> {
    let stamp = stamp_of(files).ok()??;
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    Some(Digest::of(HEADER).text(env!("CARGO_PKG_VERSION")).bytes(name).hash(stamp).finish())
}
