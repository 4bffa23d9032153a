//! Consensus clustering of features, as ConsensusClusterPlus does it, with a medoid for each cluster.

use rayon::prelude::*;

use super::correlation::fixed_point;
use crate::stats::linkage::Linkage;
use crate::stats::pairs;

/// The resamples are tallied in at most this many parts, each with a matrix of its own.
const MOST_PARTS: usize = 16;

/// The clusterings into 2, 3, and so on up to as many clusters as a resample has features.
pub struct Clusterings<'a> {
    correlations: &'a [Vec<f64>],
    parts: Vec<Tally>,
    /// How often each pair was drawn together.
    drawn: Vec<u32>,
    clusters: usize,
    most_clusters: usize,
}

pub struct Clustering {
    /// For each pair, the share of the resamples with both in which they shared a cluster.
    pub consensus: Vec<Vec<f64>>,
    /// The features as the tree of the consensus has them, so that each cluster is a run.
    pub order: Vec<usize>,
    /// Each feature's cluster, numbered by first appearance.
    pub clusters: Vec<usize>,
    /// In each cluster, the feature with the highest mean consensus. Ties go to the highest mean
    /// correlation, and then to the first.
    pub medoids: Vec<usize>,
    /// The least correlation of any feature with its medoid.
    pub least_correlation: f64,
}

impl<'a> Clusterings<'a> {
    /// `draw` gives a resample's features, rising: always as many, and fewer than 65,536.
    pub fn new(
        correlations: &'a [Vec<f64>],
        resamples: usize,
        draw: &(dyn Fn(usize) -> Vec<usize> + Sync),
    ) -> Self {
        let (features, count) = (correlations.len(), rayon::current_num_threads().min(MOST_PARTS));
        let tally = |part| Tally::new(correlations, (part..resamples).step_by(count).map(draw));
        let parts: Vec<Tally> = (0..count).into_par_iter().map(tally).collect();
        let drawn = together(&parts, features);
        Self { correlations, parts, drawn, clusters: 1, most_clusters: draw(0).len() }
    }

    fn clustering(&self) -> Clustering {
        let features = self.correlations.len();
        let shares = (together(&self.parts, features).into_iter().zip(&self.drawn))
            .map(|(together, &drawn)| f64::from(together) / f64::from(drawn.max(1)));
        let (mut consensus, mut distances) = (vec![vec![1.0; features]; features], Vec::new());
        for ((a, b), share) in pairs(features).zip(shares) {
            (consensus[a][b], consensus[b][a]) = (share, share);
            distances.push(1.0 - share);
        }
        let tree = Linkage::average(features, &distances);
        let clusters = tree.cut(self.clusters);
        let medoid = |cluster: usize| {
            let members: Vec<usize> = (0..features).filter(|&it| clusters[it] == cluster).collect();
            let total =
                |row: &[f64]| members.iter().map(|&it| fixed_point(1.0 + row[it])).sum::<u64>();
            let centrality = |&&it: &&usize| (total(&consensus[it]), total(&self.correlations[it]));
            *members.iter().rev().max_by_key(centrality).expect("a cluster has a member")
        };
        let medoids: Vec<usize> = (0..self.clusters).map(medoid).collect();
        let with_medoid = clusters.iter().zip(self.correlations).map(|(&it, row)| row[medoids[it]]);
        let least_correlation = with_medoid.fold(1.0, f64::min);
        Clustering { consensus, order: tree.order(), clusters, medoids, least_correlation }
    }
}

impl Iterator for Clusterings<'_> {
    type Item = Clustering;

    fn next(&mut self) -> Option<Clustering> {
        self.nth(0)
    }

    /// What is skipped is only tallied.
    fn nth(&mut self, skipped: usize) -> Option<Clustering> {
        let wanted = self.clusters.saturating_add(skipped + 1);
        if wanted > self.most_clusters {
            return None;
        }
        let splits = std::mem::replace(&mut self.clusters, wanted) - 1..wanted - 1;
        self.parts.par_iter_mut().for_each(|part| splits.clone().for_each(|it| part.split(it)));
        Some(self.clustering())
    }
}

/// For each pair, in how many resamples it shares a cluster.
fn together(parts: &[Tally], features: usize) -> Vec<u32> {
    let count = |(a, b): (usize, usize)| {
        let both_ways = |it: &Tally| it.together[a][b].wrapping_add(it.together[b][a]);
        parts.iter().map(both_ways).sum()
    };
    pairs(features).map(count).collect()
}

/// The trees of some resamples. Each further cluster splits one run of leaves in each tree, so all
/// numbers of clusters together cost one visit to each pair.
struct Tally {
    trees: Vec<Tree>,
    /// A pair's count is the wrapping sum of its two entries.
    together: Vec<Vec<u32>>,
}

struct Tree {
    leaves: Vec<u16>,
    /// From the root down: where a run of leaves starts, splits and ends.
    splits: Vec<[u16; 3]>,
}

impl Tally {
    fn new(correlations: &[Vec<f64>], draws: impl Iterator<Item = Vec<usize>>) -> Self {
        let mut together = vec![vec![0; correlations.len()]; correlations.len()];
        let (mut linkage, mut distances) = (Linkage::default(), Vec::new());
        let grow = |drawn: Vec<usize>| {
            distances.clear();
            for (place, &first) in drawn.iter().enumerate() {
                let (row, counts, later) =
                    (&correlations[first], &mut together[first], &drawn[place + 1..]);
                distances.extend(later.iter().map(|&second| 1.0 - row[second]));
                later.iter().for_each(|&second| counts[second] += 1);
            }
            linkage.cluster(drawn.len(), &distances);
            Tree::of(&linkage, &drawn)
        };
        Self { trees: draws.map(grow).collect(), together }
    }

    fn split(&mut self, index: usize) {
        for tree in &self.trees {
            let [start, middle, end] = tree.splits[index].map(usize::from);
            let mut sides = [&tree.leaves[start..middle], &tree.leaves[middle..end]];
            sides.sort_by_key(|side| side.len());
            for &first in sides[0] {
                let counts = &mut self.together[usize::from(first)];
                for second in sides[1].iter().map(|&it| usize::from(it)) {
                    counts[second] = counts[second].wrapping_sub(1);
                }
            }
        }
    }
}

impl Tree {
    fn of(linkage: &Linkage, drawn: &[usize]) -> Self {
        let order = linkage.order();
        let mut runs = vec![(0, 0); drawn.len()];
        order.iter().zip(0..).for_each(|(&item, place)| runs[item] = (place, place + 1));
        let mut splits = Vec::with_capacity(drawn.len());
        for merge in linkage.merges() {
            let ((start, middle), (_, end)) = (runs[merge.left], runs[merge.right]);
            runs.push((start, end));
            splits.push([start, middle, end]);
        }
        splits.reverse();
        Self { leaves: order.iter().map(|&item| drawn[item] as u16).collect(), splits }
    }
}
