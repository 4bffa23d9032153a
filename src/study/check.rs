//! What is wrong with the cases' files, as far as their headers tell.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use super::{Scope, Study};
use crate::cohort::{SheetColumn, Source, is_missing};
use crate::engine::StageId;
use crate::formats::{self, Header};
use crate::stages::{CaseWork, MaskColumn, Repeat, Work, substitute};

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct CaseFault {
    pub case: Arc<str>,
    /// The column of the sheet that names the file.
    pub column: String,
    pub cause: String,
}

impl Study {
    /// Every fault of the scans and masks that the study reads. Decodes no voxel.
    pub fn faults(&self, scope: &Scope) -> Vec<CaseFault> {
        let Some(images) = self.images(scope) else { return Vec::new() };
        let masks = self.mask_columns(scope);
        let of_case = |row: usize| {
            let header = self.cohort.header(row).and_then(Result::ok);
            let scan = self
                .cohort
                .header(row)
                .and_then(Result::err)
                .map(|cause| (images, cause.to_owned()));
            let masks = masks
                .iter()
                .filter(|mask| is_read(mask, row))
                .filter_map(|mask| Some((mask.column, self.check_mask(mask, row, header).err()?)));
            IndexSet::<_>::from_iter(
                scan.into_iter()
                    .chain(masks)
                    .chain(self.in_repeats(scope, row, true))
                    .map(|(column, cause)| self.fault(row, column, cause)),
            )
        };
        self.rows_in(scope).into_par_iter().flat_map_iter(of_case).collect()
    }

    /// The faults that show without opening a file.
    pub fn absent_files(&self, scope: &Scope) -> Vec<CaseFault> {
        let (images, masks) = (self.images(scope), self.mask_columns(scope));
        let of_case = |row: usize| {
            let masks = masks.iter().filter(|mask| is_read(mask, row)).map(|mask| mask.column);
            let absent = |column| Some(self.fault(row, column, self.locate(row, column).err()?));
            let repeated = self.in_repeats(scope, row, false).into_iter();
            let repeated = repeated.map(|(column, cause)| self.fault(row, column, cause));
            IndexSet::<_>::from_iter(
                images.into_iter().chain(masks).filter_map(absent).chain(repeated),
            )
        };
        self.rows_in(scope).into_par_iter().flat_map_iter(of_case).collect()
    }

    /// The faults of a case's repeat scans and second masks. Without `open`, only absent files.
    fn in_repeats(&self, scope: &Scope, row: usize, open: bool) -> Vec<(&SheetColumn, String)> {
        let mut faults = Vec::new();
        for repeat in self.repeats(scope, row) {
            let other = |column| substitute(&repeat.instead, column);
            let Some(image) = self.cohort.images().map(other) else { continue };
            let header = self.locate(row, image).and_then(|path| {
                path.filter(|_| open).map(|path| self.headers.reader()(&path)).transpose()
            });
            faults.extend(header.as_ref().err().map(|cause| (image, cause.clone())));
            let header = header.ok().flatten();
            for mask in self.case_work(repeat.stages.iter().copied()).flat_map(|it| it.masks()) {
                let mask = MaskColumn {
                    column: other(mask.column),
                    corrections: mask.corrections.map(other),
                    ..mask
                };
                let fault =
                    is_read(&mask, row).then(|| self.check_mask(&mask, row, header.as_ref()).err());
                faults.extend(fault.flatten().map(|cause| (mask.column, cause)));
            }
        }
        faults
    }

    /// The column of scans, if this part of the study reads them or their headers.
    pub(super) fn images(&self, scope: &Scope) -> Option<&SheetColumn> {
        let imaging =
            self.stages_in(scope).any(|stage| matches!(self.stages[stage.0].work, Work::Cases(_)));
        self.cohort.images().filter(|_| imaging || self.cohort.names_headers())
    }

    /// Of the scan, the masks and the repeats that a run reads for the case in `row`.
    pub(super) fn file_columns(&self, scope: &Scope, row: usize) -> Vec<&SheetColumn> {
        let masks = self.mask_columns(scope).into_iter().filter(|mask| is_read(mask, row));
        let own = Vec::from_iter(self.cohort.images().into_iter().chain(masks.map(|it| it.column)));
        let repeated = self
            .repeats(scope, row)
            .flat_map(|it| own.iter().map(|own| substitute(&it.instead, own)));
        repeated.chain(own.iter().copied()).collect()
    }

    fn repeats(&self, scope: &Scope, row: usize) -> impl Iterator<Item = &Repeat> {
        let repeats = self.case_work(self.stages_in(scope)).flat_map(|work| work.repeats());
        repeats.filter(move |(repeat, wanted)| wanted[row] && repeat.has(row)).map(|it| it.0)
    }

    fn mask_columns(&self, scope: &Scope) -> Vec<MaskColumn<'_>> {
        self.case_work(self.stages_in(scope)).flat_map(|work| work.masks()).collect()
    }

    /// Of those `stages` that work case by case.
    pub(super) fn case_work(
        &self,
        stages: impl Iterator<Item = StageId>,
    ) -> impl Iterator<Item = &dyn CaseWork> {
        stages.filter_map(|stage| match &self.stages[stage.0].work {
            Work::Cases(work) => Some(&**work),
            _ => None,
        })
    }

    fn check_mask(
        &self,
        mask: &MaskColumn,
        row: usize,
        scan: Option<&Header>,
    ) -> Result<(), String> {
        let (Some(path), Some(scan)) = (self.locate(row, mask.column)?, scan) else {
            return Ok(());
        };
        let checked = crate::panics::catch(|| match mask.labels {
            Some(labels) => labels.check(&path, scan),
            None => formats::check_mask(&path, scan, &[]),
        });
        checked
            .map_err(|cause| format!("cannot read `{}`: {cause}", path.display()))?
            .map_err(|error| error.to_string())
    }

    /// The file that a cell names, which is there. Phantoms have none.
    pub(super) fn locate(
        &self,
        row: usize,
        column: &SheetColumn,
    ) -> Result<Option<PathBuf>, String> {
        let Source::File(path) = self.cohort.source(row, column)? else { return Ok(None) };
        if !path.exists() {
            formats::files_of(&path).map_err(|error| error.to_string())?;
        }
        Ok(Some(path))
    }

    fn fault(&self, row: usize, column: &SheetColumn, cause: String) -> CaseFault {
        CaseFault { case: self.cohort.sheet.ids()[row].clone(), column: column.name.clone(), cause }
    }
}

/// Whether a run would open this mask of the case in `row`.
fn is_read(mask: &MaskColumn, row: usize) -> bool {
    match mask.corrections {
        Some(corrections) => is_missing(corrections.cell(row)) == mask.labels.is_some(),
        None => true,
    }
}
