//! A model within subgroups, and whether its AUC or C-index differs between separate sets of cases.

use serde_json::json;

use crate::cohort::label;
use crate::engine::{Failure, State};
use crate::spelling;
use crate::stages::cohort_run::positions;
use crate::stages::levels::{levels, sorted_levels};
use crate::stages::modelling::evaluation::{Evaluation, Pool, estimates};
use crate::stages::verbs::split::PARTITION;
use crate::stages::{CohortRun, Link, Outputs, first_repeat};
use crate::stats::{self, Difference};
use crate::table::{ID, Table, tabulate, whole};
use crate::yaml::{Fault, Located};

pub const SUBGROUPS: &str = "subgroups";
pub const CONTRASTS: &str = "contrasts";
const MOST_LEVELS: usize = 20;

/// A column of levels for each subgrouping, with a row for each row of the cohort's sheet.
pub struct Subgroups(Table);

/// The cases of a partition that have one value of a column.
struct Subgroup {
    column: String,
    value: String,
    pool: Pool,
}

impl Subgroups {
    pub fn link(link: &Link, names: &[Located<String>]) -> Result<Self, Fault> {
        if let Some(name) = first_repeat(names.iter().map(|name| name.as_str())) {
            return Err(link.place.fault(format!("`{name}` is listed twice under `subgroups`")));
        }
        let mut table =
            Table::default().with_values(ID, link.cohort.sheet.ids().iter().map(|id| &**id));
        for name in names {
            let column = link.cohort.sheet.column(name)?;
            let levels = levels(column.cells());
            if levels.len() > MOST_LEVELS {
                let fault = name.fault(format!(
                    "`{name}` has too many values for subgroups: {}",
                    spelling::list(levels.values())
                ));
                return Err(fault.hint("`derive` a column with `bins` from it"));
            }
            if column.name == ID {
                let fault = name.fault(format!("`{name}` cannot make subgroups"));
                return Err(fault.hint("`derive` a column under another name"));
            }
            let shown = |cell| levels.get(&label(cell)).cloned().unwrap_or_default();
            table = table.with_values(&column.name, column.cells().map(shown));
        }
        Ok(Self(table))
    }

    pub fn run(
        &self,
        run: &CohortRun,
        evaluation: &Evaluation,
        scored: State,
        pools: impl Fn() -> Result<Vec<Pool>, Failure>,
    ) -> Outputs {
        let columns = run.engine.hold(self.0.clone());
        let task = |name| {
            run.task(&evaluation.define(name, json!({})))
                .reads("scores", scored)
                .reads("columns", columns)
        };
        let contrasts = run.engine.view(task(CONTRASTS), || {
            let pools = pools()?;
            let subgroups = self.of(&pools)?;
            Ok(contrasts(&pools, &subgroups))
        });
        let mut outputs = Outputs::from([(CONTRASTS, contrasts)]);
        if self.0.columns().len() > 1 {
            let metrics = || Ok(metrics(&self.of(&pools()?)?, evaluation.seed));
            outputs.insert(SUBGROUPS, run.engine.resolve(task(SUBGROUPS).part(SUBGROUPS), metrics));
        }
        outputs
    }

    fn of(&self, pools: &[Pool]) -> Result<Vec<Subgroup>, Failure> {
        let mut subgroups = Vec::new();
        for pool in pools {
            let own = self.0.take(&positions(&pool.ids, &self.0)?);
            for (column, _) in own.columns().skip(1) {
                let cells = own.texts(column)?;
                let levels = sorted_levels(cells.iter().map(String::as_str));
                for value in levels.into_values() {
                    let pool = pool
                        .take(&Vec::from_iter((0..cells.len()).filter(|&row| cells[row] == value)));
                    subgroups.push(Subgroup { column: column.to_owned(), value, pool });
                }
            }
        }
        Ok(subgroups)
    }
}

fn metrics(subgroups: &[Subgroup], seed: u64) -> Table {
    let rows = subgroups.iter().flat_map(|subgroup| {
        estimates(std::slice::from_ref(&subgroup.pool), seed)
            .into_iter()
            .map(move |(metric, it)| (subgroup, metric, it))
    });
    tabulate!(Vec::from_iter(rows), it => {
        PARTITION: &*it.0.pool.partition, "column": &*it.0.column, "group": &*it.0.value,
        "cases": whole(it.0.pool.ids.len()), "metric": it.1, "value": it.2.value, "low": it.2.low, "high": it.2.high,
    })
}

/// DeLong's unpaired test or its like for the C-index, between partitions and between the subgroups of each.
fn contrasts(pools: &[Pool], subgroups: &[Subgroup]) -> Table {
    let whole = |pool: &Pool| Subgroup {
        column: PARTITION.into(),
        value: pool.partition.clone(),
        pool: pool.clone(),
    };
    let partitions = Vec::from_iter(pools.iter().map(whole));
    let siblings =
        subgroups.chunk_by(|a, b| (&a.pool.partition, &a.column) == (&b.pool.partition, &b.column));
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    for (sets, is_within) in
        [(&partitions[..], false)].into_iter().chain(siblings.map(|sets| (sets, true)))
    {
        for (at, first) in sets.iter().enumerate() {
            for second in &sets[at + 1..] {
                let Some((mut difference, test)) = unpaired(&second.pool, &first.pool) else {
                    continue;
                };
                let patients = [&first.pool.patients[..], &second.pool.patients].concat();
                if indexmap::IndexSet::<_>::from_iter(&patients).len() < patients.len() {
                    difference = Difference {
                        estimate: stats::Estimate::bare(difference.estimate.value),
                        ..Difference::UNDEFINED
                    };
                    notes = vec![format!(
                        "{test} needs one case a patient, so some contrasts have no p-value"
                    )];
                }
                rows.push((
                    if is_within { &*first.pool.partition } else { "" },
                    first,
                    second,
                    difference,
                ));
            }
        }
    }
    let name = &format!("{}_difference", pools.first().map_or("auc", Pool::ranking));
    tabulate!(rows, it => {
        PARTITION: it.0, "column": &*it.1.column, "first": &*it.1.value, "second": &*it.2.value,
        name: it.3.estimate.value, "low": it.3.estimate.low, "high": it.3.estimate.high,
        "statistic": it.3.test.statistic, "df": it.3.test.df, "p": it.3.test.p,
    })
    .with_notes(notes)
}

/// The first less the second, and the name of the test.
fn unpaired(first: &Pool, second: &Pool) -> Option<(Difference, &'static str)> {
    if let Some((a, b)) = first.survival().zip(second.survival()) {
        return Some((stats::c_index_unpaired(a, b), "the test of two C-indexes"));
    }
    let (a, b) = first.binary().zip(second.binary())?;
    Some((stats::delong_unpaired((&a.0, a.1), (&b.0, b.1)), "DeLong's test"))
}
