//! ComBat and the ICC against what `tests/reference/harmony.R` stored, and beyond.

use serde_json::{Value, from_value, json};

use crate::learn::tests::{cohort, edited, labels};
use crate::learn::*;
use crate::stats::{IccForm, Moments, Ratings};

fn stored() -> Value {
    serde_json::from_str(include_str!("../../../../tests/data/learn/harmony.json")).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|it| it.as_f64().unwrap_or(f64::NAN)).collect()
}

fn table(name: &str) -> Training {
    let values = numbers(&stored()["tables"][name]);
    let mut rows = Rows::from_joined_columns(labels("case", 36), labels("f", 7), values);
    rows.labels = from_value(stored()["labels"].take()).unwrap();
    Training::new(rows, Outcome::two_classes((0..36).map(|case| case % 2 == 0))).unwrap()
}

fn relabelled(training: &Training, name: &str, label: impl Fn(usize) -> String) -> Training {
    let mut rows = training.rows().clone();
    rows.labels.insert(name.into(), (0..training.cases()).map(label).collect());
    training.with_rows(rows).unwrap()
}

fn fit(step: Value, training: &Training) -> Result<(Selection, String), Error> {
    let steps = [from_value(step).unwrap()];
    let (selection, records) = Selection::fit_traced(&steps, training, 1, &Trace::with_plots())?;
    Ok((selection, records[0].trace.notes.join("\n")))
}

fn combat(settings: Value, training: &Training) -> Result<(Selection, String), Error> {
    fit(json!({"combat": settings}), training)
}

#[track_caller]
fn assert_close(own: impl IntoIterator<Item = f64>, expected: &Value, what: &str) {
    let (own, expected) = (Vec::from_iter(own), numbers(expected));
    assert_eq!(own.len(), expected.len());
    for (own, expected) in own.into_iter().zip(expected) {
        let agrees = (own - expected).abs() <= 1e-9 * expected.abs();
        assert!(agrees || own.is_nan() && expected.is_nan(), "{what}: {own} for {expected}");
    }
}

#[test]
fn combat_matches_sva() {
    let none = json!({"covariates": [], "categorical": []});
    for (name, input, changes) in [
        ("plain", "plain", none),
        ("covariates", "plain", json!({})),
        ("reference", "plain", json!({"reference": "b"})),
        ("mean_only", "plain", json!({"mean_only": true})),
        (
            "mean_only_reference",
            "plain",
            json!({"mean_only": true, "reference": "c", "covariates": [], "categorical": []}),
        ),
        ("lone", "plain", json!({"batch": "lone"})),
        ("flat", "flat", json!({})),
        ("gaps", "gaps", json!({})),
        ("gaps_reference", "gaps", json!({"reference": "a"})),
    ] {
        let mut settings =
            json!({"batch": "batch", "covariates": ["age"], "categorical": ["stage"]});
        settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let training = table(input);
        let (selection, notes) = combat(settings, &training).unwrap();
        let adjusted = selection.apply(training.rows()).unwrap();
        assert_close(adjusted.values.t().iter().copied(), &stored()["combat"][name], name);
        assert_eq!(notes.contains("only means are adjusted"), name == "lone");
        assert_eq!(notes.contains("not adjusted: `f1`"), name == "flat");
    }
}

#[test]
fn the_icc_and_its_interval_match_psych() {
    use IccForm::*;
    for (name, table) in stored()["icc"].as_object().unwrap() {
        let ratings =
            Ratings::of(&numbers(&table["values"]), numbers(&table["raters"])[0] as usize);
        let own = [Icc1, Icc2, Icc3, Icc1k, Icc2k, Icc3k].map(|form| ratings.estimate(form));
        assert_close(own.map(|it| it.value), &table["icc"], name);
        assert_close(own.map(|it| it.low), &table["low"], name);
        assert_close(own.map(|it| it.high), &table["high"], name);
    }
}

#[test]
fn an_unseen_batch_is_refused_left_or_estimated_from_its_own_rows() {
    let training = relabelled(&cohort(60, 4, 1.0, 1), "site", |_| "old".into());
    let same = relabelled(&cohort(25, 4, 1.0, 2), "site", |_| "new".into());
    let new = edited(&same, |values| values.mapv_inplace(|value| 3.0 * value + 50.0));
    let fitted = |unseen| combat(json!({"batch": "site", "unseen": unseen}), &training).unwrap().0;
    let message = |unseen, rows: &Rows| fitted(unseen).apply(rows).unwrap_err().to_string();
    assert!(message("refuse", new.rows()).contains("`unseen: estimate`"));
    assert_eq!(fitted("unchanged").apply(new.rows()).unwrap(), *new.rows());
    assert_eq!(fitted("estimate").apply(training.rows()).unwrap(), *training.rows());
    assert!(message("estimate", &new.rows().take(&[0, 1, 2])).contains("needs 20 cases"));
    assert!(
        message("estimate", relabelled(&new, "site", |_| String::new()).rows()).contains("a blank")
    );

    let adjusted = fitted("estimate").apply(new.rows()).unwrap();
    for (own, old) in adjusted.values.columns().into_iter().zip(training.columns()) {
        let (own, old) = (Moments::of(&own.to_vec()), Moments::of(old));
        assert!((own.mean - old.mean).abs() < 1e-12);
        assert!((own.sample_variance().sqrt() - old.deviation()).abs() < 1e-12);
    }
    let reversed = Vec::from_iter((0..25).rev());
    assert_eq!(
        fitted("estimate").apply(&new.rows().take(&reversed)).unwrap(),
        adjusted.take(&reversed)
    );
    assert!(fitted("estimate").remarks(new.rows())[0].contains("its 25 cases"));
    assert!(fitted("estimate").remarks(training.rows()).is_empty());
}

#[test]
fn copies_of_one_case_are_a_batch_of_one() {
    let name = stored()["tables"].as_object().unwrap().keys().next().unwrap().clone();
    let site =
        |case: usize| ["a", "b", "rare"][if case == 0 { 2 } else { case / 2 % 2 }].to_owned();
    let all = relabelled(&table(&name), "site", site);
    let drawn = all.take_copies(&Vec::from_iter([0, 0].into_iter().chain(0..36))).unwrap();
    let [once, thrice] = [&all, &drawn].map(|it| combat(json!({"batch": "site"}), it).unwrap().0);
    assert_eq!(once, thrice);
    assert!(once.remarks(all.rows())[0].contains("only means"));
}

#[test]
fn with_survival_a_batch_is_judged_by_its_hazard_and_not_by_its_follow_up() {
    let name = stored()["tables"].as_object().unwrap().keys().next().unwrap().clone();
    let rows = relabelled(&table(&name), "site", |case| (case % 2).to_string()).rows().clone();
    let note = |follow: fn(f64, bool) -> (f64, bool)| {
        let cases = (0..36).map(|case| follow(f64::from(case / 2 + 1), case % 2 == 1));
        let cases = cases.map(|(time, event)| crate::stats::FollowUp { time, event });
        let training = Training::new(rows.clone(), Outcome::Survival(cases.collect())).unwrap();
        combat(json!({"batch": "site"}), &training).map(|it| it.1.contains("outcome's variance"))
    };
    assert_eq!(note(|time, is_second| (if is_second { time / 8.0 } else { time }, true)), Ok(true));
    assert_eq!(
        note(|time, is_second| (
            time.min(if is_second { 4.0 } else { 99.0 }),
            !is_second || time <= 4.0
        )),
        Ok(false)
    );
    assert!(note(|time, is_second| (time, is_second)).is_err());
}

#[test]
fn batches_that_cannot_work_are_named() {
    let all = cohort(40, 4, 1.0, 1);
    let with =
        |label: fn(usize) -> usize| relabelled(&all, "other", |case| label(case).to_string());
    let message =
        |settings, training: &Training| combat(settings, training).unwrap_err().to_string();
    let by_other = || json!({"batch": "other"});
    assert!(message(by_other(), &with(|case| case % 5)).contains("a single outcome"));
    assert!(message(by_other(), &with(|case| case)).contains("finds 40 batches"));
    let blank = relabelled(&all, "other", |case| "x".repeat(case.min(1)));
    assert!(message(by_other(), &blank).contains("blank in 1 case, such as `case0`"));
    assert!(
        combat(by_other(), &with(|case| usize::from(case % 5 < 3)))
            .unwrap()
            .1
            .contains("signal too")
    );
    assert!(message(json!({"batch": "group", "reference": "9"}), &all).contains("batch `9`"));
    for key in ["covariates", "categorical"] {
        let settings = || json!({"batch": "group", key: ["other"]});
        assert!(
            message(settings(), &with(|case| case % 3 / 2))
                .contains("cannot tell the covariate `other`")
        );
        assert!(combat(settings(), &with(|_| 7)).unwrap().1.contains("does not vary"));
    }
}

#[test]
fn covariates_indicators_and_exceptions_stay_and_one_feature_needs_no_prior() {
    let training = relabelled(&cohort(40, 5, 1.0, 1), "age", |case| (case * case % 17).to_string());
    let mut rows = training.rows().clone();
    rows.names = ["Age", "months", "group=1", "FEV1", "texture"].map(String::from).into();
    rows.values
        .column_mut(1)
        .indexed_iter_mut()
        .for_each(|(case, it)| *it = (case * case % 17 * 12) as f64);
    let training = training.with_rows(rows).unwrap();
    let settings = json!({"batch": "group", "covariates": ["age"], "except": ["fev*"]});
    let adjusted = training.selected(&combat(settings, &training).unwrap().0).unwrap();
    assert_eq!(adjusted.columns()[..4], training.columns()[..4]);
    assert!(
        adjusted.columns()[4]
            .iter()
            .zip(training.columns()[4])
            .all(|(new, old)| new != old && new.is_finite())
    );
}

#[test]
fn the_icc_step_judges_the_training_cases_of_each_set() {
    let all = cohort(40, 4, 1.0, 1);
    // Each set has three of the features, and spoils one of them in some cases.
    let set = |name: &str, feature: usize, cases: std::ops::Range<usize>| {
        let first = Rows::keep(std::borrow::Cow::Borrowed(all.rows()), &[0, 1, 2]);
        let mut second = first.clone();
        second.values.mapv_inplace(|value| value + 0.3 * (1e3 * value).sin());
        cases.for_each(|case| second.values[[case, feature]] = 9.0 * (case as f64).cos());
        Replicates {
            name: name.into(),
            measurements: [first, second.take(&Vec::from_iter(5..40))].into(),
        }
    };
    let all = all.clone().with_replicates(vec![set("readers", 0, 0..40), set("scans", 1, 30..40)]);
    let kept = |settings, training: &Training| {
        fit(json!({"icc": settings}), training).map(|(selection, _)| selection.inputs().join(" "))
    };
    let first = |cases| all.take(&Vec::from_iter(0..cases)).unwrap();
    assert_eq!(kept(json!({}), &all).unwrap(), "f2 f3");
    assert_eq!(kept(json!({}), &first(30)).unwrap(), "f1 f2 f3");
    assert_eq!(kept(json!({"only": "scans"}), &all).unwrap(), "f0 f2 f3");
    assert_eq!(kept(json!({"threshold": 0.9}), &first(8)).unwrap(), "f1 f2 f3");
    assert_eq!(kept(json!({"threshold": 0.9, "lower_bound": true}), &first(8)).unwrap(), "f1 f3");
    assert!(kept(json!({}), &first(7)).unwrap_err().to_string().contains("and finds 2"));
    let notes = fit(json!({"icc": {}}), &all).unwrap().1;
    assert!(notes.contains("2 of 3 features are stable over the 2 measurements of `scans`, in 35"));
    assert!(notes.ends_with("for want of replicates: `f3`"));
}
