//! Values on a grid.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::{Bounds, Grid};

/// One value for each voxel of a grid, in the order of [`Grid::offset`].
#[derive(Clone, Debug, PartialEq)]
pub struct Volume<T> {
    grid: Grid,
    values: Vec<T>,
}

impl<T> Volume<T> {
    pub fn new(grid: Grid, values: Vec<T>) -> Self {
        assert_eq!(values.len(), grid.voxel_count(), "one value a voxel");
        Self { grid, values }
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    pub fn row(&self, y: usize, z: usize) -> &[T] {
        &self.values[self.grid.offset([0, y, z])..][..self.grid.size[0]]
    }
}

impl<T: Zeroable + Send> Volume<T> {
    /// `fill` is given the y and z of each row of `window`. The other voxels are 0.
    pub(super) fn from_rows(
        grid: Grid,
        window: Bounds,
        fill: impl Fn(usize, usize, &mut [T]) + Sync,
    ) -> Self {
        let mut values: Vec<T> = bytemuck::zeroed_vec(grid.voxel_count());
        let slices = values.par_chunks_mut(grid.size[0] * grid.size[1]).enumerate();
        slices.take(window.end[2]).skip(window.start[2]).for_each(|(z, slice)| {
            window
                .along(1)
                .for_each(|y| fill(y, z, &mut slice[y * grid.size[0]..][window.along(0)]));
        });
        Self::new(grid, values)
    }
}

/// A type that a [`Scan`] stores its values in.
pub trait Voxel: Copy + Send + Sync + PartialOrd + Into<f64> + 'static {}

impl Voxel for i16 {}
impl Voxel for f32 {}
impl Voxel for f64 {}

/// A file's values after rescaling, in the narrowest type that holds them all exactly. The type
/// therefore follows from the values, and how a file stored them cannot change a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Scan {
    I16(Volume<i16>),
    F32(Volume<f32>),
    F64(Volume<f64>),
}

/// Evaluates an expression on the typed volume inside a [`Scan`].
#[macro_export]
macro_rules! with_volume {
    ($scan:expr, $volume:ident => $body:expr) => {
        match $scan {
            $crate::image::Scan::I16($volume) => $body,
            $crate::image::Scan::F32($volume) => $body,
            $crate::image::Scan::F64($volume) => $body,
        }
    };
}

impl Scan {
    pub fn grid(&self) -> &Grid {
        with_volume!(self, volume => volume.grid())
    }

    /// One value, by its [offset](Grid::offset). Hot loops use [`with_volume`] instead.
    #[inline]
    pub fn value(&self, offset: usize) -> f64 {
        match self {
            Self::I16(volume) => volume.values[offset].into(),
            Self::F32(volume) => volume.values[offset].into(),
            Self::F64(volume) => volume.values[offset],
        }
    }
}
