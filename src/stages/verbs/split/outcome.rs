//! What kind of outcome a column of the sheet holds.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{OutcomeKind, Split};
use crate::cohort::{Sheet, SheetColumn, label};
use crate::spelling;
use crate::stages::levels::{levels, number, sort_levels};
use crate::table::Column;
use crate::yaml::Fault;

/// Whole numbers with at most this many values are taken for ordered classes.
const MOST_GRADES: usize = 10;
const MOST_CLASSES: usize = 50;

/// As users name it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// Classes in no order.
    Classes,
    /// Classes that are a ranking.
    Ordered,
    Number,
    /// A time to an event, which `event` implies.
    Survival,
}

impl Split {
    /// The kind of outcome, judged by the `rows` that count, and the target of each of them.
    pub(super) fn outcomes(
        &self,
        sheet: &Sheet,
        column: &SheetColumn,
        rows: &[usize],
    ) -> Result<(OutcomeKind, Vec<f64>), Fault> {
        if self.r#type == Some(Type::Survival) {
            let fault = self.outcome.fault("a survival outcome needs two columns");
            return Err(fault.hint(
                "name the time with `outcome`, and whether it ended in the event with `event`",
            ));
        }
        let mut levels = levels(rows.iter().map(|&row| column.cell(row)));
        if levels.len() < 2 {
            let found = match levels.values().next() {
                Some(only) => format!("is `{only}` in every case that counts"),
                None => "is blank in every case that counts".to_owned(),
            };
            return Err(self
                .outcome
                .fault(format!("nothing can be predicted: `{}` {found}", column.name)));
        }
        let chosen = self.r#type.or(self.classes.as_ref().map(|_| Type::Ordered));
        let kind = chosen.map_or_else(|| self.usual_type(sheet, column, rows, &levels), Ok)?;
        if let Some(positive) =
            self.positive.as_ref().filter(|_| kind == Type::Number || levels.len() > 2)
        {
            let cause = format!(
                "`positive` needs two classes, but `{}` has {}",
                column.name,
                spelling::list(levels.values())
            );
            return Err(positive.fault(cause).hint("`derive` under `cohort` can merge classes"));
        }
        if kind == Type::Number {
            let numbers = self.numbers(sheet, column, rows, "a number")?;
            return Ok((OutcomeKind::Number, rows.iter().map(|&row| numbers[row]).collect()));
        }
        self.sort(&mut levels, &column.name, kind)?;
        let target =
            |&row: &usize| levels.get_index_of(&label(column.cell(row))).unwrap_or(0) as f64;
        let ordered = kind == Type::Ordered && levels.len() > 2;
        let names = levels.values().cloned().collect();
        Ok((OutcomeKind::Classes { names, ordered }, rows.iter().map(target).collect()))
    }

    /// The whole column, which must be finite in the `rows` that count.
    pub(super) fn numbers(
        &self,
        sheet: &Sheet,
        column: &SheetColumn,
        rows: &[usize],
        kind: &str,
    ) -> Result<Vec<f64>, Fault> {
        let numbers = match sheet.typed(column).map_err(|cause| self.outcome.fault(cause))? {
            (Column::Number(numbers), _) => numbers,
            (_, place) => {
                let cause = format!("the outcome is {kind}, but {}", place.unwrap_or_default());
                return Err(self.outcome.fault(cause));
            }
        };
        if let Some(&row) = rows.iter().find(|&&row| !numbers[row].is_finite()) {
            return Err(self
                .outcome
                .fault(format!("{} has an infinite outcome", sheet.place(row))));
        }
        Ok(numbers)
    }

    fn usual_type(
        &self,
        sheet: &Sheet,
        column: &SheetColumn,
        rows: &[usize],
        levels: &IndexMap<String, String>,
    ) -> Result<Type, Fault> {
        let numbers = levels.keys().filter(|level| is_number(level)).count();
        let are_grades =
            levels.len() <= MOST_GRADES && levels.keys().all(|it| it.parse::<i64>().is_ok());
        let word = rows.iter().find(|&&row| !is_number(column.cell(row)));
        match word {
            _ if levels.len() == 2 || numbers == 0 => Ok(Type::Classes),
            None if are_grades => Ok(Type::Ordered),
            None => Ok(Type::Number),
            Some(&row) => {
                let (place, cell) = (sheet.place(row), column.cell(row));
                let cause = format!("`{}` holds numbers, but {place} has `{cell}`", column.name);
                let hint = "mend or empty that cell, or write `type: classes` if it is a class";
                Err(self.outcome.fault(cause).hint(hint))
            }
        }
    }

    /// Puts the classes in their order, which never depends on that of the rows.
    fn sort(
        &self,
        levels: &mut IndexMap<String, String>,
        name: &str,
        kind: Type,
    ) -> Result<(), Fault> {
        sort_levels(levels);
        let listed = spelling::list(levels.values());
        if levels.len() > MOST_CLASSES {
            let cause =
                format!("an outcome has at most {MOST_CLASSES} classes, but `{name}` has {listed}");
            return Err(self.outcome.fault(cause));
        }
        if let Some(classes) = &self.classes {
            let order = Vec::from_iter(classes.iter().map(|class| label(class)));
            if order.len() != levels.len() || !levels.keys().all(|level| order.contains(level)) {
                return Err(
                    classes.fault(format!("list each class of `{name}` once: it has {listed}"))
                );
            }
            levels.sort_by_cached_key(|level, _| order.iter().position(|class| class == level));
        } else if kind == Type::Ordered
            && levels.len() > 2
            && !levels.keys().all(|it| is_number(it))
        {
            let fault = self.outcome.fault(format!("in which order are {listed}?"));
            return Err(fault.hint("list them under `classes`, from the lowest"));
        }
        let positive = match &self.positive {
            Some(class) => levels.get_index_of(&label(class)).ok_or_else(|| {
                class.fault(format!("`{name}` has no class `{class}`: it has {listed}"))
            })?,
            None if levels.len() > 2 || self.classes.is_some() => return Ok(()),
            None => usual_positive(levels).ok_or_else(|| {
                let fault =
                    self.outcome.fault(format!("which of {listed} is the class to predict?"));
                fault.hint("name it with `positive`")
            })?,
        };
        levels.move_index(positive, 1);
        Ok(())
    }
}

/// Beside a 2, a 1 is as often the healthy class.
pub(super) fn usual_positive(levels: &IndexMap<String, String>) -> Option<usize> {
    let has_negative =
        levels.keys().any(|class| class != "true" && number(class).is_none_or(|it| it <= 0.0));
    levels.keys().position(|class| class == "1" || class == "true").filter(|_| has_negative)
}

fn is_number(cell: &str) -> bool {
    number(cell).is_some()
}
