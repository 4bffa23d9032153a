//! A study: its YAML file as a checked graph of stages, and the runs of that graph.

mod check;
mod check_balance;
mod designs;
mod diff;
mod expand;
mod folder;
mod graph;
mod headers;
mod masks;
mod model_file;
mod predict;
mod private;
mod publish;
mod results;
mod run;
mod schema;
mod spread;
mod templates;
mod test_use;
mod upkeep;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

pub use check::{CaseFault, SameScan};
pub use check_balance::Balance;
pub use diff::diff;
pub use folder::{ResultFile, ResultsError, ResultsFolder};
pub use model_file::ModelFile;
pub use predict::{NewCases, PredictError, Predicting, Predictions};
pub use publish::Published;
pub use results::PICTURES;
pub use run::{Planned, Problem, Run, Scope};
pub use schema::{reference, schema};
pub use spread::{Reported, Survey, Unit, Wave};
pub use templates::TEMPLATES;
pub use test_use::TestUse;
pub use upkeep::{Cache, Size, Sizes, StageSize, StudySize};

use crate::cohort::{self, Cohort, FailedCases, Sheet};
use crate::engine::StageId;
use crate::spelling;
use crate::stages::{self, Convention, Link, Stage, Work};
use crate::yaml::{Document, Entries, Fault, Located, Node};

/// A study file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spec {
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

/// The study or an argument is wrong. The message points at the line, where there is one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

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

pub struct Study {
    pub name: String,
    pub seed: u64,
    pub convention: Convention,
    pub cohort: Cohort,
    /// Each comes after all that it reads. A written stage stands here once for each way in which
    /// it differs between designs, and those stand together.
    pub stages: Vec<Stage>,
    graph: graph::Graph,
    /// The stages in which a failure excludes a case: those that work over the whole cohort reads.
    deciding: Vec<StageId>,
    /// As written.
    definition: String,
    folder: PathBuf,
    cache: PathBuf,
    headers: std::sync::Arc<headers::Headers>,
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
    fn link(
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
        let excludes = cohort.failed_cases == FailedCases::Exclude;
        let over_cohort = (0..stages.len()).filter(|&at| excludes && stages[at].is_over_cohort());
        let read: BTreeSet<_> = over_cohort.flat_map(|at| graph.needed_by(StageId(at))).collect();
        let deciding = read.into_iter().filter(|stage| !stages[stage.0].is_over_cohort()).collect();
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

    /// Where results go unless the user says otherwise.
    pub fn results_folder(&self) -> PathBuf {
        self.folder.join("results").join(&self.name)
    }

    /// The stages of each name, in the order of running.
    pub fn written(&self) -> Vec<Vec<StageId>> {
        let ids: Vec<_> = (0..self.stages.len()).map(StageId).collect();
        let same = |a: &StageId, b: &StageId| self.stages[a.0].name == self.stages[b.0].name;
        ids.chunk_by(same).map(<[_]>::to_vec).collect()
    }

    /// The stages of that name: more than one, if it differs between designs.
    pub fn named(&self, name: &str) -> Result<Vec<StageId>, Invalid> {
        let written = self.written();
        let names = || written.iter().map(|ids| self.stages[ids[0].0].name.as_str());
        let missing = || {
            Invalid(format!("the study has no stage `{name}`: {}", spelling::hint(name, names())))
        };
        names().position(|known| known == name).map(|at| written[at].clone()).ok_or_else(missing)
    }

    /// A stage as messages call it: with its design, if it has namesakes.
    pub fn title(&self, id: StageId) -> String {
        let Stage { name, designs, .. } = &self.stages[id.0];
        let neighbours = [id.0.wrapping_sub(1), id.0 + 1].map(|at| self.stages.get(at));
        match neighbours.iter().flatten().any(|other| other.name == *name) {
            true => format!("{name} [{}]", designs[0].label),
            false => name.clone(),
        }
    }

    /// The result that `STAGE` or `STAGE.TABLE` names.
    pub fn result(&self, name: &str) -> Result<(StageId, &'static str), Invalid> {
        let (stage, table) =
            name.split_once('.').map_or((name, None), |(stage, table)| (stage, Some(table)));
        let id = self.named(stage)?[0];
        let results = self.result_names().filter(|&(other, _)| other == id).map(|(_, name)| name);
        let (results, verb) = (Vec::from_iter(results), self.stages[id.0].verb);
        let found = results.iter().find(|&&known| table.is_none_or(|table| table == known));
        found.map(|&table| (id, table)).ok_or_else(|| match (table, &results[..]) {
            (Some(table), [_, ..]) => Invalid(format!(
                "`{stage}` has no table `{table}`: {}",
                spelling::hint(table, results.clone())
            )),
            _ => Invalid(format!("`{stage}` is a `{verb}` stage, which has no table to show")),
        })
    }

    /// The stages that `stage` reads.
    pub fn inputs(&self, stage: StageId) -> Vec<StageId> {
        self.graph.inputs(stage)
    }

    /// What the stages of this one's name read in any design, as the first stage of each name.
    pub fn written_inputs(&self, stage: StageId) -> Vec<StageId> {
        let written = self.written();
        let namesakes =
            |id: StageId| written.iter().find(|ids| ids.contains(&id)).into_iter().flatten();
        let inputs = namesakes(stage).flat_map(|&id| self.inputs(id));
        BTreeSet::from_iter(inputs.filter_map(|id| namesakes(id).next().copied()))
            .into_iter()
            .collect()
    }

    /// The stages of a name, what they read, and what decides which cases they have.
    fn needed_by(&self, name: &str) -> Vec<StageId> {
        let named = (0..self.stages.len()).filter(|&at| self.stages[at].name == name);
        let mut needed = BTreeSet::new();
        for at in named {
            needed.extend(self.graph.needed_by(StageId(at)));
            if self.stages[at].is_over_cohort() {
                needed.extend(&self.deciding);
            }
        }
        needed.into_iter().collect()
    }

    /// The part of the study up to a stage, or for some cases, or both.
    pub fn scope(&self, until: Option<&str>, cases: &[String]) -> Result<Scope, Invalid> {
        let rows = cases.iter().map(|id| self.cohort.sheet.row(id.trim()).map_err(Invalid));
        let rows: BTreeSet<_> = rows.collect::<Result<_, _>>()?;
        Ok(Scope {
            stages: until.map(|name| self.named(name).map(|_| self.needed_by(name))).transpose()?,
            rows: (!rows.is_empty()).then(|| rows.into_iter().collect()),
            memory: None,
        })
    }
}

fn is_folder_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && !name.contains(|mark: char| "/\\:".contains(mark) || mark.is_control())
}
