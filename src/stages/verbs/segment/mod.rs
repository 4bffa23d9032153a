//! `segment`: the regions of each case, found in its scan or read from a mask.

mod model;
pub mod one_mask;
mod program;
mod structure;
mod tool;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub use program::refusal_of_program;

use self::model::Model;
use self::program::Program;
use self::structure::{GivenLungs, Search, Structure};
use self::tool::{Tool, refuse_no_lungs};
use super::Verb;
use crate::anatomy::Threshold;
use crate::cohort::SheetColumn;
use crate::engine::{Definition, Failure, Task};
use crate::formats::Wanted;
use crate::stages::labels::{Expect, Labels};
use crate::stages::quality::{QUALITY, Quality};
use crate::stages::regions::{Made, RegionSet, VOLUMES};
use crate::stages::{
    CaseRun, CaseWork, CohortRun, Gives, Link, MaskColumn, Outputs, Reference, Work,
};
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
        8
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

enum Source {
    Scan(Search),
    Within(Search, GivenLungs),
    Mask(SheetColumn),
    Tool(Box<dyn Tool>, Vec<PathBuf>),
}

struct Segmenting {
    image: SheetColumn,
    source: Source,
    definition: Arc<Definition>,
    corrections: Option<SheetColumn>,
    correction: Arc<Definition>,
    set: RegionSet,
    quality: Quality,
    pictures: bool,
    folder: PathBuf,
    allow_programs: bool,
}

impl CaseWork for Segmenting {
    fn run(&self, case: &mut CaseRun) {
        let corrected = self.corrections.as_ref().filter(|it| !case.volumes.is_blank(it));
        let definition = if corrected.is_some() { &self.correction } else { &self.definition };
        let task = case.task(definition).reads_source("image", case.volumes.hash(&self.image));
        match (corrected, &self.source) {
            (Some(column), _) => self.read(case, task.part("correction"), column, true),
            (None, Source::Mask(column)) => self.read(case, task, column, false),
            (None, Source::Tool(tool, files)) => self.apply(case, task, tool.as_ref(), files),
            (None, Source::Scan(search)) => self.give(case, task, |case| {
                let (scan, lungs) = case.volumes.scan_and_lungs(&self.image)?;
                let found = search.run(&scan, &lungs);
                found.map_err(|cause| case.volumes.blame(&self.image, &cause))
            }),
            (None, Source::Within(search, lungs)) => {
                self.give(case, task.reads("lungs", case.state_of(&lungs.stage)), |case| {
                    let (lungs, scan) = (lungs.of(case)?, case.volumes.scan(&self.image)?);
                    let found = search.run(&scan, &lungs);
                    found.map_err(|cause| case.volumes.blame(&self.image, &cause))
                })
            }
        }
        if self.pictures && !case.is_repeat() {
            self.quality.draw(case, &self.image, &self.set.each());
        }
    }

    fn gather(&self, run: &CohortRun) -> Outputs {
        let mut outputs = self.set.gather(run);
        outputs.insert(QUALITY, self.quality.gather(run));
        outputs
    }

    fn masks(&self) -> Vec<MaskColumn<'_>> {
        let corrections = self.corrections.as_ref();
        let own = match &self.source {
            Source::Mask(column) => Some((column, Some(&self.set.labels))),
            _ => None,
        };
        let all = own.into_iter().chain(corrections.map(|column| (column, None)));
        all.map(|(column, labels)| MaskColumn { column, labels, corrections }).collect()
    }

    fn command(&self) -> Option<&[String]> {
        let Source::Tool(tool, _) = &self.source else { return None };
        tool.command()
    }
}

impl Segmenting {
    /// What the reader says of the scan is stored with the regions, so a rerun repeats it.
    fn give(
        &self,
        case: &mut CaseRun,
        task: Task,
        compute: impl FnOnce(&mut CaseRun) -> Result<Made, Failure>,
    ) {
        case.give_regions(task, |case| {
            let mut made = compute(case)?;
            made.notes.extend(case.volumes.scan_and_header(&self.image)?.1.notes);
            Ok(made)
        });
    }

    fn read(&self, case: &mut CaseRun, task: Task, column: &SheetColumn, corrected: bool) {
        let task = task.reads_source("mask", case.volumes.hash(column));
        self.give(case, task, |case| {
            let (scan, mask) = case.volumes.header_and_mask(&self.image, column)?;
            let labels = &self.set.labels;
            let made = match corrected {
                true => (labels.read(&mask, &scan, Expect::NoOther))
                    .and_then(|made| refuse_no_lungs(Made { corrected, ..made }, labels)),
                false => labels.read(&mask, &scan, Expect::Each),
            };
            made.map_err(|cause| case.volumes.blame(column, &cause))
        });
    }

    fn apply(&self, case: &mut CaseRun, mut task: Task, tool: &dyn Tool, files: &[PathBuf]) {
        let hash = |case: &CaseRun, file: &Path| case.volumes.hash_file(file);
        let hashes = Vec::from_iter(files.iter().map(|file| hash(case, file)));
        for content in &hashes {
            task = task.reads_source("file", content.clone());
        }
        self.give(case, task, |case| {
            if tool.command().is_some() && !self.allow_programs {
                return Err(Failure::new("its program runs only with `--allow-programs`"));
            }
            case.reserve_by_voxel(crate::stages::memory::FOR_TOOLS);
            let (scan, labels) = (case.volumes.scan(&self.image)?, &self.set.labels);
            let made = tool.run(&scan, labels, &self.folder);
            // Its result would otherwise be kept under the key of other content.
            if let Some((file, _)) =
                files.iter().zip(&hashes).find(|(file, old)| hash(case, file) != **old)
            {
                return Err(Failure::new(format!(
                    "`{}` changed while it was in use: run again",
                    file.display()
                )));
            }
            let made = made.and_then(|made| refuse_no_lungs(made, labels));
            made.map_err(|cause| case.volumes.blame(&self.image, &cause))
        });
    }
}
