//! The features that stay the same when they are measured again.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::{Context, FitStep, verdict};
use crate::bounded::Probability;
use crate::learn::replicates::Complete;
use crate::learn::{Error, Mark, Replicates, Training};
use crate::spelling::{self, counted};
use crate::stats::{Estimate, IccForm, Ratings};

const LEAST_CASES: usize = 3;
/// Koo and Li (2016) advise this many.
const ADVISED_CASES: usize = 30;

/// It compares the values as they were measured, whatever earlier steps did to them. A feature must
/// pass in each of the selection's `replicates` that has it, and one that none has is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Icc {
    pub form: IccForm,
    /// A feature is kept if its ICC is at least this.
    pub threshold: Probability,
    /// Holds the lower end of the 95% confidence interval to the threshold, and not the estimate.
    pub lower_bound: bool,
    /// One of the selection's `replicates`, if the others are not to count in this step.
    pub only: Option<String>,
}

impl Default for Icc {
    fn default() -> Self {
        Self {
            form: IccForm::Icc2,
            threshold: Probability::new(0.75),
            lower_bound: false,
            only: None,
        }
    }
}

/// A feature in one set of replicates.
#[derive(Clone, Copy)]
struct Judged {
    icc: Estimate,
    cases: usize,
    is_stable: bool,
}

impl FitStep for Icc {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let (names, is_plotted) = (&training.rows().names, context.trace.marks.is_some());
        let mut weakest: Vec<Option<Judged>> = vec![None; names.len()];
        for set in self.sets(training)? {
            let complete = set.among(&training.rows().ids)?;
            if complete.cases() < LEAST_CASES || complete.raters() < 2 {
                return Err(failure(format!(
                    "needs at least {LEAST_CASES} training cases that have every replicate of `{}`, and finds {}: \
                     add some, or give replicates of different cases a `replicate` stage each",
                    set.name,
                    if complete.raters() < 2 { 0 } else { complete.cases() }
                )));
            }
            let judge = |name| self.judge(&complete, name, is_plotted);
            let judged: Vec<_> = names.par_iter().map(judge).collect();
            context.trace.notes.extend(notes(&set.name, &complete, names, &judged));
            for (weakest, own) in weakest.iter_mut().zip(judged) {
                let rank = |it: &Judged| (it.is_stable, it.icc.value);
                *weakest = match (*weakest, own) {
                    (Some(old), Some(own)) if rank(&own) < rank(&old) => Some(own),
                    (old, own) => old.or(own),
                };
            }
        }
        let features = || names.iter().zip(&weakest);
        let unjudged = Vec::from_iter(features().filter(|it| it.1.is_none()).map(|it| it.0));
        if unjudged.len() == names.len() {
            return Err(failure(format!(
                "finds no replicates of any feature, such as `{}`: put it before `pca` and other filters, \
                 and `replicate` a table that this stage reads",
                names[0]
            )));
        }
        context.trace.notes.extend((!unjudged.is_empty()).then(|| {
            format!("kept without a test, for want of replicates: {}", spelling::list(unjudged))
        }));
        context.trace.plot(|| {
            features().filter_map(|(name, judged)| {
                let Judged { icc, cases, is_stable } = (*judged)?;
                let mark = Mark::new("icc", name, cases as f64, icc.value);
                Some(mark.between(icc.low, icc.high).labelled(verdict(is_stable)))
            })
        });
        let kept = features().filter(|(_, judged)| judged.is_none_or(|it| it.is_stable));
        Ok(Columnwise::keeping(kept.map(|(name, _)| name)))
    }
}

impl Icc {
    fn sets<'a>(&self, training: &'a Training) -> Result<Vec<&'a Replicates>, Error> {
        let is_wanted = |set: &&Replicates| self.only.as_ref().is_none_or(|only| *only == set.name);
        let sets = Vec::from_iter(training.own_replicates().filter(is_wanted));
        match sets.is_empty() {
            true => Err(failure("has no replicates: name some under `replicates`".to_owned())),
            false => Ok(sets),
        }
    }

    /// An interval costs far more than an estimate, so folds go without one if they can.
    fn judge(&self, complete: &Complete, feature: &String, is_plotted: bool) -> Option<Judged> {
        let values = complete.values(feature)?;
        let (ratings, cases) =
            (Ratings::of(&values, complete.raters()), values.len() / complete.raters());
        let icc = match ratings.icc(self.form) {
            _ if cases < LEAST_CASES => Estimate::UNDEFINED,
            value if is_plotted || self.lower_bound && value >= self.threshold.get() => {
                ratings.estimate(self.form)
            }
            value => Estimate::bare(value),
        };
        let passes = |figure: f64| figure >= self.threshold.get();
        let is_stable = passes(icc.value) && (!self.lower_bound || passes(icc.low));
        Some(Judged { icc, cases, is_stable })
    }
}

fn notes(
    set: &str,
    complete: &Complete,
    names: &[String],
    judged: &[Option<Judged>],
) -> Vec<String> {
    let features = || names.iter().zip(judged).filter_map(|(name, it)| Some((name, (*it)?)));
    let (cases, stable) = (complete.cases(), features().filter(|it| it.1.is_stable).count());
    let mut notes = vec![format!(
        "{stable} of {} are stable over the {} measurements of `{set}`, in {cases} training cases{}",
        counted(features().count(), "feature"),
        complete.raters(),
        if cases < ADVISED_CASES { ", which are few for an ICC" } else { "" }
    )];
    let gaps = features().filter(|it| it.1.cases < cases).map(|it| it.1.cases);
    notes.extend(gaps.clone().min().map(|fewest| {
        let count = counted(gaps.count(), "feature");
        format!("missing values in `{set}` leave {count} with fewer cases, down to {fewest}")
    }));
    let undefined = Vec::from_iter(features().filter(|it| it.1.icc.value.is_nan()).map(|it| it.0));
    notes.extend((!undefined.is_empty()).then(|| {
        format!(
            "constant or too often missing in `{set}`, and so dropped: {}",
            spelling::list(undefined)
        )
    }));
    notes
}

fn failure(cause: String) -> Error {
    Error::Method { method: "icc", cause }
}
