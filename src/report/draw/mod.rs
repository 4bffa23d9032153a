//! Drawings as SVG. They know nothing of tables, and each gives nothing if it has nothing to show.

mod axis;
pub mod boxes;
mod canvas;
pub mod flow;
pub mod forest;
pub mod graph;
pub mod lungs;
pub mod matrix;
pub mod survival;
pub mod xy;

pub use axis::Axis;
pub use canvas::Canvas;

pub type Point = [f64; 2];

/// The widths of figures, in pixels.
const HALF: f64 = 448.0;
const FULL: f64 = 920.0;

pub const INK: &str = "#1c2430";
pub const MUTED: &str = "#5b6673";
pub const GREY: &str = "#a9b2bc";
const FAINT: &str = "#e8ebef";
const WHITE: &str = "#ffffff";
pub const BLUE: &str = "#0072b2";
pub const RED: &str = "#d55e00";
/// Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
pub const COLOURS: [&str; 6] = [BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

pub fn colour(position: usize) -> &'static str {
    COLOURS[position % COLOURS.len()]
}

/// From orange at -1, through nearly white, to dark blue at 1.
fn shade(value: f64) -> [u8; 3] {
    let (size, pale) = (value.abs().min(1.0), [246.0, 248.0, 250.0]);
    let [middle, dark] = match value < 0.0 {
        true => [[240.0, 165.0, 95.0], [160.0, 62.0, 0.0]],
        false => [[110.0, 174.0, 214.0], [8.0, 69.0, 125.0]],
    };
    let (from, to, share) =
        if size < 0.5 { (pale, middle, 2.0 * size) } else { (middle, dark, 2.0 * size - 1.0) };
    std::array::from_fn(|at| (from[at] + (to[at] - from[at]) * share) as u8)
}

/// A shade, and the colour of text that can be read on it.
fn fill_and_ink(value: f64) -> (String, &'static str) {
    let [red, green, blue] = shade(value);
    (format!("#{red:02x}{green:02x}{blue:02x}"), if value.abs() > 0.72 { WHITE } else { INK })
}
