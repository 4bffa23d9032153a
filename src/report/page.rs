//! A page as a run of blocks. The template escapes every text, and only drawings are markup.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::{Environment, Value, context};

use super::draw::Canvas;
use super::{Facts, Report};
use crate::spelling::file_stem;

pub const TEMPLATE: &str = include_str!("page.html");
pub const STYLE: &str = include_str!("page.css");
const MOST_ROWS: usize = 120;
/// Of a figure's file. It leaves room for a number within what [`file_stem`] keeps.
const LONGEST_NAME: usize = 44;

#[derive(Default)]
pub struct Page {
    synthetic: bool,
    blocks: Vec<Value>,
    sections: Vec<Value>,
    /// The name of each figure's file, and its SVG.
    figures: Vec<(String, String)>,
    stems: HashSet<String>,
    tables: usize,
}

/// A table for readers. A row of one cell is a heading within it.
pub struct Grid {
    head: Vec<String>,
    rows: Vec<Vec<String>>,
    /// How many columns, from the left, hold words and not numbers.
    worded: usize,
}

impl Grid {
    pub fn new(head: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { head: head.into_iter().map(Into::into).collect(), rows: Vec::new(), worded: 1 }
    }

    pub fn worded(self, worded: usize) -> Self {
        Self { worded, ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl Page {
    pub fn new(synthetic: bool) -> Self {
        Self { synthetic, ..Self::default() }
    }

    /// Left out if `fill` adds nothing, as are parts and folds.
    pub fn section(&mut self, title: &str, fill: impl FnOnce(&mut Self)) {
        let blocks = self.gather(fill);
        if !blocks.is_empty() {
            let id = title.to_lowercase().replace(' ', "-");
            self.sections.push(context! {id, title, blocks});
        }
    }

    /// Under a heading if it is `open`, and otherwise folded away.
    pub fn part(&mut self, title: &str, open: bool, fill: impl FnOnce(&mut Self)) {
        let blocks = self.gather(fill);
        if !blocks.is_empty() {
            self.blocks.push(context! {kind => if open { "part" } else { "fold" }, title, blocks});
        }
    }

    fn gather(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Value> {
        let outer = std::mem::take(&mut self.blocks);
        fill(self);
        std::mem::replace(&mut self.blocks, outer)
    }

    pub fn text(&mut self, text: &str) {
        self.paragraph("plain", text);
    }

    pub fn aside(&mut self, text: &str) {
        self.paragraph("aside", text);
    }

    pub fn warning(&mut self, text: &str) {
        self.paragraph("warning", text);
    }

    fn paragraph(&mut self, class: &str, text: &str) {
        if !text.is_empty() {
            self.blocks.push(context! {kind => "text", class, text => text.trim()});
        }
    }

    pub fn finding(&mut self, title: &str, text: &str) {
        self.blocks.push(context! {kind => "finding", title, text});
    }

    /// The title and subject stand inside the drawing, so that its file explains itself.
    pub fn figure(&mut self, title: &str, subject: &str, caption: &str, drawing: Option<Canvas>) {
        let Some(drawing) = drawing else { return };
        let (wide, svg) = (drawing.is_wide(), drawing.finish(title, subject, self.synthetic));
        let file = self.unused_stem(&format!("{title} {subject}")) + ".svg";
        let (number, markup) = (self.figures.len() + 1, Value::from_safe_string(svg.clone()));
        self.blocks
            .push(context! {kind => "figure", number, caption, wide, svg => markup, file => &file});
        self.figures.push((file, svg));
    }

    /// The first words of `text`, with a number if another figure has them.
    fn unused_stem(&mut self, text: &str) -> String {
        let text = text.to_lowercase();
        let words =
            text.split(|mark: char| !mark.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let name: String = Vec::from_iter(words).join("-").chars().take(LONGEST_NAME).collect();
        let name = name.trim_end_matches('-');
        let mut stems = (1..).map(|count| match count {
            1 => file_stem(name),
            _ => file_stem(&format!("{name}-{count}")),
        });
        stems.find(|stem| self.stems.insert(stem.clone())).unwrap_or_default()
    }

    pub fn table(&mut self, caption: &str, Grid { head, mut rows, worded }: Grid) {
        if rows.is_empty() {
            return;
        }
        let caption =
            format!("{caption}{}", super::wording::cut(MOST_ROWS, rows.len(), "the first rows"));
        rows.truncate(MOST_ROWS);
        self.tables += 1;
        let rows = Value::from_iter(rows.into_iter().map(Value::from_iter));
        self.blocks
            .push(context! {kind => "table", number => self.tables, caption, head, rows, worded});
    }

    pub fn picture(&mut self, png: &[u8], caption: &str) {
        let data = Value::from_safe_string(BASE64_STANDARD.encode(png));
        self.blocks.push(context! {kind => "picture", data, caption});
    }

    /// Blocks outside any section stand in the head of the page.
    pub(super) fn finish(self, facts: &Facts, summary: &str) -> Report {
        let mut environment = Environment::new();
        environment.add_filter("spans", spans);
        let page = context! {
            name => facts.name, summary, style => Value::from_safe_string(STYLE.into()),
            notices => self.blocks, sections => self.sections,
        };
        let html = environment.render_named_str("page.html", TEMPLATE, page);
        Report { html: html.expect("the template suits every block"), figures: self.figures }
    }
}

/// Plain text and literals in turn. Backticks that do not pair up stay as they are.
fn spans(text: &str) -> Vec<String> {
    let spans = Vec::from_iter(text.split('`').map(str::to_owned));
    if spans.len() % 2 == 1 { spans } else { vec![text.to_owned()] }
}
