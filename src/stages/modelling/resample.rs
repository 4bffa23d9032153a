//! The ways in which training cases are divided into those to fit on and those to score.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Serialize;

use super::fitting;
use crate::engine::Failure;
use crate::learn::{self, Rows, Training};

/// It depends on nothing but the cases and the seed, so stages that share a split share it. All
/// numbers count from 1.
#[derive(Clone, Serialize)]
pub struct Resample {
    pub draw: Draw,
    pub repeat: usize,
    /// With the outcomes shuffled first.
    pub shuffle: Option<usize>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Draw {
    Fold {
        folds: usize,
        fold: usize,
    },
    /// The cases that have one value of a column are the fold.
    Group {
        fold: usize,
        ids: Vec<String>,
    },
    /// This share of the patients is left out.
    LeaveOut(f64),
    /// Patients are drawn with replacement, and all cases are left to be scored.
    Bootstrap,
}

/// Rows of the training cases.
pub struct Division {
    pub fitted: Vec<usize>,
    pub scored: Vec<usize>,
}

impl Resample {
    pub fn new(draw: Draw, repeat: usize) -> Self {
        Self { draw, repeat, shuffle: None }
    }

    pub fn folds(folds: usize, repeats: usize) -> Vec<Self> {
        let of_repeat =
            |repeat| (1..=folds).map(move |fold| Self::new(Draw::Fold { folds, fold }, repeat));
        (1..=repeats).flat_map(of_repeat).collect()
    }

    pub fn repeated(draw: &Draw, repeats: usize) -> Vec<Self> {
        (1..=repeats).map(|repeat| Self::new(draw.clone(), repeat)).collect()
    }

    pub fn fold(&self) -> usize {
        match self.draw {
            Draw::Fold { fold, .. } | Draw::Group { fold, .. } => fold,
            Draw::LeaveOut(_) | Draw::Bootstrap => 1,
        }
    }

    pub fn name(&self) -> String {
        let shuffle = self.shuffle.map(|number| format!("shuffle {number}, ")).unwrap_or_default();
        match self.draw {
            Draw::LeaveOut(_) => format!("{shuffle}leave-out {}", self.repeat),
            Draw::Bootstrap => format!("{shuffle}bootstrap {}", self.repeat),
            _ => format!("{shuffle}repeat {}, fold {}", self.repeat, self.fold()),
        }
    }

    /// The training cases with the outcomes that this resample gives them, and how it divides them.
    pub fn divide<'a>(
        &self,
        all: &'a Training,
        seed: u64,
    ) -> Result<(Cow<'a, Training>, Division), Failure> {
        let all = match self.shuffle {
            Some(number) => {
                Cow::Owned(all.shuffled(fitting::seed(seed, &format!("shuffle {number}")))?)
            }
            None => Cow::Borrowed(all),
        };
        let seed = |purpose| fitting::seed(seed, &format!("{purpose}, repeat {}", self.repeat));
        let (patients, outcome) = (all.patients(), all.outcome());
        let is_scored: Vec<bool> = match &self.draw {
            &Draw::Fold { folds, fold } => {
                let dealt = learn::folds(patients, outcome, folds, seed("folds"))?;
                dealt.into_iter().map(|own| own + 1 == fold).collect()
            }
            Draw::Group { ids, .. } => listed(&all, ids)?,
            Draw::LeaveOut(share) => {
                learn::hold_out(patients, outcome, 1.0 - share, seed("leave-out"))
            }
            Draw::Bootstrap => {
                let (fitted, scored) =
                    (all.bootstrap_rows(seed("bootstrap")), (0..all.cases()).collect());
                return Ok((all, Division { fitted, scored }));
            }
        };
        let (scored, fitted): (Vec<_>, _) = (0..all.cases()).partition(|&row| is_scored[row]);
        if scored.is_empty() {
            return Err(Failure::new("no case is left out: raise the share, or add cases"));
        }
        Ok((all, Division { fitted, scored }))
    }

    /// The cases to fit on, and those to score, which come without their outcomes.
    pub fn take(&self, all: &Training, seed: u64) -> Result<(Training, Rows), Failure> {
        let (all, Division { fitted, scored }) = self.divide(all, seed)?;
        let fitted = all
            .take_copies(&fitted)
            .map_err(|cause| Failure::new(format!("{}: {cause}", self.name())))?;
        Ok((fitted, all.rows().take(&scored)))
    }
}

fn listed(all: &Training, ids: &[String]) -> Result<Vec<bool>, Failure> {
    let ids = HashSet::<_>::from_iter(ids);
    let is_listed = Vec::from_iter(all.rows().ids.iter().map(|id| ids.contains(id)));
    let cases = || all.patients().iter().zip(&all.rows().ids).zip(&is_listed);
    let patients =
        HashSet::<_>::from_iter(cases().filter(|it| *it.1).map(|((patient, _), _)| patient));
    match cases().find(|&((patient, _), &is_listed)| !is_listed && patients.contains(patient)) {
        Some(((_, id), _)) => Err(Failure::new(format!(
            "the patient of case `{id}` has cases in several `groups`: give them all the same value"
        ))),
        None => Ok(is_listed),
    }
}
