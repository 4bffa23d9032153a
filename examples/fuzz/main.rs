//! Feeds damaged files to the parsers: `cargo run --example fuzz -- --seconds 600 [PARSER]...`.
//!
//! A panic, an overflow, a stall or too much memory ends the run, and the folder that it names then
//! holds the input at fault. The same seed gives the same inputs.

mod allocator;
mod mutation;
mod parsers;
mod texts;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use clap::Parser as _;
use clap::builder::PossibleValuesParser;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use parsers::{PARSERS, Parser};

const STALL: Duration = Duration::from_secs(20);

#[derive(clap::Parser)]
struct Arguments {
    /// Without any, all in turn
    #[arg(value_parser = PossibleValuesParser::new(PARSERS.iter().map(|parser| parser.name)))]
    parsers: Vec<String>,
    /// For each parser
    #[arg(long, default_value_t = 10)]
    seconds: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() {
    let Arguments { parsers, seconds, seed } = Arguments::parse();
    let folder = tempfile::tempdir().unwrap().keep();
    println!("inputs are written to {}", folder.display());
    println!("{:14} {:>9} {:>9} {:>9} {:>9}", "parser", "inputs", "read", "messages", "peak MB");
    for parser in
        PARSERS.iter().filter(|it| parsers.is_empty() || parsers.contains(&it.name.into()))
    {
        let (start, mut last) = (Instant::now(), Instant::now());
        let Tally { inputs, read, messages } = fuzz(parser, seed, &folder, |_| {
            assert!(std::mem::replace(&mut last, Instant::now()).elapsed() < STALL, "a stall");
            start.elapsed().as_secs() < seconds
        });
        let (messages, peak) = (messages.len(), allocator::take_peak() as f64 / 1e6);
        println!("{:14} {inputs:9} {read:9} {messages:9} {peak:9.1}", parser.name);
    }
    fs::remove_dir_all(folder).unwrap();
}

#[derive(Default)]
struct Tally {
    inputs: usize,
    /// Those that were not refused.
    read: usize,
    /// The kinds of refusal.
    messages: BTreeSet<String>,
}

/// An input that gives a new kind of message is damaged further, since it reached new code.
fn fuzz(
    parser: &Parser,
    seed: u64,
    folder: &Path,
    mut goes_on: impl FnMut(usize) -> bool + Send,
) -> Tally {
    let (mut rng, mut tally) = (ChaCha8Rng::seed_from_u64(seed), Tally::default());
    let (seeds, mut finds) = (parser.seeds(), Vec::new());
    // Handing tiny jobs to other threads would take most of the time.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        while goes_on(tally.inputs) {
            let found = finds.choose(&mut rng).filter(|_| rng.random_ratio(1, 4));
            let mut files = found.unwrap_or_else(|| seeds.choose(&mut rng).unwrap()).clone();
            // Slices that are all damaged alike still agree with each other.
            let (damage, damaged) = (rng.random(), rng.random_range(1..=files.len()));
            for (_, bytes) in &mut files[..damaged] {
                mutation::damage(bytes, parser.content, &mut ChaCha8Rng::seed_from_u64(damage));
            }
            files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
            let outcome = (parser.read)(&folder.join(&files[0].0));
            files.iter().for_each(|(name, _)| fs::remove_file(folder.join(name)).unwrap());
            tally.inputs += 1;
            match outcome {
                Ok(()) => tally.read += 1,
                Err(message) => {
                    finds.extend(tally.messages.insert(kind(&message)).then_some(files))
                }
            }
        }
    });
    tally
}

/// The first words of a message, without its literals and numbers.
fn kind(message: &str) -> String {
    let prose = message.split('`').step_by(2).flat_map(str::chars);
    prose.filter(char::is_ascii_lowercase).take(50).collect()
}

#[test]
fn every_parser_survives_damage() {
    for parser in &PARSERS {
        let tally = fuzz(parser, 1, tempfile::tempdir().unwrap().path(), |inputs| inputs < 500);
        assert!(tally.read > 0 && tally.messages.len() > 1, "{}", parser.name);
    }
}
