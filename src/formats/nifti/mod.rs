//! NIfTI-1 and NIfTI-2, plain or gzipped, in one file or as a `.hdr` and `.img` pair.

mod fields;
mod geometry;
mod write;

use std::path::{Path, PathBuf};

use super::content::Content;
use super::disk::Opened;
use super::raster::{Layers, Raster};
use super::recognise::{Format, has_magic};
use super::samples::{Rescale, SampleType};
use fields::Fields;
pub use write::encode_nifti;

pub(super) const FORMAT: Format = Format { recognises, raster };

const MAGIC: &[u8] = b"n+1\0";
/// Of NIfTI-1: the header, and the four bytes that announce extensions.
const HEADER_LENGTH: usize = 352;
/// Far more than any header extension takes.
const LARGEST_OFFSET: f64 = 1e9;

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(
        "it has neither a qform nor an sform, so left and right are unknown; convert it again from \
         the DICOM series"
    )]
    NoGeometry,
    #[error(
        "its qform and sform mirror each other, so left and right are uncertain; set the wrong \
         one's code to 0"
    )]
    Mirrored,
    #[error(
        "its voxel size is {pixdim} in `pixdim` but {sform} in the sform; correct the wrong one"
    )]
    TwoSpacings { pixdim: f32, sform: f32 },
}

type Result<T> = std::result::Result<T, super::Fault>;

fn recognises(head: &[u8]) -> bool {
    let magics: [(usize, &[u8]); 4] = [(344, MAGIC), (344, b"ni1\0"), (4, b"n+2\0"), (4, b"ni2\0")];
    magics.iter().any(|(offset, magic)| has_magic(head, *offset, magic))
}

fn raster(path: &Path, file: &Opened) -> Result<Raster> {
    let whole = Content::of(file)?;
    let fields = Fields::parse(&whole.head(file, fields::LONGER_HEADER)?)?;
    if !(0.0..=LARGEST_OFFSET).contains(&fields.offset) {
        return Err(super::Fault::damaged(format!("`vox_offset` is {}", fields.offset)));
    }
    let (data_file, content) = match fields.own_length {
        // The standard reads a smaller offset as the end of the header.
        Some(length) => {
            (path.to_owned(), Content { skip: (fields.offset as u64).max(length as u64), ..whole })
        }
        None => {
            let image = image_beside(path);
            let opened =
                Opened::new(&image).map_err(|_| super::Fault::NoDataFile(image.clone()))?;
            (image, Content { skip: fields.offset as u64, ..Content::of(&opened)? })
        }
    };
    let finite_or_zero = |x: f64| if x.is_finite() { x } else { 0.0 };
    let rescale = match finite_or_zero(fields.slope) {
        0.0 => Rescale::NONE,
        slope => Rescale { slope, intercept: finite_or_zero(fields.intercept) },
    };
    let (size, count) = size(fields.dim)?;
    Ok(Raster {
        grid: geometry::grid(&fields, size)?,
        sample_type: sample_type(fields.datatype)?,
        big_endian: fields.big_endian,
        rescale,
        layers: Layers { count, interleaved: false },
        names: Vec::new(),
        data_file,
        content,
    })
}

fn image_beside(header: &Path) -> PathBuf {
    let is_gzipped = header.extension().is_some_and(|extension| extension == "gz");
    let plain = if is_gzipped { header.with_extension("") } else { header.to_owned() };
    let choices = ["img", "img.gz", "IMG"].map(|extension| plain.with_extension(extension));
    choices.iter().find(|choice| choice.exists()).unwrap_or(&choices[0]).clone()
}

/// Of one volume, and the number of volumes.
fn size([rank, lengths @ ..]: [i64; 8]) -> Result<([usize; 3], usize)> {
    let used = usize::try_from(rank).ok().and_then(|rank| lengths.get(..rank));
    let used = used.filter(|used| !used.is_empty() && used.iter().all(|&length| length > 0));
    let used = used.ok_or_else(|| super::Fault::damaged("`dim` is not valid"))?;
    let volumes = used.iter().skip(3).map(|&length| length as usize).fold(1, usize::saturating_mul);
    Ok((std::array::from_fn(|axis| used.get(axis).map_or(1, |&length| length as usize)), volumes))
}

fn sample_type(code: i16) -> Result<SampleType> {
    use SampleType::*;
    let other = match code {
        2 => return Ok(U8),
        4 => return Ok(I16),
        8 => return Ok(I32),
        16 => return Ok(F32),
        64 => return Ok(F64),
        256 => return Ok(I8),
        512 => return Ok(U16),
        768 => return Ok(U32),
        1024 => return Ok(I64),
        1280 => return Ok(U64),
        128 | 2304 => "RGB".to_owned(),
        32 | 1792 | 2048 => "complex".to_owned(),
        _ => code.to_string(),
    };
    Err(super::Fault::NotScalar(other))
}

#[cfg(test)]
mod tests;
