//! The files that stand behind a path, whose content keys what is read from it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::recognise::{self, HEAD};
use super::{Error, dicom};

/// Every file whose bytes can affect what is read from `path`. Those of a folder are not opened.
///
/// A slice that chooses its series comes twice, so that each series of a folder has its own key.
pub fn files_of(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if fs::metadata(path).map_err(Error::at(path))?.is_dir() {
        return files_below(path);
    }
    let others = match recognise::raster(path) {
        Ok(Some(raster)) if raster.data_file != path => vec![raster.data_file],
        Ok(None) if dicom::is_one_slice(path) => files_beside(path)?,
        // The reader will say what is wrong.
        _ => Vec::new(),
    };
    Ok([path.to_owned()].into_iter().chain(others).collect())
}

/// Whether a name promises that [`files_of`] gives this file alone. A cache may then look for what
/// it knows of that one file before anything is opened.
pub fn seems_alone(path: &Path) -> bool {
    [".nii", ".nii.gz"]
        .iter()
        .any(|end| path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()))
}

/// Whether `path` is meant as a scan, sound or not.
pub fn is_scan(path: &Path) -> bool {
    path.exists() && !super::read_header(path).is_err_and(|error| error.may_be_a_sheet())
}

/// Tells those files of `path` that are read from the strays among DICOM files.
pub fn is_read(path: &Path) -> fn(&Path) -> io::Result<bool> {
    fn is_dicom(file: &Path) -> io::Result<bool> {
        let mut head = Vec::new();
        File::open(file)?.take(HEAD as u64).read_to_end(&mut head)?;
        Ok(dicom::is_dicom(&head))
    }
    let has_strays = path.is_dir() || (path.is_file() && is_dicom(path).unwrap_or(false));
    if has_strays { is_dicom } else { |_| Ok(true) }
}

/// The files directly in a folder, sorted, or else the one file.
pub fn files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    match fs::metadata(path).map_err(Error::at(path))?.is_dir() {
        true => Ok(entries(path)?.0),
        false => Ok(vec![path.to_owned()]),
    }
}

pub(super) fn files_beside(file: &Path) -> Result<Vec<PathBuf>, Error> {
    files_in(&file.with_file_name("."))
}

/// At any depth, sorted.
pub(super) fn files_below(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let (mut found, mut folders, mut seen) = (Vec::new(), vec![root.to_owned()], BTreeSet::new());
    while let Some(folder) = folders.pop() {
        // Links may lead in a circle.
        if seen.insert(folder.canonicalize().map_err(Error::at(&folder))?) {
            let (files, inner) = entries(&folder)?;
            found.extend(files);
            folders.extend(inner);
        }
    }
    found.sort();
    Ok(found)
}

/// The files and the folders, sorted. Hidden folders hold thumbnails, versions and rubbish.
fn entries(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(folder).map_err(Error::at(folder))? {
        let entry = entry.map_err(Error::at(folder))?;
        let (path, hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        let kind = match entry.file_type() {
            Ok(kind) if !kind.is_symlink() => kind,
            // A link that leads nowhere may be a lost slice, unless hidden like an editor's lock.
            _ if hidden && !path.exists() => continue,
            _ => fs::metadata(&path).map_err(Error::at(&path))?.file_type(),
        };
        if kind.is_file() {
            files.push(path);
        } else if kind.is_dir() && !hidden {
            folders.push(path);
        }
    }
    files.sort();
    folders.sort();
    Ok((files, folders))
}
