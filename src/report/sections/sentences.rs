//! What each verb did, in words. A position in a list is one topic, and is blank where it does not apply.

use serde_json::Value;

use super::columns::correction;
use super::harmony;
use crate::report::facts::{Facts, Node};
use crate::report::models::{classes, is_survival};
use crate::report::wording::{choice, chosen, series, settings, term};
use crate::spelling::counted;

/// The families that use no grey levels.
const UNBINNED: [&str; 6] = ["shape", "shape2D", "morph", "loc", "stat", "lung"];

pub fn of(facts: &Facts, node: Node) -> Vec<String> {
    match node.stage.verb {
        "segment" => vec![segment(node)],
        "sectorize" => vec![sectorize(node)],
        "extract" => extract(facts, node),
        "replicate" => vec![harmony::replicates(node)],
        "split" => split(node),
        "select" => select(node),
        "cross-validate" => cross_validate(node),
        "test" => test(node),
        "compare" => compare(node),
        _ => Vec::new(),
    }
}

pub fn when(holds: bool, sentence: impl Into<String>) -> String {
    if holds { sentence.into() } else { String::new() }
}

fn literals(node: Node, key: &str) -> String {
    series(node.list(key).iter().map(|it| format!("`{}`", settings(it))))
}

fn is_set(node: Node, key: &str) -> bool {
    !node.list(key).is_empty()
}

pub fn segment(node: Node) -> String {
    let what = match node.word("structure") {
        "" => "Regions".to_owned(),
        structure => format!("The {structure}"),
    };
    let how = match () {
        _ if is_set(node, "column") => {
            format!("taken from the supplied masks of the column `{}`", node.word("column"))
        }
        _ if is_set(node, "model") => "segmented by a supplied neural network".to_owned(),
        _ if is_set(node, "program") => "segmented by another program".to_owned(),
        _ if is_set(node, "threshold") => format!(
            "segmented automatically, with a threshold of {} HU",
            settings(node.parameter("threshold"))
        ),
        _ => "segmented automatically by pleura’s built-in method".to_owned(),
    };
    let corrected = node.rows("quality").with("corrected", "1").len();
    format!(
        "{what} were {how}{}",
        when(
            corrected > 0,
            format!(", and replaced by corrected masks in {}", counted(corrected, "case"))
        )
    )
}

fn sectorize(node: Node) -> String {
    let or = |key, default| Some(node.word(key)).filter(|it| !it.is_empty()).unwrap_or(default);
    let cut = match () {
        _ if is_set(node, "parts") => format!(
            "cut into {} parts of equal {} along the {} axis",
            node.word("parts"),
            or("equal", "height"),
            term(or("axis", "craniocaudal"))
        ),
        _ if is_set(node, "peel") => {
            format!("divided into a peel of {} mm and a core", node.word("peel"))
        }
        _ if is_set(node, "hu") => {
            format!("divided at {} HU", series(node.list("hu").iter().map(settings)))
        }
        _ if is_set(node, "largest_slice") => {
            format!("reduced to its largest {} slice", node.word("largest_slice"))
        }
        _ if is_set(node, "within") => format!("intersected with {}", literals(node, "within")),
        _ if is_set(node, "without") => format!("taken without {}", literals(node, "without")),
        _ => format!("joined with {}", literals(node, "plus")),
    };
    format!("The region `{}` was {cut}", node.word("from"))
}

pub fn preparation(extract: Node) -> String {
    let step = |step: &Value| {
        let (name, it) = chosen(step);
        match name {
            "orient" => format!("reoriented to {}", settings(it)),
            "air_for_padding" => "given air for padding values".to_owned(),
            "fuse" => format!(
                "fused into slices of {} mm{}",
                settings(&it["thickness"]),
                when(it["largest_slice"] == true, ", of which each region’s largest was measured")
            ),
            "resample" => {
                let spacing = it["spacing"].as_array().into_iter().flatten();
                let spacing =
                    Vec::from_iter(spacing.filter(|it| it.as_f64() != Some(0.0)).map(settings));
                let rounded = match it["rounding"].as_str() {
                    Some("toward_zero") => " and stored in the file’s own type",
                    Some(_) => " and rounded",
                    None => "",
                };
                format!(
                    "resampled to {} mm by {} interpolation{rounded}",
                    spacing.join("\u{a0}×\u{a0}"),
                    settings(&it["interpolation"])
                )
            }
            "round" => "rounded to whole numbers".to_owned(),
            "smooth" => format!("smoothed by a Gaussian of σ {} mm", settings(&it["sigma"])),
            "crop" => format!(
                "cropped to each region with a margin of {} voxels",
                settings(&it["margin"])
            ),
            "blank" => format!("set to {} outside a mask", settings(&it["value"])),
            "normalize" => format!("normalised ({})", settings(it)),
            _ => choice(step),
        }
    };
    match Vec::from_iter(extract.list("preparation").iter().map(step)).join(", then ") {
        none if none.is_empty() => "Scans were measured as stored, without resampling".to_owned(),
        steps => format!("Scans were {steps}"),
    }
}

pub fn binning(extract: Node) -> String {
    let bins = extract.list("binning").iter().map(|it| match chosen(it) {
        ("width", width) => format!("a fixed bin width of {}", settings(width)),
        (_, count) => format!("{} bins", settings(count)),
    });
    let is_unbinned = |family: &Value| UNBINNED.iter().any(|name| family == name);
    when(
        !extract.list("families").iter().all(is_unbinned),
        format!(
            "Grey levels were discretised with {}",
            Vec::from_iter(bins).join(" or, by image, ")
        ),
    )
}

fn extract(facts: &Facts, node: Node) -> Vec<String> {
    let definitions = if facts.convention == "ibsi" { "IBSI" } else { "PyRadiomics" };
    let families = when(is_set(node, "families"), format!(" ({})", literals(node, "families")));
    let images = when(
        is_set(node, "images"),
        format!(
            ", on {}: {}",
            counted(node.list("images").len(), "image"),
            literals(node, "images")
        ),
    );
    let shares = when(
        is_set(node, "share_of"),
        format!(", including the share of each that {} fills", literals(node, "share_of")),
    );
    let count = counted(node.parameter("columns").as_u64().unwrap_or_default() as usize, "feature");
    vec![
        when(is_set(node, "images"), preparation(node)),
        format!(
            "We extracted {count}{families} from {}{shares}{images}",
            literals(node, "regions")
        ),
        when(is_set(node, "images"), format!("Features followed the {definitions} convention")),
        binning(node),
        when(
            is_set(node, "resegment"),
            format!("Regions were re-segmented ({})", settings(node.parameter("resegment"))),
        ),
    ]
}

pub fn split(node: Node) -> Vec<String> {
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
    vec![
        format!("The outcome was `{}`, {kind}", node.word("outcome")),
        format!(
            "{}{}{}",
            when(left_out > 0.0, format!("After {left_out} were left out, ")),
            series(sizes),
            when(!ways.is_empty(), format!(", divided {ways}"))
        ),
    ]
}

pub fn select(node: Node) -> Vec<String> {
    let steps = Vec::from_iter(node.list("steps").iter().map(choice)).join(", then ");
    let bases = series(
        node.inputs()
            .filter(|it| it.stage.verb == "cross-validate")
            .map(|it| format!("`{}`", it.stage.name)),
    );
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
    let mut model = node.parameter("model").clone();
    // Tuning replaces these settings.
    for settings in model
        .as_object_mut()
        .into_iter()
        .flat_map(|it| it.values_mut())
        .filter_map(Value::as_object_mut)
    {
        settings.retain(|key, _| node.parameter("tune")["grid"].get(key).is_none());
    }
    let shuffles = node.rows("shuffles").by("shuffle").len();
    vec![
        format!("The model was {}", choice(&model)),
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
                "Risk groups were cut at {quantile} of the training cases of each fit, and compared by Kaplan-Meier curves and the log-rank test"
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

fn test(node: Node) -> Vec<String> {
    let held_out = node.rows("metrics").by("partition").into_iter().filter(|it| it.0 != "train");
    let held_out = series(held_out.map(|it| format!("`{}`", it.0)));
    let named = |table| {
        series(
            node.rows(table).by("test").iter().filter(|it| !it.0.is_empty()).map(|it| term(&it.0)),
        )
    };
    let (tests, pairs) = (named("tests"), named("pairs"));
    let factors = series(node.rows("tests").by("by").iter().map(|it| format!("`{}`", it.0)));
    let pairs = when(
        !pairs.is_empty(),
        format!(", and pairs of groups by {pairs}, {}", correction(node, "pair_correction")),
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
            format!("Subgroups were formed by {}", literals(node, "subgroups")),
        ),
        when(
            !tests.is_empty(),
            format!(
                "Associations with {factors} were tested by {tests}, with two-sided p-values {}{pairs}",
                correction(node, "correction")
            ),
        ),
    ]
}

pub fn compare(node: Node) -> Vec<String> {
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
    vec![when(
        !tests.is_empty(),
        format!(
            "Designs with the same cases and outcome were compared in {metrics} by {tests}, at a level of 0.05 after Holm’s correction for all pairs"
        ),
    )]
}
