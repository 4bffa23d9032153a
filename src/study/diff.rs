//! What changed between two folders of results.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::Invalid;
use super::folder::{FORMAT, RECORD};
use crate::spelling::{self, counted};
use crate::stages::DESIGN;
use crate::store::parquet;
use crate::table::{ID, Table};
use crate::yaml::{Node, Value};

/// A line for each change, under the headings that have any.
pub type Changes = Vec<(&'static str, Vec<String>)>;

/// The part of `run.json` that is compared.
#[derive(Deserialize)]
struct Stored {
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
type Facts = IndexMap<String, String>;

pub fn diff(old: &Path, new: &Path) -> Result<Changes, Invalid> {
    let runs = [Stored::read(old)?, Stored::read(new)?];
    let both = |facts: fn(&Stored) -> Result<Facts, Invalid>| {
        Ok::<_, Invalid>([facts(&runs[0])?, facts(&runs[1])?])
    };
    let mut changes = vec![
        ("definition", each_change(both(Stored::definition)?)),
        ("cases", by_kind(both(Stored::cases)?, "case")),
        ("values", changed_values(&runs)?),
        ("selected features", by_kind(both(Stored::features)?, "feature")),
        ("metrics", changed_metrics(both(Stored::metrics)?)),
    ];
    changes.retain(|(_, lines)| !lines.is_empty());
    Ok(changes)
}

impl Stored {
    fn read(path: &Path) -> Result<Self, Invalid> {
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

    fn definition(&self) -> Result<Facts, Invalid> {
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

    fn cases(&self) -> Result<Facts, Invalid> {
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
    fn of_cases(&self) -> Result<Vec<(&str, Table)>, Invalid> {
        let kinds = [
            (&["extract"][..], "features"),
            (&["table"], "table"),
            (&["segment", "sectorize"], "volumes"),
        ];
        let tables = kinds.into_iter().map(|(verbs, name)| self.tables(verbs, name));
        Ok(tables.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn features(&self) -> Result<Facts, Invalid> {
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

    fn metrics(&self) -> Result<Facts, Invalid> {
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

fn cells(table: &Table, row: usize, columns: &[&str]) -> String {
    Vec::from_iter(columns.iter().filter_map(|name| Some(table.column(name)?.text(row)))).join(", ")
}

fn title(stage: &str, table: &Table, row: usize) -> String {
    match &*cells(table, row, &[DESIGN]) {
        "" | "default" => format!("`{stage}`"),
        design => format!("`{stage}` [{design}]"),
    }
}

/// Each name with its old and its new value, where those differ.
fn differing(
    [old, new]: &[Facts; 2],
) -> impl Iterator<Item = (&String, Option<&String>, Option<&String>)> {
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    names.map(|name| (name, old.get(name), new.get(name))).filter(|(_, old, new)| old != new)
}

/// A design that only one run has takes one line.
fn changed_metrics(facts: [Facts; 2]) -> Vec<String> {
    let place = |name: &String| name.split_once('\n').unwrap_or_default().0.to_owned();
    let [old, new] = facts.each_ref().map(|facts| BTreeSet::from_iter(facts.keys().map(place)));
    let gone = old.difference(&new).map(|place| format!("{place}: removed"));
    let lines = gone.chain(new.difference(&old).map(|place| format!("{place}: added")));
    let of_both = facts.map(|facts| {
        let shared = facts
            .into_iter()
            .filter(|(name, _)| old.contains(&place(name)) && new.contains(&place(name)));
        shared.map(|(name, value)| (name.replace('\n', ", "), value)).collect()
    });
    lines.chain(each_change(of_both)).collect()
}

fn each_change(facts: [Facts; 2]) -> Vec<String> {
    let shown = |value: Option<&String>| match value {
        Some(value) if value.is_empty() => "blank".to_owned(),
        Some(value) => value.clone(),
        None => "absent".to_owned(),
    };
    let lines = differing(&facts).map(|(name, old, new)| {
        let [mut old, mut new] = [old, new].map(shown);
        // Rounded, unless that hides the change.
        let short = |text: &String| {
            text.parse::<f64>()
                .ok()
                .filter(|_| text.len() > 10)
                .map_or(text.clone(), |it| format!("{it:.4}"))
        };
        if short(&old) != short(&new) {
            (old, new) = (short(&old), short(&new));
        }
        format!("{name}: {old} -> {new}")
    });
    lines.collect()
}

/// A fact's name is its place and its item, on two lines. Items with the same change share a line.
fn by_kind(facts: [Facts; 2], noun: &str) -> Vec<String> {
    let mut items_of = IndexMap::<_, Vec<_>>::new();
    for (name, old, new) in differing(&facts) {
        let (place, item) = name.rsplit_once('\n').unwrap_or_default();
        let change = match (old, new, noun) {
            (None, ..) => "added",
            (_, None, _) => "removed",
            (.., "case") => "with another outcome or partition",
            _ => "with another weight",
        };
        items_of.entry((place, change)).or_default().push(item);
    }
    let line = |((place, change), items): (_, Vec<_>)| {
        format!("{place}: {} {change}: {}", counted(items.len(), noun), spelling::list(items))
    };
    items_of.into_iter().map(line).collect()
}

/// The cases of both runs whose measurements differ, and the columns that came and went.
fn changed_values([old, new]: &[Stored; 2]) -> Result<Vec<String>, Invalid> {
    let (mut lines, olds) = (Vec::new(), old.of_cases()?);
    for (stage, new) in new.of_cases()? {
        let Some((_, old)) = olds.iter().find(|it| it.0 == stage) else { continue };
        let key = |table: &Table, row| cells(table, row, &[DESIGN, ID]);
        let old_rows = std::collections::HashMap::<_, _>::from_iter(
            (0..old.rows()).map(|row| (key(old, row), row)),
        );
        let (was, is): (Vec<_>, Vec<_>) =
            (0..new.rows()).filter_map(|row| Some((*old_rows.get(&key(&new, row))?, row))).unzip();
        let mut changed = BTreeSet::new();
        for (before, after) in new
            .columns()
            .filter_map(|(name, after)| Some((old.column(name)?.take(&was), after.take(&is))))
        {
            if !before.is_same(&after) {
                changed.extend(
                    (0..is.len())
                        .filter(|&at| before.text(at) != after.text(at))
                        .map(|at| cells(&new, is[at], &[ID])),
                );
            }
        }
        let only = |a: &Table, b: &Table| {
            BTreeSet::from_iter(
                a.columns().filter(|it| b.column(it.0).is_none()).map(|it| it.0.to_owned()),
            )
        };
        for (items, noun, change) in [
            (changed, "case", "changed"),
            (only(&new, old), "column", "added"),
            (only(old, &new), "column", "removed"),
        ] {
            lines.extend((!items.is_empty()).then(|| {
                format!(
                    "`{stage}`: {} {change}: {}",
                    counted(items.len(), noun),
                    spelling::list(&items)
                )
            }));
        }
    }
    Ok(lines)
}
