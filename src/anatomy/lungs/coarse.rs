//! The working copy of a scan, and the way back to the scan's own grid.

use rayon::prelude::*;

use super::AERATED;
use crate::image::morphology::Within;
use crate::image::{Bounds, Grid, Region, Span, Volume, Voxel};

/// The voxel size to aim for, in mm. It averages noise away and still shows a bronchial wall.
const SPACING: f64 = 2.0;
/// Padding, and values that are not numbers, become this many HU.
pub const FLOOR: i16 = -1024;
const CEILING: i16 = 1000;
/// A patient has more than this many mL of tissue.
const PATIENT: f64 = 1000.0;

/// A scan averaged over blocks of whole voxels.
pub struct Coarse {
    fine: Grid,
    block: [usize; 3],
    volume: Volume<i16>,
}

impl Coarse {
    pub fn new<T: Voxel>(scan: &Volume<T>) -> Self {
        let fine = *scan.grid();
        // Rounding up from 0.48 keeps common spacings, such as 0.8 mm, away from a tie.
        let block = fine.spacing.map(|spacing| ((SPACING / spacing + 0.52) as usize).max(1));
        let grid = Grid {
            size: [0, 1, 2].map(|axis| fine.size[axis].div_ceil(block[axis])),
            spacing: [0, 1, 2].map(|axis| fine.spacing[axis] * block[axis] as f64),
            origin: fine.position(block.map(|voxels| (voxels - 1) as f64 / 2.0)),
            axes: fine.axes,
        };
        let covered = |axis: usize, index: usize| {
            index * block[axis]..((index + 1) * block[axis]).min(fine.size[axis])
        };
        let mut values = vec![0; grid.voxel_count()];
        let slices = values.par_chunks_mut(grid.size[0] * grid.size[1]).enumerate();
        slices.for_each(|(z, slice)| {
            let mut sums = vec![0.0; fine.size[0]];
            for (y, row) in slice.chunks_mut(grid.size[0]).enumerate() {
                sums.fill(0.0);
                for first in covered(2, z).flat_map(|z| covered(1, y).map(move |y| [0, y, z])) {
                    for (sum, &value) in sums.iter_mut().zip(&scan.values()[fine.offset(first)..]) {
                        *sum += (value.into() as f32).max(FLOOR.into()).min(CEILING.into());
                    }
                }
                let rows = covered(2, z).len() * covered(1, y).len();
                for (mean, sums) in row.iter_mut().zip(sums.chunks(block[0])) {
                    *mean = (sums.iter().sum::<f32>() / (rows * sums.len()) as f32) as i16;
                }
            }
        });
        Self { fine, block, volume: without_zero_padding(Volume::new(grid, values)) }
    }

    pub fn volume(&self) -> &Volume<i16> {
        &self.volume
    }

    /// A lung on the scan's own grid. Its border follows the interpolated density, so it is finer
    /// than the blocks and has none of their steps. Its `opacities` fill their blocks.
    pub fn refine(&self, lung: &Region, opacities: &Region) -> Region {
        let Some(bounds) = lung.bounds().filter(|_| self.block != [1; 3]) else {
            return lung.clone().with_grid(self.fine);
        };
        let (grid, depths) = (self.volume.grid(), self.depths(lung, opacities));
        let [columns, rows, slices] = [0, 1, 2].map(|axis| {
            let block = self.block[axis];
            let end = ((bounds.end[axis] + 1) * block).min(self.fine.size[axis]);
            let indices = bounds.start[axis].saturating_sub(1) * block..end;
            indices.map(|index| Between::new(index, block, grid.size[axis])).collect::<Vec<_>>()
        });
        let spans = slices.par_iter().flat_map_iter(|z| {
            let mut spans: Vec<Span> = Vec::new();
            let mut line = vec![0.0; grid.size[0]];
            for y in &rows {
                let row = |y, z| &depths[grid.offset([0, y, z])..][..grid.size[0]];
                let [[a, b], [c, d]] = z.blocks.map(|z| y.blocks.map(|y| row(y, z)));
                for (x, depth) in line.iter_mut().enumerate() {
                    *depth =
                        z.mix(y.mix(a[x].into(), b[x].into()), y.mix(c[x].into(), d[x].into()));
                }
                let inside = |x: &Between| x.mix(line[x.blocks[0]], line[x.blocks[1]]) > 0.0;
                let mut rest = &columns[..];
                while let Some(gap) = rest.iter().position(inside) {
                    let count = rest[gap..].iter().take_while(|x| inside(x)).count();
                    let start = rest[gap].index;
                    spans.push(Span { z: z.index, y: y.index, start, end: start + count as u32 });
                    rest = &rest[gap + count..];
                }
            }
            spans
        });
        Region::from_spans(self.fine, spans.collect())
    }

    /// How far each block lies below the threshold: positive in the lung and negative outside.
    fn depths(&self, lung: &Region, opacities: &Region) -> Vec<i16> {
        // Bone, and air that is not this lung, pull on the border like soft tissue.
        const TISSUE: i16 = -400;
        // Blocks that the closing took in barely push it out, or it would show their steps.
        const TAKEN_IN: i16 = 50;
        const OPAQUE: i16 = 250;
        let values = self.volume.values();
        let outside = |&hu: &i16| if hu < AERATED { TISSUE } else { (AERATED - hu).max(TISSUE) };
        let mut depths: Vec<_> = values.iter().map(outside).collect();
        for at in lung.spans().iter().flat_map(|span| span.offsets(lung.grid())) {
            depths[at] = (AERATED - values[at]).max(TAKEN_IN);
        }
        for span in opacities.intersection(lung).spans() {
            depths[span.offsets(lung.grid())].fill(OPAQUE);
        }
        depths
    }
}

/// Resampling tools pad with 0 HU. That would pass for a body, and the air inside it for lungs.
fn without_zero_padding(hu: Volume<i16>) -> Volume<i16> {
    let grid = *hu.grid();
    let mut zeros = Region::of(&hu, |value| value == 0).components(Within::Volume);
    zeros.retain(|piece| {
        let at_edges = |bounds: Bounds| {
            (0..2).all(|axis| bounds.start[axis] == 0 || bounds.end[axis] == grid.size[axis])
        };
        piece.millilitres() > 10.0 && piece.bounds().is_some_and(at_edges)
    });
    // The blocks on the rim are part padding.
    let padding = Region::union(grid, &zeros).dilated(1.5 * SPACING);
    let tissue = || Region::of(&hu, |value| value >= AERATED).without(&padding);
    // With no other tissue, the zeros are the water of a drawn body.
    if zeros.is_empty() || tissue().millilitres() < PATIENT {
        return hu;
    }
    let mut values = hu.values().to_vec();
    padding.spans().iter().for_each(|span| values[span.offsets(&grid)].fill(FLOOR));
    Volume::new(grid, values)
}

/// Where a voxel lies between the centres of two blocks, along one axis.
struct Between {
    index: u32,
    blocks: [usize; 2],
    weight: f32,
}

impl Between {
    fn new(index: usize, block: usize, blocks: usize) -> Self {
        let place = ((index as f32 + 0.5) / block as f32 - 0.5).max(0.0);
        let blocks = [place as usize, (place as usize + 1).min(blocks - 1)];
        Self { index: index as u32, blocks, weight: place.fract() }
    }

    fn mix(&self, first: f32, second: f32) -> f32 {
        first + (second - first) * self.weight
    }
}
