//! Points on a sphere, and spherical harmonics at them.

use std::f64::consts::PI;

use rustfft::num_complex::Complex64;

use crate::image::vector::{difference, length, unit};

type Point = [f64; 3];

/// The corners of an icosahedron on the unit sphere, with each face split in four `splits` times.
pub(super) fn icosphere(splits: usize) -> Vec<Point> {
    let golden = (1.0 + 5.0_f64.sqrt()) / 2.0;
    let signs = [[1.0, golden], [1.0, -golden], [-1.0, golden], [-1.0, -golden]];
    let corners = signs.iter().flat_map(|&[a, b]| [[a, b, 0.0], [0.0, a, b], [b, 0.0, a]]);
    let mut points: Vec<Point> = corners.map(unit).collect();
    for _ in 0..splits {
        let pairs = Vec::from_iter((0..points.len()).flat_map(|a| (0..a).map(move |b| [a, b])));
        let apart = |&[a, b]: &[usize; 2]| length(difference(points[a], points[b]));
        // Edges differ by under a fifth, and no other two points are nearly as close.
        let longest = 1.35 * pairs.iter().map(apart).fold(f64::MAX, f64::min);
        let middle =
            |&[a, b]: &[usize; 2]| unit([0, 1, 2].map(|axis| points[a][axis] + points[b][axis]));
        let middles: Vec<_> =
            pairs.iter().filter(|pair| apart(pair) < longest).map(middle).collect();
        points.extend(middles);
    }
    points
}

/// The harmonics of one degree at a point, with the two angles swapped as PyRadiomics swaps them.
pub(super) fn harmonics(degree: usize, [x, y, z]: Point) -> Vec<Complex64> {
    let (azimuth, cosine) = (z.clamp(-1.0, 1.0).acos(), y.atan2(x).cos());
    let of_order = |order: usize| {
        let sine = (1.0 - cosine * cosine).sqrt();
        let mut pair = [0.0, (1..=order).map(|k| -((2 * k - 1) as f64) * sine).product()];
        for n in order + 1..=degree {
            let next = (2 * n - 1) as f64 * cosine * pair[1] - (n + order - 1) as f64 * pair[0];
            pair = [pair[1], next / (n - order) as f64];
        }
        let ratio: f64 = (degree - order + 1..=degree + order).map(|k| k as f64).product();
        let norm = ((2 * degree + 1) as f64 / (4.0 * PI * ratio)).sqrt();
        Complex64::from_polar(norm * pair[1], order as f64 * azimuth)
    };
    let negative = |order: usize| of_order(order).conj() * (-1.0_f64).powi(order as i32);
    (1..=degree).map(negative).chain((0..=degree).map(of_order)).collect()
}
