//! What changed between two folders of results.

mod stored;

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;

use self::stored::{Facts, Stored, cells};
use super::Invalid;
use crate::spelling::{self, counted};
use crate::stages::DESIGN;
use crate::table::{ID, Table};

/// A line for each change, under the headings that have any.
pub type Changes = Vec<(&'static str, Vec<String>)>;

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
