//! A number as its digits. It takes less room than its text, and gives that back exactly.

use std::fmt;

use super::cells::Mark;

/// Five to this power fits 64 bits.
const MOST_PLACES: usize = 27;

#[derive(Clone, Copy)]
pub(super) struct Decimal {
    /// As one whole number of up to 63 bits, in bytes so that nothing is padded.
    digits: [u8; 8],
    places: u8,
    is_negative: bool,
    pub mark: Option<Mark>,
}

impl Decimal {
    /// Only for text such as `7`, `-0.50` or `12,5`: no exponent, plus sign or leading zero.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        let is_negative = text.starts_with('-');
        let text = &text.as_bytes()[usize::from(is_negative)..];
        let (whole, rest) = text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count());
        let (mark, fraction) = match (whole, rest) {
            ([] | [b'0', _, ..], _) | (_, [_]) => return None,
            (_, []) => (None, rest),
            (_, [b'.', fraction @ ..]) => (Some(Mark::Point), fraction),
            (_, [b',', fraction @ ..]) => (Some(Mark::Comma), fraction),
            _ => return None,
        };
        let digits = i64::try_from(append(append(0, whole)?, fraction)?).ok()?.to_ne_bytes();
        let places = fraction.len();
        (places <= MOST_PLACES).then_some(Self { digits, places: places as u8, is_negative, mark })
    }

    /// The nearest double.
    #[inline]
    pub fn value(self) -> f64 {
        static FIVES: [u64; MOST_PLACES + 1] = {
            let (mut powers, mut at) = ([1; MOST_PLACES + 1], 0);
            while at < MOST_PLACES {
                powers[at + 1] = powers[at] * 5;
                at += 1;
            }
            powers
        };
        let (digits, fives) = (u64::from_ne_bytes(self.digits), FIVES[usize::from(self.places)]);
        // The quotient has 62 or 63 bits. Its last stands for any remainder, so it is rounded once.
        let shift = 62 + digits.leading_zeros() - fives.leading_zeros();
        let (dividend, divisor) = (u128::from(digits) << shift, u128::from(fives));
        let quotient = dividend / divisor;
        let marked = quotient as i64 | i64::from(quotient * divisor != dividend);
        let twos = u64::from(1023 - shift - u32::from(self.places));
        marked as f64 * f64::from_bits(u64::from(self.is_negative) << 63 | twos << 52)
    }
}

/// Nothing unless the text is all digits, and the number fits.
#[inline(always)]
fn append(mut number: u64, text: &[u8]) -> Option<u64> {
    const TENS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let Some(&last) = text.last_chunk() else {
        return text.iter().try_fold(number, |number, &byte| {
            number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
        });
    };
    let (eights, rest) = text.as_chunks();
    for &eight in eights {
        number = number.checked_mul(TENS[8])?.checked_add(last_digits(eight, 8)?)?;
    }
    // No loop, since no branch could foresee its length.
    number.checked_mul(TENS[rest.len()])?.checked_add(last_digits(last, rest.len())?)
}

/// The number that the last `count` of eight digits spell.
#[inline]
fn last_digits(eight: [u8; 8], count: usize) -> Option<u64> {
    const ONES: u64 = u64::MAX / 255;
    let mut digits = u64::from_le_bytes(eight) ^ (ONES * u64::from(b'0'));
    ((digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) == 0).then_some(())?;
    digits &= !u64::MAX.unbounded_shr(8 * count as u32);
    // Neighbours join into numbers of two, four and eight digits.
    digits = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000_ffff_0000_ffff;
    Some((digits * 10_000 + (digits >> 32)) & 0xffff_ffff)
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let places = usize::from(self.places);
        let digits = format!("{:01$}", u64::from_ne_bytes(self.digits), places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let mark = self.mark.map_or("", |mark| if mark == Mark::Point { "." } else { "," });
        write!(formatter, "{}{whole}{mark}{fraction}", if self.is_negative { "-" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[track_caller]
    fn is_kept(text: &str) -> bool {
        let Some(decimal) = Decimal::parse(text) else { return false };
        assert_eq!(decimal.to_string(), text);
        let expected: f64 = text.replace(',', ".").parse().unwrap();
        assert_eq!(decimal.value().to_bits(), expected.to_bits(), "{text}");
        true
    }

    #[test]
    fn text_and_value_are_those_of_the_standard_library() {
        assert!(["0", "-0", "-0,0", "9223372036854775807", "1.50"].into_iter().all(is_kept));
        let others = ["", "-", "007", "1.", ".5", "+1", "1e5", "9223372036854775808", "1.2.3"];
        assert!(!others.into_iter().any(is_kept));
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(4);
        for _ in 0..100_000 {
            let value = (rng.random::<f64>() - 0.5) * 10_f64.powi(rng.random_range(-4..18));
            assert!(is_kept(&value.to_string()), "{value}");
            is_kept(&format!("{value:.*}", rng.random_range(0..30)));
            // Halfway between two doubles, and just beside that.
            let halfway = (1 << 53 | rng.random::<u64>() >> 11 | 1) * 125;
            let digits = halfway + rng.random_range(0..3) - 1;
            assert!(is_kept(&format!("{}.{:03}", digits / 1000, digits % 1000)));
            let marks = b"000000112345678999-.,/:e ";
            let any = (0..rng.random_range(1..24)).map(|_| *marks.choose(&mut rng).unwrap());
            is_kept(&String::from_iter(any.map(char::from)));
        }
    }
}
