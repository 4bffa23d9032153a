//! Replicates that are extracted: from a perturbed scan, or from other scans and masks.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{REPLICATES, Repeat, VERSION, keys};
use crate::engine::{Definition, Failure};
use crate::image::perturb::Limits;
use crate::stages::verbs::extract::{Extracting, Row};
use crate::stages::{CaseRun, CaseWork, CohortRun, Link, Outputs, Reference, Work};
use crate::store::Digest;
use crate::table::{ID, Table};
use crate::yaml::Fault;

pub enum Again {
    Perturbed { limits: Limits, times: usize, seed: u64 },
    Repeated(Vec<Repeat>),
}

/// A case's outputs are those of the original and then of each replicate, with one empty table in
/// place of a replicate that it lacks. A case that is not measured again has none.
pub struct Measuring {
    original: Extracting,
    from: crate::engine::StageId,
    again: Again,
    /// For each row of the sheet.
    included: Vec<bool>,
    gathering: Arc<Definition>,
}

/// Each with its number.
#[derive(Serialize, Deserialize)]
struct Measurements(Vec<(usize, Row)>);

impl Measuring {
    pub fn link(
        link: &Link,
        from: &Reference,
        again: Again,
        included: Vec<bool>,
    ) -> Result<Self, Fault> {
        let original = match &link.earlier[link.inputs[0].0].work {
            Work::Cases(work) => work.extracting().cloned(),
            _ => None,
        };
        let original = original.ok_or_else(|| {
            let fault = from.0.fault(format!(
                "`{}` is no `extract` stage, so it cannot be measured again",
                from.0
            ));
            fault.hint("name the `extract` stage, or give the other measurements as `files`")
        })?;
        let original = original.versioned(link.verb, link.version);
        let gathering = link.define(REPLICATES, json!(original.gathering));
        Ok(Self { original, from: link.inputs[0], again, included, gathering })
    }

    fn measurements(&self, id: &str, mut outputs: &[Arc<Table>]) -> Result<Measurements, Failure> {
        let (mut rows, mut number) = (Vec::new(), 0);
        while let [first, rest @ ..] = outputs {
            outputs = match first.columns().len() {
                0 => rest,
                _ => {
                    let (own, rest) = outputs.split_at(self.original.tasks());
                    rows.push((number, self.original.row(id, own)?));
                    rest
                }
            };
            number += 1;
        }
        Ok(Measurements(rows))
    }

    fn arrange(&self, ids: &[String], cases: Vec<Measurements>) -> Result<Table, Failure> {
        let (mut places, mut rows, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for (id, Measurements(own)) in ids.iter().zip(cases) {
            notes.extend(new_notes(&own));
            for (number, row) in own {
                places.push((id.as_str(), number));
                rows.push(row);
            }
        }
        let named = places.iter().map(|&(id, number)| match number {
            0 => id.to_owned(),
            _ => format!("{id}, replicate {number}"),
        });
        self.original.check_voxel_order(&Vec::from_iter(named), &rows)?;
        Ok(self.original.with_features(keys(places.into_iter()), &rows).with_notes(notes))
    }
}

/// Those that the original lacks, each once.
fn new_notes(measurements: &[(usize, Row)]) -> Vec<String> {
    let mut numbers = IndexMap::<_, Vec<_>>::new();
    for (number, row) in measurements {
        row.notes.iter().for_each(|note| numbers.entry(note).or_default().push(number.to_string()));
    }
    let new = numbers.into_iter().filter(|(_, numbers)| numbers[0] != "0");
    new.map(|(note, numbers)| format!("{note} (replicate {})", numbers.join(", "))).collect()
}

impl CaseWork for Measuring {
    fn run(&self, case: &mut CaseRun) {
        let row = case.outcome.row;
        let lacks = |repeats: &[Repeat]| !repeats.iter().any(|repeat| repeat.has(row));
        if !self.included[row] || matches!(&self.again, Again::Repeated(repeats) if lacks(repeats))
        {
            return;
        }
        case.give_as_in(self.from);
        match &self.again {
            &Again::Perturbed { limits, times, seed } => {
                for number in 1..=times {
                    let mut digest = Digest::of("perturbation");
                    digest.number(seed).number(number as u64).text(&case.outcome.id);
                    let drawn = limits.draw(digest.seed());
                    let key = digest.text(&json!([VERSION, drawn]).to_string()).finish();
                    case.as_replicate(number, |case| self.original.run_perturbed(case, drawn, key));
                }
            }
            Again::Repeated(repeats) => {
                for (repeat, number) in repeats.iter().zip(1..) {
                    match repeat.has(row) {
                        true => case.as_replicate(number, |case| case.repeat(repeat)),
                        false => _ = case.give(case.engine.hold(Table::default())),
                    }
                }
            }
        }
    }

    fn gather(&self, run: &CohortRun) -> Outputs {
        let digest = |id: &str, outputs: &[Arc<Table>]| self.measurements(id, outputs);
        run.gather(REPLICATES, &self.gathering, digest, |ids, cases| {
            self.arrange(ids.texts(ID)?, cases)
        })
    }

    fn settled(&self) -> serde_json::Value {
        match &self.again {
            Again::Perturbed { limits, times, .. } => json!({"perturb": limits, "times": times}),
            Again::Repeated(_) => serde_json::Value::Null,
        }
    }

    fn repeats(&self) -> Vec<(&Repeat, &[bool])> {
        let Again::Repeated(repeats) = &self.again else { return Vec::new() };
        repeats.iter().map(|repeat| (repeat, &self.included[..])).collect()
    }
}
