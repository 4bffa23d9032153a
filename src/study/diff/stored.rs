//! A folder of results, as named facts that can be set beside another's.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use crate::stages::DESIGN;
use crate::store::parquet;
use crate::study::Invalid;
use crate::study::folder::{FORMAT, RECORD};
use crate::table::{ID, Table};
use crate::yaml::{Node, Value};

/// The part of `run.json` that is compared.
#[derive(Deserialize)]
pub struct Stored {
    #[serde(skip)]
    folder: PathBuf,
    format: String,
    pleura: String,
    definition: String,
    synthetic: bool,
    complete: bool,
    stages: Vec<StoredStage>,
}

#[derive(Deserialize)]
struct StoredStage {
    name: String,
    verb: String,
    version: u32,
}

/// Values by name, in the order of their table or file.
pub type Facts = IndexMap<String, String>;

impl Stored {
    pub fn read(path: &Path) -> Result<Self, Invalid> {
        let folder = if path.ends_with(RECORD) { path.with_file_name("") } else { path.to_owned() };
        let record = std::fs::read(folder.join(RECORD)).ok();
        let stored = record.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let stored = stored.filter(|stored| stored.format == FORMAT).ok_or_else(|| {
            Invalid(format!(
                "`{}` holds no finished run: name a folder that `pleura run` wrote",
                path.display()
            ))
        })?;
        Ok(Self { folder, ..stored })
    }

    /// The table `name` of each stage of these verbs that has one.
    fn tables(&self, verbs: &[&str], name: &str) -> Result<Vec<(&str, Table)>, Invalid> {
        let stages = self.stages.iter().filter(|stage| verbs.contains(&stage.verb.as_str()));
        let paths = stages.map(|stage| {
            (&*stage.name, self.folder.join(format!("{}.{name}.parquet", stage.name)))
        });
        let read = |(stage, path): (_, PathBuf)| {
            let table = std::fs::read(&path).ok().and_then(parquet::decode);
            table.map(|table| (stage, table)).ok_or_else(|| {
                Invalid(format!("`{}` is damaged: run its study again", path.display()))
            })
        };
        paths.filter(|(_, path)| path.exists()).map(read).collect()
    }

    pub fn definition(&self) -> Result<Facts, Invalid> {
        let mut facts = Facts::new();
        if let Ok(root) = Node::of_text(&self.definition) {
            flatten(&root, "", &mut facts);
        }
        facts.insert("(release of pleura)".into(), self.pleura.clone());
        facts.insert("(synthetic cases)".into(), self.synthetic.to_string());
        facts.insert("(complete run)".into(), self.complete.to_string());
        facts.extend(
            self.stages
                .iter()
                .map(|it| (format!("(version of `{}`)", it.verb), it.version.to_string())),
        );
        Ok(facts)
    }

    pub fn cases(&self) -> Result<Facts, Invalid> {
        let mut facts = Facts::new();
        for (_, table) in self.of_cases()? {
            facts.extend(
                (0..table.rows()).map(|row| {
                    (format!("the cohort\n{}", cells(&table, row, &[ID])), String::new())
                }),
            );
        }
        for (stage, table) in self.tables(&["split"], "cases")? {
            let fact = |row| {
                (
                    format!("{}\n{}", title(stage, &table, row), cells(&table, row, &[ID])),
                    cells(&table, row, &["outcome", "event", "partition"]),
                )
            };
            facts.extend((0..table.rows()).map(fact));
        }
        Ok(facts)
    }

    /// The tables that have a row for each case.
    pub fn of_cases(&self) -> Result<Vec<(&str, Table)>, Invalid> {
        let kinds = [
            (&["extract"][..], "features"),
            (&["table"], "table"),
            (&["segment", "sectorize"], "volumes"),
        ];
        let tables = kinds.into_iter().map(|(verbs, name)| self.tables(verbs, name));
        Ok(tables.collect::<Result<Vec<_>, _>>()?.concat())
    }

    pub fn features(&self) -> Result<Facts, Invalid> {
        let mut facts = Facts::new();
        for (stage, table) in self.tables(&["select"], "features")? {
            let fact = |row| {
                (
                    format!("{}\n{}", title(stage, &table, row), cells(&table, row, &["feature"])),
                    cells(&table, row, &["weight"]),
                )
            };
            facts.extend((0..table.rows()).map(fact));
        }
        Ok(facts)
    }

    pub fn metrics(&self) -> Result<Facts, Invalid> {
        let mut facts = Facts::new();
        let kinds = [
            ("metrics", ["partition", "metric"].as_slice(), "value", ""),
            ("tests", &["partition", "column", "by"], "p", ", p"),
        ];
        for (name, keys, value, suffix) in kinds {
            for (stage, table) in self.tables(&["cross-validate", "test"], name)? {
                let fact = |row| {
                    (
                        format!(
                            "{}\n{}{suffix}",
                            title(stage, &table, row),
                            cells(&table, row, keys)
                        ),
                        cells(&table, row, &[value]),
                    )
                };
                facts.extend((0..table.rows()).map(fact));
            }
        }
        Ok(facts)
    }
}

fn flatten(node: &Node, path: &str, facts: &mut Facts) {
    match &node.value {
        Value::Map(entries) if !entries.is_empty() => {
            let joint = if path.is_empty() { "" } else { "." };
            entries
                .iter()
                .for_each(|(key, value)| flatten(value, &format!("{path}{joint}{key}"), facts));
        }
        _ => _ = facts.insert(path.to_owned(), node.to_string()),
    }
}

pub fn cells(table: &Table, row: usize, columns: &[&str]) -> String {
    Vec::from_iter(columns.iter().filter_map(|name| Some(table.column(name)?.text(row)))).join(", ")
}

fn title(stage: &str, table: &Table, row: usize) -> String {
    match &*cells(table, row, &[DESIGN]) {
        "" | "default" => format!("`{stage}`"),
        design => format!("`{stage}` [{design}]"),
    }
}
