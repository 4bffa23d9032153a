//! Local intensity: the brightest spheres of 1 mL. They reach beyond the region.

use super::table::{Feature, Part};
use crate::features::measure::{Peaks, Sphere};
use crate::features::subject::Subject;
use crate::image::Region;

pub fn compute(subject: &Subject, parts: &[Part]) -> Vec<f64> {
    let values = subject.values();
    let (layout, grid) = (values.samples.layout, subject.whole.region.grid());
    let mut around = Region::filling(*grid, layout.bounds.grown(Sphere::new(grid).reach, grid));
    if let Some(cover) = subject.image.cover {
        around = around.intersection(cover);
    }
    let peaks =
        Peaks::new(&values.samples, values.range.1, &around, &subject.image.response.rows(&around));
    parts[0].evaluate(FEATURES, &peaks.unwrap_or(Peaks { local: f64::NAN, global: f64::NAN }))
}

#[rustfmt::skip]
pub const FEATURES: &[Feature<Peaks>] = &[
    ("peak_loc", "VJGA", "", "Local intensity peak", |s| s.local),
    ("peak_glob", "0F91", "", "Global intensity peak", |s| s.global),
];
