//! `filter`: derived images. They run to gigabytes, so they are never stored: `extract` makes them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Verb;
use super::prepare::Preparation;
use crate::image::filter::{self, ImageType};
use crate::stages::{Convention, Gives, Link, Reference, Work, first_repeat};
use crate::yaml::{Fault, Located};

pub(super) const VERSION: u32 = 3;

/// Derives images from the scan.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// A `prepare` stage. Without one, the scan as it is.
    from: Option<Reference>,
    images: Located<Vec<Located<ImageType>>>,
}

/// The recipes of a set of images.
#[derive(Clone)]
pub struct Images {
    pub prepare: Preparation,
    pub filters: Vec<filter::Filter>,
}

impl Images {
    pub fn of(prepare: Preparation) -> Self {
        Self { prepare, filters: vec![filter::Filter::Original] }
    }

    pub fn link(link: &Link, from: Option<&Reference>, wanted: &str) -> Result<Self, Fault> {
        let Some(from) = from else { return Ok(Self::of(Preparation::of(link.convention))) };
        link.input(from, wanted, |gives| match gives {
            Gives::Images(images) => Some(images.clone()),
            _ => None,
        })
    }

    /// The scan that `from` gives, which must not be filtered yet.
    pub fn unfiltered(link: &Link, from: Option<&Reference>) -> Result<Preparation, Fault> {
        let input = Self::link(link, from, "a `prepare` stage")?;
        match from.filter(|_| input.filters != [filter::Filter::Original]) {
            Some(from) => Err(from.0.fault("derived images cannot be prepared or filtered again")),
            None => Ok(input.prepare),
        }
    }
}

impl Verb for Filter {
    fn version(&self) -> u32 {
        VERSION
    }

    fn reads(&self) -> Vec<&Reference> {
        self.from.iter().collect()
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let prepare = Images::unfiltered(link, self.from.as_ref())?;
        let filters = checked(&self.images, link.convention)?;
        Ok((Gives::Images(Images { prepare, filters }), Work::None))
    }
}

/// The images of these types, of which there must be at least one, and no two alike.
fn checked(
    types: &Located<Vec<Located<ImageType>>>,
    convention: Convention,
) -> Result<Vec<filter::Filter>, Fault> {
    let mut filters = Vec::new();
    for kind in types.iter() {
        filters.extend(kind.filters(convention).map_err(|cause| kind.fault(cause))?);
        distinct(&filters).map_err(|cause| kind.fault(cause))?;
    }
    if filters.is_empty() { Err(types.fault("list at least one image")) } else { Ok(filters) }
}

pub fn distinct(filters: &[filter::Filter]) -> Result<(), String> {
    let names: Vec<_> = filters.iter().map(filter::Filter::name).collect();
    match first_repeat(names.iter().map(String::as_str)) {
        Some(name) => Err(format!("the image `{name}` is listed twice")),
        None => Ok(()),
    }
}
