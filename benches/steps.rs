//! Times selection steps beside their fastest peers, on one thread and strongly correlated synthetic
//! features. Each line ends in a figure from both sides, which shows that they did the same job.
//!
//! `cargo bench --bench steps -- [RSCRIPT PYTHON]`
//!
//! R needs glmnet and lars, and Python needs SciPy and scikit-learn. R does 20 of the bootstraps and
//! SciPy 1,000 of the resamples, and their times are scaled up.

mod modelling;

use std::io::Write;
use std::process::Command;

use modelling::{Failure, cohort, cpu_seconds, mixtures};
use pleura::learn::correlation::Correlations;
use pleura::learn::path::{Angles, CrossValidatedPath};
use pleura::learn::{Classes, Family, Outcome, Rows, Selection, Training, folds};
use pleura::stats::FollowUp;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

type Result<T> = std::result::Result<T, Failure>;

/// The job, its cases and features, and each peer's name and job.
type Job = (&'static str, usize, usize, &'static [(&'static str, &'static str)]);

const JOBS: &[Job] = &[
    ("least-squares lasso", 530, 8840, &[("glmnet", "gaussian")]),
    ("logistic lasso", 530, 8840, &[("glmnet", "binomial")]),
    ("least-squares lasso", 196, 1316, &[("glmnet", "gaussian")]),
    ("logistic lasso", 196, 1316, &[("glmnet", "binomial")]),
    ("Cox lasso", 530, 8840, &[("glmnet", "cox")]),
    ("Cox lasso", 196, 1316, &[("glmnet", "cox")]),
    ("logistic elastic net", 196, 1316, &[("glmnet", "net")]),
    ("lars", 196, 1316, &[("glmnet", "gaussian"), ("lars", "lars")]),
    ("multinomial lasso", 530, 1370, &[("glmnet", "multinomial")]),
    ("100 bootstraps", 87, 851, &[("glmnet", "bootstraps")]),
    ("consensus", 50, 77, &[("SciPy", "consensus")]),
    ("Spearman matrix", 530, 8840, &[("SciPy", "spearman")]),
    ("spearman", 530, 8840, &[]),
    ("pca", 530, 8840, &[("scikit-learn", "pca")]),
];

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let programs: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    for &(job, cases, features, peers) in JOBS {
        let training = table(job, cases, features)?;
        // Consensus reads no folds, and its classes are too small for ten.
        let count = if job == "consensus" { 2 } else { 10 };
        let folds = folds(&training.rows().ids, training.outcome(), count, 1)?;
        let (mut seconds, mut figure, first) = (f64::INFINITY, 0.0, cpu_seconds()?);
        while cpu_seconds()? < first + 1.0 {
            let start = cpu_seconds()?;
            figure = run(job, &training, &folds)?;
            seconds = seconds.min(cpu_seconds()? - start);
        }
        print!("{job}, {cases} x {features}: {seconds:.3} s ({figure:.4})");
        for &(peer, job) in peers {
            let is_r = matches!(peer, "glmnet" | "lars");
            if let Some(program) = programs.get(usize::from(!is_r)) {
                let script = if is_r { "benches/steps.R" } else { "benches/steps.py" };
                let (its, figure) =
                    time_peer(Command::new(program).arg(script), job, &training, &folds)?;
                print!("; {peer} {its:.3} s ({figure:.4}), {:.1}x", its / seconds);
            }
        }
        println!();
    }
    Ok(())
}

/// Gives the least held-out loss, or one correlation, or the number of features kept.
fn run(job: &str, training: &Training, folds: &[usize]) -> Result<f64> {
    let least = |path: CrossValidatedPath| path.losses.into_iter().fold(f64::INFINITY, f64::min);
    let penalised =
        |family, alpha| CrossValidatedPath::penalised(training, folds, family, alpha).map(least);
    Ok(match job {
        "least-squares lasso" => penalised(Family::LeastSquares, 1.0)?,
        "logistic lasso" => penalised(Family::Logistic, 1.0)?,
        "logistic elastic net" => penalised(Family::Logistic, 0.5)?,
        "multinomial lasso" => penalised(Family::Multinomial, 1.0)?,
        "Cox lasso" => penalised(Family::Cox, 1.0)?,
        "lars" => least(CrossValidatedPath::least_angle(training, folds, Angles::Lasso)?),
        "100 bootstraps" => {
            let (mut random, mut sum) = (ChaCha8Rng::seed_from_u64(1), 0.0);
            for _ in 0..100 {
                let drawn: Vec<_> =
                    folds.iter().map(|_| random.random_range(0..folds.len())).collect();
                let rows =
                    Rows { ids: training.rows().ids.clone(), ..training.rows().take(&drawn) };
                let sample = Training::new(rows, training.outcome().take(&drawn))?;
                sum += run(
                    "logistic lasso",
                    &sample,
                    &drawn.iter().map(|&row| folds[row]).collect::<Vec<_>>(),
                )?;
            }
            sum / 100.0
        }
        "Spearman matrix" => {
            let values = training.rows().values.t().to_slice().ok_or("not column by column")?;
            Correlations::of(&values.chunks(folds.len()).collect::<Vec<_>>()).matrix()[0][1]
        }
        step => Selection::fit(&[serde_json::from_value(json!({step: {}}))?], training, 1)?
            .weights()
            .len() as f64,
    })
}

fn time_peer(
    command: &mut Command,
    job: &str,
    training: &Training,
    folds: &[usize],
) -> Result<(f64, f64)> {
    let table: Vec<f64> = (training.outcome().targets().into_iter())
        .chain(folds.iter().map(|&fold| fold as f64))
        .chain(training.rows().values.t().iter().copied())
        .collect();
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytemuck::cast_slice(&table))?;
    command.envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")]);
    let output = command.arg(file.path()).args([&folds.len().to_string(), job]).output()?;
    let printed = String::from_utf8(output.stdout)?;
    let (seconds, figure) = printed.split_once(' ').ok_or(String::from_utf8(output.stderr)?)?;
    Ok((seconds.parse()?, figure.parse()?))
}

fn table(job: &str, cases: usize, features: usize) -> Result<Training> {
    let admixture = match job {
        // Clusters need features that are near copies.
        "consensus" => 0.1,
        "multinomial lasso" | "Cox lasso" => 0.5,
        _ => return Ok(cohort(cases, features)?),
    };
    let (rows, severity) = mixtures(cases, features, admixture);
    if job == "Cox lasso" {
        // Whole days, so that some are tied, with a third of the cases censored.
        let follow = |(case, severity): (usize, &f64)| FollowUp {
            time: (400.0 * (-severity / 2.0).exp()).ceil(),
            event: case % 3 > 0,
        };
        let outcome = Outcome::Survival(severity.iter().enumerate().map(follow).collect());
        return Ok(Training::new(rows, outcome)?);
    }
    let of = severity.iter().map(|it| [-1.35, 0.0, 1.35].partition_point(|cut| cut < it)).collect();
    let names = ["0", "1", "2", "3"].map(String::from).into();
    Ok(Training::new(rows, Outcome::Classes(Classes { of, names, ordered: true }))?)
}
