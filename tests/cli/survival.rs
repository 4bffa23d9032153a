//! A time to an event, from the sheet to the report.

use pleura::stats::{self, FollowUp};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::modelling::{metric, number};
use crate::project::{Project, Row, rows};

const STUDY: &str = "\
study: small
cohort: {sheet: cohort.csv}
stages:
  features: {table: {columns: ['f*']}}
  parts: {split: {outcome: days, event: died, column: site, train: [A]}}
  selected: {select: {from: features, split: parts, steps: [univariate_cox, lasso]}}
  fitted: {cross-validate: {from: selected, model: cox}}
  external: {test: {from: fitted}}
";

/// Each case's line after `edit`, which is given its number and its time and event as text.
fn sheet(edit: impl Fn(usize, &mut String, &mut String)) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let line = |case: usize| {
        let [a, b, c, luck, end]: [f64; 5] = random.random();
        let (event, end) = (-900.0 * luck.ln() / (4.0 * a).exp(), 900.0 * end);
        let (mut days, mut died) =
            (event.min(end).ceil().to_string(), u8::from(event < end).to_string());
        edit(case, &mut days, &mut died);
        let (site, arm) = (["A", "B"][case / 90], ["x", "y"][usize::from(a + b > 1.0)]);
        format!("c{case:03},{site},{},{arm},{days},{died},{a:.4},{b:.4},{c:.4}\n", case % 3)
    };
    "id,site,third,arm,days,died,f1,f2,f3\n".to_owned() + &String::from_iter((0..150).map(line))
}

fn project() -> Project {
    let project = Project::empty();
    project.write("study.yaml", STUDY);
    project.write("cohort.csv", sheet(|_, _, _| {}));
    project
}

fn follow_up(row: &Row) -> FollowUp {
    FollowUp { time: number(row, "outcome"), event: row["event"] == "1" }
}

#[test]
fn metrics_groups_and_the_report_follow_from_the_predictions() {
    let project = project();
    project.edit("study.yaml", "from: fitted", "from: fitted, in_sample: true, subgroups: arm");
    project.edit("study.yaml", "model: cox", "model: cox, cutoff: {quantile: 0.7}");
    assert!(project.pleura("run study.yaml").ends(0).stdout.contains("fitted, cv: c_index 0."));
    let (page, cutoff) = (project.read("results/small/report.html"), project.rows("fitted.cutoff"));
    for (stage, partition) in [("fitted", "cv"), ("external", "B"), ("external", "train")] {
        let table = |name: &str| {
            let mut rows = project.rows(&format!("{stage}.{name}"));
            rows.retain(|row| row["partition"] == partition);
            rows
        };
        let all = table("predictions");
        let risks = Vec::from_iter(all.iter().map(|row| number(row, "score")));
        let index = stats::c_index(&Vec::from_iter(all.iter().map(follow_up)), &risks);
        let found = ["value", "low", "high"].map(|it| number(&table("metrics")[0], it));
        assert!(found == [index.value, index.low, index.high] && index.low > 0.6);

        let groups = ["low", "high"].map(|group| {
            Vec::from_iter(all.iter().filter(|row| row["predicted"] == group).map(follow_up))
        });
        let test = &table("log_rank")[0];
        let expected = stats::log_rank(&[&groups[0], &groups[1]]);
        assert_eq!(number(test, "statistic"), expected.statistic);
        assert!(number(test, "hazard_ratio") > 1.0, "a high risk means a sooner event");
        match partition {
            "cv" => assert_eq!([&test["p"], &test["low"], &test["high"]], [""; 3]),
            _ => assert!(number(test, "p") == expected.p && number(test, "low") > 1.0),
        }
        let median = stats::median_survival(&stats::kaplan_meier(&groups[1])).value;
        assert_eq!(number(&table("risk_groups")[1], "median"), median);
        assert_eq!(number(&table("kaplan_meier")[0], "at_risk"), groups[0].len() as f64);
        if partition == "train" {
            assert!(groups[0].len() == 63 && risks.iter().sum::<f64>().abs() < 1e-9);
        }
        let is_high = |row: &Row| number(row, "score") >= number(&cutoff[0], "cutoff");
        assert!(
            partition == "cv" || all.iter().all(|it| is_high(it) == (it["predicted"] == "high"))
        );
        assert!(page.contains(&format!("{:.3} ({:.3} to {:.3})", found[0], found[1], found[2])));
    }
    let first = &project.rows("fitted.coefficients")[0];
    assert!(
        first["term"] == "f1" && number(first, "hazard_ratio") == number(first, "estimate").exp()
    );
    assert!(number(&project.rows("external.features")[0], "c_index") > 0.6);
    assert!(number(&project.rows("external.contrasts")[0], "c_index_difference").abs() < 0.2);
    for words in
        ["Survival by risk group", "At risk", "Hazard ratio", "the 0.7 quantile", "with the event"]
    {
        assert!(page.contains(words), "no `{words}`");
    }
    for words in ["AUC", "DeLong", "Predicted against", "Odds", "NaN"] {
        assert!(!page.contains(words), "`{words}`");
    }
}

#[test]
fn a_fold_s_own_times_and_events_leave_its_risks_and_groups() {
    let project = project();
    project.edit("study.yaml", "model: cox", "model: cox, groups: third");
    let [before, after] = [false, true].map(|is_changed| {
        let change = |case: usize, days: &mut String, died: &mut String| {
            if is_changed && case.is_multiple_of(3) {
                (*days, *died) = ((case + 1).to_string(), (case % 2).to_string());
            }
        };
        project.write("cohort.csv", sheet(change));
        project.run();
        project.rows("fitted.predictions")
    });
    for (old, new) in before.iter().zip(&after) {
        assert_eq!(old["score"] == new["score"], old["fold"] == "1");
        assert!(old["predicted"] == new["predicted"] || old["fold"] != "1");
    }
}

#[test]
fn events_are_read_as_users_type_them_and_never_guessed() {
    let project = project();
    project.run();
    let usual = project.show("external");
    for (values, positive) in [
        (["FALSE", "True"], None),
        (["0.0", "1.0"], None),
        (["alive", "Dead"], Some("dead")),
        (["1", "2"], Some("2")),
    ] {
        project.write("study.yaml", STUDY);
        project.write(
            "cohort.csv",
            sheet(|_, _, died| *died = values[usize::from(died == "1")].into()),
        );
        if let Some(positive) = positive {
            project
                .pleura("run study.yaml")
                .ends(2)
                .says(&["which value means the event", "`positive`"]);
            project.edit(
                "study.yaml",
                "event: died",
                &format!("event: died, positive: {positive}"),
            );
        }
        project.run();
        assert_eq!(project.show("external"), usual);
    }
    for name in ["censored", "OS_CNSR", "event_free"] {
        project.write("study.yaml", STUDY.replace("died", name));
        project.write("cohort.csv", sheet(|_, _, _| {}).replace("died", name));
        project.pleura("run study.yaml").ends(2).says(&["which value means the event"]);
    }
    project.write("study.yaml", STUDY);
    project.write("cohort.csv", sheet(|_, _, died| *died = "1".into()));
    project.run();
}

#[test]
fn odd_times_are_left_out_or_refused_by_name() {
    let project = project();
    let first = |cells: &[[&str; 2]]| {
        let edit = |case: usize, days: &mut String, died: &mut String| {
            if let Some(cells) = cells.get(case) {
                [*days, *died] = cells.map(String::from);
            }
        };
        project.write("cohort.csv", sheet(edit));
        project.pleura("run study.yaml")
    };
    first(&[["", "1"], ["5", "NA"], ["0", "0"], ["0", "1"]]).ends(0);
    assert!(project.rows("parts.left_out").iter().map(|row| &row["reason"]).eq([
        "`days` is blank",
        "`died` is blank",
        "`days` is 0, and without the event"
    ]));
    assert_eq!(follow_up(&project.rows("parts.cases")[0]), FollowUp { time: 0.0, event: true });
    first(&[["-3", "1"]]).ends(2).says(&["line 2", "negative time `-3`"]);
    first(&[["2020-01-31", "1"]]).ends(2).says(&["the outcome is a time, but"]);
    first(&[["inf", "0"]]).ends(2).says(&["infinite"]);
    first(&[["3", "2"]]).ends(2).says(&["`event` takes two values"]);
}

#[test]
fn what_cannot_take_survival_is_refused_before_anything_runs() {
    let project = project();
    for (old, new, words) in [
        ("univariate_cox", "t_test", "use `univariate_cox` or `lasso`"),
        ("lasso", "{lasso: {family: logistic}}", "leave out `family`"),
        ("lasso", "forward", "give it `model: cox`"),
        ("lasso", "{standardize: {outcome: true}}", "leave out `outcome: true`"),
        ("model: cox", "model: random_forest", "use `cox`"),
        ("model: cox", "model: cox, cutoff: youden", "`{quantile: 0.5}`"),
        ("model: cox", "model: cox, tune: {metric: auc}", "`c_index` for a time"),
        ("{test: {from: fitted}}", "{compare: {from: fitted, metric: auc}}", "has no metric `auc`"),
        (" event: died,", "", "a column as its `event`"),
        ("event: died", "type: survival", "needs two columns"),
        ("'f*'", "f1, days", "`days` would give the outcome away"),
        ("'f*'", "f1, died", "`died` would give the outcome away"),
        ("{sheet:", "{derive: {fit: {from: died, map: {0: 1, 1: 0}}}, sheet:", "`fit` would give"),
    ] {
        project.write("study.yaml", STUDY.replace(old, new));
        project.pleura("run study.yaml").ends(2).says(&[words]);
    }
}

#[test]
fn the_ids_of_a_small_cohort_make_no_groups() {
    let project = project();
    let lines = project.read("cohort.csv");
    let kept = lines.split_inclusive('\n').step_by(9);
    project.write("cohort.csv", String::from_iter(kept));
    for (test, words) in [
        ("from: features, by: id", "`id` cannot make groups"),
        ("from: fitted, subgroups: id", "`id` cannot make subgroups"),
    ] {
        project.write("study.yaml", STUDY.replace("from: fitted", test));
        project.pleura("run study.yaml").ends(2).says(&[words]);
    }
}

#[test]
fn designs_are_compared_and_single_columns_tested() {
    let project = project();
    let more = "  weak: {select: {from: features, columns: f3, split: parts}}
  plain: {cross-validate: {from: weak, model: cox, tune: {grid: {ridge: [1, 9]}}, permutations: 2}}
  plain-external: {test: {from: plain}}
  verdict: {compare: {from: [fitted, external], baseline: [plain, plain-external]}}
  clinical: {table: {columns: f1, categorical: arm}}
  single: {test: {from: clinical, split: parts, against: days}}
";
    project.write("study.yaml", STUDY.to_owned() + more);
    project.run();
    let pairs = project.rows("verdict.pairs");
    assert!(pairs.iter().map(|row| &row["test"]).eq(["corrected_t", "jackknife_z"]));
    assert!(pairs.iter().all(|row| row["better"] == "fitted"));
    let gap =
        metric(&project, "plain-external", "c_index") - metric(&project, "external", "c_index");
    assert_eq!(number(&pairs[1], "difference"), gap);

    let (tests, cases) = (project.rows("single.tests"), project.rows("parts.cases"));
    let arms = rows(&project.read("cohort.csv"));
    let [x, y] = ["x", "y"].map(|arm| {
        let own = cases.iter().zip(&arms).filter(|it| it.1["arm"] == arm);
        Vec::from_iter(own.map(|it| follow_up(it.0)))
    });
    let of = |test: &str| tests.iter().find(|row| row["test"] == test).unwrap();
    assert_eq!(number(of("log_rank"), "p"), stats::log_rank(&[&x, &y]).p);
    assert!(of("log_rank")["second"] == "y" && number(of("log_rank"), "low") > 1.0);
    assert!((number(of("cox"), "low")..number(of("cox"), "high")).contains(&4f64.exp()));
    assert!(project.read("results/small/report.html").contains("Survival by arm"));
}

#[test]
fn outcomes_that_share_their_times_are_named_with_their_events() {
    let project = project();
    let more = "  other: {split: {outcome: days, event: arm, positive: 'y'}}
  weak: {select: {from: features, columns: f3, split: other}}
  plain: {cross-validate: {from: weak, model: cox}}
  both: {compare: {from: [fitted, plain]}}
  alone: {compare: {from: fitted}}
";
    project.write("study.yaml", STUDY.to_owned() + more);
    project.run();
    let both = project.rows("both.verdict");
    assert!(both.iter().map(|row| &row["outcome"]).eq(["days (died = 1)", "days (arm = y)"]));
    assert_eq!(project.rows("alone.verdict")[0]["outcome"], "days");
}

#[test]
fn an_exported_model_gives_the_same_risks_and_groups() {
    let project = project();
    project.run();
    project.pleura("export study.yaml fitted").ends(0);
    let predicted = rows(
        &project.pleura("predict exports/small/fitted/fitted.model.json cohort.csv").ends(0).stdout,
    );
    for (new, old) in predicted[90..].iter().zip(project.rows("external.predictions")) {
        assert!(["id", "score", "predicted"].iter().all(|&it| new[it] == old[it]));
        let parts = new.keys().filter(|name| name.starts_with("from_")).map(|it| number(new, it));
        assert!((parts.sum::<f64>() - number(new, "score")).abs() < 1e-12);
    }
}

#[test]
fn a_censored_time_is_no_plain_number() {
    let project = Project::empty();
    project.write("cohort.csv", "id,days,died,f\na,1,1,3\nb,2,0,1\nc,3,1,2\n");
    let study = "cohort: {sheet: cohort.csv}
stages:
  tested: {test: {from: features, against: days}}
  features: {table: {columns: f}}
  parts: {split: {outcome: days, event: died}}";
    project.write("study.yaml", study);
    project.pleura("plan study.yaml").ends(2).says(&["may be censored", "`split: parts`"]);
}
