//! Carrying a region to another grid through patient space.

mod contours;
mod polygon;

use std::array;

use super::vector::{cross, determinant, difference, dot, length};
use super::{Bounds, Grid, Region, Span, Volume};
pub use contours::{ContourError, Contours, Filled};

/// How far apart, in voxels, two centres may lie and still be one point rounded differently.
const ROUNDING: f64 = 0.1;

/// A mask that does not belong where its header puts it.
#[derive(Debug, thiserror::Error)]
#[error(
    "{cause}; check that the mask was drawn on this scan, and export it with the scan's geometry \
     (mask: {mask}; scan: {scan})"
)]
pub struct AlignError {
    cause: Cause,
    mask: Box<Grid>,
    scan: Box<Grid>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum Cause {
    #[error("the mask has lost its origin")]
    LostOrigin,
    #[error("the mask has the scan's size and spacing but lies elsewhere in the patient")]
    Displaced,
    #[error("the region lies wholly or partly outside the scan")]
    Outside,
}

impl Cause {
    fn between(self, mask: &Grid, scan: &Grid) -> AlignError {
        AlignError { cause: self, mask: (*mask).into(), scan: (*scan).into() }
    }
}

impl Region {
    /// The same part of the patient on `grid`. The result is exact if the grids have the
    /// [same lattice](Grid::same_lattice). Otherwise each voxel follows its nearest neighbour.
    pub fn onto(&self, grid: &Grid) -> Result<Self, AlignError> {
        if self.grid() == grid {
            return Ok(self.clone());
        }
        self.grid().check_origin(grid)?;
        let turned = self.reoriented(grid.orientation());
        let mapping = Mapping::between(turned.grid(), grid);
        if !turned.spans().iter().all(|span| mapping.lands_inside(span)) {
            return Err(Cause::Outside.between(self.grid(), grid));
        }
        Ok(match mapping.whole_shift() {
            Some(shift) => turned.shifted(*grid, shift.map(|by| by as isize)),
            None => resampled(&turned, &mapping),
        })
    }
}

impl Grid {
    /// Refuses what [`Region::onto`] would refuse for any region of this grid.
    pub fn check_place_on(&self, scan: &Self) -> Result<(), AlignError> {
        self.check_origin(scan)?;
        let cover = Mapping::between(self, scan).cover(Bounds::of(self));
        match (0..3).any(|axis| cover.start[axis] >= cover.end[axis]) {
            true => Err(Cause::Outside.between(self, scan)),
            false => Ok(()),
        }
    }

    /// The spacing of the voxel axis that is nearest to `direction`.
    pub fn step_along(&self, direction: [f64; 3]) -> f64 {
        let fit = |axis: usize| dot(self.axes[axis], direction).abs();
        self.spacing[(1..3).fold(0, |best, next| if fit(next) > fit(best) { next } else { best })]
    }

    fn check_origin(&self, scan: &Self) -> Result<(), AlignError> {
        let mapping = Mapping::between(&self.reoriented(scan.orientation()), scan);
        let at_zero = |grid: &Grid| grid.origin == [0.0; 3];
        let displaced = mapping.is_displaced_copy();
        let unrelated = mapping.whole_shift().is_none() && !mapping.shares_first_corner();
        if at_zero(self) && !at_zero(scan) && (displaced || unrelated) {
            return Err(Cause::LostOrigin.between(self, scan));
        }
        if displaced { Err(Cause::Displaced.between(self, scan)) } else { Ok(()) }
    }

    /// Whether the grids differ only by rounding, flips, the order of the axes and cropping.
    pub fn same_lattice(&self, other: &Self) -> bool {
        Mapping::between(&self.reoriented(other.orientation()), other).whole_shift().is_some()
    }
}

/// Takes the voxel indices of one grid to those of another.
struct Mapping {
    from: Grid,
    to: Grid,
    rows: [[f64; 3]; 3],
    offset: [f64; 3],
}

impl Mapping {
    fn between(from: &Grid, to: &Grid) -> Self {
        let steps = |grid: &Grid| array::from_fn(|a| grid.axes[a].map(|x| x * grid.spacing[a]));
        let (old, new): ([_; 3], [_; 3]) = (steps(from), steps(to));
        let inverse: [_; 3] = array::from_fn(|axis| {
            cross(new[(axis + 1) % 3], new[(axis + 2) % 3]).map(|x| x / determinant(new))
        });
        let rows = inverse.map(|row| old.map(|step| dot(row, step)));
        let offset = inverse.map(|row| dot(row, difference(from.origin, to.origin)));
        Self { from: *from, to: *to, rows, offset }
    }

    fn apply(&self, index: [f64; 3]) -> [f64; 3] {
        array::from_fn(|axis| dot(self.rows[axis], index) + self.offset[axis])
    }

    /// The farthest, along any axis, that a voxel lands from its own index plus `shift`.
    fn departure_from(&self, shift: [f64; 3]) -> f64 {
        let corners = corners([0.0; 3], self.from.size.map(|size| size as f64 - 1.0));
        let errors = corners.flat_map(|at| difference(difference(self.apply(at), at), shift));
        errors.map(f64::abs).fold(0.0, f64::max)
    }

    /// Checked by itself, because a grid one voxel thick shows no departure along that axis.
    fn keeps_spacing(&self) -> bool {
        (0..3).all(|axis| (self.from.spacing[axis] / self.to.spacing[axis] - 1.0).abs() < ROUNDING)
    }

    fn whole_shift(&self) -> Option<[f64; 3]> {
        let shift = self.offset.map(f64::round);
        (self.keeps_spacing() && self.departure_from(shift) < ROUNDING).then_some(shift)
    }

    /// True of a resampled copy, whose first centre moves by less than a voxel.
    fn shares_first_corner(&self) -> bool {
        let voxel = length(self.from.spacing).max(length(self.to.spacing));
        length(difference(self.from.origin, self.to.origin)) < voxel
    }

    /// Cropping changes a grid's size and resampling its spacing. Nothing sound moves it alone.
    fn is_displaced_copy(&self) -> bool {
        let stretch = |a: usize| (self.from.spacing[a] / self.to.spacing[a] - 1.0).abs();
        self.from.size == self.to.size
            && (0..3).all(|axis| stretch(axis) < 1e-3)
            && self.departure_from([0.0; 3]) > 0.5 - ROUNDING
    }

    /// Whether every voxel of the span overlaps the new grid.
    fn lands_inside(&self, span: &Span) -> bool {
        [span.start, span.end - 1].into_iter().all(|x| {
            let at = self.apply([x, span.y, span.z].map(f64::from));
            (0..3).all(|axis| {
                let own_width: f64 = self.rows[axis].iter().map(|step| step.abs()).sum();
                let reach = 0.5 + (0.5 - 2.0 * ROUNDING) * own_width;
                -reach < at[axis] && at[axis] < self.to.size[axis] as f64 - 1.0 + reach
            })
        })
    }

    /// The voxels of the new grid that `bounds` may cover.
    fn cover(&self, bounds: Bounds) -> Bounds {
        let [low, high] = [bounds.start, bounds.end].map(|at| at.map(|index| index as f64 - 0.5));
        let along = |axis: usize| corners(low, high).map(move |at| self.apply(at)[axis]);
        let within = |axis: usize, index: f64| (index as usize).min(self.to.size[axis]);
        Bounds {
            start: array::from_fn(|a| within(a, along(a).fold(f64::MAX, f64::min))),
            end: array::from_fn(|a| within(a, along(a).fold(f64::MIN, f64::max) + 2.0)),
        }
    }
}

fn corners(low: [f64; 3], high: [f64; 3]) -> impl Iterator<Item = [f64; 3]> {
    (0..8).map(move |bits: usize| array::from_fn(|axis| [low, high][bits >> axis & 1][axis]))
}

fn resampled(region: &Region, mapping: &Mapping) -> Region {
    // A centre midway between two voxels takes the later one, however the header was rounded.
    const HALF_UP: f64 = 0.501;
    let Some(bounds) = region.bounds() else { return Region::empty(mapping.to) };
    let (old, back) = (&mapping.from, Mapping::between(&mapping.to, &mapping.from));
    let labels = Volume::labelling(*old, [region]);
    let inside = |index: [usize; 3]| {
        let at = back.apply(index.map(|index| index as f64)).map(|at| at + HALF_UP);
        (0..3).all(|axis| (0.0..old.size[axis] as f64).contains(&at[axis]))
            && labels.values()[old.offset(at.map(|at| at as usize))] != 0
    };
    Region::of_indices(mapping.to, mapping.cover(bounds), inside)
}

#[cfg(test)]
mod tests;
