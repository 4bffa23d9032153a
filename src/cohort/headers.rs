//! Fields of the scans' headers, as columns that are read when a study first names one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use rayon::prelude::*;

use super::{SheetColumn, key};
use crate::formats::Header;

type Field = (&'static str, fn(&Header) -> Option<String>);

const FIELDS: [Field; 9] = [
    ("header.slice_thickness", |header| Some(slice_thickness(header).to_string())),
    ("header.slice_spacing", |header| Some(rounded(slice_spacing(header)).to_string())),
    ("header.pixel_spacing", |header| {
        let in_plane = [1, 2].map(|step| header.grid.spacing[(slice_axis(header) + step) % 3]);
        Some(rounded(in_plane[0].max(in_plane[1])).to_string())
    }),
    ("header.slices", |header| Some(header.grid.size[slice_axis(header)].to_string())),
    ("header.kernel", |header| header.kernel.clone()),
    ("header.manufacturer", |header| header.manufacturer.clone()),
    ("header.model", |header| header.model.clone()),
    ("header.kvp", |header| Some(header.kvp?.to_string())),
    ("header.contrast", |header| Some(header.contrast?.to_string())),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    FIELDS.iter().map(|(name, _)| *name)
}

/// Whether a name or a pattern is meant for the fields.
pub fn is_field(name: &str) -> bool {
    key(name).starts_with("header.")
}

/// To a tenth of a micrometre, so that a spacing of 1.4999999 is not below 1.5.
fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// In millimetres. Where none is recorded, the distance between slices stands for it.
pub fn slice_thickness(header: &Header) -> f64 {
    rounded(header.slice_thickness.unwrap_or_else(|| slice_spacing(header)))
}

fn slice_spacing(header: &Header) -> f64 {
    header.grid.spacing[slice_axis(header)]
}

/// The axis across which pixels are square, or else that from foot to head. A file's order of axes
/// does not count.
fn slice_axis(Header { grid, .. }: &Header) -> usize {
    let merit = |axis: usize| {
        let [a, b] = [1, 2].map(|step| grid.spacing[(axis + step) % 3]);
        f64::from((a - b).abs() < 1e-4) * 2.0 + grid.axes[axis][2].abs()
    };
    (0..3).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(2)
}

/// Boxed, since most runs read no header.
type Found = Result<Box<Header>, String>;
pub type Read = Box<dyn FnOnce() -> Found + Send>;

/// The header of each row's scan.
pub struct Headers {
    rows: Vec<Arc<LazyLock<Found, Read>>>,
    columns: OnceLock<Vec<SheetColumn>>,
    named: AtomicBool,
}

impl Headers {
    pub fn new(rows: impl Iterator<Item = Read>) -> Self {
        let rows = rows.map(|read| Arc::new(LazyLock::new(read))).collect();
        Self { rows, columns: OnceLock::new(), named: AtomicBool::new(false) }
    }

    pub fn keep(&mut self, rows: &[usize]) {
        self.rows = rows.iter().map(|&row| self.rows[row].clone()).collect();
        self.columns.take();
    }

    pub fn column(&self, name: &str) -> Option<&SheetColumn> {
        let at = names().position(|known| known == name)?;
        self.named.store(true, Ordering::Relaxed);
        let columns = self.columns.get_or_init(|| {
            let headers: Vec<_> =
                (0..self.rows.len()).into_par_iter().map(|row| self.of(row).ok()).collect();
            let column = |(name, field): &Field| {
                SheetColumn::new(
                    name,
                    headers.iter().map(|header| header.and_then(field).unwrap_or_default()),
                )
            };
            FIELDS.iter().map(column).collect()
        });
        Some(&columns[at])
    }

    pub fn of(&self, row: usize) -> Result<&Header, &str> {
        LazyLock::force(&self.rows[row]).as_deref().map_err(String::as_str)
    }

    pub fn are_named(&self) -> bool {
        self.named.load(Ordering::Relaxed)
    }

    /// Why a row's fields are blank, if any field was named.
    pub fn fault(&self, row: usize) -> Option<&str> {
        self.are_named().then(|| self.of(row).err())?
    }
}
