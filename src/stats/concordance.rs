//! Harrell's C-index, and tests of two, with the variance of R's `survival::concordance`.

use super::bootstrap::Bootstrap;
use super::sorted::Sorted;
use super::{Difference, Estimate, FollowUp, has_missing, latest_first};

/// Of the pairs in which one case is known to have had the event first, the share in which that
/// case has the higher risk. Equal risks count half.
pub fn c_index(cases: &[FollowUp], risks: &[f64]) -> Estimate {
    let Some(own) = Concordance::of(cases, risks) else { return Estimate::UNDEFINED };
    Estimate::share(own.value, own.value, own.variance())
}

/// As `c_index`, but when a patient has several cases the interval is from a bootstrap of patients.
pub fn c_index_by_patient(
    cases: &[FollowUp],
    risks: &[f64],
    patients: &[usize],
    seed: u64,
) -> Estimate {
    let (bootstrap, plain) = (Bootstrap::of(patients, cases.len(), seed), c_index(cases, risks));
    let pairs = Pairs::of(cases, risks).filter(|_| bootstrap.has_repeats());
    pairs.map_or(plain, |it| {
        bootstrap.draw(&|weights| vec![it.c_index(weights)])[0].around(plain.value)
    })
}

/// The z test of two risks of the same cases, which must be of different patients.
pub fn c_index_paired(cases: &[FollowUp], first: &[f64], second: &[f64]) -> Difference {
    let Some((a, b)) = Concordance::of(cases, first).zip(Concordance::of(cases, second)) else {
        return Difference::UNDEFINED;
    };
    let variance = a.influences.iter().zip(&b.influences).map(|(a, b)| (a - b).powi(2)).sum();
    Difference::normal(a.value - b.value, variance)
}

/// The z test of two separate sets of patients.
pub fn c_index_unpaired(first: (&[FollowUp], &[f64]), second: (&[FollowUp], &[f64])) -> Difference {
    let both = Concordance::of(first.0, first.1).zip(Concordance::of(second.0, second.1));
    both.map_or(Difference::UNDEFINED, |(a, b)| {
        Difference::normal(a.value - b.value, a.variance() + b.variance())
    })
}

struct Concordance {
    value: f64,
    /// The derivative of the value by each case's weight: the infinitesimal jackknife.
    influences: Vec<f64>,
}

impl Concordance {
    fn of(cases: &[FollowUp], risks: &[f64]) -> Option<Self> {
        let (pairs, ones) = (Pairs::of(cases, risks)?, vec![1.0; cases.len()]);
        let (as_first, as_second) = (pairs.as_first(&ones), pairs.as_second());
        let [agreeing, all] = totals(&as_first, &ones);
        // All pairs of a lone event share its luck, which the jackknife cannot see.
        let is_lone = as_first.iter().filter(|own| own[1] > 0.0).count() < 2;
        let (value, divisor) = (agreeing / all, if is_lone { f64::NAN } else { all });
        let influence =
            |(a, b): (&Counts, &Counts)| (a[0] + b[0] - value * (a[1] + b[1])) / divisor;
        Some(Self { value, influences: as_first.iter().zip(&as_second).map(influence).collect() })
    }

    fn variance(&self) -> f64 {
        self.influences.iter().map(|it| it * it).sum()
    }
}

/// A case's pairs that agree with the risks, and all its pairs.
type Counts = [f64; 2];

/// The cases in order of time and of risk, so that counting all pairs takes n log n steps.
pub(super) struct Pairs<'a> {
    cases: &'a [FollowUp],
    order: Vec<usize>,
    /// From 0 for the highest risk.
    ranks: Vec<usize>,
}

impl<'a> Pairs<'a> {
    pub fn of(cases: &'a [FollowUp], risks: &[f64]) -> Option<Self> {
        assert_eq!(cases.len(), risks.len(), "one risk for each case");
        if cases.is_empty() || has_missing(risks) {
            return None;
        }
        let mut ranks = vec![0; cases.len()];
        for (rank, run) in Sorted::of(risks).runs().enumerate() {
            run.iter().for_each(|&case| ranks[case] = rank);
        }
        Some(Self { cases, order: latest_first(cases), ranks })
    }

    /// In a sample that holds each case `weights` times.
    pub fn c_index(&self, weights: &[f64]) -> f64 {
        let [agreeing, all] = totals(&self.as_first(weights), weights);
        agreeing / all
    }

    /// Events at one time make no pair with each other.
    fn ties(&self) -> impl DoubleEndedIterator<Item = &[usize]> {
        self.order.chunk_by(|&a, &b| self.cases[a] == self.cases[b])
    }

    /// The pairs in which each case has the event first.
    fn as_first(&self, weights: &[f64]) -> Vec<Counts> {
        let (mut counts, mut later) = (vec![[0.0; 2]; weights.len()], Ranked::new(weights.len()));
        for tied in self.ties() {
            for &case in tied.iter().filter(|&&case| self.cases[case].event) {
                counts[case] = [later.all - later.riskier(self.ranks[case]), later.all];
            }
            tied.iter().for_each(|&case| later.add(self.ranks[case], weights[case]));
        }
        counts
    }

    /// The pairs in which the other case has it first.
    fn as_second(&self) -> Vec<Counts> {
        let cases = self.cases.len();
        let (mut counts, mut earlier) = (vec![[0.0; 2]; cases], Ranked::new(cases));
        for tied in self.ties().rev() {
            for &case in tied {
                counts[case] = [earlier.riskier(self.ranks[case]), earlier.all];
            }
            let events = tied.iter().filter(|&&case| self.cases[case].event);
            events.for_each(|&case| earlier.add(self.ranks[case], 1.0));
        }
        counts
    }
}

fn totals(counts: &[Counts], weights: &[f64]) -> Counts {
    [0, 1].map(|at| counts.iter().zip(weights).map(|(own, weight)| own[at] * weight).sum())
}

/// Weights by rank, in a Fenwick tree.
struct Ranked {
    tree: Vec<f64>,
    own: Vec<f64>,
    all: f64,
}

impl Ranked {
    fn new(ranks: usize) -> Self {
        Self { tree: vec![0.0; ranks], own: vec![0.0; ranks], all: 0.0 }
    }

    fn add(&mut self, mut rank: usize, weight: f64) {
        self.own[rank] += weight;
        self.all += weight;
        while let Some(sum) = self.tree.get_mut(rank) {
            *sum += weight;
            rank |= rank + 1;
        }
    }

    /// The weight of the ranks before `rank`, and half of its own.
    fn riskier(&self, mut rank: usize) -> f64 {
        let mut sum = self.own[rank] / 2.0;
        while rank > 0 {
            sum += self.tree[rank - 1];
            rank &= rank - 1;
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn equals_the_weighted_count_over_all_pairs() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let levels = [f64::NEG_INFINITY, -0.0, 0.0, 0.3, 1e13, f64::INFINITY];
        for count in 1..70 {
            let mut draw = |range: std::ops::Range<i32>| {
                Vec::from_iter((0..count).map(|_| f64::from(random.random_range(range.clone()))))
            };
            let cases = Vec::from_iter(draw(-6..7).into_iter().map(FollowUp::of_target));
            let risks = Vec::from_iter(draw(0..6).into_iter().map(|at| levels[at as usize]));
            let (weights, mut agreeing, mut all) = (draw(0..3), 0.0, 0.0);
            for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
                let (first, second) = (cases[a], cases[b]);
                let outlives =
                    second.time > first.time || second.time == first.time && !second.event;
                let weight = weights[a] * weights[b] * f64::from(first.event && outlives);
                let credit = f64::from(risks[a] > risks[b]) + f64::from(risks[a] == risks[b]) / 2.0;
                (agreeing, all) = (agreeing + weight * credit, all + weight);
            }
            let found = Pairs::of(&cases, &risks).unwrap().c_index(&weights);
            assert!(found == agreeing / all || found.is_nan() && all == 0.0);
        }
    }

    #[test]
    fn a_lone_event_has_no_interval_and_no_event_has_no_value() {
        let of = |targets: [f64; 3]| c_index(&targets.map(FollowUp::of_target), &[0.6, 0.2, 0.7]);
        assert!(of([1.0, -2.0, 3.0]).value == 0.5 && of([1.0, -2.0, 3.0]).low.is_nan());
        assert!(of([-1.0, -2.0, 3.0]).value.is_nan() && c_index(&[], &[]).value.is_nan());
    }
}
