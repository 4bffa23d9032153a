//! Finding the DICOM object that holds regions.

use std::path::Path;

use rayon::prelude::*;

use super::object::{Kind, Object};
use super::{Fault, segmentation, structures};
use crate::formats::Error;
use crate::formats::files::files_below;
use crate::formats::masks::{Depth, Segments};
use crate::parallel::in_order;

pub struct Drawn {
    pub segments: Segments,
    pub frame_of_reference: Option<blake3::Hash>,
}

impl Drawn {
    /// The RTSTRUCT or SEG at `path`, or the only one below it, if there is any.
    pub fn find(path: &Path, depth: Depth) -> Result<Option<Self>, Error> {
        let files = if path.is_dir() { files_below(path)? } else { vec![path.to_owned()] };
        let objects = in_order(files.par_iter().map(|file| {
            let is_drawn = |it: &Object| matches!(it.kind(), Kind::Structures | Kind::Segmentation);
            Ok(Object::open(file).map_err(Error::at(file))?.filter(is_drawn))
        }))?;
        let object = match &Vec::from_iter(objects.iter().flatten())[..] {
            [] => return Ok(None),
            [only] => *only,
            several => {
                let name = |it: &&Object| {
                    format!("`{}`", it.path.strip_prefix(path).unwrap_or(it.path).display())
                };
                let names = Vec::from_iter(several.iter().map(name)).join(", ");
                return Err(Error::new(path, Fault::SeveralMasks(names)));
            }
        };
        let drawn = object.with_attributes(|attributes, pixels| match object.kind() {
            Kind::Structures => structures::read(attributes),
            _ => segmentation::read(object, attributes, pixels, depth),
        });
        drawn.map(Some).map_err(Error::at(object.path))
    }
}
