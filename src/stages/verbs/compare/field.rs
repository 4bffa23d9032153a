//! Designs that have the same cases and outcome, each tested against each.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Source;
use super::paired::{self, Paired};
use crate::engine::Failure;
use crate::stages::modelling::evaluation::Pool;
use crate::stages::verbs::split::PARTITION;
use crate::stats::{self, Correction, Estimate};
use crate::table::{Table, whole};

const LEVEL: f64 = 0.05;
/// With more designs in a field, only the best and the reference are tested against the others.
const MOST_ALL_PAIRS: usize = 30;

/// A design's predictions of one partition.
pub(super) struct Entrant<'a> {
    pub source: &'a Source,
    pub repeats: Vec<Pool>,
    pub estimates: Vec<(String, Estimate)>,
}

/// The entrants that have the same partition, cases and outcome.
pub(super) struct Field<'a> {
    pub number: usize,
    pub entrants: Vec<Entrant<'a>>,
    pub metric: &'static stats::Metric,
    /// For each entrant: the baseline that shares most of its axes' values, or else the first entrant.
    pub references: Vec<usize>,
    pub best: usize,
    /// For positions `(a, b)` with `a > b`, each metric of `a` less that of `b`.
    pub differences: HashMap<(usize, usize), Vec<(&'static str, Paired)>>,
}

pub(super) struct Pair<'a> {
    pub field: &'a Field<'a>,
    pub ends: [usize; 2],
    pub paired: Paired,
    pub p_adjusted: f64,
}

impl<'a> Entrant<'a> {
    pub fn new(source: &'a Source, repeats: Vec<Pool>, metrics: &Table) -> Result<Self, Failure> {
        let (partitions, names) = (metrics.texts(PARTITION)?, metrics.texts("metric")?);
        let (value, low, high) =
            (metrics.numbers("value")?, metrics.numbers("low")?, metrics.numbers("high")?);
        let rows = (0..metrics.rows()).filter(|&row| partitions[row] == repeats[0].partition);
        let estimates = rows.map(|row| {
            (names[row].clone(), Estimate { value: value[row], low: low[row], high: high[row] })
        });
        Ok(Self { source, estimates: estimates.collect(), repeats })
    }

    pub fn estimate(&self, metric: &str) -> Estimate {
        self.estimates.iter().find(|it| it.0 == metric).map_or(Estimate::UNDEFINED, |it| it.1)
    }

    fn is_like(&self, other: &Self) -> bool {
        let (a, b) = (&self.repeats[0], &other.repeats[0]);
        (&a.partition, &a.ids, &a.outcome) == (&b.partition, &b.ids, &b.outcome)
    }
}

/// Sorts the entrants into fields, and makes the tests of each.
pub(super) fn fields<'a>(
    entrants: Vec<Entrant<'a>>,
    metric: Option<&str>,
    seed: u64,
) -> Vec<Field<'a>> {
    let mut alike = Vec::<Vec<Entrant>>::new();
    for entrant in entrants {
        match alike.iter_mut().find(|field| field[0].is_like(&entrant)) {
            // Two `test` stages of one model give the same predictions.
            Some(field) if field.iter().any(|it| it.source.design == entrant.source.design) => {}
            Some(field) => field.push(entrant),
            None => alike.push(vec![entrant]),
        }
    }
    let numbered = alike.into_iter().zip(1..);
    numbered.map(|(entrants, number)| Field::new(number, entrants, metric, seed)).collect()
}

impl<'a> Field<'a> {
    fn new(number: usize, entrants: Vec<Entrant<'a>>, metric: Option<&str>, seed: u64) -> Self {
        let known = entrants[0].repeats[0].predictions().metrics();
        let metric = *known.iter().find(|it| Some(it.name) == metric).unwrap_or(&known[0]);
        let merit = |at: usize| {
            (sign(metric) * entrants[at].estimate(metric.name).value).max(f64::NEG_INFINITY)
        };
        let best =
            (0..entrants.len()).rev().max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(0);
        let reference = |entrant: &Entrant| {
            let shared = |&at: &usize| {
                entrants[at]
                    .source
                    .axes
                    .iter()
                    .filter(|it| entrant.source.axes.contains(it))
                    .count()
            };
            (0..entrants.len())
                .rev()
                .filter(|&at| entrants[at].source.is_baseline)
                .max_by_key(shared)
                .unwrap_or(0)
        };
        let references = Vec::from_iter(entrants.iter().map(reference));
        let is_tested = |&(a, b): &(_, _)| {
            entrants.len() <= MOST_ALL_PAIRS
                || [a, b].contains(&best)
                || references[a] == b
                || references[b] == a
        };
        let ends = Vec::from_iter(
            (0..entrants.len()).flat_map(|a| (0..a).map(move |b| (a, b))).filter(is_tested),
        );
        let test = |(a, b): (usize, usize)| {
            ((a, b), paired::differences(&entrants[a].repeats, &entrants[b].repeats, seed))
        };
        let differences = ends.into_par_iter().map(test).collect();
        Self { number, entrants, metric, references, best, differences }
    }

    pub fn paired(&self, [a, b]: [usize; 2], metric: &str) -> Option<Paired> {
        let all = self.differences.get(&(a.max(b), a.min(b)))?;
        let paired = all.iter().find(|it| it.0 == metric).map_or(Paired::NONE, |it| it.1);
        Some(if a > b { paired } else { paired.reversed() })
    }

    /// The best was picked after seeing all, so the correction is for all pairs, tested or not.
    pub fn pairs(&self) -> Vec<Pair<'_>> {
        let ends =
            Vec::from_iter((0..self.entrants.len()).flat_map(|a| (0..a).map(move |b| [a, b])));
        let tested = Vec::from_iter(ends.iter().map(|&ends| self.paired(ends, self.metric.name)));
        let p = Vec::from_iter(tested.iter().map(|it| it.map_or(1.0, |it| it.difference.test.p)));
        let all = ends.into_iter().zip(tested).zip(stats::adjust(&p, Correction::Holm));
        all.filter_map(|((ends, paired), p_adjusted)| {
            Some(Pair { field: self, ends, paired: paired?, p_adjusted })
        })
        .collect()
    }

    pub fn design(&self, at: usize) -> &str {
        &self.entrants[at].source.design
    }

    pub fn partition(&self) -> &str {
        &self.entrants[0].repeats[0].partition
    }

    pub fn outcome(&self) -> &str {
        &self.entrants[0].source.outcome
    }

    pub fn cases(&self) -> Option<i32> {
        whole(self.entrants[0].repeats[0].ids.len())
    }
}

impl Pair<'_> {
    /// The better and the worse, if the test tells them apart.
    pub fn ranked(&self) -> Option<[usize; 2]> {
        let ([a, b], gain) =
            (self.ends, sign(self.field.metric) * self.paired.difference.estimate.value);
        (self.p_adjusted < LEVEL).then_some(if gain > 0.0 { [a, b] } else { [b, a] })
    }
}

fn sign(metric: &stats::Metric) -> f64 {
    if metric.higher_is_better { 1.0 } else { -1.0 }
}
