//! Models exported from a study, on scans in a folder that knows nothing else of it.

use std::collections::BTreeMap;

use pleura::formats::encode_nifti;
use pleura::image::Orientation;

use crate::project::{self, CASES, Project, Row};

const MODEL: &str = "exports/small/fitted/fitted.model.json";

/// A folder with the model of `stage` as `model.json`, and with the sheet and scans of the study.
fn elsewhere(study: &Project, stage: &str) -> Project {
    let exported = study.pleura(&format!("export study.yaml {stage}")).ends(0).stdout;
    let fresh = Project::empty();
    fresh.write("model.json", study.read(&project::rows(&exported)[0]["file"]));
    fresh.write("cohort.csv", study.read("cohort.csv"));
    for folder in ["scans", "masks"] {
        for (path, bytes) in study.files(folder) {
            fresh.write(&format!("{folder}/{}", path.display()), bytes);
        }
    }
    fresh
}

fn predict(fresh: &Project, arguments: &str) -> Vec<Row> {
    project::rows(&fresh.pleura(&format!("predict model.json {arguments}")).ends(0).stdout)
}

#[track_caller]
fn assert_same_scores(study: &Project, tested: &str, predicted: &[Row]) {
    let predicted = BTreeMap::from_iter(predicted.iter().map(|row| (&row["id"], row)));
    let expected = study.rows(&format!("{tested}.predictions"));
    assert!(expected.iter().any(|row| row["score"] != expected[0]["score"]));
    for (row, column) in expected.iter().flat_map(|row| [(row, "score"), (row, "predicted")]) {
        assert_eq!(predicted[&row["id"]][column], row[column], "{}", row["id"]);
    }
}

fn add_columns(study: &Project) {
    let more = |(at, line): (usize, &str)| match at {
        0 => format!("{line},age,sex\n"),
        _ => format!("{line},{},{}\n", 40 + at * 7 % 31, ["F", "M", "M"][at % 3]),
    };
    study.write(
        "cohort.csv",
        String::from_iter(study.read("cohort.csv").lines().enumerate().map(more)),
    );
}

#[test]
fn held_out_scans_get_the_scores_of_the_study() {
    let study = Project::small();
    study.run();
    let fresh = elsewhere(&study, "fitted");
    let before = fresh.files("");
    let rows = predict(&fresh, "cohort.csv");
    assert_same_scores(&study, "external", &rows);
    assert_eq!(fresh.files(""), before);
    assert!(!fresh.read("model.json").contains("c00"));

    for row in &rows {
        let terms = row.iter().filter(|(name, _)| name.starts_with("from_") || *name == "baseline");
        let log_odds: f64 = terms.map(|(_, value)| value.parse::<f64>().unwrap()).sum();
        let score: f64 = row["score"].parse().unwrap();
        assert!((score - 1.0 / (1.0 + (-log_odds).exp())).abs() < 1e-12);
    }
    let trained = rows.iter().enumerate().filter(|(case, _)| case % 8 < 6);
    assert!(trained.into_iter().all(|(_, row)| row["warnings"].is_empty()));

    let one = predict(&fresh, "scans/7.nii.gz --with mask=masks/7.nii.gz");
    assert_eq!(one[0]["score"], rows[7]["score"]);
    let lacking = fresh.pleura("predict model.json scans/7.nii.gz").ends(2);
    lacking.says(&["needs `mask`", "--with"]);
}

#[test]
fn derived_columns_categories_files_and_stacked_models_travel_with_it() {
    let study = Project::small();
    add_columns(&study);
    study.write("params.yaml", "imageType: {Wavelet: {}}\nfeatureClass: {glcm: []}\nsetting: {resampledPixelSpacing: [1, 1, 1]}\n");
    study.edit(
        "study.yaml",
        "  sheet: cohort.csv\n",
        "  sheet: cohort.csv\n  derive: {old: {from: age, bins: [<55.5]}}\n",
    );
    let stages = "
  fine: {extract: {regions: halves, params: params.yaml}}
  share: {extract: {regions: lesion, families: [], share_of: halves}}
  both:
    table:
      from: [half-features, share]
      columns: [age, old, header.slices]
      categorical: sex
      derive: {ratio: {ratio: [halves.1_original_firstorder_Range, age]}}
      keep: [ratio, old, sex, '*share_halves.2']
  texture: {select: {from: fine, columns: 'halves.2_*-HL?_*Contrast', split: parts, steps: standardize}}
  inner: {cross-validate: {from: texture, model: {knn: {k: 3}}, folds: 3}}
  joint: {select: {from: [both, inner], split: parts, steps: [impute, standardize]}}
  outer: {cross-validate: {from: joint, model: logistic, folds: 3, cutoff: youden}}
  tested: {test: {from: outer, in_sample: true}}
";
    study.write("study.yaml", study.read("study.yaml") + stages);
    study.run();
    study
        .pleura("export study.yaml outer")
        .ends(0)
        .says(&["KNN holds", "`image`, `mask`, `age`, `sex`"]);
    let fresh = elsewhere(&study, "outer");
    assert_same_scores(&study, "tested", &predict(&fresh, "cohort.csv --cache kept"));

    let model: serde_json::Value = serde_json::from_str(&fresh.read("model.json")).unwrap();
    assert!(model["stages"].get("derived").is_none());
    assert_eq!(model["stages"]["fine"]["extract"]["columns"].as_array().unwrap().len(), 2);

    let odd = "scans/7.nii.gz --with mask=masks/7.nii.gz --with age=400 --with sex=X";
    let warnings = &predict(&fresh, odd)[0]["warnings"];
    assert!(warnings.contains("sex is x, which no training case had"), "{warnings}");
    assert!(warnings.contains("ratio is "), "{warnings}");
}

#[test]
fn a_scan_in_another_voxel_order_gets_the_same_score() {
    let turn = |project: &Project, case: usize, order: &str| {
        let turned = project::scan(case).reoriented(order.parse::<Orientation>().unwrap());
        project.write(&format!("scans/{case}.nii.gz"), encode_nifti(&turned, true));
    };
    // The model may drop the wavelets that made the study turn its scans, and may have none at all.
    for (images, key, in_study) in
        [("wavelet", "", "LPS"), ("wavelet", "voxel_order: LPS, ", "RAI"), ("original", "", "RAI")]
    {
        let study = Project::small();
        study.edit("study.yaml", "images: [original, {log: {sigma: [1]}}]}", &format!("from: fine, images: [{images}]}}\n  fine:\n    prepare: {{resample: {{spacing: 1.3}}}}"));
        study.edit("study.yaml", "bin_width: 25", &format!("{key}bin_width: 25"));
        study.edit(
            "study.yaml",
            "steps: [impute, standardize, {t_test: {p: 0.2}}]",
            if key.is_empty() {
                "steps: [impute, standardize]"
            } else {
                "columns: '*_shape_*', steps: standardize"
            },
        );
        turn(&study, 6, in_study);
        study.run();
        let fresh = elsewhere(&study, "fitted");
        turn(&fresh, 7, "RSA");
        assert_same_scores(&study, "external", &predict(&fresh, "cohort.csv"));
    }
}

#[test]
fn a_column_of_a_file_is_told_from_its_namesake_in_the_sheet() {
    let study = Project::small();
    add_columns(&study);
    let later = |case: usize| (case * case % 7).to_string();
    study.write(
        "visit.csv",
        (0..CASES)
            .fold("id,age\n".to_owned(), |all, case| format!("{all}c{case:02},{}\n", later(case))),
    );
    study.edit(
        "study.yaml",
        "from: features, split: parts, steps: [impute, standardize, {t_test: {p: 0.2}}]}",
        "from: visit, split: parts}\n  visit:\n    table: {file: visit.csv}",
    );
    study.run();
    let fresh = elsewhere(&study, "fitted");
    fresh.pleura("predict model.json cohort.csv").ends(2).says(&["needs `visit.age`"]);
    fresh.write("cohort.csv", study.read("visit.csv").replace(",age", ",visit.age"));
    assert_same_scores(&study, "external", &predict(&fresh, "cohort.csv"));
}

#[test]
fn a_thicker_scan_is_flagged_and_a_bad_case_stops_no_other() {
    let study = Project::small();
    add_columns(&study);
    study.edit("study.yaml", "from: features, split: parts, steps: [impute, standardize, {t_test: {p: 0.2}}]}",
        "from: [features, clinical], columns: [age, '*_Variance'], split: parts}\n  clinical:\n    table: {columns: age}");
    study.run();
    let fresh = elsewhere(&study, "fitted");
    let thick = |volume: &[i16]| {
        let grid = pleura::image::Grid::axial([14, 13, 12], [0.8, 0.9, 5.0]);
        encode_nifti(&pleura::image::Volume::new(grid, volume.to_vec()), true)
    };
    fresh.write("scans/0.nii.gz", thick(project::scan(0).values()));
    fresh.write(
        "masks/0.nii.gz",
        thick(&Vec::from_iter(project::mask(0, 1).values().iter().map(|&it| it.into()))),
    );
    fresh.write("scans/1.nii.gz", "damaged");
    fresh.edit("cohort.csv", "masks/2.nii.gz,A,0,61,", "masks/2.nii.gz,A,0,,");
    let outcome = fresh.pleura("predict model.json cohort.csv").ends(1);
    let rows = project::rows(
        &outcome
            .says(&["`c01`", "`c02`: the model needs a value for `age`", "2 cases could not"])
            .stdout,
    );
    assert_eq!(rows.len(), CASES - 2);
    assert!(
        rows[0]["warnings"]
            .contains("header.slice_spacing is 5, and training cases had 1.5 to 1.5")
    );
}

#[test]
fn a_model_is_never_stale_overwritten_or_edited() {
    let study = Project::small();
    study.pleura("export study.yaml fitted").ends(1).says(&["`pleura run` first"]);
    study.run();
    let fresh = elsewhere(&study, "fitted");
    study.edit("study.yaml", "p: 0.2", "p: 0.1");
    study.pleura("export study.yaml fitted").ends(1).says(&["`pleura run` first"]);
    study.run();
    study.pleura("export study.yaml fitted").ends(1).says(&["exists and differs"]);
    assert_eq!(study.read(MODEL), fresh.read("model.json"));

    fresh.edit("model.json", "\n", "\r\n");
    predict(&fresh, "cohort.csv");
    fresh.edit("model.json", "\"cutoff\":0.5", "\"cutoff\":0.4");
    fresh.pleura("predict model.json cohort.csv").ends(2).says(&["edited or damaged"]);
    fresh.edit("model.json", "pleura model 1", "pleura model 9");
    fresh.pleura("predict model.json cohort.csv").ends(2).says(&["upgrade"]);
    fresh.pleura("predict cohort.csv cohort.csv").ends(2).says(&["no whole model file"]);
}

#[test]
fn every_model_on_a_table_alone_gives_the_scores_of_the_study() {
    let study = Project::small();
    add_columns(&study);
    let models =
        pleura::learn::Model::NAMES.iter().filter(|name| !["linear", "cox"].contains(name));
    study.write(
        "study.yaml",
        format!(
            "
cohort: {{sheet: cohort.csv}}
designs: {{model: [{}]}}
stages:
  clinical: {{table: {{columns: age, categorical: sex}}}}
  parts: {{split: {{outcome: outcome, column: site, train: [A]}}}}
  selected: {{select: {{from: clinical, split: parts, steps: [standardize, pca]}}}}
  fitted: {{cross-validate: {{from: selected, model: $model, folds: 2}}}}
  tested: {{test: {{from: fitted}}}}
",
            Vec::from_iter(models.copied()).join(", ")
        ),
    );
    study.run();
    let expected = study.rows("tested.predictions");
    for file in project::rows(&study.pleura("export study.yaml fitted").ends(0).stdout) {
        let printed = study.pleura(&format!("predict {} cohort.csv", file["file"])).ends(0).stdout;
        let rows = project::rows(&printed);
        let own = Vec::from_iter(expected.iter().filter(|row| row["design"] == file["design"]));
        assert_eq!(own.len(), 4);
        for row in own {
            assert_eq!(
                rows.iter().find(|it| it["id"] == row["id"]).unwrap()["score"],
                row["score"]
            );
        }
    }
}

#[test]
fn the_report_counts_every_model_that_a_partition_has_seen() {
    let study = Project::small();
    let count = || {
        study.run();
        let record = study.read("results/small/run.json");
        let record: serde_json::Value = serde_json::from_str(&record).unwrap();
        record["models_scored"]["B"].as_array().unwrap().len()
    };
    let warns =
        || study.read("results/small/report.html").contains("Earlier runs of this study scored");
    assert_eq!(([count(), count()], warns()), ([1, 1], false));
    study.edit("study.yaml", "lesion", "nodule");
    assert_eq!(count(), 1);
    study.edit("study.yaml", "model: logistic", "model: svm");
    assert_eq!((count(), warns()), (2, true));
    study.edit("study.yaml", "model: svm", "model: logistic");
    study.pleura("cache trim study.yaml").ends(0);
    std::fs::remove_dir_all(study.path("results")).unwrap();
    assert_eq!(count(), 2);
    std::fs::remove_dir_all(study.path("cache")).unwrap();
    study.edit("study.yaml", "p: 0.2", "p: 0.1");
    assert_eq!(count(), 3);
}

#[test]
fn chosen_columns_have_the_bits_of_a_whole_extraction() {
    for convention in ["pyradiomics", "ibsi"] {
        let study = Project::small();
        study.write(
            "study.yaml",
            format!(
                "
convention: {convention}
cohort: {{sheet: cohort.csv, include: {{id: {{is: [c00, c01]}}}}}}
stages:
  lesion: {{segment: {{column: mask}}}}
  halves: {{sectorize: {{from: lesion, parts: 2}}}}
  fine: {{prepare: {{resample: {{spacing: 1}}}}}}
  derived: {{filter: {{from: fine, images: [original, {{log: {{sigma: [1]}}}}, wavelet]}}}}
  whole: {{extract: {{from: derived, regions: [halves, halves.all]}}}}
"
            ),
        );
        study.run();
        let whole = study.rows("whole");
        let chosen =
            Vec::from_iter(whole[0].keys().filter(|name| *name != "id").step_by(11).cloned());
        let part = format!(
            "  part: {{extract: {{from: derived, regions: [halves, halves.all], columns: {chosen:?}}}}}\n"
        );
        study.write("study.yaml", study.read("study.yaml") + &part);
        study.run();
        for (part, whole) in study.rows("part").iter().zip(&whole) {
            assert_eq!(part.len(), chosen.len() + 1);
            part.iter().for_each(|(name, value)| assert_eq!(*value, whole[name], "{name}"));
        }
    }
}

#[test]
fn a_harmonised_model_needs_its_batches_and_covariates_but_no_replicates() {
    let study = Project::small();
    add_columns(&study);
    let more = "  again: {replicate: {from: features, perturb: {times: 1, noise: 3}}}
  clinical: {table: {columns: age}}
  parts:";
    study.edit("study.yaml", "  parts:", more);
    study.edit(
        "study.yaml",
        "from: features, split",
        "from: [features, clinical], replicates: again, split",
    );
    let steps = "[icc, {combat: {batch: sex, covariates: age}}, impute, standardize]";
    study.edit("study.yaml", "[impute, standardize, {t_test: {p: 0.2}}]", steps);
    study.run();
    let fresh = elsewhere(&study, "fitted");
    assert!(!fresh.read("model.json").contains("perturb"));
    assert_same_scores(&study, "external", &predict(&fresh, "cohort.csv"));
}
