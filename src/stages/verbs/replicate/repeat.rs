//! A repeat scan or a second reader: the same stages, on other columns of the sheet.

use std::collections::BTreeSet;

use crate::cohort::{SheetColumn, is_missing};
use crate::engine::StageId;
use crate::spelling;
use crate::stages::{Link, MaskColumn, Work};
use crate::yaml::{Entries, Fault, Located};

pub struct Repeat {
    /// Those whose outputs can differ, in the order of running. The last is the `extract` stage.
    pub stages: Vec<StageId>,
    /// The name of a column, and what takes its place.
    pub instead: Vec<(String, SheetColumn)>,
    /// For each row of the sheet, whether it has this repeat.
    rows: Vec<bool>,
}

impl Repeat {
    pub fn link(link: &Link, columns: &Located<Entries<Located<String>>>) -> Result<Self, Fault> {
        let (sheet, image) = (&link.cohort.sheet, link.image_column()?);
        let upstream = upstream(link, link.inputs[0]);
        let masks = Vec::from_iter(upstream.iter().flat_map(|&stage| masks_of(link, stage)));
        let mut instead = Vec::new();
        for (old, new) in &columns.0 {
            let read = || masks.iter().map(|mask| &*mask.column.name).chain([&*image.name]);
            let name = &sheet.column(old)?.name;
            if !read().any(|known| known == name) {
                let fault = old.fault(format!("these features read no scan or mask from `{old}`"));
                return Err(fault
                    .hint(format!("they read {}", spelling::list(BTreeSet::from_iter(read())))));
            }
            instead.push((name.clone(), sheet.column(new)?.clone()));
        }
        let is_listed = |column: &SheetColumn| instead.iter().any(|(old, _)| *old == column.name);
        let is_new = |column: &SheetColumn| {
            instead.iter().any(|(old, new)| *old == column.name && new.name != *old)
        };
        // A correction may be blank, and a column that stands for itself says nothing of a repeat.
        let needed = masks.iter().filter(|mask| mask.labels.is_some()).map(|mask| mask.column);
        if let Some(mask) = needed.clone().find(|mask| is_new(&image) && !is_listed(mask)) {
            let name = &mask.name;
            let fault =
                columns.fault(format!("the masks of `{name}` were drawn on the first scan"));
            return Err(fault.hint(format!(
                "name the repeat's masks, or write `{name}: {name}` if they fit it too"
            )));
        }
        let is_correction =
            |old: &String| *old != image.name && !needed.clone().any(|it| it.name == *old);
        let new = Vec::from_iter(instead.iter().filter(|(old, new)| *old != new.name));
        let mut rows = Vec::new();
        for row in 0..sheet.ids().len() {
            let filled = new.iter().find(|(_, column)| !is_missing(column.cell(row)));
            let blank = new
                .iter()
                .find(|(old, column)| is_missing(column.cell(row)) && !is_correction(old));
            if let (Some((_, filled)), Some((_, blank))) = (filled, blank) {
                let place = sheet.place(row);
                let fault =
                    columns.fault(format!("{place} has `{}` but no `{}`", filled.name, blank.name));
                return Err(fault.hint("give a case all the files of a repeat, or none"));
            }
            rows.push(filled.is_some());
        }
        if !rows.contains(&true) {
            let fault = columns.fault("no case has this repeat");
            return Err(fault
                .hint("map a column to another that names files, such as `{mask: second_mask}`"));
        }

        let (mut stages, mut dropped) = (Vec::<StageId>::new(), Vec::new());
        for stage in upstream {
            let own = masks_of(link, stage);
            let is_redrawn = is_new(&image) || own.iter().any(|mask| is_new(mask.column));
            if is_redrawn || link.earlier[stage.0].inputs.iter().any(|input| stages.contains(input))
            {
                stages.push(stage);
            }
            // The first scan's or reader's correction would pass for the repeat's mask.
            let stale = own
                .iter()
                .filter(|mask| is_redrawn && mask.labels.is_none() && !is_listed(mask.column));
            dropped.extend(stale.map(|mask| mask.column.name.clone()));
        }
        let blank = SheetColumn::new("", sheet.ids().iter().map(|_| ""));
        instead.extend(dropped.into_iter().map(|name| (name, blank.clone())));
        Ok(Self { stages, instead, rows })
    }

    pub fn has(&self, row: usize) -> bool {
        self.rows[row]
    }
}

/// What takes the place of `column`, which may be itself.
pub fn substitute<'a>(
    instead: &'a [(String, SheetColumn)],
    column: &'a SheetColumn,
) -> &'a SheetColumn {
    instead.iter().find(|(old, _)| *old == column.name).map_or(column, |(_, new)| new)
}

/// A stage and all that it reads, directly or not.
fn upstream(link: &Link, last: StageId) -> BTreeSet<StageId> {
    let mut found = BTreeSet::from([last]);
    for at in (0..=last.0).rev() {
        if found.contains(&StageId(at)) {
            found.extend(&link.earlier[at].inputs);
        }
    }
    found
}

fn masks_of<'a>(link: &Link<'a>, stage: StageId) -> Vec<MaskColumn<'a>> {
    match &link.earlier[stage.0].work {
        Work::Cases(work) => work.masks(),
        _ => Vec::new(),
    }
}
