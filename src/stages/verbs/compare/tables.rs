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
