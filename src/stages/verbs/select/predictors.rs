//! What a recipe reads: its predictors, outcomes and replicates, for one side of the split at a time.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::json;

use super::VERSION;
use super::recipe::{OUTCOMES, PREDICTORS, REPLICATES, Recipe, SELECTION};
use crate::cohort;
use crate::engine::{Definition, Failure, State, Task};
use crate::learn::{self, Base, FittedRecipe, RecipeFit};
use crate::stages::CohortRun;
use crate::stages::cohort_run::{WHOLE, join_as, positions};
use crate::stages::frozen::Lineage;
use crate::stages::modelling::fitting::{self, LABEL_MARK};
use crate::stages::verbs::cross_validate::Fitted;
use crate::stages::verbs::replicate::ReplicateSource;
use crate::stages::verbs::split::{PARTITION, PATIENT, TARGET, TRAIN};
use crate::stages::verbs::table::TableSource;
use crate::table::{ID, Table};

pub struct Predictors {
    pub tables: Vec<TableSource>,
    /// The names of the columns that are taken from each of the tables.
    pub chosen: Vec<BTreeSet<String>>,
    /// With a row for each row of the cohort's sheet.
    pub labels: Table,
    pub replicates: Vec<ReplicateSource>,
    pub bases: Vec<Fitted>,
}

impl Recipe {
    pub fn tables(&self) -> &[TableSource] {
        &self.predictors.tables
    }

    /// Whether any of its predictors is a feature of this region.
    pub fn takes_from(&self, region: &str) -> bool {
        let prefix = format!("{region}_");
        let mut next =
            self.predictors.chosen.iter().filter_map(|names| names.range(prefix.clone()..).next());
        next.any(|name| name.starts_with(&prefix))
    }

    /// Each column and label that `fitted` reads, and where it comes from. `derived` are the steps
    /// of the cohort.
    pub fn lineages(
        &self,
        fitted: &FittedRecipe,
        derived: &[cohort::Step],
    ) -> Vec<(String, Lineage)> {
        let Predictors { tables, chosen, bases, .. } = &*self.predictors;
        let of_tables = fitted.predictors().filter_map(|name| {
            let (table, _) = tables.iter().zip(chosen).find(|(_, chosen)| chosen.contains(name))?;
            Some((name.to_owned(), table.lineage(name, derived)))
        });
        // Other steps read their labels only while they are fitted.
        let reading =
            self.method.steps.iter().filter(|step| matches!(step, learn::Step::Combat(_)));
        let labels = reading.flat_map(|step| step.labels());
        let labels =
            labels.map(|name| (format!("{name}{LABEL_MARK}"), Lineage::in_cohort(derived, name)));
        let mut all = IndexMap::<_, _>::from_iter(labels.chain(of_tables));
        for base in bases {
            let inner = fitted.base(&base.name).map(|it| base.recipe.lineages(it, derived));
            all.extend(
                inner.into_iter().flatten().map(|it| (Base::column(&base.name, &it.0), it.1)),
            );
        }
        all.into_iter().collect()
    }

    /// The ids, patients and targets of the training cases.
    pub(super) fn outcomes(&self, run: &CohortRun) -> State {
        let (cases, kind) = (self.split.state(run), &self.split.kind);

        run.engine.view(view(run, OUTCOMES, json!(kind)).reads("split", cases), || {
            let cases = cases_in(&*run.engine.read(cases)?, true)?;
            Ok(ids_of(&cases)?
                .with_values(PATIENT, cases.texts(PATIENT)?.iter().cloned())
                .with_values(TARGET, cases.numbers(TARGET)?.iter().copied())
                .with_attribute("kind", json!(kind)))
        })
    }

    /// The ids and predictors of the training cases, or else of the held-out ones.
    pub fn predictors(&self, run: &CohortRun, training: bool) -> State {
        let Predictors { tables, chosen, labels, bases, .. } = &*self.predictors;
        let (cases, tables) = (self.split.state(run), TableSource::states(tables, run));
        let members = Vec::from_iter(run.members().map(|case| case.row));
        let labels = labels.take(&members).with_values(ID, run.members().map(|case| &*case.id));
        let labels = run.hold(labels);
        let of_bases =
            Vec::from_iter(bases.iter().map(|base| base.recipe.predictors(run, training)));

        let names = Vec::from_iter(bases.iter().map(|base| &base.name));
        let task =
            view(run, PREDICTORS, json!({"training": training, "columns": chosen, "bases": names}));
        let inputs = tables.iter().chain(&of_bases).chain([&labels]).copied();
        run.engine.view(task.reads("split", cases).reads("tables", State::all(inputs)), || {
            let mut all = ids_of(&cases_in(&*run.engine.read(cases)?, training)?)?;
            let is_chosen = |name: &str| chosen.iter().any(|names| names.contains(name));
            for (table, chosen) in run.read_columns(&tables, &is_chosen)?.iter().zip(chosen) {
                all = join_as(all, table, |name| chosen.get(name).cloned())?;
            }
            for (base, table) in bases.iter().zip(run.read_all(&of_bases)?) {
                all = join_as(all, &table, |name| Some(Base::column(&base.name, name)))?;
            }
            join_as(all, &*run.engine.read(labels)?, |name| Some(name.into()))
        })
    }

    /// The selected features of every case of the split, with its partition.
    pub fn selected(&self, run: &CohortRun) -> State {
        let (cases, selection) = (self.split.state(run), self.selection(run));
        let sides = [Some(true), self.split.holds_out.then_some(false)].into_iter().flatten();
        let predictors = Vec::from_iter(sides.map(|training| self.predictors(run, training)));
        let task =
            view(run, "selected", json!({})).reads("split", cases).reads(SELECTION, selection);
        run.engine.view(task.reads(PREDICTORS, State::all(predictors.clone())), || {
            let (cases, fit) =
                (run.engine.read(cases)?, fitting::thaw::<RecipeFit>(run.engine, selection)?);
            let all = Table::stacked(run.read_all(&predictors)?.iter().map(|it| &**it));
            let rows = fit
                .recipe
                .apply(&fitting::rows(&all.take(&positions(cases.texts(ID)?, &all)?))?)?;
            let table =
                ids_of(&cases)?.with_values(PARTITION, cases.texts(PARTITION)?.iter().cloned());
            let features =
                rows.names.iter().zip(rows.values.columns()).filter(|it| it.0 != PARTITION);
            Ok(features
                .fold(table, |table, (name, values)| table.with_values(name, values.to_vec())))
        })
    }

    /// Those of the training cases alone, by name, with those of the bases.
    pub(super) fn replicates(&self, run: &CohortRun) -> Vec<(String, State)> {
        let cases = self.split.state(run);
        let own = self.predictors.replicates.iter().map(|source| {
            let all = run.output(source.stage, WHOLE);
            let task =
                view(run, REPLICATES, json!({})).reads("split", cases).reads(REPLICATES, all);
            let of_training = run.engine.view(task, || {
                let (cases, all) =
                    (cases_in(&*run.engine.read(cases)?, true)?, run.engine.read(all)?);
                let (training, ids) = (BTreeSet::from_iter(cases.texts(ID)?), all.texts(ID)?);
                Ok(all.take(&Vec::from_iter(
                    (0..ids.len()).filter(|&row| training.contains(&ids[row])),
                )))
            });
            (source.name.clone(), of_training)
        });
        let of_bases = self.predictors.bases.iter().flat_map(|base| {
            let sets = base.recipe.replicates(run).into_iter();
            sets.map(|(name, state)| (Base::column(&base.name, &name), state))
        });
        own.chain(of_bases).collect()
    }
}

fn view(run: &CohortRun, name: &str, parameters: serde_json::Value) -> Task {
    run.task(&Definition::new(&format!("select {name}"), [("select", VERSION)], parameters))
}

fn ids_of(cases: &Table) -> Result<Table, Failure> {
    Ok(Table::default().with_values(ID, cases.texts(ID)?.iter().cloned()))
}

fn cases_in(cases: &Table, training: bool) -> Result<Table, Failure> {
    let partitions = cases.texts(PARTITION)?;
    let rows: Vec<_> =
        (0..cases.rows()).filter(|&row| (partitions[row] == TRAIN) == training).collect();
    if rows.is_empty() {
        let kind = if training { "training" } else { "held-out" };
        return Err(Failure::new(format!(
            "the split leaves no {kind} case: check its notes, and the failed cases"
        )));
    }
    Ok(cases.take(&rows))
}
