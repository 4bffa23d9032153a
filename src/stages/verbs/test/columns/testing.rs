//! The tasks of a test of columns: the values of the cases that count, and the tables on them.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::json;

use super::hypotheses::{Question, Sample};
use super::{Source, TABLES};
use crate::cohort::Names;
use crate::engine::{Definition, Failure, State};
use crate::spelling::{self, counted};
use crate::stages::cohort_run::{join_as, positions};
use crate::stages::verbs::select::SIGNATURES;
use crate::stages::verbs::split::{PARTITION, PATIENT, Partitions, TRAIN};
use crate::stages::verbs::table::TableSource;
use crate::stages::{CohortRun, CohortWork, Gives, Outputs, Stage};
use crate::table::{Column, ID, Table};
use crate::yaml::{Fault, Place};

/// The partition of all cases.
const ALL: &str = "all";

pub(super) struct Testing {
    pub source: Source,
    pub question: Question,
    /// The columns `by` and `against`, with a row for each row of the cohort's sheet.
    pub sheet: Table,
    /// Likewise: each case's patient.
    pub patients: Table,
    pub definitions: [Arc<Definition>; 4],
    pub place: Place,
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
        let (patients, mut seen) = (of_patient.texts(PATIENT)?, HashSet::new());
        let rows = Vec::from_iter(
            (0..cases.rows()).filter(|&row| seen.insert((&partitions[row], &patients[row]))),
        );
        let ids = Table::default().with_values(ID, cases.texts(ID)?.iter().cloned());
        let kept = ids.with_values(PARTITION, partitions.clone()).take(&rows);
        let mut values = join_as(kept, &sheet, |name| Some(name.to_owned()))?;
        let wanted = HashSet::<_>::from_iter(self.columns(|| Ok(inputs[0].clone()))?);
        for table in tables {
            let at = match self.source {
                Source::Recipe(_) => rows.clone(),
                Source::Tables(..) => positions(values.texts(ID)?, table)?,
            };
            for (name, column) in table.columns().filter(|(name, _)| wanted.contains(*name)) {
                match values.column(name) {
                    None => values = values.with(name, column.take(&at)),
                    Some(_) if self.source.has_as_in_sheet(name) => {}
                    Some(_) => {
                        return Err(Failure::new(format!(
                            "`{name}` names both the sheet's numbers or groups and another column that is \
                             tested: give one of them another name with `derive`, or leave it out of `columns`"
                        )));
                    }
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
            _ if names.iter().any(|name| *name == ALL) => {
                return Err(Failure::new(
                    "`all` stands for all cases here, so rename that partition in the sheet",
                ));
            }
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
