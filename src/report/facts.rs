//! What a report shows, as plain data.

use serde::Serialize;
use serde_json::Value;

use super::rows::Rows;
use crate::table::Table;

/// Its serial form is the report's key, so a table stands there by its hash.
#[derive(Serialize)]
pub struct Facts<'a> {
    pub name: &'a str,
    pub seed: u64,
    pub convention: String,
    pub synthetic: bool,
    pub cases: usize,
    /// Each comes after all that it reads.
    pub stages: Vec<Stage<'a>>,
    /// The stage, the case or a blank, and the cause.
    pub failures: Vec<[String; 3]>,
    /// Each held-out partition, with the number of models scored on it now, and in all runs.
    pub test_use: Vec<(&'a str, usize, usize)>,
}

/// A stage as written.
#[derive(Serialize)]
pub struct Stage<'a> {
    pub name: &'a str,
    pub verb: &'a str,
    pub version: u32,
    pub variants: Vec<Variant<'a>>,
    pub tables: Vec<Hashed<'a>>,
    /// False if it lacks a table or a design.
    pub is_whole: bool,
}

/// A stage in the designs that share its parameters and inputs.
#[derive(Serialize)]
pub struct Variant<'a> {
    pub designs: Vec<&'a str>,
    /// As written, and then as they were settled, with defaults.
    pub parameters: Value,
    pub inputs: Vec<Place>,
    /// Of the final model, if the stage's designs differ in their model.
    pub training_seconds: Option<f64>,
    /// Each case that has a picture, and the picture's hash.
    pub pictures: Vec<(&'a str, String)>,
}

#[derive(Serialize)]
pub struct Hashed<'a> {
    pub name: &'a str,
    pub hash: String,
    #[serde(skip)]
    pub table: &'a Table,
}

/// The position of a stage, and that of one of its variants.
pub type Place = (usize, usize);

/// One variant, from which its tables and inputs can be reached.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    facts: &'a Facts<'a>,
    pub place: Place,
    pub stage: &'a Stage<'a>,
    pub variant: &'a Variant<'a>,
}

impl Facts<'_> {
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let stages = self.stages.iter().enumerate();
        stages.flat_map(move |(at, stage)| {
            (0..stage.variants.len()).map(move |it| self.node((at, it)))
        })
    }

    /// The variants of a verb that have results.
    pub fn ran(&self, verb: &str) -> Vec<Node<'_>> {
        self.nodes().filter(|node| node.stage.verb == verb && node.has_run()).collect()
    }

    /// Whether any stage has rows in a table of this name.
    pub fn has(&self, table: &str) -> bool {
        self.stages.iter().any(|stage| !stage.rows(table).is_empty())
    }

    fn node(&self, place: Place) -> Node<'_> {
        let stage = &self.stages[place.0];
        Node { facts: self, place, stage, variant: &stage.variants[place.1] }
    }
}

impl<'a> Stage<'a> {
    /// Of all designs. There are none if the table is absent.
    pub fn rows(&self, table: &str) -> Rows<'a> {
        Rows::of(self.tables.iter().find(|it| it.name == table).map(|it| it.table))
    }
}

impl<'a> Node<'a> {
    pub fn rows(self, table: &str) -> Rows<'a> {
        let rows = self.stage.rows(table);
        let is_stacked = self.stage.variants.len() > 1;
        match rows.columns().next() {
            Some((first @ ("design" | "study design"), _))
                if is_stacked || self.variant.designs.len() > 1 && self.is_modelling() =>
            {
                rows.with(first, self.variant.designs[0])
            }
            _ => rows,
        }
    }

    fn is_modelling(self) -> bool {
        matches!(self.stage.verb, "select" | "cross-validate" | "test")
    }

    pub fn parameter(self, key: &str) -> &'a Value {
        &self.variant.parameters[key]
    }

    /// Blank, unless the parameter is one word or number.
    pub fn word(self, key: &str) -> &'a str {
        self.parameter(key).as_str().unwrap_or_default()
    }

    /// One value stands for a list of one.
    pub fn list(self, key: &str) -> &'a [Value] {
        match self.parameter(key) {
            Value::Null => &[],
            Value::Array(items) => items,
            one => std::slice::from_ref(one),
        }
    }

    pub fn inputs(self) -> impl Iterator<Item = Self> {
        self.variant.inputs.iter().map(move |&place| self.facts.node(place))
    }

    pub fn input(self, verb: &str) -> Option<Self> {
        self.inputs().find(|input| input.stage.verb == verb)
    }

    pub fn readers(self) -> impl Iterator<Item = Self> {
        self.facts.nodes().filter(move |node| node.variant.inputs.contains(&self.place))
    }

    /// All that it reads, directly or not.
    pub fn ancestors(self) -> Vec<Self> {
        let (mut found, mut next) = (indexmap::IndexSet::from([self.place]), 0);
        while let Some(&place) = found.get_index(next) {
            found.extend(&self.facts.node(place).variant.inputs);
            next += 1;
        }
        found.into_iter().skip(1).map(|place| self.facts.node(place)).collect()
    }

    /// A stage without tables is a recipe, which runs when a reader does.
    pub fn has_run(self) -> bool {
        match self.stage.verb {
            "prepare" | "filter" => self.readers().any(Self::has_run),
            _ if self.stage.is_whole && self.is_modelling() => true,
            _ => self.stage.tables.iter().any(|it| !self.rows(it.name).is_empty()),
        }
    }

    /// The stage's name, with the design if it has several variants.
    pub fn title(self) -> String {
        match self.stage.variants.len() {
            1 => self.stage.name.to_owned(),
            _ => format!("{} [{}]", self.stage.name, self.designs()),
        }
    }

    pub fn designs(self) -> String {
        match self.variant.designs[..] {
            [first, second] => format!("{first}; {second}"),
            [first, ref others @ ..] if !others.is_empty() => {
                format!("{first} and {} more", others.len())
            }
            _ => self.variant.designs.concat(),
        }
    }
}
