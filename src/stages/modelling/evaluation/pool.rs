//! Predictions that are judged together: those of one partition and repeat.

use indexmap::IndexSet;

use crate::engine::Failure;
use crate::learn::{Outcome, Training};
use crate::stages::cohort_run::positions;
use crate::stages::modelling::scorer::{CALLED, score_column};
use crate::stages::verbs::split::{OutcomeKind, PARTITION, PATIENT, TARGET};
use crate::stats::{ClassPredictions, FollowUp, Predictions};
use crate::table::{ID, Table};

pub const REPEAT: &str = "repeat";
pub const FOLD: &str = "fold";

#[derive(Clone)]
pub struct Pool {
    pub partition: String,
    pub ids: Vec<String>,
    /// A number for each case's patient.
    pub patients: Vec<usize>,
    pub folds: Vec<Option<i32>>,
    pub outcome: Outcome,
    /// The predicted class, or the risk group.
    pub called: Vec<usize>,
    /// Case by case.
    scores: Vec<f64>,
}

impl Pool {
    /// From a table that [`super::Evaluation::scored`] made.
    pub fn all(scored: &Table, kind: &OutcomeKind) -> Result<Vec<Self>, Failure> {
        let whole =
            Self::new(scored, scored.texts(PATIENT)?, kind.outcome(scored.numbers(TARGET)?))?;
        let whole = Self { folds: scored.wholes(FOLD)?.to_vec(), ..whole };
        let (partitions, repeats) = (scored.texts(PARTITION)?, scored.wholes(REPEAT)?);
        let rows = Vec::from_iter(0..scored.rows());
        let pools =
            rows.chunk_by(|&a, &b| (&partitions[a], repeats[a]) == (&partitions[b], repeats[b]));
        Ok(pools
            .map(|rows| Self { partition: partitions[rows[0]].clone(), ..whole.take(rows) })
            .collect())
    }

    /// From scores of training cases, with the outcomes that `training` gives them.
    pub fn of_training(scores: &Table, training: &Training) -> Result<Self, Failure> {
        let all = Table::default().with_values(ID, training.rows().ids.iter().cloned());
        let rows = positions(scores.texts(ID)?, &all)?;
        let patients = Vec::from_iter(rows.iter().map(|&row| training.patients()[row].clone()));
        Self::new(scores, &patients, training.outcome().take(&rows))
    }

    pub fn empty(kind: &OutcomeKind) -> Self {
        let (ids, patients, folds, called, scores, partition) = Default::default();
        Self { partition, ids, patients, folds, outcome: kind.outcome(&[]), called, scores }
    }

    fn new(scores: &Table, patients: &[String], outcome: Outcome) -> Result<Self, Failure> {
        let columns = Vec::from_iter((0..).map_while(|at| scores.numbers(&score_column(at)).ok()));
        let mut known = IndexSet::new();
        Ok(Self {
            partition: String::new(),
            ids: scores.texts(ID)?.to_vec(),
            patients: patients.iter().map(|patient| known.insert_full(patient).0).collect(),
            folds: vec![None; patients.len()],
            outcome,
            called: scores.numbers(CALLED)?.iter().map(|&called| called as usize).collect(),
            scores: (0..scores.rows())
                .flat_map(|row| columns.iter().map(move |it| it[row]))
                .collect(),
        })
    }

    /// The given cases, which may repeat.
    pub fn take(&self, rows: &[usize]) -> Self {
        fn take<T: Clone>(values: &[T], width: usize, rows: &[usize]) -> Vec<T> {
            rows.iter().flat_map(|row| &values[row * width..][..width]).cloned().collect()
        }
        Self {
            partition: self.partition.clone(),
            ids: take(&self.ids, 1, rows),
            patients: take(&self.patients, 1, rows),
            folds: take(&self.folds, 1, rows),
            outcome: self.outcome.take(rows),
            called: take(&self.called, 1, rows),
            scores: take(&self.scores, self.scores.len() / self.ids.len().max(1), rows),
        }
    }

    pub fn predictions(&self) -> Predictions<'_> {
        match &self.outcome {
            Outcome::Numbers(truth) => Predictions::Numbers { truth, predicted: &self.scores },
            Outcome::Survival(truth) => Predictions::Survival { truth, risks: &self.scores },
            Outcome::Classes(classes) => Predictions::Classes(ClassPredictions {
                classes: classes.names.len(),
                ordered: classes.ordered,
                truth: &classes.of,
                predicted: &self.called,
                scores: &self.scores,
            }),
        }
    }

    /// With two classes: whether each case is positive, and its score.
    pub fn binary(&self) -> Option<(Vec<bool>, &[f64])> {
        self.outcome.positive().map(|positive| (positive, &*self.scores))
    }

    /// With a time to an event: each case's, and its risk.
    pub fn survival(&self) -> Option<(&[FollowUp], &[f64])> {
        if let Outcome::Survival(cases) = &self.outcome {
            Some((cases, &self.scores))
        } else {
            None
        }
    }

    /// The name of the metric that says how well the scores rank the cases.
    pub fn ranking(&self) -> &'static str {
        if self.survival().is_some() { "c_index" } else { "auc" }
    }

    /// Whether cases may be taken for independent.
    pub fn has_one_case_a_patient(&self) -> bool {
        IndexSet::<_>::from_iter(&self.patients).len() == self.patients.len()
    }
}

/// The mean of each metric over some pools or resamples, leaving out those where it is undefined.
pub fn mean_values(
    each: impl IntoIterator<Item = Vec<(&'static str, f64)>>,
) -> Vec<(&'static str, f64)> {
    let mut all = indexmap::IndexMap::<_, Vec<f64>>::new();
    for (metric, value) in each.into_iter().flatten() {
        all.entry(metric).or_default().extend(Some(value).filter(|value| !value.is_nan()));
    }
    all.into_iter()
        .map(|(metric, values)| (metric, values.iter().sum::<f64>() / values.len() as f64))
        .collect()
}
