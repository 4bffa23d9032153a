//! One image in one region, and running the families on it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::bins::Bins;
use super::count::Zones;
use super::families::Reads;
use super::layout::Layout;
use super::levels::Levels;
use super::measure::Guard;
use super::samples::Samples;
use super::{Binning, Convention, Error, Family, Features, Settings};
use crate::image::filter::{Response, Rows};
use crate::image::{AIR, Region};

#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub response: Response<'a>,
    /// Where it has values, unless that is everywhere.
    pub cover: Option<&'a Region>,
    pub original: bool,
}

/// A region's layouts. Re-segmentation may leave all but the first empty.
#[derive(Clone, Copy)]
pub struct Layouts<'a> {
    pub whole: &'a Layout<'a>,
    /// IBSI's morphological mask.
    pub outline: Option<&'a Layout<'a>>,
    /// IBSI's intensity mask.
    pub kept: Option<&'a Layout<'a>>,
}

pub struct Values<'a> {
    pub samples: Samples<'a>,
    /// The least and the greatest.
    pub range: (f64, f64),
}

/// All that a kernel may read. It runs only if what its family [`Reads`] is there.
pub struct Subject<'a> {
    pub settings: &'a Settings,
    pub image: Image<'a>,
    pub whole: &'a Layout<'a>,
    pub values: Option<Values<'a>>,
    pub levels: Option<Levels<'a>>,
    /// Within the slices, and in the volume.
    pub zones: [OnceLock<Zones>; 2],
    outline: Option<&'a Layout<'a>>,
    unsegmented: Option<Values<'a>>,
}

pub fn measure(settings: &Settings, image: Image, layouts: Layouts) -> Result<Features, Error> {
    let subject = Subject::new(settings, image, layouts)?;
    // Zones are labelled on one thread, so they start first and the other families fill the rest.
    let labels = |family: &Family| matches!(family, Family::Glszm | Family::Szm | Family::Dzm);
    let (first, others): (Vec<_>, Vec<_>) = settings.families.iter().copied().partition(labels);
    let tasks: Vec<_> = [&first[..]].into_iter().chain(others.chunks(1)).collect();
    let results = tasks
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(|families| families.iter().map(|&family| (family, subject.run(family))));
    let results: BTreeMap<_, _> = results.collect();

    let mut notes = Vec::new();
    if layouts.kept.is_none() {
        notes.push(
            "re-segmentation left no voxel, so the features of the values are missing".to_owned(),
        );
    }
    for (&family, values) in &results {
        let layout = if family.is_measured_once() { layouts.outline } else { layouts.kept };
        notes.extend(layout.and_then(|layout| note_undefined(settings, family, values, layout)));
    }
    if subject.levels.as_ref().is_some_and(Levels::is_flat) {
        let bins = match settings.binning {
            Binning::Width(width) => format!("at a bin width of {width}"),
            Binning::Count(count) => format!("in {count} bins"),
        };
        notes.push(format!(
            "the region has a single grey level {bins}, so texture features take their limit values"
        ));
    }
    let values = settings.families.iter().flat_map(|family| &results[family]).copied().collect();
    Ok(Features { values, notes })
}

pub fn of_empty_region(settings: &Settings) -> Features {
    let values = settings
        .families
        .iter()
        .flat_map(|&family| family.of_empty_region(&settings.parts(family)));
    let note = "the region is empty, so all but its volumes are missing";
    Features { values: values.collect(), notes: vec![note.to_owned()] }
}

pub fn missing(settings: &Settings, reason: impl Display) -> Features {
    let values = vec![f64::NAN; settings.features().len()];
    Features { values, notes: vec![format!("the features are missing, because {reason}")] }
}

impl<'a> Subject<'a> {
    fn new(settings: &'a Settings, image: Image<'a>, layouts: Layouts<'a>) -> Result<Self, Error> {
        let reads = |wanted: fn(Reads) -> bool| {
            settings.families.iter().any(|family| wanted(family.declaration().reads))
        };
        let load = |layout: &'a Layout| {
            let samples = Samples { layout, rows: image.response.rows(layout.region) };
            samples.range().map(|range| Values { samples, range })
        };
        let valued =
            layouts.kept.filter(|_| reads(|reads| !matches!(reads, Reads::Outline | Reads::Whole)));
        let mut subject = Self {
            settings,
            image,
            whole: layouts.whole,
            values: valued.map(load).transpose()?,
            levels: None,
            zones: Default::default(),
            outline: layouts.outline,
            unsegmented: reads(|reads| reads == Reads::Whole)
                .then(|| load(layouts.whole))
                .transpose()?,
        };
        if let Some(values) = &subject.values
            && reads(|reads| matches!(reads, Reads::Levels | Reads::Directions | Reads::Neighbours))
        {
            let neighbours = 2 * settings.neighbour_steps().len();
            subject.levels = Some(Levels::new(
                &values.samples,
                subject.bins(values),
                values.range.1,
                neighbours,
            )?);
        }
        Ok(subject)
    }

    fn bins(&self, Values { samples, range }: &Values) -> Bins {
        match (self.settings.convention, self.settings.binning) {
            (Convention::Pyradiomics, Binning::Width(width)) => Bins::at_multiples(range.0, width),
            (Convention::Pyradiomics, Binning::Count(count)) => {
                Bins::of_histogram(*range, count, matches!(samples.rows, Rows::F32(_)))
            }
            (Convention::Ibsi, Binning::Width(width)) if self.image.original => Bins::even(
                self.settings.bin_start.or(self.limits()[0]).unwrap_or(AIR.into()),
                width,
            ),
            (Convention::Ibsi, Binning::Width(width)) => Bins::even(range.0, width),
            (Convention::Ibsi, Binning::Count(count)) => Bins::dividing(*range, count),
        }
    }

    fn run(&self, family: Family) -> Vec<f64> {
        let (declaration, parts) = (family.declaration(), self.settings.parts(family));
        let present = match declaration.reads {
            Reads::Whole => true,
            Reads::Outline | Reads::OutlineAndValues => self.outline.is_some(),
            _ => self.values.is_some(),
        };
        if !present {
            return family.of_empty_region(&parts);
        }
        let values = (declaration.kernel)(self, &parts).into_iter();
        values.map(|value| if value.is_finite() { value } else { f64::NAN }).collect()
    }

    /// The ends of the re-segmentation range, which says nothing about a filtered image.
    pub fn limits(&self) -> [Option<f64>; 2] {
        let range = self.settings.resegment.range.filter(|_| self.image.original);
        [0, 1].map(|end| range.map(|range| range[end]).filter(|limit| limit.is_finite()))
    }

    pub fn guard(&self) -> Guard {
        match self.settings.convention {
            Convention::Ibsi => Guard(0.0),
            Convention::Pyradiomics => Guard(f64::EPSILON),
        }
    }

    pub fn outline(&self) -> &'a Layout<'a> {
        self.outline.expect("it holds the intensity mask")
    }

    pub fn values(&self) -> &Values<'a> {
        self.values.as_ref().expect("the family reads values")
    }

    pub fn levels(&self) -> &Levels<'a> {
        self.levels.as_ref().expect("the family reads levels")
    }

    pub fn unsegmented(&self) -> &Values<'a> {
        self.unsegmented.as_ref().expect("the family reads the whole region")
    }
}

fn note_undefined(
    settings: &Settings,
    family: Family,
    values: &[f64],
    layout: &Layout,
) -> Option<String> {
    let which = match values.iter().filter(|value| value.is_nan()).count() {
        0 => return None,
        count if count == values.len() => format!("every `{}` feature", family.name()),
        _ => {
            let names = settings.picked(family).into_iter().zip(values);
            crate::spelling::list(names.filter(|(_, value)| value.is_nan()).map(|(name, _)| name))
        }
    };
    let (voxels, [x, y, z]) =
        (crate::spelling::counted(layout.voxel_count, "voxel"), layout.bounds.size());
    Some(format!("a region of {voxels} in a box of {x} x {y} x {z} leaves {which} undefined"))
}
