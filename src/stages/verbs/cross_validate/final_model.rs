//! The tables of the model that was fitted on all training rows. Those that it lacks are empty.

use serde_json::json;

use super::{MODEL, VERSION};
use crate::engine::{Definition, State};
use crate::learn::models::Coefficient;
use crate::stages::modelling::fitting;
use crate::stages::modelling::scorer::Scorer;
use crate::stages::{CohortRun, Outputs};
use crate::stats::Estimate;
use crate::table::{Table, tabulate};

pub const COEFFICIENTS: &str = "coefficients";
pub const IMPORTANCES: &str = "importances";
pub const CUTOFF: &str = "cutoff";
pub const TUNING: &str = "tuning";

type Arrange = fn(&Scorer) -> Table;

pub fn tables(run: &CohortRun, model: State) -> Outputs {
    let tables: [(_, Arrange); 4] = [
        (CUTOFF, cutoff),
        (COEFFICIENTS, coefficients),
        (IMPORTANCES, importances),
        (TUNING, tuning),
    ];
    let scorer = std::cell::LazyCell::new(|| fitting::thaw::<Scorer>(run.engine, model));
    let view = |(name, arrange): (&'static str, Arrange)| {
        let task = run.task(&Definition::new(name, [("cross-validate", VERSION)], json!({})));
        (
            name,
            run.engine.view(task.reads(MODEL, model), || {
                scorer.as_ref().map(arrange).map_err(Clone::clone)
            }),
        )
    };
    tables.map(view).into()
}

fn coefficients(scorer: &Scorer) -> Table {
    let rows = scorer.model.coefficients().unwrap_or_default();
    let name =
        if rows.iter().any(|it| it.hazard_ratio.is_some()) { "hazard_ratio" } else { "odds_ratio" };
    let (low, high) = (&format!("{name}_low"), &format!("{name}_high"));
    let ratio =
        |row: &Coefficient| row.odds_ratio.or(row.hazard_ratio).unwrap_or(Estimate::UNDEFINED);
    tabulate!(rows, it => {
        "class": it.class.clone().unwrap_or_default(), "term": &*it.term,
        "estimate": it.estimate.value, "low": it.estimate.low, "high": it.estimate.high,
        "standard_error": it.standard_error, "p": it.p,
        name: ratio(it).value, low: ratio(it).low, high: ratio(it).high,
    })
    .with_notes(scorer.notes().into_iter().map(|note| format!("the final model: {note}")))
}

fn cutoff(scorer: &Scorer) -> Table {
    Table::default().with_values(CUTOFF, scorer.cutoff)
}

fn importances(scorer: &Scorer) -> Table {
    let mut importances = scorer.model.importances().unwrap_or_default();
    importances.sort_by(|a, b| b.1.total_cmp(&a.1));
    tabulate!(importances, it => {"feature": &*it.0, "importance": it.1})
}

fn tuning(scorer: &Scorer) -> Table {
    tabulate!(scorer.model.tuning(), it => {
        "settings": &*it.settings, "metric": it.metric.name(), "value": it.mean, "chosen": Some(i32::from(it.chosen)),
    })
}
