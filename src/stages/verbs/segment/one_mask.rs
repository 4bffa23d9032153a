//! `segment` and `sectorize` on one scan, with no study and no cache.

use std::path::Path;

use super::model::Model;
pub use super::structure::Structure;
use super::tool::refuse_no_lungs;
use super::{Method, Segment};
use crate::anatomy::{self, Threshold, quality};
use crate::formats;
use crate::image::{Overlay, Region, Scan};
use crate::stages::imaging::labels::{Expect, Labels};
use crate::stages::imaging::regions::Made;
use crate::stages::one_scan::Error;
pub use crate::stages::verbs::sectorize::cut::Cut;
use crate::stages::verbs::sectorize::cut::combined_names;
use crate::yaml::{Document, Place};

pub struct Request<'a> {
    pub image: &'a Path,
    /// A file with the parameters of a `segment` stage. Those below replace its own.
    pub parameters: Option<&'a Path>,
    pub structure: Option<Structure>,
    pub threshold: Option<Threshold>,
    pub model: Option<&'a Path>,
    pub allow_programs: bool,
    /// Whether the regions become one before the cut.
    pub join: bool,
    pub cut: Option<Cut>,
    /// Holds the other regions of a cut.
    pub other_mask: Option<&'a Path>,
}

pub struct Found {
    scan: Scan,
    pub regions: Vec<Region>,
    pub labels: Labels,
    pub notes: Vec<String>,
}

impl Found {
    pub fn overlay(&self) -> Overlay {
        Overlay::draw(&self.scan, &self.regions, &self.labels.names, false)
    }
}

pub fn segment(request: &Request) -> Result<Found, Error> {
    let (method, mut labels) = method(request).map_err(Error::Parameters)?;
    let (scan, header) = formats::read_scan_and_header(request.image)?;
    let folder = request.parameters.map(|file| file.with_file_name("")).unwrap_or_default();
    let made = match method {
        Method::Find(search) => (anatomy::lungs(&scan))
            .and_then(|lungs| search.run(&scan, &lungs))
            .map_err(|cause| cause.to_string()),
        Method::Use(tool) => {
            tool.run(&scan, &labels, &folder).and_then(|made| refuse_no_lungs(made, &labels))
        }
        Method::Read(_) => unreachable!("`method` refuses a column"),
    };
    let Made { mut regions, mut notes, seen, .. } = made.map_err(blame(request.image))?;
    notes.extend(header.notes.iter().cloned());
    let millilitres = Vec::from_iter(regions.iter().map(Region::millilitres));
    let doubts =
        quality::doubts(&labels.names, &millilitres, quality::cut_off_area(&regions), seen);
    notes.extend(doubts.into_iter().map(|doubt| format!("doubtful: {doubt}")));

    if request.join {
        (regions, labels) = (vec![Region::union(*scan.grid(), &regions)], Labels::single(None));
    }
    if let Some(cut) = &request.cut {
        let (mut names, mut others) = (Vec::new(), Vec::new());
        if let Some(path) = request.other_mask {
            let mask = formats::MaskFile::read(path)?;
            let all = Labels::of(&mask);
            let made = all.read(&mask, &header, Expect::Each).map_err(blame(path))?;
            notes.extend(made.notes);
            (names, others) = (all.names, made.regions);
        }
        regions = cut.apply(&regions, &others, Some(&scan)).map_err(blame(request.image))?;
        labels = Labels::numbered(combined_names(&labels.names, &cut.pieces(names)));
    }
    Ok(Found { scan, regions, labels, notes })
}

fn method(request: &Request) -> Result<(Method, Labels), String> {
    let document = request.parameters.map(Document::read).transpose()?;
    // Unlike paths in the file, this one starts from the working folder.
    let model =
        request.model.map(std::path::absolute).transpose().map_err(|cause| cause.to_string())?;
    let attempt = || {
        let mut segment: Segment =
            document.as_ref().map_or(Ok(Segment::default()), Document::parse)?;
        segment.structure = request.structure.or(segment.structure);
        segment.threshold = request.threshold.or(segment.threshold);
        segment.model = model.map(|file| Model::of(file).into()).or(segment.model);
        if let Some(stage) = &segment.lungs {
            return Err(stage.0.fault("the `lungs` of another stage need a study"));
        }
        match (segment.method(Place::default())?, &segment.corrections) {
            ((Method::Read(column), _), _) => Err(column.fault("a `column` needs a study")),
            (_, Some(column)) => Err(column.fault("`corrections` need a study")),
            (found, None) => Ok(found),
        }
    };
    let explain =
        |fault| document.as_ref().map_or_else(|| format!("{fault}"), |it| it.explain(&fault));
    let (method, labels) = attempt().map_err(explain)?;
    match &method {
        Method::Use(tool) if !request.allow_programs && tool.command().is_some() => {
            Err(super::refusal_of_program("the parameters", tool.command().unwrap_or_default()))
        }
        _ => Ok((method, labels)),
    }
}

fn blame<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::Scan(format!("`{}`: {cause}", path.display()))
}
