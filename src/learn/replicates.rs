//! Further measurements of the features of some cases.

use std::collections::HashMap;

use super::rows::is_measured;
use super::{Error, Rows};

/// One way of measuring again, such as second readers. Only a fit can reach it.
#[derive(Clone, Debug)]
pub struct Replicates {
    pub name: String,
    /// The original and each replicate. They have the same columns, but each has its own cases.
    pub measurements: std::sync::Arc<[Rows]>,
}

/// The cases that have every measurement.
pub(super) struct Complete<'a> {
    measurements: &'a [Rows],
    /// Each case's row in each measurement.
    rows: Vec<Vec<usize>>,
    columns: HashMap<&'a String, usize>,
}

impl Replicates {
    /// Only the cases called `ids`, in that order.
    pub(super) fn among(&self, ids: &[String]) -> Result<Complete<'_>, Error> {
        let measurements = &*self.measurements;
        let names = measurements.first().map_or(&[][..], |first| &first.names);
        if measurements.iter().any(|other| other.names != names) {
            let cause = format!("needs the same columns in every replicate of `{}`", self.name);
            return Err(Error::Method { method: "icc", cause });
        }
        let places =
            measurements.iter().map(|it| HashMap::<_, _>::from_iter(it.ids.iter().zip(0..)));
        let places = Vec::from_iter(places);
        let rows =
            ids.iter().filter_map(|id| places.iter().map(|it| it.get(id).copied()).collect());
        Ok(Complete {
            measurements,
            rows: rows.collect(),
            columns: names.iter().zip(0..).collect(),
        })
    }
}

impl Complete<'_> {
    pub fn cases(&self) -> usize {
        self.rows.len()
    }

    pub fn raters(&self) -> usize {
        self.measurements.len()
    }

    /// Case after case, without those that lack a value. None, if the feature has no replicates.
    pub fn values(&self, feature: &String) -> Option<Vec<f64>> {
        let column = *self.columns.get(feature)?;
        let mut values = Vec::with_capacity(self.cases() * self.raters());
        for rows in &self.rows {
            let own = self.measurements.iter().zip(rows).map(|(it, &row)| it.values[[row, column]]);
            if own.clone().all(is_measured) {
                values.extend(own);
            }
        }
        Some(values)
    }
}
