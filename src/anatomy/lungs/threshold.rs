//! Lungs by a plain threshold, as some published studies define them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attached;
use crate::image::{Region, Scan};
use crate::with_volume;

/// How far in mm a threshold may move the border of a lung outward.
const LEEWAY: f64 = 2.0;

/// A density in HU that parts lung from the chest wall: from -900 to -150.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Threshold(f64);

impl TryFrom<f64> for Threshold {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let valid = (-900.0..=-150.0).contains(&value);
        valid
            .then_some(Self(value))
            .ok_or_else(|| format!("`{value}` must be from -900 to -150 HU"))
    }
}

impl Threshold {
    /// The voxels below the threshold, with no smoothing and nothing filled in. `lungs` only say
    /// which air is lung, and on which side.
    pub fn lungs(self, scan: &Scan, lungs: &[Region; 2]) -> [Region; 2] {
        let dark = with_volume!(scan, volume => Region::of(volume, |hu| is_below(hu, self.0)));
        let side = |lung: &Region, other: &Region| {
            attached(&lung.dilated(LEEWAY).without(other).intersection(&dark), lung)
        };
        let (right, left) =
            rayon::join(|| side(&lungs[0], &lungs[1]), || side(&lungs[1], &lungs[0]));
        let left = left.without(&right);
        [right, left]
    }
}

fn is_below(hu: impl Into<f64>, threshold: f64) -> bool {
    hu.into() < threshold
}
