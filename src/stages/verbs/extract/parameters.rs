//! The keys of an `extract` stage, and the settings that they stand for.

use schemars::JsonSchema;
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::bounded::{Count, Positive};
use crate::features::{
    Aggregation, Binning, Family, MOST_DISTANCE, MOST_LEVELS, Norm, Resegment, Settings,
};
use crate::image::Orientation;
use crate::image::filter::Filter;
use crate::spelling;
use crate::stages::{Convention, Link, Reference};
use crate::yaml::{Fault, Located, Place};

/// The values of a filtered image have no fixed scale, so IBSI advises a number of bins for them.
const FILTERED_BINS: usize = 32;

type Bins = Count<1, MOST_LEVELS>;

/// Measures each image inside each region.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Extract {
    /// A `filter` or `prepare` stage. Without one, the scan as it is.
    pub(super) from: Option<Reference>,
    pub(super) regions: Located<Vec<Reference>>,
    /// Other regions, such as lesions. Gives the share of each region that each of them fills.
    #[serde(default)]
    pub(super) share_of: Vec<Reference>,
    /// Computes only these of its columns: names, or patterns with `*` and `?`.
    #[serde(default)]
    pub(super) columns: Vec<Located<String>>,
    /// Under `pyradiomics`, a scan that is stored in none of these orders is turned to the first.
    #[serde(default)]
    pub(super) voxel_order: Vec<Orientation>,
    /// A PyRadiomics parameter file, in place of all keys below.
    pub(super) params: Option<Located<String>>,
    /// Whole families. Without this key and `features`, those of the convention.
    families: Option<Located<Vec<Located<Family>>>>,
    /// Single features, such as `cm_contrast_3D_avg`, or patterns with `*` and `?`.
    features: Option<Located<Vec<Located<String>>>>,
    /// The width of a grey level, in the image's units. Without this key and `bin_count` it is 25,
    /// but `ibsi` gives filtered images 32 bins.
    bin_width: Option<Located<Positive>>,
    /// The number of grey levels between a region's least and greatest value.
    bin_count: Option<Located<Bins>>,
    /// Under `ibsi`, where bins of fixed width start in the unfiltered image. Without this key, at
    /// the `min` of `resegment`, or else at -1000.
    bin_start: Option<Located<f64>>,
    /// The bin width of the intensity-volume histogram.
    ivh_bin_width: Option<Located<Positive>>,
    /// The number of bins of the intensity-volume histogram.
    ivh_bin_count: Option<Located<Bins>>,
    resegment: Option<Located<Limits>>,
    /// Under `ibsi`, how textures are pooled over slices and directions. Without this key, `3D_avg`.
    aggregation: Option<Located<Vec<Aggregation>>>,
    /// How far a voxel's neighbours are, in voxels. Without this key, 1.
    distances: Option<Located<Vec<Count<1, MOST_DISTANCE>>>>,
    /// By how many levels a dependent neighbour may differ. Without this key, 0.
    dependence_tolerance: Option<Located<usize>>,
    /// Under `pyradiomics`, the voxel axis along which textures take no step.
    force_2d: Option<Located<Axis>>,
    /// Under `pyradiomics`, merges the directions of pairs and runs, weighted by this norm.
    weighting: Option<Located<Norm>>,
    /// Under `pyradiomics`, `false` counts pairs one way only.
    symmetric: Option<Located<bool>>,
    /// Under `pyradiomics`, added to the values in `Energy`, `TotalEnergy` and `RootMeanSquared`.
    shift: Option<Located<f64>>,
}

/// Leaves out voxels by their unfiltered value.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Limits {
    /// The least value that is kept.
    min: Option<f64>,
    /// The greatest value that is kept.
    max: Option<f64>,
    /// Then keeps the values within so many standard deviations of their mean.
    sigma: Option<Positive>,
    /// Whether shape is measured on the voxels that are kept, too.
    shape: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Axis {
    X,
    Y,
    Z,
}

impl Extract {
    /// The settings of each image.
    pub(super) fn settings(
        &self,
        link: &Link,
        filters: Vec<Filter>,
    ) -> Result<Vec<(Filter, Settings)>, Fault> {
        let (common, _) = self.read(link.convention)?;
        let unset = self.bin_width.is_none() && self.bin_count.is_none();
        let of_image = |filter| {
            let counted =
                unset && link.convention == Convention::Ibsi && filter != Filter::Original;
            let binning = if counted { Binning::Count(FILTERED_BINS) } else { common.binning };
            (filter, Settings { binning, ..common.clone() })
        };
        Ok(filters.into_iter().map(of_image).collect())
    }

    /// Refuses the keys that a parameter file replaces.
    pub(super) fn check_unset(&self, convention: Convention) -> Result<(), Fault> {
        match self.read(convention)?.1 {
            Some(place) => Err(place
                .fault("this cannot be set beside `params`")
                .hint("set it in the parameter file")),
            None => Ok(()),
        }
    }

    /// Also gives the place of a key that is set, if one is.
    fn read(&self, convention: Convention) -> Result<(Settings, Option<Place>), Fault> {
        for (count, width) in
            [(&self.bin_count, &self.bin_width), (&self.ivh_bin_count, &self.ivh_bin_width)]
        {
            if let (Some(count), Some(_)) = (count, width) {
                return Err(count.fault("give the bins a width or a count, not both"));
            }
        }
        if let (Some(start), Some(_)) = (&self.bin_start, &self.bin_count) {
            return Err(start.fault("a count of bins starts at the region's least value"));
        }
        let mut reading = Reading { settings: Settings::new(convention), set: None };
        reading.take(&self.bin_width, |to, width| to.binning = Binning::Width(width.get()))?;
        reading.take(&self.bin_count, |to, count| to.binning = Binning::Count(count.get()))?;
        reading.take(&self.bin_start, |to, &start| to.bin_start = Some(start))?;
        reading.take(&self.ivh_bin_width, |to, width| {
            to.ivh_binning = Some(Binning::Width(width.get()))
        })?;
        reading.take(&self.ivh_bin_count, |to, count| {
            to.ivh_binning = Some(Binning::Count(count.get()))
        })?;
        reading.take(&self.resegment, |to, &Limits { min, max, sigma, shape }| {
            let range = [min.unwrap_or(f64::NEG_INFINITY), max.unwrap_or(f64::INFINITY)];
            let sigma = sigma.map(|sigma| [-sigma.get(), sigma.get()]);
            to.resegment =
                Resegment { range: min.or(max).map(|_| range), relative: None, sigma, shape };
        })?;
        reading.take(&self.aggregation, |to, listed| {
            to.aggregations = sorted(listed.iter().copied())
        })?;
        reading.take(&self.distances, |to, listed| {
            to.distances = sorted(listed.iter().map(|each| each.get()))
        })?;
        reading.take(&self.dependence_tolerance, |to, &levels| to.dependence_tolerance = levels)?;
        reading.take(&self.force_2d, |to, &axis| to.flat_axis = Some(axis as usize))?;
        reading.take(&self.weighting, |to, &norm| to.weighting = Some(norm))?;
        reading.take(&self.symmetric, |to, &symmetric| to.symmetric = symmetric)?;
        reading.take(&self.shift, |to, &shift| to.shift = shift)?;
        self.pick(&mut reading)?;
        Ok((reading.settings, reading.set))
    }

    fn pick(&self, reading: &mut Reading) -> Result<(), Fault> {
        let places = [
            self.families.as_ref().map(|each| each.place),
            self.features.as_ref().map(|each| each.place),
        ];
        let Some(place) = places.into_iter().flatten().next() else { return Ok(()) };
        let settings = &mut reading.settings;
        settings.families.clear();
        for family in self.families.iter().flat_map(|listed| listed.iter()) {
            settings.families.push(family.value);
            settings.check().map_err(|cause| family.fault(cause))?;
        }
        let families =
            Family::ALL.into_iter().filter(|family| family.belongs_to(settings.convention));
        let known = Settings { families: families.collect(), ..settings.clone() }.features();
        let whole = settings.families.clone();
        for pattern in self.features.iter().flat_map(|listed| listed.iter()) {
            let matcher = WildMatch::new(pattern);
            let found: Vec<_> = known.iter().filter(|(_, name)| matcher.matches(name)).collect();
            if found.is_empty() {
                let mut names = known.iter().map(|(_, name)| name.as_str());
                let hint = match names.clone().find(|name| name.starts_with(pattern.as_str())) {
                    Some(name) => format!("did you mean `{name}`?"),
                    None => spelling::hint(pattern, &mut names),
                };
                return Err(pattern.fault(format!("there is no feature `{pattern}`")).hint(hint));
            }
            for (family, name) in found.into_iter().filter(|(family, _)| !whole.contains(family)) {
                settings.families.push(*family);
                settings.only.push(name.clone());
            }
        }
        settings.only = sorted(settings.only.drain(..));
        if settings.families.is_empty() && self.share_of.is_empty() {
            return Err(place.fault("name at least one family or feature"));
        }
        reading.set = Some(place);
        Ok(())
    }
}

/// Settings that are checked after each key, so that a fault lands on the key that caused it.
struct Reading {
    settings: Settings,
    set: Option<Place>,
}

impl Reading {
    fn take<T>(
        &mut self,
        key: &Option<Located<T>>,
        apply: fn(&mut Settings, &T),
    ) -> Result<(), Fault> {
        let Some(key) = key else { return Ok(()) };
        apply(&mut self.settings, key);
        self.set = Some(key.place);
        self.settings.check().map_err(|cause| key.fault(cause))
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
