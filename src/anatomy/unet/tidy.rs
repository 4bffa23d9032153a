//! Leaves each class as one piece without holes, by the rules that lungmask follows.

use std::collections::BTreeMap;

use super::regions;
use crate::image::morphology::Within;
use crate::image::{Grid, Region, Volume};

/// Stray pieces with fewer voxels join no neighbour.
const SMALLEST_TO_JOIN: usize = 3;
/// In a scan of one slice, only holes with fewer pixels are filled.
const LARGEST_FLAT_HOLE: usize = 64;

struct Piece {
    class: usize,
    voxels: Region,
    size: usize,
}

/// From the smallest up, each stray piece joins the piece that it touches most. Then each class
/// keeps its largest piece, filled. The voxels of `spare` join a class, or are dropped.
pub fn tidy(classes: &[Region], spare: Option<&Region>) -> Vec<Region> {
    let grid = *classes[0].grid();
    let cubes = Grid::axial(grid.size, [1.0; 3]);
    let mut pieces = Vec::new();
    for (class, region) in classes.iter().chain(spare).enumerate() {
        let parts = region.clone().with_grid(cubes).pieces_touching_at_corners().into_iter();
        pieces.extend(parts.map(|voxels| Piece { class, size: voxels.voxel_count(), voxels }));
    }
    pieces.sort_by_key(|piece| piece.voxels.spans()[0]);
    let kept = join_strays(&mut pieces, classes.len(), cubes);
    let whole = (0..classes.len()).map(|class| {
        let own = kept.iter().map(|&at| &pieces[at]).filter(|piece| piece.class == class);
        let parts =
            Region::union(cubes, own.map(|piece| &piece.voxels)).pieces_touching_at_corners();
        let largest = parts.into_iter().max_by_key(Region::voxel_count);
        largest.map_or_else(|| Region::empty(cubes), filled)
    });
    regions(&Volume::labelling(grid, &Vec::from_iter(whole)), classes.len() + 1)
}

/// Returns the pieces that keep their class: of equal ones of a class, lungmask keeps the first.
fn join_strays(pieces: &mut [Piece], spare: usize, grid: Grid) -> Vec<usize> {
    const NONE: u32 = u32::MAX;
    let mut owners = vec![NONE; grid.voxel_count()];
    let paint = |owners: &mut [u32], voxels: &Region, owner: usize| {
        voxels.spans().iter().for_each(|span| owners[span.offsets(&grid)].fill(owner as u32));
    };
    let mut by_size = Vec::from_iter(0..pieces.len());
    by_size.sort_by_key(|&at| pieces[at].size);
    let (mut largest, mut kept) = (vec![0; spare + 1], Vec::new());
    for &at in &by_size {
        let Piece { class, size, ref voxels } = pieces[at];
        paint(&mut owners, voxels, at);
        if size > largest[class] {
            largest[class] = size;
            kept.push(at);
        }
    }

    // What a piece has taken in is merged with it once, when it is next needed.
    let mut taken = vec![Vec::new(); pieces.len()];
    let merge = |piece: &mut Piece, taken: &mut Vec<Region>| {
        piece.voxels = Region::union(grid, std::mem::take(taken).iter().chain([&piece.voxels]));
    };
    for at in by_size {
        let Piece { class, size, .. } = pieces[at];
        if size < SMALLEST_TO_JOIN || (size >= largest[class] && class != spare) {
            continue;
        }
        merge(&mut pieces[at], &mut taken[at]);
        let mut contacts = BTreeMap::<usize, usize>::new();
        let shell = pieces[at].voxels.dilated(1.0).without(&pieces[at].voxels);
        for &owner in shell.spans().iter().flat_map(|span| &owners[span.offsets(&grid)]) {
            if owner != NONE && pieces[owner as usize].class != spare {
                *contacts.entry(owner as usize).or_default() += 1;
            }
        }
        let Some((to, _)) = contacts.into_iter().rev().max_by_key(|&(_, count)| count) else {
            continue;
        };
        let voxels = std::mem::replace(&mut pieces[at].voxels, Region::empty(grid));
        paint(&mut owners, &voxels, to);
        taken[to].push(voxels);
        if pieces[to].size == largest[pieces[to].class] {
            largest[pieces[to].class] += size;
        }
        pieces[to].size += size;
    }
    kept.iter().for_each(|&at| merge(&mut pieces[at], &mut taken[at]));
    kept
}

fn filled(piece: Region) -> Region {
    if piece.grid().size[2] > 1 {
        return piece.filled(Within::Volume);
    }
    let holes = piece.holes(Within::Slice);
    let small = holes.iter().filter(|hole| hole.voxel_count() < LARGEST_FLAT_HOLE);
    Region::union(*piece.grid(), small.chain([&piece]))
}
