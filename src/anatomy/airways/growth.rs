//! Grows the lumen ring by ring. An airway has a wall and never widens much, so a front that finds
//! no wall stops, and one that swells has leaked into the lung and is taken back.

use std::collections::VecDeque;

use super::LUMEN;
use crate::image::morphology::Within;
use crate::image::{Grid, Region, Span, Volume, vector};

/// The length of a ring in mm.
const RING: f64 = 3.0;
/// A ring has leaked if it is this many times as large as the narrowest before it.
const SWELLING: f64 = 4.0;
/// Rings below this many mL are too small to judge.
const SMALLEST_LEAK: f64 = 0.12;
/// The calibre falls to no less than this share a ring, since a ring may be a mere splinter.
const TAPER: f64 = 0.6;
/// The calibre to start from, in mL: that of a wide trachea.
const WIDEST: f64 = 1.0;
/// A wall lies within this many mm more than twice the lumen's diameter.
const WALL_REACH: f64 = 3.0;
/// It is this many HU denser than the lumen.
const WALL_CONTRAST: i16 = 170;
/// The most of the 26 directions that may be open: along the airway, and into its branches.
const OPEN_DIRECTIONS: usize = 5;

pub struct Ring {
    pub voxels: Region,
    pub parent: Option<usize>,
    /// The volume in mL of the narrowest ring on the way here.
    calibre: f64,
    leaks: bool,
}

/// The lumen that `seed` leads into, each ring after its parent. Those taken back are empty.
pub fn grow(hu: &Volume<i16>, lungs: &Region, seed: &Region) -> Vec<Ring> {
    let grid = *hu.grid();
    let mut front = Front {
        hu,
        lungs: Volume::labelling(grid, [lungs]),
        visited: vec![false; grid.voxel_count()],
    };
    seed.spans().iter().for_each(|span| front.visited[span.offsets(&grid)].fill(true));
    let mut rings =
        vec![Ring { voxels: seed.clone(), parent: None, calibre: WIDEST, leaks: false }];
    let mut next = 0;
    while let Some(ring) = rings.get(next) {
        let calibre = ring.calibre;
        let mut pieces = front.advance(ring).components(Within::Volume);
        let (count, most) = (pieces.len(), (SWELLING * calibre).max(SMALLEST_LEAK));
        pieces.retain(|piece| piece.intersection(lungs).millilitres() <= most);
        rings[next].leaks = pieces.len() < count;
        rings.extend(pieces.into_iter().map(|voxels| Ring {
            calibre: voxels.millilitres().clamp(TAPER * calibre, calibre),
            voxels,
            parent: Some(next),
            leaks: false,
        }));
        next += 1;
    }
    take_back_leaks(&mut rings, lungs);
    rings
}

/// A leak starts before it swells, so the rings that lead to nothing else go with it.
fn take_back_leaks(rings: &mut [Ring], lungs: &Region) {
    let (mut feeds_leak, mut feeds_airway) = (vec![false; rings.len()], vec![false; rings.len()]);
    for (index, ring) in rings.iter_mut().enumerate().rev() {
        let only_leaks = (ring.leaks || feeds_leak[index]) && !feeds_airway[index];
        let tainted = only_leaks && ring.voxels.without(lungs).is_empty();
        if tainted {
            ring.voxels = Region::empty(*ring.voxels.grid());
        }
        if let Some(parent) = ring.parent {
            feeds_leak[parent] |= tainted;
            feeds_airway[parent] |= !tainted;
        }
    }
}

struct Front<'a> {
    hu: &'a Volume<i16>,
    lungs: Volume<u8>,
    visited: Vec<bool>,
}

impl Front<'_> {
    /// The unvisited lumen within one ring's length of `ring`.
    fn advance(&mut self, ring: &Ring) -> Region {
        let grid = *self.hu.grid();
        let diameter = 2.0 * (1000.0 * ring.calibre / RING / std::f64::consts::PI).sqrt();
        let rays = rays(&grid, WALL_REACH + 2.0 * diameter.clamp(2.0, 8.0));
        let steps = ((RING / grid.spacing[0].min(grid.spacing[1])).round() as usize).max(2);
        let voxels =
            ring.voxels.spans().iter().flat_map(|s| (s.start..s.end).map(|x| [x, s.y, s.z]));
        let mut queue: VecDeque<_> = voxels.map(|voxel| (voxel, 0)).collect();
        let mut spans = Vec::new();
        while let Some((voxel, taken)) = queue.pop_front() {
            for (axis, by) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
                let mut next = voxel;
                next[axis] = next[axis].wrapping_add_signed(by);
                if (next[axis] as usize) < grid.size[axis] && self.enters(next, &rays) {
                    spans.push(Span { z: next[2], y: next[1], start: next[0], end: next[0] + 1 });
                    queue.extend((taken + 1 < steps).then_some((next, taken + 1)));
                }
            }
        }
        Region::from_spans(grid, spans)
    }

    fn enters(&mut self, voxel: [u32; 3], rays: &[Vec<isize>]) -> bool {
        let (values, at) = (self.hu.values(), self.hu.grid().offset(voxel.map(|i| i as usize)));
        if std::mem::replace(&mut self.visited[at], true) || values[at] >= LUMEN {
            return false;
        }
        let is_wall = |&step: &isize| {
            let beyond = values.get(at.wrapping_add_signed(step));
            beyond.is_some_and(|&value| value > (values[at] + WALL_CONTRAST).max(LUMEN))
        };
        let mut open = rays.iter().filter(|ray| !ray.iter().any(is_wall));
        self.lungs.values()[at] == 0 || open.nth(OPEN_DIRECTIONS).is_none()
    }
}

/// The offsets of the voxels within `reach` mm, toward each of the 26 neighbours.
fn rays(grid: &Grid, reach: f64) -> Vec<Vec<isize>> {
    let strides = [1, grid.size[0], grid.size[0] * grid.size[1]].map(|stride| stride as isize);
    let ray = |neighbour: isize| {
        let way = [neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1];
        let length = vector::length([0, 1, 2].map(|a| way[a] as f64 * grid.spacing[a]));
        let step: isize = (0..3).map(|axis| way[axis] * strides[axis]).sum();
        (1..=((reach / length) as isize).max(1)).map(|count| count * step).collect()
    };
    (0..27).filter(|&neighbour| neighbour != 13).map(ray).collect()
}
