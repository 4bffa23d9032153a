//! The conditions that define each path's solutions, checked from the raw columns.

use super::design::Table;
use super::*;
use crate::learn::family::{sigmoid, softmax};
use crate::learn::risk_sets::{RiskSets, Ties};
use crate::learn::tests::cohort;
use crate::learn::vectors::{combine, largest_size};
use crate::stats::FollowUp;

/// Columns with copies, sums, ties and outliers, and one more row than the targets of two classes.
fn awkward(seed: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
    let (cases, features) = (5 + seed * 7 % 60, 9 + seed * 11 % 70);
    let training = cohort(cases + 1, features, (seed % 4) as f64, seed as u64);
    let mut columns: Vec<Vec<f64>> = training.columns().iter().map(|it| it.to_vec()).collect();
    let nearness = 10f64.powi(-(seed as i32 % 13));
    let mix = |a: usize, b: usize, factor| {
        combine(cases + 1, [&columns[a][..], &columns[b]], &[1.0, factor])
    };
    (columns[3], columns[4], columns[5]) = (mix(0, 0, -4.0), mix(1, 2, 1.0), mix(1, 5, nearness));
    columns[6] = (0..=cases).map(|row| f64::from(row == seed % cases)).collect();
    // One outlier lies among the fitted rows, and one in the row left out.
    (columns[7][0], columns[2][cases]) = (1e13, 1e13);
    if seed.is_multiple_of(5) {
        columns.iter_mut().flatten().for_each(|value| *value = f64::from(*value > 0.0));
    }
    (columns, training.outcome().targets()[..cases].to_vec())
}

fn on_design<T>(columns: &[Vec<f64>], solve: impl Fn(&Design) -> T) -> T {
    let rows: Vec<usize> = (0..columns[0].len() - 1).collect();
    let table = Table::new(columns.iter().map(Vec::as_slice).collect(), rows.len() + 1);
    solve(&Design::new(&table, &rows))
}

/// For each link and varying column, the standardised coefficient and the mean pull.
fn pulls(point: &Point, columns: &[Vec<f64>], targets: &[f64], family: Family) -> Vec<(f64, f64)> {
    let residuals_of = |(row, &target): (usize, &f64)| -> Vec<f64> {
        let link = |equation: &Equation| {
            let terms = equation.coefficients.iter().map(|&(at, it)| it * columns[at][row]);
            equation.intercept + terms.sum::<f64>()
        };
        let mut links: Vec<f64> = point.equations.iter().map(link).collect();
        match family {
            Family::LeastSquares => vec![target - links[0]],
            Family::Cox => links,
            Family::Logistic => vec![target - sigmoid(links[0])],
            Family::Multinomial => {
                softmax(&mut links);
                (0..links.len()).map(|it| f64::from(it == target as usize) - links[it]).collect()
            }
        }
    };
    let residuals: Vec<Vec<f64>> = targets.iter().enumerate().map(residuals_of).collect();
    let (used, mut found) = (point.by_column(), Vec::new());
    for link in 0..point.equations.len() {
        let mut residuals: Vec<f64> = residuals.iter().map(|it| it[link]).collect();
        if family == Family::Cox {
            let cases = Vec::from_iter(targets.iter().copied().map(FollowUp::of_target));
            RiskSets::of(&cases, Ties::Breslow).differentiate(&residuals.clone(), &mut residuals);
        }
        assert!(Moments::of(&residuals).mean.abs() < 1e-6 * point.at.max(1e-2));
        for (index, column) in columns.iter().enumerate() {
            let own = Moments::of(&column[..targets.len()]);
            let pull: f64 = column.iter().zip(&residuals).map(|(x, r)| (x - own.mean) * r).sum();
            let coefficient = used.get(&index).map_or(0.0, |it| it[link]) * own.deviation();
            found.extend(own.varies().then(|| (coefficient, pull / (own.count * own.deviation()))));
        }
    }
    found
}

fn assert_optimal(
    pulls: &[(f64, f64)],
    Penalty { lasso, ridge }: Penalty,
    share: f64,
    seed: usize,
) {
    for &(coefficient, pull) in pulls {
        let excess = match coefficient {
            0.0 => pull.abs() - lasso,
            _ => (pull - lasso * coefficient.signum() - ridge * coefficient).abs(),
        };
        assert!(excess < share * lasso, "seed {seed}: {excess:e} of {lasso:e}");
    }
}

#[test]
fn every_penalised_point_is_optimal_among_copies_sums_ties_and_outliers() {
    for seed in 0..240 {
        let (columns, two) = awkward(seed);
        let alpha = if seed % 7 < 5 { 1.0 } else { [0.01, 0.5, 0.95][seed % 3] };
        let several = (0..two.len()).map(|case| (case % 5).min(2 + seed % 3) as f64).collect();
        let time = |(case, class): (usize, &f64)| {
            (9.0 - 5.0 * class + (case % (2 + seed)) as f64)
                * if case % 4 == 3 { -1.0 } else { 1.0 }
        };
        let times = two.iter().enumerate().map(time).collect();
        let mut tasks = vec![(Family::Logistic, two.clone()), (Family::LeastSquares, two)];
        tasks.push((Family::Cox, times));
        tasks.extend((seed % 4 == seed / 4 % 4).then_some((Family::Multinomial, several)));
        for (family, targets) in tasks {
            let path = on_design(&columns, |it| solve_path(it, &targets, family, alpha)).unwrap();
            assert!(path[0].weights().is_empty() && !path[1].weights().is_empty());
            let mut used = path.iter().flat_map(Point::weights);
            assert!(alpha < 1.0 || used.all(|(column, _)| column != 3), "the copy entered");
            let is_scaled = family == Family::LeastSquares;
            let spread = if is_scaled { Moments::of(&targets).deviation() } else { 1.0 };
            for mut point in path {
                if family == Family::Multinomial {
                    centre_classes(&mut point, alpha);
                }
                let [lasso, ridge] = [alpha, (1.0 - alpha) / spread].map(|it| it * point.at);
                let pulls = pulls(&point, &columns, &targets, family);
                assert_optimal(&pulls, Penalty { lasso, ridge }, 1e-6, seed);
            }
        }
    }
}

#[test]
fn least_angle_steps_follow_the_lasso_to_least_squares() {
    for seed in 0..240 {
        let (mut columns, targets) = awkward(seed);
        // The last norm of a near copy is all rounding error.
        columns[5] = columns[1].clone();
        let path = on_design(&columns, |it| lars::path(it, &targets, Angles::Lasso));
        let all: Vec<_> =
            path.iter().map(|it| pulls(it, &columns, &targets, Family::LeastSquares)).collect();
        let force = |at: usize| largest_size(&all[at].iter().map(|it| it.1).collect::<Vec<_>>());
        let norm = |at: usize| all[at].iter().map(|it| it.0.abs()).sum::<f64>();
        assert!(force(99) < 1e-8 * force(0), "seed {seed}");
        for (at, point) in path[..99].iter().enumerate() {
            assert!((norm(at) / norm(99) - point.at).abs() < 1e-9, "seed {seed}");
            assert_optimal(&all[at], Penalty { lasso: force(at), ridge: 0.0 }, 1e-5, seed);
        }
    }
}

#[test]
fn the_units_of_a_number_change_nothing_else() {
    let (columns, targets) = awkward(7);
    let last = |unit: f64, offset: f64| {
        let targets: Vec<f64> = targets.iter().map(|it| it * unit + offset).collect();
        let path = on_design(&columns, |it| solve_path(it, &targets, Family::LeastSquares, 0.5));
        path.unwrap().pop().unwrap().weights().into_iter().map(move |(at, it)| (at, it / unit))
    };
    for (unit, offset) in [(1e-14, 0.0), (1e14, 0.0), (1.0, 1e12)] {
        for (found, plain) in last(unit, offset).zip(last(1.0, 0.0)) {
            assert!(found.0 == plain.0 && (found.1 / plain.1 - 1.0).abs() < 1e-5);
        }
    }
}

#[test]
fn the_weight_of_several_classes_is_their_widest_gap() {
    let equation = |coefficients: &[(usize, f64)]| Equation {
        intercept: 0.0,
        coefficients: coefficients.to_vec(),
    };
    let equations = [&[(0, 1.0)][..], &[(1, -3.0)], &[(0, -0.5), (4, 2.0)]].map(equation).to_vec();
    assert_eq!(Point { at: 1.0, equations }.weights(), [(0, -1.5), (1, 3.0), (4, 2.0)]);
}
