//! Size and shape, and where the values lie within it.

use std::cell::OnceCell;
use std::f64::consts::PI;

use super::table::{Feature, Part};
use crate::features::Convention;
use crate::features::measure::Autocorrelation;
use crate::features::shape::{Hull, Shape};
use crate::features::subject::{Subject, Values};
use crate::image::Span;
use crate::image::vector::{difference, length};

pub fn compute(subject: &Subject, parts: &[Part]) -> Vec<f64> {
    let (layout, part) = (subject.outline(), &parts[0]);
    let wants = |tags: &[&str]| part.rows.iter().any(|&row| tags.contains(&FEATURES[row].0));
    let values = |tags| subject.values.as_ref().filter(|_| wants(tags));
    let (shape, autocorrelation) = rayon::join(
        || Shape::new(layout),
        || {
            values(&["moran_i", "geary_c"])
                .map(|values| Autocorrelation::new(&values.samples, values.range))
        },
    );
    let (region, count) = (layout.region, layout.voxel_count as f64);
    let (mean, shift) = values(&["com", "integ_int"]).map_or((f64::NAN, f64::NAN), |values| {
        let (mean, weighted) = mean_and_centre(values);
        let sum = |axis| {
            region.spans().iter().map(move |span| span.voxel_count() as f64 * middle(span)[axis])
        };
        let shift = difference(weighted, [0, 1, 2].map(|axis| sum(axis).sum::<f64>() / count));
        (mean, length([0, 1, 2].map(|axis| shift[axis] * region.grid().spacing[axis])))
    });
    let correction = match subject.settings.convention {
        Convention::Ibsi => count / (count - 1.0),
        Convention::Pyradiomics => 1.0,
    };
    let summary = Summary {
        axes: shape.variances.map(|variance| 4.0 * (variance * correction).sqrt()),
        sides: [0, 1, 2]
            .map(|axis| layout.bounds.size()[axis] as f64 * region.grid().spacing[axis]),
        volume: shape.mesh_volume,
        area: shape.area,
        hull: OnceCell::new(),
        shape,
        mean,
        shift,
        autocorrelation,
    };
    part.evaluate(FEATURES, &summary)
}

pub struct Summary {
    shape: Shape,
    volume: f64,
    area: f64,
    /// The lengths of the principal axes, falling.
    axes: [f64; 3],
    /// Of the box around the mesh.
    sides: [f64; 3],
    hull: OnceCell<Hull>,
    mean: f64,
    /// From the centre of the outline to that of the values.
    shift: f64,
    autocorrelation: Option<Autocorrelation>,
}

#[rustfmt::skip]
pub const FEATURES: &[Feature<Summary>] = &[
    ("volume", "RNU0", "MeshVolume", "Volume (mesh)", |s| s.volume),
    ("vol_approx", "YEKZ", "VoxelVolume", "Volume (voxel counting)", |s| s.shape.voxel_volume),
    ("area_mesh", "C0JK", "SurfaceArea", "Surface area (mesh)", |s| s.area),
    ("av", "2PR5", "SurfaceVolumeRatio", "Surface to volume ratio", |s| s.area / s.volume),
    ("comp_1", "SKGS", "", "Compactness 1", |s| s.volume / (PI * s.area.powi(3)).sqrt()),
    ("comp_2", "BQWJ", "", "Compactness 2", |s| s.sphericity().powi(3)),
    ("sph_dispr", "KRCK", "", "Spherical disproportion", |s| 1.0 / s.sphericity()),
    ("sphericity", "QCFX", "Sphericity", "Sphericity", |s| s.sphericity()),
    ("asphericity", "25C7", "", "Asphericity", |s| 1.0 / s.sphericity() - 1.0),
    ("com", "KLMA", "", "Centre of mass shift", |s| s.shift),
    ("diam", "L0JK", "Maximum3DDiameter", "Maximum 3D diameter", |s| s.shape.diameter),
    ("", "", "Maximum2DDiameterRow", "Maximum diameter across the first axis",
        |s| s.shape.diameter_across[0]),
    ("", "", "Maximum2DDiameterColumn", "Maximum diameter across the second axis",
        |s| s.shape.diameter_across[1]),
    ("", "", "Maximum2DDiameterSlice", "Maximum diameter across the third axis",
        |s| s.shape.diameter_across[2]),
    ("pca_maj_axis", "TDIC", "MajorAxisLength", "Major axis length", |s| s.axes[0]),
    ("pca_min_axis", "P9VJ", "MinorAxisLength", "Minor axis length", |s| s.axes[1]),
    ("pca_least_axis", "7J51", "LeastAxisLength", "Least axis length", |s| s.axes[2]),
    ("pca_elongation", "Q3CK", "Elongation", "Elongation",
        |s| (s.shape.variances[1] / s.shape.variances[0]).sqrt()),
    ("pca_flatness", "N17B", "Flatness", "Flatness",
        |s| (s.shape.variances[2] / s.shape.variances[0]).sqrt()),
    ("vol_dens_aabb", "PBX1", "", "Volume density (AABB)",
        |s| s.volume / s.sides.iter().product::<f64>()),
    ("area_dens_aabb", "R59B", "", "Area density (AABB)", |s| s.area / box_area(s.sides)),
    ("vol_dens_aee", "6BDE", "", "Volume density (AEE)",
        |s| s.volume / (PI / 6.0 * s.axes.iter().product::<f64>())),
    ("area_dens_aee", "RDD2", "", "Area density (AEE)", |s| s.area / ellipsoid_area(s.axes)),
    ("vol_dens_conv_hull", "R3ER", "", "Volume density (convex hull)",
        |s| s.volume / s.hull().volume),
    ("area_dens_conv_hull", "7T7F", "", "Area density (convex hull)",
        |s| s.area / s.hull().area),
    ("integ_int", "99N0", "", "Integrated intensity", |s| s.volume * s.mean),
    ("moran_i", "N365", "", "Moran's I index",
        |s| s.autocorrelation.map_or(f64::NAN, |found| found.moran)),
    ("geary_c", "NPT7", "", "Geary's C measure",
        |s| s.autocorrelation.map_or(f64::NAN, |found| found.geary)),
];

impl Summary {
    fn sphericity(&self) -> f64 {
        (36.0 * PI * self.volume.powi(2)).cbrt() / self.area
    }

    fn hull(&self) -> Hull {
        *self.hull.get_or_init(|| self.shape.hull())
    }
}

fn middle(span: &Span) -> [f64; 3] {
    [f64::from(span.start + span.end - 1) / 2.0, span.y.into(), span.z.into()]
}

/// The centre is in voxels, each weighted by its value.
fn mean_and_centre(Values { samples, .. }: &Values) -> (f64, [f64; 3]) {
    let chunks = samples.map_spans(|span, values, sums: &mut [f64; 4]| {
        let (mut mass, mut moment) = (0.0, 0.0);
        for (x, value) in (span.start..).zip(values) {
            (mass, moment) = (mass + value, moment + value * f64::from(x));
        }
        let terms = [moment, mass * f64::from(span.y), mass * f64::from(span.z), mass];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    });
    let [x, y, z, mass] =
        [0, 1, 2, 3].map(|term| chunks.iter().map(|sums| sums[term]).sum::<f64>());
    (mass / samples.layout.voxel_count as f64, [x / mass, y / mass, z / mass])
}

fn box_area([a, b, c]: [f64; 3]) -> f64 {
    2.0 * (a * b + b * c + c * a)
}

/// By IBSI's series of Legendre polynomials, up to its degree of 20.
fn ellipsoid_area([a, b, c]: [f64; 3]) -> f64 {
    let (alpha, beta) = (1.0 - (b / a).powi(2), 1.0 - (c / a).powi(2));
    // Each polynomial carries its power of the eccentricities, so that a sphere divides by no 0.
    let (mut before, mut term, mut sum) = (0.0, 1.0, 0.0);
    for n in (0..=20).map(f64::from) {
        sum += term / (1.0 - 4.0 * n * n);
        let next = (2.0 * n + 1.0) * (alpha + beta) / 2.0 * term - n * alpha * beta * before;
        (before, term) = (term, next / (n + 1.0));
    }
    PI * a * b * sum
}
