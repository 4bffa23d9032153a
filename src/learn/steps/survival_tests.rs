//! What must hold for every registered step and model when the outcome is a time to an event.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Exp1;
use serde_json::{from_value, json};

use super::outcome_tests::awkward;
use crate::learn::folds::splits;
use crate::learn::models::MONOTONE;
use crate::learn::tests::{cohort, edited, named, ready, thread_pools};
use crate::learn::*;
use crate::stats::{Estimate, FollowUp, c_index, log_rank, median};

/// The log of the hazard is `effect` times the first feature. Times are tied, and some censored.
fn patients(cases: usize, features: usize, effect: f64, seed: u64) -> Training {
    let plain = cohort(cases, features, 0.0, seed);
    let rows = plain.rows().clone();
    let mut random = ChaCha8Rng::seed_from_u64(seed + 1000);
    let follow = |case: usize| {
        let [event, censoring] = [(effect * rows.values[[case, 0]]).exp(), 0.4]
            .map(|hazard| (100.0 * random.sample::<f64, _>(Exp1) / hazard).ceil());
        FollowUp { time: event.min(censoring), event: event <= censoring }
    };
    let outcome = Outcome::Survival((0..cases).map(follow).collect());
    Training::new(rows, outcome).unwrap().with_replicates(plain.replicates.to_vec())
}

fn follow_up(training: &Training) -> &[FollowUp] {
    training.outcome().follow_up("a test").unwrap()
}

/// Each step that takes such an outcome.
fn recipes() -> Vec<Vec<Step>> {
    let forward = json!([{"forward": {"model": {"cox": {}}, "repeats": 1, "max_features": 2}}]);
    let all = Step::NAMES.iter().map(|name| ready(name)).chain([from_value(forward).unwrap()]);
    let none = Outcome::Survival(Vec::new());
    all.filter(|steps| steps.iter().all(|step| step.check(&none).is_ok())).collect()
}

fn fit(steps: &[Step], training: &Training) -> (Selection, FittedModel) {
    let selection = Selection::fit(steps, training, 1).unwrap();
    let model = named::<Model>("cox").fit(&training.selected(&selection).unwrap(), 1).unwrap();
    (selection, model)
}

fn risks((selection, model): &(Selection, FittedModel), rows: &Rows) -> Vec<f64> {
    model.score(&selection.apply(rows).unwrap()).unwrap().into_iter().collect()
}

/// The C-index of out-of-fold risks, and the log-rank p-value of groups at each fit's median.
fn pooled(steps: &[Step], all: &Training) -> (Estimate, f64) {
    let (mut pooled, mut groups) = (vec![0.0; all.cases()], [Vec::new(), Vec::new()]);
    for (inside, held_out) in splits(&folds(all.patients(), all.outcome(), 5, 1).unwrap()) {
        let risks = risks(&fit(steps, &all.take(&inside).unwrap()), all.rows());
        let cut = median(&mut Vec::from_iter(inside.iter().map(|&row| risks[row]))).unwrap();
        for row in held_out {
            pooled[row] = risks[row];
            groups[usize::from(risks[row] > cut)].push(follow_up(all)[row]);
        }
    }
    (c_index(follow_up(all), &pooled), log_rank(&[&groups[0], &groups[1]]).p)
}

#[test]
fn what_knows_nothing_of_censoring_is_refused() {
    let training = patients(40, 4, 1.0, 1);
    let is_wrong = |error| matches!(error, Some(Error::WrongOutcome { .. }));
    let steps =
        Step::NAMES.iter().filter(|it| is_wrong(Selection::fit(&ready(it), &training, 1).err()));
    assert_eq!(
        Vec::from_iter(steps.copied()).join(" "),
        "t_test mann_whitney kruskal_wallis univariate_logistic lars boruta top_gini forward"
    );
    for &name in Model::NAMES {
        assert_eq!(is_wrong(named::<Model>(name).fit(&training, 1).err()), name != "cox");
    }
    assert!(is_wrong(named::<Model>("cox").fit(&cohort(20, 0, 0.0, 1), 1).err()));
    let lasso = |family: &str| from_value::<Step>(json!({"lasso": {"family": family}})).unwrap();
    assert!(is_wrong(lasso("least_squares").check(training.outcome()).err()));
    assert!(is_wrong(lasso("cox").check(&Outcome::Numbers(Vec::new())).err()));
}

#[test]
fn noise_scores_at_chance_and_signal_is_found() {
    for steps in recipes() {
        // One cohort's C-index has a deviation near 0.06, so the mean of 16 has one near 0.015.
        let mean =
            (0..16).map(|seed| pooled(&steps, &patients(60, 12, 0.0, seed)).0.value).sum::<f64>();
        assert!((mean / 16.0 - 0.5).abs() < 0.045, "{steps:?}: {mean}");
        assert!(pooled(&steps, &patients(100, 6, 2.0, 1)).0.value > 0.8, "{steps:?}");
    }
}

/// Risks that kept each fold's own offset would give 0.5 with signal too.
#[test]
fn pooled_risks_do_not_depend_on_the_features_origins() {
    const COHORTS: u64 = 1000;
    let far = |all: &Training| edited(all, |values| *values += 1e4);
    let signal = patients(100, 3, 1.0, 1);
    assert_eq!(pooled(&[], &far(&signal)), pooled(&[], &signal));
    let mut means = [0.0; 3];
    for (index, p) in (0..COHORTS).map(|seed| pooled(&[], &far(&patients(100, 3, 0.0, seed)))) {
        let own =
            [index.value, f64::from(index.low > 0.5 || index.high < 0.5), f64::from(p < 0.05)];
        means.iter_mut().zip(own).for_each(|(mean, own)| *mean += own / COHORTS as f64);
    }
    println!("noise: mean C-index, share of intervals without 0.5, share of p < 0.05: {means:.3?}");
    assert!((means[0] - 0.5).abs() < 0.01, "{means:?}");
}

#[test]
fn awkward_columns_give_finite_fits_whatever_the_order_and_threads() {
    let pools = thread_pools();
    let plain = patients(32, 40, 1.0, 5);
    let times = ndarray::Array1::from_iter(follow_up(&plain).iter().map(|case| case.time));
    let training = awkward(&plain, &times);
    let reversed = training.take(&Vec::from_iter((0..32).rev())).unwrap();
    for steps in recipes() {
        let fitted = pools[0].install(|| fit(&steps, &training));
        assert_eq!(fitted, pools[1].install(|| fit(&steps, &reversed)));
        assert_eq!(fitted, serde_json::from_str(&serde_json::to_string(&fitted).unwrap()).unwrap());
        assert!(risks(&fitted, training.rows()).iter().all(|risk| risk.is_finite()), "{steps:?}");
    }
}

#[test]
fn a_monotone_likelihood_is_flagged_when_it_is_there_and_only_then() {
    for seed in 0..40 {
        let mixed = patients(90, 4, 0.5, seed);
        let with = |of: &dyn Fn(&FollowUp) -> f64| {
            let column = ndarray::Array1::from_iter(follow_up(&mixed).iter().map(of));
            edited(&mixed, |values| values.column_mut(3).assign(&column))
        };
        for (kind, training, expected) in [
            ("outlier", edited(&mixed, |values| values[[1, 0]] = 1e3), false),
            ("in order", with(&|case| case.time), true),
            ("no events in a group", with(&|case| f64::from(case.event)), true),
            ("wide", patients(12, 20, 0.0, seed), true),
            ("mixed", mixed.clone(), false),
        ] {
            let fitted = fit(&[], &training).1;
            assert_eq!(fitted.notes().contains(&MONOTONE.to_owned()), expected, "{kind} {seed}");
            assert!(fitted.coefficients().unwrap().iter().all(|it| it.estimate.value.is_finite()));
            let ridge: Model = from_value(json!({"cox": {"ridge": 1}})).unwrap();
            assert!(!ridge.fit(&training, 1).unwrap().notes().contains(&MONOTONE.to_owned()));
        }
    }
}

#[test]
fn a_feature_that_tells_nothing_among_those_at_risk_gets_no_coefficient() {
    let cases = [-1.0, 2.0, 3.0, -4.0, 5.0, 6.0].map(FollowUp::of_target);
    let of = |columns: &[&[f64]]| {
        let (ids, names) = (tests::labels("case", 6), tests::labels("f", columns.len()));
        let outcome = Outcome::Survival(cases.into());
        fit(&[], &Training::new(Rows::from_columns(ids, names, columns), outcome).unwrap()).1
    };
    let (early, useful) = ([1.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 3.0, 1.0, 2.0, 2.0, 0.0]);
    assert!(of(&[&early]).notes()[0].ends_with("no coefficient: `f0`"));
    assert!(of(&[&early, &useful, &useful]).notes()[0].ends_with("no coefficient: `f0`, `f2`"));
    assert!(Slope::of_hazard(&early, &cases).test.p.is_nan());
}

#[test]
fn folds_share_out_the_events_and_need_no_censored_case() {
    let ids = tests::labels("case", 23);
    let of = |events: usize| {
        let case = |at: usize| FollowUp { time: 1.0 + at as f64, event: at < events };
        folds(&ids, &Outcome::Survival((0..23).map(case).collect()), 5, 1)
    };
    for events in [5, 10, 20, 23] {
        let dealt = of(events).unwrap();
        let count = |fold| dealt[..events].iter().filter(|&&own| own == fold).count();
        assert!((0..5).all(|fold| (events / 5..=events.div_ceil(5)).contains(&count(fold))));
    }
    assert!(of(4).unwrap_err().to_string().contains("5 patients with the event, and there are 4"));
}
