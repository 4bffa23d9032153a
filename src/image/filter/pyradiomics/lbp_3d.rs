//! Local binary patterns on a sphere around each voxel.

use rustfft::num_complex::Complex64;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lbp_2d::check_radius;
use super::sphere::{harmonics, icosphere};
use crate::bounded::{Count, Positive};
use crate::image::filter::engines::block::{Block, Margin};
use crate::image::filter::{Convention, Filter, Input, Method, Parameters, Response, Unfit};
use crate::image::resample::spline;
use crate::image::weighted::{Tap, weighted_sum};
use crate::image::{Grid, Scan, Span};
use crate::with_volume;

/// The harmonics of the highest degree, which is 7.
const MOST_ORDERS: usize = 15;

/// Compares each voxel with points on a sphere around it: one image for each degree of spherical
/// harmonics, and one of the points' kurtosis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lbp3d {
    /// The number of degrees.
    pub levels: Count<1, 8>,
    /// In voxels.
    pub radius: Positive,
    /// 0 gives 12 points, 1 gives 42, 2 gives 162 and 3 gives 642.
    pub subdivisions: Count<0, 3>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Measure {
    radius: Positive,
    subdivisions: usize,
    /// Without one, the kurtosis.
    degree: Option<usize>,
}

impl Default for Lbp3d {
    fn default() -> Self {
        Self { levels: Count::new(2), radius: Positive::new(1.0), subdivisions: Count::new(1) }
    }
}

impl Parameters for Lbp3d {
    fn filters(&self, _: Convention) -> Result<Vec<Filter>, String> {
        let (radius, subdivisions) = (self.radius, self.subdivisions.get());
        check_radius(radius)?;
        let degrees = (0..self.levels.get()).map(Some).chain([None]);
        Ok(degrees.map(|degree| Filter::Lbp3d(Measure { radius, subdivisions, degree })).collect())
    }
}

impl Method for Measure {
    fn name(&self) -> String {
        self.degree.map_or("lbp-3D-k".to_owned(), |degree| format!("lbp-3D-m{}", degree + 1))
    }

    fn reach(&self, _: &Grid) -> [usize; 3] {
        [self.support() + spline::REACH; 3]
    }

    fn apply<'a>(&self, input: Input<'a>, memory: &'a mut [f64]) -> Result<Response<'a>, Unfit> {
        let points = icosphere(self.subdivisions);
        let pattern = self.degree.map(|degree| Pattern::new(degree, &points));
        let offsets = Vec::from_iter(
            points.iter().map(|&[z, y, x]| [x, y, z].map(|by| by * self.radius.get())),
        );
        let reach = spline::REACH as isize;
        let prefilter = Vec::from_iter((-reach..=reach).map(spline::coefficient).enumerate());
        let extent = self.reach(input.scan.grid()).map(|by| [by; 2]);
        let source = |index, length| Some(spline::mirrored(index, length));
        Margin { extent, source }.for_each(input, memory, &|mut block, rows| {
            [2, 1, 0].into_iter().for_each(|axis| block.pass(axis, &prefilter));
            let taps = Vec::from_iter(offsets.iter().map(|&offset| self.taps(offset, &block)));
            let (mut samples, mut own) = (Vec::new(), Vec::new());
            for (span, row) in rows {
                samples.resize(row.len() * points.len(), 0.0);
                for ((taps, &offset), samples) in taps.iter().zip(&offsets).zip(samples.chunks_mut(row.len())) {
                    weighted_sum(input.simd, block.at(&span), 1, taps, samples);
                    as_scipy_gives(input.scan, &span, offset, samples);
                }
                let (first, length) = (span.offsets(input.scan.grid()).start, row.len());
                for (x, to) in row.iter_mut().enumerate() {
                    own.clear();
                    own.extend(samples[x..].iter().step_by(length));
                    let centre = with_volume!(input.scan, volume => Into::<f64>::into(volume.values()[first + x]));
                    *to = pattern.as_ref().map_or_else(|| kurtosis(&own), |each| each.strength(&own, centre));
                }
            }
        });
        Ok(Response::F64(input.region, memory))
    }
}

impl Measure {
    /// How far the spline's coefficients are read.
    fn support(&self) -> usize {
        self.radius.get() as usize + 2
    }

    fn taps(&self, offset: [f64; 3], block: &Block) -> Vec<Tap> {
        (0..3).fold(vec![(0, 1.0)], |taps, axis| {
            let first = (self.support() as f64 + offset[axis].floor()) as usize - 1;
            let basis = (first..).zip(spline::basis(offset[axis] - offset[axis].floor()));
            let spread = |(at, weight): (usize, f64)| {
                taps.iter().map(move |tap| (tap.0 + at * block.strides[axis], tap.1 * weight))
            };
            basis.flat_map(spread).filter(|tap| tap.1 != 0.0).collect()
        })
    }
}

/// A point beyond the outermost voxel centres is 0, and a scan of whole numbers gives whole numbers.
fn as_scipy_gives(scan: &Scan, span: &Span, offset: [f64; 3], samples: &mut [f64]) {
    let (size, [left, y, z]) = (scan.grid().size, span.bounds().start);
    let inside = |axis: usize, index: usize| {
        (0.0..=(size[axis] - 1) as f64).contains(&(index as f64 + offset[axis]))
    };
    if matches!(scan, Scan::I16(_)) {
        samples.iter_mut().for_each(|x| *x = f64::from((*x + 0.5_f64.copysign(*x)) as i32));
    }
    if !(inside(1, y) && inside(2, z)) {
        samples.fill(0.0);
    } else if !(inside(0, left) && inside(0, left + samples.len() - 1)) {
        (left..).zip(samples).filter(|(x, _)| !inside(0, *x)).for_each(|(_, sample)| *sample = 0.0);
    }
}

/// The excess kurtosis. Equal samples have none, which PyRadiomics gives as NaN too.
fn kurtosis(samples: &[f64]) -> f64 {
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    let squares = samples.iter().map(|sample| (sample - mean).powi(2));
    let [second, fourth] = squares.fold([0.0; 2], |sums, x| [sums[0] + x, sums[1] + x * x]);
    fourth * count / (second * second) - 3.0
}

/// The harmonics of one degree, each at every point, and the sums of their products.
struct Pattern {
    harmonics: Vec<Vec<Complex64>>,
    products: Vec<Vec<Complex64>>,
}

impl Pattern {
    fn new(degree: usize, points: &[[f64; 3]]) -> Self {
        let at_points = Vec::from_iter(points.iter().map(|&point| harmonics(degree, point)));
        let orders = || 0..=2 * degree;
        let product = |a: usize, b: usize| at_points.iter().map(|at| at[a] * at[b]).sum();
        Self {
            harmonics: orders()
                .map(|order| at_points.iter().map(|at| at[order]).collect())
                .collect(),
            products: orders().map(|a| orders().map(|b| product(a, b)).collect()).collect(),
        }
    }

    /// The real part of the root of the summed squares of the pattern, rebuilt from this degree.
    fn strength(&self, samples: &[f64], centre: f64) -> f64 {
        let mut weights = [Complex64::ZERO; MOST_ORDERS];
        for (weight, harmonic) in weights.iter_mut().zip(&self.harmonics) {
            *weight = harmonic
                .iter()
                .zip(samples)
                .map(|(value, &x)| value * f64::from(x >= centre))
                .sum();
        }
        let row = |products: &Vec<Complex64>| {
            products.iter().zip(&weights).map(|(a, b)| a * b).sum::<Complex64>()
        };
        let square: Complex64 =
            self.products.iter().map(row).zip(&weights).map(|(a, b)| a * b).sum();
        ((square.norm() + square.re) / 2.0).max(0.0).sqrt()
    }
}
