//! `segment`: the regions of each case, found in its scan or read from a mask.

mod model;
pub mod one_mask;
mod program;
mod segmenting;
mod structure;
mod tool;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub use program::refusal_of_program;

use self::model::Model;
use self::program::Program;
use self::segmenting::{Segmenting, Source};
use self::structure::{GivenLungs, Search, Structure};
use self::tool::Tool;
use super::Verb;
use crate::anatomy::Threshold;
use crate::formats::Wanted;
use crate::stages::imaging::labels::Labels;
use crate::stages::imaging::quality::{QUALITY, Quality};
use crate::stages::imaging::regions::{RegionSet, VOLUMES};
use crate::stages::{Gives, Link, Reference, Work};
use crate::yaml::{Fault, Located, Place};

/// Finds a structure in each scan, or takes the user's masks.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Segment {
    /// What to find. Beside a `model` or `program`, it names their labels.
    structure: Option<Structure>,
    /// Takes as `lungs` only the voxels below this many HU, with no vessels or dense opacities.
    threshold: Option<Threshold>,
    /// The stage whose lungs, or five lobes, to search in. Without this key, the built-in lungs.
    lungs: Option<Reference>,
    /// The column of the sheet that names each case's mask.
    column: Option<Located<String>>,
    /// A network that finds the regions.
    model: Option<Box<Model>>,
    /// Another program that finds the regions.
    program: Option<Program>,
    /// The region in a mask that has several: its value, its name, or `layer 2 label 1`.
    label: Option<Wanted>,
    /// A name and a `label` for each of several regions in the mask.
    labels: Option<Located<IndexMap<String, Wanted>>>,
    /// A column of the sheet. Where it names a mask, that replaces the case's regions.
    corrections: Option<Located<String>>,
    /// Whether each case gets a picture. Without this key, all do but those from a `column`.
    pictures: Option<bool>,
}

enum Method {
    Find(Search),
    Read(Located<String>),
    Use(Box<dyn Tool>),
}

impl Segment {
    /// Faults that have no place of their own land on `place`.
    fn method(&self, place: Place) -> Result<(Method, Labels), Fault> {
        let labels = match (self.structure, &self.label, &self.labels) {
            (Some(structure), None, None) => {
                Labels::numbered(structure.members().iter().map(|&name| name.into()).collect())
            }
            (None, label, None) => Labels::single(label.clone()),
            (None, None, Some(labels)) => Labels::named(labels)?,
            _ => return Err(place.fault("give only one of `structure`, `label` and `labels`")),
        };
        let method = match (self.structure, &self.column, &self.model, &self.program) {
            (Some(structure), None, None, None) => Method::Find(
                Search::new(structure, self.threshold).map_err(|cause| place.fault(cause))?,
            ),
            _ if self.threshold.is_some() => {
                return Err(place.fault("only the built-in `lungs` take a `threshold`"));
            }
            (None, Some(column), None, None) => Method::Read(column.clone()),
            (_, None, Some(_), None) if !labels.are_values() => {
                return Err(place.fault("the labels of a `model` are the numbers of its classes"));
            }
            (structure, None, Some(model), None) => {
                Method::Use(Box::new(model.tool(structure, &labels)?))
            }
            (_, None, None, Some(program)) => Method::Use(Box::new(program.clone())),
            _ => {
                let fault = place.fault("`segment` takes either a `structure` or a `column`");
                return Err(fault.hint("or it takes a `model` or a `program`, and no `column`"));
            }
        };
        if let Some(lungs) = &self.lungs
            && !matches!(method, Method::Find(search) if search.starts_from_lungs())
        {
            let cause =
                "only the built-in `lobes`, `airways`, `lesions` and `threshold` take `lungs`";
            return Err(lungs.0.fault(cause));
        }
        Ok((method, labels))
    }
}

impl Verb for Segment {
    fn version(&self) -> u32 {
        9
    }

    fn results(&self) -> &'static [&'static str] {
        &[VOLUMES, QUALITY]
    }

    fn reads(&self) -> Vec<&Reference> {
        self.lungs.iter().collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let (method, labels) = self.method(link.place)?;
        let column = |name| link.cohort.sheet.column(name).cloned();
        let values = json!({"labels": labels.wanted, "lungs": labels.are_lungs()});
        let (definition, source) = match method {
            Method::Find(search) => match &self.lungs {
                None => (link.define("find", json!(search)), Source::Scan(search)),
                Some(stage) => {
                    let lungs = GivenLungs::link(link, stage)?;
                    let parameters = json!({"search": search, "sides": lungs.sides});
                    (link.define("find within", parameters), Source::Within(search, lungs))
                }
            },
            Method::Read(ref name) => {
                (link.define("read", json!({"labels": labels.wanted})), Source::Mask(column(name)?))
            }
            Method::Use(tool) => {
                let files = tool.files(link.folder);
                if let Some(absent) = files.iter().find(|file| !file.exists()) {
                    return Err(link.place.fault(format!("there is no `{}`", absent.display())));
                }
                let parameters = json!({"tool": tool.parameters(), "regions": values});
                (link.define("use", parameters), Source::Tool(tool, files))
            }
        };
        let set = RegionSet::labelled(link, labels);
        let work = Segmenting {
            image: link.image_column()?,
            corrections: self.corrections.as_ref().map(column).transpose()?,
            correction: link.define("correct", values),
            pictures: self.pictures.unwrap_or(self.column.is_none()),
            quality: Quality::new(
                link,
                &set.labels.names,
                matches!(self.structure, Some(Structure::Lesions)),
            ),
            folder: link.folder.to_owned(),
            allow_programs: link.allow_programs,
            source,
            definition,
            set: set.clone(),
        };
        Ok((Gives::Regions(set), Work::Cases(Box::new(work))))
    }
}
