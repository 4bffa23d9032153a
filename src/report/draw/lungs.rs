//! The lungs from the front, shaded by lobe, side or sector.

use super::canvas::{END, MIDDLE, START, Type, pen};
use super::{Canvas, GREY, HALF, MUTED, Point, fill_and_ink};
use crate::report::wording::percent;
use crate::spelling::counted;

pub const LOBES: [&str; 5] = ["RU", "RM", "RL", "LU", "LL"];
const LOBE_NAMES: [&str; 5] =
    ["Right upper", "Right middle", "Right lower", "Left upper", "Left lower"];
const HEIGHTS: [f64; 2] = [26.0, 262.0];

/// Closed Bézier curves: a start, and then three points for each piece. The patient's right is first.
#[rustfmt::skip]
const OUTLINES: [&[Point]; 2] = [
    &[[186., 26.], [150., 26.], [104., 104.], [99., 190.], [97., 225.], [96., 262.], [108., 262.],
      [124., 262.], [140., 236.], [190., 234.], [208., 233.], [208., 214.], [207., 190.],
      [206., 150.], [208., 110.], [208., 66.], [208., 40.], [202., 26.], [186., 26.]],
    &[[262., 26.], [298., 26.], [344., 104.], [349., 190.], [351., 225.], [352., 262.], [340., 262.],
      [326., 262.], [312., 246.], [284., 242.], [262., 238.], [280., 206.], [266., 180.],
      [256., 162.], [240., 156.], [240., 128.], [240., 108.], [240., 86.], [240., 66.],
      [240., 40.], [246., 26.], [262., 26.]],
];
/// A part of a lung lies on the right of such a line, as one walks along it.
type Border = [Point; 2];
const HORIZONTAL: Border = [[90.0, 132.0], [215.0, 138.0]];
const RIGHT_OBLIQUE: Border = [[100.0, 140.0], [188.0, 240.0]];
const LEFT_OBLIQUE: Border = [[338.0, 112.0], [272.0, 236.0]];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    /// A position among [`LOBES`].
    Lobe(usize),
    /// One of `count` bands from the head down, of the right lung (0), the left (1) or both.
    Band { side: Option<usize>, position: usize, count: usize },
}

pub struct Shaded {
    pub zone: Zone,
    /// Of the whole, from 0 to 1.
    pub share: f64,
    pub features: usize,
}

impl Zone {
    /// The zones that divide the lungs as this one does.
    pub fn siblings(self) -> Vec<Self> {
        let Self::Band { side, count, .. } = self else {
            return (0..LOBES.len()).map(Self::Lobe).collect();
        };
        let sides = if side.is_some() { vec![Some(0), Some(1)] } else { vec![None] };
        let bands = |side| (0..count).map(move |position| Self::Band { side, position, count });
        sides.into_iter().flat_map(bands).collect()
    }

    pub fn name(self) -> String {
        match self {
            Self::Lobe(lobe) => LOBE_NAMES[lobe].to_owned(),
            Self::Band { side, count: 1, .. } => {
                side.map_or("Both lungs", |it| ["Right lung", "Left lung"][it]).into()
            }
            Self::Band { side, position, .. } => {
                format!(
                    "{} {}",
                    side.map_or("Sector", |it| ["Right sector", "Left sector"][it]),
                    position + 1
                )
            }
        }
    }

    /// The side and outline of each piece.
    fn pieces(self) -> Vec<(usize, Vec<Point>)> {
        let back = |[from, to]: Border| [to, from];
        let level = |y: f64| [[0.0, y], [HALF, y]];
        let (sides, borders) = match self {
            Self::Lobe(0) => (0..1, vec![back(HORIZONTAL)]),
            Self::Lobe(1) => (0..1, vec![HORIZONTAL, back(RIGHT_OBLIQUE)]),
            Self::Lobe(2) => (0..1, vec![HORIZONTAL, RIGHT_OBLIQUE]),
            Self::Lobe(3) => (1..2, vec![LEFT_OBLIQUE]),
            Self::Lobe(_) => (1..2, vec![back(LEFT_OBLIQUE)]),
            Self::Band { side, position, count } => {
                let y =
                    |at: usize| HEIGHTS[0] + (HEIGHTS[1] - HEIGHTS[0]) * at as f64 / count as f64;
                (
                    side.map_or(0..2, |it| it..it + 1),
                    vec![level(y(position)), back(level(y(position + 1)))],
                )
            }
        };
        sides
            .map(|side| {
                (side, borders.iter().fold(outline(side), |shape, it| clipped(&shape, *it)))
            })
            .collect()
    }
}

/// Only the zones that are `offered` get figures.
pub fn draw(zones: &[Shaded], offered: &[Zone]) -> Canvas {
    let mut canvas = Canvas::new(HALF, 290.0);
    canvas.stroke("M224 2V88L206 112M224 88L242 110", pen("#d3d9df", 11.0));
    for &Shaded { zone, share, features } in zones {
        let (pieces, (fill, colour)) = (zone.pieces(), fill_and_ink(share.sqrt()));
        for (_, piece) in &pieces {
            canvas.polygon(piece, &fill, Some(pen(MUTED, 1.0)));
        }
        let Some((side, piece)) = pieces.first() else { continue };
        let [x, y] = centroid(piece);
        let is_offered = offered.contains(&zone) || features > 0;
        if is_offered {
            canvas.text([x, y], &percent(share), Type { colour, ..MIDDLE.bold() });
        }
        let count =
            if is_offered { counted(features, "feature") } else { "not offered".to_owned() };
        let (x, style) = [(90.0, END), (HALF - 90.0, START)][*side];
        canvas.text([x, y - 7.0], &zone.name(), style);
        canvas.text([x, y + 7.0], &count, style.small());
    }
    for (x, side) in [(152.0, "Patient’s right"), (296.0, "Patient’s left")] {
        canvas.text([x, 280.0], side, MIDDLE.small());
    }
    canvas.line(&[[224.0, 272.0], [224.0, 288.0]], pen(GREY, 1.0));
    canvas
}

fn outline(side: usize) -> Vec<Point> {
    let pieces = OUTLINES[side].windows(4).step_by(3);
    let at = |piece: &[Point], t: f64| {
        let weights =
            [(1.0 - t).powi(3), 3.0 * t * (1.0 - t).powi(2), 3.0 * t * t * (1.0 - t), t.powi(3)];
        [0, 1]
            .map(|axis| piece.iter().zip(weights).map(|(point, weight)| point[axis] * weight).sum())
    };
    pieces.flat_map(|piece| (0..12).map(move |step| at(piece, f64::from(step) / 12.0))).collect()
}

fn edges(shape: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    shape.iter().copied().zip(shape.iter().copied().cycle().skip(1))
}

fn clipped(shape: &[Point], [from, to]: Border) -> Vec<Point> {
    let depth =
        |[x, y]: Point| (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
    let mut kept = Vec::new();
    for (a, b) in edges(shape) {
        kept.extend((depth(a) >= 0.0).then_some(a));
        if (depth(a) >= 0.0) != (depth(b) >= 0.0) {
            let share = depth(a) / (depth(a) - depth(b));
            kept.push([0, 1].map(|axis| a[axis] + share * (b[axis] - a[axis])));
        }
    }
    kept
}

fn centroid(shape: &[Point]) -> Point {
    let cross = |(a, b): (Point, Point)| a[0] * b[1] - b[0] * a[1];
    let area = 3.0 * edges(shape).map(cross).sum::<f64>();
    [0, 1].map(|axis| {
        edges(shape).map(|(a, b)| (a[axis] + b[axis]) * cross((a, b))).sum::<f64>() / area
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patients_right_is_on_the_viewers_left_and_upper_lobes_are_above() {
        let [ru, rm, rl, lu, ll] =
            [0, 1, 2, 3, 4].map(|lobe| centroid(&Zone::Lobe(lobe).pieces()[0].1));
        assert!([ru, rm, rl].iter().all(|it| it[0] < HALF / 2.0) && lu[0].min(ll[0]) > HALF / 2.0);
        assert!(ru[1] < rm[1] && rm[1] < rl[1] && lu[1] < ll[1]);
        let band =
            |position| centroid(&Zone::Band { side: Some(1), position, count: 4 }.pieces()[0].1);
        assert!(band(0)[1] < band(3)[1] && band(0)[0] > HALF / 2.0);
    }
}
