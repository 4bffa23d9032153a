//! The builder against plain versions of its definitions.

use fearless_simd::{Level, dispatch};
use rand::{RngExt, SeedableRng};

use super::sorting::{LANES, ROOM, sort_lanes};
use super::*;
use crate::learn::{Classes, Outcome};

#[test]
fn the_network_sorts_every_length() {
    let mut random = Random::seed_from_u64(1);
    for length in (0..300).chain([1023, 1024, 1025]) {
        let mut keys: Vec<[u32; LANES]> = (0..length + ROOM).map(|_| random.random()).collect();
        let mut expected: Vec<u32> = keys[..length].iter().map(|keys| keys[3]).collect();
        expected.sort_unstable();
        dispatch!(Level::new(), simd => sort_lanes(simd, &mut keys, length));
        assert!(keys[..length].iter().map(|keys| keys[3]).eq(expected), "{length}");
    }
}

#[test]
fn bins_are_even_and_never_part_equal_values() {
    let values: Vec<f64> = (0..1000).map(|at| f64::from(at.max(400))).collect();
    let feature = Feature::new(&values, Cuts::BetweenBins(7));
    let sizes: Vec<usize> = feature.levels.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    assert_eq!(sizes, [401, 100, 100, 100, 100, 100, 99]);
    assert_eq!(feature.borders[0], 400.5);
    let close = Feature::new(&[1.0_f64.next_up(), 1.0_f64.next_up().next_up()], Cuts::Exact);
    assert_eq!(close.threshold(0, 1), 1.0_f64.next_up());
}

/// Columns with many ties, an outcome of `kind` 0 (a number) or so many classes, and weights.
fn problem(kind: usize, cuts: Cuts, random: &mut Random) -> (Vec<Feature>, Targets, Vec<f64>) {
    let (cases, features) = (random.random_range(20..250), random.random_range(1..20));
    let mut column = |levels: usize| -> Vec<usize> {
        (0..cases)
            .map(|case| if case < levels { case } else { random.random_range(0..levels) })
            .collect()
    };
    let numbers = |whole: Vec<usize>| whole.into_iter().map(|it| it as f64).collect::<Vec<_>>();
    let features =
        (0..features).map(|at| Feature::new(&numbers(column(2 + 3 * at)), cuts)).collect();
    let outcome = match kind {
        0 => Outcome::Numbers(numbers(column(1000)).iter().map(|it| (it * 1e3).sin()).collect()),
        _ => Outcome::Classes(Classes {
            of: column(kind),
            names: vec![String::new(); kind].into(),
            ordered: false,
        }),
    };
    (features, Targets::of(&outcome), numbers(column(4)))
}

/// The weight and the squared sums of each group of cases.
fn groups(statistics: &Statistics, group: impl Fn(usize) -> usize) -> Vec<(f64, f64)> {
    let mut sums = vec![vec![0.0; statistics.stride]; 16];
    for (row, case) in statistics.table.chunks(statistics.stride).enumerate() {
        sums[group(row)].iter_mut().zip(case).for_each(|(sum, value)| *sum += value);
    }
    sums.iter().map(|sums| (sums[0], sums[1..].iter().map(|sum| sum * sum).sum())).collect()
}

fn every_cut(features: &[Feature]) -> impl Iterator<Item = (&Feature, f64)> {
    features.iter().flat_map(|feature| feature.values.iter().map(move |&value| (feature, value)))
}

#[test]
fn a_node_takes_the_best_of_all_cuts() {
    let mut random = Random::seed_from_u64(2);
    for round in 0..90 {
        let cuts = if round % 5 < 3 { Cuts::Exact } else { Cuts::BelowBins(256) };
        let (features, targets, weights) = problem([0, 2, 4][round % 3], cuts, &mut random);
        let mut builder = Builder::new(&features);
        targets.weigh(&weights, &mut builder.statistics);
        let penalty = (round % 2) as f64;
        builder.grow(&Growth { most_depth: 1, penalty, ..Growth::default() }, &mut random);
        let worth = |(feature, threshold): (&Feature, f64)| {
            let sides =
                groups(&builder.statistics, |row| usize::from(feature.values[row] > threshold));
            sides[..2].iter().map(|(weight, squares)| squares / (weight + penalty)).sum::<f64>()
        };
        let divides =
            |&(feature, value): &(&Feature, f64)| feature.values.iter().any(|&it| it > value);
        let best = every_cut(&features).filter(divides).map(worth).fold(0.0, f64::max);
        let found =
            worth((&features[builder.tree.features[0] as usize], builder.tree.thresholds[0]));
        assert!((found - best).abs() <= 1e-12 * best, "{found} {best}");
    }
}

#[test]
fn a_level_takes_the_best_of_all_cuts() {
    let mut random = Random::seed_from_u64(3);
    for round in 0..30 {
        let (features, targets, weights) =
            problem([0, 2, 4][round % 3], Cuts::BetweenBins(255), &mut random);
        let mut builder = Builder::new(&features);
        targets.weigh(&weights, &mut builder.statistics);
        Symmetric::new(4, 3.0, &mut random).grow(&mut builder, 0.0, &mut random);
        let mut leaves = vec![0; weights.len()];
        for (&feature, &threshold) in builder.tree.features.iter().zip(&builder.tree.thresholds) {
            let child = |row: usize, (feature, threshold): (&Feature, f64)| {
                2 * leaves[row] + usize::from(feature.values[row] > threshold)
            };
            let cosine = |cut| {
                let groups = groups(&builder.statistics, |row| child(row, cut));
                let product: f64 = groups.iter().map(|(weight, it)| it / (weight + 3.0)).sum();
                let length = groups.iter().map(|(weight, it)| it * weight / (weight + 3.0).powi(2));
                product / length.sum::<f64>().sqrt()
            };
            let divides =
                |&(feature, value): &(&Feature, f64)| feature.values.iter().any(|&it| it > value);
            let best = every_cut(&features).filter(divides).map(cosine).fold(0.0, f64::max);
            let taken = (&features[feature as usize], threshold);
            assert!((cosine(taken) - best).abs() <= 1e-10 * best);
            leaves = (0..weights.len()).map(|row| child(row, taken)).collect();
        }
        for (leaf, rows) in builder.leaves().enumerate() {
            assert!(rows.iter().all(|&row| leaves[usize::from(row)] == leaf));
        }
    }
}

#[test]
fn cases_reach_the_leaves_they_were_grown_in_on_every_vector_level() {
    let mut random = Random::seed_from_u64(4);
    for round in 0..30 {
        let (features, targets, weights) = problem([0, 2, 4][round % 3], Cuts::Exact, &mut random);
        let trees = [Level::new(), Level::baseline()].map(|simd| {
            let mut builder = Builder::new(&features);
            builder.simd = simd;
            targets.weigh(&weights, &mut builder.statistics);
            builder.grow(&Growth { draw: Some(1), ..Growth::default() }, &mut random.clone());
            let tree =
                builder.member((0..builder.leaves.len()).map(|leaf| leaf as f64).collect()).tree;
            for (leaf, rows) in builder.leaves().enumerate() {
                let reaches = |&row: &u16| tree.values_of(&features, row.into()) == [leaf as f64];
                assert!(rows.iter().all(reaches));
            }
            tree
        });
        assert_eq!(trees[0], trees[1]);
    }
}
