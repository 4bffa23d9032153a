//! `extract`: a table of features, from one task for each case, reference to regions and image.

mod again;
mod chosen;
mod gather;
mod parameters;
mod share;

use std::sync::Arc;

use serde_json::json;

use chosen::Chosen;
pub use gather::{Extracting, Row};
pub use parameters::Extract;
use share::Share;

use super::Verb;
use super::filter::{self, Images};
use super::prepare::Preparation;
use super::table::TableSource;
use crate::engine::Definition;
use crate::stages::imaging::extraction::Extraction;
use crate::stages::imaging::job::Job;
use crate::stages::imaging::regions::Pick;
use crate::stages::pyradiomics::Parameters;
use crate::stages::{Convention, Gives, Link, Reference, Work, first_repeat};
use crate::yaml::{Fault, Located};

pub const FEATURES: &str = "features";

impl Verb for Box<Extract> {
    fn version(&self) -> u32 {
        1
    }

    fn results(&self) -> &'static [&'static str] {
        &[FEATURES]
    }

    fn reads(&self) -> Vec<&Reference> {
        self.from.iter().chain(self.regions.iter()).chain(&self.share_of).collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        if self.regions.is_empty() {
            return Err(self.regions.fault("name the regions to measure"));
        }
        let (regions, others) = (picks(link, &self.regions)?, picks(link, &self.share_of)?);
        let (prepare, jobs, notes) = match &self.params {
            Some(path) => self.read_file(link, path)?,
            None => {
                let Images { prepare, filters } =
                    Images::link(link, self.from.as_ref(), "a `filter` or `prepare` stage")?;
                (prepare, Job::all(self.settings(link, filters)?), Vec::new())
            }
        };
        let measures_density =
            |job: &Job| job.settings.families.contains(&crate::features::Family::Lung);
        if jobs.iter().any(measures_density) && !prepare.keeps_hounsfield_units() {
            let fault = link
                .place
                .fault("the `lung` measures need Hounsfield units, but this scan is normalised");
            return Err(
                fault.hint("measure them in a stage that reads the scan without `normalize`")
            );
        }
        let image = Arc::new(link.image_column()?);
        let named = self.regions.iter().map(|reference| reference.0.value.clone()).zip(regions);
        let chosen = Chosen::of(&self.columns, named.collect(), &jobs, &others)?;
        let prepare = prepare.conforming(&self.voxel_order);
        let (mut extractions, mut shares) = (Vec::new(), Vec::new());
        for Chosen { name, pick, jobs, others } in chosen {
            for job in &jobs {
                let derived = (job.filter != crate::image::filter::Filter::Original)
                    .then_some(("filter", filter::VERSION));
                let versions = [(link.verb, link.version)]
                    .into_iter()
                    .chain(derived)
                    .chain(prepare.versioned());
                let parameters = json!({
                    "prepare": prepare.parameters(),
                    "image": job.filter,
                    "regions": pick.selector,
                    "settings": job.settings,
                });
                extractions.push(Arc::new(Extraction {
                    definition: Definition::new("extract", versions, parameters),
                    part: format!("{}, {}", name, job.filter.name()).into(),
                    image: image.clone(),
                    prepare: prepare.clone(),
                    pick: pick.clone(),
                    job: job.clone(),
                }));
            }
            shares.extend(others.iter().map(|other| Share::new(link, pick.clone(), other.clone())));
        }
        let work = Extracting::new(link, extractions, shares, notes);
        Ok((Gives::Table(TableSource::measured(link, work.names())), Work::Cases(Box::new(work))))
    }
}

impl Extract {
    /// What a PyRadiomics parameter file asks for, and the notes on it.
    fn read_file(
        &self,
        link: &Link,
        path: &Located<String>,
    ) -> Result<(Preparation, Vec<Job>, Vec<String>), Fault> {
        if link.convention != Convention::Pyradiomics {
            let fault = path.fault("a parameter file describes PyRadiomics' features");
            return Err(fault.hint("add `convention: pyradiomics` at the top of the study"));
        }
        self.check_unset(link.convention)?;
        let earlier = Images::unfiltered(link, self.from.as_ref())?;
        let Parameters { prepare, jobs, label, mut notes } =
            Parameters::read(&link.folder.join(&path.value)).map_err(|cause| path.fault(cause))?;
        if label.is_some() {
            notes.push(
                "the parameter file's `label` is not used: `regions` says what is measured".into(),
            );
        }
        Ok((prepare.after(earlier), jobs, notes))
    }
}

fn picks(link: &Link, references: &[Reference]) -> Result<Vec<Pick>, Fault> {
    let mut picks: Vec<Pick> = Vec::new();
    for reference in references {
        picks.push(Pick::link(link, reference)?);
        if let Some(name) =
            first_repeat(picks.iter().flat_map(|pick| &pick.names).map(String::as_str))
        {
            return Err(reference.0.fault(format!("the region `{name}` is listed twice")));
        }
    }
    Ok(picks)
}
