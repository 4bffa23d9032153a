//! `run --executor slurm` with a stand-in for Slurm, which can give any state and any fault.
//! `.ci/slurm_study.py` uses a real one.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::project::{CASES, Outcome, Project};

const PROFILE: &str =
    "cpus: 2\njobs: 3\nmemory: 1G\ntime: 10\npoll_seconds: 0.02\nlatency_seconds: 0\n";
const IMAGING: &str = "--until features";

struct Cluster(Project);

impl Cluster {
    fn new() -> Self {
        let project = Project::small();
        project.write("site.yaml", PROFILE);
        project.write("slurm/submitted", "");
        std::fs::create_dir(project.path("slurm/queue")).unwrap();
        let fake = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/fake_slurm.sh");
        for name in ["sbatch", "squeue", "scancel", "scontrol"] {
            std::os::unix::fs::symlink(fake, project.path("slurm").join(name)).unwrap();
        }
        Self(project)
    }

    fn with(self, file: &str, text: &str) -> Self {
        self.0.write(&format!("slurm/{file}"), text);
        self
    }

    fn command(&self, more: &str) -> Command {
        let arguments =
            format!("run study.yaml --json --executor slurm --profile site.yaml {more}");
        let (mut command, fake) = (self.0.command(arguments.trim()), self.0.path("slurm"));
        let path = format!("{}:{}", fake.display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("FAKE_SLURM", fake);
        command
    }

    fn run(&self, more: &str) -> Outcome {
        self.command(more).output().unwrap().into()
    }

    /// A driver whose three jobs wait behind the gate.
    fn start(&self) -> Child {
        self.0.write("slurm/gate", "");
        let mut command = self.command(IMAGING);
        let mut driver = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        self.await_file("slurm/queue/1.2", &mut driver);
        let _ = std::fs::remove_file(self.0.path("slurm/asked"));
        self.await_file("slurm/asked", &mut driver);
        driver
    }

    fn await_file(&self, name: &str, driver: &mut Child) {
        while !self.0.path(name).exists() {
            assert_eq!(driver.try_wait().unwrap(), None, "it ended before `{name}` appeared");
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }

    fn release(&self, driver: Child) -> Outcome {
        std::fs::remove_file(self.0.path("slurm/gate")).unwrap();
        driver.wait_with_output().unwrap().into()
    }

    /// The value of an option in each submission.
    fn submitted(&self, option: &str) -> Vec<String> {
        let value = |line: &str| {
            line.split(' ')
                .find_map(|word| word.strip_prefix(option))
                .unwrap_or_default()
                .to_owned()
        };
        self.0.read("slurm/submitted").lines().map(value).collect()
    }

    fn left_in_cache(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        self.0.files("cache/pleura-v1/jobs")
    }
}

fn tables(project: &Project, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = project.files(folder);
    files.retain(|path, _| path.extension().is_some_and(|it| it == "parquet" || it == "png"));
    assert!(files.len() > CASES);
    files
}

#[test]
fn workers_give_the_bits_counts_and_failures_of_a_local_run() {
    let cluster = Cluster::new();
    let project = &cluster.0;
    project.edit("study.yaml", "folds: 3", "folds: 3, permutations: 2, optimism: {bootstrap: 3}");
    project.edit("study.yaml", "cohort.csv", "cohort.csv\n  failed_cases: exclude");
    project.write("scans/Doe^Jane.nii.gz", "no scan");
    project.write(
        "cohort.csv",
        project.read("cohort.csv") + "bad,scans/Doe^Jane.nii.gz,masks/0.nii.gz,A,1\n",
    );
    project.write(
        "cohort.csv",
        project.read("cohort.csv") + "gone,scans/gone.nii,masks/1.nii.gz,A,0\n",
    );
    let local = project.pleura("run study.yaml --json --cache local --out local-results").ends(1);
    let spread = cluster.run("").ends(1).says(&["Doe^Jane", "3 jobs for 18 cases", "`fitted`"]);

    assert_eq!(tables(project, "results/small"), tables(project, "local-results"));
    assert_eq!(spread.stages(), local.stages());
    let failures = |run: &Outcome| {
        serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["failures"].take()
    };
    assert_eq!(failures(&spread), failures(&local));
    assert_eq!(spread.stderr.matches("cases, each").count(), 1, "a failure is not tried again");
    assert!(spread.stderr.matches("submitted 3 jobs").count() >= 3, "folds are spread too");
    let holds_name = |bytes: &Vec<u8>| bytes.windows(8).any(|it| it == b"Doe^Jane");
    assert!(!project.files("cache").values().any(holds_name));
}

#[test]
fn only_missing_work_is_submitted_and_the_profile_is_in_no_key() {
    let cluster = Cluster::new();
    cluster.run(IMAGING).ends(0);
    cluster.0.write("site.yaml", format!("{PROFILE}partition: long\noptions: --gres=gpu:1"));
    assert_eq!(cluster.run(IMAGING).ends(0).total("computed"), 0);
    assert_eq!(cluster.submitted("--array="), ["0-2"]);

    cluster.0.add_case(CASES);
    let plan = cluster.0.pleura(&format!("plan study.yaml --json {IMAGING}")).ends(0);
    assert_eq!(plan.total("to_run"), 3);
    assert_eq!(cluster.run(IMAGING).ends(0).says(&["1 job for 1 case"]).total("computed"), 3);
    assert_eq!(cluster.submitted("--partition="), ["", "long"]);
    assert_eq!(cluster.submitted("--gres="), ["", "gpu:1"]);
}

#[test]
fn lost_jobs_come_again_with_more_of_what_they_lacked() {
    let fates = "PREEMPTED|None\nNODE_FAIL|NodeDown\nCANCELLED|None\n\
                 TIMEOUT|TimeLimit\n\n\n\
                 OUT_OF_MEMORY|OutOfMemory\n";
    let cluster = Cluster::new().with("fates", fates);
    let run = cluster.run(IMAGING).ends(0).says(&["for 6 cases", "for 2 cases", "`TIMEOUT`"]);
    assert_eq!(run.count("computed", ["lesion"]), [CASES]);
    assert_eq!(cluster.submitted("--time="), ["10", "10", "20", "20"]);
    assert_eq!(cluster.submitted("--mem="), ["1024M", "1024M", "1024M", "2048M"]);
    assert!(cluster.left_in_cache().is_empty());
}

#[test]
fn a_failure_counts_only_if_its_job_ended_well() {
    let cluster = Cluster::new().with("ends", "1.1 OUT_OF_MEMORY\n");
    cluster.0.write("scans/0.nii.gz", "for the first job");
    cluster.0.write("scans/1.nii.gz", "for the second");
    cluster.run(IMAGING).ends(1).says(&["1 job for 1 case", "2 cases failed"]);
    assert_eq!(cluster.submitted("--mem="), ["1024M", "2048M"]);
}

#[test]
fn work_that_is_always_lost_ends_the_run_and_excludes_no_case() {
    let cluster = Cluster::new().with("fates", &"OUT_OF_MEMORY|None\n".repeat(99));
    cluster.0.edit("study.yaml", "cohort.csv", "cohort.csv\n  failed_cases: exclude");
    let run = cluster.run("").ends(1);
    run.says(&["gave up on 16 cases after 4 submissions: `c00`", "raise `memory`"]);
    assert_eq!(cluster.submitted("--mem=").len(), 4);
    assert!(!cluster.0.path("results/small/report.html").exists());
}

#[test]
fn arrays_and_waves_shrink_to_the_limits_of_the_site() {
    let cluster = Cluster::new().with("config", "MaxArraySize = 2\n");
    cluster.run(IMAGING).ends(0);
    assert_eq!(cluster.submitted("--array="), ["0-1", "0-0"]);

    let cluster = Cluster::new().with("config", "MaxArraySize = 0\n");
    cluster.run(IMAGING).ends(0);
    assert_eq!(cluster.submitted("--array="), [""; 3]);

    let cluster = Cluster::new().with("sbatch.faults", &"QOSMaxSubmitJobPerUserLimit\n".repeat(5));
    cluster.run(IMAGING).ends(0).says(&["waves now have 1 job"]);
    assert_eq!(cluster.submitted("--array="), ["0-0"]);
}

#[test]
fn a_controller_that_does_not_answer_loses_no_job_and_doubles_none() {
    let cluster = Cluster::new()
        .with(
            "sbatch.faults",
            "Unable to contact slurm controller\nlate Socket timed out on send/recv operation\n",
        )
        .with("squeue.faults", &format!("\n\n{}", "Socket timed out\n".repeat(5)));
    assert_eq!(cluster.run(IMAGING).ends(0).count("computed", ["lesion"]), [CASES]);
    assert_eq!(cluster.submitted("--array="), ["0-2"]);
}

#[test]
fn jobs_that_the_site_would_never_run_end_the_run() {
    let refusing =
        Cluster::new().with("sbatch.faults", &"invalid partition specified: x\n".repeat(3));
    refusing.run("").ends(1).says(&["`sbatch` failed", "invalid partition"]);

    let cluster = Cluster::new().with("fates", &"PENDING|PartitionTimeLimit\n".repeat(3));
    cluster.run("").ends(1).says(&["never start the jobs (PartitionTimeLimit)"]);
    assert!(cluster.0.read("slurm/queue/1.0").contains("CANCELLED"));
}

#[test]
fn ctrl_c_cancels_the_jobs() {
    let cluster = Cluster::new();
    let driver = cluster.start();
    Command::new("sh").args(["-c", &format!("kill -INT {}", driver.id())]).status().unwrap();
    Outcome::from(driver.wait_with_output().unwrap()).ends(130).says(&["cancelled"]);
    assert!(cluster.0.read("slurm/queue/1.2").contains("CANCELLED"));
    assert!(cluster.left_in_cache().is_empty());
}

#[test]
fn a_new_driver_picks_up_the_jobs_of_a_killed_one() {
    let cluster = Cluster::new();
    let mut first = cluster.start();
    first.kill().and_then(|()| first.wait()).unwrap();
    let run = cluster.release(cluster.start()).ends(0);
    assert_eq!(run.count("computed", ["lesion"]), [CASES]);
    assert_eq!(cluster.submitted("--array="), ["0-2"]);
}

#[test]
fn an_edit_while_jobs_wait_stops_them() {
    for (file, old, new) in [("study.yaml", "width: 25", "width: 5"), ("cohort.csv", "c00", "c99")]
    {
        let cluster = Cluster::new();
        let driver = cluster.start();
        cluster.0.edit(file, old, new);
        cluster.release(driver).ends(1).says(&["changed while jobs waited"]);
        assert_eq!(cluster.run(IMAGING).ends(0).count("computed", ["lesion"]), [CASES]);
    }
}

#[test]
fn what_stops_a_worker_is_told_by_the_driver_and_not_by_its_log() {
    let cluster = Cluster::new();
    let driver = cluster.start();
    cluster.0.edit("study.yaml", "cohort.csv", "Doe^Jane.csv");
    cluster.release(driver).ends(1).says(&["a job said", "Doe^Jane", "the last log is"]);
    let left = cluster.left_in_cache();
    assert!(!left.is_empty() && left.values().all(|log| log.starts_with(b"error: stopped, and")));
}

#[test]
fn a_wrong_profile_is_refused_at_its_line() {
    let cluster = Cluster::new();
    for (text, said) in [
        ("partiton: long", "`partition`"),
        ("time: 2h", "`2:00:00` for hours"),
        ("memory: 8000", "with its unit"),
        ("options: [--mem=8G]", "the key `memory`"),
    ] {
        cluster.0.write("site.yaml", text);
        cluster.run("").ends(2).says(&["site.yaml:1", said]);
    }
    cluster.0.pleura("run study.yaml --profile site.yaml").ends(2).says(&["--executor slurm"]);
}
