//! What is fuzzed, and the sound files that it starts from.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use pleura::formats::{Header, MaskFile, Wanted, check_mask, read_header, read_scan};
use pleura::network::Network;

use crate::mutation::Content;
use crate::texts;

pub struct Parser {
    pub name: &'static str,
    pub content: Content,
    /// Paths below `tests/data`. Those joined by a space are read together, from the first.
    seeds: &'static [&'static str],
    pub read: fn(&Path) -> Result<(), String>,
}

pub const PARSERS: [Parser; 15] = [
    parser(
        "nifti",
        scan_and_mask,
        &[
            "inputs/slope-0.nii",
            "inputs/qform.nii.gz",
            "inputs/second-swapped.nii",
            "inputs/layers.nii.gz",
            "inputs/mask-finer.nii.gz",
            "inputs/pair.hdr inputs/pair.img",
        ],
    ),
    parser(
        "nrrd",
        scan_and_mask,
        &[
            "inputs/scan.nrrd",
            "inputs/ras.nrrd",
            "inputs/mask-cropped.nrrd",
            "inputs/slicer.seg.nrrd",
            "inputs/slicer-old.seg.nrrd",
            "inputs/detached.nhdr inputs/detached.raw.gz",
        ],
    ),
    parser(
        "metaimage",
        scan_and_mask,
        &["inputs/scan.mha", "inputs/mask-turned.mha", "inputs/header.mhd inputs/header.raw"],
    ),
    parser(
        "dicom",
        scan,
        &[
            "inputs/uncompressed/0.dcm inputs/uncompressed/1.dcm",
            "inputs/uncompressed/2.dcm inputs/uncompressed/3.dcm inputs/uncompressed/4.dcm",
            "inputs/tilted/0.dcm inputs/tilted/1.dcm inputs/tilted/2.dcm",
            "inputs/eight-bit/0.dcm inputs/eight-bit/1.dcm",
            "inputs/compressed/0.dcm inputs/compressed/1.dcm inputs/compressed/2.dcm",
        ],
    ),
    parser(
        "enhanced",
        scan,
        &["inputs/enhanced.dcm", "inputs/deflated.dcm", "inputs/fragments.dcm"],
    ),
    codec(
        "jpeg-lossless",
        &[
            "formats/series/05.dcm formats/series/06.dcm",
            "formats/series/09.dcm formats/series/12.dcm",
        ],
    ),
    codec(
        "jpeg-ls",
        &[
            "inputs/codecs/0.dcm inputs/codecs/1.dcm",
            "inputs/codecs/2.dcm inputs/codecs/3.dcm",
            "inputs/codecs/4.dcm inputs/codecs/5.dcm",
        ],
    ),
    codec(
        "jpeg-2000",
        &[
            "inputs/codecs/8.dcm inputs/codecs/7.dcm",
            "inputs/compressed/2.dcm inputs/compressed/4.dcm",
            "inputs/lossy/2.dcm inputs/lossy/3.dcm",
        ],
    ),
    codec("jpeg-lossy", &["inputs/lossy/0.dcm inputs/lossy/1.dcm"]),
    codec(
        "rle",
        &["inputs/codecs/6.dcm inputs/codecs/7.dcm", "inputs/codecs/7.dcm inputs/codecs/6.dcm"],
    ),
    parser("rtstruct", mask, &["inputs/structures.dcm", "inputs/structures-elsewhere.dcm"]),
    parser(
        "seg",
        mask,
        &[
            "inputs/segments.dcm",
            "inputs/segments-deflated.dcm",
            "inputs/segments-rle.dcm",
            "inputs/segments-map.dcm",
        ],
    ),
    parser("onnx", network, &["unets/operators.onnx"]),
    Parser {
        name: "sheet",
        content: Content::Text(texts::SHEET_WORDS),
        seeds: &[
            "sheets/clinic.csv",
            "sheets/european.csv",
            "sheets/tabs.tsv",
            "sheets/packed.csv.gz",
        ],
        read: texts::sheet,
    },
    Parser {
        name: "yaml",
        content: Content::Text(texts::YAML_WORDS),
        seeds: &["sheets/clinic.yaml"],
        read: texts::study,
    },
];

pub const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");

impl Parser {
    /// The name and content of each file of each seed.
    pub fn seeds(&self) -> Vec<Vec<(String, Vec<u8>)>> {
        let file = |path: &str| {
            let name = path.rsplit('/').next().unwrap().to_owned();
            (name, fs::read(Path::new(DATA).join(path)).unwrap())
        };
        self.seeds.iter().map(|paths| paths.split(' ').map(file).collect()).collect()
    }
}

const fn parser(
    name: &'static str,
    read: fn(&Path) -> Result<(), String>,
    seeds: &'static [&'static str],
) -> Parser {
    Parser { name, content: Content::Binary, seeds, read }
}

const fn codec(name: &'static str, seeds: &'static [&'static str]) -> Parser {
    Parser { name, content: Content::Codec, seeds, read: scan }
}

fn scan(path: &Path) -> Result<(), String> {
    read_scan(path).map(drop).map_err(|error| error.to_string())
}

/// Every region is also placed on the scan that the masks were made for.
fn mask(path: &Path) -> Result<(), String> {
    static SCAN: LazyLock<Header> = LazyLock::new(|| Header {
        frame_of_reference: None,
        ..read_header(&Path::new(DATA).join("inputs/series")).unwrap()
    });
    let checked = check_mask(path, &SCAN, &[Wanted::Value(1.0)]).map_err(|error| error.to_string());
    let file = MaskFile::read(path).map_err(|error| error.to_string())?;
    let regions = file.regions();
    let placed = regions.iter().map(|(_, wanted)| file.region(wanted, &SCAN, &mut Vec::new()));
    placed
        .fold(checked, |best, region| best.or(region.map(drop).map_err(|error| error.to_string())))
}

fn scan_and_mask(path: &Path) -> Result<(), String> {
    mask(path).or(scan(path))
}

fn network(path: &Path) -> Result<(), String> {
    Network::parse(&fs::read(path).unwrap()).map(drop).map_err(|error| error.to_string())
}
