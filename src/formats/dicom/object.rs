//! One DICOM file, read as far as its pixels.

use std::path::Path;

use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};

use super::attributes::{Attributes, Broken, Encoding, Head, is_type};
use crate::formats::Fault;
use crate::formats::content::{Content, Packing};
use crate::formats::disk::Opened;
use crate::formats::recognise::has_magic;

/// Retired from the standard, but still found in archives.
pub const EXPLICIT_VR_BIG_ENDIAN: &str = "1.2.840.10008.1.2.2";
/// Holds the attributes of nearly every slice.
const FIRST_READ: usize = 8 << 10;
const LONGEST_ATTRIBUTES: usize = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Or anything else that only its attributes can tell.
    Image,
    Structures,
    Segmentation,
    Other(&'static str),
}

/// Objects that often lie beside the slices, by their SOP class or its parent.
const KINDS: [(&str, Kind); 10] = [
    (uids::RT_STRUCTURE_SET_STORAGE, Kind::Structures),
    (uids::SEGMENTATION_STORAGE, Kind::Segmentation),
    ("1.2.840.10008.5.1.4.1.1.66.7", Kind::Segmentation),
    (uids::RT_DOSE_STORAGE, Kind::Other("a DICOM RTDOSE")),
    (uids::MEDIA_STORAGE_DIRECTORY_STORAGE, Kind::Other("a DICOMDIR")),
    ("1.2.840.10008.5.1.4.1.1.481", Kind::Other("a DICOM radiotherapy object")),
    ("1.2.840.10008.5.1.4.1.1.66", Kind::Other("DICOM raw or spatial data")),
    ("1.2.840.10008.5.1.4.1.1.88", Kind::Other("a DICOM report")),
    ("1.2.840.10008.5.1.4.1.1.104", Kind::Other("a DICOM document")),
    ("1.2.840.10008.5.1.4.1.1.11", Kind::Other("a DICOM presentation state")),
];

impl Kind {
    fn of(class: &str) -> Self {
        let is_under =
            |uid| matches!(class.strip_prefix(uid), Some(r) if r.is_empty() || r.starts_with('.'));
        KINDS.iter().find(|&&(uid, _)| is_under(uid)).map_or(Self::Image, |&(_, kind)| kind)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "a DICOM file without an image",
            Self::Structures => "a DICOM RTSTRUCT",
            Self::Segmentation => "a DICOM SEG",
            Self::Other(name) => name,
        }
    }
}

pub struct Object<'a> {
    pub path: &'a Path,
    pub file: Opened,
    pub class: String,
    pub syntax: String,
    pub encoding: Encoding,
    /// The attributes after the file's meta group.
    content: Content,
}

/// Where the value of the pixel data starts, and its length unless it comes in fragments.
pub type PixelData = Option<(Content, Option<usize>)>;

impl<'a> Object<'a> {
    /// Nothing for a file that is not DICOM.
    pub fn open(path: &'a Path) -> Result<Option<Self>, Fault> {
        let file = Opened::new(path)?;
        let head = file.head(FIRST_READ)?;
        let Some(start) = first_attribute(&head) else { return Ok(None) };
        let (meta, rest) = Attributes::parse(&head[start..], Encoding::EXPLICIT, |tag| tag.0 != 2)
            .or_else(|_| deflated_meta(&head[start..]))?;
        let syntax = meta.text(tags::TRANSFER_SYNTAX_UID);
        let syntax = syntax.unwrap_or_else(|| uids::EXPLICIT_VR_LITTLE_ENDIAN.to_owned());
        let is_deflated = syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN;
        let (packing, rest) = match is_deflated {
            true => (Packing::Deflate, deflated_meta(&head[start..])?.1),
            false => (Packing::Plain, rest),
        };
        // Files that misstate this are common enough.
        let explicit = is_deflated || rest.get(4..6).is_some_and(|it| is_type([it[0], it[1]]));
        let encoding = Encoding { explicit, big_endian: syntax == EXPLICIT_VR_BIG_ENDIAN };
        let class = meta.text(tags::MEDIA_STORAGE_SOP_CLASS_UID).or_else(|| {
            let first = Attributes::parse(rest, encoding, |tag| tag > tags::SOP_CLASS_UID);
            first.ok()?.0.text(tags::SOP_CLASS_UID)
        });
        let content = Content { start: (head.len() - rest.len()) as u64, packing, skip: 0 };
        Ok(Some(Self { path, file, class: class.unwrap_or_default(), syntax, encoding, content }))
    }

    pub fn kind(&self) -> Kind {
        Kind::of(&self.class)
    }

    /// Reads no more of the file than it takes to give `take` the attributes before the pixels.
    pub fn with_attributes<T>(
        &self,
        take: impl FnOnce(&Attributes, PixelData) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        // Zeros may pad the end of a file.
        let stops = |tag: Tag| tag >= tags::PIXEL_DATA || tag == Tag(0, 0);
        let mut length = FIRST_READ;
        while length <= LONGEST_ATTRIBUTES {
            let bytes = self.content.head(&self.file, length)?;
            let is_all = bytes.len() < length;
            match Attributes::parse(&bytes, self.encoding, stops) {
                Ok((attributes, rest)) if is_all || !rest.is_empty() => {
                    let head = Head::parse(rest, self.encoding).ok();
                    let pixels = head.filter(|head| head.tag == tags::PIXEL_DATA).map(|head| {
                        let skip = (bytes.len() - rest.len() + head.size) as u64;
                        (Content { skip, ..self.content }, head.length)
                    });
                    return take(&attributes, pixels);
                }
                Err(broken) if is_all || broken == Broken::Invalid => return Err(broken.into()),
                _ => length *= 8,
            }
        }
        Err(Fault::damaged(format!("its attributes pass {} MiB", LONGEST_ATTRIBUTES >> 20)))
    }
}

/// Goes by the group's stated length, since deflated bytes may look like more of it.
fn deflated_meta(bytes: &[u8]) -> Result<(Attributes<'_>, &[u8]), Broken> {
    // The group's first attribute, 12 bytes long, ends with the length of the others.
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk).ok_or(Broken::Short)?;
    let parts = bytes.split_at_checked(12 + u32::from_le_bytes(*length) as usize);
    let (group, rest) = parts.ok_or(Broken::Short)?;
    Ok((Attributes::parse(group, Encoding::EXPLICIT, |_| false)?.0, rest))
}

pub fn is_dicom(head: &[u8]) -> bool {
    first_attribute(head).is_some()
}

/// Some writers leave out the preamble, and some the marker and the meta group as well.
fn first_attribute(head: &[u8]) -> Option<usize> {
    let marker = [128, 0].into_iter().find(|&at| has_magic(head, at, b"DICM"));
    marker.map(|at| at + 4).or_else(|| {
        let Head { tag, length, .. } = Head::parse(head, Encoding::EXPLICIT).ok()?;
        let is_first = matches!(tag, Tag(2, 0 | 1) | Tag(8, 0 | 5 | 8 | 0x12 | 0x16));
        (is_first && length? < 128).then_some(0)
    })
}

impl From<Broken> for Fault {
    fn from(_: Broken) -> Self {
        Self::damaged("its DICOM attributes cannot be parsed")
    }
}
