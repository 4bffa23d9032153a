//! How often tests reject a true hypothesis, and how often intervals miss the truth. Both should be
//! 5%.

use std::collections::BTreeMap;

use pleura::stats::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

#[test]
fn closed_forms() {
    let truth = Cohort::draw(&mut ChaCha8Rng::seed_from_u64(0), 200_000, 1);
    let true_auc = auc(&truth.positive, &truth.scores[0]).value;
    let true_rho = spearman(&truth.scores[0], &truth.scores[1]).statistic;
    simulate(2000, |random| {
        let (Cohort { positive, scores: [a, b], .. }, other) =
            (Cohort::draw(random, 100, 1), Cohort::draw(random, 60, 1));
        let unpaired = delong_unpaired((&positive, &a), (&other.positive, &other.scores[0]));
        let Calibration { intercept, slope } = calibration(&positive, &a);
        vec![
            ("DeLong interval".into(), misses(auc(&positive, &a), true_auc)),
            ("DeLong paired".into(), delong_paired(&positive, &a, &b).test.p < 0.05),
            ("DeLong unpaired".into(), unpaired.test.p < 0.05),
            ("Spearman interval".into(), misses(spearman_interval(&a, &b), true_rho)),
            ("calibration intercept".into(), misses(intercept, 0.0)),
            ("calibration slope".into(), misses(slope, 1.0)),
        ]
    });
}

#[test]
fn times_to_events() {
    // Two equally good risks, and a third of the cases censored.
    let draw = |random: &mut ChaCha8Rng, cases: usize| {
        let mut risks = || Vec::from_iter((0..cases).map(|_| random.sample(StandardNormal)));
        let [a, b]: [Vec<f64>; 2] = [risks(), risks()];
        let follow = |case: usize| {
            let [event, censoring] = [(0.7 * (a[case] + b[case])).exp(), 0.5]
                .map(|hazard| random.sample::<f64, _>(Exp1) / hazard);
            FollowUp { time: event.min(censoring), event: event < censoring }
        };
        (Vec::from_iter((0..cases).map(follow)), a, b)
    };
    let (cases, risks, _) = draw(&mut ChaCha8Rng::seed_from_u64(0), 200_000);
    let (truth, median) = (c_index(&cases, &risks), median_survival(&kaplan_meier(&cases)));
    simulate(2000, |random| {
        let ((cases, a, b), other) = (draw(random, 100), draw(random, 60));
        let unpaired = c_index_unpaired((&cases, &a), (&other.0, &other.1));
        let own = median_survival(&kaplan_meier(&cases));
        vec![
            ("C-index interval".into(), misses(c_index(&cases, &a), truth.value)),
            ("C-index paired".into(), c_index_paired(&cases, &a, &b).test.p < 0.05),
            ("C-index unpaired".into(), unpaired.test.p < 0.05),
            ("median interval".into(), own.low > median.value || own.high < median.value),
            ("log-rank".into(), log_rank(&[&cases, &other.0]).p < 0.05),
        ]
    });
}

#[test]
fn bootstraps_of_patients_with_three_scans() {
    let population = Cohort::draw(&mut ChaCha8Rng::seed_from_u64(0), 200_000, 1);
    let truth = [population.classes(0).values(), population.numbers().values()].concat();
    simulate(200, |random| {
        let (cohort, seed) = (Cohort::draw(random, 100, 3), random.random());
        let estimates = [cohort.classes(0), cohort.numbers()];
        let estimates = estimates.map(|it| it.estimates(&cohort.patients, seed)).concat();
        let intervals = estimates.iter().zip(&truth);
        let intervals =
            intervals.map(|((name, it), truth)| (format!("cover {name}"), misses(*it, truth.1)));
        let tests = paired_bootstrap(cohort.classes(0), cohort.classes(1), &cohort.patients, seed);
        let tests = tests.iter().map(|(name, it)| (format!("paired {name}"), it.test.p < 0.05));
        intervals.chain(tests).collect()
    });
}

#[test]
fn cross_validated_differences() {
    for repeats in [1, 10] {
        simulate(1000, |random| {
            let cohort = Cohort::draw(random, 100, 1);
            let mut gains = Vec::new();
            for _ in 0..repeats {
                let mut order = Vec::from_iter(0..100);
                rand::seq::SliceRandom::shuffle(&mut order[..], random);
                for _ in 0..5 {
                    order.rotate_left(20);
                    let (held_out, training) = order.split_at(20);
                    let [a, b] = [0, 1].map(|score| cohort.accuracy(score, training, held_out));
                    gains.push(a - b);
                }
            }
            let rejects = corrected_t_test(&gains, 0.25).test.p < 0.05;
            vec![(format!("corrected t, {repeats} x 5 folds"), rejects)]
        });
    }
}

/// Fails if an error is more frequent than 5% by over three standard errors, or never happens.
fn simulate(runs: usize, errors: impl Fn(&mut ChaCha8Rng) -> Vec<(String, bool)>) {
    let (mut random, mut counts) = (ChaCha8Rng::seed_from_u64(1), BTreeMap::<_, usize>::new());
    for (name, erred) in (0..runs).flat_map(|_| errors(&mut random)) {
        *counts.entry(name).or_default() += usize::from(erred);
    }
    let most = 0.05 + 3.0 * (0.05 * 0.95 / runs as f64).sqrt();
    counts.retain(|name, &mut count| {
        println!("{name}: {:.1}% of {runs}", 100.0 * count as f64 / runs as f64);
        count == 0 || count as f64 / runs as f64 > most
    });
    assert!(counts.is_empty(), "of {runs} runs: {counts:?}");
}

fn misses(estimate: Estimate, truth: f64) -> bool {
    !(estimate.low..=estimate.high).contains(&truth)
}

/// Two equally good, calibrated models with an AUC of 0.76. A patient's scans are much alike.
#[derive(Default)]
struct Cohort {
    patients: Vec<usize>,
    truth: Vec<usize>,
    positive: Vec<bool>,
    scores: [Vec<f64>; 2],
    called: [Vec<usize>; 2],
}

impl Cohort {
    fn draw(random: &mut ChaCha8Rng, patients: usize, scans: usize) -> Self {
        let mut cohort = Self::default();
        for patient in 0..patients {
            let positive = random.random_bool(0.5);
            let mut normal =
                |variance: f64| variance.sqrt() * random.sample::<f64, _>(StandardNormal);
            let shared = f64::from(positive) - 0.5 + normal(0.5);
            for (scores, called) in cohort.scores.iter_mut().zip(&mut cohort.called) {
                let own = shared + normal(0.3);
                for log_odds in (0..scans).map(|_| own + normal(0.2)) {
                    scores.push(1.0 / (1.0 + (-log_odds).exp()));
                    called.push(usize::from(log_odds >= 0.0));
                }
            }
            cohort.patients.extend(vec![patient; scans]);
            cohort.truth.extend(vec![usize::from(positive); scans]);
            cohort.positive.extend(vec![positive; scans]);
        }
        cohort
    }

    fn classes(&self, model: usize) -> Predictions<'_> {
        Predictions::Classes(ClassPredictions {
            classes: 2,
            ordered: false,
            truth: &self.truth,
            predicted: &self.called[model],
            scores: &self.scores[model],
        })
    }

    fn numbers(&self) -> Predictions<'_> {
        Predictions::Numbers { truth: &self.scores[0], predicted: &self.scores[1] }
    }

    /// Of a classifier that learns to cut one score halfway between the means of the classes.
    fn accuracy(&self, score: usize, training: &[usize], held_out: &[usize]) -> f64 {
        let score = &self.scores[score];
        let (outcome, seen): (Vec<_>, Vec<_>) =
            training.iter().map(|&case| (self.positive[case], score[case])).unzip();
        let [low, high] = by_class(&outcome, &seen).map(|class| Moments::of(&class).mean);
        let right = |&&case: &&usize| (score[case] >= low.midpoint(high)) == self.positive[case];
        held_out.iter().filter(right).count() as f64 / held_out.len() as f64
    }
}
