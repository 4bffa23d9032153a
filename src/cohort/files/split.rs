//! Finds the cells of delimited text 64 bytes at a time.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::cohort::row::{Row, Rows};

/// The rows that hold anything, and the number of line ends. Nothing if quotes enclose part of a
/// cell, a quote or a line break, since such a cell is not what the text shows.
pub fn rows(text: &str, separator: u8) -> Option<(Vec<Row>, usize)> {
    let bytes = text.as_bytes();
    let marks = dispatch!(Level::new(), simd => marks(simd, bytes, separator));
    let (mut rows, mut starts, mut lines, mut is_quoted) = (Rows::default(), vec![0], 0, false);
    let cell = |starts: &[usize]| match &text[starts[0]..starts[1] - 1] {
        cell if cell.starts_with('"') => &cell[1..cell.len() - 1],
        cell => cell,
    };
    for (start, mut marks) in (0..).step_by(64).zip(marks) {
        while marks != 0 {
            let at = start + marks.trailing_zeros() as usize;
            marks &= marks - 1;
            match *bytes.get(at).unwrap_or(&b'\n') {
                byte if byte == separator => starts.extend((!is_quoted).then_some(at + 1)),
                b'"' if is_quoted => {
                    let follows = bytes.get(at + 1).unwrap_or(&b'\n');
                    [separator, b'\r', b'\n'].contains(follows).then_some(())?;
                    is_quoted = false;
                }
                b'"' => is_quoted = starts.last() == Some(&at),
                _ if is_quoted => return None,
                byte => {
                    starts.push(at + 1);
                    // The empty line that CR LF seems to hold would end a block of rows.
                    if starts[0] < at {
                        rows.push(lines + 1, starts.windows(2).map(cell));
                    }
                    starts.clear();
                    starts.push(at + 1);
                    let is_half = byte == b'\r' && bytes.get(at + 1) == Some(&b'\n');
                    lines += usize::from(!is_half && at < bytes.len());
                }
            }
        }
    }
    Some((rows.filled(), lines))
}

/// A bit for each separator, quote and line end, and for the end of the text.
#[inline(always)]
fn marks<S: Simd>(simd: S, bytes: &[u8], separator: u8) -> Vec<u64> {
    let (blocks, rest) = bytes.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    last[rest.len()] = b'\n';
    let mut marks = vec![0; blocks.len() + 1];
    for (marks, block) in marks.iter_mut().zip(blocks.iter().chain([&last])) {
        let block = u8x64::from_slice(simd, block);
        for mark in [separator, b'"', b'\r', b'\n'] {
            *marks |= block.simd_eq(u8x64::splat(simd, mark)).to_bitmask();
        }
    }
    marks
}
