//! Finding the one volume among the files of a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Fault;
use super::image::{Found, Image};
use crate::formats::files::{files_below, files_beside};
use crate::formats::{self, Error};
use crate::image::vector::dot;
use crate::parallel::in_order;

/// Images of one series whose normals have a smaller cosine (18 degrees) are separate views.
const SAME_VIEW: f64 = 0.95;
/// How many series a message lists.
const SHOWN: usize = 20;

/// Those of the only volume below a folder, of the series of a slice, or a file of many frames.
pub fn images(path: &Path) -> Result<Vec<Image>, Error> {
    let is_folder = path.is_dir();
    let files = match is_folder {
        true => files_below(path)?,
        false => match Found::at(path)? {
            Found::Image(image) if image.frames > 1 => return Ok(vec![*image]),
            Found::Image(_) => files_beside(path)?,
            Found::Other(name) => return Err(Error::new(path, Fault::NoScan(name))),
        },
    };
    let (mut series, mut others) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    for found in in_order(files.par_iter().map(|file| Found::at(file)))? {
        match found {
            Found::Image(image) => series.entry(image.series.clone()).or_default().push(*image),
            Found::Other(name) => drop(others.insert(name)),
        }
    }
    let is_chosen = |image: &Image| is_folder || image.path.file_name() == path.file_name();
    let views = series.into_values().flat_map(views).filter(|view| view.iter().any(is_chosen));
    let volume = only_volume(path, views.collect(), others).map_err(Error::at(path))?;
    match lost_slice(&files, &volume) {
        Some(file) => {
            Err(Error::new(file, formats::Fault::damaged("it is empty, but named like a slice")))
        }
        None => Ok(volume),
    }
}

/// A failed copy leaves an empty file. If that was the first or last slice, no gap would show it.
fn lost_slice<'a>(files: &'a [PathBuf], volume: &[Image]) -> Option<&'a PathBuf> {
    let slices = BTreeSet::from_iter(volume.iter().map(|image| &image.path));
    let without_digits =
        |path: &Path| path.to_string_lossy().replace(|it: char| it.is_ascii_digit(), "");
    let others = files.iter().filter(|file| !slices.contains(file));
    let mut empty = others.filter(|file| file.metadata().is_ok_and(|it| it.len() == 0));
    empty.find(|file| slices.iter().any(|slice| without_digits(slice) == without_digits(file)))
}

pub fn is_one_slice(path: &Path) -> bool {
    matches!(Found::at(path), Ok(Found::Image(image)) if image.frames == 1)
}

/// The only volume, or the only CT volume.
fn only_volume(
    root: &Path,
    views: Vec<Vec<Image>>,
    mut others: BTreeSet<&str>,
) -> Result<Vec<Image>, formats::Fault> {
    let (mut volumes, singles): (Vec<_>, Vec<_>) = views.into_iter().partition(|it| frames(it) > 1);
    prefer(&mut volumes, Image::is_ct);
    // Screen captures and dose reports have no place in the patient.
    prefer(&mut volumes, |image| image.normal.is_some());
    if volumes.len() > 1 {
        volumes
            .sort_by_key(|view| (view[0].series_number.map(|it| it as i64), view[0].path.clone()));
        let listed = Vec::from_iter(volumes.iter().take(SHOWN).map(|view| describe(root, view)));
        return Err(Fault::SeveralSeries(volumes.len(), listed.join("; ")).into());
    }
    others.extend(singles.first().map(|_| "a series of one image"));
    volumes.pop().ok_or_else(|| match Vec::from_iter(others).join(", ") {
        found if found.is_empty() => Fault::NoVolume(found).into(),
        found => Fault::NoVolume(format!(" (found: {found})")).into(),
    })
}

/// Splits off images in another plane, such as the reference picture of a reformatted series.
fn views(mut series: Vec<Image>) -> Vec<Vec<Image>> {
    // An image without an orientation joins the first view, to be reported rather than dropped.
    series.sort_by_key(|image| image.normal.is_none());
    let mut views: Vec<Vec<Image>> = Vec::new();
    for image in series {
        let fits = |view: &&mut Vec<Image>| match (view[0].normal, image.normal) {
            (Some(a), Some(b)) => dot(a, b).abs() >= SAME_VIEW,
            _ => true,
        };
        match views.iter_mut().filter(fits).max_by_key(|view| view.len()) {
            Some(view) => view.push(image),
            None => views.push(vec![image]),
        }
    }
    views
}

/// Keeps only the volumes with an image that passes, if there are any.
fn prefer(volumes: &mut Vec<Vec<Image>>, passes: impl Fn(&Image) -> bool) {
    if volumes.iter().flatten().any(&passes) {
        volumes.retain(|volume| volume.iter().any(&passes));
    }
}

fn frames(view: &[Image]) -> usize {
    view.iter().map(|image| image.frames).sum()
}

/// Uses no UID and no free text, either of which may identify the patient.
fn describe(root: &Path, view: &[Image]) -> String {
    let first = &view[0];
    let is_spread = view.iter().any(|image| image.path.parent() != first.path.parent());
    let parts = [
        first.series_number.map(|number| format!("number {number}")),
        first.modality.clone(),
        first.normal.and_then(unusual_plane).map(str::to_owned),
        Some(format!("{} slices", frames(view))),
        first.header.slice_thickness.map(|thickness| format!("{thickness} mm thick")),
        first.header.kernel.as_ref().map(|kernel| format!("kernel {kernel}")),
        Some(format!("with `{}`", first.path.strip_prefix(root).unwrap_or(&first.path).display())),
        is_spread.then(|| "but in several folders, so gather it in one first".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn unusual_plane(normal: [f64; 3]) -> Option<&'static str> {
    let across = (0..3).max_by(|&a, &b| normal[a].abs().total_cmp(&normal[b].abs()));
    ["sagittal", "coronal"].get(across?).copied()
}
