//! The scan and masks of one case: their hashes, and their voxels when a task needs them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::anatomy;
use crate::cohort::{Cohort, Drawing, SheetColumn, Source, is_missing};
use crate::engine::Failure;
use crate::formats::{self, Header, MaskFile};
use crate::image::{Mask, Region, Scan, Volume};
use crate::phantom::{self, Chest, Subject};
use crate::stages::verbs::replicate::substitute;
use crate::store::{Digest, Fingerprint, Hash, Matters, Store};

pub struct Volumes<'a> {
    cohort: &'a Cohort,
    row: usize,
    store: &'a Store,
    /// Each column is hashed once, so that all tasks of a case see the same file.
    found: Vec<(String, Result<Input<'a>, String>)>,
    /// During a repeat: the name of a column, and what takes its place.
    instead: Vec<(String, SheetColumn)>,
    scan: Option<Result<Loaded, Failure>>,
    lungs: Option<Result<Lungs, anatomy::Error>>,
}

type Loaded = (Arc<Scan>, Header);
type Lungs = Arc<[Region; 2]>;

#[derive(Clone)]
enum Input<'a> {
    File(PathBuf, Fingerprint),
    Phantom(&'a Subject, Drawing),
}

impl<'a> Volumes<'a> {
    pub fn new(cohort: &'a Cohort, row: usize, store: &'a Store) -> Self {
        Self { cohort, row, store, found: Vec::new(), instead: Vec::new(), scan: None, lungs: None }
    }

    /// From now on, reads these columns in place of the named ones.
    pub fn substitute(&mut self, instead: &[(String, SheetColumn)]) {
        let scans =
            |instead| self.cohort.images().map(|image| substitute(instead, image).name.clone());
        if scans(&self.instead) != scans(instead) {
            (self.scan, self.lungs) = (None, None);
        }
        self.instead = instead.to_vec();
    }

    pub fn is_blank(&self, column: &SheetColumn) -> bool {
        is_missing(substitute(&self.instead, column).cell(self.row))
    }

    pub fn hash(&mut self, column: &SheetColumn) -> Result<Hash, String> {
        Ok(match self.input(column)? {
            Input::File(_, fingerprint) => fingerprint.content,
            // Drawing is quick, so a phantom is identified by its recipe and never stored.
            Input::Phantom(subject, drawing) => {
                let recipe = serde_json::json!([phantom::VERSION, subject, format!("{drawing:?}")]);
                Digest::of("phantom").text(&recipe.to_string()).finish()
            }
        })
    }

    pub fn scan(&mut self, image: &SheetColumn) -> Result<Arc<Scan>, Failure> {
        Ok(self.scan_and_header(image)?.0)
    }

    pub fn scan_and_header(&mut self, image: &SheetColumn) -> Result<Loaded, Failure> {
        if self.scan.is_none() {
            self.scan =
                Some(self.input(image).map_err(Failure::new).and_then(|input| input.scan()));
        }
        self.scan.clone().expect("it was just loaded")
    }

    /// Of the scan, from its header. One that cannot be read has none.
    pub fn voxel_count(&mut self, image: &SheetColumn) -> usize {
        match self.input(image) {
            Ok(Input::File(path, _)) => {
                formats::read_header(&path).map_or(0, |it| it.grid.voxel_count())
            }
            Ok(Input::Phantom(subject, _)) => subject.scanner().grid().voxel_count(),
            Err(_) => 0,
        }
    }

    /// Frees the scan, which is read again when it is next needed.
    pub fn unload(&mut self) {
        self.scan = None;
    }

    /// Every file or folder that was hashed.
    pub fn into_files(self) -> Vec<(PathBuf, Fingerprint)> {
        let files = self.found.into_iter().filter_map(|(_, input)| match input {
            Ok(Input::File(path, fingerprint)) => Some((path, fingerprint)),
            _ => None,
        });
        files.collect()
    }

    /// The lungs are found once, for all the structures that start from them.
    pub fn scan_and_lungs(&mut self, image: &SheetColumn) -> Result<(Arc<Scan>, Lungs), Failure> {
        let scan = self.scan(image)?;
        let lungs = self.lungs.get_or_insert_with(|| anatomy::lungs(&scan).map(Arc::new)).clone();
        Ok((scan, lungs.map_err(|cause| self.blame(image, &cause))?))
    }

    /// A failure that names the scan or mask at fault.
    pub fn blame(&mut self, column: &SheetColumn, cause: &dyn std::fmt::Display) -> Failure {
        Failure::new(format!("{}: {cause}", self.describe(column)))
    }

    /// The content of a file or folder that the study names.
    pub fn hash_file(&self, path: &Path) -> Result<Hash, String> {
        Ok(self.fingerprint(path, formats::files_in(path), |_| Ok(true))?.content)
    }

    fn fingerprint(
        &self,
        path: &Path,
        files: Result<Vec<PathBuf>, formats::Error>,
        matters: Matters,
    ) -> Result<Fingerprint, String> {
        let files = files.map_err(|error| error.to_string())?;
        let fingerprint = Fingerprint::take(&files, matters, self.store);
        fingerprint.map_err(|cause| format!("cannot read `{}`: {cause}", path.display()))
    }

    /// Reads the scan meanwhile, since inflating a file keeps only one thread busy.
    pub fn header_and_mask(
        &mut self,
        image: &SheetColumn,
        mask: &SheetColumn,
    ) -> Result<(Header, MaskFile), Failure> {
        let mask = self.input(mask).map_err(Failure::new)?;
        let (scan, mask) = rayon::join(|| self.scan_and_header(image), || mask.mask());
        Ok((scan?.1, mask?))
    }

    pub fn integer_range(&mut self, image: &SheetColumn) -> Result<formats::IntegerRange, Failure> {
        match self.input(image).map_err(Failure::new)? {
            Input::File(path, fingerprint) => {
                read_unchanged(&path, &fingerprint, formats::integer_range)
            }
            Input::Phantom(..) => Ok(formats::WIDE_INTEGERS),
        }
    }

    /// The file that a column names, as messages call it.
    pub fn describe(&mut self, column: &SheetColumn) -> String {
        match self.input(column) {
            Ok(Input::File(path, _)) => format!("`{}`", path.display()),
            _ => format!("column `{}`", column.name),
        }
    }

    fn input(&mut self, column: &SheetColumn) -> Result<Input<'a>, String> {
        let column = substitute(&self.instead, column);
        if let Some((_, input)) = self.found.iter().find(|(name, _)| *name == column.name) {
            return input.clone();
        }
        let input = self.cohort.source(self.row, column).and_then(|source| match source {
            Source::Phantom(subject, drawing) => Ok(Input::Phantom(subject, drawing)),
            Source::File(path) => {
                let known =
                    formats::seems_alone(&path).then(|| Fingerprint::recall(&path, self.store));
                let take =
                    || self.fingerprint(&path, formats::files_of(&path), formats::is_read(&path));
                known.flatten().map_or_else(take, Ok).map(|found| Input::File(path, found))
            }
        });
        self.found.push((column.name.clone(), input.clone()));
        input
    }
}

impl Input<'_> {
    fn scan(&self) -> Result<Loaded, Failure> {
        let (scan, header) = match self {
            Self::File(path, found) => read_unchanged(path, found, formats::read_scan_and_header)?,
            Self::Phantom(subject, drawing) => {
                let scan = part(subject.draw(), *drawing);
                let header = Header::from(*scan.grid());
                (scan, header)
            }
        };
        Ok((Arc::new(scan), header))
    }

    fn mask(&self) -> Result<MaskFile, Failure> {
        match self {
            Self::File(path, fingerprint) => read_unchanged(path, fingerprint, MaskFile::read),
            Self::Phantom(..) => Ok(Mask::of(&self.scan()?.0)?.into()),
        }
    }
}

/// A file that changed after it was hashed would leave its results under another file's key.
fn read_unchanged<T>(
    path: &Path,
    fingerprint: &Fingerprint,
    read: impl FnOnce(&Path) -> Result<T, formats::Error>,
) -> Result<T, Failure> {
    let content = read(path);
    match fingerprint.holds(&formats::files_of(path)?) {
        Ok(true) => Ok(content?),
        _ => Err(Failure::new(format!(
            "`{}` changed while it was being read: run again",
            path.display()
        ))),
    }
}

fn part(chest: Chest, drawing: Drawing) -> Scan {
    let labels = match drawing {
        Drawing::Scan => return chest.scan,
        Drawing::Lungs => chest.lungs,
        Drawing::Lobes => chest.lobes,
        Drawing::Airways => chest.airways,
        Drawing::Lesions => chest.lesions,
    };
    Scan::I16(Volume::new(
        *labels.grid(),
        labels.values().iter().map(|&label| label.into()).collect(),
    ))
}
