//! From a stored sample to its number.

use dicom_dictionary_std::tags;

use super::Fault::{self, Missing, Unread};
use super::attributes::Attributes;

/// Which bits of a sample hold its value.
#[derive(Clone, Copy)]
pub struct Bits {
    pub allocated: usize,
    used: u16,
    /// The sign bit, or 0 for unsigned samples.
    sign: u16,
}

impl Bits {
    pub fn of(attributes: &Attributes) -> Result<Self, Fault> {
        let short = |tag, name| attributes.short(tag).ok_or(Missing(name));
        match attributes.bytes(tags::PHOTOMETRIC_INTERPRETATION) {
            Some(b"MONOCHROME1") => return Err(Unread("a `MONOCHROME1` image".into())),
            None | Some(b"MONOCHROME2") => {}
            // A label map may come with the colours of its labels.
            Some(b"PALETTE COLOR") if attributes.has(tags::SEGMENT_SEQUENCE) => {}
            Some(_) => return Err(Unread("a colour image".into())),
        }
        let allocated = short(tags::BITS_ALLOCATED, "BitsAllocated")?;
        if ![1, 8, 16].contains(&allocated) {
            return Err(Unread(format!("an image of {allocated} bits a pixel")));
        }
        let stored = attributes.short(tags::BITS_STORED).filter(|it| (1..=allocated).contains(it));
        let stored = stored.ok_or(Missing("BitsStored"))?;
        if attributes.short(tags::HIGH_BIT).is_some_and(|high| high != stored - 1) {
            return Err(Missing("HighBit"));
        }
        let signed = short(tags::PIXEL_REPRESENTATION, "PixelRepresentation")? != 0;
        let (used, sign) = (u16::MAX >> (16 - stored), u16::from(signed) << (stored - 1));
        Ok(Self { allocated, used, sign })
    }

    pub fn is_signed(self) -> bool {
        self.sign != 0
    }

    pub fn value(self, sample: u16) -> i32 {
        i32::from((sample & self.used) ^ self.sign) - i32::from(self.sign)
    }
}
