//! Sorts eight lists at once, with Batcher's merge-exchange network. No branch depends on the data.

use std::sync::LazyLock;

use fearless_simd::{prelude::*, u32x8};

pub const LANES: usize = 8;
/// With room for so many keys, the listed positions need no bounds check.
pub const ROOM: usize = 256;
const LONGEST_LISTED: usize = 200;

/// Short lists spend longer on the network's loops than on its exchanges, so theirs are listed.
static LISTED: LazyLock<Vec<Vec<[u8; 2]>>> = LazyLock::new(|| {
    let list = |length| {
        let mut pairs = Vec::new();
        exchanges(length, |low, high| pairs.push([low as u8, high as u8]));
        pairs
    };
    (0..=LONGEST_LISTED).map(list).collect()
});

/// Sorts the first `length` keys.
#[inline(always)]
pub fn sort_lanes<S: Simd>(simd: S, keys: &mut [[u32; LANES]], length: usize) {
    match (LISTED.get(length), keys.first_chunk_mut::<ROOM>()) {
        (Some(pairs), Some(keys)) => {
            for &[low, high] in pairs {
                exchange(simd, keys, low.into(), high.into());
            }
        }
        _ => exchanges(
            length,
            #[inline(always)]
            |low, high| exchange(simd, keys, low, high),
        ),
    }
}

#[inline(always)]
fn exchange<S: Simd>(simd: S, keys: &mut [[u32; LANES]], low: usize, high: usize) {
    let (a, b) = (u32x8::load_array(simd, keys[low]), u32x8::load_array(simd, keys[high]));
    (keys[low], keys[high]) = (a.min(b).to_array(), a.max(b).to_array());
}

#[inline(always)]
fn exchanges(length: usize, mut visit: impl FnMut(usize, usize)) {
    let top = length.next_power_of_two() / 2;
    let mut bit = top;
    while bit > 0 {
        let (mut span, mut wanted, mut distance) = (top, 0, bit);
        loop {
            // Visits the positions whose `bit` is as `wanted`.
            let mut low = wanted;
            while low + distance < length {
                visit(low, low + distance);
                low = ((low | bit) + 1) & !bit | wanted;
            }
            if span == bit {
                break;
            }
            (distance, span, wanted) = (span - bit, span / 2, bit);
        }
        bit /= 2;
    }
}
