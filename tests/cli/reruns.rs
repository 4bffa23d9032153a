//! A rerun computes what changed and nothing else, and gives the bits of a cold run.

use pleura::formats::encode_nifti;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::project::{CASES, IMAGING, Project, STUDY, ball, mask, scan};

fn warm() -> Project {
    let project = Project::small();
    assert_eq!(project.run().count("computed", IMAGING), [CASES, CASES, 2 * CASES, CASES]);
    project
}

#[track_caller]
fn assert_matches_cold_run(project: &Project, threads: usize) {
    let _ = std::fs::remove_dir_all(project.path("cold"));
    let cold = project.pleura(&format!(
        "run study.yaml --json --cache cold/cache --out cold/out --threads {threads}"
    ));
    assert!(cold.ends(0).total("computed") > 0);
    assert!(project.results("results/small") == project.results("cold/out"), "the results differ");
}

fn reorder_rows(project: &Project, rng: &mut ChaCha8Rng) {
    let sheet = project.read("cohort.csv");
    let mut lines: Vec<_> = sheet.lines().collect();
    lines[1..].shuffle(rng);
    project.write("cohort.csv", lines.join("\n") + "\n");
}

#[test]
fn touches_copies_or_moves_the_study_and_nothing_reruns() {
    let project = warm();
    for (name, bytes) in project.files("scans") {
        project.write(&format!("scans/{}", name.display()), bytes);
    }
    assert_eq!(project.run().total("computed"), 0);

    std::fs::rename(project.path("scans"), project.path("moved é")).unwrap();
    project.edit("cohort.csv", "scans/", "moved é/");
    assert_eq!(project.run().total("computed"), 0);

    let copy = Project::empty();
    project.files("").iter().for_each(|(name, bytes)| copy.write(name.to_str().unwrap(), bytes));
    assert_eq!(copy.run().total("computed"), 0);
}

#[test]
fn nothing_reruns_after_reordering_rows() {
    let project = warm();
    reorder_rows(&project, &mut ChaCha8Rng::seed_from_u64(1));
    assert_eq!(project.run().total("computed"), 0);
}

#[test]
fn edits_comments_or_whitespace_and_nothing_reruns() {
    let project = warm();
    let (head, stages) = STUDY.split_once("stages:\n").unwrap();
    let lines: Vec<_> = stages.lines().collect();
    let reversed: Vec<_> =
        lines.chunks(2).rev().map(|stage| stage.join("  # a comment\n")).collect();
    project.write("study.yaml", format!("stages:\n{}\n\n{head}", reversed.join("\n\n")));
    project.edit("study.yaml", " {column: mask}", "\n      column: 'mask'");
    project.edit("study.yaml", ", bin_width: 25", "");
    project.edit("study.yaml", "sigma: [1]", "sigma:\u{a0}1.0");
    project.edit("study.yaml", "regions: halves,", "bin_width: 25.0, regions: [halves],");
    project.edit("study.yaml", "impute", "{impute: {}}");
    assert_eq!(project.run().total("computed"), 0);
}

#[test]
fn no_image_work_reruns_after_renaming_stages() {
    let project = warm();
    project.edit("study.yaml", "lesion", "tumour");
    project.edit("study.yaml", "derived", "images");
    project.edit("study.yaml", "half-features", "halved");
    assert_eq!(project.run().count("computed", ["tumour", "halves", "features", "halved"]), [0; 4]);
    assert!(project.show("features").starts_with("id,tumour_original_shape_"));
    assert_matches_cold_run(&project, 1);
}

#[test]
fn changes_one_cohort_column_and_only_the_modelling_reruns() {
    let project = warm();
    project.edit("cohort.csv", "masks/0.nii.gz,A,0", "masks/0.nii.gz,A,1");
    let run = project.run();
    assert_eq!(run.count("computed", IMAGING), [0; 4]);
    assert_eq!(run.count("computed", ["parts", "selected", "fitted"]), [1, 1, 8]);
}

#[test]
fn undoes_an_edit_and_nothing_reruns() {
    let project = warm();
    let before = project.results("results/small");
    project.edit("study.yaml", "bin_width: 25", "bin_width: 10");
    project.write("masks/3.nii.gz", encode_nifti(&ball(3.0, 1), true));
    assert_eq!(project.run().count("computed", IMAGING), [1, 1, 2 * CASES, 1]);
    project.write("study.yaml", STUDY);
    project.write("masks/3.nii.gz", encode_nifti(&mask(3, 1), true));
    assert_eq!(project.run().total("computed"), 0);
    assert!(project.results("results/small") == before);
}

/// `plan` must foresee the counts and give the reason, and `run` must then keep to them.
#[track_caller]
fn assert_computes(project: &Project, counts: [usize; 4], reason: &str) {
    let cache = project.files("cache");
    assert_eq!(project.pleura("plan study.yaml --json").ends(0).count("to_run", IMAGING), counts);
    let plan = project.pleura("plan study.yaml").ends(0).stdout;
    assert!(plan.contains(reason), "{plan}");
    assert!(project.files("cache") == cache, "planning wrote to the cache");
    assert_eq!(project.run().count("computed", IMAGING), counts);
    assert!(project.pleura("plan study.yaml").stdout.ends_with("nothing to run\n"));
    assert_matches_cold_run(project, 3);
}

#[test]
fn one_new_case_computes_only_its_own_tasks() {
    let project = warm();
    project.add_case(CASES);
    assert_computes(&project, [1, 1, 2, 1], "2 tasks: new case\n    cases: `c16`");
}

#[test]
fn changes_one_case_and_only_its_own_tasks_rerun() {
    let project = warm();
    project.write("masks/3.nii.gz", encode_nifti(&ball(3.0, 1), true));
    assert_computes(&project, [1, 1, 2, 1], "1 task: input `mask` changed\n    cases: `c03`");
}

#[test]
fn one_new_region_computes_only_its_own_tasks() {
    let project = warm();
    project.edit("study.yaml", "regions: lesion", "regions: [halves.2, lesion]");
    assert_computes(
        &project,
        [0, 0, 2 * CASES, 0],
        "parts: `halves.2, original`, `halves.2, log-sigma-1-0-mm-3D`\n",
    );
}

#[test]
fn one_new_sigma_computes_only_its_own_tasks() {
    let project = warm();
    project.edit("study.yaml", "sigma: [1]", "sigma: [2, 1]");
    assert_computes(&project, [0, 0, CASES, 0], "parts: `lesion, log-sigma-2-0-mm-3D`\n");
}

#[test]
fn asks_why_something_reruns_and_the_parameter_is_named() {
    let project = warm();
    project.edit("study.yaml", "p: 0.2", "p: 0.3");
    assert_computes(&project, [0; 4], "parameter `steps.t_test.p` changed from 0.2 to 0.3");
}

#[test]
fn a_task_that_gives_the_same_output_stops_the_rerun() {
    let project = warm();
    project.write("masks/3.nii.gz", encode_nifti(&mask(3, 255), true));
    let run = project.run();
    assert_eq!((run.count("computed", ["lesion"]), run.total("computed")), ([1], 1));
}

#[test]
fn a_second_model_shares_the_selection_of_each_fold() {
    let project = warm();
    let second = "  second:\n    cross-validate: {from: selected, model: svm, folds: 3}\n";
    project.write("study.yaml", format!("{STUDY}{second}"));
    let run = project.run();
    assert_eq!((run.count("cached", ["second"]), run.total("computed")), ([3], 5));
    let folds =
        |result| Vec::from_iter(project.rows(result).into_iter().map(|row| row["fold"].clone()));
    assert_eq!(folds("fitted.predictions"), folds("second.predictions"));
}

#[test]
fn the_full_run_reuses_a_part() {
    let project = Project::small();
    let part = project.pleura("run study.yaml --json --until halves --cases c01,c04").ends(0);
    assert_eq!(part.total("computed"), 4);
    assert_eq!(project.rows("halves --cases c04,c01").len(), 2);
    assert_eq!(project.run().count("cached", IMAGING), [2, 2, 0, 0]);
    let results = project.files("results");
    project.pleura("run study.yaml --until lesion").ends(0);
    assert!(project.files("results") == results, "current results of later stages must stay");
}

#[test]
fn any_sequence_of_edits_gives_the_bits_of_a_cold_run() {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let project = warm();
    let toggles = [
        ("bin_width: 25", "bin_width: 40"),
        ("sigma: [1]", "sigma: [1.5, 1]"),
        ("[original,", "[wavelet, original,"),
        ("regions: lesion", "regions: [lesion, halves.1]"),
        ("parts: 2", "parts: 3"),
        ("model: logistic", "model: svm"),
        ("standardize, {t_test: {p: 0.2}}]", "standardize, {lasso: {folds: 3}}]"),
        ("seed: 3", "seed: 4"),
    ];
    for step in 0..30 {
        let case = rng.random_range(0..CASES);
        match rng.random_range(0..8) {
            0 => project.add_case(CASES + step),
            1 => project.write(
                &format!("masks/{case}.nii.gz"),
                encode_nifti(&ball(rng.random_range(3.0..6.0), 1), true),
            ),
            2 => project
                .write(&format!("scans/{case}.nii.gz"), encode_nifti(&scan(100 + step), true)),
            3 => reorder_rows(&project, &mut rng),
            _ => {
                let (one, other) = toggles[rng.random_range(0..toggles.len())];
                let (old, new) = if project.read("study.yaml").contains(one) {
                    (one, other)
                } else {
                    (other, one)
                };
                project.edit("study.yaml", old, new);
            }
        }
        project.pleura(&format!("run study.yaml --threads {}", rng.random_range(1..6))).ends(0);
        assert_matches_cold_run(&project, rng.random_range(1..6));
    }
}

#[test]
fn nothing_reruns_after_reordering_labels() {
    let project = Project::empty();
    let study = "cohort: {phantom: {cases: 1, spacing: 8}}
stages: {lungs: {segment: {column: true_lungs, labels: {right: 1, left: 2}}}}";
    project.write("study.yaml", study);
    project.run();
    project.edit("study.yaml", "right: 1, left: 2", "left: 2, right: 1");
    assert_eq!(project.run().total("computed"), 0);
}

#[test]
fn nothing_reruns_after_a_stray_file_joins_a_series() {
    let project = Project::empty();
    let series = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/formats/series");
    for (name, bytes) in project.files(series) {
        project.write(&format!("series/{}", name.display()), bytes);
    }
    let grid = *pleura::formats::read_scan(&project.path("series")).unwrap().grid();
    let everything = pleura::image::Volume::new(grid, vec![1_u8; grid.voxel_count()]);
    project.write("mask.nii", encode_nifti(&everything, false));
    project.write("cohort.csv", "id,image,mask\none,series,mask.nii\n");
    project.write(
        "study.yaml",
        "cohort: {sheet: cohort.csv}\nstages: {all: {segment: {column: mask}}}",
    );
    assert_eq!(project.run().total("computed"), 1);
    project.write("series/.DS_Store", "left by a file browser");
    assert_eq!(project.run().total("computed"), 0);
}
