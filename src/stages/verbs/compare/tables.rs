//! The designs of each field side by side, their pairs, and the verdict.

use super::field::{Entrant, Field, Pair};
use super::paired::{self, Paired};
use crate::spelling::{self, counted};
use crate::stages::DESIGN;
use crate::stages::modelling::evaluation::METRICS;
use crate::stages::verbs::split::{OUT_OF_FOLD, PARTITION};
use crate::stats::Estimate;
use crate::table::{Table, tabulate, whole};

pub const TABLES: [&str; 3] = [METRICS, "pairs", "verdict"];

/// In the order of [`TABLES`].
pub(super) fn of(fields: &[Field]) -> [Table; 3] {
    let pairs = Vec::from_iter(fields.iter().map(Field::pairs));
    [metrics(fields), pairs_table(&Vec::from_iter(pairs.iter().flatten())), verdict(fields, &pairs)]
}

fn metrics(fields: &[Field]) -> Table {
    struct Row<'a> {
        field: &'a Field<'a>,
        entrant: &'a Entrant<'a>,
        metric: &'a str,
        estimate: &'a Estimate,
        versus: &'a str,
        paired: Paired,
    }
    let mut rows = Vec::new();
    for field in fields {
        for (at, entrant) in field.entrants.iter().enumerate() {
            for (metric, estimate) in &entrant.estimates {
                let paired = field.paired([at, field.references[at]], metric);
                let versus = paired.map_or("", |_| field.design(field.references[at]));
                let paired = paired.unwrap_or(Paired::NONE);
                rows.push(Row { field, entrant, metric, estimate, versus, paired });
            }
        }
    }
    let any_has_baseline = fields.iter().any(has_baseline);
    tabulate!(rows, it => {
        DESIGN: &*it.entrant.source.design, PARTITION: it.field.partition(), "metric": it.metric,
        "value": it.estimate.value, "low": it.estimate.low, "high": it.estimate.high,
        "versus": it.versus, "difference": it.paired.difference.estimate.value,
        "difference_low": it.paired.difference.estimate.low,
        "difference_high": it.paired.difference.estimate.high,
        "p": it.paired.difference.test.p, "test": it.paired.method,
        "field": whole(it.field.number), "outcome": it.field.outcome(), "cases": it.field.cases(),
        "baseline": Some(i32::from(it.entrant.source.is_baseline)),
    })
    .with_notes(fields.iter().flat_map(|field| notes(field, any_has_baseline)))
}

fn has_baseline(field: &Field) -> bool {
    field.entrants.iter().any(|it| it.source.is_baseline)
}

fn notes(field: &Field, any_has_baseline: bool) -> Vec<String> {
    let mut notes = Vec::new();
    let mut add = |note: &str| {
        notes.push(format!("`{}` in `{}`: {note}", field.outcome(), field.partition()))
    };
    if field.differences.values().any(Vec::is_empty) {
        add("designs whose folds differ are not tested against each other");
    }
    if any_has_baseline && !has_baseline(field) {
        add("it has no baseline: list the baseline's `test` stage too, on the same split");
    }
    let metric = field.metric.name;
    let skipped = paired::folds_without(metric, &field.entrants[0].repeats);
    if skipped > 0 && field.partition() == OUT_OF_FOLD {
        let folds = counted(skipped, "fold");
        add(&format!("`{metric}` is undefined in {folds}, which its tests leave out"));
    }
    notes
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
    struct Row<'a> {
        field: &'a Field<'a>,
        best: Estimate,
        beaten: usize,
        words: String,
    }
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
        let best = field.entrants[field.best].estimate(field.metric.name);
        Row { field, best, beaten: beaten.len(), words }
    });
    let rows = rows.filter(|it| !it.best.value.is_nan());
    tabulate!(Vec::from_iter(rows), it => {
        DESIGN: it.field.design(it.field.best), PARTITION: it.field.partition(),
        "metric": it.field.metric.name, "value": it.best.value, "low": it.best.low, "high": it.best.high,
        "designs": whole(it.field.entrants.len()), "beaten": whole(it.beaten), "verdict": &*it.words,
        "field": whole(it.field.number), "outcome": it.field.outcome(), "cases": it.field.cases(),
    })
}
