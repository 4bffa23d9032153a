//! Local binary patterns within slices, as scikit-image codes them.

use std::f64::consts::TAU;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bounded::{Count, Positive};
use crate::image::filter::engines::block::Margin;
use crate::image::filter::{Convention, Filter, Input, Method, Parameters, Response, Unfit};
use crate::image::{Grid, Padding};

const MOST_RADIUS: f64 = 32.0;

/// Codes which points on a circle around each voxel are at least as bright as it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lbp2d {
    /// In voxels.
    pub radius: Positive,
    pub samples: Count<1, 63>,
    pub method: Code,
    /// The voxel axis across the slices: 0 is x and 2 is z.
    pub across: Count<0, 2>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// One bit for each sample.
    Default,
    /// The smallest rotation of those bits.
    Ror,
    /// The number of bits set if they form one arc, and otherwise `samples` + 1.
    Uniform,
}

impl Default for Lbp2d {
    fn default() -> Self {
        let (radius, samples) = (Positive::new(1.0), Count::new(8));
        Self { radius, samples, method: Code::Uniform, across: Count::new(2) }
    }
}

impl Parameters for Lbp2d {
    fn filters(&self, _: Convention) -> Result<Vec<Filter>, String> {
        // PyRadiomics stores the codes in the scan's own type, where more bits overflow.
        if self.method != Code::Uniform && self.samples.get() > 15 {
            return Err("more than 15 samples of an LBP need the method `uniform`".into());
        }
        check_radius(self.radius)?;
        Ok(vec![Filter::Lbp2d(*self)])
    }
}

pub(super) fn check_radius(radius: Positive) -> Result<(), String> {
    if radius.get() > MOST_RADIUS {
        return Err(format!("the radius of an LBP is at most {MOST_RADIUS} voxels"));
    }
    Ok(())
}

impl Lbp2d {
    fn code(&self, bits: u64) -> u64 {
        let count = self.samples.get();
        let turned = |by: usize| (bits >> by | bits << (count - by)) & ((1 << count) - 1);
        match self.method {
            Code::Default => bits,
            Code::Ror => (0..count).map(turned).fold(bits, u64::min),
            Code::Uniform if (bits ^ turned(1)).count_ones() <= 2 => bits.count_ones().into(),
            Code::Uniform => count as u64 + 1,
        }
    }

    /// How far each sample lies from the centre, down the rows and along them.
    fn offsets(&self) -> Vec<[f64; 2]> {
        let (count, radius) = (self.samples.get(), self.radius.get());
        let offset = |index: usize| {
            let (sine, cosine) = (TAU * index as f64 / count as f64).sin_cos();
            [-radius * sine, radius * cosine].map(|offset| (offset * 1e5).round_ties_even() / 1e5)
        };
        (0..count).map(offset).collect()
    }
}

impl Method for Lbp2d {
    fn name(&self) -> String {
        "lbp-2D".to_owned()
    }

    fn reach(&self, _: &Grid) -> [usize; 3] {
        [0, 1, 2]
            .map(|axis| if axis == self.across.get() { 0 } else { self.radius.get() as usize + 2 })
    }

    /// The weights are worked out from each voxel's own index, since their rounding decides ties.
    fn apply<'a>(&self, input: Input<'a>, memory: &'a mut [f64]) -> Result<Response<'a>, Unfit> {
        let (reach, offsets) = (self.reach(input.scan.grid()), self.offsets());
        let axes = [[1, 2], [2, 0], [1, 0]][self.across.get()];
        let source = |index, length| Padding::Zero.source(index, length);
        Margin { extent: reach.map(|by| [by; 2]), source }.for_each(
            input,
            memory,
            &|block, rows| {
                let centre: usize = (0..3).map(|axis| reach[axis] * block.strides[axis]).sum();
                let [down, along] = axes.map(|axis| block.strides[axis]);
                let mut codes = Vec::new();
                for (span, row) in rows {
                    let (values, start) = (block.at(&span), span.bounds().start);
                    codes.clear();
                    codes.resize(row.len(), 0_u64);
                    for (bit, offset) in offsets.iter().enumerate() {
                        let floor = offset.map(f64::floor);
                        let corner =
                            (centre as f64 + floor[0] * down as f64 + floor[1] * along as f64)
                                as usize;
                        let [centres, a, b, c, d] =
                            [centre, corner, corner + along, corner + down, corner + down + along]
                                .map(|first| &values[first..][..row.len()]);
                        let part = |side: usize, x: usize| {
                            let index = f64::from(
                                (start[axes[side]] + if axes[side] == 0 { x } else { 0 }) as i32,
                            );
                            (index + offset[side]) - (index + floor[side])
                        };
                        for (x, code) in codes.iter_mut().enumerate() {
                            let mix = |first: f64, second: f64, part: f64| {
                                (1.0 - part) * first + part * second
                            };
                            let (top, bottom) =
                                (mix(a[x], b[x], part(1, x)), mix(c[x], d[x], part(1, x)));
                            *code |= u64::from(mix(top, bottom, part(0, x)) >= centres[x]) << bit;
                        }
                    }
                    row.iter_mut().zip(&codes).for_each(|(to, &bits)| *to = self.code(bits) as f64);
                }
            },
        );
        Ok(Response::F64(input.region, memory))
    }
}
