//! The regions that the cache holds for each case of a stage.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Invalid, Scope, Study};
use crate::engine::{self, Engine, Mode, Silent, StageId};
use crate::image::Region;
use crate::stages::{Gives, Labels, stored_regions};
use crate::store::Store;

impl Study {
    /// Where exported masks go unless the user says otherwise.
    pub fn exports_folder(&self) -> PathBuf {
        self.folder.join("exports").join(&self.name)
    }

    /// A stage that gives regions, and their labels.
    pub fn labels(&self, name: &str) -> Result<(StageId, &Labels), Invalid> {
        let [id] = self.named(name)?[..] else {
            return Err(Invalid(format!(
                "`{name}` differs between designs: export from a copy of the study that has one"
            )));
        };
        let stage = &self.stages[id.0];
        match &stage.gives {
            Gives::Regions(set) => Ok((id, &set.labels)),
            _ => Err(Invalid(format!(
                "`{name}` is a `{}` stage, which has no masks and no model",
                stage.verb
            ))),
        }
    }

    /// Hands `visit` each case's id, and its regions if the cache has them. Computes nothing.
    pub fn each_mask<T: Send>(
        &self,
        stage: StageId,
        scope: &Scope,
        visit: impl Fn(&str, Option<Vec<Region>>) -> T + Sync,
    ) -> Result<Vec<(Arc<str>, T)>, engine::Error> {
        let store = self.indexed(Store::read_only(&self.cache));
        let pass = |engine: &Engine| {
            let (_, cases) = self.pass(engine, scope);
            engine::in_lanes(cases.len(), |at| {
                let stored = engine.read(cases[at].outputs[stage.0][0]);
                let regions = stored.and_then(|table| stored_regions(&table)).ok();
                (cases[at].id.clone(), visit(&cases[at].id, regions))
            })
        };
        Ok(Engine::drive(&store, vec![Mode::Read; self.stages.len()], &Silent, pass)?.0)
    }
}
