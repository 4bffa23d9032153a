//! A sum of trees under way, and the gradients of its loss: log loss, or squared error.

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{Builder, Ensemble, Feature, Link, Member, Random, Targets};
use crate::learn::Outcome;

pub struct Boosting<'a> {
    pub targets: Targets,
    features: &'a [Feature],
    base: Vec<f64>,
    link: Link,
    members: Vec<Member>,
    /// For each case, the sums that the link turns into its score, and that score.
    sums: Vec<f64>,
    scores: Vec<f64>,
}

impl<'a> Boosting<'a> {
    /// Starts from the base rate.
    pub fn new(features: &'a [Feature], outcome: &Outcome) -> Self {
        let base = match (outcome, &outcome.base_rate()[..]) {
            (Outcome::Classes(_), &[share]) => vec![(share / (1.0 - share)).ln()],
            (Outcome::Classes(_), shares) => shares.iter().map(|share| share.ln()).collect(),
            (_, mean) => mean.to_vec(),
        };
        Self::from_base(features, outcome, base)
    }

    pub fn from_base(features: &'a [Feature], outcome: &Outcome, base: Vec<f64>) -> Self {
        let (targets, sums) = (Targets::of(outcome), base.repeat(outcome.cases()));
        let link = if targets.are_classes { Link::LogOdds } else { Link::Sum };
        let mut boosting =
            Self { targets, features, base, link, members: Vec::new(), sums, scores: Vec::new() };
        boosting.add([]);
        boosting
    }

    pub fn score(&self, row: usize) -> &[f64] {
        &self.scores[row * self.targets.width..][..self.targets.width]
    }

    pub fn residual(&self, row: usize, column: usize) -> f64 {
        self.targets.get(row, column) - self.score(row)[column]
    }

    pub fn add(&mut self, members: impl IntoIterator<Item = Member>) {
        let width = self.targets.width;
        for member in members {
            for (row, sums) in self.sums.chunks_exact_mut(width).enumerate() {
                let values = member.tree.values_of(self.features, row);
                sums[member.tree.output..].iter_mut().zip(values).for_each(|(sum, it)| *sum += it);
            }
            self.members.push(member);
        }
        self.scores.clone_from(&self.sums);
        self.scores.chunks_exact_mut(width).for_each(|sums| self.link.apply(sums, 1));
    }

    /// Adds a tree for each column of the score, which `grow` makes from that column's residuals
    /// and the curvatures of the loss.
    pub fn add_for_each_column(
        &mut self,
        random: &mut Random,
        grow: impl Fn(&mut Builder, &[f64], &[f64], &mut Random) -> Member + Sync,
    ) {
        let seeds: Vec<u64> = (0..self.targets.width).map(|_| random.random()).collect();
        let member = |(column, seed): (usize, u64)| {
            let rows = 0..self.targets.outcomes.len();
            let residuals: Vec<f64> = rows.clone().map(|row| self.residual(row, column)).collect();
            let curvature =
                |score: f64| if self.targets.are_classes { score * (1.0 - score) } else { 1.0 };
            let curvatures: Vec<f64> = rows.map(|row| curvature(self.score(row)[column])).collect();
            let (mut builder, mut random) =
                (Builder::new(self.features), Random::seed_from_u64(seed));
            let mut member = grow(&mut builder, &residuals, &curvatures, &mut random);
            member.tree.output = column;
            member
        };
        let members: Vec<Member> = seeds.into_par_iter().enumerate().map(member).collect();
        self.add(members);
    }

    pub fn finish(self) -> Ensemble {
        Ensemble::new(self.base, self.link, self.members, self.features.len())
    }
}
