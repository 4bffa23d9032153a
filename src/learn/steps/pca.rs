//! Principal components.

use std::borrow::Cow;
use std::collections::HashSet;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par, Side};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, FitStep, Transform, varying_columns, verdict};
use crate::bounded::{Count, Probability};
use crate::learn::vectors::{add_scaled, dot, largest_size};
use crate::learn::{Error, Mark, Rows, Training};
use crate::stats::Moments;

const USUAL_SHARE: f64 = 0.95;
/// A component with less than this share of the first one's variance is too near rounding error.
const LEAST_SHARE: f64 = 1e-10;
/// The fit holds square matrices with as many rows as there are cases or features, whichever is less.
const MOST_ROWS: usize = 10_000;
/// So many components are computed in one pass over the features.
const BATCH: usize = 16;

/// Features are centred and not scaled, as by `prcomp` and scikit-learn: put `standardize` before
/// this step. The components are named `PC1`, `PC2` and so on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pca {
    /// The most components to keep.
    pub components: Option<Count<1, 100_000>>,
    /// Keeps the fewest components that explain more than this share of the variance. If neither
    /// this nor `components` is given, it is 0.95.
    pub explained: Option<Probability>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Components {
    inputs: Vec<String>,
    means: Vec<f64>,
    /// Each component's name and loadings. The largest loading is positive.
    axes: Vec<(String, Vec<f64>)>,
}

impl FitStep for Pca {
    const VERSION: u32 = 2;
    type Fitted = Components;

    fn fit(&self, training: &Training, context: &mut Context) -> Result<Components, Error> {
        let (names, columns) = varying_columns(training, "pca")?;
        if names.is_empty() {
            return Ok(Components::default());
        }
        if names.len().min(training.cases()) > MOST_ROWS {
            let cause = format!(
                "takes at most {MOST_ROWS} features with so many cases: put a filter before it"
            );
            return Err(Error::Method { method: "pca", cause });
        }
        let means: Vec<f64> = columns.iter().map(|column| Moments::of(column).mean).collect();
        let centred =
            Mat::from_fn(training.cases(), names.len(), |row, at| columns[at][row] - means[at]);
        let squares = Vec::from_iter(centred.col_iter().map(|column| column.squared_norm_l2()));
        let total: f64 = squares.iter().sum();
        // The products between cases have the same eigenvalues as those between features.
        let is_wide = names.len() > training.cases();
        let vectors = if is_wide { centred.as_ref() } else { centred.transpose() };
        let (shares, eigenvectors) = decompose(vectors, total)?;
        let count = self.count(&shares, context);
        if names.len() > 2 && largest_size(&squares) > 0.5 * total {
            let note = "one feature has most of the variance: put `standardize` before `pca`";
            context.trace.notes.push(note.to_owned());
        }
        let kept = eigenvectors.reverse_cols().subcols(0, count).to_owned();
        let loadings = if is_wide { centred.transpose() * kept } else { kept };
        let axis = |index| (name(index), oriented(loadings.col_as_slice(index).to_vec()));
        let axes = (0..count).map(axis).collect();
        context.weights.clear();
        Ok(Components { inputs: names.into_iter().cloned().collect(), means, axes })
    }
}

impl Pca {
    fn count(&self, shares: &[f64], context: &mut Context) -> usize {
        let add = |sum: &mut f64, share: &f64| Some(std::mem::replace(sum, *sum + share) + share);
        let sums: Vec<f64> = shares.iter().scan(0.0, add).collect();
        let usual = self.components.is_none().then_some(USUAL_SHARE);
        let wanted = self.explained.map(Probability::get).or(usual).unwrap_or(f64::INFINITY);
        let enough = sums.iter().position(|&sum| sum > wanted).map_or(sums.len(), |last| last + 1);
        let count = self.components.map_or(enough, |most| most.get().min(enough));
        if self.explained.is_none() && self.components.is_some_and(|most| most.get() > count) {
            context
                .trace
                .notes
                .push(format!("the training rows vary along only {count} components"));
        }
        context.trace.plot(|| {
            let marks = |(plot, values): (&'static str, Vec<f64>)| {
                values.into_iter().enumerate().map(move |(index, value)| {
                    Mark::new(plot, &name(index), index as f64 + 1.0, value)
                        .labelled(verdict(index < count))
                })
            };
            [("explained", shares.to_vec()), ("cumulative", sums)].into_iter().flat_map(marks)
        });
        count
    }
}

fn name(index: usize) -> String {
    format!("PC{}", index + 1)
}

/// Of the products between the rows of `vectors`, whose squares sum to `total`: the falling shares
/// that the eigenvalues have, and the eigenvectors in rising order.
fn decompose(vectors: MatRef<f64>, total: f64) -> Result<(Vec<f64>, Mat<f64>), Error> {
    use BlockStructure::{Rectangular, TriangularLower};
    let (size, turned) = (vectors.nrows(), vectors.transpose());
    let mut matrix = Mat::zeros(size, size);
    matmul(
        &mut matrix,
        TriangularLower,
        Accum::Replace,
        vectors,
        Rectangular,
        turned,
        Rectangular,
        total.recip(),
        Par::Seq,
    );
    let failure = Error::NoConvergence { method: "pca", remedy: "put `standardize` before it" };
    let eigen = matrix.self_adjoint_eigen(Side::Lower).map_err(|_| failure)?;
    let least = LEAST_SHARE * eigen.S()[size - 1];
    let shares = (0..size).rev().map(|index| eigen.S()[index]).take_while(|&share| share > least);
    Ok((shares.collect(), eigen.U().to_owned()))
}

/// Of unit length, with the first of the largest values positive.
fn oriented(mut loadings: Vec<f64>) -> Vec<f64> {
    let nearly_largest = largest_size(&loadings) * (1.0 - 1e-9);
    let leader = loadings.iter().copied().find(|it| it.abs() >= nearly_largest).unwrap_or(1.0);
    loadings.iter_mut().for_each(|loading| *loading /= leader);
    let length = dot(&loadings, &loadings).sqrt();
    loadings.iter_mut().for_each(|loading| *loading /= length);
    loadings
}

impl Transform for Components {
    fn apply(&self, rows: Cow<Rows>) -> Result<Rows, Error> {
        let (columns, cases) = (rows.complete_columns(&self.inputs, "pca")?, rows.ids.len());
        let scores_of = |axes: &[(String, Vec<f64>)]| {
            let (mut scores, mut centred) = (vec![vec![0.0; cases]; axes.len()], vec![0.0; cases]);
            for (feature, (column, mean)) in columns.iter().zip(&self.means).enumerate() {
                centred.iter_mut().zip(column.iter()).for_each(|(own, value)| *own = value - mean);
                for (scores, (_, loadings)) in scores.iter_mut().zip(axes) {
                    add_scaled(scores, loadings[feature], &centred);
                }
            }
            scores.concat()
        };
        let scores = self.axes.par_chunks(BATCH).flat_map_iter(scores_of).collect();
        Ok(rows.with_columns(self.axes.iter().map(|(name, _)| name.clone()).collect(), scores))
    }

    fn restrict(&mut self, needed: &HashSet<&String>) -> Vec<String> {
        self.axes.retain(|(name, _)| needed.contains(name));
        if self.axes.is_empty() {
            *self = Self::default();
        }
        self.inputs.clone()
    }
}
