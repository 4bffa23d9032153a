//! `replicate`: the features of a table measured again, for the `icc` step to compare.

mod files;
mod measuring;
mod repeat;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

pub use repeat::{Repeat, substitute};

use self::files::Reading;
use self::measuring::{Again, Measuring};
use super::Verb;
use super::table::TableSource;
use crate::bounded::{Count, NonNegative};
use crate::cohort::Rules;
use crate::engine::{Failure, StageId};
use crate::image::perturb::Limits;
use crate::learn::{Replicates, Rows};
use crate::stages::modelling::fitting;
use crate::stages::{Gives, Link, Reference, Work};
use crate::table::{ID, Table};
use crate::yaml::{Entries, Fault, Located};

const VERSION: u32 = 1;
const REPLICATES: &str = "replicates";
/// The column that numbers a case's measurements. The original is 0.
const REPLICATE: &str = "replicate";

/// Measures the features of a table again, in one way: `perturb`, `columns` or `files`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replicate {
    /// An `extract` stage. With `files`, a `table` stage will do too.
    from: Reference,
    perturb: Option<Located<Perturb>>,
    /// Repeat scans or second readers. Each maps the sheet's columns of scans and masks to those
    /// that take their place, such as `{mask: second_mask}`. A case with blanks there has no such repeat.
    #[serde(default)]
    columns: Vec<Located<Entries<Located<String>>>>,
    /// CSV, Excel or Parquet files, each with the same features of some of the cases.
    #[serde(default)]
    files: Vec<Located<PathBuf>>,
    /// Rules that a case must pass to be measured again.
    #[serde(default)]
    include: Rules,
}

/// Changes each scan and its regions at random, before they are prepared and filtered.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Perturb {
    /// The number of replicates.
    times: Count<1, 100>,
    /// The standard deviation of Gaussian noise, in the scan's units.
    noise: NonNegative,
    /// Moves scan and regions together by up to this many voxels along each axis, at most 1.
    shift: NonNegative,
    /// Turns scan and regions together within the slices, by up to this many degrees, at most 45.
    rotate: NonNegative,
    /// Grows or shrinks the regions by up to this many millimetres, at most 20.
    grow: NonNegative,
}

impl Default for Perturb {
    fn default() -> Self {
        let none = NonNegative::new(0.0);
        Self { times: Count::new(10), noise: none, shift: none, rotate: none, grow: none }
    }
}

impl Verb for Replicate {
    fn version(&self) -> u32 {
        VERSION
    }

    fn results(&self) -> &'static [&'static str] {
        &[REPLICATES]
    }

    fn reads(&self) -> Vec<&Reference> {
        vec![&self.from]
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let table = TableSource::link_all(link, std::slice::from_ref(&self.from))?.remove(0);
        let reasons = self.include.reasons(&link.cohort.sheet)?;
        let included = Vec::from_iter(reasons.iter().map(Option::is_none));
        if !included.contains(&true) {
            return Err(link.place.fault("no case passes `include`"));
        }
        let measuring = |again| Measuring::link(link, &self.from, again, included.clone());
        let work = match (&self.perturb, &self.columns[..], &self.files[..]) {
            (Some(perturb), [], []) => {
                let (limits, times) = (limits(perturb)?, perturb.times.get());
                Work::Cases(Box::new(measuring(Again::Perturbed {
                    limits,
                    times,
                    seed: link.seed,
                })?))
            }
            (None, [_, ..], []) => {
                let repeats = self.columns.iter().map(|columns| Repeat::link(link, columns));
                Work::Cases(Box::new(measuring(Again::Repeated(
                    repeats.collect::<Result<_, _>>()?,
                ))?))
            }
            (None, [], [_, ..]) => {
                Work::Cohort(Box::new(Reading::link(link, &table, &self.files, &included)?))
            }
            _ => {
                let fault =
                    link.place.fault("`replicate` takes one of `perturb`, `columns` and `files`");
                return Err(fault.hint("for a second kind, add another stage"));
            }
        };
        let source = ReplicateSource { stage: link.id, name: link.name.to_owned(), of: table };
        Ok((Gives::Replicates(source), work))
    }
}

fn limits(perturb: &Located<Perturb>) -> Result<Limits, Fault> {
    let within = |key, value: NonNegative, most: f64| match value.get() {
        value if value <= most => Ok(value),
        value => Err(perturb.fault(format!("`{key}` can be at most {most}, not {value}"))),
    };
    let limits = Limits {
        noise: within("noise", perturb.noise, 1e6)?,
        shift: within("shift", perturb.shift, 1.0).map_err(|fault| {
            fault.hint("it counts voxels, and a shift by whole ones changes nothing")
        })?,
        rotate: within("rotate", perturb.rotate, 45.0)?,
        grow: within("grow", perturb.grow, 20.0)?,
    };
    if limits == Limits::default() {
        let fault = perturb.fault("this changes nothing");
        return Err(fault
            .hint("give `noise`, `shift`, `rotate` or `grow`, such as `{noise: 20, shift: 0.5}`"));
    }
    Ok(limits)
}

/// A stage's replicates, as they are known before anything runs. They are no [`Gives::Table`], so
/// no stage can take them for predictors.
#[derive(Clone)]
pub struct ReplicateSource {
    pub stage: StageId,
    pub name: String,
    pub of: TableSource,
}

/// A stored table of replicates, as a step reads it.
pub fn read(name: &str, table: &Table) -> Result<Replicates, Failure> {
    let numbers = table.wholes(REPLICATE)?;
    let features = table.columns().filter(|(name, _)| *name != REPLICATE);
    let features = features.fold(Table::default(), |all, (name, it)| all.with(name, it.clone()));
    let all = fitting::rows(&features)?;
    let measurement = |number: &Option<i32>| -> Rows {
        all.take(&Vec::from_iter((0..numbers.len()).filter(|&row| numbers[row] == *number)))
    };
    let measurements = std::collections::BTreeSet::from_iter(numbers).into_iter().map(measurement);
    Ok(Replicates { name: name.to_owned(), measurements: measurements.collect() })
}

/// The first columns of a table of replicates.
fn keys<'a>(rows: impl Iterator<Item = (&'a str, usize)> + Clone) -> Table {
    Table::default()
        .with_values(ID, rows.clone().map(|(id, _)| id))
        .with_values(REPLICATE, rows.map(|(_, number)| crate::table::whole(number)))
}
