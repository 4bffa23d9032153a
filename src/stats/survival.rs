//! Times to an event that not every case reaches: Kaplan-Meier curves and the log-rank test.

use super::{Estimate, Test, Z_95};

/// A curve this near one half is at one half, as in R.
const ROUNDING: f64 = 1.5e-8;
/// A group with a smaller share of its own variance adds no degree of freedom.
const DEPENDENT: f64 = 1e-9;

/// How long a case was followed, and whether that ended in the event or in censoring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FollowUp {
    /// Above 0, or 0 with an event.
    pub time: f64,
    pub event: bool,
}

impl FollowUp {
    /// As one number: the time, negative if it is censored.
    pub fn target(self) -> f64 {
        if self.event { self.time } else { -self.time }
    }

    pub fn of_target(target: f64) -> Self {
        Self { time: target.abs(), event: target >= 0.0 }
    }
}

/// The cases from the last to leave the risk set back to the first. A case that is censored at the
/// time of an event was at risk of it, and so stands before it.
pub fn latest_first(cases: &[FollowUp]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..cases.len());
    order.sort_by(|&a, &b| {
        cases[b].time.total_cmp(&cases[a].time).then(cases[a].event.cmp(&cases[b].event))
    });
    order
}

/// Each case's event, less the hazard that all cases met up to its time, by Nelson and Aalen.
pub fn martingale_residuals(cases: &[FollowUp]) -> Vec<f64> {
    let curve = kaplan_meier(cases);
    let hazards = Vec::from_iter(curve.iter().scan(0.0, |sum, point| {
        *sum += point.events as f64 / point.at_risk as f64;
        Some(*sum)
    }));
    let hazard = |time: f64| hazards[curve.partition_point(|point| point.time <= time) - 1];
    cases.iter().map(|case| f64::from(case.event) - hazard(case.time)).collect()
}

/// One time of a Kaplan-Meier curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurvivalPoint {
    pub time: f64,
    /// Just before that time.
    pub at_risk: usize,
    pub events: usize,
    pub censored: usize,
    /// Just after it, with Greenwood's interval on the log scale.
    pub survival: Estimate,
}

/// A point for each distinct time, as R's `survfit` has them.
pub fn kaplan_meier(cases: &[FollowUp]) -> Vec<SurvivalPoint> {
    let (mut at_risk, mut value, mut variance) = (cases.len(), 1.0, 0.0);
    let point = |leaving: &[usize]| {
        let events = leaving.iter().filter(|&&case| cases[case].event).count();
        let (before, after) = (at_risk as f64, (at_risk - events) as f64);
        value *= after / before;
        variance += events as f64 / (before * after);
        let reach = f64::exp(Z_95 * f64::sqrt(variance));
        let survival = match after {
            0.0 => Estimate::bare(0.0),
            _ => Estimate { value, low: value / reach, high: f64::min(value * reach, 1.0) },
        };
        let (time, censored) = (cases[leaving[0]].time, leaving.len() - events);
        let point = SurvivalPoint { time, at_risk, events, censored, survival };
        at_risk -= leaving.len();
        point
    };
    latest_first(cases).chunk_by(|&a, &b| cases[a].time == cases[b].time).rev().map(point).collect()
}

/// Where the curve and its two bounds first fall to one half, or the middle of a stretch at one
/// half. What never falls that far is NaN.
pub fn median_survival(curve: &[SurvivalPoint]) -> Estimate {
    let crossing = |of: fn(&Estimate) -> f64| {
        let below = |level: f64| curve.iter().find(|point| of(&point.survival) < level);
        let reached = below(0.5 + ROUNDING).map_or(f64::NAN, |point| point.time);
        below(0.5 - ROUNDING).map_or(reached, |passed| reached.midpoint(passed.time))
    };
    Estimate {
        value: crossing(|it| it.value),
        low: crossing(|it| it.low),
        high: crossing(|it| it.high),
    }
}

/// R's `survdiff`: whether groups of independent cases have the same hazard.
pub fn log_rank(groups: &[&[FollowUp]]) -> Test {
    let (cases, count) = (groups.concat(), groups.len());
    let group_of = Vec::from_iter((0..count).flat_map(|group| vec![group; groups[group].len()]));
    let (mut at_risk, mut excess) = (vec![0.0; count], vec![0.0; count]);
    let mut covariance = vec![vec![0.0; count]; count];
    for entering in latest_first(&cases).chunk_by(|&a, &b| cases[a].time == cases[b].time) {
        let mut events = 0.0;
        for &case in entering {
            at_risk[group_of[case]] += 1.0;
            excess[group_of[case]] += f64::from(cases[case].event);
            events += f64::from(cases[case].event);
        }
        let all: f64 = at_risk.iter().sum();
        let spread = events * (all - events) / f64::max(all - 1.0, 1.0);
        for (group, row) in covariance.iter_mut().enumerate() {
            let share = at_risk[group] / all;
            excess[group] -= events * share;
            for (other, cell) in row.iter_mut().enumerate() {
                *cell += spread * share * (f64::from(other == group) - at_risk[other] / all);
            }
        }
    }
    test_excess(excess, covariance)
}

/// χ² of each group's events beyond those expected, by an elimination that passes over the last
/// group and any that was never at risk.
fn test_excess(mut excess: Vec<f64>, mut covariance: Vec<Vec<f64>>) -> Test {
    let count = excess.len();
    let variances = Vec::from_iter((0..count).map(|group| covariance[group][group]));
    let (mut statistic, mut df) = (0.0, 0.0);
    for group in 0..count {
        let pivot = covariance[group].clone();
        if pivot[group] > DEPENDENT * variances[group] {
            (statistic, df) = (statistic + excess[group].powi(2) / pivot[group], df + 1.0);
            for later in group + 1..count {
                let factor = pivot[later] / pivot[group];
                excess[later] -= factor * excess[group];
                covariance[later].iter_mut().zip(&pivot).for_each(|(it, own)| *it -= factor * own);
            }
        }
    }
    Test::chi_squared(statistic, df)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(targets: &[f64]) -> Vec<FollowUp> {
        targets.iter().copied().map(FollowUp::of_target).collect()
    }

    #[test]
    fn a_median_is_the_middle_of_a_stretch_at_one_half_or_is_not_reached() {
        let median = |targets| median_survival(&kaplan_meier(&cases(targets))).value;
        assert_eq!(median(&[1.0, 2.0, 5.0, 9.0]), 3.5);
        assert_eq!(median(&[0.0, 2.0, -5.0, -9.0]), 2.0);
        assert!(median(&[1.0, -2.0, -5.0]).is_nan() && median(&[]).is_nan());
    }

    #[test]
    fn groups_that_are_never_at_risk_together_have_no_test() {
        let (early, late, other) = (cases(&[-1.0]), cases(&[2.0, 4.0]), cases(&[3.0, -5.0]));
        assert!(log_rank(&[&early, &late]).p.is_nan() && log_rank(&[&late, &[]]).p.is_nan());
        assert!(log_rank(&[]).p.is_nan());
        assert_eq!(log_rank(&[&early, &late, &[], &other]), log_rank(&[&late, &other]));
    }
}
