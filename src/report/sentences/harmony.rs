//! Replicates, the `icc` step and ComBat, in words.

use serde_json::Value;

use crate::cohort::{IMAGE, key};
use crate::report::facts::Node;
use crate::report::wording::{chosen, literals, series, settings, when};
use crate::spelling::counted;

/// Of a `replicate` stage.
pub fn replicates(node: Node) -> String {
    let cases = counted(node.rows("replicates").by("id").len(), "case");
    let limit = |key| node.parameter("perturb")[key].as_f64().filter(|&limit| limit > 0.0);
    let changes = [
        limit("noise").map(|it| format!("Gaussian noise (standard deviation {it})")),
        limit("shift").map(|it| format!("shifts of up to {it} voxels")),
        limit("rotate").map(|it| format!("rotations of up to {it}° within the slices")),
        limit("grow").map(|it| format!("growth or shrinkage of the regions by up to {it} mm")),
    ];
    let columns = literals(replaced(node).map(|(_, new)| new));
    let how = match node.list("files").len() {
        _ if !columns.is_empty() => format!("from the scans or masks of {columns}"),
        0 => format!(
            "in {} with {}",
            counted(
                node.parameter("times").as_u64().unwrap_or_default() as usize,
                "random perturbation"
            ),
            series(changes.into_iter().flatten())
        ),
        files => format!("elsewhere, and supplied in {}", counted(files, "table")),
    };
    format!("The features of {cases} were measured again {how}")
}

/// Each column that a repeat replaces, and the column that takes its place.
fn replaced(node: Node<'_>) -> impl Iterator<Item = (String, String)> {
    let pairs = node.list("columns").iter().filter_map(Value::as_object).flatten();
    pairs.map(|(old, new)| (key(old), settings(new))).filter(|(old, new)| *old != key(new))
}

/// Whether a `replicate` stage varies the regions on one scan.
pub fn redraws_regions(node: Node) -> bool {
    node.parameter("perturb")["grow"].as_f64().is_some_and(|limit| limit > 0.0)
        || replaced(node).next().is_some() && !rescans(node)
}

pub fn rescans(node: Node) -> bool {
    replaced(node).any(|(old, _)| old == IMAGE)
}

fn steps<'a>(select: Node<'a>, name: &str) -> impl Iterator<Item = &'a Value> {
    select.list("steps").iter().map(chosen).filter(move |it| it.0 == name).map(|it| it.1)
}

/// The `replicate` stages that the `icc` steps of a selection read.
pub fn judged(select: Node) -> Vec<Node> {
    let is_read = |set: &Node| {
        steps(select, "icc").any(|step| step["only"].is_null() || step["only"] == set.stage.name)
    };
    select.inputs().filter(|it| it.stage.verb == "replicate").filter(is_read).collect()
}

pub fn stability(select: Node) -> String {
    let sets = literals(judged(select).iter().map(|set| set.stage.name));
    when(
        !sets.is_empty(),
        format!(
            "Intraclass correlations (Shrout and Fleiss) between the original and the replicates of {sets} were computed in training cases alone, anew in each fold"
        ),
    )
}

pub fn combat(select: Node) -> String {
    let sentence = |step: &Value| {
        let covariates = ["covariates", "categorical"].map(|key| step[key].as_array());
        let covariates = covariates.into_iter().flatten().flatten();
        let covariates = literals(covariates.map(settings));
        format!(
            "ComBat (parametric empirical Bayes) moved the {} of each batch of `{}` to {}{}{}",
            if step["mean_only"] == true { "location" } else { "location and scale" },
            settings(&step["batch"]),
            step["reference"].as_str().map_or("the pooled training cases".to_owned(), |it| {
                format!("the reference batch `{it}`")
            }),
            when(!covariates.is_empty(), format!(", preserving the effects of {covariates}")),
            match step["unseen"].as_str() {
                Some("estimate") => format!(
                    "; a batch that training lacked was estimated, without shrinkage, from the features of its own scored cases (at least {}) and never from their outcomes, so their scores depend on each other",
                    settings(&step["min_cases"])
                ),
                Some("unchanged") => "; a batch that training lacked was left unchanged".to_owned(),
                _ => String::new(),
            }
        )
    };
    Vec::from_iter(steps(select, "combat").map(sentence)).join(". ")
}
