//! `test`: a fitted model on each held-out partition, or columns between groups of cases.

mod columns;
mod model;
mod subgroups;

pub use model::SCORED_BY;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;

use self::columns::Method;
use super::Verb;
use crate::stages::modelling::evaluation::results_and;
use crate::stages::{Gives, Link, Reference, Work};
use crate::stats::Correction;
use crate::yaml::{Fault, Located};

/// Scores the held-out cases with the model that was fitted on all training rows. With `by` or
/// `against`, it tests columns instead.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    /// A `cross-validate` stage. Or, to test columns: tables, or a `select` stage for its
    /// signatures, or for its selected features if it has none.
    from: Located<Vec<Reference>>,
    /// Also scores the training cases, as the partition `train`. Those figures flatter the model.
    #[serde(default)]
    in_sample: bool,
    /// Columns of the sheet, in each value of which the model is judged as well.
    #[serde(default)]
    subgroups: Vec<Located<String>>,
    /// A column of the sheet whose values are the groups to compare, or `partition`.
    by: Option<Located<String>>,
    /// Numeric columns of the sheet to correlate each column with. Against the time of a `split`
    /// with an `event`, numbers get a Cox regression and categories the log-rank test.
    #[serde(default)]
    against: Vec<Located<String>>,
    /// Names, or patterns with `*` and `?`, of the columns to test. By default, all.
    #[serde(default)]
    columns: Vec<Located<String>>,
    /// Takes the cases that count in this split, together and in each partition.
    split: Option<Reference>,
    /// How numbers are compared between groups. By default, by `ranks`.
    method: Option<Method>,
    /// For the number of columns tested. By default, `holm`.
    correction: Option<Correction>,
    /// For the number of pairs among several groups. By default, `bonferroni`.
    pair_correction: Option<Correction>,
}

impl Test {
    fn is_of_columns(&self) -> bool {
        self.by.is_some() || !self.against.is_empty()
    }
}

impl Verb for Test {
    fn version(&self) -> u32 {
        3
    }

    fn results(&self) -> &'static [&'static str] {
        static OF_MODEL: LazyLock<Vec<&str>> =
            LazyLock::new(|| results_and(&[model::FEATURES, subgroups::CONTRASTS]));
        if self.is_of_columns() { &columns::TABLES } else { &OF_MODEL }
    }

    fn optional_results(&self) -> Vec<&'static str> {
        self.subgroups.first().map(|_| subgroups::SUBGROUPS).into_iter().collect()
    }

    fn reads(&self) -> Vec<&Reference> {
        self.from.iter().chain(&self.split).collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let for_models = self.in_sample || !self.subgroups.is_empty();
        let corrections = self.correction.or(self.pair_correction).is_some();
        let for_columns = !self.columns.is_empty()
            || self.split.is_some()
            || self.method.is_some()
            || corrections;
        match (self.is_of_columns(), &self.from[..]) {
            (true, _) if for_models => Err(link.place.fault("`in_sample` and `subgroups` test a model, but `by` and `against` test columns")),
            (true, _) => columns::link(self, link),
            (false, [fitted]) if !for_columns => model::link(self, fitted, link),
            (false, _) => Err(link.place.fault("name one `cross-validate` stage to test, or give `by` or `against` to test columns")),
        }
    }
}
