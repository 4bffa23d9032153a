//! Sets of regions: how a study names them, how they are stored, and their table of volumes.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::quality::Evidence;
use crate::anatomy::quality::cut_off_area;
use crate::engine::{Definition, Failure, StageId};
use crate::image::{Grid, Region, Span};
use crate::spelling;
use crate::stages::{CohortRun, Gives, Labels, Link, Outputs, Reference};
use crate::table::Table;
use crate::yaml::Fault;

pub const VOLUMES: &str = "volumes";
/// Picks the union of a set.
pub const ALL: &str = "all";

/// The regions of a stage. Stored sets hold no names, so renaming reruns no image work.
#[derive(Clone)]
pub struct RegionSet {
    stage: StageId,
    stage_name: String,
    pub labels: Labels,
    volumes: Arc<Definition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    Each,
    Only(usize),
    Union,
}

/// Some regions of a set, as a reference picks them.
#[derive(Clone, PartialEq)]
pub struct Pick {
    pub stage: StageId,
    pub selector: Selector,
    /// In full, as they begin the names of features.
    pub names: Vec<String>,
}

impl RegionSet {
    pub fn new(link: &Link, members: Vec<String>) -> Self {
        Self::labelled(link, Labels::numbered(members))
    }

    pub fn labelled(link: &Link, labels: Labels) -> Self {
        let volumes = link.define(VOLUMES, json!({"stage": link.name, "regions": labels.names}));
        Self { stage: link.id, stage_name: link.name.to_owned(), labels, volumes }
    }

    /// Each region by itself.
    pub fn each(&self) -> Pick {
        Pick { stage: self.stage, selector: Selector::Each, names: self.names() }
    }

    fn names(&self) -> Vec<String> {
        match &self.labels.names[..] {
            [] => vec![self.stage_name.clone()],
            members => {
                members.iter().map(|member| format!("{}.{member}", self.stage_name)).collect()
            }
        }
    }

    /// The size of each region of each case.
    pub fn gather(&self, run: &CohortRun) -> Outputs {
        let digest = |id: &str, outputs: &[Arc<Table>]| {
            Ok((
                millilitres(&outputs[0])?,
                Vec::from_iter(outputs[0].notes().map(|note| format!("case `{id}`: {note}"))),
            ))
        };
        run.gather(VOLUMES, &self.volumes, digest, |mut table, cases| {
            for (index, name) in self.names().iter().enumerate() {
                table = table
                    .with_values(&format!("{name}_ml"), cases.iter().map(|case| case.0[index]));
            }
            Ok(table.with_notes(cases.into_iter().flat_map(|case| case.1)))
        })
    }
}

impl Pick {
    pub fn link(link: &Link, reference: &Reference) -> Result<Self, Fault> {
        let set = link.input(reference, "regions", |gives| match gives {
            Gives::Regions(set) => Some(set.clone()),
            _ => None,
        })?;
        let selector = match reference.member() {
            None => return Ok(set.each()),
            Some(ALL) => Selector::Union,
            Some(member) => Selector::Only(
                set.labels.names.iter().position(|known| known == member).ok_or_else(|| {
                    let known = set.labels.names.iter().map(String::as_str).chain([ALL]);
                    let fault =
                        reference.0.fault(format!("`{}` has no region `{member}`", set.stage_name));
                    fault.hint(spelling::hint(member, known))
                })?,
            ),
        };
        Ok(Self { stage: set.stage, selector, names: vec![reference.0.value.clone()] })
    }

    /// A pick for each of its regions.
    pub fn one_by_one(&self) -> Vec<Self> {
        let one = |(index, name): (usize, &String)| {
            let selector =
                if self.selector == Selector::Each { Selector::Only(index) } else { self.selector };
            Self { stage: self.stage, selector, names: vec![name.clone()] }
        };
        self.names.iter().enumerate().map(one).collect()
    }

    pub fn from(&self, set: &[Region]) -> Vec<Region> {
        match self.selector {
            Selector::Each => set.to_vec(),
            Selector::Only(index) => vec![set[index].clone()],
            Selector::Union => vec![Region::union(*set[0].grid(), set)],
        }
    }
}

/// What a task that makes regions gives. They share a grid, and there is at least one.
pub struct Made {
    pub regions: Vec<Region>,
    pub notes: Vec<String>,
    /// Reasons to look at the case that its regions do not show.
    pub doubts: Vec<String>,
    pub corrected: bool,
    /// See [`Evidence::seen`].
    pub seen: Option<[f64; 3]>,
}

impl From<Vec<Region>> for Made {
    fn from(regions: Vec<Region>) -> Self {
        Self { regions, notes: Vec::new(), doubts: Vec::new(), corrected: false, seen: None }
    }
}

impl Made {
    pub fn to_table(&self) -> Table {
        let Self { corrected, seen, .. } = *self;
        let (doubts, cut_off_cm2) = (self.doubts.clone(), cut_off_area(&self.regions));
        let evidence = Evidence { doubts, corrected, seen, cut_off_cm2 };
        let table = spans_table(&self.regions).with_attribute("evidence", json!(evidence));
        table.with_notes(self.notes.iter().cloned())
    }
}

pub fn millilitres(table: &Table) -> Result<Vec<f64>, Failure> {
    Ok(serde_json::from_str(table.attribute("millilitres")?)?)
}

pub fn evidence(table: &Table) -> Result<Evidence, Failure> {
    Ok(serde_json::from_str(table.attribute("evidence")?)?)
}

/// One row a span.
fn spans_table(regions: &[Region]) -> Table {
    let column = |field: fn(i32, &Span) -> i32| {
        let labelled = (1..).zip(regions);
        labelled.flat_map(move |(label, region)| {
            region.spans().iter().map(move |span| Some(field(label, span)))
        })
    };
    Table::default()
        .with_values("label", column(|label, _| label))
        .with_values("z", column(|_, span| span.z as i32))
        .with_values("y", column(|_, span| span.y as i32))
        .with_values("x_start", column(|_, span| span.start as i32))
        .with_values("x_end", column(|_, span| span.end as i32))
        .with_attribute("grid", json!(regions[0].grid()))
        .with_attribute(
            "millilitres",
            json!(Vec::from_iter(regions.iter().map(Region::millilitres))),
        )
}

pub fn from_table(table: &Table) -> Result<Vec<Region>, Failure> {
    let grid: Grid = serde_json::from_str(table.attribute("grid")?)?;
    let count = millilitres(table)?.len();
    let [label, z, y, start, end] =
        ["label", "z", "y", "x_start", "x_end"].map(|name| table.wholes(name));
    let columns = [label?, z?, y?, start?, end?];
    let mut spans = vec![Vec::new(); count];
    for row in 0..table.rows() {
        let [label, z, y, start, end] =
            columns.map(|column| column[row].unwrap_or_default() as u32);
        spans[label as usize - 1].push(Span { z, y, start, end });
    }
    Ok(spans.into_iter().map(|spans| Region::from_spans(grid, spans)).collect())
}
