//! Which context codes a bit, given the coefficient's neighbours (ITU-T T.800, tables D.1 to D.7).

use std::sync::LazyLock;

use super::arithmetic::Context;

/// The bits from one column of a [window](super::block) to the next.
pub const COLUMN: u32 = 6;

const SIGN: u8 = 9;
pub const REFINEMENT: usize = 14;
pub const RUN: usize = 17;
pub const UNIFORM: usize = 18;

/// With room for any five bits, which spares the check of an index.
pub type Contexts = [Context; 32];

pub const FIRST: Contexts = {
    let mut contexts = [Context::new(0, false); 32];
    contexts[0] = Context::new(4, false);
    contexts[RUN] = Context::new(3, false);
    contexts[UNIFORM] = Context::new(46, false);
    contexts
};

pub struct Tables {
    significance: [u8; 512],
    /// The context, and in the top bit whether the sign is flipped.
    sign: [u8; 512],
}

impl Tables {
    /// For a band that is high-pass along x or not, and along y or not.
    pub fn of(is_high: [bool; 2]) -> &'static Self {
        static ALL: LazyLock<[Tables; 4]> = LazyLock::new(|| {
            [0, 1, 2, 3].map(|band| Tables {
                significance: std::array::from_fn(|at| significance(at, [band & 1 > 0, band > 1])),
                sign: std::array::from_fn(sign),
            })
        });
        &ALL[usize::from(is_high[0]) + 2 * usize::from(is_high[1])]
    }

    /// For the coefficient at bit `at` of a window.
    #[inline(always)]
    pub fn significance(&self, significant: u64, at: u32) -> usize {
        let around = significant >> (at - COLUMN - 1) & 0o070707;
        self.significance[(around | around >> 9) as usize % 512] as usize % 32
    }

    #[inline(always)]
    pub fn sign(&self, significant: u64, negative: u64, at: u32) -> (usize, bool) {
        let beside = |window: u64| window >> (at - 1 - COLUMN) & 0o020502;
        let around = beside(significant) >> 1 | beside(negative);
        let entry = self.sign[(around | around >> 10) as usize % 512];
        (entry as usize % 32, entry >= 128)
    }
}

/// The octal digits of `around` are the own column, the right one and the left one.
fn significance(around: usize, is_high: [bool; 2]) -> u8 {
    let [across, down, diagonal] = [0o022, 0o500, 0o055].map(|it| (around & it).count_ones() as u8);
    let (along, other) = match is_high {
        [true, true] => {
            return match (diagonal, across + down) {
                (0 | 1, straight) => 3 * diagonal + straight.min(2),
                (2, straight) => 6 + straight.min(1),
                _ => 8,
            };
        }
        [true, false] => (down, across),
        [false, _] => (across, down),
    };
    match (along, other) {
        (0, 0) => diagonal.min(2),
        (0, _) => 2 + other,
        (1, 0) => 5 + diagonal.min(1),
        (1, _) => 7,
        _ => 8,
    }
}

/// Each neighbour has two bits in `around`: significant, and negative.
fn sign(around: usize) -> u8 {
    let [left, right, above, below] = [0, 2, 5, 7].map(|at| [0, 1, 0, -1][around >> at & 3]);
    let lean = 3 * i8::signum(left + right) + i8::signum(above + below);
    (SIGN + lean.unsigned_abs()) | u8::from(lean < 0) << 7
}
