//! Parallel work that may fail, or that waits for a disk.

use rayon::prelude::*;

/// The values, or the first error by position, so that no message depends on the threads. All the
/// work is done either way.
pub fn in_order<T: Send, E: Send>(
    results: impl ParallelIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// For reading many small files that have left the system's cache, where a thread mostly waits.
pub fn with_many_readers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    const READERS: usize = 12;
    let pool = || rayon::ThreadPoolBuilder::new().num_threads(READERS).build().ok();
    match (rayon::current_num_threads() < READERS).then(pool).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
