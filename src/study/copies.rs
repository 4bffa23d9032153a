//! Finds one scan under several ids.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::{Scope, Study};
use crate::cohort::Source;
use crate::formats::{self, Header};
use crate::spelling;
use crate::stages::Gives;
use crate::store::{Digest, Fingerprint, Hash, Store};

/// Cases that have one scan, but not one patient.
#[derive(Serialize)]
pub struct SameScan(Vec<Arc<str>>);

impl std::fmt::Display for SameScan {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "cases {} have the same scan, which could then be tested after it has trained: keep one of them, or give them the same value in a column `patient`",
            spelling::list(&self.0)
        )
    }
}

impl Study {
    /// The copies that could fall into different partitions or folds. With `remember`, the cache
    /// keeps what had to be read.
    pub fn same_scans(&self, scope: &Scope, remember: bool) -> Vec<SameScan> {
        let splits = self
            .stages_in(scope)
            .any(|stage| matches!(self.stages[stage.0].gives, Gives::Split(_)));
        let Some(images) = self.images(scope).filter(|_| splits) else { return Vec::new() };
        let store = self.indexed(if remember {
            Store::open(&self.cache)
        } else {
            Store::read_only(&self.cache)
        });
        let file = |row| self.locate(row, images).ok().flatten();
        // Only files that agree in their grid and size can be copies, and so few are hashed.
        // A lone file's header is as quick to read as to recall, and so is not kept.
        let header = |row, path: &Path| match formats::seems_alone(path) {
            true => crate::panics::catch(|| formats::read_header(path)).ok()?.ok(),
            false => self.cohort.header(row)?.ok().cloned(),
        };
        let outline = |row| {
            let path = file(row)?;
            let header = header(row, &path)?;
            header.identity.or_else(|| outline_of(&path, &header))
        };
        let identity = |row| {
            let path = file(row)?;
            header(row, &path)?.identity.or_else(|| content_of(&path, &store))
        };
        let hashed = |row| match self.cohort.source(row, images) {
            Ok(Source::File(path)) if formats::seems_alone(&path) => {
                Some((Fingerprint::recall(&path, &store)?.content, row))
            }
            _ => None,
        };
        let groups = match self.rows_in(scope).into_par_iter().map(hashed).collect() {
            Some(all) => self.shared(all),
            None => self.groups(self.groups(self.rows_in(scope), &outline).concat(), &identity),
        };
        let ids = |rows: Vec<usize>| {
            SameScan(rows.into_iter().map(|row| self.cohort.sheet.ids()[row].clone()).collect())
        };
        self.headers.save(&store);
        groups.into_iter().map(ids).collect()
    }

    fn groups(
        &self,
        rows: Vec<usize>,
        key: &(dyn Fn(usize) -> Option<Hash> + Sync),
    ) -> Vec<Vec<usize>> {
        self.shared(rows.into_par_iter().filter_map(|row| Some((key(row)?, row))).collect())
    }

    /// The rows with one key, wherever they are of several patients.
    fn shared(&self, keyed: Vec<(Hash, usize)>) -> Vec<Vec<usize>> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        keyed.into_iter().for_each(|(key, row)| groups.entry(key).or_default().push(row));
        let patient = |row: &usize| self.cohort.patient(*row);
        groups
            .into_values()
            .filter(|rows| rows.iter().any(|row| patient(row) != patient(&rows[0])))
            .collect()
    }
}

fn outline_of(path: &Path, header: &Header) -> Option<Hash> {
    let sizes =
        formats::files_of(path).ok()?.into_iter().map(|file| Some(file.metadata().ok()?.len()));
    let grid = serde_json::to_string(&header.grid).ok()?;
    Some(Digest::of("outline").text(&grid).number(sizes.sum::<Option<u64>>()?).finish())
}

fn content_of(path: &Path, store: &Store) -> Option<Hash> {
    let files = formats::files_of(path).ok()?;
    Some(Fingerprint::take(&files, formats::is_read(path), store).ok()?.content)
}
