//! The fewest features whose weighted sum tells all groups apart.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columnwise::Columnwise;
use super::significance::{USUAL_LEVEL, by_group};
use super::{Context, FitStep, choice};
use crate::bounded::Probability;
use crate::learn::vectors::add_scaled;
use crate::learn::{Error, Mark, Training};
use crate::stats::{Correction, adjust, dunn};

const METHOD: &str = "combination";
const LEAST_FEATURES: usize = 2;
const MOST_GROUPS: usize = 50;

/// Adds features by falling size of the weight that an earlier step gave them, from two up, until
/// Dunn's test finds the weighted sum to differ between every two groups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Combination {
    /// The column of the sheet that gives each case's group. Cases with a blank are left out.
    pub groups: String,
    /// Every comparison's p-value, times the number of comparisons, must be below this.
    #[serde(default = "usual_level")]
    pub p: Probability,
}

fn usual_level() -> Probability {
    USUAL_LEVEL
}

impl FitStep for Combination {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let (names, columns) = (&training.rows().names, training.complete_columns(METHOD)?);
        let weight = |name: &String| {
            context.weights.get(name).copied().ok_or_else(|| {
                failure(format!(
                    "needs a weight for `{name}`: put `lasso`, `lars` or `stepwise` before it"
                ))
            })
        };
        let weights: Vec<f64> = names.iter().map(weight).collect::<Result<_, _>>()?;
        let (count, groups) = self.groups(training)?;
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by(|&a, &b| weights[b].abs().total_cmp(&weights[a].abs()));

        let mut sum = vec![0.0; training.cases()];
        let largest_p = |&feature: &usize| {
            add_scaled(&mut sum, weights[feature], columns[feature]);
            let sums = by_group(&sum, count, |case| groups[case]);
            let tests = dunn(&sums.iter().map(Vec::as_slice).collect::<Vec<_>>());
            // A sum that is the same for all tells no groups apart.
            let raw: Vec<f64> = tests.iter().map(|(_, test)| test.p.min(1.0)).collect();
            adjust(&raw, Correction::Bonferroni).into_iter().fold(0.0, f64::max)
        };
        let curve =
            (1..).zip(order.iter().map(largest_p)).skip(LEAST_FEATURES.min(order.len()) - 1);
        let curve: Vec<(usize, f64)> = curve.collect();
        let enough = curve.iter().find(|&&(_, p)| p < self.p.get()).map(|&(size, _)| size);
        context.trace.plot(|| {
            curve.iter().map(|&(size, p)| {
                Mark::new("largest_p", &names[order[size - 1]], size as f64, p)
                    .labelled(choice(Some(size) == enough))
            })
        });
        context.trace.notes.push(match enough {
            Some(_) => "these p-values are in-sample and circular, since the features were chosen to \
                        make them small: test the signature on held-out rows"
                .to_owned(),
            None => format!(
                "no number of features tells every two groups of `{}` apart, even by these in-sample \
                 and circular p-values, so all are kept",
                self.groups
            ),
        });
        order.truncate(enough.unwrap_or(order.len()));
        order.sort_unstable();
        Ok(Columnwise::keeping(order.iter().map(|&feature| &names[feature])))
    }

    fn labels(&self) -> Vec<&str> {
        vec![&self.groups]
    }
}

impl Combination {
    /// The number of groups, and each case's.
    fn groups(&self, training: &Training) -> Result<(usize, Vec<Option<usize>>), Error> {
        let column = &self.groups;
        let labels = (training.rows().labels.get(column)).ok_or_else(|| {
            failure(format!("finds no column `{column}`: name one of the sheet in `groups`"))
        })?;
        let mut groups: Vec<&String> = labels.iter().filter(|label| !label.is_empty()).collect();
        groups.sort_unstable();
        groups.dedup();
        if !(2..=MOST_GROUPS).contains(&groups.len()) {
            return Err(failure(format!(
                "needs from 2 to {MOST_GROUPS} groups, and the training cases have {} in `{column}`: \
                 name another column, or `derive` bins",
                groups.len()
            )));
        }
        Ok((groups.len(), labels.iter().map(|label| groups.binary_search(&label).ok()).collect()))
    }
}

fn failure(cause: String) -> Error {
    Error::Method { method: METHOD, cause }
}
