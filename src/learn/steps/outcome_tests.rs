//! What must hold for every registered step and model when the outcome is several classes or a number.

use ndarray::Array2;

use crate::learn::tests::{cohort_with, edited, labels, named, ready, thread_pools};
use crate::learn::*;
use crate::stats::spearman;

/// Four classes with and without an order, and a number.
fn outcomes(cases: usize) -> [Outcome; 3] {
    let classes = |ordered| {
        let (of, names) = ((0..cases).map(|case| case % 4).collect(), labels("stage", 4).into());
        Outcome::Classes(Classes { of, names, ordered })
    };
    let numbers = (0..cases).map(|case| (case * 7 % 31) as f64 / 10.0).collect();
    [classes(true), classes(false), Outcome::Numbers(numbers)]
}

type Recipe = (Vec<Step>, Model);
type Fit = (Selection, FittedModel);

/// Each step and each model that takes this kind of outcome.
fn recipes(outcome: &Outcome) -> Vec<Recipe> {
    let usual = if matches!(outcome, Outcome::Numbers(_)) { "linear" } else { "logistic" };
    let steps = Step::NAMES.iter().map(|name| (ready(name), named(usual)));
    let models = Model::NAMES.iter().map(|name| (vec![named("standardize")], named(name)));
    let training = cohort_with(outcome.clone(), 4, 2.0, 1);
    let is_taken = |it: &Recipe| !matches!(fit(it, &training), Err(Error::WrongOutcome { .. }));
    steps.chain(models).filter(is_taken).collect()
}

fn fit((steps, model): &Recipe, training: &Training) -> Result<Fit, Error> {
    let selection = Selection::fit(steps, training, 1)?;
    let fitted = model.fit(&training.selected(&selection)?, 1)?;
    Ok((selection, fitted))
}

fn scores((selection, model): &Fit, rows: &Rows) -> Array2<f64> {
    model.score(&selection.apply(rows).unwrap()).unwrap()
}

/// The rank correlation of the outcome with its expected value, on the last `held_out` cases.
fn held_out_correlation(recipe: &Recipe, all: &Training, held_out: usize) -> f64 {
    let (inside, outside): (Vec<_>, Vec<_>) =
        (0..all.cases()).partition(|row| row + held_out < all.cases());
    let scores =
        scores(&fit(recipe, &all.take(&inside).unwrap()).unwrap(), &all.rows().take(&outside));
    // One is added, so that a number is weighted by 1.
    let expected =
        scores.outer_iter().map(|row| row.iter().zip(1..).map(|(p, at)| p * f64::from(at)).sum());
    let rho = spearman(&expected.collect::<Vec<f64>>(), &all.outcome().take(&outside).targets())
        .statistic;
    if rho.is_nan() { 0.0 } else { rho }
}

#[test]
fn only_what_makes_no_sense_is_refused() {
    let refused = [
        "t_test mann_whitney univariate_logistic univariate_cox stepwise",
        "t_test mann_whitney univariate_logistic univariate_cox lars stepwise",
        "t_test mann_whitney kruskal_wallis univariate_logistic univariate_cox",
    ];
    for (outcome, expected) in outcomes(40).into_iter().zip(refused) {
        let training = cohort_with(outcome, 4, 2.0, 1);
        let is_refused = |name: &&str| {
            matches!(Selection::fit(&ready(name), &training, 1), Err(Error::WrongOutcome { .. }))
        };
        assert_eq!(
            Step::NAMES.iter().copied().filter(is_refused).collect::<Vec<_>>().join(" "),
            expected
        );
    }
}

#[test]
fn noise_scores_at_chance_and_signal_is_found() {
    for outcome in &outcomes(240)[1..] {
        for recipe in recipes(&outcome.take(&Vec::from_iter(0..40))) {
            let of = |features, shift, seed| {
                held_out_correlation(
                    &recipe,
                    &cohort_with(outcome.clone(), features, shift, seed),
                    200,
                )
            };
            // Each has a deviation of 0.07, so the mean of four has one of 0.035.
            let mean = (0..4).map(|seed| of(50, 0.0, seed)).sum::<f64>() / 4.0;
            assert!(mean.abs() < 0.11, "{recipe:?}: {mean}");
            assert!(of(6, 3.0, 1) > 0.7, "{recipe:?}");
        }
    }
}

/// With extreme sizes, a constant, an outlier, and two copies of the `targets`.
pub(super) fn awkward(plain: &Training, targets: &ndarray::Array1<f64>) -> Training {
    edited(plain, |values| {
        values.column_mut(0).mapv_inplace(|value| value * 1e13);
        values.column_mut(1).mapv_inplace(|value| value * 1e-13);
        values.column_mut(2).mapv_inplace(|value| value + 1e13);
        values.column_mut(3).fill(0.1);
        values.column_mut(4).mapv_inplace(f64::signum);
        values[[3, 5]] = 1e13;
        (6..8).for_each(|column| values.column_mut(column).assign(targets));
    })
}

#[test]
fn awkward_columns_give_finite_fits_whatever_the_order_and_threads() {
    let pools = thread_pools();
    for outcome in outcomes(32) {
        let targets = ndarray::Array1::from(outcome.targets());
        let training = awkward(&cohort_with(outcome.clone(), 40, 2.0, 5), &targets);
        let reversed = training.take(&Vec::from_iter((0..32).rev())).unwrap();
        for recipe in recipes(&outcome) {
            let fitted = pools[0].install(|| fit(&recipe, &training)).unwrap();
            assert_eq!(fitted, pools[1].install(|| fit(&recipe, &reversed)).unwrap());
            assert_eq!(
                fitted,
                serde_json::from_str(&serde_json::to_string(&fitted).unwrap()).unwrap()
            );
            let all = scores(&fitted, training.rows());
            assert_eq!(all.row(7), scores(&fitted, &training.rows().take(&[7])).row(0));
            for score in all.outer_iter() {
                assert!(score.iter().all(|it| it.is_finite()), "{recipe:?}");
                assert!(score.len() == 1 || (score.sum() - 1.0).abs() < 1e-9, "{recipe:?}");
            }
        }
    }
}
