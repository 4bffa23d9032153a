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

pub(super) use choice::is_one_slice;
pub(super) use drawn::Drawn;
pub(super) use fault::Fault;
pub(super) use object::is_dicom;
pub(super) use series::Series;

#[cfg(test)]
mod tests;
