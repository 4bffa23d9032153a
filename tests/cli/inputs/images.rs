use super::{CLEAN, extract, with_scan};
use crate::project::{Outcome, Project};

const FEATURES: &str = "features: {extract: {regions: drawn, families: stat}}";

/// The clean series, with an input in place of the file `name` or beside the others.
fn with_slice(input: &str, name: &str) -> Outcome {
    let project = Project::empty();
    with_scan(project.copy("series", "ct").copy(input, &format!("ct/{name}")).path("ct"))
}

#[test]
fn every_format() {
    let files = ["second.nii.gz", "second-swapped.nii", "pair.hdr", "scan.nrrd", "ras.nrrd"];
    for image in files.into_iter().chain(["detached.nhdr", "scan.mha", "header.mhd", "series"]) {
        assert_eq!(with_scan(image).matches_clean().stderr, "", "{image}");
    }
}

#[test]
fn several_series_a_localizer_or_stray_files_in_one_folder() {
    let project = Project::empty();
    project.copy("series", "export/study/ct").copy("strays", "export/study");
    project.copy("structures.dcm", "export/rs").copy("scan.mha", "export/study/ct/notes");
    with_scan(project.path("export")).matches_clean();
    extract(project.path("export"), project.path("export"), "Ring").matches_clean();

    (0..5).for_each(|z| {
        _ = project.copy(&format!("other-series/{z}.dcm"), &format!("export/study/ct/b{z}"))
    });
    let listed = "number 2, CT, 5 slices, 3 mm thick, kernel B30f, with `study/ct/0.dcm`; number 7";
    with_scan(project.path("export")).refuses(&["export`", listed, "any of its files"]);
    with_scan(project.path("export/study/ct/3.dcm")).matches_clean();
    assert_eq!(
        with_scan(project.path("export/study/ct/b0")).stdout,
        with_scan("other-series").stdout
    );
}

#[test]
fn a_chosen_series_and_a_detached_data_file_are_in_the_key() {
    let project = Project::of_case("series", "mask.nii.gz", "", FEATURES);
    (0..5)
        .for_each(|z| _ = project.copy(&format!("other-series/{z}.dcm"), &format!("series/b{z}")));
    let mut seen = std::collections::BTreeSet::new();
    let mut gives_new_features = |image: &str| {
        project.write("cohort.csv", format!("id,image,mask\none,{image},mask.nii.gz\n"));
        project.run();
        assert!(seen.insert(project.show("features")), "{image}");
    };
    gives_new_features("series/0.dcm");
    gives_new_features("series/b0");
    project.copy("header.mhd", "header.mhd");
    for byte in [1, 2] {
        project.write("header.raw", [byte; 2 * 14 * 12 * 5]);
        gives_new_features("header.mhd");
    }
    std::fs::remove_file(project.path("header.raw")).unwrap();
    with_scan(project.path("header.mhd")).refuses(&["header.raw` cannot be opened"]);
}

#[test]
fn shuffled_names_and_changing_acquisition_numbers() {
    with_scan("shuffled").matches_clean();
}

#[test]
fn two_slices_at_one_position() {
    with_slice("series/2.dcm", "copy.dcm").matches_clean();
    with_slice("retaken.dcm", "again.dcm").refuses(&["`2.dcm` and `again.dcm`", "pixels differ"]);
}

#[test]
fn a_slice_that_was_copied_as_an_empty_file() {
    let project = Project::empty();
    project.copy("series", "series").write("series/done.txt", "");
    with_scan(project.path("series")).matches_clean();
    project.write("series/0.dcm", "");
    with_scan(project.path("series")).refuses(&["0.dcm", "it is empty"]);
}

#[test]
fn missing_slices_or_uneven_spacing() {
    with_slice("jittered.dcm", "2.dcm").matches_clean();
    let gap = "2.500 mm apart, but 5.000 mm between `1.dcm` (at -97.500 mm) and `3.dcm`";
    with_slice("scan.mha", "2.dcm").refuses(&[gap]);
}

#[test]
fn gantry_tilt_with_the_tilt_tag_at_0() {
    let tilted =
        extract("tilted", "structures.dcm", "Ring").ends(0).says(&["tilted by 26.57 degrees"]);
    // Peaks look beyond the region, where this scan reaches farther.
    let inside = |csv: &str| {
        Vec::from_iter(csv.lines().filter(|it| !it.contains("_loc_")).map(String::from))
    };
    assert_eq!(inside(&tilted.stdout), inside(&CLEAN));
    with_scan("tilted").refuses(&["mask.nii.gz`", "gantry was tilted"]);
}

#[test]
fn flipped_or_permuted_axes_and_unequal_spacing() {
    with_scan("turned").matches_clean();
    with_scan("turned.nii.gz").matches_clean();
    extract("turned.nii.gz", "structures.dcm", "Ring").matches_clean();
    extract("turned", "segments.dcm", "Ring").matches_clean();
}

#[test]
fn nifti_with_one_form_two_that_disagree_or_a_skewed_matrix() {
    for image in ["qform.nii.gz", "sform.nii.gz", "moved-qform.nii.gz"] {
        with_scan(image).matches_clean();
    }
    let mean = |outcome: Outcome| outcome.ends(0).feature("stat_mean");
    assert_eq!(mean(with_scan("skewed.nii.gz")), mean(with_scan("scan.nii.gz")));
    with_scan("sheared.nii.gz").refuses(&["sheared.nii.gz`", "sheared by 11.31 degrees"]);
    with_scan("mirrored.nii.gz").refuses(&["mirrored.nii.gz`", "left and right"]);
}

#[test]
fn padding_outside_the_scan_circle() {
    let features = |image: &str, convention: &str, images: &str| {
        let stages = format!(
            "derived: {{filter: {{images: [{images}]}}}}, \
             features: {{extract: {{from: derived, regions: drawn}}}}"
        );
        let project = Project::of_case(image, "everything.nii.gz", "", &stages);
        project.edit("study.yaml", "stages:", &format!("convention: {convention}\nstages:"));
        project.run();
        project.rows("features").remove(0)
    };
    let images = "original, {log: {sigma: [1]}}";
    assert_eq!(features("padded.nii.gz", "ibsi", images), features("air.nii.gz", "ibsi", images));
    let stored = features("padded.nii.gz", "pyradiomics", "original");
    assert_eq!(stored["drawn_original_firstorder_Minimum"].parse(), Ok(-2000.0));
}

#[test]
fn slope_intercept_or_pixel_type_varying_by_slice() {
    for image in ["rescaled", "slope-0.nii", "slope-nan.nii"] {
        with_scan(image).matches_clean();
    }
    with_slice("unscaled.dcm", "2.dcm").refuses(&["2.dcm`: its `RescaleIntercept` is missing"]);
}

#[test]
fn values_that_are_not_hounsfield_units() {
    with_scan("no-intercept").refuses(&["no-intercept`: its values (1", "not Hounsfield units"]);
    with_scan("eight-bit").refuses(&["eight-bit`: its values (", "to 216) are not Hounsfield"]);
    let project = Project::empty();
    project.copy("no-intercept.nii.gz", "ct.nii.gz");
    let lungs = project.pleura("segment ct.nii.gz --structure lungs -o lungs.nii.gz");
    lungs.refuses(&["ct.nii.gz`", "the values run from 12", "not Hounsfield units"]);
}

#[test]
fn compressed_syntaxes_and_signed_data_in_fewer_bits() {
    for image in ["compressed", "uncompressed"] {
        assert_eq!(with_scan(image).matches_clean().stderr, "", "{image}");
    }
    with_slice("video.dcm", "2.dcm").refuses(&["2.dcm`: its transfer syntax is MPEG2"]);
    with_scan("lossy").ends(0).says(&["lossy compression"]);
}

#[test]
fn enhanced_multi_frame_and_absent_geometry() {
    for image in ["enhanced.dcm", "deflated.dcm", "fragments.dcm"] {
        with_scan(image).matches_clean();
    }
    let project = Project::empty();
    with_scan(project.copy("strays", "ct").copy("enhanced.dcm", "ct/all").path("ct"))
        .matches_clean();
    with_scan("no-groups.dcm").refuses(&["`PerFrameFunctionalGroupsSequence` is missing"]);
    with_scan("anonymised").refuses(&["0.dcm`: its `PixelSpacing` is missing"]);
}

#[test]
fn accents_cjk_characters_or_spaces_in_a_path() {
    let project = Project::empty();
    project.copy("series", "胸部 scan é").copy("mask.nii.gz", "마스크 ü.nii.gz");
    extract(project.path("胸部 scan é"), project.path("마스크 ü.nii.gz"), "").matches_clean();
    project.copy("header.mhd", "é 肺/a.mhd").copy("header.raw", "é 肺/données 肺.raw");
    project.edit("é 肺/a.mhd", "header.raw", "données 肺.raw");
    with_scan(project.path("é 肺/a.mhd")).matches_clean();
}

#[test]
fn notes_are_repeated_by_a_cached_rerun() {
    let project = Project::of_case("lossy", "structures.dcm", "label: Übergroß", "");
    let notes = ["case `one`", "lossy compression", "was clipped", "skipped: `Marker`"];
    assert_eq!(project.run().says(&notes).total("cached"), 0);
    assert_eq!(project.run().says(&notes).total("computed"), 0);
}

#[test]
fn no_planted_name_date_or_uid_is_written() {
    let project =
        Project::of_case("series", "structures.dcm", "label: Ring, pictures: true", FEATURES);
    project.copy("series", "two/a").copy("other-series", "two/b");
    let others = ["enhanced.dcm", "segments.dcm", "structures-elsewhere.dcm", "anonymised"];
    others.into_iter().for_each(|input| _ = project.copy(input, input));
    let rows = "b,enhanced.dcm,segments.dcm\nc,two,segments.dcm\nd,anonymised,segments.dcm\n\
                e,series,structures-elsewhere.dcm\n";
    project.write("cohort.csv", project.read("cohort.csv") + rows);
    let Outcome { stdout, stderr, .. } = project.pleura("run study.yaml").ends(1);
    let files = ["cache", "results"].map(|folder| project.files(folder).into_values());
    let mut written =
        Vec::from_iter(files.into_iter().flatten().chain([stdout.into(), stderr.into()]));
    // Tables are compressed, so their text is searched as well.
    for table in written.clone().into_iter().filter(|bytes| bytes.starts_with(b"PAR1")) {
        let reader = parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder::try_new;
        let batches = reader(bytes::Bytes::from(table)).unwrap().build().unwrap();
        written.extend(batches.map(|batch| format!("{:?}", batch.unwrap()).into_bytes()));
    }
    assert!(written.iter().any(|bytes| String::from_utf8_lossy(bytes).contains("holds 2 series")));
    for text in written.iter().map(|bytes| String::from_utf8_lossy(bytes)) {
        for planted in ["Planted", "19370412", "1937-04", "19990823", "1999-08", "2.25.731055"] {
            assert!(!text.contains(planted), "`{planted}` is in: {text}");
        }
    }
}
