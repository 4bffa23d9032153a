//! From a study file to its checked stages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Invalid, Study, designs, expand, graph, headers};
use crate::cohort::{self, Cohort, FailedCases, Sheet};
use crate::convention::Convention;
use crate::engine::StageId;
use crate::stages::{self, Link, Stage, Work};
use crate::yaml::{Document, Entries, Fault, Located, Node};

/// A study file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Spec {
    /// Names the folder of results. Without this key, the file's name does.
    study: Option<Located<String>>,
    #[serde(default)]
    convention: Convention,
    /// Decides every random draw.
    #[serde(default)]
    seed: u64,
    /// The folder of the cache, if it is not `cache`.
    cache: Option<PathBuf>,
    cohort: Located<cohort::Spec>,
    /// Axes, each with a list of values or with named bundles of settings. `$axis` uses one.
    #[schemars(with = "Option<Entries<serde_json::Value>>")]
    designs: Option<Located<Entries<Node>>>,
    #[schemars(with = "Entries<stages::Spec>")]
    stages: Located<Entries<Node>>,
}

/// What the command line may replace in a study.
#[derive(Default)]
pub struct Overrides {
    pub cohort: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub allow_programs: bool,
    /// The last stage that is wanted. Stages that it does not read then need not suit the cohort, so
    /// that the imaging can be tried on a few scans.
    pub until: Option<String>,
}

impl Study {
    /// Checks all that can be checked without opening a scan.
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Self, Invalid> {
        let document = Document::read(path).map_err(Invalid)?;
        let part = |fault| match overrides.until.as_deref() {
            Some(last) => Self::link(&document, path, overrides, Some(last), None),
            None => Err(fault),
        };
        Self::link(&document, path, overrides, None, None)
            .or_else(part)
            .map_err(|fault| Invalid(document.explain(&fault)))
    }

    /// `cases` replace the whole `cohort`: a sheet, and the folder that its paths start from.
    pub(super) fn link(
        document: &Document,
        path: &Path,
        overrides: &Overrides,
        last: Option<&str>,
        cases: Option<(Sheet, PathBuf)>,
    ) -> Result<Self, Fault> {
        let spec: Spec = document.parse()?;
        if spec.stages.0.is_empty() && cases.is_none() {
            return Err(spec.stages.fault("the study has no stage"));
        }
        let folder = path.with_file_name("");
        let name = match &spec.study {
            Some(name) if !is_folder_name(name) => {
                return Err(name.fault(format!("`{name}` cannot name a folder of results")));
            }
            Some(name) => name.value.clone(),
            None => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        };
        let instances =
            expand::expand(&spec.stages, &designs::Designs::new(spec.designs.as_ref())?)?;
        let instances = expand::up_to(instances, last);
        let graph = graph::Graph::of(instances.iter().map(|instance| &*instance.inputs));
        let own_cache = || folder.join(spec.cache.as_deref().unwrap_or("cache".as_ref()));
        let cache = overrides.cache.clone().unwrap_or_else(own_cache);
        let (headers, sheet) = (headers::Headers::new(&cache), overrides.cohort.as_deref());
        let cohort = match cases {
            Some((sheet, folder)) => Cohort::of_sheet(sheet, folder, &headers.reader()),
            None => Cohort::load(&spec.cohort, &folder, sheet, spec.seed, &headers.reader())?,
        };
        let mut stages = Vec::new();
        for expand::Instance { name, spec: stage, written, inputs, designs } in instances {
            let (verb, parameters) = stage.verb();
            let version = parameters.version();
            let results = [parameters.results(), &parameters.optional_results()].concat();
            let (gives, work) = parameters.link(&Link {
                id: StageId(stages.len()),
                name,
                verb,
                version,
                place: name.place,
                cohort: &cohort,
                folder: &folder,
                convention: spec.convention,
                seed: spec.seed,
                allow_programs: overrides.allow_programs,
                earlier: &stages,
                inputs: &inputs,
            })?;
            stages.push(Stage {
                name: name.value.clone(),
                designs,
                verb,
                version,
                written: written[verb].clone(),
                results,
                inputs,
                gives,
                work,
            });
        }
        for stage in &stages {
            if let Work::Cohort(work) = &stage.work {
                work.check_among(&stages)?;
            }
        }
        let deciding = match cohort.failed_cases {
            FailedCases::Exclude => read_over_cohort(&stages, &graph),
            FailedCases::Wait => Vec::new(),
        };
        let definition = document.text().to_owned();
        Ok(Self {
            name,
            seed: spec.seed,
            convention: spec.convention,
            cohort,
            stages,
            graph,
            deciding,
            definition,
            folder,
            cache,
            headers,
        })
    }
}

/// The imaging stages that work over the whole cohort reads, directly or not.
fn read_over_cohort(stages: &[Stage], graph: &graph::Graph) -> Vec<StageId> {
    let over_cohort = (0..stages.len()).filter(|&at| stages[at].is_over_cohort());
    let read: BTreeSet<_> = over_cohort.flat_map(|at| graph.needed_by(StageId(at))).collect();
    read.into_iter().filter(|stage| !stages[stage.0].is_over_cohort()).collect()
}

fn is_folder_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && !name.contains(|mark: char| "/\\:".contains(mark) || mark.is_control())
}
