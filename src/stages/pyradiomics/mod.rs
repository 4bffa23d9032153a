//! PyRadiomics parameter files. A key that is not declared here is refused, never ignored.

mod settings;

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use self::settings::Settings;
use super::imaging::job::Job;
use super::verbs::filter;
use super::verbs::prepare::Prepare;
use crate::features::{self, Convention, Family};
use crate::spelling;
use crate::yaml::{Document, Fault, Located};

/// What a parameter file asks for.
pub struct Parameters {
    pub prepare: Prepare,
    pub jobs: Vec<Job>,
    pub label: Option<f64>,
    pub notes: Vec<String>,
}

impl Parameters {
    /// An error shows the line at fault.
    pub fn read(path: &Path) -> Result<Self, String> {
        let document = Document::read(path)?;
        document.parse().and_then(File::checked).map_err(|fault| document.explain(&fault))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct File {
    setting: Located<Settings>,
    image_type: IndexMap<ImageName, Located<Settings>>,
    feature_class: Located<BTreeMap<Family, Vec<Located<String>>>>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, Hash)]
enum ImageName {
    Original,
    LoG,
    Wavelet,
    Square,
    SquareRoot,
    Logarithm,
    Exponential,
    Gradient,
    #[serde(rename = "LBP2D")]
    Lbp2d,
    #[serde(rename = "LBP3D")]
    Lbp3d,
}

impl File {
    fn checked(mut self) -> Result<Parameters, Fault> {
        let (common, wanted) = (&self.setting, self.features()?);
        let prepare = common.prepare().map_err(|cause| common.fault(cause))?;
        common.features(&wanted).map_err(|cause| common.fault(cause))?;
        if self.image_type.is_empty() {
            let own = Located { value: Settings::default(), place: common.place };
            self.image_type.insert(ImageName::Original, own);
        }
        let mut images = Vec::new();
        for (&name, own) in &self.image_type {
            let of_type = || -> Result<_, String> {
                let settings = own.over(common)?;
                let filters = settings.filters(name)?;
                filter::distinct(&filters)?;
                Ok((filters, settings.features(&wanted)?))
            };
            let (filters, settings) = of_type().map_err(|cause| own.fault(cause))?;
            images.extend(filters.into_iter().map(|filter| (filter, settings.clone())));
        }
        Ok(Parameters {
            prepare,
            jobs: Job::all(images),
            label: common.label(),
            notes: common.notes(),
        })
    }

    /// A class with no list asks for all of its features, and a file with no class for all classes.
    fn features(&self) -> Result<features::Settings, Fault> {
        let mut settings = features::Settings::new(Convention::Pyradiomics);
        if !self.feature_class.is_empty() {
            settings.families = self.feature_class.keys().copied().collect();
        } else if self.setting.flat_axis().is_some() {
            settings.families.push(Family::Shape2D);
            settings.families.sort();
        }
        settings.check().map_err(|cause| self.feature_class.fault(cause))?;
        for (family, named) in self.feature_class.iter() {
            let known = family.feature_names();
            if let Some(name) = named.iter().find(|name| !known.contains(&name.as_str())) {
                let fault = name.fault(format!("`{}` has no feature `{name}`", family.name()));
                return Err(fault.hint(spelling::hint(name, known)));
            }
            settings.only.extend(named.iter().map(|name| format!("{}_{name}", family.name())));
        }
        Ok(settings)
    }
}
