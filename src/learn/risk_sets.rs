//! Cox's partial likelihood and its derivatives, each in one or two sweeps over the cases.
//!
//! Going back in time, cases join the risk set one by one. All is written in the share of the
//! hazard that each takes as it joins, so nothing overflows however far apart the links are, and the
//! curvature is a sum of squares in which nothing cancels.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stats::{FollowUp, latest_first};

/// How events at one and the same time are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ties {
    /// They leave the risk set by degrees: the default of R's `coxph`.
    #[default]
    Efron,
    /// Each has the whole risk set: the default of SAS, Stata and glmnet.
    Breslow,
}

/// Who is at risk at each event. A place is a position in `order`.
pub(super) struct RiskSets {
    /// The cases as they join, up to the first event. Those censored before it tell nothing.
    order: Vec<usize>,
    /// The places of the events of each time.
    events: Vec<Range<usize>>,
    ties: Ties,
    /// The least that [`Self::misfit`] can be.
    pub least_misfit: f64,
}

impl RiskSets {
    /// Among some of the `cases`. Links are still those of all cases.
    pub fn among(cases: &[FollowUp], is_in: impl Fn(usize) -> bool, ties: Ties) -> Arc<Self> {
        let mut order = latest_first(cases);
        order.retain(|&case| is_in(case));
        let (mut events, mut start) = (Vec::<Range<usize>>::new(), 0);
        for tied in order.chunk_by(|&a, &b| cases[a] == cases[b]) {
            events.extend(cases[tied[0]].event.then_some(start..start + tied.len()));
            start += tied.len();
        }
        order.truncate(events.last().map_or(0, |first| first.end));
        let rivals = events.iter().flat_map(|tied| {
            (1..=tied.len()).map(|left| if ties == Ties::Efron { left } else { tied.len() })
        });
        let least_misfit = 2.0 * rivals.map(|count| (count as f64).ln()).sum::<f64>();
        Arc::new(Self { order, events, ties, least_misfit })
    }

    pub fn of(cases: &[FollowUp], ties: Ties) -> Arc<Self> {
        Self::among(cases, |_| true, ties)
    }

    /// The values of the cases that are ever at risk of an event.
    pub fn at_risk(&self, values: &[f64]) -> Vec<f64> {
        self.order.iter().map(|&case| values[case]).collect()
    }

    /// The misfit beyond the least possible, as glmnet has it.
    pub fn deviance(&self, links: &[f64]) -> f64 {
        self.misfit(links) - self.least_misfit
    }

    /// -2 times the log partial likelihood.
    pub fn misfit(&self, links: &[f64]) -> f64 {
        let (mut hazard, mut joined, mut sum) = (Hazard::NONE, 0, 0.0);
        for tied in &self.events {
            self.order[joined..tied.start].iter().for_each(|&case| _ = hazard.add(links[case]));
            let own = &self.order[tied.clone()];
            let others: f64 = own.iter().map(|&case| hazard.add(links[case])[1]).product();
            sum += own.iter().map(|&case| hazard.top - links[case]).sum::<f64>();
            sum += own.len() as f64 * hazard.sum.ln();
            sum += self.left(tied).map(|left| (left + (1.0 - left) * others).ln()).sum::<f64>();
            joined = tied.end;
        }
        2.0 * sum
    }

    /// Writes each case's events less those expected of it, and gives the curvature.
    pub fn differentiate(self: &Arc<Self>, links: &[f64], residuals: &mut [f64]) -> Curvature {
        let mut hazard = Hazard::NONE;
        let shares = Vec::from_iter(self.order.iter().map(|&case| hazard.add(links[case])));
        // How many events have the cases up to each place for their risk set.
        let (mut weights, mut splits) = (vec![0.0; shares.len()], Vec::new());
        residuals.fill(0.0);
        for tied in &self.events {
            self.order[tied.clone()].iter().for_each(|&case| residuals[case] = 1.0);
            weights[tied.end - 1] += tied.len() as f64;
            // Efron's risk sets are mixtures of those with and without the tied cases.
            if self.ties == Ties::Efron && tied.len() > 1 && tied.start > 0 {
                let others: f64 = shares[tied.clone()].iter().map(|share| share[1]).product();
                let without =
                    self.left(tied).map(|left| 1.0 - left / (left + (1.0 - left) * others));
                let (moved, split) = without.fold((0.0, 0.0), |(moved, split), share| {
                    (moved + share, split + share * (1.0 - share))
                });
                weights[tied.end - 1] -= moved;
                weights[tied.start - 1] += moved;
                splits.push((tied.clone(), split));
            }
        }
        let mut carried = 0.0;
        for ((&case, [own, others]), weight) in
            self.order.iter().zip(&shares).zip(&mut weights).rev()
        {
            let events = carried + *weight;
            residuals[case] -= own * events;
            carried = others * events;
            *weight = own * carried;
        }
        Curvature { sets: self.clone(), shares, weights, splits }
    }

    /// For each tied event but the first, how much of the tied cases Efron leaves at risk.
    fn left(&self, tied: &Range<usize>) -> impl Iterator<Item = f64> {
        let count = if self.ties == Ties::Efron { tied.len() } else { 1 };
        (1..count).map(move |left| left as f64 / count as f64)
    }
}

/// The sum of the hazards so far, in units of the greatest.
struct Hazard {
    top: f64,
    sum: f64,
}

impl Hazard {
    const NONE: Self = Self { top: f64::NEG_INFINITY, sum: 0.0 };

    /// The shares of the new case, and of those before it.
    fn add(&mut self, link: f64) -> [f64; 2] {
        let ratio = (-(link - self.top).abs()).exp();
        let parts = if link > self.top { [1.0, self.sum * ratio] } else { [ratio, self.sum] };
        (self.top, self.sum) = (self.top.max(link), parts[0] + parts[1]);
        let scale = self.sum.recip();
        parts.map(|part| part * scale)
    }
}

/// The Hessian of half the misfit by the links. It is dense, and never formed.
#[derive(Clone)]
pub(super) struct Curvature {
    sets: Arc<RiskSets>,
    shares: Vec<[f64; 2]>,
    /// Of the squared gap between each case and the mean of those who joined before it.
    weights: Vec<f64>,
    /// Of the squared gap between the means with and without some tied cases.
    splits: Vec<(Range<usize>, f64)>,
}

impl Curvature {
    /// As the links move by `change`.
    pub fn along(&self, change: &[f64]) -> f64 {
        let means = self.means(change);
        let cases = self.sets.order.iter().zip(&means).zip(&self.weights);
        let of_cases = cases.map(|((&case, mean), weight)| weight * (change[case] - mean).powi(2));
        let of_ties =
            self.splits.iter().map(|(tied, it)| it * (means[tied.end] - means[tied.start]).powi(2));
        of_cases.chain(of_ties).sum()
    }

    /// Its product with a value for each case: the derivative of half of [`Self::along`].
    pub fn times(&self, values: &[f64]) -> Vec<f64> {
        let means = self.means(values);
        let (mut by_mean, mut product) = (vec![0.0; means.len()], vec![0.0; values.len()]);
        for (tied, weight) in &self.splits {
            let pull = weight * (means[tied.end] - means[tied.start]);
            by_mean[tied.end] += pull;
            by_mean[tied.start] -= pull;
        }
        let mut carried = by_mean[means.len() - 1];
        for (place, &case) in self.sets.order.iter().enumerate().rev() {
            let [own, others] = self.shares[place];
            let pull = self.weights[place] * (values[case] - means[place]);
            product[case] = pull + own * carried;
            carried = others * carried + (by_mean[place] - pull);
        }
        product
    }

    /// Of the cases before each place, and of all, weighted by their hazards.
    fn means(&self, values: &[f64]) -> Vec<f64> {
        let mut mean = 0.0;
        let after = self.sets.order.iter().zip(&self.shares).map(|(&case, [own, others])| {
            mean = others * mean + own * values[case];
            mean
        });
        [0.0].into_iter().chain(after).collect()
    }

    pub fn sets(&self) -> &Arc<RiskSets> {
        &self.sets
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::learn::vectors::dot;

    /// Half the misfit, and its first two derivatives along `change`, from the definition.
    fn plainly(cases: &[FollowUp], ties: Ties, links: &[f64], change: &[f64]) -> [f64; 3] {
        let mut sums = [0.0; 3];
        for (event, own) in cases.iter().enumerate().filter(|it| it.1.event) {
            let tied = |upto: usize| cases[..upto].iter().filter(|&it| it == own).count() as f64;
            let gone = if ties == Ties::Efron { tied(event) / tied(cases.len()) } else { 0.0 };
            let at_risk = (0..cases.len()).filter(|&case| cases[case].time >= own.time);
            let top = at_risk.clone().map(|case| links[case]).fold(f64::MIN, f64::max);
            let [total, first, second] = [0, 1, 2].map(|power| {
                let left = |case: usize| 1.0 - gone * f64::from(cases[case] == *own);
                let terms = at_risk.clone().map(|it| left(it) * (links[it] - top).exp());
                terms.zip(at_risk.clone()).map(|(w, it)| w * change[it].powi(power)).sum::<f64>()
            });
            sums[0] += top + total.ln() - links[event];
            sums[1] += first / total - change[event];
            sums[2] += second / total - (first / total).powi(2);
        }
        sums
    }

    #[test]
    fn the_sweeps_equal_the_definition_however_far_apart_the_links() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for round in 0..300 {
            let (count, times) = (1 + round % 40, [2, 6, 1000][round % 3]);
            let target = |_| FollowUp::of_target(random.random_range(-times..times).into());
            let cases = Vec::from_iter((0..count).map(target));
            let [links, change] = [[1.0, 30.0, 5e3, 0.0][round / 3 % 4], 1.0].map(|size| {
                Vec::from_iter((0..count).map(|_| size * random.random_range(-1.0..1.0)))
            });
            for ties in [Ties::Efron, Ties::Breslow] {
                let (sets, mut residuals) = (RiskSets::of(&cases, ties), vec![9.0; count]);
                let curvature = sets.differentiate(&links, &mut residuals);
                let [value, slope, bend] = plainly(&cases, ties, &links, &change);
                for (found, expected) in [
                    (sets.misfit(&links) / 2.0, value),
                    (-dot(&residuals, &change), slope),
                    (curvature.along(&change), bend),
                    (dot(&curvature.times(&change), &change), bend),
                ] {
                    assert!((found - expected).abs() < 1e-11 * (1.0 + expected.abs()), "{round}");
                }
                assert!(sets.deviance(&links) > -1e-12);
            }
        }
    }
}
