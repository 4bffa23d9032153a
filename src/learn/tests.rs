//! What must hold for every registered step and model, and the inputs that users get wrong.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::*;
use crate::stats::auc;

/// Correlated normal features, of which the first three are `shift` higher in positive cases.
pub fn cohort(cases: usize, features: usize, shift: f64, seed: u64) -> Training {
    cohort_with(Outcome::two_classes((0..cases).map(|case| case % 5 < 2)), features, shift, seed)
}

/// The first three features rise by `shift` for each step of the outcome. The label `group` has
/// three values, and every case is measured twice.
pub fn cohort_with(outcome: Outcome, features: usize, shift: f64, seed: u64) -> Training {
    let (cases, targets) = (outcome.cases(), outcome.targets());
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let common: Vec<f64> = (0..cases).map(|_| normal()).collect();
    let values = ndarray::Array2::from_shape_fn((cases, features), |(case, feature)| {
        normal() + common[case] + if feature < 3 { shift * targets[case] } else { 0.0 }
    });
    let groups = [("group".into(), (0..cases).map(|case| (case % 3).to_string()).collect())];
    let (ids, names) = (labels("case", cases), labels("f", features));
    let rows = Rows { ids, names, values, labels: groups.into() };
    let again = Rows { values: rows.values.mapv(|value| value + 0.6 * normal()), ..rows.clone() };
    let replicates =
        Replicates { name: "again".into(), measurements: [rows.clone(), again].into() };
    Training::new(rows, outcome).unwrap().with_replicates(vec![replicates])
}

/// Of one thread and of several.
pub fn thread_pools() -> [rayon::ThreadPool; 2] {
    [1, 3].map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap())
}

pub fn labels(stem: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{stem}{index}")).collect()
}

pub fn edited(training: &Training, edit: impl FnOnce(&mut ndarray::Array2<f64>)) -> Training {
    let mut rows = training.rows().clone();
    edit(&mut rows.values);
    training.with_rows(rows).unwrap()
}

/// Defaults, but for what a method requires, and what would make these tests slow.
pub fn named<T: DeserializeOwned>(name: &str) -> T {
    let settings = include_str!("../../tests/data/learn/quick_settings.json");
    let settings: serde_json::Value = serde_json::from_str(settings).unwrap();
    serde_json::from_value(json!({ name: settings.get(name).unwrap_or(&json!({})) })).unwrap()
}

fn steps(names: &[&str]) -> Vec<Step> {
    names.iter().map(|name| named(name)).collect()
}

const USUAL_STEPS: &[&str] = &["impute", "standardize", "t_test", "lasso"];

/// A step, after what it needs: weights, or fewer features than cases.
pub fn ready(name: &str) -> Vec<Step> {
    match name {
        "combination" | "stepwise" => steps(&["lasso", name]),
        _ => steps(&[name]),
    }
}

pub fn steps_of_classes() -> impl Iterator<Item = &'static str> {
    Step::NAMES.iter().copied().filter(|&name| name != "univariate_cox")
}

fn classifiers() -> impl Iterator<Item = &'static str> {
    Model::NAMES.iter().copied().filter(|&name| !matches!(name, "linear" | "cox"))
}

/// Each step before one model, and each model after no step and after the usual ones.
fn recipes() -> impl Iterator<Item = (Vec<Step>, Model)> {
    let each_step = steps_of_classes().map(|name| (ready(name), "logistic"));
    let each_model = classifiers().flat_map(|model| [(vec![], model), (steps(USUAL_STEPS), model)]);
    each_step.chain(each_model).map(|(steps, model)| (steps, named(model)))
}

fn fit(
    steps: &[Step],
    model: &Model,
    training: &Training,
) -> Result<(Selection, FittedModel), Error> {
    let selection = Selection::fit(steps, training, 1)?;
    let fitted = model.fit(&training.selected(&selection)?, 1)?;
    Ok((selection, fitted))
}

fn score((selection, model): &(Selection, FittedModel), rows: &Rows) -> Vec<f64> {
    model.score(&selection.apply(rows).unwrap()).unwrap().into_iter().collect()
}

fn pooled_auc(steps: &[Step], model: &Model, all: &Training) -> f64 {
    let folds = folds(&all.rows().ids, all.outcome(), 5, 1).unwrap();
    let mut scores = vec![0.0; folds.len()];
    for (inside, held_out) in folds::splits(&folds) {
        let fitted = fit(steps, model, &all.take(&inside).unwrap()).unwrap();
        for (&row, score) in held_out.iter().zip(score(&fitted, &all.rows().take(&held_out))) {
            scores[row] = score;
        }
    }
    auc(&all.outcome().positive().unwrap(), &scores).value
}

#[test]
fn noise_scores_at_chance() {
    // One cohort's AUC has a deviation near 0.1, so the mean of 16 has one near 0.025.
    for (steps, model) in recipes() {
        let aucs = (0..16).map(|seed| pooled_auc(&steps, &model, &cohort(50, 100, 0.0, seed)));
        let mean = aucs.sum::<f64>() / 16.0;
        assert!((mean - 0.5).abs() < 0.075, "{steps:?} {model:?}: {mean}");
    }
}

#[test]
fn signal_is_found() {
    for (steps, model) in recipes() {
        // The pure leaves of one tree give only two scores, which rank coarsely.
        let shift = if model.name() == "decision_tree" { 4.0 } else { 2.0 };
        let auc = pooled_auc(&steps, &model, &cohort(80, 12, shift, 1));
        assert!(auc > 0.85, "{steps:?} {model:?}: {auc}");
    }
}

#[test]
fn row_order_and_threads_change_no_bit() {
    let training = cohort(60, 80, 1.5, 2);
    let mut order: Vec<usize> = (0..60).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(1));
    let shuffled = training.take(&order).unwrap();
    let pools = thread_pools();
    for (steps, model) in recipes() {
        let first = pools[0].install(|| fit(&steps, &model, &training)).unwrap();
        assert_eq!(first, pools[1].install(|| fit(&steps, &model, &shuffled)).unwrap());
    }
}

#[test]
fn a_score_depends_on_its_own_case_alone() {
    let (training, new) = (cohort(40, 8, 2.0, 3), cohort(10, 8, 2.0, 4));
    let mut mirrored = new.rows().take(&[7]);
    mirrored.names.reverse();
    mirrored.values.invert_axis(ndarray::Axis(1));
    for (steps, model) in recipes() {
        let fitted = fit(&steps, &model, &training).unwrap();
        assert_eq!(score(&fitted, &mirrored), [score(&fitted, new.rows())[7]]);
        assert!(score(&fitted, &new.rows().take(&[])).is_empty());
    }
}

#[test]
fn awkward_columns_give_finite_fits_that_survive_json() {
    let training = edited(&cohort(30, 40, 2.0, 5), |values| {
        values.column_mut(0).mapv_inplace(|value| value * 1e13);
        values.column_mut(1).mapv_inplace(|value| value * 1e-13);
        values.column_mut(2).mapv_inplace(|value| value + 1e13);
        values.column_mut(3).fill(0.1);
        values.column_mut(4).mapv_inplace(f64::signum);
        values.column_mut(5).fill(0.0);
        values[[3, 5]] = 1e13;
        for case in 0..30 {
            values[[case, 6]] = f64::from(case % 5 < 2);
            values[[case, 7]] = values[[case, 6]];
        }
    });
    for (steps, model) in recipes() {
        let fitted = fit(&steps, &model, &training).unwrap();
        let text = serde_json::to_string(&fitted).unwrap();
        assert_eq!(fitted, serde_json::from_str(&text).unwrap());
        assert!(!text.contains("case1"));
        assert!(score(&fitted, training.rows()).iter().all(|score| (0.0..=1.0).contains(score)));
    }
}

#[test]
fn without_features_the_base_rate_is_predicted() {
    let constant = edited(&cohort(20, 3, 0.0, 6), |values| values.fill(7.0));
    for training in [constant, cohort(20, 0, 0.0, 6)] {
        for (steps, model) in recipes() {
            let fitted = fit(&steps, &model, &training).unwrap();
            assert!(fitted.1.is_base_rate());
            assert_eq!(score(&fitted, training.rows()), [0.4; 20]);
        }
    }
}

#[test]
fn a_missing_value_is_named_unless_it_is_imputed() {
    let complete = cohort(30, 4, 3.0, 7);
    for gap in [f64::NAN, f64::NEG_INFINITY, 1e200] {
        let training = edited(&complete, |values| values[[4, 2]] = gap);
        for (steps, model) in recipes() {
            match fit(&steps, &model, &training) {
                Ok(_) => assert_eq!(steps[0], named("impute")),
                Err(error) => {
                    assert!(error.to_string().contains("`f2` in case `case4`: add `impute`"))
                }
            }
        }
        for name in classifiers() {
            let error = named::<Model>(name).fit(&complete, 1).unwrap().score(training.rows());
            assert!(matches!(error, Err(Error::MissingValue { method, .. }) if method == name));
        }
    }
}

#[test]
fn imputing_and_scaling_use_the_training_values() {
    const NAN: f64 = f64::NAN;
    let rows = |columns: &[&[f64]]| {
        Rows::from_columns(labels("case", columns[0].len()), labels("f", 3), columns)
    };
    let training = rows(&[&[1.0, NAN, 5.0, f64::INFINITY], &[NAN; 4], &[2.0; 4]]);
    let training =
        Training::new(training, Outcome::two_classes([true, true, false, false])).unwrap();
    let new = rows(&[&[NAN, 7.0], &[1.0, 1.0], &[NAN, 9.0]]);
    let apply = |names| {
        let rows = Selection::fit(&steps(names), &training, 1).unwrap().apply(&new).unwrap();
        (rows.names.join(" "), rows.values.t().iter().copied().collect::<Vec<_>>())
    };
    assert_eq!(apply(&["impute"]), ("f0 f2".into(), vec![3.0, 7.0, 2.0, 9.0]));
    assert_eq!(apply(&["standardize", "impute"]), ("f0".into(), vec![0.0, 2.0]));
}

#[test]
fn a_selection_keeps_and_needs_only_its_survivors() {
    let training = cohort(60, 50, 2.0, 8);
    let selection = Selection::fit(&steps(USUAL_STEPS), &training, 1).unwrap();
    let weights = selection.weights();
    assert!(weights[0].0 == "f0" && weights[0].1.unwrap() > 0.0, "{weights:?}");
    let text = serde_json::to_string(&selection).unwrap();
    let stored = training.rows().names.iter().filter(|name| text.contains(&format!("\"{name}\"")));
    assert!(stored.eq(weights.iter().map(|(name, _)| name)));

    let mut renamed = training.rows().clone();
    renamed.names[0] = "other".into();
    assert_eq!(selection.apply(&renamed), Err(Error::MissingColumn("f0".into())));
    let filtered = Selection::fit(&steps(&["t_test"]), &training, 1).unwrap();
    assert_eq!(filtered.weights()[0], ("f0".into(), None));
}

#[test]
fn small_cohorts_shrink_the_inner_folds_or_say_why_not() {
    let all = cohort(20, 6, 2.0, 9);
    let message = |rows: &[usize], names, model| {
        let fitted = all.take(rows).and_then(|it| fit(&steps(names), &named(model), &it));
        fitted.err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert_eq!(message(&[0, 1, 5, 2, 3, 4], &["lasso"], "svm"), "");
    assert_eq!(message(&[0, 1, 2, 3], &[], "svm"), "");
    assert_eq!(message(&[0, 2], &[], "logistic"), "");
    assert_eq!(
        message(&[0, 1, 2, 3, 4], &["lasso"], "svm"),
        "`lasso` needs at least 3 training patients of each class, and class `1` has 2: \
         add cases, or do without `lasso`"
    );
    assert!(message(&[0, 1, 2], &["t_test"], "svm").contains("class `0` has 1"));
    assert!(message(&[0, 1, 2], &[], "svm").starts_with("`svm` needs at least 2"));
    assert!(
        message(&[0, 1], &[], "svm").starts_with("none of the 2 training cases is of class `0`")
    );
    assert!(message(&[], &[], "svm").starts_with("there are no training cases"));
    assert!(message(&[0, 0, 2], &[], "svm").starts_with("two cases are named `case0`"));
}

#[test]
fn parameters_are_checked_and_written_with_their_defaults() {
    assert_eq!(
        serde_json::to_value(named::<Step>("lasso")).unwrap(),
        json!({"lasso": {"folds": 10, "family": null, "rule": "min"}})
    );
    for wrong in
        [json!({"lasso": {"folds": 2}}), json!({"t_test": {"p": 5}}), json!({"impute": {"by": 1}})]
    {
        assert!(serde_json::from_value::<Step>(wrong).is_err());
    }
}

#[test]
fn logistic_regression_is_finite_under_separation_however_weak_the_penalty() {
    for (features, c) in [3, 100].into_iter().flat_map(|it| [1.0, 1e6, 1e12].map(|c| (it, c))) {
        let training = cohort(30, features, 20.0, 10);
        let model: Model = serde_json::from_value(json!({"logistic": {"c": c}})).unwrap();
        let scores = score(&fit(&[], &model, &training).unwrap(), training.rows());
        assert_eq!(
            auc(&training.outcome().positive().unwrap(), &scores).value,
            1.0,
            "{features} features, c = {c}"
        );
    }
}
