//! Runs the tasks of a case, and puts the names on their values.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;

use super::FEATURES;
use super::share::Share;
use crate::engine::{Definition, Failure};
use crate::stages::imaging::extraction::{self, Extraction};
use crate::stages::imaging::job::{Job, OrderMatters};
use crate::stages::{CaseRun, CaseWork, CohortRun, Link, Outputs};
use crate::table::{ID, Table};

#[derive(Clone)]
pub struct Extracting {
    pub(super) extractions: Vec<Arc<Extraction>>,
    pub(super) shares: Vec<Share>,
    /// On the stage as a whole.
    notes: Vec<String>,
    /// Each column's name, its task, and its row in that task's output. The shares come last.
    columns: Vec<(String, usize, usize)>,
    pub gathering: Arc<Definition>,
}

/// One case's row of the table.
#[derive(Serialize, Deserialize)]
pub struct Row {
    #[serde(serialize_with = "write_bits", deserialize_with = "read_bits")]
    values: Vec<f64>,
    voxel_order: String,
    pub notes: Vec<String>,
}

/// JSON has no NaN or infinity, and its digits are slow to read.
fn write_bits<S: Serializer>(values: &[f64], out: S) -> Result<S::Ok, S::Error> {
    let bytes = Vec::from_iter(values.iter().map(|value| value.to_le_bytes()));
    out.serialize_str(&BASE64_STANDARD.encode(bytes.as_flattened()))
}

fn read_bits<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<f64>, D::Error> {
    let bytes =
        BASE64_STANDARD.decode(<&str>::deserialize(text)?).map_err(serde::de::Error::custom)?;
    Ok(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
}

impl Extracting {
    pub fn new(
        link: &Link,
        extractions: Vec<Arc<Extraction>>,
        shares: Vec<Share>,
        notes: Vec<String>,
    ) -> Self {
        let features = |job: &Job| job.columns().into_iter().map(|(_, name)| name).collect();
        let tasks = extractions.iter().map(|each| (&each.pick.names, features(&each.job)));
        let tasks: Vec<_> = tasks
            .chain(shares.iter().map(|share| (&share.within.names, share.columns())))
            .collect();
        let mut by_region: IndexMap<&str, Vec<_>> = IndexMap::new();
        for (index, (regions, features)) in tasks.iter().enumerate() {
            for (place, region) in regions.iter().enumerate() {
                let rows = features.iter().zip(place * features.len()..);
                let columns =
                    rows.map(|(feature, row)| (format!("{region}_{feature}"), index, row));
                by_region.entry(region).or_default().extend(columns);
            }
        }
        let columns: Vec<_> = by_region.into_values().flatten().collect();
        let jobs =
            Vec::from_iter(extractions.iter().map(|each| json!([each.pick.names, each.job])));
        let others = Vec::from_iter(shares.iter().map(|each| [&each.within.names, &each.of.names]));
        let gathering = link.define(FEATURES, json!([jobs, others, notes]));
        Self { extractions, shares, notes, columns, gathering }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, ..)| name.as_str())
    }

    /// With a value for each of `rows`.
    pub fn with_features(&self, table: Table, rows: &[Row]) -> Table {
        self.names().enumerate().fold(table, |table, (index, name)| {
            table.with_values(name, rows.iter().map(|row| row.values[index]))
        })
    }

    pub fn row(&self, id: &str, outputs: &[Arc<Table>]) -> Result<Row, Failure> {
        let values: Vec<_> =
            outputs.iter().map(|output| output.numbers("value")).collect::<Result<_, _>>()?;
        let mut images_of_note: IndexMap<_, Vec<_>> = IndexMap::new();
        for (extraction, output) in self.extractions.iter().zip(outputs) {
            for (region, notes) in extraction.pick.names.iter().zip(extraction::notes(output)?) {
                for note in notes {
                    images_of_note
                        .entry((region, note))
                        .or_default()
                        .push(extraction.job.filter.name());
                }
            }
        }
        let notes = images_of_note.into_iter().map(|((region, note), images)| {
            format!(
                "case `{id}`, region `{region}`, image {}: {note}",
                crate::spelling::list(images)
            )
        });
        Ok(Row {
            values: self
                .columns
                .iter()
                .map(|&(_, extraction, row)| values[extraction][row])
                .collect(),
            voxel_order: match self.extractions.is_empty() {
                true => String::new(),
                false => outputs[0].attribute(extraction::VOXEL_ORDER)?.to_owned(),
            },
            notes: notes.collect(),
        })
    }

    /// Across mixed files, one column would hold different measurements.
    pub fn check_voxel_order(&self, ids: &[String], rows: &[Row]) -> Result<(), Failure> {
        let jobs = self.extractions.iter().map(|extraction| &extraction.job);
        let Some(matters) = OrderMatters::to(jobs) else { return Ok(()) };
        let compared = |row: &Row| matters.part_of(&row.voxel_order);
        let Some(other) = rows.iter().position(|row| compared(row) != compared(&rows[0])) else {
            return Ok(());
        };
        Err(Failure::new(format!(
            "the voxels of case `{}` are stored in the order {}, and those of case `{}` in the order {}, \
             so their {} do not measure the same thing: add a stage `upright: {{prepare: {{orientation: LPS}}}}`, \
             and read the scan through it with `from: upright`",
            ids[0], rows[0].voxel_order, ids[other], rows[other].voxel_order, matters.features,
        )))
    }
}

impl CaseWork for Extracting {
    fn settled(&self) -> serde_json::Value {
        let distinct = |of: &dyn Fn(&Extraction) -> Vec<serde_json::Value>| {
            let all = self.extractions.iter().flat_map(|each| of(each));
            Vec::from_iter(indexmap::IndexSet::<_>::from_iter(all))
        };
        let picks = self
            .extractions
            .iter()
            .map(|each| &each.pick)
            .chain(self.shares.iter().map(|each| &each.within));
        let first = self.extractions.first();
        json!({
            "regions": indexmap::IndexSet::<_>::from_iter(picks.flat_map(|pick| &pick.names)),
            "images": distinct(&|each| vec![json!(each.job.filter.name())]),
            "families": distinct(&|each| each.job.settings.families.iter().map(|it| json!(it)).collect()),
            "binning": distinct(&|each| vec![json!(each.job.settings.binning)]),
            "resegment": first.map(|each| each.job.settings.resegment).filter(|it| *it != Default::default()),
            "preparation": first.map(|each| each.prepare.parameters()["steps"].take()),
            "columns": self.columns.len(),
        })
    }

    fn run(&self, case: &mut CaseRun) {
        self.extractions.iter().for_each(|extraction| extraction::request(case, extraction, None));
        self.shares.iter().for_each(|share| share.run(case, None));
    }

    fn extracting(&self) -> Option<&Self> {
        Some(self)
    }

    fn gather(&self, run: &CohortRun) -> Outputs {
        let arrange = |table: Table, rows: Vec<Row>| {
            self.check_voxel_order(table.texts(ID)?, &rows)?;
            Ok(self.with_features(table, &rows).with_notes(
                self.notes.iter().cloned().chain(rows.into_iter().flat_map(|row| row.notes)),
            ))
        };
        run.gather(FEATURES, &self.gathering, |id, outputs| self.row(id, outputs), arrange)
    }
}
