//! Parallel work that may fail.

use rayon::prelude::*;

/// The values, or the first error by position, so that no message depends on the threads. All the
/// work is done either way.
pub fn in_order<T: Send, E: Send>(
    results: impl ParallelIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    results.collect::<Vec<_>>().into_iter().collect()
}
