//! `split`: the outcome, the cases that count, and the partition of each.

mod assign;
mod kind;
mod outcome;
mod survival;

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use kind::{OutcomeKind, RISK_GROUPS};
pub use survival::Event;

use self::assign::{Draws, Member, Splitting};
use super::Verb;
use crate::bounded::Probability;
use crate::cohort::{Rules, SheetColumn, is_missing, label};
use crate::engine::{StageId, State};
use crate::spelling;
use crate::stages::levels::levels;
use crate::stages::{CohortRun, Gives, Link, Reference, Work};
use crate::yaml::{Fault, Located};

const CASES: &str = "cases";
const FLOW: &str = "flow";
const LEFT_OUT: &str = "left_out";
/// The column that holds the outcome as [`OutcomeKind`] says.
pub const TARGET: &str = "target";
pub const PATIENT: &str = "patient";
pub const PARTITION: &str = "partition";
pub const TRAIN: &str = "train";
/// The partition that `fraction` holds out.
const TEST: &str = "test";
/// The partition of out-of-fold predictions.
pub const OUT_OF_FOLD: &str = "cv";

/// Names the outcome, and sets cases aside for testing. Without `column` or `fraction`, every case trains.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// A column of classes or numbers, or with `event` of times. A case with a blank in it does not count.
    outcome: Located<String>,
    /// For survival: a column that says whether each time ended in the event, or was censored.
    event: Option<Located<String>>,
    /// By default, words and any two values are `classes`, up to ten different whole numbers are
    /// `ordered`, and other numbers are a `number`.
    r#type: Option<outcome::Type>,
    /// Ordered classes, from the lowest.
    classes: Option<Located<Vec<String>>>,
    /// Of two classes, the one to predict, or the value of `event` that means the event, unless that
    /// is true, or 1 beside no other number above 0.
    positive: Option<Located<String>>,
    /// Rules that a case must pass to count in this split.
    #[serde(default)]
    include: Rules,
    /// A column, such as the site, each value of which is a partition.
    column: Option<Located<String>>,
    /// The values of `column` that train.
    train: Option<Located<Vec<String>>>,
    /// The share of the training patients that stays in training, drawn at random within each
    /// class, or among those with and without the event. The rest is the partition `test`.
    fraction: Option<Located<Probability>>,
    /// For a held-out value of `column`, the share of its patients that moves into training.
    #[serde(default)]
    borrow: IndexMap<String, Located<Probability>>,
}

/// A split, as it is known before anything runs.
#[derive(Clone)]
pub struct Partitions {
    pub stage: StageId,
    /// The name of the outcome's column.
    pub outcome: String,
    /// The columns of the user's that the outcome is, or was derived from.
    pub outcome_origins: BTreeSet<String>,
    pub kind: OutcomeKind,
    /// If the outcome is a time.
    pub event: Option<Event>,
    pub holds_out: bool,
}

impl Partitions {
    pub fn link(link: &Link, split: &Reference) -> Result<Self, Fault> {
        link.input(split, "a `split` stage", |gives| match gives {
            Gives::Split(split) => Some(split.clone()),
            _ => None,
        })
    }

    /// A row for each case that counts, with [`PATIENT`], [`TARGET`] and [`PARTITION`].
    pub fn state(&self, run: &CohortRun) -> State {
        run.output(self.stage, CASES)
    }
}

impl Verb for Split {
    fn version(&self) -> u32 {
        2
    }

    fn results(&self) -> &'static [&'static str] {
        &[CASES, FLOW, LEFT_OUT]
    }

    fn reads(&self) -> Vec<&Reference> {
        Vec::new()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let sheet = &link.cohort.sheet;
        let outcome = sheet.column(&self.outcome)?;
        let column = self.column.as_ref().map(|name| sheet.column(name)).transpose()?;
        let events = self.event.as_ref().map(|name| sheet.column(name)).transpose()?;
        let mut reasons = self.include.reasons(sheet)?;
        for needed in [Some(outcome), events, column].into_iter().flatten() {
            for (reason, _) in reasons.iter_mut().zip(needed.cells()).filter(|it| is_missing(it.1))
            {
                reason.get_or_insert_with(|| format!("`{}` is blank", needed.name));
            }
        }
        let (event, (kind, targets)) = match events {
            Some(events) => {
                let (event, targets) = self.follow_up(sheet, [outcome, events], &mut reasons)?;
                (Some(event), (OutcomeKind::Survival, targets))
            }
            None => (None, self.outcomes(sheet, outcome, &counting(&reasons))?),
        };
        let rows = counting(&reasons);
        let partitions = match (column, &self.train) {
            (Some(column), Some(train)) => self.by_column(column, train, &rows)?,
            (None, None) => vec![TRAIN.to_owned(); rows.len()],
            _ => return Err(link.place.fault("give `column` together with `train`, or neither")),
        };
        check_patients(link, &rows, &partitions)?;
        let draws = self.draws(&partitions)?;
        let split = Partitions {
            stage: link.id,
            outcome: outcome.name.clone(),
            outcome_origins: [outcome]
                .into_iter()
                .chain(events)
                .flat_map(|it| it.origins.clone())
                .collect(),
            kind,
            event,
            holds_out: draws.fraction.is_some() || partitions.iter().any(|it| it != TRAIN),
        };
        let mut members =
            Vec::from_iter(reasons.into_iter().map(|why| Err(why.unwrap_or_default())));
        for ((&row, target), partition) in rows.iter().zip(targets).zip(partitions) {
            members[row] =
                Ok(Member { patient: link.cohort.patient(row).into(), target, partition });
        }
        let work = Splitting::new(link, members, draws, split.kind.clone());
        Ok((Gives::Split(split), Work::Cohort(Box::new(work))))
    }
}

impl Split {
    /// The partition of each of `rows`.
    fn by_column(
        &self,
        column: &SheetColumn,
        train: &Located<Vec<String>>,
        rows: &[usize],
    ) -> Result<Vec<String>, Fault> {
        let mut partitions = levels(column.cells());
        let known = format!("`{}` has {}", column.name, spelling::list(partitions.values()));
        if train.is_empty() {
            return Err(train.fault("name the values that train").hint(known));
        }
        if let Some(value) = train.iter().find(|value| !partitions.contains_key(&label(value))) {
            let fault = train.fault(format!("no case has `{value}` in column `{}`", column.name));
            return Err(fault.hint(known));
        }
        let taken = [Some(TRAIN), Some(OUT_OF_FOLD), self.fraction.as_ref().map(|_| TEST)];
        for (level, partition) in &mut partitions {
            if train.iter().any(|value| label(value) == *level) {
                TRAIN.clone_into(partition);
            } else if taken.contains(&Some(level)) {
                let fault =
                    train.fault(format!("a held-out partition cannot be called `{partition}`"));
                return Err(fault.hint("list it under `train`, or rename it in the sheet"));
            }
        }
        Ok(rows.iter().map(|&row| partitions[&label(column.cell(row))].clone()).collect())
    }

    fn draws(&self, partitions: &[String]) -> Result<Draws, Fault> {
        let held_out = BTreeSet::from_iter(partitions.iter().filter(|it| *it != TRAIN));
        let borrow = self.borrow.iter().map(|(name, share)| {
            let partition =
                held_out.iter().find(|known| label(known) == label(name)).ok_or_else(|| {
                    let fault = share.fault(format!("no held-out partition is called `{name}`"));
                    fault.hint(spelling::hint(name, held_out.iter().map(|it| it.as_str())))
                })?;
            Ok(((*partition).clone(), share.get()))
        });
        let fraction = self.fraction.as_ref().map(|it| it.get()).filter(|&fraction| fraction < 1.0);
        Ok(Draws { fraction, borrow: borrow.collect::<Result<_, Fault>>()? })
    }
}

/// The rows that have no reason to be left out.
fn counting(reasons: &[Option<String>]) -> Vec<usize> {
    (0..reasons.len()).filter(|&row| reasons[row].is_none()).collect()
}

fn check_patients(link: &Link, rows: &[usize], partitions: &[String]) -> Result<(), Fault> {
    let (ids, mut first) = (link.cohort.sheet.ids(), HashMap::new());
    for (&row, partition) in rows.iter().zip(partitions) {
        let (other, its) = *first.entry(link.cohort.patient(row)).or_insert((row, partition));
        if its != partition {
            let fault = link.place.fault(format!(
                "cases `{}` and `{}` are of one patient, but would be in the partitions `{its}` and `{partition}`",
                ids[other], ids[row]
            ));
            return Err(fault.hint("leave one of them out, or give both the same value"));
        }
    }
    Ok(())
}
