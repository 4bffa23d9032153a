//! What a run can say to the items of a checklist. An answer is blank where it has nothing to say.

use crate::report::facts::{Facts, Node};
use crate::report::models::{Model, is_scaling};
use crate::report::sentences::harmony;
use crate::report::wording::{choice, chosen, literals, series, when};

const MOST_SENTENCES: usize = 3;

pub struct Evidence<'a> {
    pub facts: &'a Facts<'a>,
    pub models: &'a [Model<'a>],
}

impl Evidence<'_> {
    /// The different things that a verb's stages did.
    pub fn each(&self, verb: &str, say: &dyn Fn(Node) -> String) -> String {
        let all = indexmap::IndexSet::<_>::from_iter(
            self.facts.ran(verb).into_iter().map(say).filter(|it| !it.is_empty()),
        );
        let more = (all.len() > MOST_SENTENCES).then(|| "Methods has the rest".to_owned());
        Vec::from_iter(all.into_iter().take(MOST_SENTENCES).chain(more).map(|it| it + "."))
            .join(" ")
    }

    pub fn steps(&self, is_wanted: &dyn Fn(&str) -> bool) -> String {
        let steps = self.facts.ran("select").into_iter().flat_map(|node| node.list("steps"));
        match series(steps.filter(|step| is_wanted(chosen(step).0)).map(choice)) {
            none if none.is_empty() => none,
            steps => format!("Fitted on training cases alone: {steps}."),
        }
    }

    /// The replicates of one kind that an `icc` step has judged.
    pub fn repeated(&self, is_wanted: &dyn Fn(Node) -> bool) -> String {
        self.each("select", &|node| {
            let sets = harmony::judged(node).into_iter().filter(|&set| is_wanted(set));
            let sets = Vec::from_iter(sets.map(harmony::replicates));
            when(!sets.is_empty(), format!("{}. {}", sets.join(". "), harmony::stability(node)))
        })
    }

    pub fn held_out(&self) -> String {
        let partitions =
            self.models.iter().flat_map(|model| model.partitions("metrics")).map(|it| it.0);
        match literals(partitions.filter(|name| name != "cv" && name != "train")) {
            none if none.is_empty() => "No held-out cases were tested.".to_owned(),
            names => format!(
                "Held out and tested: {names}. Whether they are from other institutions is for the authors."
            ),
        }
    }

    pub fn baselines(&self) -> String {
        let baselines = self
            .models
            .iter()
            .filter(|it| it.is_baseline && it.comparisons.iter().any(|it| it.has_run()));
        match literals(baselines.map(|model| model.node.stage.name)) {
            none if none.is_empty() => none,
            names => format!(
                "Compared with the baseline {names}. Whether that answers this item is for the authors."
            ),
        }
    }
}

pub fn is_reducing(step: &str) -> bool {
    !is_scaling(step) && !matches!(step, "impute" | "combat")
}
