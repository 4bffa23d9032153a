//! Parts of a document that are kept as written, to be filled in and read later.

use std::fmt;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};

use super::tree::{Node, Value};
use super::{Fault, Located};

impl Node {
    pub fn of_text(text: &str) -> Result<Self, Fault> {
        super::tree::parse(text)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        T::deserialize(self).map_err(|fault| fault.within(self.place))
    }

    /// A copy in which each `$name` is what `fill` gives for `name`, and `$$name` is `$name`. A list
    /// that fills an item of a list is spliced into it. An item or a key filled with nothing is dropped.
    pub fn filled(
        &self,
        fill: &mut dyn FnMut(Located<&str>) -> Result<Self, Fault>,
    ) -> Result<Self, Fault> {
        let value = match (&self.value, self.variable()) {
            (_, Some(name)) => return fill(Located { value: name, place: self.place }),
            (Value::Scalar(text), _) => {
                Value::Scalar(text.strip_prefix('$').unwrap_or(text).into())
            }
            (Value::Empty, _) => Value::Empty,
            (Value::List(items), _) => {
                let mut filled = Vec::new();
                for item in items {
                    match (item.filled(fill)?, item.variable()) {
                        (Self { value: Value::List(items), .. }, Some(_)) => filled.extend(items),
                        (Self { value: Value::Empty, .. }, Some(_)) => {}
                        (item, _) => filled.push(item),
                    }
                }
                Value::List(filled)
            }
            (Value::Map(entries), _) => {
                let mut filled = Vec::new();
                for (key, written) in entries {
                    match (written.filled(fill)?, written.variable()) {
                        (Self { value: Value::Empty, .. }, Some(_)) => {}
                        (value, _) => filled.push((key.filled(fill)?, value)),
                    }
                }
                Value::Map(filled)
            }
        };
        Ok(Self { value, place: self.place })
    }

    fn variable(&self) -> Option<&str> {
        let Value::Scalar(text) = &self.value else { return None };
        text.strip_prefix('$').filter(|name| !name.starts_with('$'))
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Located::deserialize(deserializer).map(|Located { value, place }| Self { value, place })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AsWritten)
    }
}

struct AsWritten;

impl<'de> Visitor<'de> for AsWritten {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Empty)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Scalar(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Map)
    }
}
