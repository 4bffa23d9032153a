//! Splits, selections, models and their tests, in words.

use serde_json::Value;

use super::{harmony, is_set, listed};
use crate::report::facts::Node;
use crate::report::models::{classes, is_survival};
use crate::report::wording::{adjusted, choice, chosen, literals, series, settings, term, when};

/// Of a `split` stage.
pub fn outcome(node: Node) -> String {
    let kind = match &classes(node)[..] {
        [] if is_survival(node) => format!(
            "a time that ended in the event where `{}` was `{}`, and was otherwise censored",
            node.word("event"),
            node.word("positive")
        ),
        [] => "a number".to_owned(),
        [_, positive] => format!("with `{positive}` as the positive one of two classes"),
        classes => format!("with {} classes", classes.len()),
    };
    format!("The outcome was `{}`, {kind}", node.word("outcome"))
}

/// Of a `split` stage.
pub fn partitions(node: Node) -> String {
    let flow = node.rows("flow");
    let sizes = flow.with("step", "partition");
    let sizes = sizes.iter().map(|it| match &*it.text("detail") {
        "train" => format!("{} cases were used for training", it.text("cases")),
        name => format!("{} held out as `{name}`", it.text("cases")),
    });
    let ways = [
        ("column", format!("by `{}`", node.word("column"))),
        ("fraction", "by a stratified random draw of patients".to_owned()),
        ("borrow", "with a random share of held-out patients moved into training".to_owned()),
    ];
    let ways = series(ways.into_iter().filter(|it| is_set(node, it.0)).map(|it| it.1));
    let left_out = flow.with("step", "left out").numbers("cases").iter().sum::<f64>();
    format!(
        "{}{}{}",
        when(left_out > 0.0, format!("After {left_out} were left out, ")),
        series(sizes),
        when(!ways.is_empty(), format!(", divided {ways}"))
    )
}

pub fn select(node: Node) -> Vec<String> {
    let steps = Vec::from_iter(node.list("steps").iter().map(choice)).join(", then ");
    let bases = node.inputs().filter(|it| it.stage.verb == "cross-validate");
    let bases = literals(bases.map(|it| it.stage.name));
    vec![
        when(
            !steps.is_empty(),
            format!("On training cases alone, predictors went through {steps}"),
        ),
        harmony::stability(node),
        harmony::combat(node),
        when(!bases.is_empty(), format!("The cross-fitted scores of {bases} were predictors")),
        when(is_set(node, "signatures"), "Signatures were weighted sums of the selected features"),
    ]
}

pub fn cross_validate(node: Node) -> Vec<String> {
    let predictions = node.rows("predictions");
    let [folds, repeats] = ["fold", "repeat"].map(|column| predictions.by(column).len());
    let scheme = match () {
        _ if is_set(node, "groups") => {
            format!("leaving out each value of `{}` in turn", node.word("groups"))
        }
        _ if is_set(node, "leave_out") => {
            format!("leaving out a random share of {} of the patients", node.word("leave_out"))
        }
        _ => format!(
            "{folds}-fold cross-validation, stratified and with each patient’s cases together"
        ),
    };
    let is_binary = !node.rows("metrics").with("metric", "sensitivity").is_empty();
    let cutoff = match chosen(node.parameter("cutoff")) {
        ("youden", _) => "Youden’s cut-off, found within the training cases of each fit".to_owned(),
        ("", _) => "a score of 0.5".to_owned(),
        (_, at) => format!("a score of {}", settings(at)),
    };
    let is_survival = !node.rows("risk_groups").is_empty();
    let quantile = match chosen(node.parameter("cutoff")) {
        ("", _) => "the median risk".to_owned(),
        (_, share) => format!("the {} quantile of the risks", settings(share)),
    };
    let resamples = node.rows("optimism").by("scheme");
    let resamples = series(
        resamples
            .iter()
            .map(|(scheme, it)| format!("{} {} resamples", it.text("resamples"), term(scheme))),
    );
    let shuffles = node.rows("shuffles").by("shuffle").len();
    vec![
        format!("The model was {}", choice(&untuned_model(node))),
        when(
            is_set(node, "tune"),
            format!(
                "Settings were tuned in inner folds, with {}",
                settings(node.parameter("tune"))
            ),
        ),
        format!(
            "Performance was estimated by {scheme}{}, with all selection and tuning repeated inside each fold",
            when(repeats > 1, format!(", {repeats} times over"))
        ),
        when(is_binary, format!("Cases were called positive from {cutoff}")),
        when(
            is_survival,
            "Discrimination was Harrell’s C-index of the linear predictor, centred on the training cases of each fit",
        ),
        when(
            is_survival,
            format!(
                "Risk groups were cut at {quantile} of the training cases of each fit, and compared by Kaplan-Meier curves and, outside cross-validation, the log-rank test"
            ),
        ),
        when(!resamples.is_empty(), format!("Optimism was estimated from {resamples}")),
        when(
            shuffles > 0,
            format!("The cross-validation was repeated with {shuffles} shuffles of the outcome"),
        ),
        when(
            !node.rows("audit").is_empty(),
            "An audit also selected features before the folds, only to measure the optimism of that practice",
        ),
    ]
}

/// The model without the settings that tuning replaces.
fn untuned_model(node: Node) -> Value {
    let (mut model, grid) = (node.parameter("model").clone(), &node.parameter("tune")["grid"]);
    let parameters = model.as_object_mut().into_iter().flat_map(|it| it.values_mut());
    for settings in parameters.filter_map(Value::as_object_mut) {
        settings.retain(|key, _| grid.get(key).is_none());
    }
    model
}

pub fn test(node: Node) -> Vec<String> {
    let held_out = node.rows("metrics").by("partition").into_iter().filter(|it| it.0 != "train");
    let held_out = literals(held_out.map(|it| it.0));
    let named = |table| {
        series(
            node.rows(table).by("test").iter().filter(|it| !it.0.is_empty()).map(|it| term(&it.0)),
        )
    };
    let (tests, pairs) = (named("tests"), named("pairs"));
    let factors = literals(node.rows("tests").by("by").iter().map(|it| &it.0));
    let pairs = when(
        !pairs.is_empty(),
        format!(", and pairs of groups by {pairs}, {}", adjusted(node.word("pair_correction"))),
    );
    vec![
        when(
            !held_out.is_empty(),
            format!(
                "The final model, fitted on all training cases, was applied unchanged to the held-out cases of {held_out}"
            ),
        ),
        when(
            is_set(node, "subgroups"),
            format!("Subgroups were formed by {}", listed(node, "subgroups")),
        ),
        when(
            !tests.is_empty(),
            format!(
                "Associations with {factors} were tested by {tests}, with two-sided p-values {}{pairs}",
                adjusted(node.word("correction"))
            ),
        ),
    ]
}

pub fn compare(node: Node) -> String {
    let pairs = node.rows("pairs");
    let tests = pairs.by("test").into_iter().filter_map(|(test, _)| match &*test {
        "" => None,
        "corrected_t" => Some("Nadeau and Bengio’s corrected t-test across folds".to_owned()),
        "delong" => Some("DeLong’s paired test on held-out cases".to_owned()),
        "jackknife_z" => Some(
            "a paired z test with the infinitesimal jackknife’s variance on held-out cases"
                .to_owned(),
        ),
        _ => Some("a paired bootstrap of held-out patients".to_owned()),
    });
    let (tests, metrics) = (series(tests), series(pairs.by("metric").iter().map(|it| term(&it.0))));
    when(
        !tests.is_empty(),
        format!(
            "Designs with the same cases and outcome were compared in {metrics} by {tests}, at a level of 0.05 after Holm’s correction for all pairs"
        ),
    )
}
