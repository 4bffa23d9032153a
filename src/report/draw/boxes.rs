//! Groups side by side: box plots, and means with their standard errors.

use super::axis::Scale;
use super::canvas::{MIDDLE, Type, pen};
use super::xy::ACROSS;
use super::{Axis, BLUE, Canvas, HALF, INK, MUTED, RED};
use crate::stats::Summary;

/// How to read [`boxes`].
pub const CAPTION: &str = "Boxes span the quartiles around the median, and whiskers the values within 1.5 box lengths. Orange: mean ± SEM.";
const HEIGHT: f64 = 220.0;
const TIER: f64 = 17.0;

pub type Group = (String, Summary);
/// The positions of two groups, and what is written above them.
pub type Bracket = ([usize; 2], String);

pub fn boxes(groups: &[Group], brackets: &[Bracket], axis: Axis) -> Option<Canvas> {
    let tiers = tiers(brackets);
    let top = 6.0 + tiers.iter().max().map_or(0.0, |&last| (last + 1) as f64 * TIER + 6.0);
    let values = Vec::from_iter(groups.iter().flat_map(|(_, it)| [it.min, it.max]));
    let (mut canvas, scale) = frame(groups, axis, &values, top)?;
    let half = (pitch(groups) * 0.22).min(26.0);
    for (at, (_, it)) in groups.iter().enumerate().filter(|(_, (_, it))| it.n > 0) {
        let (x, y) = (centre(groups, at), |value| scale.at(value));
        canvas.line(&it.whiskers.map(|end| [x, y(end)]), pen(BLUE, 1.2));
        let corners = ([x - half, y(it.upper_quartile)], [x + half, y(it.lower_quartile)]);
        canvas.rectangle(corners.0, corners.1, "#dcebf5", Some(pen(BLUE, 1.2)));
        canvas.line(&[x - half, x + half].map(|x| [x, y(it.median)]), pen(BLUE, 2.4));
        canvas.dots(&Vec::from_iter(it.outliers.iter().map(|&it| [x, y(it)])), BLUE, 4.0);
        mean(&mut canvas, &scale, x + half * 1.4, it);
    }
    for ((ends, label), tier) in brackets.iter().zip(tiers) {
        let ([a, b], y) = (ends.map(|at| centre(groups, at)), top - 10.0 - tier as f64 * TIER);
        let (a, b) = (a.min(b) + 2.0, a.max(b) - 2.0);
        canvas.line(&[[a, y + 4.0], [a, y], [b, y], [b, y + 4.0]], pen(MUTED, 0.8));
        canvas.text([(a + b) / 2.0, y - 7.0], label, Type { size: 10.5, ..MIDDLE });
    }
    Some(canvas)
}

pub fn means(groups: &[Group], axis: Axis) -> Option<Canvas> {
    let ends = groups.iter().flat_map(|(_, it)| [it.mean, it.mean - it.sem, it.mean + it.sem]);
    let (mut canvas, scale) = frame(groups, axis, &Vec::from_iter(ends), 6.0)?;
    for (at, (_, summary)) in groups.iter().enumerate() {
        mean(&mut canvas, &scale, centre(groups, at), summary);
    }
    Some(canvas)
}

fn mean(canvas: &mut Canvas, scale: &Scale, x: f64, summary: &Summary) {
    let ends = [-1.0, 1.0].map(|side| scale.at(summary.mean + side * summary.sem));
    canvas.line(&ends.map(|y| [x, y]), pen(RED, 1.2));
    ends.iter().for_each(|&y| canvas.line(&[[x - 3.5, y], [x + 3.5, y]], pen(RED, 1.2)));
    canvas.dots(&[[x, scale.at(summary.mean)]], RED, 5.5);
}

fn frame(groups: &[Group], axis: Axis, values: &[f64], top: f64) -> Option<(Canvas, Scale)> {
    let bottom = top + HEIGHT;
    let scale = axis.scale(values, [bottom, top])?;
    let mut canvas = Canvas::new(HALF, bottom + 36.0);
    scale.draw_beside(&mut canvas, ACROSS);
    canvas.line(&ACROSS.map(|x| [x, bottom]), pen(MUTED, 1.0));
    let style = Type { colour: INK, ..MIDDLE.small() };
    for (at, (name, summary)) in groups.iter().enumerate() {
        let (x, room) = (centre(groups, at), pitch(groups) - 4.0);
        canvas.text([x, bottom + 12.0], &style.fit(name, room), style);
        canvas.text(
            [x, bottom + 27.0],
            &style.fit(&format!("n={}", summary.n), room),
            MIDDLE.small(),
        );
    }
    Some((canvas, scale))
}

fn pitch(groups: &[Group]) -> f64 {
    (ACROSS[1] - ACROSS[0]) / groups.len() as f64
}

fn centre(groups: &[Group], at: usize) -> f64 {
    ACROSS[0] + (at as f64 + 0.5) * pitch(groups)
}

/// The lowest tier on which each bracket crosses no other, the short ones placed first.
fn tiers(brackets: &[Bracket]) -> Vec<usize> {
    let span = |at: usize| {
        let [a, b] = brackets[at].0;
        a.min(b)..a.max(b)
    };
    let mut order = Vec::from_iter(0..brackets.len());
    order.sort_by_key(|&at| span(at).len());
    let mut tiers = vec![usize::MAX; brackets.len()];
    for at in order {
        let crosses =
            |other: usize| span(at).start < span(other).end && span(other).start < span(at).end;
        let is_free =
            |tier: &usize| !(0..tiers.len()).any(|other| tiers[other] == *tier && crosses(other));
        tiers[at] = (0..).find(is_free).unwrap_or_default();
    }
    tiers
}
