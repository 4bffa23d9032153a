use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::cohort::cells::{self, Mark};

fn sheet(text: &str) -> Sheet {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Sheet::read(file.path(), "id").unwrap()
}

#[track_caller]
fn assert_numbers_follow_from_text(sheet: &Sheet, commas: bool) {
    let bits = |numbers: Vec<f64>| Vec::from_iter(numbers.into_iter().map(f64::to_bits));
    for column in sheet.columns() {
        let expected = cells::numbers(column.cells(), || commas).ok().map(bits);
        let cells = Vec::from_iter(column.cells());
        assert_eq!(sheet.numbers(column).ok().map(bits), expected, "{cells:?}");
    }
}

#[test]
fn the_short_way_gives_the_numbers_of_the_text() {
    let words = "7|-0|1.234|2.5|1,234|2,5|1e3|1,5e3|.5|,5|.||NA|nan|-inf| 3 |\"4.5\"|1.234.567|\
                 1,234.5|1 234|true|x|1,2,3";
    let words = Vec::from_iter(words.split('|'));
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(3);
    for _ in 0..1500 {
        let choices = [(); 2].map(|()| [(); 2].map(|()| *words.choose(&mut rng).unwrap()));
        let mut text = String::from("id;a;b\n");
        let height = *[1, 3, 70].choose(&mut rng).unwrap();
        for row in 0..height {
            let [a, b] = choices.map(|it| it[usize::from(rng.random_ratio(1, height))]);
            text += &format!("{};{a};{b}\n", height - row);
        }
        let mut sheet = sheet(&text);
        let cells = sheet.columns().iter().flat_map(SheetColumn::cells);
        let marks = Vec::from_iter(cells.filter_map(cells::only_mark));
        let commas = marks.contains(&Mark::Comma) && !marks.contains(&Mark::Point);
        assert_numbers_follow_from_text(&sheet, commas);
        sheet.keep(&[0]);
        assert_numbers_follow_from_text(&sheet, commas);
    }
}

#[test]
fn numbers_of_parquet_are_those_of_their_text_and_keep_their_place() {
    use arrow_array::*;

    let columns: [(&str, ArrayRef); 6] = [
        ("single", Arc::new(Float32Array::from(vec![Some(0.1), None, None]))),
        ("id", Arc::new(Int64Array::from(vec![Some(9), None, Some(10)]))),
        ("double", Arc::new(Float64Array::from(vec![Some(-f64::NAN), None, Some(1.234)]))),
        ("site", Arc::new(StringArray::from(vec![Some("A"), None, Some("B")]))),
        ("", Arc::new(Int32Array::from(vec![Some(0), None, Some(1)]))),
        ("long", Arc::new(Int64Array::from(vec![Some(i64::MAX), None, Some(-1)]))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = ::parquet::arrow::ArrowWriter::try_new(&file, batch.schema(), None).unwrap();
    writer.write(&batch).and_then(|()| writer.close()).unwrap();
    let sheet = Sheet::read(file.path(), "id").unwrap();
    let shown = sheet.columns().iter().map(|it| [&it.name, it.cell(0), it.cell(1)].join(" "));
    let expected = ["single  0.1", "double 1.234 NaN", "site B A", "long -1 9223372036854775807"];
    assert_eq!(Vec::from_iter(shown), expected);
    assert_numbers_follow_from_text(&sheet, false);
}

#[test]
fn a_first_case_with_a_cell_like_the_name_of_the_ids_is_no_header() {
    assert_eq!(sheet("id,state\n1,ID\n2,OR\n").ids(), ["1", "2"].map(Arc::from));
}

#[test]
fn a_large_file_keeps_its_lines_in_any_encoding_and_with_a_note_across_pieces() {
    let body = String::from_iter((0..30_000).map(|at| format!("{at:05},{at}.5,{:40}\r\n", "")));
    let long_note = format!("\"{}\"", "\n".repeat(1 << 20));
    for note in [&b"plain"[..], b"Li\xe8ge", long_note.as_bytes()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [b"id,a,note\n", body.as_bytes(), b"last,0,", note].concat())
            .unwrap();
        let sheet = Sheet::read(file.path(), "id").unwrap();
        let expected = (0..30_000).map(|at| f64::from(at) + 0.5).chain([0.0]);
        assert!(expected.eq(sheet.numbers(&sheet.columns()[0]).unwrap()));
        assert!(sheet.place(30_000).starts_with("line 30002 "));
    }
}
