//! The geometry of a region, in millimetres.

mod axes;
mod diameters;
mod hull;
mod mesh;
#[cfg(test)]
mod tests;

pub use hull::Hull;
pub use mesh::flat_area_and_perimeter;

use super::layout::Layout;

pub struct Shape {
    pub voxel_volume: f64,
    pub mesh_volume: f64,
    pub area: f64,
    /// The greatest distance between two vertices of the mesh.
    pub diameter: f64,
    /// The same, between vertices that share their coordinate on an axis.
    pub diameter_across: [f64; 3],
    /// The variance of the voxel centres along each principal axis, falling. It divides by the count.
    pub variances: [f64; 3],
    corners: Vec<mesh::Vertex>,
    spacing: [f64; 3],
}

impl Shape {
    pub fn new(layout: &Layout) -> Self {
        let grid = layout.region.grid();
        let mut outline = diameters::Outline::new(layout.bounds.size());
        let (area, mesh_volume) = mesh::area_and_volume(layout, |vertex| outline.add(vertex));
        let spacing = grid.spacing;
        let (corners, diameter_across) = outline.corners_and_diameters(spacing);
        let diameter = diameters::widest(&corners, spacing);
        let voxel_volume = layout.voxel_count as f64 * grid.voxel_volume();
        let variances = axes::principal_variances(layout.region);
        Self {
            voxel_volume,
            mesh_volume,
            area,
            diameter,
            diameter_across,
            variances,
            corners,
            spacing,
        }
    }

    /// The mesh's convex hull.
    pub fn hull(&self) -> Hull {
        hull::area_and_volume(&self.corners, self.spacing)
    }
}
