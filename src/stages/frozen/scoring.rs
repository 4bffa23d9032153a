//! New cases through a frozen model: scores, what makes them up, and reasons for caution.

use std::collections::BTreeMap;

use super::{Frozen, Imaged, Input, Seen};
use crate::cohort::Sheet;
use crate::learn::models::Coefficient;
use crate::learn::{self, Rows};
use crate::stages::modelling::evaluation::calls;
use crate::stages::modelling::fitting;
use crate::table::{Column, ID, Table, whole};
use crate::yaml::Fault;

/// A case's warnings name at most this many inputs.
const MOST_WARNINGS: usize = 8;

impl Frozen {
    /// Finds the faults of the sheet's cells, before any scan is measured.
    pub fn check(&self, sheet: &Sheet) -> Result<(), Fault> {
        let unmeasured = Imaged::new(sheet.ids().len(), self);
        let mut rows = self.rows(sheet, &values(&self.inputs, sheet, &unmeasured)?)?;
        // Any numbers will do to find a batch that the model refuses.
        rows.values.fill(0.0);
        let hint = "leave those cases out, or change the study and export the model again";
        self.recipe.apply(&rows).map(drop).map_err(|cause| Fault::new(cause).hint(hint))
    }

    fn rows(&self, sheet: &Sheet, inputs: &[Column]) -> Result<Rows, Fault> {
        let ids = Table::default().with_values(ID, sheet.ids().iter().map(|id| &**id));
        let named = self.inputs.iter().zip(inputs);
        let table = named.fold(ids, |table, (input, it)| table.with(&input.name, it.clone()));
        fitting::rows(&table).map_err(Fault::new)
    }

    /// A row for each row of `sheet` that can be scored. The others join the `failed`.
    pub fn predict(&self, sheet: &Sheet, imaged: &mut Imaged) -> Result<Table, Fault> {
        let inputs = values(&self.inputs, sheet, imaged)?;
        let (scanning, all) = (values(&self.scanning, sheet, imaged)?, self.rows(sheet, &inputs)?);
        let (rows, features) = self.features(&all, &mut imaged.failed).map_err(Fault::new)?;

        let scores = self.scorer.scores(&self.recipe, &all.take(&rows)).map_err(Fault::new)?;
        let watched = self.scanning.iter().zip(&scanning).chain(self.inputs.iter().zip(&inputs));
        let departures = |row| {
            let departure = |(input, column): (&Input, _)| {
                Some(format!("{} {}", input.shown(), input.seen.departure(column, row)?))
            };
            Vec::from_iter(watched.clone().filter_map(departure))
        };
        let blanks = |row| {
            let inputs = self.inputs.iter().zip(&inputs);
            let blank = inputs.filter(move |(_, column)| column.text(row).is_empty());
            blank.map(|(input, _)| format!("{} is missing", input.shown()))
        };
        let outside = Vec::from_iter(rows.iter().map(|&row| departures(row)));
        let warnings = rows.iter().zip(&outside).map(|(&row, outside)| {
            shortened(
                imaged.doubts[row]
                    .iter()
                    .cloned()
                    .chain(blanks(row))
                    .chain(outside.iter().cloned()),
            )
        });
        Ok(Table::default()
            .with_values(ID, features.ids.iter().cloned())
            .beside(calls(&scores, &self.outcome).map_err(Fault::new)?)
            .with_values("outside_training", outside.iter().map(|all| whole(all.len())))
            .with_values("warnings", warnings)
            .beside(self.contributions(&features))
            .with_notes(scores.notes().map(str::to_owned).chain(imaged.notes.clone())))
    }

    /// The rows that have all that the model needs, and their features.
    fn features(
        &self,
        all: &Rows,
        failed: &mut BTreeMap<usize, String>,
    ) -> Result<(Vec<usize>, Rows), learn::Error> {
        loop {
            let rows = Vec::from_iter((0..all.ids.len()).filter(|row| !failed.contains_key(row)));
            let features = self.recipe.apply(&all.take(&rows));
            match features.and_then(|it| self.scorer.model.score(&it).map(|_| it)) {
                Err(learn::Error::MissingValue { column, id, .. }) => {
                    let cause = format!("the model needs a value for `{column}`, and imputes none");
                    let lacking = all.names.iter().position(|name| *name == column);
                    let lacks = |&row: &usize| {
                        all.ids[row] == id
                            || lacking.is_some_and(|at| all.values[[row, at]].is_nan())
                    };
                    failed.extend(rows.into_iter().filter(lacks).map(|row| (row, cause.clone())));
                }
                other => return Ok((rows, other?)),
            }
        }
    }

    /// Of a linear model: each weight times the feature's distance from its training mean. With the
    /// `baseline` they add up to the linear predictor.
    fn contributions(&self, features: &Rows) -> Table {
        let (mut table, coefficients) =
            (Table::default(), self.scorer.model.coefficients().unwrap_or_default());
        let place = |term: &str| features.names.iter().position(|name| name == term);
        for equation in coefficients.chunk_by(|a, b| a.class == b.class) {
            let class = equation[0].class.as_ref().map(|it| format!("_{it}")).unwrap_or_default();
            // A feature that others make redundant has no weight.
            let known = equation.iter().filter(|it| it.estimate.value.is_finite());
            let terms = known.filter_map(|it| Some((place(&it.term)?, it.estimate.value)));
            if let Some(intercept) = equation.iter().find(|it| it.term == Coefficient::INTERCEPT) {
                let at_means: f64 = terms.clone().map(|(at, weight)| weight * self.means[at]).sum();
                let baseline = vec![intercept.estimate.value + at_means; features.ids.len()];
                table = table.with_values(&format!("baseline{class}"), baseline);
            }
            for (at, weight) in terms {
                let values = features.values.column(at);
                let shares = values.iter().map(|value| weight * (value - self.means[at]));
                table = table.with_values(&format!("from{class}_{}", features.names[at]), shares);
            }
        }
        table
    }
}

impl Input {
    fn values(&self, sheet: &Sheet, imaged: &Imaged) -> Result<Column, Fault> {
        let column = self.lineage.column(sheet, imaged)?;
        match self.seen {
            Seen::Levels(_) => sheet.levels(&column),
            Seen::Range(_) => sheet.numbers(&column).map(Column::Number),
        }
        .map_err(Fault::new)
    }

    /// Without the names of the models that read it.
    fn shown(&self) -> &str {
        learn::Base::own_name(&self.name).trim_end_matches(fitting::LABEL_MARK)
    }
}

fn values(inputs: &[Input], sheet: &Sheet, imaged: &Imaged) -> Result<Vec<Column>, Fault> {
    inputs.iter().map(|input| input.values(sheet, imaged)).collect()
}

fn shortened(warnings: impl Iterator<Item = String>) -> String {
    let mut warnings = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(warnings));
    if warnings.len() > MOST_WARNINGS {
        let more = warnings.drain(MOST_WARNINGS..).count();
        warnings.push(format!("and {more} more"));
    }
    warnings.join("; ")
}
