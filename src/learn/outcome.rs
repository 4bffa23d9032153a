//! What is to be predicted.

use std::sync::Arc;

use super::Error;
use crate::stats::{FollowUp, Moments};

/// One outcome for each case.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Classes(Classes),
    Numbers(Vec<f64>),
    Survival(Vec<FollowUp>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// Each case's class, as a position in `names`. Of two classes, the second is the positive one.
    pub of: Vec<usize>,
    pub names: Arc<[String]>,
    /// Whether the positions are a ranking, as the stages of a disease are.
    pub ordered: bool,
}

impl Outcome {
    pub fn two_classes(positive: impl IntoIterator<Item = bool>) -> Self {
        Self::Classes(Classes {
            of: positive.into_iter().map(usize::from).collect(),
            names: ["0", "1"].map(String::from).into(),
            ordered: false,
        })
    }

    pub fn cases(&self) -> usize {
        match self {
            Self::Classes(classes) => classes.of.len(),
            Self::Numbers(numbers) => numbers.len(),
            Self::Survival(cases) => cases.len(),
        }
    }

    /// The given cases, in that order.
    pub fn take(&self, rows: &[usize]) -> Self {
        match self {
            Self::Classes(classes) => Self::Classes(Classes {
                of: rows.iter().map(|&row| classes.of[row]).collect(),
                names: classes.names.clone(),
                ordered: classes.ordered,
            }),
            Self::Numbers(numbers) => Self::Numbers(rows.iter().map(|&row| numbers[row]).collect()),
            Self::Survival(cases) => Self::Survival(rows.iter().map(|&row| cases[row]).collect()),
        }
    }

    /// With two classes, whether each case is positive.
    pub fn positive(&self) -> Option<Vec<bool>> {
        match self {
            Self::Classes(classes) if classes.names.len() == 2 => {
                Some(classes.of.iter().map(|&class| class == 1).collect())
            }
            _ => None,
        }
    }

    /// The numbers, the positions of the classes, or each [`FollowUp::target`].
    pub fn targets(&self) -> Vec<f64> {
        match self {
            Self::Classes(classes) => classes.of.iter().map(|&class| class as f64).collect(),
            Self::Numbers(numbers) => numbers.clone(),
            Self::Survival(cases) => cases.iter().map(|case| case.target()).collect(),
        }
    }

    /// The score that knows nothing of a case. Every score has this form: the probability of the
    /// positive one of two classes, or that of each of several, or the number, or the log of a
    /// hazard ratio to the average training case.
    pub fn base_rate(&self) -> Vec<f64> {
        match self {
            Self::Classes(classes) => {
                let sizes = classes.sizes().into_iter().skip(usize::from(classes.names.len() == 2));
                sizes.map(|size| size as f64 / classes.of.len() as f64).collect()
            }
            Self::Numbers(numbers) => vec![Moments::of(numbers).mean],
            Self::Survival(_) => vec![0.0],
        }
    }

    /// As it would end the sentence "the outcome is".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Classes(classes) if classes.names.len() == 2 => "two classes",
            Self::Classes(classes) if classes.ordered => "several ordered classes",
            Self::Classes(_) => "several classes in no order",
            Self::Numbers(_) => "a number",
            Self::Survival(_) => "a time to an event",
        }
    }

    /// For a `method` that needs a time to an event.
    pub(super) fn follow_up(&self, method: &'static str) -> Result<&[FollowUp], Error> {
        let remedy = "give the `split` a time as its `outcome`, and a column as its `event`";
        if let Self::Survival(cases) = self { Ok(cases) } else { Err(self.wrong(method, remedy)) }
    }

    /// For a `method` that knows nothing of censoring.
    pub(super) fn refuse_survival(
        &self,
        method: &'static str,
        remedy: &'static str,
    ) -> Result<(), Error> {
        if let Self::Survival(_) = self { Err(self.wrong(method, remedy)) } else { Ok(()) }
    }

    pub(super) fn wrong(&self, method: &'static str, remedy: &'static str) -> Error {
        Error::WrongOutcome { method, kind: self.kind(), remedy }
    }
}

impl Classes {
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.names.len()];
        self.of.iter().for_each(|&class| sizes[class] += 1);
        sizes
    }

    /// The name and the size of the smallest class.
    pub(super) fn smallest(&self) -> (String, usize) {
        let smallest = self.names.iter().zip(self.sizes()).min_by_key(|&(_, size)| size);
        smallest.map(|(name, size)| (name.clone(), size)).unwrap_or_default()
    }
}
