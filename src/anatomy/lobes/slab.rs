//! The scan resampled in layers that run parallel to a surface.

use rayon::prelude::*;

use super::surface::{Surface, mix};
use crate::image::Volume;

/// A typical value is estimated from one in so many samples or columns.
pub const SPARSE: usize = 31;

/// Columns of samples across a surface, one for each step along it.
pub struct Slab<'a> {
    pub surface: &'a Surface,
    /// In HU, and NaN outside the part being cut. Layers run fastest, then `u`, then `v`.
    pub values: Vec<f32>,
    /// The number of columns along `u` and `v`.
    pub size: [usize; 2],
    /// An odd number. The middle layer is the surface.
    pub layers: usize,
    /// The distance in mm between layers.
    pub rise: f32,
    /// The extent in mm of one of the scan's voxels across the surface.
    pub blur: f32,
}

impl<'a> Slab<'a> {
    /// Reaches `reach` mm to either side.
    pub fn around(surface: &'a Surface, reach: f32, hu: &Volume<i16>, inside: &Volume<u8>) -> Self {
        let rise = surface.step / 2.0;
        let up = surface.in_voxels([0.0, 0.0, rise]);
        let spacing = hu.grid().spacing;
        let [back, head] = [1, 2].map(|axis| up[axis] / rise * spacing[axis].powi(2) as f32);
        let blur = back.hypot(head);
        // A sheet is told by the layers on both sides of it.
        let half = ((reach + blur) / rise).ceil();
        let (layers, size) =
            (2 * half as usize + 1, surface.size.map(|n| (n - 1) * surface.stride + 1));
        let mut values = vec![f32::NAN; size[0] * size[1] * layers];
        values.par_chunks_mut(layers).enumerate().for_each(|(at, column)| {
            let foot = surface.voxel([at % size[0], at / size[0]].map(|i| i as f32 * surface.step));
            sample(hu, inside, [0, 1, 2].map(|axis| foot[axis] - half * up[axis]), up, column);
        });
        Self { surface, values, size, layers, rise, blur }
    }

    /// Where in `values` the column at `u` and `v` starts.
    pub fn start(&self, [u, v]: [usize; 2]) -> usize {
        (v * self.size[0] + u) * self.layers
    }

    pub fn column(&self, index: [usize; 2]) -> &[f32] {
        &self.values[self.start(index)..][..self.layers]
    }

    /// The column through a node.
    pub fn through(&self, node: usize) -> [usize; 2] {
        self.surface.index(node).map(|index| index * self.surface.stride)
    }

    /// Whether the surface lies within the part at this node.
    pub fn is_inside(&self, node: usize) -> bool {
        !self.column(self.through(node))[self.layers / 2].is_nan()
    }
}

/// Interpolates from the voxel index `first` in steps of `up`, which keep to one sagittal plane.
fn sample(
    hu: &Volume<i16>,
    inside: &Volume<u8>,
    first: [f32; 3],
    up: [f32; 3],
    column: &mut [f32],
) {
    let [width, height, depth] = hu.grid().size;
    let within = |place: f32, size: usize| place >= 0.0 && place < (size - 1) as f32;
    if !within(first[0], width) {
        return;
    }
    let (x, across) = (first[0] as usize, first[0].fract());
    let (values, area) = (hu.values(), width * height);
    for (layer, value) in (0..).zip(column) {
        let [y, z] = [1, 2].map(|axis| first[axis] + layer as f32 * up[axis]);
        if !(within(y, height) && within(z, depth)) {
            continue;
        }
        let offset =
            |x: usize, y: f32, z: f32| x + y as u32 as usize * width + z as u32 as usize * area;
        if inside.values()[offset(x + usize::from(across > 0.5), y + 0.5, z + 0.5)] != 0 {
            let fraction = |place: f32| place - place as u32 as f32;
            let edge = |at: usize| mix(values[at].into(), values[at + 1].into(), across);
            let face = |at: usize| mix(edge(at), edge(at + width), fraction(y));
            let at = offset(x, y, z);
            *value = mix(face(at), face(at + area), fraction(z));
        }
    }
}
