//! Steps that are fitted on training cases, and then change or drop the columns of any cases.
//!
//! A new step is a file with its parameters and a [`FitStep`], and a line in `steps!` below.

mod chosen_point;
mod columnwise;
mod scale;
mod significance;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Outcome, Rows, Trace, Training};
use crate::stats::Moments;

/// A list of steps, fitted. It holds only what its surviving features need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    inputs: Vec<String>,
    steps: Vec<FittedStep>,
    features: Vec<String>,
    weights: Vec<Option<f64>>,
}

/// What one step of a selection did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    pub name: String,
    /// Numbers of features.
    pub before: usize,
    pub after: usize,
    pub trace: Trace,
}

impl Selection {
    /// Fits each step on what the steps before it give.
    pub fn fit(steps: &[Step], training: &Training, seed: u64) -> Result<Self, Error> {
        Ok(Self::fit_traced(steps, training, seed, &Trace::default())?.0)
    }

    /// Also tells what each step did, on a copy of `blank`. Steps after the last feature has gone
    /// are not fitted.
    pub fn fit_traced(
        steps: &[Step],
        training: &Training,
        seed: u64,
        blank: &Trace,
    ) -> Result<(Self, Vec<StepRecord>), Error> {
        let mut training = training.sorted_by_id()?;
        let (mut fitted, mut records) = (Vec::new(), Vec::new());
        let mut context =
            Context { seed, weights: HashMap::new(), outcome: None, trace: blank.clone() };
        for step in steps {
            if training.rows().names.is_empty() {
                break;
            }
            let (name, before) = (step.name().to_owned(), training.rows().names.len());
            step.check(training.outcome())?;
            let step = step.fit(&training, &mut context)?;
            let apply = |rows: Cow<Rows>| step.as_ref().apply(rows);
            training = Cow::Owned(Training::stepped(training, context.outcome.take(), apply)?);
            context.weights.extend(step.as_ref().weights());
            let trace = std::mem::replace(&mut context.trace, blank.clone());
            records.push(StepRecord { name, before, after: training.rows().names.len(), trace });
            fitted.push(step);
        }
        let features = training.rows().names.clone();
        let inputs = fitted.iter_mut().rev().fold(features.clone(), |needed, step| {
            step.as_mut().restrict(&needed.iter().collect())
        });
        let weights = features.iter().map(|name| context.weights.get(name).copied()).collect();
        Ok((Self { inputs, steps: fitted, features, weights }, records))
    }

    /// The surviving features of any cases. Columns are found by name, and others are ignored.
    pub fn apply(&self, rows: &Rows) -> Result<Rows, Error> {
        let inputs = Rows::keep(Cow::Borrowed(rows), &rows.places(self.inputs.iter())?);
        self.steps.iter().try_fold(inputs, |rows, step| step.as_ref().apply(Cow::Owned(rows)))
    }

    /// The surviving features, each with its coefficient in the last step that gave it one.
    pub fn weights(&self) -> Vec<(String, Option<f64>)> {
        self.features.iter().cloned().zip(self.weights.iter().copied()).collect()
    }

    /// On how the steps treat these cases.
    pub(super) fn remarks(&self, rows: &Rows) -> Vec<String> {
        self.steps.iter().flat_map(|step| step.as_ref().remarks(rows)).collect()
    }

    /// The columns that `apply` reads.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }
}

/// What a step is handed beside its training cases.
struct Context {
    seed: u64,
    /// Each feature's coefficient in the last step that gave it one.
    weights: HashMap<String, f64>,
    /// A step sets this to rescale the outcome for the steps after it.
    outcome: Option<Outcome>,
    trace: Trace,
}

/// What to do in place of a step that cannot take a time to an event.
const FOR_SURVIVAL: &str = "use `univariate_cox` or `lasso`";

/// The label of a feature's marks.
fn verdict(is_kept: bool) -> &'static str {
    if is_kept { "kept" } else { "dropped" }
}

/// The names and values of the columns that vary, for a `method` that cannot take missing values.
fn varying_columns<'a>(
    training: &'a Training,
    method: &'static str,
) -> Result<(Vec<&'a String>, Vec<&'a [f64]>), Error> {
    let columns = training.rows().names.iter().zip(training.complete_columns(method)?);
    Ok(columns.filter(|(_, column)| Moments::of(column).varies()).unzip())
}

/// The parameters of a step.
trait FitStep {
    /// Goes up whenever the same input gives another result.
    const VERSION: u32;
    type Fitted: Transform;

    /// See [`Step::check`].
    fn check(&self, _outcome: &Outcome) -> Result<(), Error> {
        Ok(())
    }

    /// `training` is sorted by id and has at least one column.
    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error>;

    /// The columns of the sheet that it reads from [`Rows::labels`].
    fn labels(&self) -> Vec<&str> {
        Vec::new()
    }
}

/// A fitted step.
trait Transform {
    fn apply(&self, rows: Cow<Rows>) -> Result<Rows, Error>;

    /// Forgets all but the `needed` outputs, and returns the inputs that those take.
    fn restrict(&mut self, needed: &HashSet<&String>) -> Vec<String>;

    /// The coefficients that it gives its outputs.
    fn weights(&self) -> Vec<(String, f64)> {
        Vec::new()
    }

    /// What whoever reads the scores of these cases should know. It reads only their labels.
    fn remarks(&self, _: &Rows) -> Vec<String> {
        Vec::new()
    }
}

macro_rules! steps {
    ($($(#[$doc:meta])* $name:ident::$step:ident,)*) => {
        $(mod $name; pub use $name::$step;)*

        /// One step of a selection.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Step {
            $($(#[$doc])* $step($step),)*
        }

        impl Step {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$step(_) => stringify!($name),)*
                }
            }

            /// Goes up whenever the same input gives another result.
            pub fn version(&self) -> u32 {
                match self {
                    $(Self::$step(_) => $step::VERSION,)*
                }
            }

            /// The columns of the sheet that it reads from [`Rows::labels`].
            pub fn labels(&self) -> Vec<&str> {
                match self {
                    $(Self::$step(step) => step.labels(),)*
                }
            }

            /// Refuses what it can by the kind of `outcome` alone. A step that reads the outcome, and
            /// knows nothing of censoring, must refuse a time to an event here.
            pub fn check(&self, outcome: &Outcome) -> Result<(), Error> {
                match self {
                    $(Self::$step(step) => step.check(outcome),)*
                }
            }

            fn fit(&self, training: &Training, context: &mut Context) -> Result<FittedStep, Error> {
                match self {
                    $(Self::$step(step) => step.fit(training, context).map(FittedStep::$step),)*
                }
            }
        }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum FittedStep {
            $($step(<$step as FitStep>::Fitted),)*
        }

        impl FittedStep {
            fn as_ref(&self) -> &dyn Transform {
                match self {
                    $(Self::$step(fitted) => fitted,)*
                }
            }

            fn as_mut(&mut self) -> &mut dyn Transform {
                match self {
                    $(Self::$step(fitted) => fitted,)*
                }
            }
        }
    };
}

steps! {
    /// Fills missing and infinite values with the training median.
    impute::Impute,
    /// Subtracts the training mean and divides by the training deviation.
    standardize::Standardize,
    /// Subtracts the training mean and divides by the training range.
    range_scale::RangeScale,
    /// Takes the effects of scanners, or of other batches, out of the features.
    combat::Combat,
    /// Keeps the features that stay the same when they are measured again.
    icc::Icc,
    /// Keeps the features whose variance is above a threshold.
    variance::Variance,
    /// Drops the features that nearly always have one value.
    near_zero_variance::NearZeroVariance,
    /// Drops features until no two correlate strongly.
    spearman::Spearman,
    /// Clusters the features, and keeps one of each cluster.
    consensus::Consensus,
    /// Replaces the features by their principal components.
    pca::Pca,
    /// Keeps the features whose means differ between the classes.
    t_test::TTest,
    /// Keeps the features whose ranks differ between two classes.
    mann_whitney::MannWhitney,
    /// Keeps the features whose ranks differ between several classes.
    kruskal_wallis::KruskalWallis,
    /// Keeps the features that are significant in a logistic regression of their own.
    univariate_logistic::UnivariateLogistic,
    /// Keeps the features that are significant in a Cox regression of their own.
    univariate_cox::UnivariateCox,
    /// Keeps the features that a cross-validated elastic net uses.
    elastic_net::ElasticNet,
    /// Keeps the features that the lasso uses, by least-angle regression.
    lars::Lars,
    /// Drops features from a regression while that lowers its AIC.
    stepwise::Stepwise,
    /// Keeps the fewest weighted features whose sum tells all groups apart.
    combination::Combination,
    /// Keeps the features that a cross-validated lasso uses.
    lasso::Lasso,
    /// Keeps the features that a forest finds more useful than shuffled copies.
    boruta::Boruta,
    /// Keeps the features with the largest mean decrease in Gini impurity in a forest.
    top_gini::TopGini,
    /// Adds features one by one, by a model's cross-validated score.
    forward::Forward,
}

#[cfg(test)]
mod outcome_tests;
#[cfg(test)]
mod survival_tests;
#[cfg(test)]
mod tests;
