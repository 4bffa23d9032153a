//! An outcome of two columns: a time, and whether it ended in the event.

use super::outcome::{Type, usual_positive};
use super::{Split, counting};
use crate::cohort::{Sheet, SheetColumn, is_missing, label};
use crate::spelling;
use crate::stages::levels::sorted_levels;
use crate::stats::FollowUp;
use crate::yaml::{Fault, Located};

/// In a column with such a word in its name, 1 is as often the case without the event.
const REVERSED: [&str; 7] = ["cens", "cnsr", "alive", "living", "survived", "surviving", "free"];

/// Where the sheet says that a time ended in the event.
#[derive(Clone)]
pub struct Event {
    pub column: SheetColumn,
    /// The value that means the event, as it is shown.
    pub value: String,
}

impl Event {
    /// None, if the cell is blank.
    pub fn of(&self, row: usize) -> Option<bool> {
        let cell = self.column.cell(row);
        (!is_missing(cell)).then(|| label(cell) == label(&self.value))
    }
}

impl Split {
    /// The target of each row that counts. One that was never followed gets a reason not to.
    pub(super) fn follow_up(
        &self,
        sheet: &Sheet,
        [times, events]: [&SheetColumn; 2],
        reasons: &mut [Option<String>],
    ) -> Result<(Event, Vec<f64>), Fault> {
        let written = self.event.as_ref().unwrap_or(&self.outcome);
        if self.classes.is_some() || self.r#type.is_some_and(|kind| kind != Type::Survival) {
            return Err(
                written.fault("with `event`, the outcome is a time: remove `type` and `classes`")
            );
        }
        if times.name == events.name {
            return Err(written.fault("`outcome` names the time, and `event` another column"));
        }
        let rows = counting(reasons);
        let event =
            Event { value: self.event_value(events, written, &rows)?, column: events.clone() };
        let (numbers, mut targets) = (self.numbers(sheet, times, &rows, "a time")?, Vec::new());
        for row in rows {
            let case = FollowUp { time: numbers[row].abs(), event: event.of(row) == Some(true) };
            if numbers[row] < 0.0 {
                let cause =
                    format!("{} has the negative time `{}`", sheet.place(row), times.cell(row));
                return Err(self.outcome.fault(cause).hint("mend or empty that cell"));
            } else if case.time == 0.0 && !case.event {
                reasons[row] = Some(format!("`{}` is 0, and without the event", times.name));
            } else {
                targets.push(case.target());
            }
        }
        Ok((event, targets))
    }

    fn event_value(
        &self,
        column: &SheetColumn,
        written: &Located<String>,
        rows: &[usize],
    ) -> Result<String, Fault> {
        let mut levels = sorted_levels(rows.iter().map(|&row| column.cell(row)));
        let (name, listed) = (&column.name, spelling::list(levels.values()));
        if levels.is_empty() {
            return Err(
                written.fault("nothing can be predicted: no case has both a time and an `event`")
            );
        }
        if levels.len() > 2 {
            let fault =
                written.fault(format!("`event` takes two values, but `{name}` has {listed}"));
            return Err(fault
                .hint("`outcome` names the time, and `derive` under `cohort` can merge values"));
        }
        if let Some(value) = &self.positive {
            let absent = || {
                value.fault(format!(
                    "no case that counts has `{value}` in `{name}`: it has {listed}"
                ))
            };
            return levels.swap_remove(&label(value)).ok_or_else(absent);
        }
        let is_reversed = REVERSED.iter().any(|word| name.to_lowercase().contains(word));
        // A cohort in which every case had the event has no value to set the 1 against.
        let usual = if levels.keys().eq(["1"]) || levels.keys().eq(["true"]) {
            Some(0)
        } else {
            usual_positive(&levels)
        };
        usual.filter(|_| !is_reversed).map(|at| levels[at].clone()).ok_or_else(|| {
            let fault =
                written.fault(format!("`{name}` has {listed}: which value means the event?"));
            fault.hint("name it with `positive`")
        })
    }
}
