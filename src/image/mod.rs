//! Volumes and regions in physical space.

mod align;
mod bounds;
pub mod filter;
mod grid;
mod mask;
pub mod morphology;
mod orient;
mod overlay;
mod padding;
pub mod perturb;
mod prefetch;
mod region;
pub mod resample;
#[cfg(test)]
mod testing;
mod values;
pub mod vector;
mod volume;
mod weighted;

pub use align::{AlignError, ContourError, Contours, Filled};
pub use bounds::Bounds;
pub use grid::Grid;
pub use mask::{Mask, MaskBuilder, MaskError};
pub use orient::{Orientation, OrientationError};
pub use overlay::Overlay;
pub use padding::Padding;
pub(crate) use prefetch::prefetch;
pub use region::{Region, Span};
pub use values::{AIR, Rounding};
pub use volume::{Scan, Volume, Voxel};
