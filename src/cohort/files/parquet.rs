//! Parquet files, as pandas, pyarrow and R write them.

use std::borrow::Cow;
use std::io::BufReader;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::as_datetime;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_schema::{DataType, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result as Outcome};
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::{Content, Row, Rows, Source, check_size, damaged, guarded, key};
use crate::cohort::cells::{UNREAD, trimmed};
use crate::cohort::column::{Cells, Plain};

/// Rows of text that are decoded between two looks at their size.
const BATCH: usize = 1024;
/// The parts that columns of numbers are decoded in, side by side.
const PARTS: usize = 8;

pub fn read(source: &Source, name: &str, id: &str) -> Result<Content, String> {
    // Without Arrow's own schema, categories and large strings come as plain strings.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let file = ArrowReaderMetadata::load(source, options).map_err(damaged)?;
    let (schema, groups) = (file.schema(), file.metadata().row_groups());
    let mut chunks = groups.iter().flat_map(|group| group.columns());
    let is_read = |codec| {
        matches!(
            codec,
            Compression::UNCOMPRESSED
                | Compression::SNAPPY
                | Compression::GZIP(_)
                | Compression::ZSTD(_)
        )
    };
    if chunks.any(|chunk| !is_read(chunk.compression())) {
        return Err("its compression is not read: write it with `compression=\"snappy\"`".into());
    }
    let total = |of: fn(&parquet::file::metadata::RowGroupMetaData) -> i64| {
        groups.iter().map(|group| of(group) as usize).fold(0, usize::saturating_add)
    };
    let height = total(|group| group.num_rows());
    check_size(height.saturating_mul(schema.fields().len()), total(|it| it.total_byte_size()))?;

    let batches = |columns: &[usize], rows: usize| {
        let wanted = ProjectionMask::roots(file.parquet_schema(), columns.iter().copied());
        let reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(source.clone(), file.clone());
        reader.with_projection(wanted).with_batch_size(rows).build().map_err(damaged)
    };
    let name_of = |at: usize| trimmed(schema.field(at).name());
    let all = 0..schema.fields().len();
    let has_id = all.clone().any(|at| key(name_of(at)) == id);
    let (of_numbers, of_text): (Vec<_>, Vec<_>) = all.partition(|&at| {
        has_id && key(name_of(at)) != id && is_number(schema.field(at).data_type())
    });
    let parts = of_numbers.par_chunks(of_numbers.len().div_ceil(PARTS).max(1)).map(|part| {
        let batch = guarded(|| batches(part, height)?.next().transpose().map_err(damaged))?;
        let arrays = batch.iter().flat_map(|batch| batch.columns());
        Ok(Vec::from_iter(arrays.cloned()))
    });
    let header = of_text.iter().map(|&at| name_of(at));
    let (rows, numbers) = rayon::join(
        || guarded(|| rows_of(header, batches(&of_text, BATCH)?)),
        || parts.collect::<Result<Vec<_>, String>>(),
    );
    let (numbers, mut rows) = (numbers?.concat(), rows?);
    let whole = numbers.iter().filter(|it| it.len() == rows.len() - 1);
    if rows.len() > 1 && whole.count() != of_numbers.len() {
        return Err(damaged("its columns differ in length"));
    }
    let has_number = |line| line > 0 && numbers.iter().any(|it| it.is_valid(line - 1));
    rows.retain(|row| !row.is_empty() || has_number(row.line as usize));
    let apart = of_numbers.into_iter().zip(numbers);
    let apart =
        apart.map(|(at, cells)| (at, name_of(at).to_owned(), Arc::new(Numbers(cells)) as _));
    Ok(Content { name: name.to_owned(), rows, separator: None, apart: apart.collect() })
}

fn rows_of<'a>(
    header: impl ExactSizeIterator<Item = &'a str>,
    batches: ParquetRecordBatchReader,
) -> Result<Vec<Row>, String> {
    let (mut rows, mut line, mut size) = (Rows::default(), 0, 0);
    rows.push(line, header);
    for batch in batches {
        let batch = batch.map_err(damaged)?;
        size += batch.get_array_memory_size();
        check_size(0, size)?;
        let columns = Vec::from_iter(batch.columns().iter().map(|array| texts(array)));
        let mut cells = Vec::new();
        for at in 0..batch.num_rows() {
            cells.clear();
            cells.extend(columns.iter().map(|text| text(at)));
            line += 1;
            rows.push(line, cells.iter().map(|cell| &**cell));
        }
    }
    Ok(rows.all())
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Source {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Outcome<Self::T> {
        Ok(self.from(start))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Outcome<bytes::Bytes> {
        let bytes = Some(self.part(start, length as u64)?).filter(|it| it.len() == length);
        Ok(bytes.ok_or_else(|| ParquetError::EOF("it is cut short".into()))?.into())
    }
}

fn is_number(kind: &DataType) -> bool {
    matches!(kind, DataType::Int32 | DataType::Int64 | DataType::Float32 | DataType::Float64)
}

/// A column of numbers, which becomes text only if that is asked for.
struct Numbers(ArrayRef);

impl Cells for Numbers {
    fn text(&self, row: usize) -> Cow<'_, str> {
        texts(&self.0)(row)
    }

    /// Gives what the text of each cell would: a single 0.1 is the double 0.1.
    fn plain(&self, rows: &[u32]) -> Option<Plain> {
        let numbers = match self.0.data_type() {
            DataType::Int32 => self.each::<Int32Type>(rows, f64::from),
            DataType::Int64 => self.each::<Int64Type>(rows, |value| value as f64),
            DataType::Float32 => {
                self.each::<Float32Type>(rows, |it| it.to_string().parse().unwrap_or(f64::NAN))
            }
            _ => self.each::<Float64Type>(rows, |it| if it.is_nan() { f64::NAN } else { it }),
        };
        Some(Plain { numbers, mark: None })
    }
}

impl Numbers {
    fn each<T: ArrowPrimitiveType>(&self, rows: &[u32], to: impl Fn(T::Native) -> f64) -> Vec<f64> {
        let array = self.0.as_primitive::<T>();
        let number = |row| if array.is_null(row) { f64::NAN } else { to(array.value(row)) };
        rows.iter().map(|&row| number(row as usize)).collect()
    }
}

fn texts<'a>(array: &'a dyn Array) -> impl Fn(usize) -> Cow<'a, str> {
    let text: Text = match array.data_type() {
        DataType::Utf8 => Box::new(|at| array.as_string::<i32>().value(at).into()),
        DataType::Binary => {
            Box::new(|at| String::from_utf8_lossy(array.as_binary::<i32>().value(at)))
        }
        DataType::Boolean => Box::new(|at| array.as_boolean().value(at).to_string().into()),
        DataType::Int8 => number::<Int8Type>(array),
        DataType::Int16 => number::<Int16Type>(array),
        DataType::Int32 => number::<Int32Type>(array),
        DataType::Int64 => number::<Int64Type>(array),
        DataType::UInt8 => number::<UInt8Type>(array),
        DataType::UInt16 => number::<UInt16Type>(array),
        DataType::UInt32 => number::<UInt32Type>(array),
        DataType::UInt64 => number::<UInt64Type>(array),
        DataType::Float16 => number::<Float16Type>(array),
        DataType::Float32 => number::<Float32Type>(array),
        DataType::Float64 => number::<Float64Type>(array),
        DataType::Decimal128(..) => {
            Box::new(|at| array.as_primitive::<Decimal128Type>().value_as_string(at).into())
        }
        DataType::Date32 => date::<Date32Type>(array),
        DataType::Timestamp(TimeUnit::Millisecond, _) => date::<TimestampMillisecondType>(array),
        DataType::Timestamp(TimeUnit::Microsecond, _) => date::<TimestampMicrosecondType>(array),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => date::<TimestampNanosecondType>(array),
        DataType::Null => Box::new(|_| "".into()),
        _ => Box::new(|_| UNREAD.into()),
    };
    move |at| if array.is_null(at) { "".into() } else { text(at) }
}

type Text<'a> = Box<dyn Fn(usize) -> Cow<'a, str> + 'a>;

fn number<T: ArrowPrimitiveType<Native: ToString>>(array: &dyn Array) -> Text<'_> {
    let values = array.as_primitive::<T>();
    Box::new(|at| values.value(at).to_string().into())
}

fn date<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Text<'_> {
    Box::new(|at| match as_datetime::<T>(array.as_primitive::<T>().value(at).into()) {
        Some(time) => time.to_string().trim_end_matches(" 00:00:00").to_owned().into(),
        None => UNREAD.into(),
    })
}
