//! How the cases were scanned, by outcome and by partition: a model can learn a scanner as well as
//! a disease.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::Serialize;

use super::{Scope, Study};
use crate::cohort::slice_thickness;
use crate::engine::{Failure, StageId};
use crate::formats::Header;
use crate::stages::{Gives, OutcomeKind, PARTITION, TARGET, TRAIN, Work};
use crate::stats;
use crate::table::ID;

/// More thicknesses than this are counted in ranges, which end at [`RANGES`] millimetres.
const MOST_THICKNESSES: usize = 8;
const RANGES: [f64; 5] = [0.75, 1.25, 2.0, 3.0, 5.0];

#[derive(Serialize)]
pub struct Balance {
    pub split: String,
    /// `outcome` or `partition`.
    pub by: &'static str,
    pub groups: Vec<String>,
    pub fields: Vec<Field>,
}

#[derive(PartialEq, Serialize)]
pub struct Field {
    pub name: &'static str,
    pub levels: Vec<String>,
    /// The cases of each level in each group.
    pub counts: Vec<Vec<usize>>,
    /// Of χ², or of Fisher's test where counts are small. A field with one level has none.
    pub p: Option<f64>,
}

/// A case's level or group: its rank among the others, and its name.
type Level = (u64, String);

impl Study {
    /// For each split, among the cases whose header can be read. The error says why one cannot be drawn.
    pub fn balance(&self, scope: &Scope) -> Result<Vec<Balance>, String> {
        let mut all = Vec::<Balance>::new();
        for stage in self.stages_in(scope).filter(|_| self.images(scope).is_some()) {
            let found = self.balance_of(stage).map_err(|failure| match failure {
                Failure::Cause(cause) => format!("stage `{}` failed: {cause}", self.title(stage)),
                Failure::Interrupted => format!("stage `{}` failed", self.title(stage)),
            });
            for new in found? {
                // Designs often share their cases and partitions.
                if !all.iter().any(|old| {
                    (old.by, &old.groups, &old.fields) == (new.by, &new.groups, &new.fields)
                }) {
                    all.push(new);
                }
            }
        }
        Ok(all)
    }

    fn balance_of(&self, stage: StageId) -> Result<Vec<Balance>, Failure> {
        let (Gives::Split(split), Work::Cohort(work)) =
            (&self.stages[stage.0].gives, &self.stages[stage.0].work)
        else {
            return Ok(Vec::new());
        };
        let Some(cases) = work.preview(self.cohort.sheet.ids()).transpose()? else {
            return Ok(Vec::new());
        };
        let rows = self.cohort.sheet.rows(cases.texts(ID)?).map_err(Failure::new)?;
        let headers: Vec<_> = rows.into_iter().map(|row| self.cohort.header(row)?.ok()).collect();
        let partitions =
            cases.texts(PARTITION)?.iter().map(|name| (u64::from(name != TRAIN), name.clone()));
        let groupings = [
            ("outcome", outcomes(&split.kind, cases.numbers(TARGET)?)),
            (PARTITION, partitions.collect()),
        ];
        let balance = |(by, groups): (_, Vec<Level>)| {
            let known =
                headers.iter().zip(groups).filter_map(|(header, group)| Some(((*header)?, group)));
            let (headers, groups): (Vec<_>, Vec<_>) = known.unzip();
            let (groups, group_of) = ranked(groups);
            let field = |(name, levels)| {
                let (levels, level_of) = ranked(levels);
                let counts = stats::cross_table(&level_of, &group_of, [levels.len(), groups.len()]);
                let p = (levels.len() > 1).then(|| stats::association(&counts, self.seed).test.p);
                Field { name, levels, counts, p }
            };
            let fields = (groups.len() > 1).then(|| fields(&headers).map(field).collect())?;
            Some(Balance { split: self.title(stage), by, groups, fields })
        };
        Ok(groupings.into_iter().filter_map(balance).collect())
    }
}

/// A number is cut at its median.
fn outcomes(kind: &OutcomeKind, targets: &[f64]) -> Vec<Level> {
    let median = stats::median(&mut targets.to_vec()).unwrap_or_default();
    let level = |&target: &f64| match kind.classes().get(target as usize) {
        Some(class) => (target as u64, class.clone()),
        None if *kind == OutcomeKind::Survival => match stats::FollowUp::of_target(target).event {
            true => (1, "event".to_owned()),
            false => (0, "censored".to_owned()),
        },
        None if target <= median => (0, format!("<={median}")),
        None => (1, format!(">{median}")),
    };
    targets.iter().map(level).collect()
}

/// The level of each case in each field that any of them records.
fn fields(headers: &[&Header]) -> impl Iterator<Item = (&'static str, Vec<Level>)> {
    let text = |of: fn(&Header) -> Option<String>| {
        let level =
            |header: &&Header| of(header).map_or((1, "unknown".to_owned()), |name| (0, name));
        headers
            .iter()
            .any(|header| of(header).is_some())
            .then(|| headers.iter().map(level).collect())
    };
    let scanner = |header: &Header| {
        let words =
            Vec::from_iter([&header.manufacturer, &header.model].into_iter().flatten().cloned());
        (!words.is_empty()).then(|| words.join(" "))
    };
    let fields = [
        ("slice thickness", Some(thicknesses(headers))),
        ("kernel", text(|header| header.kernel.clone())),
        ("scanner", text(scanner)),
        (
            "contrast",
            text(|header| Some(if header.contrast? { "recorded" } else { "none" }.to_owned())),
        ),
    ];
    fields.into_iter().filter_map(|(name, levels)| Some((name, levels?)))
}

fn thicknesses(headers: &[&Header]) -> Vec<Level> {
    let all = headers.iter().map(|header| slice_thickness(header));
    let few = IndexSet::<_>::from_iter(all.clone().map(f64::to_bits)).len() <= MOST_THICKNESSES;
    let level = |mm: f64| match RANGES.partition_point(|&end| end < mm) {
        // The bits of positive numbers rise with them.
        _ if few => (mm.to_bits(), format!("{mm} mm")),
        0 => (0, format!("up to {} mm", RANGES[0])),
        at if at == RANGES.len() => (at as u64, format!("over {} mm", RANGES[at - 1])),
        at => (at as u64, format!("over {} to {} mm", RANGES[at - 1], RANGES[at])),
    };
    all.map(level).collect()
}

/// The distinct names in their order, and the position of each case's.
fn ranked(cases: Vec<Level>) -> (Vec<String>, Vec<usize>) {
    let mut positions: BTreeMap<_, _> = cases.iter().map(|level| (level, 0)).collect();
    positions.values_mut().enumerate().for_each(|(at, position)| *position = at);
    let names = positions.keys().map(|(_, name)| name.clone()).collect();
    (names, cases.iter().map(|level| positions[level]).collect())
}
