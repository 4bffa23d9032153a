//! CSV and its kin.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use memchr::memchr;
use rayon::prelude::*;

use super::{Content, Row, Rows, Source, TITLE_ROWS, check_size, header_at, split};
use crate::spelling::counted;

/// The last wins a tie.
const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];
/// The bytes that one thread parses at a time.
const PIECE: usize = 1 << 20;

pub fn read(source: &Source, name: &str, id: &str) -> Result<Content, String> {
    let (rows, separator) = match in_pieces(&mut source.from(0), id, PIECE) {
        Some(found) => found,
        None => {
            let bytes = source.whole()?;
            let text = crate::text::decode(&bytes)?;
            check_size(0, text.len())?;
            in_pieces(&mut text.as_bytes(), id, PIECE).unwrap_or_else(|| {
                let separator = separator_of(&text, id);
                (rows_of(records(&with_line_feeds(&text), separator)), separator)
            })
        }
    };
    Ok(Content { name: name.to_owned(), rows, separator: Some(separator), apart: Vec::new() })
}

/// The one that gives a header, and the most cells in it.
fn separator_of(text: &str, id: &str) -> u8 {
    let merit = |&separator: &u8| {
        let mut first = Vec::new();
        for row in records(text, separator).flat_map(|it| rows_of([it])).take(TITLE_ROWS) {
            if header_at(std::slice::from_ref(&row), id).is_some() {
                return (true, row.cells().len());
            }
            first.push(row.cells().len());
        }
        (false, first.into_iter().max().unwrap_or(0))
    };
    SEPARATORS.into_iter().max_by_key(merit).unwrap_or(b',')
}

/// Parses pieces of whole lines side by side, and gives the separator too. Nothing unless the file
/// is UTF-8, and no quoted cell spans two pieces.
fn in_pieces(file: &mut (dyn BufRead + Send), id: &str, size: usize) -> Option<(Vec<Row>, u8)> {
    let mut next = || -> io::Result<_> {
        let mut piece = Vec::with_capacity(2 * size);
        file.take(size as u64).read_to_end(&mut piece)?;
        file.read_until(b'\n', &mut piece)?;
        Ok((!piece.is_empty()).then_some(piece))
    };
    let mut first = next().ok()?.unwrap_or_default();
    if first.starts_with("\u{feff}".as_bytes()) {
        first.drain(..3);
    }
    let separator = separator_of(str::from_utf8(&first).ok()?, id);
    let pieces = [Ok(first)].into_iter().chain(std::iter::from_fn(|| next().transpose()));
    let parse = |(at, piece): (usize, io::Result<Vec<u8>>)| {
        let piece = piece.ok().filter(|piece| memchr(0, piece).is_none())?;
        Some((at, of_piece(str::from_utf8(&piece).ok()?, separator)?))
    };
    let mut pieces: Vec<_> = pieces.enumerate().par_bridge().map(parse).collect::<Option<_>>()?;
    pieces.sort_by_key(|(at, _)| *at);
    let count = pieces.iter().map(|(_, (rows, _))| rows.len()).sum();
    let (mut all, mut above) = (Vec::with_capacity(count), 0);
    for (_, (mut rows, lines)) in pieces {
        rows.iter_mut().for_each(|row| row.line += above as u32);
        all.append(&mut rows);
        above += lines;
    }
    Some((all, separator))
}

/// The rows and the number of line ends, unless the piece ends within quotes.
fn of_piece(piece: &str, separator: u8) -> Option<(Vec<Row>, usize)> {
    split::rows(piece, separator).or_else(|| {
        let (piece, mut open) = (with_line_feeds(piece), false);
        let records = records(&piece, separator);
        let rows = rows_of(records.inspect(|(_, it)| open = it.as_slice().ends_with('\n')));
        (!open).then(|| (rows, piece.matches('\n').count()))
    })
}

fn with_line_feeds(text: &str) -> Cow<'_, str> {
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text.into(),
    }
}

/// Each record, untrimmed, with its line.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, csv::StringRecord)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
    // Text in memory, with rows of any length, gives the reader nothing to fail on.
    builder.from_reader(text.as_bytes()).into_records().map_while(|record| {
        let record = record.ok()?;
        // The reader's position is that of any empty lines before the row.
        let at = record.position()?;
        let empty = text.as_bytes()[at.byte() as usize..].iter().take_while(|&&byte| byte == b'\n');
        Some((at.line() as usize + empty.count(), record))
    })
}

/// Those that hold anything.
fn rows_of(records: impl IntoIterator<Item = (usize, csv::StringRecord)>) -> Vec<Row> {
    let mut rows = Rows::default();
    for (line, record) in records {
        rows.push(line, (0..record.len()).map(|at| &record[at]));
    }
    rows.filled()
}

/// What shows that a row was not split as its writer meant.
pub fn fault_of(row: &Row, header: &Row, separator: u8) -> Option<String> {
    let wanted = header.filled();
    let is_row = |line: &str| line.split(char::from(separator)).count() >= wanted;
    if row.may_have_line_break() && row.cells().any(|cell| cell.lines().skip(1).any(is_row)) {
        return Some(
            "a quote that is not closed, and so takes in the rows below: remove or close it".into(),
        );
    }
    (row.cells().len() < wanted || row.filled() > header.cells().len()).then(|| {
        format!(
            "{}, but the header has {wanted}: check separators and quotes, or remove what is not a case",
            counted(row.cells().len(), "cell")
        )
    })
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn pieces_give_the_rows_of_the_whole() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let plain = |row: &Row| (row.line, Vec::from_iter(row.cells().map(Cow::into_owned)));
        let marks = ["a", "é", "1", ",", ",", "\n", "\n", "\r", "\r\n", " ", ",\" b,\",", "\""];
        for round in 0..6000 {
            let (marks, length) = (&marks[..marks.len() - round % 2], rng.random_range(0..90));
            let text: String = (0..length).map(|_| *marks.choose(&mut rng).unwrap()).collect();
            let text = format!("id,a\n{text}");
            let Some((pieces, _)) = in_pieces(&mut text.as_bytes(), "id", rng.random_range(0..99))
            else {
                assert!(round % 2 == 0, "{text:?}");
                continue;
            };
            let text = with_line_feeds(&text);
            let whole = Vec::from_iter(rows_of(records(&text, b',')).iter().map(plain));
            assert_eq!(Vec::from_iter(pieces.iter().map(plain)), whole, "{text:?}");
        }
    }
}
