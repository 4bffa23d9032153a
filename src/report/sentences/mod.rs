//! What each verb did, in words, for the methods and the checklists.

pub mod harmony;
pub mod imaging;
pub mod modelling;

use super::facts::{Facts, Node};
use super::wording::{literals, settings};

/// A position in the list is one topic, and is blank where it does not apply.
pub fn of(facts: &Facts, node: Node) -> Vec<String> {
    match node.stage.verb {
        "segment" => vec![imaging::segment(node)],
        "sectorize" => vec![imaging::sectorize(node)],
        "extract" => imaging::extract(facts, node),
        "replicate" => vec![harmony::replicates(node)],
        "split" => vec![modelling::outcome(node), modelling::partitions(node)],
        "select" => modelling::select(node),
        "cross-validate" => modelling::cross_validate(node),
        "test" => modelling::test(node),
        "compare" => vec![modelling::compare(node)],
        _ => Vec::new(),
    }
}

fn listed(node: Node, key: &str) -> String {
    literals(node.list(key).iter().map(settings))
}

fn is_set(node: Node, key: &str) -> bool {
    !node.list(key).is_empty()
}
