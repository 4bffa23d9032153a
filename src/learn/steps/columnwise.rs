//! The fitted form of every step that treats each column by itself.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Context, Transform, verdict};
use crate::learn::{Error, Mark, Rows, Training};

/// The columns that are kept, each with what was learned about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Columnwise<R>(pub Vec<(String, R)>);

/// What is done to one column.
pub(super) trait ColumnRule {
    fn apply(&self, value: f64) -> f64 {
        value
    }

    fn weight(&self) -> Option<f64> {
        None
    }
}

/// A filter keeps a column as it is.
impl ColumnRule for () {}

/// The coefficient of a column that is kept as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Weight(pub f64);

impl ColumnRule for Weight {
    fn weight(&self) -> Option<f64> {
        Some(self.0)
    }
}

impl Columnwise<()> {
    pub fn keeping<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        Self(names.into_iter().map(|name| (name.clone(), ())).collect())
    }

    /// Keeps some columns by their place, and plots the measure that each was judged by.
    pub fn filter(
        training: &Training,
        context: &mut Context,
        plot: &str,
        measures: &[f64],
        is_kept: impl Fn(usize) -> bool,
    ) -> Self {
        let names = training.rows().names.iter().enumerate();
        context.trace.plot(|| {
            names.clone().map(|(at, name)| {
                Mark::new(plot, name, at as f64, measures[at]).labelled(verdict(is_kept(at)))
            })
        });
        Self::keeping(names.filter(|&(at, _)| is_kept(at)).map(|(_, name)| name))
    }
}

impl<R: Send> Columnwise<R> {
    /// Learns a rule from each training column, and drops those that give none.
    pub fn learn(training: &Training, rule: impl Fn(&[f64]) -> Option<R> + Sync) -> Self {
        let columns = training.rows().names.par_iter().zip(training.columns());
        Self(
            columns
                .filter_map(|(name, column)| rule(column).map(|it| (name.clone(), it)))
                .collect(),
        )
    }
}

impl<R> Columnwise<R> {
    fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }
}

impl<R: ColumnRule> Transform for Columnwise<R> {
    fn apply(&self, rows: Cow<Rows>) -> Result<Rows, Error> {
        let places = rows.places(self.0.iter().map(|(name, _)| name))?;
        let mut rows = Rows::keep(rows, &places);
        for (column, (_, rule)) in rows.columns_mut().zip(&self.0) {
            column.iter_mut().for_each(|value| *value = rule.apply(*value));
        }
        Ok(rows)
    }

    fn restrict(&mut self, needed: &HashSet<&String>) -> Vec<String> {
        self.0.retain(|(name, _)| needed.contains(name));
        self.names()
    }

    fn weights(&self) -> Vec<(String, f64)> {
        self.0.iter().filter_map(|(name, rule)| Some((name.clone(), rule.weight()?))).collect()
    }
}
