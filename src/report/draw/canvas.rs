//! The few shapes that every drawing is made of. All text passes through [`escaped`].

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::HtmlEscape;

use super::{HALF, INK, MUTED, Point, WHITE};

pub struct Canvas {
    pub(super) width: f64,
    pub(super) height: f64,
    body: String,
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub colour: &'static str,
    pub width: f64,
    pub dashed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Type {
    pub size: f64,
    pub colour: &'static str,
    pub anchor: &'static str,
    pub bold: bool,
    /// Reads from the bottom up.
    pub turned: bool,
}

pub(super) const START: Type =
    Type { size: 12.0, colour: INK, anchor: "start", bold: false, turned: false };
pub(super) const MIDDLE: Type = Type { anchor: "middle", ..START };
pub(super) const END: Type = Type { anchor: "end", ..START };

pub(super) const fn pen(colour: &'static str, width: f64) -> Pen {
    Pen { colour, width, dashed: false }
}

impl Pen {
    pub const fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }
}

impl Type {
    pub const fn small(self) -> Self {
        Self { size: 11.0, colour: MUTED, ..self }
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub const fn turned(self) -> Self {
        Self { turned: true, ..self }
    }

    /// A slight overestimate for Helvetica and its likes, since the reader's font is not known.
    pub fn width(self, text: &str) -> f64 {
        let em = |mark: char| match mark {
            'i' | 'j' | 'l' | 't' | 'f' | 'I' | ' ' | '.' | ',' | ':' | ';' | '[' | ']' | '’' => {
                0.29
            }
            'r' | '-' | '(' | ')' => 0.35,
            'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.92,
            'A'..='Z' | '&' => 0.72,
            _ if mark > '\u{2e7f}' => 1.0,
            _ => 0.57,
        };
        text.chars().map(em).sum::<f64>() * self.size * if self.bold { 1.08 } else { 1.0 }
    }

    /// Loses its middle if it is too wide, since names of features differ at both ends.
    pub fn fit(self, text: &str, width: f64) -> String {
        if self.width(text) <= width + 0.01 {
            return text.to_owned();
        }
        let marks = Vec::from_iter(text.chars());
        let shortened = |kept: usize| {
            let (head, tail) = (&marks[..kept / 2], &marks[marks.len() - kept.div_ceil(2)..]);
            String::from_iter(head.iter().chain(&['…']).chain(tail))
        };
        (0..marks.len().min(250))
            .rev()
            .map(shortened)
            .find(|it| self.width(it) <= width)
            .unwrap_or_default()
    }

    /// At most that many lines.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Vec<String> {
        let mut lines = Vec::<String>::new();
        for word in text.split_whitespace() {
            let is_full = lines.len() == most;
            match lines.last_mut() {
                Some(line) if is_full || self.width(line) + self.width(word) + 4.0 <= width => {
                    *line = format!("{line} {word}")
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.iter().map(|line| self.fit(line, width)).collect()
    }
}

impl Canvas {
    pub(super) fn new(width: f64, height: f64) -> Self {
        Self { width, height, body: String::new() }
    }

    pub fn is_wide(&self) -> bool {
        self.width > HALF
    }

    pub(super) fn line(&mut self, points: &[Point], pen: Pen) {
        self.stroke(&outline(points), pen);
    }

    /// Along SVG path data.
    pub(super) fn stroke(&mut self, data: &str, Pen { colour, width, dashed }: Pen) {
        let dash = if dashed { r#" stroke-dasharray="4 3""# } else { "" };
        _ = write!(
            self.body,
            r#"<path d="{data}" fill="none" stroke="{colour}" stroke-width="{width}"{dash}/>"#
        );
    }

    pub(super) fn polygon(&mut self, points: &[Point], fill: &str, edge: Option<Pen>) {
        _ = write!(self.body, r#"<path d="{}Z" fill="{fill}""#, outline(points));
        if let Some(Pen { colour, width, .. }) = edge {
            _ = write!(self.body, r#" stroke="{colour}" stroke-width="{width}""#);
        }
        self.body += "/>";
    }

    /// A pale fill, through which others show.
    pub(super) fn band(&mut self, points: &[Point], colour: &str) {
        _ = write!(
            self.body,
            r#"<path d="{}Z" fill="{colour}" fill-opacity="0.15"/>"#,
            outline(points)
        );
    }

    pub(super) fn rectangle(
        &mut self,
        [x, y]: Point,
        [right, bottom]: Point,
        fill: &str,
        edge: Option<Pen>,
    ) {
        self.polygon(&[[x, y], [right, y], [right, bottom], [x, bottom]], fill, edge);
    }

    /// Of points on one pixel, only the first is drawn.
    pub(super) fn dots(&mut self, points: &[Point], colour: &str, size: f64) {
        let (mut seen, mut data) = (std::collections::HashSet::new(), String::new());
        for [x, y] in
            points.iter().filter(|it| is_finite(it) && seen.insert(it.map(|it| it as i32)))
        {
            _ = write!(data, "M{x:.1} {y:.1}h0");
        }
        _ = write!(
            self.body,
            r#"<path d="{data}" stroke="{colour}" stroke-width="{size}" stroke-linecap="round"/>"#
        );
    }

    /// `y` is the middle of the letters.
    pub(super) fn text(&mut self, [x, y]: Point, text: &str, style: Type) {
        let (Type { size, colour, anchor, .. }, drop) = (style, style.size * 0.35);
        let place = match style.turned {
            true => format!(r#"transform="translate({:.1} {y:.1})rotate(-90)""#, x + drop),
            false => format!(r#"x="{x:.1}" y="{:.1}""#, y + drop),
        };
        let weight = if style.bold { r#" font-weight="bold""# } else { "" };
        let text = escaped(text);
        _ = write!(
            self.body,
            r#"<text {place} font-size="{size}" fill="{colour}" text-anchor="{anchor}"{weight}>{text}</text>"#
        );
    }

    pub(super) fn image(&mut self, [x, y]: Point, [width, height]: Point, png: &[u8]) {
        _ = write!(
            self.body,
            r#"<image x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" preserveAspectRatio="none" style="image-rendering:pixelated" href="data:image/png;base64,{}"/>"#,
            BASE64_STANDARD.encode(png)
        );
    }

    /// Adds a key below the drawing. A pen that is wide stands for a fill.
    pub(super) fn legend(&mut self, left: f64, entries: &[(&str, Pen)]) {
        let (style, mut x) = (Type { size: 11.0, ..START }, self.width);
        let is_list = entries.iter().any(|(name, _)| style.width(name) > 130.0);
        for &(name, pen) in entries {
            let name = style.fit(name, self.width - left - 26.0);
            if is_list || x + 24.0 + style.width(&name) > self.width {
                (x, self.height) = (left, self.height + 16.0);
            }
            let y = self.height - 8.0;
            self.line(&[[x, y], [x + 18.0, y]], pen);
            self.text([x + 24.0, y], &name, style);
            x += 40.0 + style.width(&name);
        }
    }

    /// The whole file, with a head above the drawing.
    pub fn finish(self, title: &str, subject: &str, synthetic: bool) -> String {
        let (width, mut head) = (self.width, Self::new(self.width, 0.0));
        let (strong, plain) = (Type { size: 13.0, ..START.bold() }, START.small());
        for (text, style, room) in [(title, strong, width - 76.0), (subject, plain, width)] {
            for line in style.wrap(text, room, 2) {
                head.text([0.0, head.height + 9.0], &line, style);
                head.height += 16.0;
            }
        }
        if synthetic {
            head.text(
                [width - 1.0, 9.0],
                "SYNTHETIC",
                Type { size: 10.0, colour: "#a35f00", ..END.bold() },
            );
        }
        let (top, height) = (head.height + 6.0, (head.height + self.height + 8.0).ceil());
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0}" height="{height}" viewBox="0 0 {width:.0} {height}" font-family="Helvetica,Arial,'Liberation Sans',sans-serif" stroke-linejoin="round"><title>{}</title><rect width="100%" height="100%" fill="{WHITE}"/>{}<g transform="translate(0 {top})">{}</g></svg>"#,
            escaped(&format!("{title}. {subject}")),
            head.body,
            self.body
        )
    }
}

pub(super) fn is_finite(point: &Point) -> bool {
    point.iter().all(|it| it.is_finite())
}

/// Path data, thinned: a point within a pixel of the last one drawn is passed over, unless it ends
/// the line. A missing point breaks the line.
fn outline(points: &[Point]) -> String {
    let mut data = String::new();
    for run in points.split(|point| !is_finite(point)) {
        let mut last = None::<Point>;
        for (at, &[x, y]) in run.iter().enumerate() {
            if at + 1 == run.len()
                || last.is_none_or(|last| (x - last[0]).hypot(y - last[1]) >= 0.8)
            {
                _ = write!(data, "{}{x:.1} {y:.1}", if last.is_none() { 'M' } else { 'L' });
                last = Some([x, y]);
            }
        }
    }
    data
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let is_unfit = |mark: char| mark.is_control() || matches!(mark, '\u{fffe}' | '\u{ffff}');
    HtmlEscape(&text.replace(is_unfit, " ")).to_string()
}
