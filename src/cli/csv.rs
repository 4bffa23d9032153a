//! Tables as CSV on standard output and among the results.

use std::borrow::Cow;
use std::io;

use crate::store::Digest;
use crate::study::{Published, ResultFile, Run};
use crate::table::{Column, Table};

/// Numbers have the fewest digits that read back to the same bits. Notes go to standard error.
pub fn print(table: &Table) -> io::Result<()> {
    table.notes().for_each(|note| super::say("note", note));
    write(table, io::stdout().lock())
}

/// A file for each table that has rows.
pub fn files<'a>(run: &'a Run) -> impl Iterator<Item = ResultFile<'a>> {
    run.results.iter().filter(|result| result.object.table.rows() > 0).map(
        |result @ Published { object, .. }| {
            let content = Digest::of("csv").hash(object.hash).finish();
            ResultFile::lazy(run.name_of(result) + ".csv", content, || {
                let mut bytes = Vec::new();
                write(&object.table, &mut bytes).expect("memory takes any write");
                Some(bytes)
            })
        },
    )
}

pub fn write(table: &Table, out: impl io::Write) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
    let mut write = |cells: Vec<Cow<str>>| {
        writer.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(|error| {
            match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            }
        })
    };
    write(table.columns().map(|(name, _)| inert(name)).collect())?;
    for row in 0..table.rows() {
        write(table.columns().map(|(_, column)| cell(column, row)).collect())?;
    }
    writer.flush()
}

fn cell(column: &Column, row: usize) -> Cow<'_, str> {
    match column {
        Column::Text(values) => inert(&values[row]),
        numbers => numbers.text(row).into(),
    }
}

/// Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text.
fn inert(text: &str) -> Cow<'_, str> {
    let formula =
        text.len() > 1 && text.starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if formula { format!("'{text}").into() } else { text.into() }
}
