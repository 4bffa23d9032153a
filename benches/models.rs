//! Times Boruta, the models and forward selection beside their references, on one thread and
//! strongly correlated synthetic features. Slow peers do a stated share of a job.
//!
//! `cargo bench --bench models -- [RSCRIPT PYTHON]`
//!
//! R needs Boruta and ranger, and Python needs scikit-learn, xgboost and catboost.

mod modelling;

use std::io::Write;
use std::process::Command;

use modelling::{Failure, cohort, cpu_seconds};
use pleura::learn::{Classes, Model, Outcome, Selection, Trace, Training};
use serde_json::{Value, from_value, json};

/// Both read the outcome `y` and the features `x`, and print what their `job` gives.
const R: &str = "given <- commandArgs(TRUE); \
    all <- matrix(readBin(given[1], 'double', file.size(given[1]) / 8), as.integer(given[2])); \
    y <- factor(all[, 1]); x <- data.frame(all[, -1]); set.seed(1); \
    invisible(loadNamespace('ranger')); \
    seconds <- function(work) sum(system.time(work)[1:2]); cat(JOB)";
const PYTHON: &str = "
import sys, time, numpy as np
table = np.fromfile(sys.argv[1]).reshape(-1, int(sys.argv[2])).T
y, x = table[:, 0].astype(int), table[:, 1:].copy()
def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start
JOB";
/// One candidate at every size. It calls libsvm directly, without scikit-learn's checks.
const LIBSVM: &str = "
from sklearn.svm import _libsvm
_libsvm.set_verbosity_wrap(0)
def candidate(size):
    for repeat in range(5):
        folds = np.random.default_rng(repeat).permutation(len(y)) % 3
        for fold in range(3):
            train, test = x[folds != fold, :size].copy(), x[folds == fold, :size].copy()
            labels = y[folds != fold].astype(float)
            for gamma in [0.001, 0.01, 0.1, 1]:
                for c in [0.1, 1, 10, 100]:
                    fit = _libsvm.fit(train, labels, C=c, gamma=gamma)
                    _libsvm.predict(test, *fit[:7], gamma=gamma)
print(sum((18 - size) * seconds(lambda: candidate(size)) for size in range(1, 18)))";

fn main() -> Result<(), Failure> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let peers = Peers(std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect());
    boruta(&peers)?;
    trees(&peers)?;
    distances(&peers)?;

    let training = cohort(180, 17)?;
    let grid = json!({"c": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1, 1]});
    let own = select(json!({"forward": {"tune": grid, "max_features": 17}}), &training)?.0;
    let job = "forward selection, 180 x 17, 16 settings, 5 x 3 folds";
    report(job, own, "libsvm (one candidate a size, scaled)", peers.python(LIBSVM, &training)?);

    println!(
        "boruta, 60 x 100: pleura {:.3} s",
        select(json!({"boruta": {}}), &cohort(60, 100)?)?.0
    );
    let (small, many) = (cohort(60, 30)?, cohort(10_000, 30)?);
    for name in Model::NAMES.iter().filter(|name| !["linear", "cox"].contains(name)) {
        let fitting = 1e3 * fit(json!({ *name: {} }), &small)?;
        let fitted = from_value::<Model>(json!({ *name: {} }))?.fit(&small, 1)?;
        let (size, start) = (serde_json::to_vec(&fitted)?.len() / 1000, cpu_seconds()?);
        fitted.score(many.rows())?;
        let scoring = cpu_seconds()? - start;
        println!(
            "{name}, 60 x 30: {fitting:.2} ms, {size} kB; scores 10,000 cases in {scoring:.3} s"
        );
    }
    Ok(())
}

/// R makes the first 11 runs, in which no feature can be decided yet. Its later runs are timed on
/// as many features as pleura has left at the end, which flatters it.
fn boruta(peers: &Peers) -> Result<(), Failure> {
    let training = cohort(260, 170)?;
    let (own, trace) = select(json!({"boruta": {"max_runs": 1000}}), &training)?;
    let marks = trace.marks.unwrap_or_default();
    let last = marks.iter().rfind(|mark| mark.series == "rejected").ok_or("no runs")?;
    let (runs, left) = (last.x.unwrap_or_default(), 170.0 - last.y.unwrap_or_default());
    let job = format!(
        "{{ some <- x[1:{left}]; some <- cbind(some, data.frame(lapply(some, sample))); \
         names(some) <- make.unique(names(some)); \
         seconds(Boruta::Boruta(x, y, maxRuns = 12, num.threads = 1)) + ({runs} - 11) / 10 * \
         seconds(for (run in 1:10) Boruta::getImpRfZ(some, y, num.threads = 1)) }}"
    );
    let peer = peers.r(&job, &training)?;
    report(&format!("boruta, 260 x 170, {runs} runs"), own, "R (21 runs, scaled)", peer);
    Ok(())
}

fn trees(peers: &Peers) -> Result<(), Failure> {
    trees_on("530 x 132, four classes", &four_classes(&cohort(530, 133)?)?, peers)?;
    trees_on("10,000 x 100, two classes", &cohort(10_000, 100)?, peers)
}

/// Each is fitted, and then scores as many cases. libsvm's probabilities take five more fits, as ours do.
fn distances(peers: &Peers) -> Result<(), Failure> {
    for (cases, features) in [(530, 132), (530, 8_840), (10_000, 10), (10_000, 100)] {
        let training = cohort(cases, features)?;
        for (name, module, model) in [
            ("svm", "sklearn.svm", "SVC(probability=True, cache_size=2000)"),
            ("knn", "sklearn.neighbors", "KNeighborsClassifier()"),
        ] {
            let (own, start) = (from_value::<Model>(json!({ name: {} }))?, cpu_seconds()?);
            own.fit(&training, 1)?.score(training.rows())?;
            let own = cpu_seconds()? - start;
            let work = format!("{module}.{model}.fit(x, y).predict_proba(x)");
            let job = format!("import {module}\nprint(seconds(lambda: {work}))");
            let peer = peers.python(&job, &training)?;
            report(&format!("{name}, {cases} x {features}"), own, "scikit-learn", peer);
        }
    }
    Ok(())
}

/// Slow jobs grow a share of the usual trees on both sides.
fn trees_on(table: &str, training: &Training, peers: &Peers) -> Result<(), Failure> {
    let share = if training.cases() > 1000 { 10 } else { 1 };
    let trees = 500 / share;
    let own = fit(json!({"random_forest": {"trees": trees}}), training)?;
    let job = format!(
        "seconds(ranger::ranger(x = x, y = y, num.trees = {trees}, num.threads = 1, oob.error = FALSE))"
    );
    report(
        &format!("random_forest, {trees} trees, {table}"),
        own,
        "ranger",
        peers.r(&job, training)?,
    );
    let catboost =
        "CatBoostClassifier(TREES, thread_count=1, verbose=0, allow_writing_files=False)";
    for (name, trees, peer, module, model) in [
        (
            "newton_boosting",
            100,
            "XGBoost",
            "xgboost",
            "XGBClassifier(n_estimators=TREES, n_jobs=1)",
        ),
        (
            "gradient_boosting",
            100 / share,
            "scikit-learn",
            "sklearn.ensemble",
            "GradientBoostingClassifier(n_estimators=TREES)",
        ),
        ("oblivious_boosting", 100, "CatBoost", "catboost", catboost),
    ] {
        let model = model.replace("TREES", &trees.to_string());
        let job = format!("import {module}\nprint(seconds(lambda: {module}.{model}.fit(x, y)))");
        let own = fit(json!({ name: {"trees": trees} }), training)?;
        report(
            &format!("{name}, {trees} trees, {table}"),
            own,
            peer,
            peers.python(&job, training)?,
        );
    }
    Ok(())
}

/// Splits each class by the sign of the last feature, which is then left out.
fn four_classes(training: &Training) -> Result<Training, Failure> {
    let mut rows = training.rows().clone();
    rows.names.pop();
    let last = rows.values.column(rows.names.len()).to_vec();
    rows.values.remove_index(ndarray::Axis(1), rows.names.len());
    let halves = training.outcome().targets().into_iter().zip(last);
    let of = halves.map(|(class, value)| 2 * class as usize + usize::from(value > 0.0)).collect();
    let names = ["a", "b", "c", "d"].map(String::from).into();
    Ok(Training::new(rows, Outcome::Classes(Classes { of, names, ordered: false }))?)
}

/// The mean of as many fits as take a third of a second.
fn fit(model: Value, training: &Training) -> Result<f64, Failure> {
    let (model, start, mut fits) = (from_value::<Model>(model)?, cpu_seconds()?, 0);
    while cpu_seconds()? - start < 0.33 {
        model.fit(training, fits)?;
        fits += 1;
    }
    Ok((cpu_seconds()? - start) / fits as f64)
}

fn select(step: Value, training: &Training) -> Result<(f64, Trace), Failure> {
    let start = cpu_seconds()?;
    let (_, mut records) =
        Selection::fit_traced(&[from_value(step)?], training, 1, &Trace::with_plots())?;
    Ok((cpu_seconds()? - start, records.remove(0).trace))
}

fn report(job: &str, own: f64, name: &str, peer: Option<f64>) {
    let beside = peer.map(|peer| format!("; {name} {peer:.2} s; {:.1}x", peer / own));
    println!("{job}: pleura {own:.3} s{}", beside.unwrap_or_default());
}

/// The programs that run R and Python, if they were given.
struct Peers(Vec<String>);

impl Peers {
    fn r(&self, job: &str, training: &Training) -> Result<Option<f64>, Failure> {
        self.0.first().map(|it| run(it, "-e", &R.replace("JOB", job), training)).transpose()
    }

    fn python(&self, job: &str, training: &Training) -> Result<Option<f64>, Failure> {
        self.0.get(1).map(|it| run(it, "-c", &PYTHON.replace("JOB", job), training)).transpose()
    }
}

fn run(program: &str, flag: &str, script: &str, training: &Training) -> Result<f64, Failure> {
    let mut table = training.outcome().targets();
    table.extend(training.rows().values.t());
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytemuck::cast_slice(&table))?;
    let mut command = Command::new(program);
    command.args([flag, script]).arg(file.path()).arg(training.cases().to_string());
    let output = command.env("OMP_NUM_THREADS", "1").output()?;
    let seconds = String::from_utf8(output.stdout)?.trim().parse();
    Ok(seconds.map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())?)
}
