//! What single steps and the linear models do beyond their references.

use serde_json::{Value, from_value, json};

use super::StepRecord;
use crate::learn::tests::{cohort, cohort_with, edited, ready, steps_of_classes};
use crate::learn::*;

fn traced(steps: Value, training: &Training) -> Result<(Selection, Vec<StepRecord>), Error> {
    Selection::fit_traced(
        &from_value::<Vec<Step>>(steps).unwrap(),
        training,
        1,
        &Trace::with_plots(),
    )
}

fn message(steps: Value, training: &Training) -> String {
    traced(steps, training).unwrap_err().to_string()
}

fn model(model: Value, training: &Training) -> FittedModel {
    from_value::<Model>(model).unwrap().fit(training, 1).unwrap()
}

fn numbers(cases: usize, features: usize) -> Training {
    let outcome = (0..cases).map(|case| (case % 3) as f64 + (case % 7) as f64 / 7.0).collect();
    cohort_with(Outcome::Numbers(outcome), features, 1.0, 3)
}

#[test]
fn plots_change_no_fit_and_are_all_in_the_manual() {
    let (training, manual) = (cohort(50, 12, 1.5, 1), include_str!("../../../docs/steps.md"));
    for name in steps_of_classes() {
        let (selection, records) =
            Selection::fit_traced(&ready(name), &training, 1, &Trace::with_plots()).unwrap();
        assert_eq!(selection, Selection::fit(&ready(name), &training, 1).unwrap());
        if manual.contains(&format!("| `{name}` |")) {
            for mark in records.iter().flat_map(|record| record.trace.marks.iter().flatten()) {
                assert!(manual.contains(&format!("| `{}` |", mark.plot)), "{}", mark.plot);
            }
        }
    }
}

#[test]
fn a_scaled_outcome_scales_the_weights_and_not_the_predictions() {
    let training = numbers(60, 6);
    let fit = |outcome| {
        let steps = json!([{"range_scale": {"outcome": outcome}}, {"lars": {}}]);
        let selection = traced(steps, &training).unwrap().0;
        (selection.weights(), model(json!({"linear": {}}), &training.selected(&selection).unwrap()))
    };
    let ((plain, plain_model), (scaled, scaled_model)) = (fit(false), fit(true));
    assert!(plain.len() > 1 && plain_model == scaled_model);
    for (plain, scaled) in plain.iter().zip(scaled) {
        assert!((plain.1.unwrap() / scaled.1.unwrap() - 20.0 / 7.0).abs() < 1e-9);
    }
    let classes = cohort(20, 3, 1.0, 1);
    assert!(message(json!([{"standardize": {"outcome": true}}]), &classes).contains("leave out"));
}

#[test]
fn weights_follow_their_features_through_scaling_and_end_at_components() {
    let training = numbers(60, 6);
    let weights = |steps| traced(steps, &training).unwrap().0.weights();
    let before = weights(json!([{"standardize": {}}, {"lasso": {}}]));
    for (before, after) in before.iter().zip(weights(json!([{"lasso": {}}, {"standardize": {}}]))) {
        assert!((before.1.unwrap() - after.1.unwrap()).abs() < 1e-8);
    }
    assert_eq!(weights(json!([{"pca": {}}, {"lasso": {}}, {"pca": {}}]))[0], ("PC1".into(), None));
}

#[test]
fn a_combination_is_the_shortest_that_passes() {
    let training = numbers(90, 8);
    let steps = |p: f64| json!([{"lasso": {}}, {"combination": {"groups": "group", "p": p}}]);
    let all = traced(steps(1e-300), &training).unwrap();
    let Trace { marks, notes } = &all.1[1].trace;
    assert!(all.1[1].before == all.1[1].after && notes[0].starts_with("no number of features"));
    let curve: Vec<f64> = marks.iter().flatten().map(|mark| mark.y.unwrap()).collect();
    assert!(curve.len() + 1 == all.1[1].after && curve.iter().any(|&p| p < curve[0]));

    let mut by_size = all.0.weights();
    by_size.sort_by(|a, b| b.1.unwrap().abs().total_cmp(&a.1.unwrap().abs()));
    let (selection, records) = traced(steps(curve[0]), &training).unwrap();
    let kept = selection.weights();
    assert_eq!(kept.len(), 2 + curve.iter().position(|&p| p < curve[0]).unwrap());
    assert!(by_size[..kept.len()].iter().all(|it| kept.contains(it)));
    assert!(records[1].trace.notes[0].contains("in-sample and circular"));

    assert!(
        message(json!([{"combination": {"groups": "group"}}]), &training).contains("put `lasso`")
    );
    let steps = json!([{"lasso": {}}, {"combination": {"groups": "stage"}}]);
    assert!(message(steps, &training).contains("no column `stage`"));
}

#[test]
fn limits_are_named_with_a_remedy() {
    assert_eq!(
        message(json!([{"stepwise": {}}]), &cohort(20, 19, 1.0, 1)),
        "`stepwise` can start from at most 18 features with 20 training cases, not 19: put `lasso` \
         or a filter before it"
    );
    let wide = cohort(5, 5001, 1.0, 1);
    assert!(message(json!([{"consensus": {}}]), &wide).contains("at most 1500 features, not 5001"));
    assert!(message(json!([{"spearman": {"exact": true}}]), &wide).contains("leave out `exact`"));
    let steps = json!([{"lasso": {"family": "logistic"}}]);
    assert!(message(steps, &numbers(30, 3)).contains("leave out `family`"));
}

#[test]
fn steps_say_when_they_could_not_do_as_asked() {
    let note = |steps, training: &Training| {
        traced(steps, training).unwrap().1.pop().unwrap().trace.notes.concat()
    };
    let (plain, apart) = (cohort(30, 5, 0.0, 1), cohort(30, 5, 30.0, 1));
    assert!(
        note(json!([{"consensus": {"resamples": 9}}]), &plain).ends_with("all 5 features are kept")
    );
    assert!(
        note(json!([{"consensus": {"clusters": 5}}]), &plain).contains("cannot form 5 clusters")
    );
    assert!(note(json!([{"pca": {"components": 9}}]), &plain).ends_with("only 5 components"));
    assert!(
        note(json!([{"standardize": {}}, {"variance": {}}]), &plain)
            .starts_with("every variance is 1")
    );
    assert!(note(json!([{"stepwise": {}}]), &apart).contains("separate the classes"));
    let (selection, records) = traced(json!([{"univariate_logistic": {}}]), &apart).unwrap();
    assert!(
        records[0].trace.notes[0].ends_with("likelihood ratio: 3") && selection.inputs().len() >= 3
    );
}

#[test]
fn separation_is_flagged_when_it_is_there_and_only_then() {
    for (seed, classes) in (0..60).zip([2, 3].into_iter().cycle()) {
        let (of, names) =
            ((0..90).map(|case| case % classes).collect(), tests::labels("c", classes).into());
        let mixed =
            cohort_with(Outcome::Classes(Classes { of, names, ordered: false }), 4, 0.5, seed);
        let outlying = edited(&mixed, |values| values[[1, 0]] = 1e3);
        let wholly = cohort_with(mixed.outcome().clone(), 4, 30.0, seed);
        // Only cases of one class have the last feature.
        let partly = edited(&mixed, |values| {
            values
                .column_mut(3)
                .indexed_iter_mut()
                .for_each(|(case, it)| *it = f64::from(case % 30 == 1));
        });
        let wide = cohort_with(mixed.outcome().take(&Vec::from_iter(0..12)), 20, 0.0, seed);
        for (training, expected) in
            [(mixed, false), (outlying, false), (wholly, true), (partly, true), (wide, true)]
        {
            let fitted = model(json!({"logistic": {"penalty": "none"}}), &training);
            assert_eq!(
                fitted.notes().concat().contains("separate the classes"),
                expected,
                "{seed}"
            );
            assert!(
                fitted.coefficients().unwrap().iter().all(|row| row.estimate.value.is_finite())
            );
        }
    }
}

#[test]
fn a_plain_fit_of_several_classes_is_finite_among_near_copies() {
    for seed in 0..6 {
        let (of, names) = ((0..40).map(|case| case % 4).collect(), tests::labels("c", 4).into());
        let outcome = Outcome::Classes(Classes { of, names, ordered: false });
        let training = edited(&cohort_with(outcome, 60, 0.0, seed), |values| {
            for column in 10..60 {
                let near = &values.column(column - 10) + &values.column(column) * 1e-5;
                values.column_mut(column).assign(&near);
            }
        });
        let fitted = model(json!({"logistic": {"penalty": "none"}}), &training);
        assert!(fitted.notes().concat().contains("separate the classes"));
        assert!(fitted.score(training.rows()).unwrap().iter().all(|score| score.is_finite()));
    }
}

#[test]
fn a_repeated_feature_gets_no_coefficient() {
    let training = edited(&numbers(30, 3), |values| {
        let twice = &values.column(0) * 2.0;
        values.column_mut(1).assign(&twice);
    });
    let fitted = model(json!({"linear": {}}), &training);
    let table = fitted.coefficients().unwrap();
    assert!(fitted.notes()[0].ends_with("no coefficient: `f1`"));
    assert!(table[2].estimate.value == 0.0 && table[2].p.is_nan() && table[3].p < 1.0);
    assert!(model(json!({"linear": {}}), &numbers(4, 3)).notes()[0].contains("passes through"));
    assert!(model(json!({"linear": {}}), &numbers(4, 4)).notes()[1].contains("least norm"));
}
