//! Kinds of outcome and predictor, partitions, signatures and tests of columns.

use std::collections::{BTreeMap, BTreeSet};

use pleura::stats;
use rand::{RngExt, SeedableRng};

use crate::modelling::{metric, number};
use crate::project::{Project, Row};

/// `rate` and `grade` rise with `f1`, and `sick` follows `kind`. Two cases in turn are of one `owner`.
fn project(stages: &str) -> Project {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut sheet = "id,owner,site,grade,rate,kind,sick,f1,f2,f3\n".to_owned();
    for case in 0..160 {
        let (owner, grade) = (case / 2, case / 2 % 4 + 1);
        let [f1, f2, f3, noise] = [0.0; 4].map(|_: f64| random.random::<f64>());
        let (f1, kind) = (f1 + f64::from(grade), ["x", "y", "z"][random.random_range(0..3)]);
        let (site, sick) =
            (["A", "B"][case as usize / 120], u8::from((kind == "y") != (noise < 0.1)));
        sheet += &format!(
            "{case:03},{owner},{site},{grade},{},{kind},{sick},{f1},{f2},{f3}\n",
            60.0 + 5.0 * f1 + noise
        );
    }
    let project = Project::empty();
    project.write("cohort.csv", sheet);
    let features = "features: {table: {columns: 'f*'}}";
    project.write(
        "study.yaml",
        format!("cohort: {{sheet: cohort.csv}}\nstages:\n  {features}\n{stages}"),
    );
    project
}

fn modelled(split: &str, model: &str) -> Project {
    project(&format!(
        "  parts: {{split: {{{split}}}}}
  selected: {{select: {{from: features, split: parts, steps: standardize}}}}
  fitted: {{cross-validate: {{from: selected, model: {model}}}}}
  external: {{test: {{from: fitted}}}}\n"
    ))
}

fn sizes(rows: &[Row], column: &str) -> BTreeMap<String, usize> {
    let mut sizes = BTreeMap::new();
    rows.iter().for_each(|row| *sizes.entry(row[column].clone()).or_default() += 1);
    sizes
}

#[test]
fn several_classes_get_a_probability_each() {
    let project = modelled("outcome: grade, column: site, train: A", "svm");
    project.run();
    for row in project.rows("external.predictions") {
        let chances =
            ["1", "2", "3", "4"].map(|class| number(&row, &format!("probability_{class}")));
        assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(chances.iter().all(|&it| it <= chances[number(&row, "predicted") as usize - 1]));
    }
    assert!(
        metric(&project, "fitted", "auc") > 0.9
            && metric(&project, "fitted", "quadratic_kappa") > 0.8
    );
    assert_eq!(
        project.rows("external.confusion").iter().map(|it| number(it, "cases")).sum::<f64>(),
        40.0
    );
}

#[test]
fn a_number_is_predicted_in_its_own_units() {
    let project = modelled("outcome: rate, fraction: 0.75", "linear");
    project.edit("study.yaml", "steps: standardize", "steps: {range_scale: {outcome: true}}");
    project.run();
    let rows = project.rows("external.predictions");
    let squares = rows.iter().map(|row| (number(row, "score") - number(row, "outcome")).powi(2));
    let rmse = (squares.sum::<f64>() / rows.len() as f64).sqrt();
    // The noise is uniform from 0 to 1, with a deviation of 0.29.
    assert!((metric(&project, "external", "rmse") - rmse).abs() < 1e-12 && rmse < 0.35);
    assert_eq!(project.rows("fitted.coefficients")[0]["term"], "(intercept)");
}

#[test]
fn a_stray_word_among_numbers_is_no_class() {
    let project = modelled("outcome: grade, fraction: 0.75", "svm");
    project.edit("cohort.csv", "\n000,0,A,1,", "\n000,0,A,unknown,");
    project.pleura("run study.yaml").ends(2).says(&["line 2", "`unknown`", "`type: classes`"]);
    project.edit("study.yaml", "grade,", "grade, type: classes,");
    project.pleura("run study.yaml").ends(1).says(&["class `unknown`"]);
}

#[test]
fn categories_become_indicators() {
    let project = modelled("outcome: sick, fraction: 0.75", "{logistic: {penalty: none}}");
    project.edit("study.yaml", "columns: 'f*'", "categorical: kind");
    project.edit("study.yaml", ", steps: standardize", "");
    project.run();
    let sheet = crate::project::rows(&project.read("cohort.csv"));
    let training = Vec::from_iter(
        sheet.iter().zip(project.rows("parts")).filter(|it| it.1["partition"] == "train"),
    );
    let count = |kind: &str, sick: &str| {
        training.iter().filter(|it| it.0["kind"] == kind && it.0["sick"] == sick).count() as f64
    };
    let odds = |kind| count(kind, "1") / count(kind, "0");
    let row = &project.rows("fitted.coefficients")[1];
    assert_eq!(row["term"], "kind=y");
    assert!((number(row, "odds_ratio") / (odds("y") / odds("x")) - 1.0).abs() < 1e-6);
}

#[test]
fn a_patient_never_spans_partitions_or_folds() {
    let project =
        modelled("outcome: grade, column: site, train: A, fraction: 0.8, borrow: {B: 0.4}", "knn");
    project.edit("study.yaml", "sheet:", "patient: owner, sheet:");
    project.run();
    let expected =
        [("B", 24), ("test", 24), ("train", 112)].map(|(name, size)| (name.to_owned(), size));
    assert_eq!(sizes(&project.rows("parts"), "partition"), expected.into());
    for (result, column) in [("parts", "partition"), ("fitted.predictions", "fold")] {
        assert!(project.rows(result).chunks(2).all(|cases| cases[0][column] == cases[1][column]));
    }
    project.edit("cohort.csv", "\n000,0,A", "\n000,0,B");
    project.pleura("run study.yaml").ends(2).says(&["`000` and `001` are of one patient"]);
}

#[test]
fn the_flow_counts_who_left_and_why() {
    let project = project(
        "  parts: {split: {outcome: sick, include: {grade: {below: 4}}, column: site, train: A}}",
    );
    project.edit("study.yaml", "sheet:", "include: {owner: {from: 4}}, sheet:");
    project.edit("cohort.csv", "\n008,4,A", "\n008,4,");
    project.run().says(&["left out 1 case because `site` is blank: `008`"]);
    let flow = Vec::from_iter(project.rows("parts.flow").iter().map(|row| number(row, "cases")));
    assert_eq!(flow, [160.0, 8.0, 1.0, 38.0, 83.0, 30.0]);
    assert_eq!(project.rows("parts.left_out").len(), 47);
}

#[test]
fn signatures_are_weighted_sums_and_are_tested_in_and_out_of_sample() {
    let project = project(
        "  parts: {split: {outcome: rate, column: site, train: A}}
  selected: {select: {from: features, split: parts, steps: lasso, signatures: {all: '*', first: f1, none: g}}}
  stages: {test: {from: selected, by: grade}}",
    );
    project.run().says(&["`none`, so its sums are blank", "in-sample and circular"]);
    let (weights, sheet) =
        (project.rows("selected"), crate::project::rows(&project.read("cohort.csv")));
    let signatures = project.rows("selected.signatures");
    for row in &signatures {
        let case = &sheet[number(row, "id") as usize];
        let sum: f64 =
            weights.iter().map(|it| number(it, "weight") * number(case, &it["feature"])).sum();
        assert!((number(row, "all") - sum).abs() < 1e-12);
    }
    assert_eq!(Vec::from_iter(sizes(&signatures, "partition").into_values()), [40, 120]);
    let pairs = project.rows("stages.pairs");
    assert_eq!(
        BTreeSet::from_iter(pairs.iter().map(|row| &*row["partition"])),
        ["B", "train"].into()
    );
    let held_out = |grade: usize| {
        let rows = signatures.iter().filter(|row| row["partition"] == "B");
        let rows =
            rows.filter(|row| sheet[number(row, "id") as usize]["grade"] == grade.to_string());
        Vec::from_iter(rows.map(|row| number(row, "all")))
    };
    let groups = [1, 2, 3, 4].map(held_out);
    let expected = stats::dunn(&groups.each_ref().map(Vec::as_slice));
    let found = pairs.iter().filter(|row| row["partition"] == "B" && row["column"] == "all");
    assert!(
        found
            .map(|row| number(row, "p_adjusted"))
            .eq(expected.iter().map(|it| (6.0 * it.1.p).min(1.0)))
    );
}

#[test]
fn without_held_out_cases_a_signature_is_refitted_to_be_tested() {
    let project = project(
        "  parts: {split: {outcome: rate}}
  selected: {select: {from: features, split: parts, steps: lasso, signatures: {all: '*'}}}
  plain: {select: {from: features, split: parts, steps: lasso}}
  each: {test: {from: plain, columns: f1, by: grade, against: f1}}",
    );
    project.run();
    let rows = project.rows("selected.signatures");
    let (training, left_out) = rows.split_at(160);
    assert!((52..=54).contains(&left_out.len()) && left_out[0]["partition"] == "left_out");
    assert!(left_out.iter().all(|row| row["all"] != training[number(row, "id") as usize]["all"]));
    assert!(
        project.rows("each").iter().map(|row| [&*row["column"], &row["by"]]).eq([["f1", "grade"]])
    );
}

#[test]
fn a_column_is_never_tested_in_place_of_its_namesake() {
    let project = Project::empty();
    let sheet = |age: fn(usize) -> usize| {
        let rows = (0..20).map(|case| format!("{case},{},{}\n", case % 2, age(case)));
        "id,group,age\n".to_owned() + &String::from_iter(rows)
    };
    project.write("cohort.csv", sheet(|case| 40 + case));
    project.write("later.csv", sheet(|case| 50 + case + 30 * (case % 2)));
    for from in ["ages", "scaled"] {
        let study = format!(
            "cohort: {{sheet: cohort.csv}}
stages:
  ages: {{table: {{columns: age}}}}
  parts: {{split: {{outcome: group}}}}
  scaled: {{select: {{from: ages, split: parts, steps: standardize}}}}
  tested: {{test: {{from: {from}, by: group, against: age}}}}"
        );
        project.write("study.yaml", study);
        project.run();
        project.edit("study.yaml", "{columns: age}", "{file: later.csv, columns: '*ge'}");
        project.pleura("run study.yaml").ends(1).says(&["`age` names both", "another name"]);
    }
}

#[test]
fn the_positive_class_is_asked_for_and_orders_the_groups() {
    let project = project(
        "  parts: {split: {outcome: mild}}
  tested: {test: {from: features, columns: f1, split: parts, by: mild}}",
    );
    let derive = "derive: {mild: {from: grade, map: {1: 1, 2: 1, 3: 2, 4: 2}}}, sheet:";
    project.edit("study.yaml", "sheet:", derive);
    project.pleura("run study.yaml").ends(2).says(&["which of `1`, `2`"]);
    for (positive, auc) in [("1", 0.0), ("2", 1.0)] {
        let study = project.read("study.yaml");
        project.edit(
            "study.yaml",
            "outcome: mild",
            &format!("outcome: mild, positive: {positive}"),
        );
        project.run();
        let test = &project.rows("tested")[0];
        assert_eq!((&*test["second"], number(test, "value")), (positive, auc));
        project.write("study.yaml", study);
    }
}

#[test]
fn idle_predictors_and_gaps_in_held_out_cases_are_named() {
    let project = Project::empty();
    let row = |case: usize| match case {
        ..30 => format!("{case},A,{},{case},7,\n", case % 2),
        _ => format!("{case},B,{},,7,\n", case % 2),
    };
    project.write(
        "cohort.csv",
        "id,site,outcome,f1,f2,f3\n".to_owned() + &String::from_iter((0..40).map(row)),
    );
    project.write(
        "study.yaml",
        crate::modelling::STUDY.replace(", {t_test: {p: 0.05}}, {lasso: {folds: 5}}", ""),
    );
    project.run().says(&["of no use: `f2`, `f3`", "`f1`, which 10 of 10 held-out cases lack"]);
}

/// The screening paper's own table: 24 of 50 and 11 of 25 patients are women.
#[test]
fn a_baseline_table_compares_partitions() {
    let project = Project::empty();
    let row = |case: usize| {
        let (site, woman) = if case < 50 { ("A", case < 24) } else { ("B", case < 61) };
        format!("{case},{site},{},{},{}\n", case % 2, if woman { "F" } else { "M" }, 30 + case % 37)
    };
    project.write(
        "cohort.csv",
        "id,site,covid,sex,age\n".to_owned() + &String::from_iter((0..75).map(row)),
    );
    project.write(
        "study.yaml",
        "cohort: {sheet: cohort.csv}
stages:
  clinical: {table: {columns: age, categorical: sex}}
  parts: {split: {outcome: covid, column: site, train: A}}
  baseline: {test: {from: clinical, split: parts, by: partition, against: covid}}",
    );
    project.run();
    let tests = project.rows("baseline");
    assert!(tests.iter().map(|row| &row["test"]).eq(["mann_whitney", "chi_squared", "spearman"]));
    assert_eq!(format!("{:.3}", number(&tests[1], "p")), "0.935");
    let groups = project.rows("baseline.groups");
    assert_eq!(
        groups[2..4].iter().map(|row| number(row, "share")).collect::<Vec<_>>(),
        [0.48, 0.44]
    );
    assert!(
        (number(&groups[1], "mean")
            - (50..75).map(|case| f64::from(30 + case % 37)).sum::<f64>() / 25.0)
            .abs()
            < 1e-12
    );
}

#[test]
fn subgroups_have_the_metrics_of_their_own_cases() {
    let project = modelled("outcome: sick, column: site, train: A", "logistic");
    project.edit(
        "study.yaml",
        "{from: fitted}",
        "{from: fitted, subgroups: grade, in_sample: true}",
    );
    project.run();
    let (predictions, sheet) =
        (project.rows("external.predictions"), crate::project::rows(&project.read("cohort.csv")));
    for row in project.rows("external.subgroups").iter().filter(|row| row["metric"] == "accuracy") {
        let is_own = |it: &&Row| {
            it["partition"] == row["partition"]
                && sheet[number(it, "id") as usize]["grade"] == row["group"]
        };
        let right =
            predictions.iter().filter(is_own).filter(|it| it["predicted"] == it["outcome"]).count();
        assert_eq!(number(row, "value"), right as f64 / number(row, "cases"));
    }
    assert_eq!(project.rows("external.contrasts").len(), 1 + 2 * 6);
    assert_eq!(project.rows("external.features").len(), 2 * 3);
}
