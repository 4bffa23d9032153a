//! A scratch folder with a study in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use pleura::formats::encode_nifti;
use pleura::image::{Grid, Volume};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Every imaging task of a case is 1 + 1 + 2 + 1: a mask, its halves, two images and the halves' features.
pub const STUDY: &str = "\
study: small
convention: pyradiomics
seed: 3
cohort:
  sheet: cohort.csv
stages:
  lesion:
    segment: {column: mask}
  halves:
    sectorize: {from: lesion, parts: 2}
  derived:
    filter: {images: [original, {log: {sigma: [1]}}]}
  features:
    extract: {from: derived, regions: lesion, bin_width: 25}
  half-features:
    extract: {regions: halves, families: firstorder}
  parts:
    split: {outcome: outcome, column: site, train: [A]}
  selected:
    select: {from: features, split: parts, steps: [impute, standardize, {t_test: {p: 0.2}}]}
  fitted:
    cross-validate: {from: selected, model: logistic, folds: 3}
  external:
    test: {from: fitted}
";
pub const IMAGING: [&str; 4] = ["lesion", "halves", "features", "half-features"];
pub const CASES: usize = 16;

const PLEURA: &str = env!("CARGO_BIN_EXE_pleura");

pub struct Project {
    folder: tempfile::TempDir,
}

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub type Row = BTreeMap<String, String>;

impl Project {
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    /// [`STUDY`] with its cases.
    pub fn small() -> Self {
        let project = Self::empty();
        project.write("study.yaml", STUDY);
        project.write("cohort.csv", "id,image,mask,site,outcome\n");
        (0..CASES).for_each(|case| project.add_case(case));
        project
    }

    pub fn add_case(&self, case: usize) {
        let (site, outcome) = (if case % 8 < 6 { "A" } else { "B" }, case % 2);
        self.write(&format!("scans/{case}.nii.gz"), encode_nifti(&scan(case), true));
        self.write(&format!("masks/{case}.nii.gz"), encode_nifti(&mask(case, 1), true));
        let row = format!("c{case:02},scans/{case}.nii.gz,masks/{case}.nii.gz,{site},{outcome}\n");
        self.write("cohort.csv", self.read("cohort.csv") + &row);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "no `{old}` in {name}");
        self.write(name, text.replace(old, new));
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PLEURA);
        command.current_dir(self.path("")).args(arguments.split(' '));
        command
    }

    pub fn pleura(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// In a shell, after a command such as `umask` or `ulimit`.
    #[cfg(unix)]
    pub fn pleura_after(&self, setting: &str, arguments: &str) -> Outcome {
        let script = format!("{setting}; exec \"$0\" {arguments}");
        let mut shell = Command::new("sh");
        shell.current_dir(self.path("")).args(["-c", &script, PLEURA]).output().unwrap().into()
    }

    /// Runs the study, which must succeed.
    #[track_caller]
    pub fn run(&self) -> Outcome {
        self.pleura("run study.yaml --json").ends(0)
    }

    #[track_caller]
    pub fn show(&self, result: &str) -> String {
        self.pleura(&format!("show study.yaml {result}")).ends(0).stdout
    }

    #[track_caller]
    pub fn rows(&self, result: &str) -> Vec<Row> {
        rows(&self.show(result))
    }

    /// The files of a folder of results, less their test-set use, which rightly depends on earlier runs.
    pub fn results(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = self.files(folder);
        if let Some(page) = files.get_mut(Path::new("report.html")) {
            let text = String::from_utf8(page.clone()).unwrap();
            if let Some((before, rest)) = text.split_once("<section id=\"test-set-use\">") {
                *page = (before.to_owned() + rest.split_once("</section>").unwrap().1).into();
            }
        }
        if let Some(bytes) = files.get_mut(Path::new("run.json")) {
            let mut record: serde_json::Value = serde_json::from_slice(bytes).unwrap();
            for key in ["models_scored", "seal"] {
                record[key].take();
            }
            // The page and its figures are listed under the hash of all that the page shows.
            let listed = record["files"].as_object_mut().unwrap().iter_mut();
            listed
                .filter(|(name, _)| name.ends_with(".html") || name.ends_with(".svg"))
                .for_each(|(_, it)| _ = it.take());
            *bytes = record.to_string().into();
        }
        files
    }

    /// The bytes of every file below a folder.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let root = self.path(folder);
        let read = |path: PathBuf| {
            (path.strip_prefix(&root).unwrap().to_owned(), std::fs::read(path).unwrap())
        };
        walk(&root).into_iter().map(read).collect()
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn ends(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.stderr.contains(part), "no `{part}` in:\n{}", self.stderr);
        }
        self
    }

    pub fn stages(&self) -> Vec<serde_json::Value> {
        serde_json::from_str::<serde_json::Value>(&self.stdout).unwrap()["stages"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// One of the counts of `--json`, for each of these stages.
    pub fn count<const N: usize>(&self, what: &str, stages: [&str; N]) -> [usize; N] {
        let all = self.stages();
        stages.map(|name| {
            all.iter().find(|stage| stage["name"] == name).unwrap()[what].as_u64().unwrap() as usize
        })
    }

    pub fn total(&self, what: &str) -> u64 {
        self.stages().iter().map(|stage| stage[what].as_u64().unwrap()).sum()
    }
}

pub fn rows(csv: &str) -> Vec<Row> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn walk(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
}

fn grid() -> Grid {
    Grid::axial([14, 13, 12], [0.8, 0.9, 1.5])
}

/// Noise, which is a little stronger in odd cases.
pub fn scan(case: usize) -> Volume<i16> {
    let mut rng = ChaCha8Rng::seed_from_u64(case as u64);
    let spread = rng.random_range(100..140) + 30 * (case % 2) as i16;
    Volume::new(
        grid(),
        (0..grid().voxel_count()).map(|_| rng.random_range(-spread..spread)).collect(),
    )
}

/// A ball with one voxel more, since cases with equal masks would share tasks.
pub fn mask(case: usize, label: u8) -> Volume<u8> {
    let mut labels = ball(4.2, label).values().to_vec();
    labels[grid().offset([case % 10 + 1, case / 10 + 1, 1])] = label;
    Volume::new(grid(), labels)
}

pub fn ball(radius: f64, label: u8) -> Volume<u8> {
    let [width, height, _] = grid().size;
    let inside = |at: usize| {
        let from_centre =
            [at % width, at / width % height, at / width / height].map(|index| index as f64 - 6.0);
        from_centre.iter().map(|step| step * step).sum::<f64>() < radius * radius
    };
    Volume::new(grid(), (0..grid().voxel_count()).map(|at| u8::from(inside(at)) * label).collect())
}
