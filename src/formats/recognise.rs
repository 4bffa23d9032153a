//! Telling a file's format from its first bytes.

use std::path::Path;

use super::content::Content;
use super::disk::Opened;
use super::raster::Raster;
use super::{Error, Fault, dicom, metaimage, nifti, nrrd};

/// A format that holds one array of voxels behind a header.
pub struct Format {
    /// Judges by the first [`HEAD`] bytes, inflated if the file is gzipped.
    pub recognises: fn(&[u8]) -> bool,
    pub raster: fn(&Path, &Opened) -> Result<Raster, Fault>,
}

const FORMATS: [Format; 3] = [nifti::FORMAT, nrrd::FORMAT, metaimage::FORMAT];
pub const HEAD: usize = 512;

pub const ZIP: &str = "a zip archive";
/// Files that are known but not read: their first bytes, and the name for the refusal.
const UNREAD: [(&[u8], &str); 4] = [
    (b"\x5c\x01\0\0", "Analyze 7.5"),
    (b"PK\x03\x04", ZIP),
    (b"\x89PNG", "PNG"),
    (b"version https://git-lfs", "a Git LFS pointer"),
];

/// Nothing for a folder or a DICOM file.
pub fn raster(path: &Path) -> Result<Option<Raster>, Error> {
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

pub fn has_magic(bytes: &[u8], offset: usize, magic: &[u8]) -> bool {
    bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic))
}
