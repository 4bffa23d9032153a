//! NRRD, with its voxels in the same file or another, and Slicer's segmentations.

use std::path::Path;

use super::content::{Content, Packing};
use super::disk::Opened;
use super::fields::{Fields, numbers};
use super::raster::{Layers, Named, Raster};
use super::recognise::Format;
use super::samples::{Rescale, SampleType};
use super::{Fault, geometry};
use crate::image::Grid;

pub const FORMAT: Format = Format { recognises: |head| head.starts_with(b"NRRD000"), raster };

fn raster(path: &Path, file: &Opened) -> Result<Raster, Fault> {
    let fields = Fields::read(file, ':', str::is_empty)?;
    let (grid, layers) = axes(&fields)?;
    let sample_type = sample_type(fields.text("type")?)?;
    let big_endian = sample_type.bytes() > 1
        && match fields.text("endian")? {
            "big" => true,
            "little" => false,
            _ => return Err(Fault::Field("endian")),
        };
    let packing = match fields.text("encoding")?.to_ascii_lowercase().as_str() {
        "raw" => Packing::Plain,
        "gzip" | "gz" => Packing::Gzip,
        other => return Err(Fault::Unread(format!("NRRD in the encoding `{other}`"))),
    };
    if fields.number_or("line skip", 0)? != 0 {
        return Err(Fault::Unread("NRRD with a `line skip`".into()));
    }
    let (data_file, start) = match fields.get("data file") {
        Some(name) => (Fields::data_file(path, name)?, 0),
        None => (path.to_owned(), fields.end),
    };
    let content = Content { start, packing, skip: 0 };
    let (rescale, names) = (Rescale::NONE, segments(&fields, layers.count)?);
    Raster { grid, sample_type, big_endian, rescale, layers, names, data_file, content }
        .skipping(fields.number_or("byte skip", 0)?)
}

fn axes(fields: &Fields) -> Result<(Grid, Layers), Fault> {
    let signs = match fields.text("space")?.to_ascii_lowercase().as_str() {
        "left-posterior-superior" | "lps" => [1.0, 1.0, 1.0],
        "right-anterior-superior" | "ras" => [-1.0, -1.0, 1.0],
        "left-anterior-superior" | "las" => [1.0, -1.0, 1.0],
        _ => return Err(Fault::Field("space")),
    };
    let units = fields.get("space units").unwrap_or_default();
    if units.split(['"', ' ']).any(|unit| !matches!(unit, "" | "mm" | "millimeters")) {
        return Err(Fault::Unread("NRRD in other units than `mm`".into()));
    }
    let vector = |text: &str| {
        let vector: [f64; 3] = numbers(text.trim().strip_prefix('(')?)?.try_into().ok()?;
        Some([0, 1, 2].map(|axis| vector[axis] * signs[axis] + 0.0))
    };
    let origin = vector(fields.text("space origin")?.trim_end_matches(')'));
    // An axis that runs through layers has the direction `none`.
    let directions = fields.text("space directions")?.replace("none", "()");
    let steps = Vec::from_iter(directions.split_terminator(')').map(vector));
    let sizes: Vec<usize> = numbers(fields.text("sizes")?).ok_or(Fault::Field("sizes"))?;
    let (size, steps, count, interleaved) = match (&sizes[..], &steps[..]) {
        (&[x, y, z], &[Some(a), Some(b), Some(c)]) => ([x, y, z], [a, b, c], 1, false),
        (&[n, x, y, z], &[None, Some(a), Some(b), Some(c)]) => ([x, y, z], [a, b, c], n, true),
        (&[x, y, z, n], &[Some(a), Some(b), Some(c), None]) => ([x, y, z], [a, b, c], n, false),
        _ => return Err(Fault::Field("space directions")),
    };
    let grid = geometry::grid(size, steps, origin.ok_or(Fault::Field("space origin"))?)?;
    Ok((grid, Layers { count, interleaved }))
}

fn sample_type(name: &str) -> Result<SampleType, Fault> {
    use SampleType::*;
    let plain = name.to_ascii_lowercase().replace("unsigned ", "u").replace("signed ", "");
    Ok(match plain.replace(' ', "").trim_end_matches("_t") {
        "char" | "int8" => I8,
        "uchar" | "uint8" => U8,
        "short" | "shortint" | "int16" => I16,
        "ushort" | "ushortint" | "uint16" => U16,
        "int" | "int32" => I32,
        "uint" | "uint32" => U32,
        "longlong" | "longlongint" | "int64" => I64,
        "ulonglong" | "ulonglongint" | "uint64" => U64,
        "float" => F32,
        "double" => F64,
        _ => return Err(Fault::NotScalar(name.into())),
    })
}

/// Slicer before 4.11 gave each segment a layer, in order, and wrote neither layer nor value.
fn segments(fields: &Fields, layers: usize) -> Result<Vec<Named>, Fault> {
    let field = |index: usize, name: &str| {
        fields.get(&format!("Segment{index}_{name}")).map(|text| text.trim_start_matches('='))
    };
    let names = (0..).map_while(|index| field(index, "Name").or_else(|| field(index, "ID")));
    let segments = names.enumerate().map(|(index, name)| {
        let value = field(index, "LabelValue").map(str::parse).transpose().ok()?;
        let usual = if value.is_some() && layers == 1 { 0 } else { index };
        let layer = field(index, "Layer").map_or(Ok(usual), str::parse).ok()?;
        (layer < layers).then(|| Named { name: name.trim().to_owned(), layer, value })
    });
    segments.collect::<Option<_>>().ok_or(Fault::Field("Segment_Layer"))
}
