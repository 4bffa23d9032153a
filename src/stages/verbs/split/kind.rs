//! How each kind of outcome is held in a table, fitted on and shown.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::learn::{Classes, Outcome};
use crate::stats::FollowUp;
use crate::table::{Column, Table};

pub const RISK_GROUPS: [&str; 2] = ["low", "high"];
/// The column that says whether a time ended in the event.
const EVENT: &str = "event";

/// Tables hold an outcome as its target: the number, the position of the class, or the time,
/// which is negative if it is censored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutcomeKind {
    /// Of two, the second is the positive one.
    Classes {
        names: Arc<[String]>,
        ordered: bool,
    },
    Number,
    Survival,
}

impl OutcomeKind {
    pub fn outcome(&self, targets: &[f64]) -> Outcome {
        match self {
            Self::Classes { names, ordered } => Outcome::Classes(Classes {
                of: targets.iter().map(|&target| target as usize).collect(),
                names: names.clone(),
                ordered: *ordered,
            }),
            Self::Number => Outcome::Numbers(targets.to_vec()),
            Self::Survival => {
                Outcome::Survival(targets.iter().copied().map(FollowUp::of_target).collect())
            }
        }
    }

    /// Empty for a number or a time.
    pub fn classes(&self) -> &[String] {
        match self {
            Self::Classes { names, .. } => names,
            Self::Number | Self::Survival => &[],
        }
    }

    /// Adds the column `outcome`, and for a time [`EVENT`].
    pub fn with_outcomes(&self, table: Table, targets: &[f64]) -> Table {
        let Outcome::Survival(cases) = self.outcome(targets) else {
            return table.with("outcome", self.column(targets));
        };
        table
            .with_values("outcome", cases.iter().map(|case| case.time))
            .with_values(EVENT, cases.iter().map(|case| Some(i32::from(case.event))))
    }

    /// What was predicted: of a time, the risk group.
    pub fn called(&self, called: &[f64]) -> Column {
        match self {
            Self::Survival => called.iter().map(|&group| RISK_GROUPS[group as usize]).collect(),
            _ => self.column(called),
        }
    }

    /// Classes and numbers as the user writes them, and as numbers if they are.
    fn column(&self, targets: &[f64]) -> Column {
        let (classes, targets) = (self.classes(), targets.iter());
        match classes.iter().map(|class| class.parse().ok()).collect::<Option<Vec<i32>>>() {
            _ if classes.is_empty() => targets.copied().collect(),
            Some(numbers) => targets.map(|&target| Some(numbers[target as usize])).collect(),
            None => targets.map(|&target| classes[target as usize].as_str()).collect(),
        }
    }
}
