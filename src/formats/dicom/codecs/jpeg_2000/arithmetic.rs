//! The MQ decoder (ITU-T T.800, annex C), without a branch that depends on a decision.

use std::hint::{cold_path, select_unpredictable};

/// Of table C.2: the probability of the rarer symbol, and the next state after the commoner one and
/// after the rarer one.
#[rustfmt::skip]
const STATES: [(u16, u8, u8); 47] = [
    (0x5601, 1, 1), (0x3401, 2, 6), (0x1801, 3, 9), (0x0ac1, 4, 12), (0x0521, 5, 29),
    (0x0221, 38, 33), (0x5601, 7, 6), (0x5401, 8, 14), (0x4801, 9, 14), (0x3801, 10, 14),
    (0x3001, 11, 17), (0x2401, 12, 18), (0x1c01, 13, 20), (0x1601, 29, 21), (0x5601, 15, 14),
    (0x5401, 16, 14), (0x5101, 17, 15), (0x4801, 18, 16), (0x3801, 19, 17), (0x3401, 20, 18),
    (0x3001, 21, 19), (0x2801, 22, 19), (0x2401, 23, 20), (0x2201, 24, 21), (0x1c01, 25, 22),
    (0x1801, 26, 23), (0x1601, 27, 24), (0x1401, 28, 25), (0x1201, 29, 26), (0x1101, 30, 27),
    (0x0ac1, 31, 28), (0x09c1, 32, 29), (0x08a1, 33, 30), (0x0521, 34, 31), (0x0441, 35, 32),
    (0x02a1, 36, 33), (0x0221, 37, 34), (0x0141, 38, 35), (0x0111, 39, 36), (0x0085, 40, 37),
    (0x0049, 41, 38), (0x0025, 42, 39), (0x0015, 43, 40), (0x0009, 44, 41), (0x0005, 45, 42),
    (0x0001, 45, 43), (0x5601, 46, 46),
];
/// In these states the rarer symbol becomes the commoner one.
const SWITCHES: [usize; 3] = [0, 6, 14];

/// The probability in the top 16 bits, and in the lowest byte the state and the commoner symbol.
#[derive(Clone, Copy)]
pub struct Context(u64);

impl Context {
    pub const fn new(state: u8, commoner: bool) -> Self {
        Self((STATES[state as usize].0 as u64) << 48 | (state as u64) << 1 | commoner as u64)
    }
}

/// By the lowest byte of a context: what follows the commoner symbol, and the rarer one.
static NEXT: [[Context; 2]; 256] = {
    let (mut next, mut at) = ([[Context(0); 2]; 256], 0);
    while at < 2 * STATES.len() {
        let (state, symbol) = (at / 2, at % 2 == 1);
        let switches = state == SWITCHES[0] || state == SWITCHES[1] || state == SWITCHES[2];
        let (_, commoner, rarer) = STATES[state];
        next[at] = [Context::new(commoner, symbol), Context::new(rarer, symbol ^ switches)];
        at += 1;
    }
    next
};

/// The standard's 16-bit registers are the top bits of `range` and `code`.
pub struct Decoder<'a> {
    range: u64,
    code: u64,
    /// The low bits of `code` that are still to be read.
    unread: u32,
    data: &'a [u8],
    follows_ff: bool,
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    pub fn new(data: &'a [u8]) -> Self {
        Self { range: 1 << 63, code: 0, unread: 63, data, follows_ff: false }
    }

    #[inline(always)]
    pub fn decode(&mut self, context: &mut Context) -> bool {
        if self.unread > 48 {
            cold_path();
            self.refill();
        }
        let now = *context;
        let [commoner, rarer] = NEXT[now.0 as u8 as usize];
        let lower = now.0 >> 48 << 48;
        let upper = self.range - lower;
        let in_lower = self.code < lower;
        // The commoner symbol has the larger part.
        let is_rarer = in_lower != (upper < lower);
        let range = select_unpredictable(in_lower, lower, upper);
        let code = select_unpredictable(in_lower, self.code, self.code.wrapping_sub(lower));
        let shift = range.leading_zeros();
        let next = select_unpredictable(is_rarer, rarer, commoner);
        *context = select_unpredictable(shift == 0, now, next);
        (self.range, self.code) = (range << shift, code << shift);
        self.unread += shift;
        is_rarer != (now.0 & 1 == 1)
    }

    /// A byte after 0xff has seven bits and a carry. Past the end, all bits are 1.
    #[inline(always)]
    fn refill(&mut self) {
        for _ in 0..5 {
            let byte = self.data.split_off_first();
            self.unread -= 8 - u32::from(self.follows_ff && byte.is_some());
            let byte = *byte.unwrap_or(&0xff);
            self.code = self.code.wrapping_add(u64::from(byte) << self.unread);
            self.follows_ff = byte == 0xff;
        }
    }
}
