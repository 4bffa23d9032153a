//! Steps, models and metrics against R and scikit-learn, on public feature tables.

#[path = "../learn/agreement.rs"]
mod agreement;
#[path = "../learn/models.rs"]
mod models;
#[path = "../learn/steps.rs"]
mod steps;
#[path = "../learn/survival.rs"]
mod survival;

/// On the larger tables glmnet takes many minutes to converge further down the path.
const HALF_PATH: usize = 50;

fn table(folder: &str, name: &str) -> Vec<u8> {
    let packed =
        std::fs::read(crate::shared(&format!("data/tables/{folder}/{name}.csv.gz"))).unwrap();
    // A gzip file ends in its unpacked length.
    let mut table = vec![0; u32::from_le_bytes(*packed.last_chunk().unwrap()) as usize];
    libdeflater::Decompressor::new().gzip_decompress(&packed, &mut table).unwrap();
    table
}

fn check(folder: &str, name: &str, id: &str, outcome: &str, points: usize) {
    let table = table(folder, name);
    agreement::check(name, &table, id, outcome, points);
    steps::check(name, &table, id, outcome);
}

#[test]
fn dong2022() {
    check("radmlbench", "dong2022", "ID", "Target", HALF_PATH);
}

#[test]
fn brancato2023() {
    // Past this point, one fold admits two columns that are collinear in its own rows alone. Any
    // split of their weight is optimal, and each gives other held-out losses.
    check("radmlbench", "brancato2023", "ID", "Target", 94);
}

#[test]
fn hosny2018_moffitt() {
    check("hosny2018", "moffitt", "id", "surv2yr", HALF_PATH);
}

#[test]
fn survival_on_lung1() {
    survival::check("lung1", &table(".", "lung1"), "Survival.time", "deadstatus.event");
}

#[test]
fn models_on_dong2022() {
    models::check("dong2022", &table("radmlbench", "dong2022"), "ID", "Target");
}

#[test]
fn models_on_brancato2023() {
    models::check("brancato2023", &table("radmlbench", "brancato2023"), "ID", "Target");
}

#[test]
fn models_on_moffitt() {
    models::check("moffitt", &table("hosny2018", "moffitt"), "id", "surv2yr");
}

/// `tests/reference/harmony.R` stored a sum over the cases for each feature, with weights of either sign.
#[test]
fn combat_matches_sva_across_six_hospitals() {
    use pleura::learn::{Outcome, Rows, Selection, Training};
    let sites = ["harvardrt", "maastro", "radboud", "moffitt", "mumc", "m-spore"];
    let tables = sites.map(|site| agreement::read(&table("hosny2018", site), "id", "surv2yr"));
    let (names, mut cases) = (tables[0].rows().names.clone(), Vec::new());
    for (site, table) in sites.iter().zip(&tables) {
        assert_eq!(table.rows().names, names);
        let measured =
            table.rows().values.outer_iter().filter(|row| row.iter().any(|it| it.is_finite()));
        cases.extend(measured.map(|row| (site.to_string(), row)));
    }
    let rows = Rows {
        ids: (0..cases.len()).map(|case| case.to_string()).collect(),
        values: ndarray::Array2::from_shape_fn((cases.len(), names.len()), |(case, at)| {
            cases[case].1[at]
        }),
        labels: [("site".into(), cases.iter().map(|case| case.0.clone()).collect())].into(),
        names,
    };
    let training =
        Training::new(rows, Outcome::two_classes((0..cases.len()).map(|case| case % 2 == 0)))
            .unwrap();
    let step = serde_json::from_str(r#"{"combat": {"batch": "site"}}"#).unwrap();
    let adjusted = Selection::fit(&[step], &training, 1).unwrap().apply(training.rows()).unwrap();
    let stored = std::fs::read_to_string(agreement::stored("hosny_combat.txt")).unwrap();
    assert_eq!(stored.lines().count(), adjusted.names.len());
    for ((values, name), expected) in
        adjusted.values.columns().into_iter().zip(&adjusted.names).zip(stored.lines())
    {
        let terms = || {
            values
                .iter()
                .zip(1..)
                .map(|(value, case)| value * f64::from(case).sin())
                .filter(|term| !term.is_nan())
        };
        let error = terms().sum::<f64>() - expected.parse::<f64>().unwrap();
        assert!(error.abs() <= 1e-9 * terms().map(f64::abs).sum::<f64>(), "{name}: {error}");
    }
}
