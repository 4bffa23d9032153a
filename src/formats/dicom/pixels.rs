//! Where the frames of a file lie, and their stored samples.

use std::ops::Range;
use std::path::PathBuf;

use dicom_dictionary_std::tags;

use super::Fault::{Missing, Unread};
use super::attributes::Attributes;
use super::bits::Bits;
use super::codecs::Codec;
use super::fragments;
use super::object::{Object, PixelData};
use crate::formats::Fault;
use crate::formats::content::{Content, Packing};
use crate::formats::disk::Opened;
use crate::formats::geometry::check_size;

pub struct Pixels {
    pub path: PathBuf,
    /// Along a row, then down a column.
    pub size: [usize; 2],
    pub frames: usize,
    pub bits: Bits,
    pub is_lossy: bool,
    storage: Storage,
}

enum Storage {
    Native {
        content: Content,
        big_endian: bool,
    },
    /// The fragments of each frame.
    Encoded(&'static Codec, Vec<Vec<Range<u64>>>),
}

impl Pixels {
    /// Refuses a file that is too short for the frames that it claims.
    pub fn of(object: &Object, attributes: &Attributes, data: PixelData) -> Result<Self, Fault> {
        let codec = Codec::of(&object.syntax)?;
        let count = |tag, name| attributes.short(tag).filter(|&n| n > 0).ok_or(Missing(name));
        let size = [count(tags::COLUMNS, "Columns")?, count(tags::ROWS, "Rows")?];
        check_size([size[0], size[1], 1])?;
        let (frames, bits) = (frame_count(attributes), Bits::of(attributes)?);
        let big_endian = object.encoding.big_endian;
        let storage = match (codec, data.ok_or_else(|| Fault::damaged("it has no pixel data"))?) {
            (None, _) if big_endian && bits.allocated != 16 => {
                return Err(Unread("a big-endian image of fewer than 16 bits".into()).into());
            }
            (None, (content, Some(found))) => {
                let needed =
                    (size[0] * size[1] * bits.allocated).saturating_mul(frames).div_ceil(8);
                // Values are padded to an even length.
                if found < needed || found - needed > 1 {
                    return Err(Fault::damaged(format!("{found} bytes of pixels, not {needed}")));
                }
                content.check_length(&object.file, needed as u64)?;
                Storage::Native { content, big_endian }
            }
            (Some(codec), (content, None)) => Storage::Encoded(
                codec,
                fragments::of_frames(&object.file, content.start + content.skip, frames)?,
            ),
            _ => return Err(Fault::damaged("its pixels are not in its transfer syntax")),
        };
        let is_lossy = codec.is_some_and(|codec| codec.may_lose)
            || attributes.bytes(tags::LOSSY_IMAGE_COMPRESSION) == Some(b"01");
        Ok(Self { path: object.path.to_owned(), size, frames, bits, is_lossy, storage })
    }

    pub fn open(&self) -> Result<Frames<'_>, Fault> {
        let file = Opened::new(&self.path)?;
        let inflated = match self.storage {
            Storage::Native { content, .. } if content.packing != Packing::Plain => {
                Some(content.values(&file, self.bit_of(self.frames).div_ceil(8))?)
            }
            _ => None,
        };
        Ok(Frames { pixels: self, file, inflated })
    }

    /// Compressed data may claim any size, so this comes before memory is set aside for it.
    pub fn check_claim(&self) -> Result<(), Fault> {
        let Storage::Encoded(codec, frames) = &self.storage else { return Ok(()) };
        codec.check_size(&fragments::joined(&Opened::new(&self.path)?, &frames[0])?, self.size)
    }

    fn bit_of(&self, frame: usize) -> usize {
        frame * self.size[0] * self.size[1] * self.bits.allocated
    }
}

pub fn frame_count(attributes: &Attributes) -> usize {
    attributes.number(tags::NUMBER_OF_FRAMES).map_or(1, |count| count as u32 as usize).max(1)
}

/// An open file, which threads may share.
pub struct Frames<'a> {
    pixels: &'a Pixels,
    file: Opened,
    inflated: Option<Vec<u8>>,
}

impl Frames<'_> {
    pub fn decode(&self, frame: usize, samples: &mut [u16]) -> Result<(), Fault> {
        let (content, big_endian) = match &self.pixels.storage {
            Storage::Encoded(codec, frames) => {
                return codec.decode(
                    &fragments::joined(&self.file, &frames[frame])?,
                    self.pixels.size,
                    samples,
                );
            }
            &Storage::Native { content, big_endian } => (content, big_endian),
        };
        let [first, end] = [frame, frame + 1].map(|frame| self.pixels.bit_of(frame));
        let fill = |bytes: &mut [u8]| match &self.inflated {
            Some(all) => {
                bytes.copy_from_slice(&all[first / 8..end.div_ceil(8)]);
                Ok(())
            }
            None => self.file.fill(content.start + content.skip + first as u64 / 8, bytes),
        };
        if self.pixels.bits.allocated == 16 {
            fill(bytemuck::cast_slice_mut(samples))?;
            if big_endian != cfg!(target_endian = "big") {
                samples.iter_mut().for_each(|sample| *sample = sample.swap_bytes());
            }
            return Ok(());
        }
        let mut bytes = vec![0; end.div_ceil(8) - first / 8];
        fill(&mut bytes)?;
        if self.pixels.bits.allocated == 8 {
            samples.iter_mut().zip(bytes).for_each(|(sample, byte)| *sample = byte.into());
            return Ok(());
        }
        // Frames of single bits follow each other without padding.
        samples.fill(0);
        for (at, byte) in bytes.into_iter().enumerate().filter(|&(_, byte)| byte != 0) {
            for bit in 0..8 {
                if let Some(sample) = samples.get_mut((8 * at + bit).wrapping_sub(first % 8)) {
                    *sample = u16::from(byte >> bit & 1);
                }
            }
        }
        Ok(())
    }
}
