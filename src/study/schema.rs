//! What a study file may hold, from the parameters' own declarations: for editors, and for readers.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::load::Spec;

fn declared() -> Value {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<Spec>().to_value()
}

/// A JSON Schema that also allows the short forms which the parser takes.
pub fn schema() -> Value {
    let mut schema = declared();
    schema["title"] = "A pleura study".into();
    let definitions = schema["definitions"].as_object_mut().into_iter().flat_map(Map::values_mut);
    definitions.for_each(loosen);
    schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut).for_each(loosen);
    schema
}

/// Lets one value stand for a list, a bare name for a choice, and `$axis` or nothing for anything.
fn loosen(schema: &mut Value) {
    let Some(keys) = schema.as_object_mut() else { return };
    if let Some(choices) = keys.shift_remove("oneOf") {
        keys.insert("anyOf".into(), choices);
    }
    for (key, value) in keys.iter_mut() {
        match (key.as_str(), value) {
            ("properties", Value::Object(inner)) => inner.values_mut().for_each(loosen),
            ("anyOf" | "allOf", Value::Array(inner)) => inner.iter_mut().for_each(loosen),
            ("items" | "additionalProperties", inner) => loosen(inner),
            _ => {}
        }
    }
    let mut forms = vec![json!({"type": "string", "pattern": "^\\$"}), json!({"type": "null"})];
    forms.extend(keys.get("items").filter(|item| item.is_object()).cloned());
    if let Some(name) = choice_name(keys) {
        forms.push(
            json!({"const": name, "description": keys.get("description").unwrap_or(&json!(""))}),
        );
    }
    // A name may look like a number, as a site `1` does.
    if kinds(keys).contains(&"string") && !keys.contains_key("enum") && !keys.contains_key("const")
    {
        forms.push(json!({"type": ["number", "boolean"]}));
    }
    let description = keys.get("description").cloned();
    forms.insert(0, schema.take());
    *schema = json!({"anyOf": forms});
    description.into_iter().for_each(|description| schema["description"] = description);
}

/// Of a choice that is written `{name: parameters}`.
fn choice_name(keys: &Map<String, Value>) -> Option<&String> {
    let properties = keys.get("properties")?.as_object().filter(|it| it.len() == 1)?;
    keys.contains_key("required").then(|| properties.keys().next())?
}

fn kinds(keys: &Map<String, Value>) -> Vec<&str> {
    match keys.get("type") {
        Some(Value::Array(kinds)) => {
            kinds.iter().filter_map(Value::as_str).filter(|&it| it != "null").collect()
        }
        kind => kind.and_then(Value::as_str).into_iter().collect(),
    }
}

/// Every key and choice, as a Markdown page.
pub fn reference() -> String {
    let root = declared();
    let mut page = "# Reference of the study file\n\n`pleura reference` prints this page from the declarations of the parameters. \
        One value may stand for a list, and a\nbare name for a choice with its defaults.\n"
        .to_owned();
    let definitions = root["definitions"].as_object().cloned().unwrap_or_default();
    let describer = Describer { definitions: &definitions };
    for (name, schema) in [(&"Study".to_owned(), &root)].into_iter().chain(&definitions) {
        page += &describer.section(name, schema).unwrap_or_default();
    }
    page
}

struct Describer<'a> {
    definitions: &'a Map<String, Value>,
}

impl Describer<'_> {
    /// Plain values need none.
    fn section(&self, name: &str, schema: &Value) -> Option<String> {
        let mut rows = String::new();
        let heading = if let Some(properties) = schema["properties"].as_object() {
            for (key, property) in properties {
                let is_required =
                    schema["required"].as_array().is_some_and(|it| it.contains(&json!(key)));
                let default = match &property["default"] {
                    _ if is_required => "required".to_owned(),
                    Value::Null => String::new(),
                    default => format!("`{default}`"),
                };
                rows += &format!(
                    "| `{key}` | {} | {default} | {} |\n",
                    self.form(property),
                    text(property)
                );
            }
            "| Key | Value | Default | Meaning |\n|---|---|---|---|"
        } else {
            for choice in schema["oneOf"].as_array()? {
                rows += &match choice.as_object().and_then(choice_name) {
                    Some(name) => format!(
                        "| `{name}` | {} | {} |\n",
                        self.form(&choice["properties"][name]),
                        text(choice)
                    ),
                    None => format!("| {} | | {} |\n", self.form(choice), text(choice)),
                };
            }
            "| Choice | Parameters | Meaning |\n|---|---|---|"
        };
        let about = Some(text(schema))
            .filter(|it| !it.is_empty())
            .map(|it| it + "\n\n")
            .unwrap_or_default();
        Some(format!("\n## {name}\n\n{about}{heading}\n{rows}"))
    }

    fn form(&self, schema: &Value) -> String {
        let Some(keys) = schema.as_object() else { return "anything".into() };
        let joined = |forms: Vec<String>| {
            Vec::from_iter(forms.into_iter().filter(|it| !it.is_empty())).join(" or ")
        };
        if let Some(name) = schema["$ref"].as_str().and_then(|it| it.rsplit('/').next()) {
            let target = &self.definitions[name];
            let has_section = target["properties"].is_object() || target["oneOf"].is_array();
            return if has_section {
                format!("[{name}](#{})", name.to_lowercase())
            } else {
                self.form(target)
            };
        }
        if let Some(forms) = schema["anyOf"].as_array().or(schema["allOf"].as_array()) {
            return joined(forms.iter().map(|form| self.form(form)).collect());
        }
        if let Some(names) =
            schema["enum"].as_array().cloned().or(keys.get("const").map(|it| vec![it.clone()]))
        {
            return joined(
                names.iter().filter_map(Value::as_str).map(|name| format!("`{name}`")).collect(),
            );
        }
        let of_kind = |kind| match kind {
            "array" => format!("list of {}", self.form(&schema["items"])),
            "object" if schema["additionalProperties"] == false => String::new(),
            "object" => format!("names with {}", self.form(&schema["additionalProperties"])),
            "integer" => "whole number".into(),
            "boolean" => "`true` or `false`".into(),
            "string" => "text".into(),
            "null" => String::new(),
            other => String::from(other),
        };
        joined(kinds(keys).into_iter().map(of_kind).collect())
    }
}

fn text(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|")
}
