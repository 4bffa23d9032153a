//! Scan and mask files. A file's format follows from its content, never from its name.

mod content;
mod dicom;
mod disk;
mod error;
mod fields;
mod files;
mod geometry;
mod header;
mod masks;
mod metaimage;
mod nifti;
mod nrrd;
mod pages;
mod picture;
mod raster;
mod recognise;
mod samples;

use std::path::Path;

use crate::image::{Mask, Scan};
pub use error::Error;
use error::Fault;
pub use files::{files_in, files_of, is_read, is_scan, seems_alone};
pub use header::Header;
pub use masks::{MaskFile, RegionError, Wanted, check_mask};
pub use nifti::encode_nifti;
pub use picture::encode_png;
use raster::Raster;

/// The most voxels in a scan or mask: 1024 x 1024 x 2048.
const MOST_VOXELS: usize = 1 << 31;
/// The most voxels along one axis, which is all that NIfTI-1 can write back.
const LONGEST_AXIS: usize = i16::MAX as usize;
/// The most volumes in the file of a mask.
const MOST_LAYERS: usize = 1024;

/// Reads a file that holds a volume, the DICOM series below a folder, or the series of a slice.
pub fn read_scan(path: &Path) -> Result<Scan, Error> {
    read_scan_and_header(path).map(|(scan, _)| scan)
}

pub fn read_scan_and_header(path: &Path) -> Result<(Scan, Header), Error> {
    let Some(raster) = one_volume(path)? else { return dicom::Series::find(path)?.scan() };
    Ok((raster.scan().map_err(Error::at(path))?, raster.grid.into()))
}

/// Decodes no voxel, and raises every fault of a scan that its headers can show.
pub fn read_header(path: &Path) -> Result<Header, Error> {
    match one_volume(path)? {
        Some(raster) => Ok(raster.grid.into()),
        None => Ok(dicom::Series::find(path)?.header),
    }
}

/// Reads a plain label map, on its own grid. [`MaskFile`] reads every kind of mask.
pub fn read_mask(path: &Path) -> Result<Mask, Error> {
    match one_volume(path)? {
        Some(raster) => Ok(raster.masks().map_err(Error::at(path))?.remove(0)),
        None => dicom::Series::find(path)?.mask(),
    }
}

/// The least and greatest value of an integer type, and nothing for floats.
pub type IntegerRange = Option<[f64; 2]>;

/// The type that ITK gives a rescaled DICOM series.
pub const WIDE_INTEGERS: IntegerRange = Some([i32::MIN as f64, i32::MAX as f64]);

/// Of the type that a scan is stored in. Rescaled NIfTI values count as floats.
pub fn integer_range(path: &Path) -> Result<IntegerRange, Error> {
    Ok(one_volume(path)?.map_or(WIDE_INTEGERS, |raster| raster.integer_range()))
}

fn one_volume(path: &Path) -> Result<Option<Raster>, Error> {
    recognise::raster(path)?.map(Raster::single).transpose().map_err(Error::at(path))
}

#[cfg(test)]
mod tests;
