//! Steps, models and metrics against R and scikit-learn, on synthetic tables.

mod agreement;
mod models;
mod steps;
mod survival;

fn table(name: &str) -> Vec<u8> {
    std::fs::read(agreement::stored(&format!("{name}.csv"))).unwrap()
}

fn check(name: &str) {
    agreement::check(name, &table(name), "id", "outcome", 100);
}

#[test]
fn steps_and_linear_models() {
    for name in ["tall", "wide"] {
        steps::check(name, &table(name), "id", "outcome");
    }
}

#[test]
fn times_to_events() {
    for name in ["tied", "untied"] {
        survival::check(name, &table(&format!("survival/{name}")), "time", "event");
    }
}

#[test]
fn more_cases_than_features() {
    check("tall");
}

#[test]
fn more_features_than_cases() {
    check("wide");
}

#[test]
fn fewer_than_three_cases_a_fold() {
    check("tiny");
}

#[test]
fn models_on_more_cases_than_features() {
    models::check("tall", &table("tall"), "id", "outcome");
}

#[test]
fn models_on_more_features_than_cases() {
    models::check("wide", &table("wide"), "id", "outcome");
}
