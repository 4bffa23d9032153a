//! The survival of the groups of low and high risk. For other outcomes, these tables are empty.

use std::collections::HashSet;

use super::Pool;
use crate::learn::Slope;
use crate::stages::verbs::split::{OUT_OF_FOLD, PARTITION, RISK_GROUPS, TRAIN};
use crate::stats::{self, Estimate, FollowUp};
use crate::table::{Table, tabulate, whole};

/// The cases of each risk group in each partition. They must be independent, so only a patient's
/// first case is among them.
fn divided(pools: &[Pool]) -> impl Iterator<Item = (&Pool, [Vec<FollowUp>; 2])> {
    pools.iter().filter_map(|pool| {
        let (mut groups, mut seen) = ([Vec::new(), Vec::new()], HashSet::new());
        for (row, &case) in pool.survival()?.0.iter().enumerate() {
            groups[pool.called[row]].extend(seen.insert(pool.patients[row]).then_some(case));
        }
        Some((pool, groups))
    })
}

fn each_group(pools: &[Pool]) -> impl Iterator<Item = (&str, &str, Vec<FollowUp>)> {
    divided(pools).flat_map(|(pool, groups)| {
        RISK_GROUPS.into_iter().zip(groups).map(|(name, cases)| (&*pool.partition, name, cases))
    })
}

pub fn curves(pools: &[Pool]) -> Table {
    let points = each_group(pools).flat_map(|(partition, group, cases)| {
        stats::kaplan_meier(&cases).into_iter().map(move |point| (partition, group, point))
    });
    tabulate!(Vec::from_iter(points), it => {
        PARTITION: it.0, "group": it.1, "time": it.2.time, "at_risk": whole(it.2.at_risk),
        "events": whole(it.2.events), "censored": whole(it.2.censored),
        "survival": it.2.survival.value, "low": it.2.survival.low, "high": it.2.survival.high,
    })
}

pub fn medians(pools: &[Pool]) -> Table {
    let rows = each_group(pools).map(|(partition, group, cases)| {
        let events = cases.iter().filter(|case| case.event).count();
        (
            partition,
            group,
            cases.len(),
            events,
            stats::median_survival(&stats::kaplan_meier(&cases)),
        )
    });
    tabulate!(Vec::from_iter(rows), it => {
        PARTITION: it.0, "group": it.1, "cases": whole(it.2), "events": whole(it.3),
        "median": it.4.value, "low": it.4.low, "high": it.4.high,
    })
}

pub fn tests(pools: &[Pool]) -> Table {
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    for (pool, [low, high]) in divided(pools) {
        let is_high = [vec![0.0; low.len()], vec![1.0; high.len()]].concat();
        let mut ratio = Slope::of_hazard(&is_high, &[&low[..], &high].concat()).estimate.exp();
        let mut test = stats::log_rank(&[&low, &high]);
        if pool.partition == OUT_OF_FOLD {
            // Noise would give a p-value below 0.05 three times as often as it should.
            (test.p, ratio) = (f64::NAN, Estimate::bare(ratio.value));
        }
        rows.push((&*pool.partition, test, ratio));
        let remarks = [
            (low.is_empty() || high.is_empty(), "have all cases in one group, and so no test"),
            (!pool.has_one_case_a_patient(), "take each patient's first case"),
            (pool.partition == TRAIN, "are in-sample, so their test is circular"),
            (
                pool.partition == OUT_OF_FOLD,
                "rest on folds that share training cases, and so get no p-value: test the \
                 model on held-out cases, or by `permutations`",
            ),
        ];
        let remarks = remarks.into_iter().filter(|remark| remark.0);
        notes.extend(remarks.map(|it| format!("the risk groups of `{}` {}", pool.partition, it.1)));
    }
    tabulate!(rows, it => {
        PARTITION: it.0, "statistic": it.1.statistic, "df": it.1.df, "p": it.1.p,
        "hazard_ratio": it.2.value, "low": it.2.low, "high": it.2.high,
    })
    .with_notes(notes)
}
