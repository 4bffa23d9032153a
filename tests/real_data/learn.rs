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
