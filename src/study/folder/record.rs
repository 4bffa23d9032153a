//! The text of `run.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::store::Hash;
use crate::study::TestUse;

pub const RECORD: &str = "run.json";
pub const FORMAT: &str = "pleura run 2";
pub const TEST_USE: &str = "models_scored";
const FILES: &str = "files";
const CLAIMS: &str = "claims";
const UNFINISHED: &str = "unfinished";
/// The hash of the rest, which shows whether the record was edited.
const SEAL: &str = "seal";

/// A file of ours. The hashes are BLAKE3.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Listed {
    /// Of what the file was made from.
    pub content: String,
    pub file: String,
    pub bytes: u64,
}

impl Listed {
    pub fn of(content: Hash, bytes: &[u8]) -> Self {
        let file = blake3::hash(bytes).to_string();
        Self { content: content.to_string(), file, bytes: bytes.len() as u64 }
    }
}

/// Paths with what we may have written to each, in the folder itself or among its outdated files.
pub type Claims = BTreeSet<(String, Listed)>;

#[derive(Clone, PartialEq)]
pub struct Record(Map<String, Value>);

impl Record {
    pub fn finished(facts: &Value, files: &BTreeMap<&str, &Listed>, in_the_way: &[&str]) -> Self {
        let mut record = Self::of(facts);
        if !in_the_way.is_empty() {
            record.0.insert("complete".into(), false.into());
            record.0.insert("edited_or_not_ours".into(), json!(in_the_way));
        }
        record.0.insert(FILES.into(), json!(files));
        record
    }

    pub fn unfinished() -> Self {
        let note = "a run is under way, was cut short, or covered only some cases";
        Self::of(&json!({"complete": false, UNFINISHED: note, FILES: {}}))
    }

    fn of(facts: &Value) -> Self {
        let facts = facts.as_object().into_iter().flatten().map(|(k, v)| (k.clone(), v.clone()));
        Self([("format".into(), FORMAT.into())].into_iter().chain(facts).collect())
    }

    pub fn with_claims(mut self, claims: &Claims) -> Self {
        self.0.insert(CLAIMS.into(), json!(claims));
        self
    }

    pub fn study(&self) -> Option<String> {
        self.0.get("study")?.as_str().map(str::to_owned)
    }

    pub fn test_use(&self) -> TestUse {
        self.0.get(TEST_USE).and_then(|it| TestUse::deserialize(it).ok()).unwrap_or_default()
    }

    pub fn is_finished(&self) -> bool {
        !self.0.contains_key(UNFINISHED)
    }

    /// Whether the file at `path` had this content when the record was written.
    pub fn vouches_for(&self, path: &str, content: Hash) -> bool {
        !self.0.contains_key(CLAIMS) && self.content_of(path) == Some(&content.to_hex())
    }

    pub fn content_of(&self, path: &str) -> Option<&str> {
        self.0.get(FILES)?.get(path)?["content"].as_str()
    }

    /// All files that it knows as ours. A folder may come from anywhere, so no path may lead out of it.
    pub fn claims(&self) -> impl Iterator<Item = (String, Listed)> + use<> {
        let files = self.0.get(FILES).and_then(|files| BTreeMap::deserialize(files).ok());
        let claims = self.0.get(CLAIMS).and_then(|claims| Claims::deserialize(claims).ok());
        let all = files.into_iter().flatten().chain(claims.into_iter().flatten());
        all.filter(|(path, _)| {
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        })
    }

    /// Nothing, if this version did not write these bytes.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut record = Self(serde_json::from_slice(bytes).ok()?);
        let seal = record.0.shift_remove(SEAL)?;
        (*record.0.get("format")? == FORMAT && seal == record.seal()).then_some(record)
    }

    pub fn text(&self) -> Vec<u8> {
        let mut sealed = self.0.clone();
        sealed.insert(SEAL.into(), self.seal().into());
        format!("{:#}\n", Value::Object(sealed)).into_bytes()
    }

    fn seal(&self) -> String {
        blake3::hash(&serde_json::to_vec(&self.0).expect("it is JSON already")).to_string()
    }
}
