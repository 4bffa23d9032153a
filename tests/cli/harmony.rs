//! ComBat, replicates and the `icc` step, from the study file to the report.

use pleura::formats::encode_nifti;

use crate::modelling::{number, project, sheet};
use crate::project::{CASES, Project, Row, ball, mask, scan};

const REPORT: &str = "results/study/report.html";

fn harmonised(settings: &str) -> Project {
    let project = project(&sheet(90, 12, 0.4, 1, 1));
    project.edit("study.yaml", "[impute,", &format!("[{{combat: {{{settings}}}}}, impute,"));
    project
}

fn column(rows: &[Row], name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].clone()).collect()
}

/// The sheet, with the cells of site B from the outcome on rewritten.
fn at_site_b(project: &Project, rewrite: impl Fn(usize, f64) -> f64) {
    let line = |line: &str| {
        let cells = line.split(',').enumerate().map(|(at, cell)| match cell.parse() {
            Ok(value) if at >= 2 && line.contains(",B,") => rewrite(at, value).to_string(),
            _ => cell.to_owned(),
        });
        Vec::from_iter(cells).join(",") + "\n"
    };
    project.write("cohort.csv", String::from_iter(project.read("cohort.csv").lines().map(line)));
}

#[test]
fn a_new_batch_is_estimated_without_its_outcomes() {
    let project = harmonised("batch: site");
    project
        .pleura("run study.yaml")
        .ends(1)
        .says(&["the batch `b` of `site`", "`unseen: estimate`"]);
    project.edit("study.yaml", "batch: site", "batch: site, unseen: estimate");
    project.run().says(&["each score depends on the other cases of its batch"]);
    assert!(project.read(REPORT).contains("ComBat estimated new batches"));
    let scores = || project.rows("external.predictions");
    let before = scores();

    at_site_b(&project, |at, value| if at == 2 { 1.0 - value } else { value });
    project.run();
    assert_eq!(column(&scores(), "score"), column(&before, "score"));
    assert_ne!(column(&scores(), "outcome"), column(&before, "outcome"));

    // Another scanner's offset and gain are undone.
    at_site_b(&project, |at, value| if at > 3 { 3.0 * value + at as f64 } else { value });
    assert_eq!(project.run().count("computed", ["selected", "fitted"]), [0, 0]);
    assert!(
        scores()
            .iter()
            .zip(&before)
            .all(|(new, old)| (number(new, "score") - number(old, "score")).abs() < 1e-9)
    );

    // The cache must not serve a score that other cases shaped.
    let sheet = project.read("cohort.csv");
    project.write("cohort.csv", sheet.trim_end().rsplit_once('\n').unwrap().0);
    project.run();
    assert!((number(&scores()[0], "score") - number(&before[0], "score")).abs() > 1e-6);
}

#[test]
fn the_outcome_and_its_kin_can_be_neither_batch_nor_covariate() {
    for (settings, cause) in [
        ("batch: Outcome", "`Outcome` would give the outcome away"),
        ("batch: group, covariates: outcome", "`outcome` would give the outcome away"),
        ("batch: group, categorical: [site, copy]", "`copy` would give the outcome away"),
        ("batch: group, covariates: site", "under `categorical`"),
        ("batch: group, categorical: group", "listed twice"),
        ("batch: site, reference: C", "no case has `c`"),
        ("batch: site, except: age", "matches `age`"),
    ] {
        let project = harmonised(settings);
        project.edit(
            "study.yaml",
            "sheet:",
            "derive: {copy: {from: outcome, map: {0: x, 1: y}}}, sheet:",
        );
        project.pleura("run study.yaml").ends(2).says(&[cause]);
    }
}

#[test]
fn a_field_of_the_headers_can_be_the_batch() {
    let project = Project::small();
    project.edit(
        "study.yaml",
        "[impute,",
        "[{combat: {batch: header.slice_spacing, reference: 1.5}}, impute,",
    );
    project.run().says(&["all training cases are of the batch `1.5`"]);
}

#[test]
fn replicates_of_scored_cases_shape_nothing() {
    let project = project(&sheet(90, 12, 0.4, 1, 1));
    project.edit("study.yaml", "steps: [impute,", "replicates: again\n      steps: [icc, impute,");
    project.edit(
        "study.yaml",
        "  parts:",
        "  again: {replicate: {from: features, files: again.csv}}\n  parts:",
    );
    project.edit("study.yaml", "svm, folds: 5", "logistic, groups: group");
    project.run();
    let (before, replicates) = (project.rows("fitted.predictions"), project.read("again.csv"));
    let spoil = |is_spoilt: &dyn Fn(&[&str]) -> bool| {
        let line = |line: &str| {
            let mut cells = Vec::from_iter(line.split(','));
            if is_spoilt(&cells) {
                cells[4] = "99";
            }
            cells.join(",") + "\n"
        };
        project.write("again.csv", String::from_iter(replicates.lines().map(line)));
        project.run()
    };
    assert_eq!(
        spoil(&|cells| cells[1] == "B").count("computed", ["selected", "fitted", "external"]),
        [0; 3]
    );
    spoil(&|cells| cells[3] == "0");
    assert!(!project.show("selected").contains(",f1,"));
    for (old, new) in before.iter().zip(project.rows("fitted.predictions")) {
        assert_eq!(old["score"] == new["score"], old["fold"] == "1");
    }

    project.edit("study.yaml", "from: features\n", "from: [features, again]\n");
    project.pleura("run study.yaml").ends(2).says(&["`again` is a `replicate` stage"]);
}

/// [`Project::small`], with a stage `again` whose replicates filter the features.
fn replicated(settings: &str) -> Project {
    let project = Project::small();
    project.edit(
        "study.yaml",
        "  parts:\n",
        &format!("  again:\n    replicate: {{{settings}}}\n  parts:\n"),
    );
    project.edit("study.yaml", "steps: [impute,", "replicates: again, steps: [icc, impute,");
    project
}

#[test]
fn perturbations_follow_the_seed_and_the_id_alone() {
    let project =
        replicated("from: features, perturb: {times: 2, noise: 5, shift: 0.5, rotate: 8, grow: 1}");
    assert_eq!(project.run().count("computed", ["again"]), [CASES * 2 * 2]);
    assert!(project.read("results/small/report.html").contains("2 random perturbations"));
    let (all, originals) = (project.rows("again"), project.rows("features"));
    for (own, original) in all.chunks(3).zip(&originals) {
        assert_eq!(column(own, "replicate"), ["0", "1", "2"]);
        assert!(original.iter().all(|(name, value)| own[0][name] == *value));
        let means = column(own, "lesion_original_firstorder_Mean");
        assert!(means[0] != means[1] && means[1] != means[2]);
    }

    project.edit("study.yaml", "times: 2", "times: 3");
    assert_eq!(project.run().count("computed", ["features", "again"]), [0, CASES * 2]);
    let more = project.show("again");
    project.edit("cohort.csv", "c00,scans/0.nii.gz,masks/0.nii.gz,A,0\n", "");
    project.pleura("run study.yaml --cache fresh --threads 3").ends(0);
    let fewer = project.pleura("show study.yaml again --cache fresh").ends(0).stdout;
    assert!(fewer.lines().eq(more.lines().filter(|line| !line.starts_with("c00,"))));
    project.edit("study.yaml", "seed: 3", "seed: 4");
    assert_eq!(project.run().count("computed", ["again"]), [(CASES - 1) * 3 * 2]);
}

#[test]
fn a_region_that_vanishes_is_named_and_fails_nothing() {
    let project =
        replicated("from: features, perturb: {times: 6, grow: 2}, include: {site: {is: A}}");
    project.write("masks/2.nii.gz", encode_nifti(&ball(0.5, 1), true));
    project.run();
    let report = project.read("results/small/run.json");
    assert!(report.contains("the perturbation emptied the region (replicate "), "{report}");
    let rows = project.rows("again");
    assert_eq!(rows.len(), 12 * 7);
    let lost = rows.iter().filter(|row| row["lesion_original_firstorder_Mean"].is_empty());
    assert!(lost.clone().count() > 0 && lost.clone().all(|row| row["id"] == "c02"));
}

#[test]
fn a_repeat_has_the_features_of_its_own_files() {
    let project = replicated(
        "from: half-features, columns: [{mask: second}, {image: retest, mask: retest_mask}]",
    );
    project.edit("study.yaml", "{column: mask}", "{column: mask, corrections: mended}");
    project.edit("study.yaml", "from: features, split", "from: half-features, split");
    project.write("study.yaml", project.read("study.yaml").split_once("  fitted:").unwrap().0);
    let line = |(at, line): (usize, &str)| match at.checked_sub(1) {
        None => format!("{line},mended,second,retest,retest_mask\n"),
        // The second reader drew the next case's mask, and the repeat scan is the next case.
        Some(case @ ..5) => format!(
            "{line},masks/{case}.nii.gz,masks/{0}.nii.gz,scans/{0}.nii.gz,masks/{0}.nii.gz\n",
            case + 1
        ),
        Some(5) => format!("{line},,,scans/6.nii.gz,masks/6.nii.gz\n"),
        Some(_) => format!("{line},,,,\n"),
    };
    project.write(
        "cohort.csv",
        String::from_iter(project.read("cohort.csv").lines().enumerate().map(line)),
    );
    project.run();
    let (rows, originals) = (project.rows("again"), project.rows("half-features"));
    assert_eq!(column(&rows, "replicate").concat(), "01201201201201202");
    let values = |row: &Row| {
        Vec::from_iter(row.iter().filter(|it| it.0.starts_with("halves")).map(|it| it.1.clone()))
    };
    assert_eq!(values(&rows[2]), values(&originals[1]));
    assert_eq!(values(&rows[16]), values(&originals[6]));
    project.write("masks/0.nii.gz", encode_nifti(&mask(1, 1), true));
    project.run();
    assert_eq!(values(&rows[1]), values(&project.rows("half-features")[0]));
    assert_ne!(values(&rows[1]), values(&originals[0]));
    assert!(project.pleura("plan study.yaml").ends(0).stdout.contains("nothing to run"));

    project.edit("cohort.csv", ",,,scans/6.nii.gz", ",,,scans/later.nii.gz");
    assert!(project.pleura("check study.yaml --json").ends(1).stdout.contains("later.nii.gz"));
    project.write("scans/later.nii.gz", encode_nifti(&scan(99), true));
    assert_eq!(project.run().count("computed", ["lesion", "half-features"]), [0, 0]);

    for (old, new, cause) in [
        ("{mask: second}", "{site: second}", "read no scan or mask from `site`"),
        ("{mask: second}", "{image: retest}", "were drawn on the first scan"),
        ("{mask: second}", "{image: retest, mask: second}", "has `retest` but no `second`"),
        ("{mask: second}", "{mask: mask}", "no case has this repeat"),
        ("columns: [", "perturb: {noise: 1}, columns: [", "takes one of"),
        ("replicates: again, ", "", "add a `replicate` stage"),
    ] {
        let study = project.read("study.yaml");
        project.edit("study.yaml", old, new);
        project.pleura("run study.yaml").ends(2).says(&[cause]);
        project.write("study.yaml", study);
    }
}

#[test]
fn both_steps_take_a_time_to_an_event() {
    let project = harmonised("batch: group");
    project.edit("study.yaml", "steps: [", "replicates: again\n      steps: [icc, ");
    project.edit("study.yaml", "{t_test: {p: 0.05}}, {lasso: {folds: 5}}", "variance");
    project.edit(
        "study.yaml",
        "  parts:",
        "  again: {replicate: {from: features, files: again.csv}}\n  parts:",
    );
    project.edit("study.yaml", "['f*']", "[f1, f2, f3]");
    project.edit("study.yaml", "outcome: outcome", "outcome: f12, event: outcome");
    project.edit("study.yaml", "model: svm", "model: cox");
    project.run();
    assert!(crate::modelling::metric(&project, "external", "c_index").is_finite());
    project.edit("study.yaml", "batch: group", "batch: outcome");
    project.pleura("run study.yaml").ends(2).says(&["neither batch nor covariate"]);
}

#[test]
fn replicates_of_a_namesake_feature_are_refused() {
    let project = replicated("from: coarse, perturb: {noise: 5}");
    let coarse =
        "  coarse:\n    extract: {from: derived, regions: lesion, bin_width: 50}\n  parts:\n";
    project.edit("study.yaml", "  parts:\n", coarse);
    project.pleura("plan study.yaml").ends(2).says(&["of another stage"]);
}
