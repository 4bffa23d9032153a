//! Set operations on regions. Lengths are in millimetres, whatever the shape of the voxels.

mod ball;
mod components;
mod sets;
#[cfg(test)]
mod tests;
mod watershed;

pub use components::Within;
pub use watershed::watershed;
