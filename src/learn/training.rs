//! The only thing that a step or a model can be fitted on.

use std::borrow::Cow;
use std::collections::HashSet;

use super::rows::BASE_MARK;
use super::{Classes, Error, Outcome, Replicates, Rows};
use crate::stats::Moments;

/// The predictors and outcomes of training cases. Ids and names are unique. Every class occurs, or
/// the numbers vary, or there is an event.
#[derive(Clone, Debug)]
pub struct Training {
    /// Laid out column by column.
    rows: Rows,
    outcome: Outcome,
    /// Cases of one patient stay together in every fold.
    patients: Vec<String>,
    /// They may hold other cases too, but a step reaches them only through the ids of `rows`.
    pub(super) replicates: Vec<Replicates>,
}

impl Training {
    /// Each case is a patient of its own. Panics unless there is an outcome for each row.
    pub fn new(rows: Rows, outcome: Outcome) -> Result<Self, Error> {
        let patients = rows.ids.clone();
        Self::of_patients(rows, outcome, patients)
    }

    pub fn of_patients(
        mut rows: Rows,
        outcome: Outcome,
        patients: Vec<String>,
    ) -> Result<Self, Error> {
        let cases = outcome.cases();
        assert_eq!(rows.values.dim(), (cases, rows.names.len()), "an outcome for each row");
        assert_eq!([rows.ids.len(), patients.len()], [cases; 2], "an id and a patient for each");
        require_unique("cases", &rows.ids)?;
        require_unique("columns", &rows.names)?;
        match &outcome {
            _ if cases == 0 => return Err(Error::NoCases),
            Outcome::Classes(classes) => {
                if let (class, 0) = classes.smallest() {
                    return Err(Error::MissingClass { class, cases });
                }
            }
            Outcome::Numbers(numbers) if Moments::of(numbers).varies() => {}
            Outcome::Numbers(_) => return Err(Error::ConstantOutcome(cases)),
            Outcome::Survival(all) if all.iter().any(|case| case.event) => {}
            Outcome::Survival(_) => return Err(Error::NoEvents(cases)),
        }
        if !rows.values.t().is_standard_layout() {
            rows.values = rows.values.t().as_standard_layout().into_owned().reversed_axes();
        }
        Ok(Self { rows, outcome, patients, replicates: Vec::new() })
    }

    /// Those of a base model are named as its columns are.
    pub fn with_replicates(self, replicates: Vec<Replicates>) -> Self {
        Self { replicates, ..self }
    }

    /// Without those of base models.
    pub(super) fn own_replicates(&self) -> impl Iterator<Item = &Replicates> {
        self.replicates.iter().filter(|set| !set.name.contains(BASE_MARK))
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[usize]) -> Result<Self, Error> {
        let patients = rows.iter().map(|&row| self.patients[row].clone()).collect();
        Self::of_patients(self.rows.take(rows), self.outcome.take(rows), patients)
            .map(|taken| taken.with_replicates(self.replicates.clone()))
    }

    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn patients(&self) -> &[String] {
        &self.patients
    }

    pub fn cases(&self) -> usize {
        self.patients.len()
    }

    /// The same cases, with other features.
    pub(super) fn with_rows(&self, rows: Rows) -> Result<Self, Error> {
        Self::of_patients(rows, self.outcome.clone(), self.patients.clone())
            .map(|other| other.with_replicates(self.replicates.clone()))
    }

    /// The same cases after a step, which gives unique names and keeps the layout. It may have
    /// rescaled the `outcome`.
    pub(super) fn stepped(
        training: Cow<Self>,
        outcome: Option<Outcome>,
        step: impl FnOnce(Cow<Rows>) -> Result<Rows, Error>,
    ) -> Result<Self, Error> {
        let outcome = outcome.unwrap_or_else(|| training.outcome.clone());
        let (patients, replicates) = (training.patients.clone(), training.replicates.clone());
        let rows = step(match training {
            Cow::Borrowed(training) => Cow::Borrowed(&training.rows),
            Cow::Owned(training) => Cow::Owned(training.rows),
        })?;
        Ok(Self { rows, outcome, patients, replicates })
    }

    pub(super) fn sorted_by_id(&self) -> Result<Cow<'_, Self>, Error> {
        if self.rows.ids.is_sorted() {
            return Ok(Cow::Borrowed(self));
        }
        let mut order: Vec<usize> = (0..self.cases()).collect();
        order.sort_by_key(|&row| &self.rows.ids[row]);
        self.take(&order).map(Cow::Owned)
    }

    pub(super) fn columns(&self) -> Vec<&[f64]> {
        let values = self.rows.values.t().to_slice().expect("`new` sets the layout");
        values.chunks(self.cases()).collect()
    }

    /// As `columns`, for a `method` that cannot take missing values.
    pub(super) fn complete_columns(&self, method: &'static str) -> Result<Vec<&[f64]>, Error> {
        let columns = self.columns();
        for (name, column) in self.rows.names.iter().zip(&columns) {
            self.rows.require_complete(name, column, method)?;
        }
        Ok(columns)
    }

    /// The classes, for a `method` that needs at least `least` cases of each.
    pub(super) fn classes(&self, least: usize, method: &'static str) -> Result<&Classes, Error> {
        let Outcome::Classes(classes) = &self.outcome else {
            return Err(self.wrong_outcome(method, "use a method for numbers, or `derive` classes"));
        };
        let (class, found) = classes.smallest();
        let too_few = Error::TooFewCases { method, needed: least, class: Some(class), found };
        (found >= least).then_some(classes).ok_or(too_few)
    }

    pub(super) fn wrong_outcome(&self, method: &'static str, remedy: &'static str) -> Error {
        self.outcome.wrong(method, remedy)
    }
}

/// The names and values of the columns that vary, for a `method` that cannot take missing values.
pub(super) fn varying_columns<'a>(
    training: &'a Training,
    method: &'static str,
) -> Result<(Vec<&'a String>, Vec<&'a [f64]>), Error> {
    let columns = training.rows().names.iter().zip(training.complete_columns(method)?);
    Ok(columns.filter(|(_, column)| Moments::of(column).varies()).unzip())
}

fn require_unique(what: &'static str, names: &[String]) -> Result<(), Error> {
    let mut seen = HashSet::with_capacity(names.len());
    let repeated = names.iter().find(|&name| !seen.insert(name));
    repeated.map_or(Ok(()), |name| Err(Error::Duplicate { what, name: name.clone() }))
}
