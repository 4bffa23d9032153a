//! What ComBat has learned, and how it treats any cases.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Combat, Unseen, failure};
use crate::learn::batches::Adjustment;
use crate::learn::indicators::{Indicators, cells};
use crate::learn::rows::{is_measured, measured};
use crate::learn::steps::Transform;
use crate::learn::{Error, Rows};
use crate::spelling::{self, counted};
use crate::stats::Moments;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::learn::steps) struct Harmonisation {
    /// The label that gives the batch.
    pub(super) column: String,
    /// Of the training cases, in order.
    pub(super) batches: Vec<String>,
    pub(super) reference: Option<usize>,
    pub(super) covariates: Vec<Covariate>,
    pub(super) mean_only: bool,
    /// Whether a batch of one case is why only means are adjusted.
    pub(super) has_lone_case: bool,
    pub(super) unseen: Unseen,
    pub(super) min_cases: usize,
    pub(super) features: Vec<(String, Option<Adjustment>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Covariate {
    /// The training mean stands in for a blank.
    Number {
        column: String,
        mean: f64,
    },
    Levels(Indicators),
}

/// Where a batch's effects come from.
enum Source {
    Training(usize),
    OwnRows,
    Nowhere,
}

impl Transform for Harmonisation {
    fn apply(&self, rows: Cow<Rows>) -> Result<Rows, Error> {
        let (mut batches, mut covariates) = (Vec::new(), Vec::new());
        if self.adjusts() {
            for (name, own) in rows_by_batch(&self.column, &rows)? {
                batches.push((self.source(name, &own, &rows)?, own));
            }
            for covariate in &self.covariates {
                covariates.extend(covariate.columns(&rows)?);
            }
        }
        let places = rows.places(self.features.iter().map(|(name, _)| name))?;
        let mut rows = Rows::keep(rows, &places);
        for (column, (_, adjustment)) in rows.columns_mut().zip(&self.features) {
            let Some(adjustment) = adjustment else { continue };
            for (source, own) in &batches {
                let effect = match *source {
                    Source::Training(at) => Some(adjustment.effects[at]),
                    Source::OwnRows => {
                        adjustment.estimate(column, &covariates, own, self.mean_only)
                    }
                    Source::Nowhere => None,
                };
                if let Some(effect) = effect {
                    adjustment.remove(effect, column, &covariates, own);
                }
            }
        }
        Ok(rows)
    }

    fn restrict(&mut self, needed: &HashSet<&String>) -> Vec<String> {
        self.features.retain(|(name, _)| needed.contains(name));
        self.features.iter().map(|(name, _)| name.clone()).collect()
    }

    fn remarks(&self, rows: &Rows) -> Vec<String> {
        let batches = rows_by_batch(&self.column, rows).into_iter().flatten();
        let unseen = batches.filter(|(name, _)| self.adjusts() && self.place(name).is_none());
        let remark = |(name, own): (&str, Vec<usize>)| {
            let (batch, cases) = (self.describe(name), counted(own.len(), "case"));
            match self.unseen {
                Unseen::Estimate => format!(
                    "`combat` estimated {batch} from the features of its {cases}, so {}",
                    Combat::ESTIMATED
                ),
                _ => format!("`combat` was not fitted on {batch}, and left its {cases} unchanged"),
            }
        };
        let lone = "`combat` adjusted only means, since a batch had one training case";
        let others = self.covariates.iter().filter_map(|covariate| covariate.remark(rows));
        let others = others.chain(self.has_lone_case.then(|| lone.to_owned()));
        unseen.map(remark).chain(others.filter(|_| self.adjusts())).collect()
    }
}

impl Harmonisation {
    fn adjusts(&self) -> bool {
        self.features.iter().any(|(_, adjustment)| adjustment.is_some())
    }

    fn place(&self, batch: &str) -> Option<usize> {
        self.batches.iter().position(|known| known == batch)
    }

    fn describe(&self, batch: &str) -> String {
        match batch {
            "" => format!("a blank in `{}`", self.column),
            _ => format!("the batch `{batch}` of `{}`", self.column),
        }
    }

    fn source(&self, batch: &str, own: &[usize], rows: &Rows) -> Result<Source, Error> {
        let (described, id) = (self.describe(batch), &rows.ids[own[0]]);
        match (self.place(batch), self.unseen) {
            (Some(at), _) if Some(at) != self.reference => Ok(Source::Training(at)),
            (Some(_), _) | (None, Unseen::Unchanged) => Ok(Source::Nowhere),
            _ if batch.is_empty() => Err(failure(format!(
                "finds {described} for case `{id}`: fill it in, or set `unseen: unchanged`"
            ))),
            (None, Unseen::Estimate) if own.len() >= self.min_cases => Ok(Source::OwnRows),
            (None, Unseen::Estimate) => Err(failure(format!(
                "needs {} cases to estimate {described}, and is given {}: score more of them together, \
                 merge rare batches with `derive`, lower `min_cases`, or set `unseen: unchanged`",
                self.min_cases,
                own.len()
            ))),
            (None, Unseen::Refuse) => Err(failure(format!(
                "was fitted on {}, and case `{id}` is of {described}: set `unseen: estimate` to adjust such a \
                 batch by its own cases, or `unseen: unchanged` to leave it, or merge rare batches with `derive`",
                spelling::list(&self.batches)
            ))),
        }
    }
}

/// Each batch's rows are in the order of their ids, so that the order of cases changes no sum.
pub(super) fn rows_by_batch<'a>(
    column: &str,
    rows: &'a Rows,
) -> Result<BTreeMap<&'a str, Vec<usize>>, Error> {
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for (row, batch) in cells(column, rows)?.iter().enumerate() {
        batches.entry(batch.as_str()).or_default().push(row);
    }
    batches.values_mut().for_each(|own| own.sort_by_key(|&row| &rows.ids[row]));
    Ok(batches)
}

impl Covariate {
    pub fn number(column: &str, training: &Rows) -> Result<Self, Error> {
        let mean = Moments::of(&measured(&numbers(column, training)?)).mean;
        Ok(Self::Number { column: column.to_owned(), mean })
    }

    fn remark(&self, rows: &Rows) -> Option<String> {
        let (column, is_lacking) = match self {
            Self::Number { column, .. } => {
                (column, cells(column, rows).ok()?.iter().any(String::is_empty))
            }
            Self::Levels(it) => {
                (&it.column, !cells(&it.column, rows).ok()?.iter().all(|cell| it.knows(cell)))
            }
        };
        is_lacking.then(|| {
            format!(
                "`combat` took the training mean of `{column}` where it is blank or of a new level"
            )
        })
    }

    pub fn columns(&self, rows: &Rows) -> Result<Vec<Vec<f64>>, Error> {
        Ok(match self {
            Self::Number { column, mean } => {
                let centred = |value| if is_measured(value) { value - mean } else { 0.0 };
                vec![numbers(column, rows)?.into_iter().map(centred).collect()]
            }
            Self::Levels(indicators) => {
                indicators.values(rows)?.chunks(rows.ids.len().max(1)).map(Vec::from).collect()
            }
        })
    }
}

fn numbers(column: &str, rows: &Rows) -> Result<Vec<f64>, Error> {
    let number = |(cell, id): (&String, &String)| match cell.parse() {
        Ok(number) => Ok(number),
        Err(_) if cell.is_empty() => Ok(f64::NAN),
        Err(_) => Err(failure(format!(
            "needs a number in `{column}`, and case `{id}` has `{cell}`: mend it, or list the \
             column under `categorical`"
        ))),
    };
    cells(column, rows)?.iter().zip(&rows.ids).map(number).collect()
}
