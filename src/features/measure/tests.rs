//! The summaries that take shortcuts, against plain versions of their definitions.

use faer::Mat;
use fearless_simd::Level;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Autocorrelation, Cooccurrence, Intensity, Peaks, Sphere, local_dimensions};
use crate::features::count::Cell;
use crate::features::layout::Layout;
use crate::features::samples::Samples;
use crate::features::testing::{random_case, vector_levels, voxels};
use crate::image::filter::Response;
use crate::image::vector::length;
use crate::image::{Grid, Region, Scan, Volume};

#[test]
fn intensity_statistics_follow_their_definitions() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for case in 0..60 {
        let size = [[3, 1, 1], [7, 3, 1], [33, 9, 11], [10, 10, 1], [500, 300, 1]]
            [if case < 3 { 4 } else { case % 4 }];
        let grid = Grid::axial(size, [1.0; 3]);
        // Smooth values, many ties, and outliers that crowd the others into one bucket.
        let shape = [|x: f64| x, |x: f64| (4.0 * x).round(), |x: f64| x.powi(-3)][case % 3];
        let mut values: Vec<_> =
            (0..grid.voxel_count()).map(|_| shape(random.random_range(-1.0..2.0))).collect();
        let volume = Volume::new(grid, values.clone());
        let (region, scan) = (Region::of(&volume, |_| true), Scan::F64(volume));
        let layout = &Layout::new(Level::new(), &region, 1).unwrap();
        let samples = Samples { layout, rows: Response::Scan(&scan).rows(&region) };
        let found = Intensity::new(&samples, samples.range().unwrap());

        values.sort_by(f64::total_cmp);
        let quantiles = [0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0].map(|share| {
            let rank = share * (values.len() - 1) as f64;
            let (low, high) = (values[rank.floor() as usize], values[rank.ceil() as usize]);
            low + (high - low) * rank.fract()
        });
        assert_eq!(
            [
                found.minimum,
                found.p10,
                found.p25,
                found.median,
                found.p75,
                found.p90,
                found.maximum
            ],
            quantiles
        );

        let moment = |values: &[f64], order| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter().map(|value| (value - mean).abs().powi(order)).sum::<f64>()
                / values.len() as f64
        };
        let central: Vec<_> = values
            .iter()
            .copied()
            .filter(|value| (found.p10..=found.p90).contains(value))
            .collect();
        for (found, expected) in [
            (found.mean_deviation, moment(&values, 1)),
            (found.variance, moment(&values, 2)),
            (found.fourth_moment, moment(&values, 4)),
            (found.robust_deviation, moment(&central, 1)),
        ] {
            assert!(
                (found - expected).abs() <= 1e-10 * expected,
                "case {case}: {found} is not {expected}"
            );
        }
    }
}

#[test]
fn maximal_correlation_matches_a_dense_solver() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for case in 0..200 {
        // Narrow bands have crowded eigenvalues, and sparse ones fall apart into pieces.
        let (levels, band) = (random.random_range(2..60), [1, 3, 60][case % 3]);
        let density = [0.2, 1.0][case % 2];
        let mut pairs = Vec::new();
        for level in 1..=levels {
            // Counts as uneven as a whole lung's, where the guard matters.
            let most = if level < 4 && case % 5 == 0 { 4_000_000 } else { 3 };
            for column in level..=levels.min(level + band) {
                if (level, column) == (1, 2) || random.random_bool(density) {
                    pairs.push(Cell { level, column, count: random.random_range(1..most) });
                }
            }
        }

        let size = levels as usize + 1;
        let total = 2.0 * pairs.iter().map(|cell| f64::from(cell.count)).sum::<f64>();
        let mut p = Mat::<f64>::zeros(size, size);
        for cell in &pairs {
            p[(cell.level as usize, cell.column as usize)] += f64::from(cell.count) / total;
            p[(cell.column as usize, cell.level as usize)] += f64::from(cell.count) / total;
        }
        let margin: Vec<_> = (0..size).map(|i| p.row(i).sum()).collect();
        let term = |i, j, k| p[(i, k)] * p[(j, k)] / (margin[i] * margin[k] + f64::EPSILON);
        let q = Mat::<f64>::from_fn(size, size, |i, j| (0..size).map(|k| term(i, j, k)).sum());
        let mut eigenvalues: Vec<_> =
            q.eigenvalues().unwrap().iter().map(|value| value.re).collect();
        eigenvalues.sort_by(f64::total_cmp);

        let (found, expected) = (
            Cooccurrence::new(pairs[..].into(), true).unwrap().maximal_correlation(f64::EPSILON),
            eigenvalues[size - 2],
        );
        let shift: f64 = margin.iter().filter(|&&p| p > 0.0).map(|p| f64::EPSILON / p).sum();
        assert!(
            (found * found - expected).abs() < 1e-9 + shift,
            "case {case}: {found} squared is not {expected}"
        );
    }
}

#[test]
fn statistics_of_a_histogram_are_those_of_its_values() {
    for_each_case(|samples, values, _| {
        let mut counts = vec![0; 41];
        values.iter().for_each(|&(_, value)| counts[value as usize] += 1);
        let fields = |of: Intensity| {
            [
                of.minimum,
                of.p10,
                of.p25,
                of.median,
                of.p75,
                of.p90,
                of.maximum,
                of.mean,
                of.variance,
                of.mean_deviation,
                of.robust_deviation,
                of.skewness(),
                of.kurtosis(3.0),
            ]
        };
        let expected = fields(Intensity::new(samples, samples.range().unwrap()));
        fields(Intensity::of_histogram(&counts))
            .into_iter()
            .zip(expected)
            .for_each(|(a, b)| assert_close(a, b));
    });
}

#[test]
fn autocorrelation_follows_its_definition() {
    for_each_case(|samples, values, scan| {
        let count = values.len() as f64;
        let mean = values.iter().map(|each| each.1).sum::<f64>() / count;
        let squares = values.iter().map(|each| (each.1 - mean).powi(2)).sum::<f64>();
        let (mut weights, mut products, mut differences) = (0.0, 0.0, 0.0);
        for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            let weight = if a.0 == b.0 { 0.0 } else { apart(a.0, b.0, scan).recip() };
            weights += weight;
            products += weight * (a.1 - mean) * (b.1 - mean);
            differences += weight * (a.1 - b.1).powi(2);
        }
        let found = Autocorrelation::new(samples, samples.range().unwrap());
        assert_close(found.moran, count / weights * products / squares);
        assert_close(found.geary, (count - 1.0) / (2.0 * weights) * differences / squares);
    });
}

#[test]
fn peaks_follow_their_definition() {
    for_each_case(|samples, values, scan| {
        let all = Region::of(scan, |_| true);
        let mean = |&(centre, _): &Voxel| {
            let near = voxels(&all)
                .zip(scan.values())
                .filter(|&(at, _)| apart(at, centre, scan) <= Sphere::RADIUS);
            let near: Vec<_> = near.map(|(_, &value)| f64::from(value)).collect();
            near.iter().sum::<f64>() / near.len() as f64
        };
        let (maximum, grid) = (samples.range().unwrap().1, scan.grid());
        let frame = samples.layout.bounds.grown(Sphere::new(grid).reach, grid);
        let (around, scan) = (Region::filling(*grid, frame), Scan::I16(scan.clone()));
        let found =
            Peaks::new(samples, maximum, &around, &Response::Scan(&scan).rows(&around)).unwrap();
        assert_close(found.global, values.iter().map(mean).fold(0.0, f64::max));
        assert_close(
            found.local,
            values.iter().filter(|each| each.1 == maximum).map(mean).fold(0.0, f64::max),
        );
    });
}

#[test]
fn local_dimensions_follow_their_definition() {
    for_each_case(|samples, values, _| {
        let found = local_dimensions(samples).concat();
        assert_eq!(found.len(), values.len());
        for (found, &([x, y, z], _)) in found.into_iter().zip(values) {
            let points = [1, 2, 3, 4].map(|reach| {
                let near = values.iter().filter(|(at, _)| {
                    at[2] == z && (at[0] - x).abs().max((at[1] - y).abs()) <= reach
                });
                let (low, high) = near.fold((f64::MAX, f64::MIN), |(low, high), each| {
                    (low.min(each.1), high.max(each.1))
                });
                let side = 2.0 * reach as f64;
                (-side.ln(), ((((high - low) / side).floor() + 1.0) / (side * side)).ln())
            });
            let mean = |term: fn(f64, f64) -> f64| {
                points.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / 4.0
            };
            let slope = (mean(|x, y| x * y) - mean(|x, _| x) * mean(|_, y| y))
                / (mean(|x, _| x * x) - mean(|x, _| x).powi(2));
            assert_close(found, slope);
        }
    });
}

type Voxel = ([isize; 3], f64);

fn for_each_case(check: impl Fn(&Samples, &[Voxel], &Volume<i16>)) {
    let sizes = [[9, 8, 7], [40, 3, 2], [1, 11, 13], [2, 2, 110], [17, 16, 1], [1, 1, 1]];
    for seed in 0..36 {
        let (volume, region) = random_case(seed as u64, sizes[seed % 6], 40);
        let value =
            |at: [isize; 3]| volume.values()[volume.grid().offset(at.map(|index| index as usize))];
        let values: Vec<Voxel> = voxels(&region).map(|at| (at, value(at).into())).collect();
        let (scan, levels) = (Scan::I16(volume.clone()), vector_levels());
        let layout = &Layout::new(levels[seed / 6 % levels.len()], &region, 1).unwrap();
        check(&Samples { layout, rows: Response::Scan(&scan).rows(&region) }, &values, &volume);
    }
}

fn apart(a: [isize; 3], b: [isize; 3], scan: &Volume<i16>) -> f64 {
    length([0, 1, 2].map(|axis| (a[axis] - b[axis]) as f64 * scan.grid().spacing[axis]))
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    let close = (found - expected).abs() <= 1e-10 * expected.abs().max(1.0);
    assert!(close || found.is_nan() && expected.is_nan(), "{found} is not {expected}");
}
