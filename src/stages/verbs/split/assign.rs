//! Draws the partitions among the cases that count, and tells who left and why.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use super::{CASES, FLOW, LEFT_OUT, OutcomeKind, PARTITION, PATIENT, TARGET, TEST, TRAIN};
use crate::engine::{Definition, Failure};
use crate::learn;
use crate::spelling::{self, counted};
use crate::stages::{CohortRun, CohortWork, Link, Outputs};
use crate::table::{ID, Table, tabulate, whole};

pub struct Member {
    pub patient: String,
    pub target: f64,
    /// Before any draw.
    pub partition: String,
}

#[derive(Serialize)]
pub struct Draws {
    pub fraction: Option<f64>,
    pub borrow: BTreeMap<String, f64>,
}

pub struct Splitting {
    /// For each row of the sheet: the case, or why it does not count.
    members: Vec<Result<Member, String>>,
    not_in_cohort: Vec<(Arc<str>, String)>,
    draws: Draws,
    seed: u64,
    kind: OutcomeKind,
    assigning: Arc<Definition>,
    counting: Arc<Definition>,
    listing: Arc<Definition>,
}

impl Splitting {
    pub fn new(
        link: &Link,
        members: Vec<Result<Member, String>>,
        draws: Draws,
        kind: OutcomeKind,
    ) -> Self {
        let seed = (draws.fraction.is_some() || !draws.borrow.is_empty()).then_some(link.seed);
        let parameters = json!({"outcome": kind, "fraction": draws.fraction, "borrow": draws.borrow, "seed": seed});
        Self {
            members,
            not_in_cohort: link.cohort.left_out().to_vec(),
            draws,
            seed: link.seed,
            kind,
            assigning: link.define(CASES, parameters),
            counting: link.define(FLOW, json!({})),
            listing: link.define(LEFT_OUT, json!({})),
        }
    }
}

impl CohortWork for Splitting {
    fn run(&self, run: &CohortRun) -> Outputs {
        let mut left =
            Vec::from_iter(self.not_in_cohort.iter().map(|(id, why)| (&**id, why.as_str())));
        let (mut counting, mut failed) = (Vec::new(), Vec::new());
        for case in run.cases {
            match &self.members[case.row] {
                Err(why) => left.push((&case.id, why)),
                Ok(_) if run.is_excluded(case) => failed.push((&*case.id, "a stage failed")),
                Ok(member) => counting.push((&*case.id, member)),
            }
        }
        left.extend(failed);
        let sheet = run.hold(before_draws(&counting));
        let left_out = run.hold(tabulate!(left, it => {ID: it.0, "reason": it.1}));
        let task = run.task(&self.assigning).reads("outcomes", sheet);
        let cases = run.engine.resolve(task, || self.assign(&*run.engine.read(sheet)?));
        let task = run.task(&self.counting).reads(CASES, cases).reads(LEFT_OUT, left_out);
        let flow = run.engine.view(task, || flow(&*run.engine.read(cases)?, &left));
        let task = run.task(&self.listing).reads(LEFT_OUT, left_out);
        let left_out = run.engine.view(task, || Ok((*run.engine.read(left_out)?).clone()));
        Outputs::from([(CASES, cases), (FLOW, flow), (LEFT_OUT, left_out)])
    }

    fn preview(&self, ids: &[Arc<str>]) -> Option<Result<Table, Failure>> {
        let members = ids.iter().zip(&self.members);
        let counting =
            Vec::from_iter(members.filter_map(|(id, it)| Some((&**id, it.as_ref().ok()?))));
        Some(Failure::catch(|| self.assign(&before_draws(&counting))))
    }
}

fn before_draws(counting: &[(&str, &Member)]) -> Table {
    tabulate!(counting, it => {
        ID: it.0, PATIENT: &*it.1.patient, TARGET: it.1.target, PARTITION: &*it.1.partition,
    })
}

impl Splitting {
    fn assign(&self, sheet: &Table) -> Result<Table, Failure> {
        let (patients, targets) = (sheet.texts(PATIENT)?, sheet.numbers(TARGET)?);
        let (before, outcome) = (sheet.texts(PARTITION)?, self.kind.outcome(targets));
        let mut after: Vec<&str> = before.iter().map(String::as_str).collect();
        let kept = self.draws.fraction.map(|share| (TRAIN, share, TEST));
        let borrowed = self.draws.borrow.iter().map(|(name, &share)| (&**name, share, &**name));
        for (partition, training, rest) in kept.into_iter().chain(borrowed) {
            let rows = Vec::from_iter((0..before.len()).filter(|&row| before[row] == partition));
            let patients = Vec::from_iter(rows.iter().map(|&row| patients[row].clone()));
            let held_out = learn::hold_out(&patients, &outcome.take(&rows), training, self.seed);
            rows.iter()
                .zip(held_out)
                .for_each(|(&row, out)| after[row] = if out { rest } else { TRAIN });
        }
        let cases = Table::default()
            .with_values(ID, sheet.texts(ID)?.iter().cloned())
            .with_values(PATIENT, patients.iter().cloned());
        Ok(self
            .kind
            .with_outcomes(cases, targets)
            .with_values(TARGET, targets.iter().copied())
            .with_values(PARTITION, after))
    }
}

/// From all cases of the sheet, through each reason to leave, to the partitions.
fn flow(cases: &Table, left: &[(&str, &str)]) -> Result<Table, Failure> {
    let mut ids_of = IndexMap::<&str, Vec<&str>>::new();
    left.iter().for_each(|(id, why)| ids_of.entry(why).or_default().push(id));
    let mut sizes = BTreeMap::<_, usize>::new();
    for partition in cases.texts(PARTITION)? {
        *sizes.entry((partition != TRAIN, partition.as_str())).or_default() += 1;
    }
    let mut steps = vec![("sheet", "", cases.rows() + left.len())];
    steps.extend(ids_of.iter().map(|(&why, ids)| ("left out", why, ids.len())));
    steps.extend(sizes.into_iter().map(|((_, name), size)| (PARTITION, name, size)));
    let notes = ids_of.iter().map(|(why, ids)| {
        format!("left out {} because {why}: {}", counted(ids.len(), "case"), spelling::list(ids))
    });
    Ok(tabulate!(steps, it => {"step": it.0, "detail": it.1, CASES: whole(it.2)}).with_notes(notes))
}
