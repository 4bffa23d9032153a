//! Masks of every kind, and their regions on a scan.

mod error;
mod segments;
mod shape;
mod wanted;

use std::path::Path;

use super::dicom::{self, Drawn};
use super::raster::Raster;
use super::{Error, Fault, Header, recognise};
use crate::image::{Grid, Mask, MaskBuilder, Region};
pub use error::RegionError;
pub(super) use segments::{Segment, Segments};
pub(super) use shape::{Frames, Shape};
pub use wanted::Wanted;

/// A label map, a file of layers or named segments, or a set of contours.
pub struct MaskFile {
    content: Content,
    /// Of a file that is one array of voxels.
    grid: Option<Grid>,
    frame_of_reference: Option<blake3::Hash>,
}

enum Content {
    Map(Mask),
    Listed(Segments),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Every region made of voxels is left empty.
    Headers,
    Voxels,
}

/// Decodes no voxel, and raises every fault that the headers of a mask and its scan can show.
pub fn check_mask(path: &Path, scan: &Header, wanted: &[Wanted]) -> Result<(), Error> {
    let mask = MaskFile::open(path, Depth::Headers)?;
    if let Some(grid) = mask.grid {
        grid.check_place_on(&scan.grid).map_err(RegionError::from).map_err(Error::at(path))?;
    }
    for wanted in wanted {
        // Without names, only the voxels tell which values there are.
        let known = match wanted {
            Wanted::Value(_) if !mask.has_names() => &Wanted::Layer(1, None),
            &Wanted::Layer(layer, _) if !mask.has_names() => &Wanted::Layer(layer, None),
            _ => wanted,
        };
        mask.region(known, scan, &mut Vec::new()).map_err(Error::at(path))?;
    }
    Ok(())
}

impl MaskFile {
    /// A folder stands for the one RTSTRUCT or DICOM SEG below it, or else for its series.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::open(path, Depth::Voxels)
    }

    fn open(path: &Path, depth: Depth) -> Result<Self, Error> {
        if let Some(raster) = recognise::raster(path)? {
            return Self::of_raster(&raster, depth).map_err(Error::at(path));
        }
        if let Some(Drawn { segments, frame_of_reference }) = Drawn::find(path, depth)? {
            return Ok(Self { content: Content::Listed(segments), grid: None, frame_of_reference });
        }
        let series = dicom::Series::find(path)?;
        let Header { grid, frame_of_reference, .. } = series.header;
        let mask = if depth == Depth::Voxels { series.mask()? } else { empty(grid) };
        Ok(Self { frame_of_reference, ..mask.into() })
    }

    fn of_raster(raster: &Raster, depth: Depth) -> Result<Self, Fault> {
        let mut layers = match depth {
            Depth::Headers => vec![empty(raster.grid); raster.layers.count],
            Depth::Voxels => raster.masks()?,
        };
        let content = match layers.len() == 1 && raster.names.is_empty() {
            true => Content::Map(layers.remove(0)),
            false => Content::Listed(Segments::of_layers(&layers, &raster.names)?),
        };
        Ok(Self { content, grid: Some(raster.grid), frame_of_reference: None })
    }

    pub fn has_names(&self) -> bool {
        matches!(&self.content, Content::Listed(segments) if segments.have_names())
    }

    /// Each region's name or value, and how to ask for it.
    pub fn regions(&self) -> Vec<(String, Wanted)> {
        match &self.content {
            Content::Map(mask) => {
                mask.values().iter().map(|&it| (it.to_string(), Wanted::Value(it))).collect()
            }
            Content::Listed(segments) => segments.regions(),
        }
    }

    /// A region on the scan's grid. `notes` gains what the user should know of it.
    pub fn region(
        &self,
        wanted: &Wanted,
        scan: &Header,
        notes: &mut Vec<String>,
    ) -> Result<Region, RegionError> {
        if let Some(grid) = self.grid
            && scan.straightened
            && !(grid.voxel_count() == scan.grid.voxel_count() && grid.same_lattice(&scan.grid))
        {
            return Err(RegionError::Tilted { mask: grid.into(), scan: scan.grid.into() });
        }
        let of_map;
        let (name, shape) = match &self.content {
            Content::Listed(segments) => segments.choose(wanted, notes)?,
            Content::Map(mask) => {
                of_map = Shape::Voxels(mask.region(label(wanted)?)?);
                (String::new(), &of_map)
            }
        };
        if let (Some(own), Some(other)) = (self.frame_of_reference, scan.frame_of_reference)
            && own != other
        {
            return Err(RegionError::OtherFrame { mask: shape.extent(), scan: scan.grid.into() });
        }
        shape.onto(&scan.grid, &name, notes)
    }
}

impl From<Mask> for MaskFile {
    fn from(mask: Mask) -> Self {
        Self { grid: Some(*mask.grid()), content: Content::Map(mask), frame_of_reference: None }
    }
}

/// What `wanted` means in a plain label map.
fn label(wanted: &Wanted) -> Result<Option<f64>, RegionError> {
    match *wanted {
        Wanted::Only | Wanted::Value(_) => Ok(wanted.value()),
        Wanted::Layer(1, value) => Ok(value),
        Wanted::Layer(..) => Err(RegionError::Absent(wanted.clone(), "`layer 1`".into())),
        Wanted::Name(_) => Err(RegionError::Nameless(wanted.clone())),
    }
}

fn empty(grid: Grid) -> Mask {
    MaskBuilder::new(grid).finish()
}
