//! One change to a scan, and what it does to regions.

use serde::Serialize;

use super::{Fuse, Normalize, Smooth};
use crate::anatomy::cuts::{Plane, largest_slice};
use crate::image::perturb::Perturbation;
use crate::image::resample::{Interpolation, Resampling};
use crate::image::{Bounds, Grid, Orientation, Region, Rounding, Scan};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Orient(Orientation),
    AirForPadding,
    Perturb(Perturbation),
    Normalize(Normalize),
    Fuse(Fuse),
    Resample {
        spacing: [f64; 3],
        interpolation: Interpolation,
        /// With a margin the grid is PyRadiomics', and without one IBSI's.
        margin: Option<usize>,
        rounding: Option<Rounding>,
        /// The range of the file's integer type, if the result must fit it. It follows from the file.
        #[serde(skip)]
        stored: Option<[f64; 2]>,
    },
    Crop {
        margin: usize,
    },
    Round,
    Smooth(Smooth),
    Blank {
        /// Counts the blanks of a preparation.
        number: usize,
        value: i16,
    },
}

/// A step, worked out for one grid.
pub struct Placed {
    step: Step,
    from: Grid,
    resampling: Option<Resampling>,
}

impl Step {
    /// Whether the new grid follows from the region that is measured.
    pub fn crops(&self) -> bool {
        matches!(self, Self::Crop { .. } | Self::Resample { margin: Some(_), .. })
    }

    /// Whether whole numbers stay whole, and so keep their file's type.
    pub fn keeps_type(&self) -> bool {
        !matches!(
            self,
            Self::Normalize(_)
                | Self::Fuse(_)
                | Self::Smooth(_)
                | Self::Resample { rounding: None, .. }
        )
    }

    /// `region` is the box to crop to. An empty region has none, and leaves one voxel.
    pub fn place(self, from: Grid, region: Option<Bounds>) -> Result<Placed, String> {
        let region = region.unwrap_or(Bounds { start: [0; 3], end: [1; 3] });
        let resampling = match self {
            Self::Fuse(Fuse { thickness, .. }) => Some(Resampling::fusing(&from, thickness.get())),
            Self::Smooth(Smooth { sigma }) => Some(Resampling::smoothing(&from, sigma.get())),
            Self::Crop { margin } => {
                Some(Resampling::cropping(&from, region.grown([margin; 3], &from)))
            }
            Self::Resample { spacing, interpolation, margin, .. } => {
                let resampling = match margin {
                    Some(margin) => {
                        Resampling::around(&from, region, margin, spacing, interpolation)
                    }
                    None => Resampling::centred(&from, spacing, interpolation),
                };
                Some(resampling.map_err(|cause| cause.to_string())?)
            }
            _ => None,
        };
        Ok(Placed { step: self, from, resampling })
    }
}

impl Placed {
    pub fn grid(&self) -> Grid {
        match (self.turn(), &self.resampling) {
            (Some(to), _) => self.from.reoriented(to),
            (_, Some(resampling)) => *resampling.grid(),
            _ => self.from,
        }
    }

    /// The region on the new grid, unless it stays as it is.
    pub fn region(&self, region: &Region) -> Option<Region> {
        if let Step::Perturb(perturbation) = self.step {
            return Some(perturbation.region(region));
        }
        let resampled = || self.resampling.as_ref().map(|resampling| resampling.region(region));
        self.turn().map(|to| region.reoriented(to)).or_else(resampled)
    }

    /// As `region`, for one that is to be measured.
    pub fn measured(&self, region: &Region) -> Option<Region> {
        let moved = self.region(region)?;
        Some(match self.step {
            Step::Fuse(Fuse { largest_slice: true, .. }) => largest_slice(&moved, Plane::Axial),
            _ => moved,
        })
    }

    /// The note on a region that lost by this step.
    pub fn loss(&self, before: &Region, after: &Region) -> Option<String> {
        let is_emptied = after.is_empty() && !before.is_empty();
        match self.step {
            Step::Perturb(_) if is_emptied => {
                Some("the perturbation emptied the region".to_owned())
            }
            Step::Perturb(it) if it.cuts_off(before) => {
                Some("the perturbation moved a part of the region out of the scan".to_owned())
            }
            _ => is_emptied.then(|| self.emptied()),
        }
    }

    fn emptied(&self) -> String {
        let key = if matches!(self.step, Step::Fuse(_)) { "fuse" } else { "resample" };
        let [x, y, z] = self.grid().spacing.map(|spacing| spacing as f32);
        format!(
            "the `{key}` step emptied the region, which is too small for voxels of {x} x {y} x {z} mm"
        )
    }

    /// The voxels that are read to compute those of `window`.
    pub fn source(&self, window: Bounds) -> Bounds {
        match (self.step, &self.resampling) {
            (_, Some(resampling)) => resampling.source(window),
            (Step::Perturb(perturbation), _) => perturbation.source(&self.from, window),
            (Step::Round | Step::Blank { .. }, _) => window,
            _ => Bounds::of(&self.from),
        }
    }

    /// The new scan within `window`, unless it stays as it is. `kept` has the region of each blank.
    pub fn scan(
        &self,
        scan: &Scan,
        window: Bounds,
        kept: &[Region],
    ) -> Result<Option<Scan>, String> {
        let whole = matches!(scan, Scan::I16(_));
        let resampled =
            |rounding| self.resampling.as_ref().map(|each| each.scan(scan, window, rounding));
        Ok(match self.step {
            Step::Orient(_) => self.turn().map(|to| scan.reoriented(to)),
            Step::AirForPadding => scan.without_padding(window),
            Step::Perturb(perturbation) => perturbation.scan(scan, window),
            Step::Normalize(Normalize { scale, outliers }) => {
                let limit = outliers.map_or(f64::INFINITY, |limit| limit.get());
                let normal = scan.normalized(window, limit, scale.get());
                Some(normal.ok_or("the scan has a single value, so it cannot be normalised")?)
            }
            Step::Fuse(_) | Step::Smooth(_) => resampled(None),
            Step::Resample { rounding, stored: Some(range), .. } => {
                resampled(rounding).map(|scan| scan.clamped(range))
            }
            Step::Resample { rounding, .. } => {
                resampled(rounding.filter(|&rounding| whole || rounding == Rounding::Nearest))
            }
            Step::Crop { .. } => resampled(whole.then_some(Rounding::Nearest)),
            Step::Round => (!whole).then(|| scan.rounded(window)),
            Step::Blank { number, value } => Some(scan.blanked(window, &kept[number], value)),
        })
    }

    fn turn(&self) -> Option<Orientation> {
        match self.step {
            Step::Orient(to) if to != self.from.orientation() => Some(to),
            _ => None,
        }
    }
}
