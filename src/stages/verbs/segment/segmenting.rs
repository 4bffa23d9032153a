//! The tasks of a `segment` stage.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::structure::{GivenLungs, Search};
use super::tool::{Tool, refuse_no_lungs};
use crate::cohort::SheetColumn;
use crate::engine::{Definition, Failure, Task};
use crate::stages::imaging::labels::Expect;
use crate::stages::imaging::memory;
use crate::stages::imaging::quality::{QUALITY, Quality};
use crate::stages::imaging::regions::{Made, RegionSet};
use crate::stages::{CaseRun, CaseWork, CohortRun, MaskColumn, Outputs};

pub(super) enum Source {
    Scan(Search),
    Within(Search, GivenLungs),
    Mask(SheetColumn),
    Tool(Box<dyn Tool>, Vec<PathBuf>),
}

pub(super) struct Segmenting {
    pub image: SheetColumn,
    pub source: Source,
    pub definition: Arc<Definition>,
    pub corrections: Option<SheetColumn>,
    pub correction: Arc<Definition>,
    pub set: RegionSet,
    pub quality: Quality,
    pub pictures: bool,
    pub folder: PathBuf,
    pub allow_programs: bool,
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
            case.reserve_by_voxel(memory::FOR_TOOLS);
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
