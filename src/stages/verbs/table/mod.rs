//! `table`: columns of the sheet, of a file and of other tables, joined by case id.

mod joining;
mod source;

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub use source::{ColumnSource, TableSource};

use self::joining::Joining;
use self::source::Making;
use super::Verb;
use crate::cohort::{Derivations, Names, Sheet, SheetColumn, Step, key};
use crate::spelling::counted;
use crate::stages::{Gives, Link, Reference, Work, first_repeat};
use crate::table::{ID, Table};
use crate::yaml::{Fault, Located, Place};

const TABLE: &str = "table";

/// Joins columns into one table with a row for each case.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// Names, or patterns with `*` and `?`, in the sheet or else in `file`, and fields such as
    /// `header.kernel`.
    columns: Vec<Located<String>>,
    /// A CSV, Excel or Parquet file with a row for every case. Without `columns`, all of its
    /// columns are taken.
    file: Option<Located<PathBuf>>,
    /// Other tables, which are taken whole.
    from: Vec<Reference>,
    /// Names or patterns of columns that hold categories, such as sex. They are taken too.
    categorical: Vec<Located<String>>,
    /// New columns, each worked out from those that are taken.
    derive: Derivations,
    /// Names or patterns of the only columns that stay, once all are derived.
    keep: Vec<Located<String>>,
    /// Names or patterns to leave out, once all are derived.
    except: Vec<Located<String>>,
}

/// Columns that are joined need names of their own.
pub fn check_distinct<'a>(
    names: impl IntoIterator<Item = &'a str>,
    place: Place,
) -> Result<(), Fault> {
    match first_repeat([ID].into_iter().chain(names)) {
        Some(name) => Err(place.fault(format!("more than one column here is called `{name}`"))),
        None => Ok(()),
    }
}

impl Verb for Columns {
    fn version(&self) -> u32 {
        2
    }

    fn results(&self) -> &'static [&'static str] {
        &[TABLE]
    }

    fn reads(&self) -> Vec<&Reference> {
        self.from.iter().collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let from = TableSource::link_all(link, &self.from)?;
        let (file, note) = self.read_file(link)?.unzip();
        let sheet = file.as_ref().unwrap_or(&link.cohort.sheet);
        let mut own = self.choose(sheet, &link.cohort.sheet)?;
        let others = || from.iter().flat_map(|table| table.columns.iter());
        let taken = own
            .columns()
            .iter()
            .map(|column| &column.name)
            .chain(others().map(|column| &column.name));
        let mut names = Names::new("this table", taken.map(String::as_str).chain([own.id_name()]));
        // What needs no other table is derived now, so that its faults show before any work.
        let (mut late, steps) = (Vec::new(), self.derive.steps(&mut names)?);
        let taken = Vec::from_iter(own.columns().iter().map(|column| column.name.clone()));
        for step in &steps {
            match step.inputs.iter().all(|input| own.has(input) || input == own.id_name()) {
                true => step.apply(&mut own)?,
                false => late.push(step.clone()),
            }
        }
        let categorical = find_all(&names, &self.categorical)?;
        let kept = find_all(&names, &self.keep)?;
        sheet.columns().iter().for_each(|column| _ = names.add(&column.name));
        let except = find_all(&names, &self.except)?;
        let stays = |name: &str| {
            (kept.is_empty() || kept.contains(&key(name))) && !except.contains(&key(name))
        };
        let read_late: HashSet<_> =
            late.iter().flat_map(|step| &step.inputs).map(|name| key(name)).collect();
        let is_needed = |name: &str| stays(name) || read_late.contains(&key(name));

        let needed: Vec<_> =
            own.columns().iter().filter(|column| is_needed(&column.name)).collect();
        let others: Vec<_> = others().filter(|column| is_needed(&column.name)).collect();
        let all = needed
            .iter()
            .map(|column| &column.name)
            .chain(others.iter().map(|column| &column.name));
        check_distinct(
            all.chain(late.iter().map(|step| &step.name)).map(String::as_str),
            link.place,
        )?;
        let place = self.file.as_ref().map_or(link.place, |file| file.place);
        let (own, sources) =
            typed(&own, &needed, &categorical).map_err(|cause| place.fault(cause))?;
        let mut sources =
            with_derived(sources.into_iter().chain(others.into_iter().cloned()), &late);
        let read = sources.iter().map(|source| source.name.clone()).collect();
        sources.retain(|source| stays(&source.name));
        for source in sources.iter_mut().filter(|source| categorical.contains(&key(&source.name))) {
            (source.categorical, source.text_at) = (true, None);
        }
        if sources.is_empty() {
            let fault = link.place.fault("this table has no column");
            return Err(fault.hint("give `columns`, `file` or `from`"));
        }
        let written = |patterns: &[Located<String>]| {
            Vec::from_iter(patterns.iter().map(|pattern| key(pattern)))
        };
        let parameters = json!({
            "derive": late,
            "categorical": written(&self.categorical),
            "keep": written(&self.keep),
            "except": written(&self.except),
        });
        let file = self.file.as_ref().map(|file| file.value.clone());
        let making = Making::joined(link, steps, &taken, file, from.clone());
        let table = TableSource::new(link, sources, making);
        let (gives, definition) = (table.columns.clone(), link.define("join", parameters));
        let work = Joining { own, note: note.flatten(), from, read, late, gives, definition };
        Ok((Gives::Table(table), Work::Cohort(Box::new(work))))
    }
}

impl Columns {
    /// The cohort's rows of `file`, and a note if it has rows of no known case.
    fn read_file(&self, link: &Link) -> Result<Option<(Sheet, Option<String>)>, Fault> {
        let Some(file) = &self.file else { return Ok(None) };
        let (mut sheet, note) = link.read_sheet(file, "the file")?;
        let rows = sheet.rows(link.cohort.sheet.ids()).map_err(|cause| file.fault(cause))?;
        sheet.keep(&rows);
        Ok(Some((sheet, note)))
    }

    /// The columns that are taken from `sheet`, in the order of the patterns.
    fn choose(&self, sheet: &Sheet, cohort: &Sheet) -> Result<Sheet, Fault> {
        let names = Names::of(sheet, cohort);
        let mut chosen = IndexMap::new();
        if self.file.is_some() && self.columns.is_empty() {
            chosen
                .extend(sheet.columns().iter().map(|column| (key(&column.name), Place::default())));
        }
        for pattern in &self.columns {
            chosen.extend(names.find(pattern)?.into_iter().map(|name| (key(name), pattern.place)));
        }
        for pattern in &self.categorical {
            chosen
                .extend(names.matching(pattern).into_iter().map(|name| (key(name), pattern.place)));
        }
        // Every table has the ids.
        chosen.shift_remove(&key(sheet.id_name()));
        let mut own = sheet.emptied();
        for (name, place) in chosen {
            match sheet.has(&name) {
                true => sheet.all_called(&name).for_each(|column| own.add(column.clone())),
                false => own.add(cohort.column(&Located { value: name, place })?.clone()),
            }
        }
        Ok(own)
    }
}

/// The [`key`] of each column that one of `patterns` matches. One that matches nothing is a fault.
fn find_all(names: &Names, patterns: &[Located<String>]) -> Result<HashSet<String>, Fault> {
    let found = patterns.iter().map(|pattern| names.find(pattern));
    Ok(found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().map(key).collect())
}

/// The error lists the faults of all columns.
fn typed(
    sheet: &Sheet,
    columns: &[&SheetColumn],
    categorical: &HashSet<String>,
) -> Result<(Table, Vec<ColumnSource>), String> {
    const SHOWN: usize = 20;
    let read = |column: &&SheetColumn| match categorical.contains(&key(&column.name)) {
        true => Ok((sheet.levels(column)?, None)),
        false => sheet.typed(column),
    };
    let mut table = Table::default().with_values(ID, sheet.ids().iter().map(|id| &**id));
    let (mut sources, mut faults) = (Vec::new(), Vec::new());
    for (column, read) in columns.iter().zip(columns.par_iter().map(read).collect::<Vec<_>>()) {
        match read {
            Ok((values, text_at)) => {
                table = table.with(&column.name, values);
                let origins = column.origins.clone();
                sources.push(ColumnSource {
                    origins,
                    text_at,
                    ..ColumnSource::measured(&column.name)
                });
            }
            Err(fault) => faults.push(fault),
        }
    }
    if faults.len() > SHOWN {
        let more = faults.drain(SHOWN..).count();
        faults.push(format!("and likewise in {}", counted(more, "more column")));
    }
    if faults.is_empty() { Ok((table, sources)) } else { Err(faults.join("\n")) }
}

fn with_derived(taken: impl Iterator<Item = ColumnSource>, steps: &[Step]) -> Vec<ColumnSource> {
    let mut all: IndexMap<_, _> = taken.map(|source| (key(&source.name), source)).collect();
    for step in steps {
        let inputs = step.inputs.iter().filter_map(|input| all.get(&key(input)));
        let origins = inputs.flat_map(|input| input.origins.iter().cloned()).collect();
        let text_at = step.text_value().map(|value| format!("`{}` may be `{value}`", step.name));
        all.insert(
            key(&step.name),
            ColumnSource { origins, text_at, ..ColumnSource::measured(&step.name) },
        );
    }
    all.into_values().collect()
}
