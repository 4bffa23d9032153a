//! Stratified random partitions that depend on ids and a seed, and barely change as a cohort grows.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Error, Outcome, Training};
use crate::stats::FollowUp;

/// A numeric outcome is stratified by at most this many quantiles, of at least so many patients.
const QUANTILES: usize = 4;
const LEAST_IN_QUANTILE: usize = 10;
const CROSS_FITTING_FOLDS: usize = 5;

/// Each case's fold, from 0. `patients` names each case's patient. Folds differ by at most one
/// patient in each class, or among those with and without the event.
pub fn folds(
    patients: &[String],
    outcome: &Outcome,
    count: usize,
    seed: u64,
) -> Result<Vec<usize>, Error> {
    let strata = Strata::of(patients, outcome, count);
    match (count, strata.smallest(outcome)) {
        (..2, _) => Err(Error::TooFewFolds(count)),
        (_, (_, found)) if found < count && matches!(outcome, Outcome::Survival(_)) => {
            Err(Error::TooFewEvents { method: None, folds: count, found })
        }
        (_, (class, found)) if found < count => {
            Err(Error::TooManyFolds { folds: count, class, found })
        }
        _ => Ok(strata.deal_folds(count, "folds", seed)),
    }
}

/// Whether each case is held out (true) or trains (false). Of each class, `train_fraction` of the
/// patients train, rounded to the nearest.
pub fn hold_out(
    patients: &[String],
    outcome: &Outcome,
    train_fraction: f64,
    seed: u64,
) -> Vec<bool> {
    let sizes = |_, patients: usize| {
        let training = ((patients as f64 * train_fraction).round() as usize).min(patients);
        vec![training, patients - training]
    };
    let parts = Strata::of(patients, outcome, 2).deal("hold-out", seed, sizes);
    parts.into_iter().map(|part| part == 1).collect()
}

/// Folds for a `method`'s own tuning: `wanted` of them, or as many as the smallest class has
/// patients, but not fewer than `least`.
pub(super) fn inner_folds(
    training: &Training,
    wanted: usize,
    least: usize,
    method: &'static str,
    seed: u64,
) -> Result<Vec<usize>, Error> {
    let strata = Strata::of(training.patients(), training.outcome(), wanted);
    match strata.smallest(training.outcome()) {
        (_, found) if found < least && matches!(training.outcome(), Outcome::Survival(_)) => {
            Err(Error::TooFewEvents { method: Some(method), folds: least, found })
        }
        (class, found) if found < least => {
            Err(Error::TooFewCases { method, needed: least, class, found })
        }
        (_, found) => Ok(strata.deal_folds(wanted.min(found), method, seed)),
    }
}

/// For a `method` that scores each training case by a fit that did not see it.
pub(super) fn cross_fitting_splits(
    training: &Training,
    method: &'static str,
    seed: u64,
) -> Result<Vec<Split>, Error> {
    Ok(splits(&inner_folds(training, CROSS_FITTING_FOLDS, 2, method, seed)?))
}

/// The rows that train, and those held out.
pub(super) type Split = (Vec<usize>, Vec<usize>);

/// Each fold is held out in turn.
pub(super) fn splits(folds: &[usize]) -> Vec<Split> {
    let count = folds.iter().max().map_or(0, |last| last + 1);
    (0..count).map(|fold| (0..folds.len()).partition(|&row| folds[row] != fold)).collect()
}

/// A patient's name, and the rows of their cases.
type Patient<'a> = (&'a str, Vec<usize>);

/// The patients of each class or quantile, or those without and with the event.
pub(super) struct Strata<'a>(pub Vec<Vec<Patient<'a>>>);

impl<'a> Strata<'a> {
    /// A patient whose cases differ counts by the middle one. No quantile has fewer patients than
    /// `parts`.
    pub fn of(patients: &'a [String], outcome: &Outcome, parts: usize) -> Self {
        assert_eq!(patients.len(), outcome.cases(), "an outcome for each case");
        let mut rows_of = BTreeMap::<&str, Vec<usize>>::new();
        patients.iter().zip(0..).for_each(|(name, row)| rows_of.entry(name).or_default().push(row));
        let targets = outcome.targets();
        let with_middle = |(name, mut rows): Patient<'a>| {
            rows.sort_by(|&a, &b| targets[a].total_cmp(&targets[b]));
            (targets[rows[rows.len() / 2]], (name, rows))
        };
        let mut ranked: Vec<_> = rows_of.into_iter().map(with_middle).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let all = ranked.len();
        let count = match outcome {
            Outcome::Classes(classes) => classes.names.len(),
            Outcome::Numbers(_) => (all / parts.max(LEAST_IN_QUANTILE)).clamp(1, QUANTILES),
            Outcome::Survival(_) => 2,
        };
        let mut strata = vec![Vec::new(); count];
        for (rank, (target, patient)) in ranked.into_iter().enumerate() {
            let stratum = match outcome {
                Outcome::Classes(_) => target as usize,
                Outcome::Numbers(_) => rank * count / all,
                Outcome::Survival(_) => FollowUp::of_target(target).event.into(),
            };
            strata[stratum].push(patient);
        }
        Self(strata)
    }

    /// The class of the smallest stratum, if it is one, and its size. Censored patients may be few.
    pub fn smallest(&self, outcome: &Outcome) -> (Option<String>, usize) {
        let sizes = self.0.iter().map(Vec::len).enumerate();
        let (stratum, size) = sizes.min_by_key(|&(_, size)| size).unwrap_or_default();
        match outcome {
            Outcome::Classes(classes) => (Some(classes.names[stratum].clone()), size),
            Outcome::Numbers(_) => (None, size),
            Outcome::Survival(_) => (None, self.0[1].len()),
        }
    }

    fn deal_folds(&self, count: usize, purpose: &str, seed: u64) -> Vec<usize> {
        self.deal(purpose, seed, |stratum, patients| {
            // Strata put their spare patients in different folds, which evens out the totals.
            let start = stratum / 2 * count / self.0.len().div_ceil(2);
            let turned = |fold: usize| (fold + start) % count;
            let rank =
                |fold| if stratum % 2 == 1 { turned(fold) } else { count - 1 - turned(fold) };
            let size = |fold| patients / count + usize::from(rank(fold) < patients % count);
            (0..count).map(size).collect()
        })
    }

    /// Fills parts of the given `sizes` for each stratum. Every patient draws a turn and an order of
    /// preference, and in turn takes the first part that still has room. A new one thus displaces
    /// only the last to enter its part, where dealing in rotation would shift everyone after it.
    fn deal(
        &self,
        purpose: &str,
        seed: u64,
        sizes: impl Fn(usize, usize) -> Vec<usize>,
    ) -> Vec<usize> {
        let mut parts = vec![0; self.0.iter().flatten().map(|(_, rows)| rows.len()).sum()];
        for (stratum, patients) in self.0.iter().enumerate() {
            let draw = |at: usize| {
                let mut random = generator(purpose, seed, patients[at].0);
                (random.random::<u64>(), &patients[at].1, random)
            };
            let mut queue: Vec<_> = (0..patients.len()).map(draw).collect();
            queue.sort_by_key(|&(turn, ..)| turn);
            let mut room = sizes(stratum, queue.len());
            for (_, rows, mut random) in queue {
                let mut preferred: Vec<usize> = (0..room.len()).collect();
                preferred.shuffle(&mut random);
                let part =
                    preferred.into_iter().find(|&part| room[part] > 0).expect("room for all");
                room[part] -= 1;
                rows.iter().for_each(|&row| parts[row] = part);
            }
        }
        parts
    }
}

fn generator(purpose: &str, seed: u64, id: &str) -> ChaCha8Rng {
    let mut hasher = blake3::Hasher::new_derive_key(purpose);
    hasher.update(&seed.to_le_bytes()).update(id.as_bytes());
    ChaCha8Rng::from_seed(hasher.finalize().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::tests::labels;

    fn cohort(cases: usize) -> (Vec<String>, Vec<bool>) {
        (labels("case", cases), (0..cases).map(|case| case % 7 < 3).collect())
    }

    fn folds(
        ids: &[String],
        positive: &[bool],
        count: usize,
        seed: u64,
    ) -> Result<Vec<usize>, Error> {
        super::folds(ids, &Outcome::two_classes(positive.to_vec()), count, seed)
    }

    fn hold_out(ids: &[String], positive: &[bool], fraction: f64, seed: u64) -> Vec<bool> {
        super::hold_out(ids, &Outcome::two_classes(positive.to_vec()), fraction, seed)
    }

    #[test]
    fn a_patient_stays_in_one_part_and_no_fold_is_empty() {
        for (seed, count) in (0..40).zip([2, 5, 7, 20].into_iter().cycle()) {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let patients: Vec<_> =
                (0..150).map(|_| random.random_range(0..60).to_string()).collect();
            let outcome = Outcome::Numbers((0..150).map(|_| random.random()).collect());
            let folds = super::folds(&patients, &outcome, count, seed).unwrap();
            let held_out = super::hold_out(&patients, &outcome, 0.7, seed);
            for (row, patient) in patients.iter().enumerate() {
                let first = patients.iter().position(|other| other == patient).unwrap();
                assert_eq!((folds[row], held_out[row]), (folds[first], held_out[first]));
            }
            assert!((0..count).all(|fold| folds.contains(&fold)));
        }
    }

    #[test]
    fn folds_are_even_in_each_class_and_in_total() {
        for (cases, count) in (24..70).flat_map(|cases| [2, 5, 10].map(|count| (cases, count))) {
            let (ids, outcome) = cohort(cases);
            let folds = folds(&ids, &outcome, count, 3).unwrap();
            for class in [None, Some(true), Some(false)] {
                let mut sizes = vec![0; count];
                for (&fold, &positive) in folds.iter().zip(&outcome) {
                    sizes[fold] += usize::from(class.is_none_or(|class| class == positive));
                }
                sizes.sort();
                assert!(sizes[count - 1] - sizes[0] <= 1, "{sizes:?}");
            }
        }
    }

    #[test]
    fn the_fraction_of_each_class_trains() {
        let (ids, outcome) = cohort(70);
        let held_out = hold_out(&ids, &outcome, 0.7, 1);
        let training =
            |class| (0..70).filter(|&row| !held_out[row] && outcome[row] == class).count();
        assert_eq!((training(true), training(false)), (21, 28));
        assert!(!hold_out(&ids, &outcome, 1.0, 1).contains(&true));
    }

    /// Folds, or for a `count` of 1 a hold-out.
    fn parts(ids: &[String], outcome: &[bool], count: usize, seed: u64) -> Vec<usize> {
        match count {
            1 => hold_out(ids, outcome, 0.7, seed).into_iter().map(usize::from).collect(),
            _ => folds(ids, outcome, count, seed).unwrap(),
        }
    }

    #[test]
    fn the_seed_matters_and_row_order_does_not() {
        for count in [1, 5] {
            let (mut ids, mut outcome) = cohort(53);
            let mut expected = parts(&ids, &outcome, count, 1);
            assert_ne!(expected, parts(&ids, &outcome, count, 2));
            ids.reverse();
            outcome.reverse();
            expected.reverse();
            assert_eq!(expected, parts(&ids, &outcome, count, 1));
        }
    }

    #[test]
    fn new_cases_move_few_others() {
        for (count, added) in
            [1, 5, 10].into_iter().flat_map(|count| [1, 10, 50].map(|k| (count, k)))
        {
            let moved = |seed: u64| {
                let cases = 150 + seed as usize;
                let (ids, outcome) = cohort(cases + added);
                let before = parts(&ids[..cases], &outcome[..cases], count, seed);
                before
                    .iter()
                    .zip(parts(&ids, &outcome, count, seed))
                    .filter(|(a, b)| *a != b)
                    .count()
            };
            let mean = (0..100).map(moved).sum::<usize>() as f64 / 100.0;
            println!("{count} folds, {added} new cases: {mean} others move");
            assert!(mean <= added as f64 + 1.0);
        }
    }

    #[test]
    fn impossible_counts_are_refused() {
        let (ids, outcome) = cohort(7);
        assert_eq!(folds(&ids, &outcome, 0, 1), Err(Error::TooFewFolds(0)));
        let too_many = Error::TooManyFolds { folds: 4, class: Some("1".into()), found: 3 };
        assert_eq!(folds(&ids, &outcome, 4, 1), Err(too_many));
    }
}
