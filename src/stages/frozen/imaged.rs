//! What the imaging stages of a frozen model gave for new cases, row by row of their sheet.

use std::collections::{BTreeMap, HashMap};

use super::Frozen;
use crate::cohort::Sheet;
use crate::table::{ID, Table};

pub struct Imaged {
    /// By stage and column.
    measured: HashMap<String, HashMap<String, Vec<f64>>>,
    pub(super) doubts: Vec<Vec<String>>,
    pub(super) notes: Vec<String>,
    /// The rows that get no score, each with the cause.
    pub failed: BTreeMap<usize, String>,
}

impl Imaged {
    pub fn new(rows: usize, model: &Frozen) -> Self {
        let mut measured = HashMap::<_, HashMap<_, _>>::new();
        for [stage, column] in model.measured() {
            measured.entry(stage.into()).or_default().insert(column.into(), vec![f64::NAN; rows]);
        }
        Self {
            measured,
            doubts: vec![Vec::new(); rows],
            notes: Vec::new(),
            failed: BTreeMap::new(),
        }
    }

    /// A case that the table lacks has failed, so that nothing is imputed for it.
    pub fn add_features(&mut self, sheet: &Sheet, stage: &str, table: Option<&Table>) {
        let Some(columns) = self.measured.get_mut(stage) else { return };
        let mut is_measured = vec![false; sheet.ids().len()];
        if let Some(table) = table.filter(|it| columns.keys().all(|name| it.column(name).is_some()))
        {
            let rows = rows(sheet, table);
            for (name, values) in columns {
                let found = table.numbers(name).unwrap_or_default();
                rows.iter().zip(found).for_each(|(&row, &value)| values[row] = value);
            }
            rows.into_iter().for_each(|row| is_measured[row] = true);
            self.notes.extend(table.notes().map(str::to_owned));
        }
        let lacking = (0..is_measured.len()).filter(|&row| !is_measured[row]);
        self.failed.extend(lacking.map(|row| (row, format!("`{stage}` gave no features"))));
    }

    pub fn add_doubts(&mut self, sheet: &Sheet, stage: &str, quality: Option<&Table>) {
        let Some(quality) = quality else { return };
        let doubts =
            rows(sheet, quality).into_iter().zip(quality.texts("doubts").unwrap_or_default());
        for (row, doubt) in doubts.filter(|(_, doubt)| !doubt.is_empty()) {
            self.doubts[row].push(format!("{stage}: {doubt}"));
        }
    }

    /// Of a feature that the model names.
    pub(super) fn values(&self, stage: &str, column: &str) -> &[f64] {
        &self.measured[stage][column]
    }
}

fn rows(sheet: &Sheet, table: &Table) -> Vec<usize> {
    sheet.rows(table.texts(ID).unwrap_or_default()).unwrap_or_default()
}
