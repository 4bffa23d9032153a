//! What must hold for the SVM, KNN and the trees on every kind of outcome.

use serde_json::{Value, from_value, json};

use super::*;
use crate::learn::tests::{cohort_with, labels, named, thread_pools};
use crate::learn::{Classes, Outcome, Selection, Step};

const TREES: [&str; 6] = [
    "decision_tree",
    "random_forest",
    "adaboost",
    "gradient_boosting",
    "newton_boosting",
    "oblivious_boosting",
];

fn models() -> impl Iterator<Item = Model> {
    ["svm", "knn"].into_iter().chain(TREES).map(named)
}

fn outcomes(cases: usize) -> [Outcome; 3] {
    let of = (0..cases).map(|case| case % 4).collect();
    [
        Outcome::two_classes((0..cases).map(|case| case % 2 == 1)),
        Outcome::Classes(Classes { of, names: labels("class", 4).into(), ordered: false }),
        Outcome::Numbers((0..cases).map(|case| 2.0 * (case as f64).sin()).collect()),
    ]
}

fn assert_sound(model: &Model, training: &Training) -> FittedModel {
    let fitted = model.fit(training, 1).unwrap();
    assert_eq!(fitted, serde_json::from_str(&serde_json::to_string(&fitted).unwrap()).unwrap());
    let scores = fitted.score(training.rows()).unwrap();
    assert_eq!(scores.dim(), (training.cases(), training.outcome().base_rate().len()));
    assert!(scores.iter().all(|score| score.is_finite()), "{model:?}");
    if let Outcome::Classes(_) = training.outcome() {
        assert!(scores.iter().all(|score| (0.0..=1.0).contains(score)), "{model:?}");
        assert!(
            scores.rows().into_iter().all(|row| row.len() == 1 || (row.sum() - 1.0).abs() < 1e-9)
        );
    }
    fitted
}

#[test]
fn tables_large_enough_to_share_among_threads_give_the_same_bits() {
    let pools = thread_pools();
    for outcome in outcomes(300) {
        let training = cohort_with(outcome, 120, 3.0, 1);
        for model in models() {
            let fitted = pools[0].install(|| assert_sound(&model, &training));
            assert_eq!(fitted, pools[1].install(|| model.fit(&training, 1).unwrap()));
            let Some(shares) = fitted.importances() else { continue };
            let share = |count| shares.iter().take(count).map(|it| it.1).sum::<f64>();
            assert!((share(120) - 1.0).abs() < 1e-9 && share(3) > 0.25, "{model:?}: {}", share(3));
        }
    }
}

#[test]
fn extreme_settings_stay_finite_on_noise_separation_and_twins() {
    let settings: Value = json!([
        {"svm": {"c": 1e4, "gamma": 1e300, "epsilon": 0}},
        {"svm": {"c": 1e-300, "gamma": 1e-300, "epsilon": 1e9}},
        {"knn": {"k": 16, "weights": "distance"}},
        {"decision_tree": {"min_samples_leaf": 100}},
        {"random_forest": {"trees": 1, "max_features": 100}},
        {"adaboost": {"trees": 2000}},
        {"gradient_boosting": {"learning_rate": 1, "subsample": 1e-9}},
        {"gradient_boosting": {"learning_rate": 1, "subsample": 0.5, "trees": 500}},
        {"newton_boosting": {"learning_rate": 1, "lambda": 0, "min_child_weight": 0}},
        {"newton_boosting": {"min_child_weight": 1e300, "gamma": 1e300, "lambda": 1e300}},
        {"oblivious_boosting": {"trees": 100, "learning_rate": 1, "l2_leaf_reg": 1e-300}},
        {"oblivious_boosting": {"trees": 5, "random_strength": 1e300, "depth": 10}},
    ]);
    for (outcome, shift) in outcomes(16).into_iter().flat_map(|it| [(it.clone(), 0.0), (it, 50.0)])
    {
        let training = cohort_with(outcome, 2, shift, 2);
        let mut twins = training.rows().clone();
        twins.values.indexed_iter_mut().for_each(|((case, _), value)| *value = (case / 8) as f64);
        for model in from_value::<Vec<Model>>(settings.clone()).unwrap() {
            assert_sound(&model, &training);
            assert_sound(&model, &training.with_rows(twins.clone()).unwrap());
        }
    }
}

#[test]
fn the_units_of_a_number_do_not_change_the_trees() {
    let [.., outcome] = outcomes(60);
    let training = cohort_with(outcome, 3, 1.0, 3);
    for (model, (scale, offset)) in
        TREES.map(named::<Model>).iter().flat_map(|it| [(it, (1e-9, 0.0)), (it, (1e3, 1e9))])
    {
        let moved = training.outcome().targets().iter().map(|it| it * scale + offset).collect();
        let moved = Training::new(training.rows().clone(), Outcome::Numbers(moved)).unwrap();
        let [usual, found] =
            [&training, &moved].map(|it| model.fit(it, 1).unwrap().score(it.rows()).unwrap());
        let gaps = usual - (found - offset) / scale;
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-3), "{model:?} {scale}");
    }
}

#[test]
fn the_steps_built_on_models_find_the_signal_in_every_outcome() {
    for outcome in outcomes(80) {
        let training = cohort_with(outcome, 12, 3.0, 4);
        for step in [
            json!({"boruta": {"trees": 100}}),
            json!({"top_gini": {"keep": 3}}),
            json!({"forward": {"max_features": 1}}),
        ] {
            let selection =
                Selection::fit(&[from_value::<Step>(step.clone()).unwrap()], &training, 1).unwrap();
            let found = selection.inputs().iter().filter(|name| labels("f", 3).contains(name));
            assert_eq!(found.count(), if step["forward"].is_null() { 3 } else { 1 }, "{step}");
        }
    }
}

#[test]
fn limits_are_explained() {
    let [outcome, ..] = outcomes(4);
    let error = named::<Model>("knn").fit(&cohort_with(outcome, 1, 0.0, 1), 1).unwrap_err();
    assert!(error.to_string().ends_with("5 neighbours among 4 training cases: lower `k`"));
    let [outcome, ..] = outcomes(65_536);
    let refused = named::<Model>("adaboost").fit(&cohort_with(outcome, 1, 0.0, 1), 1);
    assert!(matches!(refused, Err(Error::TooManyCases { most: 65_535, .. })));
    let [.., outcome] = outcomes(10);
    let wide: Model = from_value(json!({"svm": {"epsilon": 5}})).unwrap();
    assert!(
        wide.fit(&cohort_with(outcome, 1, 0.0, 1), 1).unwrap().notes()[0]
            .ends_with("lower `epsilon`")
    );
}
