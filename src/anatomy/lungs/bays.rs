//! Takes in dense opacities at the pleura, which look just like the chest wall.
//!
//! Along the ribs a lung is convex in every axial slice, so a deep bay there is disease. Bays that
//! face the mediastinum are normal, and so are those of the diaphragm, which has no lung below it.

use crate::anatomy::measure::{centre, heights, lining};
use crate::image::morphology::Within;
use crate::image::{Region, Span, Volume};

/// The radius in mm of the smallest bay. The ribs dent a healthy lung by less.
const SHALLOWEST: f64 = 5.0;
/// The depth in mm of the deepest.
const DEEPEST: f64 = 90.0;
/// The radius in mm of the arc on which the chest wall is taken to span a bay.
const WALL: f64 = 100.0;
/// Beside the spine it is bent more tightly.
const BACK_WALL: f64 = 50.0;
/// An edge faces the back, or the side of the chest, if that is this much of its normal.
const BACKWARD: f64 = 0.7;
const OUTWARD: f64 = 0.1;
/// The subclavian vessels and the first ribs groove this many mm of the apex.
const APEX: f64 = 25.0;
/// Lung surrounds about half of a bay. With less, it is the tip of a mass that lies elsewhere.
const LINED: f64 = 0.45;
/// A bay of this many mL at the back needs less, since it may rest on the diaphragm as well.
const LARGE: f64 = 20.0;
const LINED_IF_LARGE: f64 = 0.35;
/// Lung surrounds more of a hump than of the flatter top of a dome. A steep dome holds more mL.
const STEEP: f64 = 0.62;
const LARGEST_HUMP: f64 = 80.0;
/// Bone and calcified cartilage are denser than this many HU.
const BONE: i16 = 150;
/// Where ribs show the wall, a bay may reach this many mm beyond its arc, but not into fat.
const BEYOND: f64 = 10.0;
const FAT: i16 = -40;
/// A ball of this radius in mm cannot pass between two ribs.
const BALL: f64 = 22.0;
/// The pleura lies about this many mm inside the ribs, and within this many of one.
const PLEURA: f64 = 2.0;
const NEXT_RIB: f64 = 16.0;

type Point = [f64; 2];

/// The bays of `lung`. `outward` is the sign of the first axis toward its side of the chest.
pub fn bays(hu: &Volume<i16>, lung: &Region, outward: f64) -> Region {
    let grid = *hu.grid();
    let (dents, beyond) = dents(hu, lung, outward);
    let mut pieces = bulky(&dents);
    pieces.retain(|piece| {
        let large = piece.millilitres() > LARGE && centre(piece)[1] > centre(lung)[1];
        lining(piece, lung, 2.0 * SHALLOWEST) > if large { LINED_IF_LARGE } else { LINED }
    });
    let bays = Region::union(grid, &pieces);
    if bays.is_empty() {
        return bays;
    }
    let beyond = Region::from_spans(grid, beyond).intersection(&bays.dilated(BEYOND));
    Region::union(grid, [&within_ribs(hu, &beyond, &Region::union(grid, [lung, &bays])), &bays])
}

/// The soft tissue between `lung` and the arcs that span its dents in each slice, and the voxels
/// just beyond those arcs.
fn dents(hu: &Volume<i16>, lung: &Region, outward: f64) -> (Region, Vec<Span>) {
    let grid = *hu.grid();
    let [width, height, _] = grid.size;
    let top = heights(lung).end - APEX;
    let fine = grid.spacing[0].min(grid.spacing[1]) / 2.0;
    // The last slice so far in which each column of voxels held lung.
    let mut lung_at = vec![None; width * height];
    let (mut spans, mut beyond) = (Vec::new(), Vec::new());
    let slices = lung.spans().chunk_by(|a, b| a.z == b.z);
    for slice in slices.take_while(|slice| f64::from(slice[0].z) * grid.spacing[2] < top) {
        let z = slice[0].z;
        slice.iter().for_each(|span| lung_at[Span { z: 0, ..*span }.offsets(&grid)].fill(Some(z)));
        let corners = hull(slice, [grid.spacing[0], grid.spacing[1]]);
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let length = (to[0] - from[0]).hypot(to[1] - from[1]);
            let along = [0, 1].map(|axis| (to[axis] - from[axis]) / length);
            let normal = [along[1], -along[0]];
            let (lateral, behind) = (normal[0] * outward, normal[1] > BACKWARD);
            if length < 3.0 * SHALLOWEST || !(behind || lateral >= OUTWARD) {
                continue;
            }
            // The column of voxels at a distance along the edge and a depth behind it.
            let column = |distance: f64, depth: f64| {
                let place = |a: usize| from[a] + distance * along[a] - depth * normal[a];
                let [x, y] = [0, 1].map(|axis| (place(axis) / grid.spacing[axis] + 0.5) as usize);
                (x < width && y < height).then_some(y * width + x)
            };
            for distance in (0..(length / fine) as usize).map(|step| step as f64 * fine) {
                let mut depths = (0..(DEEPEST / fine) as usize).map(|step| step as f64 * fine);
                let shore =
                    |&depth: &f64| column(distance, depth).is_some_and(|at| lung_at[at] == Some(z));
                let Some(depth) = depths.find(shore) else { continue };
                let (wall, most) = if behind { (BACK_WALL, 0.6) } else { (WALL, 1.0 / 3.0) };
                let bulge = (distance * (length - distance) / (2.0 * wall)).min(most * depth);
                let steps = (-bulge / fine) as i32..(depth / fine) as i32;
                let value = |at: usize| hu.values()[z as usize * width * height + at];
                let voxel = |at: usize| {
                    let (x, y) = ((at % width) as u32, (at / width) as u32);
                    Span { z, y, start: x, end: x + 1 }
                };
                let step = |step: i32| column(distance, f64::from(step) * fine);
                if depth > SHALLOWEST {
                    let outer =
                        (1..=(BEYOND / fine) as i32).map_while(|out| step(steps.start - out));
                    beyond.extend(
                        outer.take_while(|&at| (FAT..BONE).contains(&value(at))).map(voxel),
                    );
                }
                let soft = steps.filter_map(step).filter(|&at| value(at) < BONE);
                spans.extend(soft.filter(|&at| behind || lung_at[at].is_some()).map(voxel));
            }
        }
    }
    (Region::from_spans(grid, spans).without(lung), beyond)
}

/// The part of `region` that a ball reaches as it rolls along the ribs with its centre in `lung`.
fn within_ribs(hu: &Volume<i16>, region: &Region, lung: &Region) -> Region {
    let ribs = Region::of(hu, |value| value >= BONE).without(lung);
    let ribs = ribs.intersection(&region.dilated(2.0 * BALL));
    let centres = lung.intersection(&region.dilated(BALL)).without(&ribs.dilated(BALL));
    region.intersection(&centres.dilated(BALL - PLEURA)).intersection(&ribs.dilated(NEXT_RIB))
}

/// What rises into `lung` from the diaphragm, and is too steep and small to be its dome.
pub fn humps(lung: &Region) -> Region {
    let mut pieces = bulky(&lung.filled(Within::Slice).without(lung));
    pieces.retain(|piece| {
        piece.millilitres() < LARGEST_HUMP
            && heights(piece).end < centre(lung)[2]
            && lining(piece, lung, 2.0 * SHALLOWEST) > STEEP
    });
    Region::union(*lung.grid(), &pieces)
}

/// The pieces of `region` that are more than a dent.
fn bulky(region: &Region) -> Vec<Region> {
    region
        .eroded(SHALLOWEST)
        .dilated(2.0 * SHALLOWEST)
        .intersection(region)
        .components(Within::Volume)
}

/// The corners in mm of the convex hull of a slice, turning from the first axis to the second.
fn hull(slice: &[Span], spacing: Point) -> Vec<Point> {
    let rows = || slice.chunk_by(|a, b| a.y == b.y);
    let point = |x: u32, y: u32| [f64::from(x) * spacing[0], f64::from(y) * spacing[1]];
    let ends = rows().map(|row| point(row[row.len() - 1].end - 1, row[0].y));
    let starts = rows().rev().map(|row| point(row[0].start, row[0].y));
    [convex_chain(ends), convex_chain(starts)].concat()
}

fn convex_chain(points: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut chain: Vec<Point> = Vec::new();
    for c in points {
        while let [.., a, b] = chain[..]
            && (b[0] - a[0]) * (c[1] - a[1]) <= (b[1] - a[1]) * (c[0] - a[0])
        {
            chain.pop();
        }
        chain.push(c);
    }
    chain
}
