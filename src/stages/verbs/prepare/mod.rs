//! `prepare`: changes to the scan before it is filtered or measured.

mod preparation;
mod step;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use preparation::Preparation;
use step::Step;

use super::Verb;
use super::filter::Images;
use crate::bounded::{Count, Positive};
use crate::image::resample::Interpolation;
use crate::image::{AIR, Orientation, Rounding};
use crate::stages::imaging::regions::Pick;
use crate::stages::{Convention, Gives, Link, Reference, Work};
use crate::yaml::Fault;

const VERSION: u32 = 4;

/// Changes the scan before it is filtered or measured, in the order of these keys. Regions follow it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prepare {
    /// Another `prepare` stage. Without one, the scan as it is.
    pub from: Option<Reference>,
    /// Flips and swaps the voxel axes to point this way, such as `LPS`. No value changes.
    pub orientation: Option<Orientation>,
    pub normalize: Option<Normalize>,
    pub fuse: Option<Fuse>,
    pub resample: Option<Resample>,
    pub crop: Option<Crop>,
    /// Rounds to whole numbers. Without this key, `pyradiomics` cuts off the fractions that
    /// resampling gives a file of integers, and `ibsi` keeps them.
    pub round: Option<bool>,
    pub smooth: Option<Smooth>,
    pub blank: Option<Blank>,
}

/// Gives the whole scan a mean of 0 and a standard deviation of `scale`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Normalize {
    pub scale: Positive,
    /// Values beyond this many standard deviations are set to it.
    pub outliers: Option<Positive>,
}

/// Averages thin slices into thick ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fuse {
    /// In millimetres.
    thickness: Positive,
    /// Measures each region only in the thick slice where it is largest.
    #[serde(default)]
    largest_slice: bool,
}

/// Puts the scan on a grid of another spacing.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resample {
    pub spacing: Spacing,
    /// Without this key, `linear` under `ibsi` and `cubic` under `pyradiomics`.
    pub interpolation: Option<Interpolation>,
}

/// In millimetres: one number for cubes, two within slices, or three. 0 keeps an axis as it is.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<f64>")]
pub struct Spacing([f64; 3]);

/// Cuts the scan down to the box of each region before it is filtered. `pyradiomics` does so
/// whenever it resamples.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Crop {
    /// The voxels kept around the box.
    pub margin: Count<0, 32767>,
}

/// Smooths with a Gaussian.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Smooth {
    /// In millimetres.
    sigma: Positive,
}

/// Hides from the filters all that lies outside some regions.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Blank {
    outside: Reference,
    /// What takes its place. Without this key, air (-1000).
    value: Option<i16>,
}

impl Default for Normalize {
    fn default() -> Self {
        Self { scale: Positive::new(1.0), outliers: None }
    }
}

impl Default for Crop {
    fn default() -> Self {
        Self { margin: Count::new(5) }
    }
}

impl TryFrom<Vec<f64>> for Spacing {
    type Error = &'static str;

    fn try_from(values: Vec<f64>) -> Result<Self, Self::Error> {
        match values[..] {
            _ if !values.iter().all(|value| (0.0..1e4).contains(value)) => {
                Err("a spacing is a number of millimetres, or 0 to keep an axis as it is")
            }
            [all] => Ok(Self([all; 3])),
            [x, y] => Ok(Self([x, y, 0.0])),
            [x, y, z] => Ok(Self([x, y, z])),
            _ => Err("give one spacing for cubes, two within slices, or three"),
        }
    }
}

impl Verb for Prepare {
    fn version(&self) -> u32 {
        VERSION
    }

    fn reads(&self) -> Vec<&Reference> {
        self.from.iter().chain(self.blank.iter().map(|blank| &blank.outside)).collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let mut preparation = self.after(Images::unfiltered(link, self.from.as_ref())?);
        if let Some(Blank { outside, value }) = &self.blank {
            let (outside, value) = (Pick::link(link, outside)?, value.unwrap_or(AIR));
            preparation.blank(outside, value);
        }
        Ok((Gives::Images(Images::of(preparation)), Work::None))
    }
}

impl Prepare {
    /// `earlier`, and then every step but `blank`, which needs a study.
    pub fn after(&self, mut earlier: Preparation) -> Preparation {
        let steps = &mut earlier.steps;
        steps.extend(self.orientation.map(Step::Orient));
        steps.extend(self.normalize.map(Step::Normalize));
        steps.extend(self.fuse.map(Step::Fuse));
        let mut crop = self.crop.map(|crop| crop.margin.get());
        let mut round = self.round == Some(true);
        if let Some(Resample { spacing: Spacing(spacing), interpolation }) = self.resample {
            let (usual, margin, rounding) = match earlier.convention {
                Convention::Ibsi => (Interpolation::Linear, None, None),
                Convention::Pyradiomics => {
                    let margin = crop.take().or(Some(Crop::default().margin.get()));
                    (Interpolation::Cubic, margin, Some(Rounding::TowardZero))
                }
            };
            let rounding = self.round.map_or(rounding, |round| round.then_some(Rounding::Nearest));
            let interpolation = interpolation.unwrap_or(usual);
            steps.push(Step::Resample { spacing, interpolation, margin, rounding, stored: None });
            round = false;
        }
        steps.extend(crop.map(|margin| Step::Crop { margin }));
        steps.extend(round.then_some(Step::Round));
        steps.extend(self.smooth.map(Step::Smooth));
        earlier
    }
}
