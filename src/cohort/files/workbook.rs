//! Workbooks of Excel and LibreOffice.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Sheets, Xlsx};

use super::{Content, Row, Rows, check_size, damaged, header_at, key};
use crate::cohort::cells::UNCALCULATED;
use crate::spelling;

type Book<'a> = Sheets<Cursor<&'a [u8]>>;
/// The cells that hold anything, by row and column.
type Cells = BTreeMap<(u32, u32), String>;

/// The worksheet that is `wanted`, or else the only visible one with a column `id`.
pub fn read(bytes: &[u8], path: &Path, wanted: Option<&str>, id: &str) -> Result<Content, String> {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(damaged)?;
    let mut all = book.sheets_metadata().to_vec();
    all.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let chosen = all.iter().filter(|sheet| match wanted {
        Some(name) => key(&sheet.name) == key(name),
        None => sheet.visible == SheetVisible::Visible,
    });
    let mut found = Vec::new();
    for sheet in chosen {
        found.push((&sheet.name, rows(&mut book, &sheet.name)?));
    }
    if found.iter().any(|(_, rows)| header_at(rows, id).is_some()) {
        found.retain(|(_, rows)| header_at(rows, id).is_some());
    } else {
        found = Vec::from_iter(found.into_iter().rev().max_by_key(|(_, rows)| rows.len()));
    }
    let path = path.display();
    if let [(first, _), _, ..] = found[..] {
        let names = spelling::list(found.iter().map(|(name, _)| name));
        return Err(format!(
            "the worksheets {names} each have a column `{id}`: name one, as in `{path}#{first}`"
        ));
    }
    let (worksheet, rows) = found.pop().ok_or_else(|| {
        let (name, known) =
            (wanted.unwrap_or_default(), all.iter().map(|sheet| sheet.name.as_str()));
        format!("it has no worksheet `{name}`: {}", spelling::hint(name, known))
    })?;
    let name = if all.len() > 1 { format!("`{path}#{worksheet}`") } else { format!("`{path}`") };
    Ok(Content { name, rows, ..Content::default() })
}

fn rows(book: &mut Book, worksheet: &str) -> Result<Vec<Row>, String> {
    let (mut cells, merged) = match book {
        Sheets::Xlsx(book) => (
            formatted(book, worksheet)?,
            book.merge_cells_by_sheet_name(worksheet).map_err(damaged)?,
        ),
        _ => {
            let range = book.worksheet_range(worksheet).map_err(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            let cells = range
                .used_cells()
                .map(|(row, at, value)| ((top + row as u32, left + at as u32), text(value, 0)));
            let merged = match book {
                Sheets::Xls(book) => book.merge_cells_by_sheet_name(worksheet).map_err(damaged)?,
                _ => Vec::new(),
            };
            (cells.collect(), merged)
        }
    };
    fill_down(&mut cells, &merged)?;
    let cells = Vec::from_iter(cells);
    let (mut rows, mut count) = (Rows::default(), 0);
    for row in cells.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        let ((line, last), _) = row[row.len() - 1];
        count += last as usize + 1;
        check_size(count, 0)?;
        let mut texts = vec![""; last as usize + 1];
        row.iter().for_each(|((_, at), text)| texts[*at as usize] = text);
        rows.push(line as usize + 1, texts.into_iter());
    }
    Ok(rows.filled())
}

/// A cell that is merged over several cases holds for them all.
fn fill_down(cells: &mut Cells, merged: &[Dimensions]) -> Result<(), String> {
    let mut bytes = 0;
    for &Dimensions { start, end } in merged.iter().filter(|area| area.start.0 < area.end.0) {
        let Some(value) = cells.get(&start).cloned() else { continue };
        let below = cells.range((start.0 + 1, 0)..=(end.0, u32::MAX));
        let mut rows: Vec<_> = below.map(|((row, _), _)| *row).collect();
        rows.dedup();
        bytes += rows.len() * value.len();
        check_size(cells.len() + rows.len(), bytes)?;
        cells.extend(rows.into_iter().map(|row| ((row, start.1), value.clone())));
    }
    Ok(())
}

/// Only xlsx tells of formats, and only programs that write it leave formulas without a value.
fn formatted(book: &mut Xlsx<Cursor<&[u8]>>, worksheet: &str) -> Result<Cells, String> {
    let (mut cells, mut bytes, mut any_empty) = (Cells::new(), 0, false);
    let mut reader = book.worksheet_cells_reader(worksheet).map_err(damaged)?;
    let digits = |style: &calamine::Style| {
        let code = &style.number_format.as_ref()?.format_code;
        code.bytes().all(|mark| mark == b'0').then_some(code.len().min(64))
    };
    let digits: Vec<_> = reader.styles().iter().map(digits).collect();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
        match Data::from(cell.get_value().clone()) {
            Data::Empty => any_empty = true,
            value => {
                let text = text(&value, digits.get(style).copied().flatten().unwrap_or(0));
                bytes += text.len();
                check_size(cells.len(), bytes)?;
                cells.insert(cell.get_position(), text);
            }
        }
    }
    drop(reader);
    if any_empty {
        let mut reader = book.worksheet_cells_reader(worksheet).map_err(damaged)?;
        while let Some(formula) = reader.next_formula().map_err(damaged)? {
            if !formula.get_value().is_empty() {
                cells.entry(formula.get_position()).or_insert_with(|| UNCALCULATED.to_owned());
            }
        }
    }
    Ok(cells)
}

/// A whole number is padded to `digits`, as a format such as `000` shows an id.
fn text(value: &Data, digits: usize) -> String {
    match value {
        Data::Float(number) if number.fract() == 0.0 => format!("{number:0digits$}"),
        Data::Int(number) => format!("{number:0digits$}"),
        Data::DateTime(date) if date.is_datetime() => match date.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        Data::DateTimeIso(date) => date.trim_end_matches("T00:00:00").replace('T', " "),
        other => other.to_string(),
    }
}
