//! The models of a study, each with its recipe, split and tests.

use indexmap::IndexMap;

use super::facts::{Facts, Node};
use super::rows::Rows;
use super::wording::{self, capital, settings};
use crate::stats::Metric;

pub struct Model<'a> {
    pub name: String,
    pub node: Node<'a>,
    pub recipe: Node<'a>,
    pub split: Node<'a>,
    pub tests: Vec<Node<'a>>,
    /// The `compare` stages that read it or its tests.
    pub comparisons: Vec<Node<'a>>,
    pub is_baseline: bool,
    /// The first of its metrics: the AUC, the RMSE of a number, or the C-index of a time.
    pub metric: String,
    /// That metric in cross-validation, signed so that less is better.
    loss: f64,
}

/// The best of each split in cross-validation, then the second of each, and so on. Baselines come
/// last. Held-out figures have no say, so that they do not pick what is shown of them.
pub fn ranked<'a>(facts: &'a Facts) -> Vec<Model<'a>> {
    let mut by_split = IndexMap::<_, Vec<_>>::new();
    for model in facts.ran("cross-validate").into_iter().filter_map(Model::of) {
        by_split.entry(model.split.place).or_default().push(model);
    }
    let mut all = Vec::new();
    for mut models in by_split.into_values() {
        models.sort_by(|a, b| a.is_baseline.cmp(&b.is_baseline).then(a.loss.total_cmp(&b.loss)));
        all.extend(models.into_iter().enumerate());
    }
    all.sort_by_key(|(rank, model)| (model.is_baseline, *rank));
    all.into_iter().map(|(_, model)| model).collect()
}

pub fn higher_is_better(metric: &str) -> bool {
    Metric::named(metric).is_none_or(|metric| metric.higher_is_better)
}

/// A value of a metric, signed so that less is better. A missing one is the worst.
pub fn loss(metric: &str, value: f64) -> f64 {
    (if higher_is_better(metric) { -value } else { value }).min(f64::INFINITY)
}

impl<'a> Model<'a> {
    fn of(node: Node<'a>) -> Option<Self> {
        let (recipe, first) = (node.input("select")?, node.rows("metrics").first()?);
        let tests = Vec::from_iter(node.readers().filter(|it| it.stage.verb == "test"));
        let own = || tests.iter().chain([&node]);
        let comparisons = Vec::from_iter(
            own().flat_map(|it| it.readers()).filter(|it| it.stage.verb == "compare"),
        );
        let mut baselines = comparisons.iter().flat_map(|it| it.list("baseline"));
        let metric = first.text("metric").into_owned();
        Some(Self {
            name: node.title(),
            split: recipe.input("split")?,
            is_baseline: baselines.any(|name| own().any(|it| name == it.stage.name)),
            loss: loss(&metric, first.number("value")),
            node,
            recipe,
            tests,
            comparisons,
            metric,
        })
    }

    /// A table of the model and of its tests, by partition: `cv`, the held-out ones, and `train`.
    pub fn partitions(&self, table: &str) -> Vec<(String, Rows<'a>)> {
        let mut all = IndexMap::new();
        for node in [&self.node].into_iter().chain(&self.tests) {
            for (partition, rows) in node.rows(table).by("partition") {
                all.entry(partition.into_owned()).or_insert(rows);
            }
        }
        all.sort_by_key(|partition, _| partition == "train");
        all.into_iter().collect()
    }

    pub fn is_survival(&self) -> bool {
        is_survival(self.split)
    }

    /// None, if the outcome is a number or a time.
    pub fn classes(&self) -> Vec<String> {
        classes(self.split)
    }

    /// The subject of a figure.
    pub fn on(&self, partition: &str) -> String {
        format!("{} · {}", capital(&wording::partition(partition)), self.name)
    }
}

pub fn is_survival(split: Node) -> bool {
    !split.word("event").is_empty()
}

pub fn is_scaling(step: &str) -> bool {
    matches!(step, "standardize" | "range_scale")
}

/// Whether a step of the recipe left fewer features than it was given.
pub fn drops_features(recipe: Node) -> bool {
    recipe.rows("steps").iter().any(|step| step.number("after") < step.number("before"))
}

/// Whether a metric runs from 0 to 1, with chance at 0.5.
pub fn is_ranking(metric: &str) -> bool {
    metric.starts_with("auc") || metric == "c_index"
}

/// Of two, the second is the positive one.
pub fn classes(split: Node) -> Vec<String> {
    split.list("classes").iter().map(settings).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_value_never_leads() {
        assert!(loss("auc", 0.9) < loss("auc", 0.1) && loss("auc", 0.1) < loss("auc", f64::NAN));
        assert!(
            loss("rmse", 1.0) < loss("rmse", 9.0) && loss("rmse", 9.0) < loss("rmse", f64::NAN)
        );
    }
}
