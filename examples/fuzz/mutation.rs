//! The ways in which a file is damaged.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

const INTEGERS: [i64; 14] =
    [0, 1, 2, 3, 8, 16, 127, 128, 255, 1024, 32_767, 65_536, i32::MAX as i64, -1];
const FLOATS: [f64; 8] = [0.0, -1.0, 1e-8, 1e-40, 1e8, 3e38, f64::INFINITY, f64::NAN];
const NUMERALS: [&str; 16] = [
    "0",
    "1",
    "-1",
    "2",
    "9",
    ".01",
    "1e-5",
    "1e5",
    "9e8",
    "1e308",
    "nan",
    "255",
    "32767",
    "65536",
    "2147483647",
    "18446744073709551615",
];
const PIXEL_DATA: &[u8] = b"\xe0\x7f\x10\x00";

#[derive(Clone, Copy)]
pub enum Content {
    Binary,
    /// Only what follows the attributes of a DICOM file is damaged.
    Codec,
    /// With the words that mean something in it, between backticks.
    Text(&'static str),
}

pub fn damage(file: &mut Vec<u8>, kind: Content, rng: &mut ChaCha8Rng) {
    // Damage to gzipped bytes seldom gets past their checksum.
    let mut content = Vec::new();
    if GzDecoder::new(file.as_slice()).read_to_end(&mut content).is_ok() && rng.random_ratio(7, 8) {
        damage(&mut content, kind, rng);
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&content).unwrap();
        *file = encoder.finish().unwrap();
        return;
    }
    // Most damage to single bytes leaves no valid text.
    if let Content::Text(words) = kind
        && rng.random_ratio(7, 8)
    {
        let words = Vec::from_iter(words.split('`'));
        return (0..1 << rng.random_range(0..3)).for_each(|_| reword(file, &words, rng));
    }
    let is_codec = matches!(kind, Content::Codec);
    let start = memchr::memmem::find(file, PIXEL_DATA).filter(|_| is_codec).unwrap_or(0);
    for _ in 0..1 << rng.random_range(0..3) {
        // Half of the damage lands near the start, where the header is.
        let reach = *[if is_codec { 160 } else { 600 }, usize::MAX].choose(rng).unwrap();
        let length = file.len().saturating_sub(start).min(reach);
        if length > 0 {
            mutate(file, start + rng.random_range(0..length), rng);
        }
    }
}

/// Puts one of `words`, a numeral or a copy of some words before the next ones, or in their place.
fn reword(file: &mut Vec<u8>, words: &[&str], rng: &mut ChaCha8Rng) {
    let is_end = |&at: &usize| file.get(at).is_none_or(|byte| b" \t\n,;:[]{}".contains(byte));
    let ends = Vec::from_iter((0..=file.len()).filter(is_end));
    let [old, copied] = [(); 2].map(|()| {
        let first = rng.random_range(0..ends.len());
        let count = *[0, 1, 1, 1, 2, 8].choose(rng).unwrap();
        let end = ends[(first + count).min(ends.len() - 1)];
        end.min(ends[first] + 1)..end
    });
    let new = match rng.random_range(0..4) {
        0 => file[copied].to_vec(),
        1 => NUMERALS.choose(rng).unwrap().as_bytes().to_vec(),
        _ => words.choose(rng).unwrap().as_bytes().to_vec(),
    };
    file.splice(old, new);
}

fn mutate(file: &mut Vec<u8>, at: usize, rng: &mut ChaCha8Rng) {
    let end = file.len().min(at + (1 << rng.random_range(0..7)));
    match rng.random_range(0..16) {
        0..3 => file[at] ^= 1 << rng.random_range(0..8),
        3..5 => file[at] = rng.random(),
        5..8 => {
            let width = 1 << rng.random_range(0..4);
            let mut bytes = INTEGERS.choose(rng).unwrap().to_le_bytes()[..width].to_vec();
            if rng.random() {
                bytes.reverse();
            }
            overwrite(file, at - at % width.min(2), &bytes);
        }
        8 => match *FLOATS.choose(rng).unwrap() {
            float if rng.random() => overwrite(file, at & !3, &(float as f32).to_le_bytes()),
            float => overwrite(file, at & !7, &float.to_le_bytes()),
        },
        9..12 => replace_numeral(file, at, rng),
        12 => {
            let piece = file[at..end].to_vec();
            let to = rng.random_range(0..file.len());
            overwrite(file, to, &piece);
        }
        13 => drop(file.drain(at..end)),
        14 => drop(file.splice(at..at, file[at..end].repeat(rng.random_range(1..5)))),
        _ if rng.random() => file.truncate(at),
        _ => file[at..end].fill(*[0, 0xff].choose(rng).unwrap()),
    }
}

fn overwrite(file: &mut [u8], at: usize, bytes: &[u8]) {
    file[at..].iter_mut().zip(bytes).for_each(|(to, &from)| *to = from);
}

/// Keeps the length where it can, since DICOM states the length of its text.
fn replace_numeral(file: &mut Vec<u8>, from: usize, rng: &mut ChaCha8Rng) {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"-.".contains(byte);
    let Some(start) = file[from..].iter().position(is_numeric).map(|at| from + at) else { return };
    let length = file[start..].iter().take_while(|byte| is_numeric(byte)).count();
    file.splice(
        start..start + length,
        format!("{:length$}", NUMERALS.choose(rng).unwrap()).bytes(),
    );
}
