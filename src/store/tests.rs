use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn random_table(rng: &mut ChaCha8Rng) -> Table {
    let rows = rng.random_range(0..40);
    let special = [f64::NAN, -0.0, f64::INFINITY, 1e-310];
    let numbers: Vec<f64> =
        (0..rows).map(|_| *special.get(rng.random_range(0..12)).unwrap_or(&rng.random())).collect();
    let wholes: Vec<_> =
        (0..rows).map(|_| rng.random_bool(0.8).then(|| rng.random::<i32>())).collect();
    Table::default()
        .with_values("a.b", numbers)
        .with_values("whole", wholes)
        .with_values("肺", (0..rows).map(|_| "é".repeat(rng.random_range(0..3))))
        .with_attribute("rows", rows)
}

#[test]
fn a_table_comes_back_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path());
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..300 {
        let table = random_table(&mut rng);
        let hash = store.put(&table).unwrap();
        let stored = store.get(hash).unwrap();
        assert_eq!(format!("{:?}", stored.table), format!("{table:?}"));

        let some = || store.get_columns(hash, &|name| name == "whole").map(|it| format!("{it:?}"));
        let mut narrow = Table::default().with("whole", table.column("whole").unwrap().clone());
        narrow.attributes = table.attributes.clone();
        assert_eq!(some(), Some(format!("{narrow:?}")));

        let mut damaged = parquet::encode(&table);
        let at = rng.random_range(0..damaged.len());
        damaged[at] ^= 1 << rng.random_range(0..8);
        std::fs::write(store.path(Kind::Object, hash), damaged).unwrap();
        match (some(), store.get(hash)) {
            (some, Some(read)) => {
                assert_eq!(format!("{:?}", read.table), format!("{table:?}"));
                assert!(some.is_none_or(|it| it == format!("{narrow:?}")));
            }
            // Damage to a column that is not wanted counts too.
            (some, None) => assert!(some.is_none() && store.length(hash).is_none()),
        }
    }
}

#[test]
fn a_few_columns_of_a_wide_table_are_checked_against_all() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path());
    let column = |at: i32| (0..5000).map(move |row| f64::from(row * at));
    let wide = (0..10).fold(Table::default(), |it, at| it.with_values(&at.to_string(), column(at)));
    let some = store.get_columns(store.put(&wide).unwrap(), &|name| ["2", "7"].contains(&name));
    let expected = Table::default().with_values("2", column(2)).with_values("7", column(7));
    assert_eq!(content_hash(&some.unwrap()), content_hash(&expected));
}

#[test]
fn tables_that_look_alike_hash_apart() {
    let text = |values: &[&str]| Table::default().with_values("a", values.iter().copied());
    let tables = [
        text(&["ab", "c"]),
        text(&["a", "bc"]),
        text(&[]),
        text(&[""]),
        text(&[]).with_attribute("a", ""),
        Table::default().with_values("a", [0.0]),
        Table::default().with_values("a", [f64::NAN]),
        Table::default().with_values("b", [0.0]),
        Table::default().with_values("a", [Some(0)]),
        Table::default().with_values("a", [None]),
    ];
    let hashes: std::collections::HashSet<_> = tables.iter().map(content_hash).collect();
    assert_eq!(hashes.len(), tables.len());
}

#[test]
fn a_record_under_the_wrong_key_is_not_believed() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path());
    let [key, other, value] = ["key", "other", "value"].map(|text| blake3::hash(text.as_bytes()));
    store.remember(key, value).unwrap();
    store.remember(other, key).unwrap();
    assert_eq!(store.recall(key), Some(value));
    std::fs::copy(store.path(Kind::Record, other), store.path(Kind::Record, key)).unwrap();
    assert_eq!(store.recall(key), None);
}

#[test]
fn a_rewrite_is_seen_even_with_the_same_size_and_time() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path());
    let files = [folder.path().join("scan")];
    let long_ago = std::time::SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
    let mut seen = Vec::new();
    for (round, pause) in [0, 0, 50, 0, 50].into_iter().enumerate() {
        std::fs::write(&files[0], [round as u8]).unwrap();
        std::fs::File::open(&files[0]).unwrap().set_modified(long_ago).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(pause));
        assert!(seen.iter().all(|old: &Fingerprint| !old.holds(&files).unwrap()));
        let now = Fingerprint::take(&files, |_| Ok(true), &store).unwrap();
        assert!(seen.iter().all(|old| old.content != now.content));
        assert!(now.holds(&files).unwrap());
        seen.push(now);
    }
}

#[test]
fn a_long_table_comes_back_whole() {
    let rows = || 0..1_100_000;
    let table = Table::default()
        .with_values("whole", rows().map(|row| (row % 7 > 0).then_some(row)))
        .with_values("number", rows().map(f64::from));
    let read = parquet::decode(parquet::encode(&table)).unwrap();
    assert_eq!(content_hash(&read), content_hash(&table));
}

#[test]
fn only_old_temporary_files_of_ours_are_swept() {
    let folder = tempfile::tempdir().unwrap();
    let scratch = folder.path().join(FOLDER).join(SCRATCH);
    let [old, new] = [(); 2].map(|()| stage(&scratch, b"", Durability::Rebuildable).unwrap());
    let foreign = scratch.join(".pleura-notes.tmp");
    std::fs::write(&foreign, "").unwrap();
    for path in [&*old, &*foreign] {
        let long_ago = std::time::SystemTime::now() - 2 * ABANDONED;
        std::fs::File::open(path).unwrap().set_modified(long_ago).unwrap();
    }
    Store::open(folder.path());
    assert_eq!([old.exists(), new.exists(), foreign.exists()], [false, true, true]);
}

#[test]
fn an_index_answers_as_the_files_do_whatever_happens_to_them() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), ChaCha8Rng::seed_from_u64(2));
    let name = blake3::hash(b"index");
    let open = || Store::open(folder.path()).with_index(name);
    let keys = Vec::from_iter((0..300u32).map(|at| blake3::hash(&at.to_le_bytes())));
    let (plain, mut answered) = (Store::open(folder.path()), 0);
    for _ in 0..6 {
        for &key in &keys {
            match rng.random_range(0..12) {
                0..3 => plain.remember(key, plain.put(&random_table(&mut rng)).unwrap()).unwrap(),
                3 => _ = std::fs::remove_file(plain.path(Kind::Record, key)),
                4 => {
                    _ = plain
                        .recall(key)
                        .map(|it| std::fs::remove_file(plain.path(Kind::Object, it)))
                }
                _ => {}
            }
        }
        // Folders that were written a moment ago are left out of an index.
        std::thread::sleep(Duration::from_millis(40));
        let look = |store: &Store, key| store.recall(key).map(|hash| (hash, store.length(hash)));
        let store = open();
        keys.iter().for_each(|&key| assert_eq!(look(&store, key), look(&plain, key)));
        store.save_index();

        // A write in place moves no folder's time, and so shows who answers.
        let Some(&key) = keys.iter().find(|&&key| plain.recall(key).is_some()) else { continue };
        let (path, before) = (plain.path(Kind::Record, key), plain.recall(key));
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, "").unwrap();
        answered += usize::from(open().recall(key) == before);
        std::fs::write(&path, bytes).unwrap();
    }
    assert!(answered > 0);
}
