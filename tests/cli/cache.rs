//! The cache over a study's life: its clocks, its size, its upkeep and its upgrades.

use std::time::{Duration, SystemTime};

use pleura::engine::{Definition, Engine, History, Mode, Silent, StageId, Status, Task};
use pleura::formats::encode_nifti;
use pleura::store::Store;
use pleura::table::Table;
use serde_json::Value;

use crate::project::{CASES, IMAGING, Project, STUDY, mask, scan};

fn json(project: &Project, arguments: &str, status: i32) -> Value {
    serde_json::from_str(&project.pleura(&format!("{arguments} --json")).ends(status).stdout)
        .unwrap()
}

/// Many cases with one mask and few features. Case `n` has the scan `n % scans`.
fn many(cases: usize, scans: usize) -> Project {
    let project = Project::empty();
    project.write("scans/mask.nii", encode_nifti(&mask(0, 1), false));
    (0..scans)
        .for_each(|at| project.write(&format!("scans/{at}.nii"), encode_nifti(&scan(at), false)));
    let rows =
        (0..cases).map(|case| format!("c{case},scans/{}.nii,scans/mask.nii\n", case % scans));
    project.write("cohort.csv", "id,image,mask\n".to_owned() + &String::from_iter(rows));
    let study = "convention: pyradiomics\ncohort: {sheet: cohort.csv}\nstages:
  lesion: {segment: {column: mask}}
  features: {extract: {regions: lesion, families: firstorder}}";
    project.write("study.yaml", study);
    // Files that were written just now are hashed again.
    std::thread::sleep(Duration::from_millis(50));
    project
}

#[test]
fn replaces_a_file_where_timestamps_are_coarse_or_drift() {
    let project = many(2, 2);
    let (past, ahead) = (SystemTime::UNIX_EPOCH, SystemTime::now() + Duration::from_secs(9999));
    project.run();
    for (seed, time) in (10..).zip([past, past, ahead, ahead]) {
        project.write("scans/1.nii", encode_nifti(&scan(seed), false));
        let file = std::fs::File::options().write(true).open(project.path("scans/1.nii"));
        file.unwrap().set_modified(time).unwrap();
        std::thread::sleep(Duration::from_millis(50));
        assert_eq!(project.run().count("computed", ["lesion", "features"]), [1, 1]);
    }
}

#[cfg(unix)]
#[test]
fn keeps_the_cache_on_a_shared_file_system() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::small();
    project.pleura_after("umask 002", "run study.yaml").ends(0);
    let mut locks = Vec::new();
    for name in project.files("cache").into_keys() {
        let path = project.path("cache").join(name);
        let modes =
            [&path, path.parent().unwrap()].map(|it| it.metadata().unwrap().permissions().mode());
        assert_eq!(modes.map(|mode| mode & 0o777), [0o664, 0o775], "{path:?}");
        // A run that took locks would wait for these, or fail.
        let file = std::fs::File::open(path).unwrap();
        locks.push(file.lock().map(|()| file).unwrap());
    }
    project.edit("study.yaml", "bin_width: 25", "bin_width: 10");
    assert_eq!(project.run().count("computed", IMAGING), [0, 0, 2 * CASES, 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn plans_thousands_of_cases_without_opening_a_scan() {
    use std::io::Read;
    use std::os::fd::FromRawFd;
    let project = many(2000, 5);
    project.run();
    let scans = std::ffi::CString::new(project.path("scans").to_str().unwrap()).unwrap();
    // SAFETY: the path is a C string, and the file alone owns the new descriptor.
    let mut opened = unsafe {
        let events = libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC);
        assert!(libc::inotify_add_watch(events, scans.as_ptr(), libc::IN_OPEN) >= 0);
        std::fs::File::from_raw_fd(events)
    };
    assert!(project.pleura("plan study.yaml").ends(0).stdout.ends_with("nothing to run\n"));
    project.run();
    assert!(opened.read(&mut [0; 1024]).is_err());
    project.files("scans");
    assert!(opened.read(&mut [0; 1024]).is_ok(), "an opened scan would have been seen");
}

#[test]
fn a_new_case_has_only_its_own_piece_of_the_cohort_read_again() {
    let project = many(400, 400);
    project.run();
    // Each case's features are spoilt, so that every one that is read shows as computed.
    for (name, bytes) in project.files("cache/pleura-v1/objects") {
        if pleura::store::parquet::decode(bytes).unwrap().numbers("value").is_ok() {
            project.write(&format!("cache/pleura-v1/objects/{}", name.display()), "damaged");
        }
    }
    project.write("scans/new.nii", encode_nifti(&scan(400), false));
    project
        .write("cohort.csv", project.read("cohort.csv") + "c200b,scans/new.nii,scans/mask.nii\n");
    let [regions, features] = project.run().count("computed", ["lesion", "features"]);
    assert!(regions == 1 && features < 200, "{regions} and {features}");
    project.pleura("run study.yaml --cache cold/cache --out cold/out --memory 1M").ends(0);
    assert!(project.files("results/study") == project.files("cold/out"));
}

#[cfg(unix)]
#[test]
fn a_long_run_counts_every_task_and_tries_a_failure_once() {
    let project = many(150, 150);
    // It notes each call, and fails on the third.
    project.write("tool.sh", "echo >>calls; [ $(wc -l <calls) != 3 ] && cp scans/mask.nii \"$2\"");
    project.edit(
        "study.yaml",
        "column: mask",
        "program: {run: [sh, tool.sh, '{image}', '{mask}']}",
    );
    let run = project.pleura("run study.yaml --allow-programs --threads 1 --json").ends(1);
    assert_eq!(project.read("calls").len(), 150);
    assert_eq!(run.count("computed", ["lesion", "features"]), [149, 149]);
    assert_eq!([run.total("failed"), run.total("waiting"), run.total("cached")], [1, 1, 0]);
    assert_eq!(run.stderr.matches("failed in `lesion`").count(), 1);

    let again = project.pleura("run study.yaml --allow-programs --json").ends(0);
    assert_eq!(again.count("computed", ["lesion", "features"]), [1, 1]);
}

#[test]
fn a_limit_on_memory_changes_no_result() {
    let project = Project::small();
    project.run();
    project
        .pleura("run study.yaml --cache low/cache --out low/out --memory 1M --threads 4")
        .ends(0);
    assert!(project.files("results/small") == project.files("low/out"));
    project.pleura("run study.yaml --memory 4").ends(2).says(&["`4G`"]);
}

#[test]
fn plan_estimates_time_and_disk_from_earlier_tasks() {
    let project = Project::small();
    assert!(json(&project, "plan study.yaml", 0)["stages"][0]["estimate"].is_null());
    project.pleura("run study.yaml --cases c00,c01,c02,c03").ends(0);
    assert!(project.pleura("plan study.yaml").stdout.contains("of disk, without `parts`"));
    let plan = json(&project, "plan study.yaml --until features", 0)["estimate"].clone();
    let size = || json(&project, "cache", 0)["total"]["bytes"].as_f64().unwrap();
    let before = size();
    project.pleura("run study.yaml --until features").ends(0);
    let ratio = plan["bytes"].as_f64().unwrap() / (size() - before);
    assert!(
        (0.5..2.0).contains(&ratio) && plan["seconds"].as_f64().unwrap() > 0.0,
        "{plan} {ratio}"
    );
}

/// A cache that holds the study, an earlier version of it, and a second study.
fn crowded() -> Project {
    let project = Project::small();
    project.write("other.yaml", STUDY.replace("small", "other").replace("width: 25", "width: 5"));
    project.pleura("run other.yaml").ends(0);
    project.run();
    project.edit("study.yaml", "bin_width: 25", "bin_width: 10");
    project.run();
    project
}

#[test]
fn fills_the_cache_and_sees_its_size_by_study_and_stage() {
    let project = crowded();
    let sizes = json(&project, "cache study.yaml", 0);
    let markers = 2;
    assert_eq!(sizes["total"]["files"], project.files("cache").len() - markers);
    assert_eq!([&sizes["studies"][0]["name"], &sizes["studies"][1]["name"]], ["other", "small"]);
    let stages = sizes["studies"][1]["stages"].as_array().unwrap();
    let features = stages.iter().find(|stage| stage["name"] == "features").unwrap();
    // A record and an object for each task, and for the table.
    assert_eq!(features["files"], 2 * (2 * CASES + 1));
    assert!(project.pleura("cache size").ends(0).stdout.contains("\nsmall "));
    let removed = json(&project, "cache trim study.yaml other.yaml", 0)["removed"].clone();
    assert!(removed == sizes["unused"] && removed["files"].as_u64().unwrap() > 0);
    project.pleura("cache --cache scans").ends(2).says(&["no cache in `scans`"]);
}

#[test]
fn trimming_keeps_what_the_named_studies_need_and_all_that_is_not_ours() {
    let project = crowded();
    let name = "ab".repeat(32);
    let theirs = [
        "notes".into(),
        format!("pleura-v1/records/00/{name}"),
        format!("pleura-v0/records/ab/{name}"),
    ];
    theirs.iter().for_each(|name| project.write(&format!("cache/{name}"), "theirs"));
    let before = project.files("cache");
    project.pleura("cache trim").ends(2).says(&["name the studies"]);
    let foreseen = json(&project, "cache trim study.yaml --dry-run", 0);
    assert!(project.files("cache") == before);

    // Scans on a disk that is not mounted must not cost their results.
    std::fs::rename(project.path("scans"), project.path("away")).unwrap();
    project.pleura("run study.yaml").ends(1);
    let trimmed = json(&project, "cache trim study.yaml", 0);
    assert_eq!(trimmed["removed"]["files"], foreseen["removed"]["files"]);
    std::fs::rename(project.path("away"), project.path("scans")).unwrap();
    assert_eq!(project.run().total("computed"), 0);
    assert_eq!(
        project.pleura("run other.yaml --json").count("computed", IMAGING),
        [0, 0, 2 * CASES, 0]
    );
    theirs.iter().for_each(|name| assert_eq!(project.read(&format!("cache/{name}")), "theirs"));
}

#[test]
fn trimming_keeps_the_work_of_a_run_that_never_ended() {
    let project = Project::small();
    project.run();
    std::fs::remove_dir_all(project.path("cache/pleura-v1/studies")).unwrap();
    project.pleura("cache trim study.yaml").ends(0);
    assert_eq!(project.run().total("computed"), 0);
}

#[test]
fn trimming_beside_a_run_changes_no_result() {
    let project = Project::small();
    project
        .write("other.yaml", "cohort: {sheet: cohort.csv}\nstages: {t: {table: {columns: site}}}");
    project.pleura("run other.yaml").ends(0);
    let mut run = project
        .command("run study.yaml")
        .stderr(std::process::Stdio::null())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    // Not even the running study is named, so its entries go from under it.
    (0..5).for_each(|_| _ = project.pleura("cache trim other.yaml").ends(0));
    assert!(run.wait().unwrap().success());
    project.pleura("run study.yaml --cache cold/cache --out cold/out").ends(0);
    assert!(project.files("results/small") == project.files("cold/out"));
}

#[test]
fn verifying_finds_and_removes_damaged_entries() {
    let project = Project::small();
    project.run();
    assert_eq!(json(&project, "cache verify", 0)["damaged"]["files"], 0);
    for kind in ["objects", "records", "studies"] {
        let (name, bytes) = project.files(&format!("cache/pleura-v1/{kind}")).pop_first().unwrap();
        project.write(
            &format!("cache/pleura-v1/{kind}/{}", name.display()),
            &bytes[..bytes.len() / 2],
        );
    }
    for command in ["cache verify --dry-run", "cache verify study.yaml"] {
        assert_eq!(json(&project, command, 1)["damaged"]["files"], 3);
    }
    project.pleura("cache verify").ends(0);
}

/// One executable has one version of each step, so this drives the engine as two releases would.
#[test]
fn upgrades_the_tool() {
    let project = Project::empty();
    let store = Store::open(&project.path("cache"));
    let stages = ["kept", "raised"].map(String::from);
    let pass = |mode, versions: [u32; 2]| {
        let ask = |engine: &Engine| {
            for (at, name) in stages.iter().enumerate() {
                let definition = Definition::new(name, [(name, versions[at])], Value::Null);
                let output = || Ok(Table::default().with_values("value", [1.0]));
                engine.resolve(Task::new(StageId(at), &definition), output);
            }
        };
        Engine::drive(&store, vec![mode; 2], &Silent, ask).unwrap().1
    };
    let mut history = History::load(&store, "study", &stages);
    history.add_tasks(&pass(Mode::Compute, [1, 1]));
    history.save(&store, "study").unwrap();
    let plan = pass(Mode::Plan, [1, 2]);
    assert_eq!([&plan[0].status, &plan[1].status], [&Status::Cached, &Status::Due]);
    let reasons = History::load(&store, "study", &stages).explain(&plan[1]);
    assert_eq!(reasons[0].to_string(), "version of `raised` changed from 1 to 2");
}
