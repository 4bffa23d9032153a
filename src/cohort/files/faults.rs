//! Rows that are no sound case, all named at once.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Content, Row, delimited};
use crate::cohort::cells::{is_error, is_missing};
use crate::cohort::sheet::numbered;

impl Content {
    /// `ids` are sorted, and `rows` are theirs.
    pub(super) fn check(
        &self,
        ids: &[Arc<str>],
        rows: &[&Row],
        header: &Row,
        id_at: usize,
    ) -> Result<(), String> {
        let is_sound = |at: usize| {
            self.fault_of(&ids[at], rows[at], header, id_at).is_none()
                && ids.get(at + 1) != Some(&ids[at])
        };
        if (0..ids.len()).into_par_iter().all(is_sound) {
            return Ok(());
        }
        let (mut faults, mut sound) = (IndexMap::<_, Vec<_>>::new(), Vec::new());
        for (id, row) in ids.iter().zip(rows) {
            match self.fault_of(id, row, header, id_at) {
                Some(fault) => faults.entry(fault).or_default().push(row.line as usize),
                None => sound.push((id, row.line as usize)),
            }
        }
        for same in sound.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
            let fault = format!(
                "the same id `{}`: give each case its own, and name their patient in a column `patient`",
                same[0].0
            );
            faults.insert(fault, same.iter().map(|&(_, line)| line).collect());
        }
        faults.sort_by_cached_key(|_, lines| lines.iter().min().copied());
        let messages = faults.into_iter().map(|(fault, lines)| {
            let has = if lines.len() == 1 { "has" } else { "have" };
            format!("{} of {} {has} {fault}", numbered(self.unit(), lines), self.name)
        });
        Err(Vec::from_iter(messages).join("\n"))
    }

    /// What the row has that it should not.
    fn fault_of(&self, id: &str, row: &Row, header: &Row, id_at: usize) -> Option<String> {
        if let Some(fault) =
            self.separator.and_then(|separator| delimited::fault_of(row, header, separator))
        {
            return Some(fault);
        }
        let fault = match id {
            id if is_missing(id) || is_error(id) => "no id: give one, or remove what is not a case",
            id if has_control(id) => "a line break or a tab in the id: remove it",
            id if id == header.cell(id_at) => "the header again: remove it",
            _ => return None,
        };
        Some(fault.to_owned())
    }
}

fn has_control(id: &str) -> bool {
    let is_plain = id.bytes().fold(true, |all, byte| all & byte.is_ascii_graphic());
    !is_plain && id.contains(char::is_control)
}
