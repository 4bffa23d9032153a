//! A test of columns: which of them are tested, by which groups and against what.

mod hypotheses;
mod survival;
mod testing;

use serde_json::json;

pub use hypotheses::Method;

use self::hypotheses::Question;
use self::testing::Testing;
use super::Test;
use crate::cohort::{Sheet, label};
use crate::spelling;
use crate::stages::frozen::Lineage;
use crate::stages::levels::sorted_levels;
use crate::stages::modelling::fitting;
use crate::stages::verbs::select::Recipe;
use crate::stages::verbs::split::{PARTITION, PATIENT, Partitions};
use crate::stages::verbs::table::{ColumnSource, TableSource, check_distinct};
use crate::stages::{Gives, Link, Work, patterns};
use crate::stats::Correction;
use crate::table::{ID, Table};
use crate::yaml::{Fault, Located};

pub const TABLES: [&str; 4] = ["tests", "groups", "pairs", "values"];
const RESERVED: &str =
    "a column called `partition` cannot be tested: `derive` one with another name";
const MOST_GROUPS: usize = 50;

enum Source {
    Tables(Vec<TableSource>, Option<Partitions>),
    /// Its signatures, or its selected features if it has none.
    Recipe(Recipe),
}

impl Source {
    /// Whether its column of this name is the sheet's own, and holds numbers.
    fn has_as_in_sheet(&self, name: &str) -> bool {
        let tables = match self {
            Self::Tables(tables, _) => tables,
            Self::Recipe(recipe) if recipe.signatures.is_empty() => recipe.tables(),
            Self::Recipe(_) => return false,
        };
        let mut namesakes = tables.iter().filter_map(|table| {
            let column = table.columns.iter().find(|column| column.name == name)?;
            Some(!column.categorical && matches!(table.lineage(name, &[]), Lineage::Given(_)))
        });
        namesakes.next() == Some(true) && namesakes.all(|is_own| is_own)
    }
}

/// What `by` and `against` take from the sheet. The fields after `table` are those of a [`Question`].
#[derive(Default)]
struct FromSheet {
    table: Table,
    by: Option<String>,
    groups: Vec<String>,
    against: Vec<String>,
    survival: Option<[String; 2]>,
}

pub fn link(test: &Test, link: &Link) -> Result<(Gives, Work), Fault> {
    let (source, offered) = source(test, link)?;
    let split = match &source {
        Source::Tables(_, split) => split.as_ref(),
        Source::Recipe(recipe) => Some(&recipe.split),
    };
    let sheet = &link.cohort.sheet;
    let ids = Table::default().with_values(ID, sheet.ids().iter().map(|id| &**id));
    let mut taken = FromSheet { table: ids.clone(), ..FromSheet::default() };
    if let Some(name) = &test.by {
        taken = taken.with_groups(name, sheet, split)?;
    }
    for name in &test.against {
        taken = taken.with_numbers(name, sheet, split)?;
    }
    let FromSheet { table, by, groups, against, survival } = taken;
    let question = Question {
        columns: tested(test, &offered, by.as_ref())?,
        by,
        groups,
        against,
        survival,
        method: test.method.unwrap_or(Method::Ranks),
        correction: test.correction.unwrap_or(Correction::Holm),
        pair_correction: test.pair_correction.unwrap_or(Correction::Bonferroni),
        seed: fitting::seed(link.seed, "tests"),
    };
    let definitions = TABLES.map(|name| link.define(name, json!(question)));
    let patients =
        ids.with_values(PATIENT, (0..sheet.ids().len()).map(|row| link.cohort.patient(row)));
    let work = Testing { source, question, sheet: table, patients, definitions, place: link.place };
    Ok((Gives::Results, Work::Cohort(Box::new(work))))
}

/// Also gives the columns that it offers, as far as they are known before anything runs.
fn source(test: &Test, link: &Link) -> Result<(Source, Vec<ColumnSource>), Fault> {
    let recipe = |gives: &Gives| {
        Some(if let Gives::Recipe(recipe) = gives { Some(recipe.clone()) } else { None })
    };
    if let [only] = &test.from[..]
        && let Some(recipe) = link.input(only, "", recipe)?
    {
        if test.split.is_some() {
            return Err(only
                .0
                .fault("a `select` stage is tested on its own split: remove `split`"));
        }
        let columns = recipe.signatures.keys().map(|name| ColumnSource::measured(name)).collect();
        return Ok((Source::Recipe(recipe), columns));
    }
    let tables = TableSource::link_all(link, &test.from)?;
    let columns = tables.iter().flat_map(|table| table.columns.iter().cloned()).collect();
    let split = test.split.as_ref().map(|split| Partitions::link(link, split)).transpose()?;
    Ok((Source::Tables(tables, split), columns))
}

/// The names of the columns to test, or their patterns if none is `offered` yet.
fn tested(
    test: &Test,
    offered: &[ColumnSource],
    by: Option<&String>,
) -> Result<Vec<String>, Fault> {
    if offered.is_empty() {
        return Ok(test.columns.iter().map(|pattern| pattern.value.clone()).collect());
    }
    let names = Vec::from_iter(offered.iter().map(|column| column.name.as_str()));
    let is_chosen = patterns::choose(&test.columns, &[], &names)?;
    let chosen = offered.iter().zip(is_chosen).filter_map(|(column, is)| is.then_some(column));
    let chosen = Vec::from_iter(chosen.filter(|column| Some(&column.name) != by));
    if chosen.iter().any(|column| column.name == PARTITION) {
        return Err(test.from.fault(RESERVED));
    }
    check_distinct(chosen.iter().map(|column| column.name.as_str()), test.from.place)?;
    if let Some(place) = chosen.iter().find_map(|column| column.text_at.as_ref()) {
        let fault = test.from.fault(format!("{place}, which is no number"));
        return Err(
            fault.hint("mend the cell, or list the column under `categorical` in its table")
        );
    }
    if chosen.is_empty() {
        return Err(test.from.fault("there is no column to test"));
    }
    Ok(chosen.iter().map(|column| column.name.clone()).collect())
}

impl FromSheet {
    /// Adds the column that `by` names.
    fn with_groups(
        self,
        name: &Located<String>,
        sheet: &Sheet,
        split: Option<&Partitions>,
    ) -> Result<Self, Fault> {
        if name.value == PARTITION {
            return match split.is_some_and(|split| split.holds_out) {
                true => Ok(Self { by: Some(PARTITION.to_owned()), ..self }),
                false => Err(name.fault("`by: partition` needs a `split` that holds cases out")),
            };
        }
        let column = sheet.column(name)?;
        let mut levels = sorted_levels(column.cells());
        if let Some(split) = split.filter(|split| split.outcome == column.name) {
            levels.sort_by_cached_key(|_, name| {
                split.kind.classes().iter().position(|it| label(it) == label(name))
            });
        }
        let is_reserved = [ID, PARTITION].contains(&column.name.as_str());
        if is_reserved || !(2..=MOST_GROUPS).contains(&levels.len()) {
            let listed = spelling::list(levels.values());
            let fault = name.fault(format!("`{name}` cannot make groups: it has {listed}"));
            let hint = format!("`derive` a column of 2 to {MOST_GROUPS} values under another name");
            return Err(fault.hint(hint));
        }
        let shown = |cell| levels.get(&label(cell)).cloned().unwrap_or_default();
        let table = self.table.with_values(&column.name, column.cells().map(shown));
        let (by, groups) = (Some(column.name.clone()), levels.into_values().collect());
        Ok(Self { table, by, groups, ..self })
    }

    /// Adds a column that `against` names, and its events if it is the time of the `split`.
    fn with_numbers(
        mut self,
        name: &Located<String>,
        sheet: &Sheet,
        split: Option<&Partitions>,
    ) -> Result<Self, Fault> {
        let column = sheet.column(name)?;
        let (values, text_at) = sheet.typed(column).map_err(|cause| name.fault(cause))?;
        if column.name == PARTITION {
            return Err(name.fault(RESERVED));
        }
        if self.table.column(&column.name).is_some() {
            return Err(name.fault(format!("`{name}` is named twice")));
        }
        if let Some(place) = text_at {
            return Err(name.fault(format!("`against` takes numbers, but {place}")));
        }
        self.table = self.table.with(&column.name, values);
        self.against.push(column.name.clone());
        let of_this_time = split.filter(|split| split.outcome == column.name);
        if let Some(event) = of_this_time.and_then(|split| split.event.as_ref()) {
            let name = format!("{} ends in event", column.name);
            let events = (0..sheet.ids().len()).map(|row| event.of(row).map(i32::from));
            self.table = self.table.with_values(&name, events);
            self.survival = Some([column.name.clone(), name]);
        }
        Ok(self)
    }
}
