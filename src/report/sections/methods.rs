//! The methods in words, from the stages that ran, and the graph of all stages.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::MOST_DETAILED;
use crate::report::draw::graph::{self, Step};
use crate::report::facts::{Facts, Node};
use crate::report::page::Page;
use crate::report::sentences;
use crate::report::wording::series;
use crate::spelling::counted;

const PARAGRAPHS: [&[&str]; 3] = [
    &["segment", "sectorize", "prepare", "filter", "extract", "table", "replicate"],
    &["split", "select", "cross-validate"],
    &["test", "compare"],
];
const MOST_STAGES: usize = 80;

pub fn write(page: &mut Page, facts: &Facts) {
    let cohort =
        counted(facts.cases, if facts.synthetic { "synthetic chest phantom" } else { "case" });
    let mut opening = format!(
        "The cohort had {cohort}. Analyses used pleura {} (random seed {}). ",
        env!("CARGO_PKG_VERSION"),
        facts.seed
    );
    for verbs in PARAGRAPHS {
        let text = Vec::from_iter(verbs.iter().flat_map(|verb| of_verb(facts, verb))).join(" ");
        page.text(&(std::mem::take(&mut opening) + &text));
    }
    page.aside("Written from the stages that have results, with their defaults filled in. Add what the run cannot know: patients, scanners, ethics and the reference standard.");
    stage_graph(page, facts);
}

fn stage_graph(page: &mut Page, facts: &Facts) {
    let steps = facts.stages.iter().map(|stage| {
        let inputs = stage.variants.iter().flat_map(|it| &it.inputs).map(|place| place.0);
        let count = match stage.variants.len() {
            1 => String::new(),
            count => format!(" × {count}"),
        };
        Step {
            name: stage.name.to_owned(),
            detail: format!(
                "{}{count}{}",
                stage.verb,
                if stage.is_whole { "" } else { ", incomplete" }
            ),
            is_whole: stage.is_whole,
            inputs: BTreeSet::from_iter(inputs).into_iter().collect(),
        }
    });
    match facts.stages.len() {
        ..=MOST_STAGES => {
            let caption = "Each arrow leads to a stage that reads another. × gives the number of ways in which a stage differs between designs.";
            page.figure("Stages of the study", "", caption, graph::draw(&Vec::from_iter(steps)));
        }
        _ => page.aside("The study has too many stages to draw. Provenance lists them."),
    }
}

/// A sentence that holds for every stage of the verb stands once. Any other names where it holds.
fn of_verb(facts: &Facts, verb: &str) -> Vec<String> {
    let nodes = facts.ran(verb);
    let mut topics = BTreeMap::<usize, IndexMap<String, Vec<Node>>>::new();
    for &node in &nodes {
        for (topic, sentence) in sentences::of(facts, node).into_iter().enumerate() {
            if !sentence.is_empty() {
                topics.entry(topic).or_default().entry(sentence).or_default().push(node);
            }
        }
    }
    let names_itself =
        |node: &Node| node.word("structure") == node.stage.name && node.stage.variants.len() == 1;
    let mut text = Vec::new();
    for said in topics.values() {
        for (sentence, holders) in said.iter().take(MOST_DETAILED) {
            text.push(match holders.len() == nodes.len() || holders.iter().all(names_itself) {
                true => format!("{sentence}."),
                false => format!("{sentence} ({}).", names(holders)),
            });
        }
        if said.len() > MOST_DETAILED {
            text.push(format!("Provenance has {} more such settings.", said.len() - MOST_DETAILED));
        }
    }
    text
}

/// Each stage once, with its designs unless all are meant.
fn names(nodes: &[Node]) -> String {
    series(nodes.chunk_by(|a, b| a.place.0 == b.place.0).map(|same| match same {
        _ if same.len() == same[0].stage.variants.len() => format!("`{}`", same[0].stage.name),
        [one] => format!("`{}`", one.title()),
        _ => format!("`{}` [{}]", same[0].stage.name, shared_axes(same)),
    }))
}

/// The values of axes that single out these variants, or else their number.
fn shared_axes(nodes: &[Node]) -> String {
    let has = |designs: &[&str], value: &str| {
        designs.iter().all(|label| label.split(", ").any(|it| it == value))
    };
    let first = nodes[0].variant.designs[0].split(", ");
    let shared = Vec::from_iter(
        first.filter(|value| nodes.iter().all(|node| has(&node.variant.designs, value))),
    );
    let matching = nodes[0]
        .stage
        .variants
        .iter()
        .filter(|it| shared.iter().all(|value| has(&it.designs, value)));
    match matching.count() == nodes.len() {
        true => shared.join(", "),
        false if nodes.len() <= 6 => {
            Vec::from_iter(nodes.iter().map(|node| node.designs())).join("; ")
        }
        false => counted(nodes.len(), "design"),
    }
}
