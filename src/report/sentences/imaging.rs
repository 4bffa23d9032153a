//! Segmentation, preparation and extraction, in words.

use serde_json::Value;

use super::{is_set, listed};
use crate::report::facts::{Facts, Node};
use crate::report::wording::{choice, chosen, series, settings, term, when};
use crate::spelling::counted;

/// The families that use no grey levels.
const UNBINNED: [&str; 6] = ["shape", "shape2D", "morph", "loc", "stat", "lung"];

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

pub fn sectorize(node: Node) -> String {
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
        _ if is_set(node, "within") => format!("intersected with {}", listed(node, "within")),
        _ if is_set(node, "without") => format!("taken without {}", listed(node, "without")),
        _ => format!("joined with {}", listed(node, "plus")),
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

pub fn extract(facts: &Facts, node: Node) -> Vec<String> {
    let definitions = if facts.convention == "ibsi" { "IBSI" } else { "PyRadiomics" };
    let families = when(is_set(node, "families"), format!(" ({})", listed(node, "families")));
    let images = when(
        is_set(node, "images"),
        format!(", on {}: {}", counted(node.list("images").len(), "image"), listed(node, "images")),
    );
    let shares = when(
        is_set(node, "share_of"),
        format!(", including the share of each that {} fills", listed(node, "share_of")),
    );
    let count = counted(node.parameter("columns").as_u64().unwrap_or_default() as usize, "feature");
    vec![
        when(is_set(node, "images"), preparation(node)),
        format!("We extracted {count}{families} from {}{shares}{images}", listed(node, "regions")),
        when(is_set(node, "images"), format!("Features followed the {definitions} convention")),
        binning(node),
        when(
            is_set(node, "resegment"),
            format!("Regions were re-segmented ({})", settings(node.parameter("resegment"))),
        ),
    ]
}
