//! Kills, full disks, damage, races and changing inputs give no wrong or stale result, and need no
//! step by hand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use pleura::formats::encode_nifti;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::project::{Project, STUDY, scan};

const RESULTS: &str = "results/small";
const RECORD: &str = "run.json";

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Two versions of the study, with the results of a clean run of each.
fn versions(project: &Project) -> [(String, Files); 2] {
    let first = STUDY.replace("{column: mask}", "{column: mask, pictures: true}");
    let second = STUDY.replace("bin_width: 25", "bin_width: 10").replace("external", "held-out");
    [second, first].map(|study| {
        project.write("study.yaml", &study);
        project.pleura("run study.yaml --cache clean/cache --out clean/out").ends(0);
        let files = project.results("clean/out");
        std::fs::remove_dir_all(project.path("clean")).unwrap();
        (study, files)
    })
}

/// What a reader would take for results.
fn visible(project: &Project, folder: &str) -> Files {
    let mut files = project.results(folder);
    files.retain(|name, _| {
        !name.starts_with("outdated") && !name.to_str().unwrap().starts_with('.')
    });
    files
}

fn is_complete(files: &Files) -> bool {
    let record = files.get(Path::new(RECORD)).map(|bytes| serde_json::from_slice(bytes).unwrap());
    record.is_some_and(|record: serde_json::Value| record["complete"] == true)
}

#[track_caller]
fn assert_nothing_looks_current(project: &Project, folder: &str) {
    let files = visible(project, folder);
    assert!(!is_complete(&files) && files.keys().all(|name| name == RECORD), "{:?}", files.keys());
}

fn time_a_run(project: &Project) -> Duration {
    let start = Instant::now();
    project.run();
    start.elapsed()
}

#[test]
fn kills_a_run_at_200_random_moments() {
    let mut rng = ChaCha8Rng::seed_from_u64(11);
    let project = Project::small();
    let versions = versions(&project);
    let cold = time_a_run(&project);
    let (mut kills, mut span) = (0, cold);
    for round in 0.. {
        // Each tenth run has an empty cache, and those between go on to writing results alone.
        if round % 10 == 0 {
            let _ = std::fs::remove_dir_all(project.path("cache"));
            span = cold;
        }
        let (study, clean) = &versions[rng.random_range(0..2)];
        project.write("study.yaml", study);
        let mut command = project.command("run study.yaml");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(span.mul_f64(rng.random()));
        child.kill().unwrap();
        let status = child.wait().unwrap();
        if status.success() {
            assert!(project.results(RESULTS) == *clean, "after {kills} kills");
            span /= 3;
            continue;
        }
        assert!(cfg!(windows) || status.code().is_none(), "the run failed by itself");
        let left = visible(&project, RESULTS);
        let is_of = |(_, clean): &(_, Files)| match is_complete(&left) {
            true => left == *clean,
            false => left.iter().all(|(name, it)| name == RECORD || clean.get(name) == Some(it)),
        };
        assert!(versions.iter().any(is_of), "a mixed set: {:?}", left.keys());
        kills += 1;
        if kills % 25 == 0 {
            project.run();
            assert!(project.results(RESULTS) == *clean, "after {kills} kills");
        }
        if kills == 200 {
            break;
        }
    }
}

#[test]
fn starts_two_runs_on_one_cache_and_one_folder_of_results() {
    let project = Project::small();
    let versions = versions(&project);
    (0..2).for_each(|at| project.write(&format!("{at}.yaml"), &versions[at].0));
    for (round, pair) in [[0, 0], [1, 1], [0, 1], [1, 0], [0, 1], [0, 1]].into_iter().enumerate() {
        if round == 2 {
            std::fs::remove_dir_all(project.path("cache")).unwrap();
        }
        std::thread::scope(|scope| {
            for (at, project) in pair.map(|at| (at, &project)) {
                scope.spawn(move || project.pleura(&format!("run {at}.yaml")).ends(0));
            }
        });
        let left = project.results(RESULTS);
        assert!(pair.iter().any(|&at| left == versions[at].1), "{:?}", left.keys());
    }
}

#[test]
fn damages_or_deletes_entries_at_random() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let project = Project::small();
    let versions = versions(&project);
    for (round, share) in [0.0, 0.0, 0.02, 0.05, 0.2, 0.5, 1.0].into_iter().enumerate() {
        let (study, clean) = &versions[round % 2];
        project.write("study.yaml", study);
        project.run();
        let files = Vec::from_iter(project.files("cache"));
        for (name, bytes) in files.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let name = format!("cache/{}", name.display());
            let (at, mut bytes) = (rng.random_range(0..bytes.len()), bytes.clone());
            match rng.random_bool(share).then(|| rng.random_range(0..5)) {
                None => {}
                Some(0) => std::fs::remove_file(project.path(&name)).unwrap(),
                Some(1) => project.write(&name, &bytes[..at]),
                Some(2) => project.write(&name, vec![0; bytes.len()]),
                Some(3) => project.write(&name, &files[rng.random_range(0..files.len())].1),
                Some(_) => {
                    bytes[at] ^= 1 << rng.random_range(0..8);
                    project.write(&name, bytes);
                }
            }
        }
        std::fs::remove_dir_all(project.path("results")).unwrap();
        project.run();
        assert!(project.results(RESULTS) == *clean);
    }
}

#[test]
fn a_rerun_with_nothing_to_do_rewrites_nothing() {
    let project = Project::small();
    versions(&project);
    // Inputs that were written just now are hashed again.
    std::thread::sleep(Duration::from_millis(50));
    project.run();
    let times = || {
        let time =
            |name: PathBuf| project.path("").join(name).metadata().unwrap().modified().unwrap();
        // The index takes in a folder only once that has come to rest, which may be after the run.
        let names = project
            .files("")
            .into_keys()
            .filter(|name| !name.starts_with("cache/pleura-v1/indexes"));
        Vec::from_iter(names.map(time))
    };
    let before = times();
    project.run();
    assert_eq!(times(), before);
}

#[test]
fn an_edited_table_or_picture_is_the_users() {
    let project = Project::small();
    let [(other, _), (_, clean)] = versions(&project);
    project.run();
    // Each still reads as a file of ours.
    let table = clean[Path::new("lesion.volumes.parquet")].clone();
    let picture = [&clean[Path::new("pictures/lesion/c01.png")][..], b"a note"].concat();
    let edits = [("external.metrics.parquet", table), ("pictures/lesion/c01.png", picture)];
    edits.iter().for_each(|(name, bytes)| project.write(&format!("{RESULTS}/{name}"), bytes));
    project.pleura("run study.yaml").ends(1).says(&[
        "external.metrics.parquet",
        "c01.png",
        "--out",
    ]);
    assert!(!is_complete(&project.files(RESULTS)));
    project.write("study.yaml", other);
    project.run();
    assert!(edits.iter().all(|(name, bytes)| project.files(RESULTS)[Path::new(name)] == *bytes));
}

#[test]
fn some_cases_leave_current_results_alone_and_mix_with_no_others() {
    let project = Project::small();
    let [_, (_, clean)] = versions(&project);
    project.run();
    project.pleura("run study.yaml --cases c01").ends(0);
    assert!(project.results(RESULTS) == clean);
    project.write("scans/1.nii.gz", encode_nifti(&scan(99), true));
    project.pleura("run study.yaml --cases c01").ends(0);
    let left = visible(&project, RESULTS);
    assert!(!is_complete(&left) && left.keys().eq(["pictures/lesion/c01.png", RECORD]));
    assert!(project.results(&format!("{RESULTS}/outdated")) == clean);
}

#[cfg(unix)]
mod unix {
    use super::*;

    /// A program of the study's own runs `script` in the midst of each case, and so at a known moment.
    fn with_script(script: &str) -> Project {
        let project = Project::small();
        project.write("tool.sh", format!("cp masks/0.nii.gz \"$1\"\n{script}\n"));
        let tool = "  tool: {segment: {program: {run: [sh, tool.sh, '{mask}', '{image}']}}}\n";
        project.write("study.yaml", format!("{STUDY}{tool}"));
        project
    }

    const RUN: &str = "run study.yaml --allow-programs --threads 1";

    #[test]
    fn a_running_or_interrupted_run_leaves_no_old_result_looking_current() {
        let project =
            with_script("if rm stop; then cp -R results/small seen; kill -TERM $PPID; fi");
        project.pleura(RUN).ends(0);
        let old = project.files(RESULTS);
        project.write("scans/3.nii.gz", encode_nifti(&scan(99), true));
        project.write("stop", "");
        let mut run = project.command(RUN);
        assert!(!run.env("TMPDIR", project.path("")).output().unwrap().status.success());
        assert_nothing_looks_current(&project, "seen");
        assert_nothing_looks_current(&project, RESULTS);
        assert!(project.files(&format!("{RESULTS}/outdated")) == old);
        project.pleura(RUN).ends(0);
        project.pleura(&format!("{RUN} --cache cold/cache --out cold/out")).ends(0);
        assert!(project.results(RESULTS) == project.results("cold/out"));
    }

    #[test]
    fn an_input_that_changes_during_the_run_is_taken_as_it_ends_up() {
        let project = with_script("mv next scans/0.nii.gz; true");
        project.write("next", encode_nifti(&scan(99), true));
        project.pleura(RUN).ends(0).says(&["`c00`", "changed during the run"]);
        project.pleura(&format!("{RUN} --cache cold/cache --out cold/out")).ends(0);
        assert!(project.results(RESULTS) == project.results("cold/out"));
    }

    #[test]
    fn fills_the_disk() {
        let project = Project::small();
        let [(new, clean), (old, _)] = versions(&project);
        // With a cold cache its writes fail, and with a warm one those of the results.
        for (blocks, is_warm) in [(0, false), (2, false), (40, false), (0, true), (40, true)] {
            if !is_warm {
                let _ = std::fs::remove_dir_all(project.path("cache"));
            }
            project.write("study.yaml", &old);
            project.run();
            project.write("study.yaml", &new);
            let run = project.pleura_after(&format!("ulimit -f {blocks}"), "run study.yaml");
            assert!(!run.ends(1).says(&["cannot write", "run again"]).stderr.contains("case `"));
            let left = visible(&project, RESULTS);
            assert!(!is_complete(&left));
            assert!(left.iter().all(|(name, it)| name == RECORD || clean.get(name) == Some(it)));
            project.run();
            assert!(project.results(RESULTS) == clean);
        }
    }
}

#[test]
fn results_that_are_not_of_this_run_are_named() {
    let project = Project::small();
    project.pleura("run study.yaml --csv --out out").ends(0);
    project.write("out/fitted.metrics.csv", "my notes");
    project.edit("study.yaml", "study: small", "study: other");
    let said =
        ["results of `small` in `out` are being replaced", "earlier run: `out/fitted.metrics.csv`"];
    project.pleura("run study.yaml --out out").ends(0).says(&said);
    project.edit("study.yaml", "train: [A]", "train: [C]");
    project.pleura("run study.yaml --out out").ends(2).says(&["all in `out` is from earlier runs"]);
}
