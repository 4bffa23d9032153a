//! Nothing leaks from the rows that are scored into what is fitted.

use pleura::learn::{Model, Step};
use pleura::stats::{FollowUp, auc, c_index};
use pleura::study::Study;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::project::{Project, Row};

pub const STUDY: &str = "\
cohort: {sheet: cohort.csv}
stages:
  features: {table: {columns: ['f*']}}
  parts: {split: {outcome: outcome, column: site, train: [A]}}
  selected:
    select:
      from: features
      split: parts
      steps: [impute, standardize, {t_test: {p: 0.05}}, {lasso: {folds: 5}}]
  fitted: {cross-validate: {from: selected, model: svm, folds: 5}}
  external: {test: {from: fitted}}
";

/// There are three groups. The last third is site B, and is drawn from `held_out_seed`. `signal` shifts three features.
pub fn sheet(cases: usize, features: usize, signal: f64, seed: u64, held_out_seed: u64) -> String {
    let mut rngs = [seed, held_out_seed + 1000].map(ChaCha8Rng::seed_from_u64);
    let mut text =
        (1..=features).fold("id,site,outcome,group".to_owned(), |text, at| format!("{text},f{at}"));
    for case in 0..cases {
        let site = usize::from(3 * case >= 2 * cases);
        let rng = &mut rngs[site];
        let outcome = u8::from(rng.random_bool(0.5));
        text += &format!("\n{case:03},{},{outcome},{}", ["A", "B"][site], case % 3);
        for feature in 0..features {
            let shift = if feature < 3 { signal * f64::from(outcome) } else { 0.0 };
            let value = rng.random::<f64>() + shift;
            text += &if rng.random_bool(0.02) { ",".to_owned() } else { format!(",{value:.5}") };
        }
    }
    text + "\n"
}

pub fn project(sheet: &str) -> Project {
    let project = Project::empty();
    project.write("study.yaml", STUDY);
    project.write("cohort.csv", sheet);
    project.write("again.csv", measured_again(sheet));
    project
}

/// Every second case, with an error that grows from one feature to the next.
fn measured_again(sheet: &str) -> String {
    let line = |line: &str| {
        let cells = line.split(',').enumerate().map(|(at, cell)| match cell.parse::<f64>() {
            Ok(value) if at > 3 => {
                (value + 0.01 * (at % 50) as f64 * (1e4 * value).sin()).to_string()
            }
            _ => cell.to_owned(),
        });
        Vec::from_iter(cells).join(",") + "\n"
    };
    sheet.lines().step_by(2).map(line).collect()
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

pub fn metric(project: &Project, stage: &str, name: &str) -> f64 {
    number(project.rows(stage).iter().find(|row| row["metric"] == name).unwrap(), "value")
}

/// The study with each registered model and step in turn, and with a model of two models' scores.
pub fn each_method() -> Vec<(&'static str, String)> {
    let settings = include_str!("../data/learn/quick_settings.json");
    let settings: serde_json::Value = serde_json::from_str(settings).unwrap();
    let quick = |name: &str| format!("{{{name}: {}}}", settings.get(name).unwrap_or(&json!({})));
    let models = Model::NAMES.iter().filter(|&&name| name != "cox").map(|&name| {
        let of_number =
            STUDY.replace("train:", "type: number, train:").replace("{t_test: {p: 0.05}}, ", "");
        (name, if name == "linear" { &of_number } else { STUDY }.replace("svm", &quick(name)))
    });
    let steps = Step::NAMES.iter().filter(|&&name| name != "univariate_cox").map(|&name| {
        // Steps that are slow on many columns follow a filter, and one needs weights.
        let last =
            if name == "combination" { format!("lasso, {}", quick(name)) } else { quick(name) };
        let study = STUDY.replace("{lasso: {folds: 5}}", &last).replace("svm", "logistic");
        let replicated =
            study.replace("      steps:", "      replicates: again\n      steps:").replace(
                "  parts:",
                "  again: {replicate: {from: features, files: again.csv}}\n  parts:",
            );
        (name, if name == "icc" { replicated } else { study })
    });
    let stacked = STUDY.replace(
        "  fitted: {cross-validate: {from: selected, model: svm",
        "  near: {cross-validate: {from: selected, model: knn}}
  plain: {cross-validate: {from: selected, model: logistic}}
  stack: {select: {from: [near, plain], split: parts}}
  fitted: {cross-validate: {from: stack, model: logistic",
    );
    // The outcome becomes the event, and the group gives its time.
    let timed = |study: &str, last: &str| {
        study
            .replace("{sheet:", "{derive: {days: {from: group, map: {0: 8, 1: 3, 2: 5}}}, sheet:")
            .replace("outcome: outcome", "outcome: days, event: outcome")
            .replace("{t_test: {p: 0.05}}, {lasso: {folds: 5}}", &format!("univariate_cox{last}"))
            .replace("svm", "cox")
            .replace("logistic", "cox")
            .replace("knn", "{cox: {ridge: 30}}")
    };
    let survival = [
        ("cox", timed(STUDY, "")),
        ("Cox lasso", timed(STUDY, ", lasso")),
        ("Cox elastic net", timed(STUDY, ", elastic_net")),
        ("Cox stepwise", timed(STUDY, ", stepwise")),
        ("Cox forward", timed(STUDY, ", {forward: {model: cox, repeats: 1, max_features: 2}}")),
        ("Cox stacked", timed(&stacked, "")),
    ];
    models.chain(steps).chain([("stacked", stacked)]).chain(survival).collect()
}

/// Selecting before cross-validating gives an AUC above 0.9 on such tables. The standard error of
/// each mean below is about 0.025.
#[test]
fn pure_noise_scores_at_chance() {
    const TABLES: u64 = 12;
    let projects =
        Vec::from_iter((0..TABLES).map(|seed| project(&sheet(120, 300, 0.0, seed, seed))));
    for (name, study) in each_method() {
        let mut means = [0.0; 2];
        for project in &projects {
            project.write("study.yaml", &study);
            // Through the library, since hundreds of folders of results would take minutes to sync.
            let study = Study::load(&project.path("study.yaml"), &Default::default()).unwrap();
            let run = study.run(&Default::default(), &pleura::engine::Silent).unwrap();
            assert!(run.is_complete(), "{name}");
            // Those of `fitted` and `external` come last.
            let predictions =
                run.results.iter().rev().filter(|result| result.name == "predictions");
            for (mean, result) in means.iter_mut().zip(predictions) {
                let table = &result.object.table;
                let outcome = table.column("outcome").unwrap();
                let positive =
                    Vec::from_iter((0..table.rows()).map(|row| outcome.number(row) == 1.0));
                let scores = table.numbers("score").unwrap();
                let found = match table.column("event") {
                    None => auc(&positive, scores),
                    Some(event) => {
                        let case = |row| FollowUp {
                            time: outcome.number(row),
                            event: event.number(row) == 1.0,
                        };
                        c_index(&Vec::from_iter((0..table.rows()).map(case)), scores)
                    }
                };
                *mean += found.value / TABLES as f64;
            }
        }
        assert!(means.iter().all(|mean| (mean - 0.5).abs() < 0.075), "{name}: {means:?}");
    }
}

#[test]
fn changing_held_out_rows_changes_no_fitted_value() {
    for (name, study) in each_method() {
        let [one, other] = [1, 2].map(|held_out_seed| {
            // One held-out case is the same in both, so its score shows the whole fitted model.
            let probe = format!("probe,B,1,0{}\n", ",0.7".repeat(40));
            let project = project(&(sheet(90, 40, 0.4, 1, held_out_seed) + &probe));
            project.write("study.yaml", &study);
            project.run();
            project
        });
        for result in ["selected.features", "fitted.predictions"] {
            assert_eq!(one.show(result), other.show(result), "{name}");
        }
        let [ones, others] = [&one, &other].map(|project| project.rows("external.predictions"));
        assert!(ones != others && ones.last() == others.last(), "{name}");

        one.write("cohort.csv", other.read("cohort.csv"));
        one.write("again.csv", other.read("again.csv"));
        assert_eq!(one.run().count("computed", ["selected", "fitted", "external"]), [0, 0, 2]);
    }
}

#[test]
fn flipping_a_fold_s_outcomes_leaves_its_predictions() {
    let sheet = sheet(90, 40, 0.4, 1, 1);
    let flipped =
        sheet.replace(",A,0,0,", ",A,x,0,").replace(",A,1,0,", ",A,0,0,").replace(",x,", ",1,");
    let projects = [project(&sheet), project(&flipped)];
    for (name, study) in each_method() {
        let [before, after] = projects.each_ref().map(|project| {
            project.write("study.yaml", study.replace(", folds: 5}}", ", groups: group}}"));
            project.run();
            project.rows("fitted.predictions")
        });
        let scores = |rows: &[Row], is_flipped: bool| {
            let rows = rows.iter().filter(|row| (row["fold"] == "1") == is_flipped);
            Vec::from_iter(rows.map(|row| [&row["score"], &row["predicted"]].map(String::clone)))
        };
        assert_eq!(scores(&before, true).len(), 20);
        assert_eq!(scores(&before, true), scores(&after, true), "{name}");
        assert_ne!(scores(&before, false), scores(&after, false), "{name}");
    }
}

#[test]
fn a_case_does_not_shape_the_model_that_scores_its_fold() {
    let project = project(&sheet(90, 40, 0.4, 1, 1));
    project.run();
    let before = project.rows("fitted.predictions");
    let sheet = project.read("cohort.csv");
    let line = sheet.lines().nth(1).unwrap();
    project.edit("cohort.csv", line, &format!("{}{}", &line[.."000,A,0,0".len()], ",9".repeat(40)));
    project.run();
    for (old, new) in before.iter().zip(project.rows("fitted.predictions")).skip(1) {
        assert_eq!(
            old["score"] == new["score"],
            old["fold"] == before[0]["fold"],
            "case {}",
            old["id"]
        );
    }
}

#[test]
fn metrics_follow_from_the_predictions() {
    let project = project(&sheet(90, 40, 0.4, 1, 1));
    project.edit("study.yaml", "svm, folds: 5", "svm, folds: 5, repeats: 2");
    project.run();
    for (stage, repeats) in [("fitted", vec!["1", "2"]), ("external", vec![""])] {
        let all = project.rows(&format!("{stage}.predictions"));
        let (mut auc, mut accuracy) = (0.0, 0.0);
        for repeat in &repeats {
            let rows: Vec<_> = all.iter().filter(|row| row["repeat"] == *repeat).collect();
            let scores = |class| {
                Vec::from_iter(
                    rows.iter()
                        .filter(|row| row["outcome"] == class)
                        .map(|row| number(row, "score")),
                )
            };
            let (cases, controls) = (scores("1"), scores("0"));
            let pairs = cases
                .iter()
                .flat_map(|case| controls.iter().map(move |control| case.total_cmp(control)));
            auc += pairs.map(|order| f64::from(order as i8 + 1) / 2.0).sum::<f64>()
                / (cases.len() * controls.len()) as f64;
            accuracy += rows.iter().filter(|row| row["predicted"] == row["outcome"]).count() as f64
                / rows.len() as f64;
        }
        for (name, sum) in [("auc", auc), ("accuracy", accuracy)] {
            assert!((metric(&project, stage, name) - sum / repeats.len() as f64).abs() < 1e-12);
        }
        assert!(metric(&project, stage, "auc") > 0.8, "the signal is strong");
    }
}

#[test]
fn text_classes_give_the_scores_of_numbers() {
    let project = project(&sheet(60, 10, 0.4, 1, 1));
    project.run();
    let numbered = project.show("external");
    for (old, new) in
        [("A,1,", "A,Sick,"), ("B,1,", "B,sick,"), ("A,0,", "A,well,"), ("B,0,", "B,well,")]
    {
        project.edit("cohort.csv", old, new);
    }
    project.pleura("run study.yaml").ends(2).says(&["`positive`", "`Sick`"]);
    project.edit("study.yaml", "outcome: outcome", "outcome: outcome, positive: sick");
    project.run();
    assert_eq!(project.show("external"), numbered);
    assert!(project.show("external.predictions").contains(",Sick,Sick,"));
}

#[test]
fn a_fraction_holds_out_the_rest() {
    let project = project(&sheet(60, 10, 0.4, 1, 1));
    project.edit("study.yaml", "column: site, train: [A]", "fraction: 0.8");
    project.run();
    assert_eq!(project.rows("fitted.predictions").len(), 48);
    assert!(
        project.rows("external.predictions").iter().map(|row| &row["partition"]).eq(["test"; 12])
    );
}

#[test]
fn the_outcome_and_its_kin_cannot_be_predictors() {
    let project = project(&sheet(30, 3, 0.0, 1, 1));
    let derived = "derive: {flipped: {from: outcome, map: {0: 1, 1: 0}}}, sheet:";
    project.edit("study.yaml", "sheet:", derived);
    project.pleura("run study.yaml").ends(2).says(&["`flipped` would give the outcome away"]);
    project.edit("study.yaml", "['f*']", "[f1, Outcome]");
    project.edit("study.yaml", "outcome: outcome", "outcome: flipped");
    project.pleura("run study.yaml").ends(2).says(&["`outcome` would give the outcome away"]);
}

#[test]
fn a_fold_without_features_says_so() {
    let project = project(&sheet(60, 3, 0.0, 1, 1));
    project.edit("study.yaml", "p: 0.05", "p: 1e-12");
    project.run().says(&["in 5 of 5 folds: no feature survived"]);
    assert_eq!(metric(&project, "external", "auc"), 0.5);
}
