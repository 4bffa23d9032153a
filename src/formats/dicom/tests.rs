use std::fs;

use dicom_core::{DataElement, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{DefaultDicomObject, open_file};

use super::attributes::{Attributes, Broken, Encoding};
use super::codecs::Codec;
use crate::formats::tests::{assert_refused, assert_same_grid, fixture, read_bytes, values};
use crate::formats::{Error, files_of, read_header, read_scan};
use crate::image::{Grid, Scan, Volume};

type File = DefaultDicomObject;

/// Fourteen oblique slices, 2.5 mm apart, from the lowest up. Those from 5 on are JPEG.
fn series() -> Vec<File> {
    files_of(&fixture("series")).unwrap().iter().map(|path| open_file(path).unwrap()).collect()
}

fn clean() -> Scan {
    read_scan(&fixture("series")).unwrap()
}

fn bytes(file: &File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.write_all(&mut bytes).unwrap();
    bytes
}

fn read_folder(files: impl IntoIterator<Item = Vec<u8>>) -> Result<Scan, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (index, file) in files.into_iter().enumerate() {
        fs::write(folder.path().join(format!("IM{index}")), file).unwrap();
    }
    read_scan(folder.path())
}

fn read_after(edit: impl FnOnce(&mut Vec<File>)) -> Result<Scan, Error> {
    let mut files = series();
    edit(&mut files);
    read_folder(files.iter().map(bytes))
}

fn with(mut file: File, tag: Tag, vr: VR, text: &str) -> File {
    file.put(DataElement::new(tag, vr, text));
    file
}

fn of_class(mut file: File, class: &str) -> File {
    file.update_meta(|meta| meta.media_storage_sop_class_uid = class.into());
    file
}

fn moved(file: &File, by: [f64; 3]) -> File {
    let old = file.get(tags::IMAGE_POSITION_PATIENT).unwrap().to_multi_float64().unwrap();
    let new = [0, 1, 2].map(|axis| format!("{:.4}", old[axis] + by[axis])).join("\\");
    with(file.clone(), tags::IMAGE_POSITION_PATIENT, VR::DS, &new)
}

fn another_series(modality: &str) -> impl Iterator<Item = File> {
    series().into_iter().take(3).map(move |file| {
        let file = with(file, tags::SERIES_INSTANCE_UID, VR::UI, "2.25.77");
        let file = with(file, tags::PATIENT_NAME, VR::PN, "Planted^Name");
        with(with(file, tags::SERIES_NUMBER, VR::IS, "7"), tags::MODALITY, VR::CS, modality)
    })
}

#[test]
fn order_copies_and_strays_change_nothing() {
    let mut files = series();
    let beside = || moved(&series()[0], [0.0, 0.0, -50.0]);
    files.reverse();
    files.swap(3, 9);
    files.extend([
        series().remove(6),
        with(beside(), tags::IMAGE_TYPE, VR::CS, "ORIGINAL\\PRIMARY\\LOCALIZER"),
        with(beside(), tags::IMAGE_ORIENTATION_PATIENT, VR::DS, "1\\0\\0\\0\\0\\-1"),
        with(beside(), tags::SERIES_INSTANCE_UID, VR::UI, "2.25.99"),
        of_class(beside(), uids::RT_DOSE_STORAGE),
    ]);
    files.extend(another_series("PT"));
    let strays = [b"\0".to_vec(), b"notes".to_vec()];
    assert_eq!(read_folder(files.iter().map(bytes).chain(strays)).unwrap(), clean());
}

#[test]
fn several_series_are_listed_without_identifiers() {
    let message = read_after(|files| files.extend(another_series("CT"))).unwrap_err().to_string();
    assert!(message.contains("number 2, CT, 14 slices, with `IM0`; number 7, CT, 3"), "{message}");
    assert!(!message.contains("2.25") && !message.contains("Planted"));
}

#[test]
fn jitter_is_accepted_and_a_gap_is_placed() {
    let jittered = read_after(|files| files[3] = moved(&files[3], [0.0, 0.0, 0.002])).unwrap();
    assert_eq!(jittered, clean());
    let gap = "2.500 mm apart, but 5.000 mm between `IM5` (at -183.000 mm) and `IM6`";
    assert_refused(read_after(|files| drop(files.remove(6))), gap);
    assert_refused(read_after(|files| drop(files.remove(12))), "5.000 mm between `IM11`");
}

#[test]
fn slices_that_make_no_volume_are_refused() {
    let brighter = with(series().remove(0), tags::RESCALE_INTERCEPT, VR::DS, "0");
    assert_refused(
        read_after(|files| files.push(brighter)),
        "`IM0` and `IM14` lie at one position",
    );
    let aside = read_after(|files| files[4] = moved(&files[4], [4.0, 2.88, 0.84]));
    assert_refused(aside, "do not lie in one stack, as `IM4` shows");
    let finer = with(series().remove(13), tags::PIXEL_SPACING, VR::DS, "0.5\\0.5");
    assert_refused(read_after(|files| files[13] = finer), "differ in `PixelSpacing`");
    assert_refused(read_after(|files| files.truncate(1)), "found: a series of one image");
    assert_refused(read_after(Vec::clear), "no series of two or more");
}

#[test]
fn a_missing_attribute_is_never_assumed() {
    for (tag, name) in [
        (tags::PIXEL_SPACING, "PixelSpacing"),
        (tags::IMAGE_POSITION_PATIENT, "ImagePositionPatient"),
        (tags::IMAGE_ORIENTATION_PATIENT, "ImageOrientationPatient"),
        (tags::RESCALE_INTERCEPT, "RescaleIntercept"),
    ] {
        let lacking = |file: &mut File| assert!(file.remove_element(tag));
        assert_refused(read_after(|files| lacking(&mut files[0])), &format!("IM0`: its `{name}`"));
        assert_refused(read_after(|files| files.iter_mut().for_each(lacking)), name);
    }
}

#[test]
fn without_any_rescale_the_values_must_include_air() {
    let unscaled = |file: &mut File| {
        assert!(file.remove_element(tags::RESCALE_SLOPE));
        assert!(file.remove_element(tags::RESCALE_INTERCEPT));
    };
    assert_refused(read_after(|files| unscaled(&mut files[2])), "IM2`: its `RescaleIntercept`");
    let scan = read_after(|files| files.iter_mut().for_each(unscaled)).unwrap();
    assert_same_grid(scan.grid(), clean().grid());
    assert_eq!(values(&scan)[0], values(&clean())[0] + 24.0);
    let mut unsigned = series().remove(4);
    unscaled(&mut unsigned);
    let pair = [bytes(&unsigned), bytes(&moved(&unsigned, [0.0, -0.7, 2.4]))];
    assert_refused(read_folder(pair), "are not Hounsfield units");
}

#[test]
fn what_is_not_read_is_named() {
    let relabel = |files: &mut Vec<File>| {
        files[5].update_meta(|meta| meta.transfer_syntax = uids::JPEG_BASELINE8_BIT.into());
    };
    assert_refused(read_after(relabel), "IM5`: its transfer syntax is JPEG Baseline");
    let structures = bytes(&of_class(series().remove(0), uids::RT_STRUCTURE_SET_STORAGE));
    assert_refused(read_bytes(&structures, read_scan), "it is a DICOM RTSTRUCT, not a scan");
    assert_refused(read_folder([structures]), "RTSTRUCT");
}

#[test]
fn a_claimed_size_is_checked_from_the_headers() {
    let enlarged = |z: usize, pixels: u16| {
        let folder = tempfile::tempdir().unwrap();
        for (name, mut file) in ["a", "b"].into_iter().zip(series().split_off(z)) {
            for tag in [tags::ROWS, tags::COLUMNS] {
                file.put(DataElement::new(tag, VR::US, dicom_core::PrimitiveValue::from(pixels)));
            }
            fs::write(folder.path().join(name), bytes(&file)).unwrap();
        }
        read_header(folder.path())
    };
    assert_refused(enlarged(0, 30_000), "132 bytes of pixels");
    assert_refused(enlarged(6, 30_000), "not that of an image of the slice's size");
    assert_refused(enlarged(6, 60_000), "pass the limit");
}

#[test]
fn an_end_slice_cut_short_is_refused_rather_than_dropped() {
    let files: Vec<_> = series().iter().map(bytes).collect();
    for (end, others) in [(0, &files[1..3]), (13, &files[11..13])] {
        let cut = |at| read_folder(others.iter().cloned().chain([files[end][..at].to_vec()])).ok();
        let whole = cut(files[end].len()).unwrap();
        for length in 132..files[end].len() {
            // The last bytes of compressed pixel data hold no pixels.
            assert!(cut(length).is_none_or(|scan| scan == whole), "{length} bytes of slice {end}");
        }
    }
}

#[test]
fn impossible_lengths_and_nesting_are_refused() {
    let parse = |bytes: &[u8]| Attributes::parse(bytes, Encoding::IMPLICIT, |_| false).err();
    let attribute = |length: u32| [*b"\x09\0\x10\x10", length.to_le_bytes(), [0; 4]].concat();
    assert_eq!(parse(&attribute(4)), None);
    assert_eq!(parse(&attribute(4 << 29)), Some(Broken::Short));
    let nested = b"\x08\0\x40\x11\xff\xff\xff\xff\xfe\xff\0\xe0\xff\xff\xff\xff".repeat(100);
    assert_eq!(parse(&nested), Some(Broken::Invalid));
    assert_eq!(parse(b"\xfe\xff\x0d\xe0\0\0\0\0"), Some(Broken::Invalid));
}

#[test]
fn compressed_data_cut_short_and_a_lost_restart_are_refused() {
    let data = |file: &File| Some(file.get(tags::PIXEL_DATA)?.fragments()?.concat());
    let decodes = |file: &File, data: &[u8]| {
        let size = [tags::COLUMNS, tags::ROWS].map(|it| file.get(it).unwrap().to_int().unwrap());
        let codec = Codec::of(file.meta().transfer_syntax()).unwrap().unwrap();
        codec.decode(data, size, &mut vec![0; size[0] * size[1]]).is_ok()
    };
    let others = files_of(&fixture("../inputs/codecs")).unwrap();
    for file in series().into_iter().chain(others.iter().map(|path| open_file(path).unwrap())) {
        let Some(data) = data(&file) else { continue };
        assert!(decodes(&file, &data));
        // The last bytes are a marker and padding.
        for length in (0..data.len() - 5).rev().step_by(1 + data.len() / 100) {
            assert!(
                !decodes(&file, &data[..length]),
                "{length} of {}",
                file.meta().transfer_syntax()
            );
        }
    }
    let file = series().remove(6);
    let mut data = data(&file).unwrap();
    let restart = data.windows(2).position(|pair| pair == [0xff, 0xd1]).unwrap();
    data[restart + 1] = 0xd2;
    assert!(!decodes(&file, &data));
}

#[test]
fn each_codec_gives_what_pydicom_does() {
    let read = |name: &str| values(&read_scan(&fixture(&format!("../inputs/{name}"))).unwrap());
    assert_eq!(read("codecs"), read("codecs.nii.gz"));
    // The standard lets the inverse cosine transforms of two decoders differ by 1.
    let pairs = read("lossy").into_iter().zip(read("lossy.nii.gz"));
    assert!(pairs.map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f64::max) <= 1.0);
}

#[test]
fn straightening_keeps_each_value_at_its_place_in_the_patient() {
    let ramp = |[x, y, z]: [f64; 3]| 100.0 + 3.0 * x + 5.0 * y + 7.0 * z;
    let indices = |grid: Grid| {
        let [width, height, _] = grid.size;
        let index = move |at| [at % width, at / width % height, at / width / height];
        (0..grid.voxel_count()).map(move |at| index(at).map(|index| index as f64))
    };
    let (stack, lean) = (Grid::axial([9, 8, 5], [0.7, 0.9, 2.5]), [0.11, -0.3]);
    let leaning = |[x, y, z]: [f64; 3]| [x + lean[0] * z, y + lean[1] * z, z];
    let sampled = indices(stack).map(|index| ramp(leaning(stack.position(index))));
    let tilt = super::tilt::Tilt::new(&stack, lean).unwrap();
    let scan = tilt.straighten(&Scan::F64(Volume::new(stack, sampled.collect()))).unwrap();
    let errors = indices(tilt.grid)
        .zip(values(&scan))
        .map(|(index, value)| value - ramp(tilt.grid.position(index)));
    // All of the first slice, and of the others what has four neighbours.
    assert_eq!(errors.filter(|error| error.abs() < 1e-3).count(), 9 * 8 + 4 * 8 * 7);
}

#[test]
fn a_header_describes_the_scan_and_identifies_its_copies() {
    let header = |name: &str| read_header(&fixture(&format!("../inputs/{name}"))).unwrap();
    for it in ["series", "enhanced.dcm"].map(header) {
        assert_eq!(
            (it.slice_thickness, it.kvp, it.contrast),
            (Some(3.0), Some(120.0), Some(false))
        );
        assert_eq!([it.kernel, it.model].map(Option::unwrap), ["B30f", "Synthetic"]);
    }
    assert_eq!(header("series").identity.unwrap(), header("compressed").identity.unwrap());
    assert_ne!(header("series").identity, header("other-series").identity);
}
