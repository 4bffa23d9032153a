//! DICOM scans and masks. Nothing that identifies a patient leaves this module.

mod attributes;
mod bits;
mod choice;
mod codecs;
mod drawn;
mod fault;
mod fragments;
mod frame;
mod image;
mod object;
mod pixels;
mod segmentation;
mod series;
mod stack;
mod structures;
mod tilt;

use rayon::prelude::*;

pub(super) use choice::is_one_slice;
pub(super) use drawn::Drawn;
pub(super) use fault::Fault;
pub(super) use object::is_dicom;
pub(super) use series::Series;

/// The results, or the first error in order, so that a message does not depend on the threads.
fn in_order<T: Send, E: Send>(
    results: impl ParallelIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    results.collect::<Vec<_>>().into_iter().collect()
}

#[cfg(test)]
mod tests;
