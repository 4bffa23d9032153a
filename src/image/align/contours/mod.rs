//! The voxels whose centres lie inside closed contours in parallel planes.

use std::{array, fmt};

use rayon::prelude::*;

use super::Mapping;
use super::polygon::{fill, outline};
use crate::image::vector::{cross, difference, dot, length, unit};
use crate::image::{Grid, Orientation, Region, Span};

type Point = [f64; 3];

/// How far, in voxels, a contour may lie from a slice and still have been drawn on it.
const ON_SLICE: f64 = 0.2;
/// How far, in voxels, a point may lie from a voxel's centre and still have been put on it.
const ON_CENTRE: f64 = 0.02;
/// Contours nearer than this many millimetres lie in one plane.
const SAME_PLANE: f64 = 0.1;
/// Planes that lie more millimetres apart belong to separate pieces.
const THICKEST_SLAB: f64 = 10.5;

/// Polygons in patient coordinates. One inside another is a hole.
pub struct Contours(Vec<Vec<Point>>);

pub struct Filled {
    pub region: Region,
    /// Whether a contour passes the edge of the grid.
    pub clipped: bool,
    /// Whether the planes are other than the grid's slices.
    pub resampled: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ContourError {
    #[error("its contours do not lie in parallel planes; export it as DICOM SEG or a label map")]
    NotParallel,
    #[error(
        "it lies wholly outside the scan; check that it was drawn on this scan (mask: {0}; scan: {1})"
    )]
    Outside(String, Box<Grid>),
}

impl Contours {
    /// Keeps one of each repeated polygon, which would otherwise be its own hole.
    pub fn new(mut polygons: Vec<Vec<Point>>) -> Self {
        let mut seen = std::collections::BTreeSet::new();
        polygons.retain(|polygon| {
            let mut corners =
                Vec::from_iter(polygon.iter().map(|at| at.map(|x| (x + 0.0).to_bits())));
            corners.sort_unstable();
            corners.dedup();
            corners.len() > 2 && seen.insert(corners)
        });
        Self(polygons)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fill(&self, scan: &Grid) -> Result<Filled, ContourError> {
        let areas = self.0.iter().map(|polygon| area(polygon));
        let largest = areas.max_by(|a, b| length(*a).total_cmp(&length(*b)));
        let normal = largest.filter(|&area| length(area) > 0.0).map_or(scan.axes[2], unit);
        // In one voxel order even ties fall alike, and the slices face the planes.
        let grid = facing(scan, normal);
        let to_index = Mapping::between(&Grid::axial([1; 3], [1.0; 3]), &grid);
        let indices =
            |polygon: &Vec<Point>| Vec::from_iter(polygon.iter().map(|&at| to_index.apply(at)));
        let mut polygons = Vec::from_iter(self.0.iter().map(indices));

        let [low, high] = corners(polygons.iter().flatten());
        let edge = |axis: usize| grid.size[axis] as f64 - 0.5;
        if (0..3).any(|axis| high[axis] < -0.5 || low[axis] > edge(axis)) {
            return Err(ContourError::Outside(self.to_string(), (*scan).into()));
        }
        let clipped = (0..3).any(|axis| low[axis] < -0.6 || high[axis] > edge(axis) + 0.1);
        let on_slices = polygons.iter().all(|polygon| {
            polygon.iter().all(|at| (at[2] - polygon[0][2].round()).abs() < ON_SLICE)
        });
        let on_centre = |at: &Point| at[..2].iter().all(|x| (x - x.round()).abs() < ON_CENTRE);
        let traced = on_slices && !clipped && polygons.iter().flatten().all(on_centre);
        for at in polygons.iter_mut().flatten().filter(|_| on_slices) {
            *at = if traced { at.map(f64::round) } else { [at[0], at[1], at[2].round()] };
        }
        let along = match on_slices {
            true => [0.0, 0.0, 1.0],
            false => grid.axes.map(|axis| dot(axis, normal) * dot(grid.axes[2], normal).signum()),
        };
        let slabs = Slabs::new(&grid, along, &polygons, on_slices)?;
        let mut spans = slabs.spans();
        if traced {
            polygons.iter().for_each(|polygon| outline(polygon, &mut spans));
        }
        let region = Region::from_spans(grid, spans).turned_back(scan);
        Ok(Filled {
            region,
            clipped,
            resampled: !on_slices || slabs.thickness > 1.5 * grid.spacing[2],
        })
    }
}

impl fmt::Display for Contours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [[a, b, c], [x, y, z]] = corners(self.0.iter().flatten());
        write!(f, "contours from ({a:.1}, {b:.1}, {c:.1}) to ({x:.1}, {y:.1}, {z:.1})")
    }
}

/// The planes, each standing for the space up to halfway to its neighbours.
struct Slabs<'a> {
    grid: &'a Grid,
    /// The millimetres along the normal that each index adds.
    rise: [f64; 3],
    /// The indices that a millimetre along the normal adds.
    step: [f64; 3],
    /// By height.
    planes: Vec<(f64, Vec<&'a [Point]>)>,
    thickness: f64,
}

impl<'a> Slabs<'a> {
    /// `along` is the normal in the grid's axes, and the polygons are in its indices.
    fn new(
        grid: &'a Grid,
        along: [f64; 3],
        polygons: &'a [Vec<Point>],
        on_slices: bool,
    ) -> Result<Self, ContourError> {
        let rise = array::from_fn(|axis| along[axis] * grid.spacing[axis]);
        let mut heights = Vec::new();
        for polygon in polygons {
            let height =
                polygon.iter().map(|&at| dot(at, rise)).sum::<f64>() / polygon.len() as f64;
            if polygon.iter().any(|&at| (dot(at, rise) - height).abs() > 5.0 * SAME_PLANE) {
                return Err(ContourError::NotParallel);
            }
            heights.push((height, polygon.as_slice()));
        }
        heights.sort_by(|a, b| a.0.total_cmp(&b.0));
        let apart = SAME_PLANE.min(grid.spacing[2] / 2.0);
        let planes = heights.chunk_by(|a, b| b.0 - a.0 < apart);
        let planes = Vec::from_iter(planes.map(|it| (it[0].0, it.iter().map(|it| it.1).collect())));

        let mut gaps = Vec::from_iter(planes.windows(2).map(|pair| pair[1].0 - pair[0].0));
        gaps.sort_by(f64::total_cmp);
        let own = rise.iter().fold(0.0, |most: f64, rise| most.max(rise.abs()));
        let usual = gaps.get(gaps.len().saturating_sub(1) / 2).filter(|&&gap| gap < THICKEST_SLAB);
        // A slice without a contour is empty, unless slices are left out by rule.
        let is_sparse = gaps.len() > 1 && gaps[0] > 1.5 * own && usual < Some(&(1.1 * gaps[0]));
        let thickness = usual.filter(|_| !on_slices || is_sparse).map_or(own, |&gap| gap);
        let step = array::from_fn(|axis| along[axis] / grid.spacing[axis]);
        Ok(Self { grid, rise, step, planes, thickness })
    }

    fn spans(&self) -> Vec<Span> {
        (0..self.planes.len()).into_par_iter().flat_map_iter(|plane| self.slab(plane)).collect()
    }

    fn slab(&self, plane: usize) -> Vec<Span> {
        let (&Self { rise, step, .. }, (height, polygons)) = (self, &self.planes[plane]);
        // A centre midway between two planes takes the later one, however they were rounded.
        let [low, high] = [(plane.wrapping_sub(1), -1.0), (plane + 1, 1.0)].map(|(next, side)| {
            let gap = self.planes.get(next).map(|(other, _)| (other - height).abs());
            let reach = gap.filter(|&gap| gap < 1.5 * self.thickness).unwrap_or(self.thickness);
            height + side * reach / 2.0 - 1e-3 * self.thickness
        });
        let [first, last] = corners(polygons.iter().copied().flatten()).map(|at| at[2]);
        let reach = self.thickness * step[2];
        let slices =
            (first - reach).ceil() as usize..((last + reach + 1.0) as usize).min(self.grid.size[2]);
        let mut spans = Vec::new();
        for z in slices {
            // The shadow that the polygons cast on this slice along their normal.
            let shadow = |at: Point| [0, 1].map(|a| at[a] + (z as f64 - at[2]) / step[2] * step[a]);
            fill(polygons, shadow, self.grid.size[1], |y, mut from, mut to| {
                let base = rise[1] * y as f64 + rise[2] * z as f64;
                if rise[0] != 0.0 {
                    let [a, b] = [low, high].map(|limit| (limit - base) / rise[0]);
                    (from, to) = (from.max(a.min(b)), to.min(a.max(b)));
                } else if !(low..high).contains(&base) {
                    return;
                }
                let column = |x: f64| x.ceil().clamp(0.0, self.grid.size[0] as f64) as u32;
                spans.push(Span { z: z as u32, y: y as u32, start: column(from), end: column(to) });
            });
        }
        spans
    }
}

/// The grid in an order that depends on the patient alone, with its slices nearest across `normal`.
fn facing(scan: &Grid, normal: Point) -> Grid {
    let orders = ["LPS", "LSP", "PSL"].map(|order| order.parse().unwrap_or(Orientation::LPS));
    let [first, others @ ..] = orders.map(|order| scan.reoriented(order));
    let fit = |grid: &Grid| dot(grid.axes[2], normal).abs();
    others.into_iter().fold(first, |best, next| if fit(&next) > fit(&best) { next } else { best })
}

/// Twice the area, along the normal.
fn area(polygon: &[Point]) -> Point {
    let from_first = |at: Point| difference(at, polygon[0]);
    let triangles = polygon.windows(2).map(|pair| cross(from_first(pair[0]), from_first(pair[1])));
    triangles.fold([0.0; 3], |sum, part| array::from_fn(|axis| sum[axis] + part[axis]))
}

/// Of the box around the points.
fn corners<'a>(points: impl Iterator<Item = &'a Point>) -> [Point; 2] {
    points.fold([[f64::MAX; 3], [f64::MIN; 3]], |[low, high], at| {
        [array::from_fn(|a| low[a].min(at[a])), array::from_fn(|a| high[a].max(at[a]))]
    })
}

#[cfg(test)]
mod tests;
