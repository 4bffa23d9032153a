//! Where a predictor comes from, and its values for new cases.

use serde::{Deserialize, Serialize};

use super::Imaged;
use crate::cohort::{Sheet, SheetColumn, Step};
use crate::yaml::{Fault, Located, Place};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lineage {
    /// A column of an `extract` stage.
    Measured {
        stage: String,
        column: String,
    },
    /// A column of the sheet, or a field of the header.
    Given(String),
    /// A column of a `file` whose name something else has too, and what a new sheet must call it.
    Renamed {
        column: String,
        given: String,
    },
    Derived {
        step: Step,
        inputs: Vec<Lineage>,
    },
}

impl Lineage {
    /// That of a column which one of `steps` may have made. `otherwise` knows all others.
    pub fn through(steps: &[Step], name: &str, otherwise: &dyn Fn(&str) -> Self) -> Self {
        let Some(step) = steps.iter().find(|step| step.makes(name)) else { return otherwise(name) };
        let inputs = step.inputs.iter().map(|input| Self::through(steps, input, otherwise));
        Self::Derived { step: step.clone(), inputs: inputs.collect() }
    }

    /// That of a column of the cohort's sheet, whose `steps` derive some.
    pub fn in_cohort(steps: &[Step], name: &str) -> Self {
        Self::through(steps, name, &|name| Self::Given(name.to_owned()))
    }

    /// What is measured or given, of all that it rests on.
    pub(super) fn roots(&self) -> Vec<&Self> {
        match self {
            Self::Derived { inputs, .. } => inputs.iter().flat_map(Self::roots).collect(),
            root => vec![root],
        }
    }

    pub(super) fn column(&self, sheet: &Sheet, imaged: &Imaged) -> Result<SheetColumn, Fault> {
        let named = |name: &str| Located { value: name.to_owned(), place: Place::default() };
        match self {
            Self::Given(name) => sheet.column(&named(name)).cloned(),
            Self::Renamed { column, given } => {
                let mut found = sheet.column(&named(given))?.clone();
                found.name.clone_from(column);
                Ok(found)
            }
            Self::Measured { stage, column } => Ok(SheetColumn::new(
                column,
                imaged.values(stage, column).iter().map(f64::to_string),
            )),
            Self::Derived { step, inputs } => {
                let mut own = sheet.emptied();
                for input in inputs {
                    own.add(input.column(sheet, imaged)?);
                }
                // The derivation is sealed, so a hint at changing it would not help.
                step.apply(&mut own)
                    .map_err(|fault| fault.hint("correct that cell, or leave it blank"))?;
                own.column(&named(&step.name)).cloned()
            }
        }
    }
}
