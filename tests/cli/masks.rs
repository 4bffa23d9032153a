//! Corrections, other programs, checks and pictures.

use pleura::formats::{encode_nifti, read_mask};
use pleura::image::{Region, Scan};

use crate::project::{Project, ball, mask, rows, scan};

const LUNGS: &str = "\
cohort: {sheet: cohort.csv}
stages:
  lungs: {segment: {structure: lungs, corrections: fixed}}
  halves: {sectorize: {from: lungs, parts: 2}}
";

/// Two synthetic chests, one with an id that cannot name a file.
fn chests() -> Project {
    let project = Project::empty();
    let spec = r#"{"disease": "emphysema", "cases": 2, "spacing": 6}"#;
    let spec: pleura::phantom::Spec = serde_json::from_str(spec).unwrap();
    for case in 0..2 {
        let Scan::I16(scan) = spec.subject(1, case).draw().scan else { panic!("whole HU") };
        project.write(&format!("{case}.nii"), encode_nifti(&scan, false));
    }
    project.write("study.yaml", LUNGS);
    project.write("cohort.csv", "id,image,fixed\n../a,0.nii,\nb,1.nii,\n");
    project
}

fn region(project: &Project, file: &str, label: f64) -> Region {
    read_mask(&project.path(file)).unwrap().region(Some(label)).unwrap()
}

fn save(project: &Project, file: &str, regions: &[Region]) {
    let labels = pleura::image::Volume::labelling(*regions[0].grid(), regions);
    project.write(file, encode_nifti(&labels, true));
}

#[test]
fn a_correction_replaces_one_case_and_is_never_overwritten() {
    const FILE: &str = "exports/study/lungs/b.nii.gz";
    let project = chests();
    project.pleura("export study.yaml lungs").ends(1).says(&["pleura run"]);
    project.run();
    let before = project.rows("lungs");
    let export = || project.pleura("export study.yaml lungs --cases b");
    assert_eq!(rows(&export().ends(0).says(&["1 = right, 2 = left"]).stdout)[0]["file"], FILE);
    project.pleura("segment 1.nii --structure lungs -o alone.nii.gz").ends(0);
    let [right, left] = [1.0, 2.0].map(|label| region(&project, FILE, label));
    assert_eq!(left, region(&project, "alone.nii.gz", 2.0));
    export().ends(0);

    let left = left.eroded(20.0);
    save(&project, FILE, &[right.clone(), left.clone()]);
    export().ends(1).says(&["was kept"]);
    project.edit("cohort.csv", "1.nii,", &format!("1.nii,{FILE}"));
    let run = project.run().says(&["1 doubtful case", "`b`"]);
    assert_eq!(run.count("computed", ["lungs", "halves"]), [1, 1]);
    let after = project.rows("lungs");
    assert_eq!(
        (&after[0], &after[1]["lungs.right_ml"]),
        (&before[0], &before[1]["lungs.right_ml"])
    );
    assert_eq!(after[1]["lungs.left_ml"].parse(), Ok(left.millilitres()));
    let quality = project.rows("lungs.quality");
    let facts = |row: usize| ["id", "doubtful", "corrected"].map(|name| &*quality[row][name]);
    assert_eq!([facts(0), facts(1)], [["b", "1", "1"], ["../a", "0", "0"]]);
    assert!(quality[0]["doubts"].contains("`left` is"));

    save(&project, FILE, &[right.clone(), right.without(&right), left]);
    project.pleura("run study.yaml").ends(1).says(&["b.nii.gz", "the value 3 is no label"]);
    project.edit("cohort.csv", FILE, "");
    assert_eq!(project.run().total("computed"), 0);
}

#[test]
fn structures_are_found_within_the_lungs_of_another_stage() {
    let project = chests();
    let lobes = "lobes: {segment: {structure: lobes, lungs: lungs}}";
    project.edit("study.yaml", "halves: {sectorize: {from: lungs, parts: 2}}", lobes);
    project.run();
    project.pleura("export study.yaml lungs --cases b --out .").ends(0);
    let [right, left] = [1.0, 2.0].map(|label| region(&project, "b.nii.gz", label));
    let left = left.eroded(10.0);
    save(&project, "b.nii.gz", &[right, left.clone()]);
    project.edit("cohort.csv", "1.nii,", "1.nii,b.nii.gz");
    assert_eq!(project.run().count("computed", ["lungs", "lobes"]), [1, 1]);
    project.pleura("export study.yaml lobes --cases b --out out").ends(0);
    let found = [4.0, 5.0].map(|label| region(&project, "out/b.nii.gz", label));
    assert_eq!(Region::union(*left.grid(), &found), left);

    project.edit("study.yaml", "lungs: lungs}", "lungs: lungs.left}");
    project.pleura("run study.yaml").ends(2).says(&["`lungs.left` is not a pair of lungs"]);
    project.edit("study.yaml", "structure: lobes", "structure: lungs");
    project.pleura("run study.yaml").ends(2).says(&["only the built-in `lobes`"]);
}

#[test]
fn pictures_follow_the_study_and_are_drawn_once() {
    const FOLDER: &str = "results/study/pictures";
    let project = chests();
    project.pleura("run study.yaml --cases b").ends(0).says(&["pictures are in"]);
    assert_eq!(project.files(FOLDER).len(), 1);
    project.run();
    let pictures = project.files(FOLDER);
    let names = Vec::from_iter(pictures.keys().map(|path| path.to_str().unwrap()));
    assert!(names[0].starts_with("lungs/___a~") && names[1..] == ["lungs/b.png"], "{names:?}");
    let file = project.path(&format!("{FOLDER}/lungs/b.png"));
    let written = || file.metadata().unwrap().modified().unwrap();
    let first = written();
    project.run();
    assert_eq!(written(), first);

    std::fs::remove_dir_all(project.path("results")).unwrap();
    for (path, bytes) in project.files("cache/pleura-v1/objects") {
        if bytes.windows(8).any(|start| start == b"iVBORw0K") {
            project.write(&format!("cache/pleura-v1/objects/{}", path.display()), "damaged");
        }
    }
    assert_eq!(project.run().total("computed"), 0);
    assert!(project.files(FOLDER) == pictures);

    project.write(&format!("{FOLDER}/lungs/notes.png"), "the user's");
    project.edit("study.yaml", "corrections: fixed", "pictures: false");
    project.run();
    assert_eq!(Vec::from_iter(project.files(FOLDER).into_values()), [b"the user's"]);
}

#[test]
fn one_scan_is_cut_like_a_case_of_a_study() {
    let project = chests();
    project.run();
    project.pleura("export study.yaml halves --out out").ends(0);
    let segment = |options: &str| {
        project.pleura(&format!("segment 1.nii --structure lungs --force -o cut.nii.gz {options}"))
    };
    segment("--parts 2 --picture cut.png").ends(0).says(&["1 = right-1, 2 = right-2"]);
    assert_eq!(region(&project, "cut.nii.gz", 3.0), region(&project, "out/b.nii.gz", 3.0));
    assert!(std::fs::read(project.path("cut.png")).unwrap().starts_with(b"\x89PNG"));
    segment("--all --within out/b.nii.gz").ends(0);
    assert_eq!(region(&project, "cut.nii.gz", 4.0), region(&project, "out/b.nii.gz", 4.0));
    segment("--all --hu -950,-200").ends(0).says(&["the labels are 1, 2, 3"]);
    segment("--parts 2 --peel 10").ends(2);
}

#[cfg(unix)]
mod programs {
    use super::*;

    const STUDY: &str = r#"
cohort: {sheet: cohort.csv}
stages:
  found:
    segment:
      program: {run: [sh, tool.sh, "{image}", "{mask}", "a b; $HOME"], files: answer.nii.gz}
      labels: {ball: 7, absent: 2}
"#;
    const TOOL: &str =
        r#"cp "$1" given.nii.gz; echo "$3" >> calls; echo chatter; cp answer.nii.gz "$2""#;
    const ALLOWED: &str = "run study.yaml --json --allow-programs";

    fn project() -> Project {
        let project = Project::empty();
        project.write("study.yaml", STUDY);
        project.write("cohort.csv", "id,image,fixed\na,scan.nii,answer.nii.gz\n");
        project.write("scan.nii", encode_nifti(&scan(0), false));
        project.write("answer.nii.gz", encode_nifti(&ball(3.0, 7), true));
        project.write("tool.sh", TOOL);
        project
    }

    #[test]
    fn a_program_starts_only_when_allowed_and_when_its_key_changed() {
        let project = project();
        project.pleura("run study.yaml").ends(2).says(&["tool.sh", "--allow-programs"]);
        project.pleura("plan study.yaml").ends(0);
        assert!(!project.path("calls").exists());
        let computed = || project.pleura(ALLOWED).ends(0).total("computed");
        assert_eq!(computed(), 1);
        assert_eq!(project.read("calls"), "a b; $HOME\n");
        let read = |file| pleura::formats::read_scan(&project.path(file)).unwrap();
        assert_eq!(read("given.nii.gz"), read("scan.nii"));
        assert_eq!(project.run().says(&["1 doubtful case"]).total("computed"), 0);
        project.pleura("export study.yaml found --out out").ends(0);
        assert_eq!(region(&project, "out/a.nii.gz", 7.0), region(&project, "answer.nii.gz", 7.0));

        project.edit("tool.sh", "chatter", "other chatter");
        assert_eq!(computed(), 1);
        project.write("answer.nii.gz", encode_nifti(&mask(0, 7), true));
        assert_eq!(computed(), 1);
        project.edit("study.yaml", "files:", "version: 2, files:");
        assert_eq!(computed(), 1);
        project.edit("study.yaml", "labels:", "corrections: fixed\n      labels:");
        assert_eq!(project.run().total("computed"), 1);
        assert_eq!(project.read("calls").lines().count(), 4);
    }

    #[test]
    fn a_failure_says_what_the_program_did() {
        let project = project();
        for (tool, parts) in [
            ("echo out of memory >&2; exit 3", ["scan.nii", "3)\n  | out of memory"]),
            ("true", ["wrote no file", "`output`"]),
            ("echo text > $2", ["the mask from `sh`", "mask.nii.gz"]),
        ] {
            project.write("tool.sh", tool);
            project.pleura(ALLOWED).ends(1).says(&parts);
        }
        project.write("tool.sh", TOOL);
        project.edit("study.yaml", "ball: 7, absent: 2", "right: 1, left: 2");
        project.pleura(ALLOWED).ends(1).says(&["found no lungs"]);
        project.edit("study.yaml", "[sh,", "[./absent,");
        project.pleura(ALLOWED).ends(1).says(&["cannot start `./absent`"]);
        project.edit("study.yaml", "{image}", "scan.nii");
        project.pleura(ALLOWED).ends(2).says(&["study.yaml:6:", "{image}"]);
    }

    #[test]
    fn a_dicom_series_reaches_the_program_as_nifti() {
        let project = project();
        let series = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/formats/series");
        let scan = pleura::formats::read_scan(series.as_ref()).unwrap();
        let (all, nifti) =
            pleura::with_volume!(&scan, it => (Region::of(it, |_| true), encode_nifti(it, true)));
        project.edit("cohort.csv", "scan.nii", series);
        save(&project, "answer.nii.gz", &[all]);
        project.edit("study.yaml", "ball: 7", "ball: 1");
        project.pleura(ALLOWED).ends(0);
        assert!(std::fs::read(project.path("given.nii.gz")).unwrap() == nifti);
    }

    #[test]
    fn one_scan_takes_a_program_that_names_its_own_output() {
        let project = project();
        let program =
            r#"program: {run: [sh, tool.sh, "{image}", "{folder}/x.nii.gz"], output: x.nii.gz}"#;
        project.write("tool.yaml", program);
        let segment = "segment scan.nii --params tool.yaml -o mask.nii";
        project.pleura(segment).ends(2).says(&["--allow-programs"]);
        project.pleura(&format!("{segment} --allow-programs")).ends(0);
        assert_eq!(region(&project, "mask.nii", 1.0), region(&project, "answer.nii.gz", 7.0));
    }
}

#[test]
fn lobes_and_lesions_in_thick_slices_are_doubtful() {
    for (structure, spacing, doubted) in
        [("lobes", 3, false), ("lobes", 5, true), ("lesions", 5, false), ("lesions", 6, true)]
    {
        let project = Project::empty();
        let cohort = format!("cohort: {{phantom: {{cases: 1, spacing: {spacing}}}}}");
        let stages = format!("stages: {{found: {{segment: {{structure: {structure}}}}}}}");
        project.write("study.yaml", format!("{cohort}\n{stages}"));
        project.run();
        assert_eq!(project.rows("found.quality")[0]["doubts"].contains("too thick"), doubted);
    }
}
