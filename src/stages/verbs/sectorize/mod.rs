//! `sectorize`: regions cut by position, by HU or by other regions.

pub mod cut;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use self::cut::{Cut, combined_names};
use super::Verb;
use crate::anatomy::cuts::{Axis, Equal, Plane};
use crate::bounded::{Count, Positive};
use crate::cohort::SheetColumn;
use crate::engine::Definition;
use crate::stages::imaging::regions::{ALL, Pick, RegionSet, VOLUMES};
use crate::stages::{
    CaseRun, CaseWork, CohortRun, Gives, Link, Outputs, Reference, Work, check_name, first_repeat,
};
use crate::yaml::{Fault, Located};

/// Cuts each region in one way: `parts`, `peel`, `hu`, `largest_slice`, `within`, `without` or `plus`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sectorize {
    /// The regions to cut.
    from: Reference,
    /// How many parts to cut along `axis`. They are numbered from 1.
    parts: Option<Count<2, 100>>,
    /// For `parts`. Without this key, `craniocaudal`.
    axis: Option<Axis>,
    /// For `parts`. Without this key, `height`.
    equal: Option<Equal>,
    /// The depth in mm that parts the `peel` from the `core`.
    peel: Option<Positive>,
    /// Rising thresholds. The bands between them are numbered from 1, the least dense first.
    hu: Option<Located<Vec<f64>>>,
    /// Keeps only the slice in which the region is largest.
    largest_slice: Option<Plane>,
    /// Gives the part that lies in each of these regions.
    #[serde(default)]
    within: Vec<Reference>,
    /// Takes these regions away.
    #[serde(default)]
    without: Vec<Reference>,
    /// Adds these regions.
    #[serde(default)]
    plus: Vec<Reference>,
    /// Names for the pieces of a region, in place of their own.
    names: Option<Located<Vec<String>>>,
}

impl Verb for Sectorize {
    fn version(&self) -> u32 {
        2
    }

    fn results(&self) -> &'static [&'static str] {
        &[VOLUMES]
    }

    fn reads(&self) -> Vec<&Reference> {
        [&self.from].into_iter().chain(self.others()).collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let (cut, from) = (self.cut(link)?, Pick::link(link, &self.from)?);
        let others: Vec<_> =
            self.others().map(|other| Pick::link(link, other)).collect::<Result<_, _>>()?;
        let pieces = cut.pieces(others.iter().flat_map(own_names).collect());
        let set = RegionSet::new(link, self.members(&from, pieces, link)?);
        let selectors = Vec::from_iter(others.iter().map(|other| other.selector));
        let definition =
            link.define("cut", json!({"from": from.selector, "cut": cut, "others": selectors}));
        let image = cut.needs_scan().then(|| link.image_column()).transpose()?;
        let work = Cutting { from, others, image, cut, definition, set: set.clone() };
        Ok((Gives::Regions(set), Work::Cases(Box::new(work))))
    }
}

impl Sectorize {
    fn others(&self) -> impl Iterator<Item = &Reference> {
        self.within.iter().chain(&self.without).chain(&self.plus)
    }

    fn cut(&self, link: &Link) -> Result<Cut, Fault> {
        if self.parts.is_none() && (self.axis.is_some() || self.equal.is_some()) {
            return Err(link.place.fault("`axis` and `equal` need a number of `parts`"));
        }
        let (axis, equal) = (self.axis.unwrap_or_default(), self.equal.unwrap_or_default());
        let by_hu = self.hu.as_ref().map(|hu| Cut::by_hu(hu).map_err(|cause| hu.fault(cause)));
        let given = [
            self.parts.map(|parts| Cut::Parts { axis, equal, parts: parts.get() }),
            self.peel.map(|depth| Cut::Peel(depth.get())),
            by_hu.transpose()?,
            self.largest_slice.map(Cut::LargestSlice),
            self.within.first().map(|_| Cut::Within),
            self.without.first().map(|_| Cut::Without),
            self.plus.first().map(|_| Cut::Plus),
        ];
        match &Vec::from_iter(given.into_iter().flatten())[..] {
            [cut] => Ok(cut.clone()),
            _ => Err(link
                .place
                .fault(
                    "`sectorize` takes one of `parts`, `peel`, `hu`, `largest_slice`, `within`, \
                     `without` and `plus`",
                )
                .hint("for a second cut, add a stage that reads this one")),
        }
    }

    fn members(&self, from: &Pick, pieces: Vec<String>, link: &Link) -> Result<Vec<String>, Fault> {
        let pieces = match &self.names {
            Some(names) if names.len() != pieces.len() || names.len() == 1 => {
                let count = crate::spelling::counted(pieces.len(), "piece");
                let fault = names.fault(format!("this cut gives {count} of each region"));
                return Err(fault.hint("name each of several pieces; a single one needs no name"));
            }
            Some(names) => {
                names.iter().try_for_each(|name| check_name(name, names.place))?;
                &names.value
            }
            None => &pieces,
        };
        let members = combined_names(&own_names(from), pieces);
        if let Some(name) = first_repeat(members.iter().map(String::as_str).chain([ALL])) {
            let fault = link.place.fault(format!("`{name}` would name two regions"));
            return Err(fault.hint("give the pieces other `names`"));
        }
        Ok(members)
    }
}

/// Without the stage's name, unless that is all that tells a region from others.
fn own_names(pick: &Pick) -> Vec<String> {
    let own = |name: &String| match name.split_once('.') {
        Some((stage, ALL)) => stage.to_owned(),
        Some((_, member)) => member.to_owned(),
        None => name.clone(),
    };
    pick.names.iter().map(own).collect()
}

struct Cutting {
    from: Pick,
    others: Vec<Pick>,
    image: Option<SheetColumn>,
    cut: Cut,
    definition: Arc<Definition>,
    set: RegionSet,
}

impl CaseWork for Cutting {
    fn run(&self, case: &mut CaseRun) {
        let mut task = case.task(&self.definition).reads("regions", case.state_of(&self.from));
        for other in &self.others {
            task = task.reads("other regions", case.state_of(other));
        }
        if let Some(image) = &self.image {
            task = task.reads_source("image", case.volumes.hash(image));
        }
        case.give_regions(task, |case| {
            let wholes = self.from.from(&case.region_set(&self.from)?);
            let mut others = Vec::new();
            for other in &self.others {
                others.extend(other.from(&case.region_set(other)?));
            }
            let scan = self.image.as_ref().map(|image| case.volumes.scan(image)).transpose()?;
            Ok(self.cut.apply(&wholes, &others, scan.as_deref())?.into())
        });
    }

    fn gather(&self, run: &CohortRun) -> Outputs {
        self.set.gather(run)
    }
}
