//! Kaplan-Meier curves with their bands, and the numbers at risk below them.

use super::canvas::{END, MIDDLE, START, Type, pen};
use super::{Axis, Canvas, HALF, Point};
use crate::stats::{Estimate, SurvivalPoint};

const ACROSS: [f64; 2] = [76.0, HALF - 18.0];
const UP: [f64; 2] = [246.0, 6.0];
const PITCH: f64 = 16.0;
/// More bands than this hide each other.
const MOST_BANDS: usize = 3;

pub struct Curve {
    pub name: String,
    pub colour: &'static str,
    pub points: Vec<SurvivalPoint>,
}

pub fn draw(curves: &[Curve], time: &str) -> Option<Canvas> {
    let last = curves.iter().filter_map(|it| Some(it.points.last()?.time)).reduce(f64::max)?;
    let x = Axis::new(time)
        .between(0.0, last.max(f64::MIN_POSITIVE.sqrt()) * 1.02)
        .scale(&[last], ACROSS)?;
    let y = Axis::unit("Share without the event").scale(&[1.0], UP)?;
    let table = UP[0] + 48.0;
    let mut canvas = Canvas::new(HALF, table + (curves.len() as f64 + 0.8) * PITCH);
    x.draw_below(&mut canvas, [UP[1], UP[0]]);
    y.draw_beside(&mut canvas, ACROSS);
    canvas.text([0.0, table], "At risk", START.small().bold());
    let place = |[time, share]: Point| [x.at(time), y.at(share)];
    for curve in curves.iter().filter(|_| curves.len() <= MOST_BANDS) {
        let around =
            curve.steps(|it| it.high).into_iter().chain(curve.steps(|it| it.low).into_iter().rev());
        canvas.band(&Vec::from_iter(around.map(place).filter(|it| !it[1].is_nan())), curve.colour);
    }
    for (curve, row) in curves.iter().zip(1..) {
        canvas.line(
            &Vec::from_iter(curve.steps(|it| it.value).into_iter().map(place)),
            pen(curve.colour, 1.8),
        );
        let censored = curve.points.iter().filter(|point| point.censored > 0);
        let mut marks = Vec::from_iter(censored.map(|it| place([it.time, it.survival.value])));
        marks.dedup_by_key(|mark| mark[0] as i32);
        let marks = marks.iter().map(|[x, y]| format!("M{x:.1} {:.1}v7", y - 3.5));
        canvas.stroke(&String::from_iter(marks), pen(curve.colour, 0.9));

        let (height, name) =
            (table + f64::from(row) * PITCH, Type { colour: curve.colour, ..END.small().bold() });
        canvas.text([ACROSS[0] - 18.0, height], &name.fit(&curve.name, ACROSS[0] - 18.0), name);
        for tick in x.ticks() {
            let at_risk = curve.points.iter().find(|it| it.time >= tick).map_or(0, |it| it.at_risk);
            canvas.text([x.at(tick), height], &at_risk.to_string(), Type { size: 11.0, ..MIDDLE });
        }
    }
    canvas.legend(
        ACROSS[0],
        &Vec::from_iter(curves.iter().map(|it| (&*it.name, pen(it.colour, 1.8)))),
    );
    Some(canvas)
}

impl Curve {
    /// Level from each time to the next.
    fn steps(&self, of: fn(&Estimate) -> f64) -> Vec<Point> {
        let mut level = 1.0;
        let corners = self.points.iter().flat_map(|point| {
            let before = std::mem::replace(&mut level, of(&point.survival));
            [[point.time, before], [point.time, level]]
        });
        [[0.0, 1.0]].into_iter().chain(corners).collect()
    }
}
