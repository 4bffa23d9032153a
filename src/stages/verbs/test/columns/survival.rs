//! Whether one column bears on a time to an event.

use super::hypotheses::Finding;
use crate::learn::Slope;
use crate::stages::levels::sorted_levels;
use crate::stats::{self, Estimate, FollowUp};
use crate::table::{Column, Table};

/// The time that the log-rank test takes grows with the cube of the groups.
const MOST_LEVELS: usize = 50;

/// A Cox regression on a number, or the log-rank test of categories, without their missing values.
pub(super) fn hazard(cases: &Table, name: &str, [time, event]: &[String; 2]) -> Option<Finding> {
    let (column, times, events) =
        (cases.column(name)?, cases.numbers(time).ok()?, cases.wholes(event).ok()?);
    let ratio = |slope: &Slope| ("hazard_ratio", slope.estimate.exp());
    let measured = |value: &dyn Fn(usize) -> f64| -> (Vec<f64>, Vec<FollowUp>) {
        let case = |row: usize| FollowUp { time: times[row], event: events[row] == Some(1) };
        (0..cases.rows()).map(|row| (value(row), case(row))).filter(|it| it.0.is_finite()).unzip()
    };
    let Column::Text(cells) = column else {
        let (values, cases) = measured(&|row| column.number(row));
        let slope = Slope::of_hazard(&values, &cases);
        let method = if slope.is_unbounded { "cox_likelihood_ratio" } else { "cox" };
        return Some(Finding {
            method,
            test: slope.test,
            cases: cases.len(),
            effect: ratio(&slope),
            ends: Default::default(),
        });
    };
    let levels = sorted_levels(cells.iter().map(String::as_str));
    let levels = Vec::from_iter(levels.into_values());
    let place = |row: usize| levels.iter().position(|level| *level == cells[row]);
    let (places, cases) = measured(&|row| place(row).map_or(f64::NAN, |at| at as f64));
    let mut groups = vec![Vec::new(); levels.len()];
    places.iter().zip(&cases).for_each(|(&at, &case)| groups[at as usize].push(case));
    let test = match groups.len() {
        ..=MOST_LEVELS => stats::log_rank(&Vec::from_iter(groups.iter().map(Vec::as_slice))),
        _ => stats::Test::UNDEFINED,
    };
    let (effect, ends) = match levels.try_into() {
        Ok(ends) => (ratio(&Slope::of_hazard(&places, &cases)), ends),
        Err(_) => (("", Estimate::UNDEFINED), Default::default()),
    };
    Some(Finding { method: "log_rank", test, cases: cases.len(), effect, ends })
}
