//! How good predictions are.

mod catalogue;
mod tally;

pub use catalogue::{METRICS, Metric};
pub(super) use tally::Prepared;

use super::bootstrap::Bootstrap;
use super::{Estimate, FollowUp, auc_by_patient, cross_table};
use catalogue::Kind;

/// What was true of some cases, and what a model made of them.
#[derive(Clone, Copy, Debug)]
pub enum Predictions<'a> {
    Classes(ClassPredictions<'a>),
    Numbers {
        truth: &'a [f64],
        predicted: &'a [f64],
    },
    /// A higher risk means a sooner event.
    Survival {
        truth: &'a [FollowUp],
        risks: &'a [f64],
    },
}

/// Classes are numbered from 0. Of two, class 1 is the positive one.
#[derive(Clone, Copy, Debug)]
pub struct ClassPredictions<'a> {
    pub classes: usize,
    /// Whether the numbers of the classes are a ranking.
    pub ordered: bool,
    pub truth: &'a [usize],
    pub predicted: &'a [usize],
    /// Case by case: the probability of the positive one of two classes, or that of each of
    /// several. Scores that are no probabilities give every metric but `brier`.
    pub scores: &'a [f64],
}

impl Predictions<'_> {
    /// The metrics of this kind of outcome. The first, `auc`, `rmse` or `c_index`, is the headline.
    pub fn metrics(self) -> Vec<&'static Metric> {
        METRICS.iter().filter(|metric| metric.kinds.contains(&self.kind())).collect()
    }

    /// Every metric without its interval, for the cost of sorting the scores.
    pub fn values(self) -> Vec<(&'static str, f64)> {
        let metrics = self.metrics();
        let values = Prepared::of(self).values(&metrics, &vec![1.0; self.cases()]);
        metrics.iter().map(|metric| metric.name).zip(values).collect()
    }

    /// Every metric with its interval. `patients` has any number for each case, the same for the
    /// cases of one patient. If none repeats, closed forms are used where they exist. All other
    /// intervals are from 2,000 draws of patients.
    pub fn estimates(self, patients: &[usize], seed: u64) -> Vec<(&'static str, Estimate)> {
        let (metrics, prepared) = (self.metrics(), Prepared::of(self));
        let bootstrap = Bootstrap::of(patients, self.cases(), seed);
        let draws = bootstrap.draw(&|weights| prepared.values(&metrics, weights));
        let whole = prepared.tally(&vec![1.0; self.cases()]);
        let estimates = metrics.iter().zip(draws).map(|(metric, draws)| {
            let Some(whole) = &whole else { return (metric.name, Estimate::UNDEFINED) };
            let closed = metric.closed_form(self, whole).filter(|_| !bootstrap.has_repeats());
            (metric.name, closed.unwrap_or_else(|| draws.around(metric.value(whole))))
        });
        estimates.collect()
    }

    pub fn cases(self) -> usize {
        match self {
            Self::Classes(classes) => classes.truth.len(),
            Self::Numbers { truth, .. } => truth.len(),
            Self::Survival { truth, .. } => truth.len(),
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Classes(ClassPredictions { classes: 2, .. }) => Kind::Two,
            Self::Classes(ClassPredictions { ordered: true, .. }) => Kind::Ordered,
            Self::Classes(_) => Kind::Unordered,
            Self::Numbers { .. } => Kind::Number,
            Self::Survival { .. } => Kind::Survival,
        }
    }
}

impl ClassPredictions<'_> {
    /// A row for each true class, and a column for each predicted one.
    pub fn confusion_matrix(self) -> Vec<Vec<usize>> {
        cross_table(self.truth, self.predicted, [self.classes; 2])
    }

    /// Whether each case is of `class`, and its score for that class: what the curves take.
    pub fn one_versus_rest(self, class: usize) -> (Vec<bool>, Vec<f64>) {
        let score = |case: usize| match (self.classes, class) {
            (2, 0) => 1.0 - self.scores[case],
            (2, _) => self.scores[case],
            _ => self.scores[case * self.classes + class],
        };
        self.truth.iter().enumerate().map(|(case, &truth)| (truth == class, score(case))).unzip()
    }

    /// The AUC of each class against the rest.
    pub fn class_aucs(self, patients: &[usize], seed: u64) -> Vec<Estimate> {
        // Of two classes, each has the AUC of the other, and 1 - score would round tiny scores away.
        let class = |class| if self.classes == 2 { 1 } else { class };
        let curves = (0..self.classes).map(|it| self.one_versus_rest(class(it)));
        curves.map(|(outcome, score)| auc_by_patient(&outcome, &score, patients, seed)).collect()
    }
}

/// The class that a probability predicts.
pub fn is_called_positive(score: f64) -> bool {
    score >= 0.5
}
