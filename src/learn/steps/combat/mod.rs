//! ComBat: takes the location and scale of scanners, or other batches, out of the features.

mod confounding;
mod fitted;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use self::confounding::{batch_share, check_outcome};
use self::fitted::{Covariate, Harmonisation, rows_by_batch};
use super::{Context, FitStep, Transform};
use crate::bounded::Count;
use crate::learn::batches::{Adjustment, Design};
use crate::learn::indicators::Indicators;
use crate::learn::{Error, Mark, Trace, Training};
use crate::spelling::{self, counted};
use crate::stats::Moments;

const MOST_BATCHES: usize = 200;

/// Parametric empirical Bayes, as in R's `sva::ComBat`. Missing values stay missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Combat {
    /// The column of the sheet that gives each case's batch, or a field such as `header.kernel`.
    pub batch: String,
    /// Columns of numbers, such as age, whose effects on the features are to stay.
    #[serde(default)]
    pub covariates: Vec<String>,
    /// Likewise, columns of categories, such as sex.
    #[serde(default)]
    pub categorical: Vec<String>,
    /// The batch that stays as it is. Without this key, all move to their pooled mean and variance.
    #[serde(default)]
    pub reference: Option<String>,
    /// Moves the batches, and leaves their scales.
    #[serde(default)]
    pub mean_only: bool,
    #[serde(default)]
    pub unseen: Unseen,
    /// The fewest cases of an unseen batch that `estimate` takes.
    #[serde(default = "usual_least")]
    pub min_cases: Count<2, 1_000_000>,
    /// Names or patterns of predictors that stay as they are, such as clinical ones.
    #[serde(default)]
    pub except: Vec<String>,
}

fn usual_least() -> Count<2, 1_000_000> {
    Count::new(20)
}

/// What becomes of a case whose batch no training case has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unseen {
    /// Scoring it is an error.
    #[default]
    Refuse,
    /// It keeps its values.
    Unchanged,
    /// The batch's location and scale come from the features of its cases that are scored together.
    /// A case's score then depends on the others, though never on an outcome.
    Estimate,
}

impl Combat {
    /// In the note on scores that depend on each other.
    pub const ESTIMATED: &str = "each score depends on the other cases of its batch";
    /// In the note on batches that go with the outcome.
    pub const CONFOUNDED: &str = "taking out the batches takes out signal too";
}

impl FitStep for Combat {
    const VERSION: u32 = 2;
    type Fitted = Harmonisation;

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let (names, batches) = self.batches(training)?;
        if let Some(rows) = without_lone_copies(training, &batches) {
            return self.fit(&training.take(&rows)?, context);
        }
        let notes = &mut context.trace.notes;
        notes.extend(check_outcome(&self.batch, training.outcome(), &batches)?);
        let reference = self.reference(&names, &batches)?;
        let lone = names.iter().zip(&batches).filter(|it| it.1.len() == 1 && !self.mean_only);
        let lone = Vec::from_iter(lone.map(|it| it.0));
        notes.extend((!lone.is_empty()).then(|| {
            let lone = spelling::list(&lone);
            format!("a batch of one training case has no scale, so only means are adjusted, in every batch: {lone}")
        }));
        notes.extend((names.len() == 1).then(|| {
            format!("all training cases are of the batch `{}`, so they stay as they are", names[0])
        }));

        let (covariates, terms) = self.covariates(training, notes)?;
        let (terms, values): (Vec<_>, _) = terms.into_iter().unzip();
        let has_lone_case = !lone.is_empty();
        let mean_only = self.mean_only || has_lone_case;
        let design = Design { batches, covariates: values, reference, mean_only };
        if let Some(at) = design.confounded() {
            return Err(failure(format!(
                "cannot tell the covariate `{}` from `{}` and the covariates before it, in the training cases: leave it out",
                terms[at], self.batch
            )));
        }
        let features = self.adjustments(training, &design, notes);
        let fitted = Harmonisation {
            column: self.batch.clone(),
            batches: names,
            reference,
            covariates,
            mean_only,
            has_lone_case,
            unseen: self.unseen,
            min_cases: self.min_cases.get(),
            features,
        };
        plot(&fitted, training, &design.batches, &mut context.trace)?;
        Ok(fitted)
    }

    fn labels(&self) -> Vec<&str> {
        let covariates = self.covariates.iter().chain(&self.categorical);
        [&self.batch].into_iter().chain(covariates).map(String::as_str).collect()
    }
}

/// The name and the training values of one column of the design.
type Term = (String, Vec<f64>);

impl Combat {
    /// The name and the rows of each.
    fn batches(&self, training: &Training) -> Result<(Vec<String>, Vec<Vec<usize>>), Error> {
        let (column, batches) = (&self.batch, rows_by_batch(&self.batch, training.rows())?);
        if let Some(blank) = batches.get("") {
            return Err(failure(format!(
                "needs the batch of every training case, and `{column}` is blank in {}, such as `{}`: \
                 fill it in, or leave such cases out with `include`",
                counted(blank.len(), "case"),
                training.rows().ids[blank[0]]
            )));
        }
        if batches.len() > MOST_BATCHES.min(training.cases() - 1) {
            return Err(failure(format!(
                "finds {} batches in `{column}`, among {} training cases: merge some with `derive`",
                batches.len(),
                training.cases()
            )));
        }
        Ok(batches.into_iter().map(|(name, rows)| (name.to_owned(), rows)).unzip())
    }

    /// A batch by itself is its own reference.
    fn reference(&self, names: &[String], batches: &[Vec<usize>]) -> Result<Option<usize>, Error> {
        let Some(reference) = &self.reference else { return Ok((names.len() == 1).then_some(0)) };
        let place = names.iter().position(|name| name == reference);
        place.filter(|&at| batches[at].len() > 1).map(Some).ok_or_else(|| {
            failure(format!(
                "needs at least 2 training cases of the reference batch `{reference}`, in every fold too: \
                 name a batch that has them, or none"
            ))
        })
    }

    /// Those that vary in the training cases.
    fn covariates(
        &self,
        training: &Training,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<Covariate>, Vec<Term>), Error> {
        let rows = training.rows();
        let numbers = self.covariates.iter().map(|name| Covariate::number(name, rows));
        let levels =
            self.categorical.iter().map(|name| Indicators::fit(name, rows).map(Covariate::Levels));
        let (mut covariates, mut terms) = (Vec::new(), Vec::new());
        for (covariate, name) in numbers.chain(levels).zip(&self.labels()[1..]) {
            let covariate = covariate?;
            let columns = covariate.columns(rows)?;
            if !columns.iter().any(|column| Moments::of(column).varies()) {
                notes.push(format!("the covariate `{name}` does not vary, and is left out"));
                continue;
            }
            let blanks = rows.labels[*name].iter().filter(|cell| cell.is_empty()).count();
            notes.extend((blanks > 0).then(|| {
                format!(
                    "`{name}` is blank in {}, and its mean stands in",
                    counted(blanks, "training case")
                )
            }));
            terms.extend(columns.into_iter().map(|column| (String::from(*name), column)));
            covariates.push(covariate);
        }
        Ok((covariates, terms))
    }

    /// Each predictor, with its adjustment if it is wanted and can have one.
    fn adjustments(
        &self,
        training: &Training,
        design: &Design,
        notes: &mut Vec<String>,
    ) -> Vec<(String, Option<Adjustment>)> {
        let (names, columns) = (&training.rows().names, training.columns());
        let is_wanted = self.wanted(training);
        let wanted = Vec::from_iter((0..names.len()).filter(|&at| is_wanted[at]));
        let found = design.adjustments(&Vec::from_iter(wanted.iter().map(|&at| columns[at])));
        let (mut adjustments, mut left) = (vec![None; names.len()], Vec::new());
        for (at, adjustment) in wanted.into_iter().zip(found) {
            left.extend(adjustment.is_none().then_some(&names[at]));
            adjustments[at] = adjustment;
        }
        notes.extend((!left.is_empty()).then(|| {
            format!(
                "constant or missing within a batch, or explained by the covariates, and so not adjusted: {}",
                spelling::list(left)
            )
        }));
        names.iter().cloned().zip(adjustments).collect()
    }

    /// Whether each predictor is to be adjusted. Indicators of categories and covariates never are.
    fn wanted(&self, training: &Training) -> Vec<bool> {
        let except = self.except.iter().map(|pattern| WildMatch::new(&pattern.to_lowercase()));
        let (except, rows) = (Vec::from_iter(except), training.rows());
        let is_wanted = |name: &String| {
            let lower = name.to_lowercase();
            !except.iter().any(|pattern| pattern.matches(&lower))
                && self.labels().iter().all(|label| label.to_lowercase() != lower)
                && name.match_indices('=').all(|(at, _)| !rows.labels.contains_key(&name[..at]))
        };
        rows.names.iter().map(is_wanted).collect()
    }
}

/// A bootstrap may draw a rare batch as copies of one case, in which no feature varies. If so, the
/// rows in which that case stands once.
fn without_lone_copies(training: &Training, batches: &[Vec<usize>]) -> Option<Vec<usize>> {
    let (patients, columns) = (training.patients(), training.columns());
    let is_copy = |pair: &[usize]| {
        patients[pair[0]] == patients[pair[1]]
            && columns.iter().all(|it| it[pair[0]].to_bits() == it[pair[1]].to_bits())
    };
    let kept =
        batches.iter().map(|rows| if rows.windows(2).all(is_copy) { &rows[..1] } else { rows });
    let mut kept = Vec::from_iter(kept.flatten().copied());
    kept.sort_unstable();
    (kept.len() < training.cases()).then_some(kept)
}

fn plot(
    fitted: &Harmonisation,
    training: &Training,
    batches: &[Vec<usize>],
    trace: &mut Trace,
) -> Result<(), Error> {
    if trace.marks.is_some() && batches.len() > 1 {
        let after = training.with_rows(fitted.apply(Cow::Borrowed(training.rows()))?)?;
        let columns = training.columns().into_iter().zip(after.columns());
        let adjusted = fitted.features.iter().zip(columns).filter(|(it, _)| it.1.is_some());
        trace.plot(|| {
            adjusted.map(|((name, _), (before, after))| {
                Mark::new(
                    "batch_share",
                    name,
                    batch_share(before, batches),
                    batch_share(after, batches),
                )
            })
        });
    }
    Ok(())
}

fn failure(cause: String) -> Error {
    Error::Method { method: "combat", cause }
}
