//! Boruta: keeps the features that a forest finds more useful than any shuffled copy.

use rand::SeedableRng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::columnwise::Columnwise;
use super::{Context, FOR_SURVIVAL, FitStep};
use crate::bounded::{Count, Probability};
use crate::learn::tree::{Cuts, Feature, Random, Targets, permutation_importances};
use crate::learn::{Error, Mark, Outcome, Training};
use crate::stats::median;

const LEAST_SHADOWS: usize = 5;

/// Follows the R package, with ranger's scaled permutation importance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Boruta {
    /// As in R, one forest fewer than this is grown at most.
    pub max_runs: Count<11, 10_000>,
    /// The size of each forest.
    pub trees: Count<2, 10_000>,
    /// The level of the tests that confirm and reject, before Bonferroni's correction.
    pub p: Probability,
    /// What becomes of the features that are undecided at the end.
    pub tentative: Tentative,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tentative {
    /// Keeps those whose median importance is above that of the best shuffled copy.
    RoughFix,
    Keep,
    Drop,
}

impl Default for Boruta {
    fn default() -> Self {
        Self {
            max_runs: Count::new(100),
            trees: Count::new(500),
            p: Probability::new(0.01),
            tentative: Tentative::RoughFix,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Decision {
    #[default]
    Tentative,
    Confirmed,
    Rejected,
}

#[derive(Clone, Default)]
struct Record {
    decision: Decision,
    /// The last run that it entered undecided.
    tested: usize,
    /// The runs in which it beat every shadow.
    hits: u64,
    /// In each run until it was rejected.
    importances: Vec<f64>,
}

impl FitStep for Boruta {
    const VERSION: u32 = 1;
    type Fitted = Columnwise<()>;

    fn check(&self, outcome: &Outcome) -> Result<(), Error> {
        outcome.refuse_survival("boruta", FOR_SURVIVAL)
    }

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Self::Fitted, Error> {
        let features = Feature::all(training, Cuts::Exact, "boruta")?;
        let targets = Targets::of(training.outcome());
        let (records, best_shadows) = self.run(&features, &targets, context.seed);
        let middle = |values: &[f64]| median(&mut values.to_vec()).unwrap_or_default();
        let bar = middle(&best_shadows);
        let verdict = |record: &Record| match (record.decision, self.tentative) {
            (Decision::Confirmed, _) => (true, "confirmed"),
            (Decision::Rejected, _) => (false, "rejected"),
            (_, Tentative::Keep) => (true, "tentative, kept"),
            (_, Tentative::RoughFix) if middle(&record.importances) > bar => {
                (true, "tentative, kept")
            }
            _ => (false, "tentative, dropped"),
        };
        let named = || training.rows().names.iter().zip(&records);
        let runs = best_shadows.len();
        let undecided = records.iter().filter(|it| it.decision == Decision::Tentative).count();
        if undecided > 0 {
            let note = format!(
                "`boruta` left {undecided} of {} features undecided after {runs} runs",
                records.len()
            );
            context.trace.notes.push(note);
        }
        context.trace.plot(|| {
            let mark = |name: &str, hits: f64, values: &[f64]| {
                let extreme =
                    |pick: fn(f64, f64) -> f64| values.iter().copied().fold(f64::NAN, pick);
                Mark::new("importance", name, hits / values.len() as f64, middle(values))
                    .between(extreme(f64::min), extreme(f64::max))
            };
            let features = named().map(|(name, record)| {
                mark(name, record.hits as f64, &record.importances).labelled(verdict(record).1)
            });
            let shadow = mark("best shadow", f64::NAN, &best_shadows).labelled("shadow");
            features.chain([shadow]).collect::<Vec<_>>()
        });
        context.trace.plot(|| progress(&records, runs));
        let kept = named().filter(|(_, record)| verdict(record).0);
        Ok(Columnwise::keeping(kept.map(|(name, _)| name)))
    }
}

/// How many features were confirmed and rejected by the end of each run.
fn progress(records: &[Record], runs: usize) -> impl Iterator<Item = Mark> {
    let curves = [("confirmed", Decision::Confirmed), ("rejected", Decision::Rejected)];
    curves.into_iter().flat_map(move |(series, decision)| {
        (1..=runs).map(move |run| {
            let decided = records.iter().filter(|it| it.decision == decision && it.tested <= run);
            Mark::new("decisions", series, run as f64, decided.count() as f64)
        })
    })
}

impl Boruta {
    /// Each feature's record, and the importance of the best shadow in each run.
    fn run(&self, features: &[Feature], targets: &Targets, seed: u64) -> (Vec<Record>, Vec<f64>) {
        let mut random = Random::seed_from_u64(seed);
        let (mut records, mut best_shadows) = (vec![Record::default(); features.len()], Vec::new());
        let level = self.p.get() / features.len() as f64;
        for runs in 1..self.max_runs.get() as u64 {
            if records.iter().all(|record| record.decision != Decision::Tentative) {
                break;
            }
            let (mut columns, standing): (Vec<Feature>, Vec<&mut Record>) =
                (features.iter().zip(&mut records))
                    .filter(|(_, record)| record.decision != Decision::Rejected)
                    .map(|(feature, record)| (feature.clone(), record))
                    .unzip();
            let real = columns.len();
            for shadow in 0..real * LEAST_SHADOWS.div_ceil(real).next_power_of_two() {
                columns.push(columns[shadow % real].shuffled(&mut random));
            }
            let importances =
                permutation_importances(&columns, targets, self.trees.get(), &mut random);
            let best_shadow = importances[real..].iter().copied().fold(f64::NEG_INFINITY, f64::max);
            best_shadows.push(best_shadow);
            let chance = Binomial::new(0.5, runs).expect("a probability");
            for (record, importance) in standing.into_iter().zip(importances) {
                record.importances.push(importance);
                record.tested += usize::from(record.decision == Decision::Tentative);
                record.hits += u64::from(importance > best_shadow);
                record.decision = match record.decision {
                    Decision::Tentative if chance.cdf(record.hits) < level => Decision::Rejected,
                    Decision::Tentative if chance.cdf(runs - record.hits) < level => {
                        Decision::Confirmed
                    }
                    unchanged => unchanged,
                };
            }
        }
        (records, best_shadows)
    }
}
