//! Named estimates, one below the other, as points with intervals or as bars.

use super::canvas::{END, START, Type, pen};
use super::{Axis, BLUE, Canvas, FULL, MUTED, RED, WHITE};
use crate::report::wording::number;
use crate::stats::Estimate;

const PITCH: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    /// A point that stands out.
    Strong,
    Hollow,
    Bar,
    Heading,
}

pub struct Line {
    pub label: String,
    pub estimate: Estimate,
    /// Written at the right.
    pub figures: String,
    pub mark: Mark,
    pub colour: &'static str,
}

impl Line {
    pub fn new(label: &str, estimate: Estimate, figures: String, mark: Mark) -> Self {
        Self { label: label.to_owned(), estimate, figures, mark, colour: BLUE }
    }

    pub fn heading(label: &str) -> Self {
        Self::new(label, Estimate::UNDEFINED, String::new(), Mark::Heading)
    }

    pub fn bar(label: &str, value: f64, figures: String) -> Self {
        Self::new(label, Estimate::bare(value), figures, Mark::Bar)
    }

    /// Coloured by its sign.
    pub fn signed_bar(label: &str, value: f64) -> Self {
        Self::bar(label, value, number(value)).coloured(if value < 0.0 { RED } else { BLUE })
    }

    pub fn coloured(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    fn style(&self, plain: Type) -> Type {
        if self.mark == Mark::Strong { plain.bold() } else { plain }
    }
}

/// `reference` is drawn as a dashed line. Bars start at zero.
pub fn draw(lines: &[Line], axis: Axis, reference: Option<f64>) -> Option<Canvas> {
    lines.iter().find(|line| line.estimate.value.is_finite())?;
    let indent = if lines.iter().any(|line| line.mark == Mark::Heading) { 12.0 } else { 0.0 };
    let entries = || lines.iter().filter(|line| line.mark != Mark::Heading);
    let labels =
        entries().map(|it| it.style(START).width(&it.label)).fold(160.0, f64::max).min(430.0);
    let figures = entries().map(|it| it.style(END).width(&it.figures)).fold(0.0, f64::max);
    let mut values = Vec::from_iter(
        entries().flat_map(|it| [it.estimate.value, it.estimate.low, it.estimate.high]),
    );
    values.extend(
        reference.into_iter().chain(entries().any(|it| it.mark == Mark::Bar).then_some(0.0)),
    );
    let scale = axis.scale(&values, [indent + labels + 20.0, FULL - figures - 26.0])?;
    let bottom = lines.len() as f64 * PITCH + 4.0;
    let mut canvas = Canvas::new(FULL, bottom + 38.0);
    scale.draw_below(&mut canvas, [0.0, bottom]);
    if let Some(reference) = reference {
        canvas.line(&[0.0, bottom].map(|y| [scale.at(reference), y]), pen(MUTED, 1.0).dashed());
    }
    for (row, line) in lines.iter().enumerate() {
        let (y, Estimate { value, low, high }) = ((row as f64 + 0.5) * PITCH, line.estimate);
        if line.mark == Mark::Heading {
            let style = Type { colour: "#0b5a8a", ..START.bold() };
            let label = style.fit(&line.label, FULL);
            canvas.rectangle([0.0, y - 8.0], [style.width(&label), y + 8.0], WHITE, None);
            canvas.text([0.0, y], &label, style);
            continue;
        }
        canvas.text([indent, y], &line.style(START).fit(&line.label, labels), line.style(START));
        canvas.text([FULL - 1.0, y], &line.figures, line.style(END));
        let x = scale.at(value);
        if line.mark == Mark::Bar {
            if value.is_finite() {
                canvas.rectangle([scale.at(0.0), y - 6.0], [x, y + 6.0], line.colour, None);
            }
            continue;
        }
        canvas.line(&[low, high].map(|end| [scale.at(end), y]), pen(line.colour, 1.5));
        canvas.dots(&[[x, y]], line.colour, if line.mark == Mark::Strong { 11.0 } else { 8.5 });
        if line.mark == Mark::Hollow {
            canvas.dots(&[[x, y]], WHITE, 5.0);
        }
    }
    Some(canvas)
}
