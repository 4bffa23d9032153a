//! The predictors of some cases.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use ndarray::{Array2, ShapeBuilder};

use super::Error;

/// Joins the name of a base model to those of its columns, labels and replicates.
pub(super) const BASE_MARK: char = '\t';

/// One row a case and one column a feature. NaN is a missing value.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    pub ids: Vec<String>,
    pub names: Vec<String>,
    /// Any layout works. Column by column, as the constructors leave it, is fastest.
    pub values: Array2<f64>,
    /// Columns of text that are no predictors, but that a step reads: see [`super::Step::labels`].
    /// A blank is a missing value.
    pub labels: BTreeMap<String, Vec<String>>,
}

impl Rows {
    /// Panics unless there is a column for each name, with a value for each id.
    pub fn from_columns(ids: Vec<String>, names: Vec<String>, columns: &[&[f64]]) -> Self {
        assert!(columns.iter().all(|column| column.len() == ids.len()), "a value for each id");
        Self::from_joined_columns(ids, names, columns.concat())
    }

    pub(super) fn from_joined_columns(
        ids: Vec<String>,
        names: Vec<String>,
        values: Vec<f64>,
    ) -> Self {
        let values = Array2::from_shape_vec((ids.len(), names.len()).f(), values)
            .expect("a column for each name");
        Self { ids, names, values, labels: BTreeMap::new() }
    }

    /// The same cases and labels, with other columns, given one after the other.
    pub(super) fn with_columns(&self, names: Vec<String>, values: Vec<f64>) -> Self {
        Self {
            labels: self.labels.clone(),
            ..Self::from_joined_columns(self.ids.clone(), names, values)
        }
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.names.len());
        for column in self.values.columns() {
            values.extend(rows.iter().map(|&row| column[row]));
        }
        let take = |texts: &[String]| rows.iter().map(|&row| texts[row].clone()).collect();
        let labels = self.labels.iter().map(|(name, texts)| (name.clone(), take(texts))).collect();
        Self { labels, ..Self::from_joined_columns(take(&self.ids), self.names.clone(), values) }
    }

    /// The columns with these names, in that order.
    pub(super) fn columns(&self, names: &[String]) -> Result<Vec<Cow<'_, [f64]>>, Error> {
        Ok(self.places(names.iter())?.into_iter().map(|place| self.column(place)).collect())
    }

    fn column(&self, place: usize) -> Cow<'_, [f64]> {
        let column = self.values.column(place);
        column.to_slice().map_or_else(|| column.to_vec().into(), Cow::from)
    }

    /// Where the columns with these names are. Names in the order of the columns need no hashing.
    pub(super) fn places<'a>(
        &self,
        names: impl Iterator<Item = &'a String> + Clone,
    ) -> Result<Vec<usize>, Error> {
        let mut ahead = self.names.iter().zip(0..);
        let next = |name| ahead.find(|&(own, _)| own == name).map(|(_, place)| place);
        if let Some(places) = names.clone().map(next).collect() {
            return Ok(places);
        }
        let places: HashMap<&String, usize> = self.names.iter().zip(0..).collect();
        let place = |name: &String| {
            places.get(name).copied().ok_or_else(|| Error::MissingColumn(name.clone()))
        };
        names.map(place).collect()
    }

    /// Only the columns at `places`, laid out one after the other. Owned rows are not copied.
    pub(super) fn keep(rows: Cow<Self>, places: &[usize]) -> Self {
        match rows {
            Cow::Owned(mut rows) if places.is_sorted() && rows.values.t().is_standard_layout() => {
                let (cases, (mut values, start)) =
                    (rows.ids.len(), rows.values.into_raw_vec_and_offset());
                for (to, &from) in places.iter().enumerate() {
                    let first = start.unwrap_or(0) + from * cases;
                    if first != to * cases {
                        values.copy_within(first..first + cases, to * cases);
                    }
                    rows.names.swap(to, from);
                }
                values.truncate(places.len() * cases);
                rows.names.truncate(places.len());
                Self {
                    labels: rows.labels,
                    ..Self::from_joined_columns(rows.ids, rows.names, values)
                }
            }
            rows => {
                let columns: Vec<_> = places.iter().map(|&place| rows.column(place)).collect();
                let names = places.iter().map(|&place| rows.names[place].clone()).collect();
                rows.with_columns(names, columns.concat())
            }
        }
    }

    /// The columns of rows that [`Self::keep`] gave.
    pub(super) fn columns_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let values = self.values.as_slice_memory_order_mut().expect("`keep` sets the layout");
        values.chunks_mut(self.ids.len().max(1))
    }

    /// As `columns`, for a `method` that cannot take missing values.
    pub(super) fn complete_columns(
        &self,
        names: &[String],
        method: &'static str,
    ) -> Result<Vec<Cow<'_, [f64]>>, Error> {
        let columns = self.columns(names)?;
        for (name, column) in names.iter().zip(&columns) {
            self.require_complete(name, column, method)?;
        }
        Ok(columns)
    }

    pub(super) fn require_complete(
        &self,
        name: &str,
        column: &[f64],
        method: &'static str,
    ) -> Result<(), Error> {
        column.iter().position(|&value| !is_measured(value)).map_or(Ok(()), |row| {
            Err(Error::MissingValue { method, column: name.to_owned(), id: self.ids[row].clone() })
        })
    }
}

/// False for NaN and infinities, and for sizes whose squares could not be added up.
pub(super) fn is_measured(value: f64) -> bool {
    value.abs() <= 1e100
}

/// The values of a column that are not missing.
pub(super) fn measured(column: &[f64]) -> Vec<f64> {
    let mut values = column.to_vec();
    values.retain(|&value| is_measured(value));
    values
}
