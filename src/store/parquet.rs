//! Tables as Parquet.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{Encoding, LogicalType, Repetition, Type};
use parquet::data_type::{ByteArrayType, DataType, DoubleType, Int32Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Field;
use rayon::prelude::*;

use super::Wanted;
use super::hash::{Hash, columns_a_group, group_hash, hash_of_groups};
use super::pieces::Pieces;
use crate::table::{Column, Table};

/// The key and version that mark a Parquet file as one of our tables.
const FORMAT: (&str, &str) = ("pleura.table", "1");

pub fn encode(table: &Table) -> Vec<u8> {
    let attributes = table.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let metadata = attributes.chain([FORMAT]);
    let metadata = metadata.map(|(name, value)| KeyValue::new(name.to_owned(), value.to_owned()));
    let mut properties = WriterProperties::builder()
        .set_key_value_metadata(Some(metadata.collect()))
        .set_dictionary_enabled(false)
        .set_offset_index_disabled(true)
        .set_statistics_enabled(EnabledStatistics::None);
    // Features do not compress, but voxel indices and repeated names do.
    for (name, column) in table.columns() {
        properties = match column {
            Column::Number(_) => properties,
            Column::Whole(_) => {
                properties.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED)
            }
            Column::Text(_) => properties.set_column_dictionary_enabled(name.into(), true),
        };
    }
    write(table, properties.build())
        .expect("a table has columns of equal length, and memory takes any write")
}

/// One column after the other, since writers for all at once take far more memory than a wide table.
fn write(table: &Table, properties: WriterProperties) -> parquet::errors::Result<Vec<u8>> {
    let fields = table.columns().map(|(name, column)| field(name, column).map(Arc::new));
    let schema = Field::group_type_builder("schema").with_fields(fields.collect::<Result<_, _>>()?);
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.build()?.into(), properties.into())?;
    let mut group = file.next_row_group()?;
    for (_, column) in table.columns() {
        let mut writer = group.next_column()?.expect("there is a field for each column");
        match column {
            Column::Number(values) => put::<DoubleType>(
                &mut writer,
                values.iter().map(|&it| (!it.is_nan()).then_some(it)),
            ),
            Column::Whole(values) => put::<Int32Type>(&mut writer, values.iter().copied()),
            Column::Text(values) => {
                put::<ByteArrayType>(&mut writer, values.iter().map(|it| Some(it.as_str().into())))
            }
        }?;
        writer.close()?;
    }
    group.close()?;
    file.into_inner()
}

fn field(name: &str, column: &Column) -> parquet::errors::Result<Field> {
    let (stored, logical, has_gaps) = match column {
        Column::Number(values) => (Type::DOUBLE, None, values.iter().any(|it| it.is_nan())),
        Column::Whole(values) => (Type::INT32, None, values.contains(&None)),
        Column::Text(_) => (Type::BYTE_ARRAY, Some(LogicalType::String), false),
    };
    let repetition = if has_gaps { Repetition::OPTIONAL } else { Repetition::REQUIRED };
    let field = Field::primitive_type_builder(name, stored);
    field.with_logical_type(logical).with_repetition(repetition).build()
}

fn put<Stored: DataType>(
    writer: &mut SerializedColumnWriter,
    cells: impl ExactSizeIterator<Item = Option<Stored::T>> + Clone,
) -> parquet::errors::Result<usize> {
    let mut values = Vec::with_capacity(cells.len());
    values.extend(cells.clone().flatten());
    let levels = (values.len() < cells.len())
        .then(|| Vec::from_iter(cells.map(|it| i16::from(it.is_some()))));
    writer.typed::<Stored>().write_batch(&values, levels.as_deref(), None)
}

/// Nothing, if these bytes are damaged or are not a table that [`encode`] wrote.
pub fn decode(bytes: Vec<u8>) -> Option<Table> {
    let open = || SerializedFileReader::new(bytes::Bytes::from(bytes)).ok();
    // The Parquet reader panics on some kinds of damage.
    Some(crate::panics::catch(|| read(&open()?, None)).ok()??.0)
}

/// The `wanted` columns of a file, and the hash of its whole table. The other columns pass through
/// memory a few at a time.
pub(super) fn decode_some(file: File, wanted: Wanted) -> Option<(Table, Hash)> {
    let open = || SerializedFileReader::new(Pieces::of(file).ok()?).ok();
    let (table, groups) = crate::panics::catch(|| read(&open()?, Some(wanted))).ok()??;
    let hash = hash_of_groups(&table, &groups);
    Some((table, hash))
}

/// Straight into the table's own columns, since a copy in Arrow would double the memory. If only some
/// are `wanted`, it also gives the hash of each group of all columns.
fn read(reader: &dyn FileReader, wanted: Option<Wanted>) -> Option<(Table, Vec<Hash>)> {
    let file = reader.metadata().file_metadata();
    let metadata = file.key_value_metadata()?.iter();
    let mut table = Table::default();
    table.attributes =
        metadata.filter_map(|entry| Some((entry.key.clone(), entry.value.clone()?))).collect();
    table.attributes.remove(FORMAT.0).filter(|version| version == FORMAT.1)?;
    let fields = file.schema_descr().columns();
    // Opening a group takes time for each of its columns, so it is done once for all.
    let groups = (0..reader.num_row_groups()).map(|group| reader.get_row_group(group).ok());
    let groups: Vec<_> = groups.collect::<Option<_>>()?;
    let read = |index: usize| match fields[index].physical_type() {
        Type::DOUBLE => column::<DoubleType, _>(&groups, index, |it| Some(it.unwrap_or(f64::NAN))),
        Type::INT32 => column::<Int32Type, _>(&groups, index, Some),
        Type::BYTE_ARRAY => column::<ByteArrayType, _>(&groups, index, |it| {
            it.map_or(Some(String::new()), |text| text.as_utf8().ok().map(str::to_owned))
        }),
        _ => None,
    };
    let batch = |indices: &[usize]| {
        let named =
            |&at: &usize| Some((fields[at].name(), crate::panics::catch(|| read(at)).ok()??));
        let mut columns: Vec<_> = indices.iter().map(named).collect::<Option<_>>()?;
        let hash =
            wanted.map(|_| group_hash(&Vec::from_iter(columns.iter().map(|it| (it.0, &it.1)))));
        columns.retain(|(name, _)| wanted.is_none_or(|wanted| wanted(name)));
        Some((columns, hash))
    };
    let (indices, rows) = (Vec::from_iter(0..fields.len()), usize::try_from(file.num_rows()).ok()?);
    let batches: Vec<_> =
        indices.par_chunks(columns_a_group(rows)).map(batch).collect::<Option<_>>()?;
    let hashes = batches.iter().filter_map(|(_, hash)| *hash).collect();
    let columns = batches.into_iter().flat_map(|(columns, _)| columns);
    Some((columns.fold(table, |table, (name, column)| table.with(name, column)), hashes))
}

/// `cell` converts a value, or its absence.
fn column<Stored: DataType, T>(
    groups: &[Box<dyn RowGroupReader + '_>],
    index: usize,
    cell: impl Fn(Option<Stored::T>) -> Option<T>,
) -> Option<Column>
where
    Column: FromIterator<T>,
{
    // A damaged count of rows must not decide how much is allocated.
    const BATCH: usize = 1 << 14;
    let (mut cells, mut values, mut levels) = (Vec::new(), Vec::new(), Vec::new());
    for group in groups {
        let column = group.get_column_reader(index).ok()?;
        let mut column = Stored::get_column_reader(column)?;
        while let (rows @ 1.., ..) =
            column.read_records(BATCH, Some(&mut levels), None, &mut values).ok()?
        {
            // A column that lacks no value has no levels.
            levels.resize(rows, 1);
            cells.reserve(rows);
            let mut present = values.drain(..);
            for level in levels.drain(..) {
                cells.push(cell(if level == 0 { None } else { present.next() })?);
            }
        }
    }
    Some(cells.into_iter().collect())
}
