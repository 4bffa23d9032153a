//! The folds that a stage asks for.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::CrossValidate;
use crate::cohort::{SheetColumn, label};
use crate::engine::Failure;
use crate::stages::Link;
use crate::stages::levels::sorted_levels;
use crate::stages::modelling::resample::{Draw, Resample};
use crate::table::{ID, Table};
use crate::yaml::Fault;

const USUAL_FOLDS: usize = 5;

pub enum Scheme {
    Drawn(Vec<Resample>),
    /// The column, and each case's row in it.
    Groups(SheetColumn, HashMap<Arc<str>, usize>),
}

impl Scheme {
    pub fn link(parameters: &CrossValidate, link: &Link) -> Result<Self, Fault> {
        let (sheet, repeats) = (&link.cohort.sheet, parameters.repeats.map_or(1, |it| it.get()));
        match (parameters.folds, &parameters.leave_out, &parameters.groups) {
            (folds, None, None) => {
                let (folds, cases) = (folds.map_or(USUAL_FOLDS, |it| it.get()), sheet.ids().len());
                let fault = || {
                    link.place
                        .fault(format!("{folds} folds need more than the cohort's {cases} cases"))
                };
                (folds <= cases)
                    .then(|| Self::Drawn(Resample::folds(folds, repeats)))
                    .ok_or_else(fault)
            }
            (None, Some(share), None) if share.get() == 1.0 => {
                Err(share.fault("no case would be left to fit on"))
            }
            (None, Some(share), None) => {
                Ok(Self::Drawn(Resample::repeated(&Draw::LeaveOut(share.get()), repeats)))
            }
            (None, None, Some(name)) if repeats > 1 => {
                Err(name.fault("groups are the same in every repeat: remove `repeats`"))
            }
            (None, None, Some(name)) => Ok(Self::Groups(
                sheet.column(name)?.clone(),
                sheet.ids().iter().cloned().zip(0..).collect(),
            )),
            _ => Err(link.place.fault("give only one of `folds`, `leave_out` and `groups`")),
        }
    }

    /// `training` gives the ids of the training cases, and is called only if they matter.
    pub fn resamples(
        &self,
        training: impl FnOnce() -> Result<Arc<Table>, Failure>,
    ) -> Result<Vec<Resample>, Failure> {
        let (column, rows) = match self {
            Self::Drawn(resamples) => return Ok(resamples.clone()),
            Self::Groups(column, rows) => (column, rows),
        };
        let training = training()?;
        let cells = training.texts(ID)?.iter().map(|id| (id, column.cell(rows[id.as_str()])));
        let levels = sorted_levels(cells.clone().map(|(_, cell)| cell));
        let mut groups: IndexMap<_, _> =
            levels.into_keys().map(|level| (level, Vec::new())).collect();
        for (id, cell) in cells {
            let blank = || {
                Failure::new(format!("case `{id}` is blank in `{}`: give it a group", column.name))
            };
            groups.get_mut(&label(cell)).ok_or_else(blank)?.push(id.clone());
        }
        if groups.len() < 2 {
            return Err(Failure::new(format!(
                "all training cases have the same `{}`: use `folds`",
                column.name
            )));
        }
        Ok(groups
            .into_values()
            .zip(1..)
            .map(|(ids, fold)| Resample::new(Draw::Group { fold, ids }, 1))
            .collect())
    }
}
