//! The designs of each field side by side, each against each, and what follows from that.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Source;
use super::paired::{self, Paired};
use crate::engine::Failure;
use crate::spelling::{self, counted};
use crate::stages::DESIGN;
use crate::stages::modelling::evaluation::{METRICS, Pool};
use crate::stages::verbs::split::{OUT_OF_FOLD, PARTITION};
use crate::stats::{self, Correction, Estimate};
use crate::table::{Table, tabulate, whole};

pub const TABLES: [&str; 3] = [METRICS, "pairs", "verdict"];
const LEVEL: f64 = 0.05;
/// With more designs in a field, only the best and the reference are tested against the others.
const MOST_ALL_PAIRS: usize = 30;

/// A design's predictions of one partition.
pub struct Entrant<'a> {
    source: &'a Source,
    repeats: Vec<Pool>,
    estimates: Vec<(String, Estimate)>,
}

/// The entrants that have the same partition, cases and outcome.
struct Field<'a> {
    number: usize,
    entrants: Vec<Entrant<'a>>,
    metric: &'static stats::Metric,
    /// For each entrant: the baseline that shares most of its axes' values, or else the first entrant.
    references: Vec<usize>,
    best: usize,
    /// For positions `(a, b)` with `a > b`, each metric of `a` less that of `b`.
    differences: HashMap<(usize, usize), Vec<(&'static str, Paired)>>,
}

struct Pair<'a> {
    field: &'a Field<'a>,
    ends: [usize; 2],
    paired: Paired,
    p_adjusted: f64,
}

impl<'a> Entrant<'a> {
    pub(super) fn new(
        source: &'a Source,
        repeats: Vec<Pool>,
        metrics: &Table,
    ) -> Result<Self, Failure> {
        let (partitions, names) = (metrics.texts(PARTITION)?, metrics.texts("metric")?);
        let (value, low, high) =
            (metrics.numbers("value")?, metrics.numbers("low")?, metrics.numbers("high")?);
        let rows = (0..metrics.rows()).filter(|&row| partitions[row] == repeats[0].partition);
        let estimates = rows.map(|row| {
            (names[row].clone(), Estimate { value: value[row], low: low[row], high: high[row] })
        });
        Ok(Self { source, estimates: estimates.collect(), repeats })
    }

    fn estimate(&self, metric: &str) -> Estimate {
        self.estimates.iter().find(|it| it.0 == metric).map_or(Estimate::UNDEFINED, |it| it.1)
    }

    fn is_like(&self, other: &Self) -> bool {
        let (a, b) = (&self.repeats[0], &other.repeats[0]);
        (&a.partition, &a.ids, &a.outcome) == (&b.partition, &b.ids, &b.outcome)
    }
}

pub fn compare(entrants: Vec<Entrant>, metric: Option<&str>, seed: u64) -> [Table; 3] {
    let mut alike = Vec::<Vec<Entrant>>::new();
    for entrant in entrants {
        match alike.iter_mut().find(|field| field[0].is_like(&entrant)) {
            // Two `test` stages of one model give the same predictions.
            Some(field) if field.iter().any(|it| it.source.design == entrant.source.design) => {}
            Some(field) => field.push(entrant),
            None => alike.push(vec![entrant]),
        }
    }
    let fields = Vec::from_iter(
        alike
            .into_iter()
            .zip(1..)
            .map(|(entrants, number)| Field::new(number, entrants, metric, seed)),
    );
    let pairs = Vec::from_iter(fields.iter().map(Field::pairs));
    [
        metrics(&fields),
        pairs_table(&Vec::from_iter(pairs.iter().flatten())),
        verdict(&fields, &pairs),
    ]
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

    fn paired(&self, [a, b]: [usize; 2], metric: &str) -> Option<Paired> {
        let all = self.differences.get(&(a.max(b), a.min(b)))?;
        let paired = all.iter().find(|it| it.0 == metric).map_or(Paired::NONE, |it| it.1);
        Some(if a > b { paired } else { paired.reversed() })
    }

    /// The best was picked after seeing all, so the correction is for all pairs, tested or not.
    fn pairs(&self) -> Vec<Pair<'_>> {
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

    fn design(&self, at: usize) -> &str {
        &self.entrants[at].source.design
    }

    fn partition(&self) -> &str {
        &self.entrants[0].repeats[0].partition
    }

    fn outcome(&self) -> &str {
        &self.entrants[0].source.outcome
    }

    fn cases(&self) -> Option<i32> {
        whole(self.entrants[0].repeats[0].ids.len())
    }
}

impl Pair<'_> {
    /// The better and the worse, if the test tells them apart.
    fn ranked(&self) -> Option<[usize; 2]> {
        let ([a, b], gain) =
            (self.ends, sign(self.field.metric) * self.paired.difference.estimate.value);
        (self.p_adjusted < LEVEL).then_some(if gain > 0.0 { [a, b] } else { [b, a] })
    }
}

fn sign(metric: &stats::Metric) -> f64 {
    if metric.higher_is_better { 1.0 } else { -1.0 }
}

fn metrics(fields: &[Field]) -> Table {
    let mut rows = Vec::new();
    for field in fields {
        for (at, entrant) in field.entrants.iter().enumerate() {
            for (metric, estimate) in &entrant.estimates {
                let paired = field.paired([at, field.references[at]], metric);
                let versus = paired.map_or("", |_| field.design(field.references[at]));
                rows.push((
                    field,
                    entrant,
                    metric,
                    estimate,
                    versus,
                    paired.unwrap_or(Paired::NONE),
                ));
            }
        }
    }
    let is_baseline = |field: &Field| field.entrants.iter().any(|it| it.source.is_baseline);
    let notes = fields.iter().flat_map(|field| {
        let skipped = paired::folds_without(field.metric.name, &field.entrants[0].repeats);
        let notes = [
            (
                field.differences.values().any(Vec::is_empty),
                "designs whose folds differ are not tested against each other".to_owned(),
            ),
            (
                !is_baseline(field) && fields.iter().any(is_baseline),
                "it has no baseline: list the baseline's `test` stage too, on the same split"
                    .into(),
            ),
            (
                skipped > 0 && field.partition() == OUT_OF_FOLD,
                format!(
                    "`{}` is undefined in {}, which its tests leave out",
                    field.metric.name,
                    counted(skipped, "fold")
                ),
            ),
        ];
        let notes = notes.into_iter().filter(|note| note.0);
        notes.map(move |note| {
            format!("`{}` in `{}`: {}", field.outcome(), field.partition(), note.1)
        })
    });
    tabulate!(rows, it => {
        DESIGN: &*it.1.source.design, PARTITION: it.0.partition(), "metric": &**it.2,
        "value": it.3.value, "low": it.3.low, "high": it.3.high,
        "versus": it.4, "difference": it.5.difference.estimate.value,
        "difference_low": it.5.difference.estimate.low, "difference_high": it.5.difference.estimate.high,
        "p": it.5.difference.test.p, "test": it.5.method,
        "field": whole(it.0.number), "outcome": it.0.outcome(), "cases": it.0.cases(),
        "baseline": Some(i32::from(it.1.source.is_baseline)),
    })
    .with_notes(notes)
}

fn pairs_table(pairs: &[&Pair]) -> Table {
    tabulate!(pairs, it => {
        DESIGN: it.field.design(it.ends[0]), "versus": it.field.design(it.ends[1]),
        PARTITION: it.field.partition(), "metric": it.field.metric.name,
        "difference": it.paired.difference.estimate.value,
        "low": it.paired.difference.estimate.low, "high": it.paired.difference.estimate.high,
        "test": it.paired.method, "statistic": it.paired.difference.test.statistic,
        "p": it.paired.difference.test.p, "p_adjusted": it.p_adjusted,
        "better": it.ranked().map_or("", |[better, _]| it.field.design(better)),
        "field": whole(it.field.number),
    })
}

/// A row for each field that has the metric, on the design with the best value.
fn verdict(fields: &[Field], pairs: &[Vec<Pair>]) -> Table {
    let rows = fields.iter().zip(pairs).map(|(field, pairs)| {
        let ranked = Vec::from_iter(pairs.iter().filter_map(Pair::ranked));
        let beaten = Vec::from_iter(
            ranked.iter().filter(|it| it[0] == field.best).map(|it| field.design(it[1])),
        );
        let stronger = Vec::from_iter(
            ranked.iter().filter(|it| it[1] == field.best).map(|it| field.design(it[0])),
        );
        let is_untested = pairs.iter().all(|pair| pair.paired.difference.test.p.is_nan());
        let words = match (field.entrants.len() - 1, beaten.len(), ranked.len()) {
            (0, ..) => "no other design has these cases and this outcome".to_owned(),
            _ if is_untested => "the designs could not be tested against each other".to_owned(),
            _ if !stronger.is_empty() => {
                format!("yet fold by fold it is worse than {}", spelling::list(&stronger))
            }
            (_, _, 0) => "no design is shown to be better than another".to_owned(),
            (_, 0, _) => "it is not shown to be better than any other design".to_owned(),
            (others @ 2.., beaten, _) if beaten == others => {
                "it is better than every other design".to_owned()
            }
            _ => format!("it is better than {}", spelling::list(&beaten)),
        };
        (field, field.entrants[field.best].estimate(field.metric.name), beaten.len(), words)
    });
    let rows = rows.filter(|it| !it.1.value.is_nan());
    tabulate!(Vec::from_iter(rows), it => {
        DESIGN: it.0.design(it.0.best), PARTITION: it.0.partition(), "metric": it.0.metric.name,
        "value": it.1.value, "low": it.1.low, "high": it.1.high,
        "designs": whole(it.0.entrants.len()), "beaten": whole(it.2), "verdict": &*it.3,
        "field": whole(it.0.number), "outcome": it.0.outcome(), "cases": it.0.cases(),
    })
}
