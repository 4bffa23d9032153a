//! The models that a grid of settings stands for.

use indexmap::IndexMap;
use serde_json::Value;

use crate::learn::Model;

const MOST_SETTINGS: usize = 1000;

pub type Grid = IndexMap<String, Vec<f64>>;

/// Each combination, as text and as a model. The last parameter changes fastest.
pub fn settings(model: &Model, grid: &Grid) -> Result<(Vec<String>, Vec<Model>), String> {
    let name = model.name();
    let written = serde_json::to_value(model).expect("parameters are plain data");
    let known: Vec<&String> =
        written[name].as_object().into_iter().flatten().map(|it| it.0).collect();
    let mut count = 1_usize;
    for (parameter, values) in grid {
        if !known.contains(&parameter) {
            let known: Vec<String> = known.iter().map(|it| format!("`{it}`")).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(format!("`{name}` has no parameter `{parameter}`: it has {known}"));
        }
        if values.is_empty() {
            return Err(format!("the grid has no value for `{parameter}`: list at least one"));
        }
        for &value in values {
            let mut trial = written.clone();
            trial[name][parameter] = number(value).ok_or_else(|| {
                format!("`{parameter}` cannot be `{value}`: give a finite number")
            })?;
            serde_json::from_value::<Model>(trial).map_err(|cause| {
                format!("`{parameter}` of `{name}` cannot be `{value}`: {cause}")
            })?;
        }
        count = count.saturating_mul(values.len());
    }
    if count > MOST_SETTINGS {
        return Err(format!(
            "the grid has {count} combinations, and the limit is {MOST_SETTINGS}: list fewer values"
        ));
    }
    let combination = |index: usize| {
        let (mut trial, mut texts, mut stride) = (written.clone(), Vec::new(), count);
        for (parameter, values) in grid {
            stride /= values.len();
            let value = values[index / stride % values.len()];
            trial[name][parameter] = number(value).unwrap_or_default();
            texts.push(format!("{parameter}: {value}"));
        }
        Ok((texts.join(", "), serde_json::from_value(trial).map_err(|cause| cause.to_string())?))
    };
    (0..count).map(combination).collect()
}

/// Whole numbers are written as such, since a count takes no other.
fn number(value: f64) -> Option<Value> {
    let whole = value as i64;
    value.is_finite().then(|| if whole as f64 == value { whole.into() } else { value.into() })
}
