//! What the benchmarks of steps and models share.

use pleura::learn::{Outcome, Rows, Training};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

// As in the program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FACTORS: usize = 30;

pub type Failure = Box<dyn std::error::Error>;

/// This thread's time on a processor, as Linux counts it.
pub fn cpu_seconds() -> Result<f64, Failure> {
    let counters = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(counters.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}

/// Two classes of about one size.
pub fn cohort(cases: usize, features: usize) -> Result<Training, pleura::learn::Error> {
    let (rows, severity) = mixtures(cases, features, 0.5);
    Training::new(rows, Outcome::two_classes(severity.iter().map(|&it| it > 0.0)))
}

/// Each feature is a hidden factor with an `admixture` of another and of noise. Three factors set
/// each case's severity.
pub fn mixtures(cases: usize, features: usize, admixture: f64) -> (Rows, Vec<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let factors = ndarray::Array2::from_shape_simple_fn((cases, FACTORS), &mut normal);
    let values = ndarray::Array2::from_shape_fn((cases, features), |(case, feature)| {
        let (main, minor) = (feature % FACTORS, feature / FACTORS % FACTORS);
        factors[[case, main]] + admixture * factors[[case, minor]] + 0.6 * admixture * normal()
    });
    let severity = factors.outer_iter().map(|it| it[0] + it[1] - it[2] + normal()).collect();
    let labels = |count| (0..count).map(|index: usize| index.to_string()).collect();
    (
        Rows { ids: labels(cases), names: labels(features), values, labels: Default::default() },
        severity,
    )
}
