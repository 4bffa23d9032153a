//! MetaImage: `.mha`, or `.mhd` with a data file.

use std::array;
use std::path::Path;

use super::content::{Content, Packing};
use super::disk::Opened;
use super::fields::{Fields, numbers};
use super::raster::{Layers, Raster};
use super::recognise::Format;
use super::samples::{Rescale, SampleType};
use super::{Fault, geometry};
use crate::image::Grid;
use crate::image::vector::unit;

pub const FORMAT: Format = Format { recognises, raster };

const DATA_FILE: &str = "ElementDataFile";

fn recognises(head: &[u8]) -> bool {
    let mut lines = head.split(|&byte| byte == b'\n');
    lines.any(|line| line.starts_with(b"ObjectType") || line.starts_with(b"NDims"))
}

fn raster(path: &Path, file: &Opened) -> Result<Raster, Fault> {
    let fields = Fields::read(file, '=', |line| line.starts_with(DATA_FILE))?;
    let is_set = |name| fields.get(name).map(|text| text.starts_with(['T', 't', '1']));
    if is_set("BinaryData") == Some(false) {
        return Err(Fault::Unread("MetaImage with its voxels as text".into()));
    }
    let sizes: Vec<usize> = numbers(fields.text("DimSize")?).unwrap_or_default();
    let (size, layers) = match (&sizes[..], fields.number_or("ElementNumberOfChannels", 1)?) {
        (&[x, y, z], count) => ([x, y, z], Layers { count, interleaved: true }),
        (&[x, y, z, count], 1) => ([x, y, z], Layers { count, interleaved: false }),
        _ => return Err(Fault::Field("DimSize")),
    };
    let (data_file, start) = match fields.text(DATA_FILE)? {
        name if name.eq_ignore_ascii_case("LOCAL") => (path.to_owned(), fields.end),
        name => (Fields::data_file(path, name)?, 0),
    };
    let is_compressed = is_set("CompressedData") == Some(true);
    let packing = if is_compressed { Packing::Zlib } else { Packing::Plain };
    // It counts from the start of the data file.
    let (start, skip) = match fields.number_or("HeaderSize", 0_i32)? {
        size @ 1.. => (size as u64, 0),
        skip => (start, skip),
    };
    let big_endian = is_set("BinaryDataByteOrderMSB").or_else(|| is_set("ElementByteOrderMSB"));
    let raster = Raster {
        grid: grid(&fields, size, sizes.len())?,
        sample_type: sample_type(fields.text("ElementType")?)?,
        big_endian: big_endian == Some(true),
        rescale: Rescale::NONE,
        layers,
        names: Vec::new(),
        data_file,
        content: Content { start, packing, skip: 0 },
    };
    raster.skipping(skip)
}

/// Like ITK, this goes by the matrix and not by `AnatomicalOrientation`, which is often stale.
fn grid(fields: &Fields, size: [usize; 3], dimensions: usize) -> Result<Grid, Fault> {
    let list = |names: &[&'static str], count: usize| {
        let list = names.iter().find_map(|name| fields.get(name)).and_then(numbers::<f64>);
        list.filter(|list| list.len() == count).ok_or(Fault::Field(names[0]))
    };
    let spacing = list(&["ElementSpacing", "ElementSize"], dimensions)?;
    let origin = list(&["Offset", "Origin", "Position"], dimensions)?;
    let matrix = list(&["TransformMatrix", "Rotation", "Orientation"], dimensions * dimensions)?;
    let axis = |axis: usize| {
        unit(array::from_fn(|to| matrix[axis * dimensions + to] * spacing[axis].signum()))
    };
    geometry::checked(Grid {
        size,
        spacing: array::from_fn(|axis| spacing[axis].abs()),
        origin: array::from_fn(|axis| origin[axis] + 0.0),
        axes: array::from_fn(axis),
    })
}

fn sample_type(name: &str) -> Result<SampleType, Fault> {
    use SampleType::*;
    Ok(match name.trim_end_matches("_ARRAY") {
        "MET_CHAR" => I8,
        "MET_UCHAR" => U8,
        "MET_SHORT" => I16,
        "MET_USHORT" => U16,
        "MET_INT" | "MET_LONG" => I32,
        "MET_UINT" | "MET_ULONG" => U32,
        "MET_LONG_LONG" => I64,
        "MET_ULONG_LONG" => U64,
        "MET_FLOAT" => F32,
        "MET_DOUBLE" => F64,
        _ => return Err(Fault::NotScalar(name.into())),
    })
}
