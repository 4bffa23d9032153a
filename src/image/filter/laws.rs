//! Laws' kernels and their texture energy.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::engines::name::Name;
use super::engines::rotations::{Pooling, pooled};
use super::engines::separable::{Kernel, Separable};
use super::mean::Mean;
use super::{Convention, Filter, Input, Method, Parameters, Response, Unfit};
use crate::bounded::Count;
use crate::image::{Grid, Padding, Region, Scan, Volume};

/// Level, edge, spot, wave and ripple, before they are scaled to unit length.
const KERNELS: [(&str, &[f64]); 8] = [
    ("L3", &[1.0, 2.0, 1.0]),
    ("L5", &[1.0, 4.0, 6.0, 4.0, 1.0]),
    ("E3", &[-1.0, 0.0, 1.0]),
    ("E5", &[-1.0, -2.0, 0.0, 2.0, 1.0]),
    ("S3", &[-1.0, 2.0, -1.0]),
    ("S5", &[-1.0, 0.0, 2.0, 0.0, -1.0]),
    ("W5", &[-1.0, 2.0, 0.0, -2.0, 1.0]),
    ("R5", &[1.0, -4.0, 6.0, -4.0, 1.0]),
];

/// Laws' texture filter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Laws {
    kernels: Kernels,
    /// Pools the responses of all right-angle rotations.
    invariant: Option<Pooling>,
    /// Averages the magnitude of the response over all voxels within this many steps.
    energy: Option<Count<0, 127>>,
    #[serde(default)]
    padding: Padding,
}

/// One kernel for each of x, y and z, such as `L5E5E5`. With two, each slice is filtered by itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
struct Kernels([Option<usize>; 3]);

impl TryFrom<String> for Kernels {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let find = |name: &[u8]| {
            KERNELS.iter().position(|each| each.0.as_bytes().eq_ignore_ascii_case(name))
        };
        match text.as_bytes().chunks(2).map(find).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[x, y]) => Ok(Self([Some(x), Some(y), None])),
            Some(&[x, y, z]) => Ok(Self([x, y, z].map(Some))),
            _ => Err(format!(
                "`{text}` is not two or three of Laws' kernels: join some of {}, as in `L5E5E5`",
                KERNELS.map(|each| format!("`{}`", each.0)).join(", ")
            )),
        }
    }
}

impl From<Kernels> for String {
    fn from(kernels: Kernels) -> Self {
        kernels.0.iter().flatten().map(|&index| KERNELS[index].0).collect()
    }
}

impl Parameters for Laws {
    fn filters(&self, _: Convention) -> Result<Vec<Filter>, String> {
        Ok(vec![Filter::Laws(*self)])
    }
}

impl Laws {
    fn response(&self) -> Separable {
        let weights = || self.kernels.0.iter().flatten().map(|&index| KERNELS[index].1);
        let kernels = Vec::from_iter(weights().map(|weights| Kernel::convolving(weights, 1)));
        pooled(&kernels, self.invariant, self.padding)
    }

    /// The kernels stay whole numbers until the end, so that a flat area gives exactly 0.
    fn scale(&self) -> f64 {
        let square = |&index: &usize| KERNELS[index].1.iter().map(|x| x * x).sum::<f64>();
        self.kernels.0.iter().flatten().map(square).product::<f64>().sqrt().recip()
    }

    fn average(&self) -> Mean {
        let width = Count::new(2 * self.energy.map_or(0, Count::get) + 1);
        Mean { width, by_slice: self.kernels.0[2].is_none(), padding: self.padding }
    }

    /// The magnitudes in the box that the average reads are a scan of their own.
    fn fill_energy(&self, input: Input, values: &mut [f64]) {
        let (grid, average) = (input.scan.grid(), self.average());
        let bounds = input.region.bounds().expect("the region is not empty");
        let bounds = bounds.grown(average.reach(grid), grid);
        let around = Region::filling(*grid, bounds);
        let mut magnitudes = vec![0.0; around.voxel_count()];
        self.response().fill(Input { region: &around, ..input }, &mut magnitudes);
        magnitudes
            .par_chunks_mut(1 << 14)
            .for_each(|part| part.iter_mut().for_each(|x| *x = x.abs()));

        let grid = Grid { size: bounds.size(), ..*grid };
        let region = &input.region.cropped(grid, bounds.start);
        let scan = &Scan::F64(Volume::new(grid, magnitudes));
        average.separable().fill(Input { scan, region, ..input }, values);
    }
}

impl Method for Laws {
    fn name(&self) -> String {
        Name::new("laws")
            .and(String::from(self.kernels))
            .and_some(self.invariant)
            .and_some(self.energy.map(|distance| format!("energy-{}", distance.get())))
            .padded(self.padding)
    }

    fn reach(&self, grid: &Grid) -> [usize; 3] {
        let (first, second) = (self.response().reach(), self.average().separable().reach());
        self.padding.reach([0, 1, 2].map(|axis| first[axis] + second[axis]), grid)
    }

    fn apply<'a>(&self, input: Input<'a>, memory: &'a mut [f64]) -> Result<Response<'a>, Unfit> {
        match self.energy {
            Some(_) => self.fill_energy(input, memory),
            None => self.response().fill(input, memory),
        }
        let scale = self.scale();
        memory.iter_mut().for_each(|value| *value *= scale);
        Ok(Response::F64(input.region, memory))
    }
}
