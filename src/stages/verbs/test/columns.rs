//! Which columns are tested, among which cases.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::json;

use super::Test;
use super::hypotheses::{Method, Question, Sample};
use crate::cohort::{Names, label};
use crate::engine::{Definition, Failure, State};
use crate::spelling::{self, counted};
use crate::stages::cohort_run::{join, positions};
use crate::stages::levels::sorted_levels;
use crate::stages::modelling::fitting;
use crate::stages::verbs::select::{Recipe, SIGNATURES};
use crate::stages::verbs::split::{PARTITION, Partitions, TRAIN};
use crate::stages::verbs::table::{ColumnSource, TableSource, check_distinct};
use crate::stages::{CohortRun, CohortWork, Gives, Link, Outputs, Stage, Work, patterns};
use crate::stats::Correction;
use crate::table::{Column, ID, Table};
use crate::yaml::{Fault, Place};

pub const TABLES: [&str; 4] = ["tests", "groups", "pairs", "values"];
/// The partition of all cases.
const ALL: &str = "all";
const RESERVED: &str =
    "a column called `partition` cannot be tested: `derive` one with another name";
const MOST_GROUPS: usize = 50;

enum Source {
    Tables(Vec<TableSource>, Option<Partitions>),
    /// Its signatures, or its selected features if it has none.
    Recipe(Recipe),
}

struct Testing {
    source: Source,
    question: Question,
    /// The columns `by` and `against`, with a row for each row of the cohort's sheet.
    sheet: Table,
    /// Likewise: the number of each case's patient.
    patients: Table,
    definitions: [Arc<Definition>; 4],
    place: Place,
}

pub fn link(test: &Test, link: &Link) -> Result<(Gives, Work), Fault> {
    let (source, offered) = source(test, link)?;
    let (sheet, mut groups) = (&link.cohort.sheet, Vec::new());
    let ids = || Table::default().with_values(ID, sheet.ids().iter().map(|id| &**id));
    let (mut own, mut by) = (ids(), None);
    let split = match &source {
        Source::Tables(_, split) => split.as_ref(),
        Source::Recipe(recipe) => Some(&recipe.split),
    };
    match (&test.by, split) {
        (Some(name), Some(split)) if name.value == PARTITION && split.holds_out => {
            by = Some(PARTITION.to_owned())
        }
        (Some(name), _) if name.value == PARTITION => {
            return Err(name.fault("`by: partition` needs a `split` that holds cases out"));
        }
        (Some(name), _) => {
            let column = sheet.column(name)?;
            let mut levels = sorted_levels(column.cells());
            if let Some(split) = split.filter(|split| split.outcome == column.name) {
                levels.sort_by_cached_key(|_, name| {
                    split.kind.classes().iter().position(|it| label(it) == label(name))
                });
            }
            if !(2..=MOST_GROUPS).contains(&levels.len()) || column.name == PARTITION {
                let fault = name.fault(format!(
                    "`{name}` cannot make groups: it has {}",
                    spelling::list(levels.values())
                ));
                return Err(fault.hint(format!(
                    "`derive` a column of 2 to {MOST_GROUPS} values under another name"
                )));
            }
            own = own.with_values(
                &column.name,
                column.cells().map(|cell| levels.get(&label(cell)).cloned().unwrap_or_default()),
            );
            (by, groups) = (Some(column.name.clone()), levels.into_values().collect());
        }
        (None, _) => {}
    }
    let (mut against, mut survival) = (Vec::new(), None);
    for name in &test.against {
        let column = sheet.column(name)?;
        match sheet.typed(column).map_err(|cause| name.fault(cause))? {
            _ if column.name == PARTITION => return Err(name.fault(RESERVED)),
            _ if own.column(&column.name).is_some() => {
                return Err(name.fault(format!("`{name}` is named twice")));
            }
            (_, Some(place)) => {
                return Err(name.fault(format!("`against` takes numbers, but {place}")));
            }
            (values, None) => own = own.with(&column.name, values),
        }
        against.push(column.name.clone());
        if let Some(event) =
            split.filter(|it| it.outcome == column.name).and_then(|it| it.event.as_ref())
        {
            let name = format!("{} ends in event", column.name);
            own = own
                .with_values(&name, (0..sheet.ids().len()).map(|row| event.of(row).map(i32::from)));
            survival = Some([column.name.clone(), name]);
        }
    }
    let names = Vec::from_iter(offered.iter().map(|column| column.name.as_str()));
    let chosen = offered
        .iter()
        .zip(patterns::choose(if offered.is_empty() { &[] } else { &test.columns }, &[], &names)?)
        .filter(|it| it.1)
        .map(|it| it.0);
    let chosen = Vec::from_iter(chosen.filter(|it| Some(&it.name) != by.as_ref()));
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
    if chosen.is_empty() && !offered.is_empty() {
        return Err(test.from.fault("there is no column to test"));
    }
    let question = Question {
        columns: match offered.is_empty() {
            true => test.columns.iter().map(|pattern| pattern.value.clone()).collect(),
            false => chosen.iter().map(|column| column.name.clone()).collect(),
        },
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
        ids().with_values("patient", (0..sheet.ids().len()).map(|row| link.cohort.patient(row)));
    Ok((
        Gives::Results,
        Work::Cohort(Box::new(Testing {
            source,
            question,
            sheet: own,
            patients,
            definitions,
            place: link.place,
        })),
    ))
}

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

impl CohortWork for Testing {
    /// A censored time is no plain number.
    fn check_among(&self, stages: &[Stage]) -> Result<(), Fault> {
        let Question { against, survival, .. } = &self.question;
        let is_plain =
            |name| against.contains(name) && survival.as_ref().is_none_or(|it| it[0] != *name);
        for Stage { name, gives, .. } in stages {
            if let Gives::Split(Partitions { outcome, event: Some(_), .. }) = gives
                && is_plain(outcome)
            {
                let fault = self.place.fault(format!("`{outcome}` is a time that may be censored"));
                return Err(fault.hint(format!("add `split: {name}`, which says where it is")));
            }
        }
        Ok(())
    }

    fn settled(&self) -> serde_json::Value {
        let Question { groups, method, correction, pair_correction, .. } = &self.question;
        let mut settled = json!({"groups": groups, "method": method, "correction": correction, "pair_correction": pair_correction});
        if let Some([_, event]) = &self.question.survival {
            settled["event"] = json!(event);
        }
        settled
    }

    fn run(&self, run: &CohortRun) -> Outputs {
        let (engine, members) = (run.engine, Vec::from_iter(run.members().map(|case| case.row)));
        let [sheet, patients] =
            [&self.sheet, &self.patients].map(|table| run.hold(table.take(&members)));
        let inputs = match &self.source {
            Source::Recipe(recipe) if recipe.signatures.is_empty() => vec![recipe.selected(run)],
            Source::Recipe(recipe) => vec![run.output(recipe.stage, SIGNATURES)],
            Source::Tables(tables, split) => [
                TableSource::states(tables, run),
                Vec::from_iter(split.iter().map(|it| it.state(run))),
            ]
            .concat(),
        };
        let [tests, groups, pairs, values] = &self.definitions;
        let task = run.task(values).reads("columns", sheet).reads("patients", patients);
        let values = engine.view(task.reads("tables", State::all(inputs.clone())), || {
            self.values(&self.read(run, &inputs)?, engine.read(sheet)?, &*engine.read(patients)?)
        });
        type Answer = fn(&Question, &[Sample]) -> Table;
        let answer = |answer: Answer| -> Result<Table, Failure> {
            let values = engine.read(values)?;
            let question = Question {
                columns: self.columns(|| engine.read(inputs[0]))?,
                ..self.question.clone()
            };
            Ok(answer(&question, &self.samples(&values)?))
        };
        let task = |definition| run.task(definition).reads("values", values);
        let with_notes =
            || Ok(answer(Question::tests)?.with_notes(self.notes(&*engine.read(values)?)));
        let states = [
            engine.resolve(task(tests), with_notes),
            engine.view(task(groups), || answer(Question::groups)),
            engine.view(task(pairs), || answer(Question::pairs)),
            values,
        ];
        TABLES.into_iter().zip(states).collect()
    }
}

impl Testing {
    /// Which features a recipe selects shows only in `source`, so until then the question holds patterns.
    fn columns(
        &self,
        source: impl FnOnce() -> Result<Arc<Table>, Failure>,
    ) -> Result<Vec<String>, Failure> {
        if !matches!(&self.source, Source::Recipe(recipe) if recipe.signatures.is_empty()) {
            return Ok(self.question.columns.clone());
        }
        let source = source()?;
        let features = source.columns().map(|it| it.0).filter(|it| ![ID, PARTITION].contains(it));
        let (names, all) = (Names::new("the selection", features), ["*".to_owned()]);
        let patterns =
            if self.question.columns.is_empty() { &all[..] } else { &self.question.columns };
        let matching = IndexSet::<_>::from_iter(patterns.iter().flat_map(|it| names.matching(it)));
        Ok(matching.into_iter().map(str::to_owned).collect())
    }

    /// Of tables, only the columns that are asked about.
    fn read(&self, run: &CohortRun, inputs: &[State]) -> Result<Vec<Arc<Table>>, Failure> {
        let asked = HashSet::<_>::from_iter(self.question.columns.iter().map(String::as_str));
        let is_recipe = matches!(self.source, Source::Recipe(_));
        run.read_columns(inputs, &|name| is_recipe || name == PARTITION || asked.contains(name))
    }

    /// A row for each case in each of its partitions. The tests take their cases for independent, so
    /// only a patient's first case is kept.
    fn values(
        &self,
        inputs: &[Arc<Table>],
        sheet: Arc<Table>,
        patients: &Table,
    ) -> Result<Table, Failure> {
        let (cases, tables) = match (&self.source, inputs) {
            (Source::Recipe(_), _) => (&inputs[0], inputs),
            (Source::Tables(_, Some(_)), [tables @ .., split]) => (split, tables),
            _ => (&sheet, inputs),
        };
        let partitions =
            cases.texts(PARTITION).map_or_else(|_| vec![ALL.into(); cases.rows()], <[_]>::to_vec);
        let of_patient = patients.take(&positions(cases.texts(ID)?, patients)?);
        let (patients, mut seen) = (of_patient.texts("patient")?, HashSet::new());
        let rows = Vec::from_iter(
            (0..cases.rows()).filter(|&row| seen.insert((&partitions[row], &patients[row]))),
        );
        let ids = Table::default().with_values(ID, cases.texts(ID)?.iter().cloned());
        let mut values = join(
            ids.with_values(PARTITION, partitions.clone()).take(&rows),
            std::slice::from_ref(&sheet),
        )?;
        let wanted = HashSet::<_>::from_iter(self.columns(|| Ok(inputs[0].clone()))?);
        for table in tables {
            let at = match self.source {
                Source::Recipe(_) => rows.clone(),
                Source::Tables(..) => positions(values.texts(ID)?, table)?,
            };
            for (name, column) in table.columns() {
                if wanted.contains(name) && values.column(name).is_none() {
                    values = values.with(name, column.take(&at));
                }
            }
        }
        let later = cases.rows() - rows.len();
        let note = format!(
            "tests take each patient's first case, which leaves out {}",
            counted(later, "row")
        );
        Ok(values.with_notes((later > 0).then_some(note)))
    }

    fn samples(&self, values: &Table) -> Result<Vec<Sample>, Failure> {
        let partitions = values.texts(PARTITION)?;
        let mut names = Vec::from_iter(IndexSet::<_>::from_iter(partitions));
        names.sort_by_key(|&name| (name != TRAIN, name));
        let by_partition = self.question.by.as_deref() == Some(PARTITION);
        let groups = match by_partition {
            true => names.iter().map(|&name| name.clone()).collect(),
            false => self.question.groups.clone(),
        };
        let sample = |name: &str, cases| Sample {
            partition: name.to_owned(),
            groups: groups.clone(),
            cases,
        };
        let each = names.iter().map(|&name| {
            sample(
                name,
                values.take(&Vec::from_iter(
                    (0..values.rows()).filter(|&row| partitions[row] == *name),
                )),
            )
        });
        let all = || sample(ALL, values.clone());
        Ok(match self.source {
            Source::Recipe(_) if !by_partition => each.collect(),
            _ if by_partition || names.len() < 2 => vec![all()],
            _ => [all()].into_iter().chain(each).collect(),
        })
    }

    fn notes(&self, values: &Table) -> Vec<String> {
        let circular = "p-values of the partition `train` are in-sample and circular, since those cases chose the \
            features and weights: rely on the other partitions";
        let circular = matches!(self.source, Source::Recipe(_)).then_some(circular);
        let is_constant = |column: &Column| {
            let mut cells =
                (0..column.rows()).map(|row| column.text(row)).filter(|cell| !cell.is_empty());
            cells.next().is_none_or(|first| cells.all(|cell| cell == first))
        };
        let constant = self
            .question
            .columns
            .iter()
            .filter(|name| values.column(name).is_some_and(is_constant));
        let constant = Some(spelling::list(constant)).filter(|names| !names.is_empty());
        let constant = constant
            .map(|names| format!("blank or the same in every case, and so not tested: {names}"));
        values.notes().chain(circular).map(str::to_owned).chain(constant).collect()
    }
}
