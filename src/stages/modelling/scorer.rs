//! A fitted model with the rule that turns its scores into predictions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bounded::Probability;
use crate::engine::Failure;
use crate::learn::models::{MONOTONE, SEPARATED};
use crate::learn::{FittedModel, FittedRecipe, Learner, Outcome, RecipeFit, Rows, Training};
use crate::stages::verbs::split::OutcomeKind;
use crate::stats;
use crate::table::{ID, Table};
use crate::yaml::{Fault, Located};

/// The prediction, in the form of a target, or the position of the risk group.
pub const CALLED: &str = "called";

const BASE_RATE: &str = "no feature survived, so the model predicts the base rate";

/// The score from which the positive one of two classes is predicted, or a risk is high.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cutoff {
    /// A fixed probability.
    At(Probability),
    /// Where sensitivity + specificity is greatest among the rows that the model was fitted on.
    Youden,
    /// For a time to an event: this share of the rows that the model was fitted on has a low risk.
    Quantile(Probability),
}

impl Cutoff {
    /// The `wanted` one if it suits the `kind` of outcome, or else the usual one.
    pub fn of(wanted: Option<&Located<Self>>, kind: &OutcomeKind) -> Result<Self, Fault> {
        let (half, is_time) = (Probability::new(0.5), *kind == OutcomeKind::Survival);
        let Some(wanted) = wanted else {
            return Ok(if is_time { Self::Quantile(half) } else { Self::At(half) });
        };
        let cause = match wanted.value {
            Self::Quantile(_) if !is_time => "`quantile` divides the risks of a time to an event",
            Self::At(_) | Self::Youden if is_time => {
                "risks are divided at a share of the training cases: write `{quantile: 0.5}`"
            }
            Self::At(_) | Self::Youden if kind.classes().len() != 2 => {
                "a cut-off needs an outcome of two classes"
            }
            suited => return Ok(suited),
        };
        Err(wanted.fault(cause))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Scorer {
    pub model: FittedModel,
    /// With two classes, or a time to an event.
    pub cutoff: Option<f64>,
}

impl Scorer {
    pub fn fit(
        learner: &Learner,
        cutoff: Cutoff,
        fit: &RecipeFit,
        training: &Training,
        seed: u64,
    ) -> Result<Self, Failure> {
        let features = fit.features(training)?;
        let model = learner.fit(&features, seed)?;
        let cutoff = match (Outcome::positive(training.outcome()), cutoff) {
            (_, Cutoff::Quantile(share)) => {
                Some(dividing(Vec::from_iter(model.score(features.rows())?), share.get()))
            }
            (None, _) => None,
            (Some(_), Cutoff::At(cutoff)) => Some(cutoff.get()),
            (Some(positive), Cutoff::Youden) => {
                // Other models separate their own cases almost perfectly, which says nothing of a cut-off.
                let scores = match model.coefficients() {
                    None if !model.is_base_rate() => learner.cross_fitted(&features, seed)?,
                    _ => Vec::from_iter(model.score(features.rows())?),
                };
                Some(stats::youden(&positive, &scores).threshold.clamp(0.0, 1.0))
            }
        };
        Ok(Self { model, cutoff })
    }

    /// The columns `id` and [`CALLED`], and then those of the score.
    pub fn scores(&self, recipe: &FittedRecipe, rows: &Rows) -> Result<Table, Failure> {
        let scores = self.model.score(&recipe.apply(rows)?)?;
        let called = scores.outer_iter().map(|score| match (self.cutoff, score.len()) {
            (Some(cutoff), _) => f64::from(score[0] >= cutoff),
            (None, 1) => score[0],
            // Of equally likely classes, the first.
            (None, classes) => {
                (0..classes).rev().max_by(|&a, &b| score[a].total_cmp(&score[b])).unwrap_or(0)
                    as f64
            }
        });
        let table =
            Table::default().with_values(ID, rows.ids.iter().cloned()).with_values(CALLED, called);
        let columns = scores.columns().into_iter().enumerate();
        let table = columns
            .fold(table, |table, (at, score)| table.with_values(&score_column(at), score.to_vec()));
        // A model's other notes are on its coefficients, and have no bearing on its scores.
        Ok(table.with_notes(recipe.remarks(rows)).with_notes(
            self.notes()
                .into_iter()
                .filter(|note| [BASE_RATE, SEPARATED, MONOTONE].contains(&note.as_str())),
        ))
    }

    pub fn notes(&self) -> Vec<String> {
        let empty = self.model.is_base_rate().then(|| BASE_RATE.into());
        empty.into_iter().chain(self.model.notes()).collect()
    }
}

/// Midway between the two distinct scores that come nearest to leaving `share` of all below. A
/// plain quantile of few distinct scores could leave a group empty.
fn dividing(mut scores: Vec<f64>, share: f64) -> f64 {
    scores.sort_by(f64::total_cmp);
    let miss = |below: usize| (below as f64 - share * scores.len() as f64).abs();
    let gaps = (1..scores.len()).rev().filter(|&below| scores[below - 1] < scores[below]);
    gaps.min_by(|&a, &b| miss(a).total_cmp(&miss(b))).map_or(scores[0], |below| {
        scores[below - 1].midpoint(scores[below]).max(scores[below - 1].next_up())
    })
}

pub fn score_column(at: usize) -> String {
    format!("score {at}")
}
