//! `cross-validate`: the whole recipe and a model, refitted in each fold and on all training rows.

mod checks;
mod final_model;
mod scheme;
mod validating;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;

use self::checks::{AUDIT, Checks, OPTIMISM, Optimism, PERMUTATIONS, SHUFFLES, STABILITY};
use self::final_model::{COEFFICIENTS, CUTOFF, IMPORTANCES, TUNING};
use self::scheme::Scheme;
use self::validating::Validating;
use super::Verb;
use super::select::Recipe;
use crate::bounded::{Count, Probability};
use crate::engine::StageId;
use crate::learn::{Learner, Model, Tuning};
use crate::stages::modelling::evaluation::{Evaluation, results_and};
use crate::stages::modelling::scorer::Cutoff;
use crate::stages::{Gives, Link, Reference, Work};
use crate::yaml::{Fault, Located};

const VERSION: u32 = 2;
/// The [`Scorer`](crate::stages::modelling::scorer::Scorer) that was fitted on all training rows.
pub const MODEL: &str = "model";
/// How long that took. It is no result, and nothing reads it.
pub const SECONDS: &str = "seconds";

/// Scores each training case with a recipe and a model that were fitted without it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CrossValidate {
    /// A `select` stage.
    from: Reference,
    model: Model,
    /// Settings of the model to choose among, in inner folds of each fit.
    tune: Option<Located<Tuning>>,
    /// With two classes: `youden`, or `{at: 0.5}`, which is the default. For a time to an event, the
    /// share of training cases in the group of low risk: by default, `{quantile: 0.5}`.
    cutoff: Option<Located<Cutoff>>,
    /// By default, 5.
    folds: Option<Count<2, 1000>>,
    /// In place of `folds`: the share of patients that each repeat leaves out at random.
    leave_out: Option<Located<Probability>>,
    /// In place of `folds`: a column, such as the site, each value of which is left out in turn.
    groups: Option<Located<String>>,
    /// How many times the cases are dealt. By default, once.
    repeats: Option<Count<1, 1000>>,
    /// Corrects the in-sample metrics, by refitting the whole recipe on resamples.
    optimism: Option<Located<Optimism>>,
    /// How many times to cross-validate with shuffled outcomes, for a permutation p-value.
    permutations: Option<Count<1, 10_000>>,
    /// Also shows how much the figures would flatter if features were selected before the folds.
    #[serde(default)]
    audit: bool,
}

/// A model, as it is known before anything runs.
#[derive(Clone)]
pub struct Fitted {
    pub stage: StageId,
    pub name: String,
    pub recipe: Recipe,
    pub learner: Learner,
}

impl Verb for CrossValidate {
    fn version(&self) -> u32 {
        VERSION
    }

    fn results(&self) -> &'static [&'static str] {
        static RESULTS: LazyLock<Vec<&str>> =
            LazyLock::new(|| results_and(&[COEFFICIENTS, CUTOFF, IMPORTANCES, STABILITY]));
        &RESULTS
    }

    fn optional_results(&self) -> Vec<&'static str> {
        let shuffles = self.permutations.is_some();
        let optional = [
            (TUNING, self.tune.is_some()),
            (OPTIMISM, self.optimism.is_some()),
            (PERMUTATIONS, shuffles),
            (SHUFFLES, shuffles),
            (AUDIT, self.audit),
        ];
        optional.into_iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    fn reads(&self) -> Vec<&Reference> {
        vec![&self.from]
    }

    fn link(&self, link: &Link) -> Result<(Gives, Work), Fault> {
        let recipe = link.input(&self.from, "a `select` stage", |gives| match gives {
            Gives::Recipe(recipe) => Some(recipe.clone()),
            _ => None,
        })?;
        let learner = Learner { model: self.model.clone(), tune: self.tune.as_deref().cloned() };
        learner
            .check()
            .map_err(|cause| self.tune.as_ref().map_or(link.place, |it| it.place).fault(cause))?;
        let kind = &recipe.split.kind;
        learner
            .check_outcome(&kind.outcome(&[]))
            .map_err(|cause| link.place.fault(cause.to_string()))?;
        let cutoff = Cutoff::of(self.cutoff.as_ref(), kind)?;
        let fitted = Fitted { stage: link.id, name: link.name.to_owned(), recipe, learner };
        let work = Validating {
            evaluation: Evaluation::new(link, &fitted.recipe.split),
            fitted: fitted.clone(),
            cutoff,
            scheme: Scheme::link(self, link)?,
            checks: Checks::link(self)?,
        };
        Ok((Gives::Model(fitted), Work::Cohort(Box::new(work))))
    }
}
