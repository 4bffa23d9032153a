//! Densitometry of the lung, from values in HU.

use super::table::{Feature, Part};
use crate::features::measure::at_ranks;
use crate::features::subject::{Subject, Values};

pub fn compute(subject: &Subject, parts: &[Part]) -> Vec<f64> {
    let Values { samples, range } = subject.unsegmented();
    let count = samples.layout.voxel_count as f64;
    let [sum, below_950, below_910, high] = samples.sums(|value| {
        let high = (-600.0..=-250.0).contains(&value);
        [value, f64::from(value < -950.0), f64::from(value < -910.0), f64::from(high)]
    });
    let percent = |voxels: f64| 100.0 * voxels / count;
    let summary = Summary {
        mean: sum / count,
        laa950: percent(below_950),
        laa910: percent(below_910),
        haa: percent(high),
        p15: at_ranks(samples, *range, &[0.15 * (count - 1.0)])[0],
        millilitres: samples.layout.region.millilitres(),
    };
    parts[0].evaluate(FEATURES, &summary)
}

pub struct Summary {
    mean: f64,
    laa950: f64,
    laa910: f64,
    haa: f64,
    p15: f64,
    millilitres: f64,
}

#[rustfmt::skip]
pub const FEATURES: &[Feature<Summary>] = &[
    ("laa950", "", "", "Percent below -950 HU", |s| s.laa950),
    ("laa910", "", "", "Percent below -910 HU", |s| s.laa910),
    ("haa", "", "", "Percent from -600 to -250 HU", |s| s.haa),
    ("perc15", "", "", "15th percentile, in HU", |s| s.p15),
    ("mean_density", "", "", "Mean, in HU", |s| s.mean),
    ("volume", "", "", "Volume, in mL", |s| s.millilitres),
    ("mass", "", "", "Mass in g, at 1 g/mL for water and 0 for air",
        |s| s.millilitres * (s.mean + 1000.0) / 1000.0),
];
