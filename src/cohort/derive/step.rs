//! How one derived column follows from its inputs.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cohort::{Sheet, SheetColumn, cells, is_missing, key, label};
use crate::spelling::{self, counted};
use crate::yaml::{Fault, Located, Place};

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub inputs: Vec<String>,
    pub(super) operation: Operation,
    pub(super) blank: Option<String>,
    #[serde(skip)]
    pub(super) place: Place,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Operation {
    /// By the [`label`] of the old value.
    Map(BTreeMap<String, String>),
    /// With one value more than edges.
    Bins(Vec<Edge>, Vec<String>),
    Sum(f64),
    Ratio(f64),
}

/// The end of a bin: `<=5` keeps 5 in the bin, and `<5` leaves it to the next.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Edge {
    value: f64,
    closed: bool,
}

impl TryFrom<String> for Edge {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let closed = text.strip_prefix("<=").or_else(|| text.strip_prefix('≤'));
        let value =
            closed.or_else(|| text.strip_prefix('<')).and_then(|rest| rest.trim().parse().ok());
        match value.filter(|value: &f64| value.is_finite()) {
            Some(value) => Ok(Self { value, closed: closed.is_some() }),
            None => Err(format!(
                "`{text}` is no end of a bin: write `<=5` if the bin holds 5 itself, or `<5` if the next one does"
            )),
        }
    }
}

impl From<Edge> for String {
    fn from(Edge { value, closed }: Edge) -> Self {
        format!("{}{value}", if closed { "<=" } else { "<" })
    }
}

impl Operation {
    pub fn map(written: &IndexMap<String, Option<String>>) -> Result<Self, Fault> {
        let mut map = BTreeMap::new();
        for (old, new) in written {
            let new = new.clone().unwrap_or_default();
            if map.insert(label(old), new.clone()).is_some_and(|other| other != new) {
                return Err(Fault::new(format!("`{old}` is mapped twice, in two spellings")));
            }
        }
        Ok(Self::Map(map))
    }

    pub fn bins(
        edges: &[Edge],
        values: Option<&Located<Vec<Option<String>>>>,
    ) -> Result<Self, Fault> {
        if edges.is_empty() || !edges.is_sorted_by(|a, b| a < b) {
            return Err(Fault::new("`bins` needs ends that rise, such as `[<=5, <50]`"));
        }
        let bins = edges.len() + 1;
        let values = match values {
            None => (0..bins).map(|bin| bin.to_string()).collect(),
            Some(values) if values.len() == bins => {
                values.iter().map(|value| value.clone().unwrap_or_default()).collect()
            }
            Some(values) => {
                let fault = values.fault(format!(
                    "there are {bins} bins, but {}",
                    counted(values.len(), "value")
                ));
                return Err(fault.hint("the last bin holds all that lies above the last end"));
            }
        };
        Ok(Self::Bins(edges.to_vec(), values))
    }
}

impl Step {
    /// Adds the column to `sheet`.
    pub fn apply(&self, sheet: &mut Sheet) -> Result<(), Fault> {
        let input =
            |name: &String| sheet.column(&Located { value: name.clone(), place: self.place });
        let inputs: Vec<_> = self.inputs.iter().map(input).collect::<Result<_, _>>()?;
        let numbers = |column| sheet.numbers(column).map_err(|cause| self.place.fault(cause));
        let text = |value: f64| if value.is_finite() { value.to_string() } else { String::new() };
        let cells: Vec<String> = match &self.operation {
            Operation::Map(map) => self.mapped(sheet, inputs[0], map)?,
            Operation::Bins(edges, values) => {
                let bin = |value| {
                    edges.partition_point(|edge| {
                        value > edge.value || value == edge.value && !edge.closed
                    })
                };
                let cell = |value: f64| {
                    if value.is_nan() { String::new() } else { values[bin(value)].clone() }
                };
                numbers(inputs[0])?.into_iter().map(cell).collect()
            }
            Operation::Sum(scale) => {
                let terms: Vec<_> =
                    inputs.iter().copied().map(numbers).collect::<Result<_, _>>()?;
                let sum = |row| {
                    // In order of size, so that the order of the columns cannot move the last bit.
                    let mut values: Vec<f64> =
                        terms.iter().map(|term: &Vec<f64>| term[row]).collect();
                    values.sort_by(f64::total_cmp);
                    text(scale * values.iter().sum::<f64>())
                };
                (0..sheet.ids().len()).map(sum).collect()
            }
            // Scaled first, so that 7 in 100 is exactly 7%.
            Operation::Ratio(scale) => {
                let pairs = numbers(inputs[0])?.into_iter().zip(numbers(inputs[1])?);
                pairs.map(|(part, whole)| text(scale * part / whole)).collect()
            }
        };
        let blank = self.blank.as_deref().unwrap_or_default();
        let mut column = SheetColumn::new(
            &self.name,
            cells.iter().map(|cell| if cell.is_empty() { blank } else { cell }),
        );
        column.origins = inputs.iter().flat_map(|input| input.origins.iter().cloned()).collect();
        sheet.add(column);
        Ok(())
    }

    pub fn makes(&self, name: &str) -> bool {
        key(&self.name) == key(name)
    }

    /// A value that it may give which is not a number.
    pub fn text_value(&self) -> Option<&String> {
        let values: Vec<_> = match &self.operation {
            Operation::Map(map) => map.values().collect(),
            Operation::Bins(_, values) => values.iter().collect(),
            Operation::Sum(_) | Operation::Ratio(_) => Vec::new(),
        };
        values.into_iter().chain(&self.blank).find(|value| cells::number(value).is_none())
    }

    fn mapped(
        &self,
        sheet: &Sheet,
        from: &SheetColumn,
        map: &BTreeMap<String, String>,
    ) -> Result<Vec<String>, Fault> {
        let new = |cell: &str| {
            let by_value = || {
                let number = cells::number(cell)?;
                map.iter().find(|(old, _)| cells::number(old) == Some(number)).map(|(_, new)| new)
            };
            map.get(&label(cell))
                .or_else(by_value)
                .cloned()
                .or_else(|| is_missing(cell).then(String::new))
        };
        let cells: Vec<_> = from.cells().map(new).collect();
        let unmapped: Vec<_> = (0..cells.len()).filter(|&row| cells[row].is_none()).collect();
        let Some(place) = sheet.cells_at(from, &unmapped) else {
            return Ok(cells.into_iter().flatten().collect());
        };
        let values =
            spelling::list(IndexSet::<_>::from_iter(unmapped.iter().map(|&row| from.cell(row))));
        let fault = self.place.fault(format!("{place}, which is not mapped"));
        Err(fault.hint(format!("add {values} to the map, with `null` to leave such cases blank")))
    }
}
