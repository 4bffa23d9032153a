//! One case on its way through the imaging stages. Whatever it loads, it loads once.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::extraction::{self, Deferred, Extraction};
use super::memory;
use super::regions::{Made, Pick};
use super::volumes::Volumes;
use crate::cohort::{Cohort, FailedCases};
use crate::engine::{Definition, Engine, Failure, Mode, Probe, Reservation, StageId, State, Task};
use crate::formats;
use crate::image::Region;
use crate::stages::verbs::replicate::Repeat;
use crate::stages::{Picture, Stage, Work, stored_regions};
use crate::store::{Fingerprint, Hash};
use crate::table::Table;

pub struct CaseRun<'a> {
    pub(in crate::stages) engine: &'a Engine<'a>,
    pub(in crate::stages) volumes: Volumes<'a>,
    /// Extractions wait for the end of the case, so that they can share their filters.
    pub(in crate::stages) deferred: Vec<Deferred>,
    pub(in crate::stages) outcome: CaseOutcome,
    stages: &'a [Stage],
    stage: StageId,
    /// While `stage` measures the case again: the replicate's number, and the stage that it redoes.
    replicate: Option<usize>,
    redone: Option<StageId>,
    regions: HashMap<Hash, Arc<[Region]>>,
    cohort: &'a Cohort,
    /// Of the scan, once that is known.
    voxels: Option<u64>,
    /// Comes last, so that it is given up after all that it stands for.
    reservation: Reservation<'a>,
}

pub struct CaseOutcome {
    pub row: usize,
    pub id: Arc<str>,
    /// The outputs of each stage's tasks.
    pub outputs: Vec<Vec<State>>,
    pub pictures: Vec<Picture>,
    pub worked: bool,
    /// What becomes of it, if the study names a field of its header and that cannot be read.
    pub unread: Option<FailedCases>,
    files: Box<[(PathBuf, Fingerprint)]>,
}

impl CaseOutcome {
    /// Whether a scan or mask is no longer what the case was run on.
    pub fn has_changed(&self) -> bool {
        self.files.iter().any(|(path, fingerprint)| {
            let holds = |files: &[PathBuf]| fingerprint.holds(files).unwrap_or(false);
            let holds_alone = formats::seems_alone(path) && holds(std::slice::from_ref(path));
            !holds_alone && !formats::files_of(path).is_ok_and(|files| holds(&files))
        })
    }
}

impl<'a> CaseRun<'a> {
    /// Takes the case in `row` through every stage that works case by case.
    pub fn through(
        stages: &'a [Stage],
        engine: &'a Engine<'a>,
        cohort: &'a Cohort,
        row: usize,
    ) -> CaseOutcome {
        let id = cohort.sheet.ids()[row].clone();
        let mut case = Self {
            engine,
            volumes: Volumes::new(cohort, row, engine.store()),
            deferred: Vec::new(),
            outcome: CaseOutcome {
                row,
                id,
                outputs: vec![Vec::new(); stages.len()],
                pictures: Vec::new(),
                worked: false,
                unread: cohort.header_fault(row).map(|_| cohort.failed_cases),
                files: Box::default(),
            },
            stages,
            stage: StageId(0),
            replicate: None,
            redone: None,
            regions: HashMap::new(),
            cohort,
            voxels: None,
            reservation: engine.memory().empty_reservation(),
        };
        if let Some(cause) = cohort.header_fault(row) {
            // No stage owns the header, so the first that runs tells of it.
            let mut all = (0..stages.len()).map(StageId);
            case.stage = all.find(|&stage| engine.mode(stage) != Mode::Read).unwrap_or(StageId(0));
            let task = case.task(&Definition::new("header", [("header", 1)], ().into()));
            engine.probe(task.reads_source("scan", Err(cause.to_owned())));
        }
        for (index, stage) in stages.iter().enumerate() {
            if let Work::Cases(work) = &stage.work {
                case.stage = StageId(index);
                work.run(&mut case);
            }
        }
        extraction::finish(&mut case);
        // An outcome stays for the whole run, and spare room adds up over a cohort.
        let exact = |outputs: Vec<State>| outputs.to_vec();
        let outputs = case.outcome.outputs.into_iter().map(exact).collect();
        CaseOutcome { files: case.volumes.into_files().as_slice().into(), outputs, ..case.outcome }
    }

    /// Waits until there is room for this many bytes for each voxel of the scan.
    pub(in crate::stages) fn reserve_by_voxel(&mut self, bytes: u64) {
        if self.is_alone() {
            return;
        }
        let voxels = *self.voxels.get_or_insert_with(|| {
            self.cohort.images().map_or(0, |image| self.volumes.voxel_count(image) as u64)
        });
        self.reservation.grow_to(bytes * voxels, || self.volumes.unload());
    }

    /// Waits until there is room for extractions that share a preparation.
    pub(in crate::stages) fn reserve_to_extract(
        &mut self,
        extractions: &[&Extraction],
    ) -> Result<(), Failure> {
        if self.is_alone() {
            return Ok(());
        }
        let mut sets = HashMap::new();
        for Extraction { pick, .. } in extractions {
            sets.insert(pick.stage, self.region_set(pick)?);
        }
        let regions = Vec::from_iter(sets.values().flat_map(|set| set.iter()));
        self.reservation
            .grow_to(memory::to_extract(extractions, &regions), || self.volumes.unload());
        Ok(())
    }

    /// A case that no other runs beside always may run, and needs no estimate.
    fn is_alone(&self) -> bool {
        rayon::current_num_threads().min(self.cohort.sheet.ids().len()) == 1
    }

    pub(in crate::stages) fn task(&self, definition: &Arc<Definition>) -> Task {
        let task = Task::new(self.stage, definition).case(&self.outcome.id);
        match (self.replicate, self.redone) {
            (Some(number), Some(stage)) => {
                task.part(format!("replicate {number}, {}", self.stages[stage.0].name))
            }
            (Some(number), None) => task.part(format!("replicate {number}")),
            (None, _) => task,
        }
    }

    /// One of several tasks of a stage, which may measure a perturbed scan.
    pub(in crate::stages) fn part_task(
        &self,
        definition: &Arc<Definition>,
        part: &Arc<str>,
        perturbation: Option<Hash>,
    ) -> Task {
        let task = self.task(definition);
        let part = if task.part.is_empty() {
            part.clone()
        } else {
            format!("{}, {part}", task.part).into()
        };
        perturbation
            .into_iter()
            .fold(task.part(part), |task, it| task.reads("perturbation", State::Ready(it)))
    }

    /// Gives the stage the outputs of an earlier one.
    pub(in crate::stages) fn give_as_in(&mut self, stage: StageId) {
        extraction::finish(self);
        self.outcome.outputs[stage.0].clone().into_iter().for_each(|state| _ = self.give(state));
    }

    /// The tasks of `work` are named after this replicate.
    pub(in crate::stages) fn as_replicate(&mut self, number: usize, work: impl FnOnce(&mut Self)) {
        self.replicate = Some(number);
        work(self);
        self.replicate = None;
    }

    /// Takes other files through earlier stages, and gives this stage the outputs of the last.
    pub(in crate::stages) fn repeat(&mut self, repeat: &Repeat) {
        extraction::finish(self);
        let (stages, first) = (self.stages, self.outcome.outputs.clone());
        self.volumes.substitute(&repeat.instead);
        self.voxels = None;
        for &stage in &repeat.stages {
            self.redone = Some(stage);
            self.outcome.outputs[stage.0].clear();
            if let Work::Cases(work) = &stages[stage.0].work {
                work.run(self);
            }
        }
        extraction::finish(self);
        self.volumes.substitute(&[]);
        self.voxels = None;
        let mut again = std::mem::replace(&mut self.outcome.outputs, first);
        if let Some(last) = self.redone.take() {
            self.outcome.outputs[self.stage.0].append(&mut again[last.0]);
        }
    }

    pub(in crate::stages) fn is_repeat(&self) -> bool {
        self.redone.is_some()
    }

    /// Gives the stage its next output, and returns where that is kept.
    pub(in crate::stages) fn give(&mut self, state: State) -> (StageId, usize) {
        let stage = self.redone.unwrap_or(self.stage);
        let outputs = &mut self.outcome.outputs[stage.0];
        outputs.push(state);
        (stage, outputs.len() - 1)
    }

    /// Resolves a task that makes a set of regions.
    pub(in crate::stages) fn give_regions(
        &mut self,
        task: Task,
        compute: impl FnOnce(&mut Self) -> Result<Made, Failure>,
    ) {
        let state = match self.engine.probe(task) {
            Probe::Settled(state) => state,
            Probe::Due(due) => {
                self.outcome.worked = true;
                let mut made = Vec::new();
                let output = self.engine.timed(&[self.stage], || {
                    Failure::catch(|| -> Result<Table, Failure> {
                        self.reserve_by_voxel(memory::FOR_REGIONS);
                        let output = compute(self)?;
                        let table = output.to_table();
                        made = output.regions;
                        Ok(table)
                    })
                });
                let state = self.engine.complete(due, output);
                if let State::Ready(hash) = state {
                    self.regions.insert(hash, made.into());
                }
                state
            }
        };
        self.give(state);
    }

    /// The output that holds the set which `pick` picks from.
    pub(in crate::stages) fn state_of(&self, pick: &Pick) -> State {
        self.outcome.outputs[pick.stage.0][0]
    }

    /// The whole set which `pick` picks from.
    pub(in crate::stages) fn region_set(&mut self, pick: &Pick) -> Result<Arc<[Region]>, Failure> {
        let state = self.state_of(pick);
        let State::Ready(hash) = state else { return Err(Failure::Interrupted) };
        if !self.regions.contains_key(&hash) {
            self.regions.insert(hash, stored_regions(&*self.engine.read(state)?)?.into());
        }
        Ok(self.regions[&hash].clone())
    }
}
