//! Tasks, and the keys that identify their outputs.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::panics;
use crate::store::{Digest, Hash};

/// A stage's position in the order of running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StageId(pub usize);

/// What is known of an output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Ready(Hash),
    /// A task of this stage must run first.
    Pending(StageId),
    /// It, or something that it reads, failed.
    Blocked,
}

impl State {
    /// One state that stands for all of these, in this order.
    pub fn all(states: impl IntoIterator<Item = Self>) -> Self {
        let mut digest = Digest::of("outputs");
        let mut pending = None;
        for state in states {
            match state {
                Self::Ready(hash) => _ = digest.hash(hash),
                Self::Pending(_) => pending = pending.or(Some(state)),
                Self::Blocked => return state,
            }
        }
        pending.unwrap_or(Self::Ready(digest.finish()))
    }
}

/// What a task does, whatever it does it to.
#[derive(Debug, Serialize, Deserialize)]
pub struct Definition {
    /// Of the verb, and of each step or model that it runs.
    pub(super) versions: BTreeMap<String, u32>,
    pub(super) parameters: serde_json::Value,
    #[serde(skip)]
    hash: Option<Hash>,
}

impl Definition {
    /// `work` tells apart the kinds of task that one verb has.
    pub fn new(
        work: &str,
        versions: impl IntoIterator<Item = (impl ToString, u32)>,
        parameters: serde_json::Value,
    ) -> Arc<Self> {
        let versions = versions.into_iter().map(|(name, version)| (name.to_string(), version));
        let mut definition = Self { versions: versions.collect(), parameters, hash: None };
        definition.hash = Some(Digest::of(work).text(&definition.json()).finish());
        Arc::new(definition)
    }

    pub(super) fn json(&self) -> String {
        serde_json::to_string(self).expect("a definition is JSON already")
    }

    pub fn versions(&self) -> &BTreeMap<String, u32> {
        &self.versions
    }
}

/// One unit of cached work. Its stage, case and part are labels, and no part of its key.
#[derive(Clone, Debug)]
pub struct Task {
    pub stage: StageId,
    pub case: Option<Arc<str>>,
    pub part: Arc<str>,
    pub definition: Arc<Definition>,
    pub(super) inputs: Box<[(&'static str, State)]>,
    /// Why an input could not even be hashed.
    pub(super) fault: Option<Box<str>>,
}

impl Task {
    pub fn new(stage: StageId, definition: &Arc<Definition>) -> Self {
        let definition = definition.clone();
        Self {
            stage,
            case: None,
            part: Arc::default(),
            definition,
            inputs: Box::default(),
            fault: None,
        }
    }

    pub fn case(self, id: &Arc<str>) -> Self {
        Self { case: Some(id.clone()), ..self }
    }

    pub fn part(self, part: impl Into<Arc<str>>) -> Self {
        Self { part: part.into(), ..self }
    }

    pub fn reads(self, role: &'static str, input: State) -> Self {
        // Every task stays in the log, where spare room would add up.
        Self { inputs: [&self.inputs[..], &[(role, input)]].concat().into(), ..self }
    }

    /// Reads something outside the store, and fails if that could not be hashed.
    pub fn reads_source(self, role: &'static str, content: Result<Hash, String>) -> Self {
        match content {
            Ok(hash) => self.reads(role, State::Ready(hash)),
            Err(cause) => Self { fault: self.fault.or(Some(cause.into())), ..self },
        }
    }

    /// Whether something outside the store that it reads could not be hashed.
    pub fn lacks_source(&self) -> bool {
        self.fault.is_some()
    }

    /// The key, or the state of the input that keeps it from being known.
    pub fn key(&self) -> Result<Hash, State> {
        let definition = self.definition.hash.map(State::Ready);
        match State::all(definition.into_iter().chain(self.inputs.iter().map(|input| input.1))) {
            State::Ready(key) => Ok(key),
            unknown => Err(unknown),
        }
    }
}

/// Why a task gave no output.
#[derive(Clone, Debug)]
pub enum Failure {
    /// For the user: what is wrong, and the remedy.
    Cause(String),
    /// The store let it down, and the engine is dealing with that.
    Interrupted,
}

impl Failure {
    pub fn new(cause: impl ToString) -> Self {
        Self::Cause(cause.to_string())
    }

    /// Turns a panic into the failure of one task.
    pub fn catch<T>(work: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        panics::catch(work).unwrap_or_else(|message| {
            Err(Self::new(format!("this is a bug in pleura, please report it: {message}")))
        })
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Self::Cause(cause) => cause,
            Self::Interrupted => "it failed or has not run: use `pleura run` first",
        })
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
