//! Steps that are fitted on training cases, and then change or drop the columns of any cases.
//!
//! A new step is a file with its parameters and a [`FitStep`], and a line in `steps!` below.

mod chosen_point;
mod columnwise;
mod scale;
mod selection;
mod significance;

pub use selection::{Selection, StepRecord};

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::training::varying_columns;
use super::{Error, Outcome, Rows, Trace, Training};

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

/// What features do when a logistic fit, or Cox's, has no maximum.
const SEPARATE: &str = "separate the classes";
const PUT_IN_ORDER: &str = "put the events in order without error";

/// The label of a feature's marks.
fn verdict(is_kept: bool) -> &'static str {
    if is_kept { "kept" } else { "dropped" }
}

/// The label of a point on a curve from which one is chosen.
fn choice(is_chosen: bool) -> &'static str {
    if is_chosen { "chosen" } else { "" }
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
