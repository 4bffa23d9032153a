//! A study: its YAML file as a checked graph of stages, and the runs of that graph.

mod check;
mod check_balance;
mod copies;
mod designs;
mod diff;
mod expand;
mod folder;
mod graph;
mod headers;
mod load;
mod masks;
mod model_file;
mod outcome;
mod pass;
mod predict;
mod private;
mod publish;
mod results;
mod run;
mod schema;
mod scope;
mod spread;
mod templates;
mod test_use;
mod upkeep;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use check::CaseFault;
pub use check_balance::Balance;
pub use copies::SameScan;
pub use diff::diff;
pub use folder::{ResultFile, ResultsError, ResultsFolder};
pub use load::Overrides;
pub use model_file::ModelFile;
pub use outcome::{Problem, Run};
pub use predict::{NewCases, PredictError, Predicting, Predictions};
pub use publish::Published;
pub use results::PICTURES;
pub use run::Planned;
pub use schema::{reference, schema};
pub use scope::Scope;
pub use spread::{Reported, Survey, Unit, Wave};
pub use templates::TEMPLATES;
pub use test_use::TestUse;
pub use upkeep::{Cache, Size, Sizes, StageSize, StudySize};

use crate::cohort::Cohort;
use crate::convention::Convention;
use crate::engine::StageId;
use crate::spelling;
use crate::stages::Stage;

/// The study or an argument is wrong. The message points at the line, where there is one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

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
}
