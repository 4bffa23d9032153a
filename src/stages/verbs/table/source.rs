//! What is known of a stage's table before anything runs: its columns, and where each comes from.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use crate::cohort::{Step, key};
use crate::engine::{StageId, State};
use crate::stages::cohort_run::WHOLE;
use crate::stages::frozen::Lineage;
use crate::stages::{CohortRun, Gives, Link, Reference};
use crate::yaml::Fault;

#[derive(Clone)]
pub struct TableSource {
    stage: StageId,
    pub columns: Arc<[ColumnSource]>,
    making: Arc<Making>,
}

pub(super) enum Making {
    /// By the `extract` stage of this name.
    Measured(String),
    Joined {
        steps: Vec<Step>,
        /// By [`key`], those that were taken from a sheet. One with a value is asked of new cases under that name.
        own: HashMap<String, Option<String>>,
        /// That sheet, if it is not the cohort's.
        file: Option<PathBuf>,
        from: Vec<TableSource>,
    },
}

impl Making {
    pub fn joined(
        link: &Link,
        steps: Vec<Step>,
        own: &[String],
        file: Option<PathBuf>,
        from: Vec<TableSource>,
    ) -> Self {
        let in_other_file = |name: &str| {
            link.earlier.iter().any(|stage| match &stage.gives {
                Gives::Table(TableSource { making, .. }) => matches!(
                    &**making,
                    Self::Joined { own, file: other @ Some(_), .. } if *other != file && own.contains_key(&key(name))
                ),
                _ => false,
            })
        };
        let entry = |name: &String| {
            let is_shared = file.is_some() && (link.cohort.sheet.has(name) || in_other_file(name));
            (key(name), is_shared.then(|| format!("{}.{name}", link.name)))
        };
        Self::Joined { steps, own: own.iter().map(entry).collect(), file, from }
    }
}

#[derive(Clone)]
pub struct ColumnSource {
    pub name: String,
    /// The columns of the user's that it is, or was derived from.
    pub origins: BTreeSet<String>,
    /// It holds levels as text, with a blank where one is missing.
    pub categorical: bool,
    /// Where it holds something other than a number.
    pub text_at: Option<String>,
}

impl ColumnSource {
    pub fn measured(name: &str) -> Self {
        Self { name: name.to_owned(), origins: BTreeSet::new(), categorical: false, text_at: None }
    }
}

impl TableSource {
    pub(super) fn new(link: &Link, columns: Vec<ColumnSource>, making: Making) -> Self {
        Self { stage: link.id, columns: columns.into(), making: Arc::new(making) }
    }

    pub fn measured<'a>(link: &Link, names: impl Iterator<Item = &'a str>) -> Self {
        let columns = names.map(ColumnSource::measured).collect();
        Self::new(link, columns, Making::Measured(link.name.to_owned()))
    }

    /// Where one of its columns comes from. `derived` are the steps of the cohort.
    pub fn lineage(&self, name: &str, derived: &[Step]) -> Lineage {
        let (steps, own, file, from) = match &*self.making {
            Making::Joined { steps, own, file, from } => (steps, own, file, from),
            Making::Measured(stage) => {
                return Lineage::Measured { stage: stage.clone(), column: name.into() };
            }
        };
        Lineage::through(steps, name, &|name| {
            let has = |table: &&Self| table.columns.iter().any(|column| column.name == name);
            match own.get(&key(name)) {
                Some(Some(given)) => Lineage::Renamed { column: name.into(), given: given.clone() },
                Some(None) if file.is_some() => Lineage::Given(name.into()),
                None if let Some(table) = from.iter().find(has) => table.lineage(name, derived),
                _ => Lineage::in_cohort(derived, name),
            }
        })
    }

    pub fn link_all(link: &Link, references: &[Reference]) -> Result<Vec<Self>, Fault> {
        let table = |gives: &Gives| match gives {
            Gives::Table(table) => Some(table.clone()),
            _ => None,
        };
        references
            .iter()
            .map(|reference| link.input(reference, "an `extract` or `table` stage", table))
            .collect()
    }

    pub fn states(tables: &[Self], run: &CohortRun) -> Vec<State> {
        tables.iter().map(|table| run.output(table.stage, WHOLE)).collect()
    }
}
