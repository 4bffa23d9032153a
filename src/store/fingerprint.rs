//! Content hashes of input files, which are read again only when they may have changed.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::{Digest, Hash, Store};
use crate::panics::lock;

/// What a set of files held when it was looked at.
#[derive(Clone, Debug)]
pub struct Fingerprint {
    /// Depends on the files' bytes alone, not on their names or order.
    pub content: Hash,
    /// Absent for files written so recently that another write might not move their times.
    stamp: Option<Hash>,
    matters: Matters,
}

/// Whether a file is read at all. It is asked only when the files are hashed.
pub type Matters = fn(&Path) -> io::Result<bool>;

impl Fingerprint {
    pub fn take(files: &[PathBuf], matters: Matters, store: &Store) -> io::Result<Self> {
        let (before, settling) = look_at(files)?;
        store.note_stamp(before);
        if let Some(content) = store.recall(before) {
            return Ok(Self { content, stamp: Some(before), matters });
        }
        let is_settled = match settling {
            Settling::Over => true,
            Settling::Going => false,
            Settling::Unknown => was_seen_a_tick_ago(before, now(), store),
        };
        let content = content_of(files, matters)?;
        let stamp = (is_settled && look_at(files)?.0 == before).then_some(before);
        if let Some(stamp) = stamp {
            // Losing this record only costs hashing again.
            let _ = store.remember(stamp, content);
        }
        Ok(Self { content, stamp, matters })
    }

    /// Of a file that was hashed by itself, and has not been touched since. It is not opened.
    pub fn recall(file: &Path, store: &Store) -> Option<Self> {
        let stamp = look_at(&[file.to_owned()]).ok()?.0;
        let content = store.recall(stamp)?;
        store.note_stamp(stamp);
        Some(Self { content, stamp: Some(stamp), matters: |_| Ok(true) })
    }

    /// Whether `files` hold the same bytes now, so that what was just read is what was hashed.
    pub fn holds(&self, files: &[PathBuf]) -> io::Result<bool> {
        Ok(self.stamp.is_some() && Some(look_at(files)?.0) == self.stamp
            || content_of(files, self.matters)? == self.content)
    }
}

impl Store {
    fn note_stamp(&self, stamp: Hash) {
        lock(&self.stamps).push(stamp);
    }

    /// The keys of the records of the fingerprints that were taken since the last call.
    pub fn take_stamps(&self) -> Vec<Hash> {
        std::mem::take(&mut lock(&self.stamps))
    }
}

fn content_of(files: &[PathBuf], matters: Matters) -> io::Result<Hash> {
    // A file is not mapped, since one that is cut short meanwhile would kill the process.
    let hash = |path: &PathBuf| match matters(path)? {
        true => Ok(Some(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())),
        false => Ok(None),
    };
    let hashes: Vec<_> = files.par_iter().map(hash).collect::<io::Result<_>>()?;
    let mut hashes: Vec<Hash> = hashes.into_iter().flatten().collect();
    hashes.sort_by_key(|hash| *hash.as_bytes());
    Ok(Digest::of("files").hashes(&hashes).finish())
}

/// Changes whenever one of `files` is written or moved. Absent if one may have been written just now.
pub fn stamp_of(files: &[PathBuf]) -> io::Result<Option<Hash>> {
    look_at(files).map(|(stamp, settling)| (settling == Settling::Over).then_some(stamp))
}

/// The hash of the files' stamps, and how far that can be trusted.
fn look_at(files: &[PathBuf]) -> io::Result<(Hash, Settling)> {
    // A path only labels its stamp here, so the working folder need not be asked for each time.
    static START: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    let labelled = |file| (PathBuf::from_iter(START.join(file).components()), file);
    let mut files = Vec::from_iter(files.iter().map(labelled));
    files.sort();
    let (mut digest, mut settling, now) = (Digest::of("stamp"), Settling::Over, now());
    for (path, file) in files {
        let stamp = Stamp::of(&std::fs::metadata(file)?)?;
        digest.bytes(path.as_os_str().as_encoded_bytes()).number(stamp.length).number(stamp.inode);
        for time in [stamp.modified, stamp.changed] {
            digest.number(time.as_secs()).number(time.subsec_nanos().into());
        }
        settling = settling.max(stamp.settling(now));
    }
    Ok((digest.finish(), settling))
}

/// What a file system says of a file without opening it. The times count from 1970.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub length: u64,
    pub modified: Duration,
    /// Unlike `modified`, no program can set this back.
    pub changed: Duration,
    inode: u64,
}

/// The time in which a second write could leave a stamp as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Settling {
    Over,
    /// The clock that stamped the file is coarse, and may not agree with ours.
    Unknown,
    Going,
}

/// Longer than the step of a clock: FAT counts in twos of seconds, and Linux stamps files with a
/// clock that moves a few hundred times a second.
const COARSE_TICK: Duration = Duration::from_secs(3);
const FINE_TICK: Duration = Duration::from_millis(30);
/// A file server's clock may even be set to another time zone.
const MOST_DRIFT: Duration = Duration::from_secs(26 * 3600);

impl Stamp {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        let time = |seconds: i64, nanos: i64| Duration::new(seconds.unsigned_abs(), nanos as u32);
        let modified = time(metadata.mtime(), metadata.mtime_nsec());
        let changed = time(metadata.ctime(), metadata.ctime_nsec());
        Ok(Self { length: metadata.len(), modified, changed, inode: metadata.ino() })
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> io::Result<Self> {
        let [modified, changed] = [metadata.modified()?, metadata.created()?].map(since_1970);
        Ok(Self { length: metadata.len(), modified, changed, inode: 0 })
    }

    fn settling(&self, now: Duration) -> Settling {
        let times = [self.modified, self.changed];
        let is_coarse = |time: &Duration| time.subsec_nanos().is_multiple_of(10_000_000);
        let tick = |time| if is_coarse(time) { COARSE_TICK } else { FINE_TICK };
        if times.iter().any(|time| now.abs_diff(*time) < tick(time)) {
            return Settling::Going;
        }
        let may_be_now = times.iter().any(|&time| now.abs_diff(time) < MOST_DRIFT);
        if may_be_now && times.iter().all(is_coarse) { Settling::Unknown } else { Settling::Over }
    }
}

/// A stamp that has stood for a tick by our own clock has settled, whatever time it states.
fn was_seen_a_tick_ago(stamp: Hash, now: Duration, store: &Store) -> bool {
    let key = Digest::of("first seen").hash(stamp).finish();
    let first = store.recall_number(key);
    if first.is_none() {
        let _ = store.remember_number(key, now.as_secs_f64());
    }
    first.is_some_and(|first| now.as_secs_f64() - first >= COARSE_TICK.as_secs_f64())
}

fn now() -> Duration {
    since_1970(SystemTime::now())
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarse_clock_that_may_drift_is_trusted_only_after_a_tick_of_ours() {
        let at = |seconds: u64| Duration::from_secs(1_700_000_000 + seconds);
        let coarse = Stamp { length: 1, modified: at(0), changed: at(0), inode: 1 };
        let fine = Stamp { changed: at(0) + Duration::from_nanos(1234), ..coarse };
        assert_eq!(coarse.settling(at(2)), Settling::Going);
        assert_eq!(coarse.settling(at(3600)), Settling::Unknown);
        assert_eq!(coarse.settling(at(200_000)), Settling::Over);
        assert_eq!(fine.settling(at(3600)), Settling::Over);

        let folder = tempfile::tempdir().unwrap();
        let (store, stamp) = (Store::open(folder.path()), blake3::hash(b"stamp"));
        let seen = [3600, 3602, 3604].map(|time| was_seen_a_tick_ago(stamp, at(time), &store));
        assert_eq!(seen, [false, false, true]);
    }
}
