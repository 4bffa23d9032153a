//! Computes all due extractions of a case in one batch, whichever stages they belong to.

use std::sync::Arc;

use serde_json::json;

use super::job::Job;
use super::regions::Pick;
use crate::cohort::SheetColumn;
use crate::engine::{Definition, Due, Failure, Probe, StageId, State};
use crate::features::{Failed, Features};
use crate::image::{Bounds, Orientation, Region};
use crate::stages::CaseRun;
use crate::stages::verbs::prepare::Preparation;
use crate::store::Hash;
use crate::table::Table;

pub const VOXEL_ORDER: &str = "voxel_order";
const NOTES: &str = "notes_by_region";

/// A task that each case has.
#[derive(Clone)]
pub struct Extraction {
    pub definition: Arc<Definition>,
    pub part: Arc<str>,
    pub image: Arc<SheetColumn>,
    pub prepare: Preparation,
    pub pick: Pick,
    pub job: Job,
}

pub struct Deferred {
    due: Due,
    extraction: Arc<Extraction>,
    stage: StageId,
    slot: (StageId, usize),
}

pub fn request(case: &mut CaseRun, extraction: &Arc<Extraction>, perturbation: Option<Hash>) {
    let task = case.part_task(&extraction.definition, &extraction.part, perturbation);
    let task = task.reads_source("image", case.volumes.hash(&extraction.image));
    let blanks = extraction.prepare.blanks().iter();
    let task = blanks.fold(task, |task, pick| task.reads("blank", case.state_of(pick)));
    let stage = task.stage;
    match case.engine.probe(task.reads("regions", case.state_of(&extraction.pick))) {
        Probe::Settled(state) => _ = case.give(state),
        Probe::Due(due) => {
            let slot = case.give(State::Pending(stage));
            case.deferred.push(Deferred { due, extraction: extraction.clone(), stage, slot });
        }
    }
}

pub fn finish(case: &mut CaseRun) {
    while let Some(prepare) = case.deferred.first().map(|first| first.extraction.prepare.clone()) {
        case.outcome.worked = true;
        let batch: Vec<_> =
            case.deferred.extract_if(.., |each| each.extraction.prepare == prepare).collect();
        let extractions: Vec<_> = batch.iter().map(|each| &*each.extraction).collect();
        let stages = Vec::from_iter(batch.iter().map(|each| each.stage));
        let outputs = Failure::catch(|| case.reserve_to_extract(&extractions)).and_then(|()| {
            case.engine.timed(&stages, || Failure::catch(|| measure(case, &extractions)))
        });
        let outputs = outputs.unwrap_or_else(|failure| vec![Err(failure); batch.len()]);
        for (Deferred { due, slot: (stage, index), .. }, output) in batch.into_iter().zip(outputs) {
            case.outcome.outputs[stage.0][index] = case.engine.complete(due, output);
        }
    }
}

/// The notes on each region of an extraction's output.
pub fn notes(output: &Table) -> Result<Vec<Vec<String>>, Failure> {
    Ok(serde_json::from_str(output.attribute(NOTES)?)?)
}

/// The extractions share one preparation of the scan.
fn measure(
    case: &mut CaseRun,
    extractions: &[&Extraction],
) -> Result<Vec<Result<Table, Failure>>, Failure> {
    let scan = case.volumes.scan(&extractions[0].image)?;
    let prepare =
        extractions[0].prepare.for_file(|| case.volumes.integer_range(&extractions[0].image))?;
    let prepare = prepare.for_order(scan.grid().orientation());
    let mut kept = Vec::new();
    for pick in prepare.blanks() {
        kept.push(Region::union(*scan.grid(), &pick.from(&case.region_set(pick)?)));
    }
    let mut picked: Vec<(&Pick, Vec<Region>, Option<Bounds>)> = Vec::new();
    let mut uses = Vec::new();
    for Extraction { pick, .. } in extractions {
        let known = picked
            .iter()
            .position(|(other, ..)| (other.stage, other.selector) == (pick.stage, pick.selector));
        uses.push(known.unwrap_or(picked.len()));
        if known.is_none() {
            let set = case.region_set(pick)?;
            // The box of the whole set is in the task's key, whichever of its regions are picked.
            let crop = set.iter().filter_map(Region::bounds).reduce(Bounds::union);
            picked.push((pick, pick.from(&set), crop));
        }
    }
    let regions: Vec<Vec<&Region>> =
        picked.iter().map(|(_, regions, _)| regions.iter().collect()).collect();
    let requests =
        extractions.iter().zip(uses).map(|(each, at)| each.job.request(&regions[at], picked[at].2));
    let measured = prepare.extract(&scan, &kept, &requests.collect::<Vec<_>>());
    let name = case.volumes.describe(&extractions[0].image);
    let outputs = extractions.iter().zip(measured).map(|(extraction, regions)| match regions {
        Ok(regions) => Ok(output(&extraction.job, &regions, prepare.orientation(&scan))),
        Err(Failed { region, cause }) => {
            let region = region.map(|place| format!(", region `{}`", extraction.pick.names[place]));
            let (region, image) = (region.unwrap_or_default(), extraction.job.filter.name());
            Err(Failure::new(format!("{name}{region}, image `{image}`: {cause}")))
        }
    });
    Ok(outputs.collect())
}

/// One row a region and feature, since a wide table of one row would be mostly metadata.
fn output(job: &Job, regions: &[Features], order: Orientation) -> Table {
    let columns = job.columns();
    let numbers = (1..)
        .take(regions.len())
        .flat_map(|number| std::iter::repeat_n(Some(number), columns.len()));
    Table::default()
        .with_values("region", numbers)
        .with_values(
            "feature",
            regions.iter().flat_map(|_| columns.iter().map(|(_, name)| name.clone())),
        )
        .with_values("value", regions.iter().flat_map(|region| region.values.iter().copied()))
        .with_attribute(VOXEL_ORDER, order)
        .with_attribute(NOTES, json!(Vec::from_iter(regions.iter().map(|region| &region.notes))))
}
