//! From values to pixels, with round ticks.

use super::canvas::{END, MIDDLE, pen};
use super::{Canvas, FAINT, MUTED};
use crate::report::wording::fixed;

#[derive(Clone, Default)]
pub struct Axis {
    label: String,
    range: Option<[f64; 2]>,
    log: bool,
    whole: bool,
}

pub(super) struct Scale {
    axis: Axis,
    /// Of the logarithms, on such an axis.
    ends: [f64; 2],
    pub pixels: [f64; 2],
    ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn new(label: &str) -> Self {
        Self { label: label.to_owned(), ..Self::default() }
    }

    pub fn between(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    pub fn unit(label: &str) -> Self {
        Self::new(label).between(0.0, 1.0)
    }

    pub fn log(self, log: bool) -> Self {
        Self { log, ..self }
    }

    /// Ticks only at whole numbers.
    pub fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    /// Nothing, if no value can be placed.
    pub(super) fn scale(self, values: &[f64], pixels: [f64; 2]) -> Option<Scale> {
        let placed = values.iter().map(|&it| self.placed(it)).filter(|it| it.abs() < 1e300);
        let (low, high) = (placed.clone().reduce(f64::min)?, placed.reduce(f64::max)?);
        let [low, high] = match self.range {
            Some(range) => range.map(|end| self.placed(end)),
            None if high - low > 1e-9 * high.abs().max(1e-200) => [low, high],
            None => [-0.5, 0.5].map(|side| low + side * low.abs().max(1.0)),
        };
        let step = round_step((high - low) / 6.0, self.whole || self.log);
        let ends = match (self.range, self.log) {
            (Some(_), _) => [low, high],
            (None, true) => [low - 0.03 * (high - low), high + 0.03 * (high - low)],
            (None, false) => {
                [(low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step]
            }
        };
        let steps = (ends[0] / step - 1e-9).ceil() as i64..=(ends[1] / step + 1e-9).floor() as i64;
        let mut ticks = Vec::from_iter(steps.map(|count| count as f64 * step));
        if self.log && ends[1] - ends[0] < 2.0 {
            let factors: &[f64] = if ends[1] - ends[0] < 0.8 {
                &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0]
            } else {
                &[1.0, 2.0, 5.0]
            };
            let decades = ends[0].floor() as i32..=ends[1].floor() as i32;
            let all = decades
                .flat_map(|decade| factors.iter().map(move |it| f64::from(decade) + it.log10()));
            ticks = all.filter(|it| (ends[0]..=ends[1]).contains(it)).collect();
        }
        let label = |tick: f64| match self.log {
            true => (10f64.powf(tick), tick_label(10f64.powf(tick), None)),
            false => (tick, tick_label(tick, Some(step))),
        };
        let ticks = ticks.into_iter().map(label).collect();
        Some(Scale { axis: self, ends, pixels, ticks })
    }

    fn placed(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value }
    }
}

/// 1, 2 or 5 times a power of ten.
pub(super) fn round_step(least: f64, whole: bool) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|it| it * power >= least).unwrap_or(10.0) * power;
    if whole { step.max(1.0) } else { step }
}

fn tick_label(value: f64, step: Option<f64>) -> String {
    match step {
        Some(step) if (1e-4..1e5).contains(&step) => {
            fixed(value, (-step.log10() - 1e-9).ceil().max(0.0) as usize)
        }
        _ => {
            let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
            let is_plain = rounded == 0.0 || (1e-4..1e5).contains(&rounded.abs());
            if is_plain { format!("{rounded}") } else { format!("{rounded:e}") }.replace('-', "−")
        }
    }
}

impl Scale {
    /// A value beyond an end is put at that end.
    pub fn at(&self, value: f64) -> f64 {
        self.pixels[0] + self.share(value).clamp(0.0, 1.0) * (self.pixels[1] - self.pixels[0])
    }

    pub fn ticks(&self) -> impl Iterator<Item = f64> {
        self.ticks.iter().map(|tick| tick.0)
    }

    pub fn holds(&self, value: f64) -> bool {
        (-1e-9..=1.0 + 1e-9).contains(&self.share(value))
    }

    fn share(&self, value: f64) -> f64 {
        (self.axis.placed(value) - self.ends[0]) / (self.ends[1] - self.ends[0])
    }

    /// Along the bottom of a plot that spans these heights.
    pub fn draw_below(&self, canvas: &mut Canvas, [top, bottom]: [f64; 2]) {
        for (tick, label) in &self.ticks {
            let x = self.at(*tick);
            canvas.line(&[[x, top], [x, bottom]], pen(FAINT, 1.0));
            canvas.text([x, bottom + 12.0], label, MIDDLE.small());
        }
        let [left, right] = self.pixels;
        canvas.line(&[[left, bottom], [right, bottom]], pen(MUTED, 1.0));
        canvas.text(
            [(left + right) / 2.0, bottom + 30.0],
            &MIDDLE.fit(&self.axis.label, right - left + 30.0),
            MIDDLE,
        );
    }

    pub fn draw_beside(&self, canvas: &mut Canvas, [left, right]: [f64; 2]) {
        for (tick, label) in &self.ticks {
            let y = self.at(*tick);
            canvas.line(&[[left, y], [right, y]], pen(FAINT, 1.0));
            canvas.text([left - 6.0, y], label, END.small());
        }
        let [bottom, top] = self.pixels;
        canvas.line(&[[left, top], [left, bottom]], pen(MUTED, 1.0));
        canvas.text(
            [7.0, (top + bottom) / 2.0],
            &MIDDLE.fit(&self.axis.label, bottom - top + 10.0),
            MIDDLE.turned(),
        );
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_scale_holds_its_values_and_its_ticks_say_where_they_are() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for round in 0..2000 {
            let size = 10f64.powi(random.random_range(-12..12));
            let log = round % 2 == 0;
            let low = size * random.random_range(if log { 0.01..1.0 } else { -1.0..1.0 });
            let values = [low, low + size * f64::from(random.random_range(0..50)) / 7.0, f64::NAN];
            let scale = Axis::new("").log(log).scale(&values, [0.0, 400.0]).unwrap();
            assert!(scale.holds(values[0]) && scale.holds(values[1]), "{values:?}");
            assert!(scale.ticks.len() <= 9 && (log || scale.ticks.len() >= 2), "{values:?}");
            for (tick, label) in &scale.ticks {
                let read = label.replace('−', "-").parse().unwrap();
                assert!((scale.at(read) - scale.at(*tick)).abs() < 0.1, "{tick} as {label}");
            }
        }
        assert!(Axis::new("").scale(&[f64::NAN, f64::INFINITY], [0.0, 1.0]).is_none());
    }
}
