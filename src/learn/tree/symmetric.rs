//! Grows a tree level by level, with one split for all nodes of a level, as CatBoost does.

use fearless_simd::{dispatch, f64x8, prelude::*};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::histogram::Histogram;
use super::search::{Block, LEAST_TO_SHARE, Node, Search, Side, level_of};
use super::sorting::LANES;
use super::{Builder, Random};

/// Every cut's score gets noise, which is read from a table at one of so many offsets.
const NOISE_OFFSETS: usize = 4096;

/// The rules of symmetric growth. Its features must have bins.
pub struct Symmetric {
    depth: usize,
    penalty: f64,
    normals: Vec<f64>,
}

/// A feature's best cut.
#[derive(Clone, Copy)]
struct Cut {
    level: usize,
    score: f64,
    /// How much more the leaves are worth with it.
    gain: f64,
}

#[derive(Default)]
struct Scratch {
    search: Search,
    /// For each level and lane, how the two parts of the score change as its cases go left.
    changes: Vec<[[f64; LANES]; 2]>,
}

impl Symmetric {
    pub const BINS: usize = 255;

    pub fn new(depth: usize, penalty: f64, random: &mut Random) -> Self {
        let normals =
            (0..NOISE_OFFSETS + Self::BINS * LANES).map(|_| random.sample(StandardNormal));
        Self { depth, penalty, normals: normals.collect() }
    }

    /// Grows the `builder`'s next tree on all cases. Scores get `noise` of this deviation: once to
    /// choose each feature's cut, and afresh to choose the feature.
    pub fn grow(&self, builder: &mut Builder, noise: f64, random: &mut Random) {
        builder.start(|_| true);
        builder.leaves.push(0..builder.rows.len());
        let mut scratch = Scratch::default();
        for _ in 0..self.depth {
            let cuts = self.cuts(builder, &mut scratch, noise, random).into_iter().enumerate();
            let noisy = cuts.map(|(feature, cut)| {
                (cut.score + noise * random.sample::<f64, _>(StandardNormal), feature, cut)
            });
            let best = noisy.reduce(|best, other| if other.0 > best.0 { other } else { best });
            let Some((_, feature, cut)) = best else { break };
            let column = &builder.features[feature];
            let mut halves = Vec::with_capacity(2 * builder.leaves.len());
            for leaf in &builder.leaves {
                let left = column.partition(&mut builder.rows[leaf.clone()], cut.level as u16);
                halves.extend([leaf.start..leaf.start + left, leaf.start + left..leaf.end]);
            }
            if halves.chunks(2).all(|pair| pair[0].is_empty() || pair[1].is_empty()) {
                break;
            }
            builder.leaves = halves;
            builder.tree.features.push(feature as u32);
            builder.tree.thresholds.push(column.borders[cut.level]);
            builder.gains.push(cut.gain.max(0.0));
        }
    }

    /// Each feature's best cut through all leaves.
    fn cuts(
        &self,
        builder: &Builder,
        scratch: &mut Scratch,
        noise: f64,
        random: &mut Random,
    ) -> Vec<Cut> {
        let (statistics, features) = (&builder.statistics, builder.features);
        let filled = || builder.leaves().filter(|rows| !rows.is_empty());
        let (mut totals, mut total) = (Vec::new(), Vec::new());
        for rows in filled() {
            statistics.add_up(rows, &mut total);
            totals.extend_from_slice(&total);
        }
        let nodes: Vec<Node> = (filled().zip(totals.chunks(statistics.stride)))
            .map(|(rows, total)| Node { rows, total, statistics })
            .collect();
        let blocks: Vec<(Block, usize)> = builder
            .order
            .chunks(LANES)
            .map(|chosen| (Block { features, chosen }, random.random_range(0..NOISE_OFFSETS)))
            .collect();
        let of_block = |scratch: &mut Scratch, &(block, offset): &(Block, usize)| {
            let noise = (noise, self.normals[offset..].as_chunks().0);
            dispatch!(builder.simd, simd => self.best_cuts(simd, scratch, block, &nodes, noise))
        };
        let cuts: Vec<[Cut; LANES]> = if builder.rows.len() * features.len() < LEAST_TO_SHARE {
            blocks.iter().map(|block| of_block(scratch, block)).collect()
        } else {
            blocks.par_iter().map_init(Scratch::default, of_block).collect()
        };
        cuts.as_flattened()[..features.len()].to_vec()
    }

    /// The score is the cosine between the targets and the leaves' values, times the targets' length.
    #[inline(always)]
    fn best_cuts<S: Simd>(
        &self,
        simd: S,
        Scratch { search, changes }: &mut Scratch,
        block: Block,
        nodes: &[Node],
        (deviation, normals): (f64, &[[f64; LANES]]),
    ) -> [Cut; LANES] {
        let zero = f64x8::splat(simd, 0.0);
        let borders = f64x8::from_fn(simd, |lane| block.borders(lane) as f64);
        let most_borders = borders.reduce_max() as usize;
        changes.clear();
        changes.resize(most_borders + 1, [[0.0; LANES]; 2]);
        let mut uncut = [zero; 2];
        for &node in nodes {
            let whole =
                self.parts(Side { weight: zero + node.total[0], squares: zero + node.squares() });
            uncut = [uncut[0] + whole[0], uncut[1] + whole[1]];
            if node.rows.len() < 2 {
                continue;
            }
            let mut last = whole;
            if Histogram::suits(block.features, node) {
                search.histogram.sweep(
                    simd,
                    block,
                    node,
                    #[inline(always)]
                    |level, sides| {
                        let now = self.both(sides);
                        for part in 0..2 {
                            let change = f64x8::load_array(simd, changes[level][part]);
                            changes[level][part] = (change + (now[part] - last[part])).to_array();
                        }
                        last = now;
                    },
                );
                continue;
            }
            search.sweep(
                simd,
                block,
                node,
                #[inline(always)]
                |_, [keys, _], sides| {
                    let now = self.both(sides);
                    record(changes, keys, last, now);
                    last = now;
                },
            );
            record(changes, &search.keys[node.rows.len() - 1], last, whole);
        }
        let [mut product, mut length] = uncut;
        let (mut best, mut levels, mut scores, mut products) =
            (zero - f64::INFINITY, zero, zero, zero);
        for (level, (change, normals)) in changes[..most_borders].iter().zip(normals).enumerate() {
            product += f64x8::load_array(simd, change[0]);
            length += f64x8::load_array(simd, change[1]);
            let score = length.simd_gt(0.0).select(product / length.sqrt(), zero);
            let (noisy, level) =
                (score + f64x8::load_array(simd, *normals) * deviation, zero + level as f64);
            let is_better = noisy.simd_gt(best) & level.simd_lt(borders);
            best = is_better.select(noisy, best);
            levels = is_better.select(level, levels);
            scores = is_better.select(score, scores);
            products = is_better.select(product, products);
        }
        let gains = products - uncut[0];
        std::array::from_fn(|lane| Cut {
            level: levels[lane] as usize,
            score: scores[lane],
            gain: gains[lane],
        })
    }

    #[inline(always)]
    fn both<S: Simd>(&self, [left, right]: [Side<S>; 2]) -> [f64x8<S>; 2] {
        let (left, right) = (self.parts(left), self.parts(right));
        [left[0] + right[0], left[1] + right[1]]
    }

    /// What a leaf adds to the product of values and targets, and to the values' squared length.
    #[inline(always)]
    fn parts<S: Simd>(&self, side: Side<S>) -> [f64x8<S>; 2] {
        let shrink = f64x8::splat(side.weight.simd, 1.0) / (side.weight + self.penalty);
        let product = side.squares * shrink;
        [product, product * shrink * side.weight]
    }
}

#[inline(always)]
fn record<S: Simd>(
    changes: &mut [[[f64; LANES]; 2]],
    keys: &[u32; LANES],
    before: [f64x8<S>; 2],
    after: [f64x8<S>; 2],
) {
    let (product, length) = ((after[0] - before[0]).to_array(), (after[1] - before[1]).to_array());
    for lane in 0..LANES {
        let change = &mut changes[usize::from(level_of(keys[lane]))];
        change[0][lane] += product[lane];
        change[1][lane] += length[lane];
    }
}
