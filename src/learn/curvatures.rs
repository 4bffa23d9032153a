//! The Hessian of a loss by the links, and from it that by the coefficients.

use super::risk_sets;
use super::vectors::{BLOCK, dot, dots, padded, product};

/// A column as it enters one of the links.
#[derive(Clone, Copy)]
pub(super) struct Regressor<'a> {
    pub link: usize,
    pub values: &'a [f64],
}

/// The second derivatives of half the deviance.
#[derive(Clone)]
pub(super) enum Curvatures {
    /// By each pair of a case's links.
    OfCases(Vec<Vec<Vec<f64>>>),
    /// By the links of any two cases.
    OfRiskSets(risk_sets::Curvature),
}

impl Curvatures {
    /// The number of links.
    pub fn width(&self) -> usize {
        if let Self::OfCases(pairs) = self { pairs.len() } else { 1 }
    }

    /// The rows of the Hessian up to its diagonal, from the regressor `first` on.
    pub fn products(&self, regressors: &[Regressor], first: usize) -> Vec<Vec<f64>> {
        let mut rows = Vec::with_capacity(regressors.len() - first);
        for block in regressors[first..].chunks(BLOCK) {
            let start = first + rows.len();
            let weigh = |own: &Regressor| match self {
                Self::OfCases(pairs) => {
                    pairs[own.link].iter().map(|weights| product(own.values, weights)).collect()
                }
                Self::OfRiskSets(curvature) => vec![curvature.times(own.values)],
            };
            let weighted: Vec<Vec<_>> = block.iter().map(weigh).collect();
            let by_link: Vec<_> =
                (0..self.width()).map(|it| padded(block.len(), |at| &weighted[at][it])).collect();
            let others = regressors[..start + block.len()].iter();
            let products: Vec<_> = others.map(|it| dots(it.values, by_link[it.link])).collect();
            let row = |at| products[..=start + at].iter().map(|it| it[at]).collect();
            rows.extend((0..block.len()).map(row));
        }
        rows
    }

    /// The curvature as the links move by `change`.
    pub fn along(&self, change: &[f64]) -> f64 {
        let weights = match self {
            Self::OfCases(pairs) => pairs,
            Self::OfRiskSets(curvature) => return curvature.along(change),
        };
        let weighted_square = |moves: &[f64], weights| dot(&product(moves, weights), moves);
        let changes: Vec<&[f64]> = change.chunks(change.len() / weights.len()).collect();
        if let [change] = changes[..] {
            return weighted_square(change, &weights[0][0]);
        }
        // Only the gaps between classes matter, and summing over those cancels nothing.
        let pairs = (0..changes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let of_pair = |(a, b): (usize, usize)| {
            let gaps: Vec<f64> = changes[a].iter().zip(changes[b]).map(|(a, b)| a - b).collect();
            -weighted_square(&gaps, &weights[a][b])
        };
        pairs.map(of_pair).sum()
    }
}
