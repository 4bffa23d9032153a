use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::Deserialize;

use super::disk::Opened;
use super::samples::Sample;
use super::*;
use crate::image::Grid;
use crate::with_volume;

/// A synthetic file that `tests/reference/formats.py` wrote.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/formats").join(name)
}

pub fn values(scan: &Scan) -> Vec<f64> {
    with_volume!(scan, volume => volume.values().iter().map(|value| value.to_f64()).collect())
}

#[track_caller]
pub fn assert_same_grid(found: &Grid, expected: &Grid) {
    let numbers = |grid: &Grid| [&grid.axes[..], &[grid.origin, grid.spacing]].concat().concat();
    let mut pairs = numbers(found).into_iter().zip(numbers(expected));
    let close = pairs.all(|(a, b)| (a - b).abs() <= 1e-6 * b.abs().max(1.0));
    assert!(close && found.size == expected.size, "{found:?} is not {expected:?}");
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, phrase: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(phrase), "`{phrase}` is not in: {message}");
}

pub fn read_bytes<T>(bytes: &[u8], read: fn(&Path) -> Result<T, Error>) -> Result<T, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("胸部 scan é");
    fs::write(&path, bytes).unwrap();
    read(&path)
}

#[test]
fn every_fixture_reads_as_in_simpleitk() {
    #[derive(Deserialize)]
    struct Expected {
        grid: Grid,
        values: Vec<f64>,
    }
    let json = fs::read(fixture("simpleitk.json")).unwrap();
    let scans: BTreeMap<String, Expected> = serde_json::from_slice(&json).unwrap();
    assert_eq!(scans.len(), 21);
    for (name, expected) in scans {
        let scan = read_scan(&fixture(&name)).unwrap();
        assert_eq!(values(&scan), expected.values, "{name}");
        assert_same_grid(scan.grid(), &expected.grid);
        assert_eq!(read_header(&fixture(&name)).unwrap().grid, *scan.grid());
        let narrowest = match name.as_str() {
            "fractions.nii.gz" => matches!(scan, Scan::F64(_)),
            "scaled.nii.gz" | "series" => matches!(scan, Scan::F32(_)),
            _ => matches!(scan, Scan::I16(_)),
        };
        assert!(narrowest, "{name}");
        assert_eq!(read_mask(&fixture(&name)).ok(), Mask::of(&scan).ok(), "{name}");
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    assert_refused(read_bytes(b"PK\x03\x04", read_scan), "it is a zip archive");
    let nifti2 = content::gzip(b"\x1c\x02\0\0n+2\0\r\n\x1a\n");
    assert_refused(read_bytes(&nifti2, read_scan), "cut short");
    assert_refused(read_bytes(b"", read_scan), "scan é`: it is in no known format");
    assert_refused(read_scan(&fixture("absent.nii")), "absent.nii`");
}

#[test]
fn a_folder_stands_for_the_files_in_it() {
    assert_eq!(files_of(&fixture("series")).unwrap().len(), 14);
    assert_eq!(files_of(&fixture("plain.nii")).unwrap(), [fixture("plain.nii")]);
    assert_refused(files_of(&fixture("absent")), "absent`");
}

fn input(name: &str) -> PathBuf {
    fixture("../inputs").join(name)
}

#[test]
fn a_file_cut_short_never_gives_other_values() {
    for name in
        ["scan.nrrd", "ras.nrrd", "scan.mha", "second.nii.gz", "enhanced.dcm", "deflated.dcm"]
    {
        let file = fs::read(input(name)).unwrap();
        let whole = read_scan(&input(name)).unwrap();
        for length in (0..file.len()).rev().step_by(7) {
            assert!(
                read_bytes(&file[..length], read_scan).ok().is_none_or(|scan| scan == whole),
                "{name}"
            );
        }
        assert!(read_bytes(&file[..file.len() - 20], read_mask).is_err(), "{name}");
    }
}

#[test]
fn a_file_cut_short_while_it_is_open_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, vec![1; 1 << 16]).unwrap();
    let opened = Opened::new(file.path()).unwrap();
    file.as_file().set_len(10).unwrap();
    assert!(opened.bytes(0..opened.length).unwrap_err().to_string().contains("cut short"));
}

#[test]
fn sizes_past_the_limits_or_the_data_are_refused_from_the_header() {
    let nrrd = |sizes: &str, directions: &str| {
        let text = format!(
            "NRRD0004\ntype: uchar\nspace: LPS\nsizes: {sizes}\nencoding: gzip\n\
             space directions: {directions} (1,0,0) (0,1,0) (0,0,1)\nspace origin: (0,0,0)\n\n"
        );
        read_bytes(&[text.into_bytes(), content::gzip(&[0; 8])].concat(), read_header)
    };
    assert!(nrrd("2 2 2", "").is_ok());
    assert_refused(nrrd("1024 1024 2049", ""), "pass the limit");
    assert_refused(nrrd("1024 1024 2048", ""), "cut short");
    assert_refused(nrrd("2000 2 2 2", "none"), "the limits are 1 and 1024");
}

#[test]
fn headers_alone_show_the_faults_of_a_mask() {
    let scan = read_header(&input("series")).unwrap();
    let check =
        |name: &str, label: &str| check_mask(&input(name), &scan, &[label.to_owned().into()]);
    for name in ["structures.dcm", "segments.dcm", "slicer.seg.nrrd"] {
        check(name, "ring").unwrap();
        assert_refused(check(name, "GTV"), "has no `GTV`; its regions are: `Ring`");
    }
    check("mask.nii.gz", "7").unwrap();
    check("layers.nii.gz", "layer 2 label 5").unwrap();
    assert_refused(check("layers.nii.gz", "layer 4"), "`layer 1`, `layer 2`, `layer 3`");
    assert_refused(check("mask.nii.gz", "Ring"), "have no names");
    assert_refused(check("mask-no-origin.nii.gz", "1"), "lost its origin");
    assert_refused(check("structures-elsewhere.dcm", "Ring"), "another frame of reference");
    assert_refused(check("structures.dcm", "Far"), "wholly outside");
}
