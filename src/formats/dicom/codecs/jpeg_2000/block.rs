//! The coding passes of one code-block (ITU-T T.800, annex D).
//!
//! A patch is eight columns of a stripe of four rows, and each of its sets of coefficients is one
//! word: six bits a column, in the order of the scan. A window is such a word with the neighbours
//! from other patches in its margins. A pass so steps straight from one bit to code to the next.

use multiversion::multiversion;

use super::arithmetic::Decoder;
use super::contexts::{self, COLUMN, Contexts, REFINEMENT, RUN, Tables, UNIFORM};
use super::packets::Coded;

/// The top row of a patch.
const TOP: u64 = 0o02_02_02_02_02_02_02_02_00;

/// Keeps its memory from one block to the next.
#[derive(Default)]
pub struct Block {
    /// With empty patches all around.
    patches: Vec<Patch>,
    stride: usize,
    /// The index of each patch of the block, in the order of the scan.
    order: Vec<usize>,
    /// For each of those, by bit.
    magnitudes: Vec<[u32; 64]>,
    size: [usize; 2],
}

#[derive(Clone, Copy, Default)]
struct Patch {
    inside: u64,
    significant: u64,
    negative: u64,
    /// Coded by the first pass of this bit-plane.
    visited: u64,
    refined: u64,
}

impl Block {
    /// The block is [complete](Coded::is_complete).
    pub fn decode(&mut self, size: [usize; 2], coded: &Coded, tables: &Tables) {
        let [across, down] = [size[0].div_ceil(8), size[1].div_ceil(4)];
        (self.size, self.stride) = (size, across + 2);
        self.patches.clear();
        self.patches.resize(self.stride * (down + 2), Patch::default());
        self.order.clear();
        for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
            let (columns, rows) = ((size[0] - 8 * x).min(8) as u32, (size[1] - 4 * y).min(4));
            let at = (y + 1) * self.stride + x + 1;
            self.patches[at].inside = (TOP % (1 << (COLUMN * (columns + 1)))) * ((1 << rows) - 1);
            self.order.push(at);
        }
        self.magnitudes.clear();
        self.magnitudes.resize(self.order.len(), [0; 64]);
        passes(self, coded, tables);
    }

    /// Gives the coefficients of a row to `places`.
    pub fn copy_row<'a>(&self, y: usize, mut places: impl Iterator<Item = &'a mut i32>) {
        let across = self.stride - 2;
        for (x, magnitudes) in self.magnitudes[y / 4 * across..][..across].iter().enumerate() {
            let negative = self.patches[(y / 4 + 1) * self.stride + x + 1].negative;
            for (column, place) in (1..=(self.size[0] - 8 * x).min(8)).zip(&mut places) {
                let at = (COLUMN as usize * column + y % 4 + 1) % 64;
                let sign = -((negative >> at & 1) as i32);
                *place = (magnitudes[at] as i32 ^ sign) - sign;
            }
        }
    }
}

#[multiversion(targets("x86_64+bmi1+bmi2+lzcnt"))]
fn passes(block: &mut Block, coded: &Coded, tables: &Tables) {
    let Block { patches, stride, order, magnitudes, .. } = block;
    let (patches, stride, mut contexts) = (&mut patches[..], *stride, contexts::FIRST);
    let mut coder = Coder { decoder: Decoder::new(&coded.data), contexts: &mut contexts, tables };
    for plane in (0..coded.planes).rev() {
        if plane + 1 < coded.planes {
            for (&at, magnitudes) in order.iter().zip(&mut *magnitudes) {
                coder.propagate(Around { patches, at, stride }, magnitudes, plane);
            }
            for (&at, magnitudes) in order.iter().zip(&mut *magnitudes) {
                coder.refine(Around { patches, at, stride }, magnitudes, plane);
            }
        }
        if plane == 0 && coded.passes.is_multiple_of(3) {
            break;
        }
        for (&at, magnitudes) in order.iter().zip(&mut *magnitudes) {
            coder.clean_up(Around { patches, at, stride }, magnitudes, plane);
        }
    }
}

/// A patch among its neighbours.
struct Around<'a> {
    patches: &'a mut [Patch],
    at: usize,
    stride: usize,
}

impl Around<'_> {
    #[inline(always)]
    fn own(&mut self) -> &mut Patch {
        &mut self.patches[self.at]
    }

    #[inline(always)]
    fn window(&self, set: impl Fn(&Patch) -> u64) -> u64 {
        let row = |middle: usize| {
            let row = &self.patches[middle - 1..middle + 2];
            set(&row[0]) >> (8 * COLUMN) | set(&row[1]) | set(&row[2]) << (8 * COLUMN)
        };
        let top = TOP | TOP >> COLUMN | TOP << COLUMN;
        let (above, below) = (row(self.at - self.stride), row(self.at + self.stride));
        (above >> 4 & top >> 1) | row(self.at) | (below & top) << 4
    }

    #[inline(always)]
    fn windows(&self) -> Windows {
        let significant = self.window(|patch| patch.significant);
        Windows { significant, negative: self.window(|patch| patch.negative) }
    }

    #[inline(always)]
    fn keep(&mut self, windows: Windows) {
        let own = self.own();
        own.significant = windows.significant & own.inside;
        own.negative = windows.negative & own.inside;
    }
}

struct Windows {
    significant: u64,
    negative: u64,
}

/// Those that have a neighbour in `window`.
#[inline(always)]
fn near(window: u64) -> u64 {
    let upright = window << 1 | window >> 1;
    upright | (upright | window) << COLUMN | (upright | window) >> COLUMN
}

struct Coder<'a> {
    decoder: Decoder<'a>,
    contexts: &'a mut Contexts,
    tables: &'a Tables,
}

impl Coder<'_> {
    #[inline(always)]
    fn bit(&mut self, context: usize) -> bool {
        self.decoder.decode(&mut self.contexts[context])
    }

    /// Reads the sign of a coefficient whose first 1 was found.
    #[inline(always)]
    fn add(&mut self, windows: &mut Windows, at: u32) {
        let (context, flipped) = self.tables.sign(windows.significant, windows.negative, at);
        windows.negative |= u64::from(self.bit(context) != flipped) << at;
        windows.significant |= 1 << at;
    }

    #[inline(always)]
    fn propagate(&mut self, mut patch: Around, magnitudes: &mut [u32; 64], plane: u32) {
        let open = patch.own().inside & !patch.own().significant;
        let mut windows = patch.windows();
        let (mut left, mut visited) = (open & near(windows.significant), 0);
        while left != 0 {
            let at = left.trailing_zeros();
            visited |= 1 << at;
            left &= left - 1;
            if self.bit(self.tables.significance(windows.significant, at)) {
                self.add(&mut windows, at);
                magnitudes[at as usize] = 1 << plane;
                // The neighbours that come later: one below, and three to the right.
                left |= 0b1110_0010 << at & open;
            }
        }
        patch.own().visited = visited;
        patch.keep(windows);
    }

    #[inline(always)]
    fn refine(&mut self, mut patch: Around, magnitudes: &mut [u32; 64], plane: u32) {
        let Patch { significant, visited, refined, .. } = *patch.own();
        let mut left = significant & !visited;
        if left == 0 {
            return;
        }
        patch.own().refined = left;
        let first_and_near = near(patch.window(|patch| patch.significant)) & !refined;
        while left != 0 {
            let at = left.trailing_zeros();
            left &= left - 1;
            let kind = 2 * (refined >> at & 1) + (first_and_near >> at & 1);
            magnitudes[at as usize] |= u32::from(self.bit(REFINEMENT + kind as usize)) << plane;
        }
    }

    #[inline(always)]
    fn clean_up(&mut self, mut patch: Around, magnitudes: &mut [u32; 64], plane: u32) {
        let Patch { inside, significant, visited, .. } = *patch.own();
        let mut left = inside & !significant & !visited;
        if left == 0 {
            return;
        }
        let mut windows = patch.windows();
        while left != 0 {
            let mut at = left.trailing_zeros();
            let three_columns = windows.significant >> (at - COLUMN - 1) & 0o77_77_77;
            // One bit says whether a whole column without a significant neighbour stays so.
            if three_columns | (!left >> at & 0b1111) == 0 {
                if !self.bit(RUN) {
                    left ^= 0b1111 << at;
                    continue;
                }
                at += 2 * u32::from(self.bit(UNIFORM));
                at += u32::from(self.bit(UNIFORM));
                left &= !1 << at;
            } else {
                left &= left - 1;
                if !self.bit(self.tables.significance(windows.significant, at)) {
                    continue;
                }
            }
            self.add(&mut windows, at);
            magnitudes[at as usize % 64] = 1 << plane;
        }
        patch.keep(windows);
    }
}
