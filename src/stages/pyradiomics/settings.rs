//! The keys of a parameter file's `setting`, which each image type may set anew.

use serde::{Deserialize, Deserializer};

use super::ImageName;
use crate::bounded::{Count, Positive};
use crate::features::{self, Binning, Convention, MOST_DISTANCE, MOST_LEVELS, Norm, Resegment};
use crate::image::filter::{
    Basis, Code, Exponential, Filter, Gradient, ImageType, Lbp2d, Lbp3d, Logarithm,
    PeriodicWavelet, RecursiveLog, Square, SquareRoot,
};
use crate::image::resample::Interpolation;
use crate::stages::verbs::prepare::{Crop, Normalize, Prepare, Resample, Spacing};

macro_rules! settings {
    (once { $($once:ident $once_key:literal: $once_type:ty,)* } each { $($each:ident $key:literal: $type:ty,)* }) => {
        #[derive(Clone, Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Settings {
            $(#[serde(rename = $once_key)] $once: Key<$once_type>,)*
            $(#[serde(rename = $key)] $each: Key<$type>,)*
        }

        impl Settings {
            /// An image type's own settings, and the `common` ones for the rest.
            pub fn over(&self, common: &Self) -> Result<Self, String> {
                let mut all = common.clone();
                $(if self.$once.value.is_some() && self.$once.value != common.$once.value {
                    return Err(format!("`{}` holds for all image types: move it to `setting`", $once_key));
                })*
                $(if self.$each.written {
                    all.$each = self.$each.clone();
                })*
                Ok(all)
            }
        }
    };
}

settings! {
    once {
        label "label": f64,
        label_channel "label_channel": usize,
        additional_info "additionalInfo": bool,
        correct_mask "correctMask": bool,
        geometry_tolerance "geometryTolerance": f64,
        least_dimensions "minimumROIDimensions": Count<1, 3>,
        least_size "minimumROISize": usize,
        normalize "normalize": bool,
        normalize_scale "normalizeScale": Positive,
        remove_outliers "removeOutliers": Positive,
        spacing "resampledPixelSpacing": [f64; 3],
        interpolator "interpolator": Interpolator,
        pre_crop "preCrop": bool,
        pad_distance "padDistance": Count<0, 32767>,
        resegment_range "resegmentRange": Vec<f64>,
        resegment_mode "resegmentMode": Mode,
        resegment_shape "resegmentShape": bool,
    }
    each {
        bin_width "binWidth": Positive,
        bin_count "binCount": Count<1, MOST_LEVELS>,
        force_2d "force2D": bool,
        force_2d_dimension "force2Ddimension": Count<0, 2>,
        distances "distances": Vec<Count<1, MOST_DISTANCE>>,
        weighting "weightingNorm": Norm,
        symmetric "symmetricalGLCM": bool,
        dependence_tolerance "gldm_a": usize,
        shift "voxelArrayShift": f64,
        sigma "sigma": Vec<Sigma>,
        wavelet "wavelet": Basis,
        start_level "start_level": Count<0, 16>,
        level "level": Count<1, 16>,
        gradient_use_spacing "gradientUseSpacing": bool,
        lbp_2d_radius "lbp2DRadius": Positive,
        lbp_2d_samples "lbp2DSamples": Count<1, 63>,
        lbp_2d_method "lbp2DMethod": Code,
        lbp_3d_levels "lbp3DLevels": Count<1, 8>,
        lbp_3d_radius "lbp3DIcosphereRadius": Positive,
        lbp_3d_subdivisions "lbp3DIcosphereSubdivision": Count<0, 3>,
    }
}

/// A key that is written without a value undoes the common setting.
#[derive(Clone)]
struct Key<T> {
    written: bool,
    value: Option<T>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Interpolator {
    #[serde(rename = "sitkNearestNeighbor", alias = "1")]
    Nearest,
    #[serde(rename = "sitkLinear", alias = "2")]
    Linear,
    #[serde(rename = "sitkBSpline", alias = "3")]
    Cubic,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Absolute,
    Relative,
    Sigma,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Sigma(RecursiveLog);

impl Settings {
    pub fn label(&self) -> Option<f64> {
        self.label.value
    }

    pub fn notes(&self) -> Vec<String> {
        let note = "`correctMask` and `geometryTolerance` are not needed: masks are always aligned in patient space";
        let needless = self.correct_mask.value.is_some() || self.geometry_tolerance.value.is_some();
        Vec::from_iter(needless.then(|| note.to_owned()))
    }

    pub fn prepare(&self) -> Result<Prepare, String> {
        let unsupported = [
            ("label_channel", self.label_channel.or(0) != 0),
            ("minimumROIDimensions", self.least_dimensions.value == Some(Count::new(3))),
            ("minimumROISize", self.least_size.value.is_some()),
        ];
        if let Some((key, _)) = unsupported.iter().find(|(_, used)| *used) {
            return Err(format!("`{key}` is supported only at its default: remove it"));
        }
        let interpolation = match self.interpolator.value {
            Some(Interpolator::Nearest) => Some(Interpolation::Nearest),
            Some(Interpolator::Linear) => Some(Interpolation::Linear),
            // PyRadiomics does not resample at all with an empty `interpolator`.
            None if self.interpolator.written => None,
            Some(Interpolator::Cubic) | None => Some(Interpolation::Cubic),
        };
        let spacing = self.spacing.value.filter(|_| interpolation.is_some());
        let spacing = spacing.map(|spacing| Spacing::try_from(spacing.to_vec())).transpose()?;
        let margin = self.pad_distance.or(Crop::default().margin);
        let crop = (spacing.is_some() || self.pre_crop.or(false)).then_some(Crop { margin });
        let normalize = self.normalize.or(false).then(|| Normalize {
            scale: self.normalize_scale.or(Normalize::default().scale),
            outliers: self.remove_outliers.value,
        });
        let resample = spacing.map(|spacing| Resample { spacing, interpolation });
        Ok(Prepare { normalize, resample, crop, ..Prepare::default() })
    }

    pub(super) fn filters(&self, name: ImageName) -> Result<Vec<Filter>, String> {
        let (flat, round) = (Lbp2d::default(), Lbp3d::default());
        let kind = match name {
            ImageName::Original => ImageType::Original,
            ImageName::LoG => {
                let sigmas = self.sigma.value.as_ref().filter(|sigmas| !sigmas.is_empty());
                let sigmas = sigmas.ok_or("give at least one `sigma` for a LoG")?;
                return Ok(sigmas.iter().map(|sigma| Filter::RecursiveLog(sigma.0)).collect());
            }
            ImageName::Wavelet => {
                let (skipped, levels) =
                    (self.start_level.or(Count::new(0)), self.level.or(Count::new(1)));
                let basis = self.wavelet.or(Basis::default());
                return PeriodicWavelet::bands(
                    basis,
                    skipped.get(),
                    levels.get(),
                    self.flat_axis(),
                );
            }
            ImageName::Square => ImageType::Square(Square {}),
            ImageName::SquareRoot => ImageType::SquareRoot(SquareRoot {}),
            ImageName::Logarithm => ImageType::Logarithm(Logarithm {}),
            ImageName::Exponential => ImageType::Exponential(Exponential {}),
            ImageName::Gradient => {
                ImageType::Gradient(Gradient { per_voxel: !self.gradient_use_spacing.or(true) })
            }
            ImageName::Lbp2d => ImageType::Lbp2d(Lbp2d {
                radius: self.lbp_2d_radius.or(flat.radius),
                samples: self.lbp_2d_samples.or(flat.samples),
                method: self.lbp_2d_method.or(flat.method),
                across: Count::new(self.slice_axis()),
            }),
            ImageName::Lbp3d => ImageType::Lbp3d(Lbp3d {
                levels: self.lbp_3d_levels.or(round.levels),
                radius: self.lbp_3d_radius.or(round.radius),
                subdivisions: self.lbp_3d_subdivisions.or(round.subdivisions),
            }),
        };
        kind.filters(Convention::Pyradiomics)
    }

    /// `wanted` has the families and features, and the defaults.
    pub fn features(&self, wanted: &features::Settings) -> Result<features::Settings, String> {
        let count = self.bin_count.value.map(|count| Binning::Count(count.get()));
        let width = self.bin_width.value.map(|width| Binning::Width(width.get()));
        let mut settings = features::Settings {
            binning: count.or(width).unwrap_or(wanted.binning),
            resegment: self.resegment()?,
            flat_axis: self.flat_axis(),
            weighting: self.weighting.value,
            symmetric: self.symmetric.or(wanted.symmetric),
            dependence_tolerance: self.dependence_tolerance.or(wanted.dependence_tolerance),
            shift: self.shift.or(wanted.shift),
            ..wanted.clone()
        };
        if let Some(distances) = &self.distances.value {
            settings.distances = distances.iter().map(|distance| distance.get()).collect();
        }
        settings.check().map_err(|cause| cause.to_string())?;
        Ok(settings)
    }

    fn resegment(&self) -> Result<Resegment, String> {
        let limits = match self.resegment_range.value.as_deref() {
            None => return Ok(Resegment::default()),
            Some(&[low]) => Some([low, f64::INFINITY]),
            Some(&[a, b]) => Some(if a > b { [b, a] } else { [a, b] }),
            Some(_) => return Err("`resegmentRange` takes one or two limits".into()),
        };
        let none = Resegment { shape: self.resegment_shape.or(false), ..Resegment::default() };
        Ok(match self.resegment_mode.or(Mode::Absolute) {
            Mode::Absolute => Resegment { range: limits, ..none },
            Mode::Relative => Resegment { relative: limits, ..none },
            Mode::Sigma => Resegment { sigma: limits, ..none },
        })
    }

    /// PyRadiomics counts the axes from z.
    fn slice_axis(&self) -> usize {
        2 - self.force_2d_dimension.value.map_or(0, Count::get)
    }

    pub fn flat_axis(&self) -> Option<usize> {
        self.force_2d.or(false).then(|| self.slice_axis())
    }
}

impl<T: Copy> Key<T> {
    fn or(&self, default: T) -> T {
        self.value.unwrap_or(default)
    }
}

impl<T> Default for Key<T> {
    fn default() -> Self {
        Self { written: false, value: None }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Key<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(|value| Self { written: true, value })
    }
}

impl TryFrom<String> for Sigma {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let sigma: f64 =
            text.parse().map_err(|_| format!("`{text}` is not a number, such as 2.5"))?;
        let written_whole = text.bytes().all(|byte| byte.is_ascii_digit());
        Ok(Self(RecursiveLog { sigma: sigma.try_into()?, written_whole }))
    }
}
