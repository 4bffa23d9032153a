//! YAML files as typed values, with faults that point at their line.

mod entries;
mod fault;
mod flow;
mod located;
mod template;
mod tree;
mod typed;

use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;

pub use entries::Entries;
pub use fault::{Fault, Place};
pub use located::Located;
pub use tree::{Node, Value};

/// The text of a YAML file.
pub struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, String> {
        // Text pasted from a web page has no-break spaces, which look the same but are no indent.
        Ok(Self { path: path.to_owned(), text: crate::text::read(path)?.replace('\u{a0}', " ") })
    }

    /// Of text that was not read from `path`, but stands for that file.
    pub fn of_text(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Beyond serde's usual rules, one value may stand for a list of one, and the bare name of a
    /// choice for that choice with its default parameters.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        let root = tree::parse(&self.text)?;
        if matches!(root.value, tree::Value::Empty) {
            return Err(Fault::new("the file is empty"));
        }
        T::deserialize(&root)
    }

    /// The message of a fault, with the line that it points at.
    pub fn explain(&self, fault: &Fault) -> String {
        let path = self.path.display().to_string();
        let title = Level::ERROR.no_name().primary_title(&fault.message);
        let mut report = match fault.place {
            Some(Place { start, end }) => {
                let start = self.text.floor_char_boundary(start);
                let first_line = self.text[start..].lines().next().unwrap_or_default();
                let end = self.text.ceil_char_boundary(end).clamp(start, start + first_line.len());
                let mark = AnnotationKind::Primary.span(start..end);
                title.element(Snippet::source(&self.text).path(&path).annotation(mark))
            }
            None => Group::with_title(title).element(annotate_snippets::Origin::path(&path)),
        };
        if let Some(hint) = &fault.hint {
            report = report.element(Level::HELP.with_name("hint").message(hint));
        }
        Renderer::plain().render(&[report])
    }
}
