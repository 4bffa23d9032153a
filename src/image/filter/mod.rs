//! Images derived from a scan, computed only where a region needs them.

mod engines;
mod gabor;
mod laws;
mod log;
mod mean;
mod pyradiomics;
mod response;
mod riesz;
mod simoncelli;
#[cfg(test)]
mod tests;
mod wavelet;

use fearless_simd::Level;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use engines::fft::quick_length;
pub use pyradiomics::gradient::Gradient;
pub use pyradiomics::intensity::{Exponential, Logarithm, Square, SquareRoot};
pub use pyradiomics::lbp_2d::{Code, Lbp2d};
pub use pyradiomics::lbp_3d::Lbp3d;
pub use pyradiomics::log::RecursiveLog;
pub use pyradiomics::wavelet::PeriodicWavelet;
pub use response::{Response, Rows};
pub use wavelet::Basis;

use self::pyradiomics::{intensity, lbp_3d};
use super::{Bounds, Grid, Region, Scan};
use crate::bounded::Positive;
use crate::convention::Convention;

/// Each line has a key of `images`, its parameters, and any new methods that those stand for.
macro_rules! filters {
    ($($key:literal => $kind:ident($parameters:ty) $(, $variant:ident($method:ty))*;)*) => {
        /// An entry in a list of images, which may stand for several.
        #[derive(Debug, Deserialize, JsonSchema)]
        pub enum ImageType {
            /// The scan itself.
            #[serde(rename = "original")]
            Original,
            $(#[serde(rename = $key)] $kind($parameters),)*
        }

        /// The recipe of one image.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize)]
        pub enum Filter {
            Original,
            $($($variant($method),)*)*
        }

        impl ImageType {
            pub fn filters(&self, convention: Convention) -> Result<Vec<Filter>, String> {
                match self {
                    Self::Original => Ok(vec![Filter::Original]),
                    $(Self::$kind(parameters) => parameters.filters(convention),)*
                }
            }
        }

        impl Filter {
            fn method(&self) -> &dyn Method {
                match self {
                    Self::Original => &Unfiltered,
                    $($(Self::$variant(method) => method,)*)*
                }
            }
        }
    };
}

filters! {
    "mean" => Mean(mean::Mean), Mean(mean::Mean);
    "log" => Log(log::Logs), Log(log::Log), RecursiveLog(RecursiveLog);
    "laws" => Laws(laws::Laws), Laws(laws::Laws);
    "gabor" => Gabor(gabor::Gabor), Gabor(gabor::Gabor);
    "wavelet" => Wavelet(wavelet::Wavelets), Wavelet(wavelet::Wavelet), PeriodicWavelet(PeriodicWavelet);
    "simoncelli" => Simoncelli(simoncelli::Simoncelli), Simoncelli(simoncelli::Simoncelli);
    "riesz" => Riesz(riesz::Riesz), Riesz(riesz::Riesz);
    "square" => Square(Square), Intensity(intensity::Map);
    "square_root" => SquareRoot(SquareRoot);
    "logarithm" => Logarithm(Logarithm);
    "exponential" => Exponential(Exponential);
    "gradient" => Gradient(Gradient), Gradient(Gradient);
    "lbp_2d" => Lbp2d(Lbp2d), Lbp2d(Lbp2d);
    "lbp_3d" => Lbp3d(Lbp3d), Lbp3d(lbp_3d::Measure);
}

/// What users write for a type of image.
trait Parameters {
    fn filters(&self, convention: Convention) -> Result<Vec<Filter>, String>;
}

/// How one image is computed. [`Filter`] explains the methods that it shares with this trait.
trait Method {
    fn name(&self) -> String;

    fn reach(&self, grid: &Grid) -> [usize; 3];

    /// `memory` holds at least the working bytes. The region of `input` is not empty.
    fn apply<'a>(&self, input: Input<'a>, memory: &'a mut [f64]) -> Result<Response<'a>, Unfit>;

    fn working_bytes(&self, region: &Region, _crop: Bounds) -> usize {
        region.voxel_count() * size_of::<f64>()
    }

    fn depends_on_crop(&self) -> bool {
        false
    }

    fn depends_on_voxel_order(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
struct Input<'a> {
    simd: Level,
    scan: &'a Scan,
    region: &'a Region,
    crop: Bounds,
}

impl Filter {
    /// PyRadiomics' Laplacian of Gaussian, with `sigma` in millimetres.
    pub fn recursive_log(sigma: f64) -> Self {
        Self::RecursiveLog(RecursiveLog { sigma: Positive::new(sigma), written_whole: false })
    }

    /// PyRadiomics' eight default bands, in the order of its columns.
    pub fn coif1_bands() -> Vec<Self> {
        PeriodicWavelet::bands(Basis::default(), 0, 1, None).expect("the defaults are valid")
    }

    /// The part of a feature's name that says which image it is of.
    pub fn name(&self) -> String {
        self.method().name()
    }

    /// Whether the `crop` given to [`Self::apply`] can change a value.
    pub fn depends_on_crop(&self) -> bool {
        self.method().depends_on_crop()
    }

    /// How many voxels beyond a region, or beyond the crop if that matters, the scan is read.
    pub fn reach(&self, grid: &Grid) -> [usize; 3] {
        self.method().reach(grid)
    }

    /// Whether flipping or swapping a file's axes changes the values by more than rounding.
    pub fn depends_on_voxel_order(&self) -> bool {
        self.method().depends_on_voxel_order()
    }

    /// Filters `scan` at the voxels of `region`. A filter that depends on `crop`, which must hold the
    /// region, reads the scan only up to a margin around it. A voxel's value never depends on `region`.
    pub fn apply<'a>(
        &self,
        scan: &'a Scan,
        region: &'a Region,
        crop: Bounds,
        workspace: &'a mut Workspace,
    ) -> Result<Response<'a>, Unfit> {
        if region.is_empty() {
            return Ok(Response::Scan(scan));
        }
        let input = Input { simd: workspace.simd, scan, region, crop };
        self.method().apply(input, workspace.reserve(self.working_bytes(region, crop)))
    }

    /// How much of a [`Workspace`] the filter takes.
    pub fn working_bytes(&self, region: &Region, crop: Bounds) -> usize {
        self.method().working_bytes(region, crop)
    }
}

struct Unfiltered;

impl Method for Unfiltered {
    fn name(&self) -> String {
        "original".to_owned()
    }

    fn reach(&self, _: &Grid) -> [usize; 3] {
        [0; 3]
    }

    fn apply<'a>(&self, input: Input<'a>, _: &'a mut [f64]) -> Result<Response<'a>, Unfit> {
        Ok(Response::Scan(input.scan))
    }

    fn working_bytes(&self, _: &Region, _: Bounds) -> usize {
        0
    }

    fn depends_on_voxel_order(&self) -> bool {
        false
    }
}

/// A filter and a scan that do not go together.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unfit {
    #[error(
        "the filter needs a scan of at least {} voxels, and this one has {}",
        extent(needed),
        extent(size)
    )]
    SmallScan { needed: [usize; 3], size: [usize; 3] },
    #[error(
        "the filter reaches {} voxels, and at most {MOST_REACH} are supported; make it smaller, or \
         resample the scan",
        extent(.0)
    )]
    LongReach([usize; 3]),
}

const MOST_REACH: usize = 512;

/// Refuses a kernel before it is made.
fn checked(reach: [usize; 3]) -> Result<[usize; 3], Unfit> {
    reach.iter().all(|&reach| reach <= MOST_REACH).then_some(reach).ok_or(Unfit::LongReach(reach))
}

fn extent([x, y, z]: &[usize; 3]) -> String {
    format!("{x} x {y} x {z}")
}

/// Memory that one filter after another works in, since fresh pages cost more than filtering them.
pub struct Workspace {
    simd: Level,
    memory: Vec<f64>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self::new(crate::simd::level())
    }
}

impl Workspace {
    pub fn new(simd: Level) -> Self {
        Self { simd, memory: Vec::new() }
    }

    fn reserve(&mut self, bytes: usize) -> &mut [f64] {
        let length = bytes.div_ceil(size_of::<f64>());
        if self.memory.len() < length {
            drop(std::mem::take(&mut self.memory));
            self.memory = vec![0.0; length];
        }
        &mut self.memory[..length]
    }
}
