//! Radiomic features of regions.
//!
//! The layers, each of which knows only those before it:
//! 1. `layout`, `samples`, `bins` and `levels` arrange a region's voxels, values and grey levels.
//! 2. `count` holds the tuned kernels, which turn grey levels into tables of exact counts.
//! 3. `measure` and `shape` hold the mathematics that no convention changes.
//! 4. `families` gives each feature its names and formula, `texture` pools their matrices, and
//!    `subject` runs them on one image in one region, as the `settings` say.
//! 5. `batch` shares the work of a scan's requests.

mod batch;
mod bins;
mod count;
mod families;
#[cfg(test)]
mod ibsi_tests;
mod layout;
mod levels;
mod measure;
mod resegment;
mod samples;
mod settings;
mod shape;
mod subject;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod texture;

pub use families::{Entry, Family};
pub use levels::MOST_LEVELS;
pub use resegment::Resegment;
pub use settings::{Binning, Convention, MOST_DISTANCE, Norm, Settings};
pub use texture::Aggregation;

use crate::image::filter::Filter;
use crate::image::{Bounds, Region, Scan};

/// Answers each request with the features of each of its regions. An answer depends neither on the
/// other requests, nor on the number of threads, nor on the processor's vector instructions.
pub fn extract(scan: &Scan, requests: &[Request]) -> Vec<Result<Vec<Features>, Failed>> {
    batch::extract(crate::simd::level(), scan, requests)
}

/// Some families of features, of one derived image, in some regions.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub filter: Filter,
    pub settings: &'a Settings,
    /// On the scan's grid.
    pub regions: &'a [&'a Region],
    /// The box of the set that the regions come from, unless that is empty.
    pub crop: Option<Bounds>,
}

/// The features of one region.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    /// In the order of [`Settings::features`]. NaN is a missing value.
    pub values: Vec<f64>,
    /// Why values are missing, or should be read with care.
    pub notes: Vec<String>,
}

/// Why a request has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct Failed<Cause = Error> {
    /// Which of the request's regions is at fault, if one is.
    pub region: Option<usize>,
    pub cause: Cause,
}

impl<Cause> From<Cause> for Failed<Cause> {
    fn from(cause: Cause) -> Self {
        Self { region: None, cause }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(
        "the region spans {levels} grey levels, and at most {most} are supported; use a wider bin"
    )]
    TooManyLevels { levels: f64, most: usize },
    #[error(
        "the region has values that are not finite; replace the NaN or infinite voxels of the \
         scan, which a filter spreads beyond their own place"
    )]
    NotFinite,
    #[error("the {name} is {value}, but must be a positive number")]
    NotPositive { name: &'static str, value: f64 },
    #[error("the region is not on the scan's grid, or not within the box of its set")]
    Misplaced,
    #[error("{0}")]
    Settings(String),
}
