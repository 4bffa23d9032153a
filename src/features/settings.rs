//! What to measure, and how. Both conventions read the same settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::families::{Part, Reads};
use super::layout::{DIRECTIONS, Direction, shells};
use super::{Aggregation, Error, Family, MOST_LEVELS, Resegment};
pub use crate::convention::Convention;

/// The farthest neighbours, in voxels. Their number grows with its cube.
pub const MOST_DISTANCE: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    pub convention: Convention,
    pub families: Vec<Family>,
    /// Single features, such as `glcm_Contrast`. A family with none listed gives all of its own.
    pub only: Vec<String>,
    pub binning: Binning,
    /// Where IBSI's bins of fixed width start in the original image. Without it, at the lower end
    /// of the re-segmentation range, or else at -1000.
    pub bin_start: Option<f64>,
    /// Without it, whole numbers in the original image and 1,000 bins in others.
    pub ivh_binning: Option<Binning>,
    /// IBSI's, in rising order.
    pub aggregations: Vec<Aggregation>,
    pub resegment: Resegment,
    /// PyRadiomics' `force2D`: no step is taken along this voxel axis. 0 is x and 2 is z, so it is
    /// 2 less `force2Ddimension`.
    pub flat_axis: Option<usize>,
    /// The Chebyshev distances of a voxel's neighbours. Runs and zones do not use them.
    pub distances: Vec<usize>,
    /// Merges the matrices of all directions, weighted by the lengths of their steps.
    pub weighting: Option<Norm>,
    /// Whether pairs of voxels are counted both ways.
    pub symmetric: bool,
    /// A neighbour is dependent if its level differs by no more than this: `gldm_a`.
    pub dependence_tolerance: usize,
    /// Added to the values before they are squared: `voxelArrayShift`.
    pub shift: f64,
}

/// How values become grey levels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Binning {
    Width(f64),
    Count(usize),
}

/// How the length of a step is measured.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Norm {
    Manhattan,
    Euclidean,
    Infinity,
    /// Every direction has the same weight.
    NoWeighting,
}

impl Norm {
    /// In millimetres.
    pub(super) fn length(self, step: Direction, spacing: [f64; 3]) -> Option<f64> {
        let [x, y, z] = [0, 1, 2].map(|axis| step[axis].abs() as f64 * spacing[axis]);
        match self {
            Self::Manhattan => Some(x + y + z),
            Self::Euclidean => Some(crate::image::vector::length([x, y, z])),
            Self::Infinity => Some(x.max(y).max(z)),
            Self::NoWeighting => None,
        }
    }
}

impl Settings {
    /// The defaults of a convention.
    pub fn new(convention: Convention) -> Self {
        Self {
            convention,
            families: Family::defaults(convention),
            only: Vec::new(),
            binning: Binning::Width(25.0),
            bin_start: None,
            ivh_binning: None,
            aggregations: vec![Aggregation::VolumeAveraged],
            resegment: Resegment::default(),
            flat_axis: None,
            distances: vec![1],
            weighting: None,
            symmetric: true,
            dependence_tolerance: 0,
            shift: 0.0,
        }
    }

    /// The family and name of each value, such as `glcm_Contrast`.
    pub fn features(&self) -> Vec<(Family, String)> {
        let picked =
            |&family: &Family| self.picked(family).into_iter().map(move |name| (family, name));
        self.families.iter().flat_map(picked).collect()
    }

    /// Every feature of a family, picked or not.
    pub fn names(&self, family: Family) -> Vec<String> {
        let names = family.feature_names();
        let at = |(_, suffix): (_, String)| {
            names.iter().map(move |name| format!("{}_{name}{suffix}", family.name()))
        };
        self.suffixes(family).into_iter().flat_map(at).collect()
    }

    pub(super) fn picked(&self, family: Family) -> Vec<String> {
        let mut names = self.names(family);
        if names.iter().any(|name| self.only.contains(name)) {
            names.retain(|name| self.only.contains(name));
        }
        names
    }

    /// The picked features of a family, as its kernel takes them.
    pub(super) fn parts(&self, family: Family) -> Vec<Part> {
        let (rows, picked) = (family.rows(), (!self.only.is_empty()).then(|| self.picked(family)));
        let part = |(aggregation, suffix): (_, String)| {
            let name = |name| format!("{}_{name}{suffix}", family.name());
            let wanted = rows
                .iter()
                .filter(|row| picked.as_ref().is_none_or(|picked| picked.contains(&name(row.1))));
            Part { aggregation, rows: wanted.map(|row| row.0).collect() }
        };
        self.suffixes(family).into_iter().map(part).filter(|part| !part.rows.is_empty()).collect()
    }

    fn suffixes(&self, family: Family) -> Vec<(Aggregation, String)> {
        let reads = family.declaration().reads;
        let named = self.convention == Convention::Ibsi
            && matches!(reads, Reads::Directions | Reads::Neighbours);
        let suffix = |each: Aggregation| {
            if named { each.suffix(reads == Reads::Directions) } else { String::new() }
        };
        let mut suffixes: Vec<_> =
            self.aggregations.iter().map(|&each| (each, suffix(each))).collect();
        suffixes.dedup_by(|next, kept| next.1 == kept.1);
        suffixes
    }

    /// The farthest that a step goes along any axis.
    pub(super) fn reach(&self) -> usize {
        self.distances.iter().copied().max().unwrap_or(1)
    }

    /// The steps between the two voxels of a pair.
    pub(super) fn pair_steps(&self) -> Vec<Direction> {
        match self.convention {
            Convention::Ibsi => {
                DIRECTIONS.map(|step| step.map(|part| part * self.reach() as isize)).into()
            }
            Convention::Pyradiomics => shells(&self.distances),
        }
    }

    /// The steps to one of each opposite pair of a voxel's neighbours.
    pub(super) fn neighbour_steps(&self) -> Vec<Direction> {
        match self.convention {
            Convention::Ibsi => shells(&Vec::from_iter(1..=self.reach())),
            Convention::Pyradiomics => shells(&self.distances),
        }
    }

    /// Refuses settings that are out of range or do not go together.
    pub fn check(&self) -> Result<(), Error> {
        self.check_ranges()?;
        self.check_convention()
    }

    fn check_ranges(&self) -> Result<(), Error> {
        for binning in self.ivh_binning.into_iter().chain([self.binning]) {
            match binning {
                Binning::Width(value) if value > 0.0 && value.is_finite() => {}
                Binning::Width(value) => {
                    return Err(Error::NotPositive { name: "bin width", value });
                }
                Binning::Count(count) => need(
                    (1..=MOST_LEVELS).contains(&count),
                    &format!("the number of bins must be from 1 to {MOST_LEVELS}"),
                )?,
            }
        }
        need(
            !self.distances.is_empty()
                && self.distances.iter().all(|distance| (1..=MOST_DISTANCE).contains(distance)),
            &format!("list at least one distance, each from 1 to {MOST_DISTANCE}"),
        )?;
        need(
            (1..self.distances.len()).all(|at| !self.distances[..at].contains(&self.distances[at])),
            "a distance is listed twice",
        )?;
        need(
            self.resegment.limits().all(|[low, high]| low <= high),
            "the lower limit of a re-segmentation must not be above the upper",
        )?;
        need(self.flat_axis.is_none_or(|axis| axis < 3), "an image has only the axes 0, 1 and 2")?;
        need(
            self.shift.is_finite() && self.bin_start.is_none_or(f64::is_finite),
            "a shift or the start of the bins must be finite",
        )?;
        need(
            !self.aggregations.is_empty() && self.aggregations.is_sorted(),
            "list at least one aggregation, in order",
        )
    }

    /// Refuses what only the other convention has.
    fn check_convention(&self) -> Result<(), Error> {
        let own = self.convention;
        let name = if own == Convention::Ibsi { "ibsi" } else { "pyradiomics" };
        if let Some(family) = self.families.iter().find(|family| !family.belongs_to(own)) {
            let known = Family::ALL.into_iter().filter(|family| family.belongs_to(own));
            let known = crate::spelling::list(known.map(Family::name));
            let family = family.name();
            let cause =
                format!("the `{name}` convention has no family `{family}`, but has {known}");
            return Err(Error::Settings(cause));
        }
        let foreign = match own {
            Convention::Ibsi => [
                (
                    self.flat_axis.is_some() || self.weighting.is_some(),
                    "`force_2d` or `weighting`; use `aggregation`",
                ),
                (!self.symmetric || self.shift != 0.0, "`symmetric` or `shift`"),
                (self.distances.len() > 1, "list of several `distances`; use a stage for each"),
            ],
            Convention::Pyradiomics => [
                (
                    self.aggregations != Self::new(own).aggregations,
                    "`aggregation`; use `force_2d` or `weighting`",
                ),
                (
                    self.bin_start.is_some(),
                    "`bin_start`; its bins start at multiples of their width",
                ),
                (self.ivh_binning.is_some(), "intensity-volume histogram"),
            ],
        };
        foreign.into_iter().try_for_each(|(used, what)| {
            need(!used, &format!("the `{name}` convention has no {what}"))
        })
    }
}

fn need(holds: bool, cause: &str) -> Result<(), Error> {
    holds.then_some(()).ok_or_else(|| Error::Settings(cause.to_owned()))
}
