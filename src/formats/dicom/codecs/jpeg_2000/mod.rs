//! JPEG 2000 and its high-throughput form. The common kind has a faster decoder of its own, and
//! OpenJPEG takes whatever that declines.

mod arithmetic;
mod block;
mod common;
mod contexts;
mod packets;
mod wavelet;

use jpeg2k::{DecodeParameters, Image};
use memchr::memmem;

use super::Codec;

/// The start of a codestream, and the marker of its size.
const START: [u8; 4] = [0xff, 0x4f, 0xff, 0x51];
/// OpenJPEG sets memory aside for each tile that a header claims.
const MOST_TILES: usize = 4096;

pub const CODEC: Codec = Codec { name: "JPEG 2000", may_lose: false, fits, decode };

/// Some writers wrap it in a JP2 file, against the standard.
fn codestream(data: &[u8]) -> &[u8] {
    memmem::find(data, &START).map_or(&[], |at| &data[at..])
}

fn fits(data: &[u8], size: [usize; 2]) -> bool {
    let Some((numbers, &[0, 1, depth, 1, 1])) =
        codestream(data).get(8..45).map(|it| it.split_at(32))
    else {
        return false;
    };
    let number = |index: usize| u32::from_be_bytes(numbers.as_chunks().0[index]) as usize;
    let [end, start, tile] = [0, 2, 4].map(|index| [number(index), number(index + 1)]);
    let tiles = |axis: usize| size[axis].div_ceil(tile[axis].max(1));
    depth & 0x7f < 16
        && (0..2).all(|axis| start[axis] + size[axis] == end[axis])
        && tiles(0) * tiles(1) <= MOST_TILES
}

fn decode(data: &[u8], width: usize, samples: &mut [u16]) -> Option<()> {
    let data = codestream(data);
    common::decode(data, width, samples).or_else(|| by_openjpeg(data, samples))
}

fn by_openjpeg(codestream: &[u8], samples: &mut [u16]) -> Option<()> {
    let image = Image::from_bytes_with(codestream, DecodeParameters::new().strict(true)).ok()?;
    let [grey] = image.components() else { return None };
    // Signed values keep their lowest bits, as they do in an uncompressed file.
    let values = Some(grey.data()).filter(|values| values.len() == samples.len())?;
    samples.iter_mut().zip(values).for_each(|(sample, &value)| *sample = value as u16);
    Some(())
}

#[cfg(test)]
mod tests;
