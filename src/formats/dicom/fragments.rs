//! The pieces in which compressed frames are stored.

use std::ops::Range;

use super::attributes::{Encoding, Head};
use crate::formats::Fault;
use crate::formats::disk::Opened;

/// The fragments of each frame, from the items that start at `at`.
pub fn of_frames(file: &Opened, mut at: u64, frames: usize) -> Result<Vec<Vec<Range<u64>>>, Fault> {
    let invalid = || Fault::damaged("its compressed frames cannot be told apart");
    let mut items = Vec::new();
    while at < file.length {
        let head = Head::parse(&file.bytes(at..at + 8)?, Encoding::IMPLICIT)?;
        if head.ends_sequence() {
            break;
        }
        let length = head.length.filter(|_| head.is_item()).ok_or_else(invalid)? as u64;
        items.push(at + 8..at + 8 + length);
        at += 8 + length;
    }
    if at > file.length || items.len() <= frames {
        return Err(Fault::cut_short());
    }
    // The first item is a table of offsets, which is often empty. JPEG data starts with a marker.
    let mut grouped: Vec<Vec<_>> = Vec::new();
    for item in &items[1..] {
        let has_marker = || {
            let start = file.bytes(item.start..item.end.min(item.start + 4)).unwrap_or_default();
            matches!(start[..], [0xff, 0xd8, 0xff, _] | [0xff, 0x4f, 0xff, 0x51] | [0, 0, 0, 12])
        };
        match grouped.last_mut() {
            Some(frame) if frames == 1 || (items.len() > frames + 1 && !has_marker()) => {
                frame.push(item.clone());
            }
            _ => grouped.push(vec![item.clone()]),
        }
    }
    if grouped.len() == frames { Ok(grouped) } else { Err(invalid()) }
}

pub fn joined(file: &Opened, fragments: &[Range<u64>]) -> Result<Vec<u8>, Fault> {
    let mut data = file.bytes(fragments[0].clone())?;
    for fragment in &fragments[1..] {
        data.extend(file.bytes(fragment.clone())?);
    }
    Ok(data)
}
