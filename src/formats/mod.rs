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
mod samples;

use std::path::Path;

use crate::image::{Mask, Scan};
use content::Content;
use disk::Opened;
pub use error::Error;
use error::Fault;
pub use files::{files_in, files_of, is_read, is_scan, seems_alone};
pub use header::Header;
pub use masks::{MaskFile, RegionError, Wanted, check_mask};
pub use nifti::encode_nifti;
pub use picture::encode_png;
use raster::Raster;

/// The most voxels in a scan or mask: 1024 x 1024 x 2048.
pub const MOST_VOXELS: usize = 1 << 31;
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

/// A format that holds one array of voxels behind a header.
struct Format {
    /// Judges by the first [`HEAD`] bytes, inflated if the file is gzipped.
    recognises: fn(&[u8]) -> bool,
    raster: fn(&Path, &Opened) -> Result<Raster, Fault>,
}

const FORMATS: [Format; 3] = [nifti::FORMAT, nrrd::FORMAT, metaimage::FORMAT];
const HEAD: usize = 512;

const ZIP: &str = "a zip archive";
/// Files that are known but not read: their first bytes, and the name for the refusal.
const UNREAD: [(&[u8], &str); 4] = [
    (b"\x5c\x01\0\0", "Analyze 7.5"),
    (b"PK\x03\x04", ZIP),
    (b"\x89PNG", "PNG"),
    (b"version https://git-lfs", "a Git LFS pointer"),
];

fn one_volume(path: &Path) -> Result<Option<Raster>, Error> {
    raster(path)?.map(Raster::single).transpose().map_err(Error::at(path))
}

/// Nothing for a folder or a DICOM file.
fn raster(path: &Path) -> Result<Option<Raster>, Error> {
    let attempt = || {
        if path.is_dir() {
            return Ok(None);
        }
        let file = Opened::new(path)?;
        if dicom::is_dicom(&file.head(HEAD)?) {
            return Ok(None);
        }
        let head = Content::of(&file)?.head(&file, HEAD)?;
        if let Some(format) = FORMATS.iter().find(|format| (format.recognises)(&head)) {
            return (format.raster)(path, &file)?.checked().map(Some);
        }
        let known = UNREAD.iter().find(|(magic, _)| head.starts_with(magic));
        Err(known.map_or(Fault::Unknown, |&(_, name)| Fault::Unread(name.into())))
    };
    attempt().map_err(Error::at(path))
}

fn has_magic(bytes: &[u8], offset: usize, magic: &[u8]) -> bool {
    bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic))
}

#[cfg(test)]
mod tests;
