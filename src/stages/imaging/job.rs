//! What to measure in one image, and whether the order of its voxels matters to that.

use serde::Serialize;

use crate::features::{Family, Request, Settings};
use crate::image::filter::Filter;
use crate::image::{Bounds, Region};

/// What to measure in one image.
#[derive(Clone, Serialize)]
pub struct Job {
    pub filter: Filter,
    pub settings: Settings,
}

impl Job {
    /// A job for each image with its settings. Shape is measured once, along with the original.
    pub fn all(images: impl IntoIterator<Item = (Filter, Settings)>) -> Vec<Self> {
        let mut jobs: Vec<_> =
            images.into_iter().map(|(filter, settings)| Self { filter, settings }).collect();
        if !jobs.iter().any(|job| job.filter == Filter::Original)
            && let Some(first) = jobs.first()
        {
            let mut settings = first.settings.clone();
            settings.families.retain(|family| family.is_measured_once());
            jobs.insert(0, Self { filter: Filter::Original, settings });
        }
        for Self { filter, settings } in &mut jobs {
            settings
                .families
                .retain(|family| *filter == Filter::Original || !family.is_measured_once());
            settings.families.sort();
            settings.families.dedup();
        }
        jobs.retain(|job| !job.settings.families.is_empty());
        jobs
    }

    /// The family and column name of each value.
    pub fn columns(&self) -> Vec<(Family, String)> {
        let (image, features) = (self.filter.name(), self.settings.features().into_iter());
        features.map(|(family, name)| (family, format!("{image}_{name}"))).collect()
    }

    /// With only the columns that are `wanted`, if any is.
    pub fn keeping(&self, wanted: impl Fn(&str) -> bool) -> Option<Self> {
        let (image, mut kept) = (self.filter.name(), self.settings.features());
        kept.retain(|(_, name)| wanted(&format!("{image}_{name}")));
        let (mut families, only): (Vec<_>, Vec<_>) = kept.into_iter().unzip();
        families.dedup();
        let settings = Settings { families, only, ..self.settings.clone() };
        (!settings.only.is_empty()).then_some(Self { filter: self.filter, settings })
    }

    pub fn request<'a>(&'a self, regions: &'a [&'a Region], crop: Option<Bounds>) -> Request<'a> {
        Request { filter: self.filter, settings: &self.settings, regions, crop }
    }
}

/// PyRadiomics' wavelets and one-way pairs follow the voxel axes and their directions, and its 2D
/// measures the axes alone.
#[derive(Clone, Copy, PartialEq)]
pub struct OrderMatters {
    pub directed: bool,
    /// Those that it matters to, as messages call them.
    pub features: &'static str,
}

impl OrderMatters {
    pub fn to<'a>(jobs: impl Iterator<Item = &'a Job> + Clone) -> Option<Self> {
        let any = |holds: fn(&Job) -> bool| jobs.clone().any(holds);
        let (directed, features) = match () {
            () if any(|job| job.filter.depends_on_voxel_order()) => (true, "wavelet features"),
            () if any(|job| !job.settings.symmetric) => (true, "one-way pairs"),
            () if any(|job| {
                job.settings.flat_axis.is_some() || job.settings.families.contains(&Family::Shape2D)
            }) =>
            {
                (false, "2D features")
            }
            () if any(|job| job.settings.families.contains(&Family::Shape)) => {
                (false, "2D diameters")
            }
            () => return None,
        };
        Some(Self { directed, features })
    }

    /// Orders that agree in this give the same measurements.
    pub fn part_of(self, order: &str) -> String {
        match self.directed {
            true => order.to_owned(),
            false => order.replace('R', "L").replace('A', "P").replace('I', "S"),
        }
    }
}
