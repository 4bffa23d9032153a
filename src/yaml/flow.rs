//! A node written out again, on one line or as JSON.

use std::fmt;

use super::tree::{Node, Value};

impl Node {
    /// Two nodes with the same text here mean the same.
    pub fn identity(&self) -> String {
        self.flow(&|text| format!("{text:?}"))
    }

    /// Scalars stay text.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Empty => serde_json::Value::Null,
            Value::Scalar(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.flow(&str::to_owned), value.to_json()))
                .collect(),
        }
    }

    fn flow(&self, scalar: &dyn Fn(&str) -> String) -> String {
        match &self.value {
            Value::Empty => "null".into(),
            Value::Scalar(text) => scalar(text),
            Value::List(items) => {
                format!(
                    "[{}]",
                    Vec::from_iter(items.iter().map(|item| item.flow(scalar))).join(", ")
                )
            }
            Value::Map(entries) => {
                let entry = |(key, value): &(Self, Self)| {
                    format!("{}: {}", key.flow(scalar), value.flow(scalar))
                };
                format!("{{{}}}", Vec::from_iter(entries.iter().map(entry)).join(", "))
            }
        }
    }
}

/// On one line.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.flow(&str::to_owned))
    }
}
