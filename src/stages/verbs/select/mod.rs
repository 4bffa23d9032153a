//! `select`: a recipe of steps. It is fitted here on all training rows, and again in every fold.

mod predictors;
mod recipe;
mod results;
mod side;
mod signatures;

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use recipe::Recipe;
pub use signatures::SIGNATURES;

use self::predictors::Predictors;
use self::results::{FEATURES, STEPS, Selecting, TRACES};
use super::Verb;
use super::cross_validate::Fitted;
use super::split::{PARTITION, Partitions};
use super::table::{ColumnSource, TableSource, check_distinct};
use crate::learn::{self, Base, Step};
use crate::stages::{Gives, Link, Reference, Work, check_name, patterns};
use crate::table::ID;
use crate::yaml::{Entries, Fault, Located};

const VERSION: u32 = 2;

/// Prepares and picks predictors, learning from training rows alone.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// Tables of predictors, and `cross-validate` stages whose scores are predictors.
    from: Located<Vec<Reference>>,
    split: Reference,
    /// Names, or patterns with `*` and `?`, of the tables' columns to take. By default, all.
    #[serde(default)]
    columns: Vec<Located<String>>,
    /// Names or patterns to leave out.
    #[serde(default)]
    except: Vec<Located<String>>,
    /// `replicate` stages, for the `icc` step.
    #[serde(default)]
    replicates: Vec<Reference>,
    /// In order.
    #[serde(default)]
    steps: Vec<Located<Step>>,
    /// Weighted sums, each over the selected features that match its names or patterns.
    signatures: Option<Entries<Vec<String>>>,
}

impl Verb for Select {
    fn version(&self) -> u32 {
        VERSION
    }

    fn results(&self) -> &'static [&'static str] {
        &[FEATURES, STEPS, TRACES]
    }

    fn optional_results(&self) -> Vec<&'static str> {
        self.signatures.iter().map(|_| SIGNATURES).collect()
    }

    fn reads(&self) -> Vec<&Reference> {
        self.from.iter().chain([&self.split]).chain(&self.replicates).collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let split = Partitions::link(link, &self.split)?;
        for step in &self.steps {
            step.check(&split.kind.outcome(&[])).map_err(|cause| step.fault(cause.to_string()))?;
        }
        let (tables, bases) = self.sources(link, &split)?;
        let columns = Vec::from_iter(tables.iter().flat_map(|table| table.columns.iter()));
        let names = Vec::from_iter(columns.iter().map(|column| column.name.as_str()));
        let chosen = patterns::choose(&self.columns, &self.except, &names)?;
        let columns =
            Vec::from_iter(columns.into_iter().zip(&chosen).filter(|it| *it.1).map(|it| it.0));
        if columns.is_empty() && bases.is_empty() {
            return Err(self
                .from
                .fault("there is no predictor: name a table, and take some of its columns"));
        }
        let names =
            columns.iter().map(|column| &*column.name).chain(bases.iter().map(|it| &*it.name));
        let names = Vec::from_iter(names);
        check_distinct(names.iter().copied(), self.from.place)?;
        columns.iter().try_for_each(|column| self.check(column, &split))?;

        let categorical = columns.iter().filter(|column| column.categorical);
        let base = |Fitted { name, recipe, learner, .. }: &Fitted| Base {
            name: name.clone(),
            recipe: (*recipe.method).clone(),
            learner: learner.clone(),
        };
        let method = learn::Recipe {
            categorical: categorical.map(|column| column.name.clone()).collect(),
            bases: bases.iter().map(base).collect(),
            steps: self.checked_steps(link, &split, &names)?,
        };
        let replicates = self.replicates(link, &tables, &names)?;
        let mut is_chosen = chosen.into_iter();
        let taken_from = |table: &TableSource| {
            let columns = table.columns.iter().zip(&mut is_chosen);
            columns.filter(|it| it.1).map(|(column, _)| column.name.clone()).collect()
        };
        let chosen = tables.iter().map(taken_from).collect();
        let predictors =
            Predictors { tables, chosen, labels: self.labels(link)?, replicates, bases };
        let recipe = Recipe {
            stage: link.id,
            method: Arc::new(method),
            seed: link.seed,
            predictors: Arc::new(predictors),
            signatures: self.signatures()?,
            split,
        };
        Ok((Gives::Recipe(recipe.clone()), Work::Cohort(Box::new(Selecting::new(link, recipe)))))
    }
}

impl Select {
    fn sources(
        &self,
        link: &Link,
        split: &Partitions,
    ) -> Result<(Vec<TableSource>, Vec<Fitted>), Fault> {
        let (mut tables, mut bases) = (Vec::new(), Vec::new());
        for reference in self.from.iter() {
            let wanted = "an `extract`, `table` or `cross-validate` stage";
            link.input(reference, wanted, |gives| {
                match gives {
                    Gives::Table(table) => tables.push(table.clone()),
                    Gives::Model(fitted) => bases.push(fitted.clone()),
                    _ => return None,
                }
                Some(())
            })?;
            if bases.last().is_some_and(|base: &Fitted| base.recipe.split.stage != split.stage) {
                let fault =
                    reference.0.fault(format!("`{}` is fitted on another split", reference.0));
                return Err(fault.hint("a model's score can feed only a model of the same `split`"));
            }
        }
        Ok((tables, bases))
    }

    fn check(&self, column: &ColumnSource, split: &Partitions) -> Result<(), Fault> {
        let remedy = || format!("leave it out, with `except: {}`", column.name);
        if !column.origins.is_disjoint(&split.outcome_origins) {
            let cause = format!(
                "`{}` would give the outcome away, so it cannot be a predictor",
                column.name
            );
            return Err(self.from.fault(cause).hint(remedy()));
        }
        column.text_at.as_ref().map_or(Ok(()), |place| {
            Err(self.from.fault(format!("predictors are numbers, but {place}")).hint(format!(
                "mend the cell, list the column under `categorical` in its table, or {}",
                remedy()
            )))
        })
    }

    fn signatures(&self) -> Result<IndexMap<String, Vec<String>>, Fault> {
        let signatures = self.signatures.iter().flat_map(|signatures| &signatures.0);
        let checked = signatures.map(|(name, patterns)| {
            check_name(name, name.place)?;
            if [ID, PARTITION].contains(&name.as_str()) {
                return Err(name.fault(format!("a signature cannot be called `{name}`")));
            }
            let all = patterns.is_empty().then(|| "*".to_owned());
            Ok((name.value.clone(), patterns.iter().cloned().chain(all).collect()))
        });
        checked.collect()
    }
}
