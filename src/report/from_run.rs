//! From a run to the files of its report.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::facts::{Facts, Hashed, Place, Stage, Variant};
use super::{FIGURES, PAGE, Report};
use crate::engine::StageId;
use crate::stages::Gives;
use crate::store::Digest;
use crate::study::{ResultFile, ResultsFolder, Run};

/// The keys of a study whose values are paths.
const FILES: [&str; 7] = ["file", "params", "weights", "fill", "files", "output", "run"];

/// The page and its figures. Nothing is drawn if `folder` holds them already.
pub fn files<'a>(run: &'a Run, folder: &ResultsFolder) -> Vec<ResultFile<'a>> {
    let facts = facts(run);
    let key = facts.key();
    // It holds the number of files, so that a set which is listed only in part is not taken for whole.
    let content = |files: usize| Digest::of("report").text(&key).number(files as u64).finish();
    let mut listed = folder.paths_by_content().into_iter();
    let listed = listed.find(|(listed, paths)| *listed == content(paths.len()).to_hex().as_str());
    let rendered = Arc::new(LazyLock::new(move || render(run, &facts)));
    let paths: Vec<String> = match listed {
        Some((_, paths)) => paths.into_iter().map(str::to_owned).collect(),
        None => rendered.keys().cloned().collect(),
    };
    let content = content(paths.len());
    let file = |path: String| {
        let rendered = rendered.clone();
        ResultFile::lazy(path.clone(), content, move || {
            Some(rendered.get(&path)?.clone()?.into_bytes())
        })
    };
    paths.into_iter().map(file).collect()
}

/// By their paths in the folder of results. The page is withheld if the cache has lost a picture.
fn render(run: &Run, facts: &Facts) -> BTreeMap<String, Option<String>> {
    let (written, is_whole) = (run.study.written(), Cell::new(true));
    let Report { html, figures } = facts.render(&|(stage, variant), case| {
        let png = run.picture(written[stage][variant], case);
        is_whole.set(is_whole.get() && png.is_some());
        png
    });
    let figures = figures.into_iter().map(|(name, svg)| (format!("{FIGURES}/{name}"), Some(svg)));
    figures.chain([(PAGE.to_owned(), is_whole.get().then_some(html))]).collect()
}

fn facts<'a>(run: &'a Run) -> Facts<'a> {
    let (study, written) = (run.study, run.study.written());
    let places = written
        .iter()
        .enumerate()
        .flat_map(|(at, ids)| (0..ids.len()).map(move |variant| (at, variant)));
    let places: Vec<Place> = places.collect();
    let settled = Vec::from_iter(study.stages.iter().map(|stage| stage.settled()));
    let regions = settled
        .iter()
        .filter_map(|it| it["regions"].as_array())
        .flatten()
        .filter_map(Value::as_str);
    let regions = BTreeSet::from_iter(regions);
    let variant = |id: StageId, is_timed: bool| {
        let stage = &study.stages[id.0];
        let mut parameters = without_paths(&stage.written, false);
        for (key, value) in settled[id.0].as_object().into_iter().flatten() {
            parameters[key] = value.clone();
        }
        if let Gives::Recipe(recipe) = &stage.gives {
            parameters["offered"] =
                json!(Vec::from_iter(regions.iter().filter(|it| recipe.takes_from(it))));
        }
        let pictures = run.pictures.iter().filter(|picture| picture.stage == id);
        let mut pictures = Vec::from_iter(pictures.map(|it| (&*it.case, it.object.to_string())));
        pictures.sort();
        Variant {
            designs: stage.designs.iter().map(|design| &*design.label).collect(),
            parameters,
            inputs: study.inputs(id).iter().map(|input| places[input.0]).collect(),
            training_seconds: run
                .training_seconds
                .iter()
                .find(|it| is_timed && it.0 == id)
                .map(|it| it.1),
            pictures,
        }
    };
    let stage = |ids: &Vec<StageId>| {
        let (first, results) =
            (&study.stages[ids[0].0], run.results.iter().filter(|it| it.stage == ids[0]));
        let is_whole = |name: &&str| results.clone().any(|it| it.name == *name && it.is_whole);
        // Times differ from one computation to the next, so they are shown only to compare models.
        let is_timed = ids.iter().any(|id| settled[id.0]["model"] != settled[ids[0].0]["model"]);
        Stage {
            name: &first.name,
            verb: first.verb,
            version: first.version,
            variants: ids.iter().map(|&id| variant(id, is_timed)).collect(),
            is_whole: ids.iter().all(|id| study.stages[id.0].results.iter().all(is_whole)),
            tables: results
                .map(|it| Hashed {
                    name: it.name,
                    hash: it.object.hash.to_string(),
                    table: &it.object.table,
                })
                .collect(),
        }
    };
    let failures = run.problems_to_share().into_iter();
    let mut failures = Vec::from_iter(
        failures.map(|it| [it.stage, it.case.as_deref().unwrap_or_default().into(), it.cause]),
    );
    failures.sort();
    let [now, ever] = &run.test_use;
    let counts = ever
        .0
        .iter()
        .map(|(name, all)| (&**name, now.0.get(name).map_or(0, BTreeSet::len), all.len()));
    Facts {
        name: &study.name,
        seed: study.seed,
        convention: super::wording::settings(&json!(study.convention)),
        synthetic: study.cohort.is_synthetic(),
        cases: study.cohort.sheet.ids().len(),
        stages: written.iter().map(stage).collect(),
        test_use: counts.collect(),
        failures,
    }
}

/// Each path is cut down to its last part.
fn without_paths(value: &Value, is_file: bool) -> Value {
    match value {
        Value::String(path) if is_file => path.rsplit(['/', '\\']).next().into(),
        Value::Array(items) => items.iter().map(|item| without_paths(item, is_file)).collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| (key.clone(), without_paths(value, FILES.contains(&&**key))))
            .collect(),
        other => other.clone(),
    }
}
