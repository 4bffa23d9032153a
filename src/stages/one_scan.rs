//! `extract` on one scan, with no study and no cache.

use std::path::Path;

use super::imaging::job::Job;
use super::imaging::labels::{Expect, Labels};
use super::imaging::regions::Made;
use super::pyradiomics::Parameters;
use super::verbs::prepare::Preparation;
use crate::convention::Convention;
use crate::features::Settings;
use crate::formats::{self, MaskFile, Wanted};
use crate::image::filter::Filter;
use crate::table::Table;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The parameter file is wrong.
    #[error("{0}")]
    Parameters(String),
    #[error("{0}")]
    Scan(String),
}

impl From<formats::Error> for Error {
    fn from(error: formats::Error) -> Self {
        Self::Scan(error.to_string())
    }
}

/// The columns `feature` and `value`. `parameters` is a PyRadiomics parameter file, and without
/// one the features are the default ones of IBSI.
pub fn extract(
    image: &Path,
    mask: &Path,
    parameters: Option<&Path>,
    label: Option<Wanted>,
) -> Result<Table, Error> {
    let from_file = parameters.is_some();
    let parameters = parameters.map(Parameters::read).transpose().map_err(Error::Parameters)?;
    let (preparation, jobs, written, mut notes) = match parameters {
        Some(Parameters { prepare, jobs, label, notes }) => {
            (prepare.after(Preparation::of(Convention::Pyradiomics)), jobs, label, notes)
        }
        None => {
            let jobs = Job::all([(Filter::Original, Settings::new(Convention::Ibsi))]);
            (Preparation::of(Convention::Ibsi), jobs, None, Vec::new())
        }
    };
    let mask_name = format!("`{}`", mask.display());
    let (scan, mask) =
        rayon::join(|| formats::read_scan_and_header(image), || MaskFile::read(mask));
    let ((scan, header), mask) = (scan?, mask?);
    let preparation = preparation.for_file(|| formats::integer_range(image))?;
    let (mut label, first) = (label.or(written.map(Wanted::Value)), Wanted::Value(1.0));
    let found = if mask.has_names() { Vec::new() } else { mask.regions() };
    if from_file && label.is_none() && found.len() > 1 && found.iter().any(|(_, it)| *it == first) {
        notes.push(format!(
            "{mask_name} has several labels: label 1 was measured, as in PyRadiomics"
        ));
        label = Some(first);
    }
    let made = Labels::single(label).read(&mask, &header, Expect::Each);
    let Made { regions, notes: alignment, .. } =
        made.map_err(|cause| Error::Scan(format!("{mask_name}: {cause}")))?;
    notes.extend(header.notes.into_iter().chain(alignment));

    let (region, crop) = ([&regions[0]], regions[0].bounds());
    let requests: Vec<_> = jobs.iter().map(|job| job.request(&region, crop)).collect();
    let mut rows = Vec::new();
    for (job, measured) in jobs.iter().zip(preparation.extract(&scan, &[], &requests)) {
        let measured = measured
            .map_err(|cause| {
                Error::Scan(format!(
                    "`{}`, image `{}`: {cause}",
                    image.display(),
                    job.filter.name()
                ))
            })?
            .remove(0);
        notes.extend(measured.notes.iter().map(|note| format!("`{}`: {note}", job.filter.name())));
        rows.extend(job.columns().into_iter().zip(measured.values));
    }
    rows.sort_by_key(|((family, _), _)| !family.is_measured_once());
    let (names, values): (Vec<_>, Vec<_>) =
        rows.into_iter().map(|((_, name), value)| (name, value)).unzip();
    Ok(Table::default()
        .with_values("feature", names)
        .with_values("value", values)
        .with_notes(notes))
}
