//! Reads typed values out of the tree, so that each fault lands on the node that caused it.

use std::str::FromStr;

use serde::de::value::SeqDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::tree::{Node, Value};
use super::{Fault, located};

impl Node {
    fn scalar(&self, wanted: &str) -> Result<&str, Fault> {
        match &self.value {
            Value::Scalar(text) => Ok(text.trim()),
            _ => Err(self.mismatch(wanted)),
        }
    }

    fn parsed<T: FromStr>(&self, wanted: &str) -> Result<T, Fault> {
        self.scalar(wanted)?.parse().map_err(|_| self.mismatch(wanted))
    }

    fn mismatch(&self, wanted: &str) -> Fault {
        let found = match &self.value {
            Value::Empty => "nothing".to_owned(),
            Value::Scalar(text) => format!("`{text}`"),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "keys with values".to_owned(),
        };
        self.place.fault(format!("expected {wanted}, found {found}"))
    }

    /// Range checks run after the value is read, so their faults are placed here.
    fn give<'de, S: DeserializeSeed<'de>>(&self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self).map_err(|fault| fault.within(self.place))
    }
}

macro_rules! numbers {
    ($($($method:ident)* => $visit:ident, $wanted:literal;)*) => {
        $($(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.parsed($wanted)?)
        })*)*
    };
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Fault;

    serde::forward_to_deserialize_any! {
        i128 u128 bytes byte_buf unit unit_struct tuple_struct ignored_any char
    }

    numbers! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
            => visit_u64, "a whole number of 0 or more";
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
            => visit_i64, "a whole number";
        deserialize_f32 deserialize_f64 => visit_f64, "a number, such as 2.5";
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.value {
            Value::Empty => visitor.visit_unit(),
            Value::Scalar(_) => self.deserialize_str(visitor),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        const WANTED: &str = "`true` or `false`";
        match self.scalar(WANTED)?.to_lowercase().as_str() {
            "true" | "yes" => visitor.visit_bool(true),
            "false" | "no" => visitor.visit_bool(false),
            _ => Err(self.mismatch(WANTED)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_str(self.scalar("a name")?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Value::Empty => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if name != located::MARKER {
            return visitor.visit_newtype_struct(self);
        }
        let ends = SeqDeserializer::new([self.place.start, self.place.end].into_iter());
        visitor.visit_seq(PlaceThenValue { ends, node: self })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let items = match &self.value {
            Value::Empty => &[],
            Value::List(items) => items.as_slice(),
            _ => std::slice::from_ref(self),
        };
        visitor.visit_seq(Items(items.iter()))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        match &self.value {
            Value::List(items) if items.len() == len => self.deserialize_seq(visitor),
            _ => Err(self.place.fault(format!("expected a list of {len} values"))),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.value {
            Value::Empty => visitor.visit_map(Pairs(&[])),
            Value::Map(entries) => visitor.visit_map(Pairs(entries)),
            _ => Err(self.mismatch("keys with values, such as `{key: value}`")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let defaults = Node { value: Value::Empty, place: self.place };
        let (name, parameters) = match &self.value {
            Value::Map(entries) => match entries.as_slice() {
                [(name, parameters)] => (name, parameters),
                [(first, _), (second, _), ..] => {
                    let (first, extra) = (first.scalar("a name")?, second.scalar("a name")?);
                    let fault =
                        second.place.fault(format!("`{extra}` cannot stand beside `{first}`"));
                    return Err(fault.hint(format!(
                        "if it is a parameter of `{first}`, indent it below `{first}`"
                    )));
                }
                [] => return Err(self.place.fault("expected a name")),
            },
            _ => (self, &defaults),
        };
        visitor.visit_enum(Choice { name, parameters, known })
    }
}

struct Items<'a>(std::slice::Iter<'a, Node>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.0.next().map(|item| item.give(seed)).transpose()
    }
}

struct PlaceThenValue<'a> {
    ends: SeqDeserializer<std::array::IntoIter<usize, 2>, Fault>,
    node: &'a Node,
}

impl<'de> SeqAccess<'de> for PlaceThenValue<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        match SeqAccess::size_hint(&self.ends) {
            Some(0) => self.node.give(seed).map(Some),
            _ => self.ends.next_element_seed(seed),
        }
    }
}

/// The entries that are still to be read.
struct Pairs<'a>(&'a [(Node, Node)]);

impl<'de> MapAccess<'de> for Pairs<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.0.first().map(|(key, _)| key.give(seed)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let (key, value) = self.0.split_off_first().expect("serde reads a key before its value");
        // An empty value has no place of its own.
        match value.value {
            Value::Empty => Node { value: Value::Empty, place: key.place }.give(seed),
            _ => value.give(seed),
        }
    }
}

struct Choice<'a> {
    name: &'a Node,
    parameters: &'a Node,
    known: &'static [&'static str],
}

impl<'de> EnumAccess<'de> for Choice<'_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        let typed = self.name.scalar("a name")?;
        let known = self.known.iter().find(|name| name.eq_ignore_ascii_case(typed));
        let chosen = seed.deserialize(known.unwrap_or(&typed).into_deserializer());
        Ok((chosen.map_err(|fault: Fault| fault.within(self.name.place))?, self))
    }
}

impl<'de> VariantAccess<'de> for Choice<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        match &self.parameters.value {
            Value::Empty => Ok(()),
            Value::Map(entries) if entries.is_empty() => Ok(()),
            _ => Err(self.name.place.fault("this choice takes no parameters")),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self.parameters).map_err(|fault| fault.within(self.name.place))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.parameters.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.parameters.deserialize_map(visitor).map_err(|fault| fault.within(self.name.place))
    }
}
