//! Fisher's exact test.
//!
//! Given its margins, a table is the less likely the greater its cost: the sum of the log factorials
//! of its cells. The first columns are filled in every way, and ways that leave the same row totals
//! at the same cost are merged. Each way to fill the other columns then looks up the chance of all
//! the beginnings that make it costly enough.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use statrs::function::factorial::ln_factorial;

use super::contingency::margins;
use super::tails::monte_carlo_p;

const MOST_STEPS: usize = 20_000_000;
const MOST_STORED: usize = 500_000;
const MOST_CELLS: usize = 1000;
const MOST_CASES: usize = 1_000_000;
const SIMULATIONS: usize = 10_000;
/// Costs this close are equal, as in R.
const TIE: f64 = 1e-7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "too many tables have these totals for Fisher's exact test: merge rare categories, or use the \
     chi-squared test"
)]
pub struct TooManyTables;

/// The chance of a table with these margins that is no likelier than this one: R's `fisher.test`.
/// It is NaN for one row or column, and refused past 20 million steps, which take under a second.
pub fn fisher(table: &[Vec<usize>]) -> Result<f64, TooManyTables> {
    let mut margins = margins(table);
    for totals in &mut margins {
        totals.retain(|&total| total > 0);
        totals.sort_unstable();
    }
    margins.sort_by_key(Vec::len);
    let [rows, columns] = margins;
    let cases: usize = rows.iter().sum();
    if rows.len() < 2 {
        return Ok(f64::NAN);
    }
    if rows.len() * columns.len() > MOST_CELLS || cases > MOST_CASES {
        return Err(TooManyTables);
    }
    let costs = Costs::up_to(cases);
    let (mut steps, mut columns) = (Budget(MOST_STEPS), &columns[..]);
    let mut beginnings = Beginnings::from([(rows, vec![(0.0, 1.0)])]);
    while columns.len() > 2 {
        let mut room = Budget(MOST_STORED);
        let Ok(longer) = costs.extend(&beginnings, columns[0], &mut room) else { break };
        // Storing and sorting take several times as long as a look-up.
        steps.spend(4 * (MOST_STORED - room.0))?;
        (beginnings, columns) = (longer, &columns[1..]);
    }
    let (least, mut p) = (costs.of(&table.concat()) - TIE, 0.0);
    for (mut left, mut ways) in beginnings {
        // From here on, each has the chance of its own cost or a greater one.
        (1..ways.len()).rev().for_each(|way| ways[way - 1].1 += ways[way].1);
        let scale = costs.of(columns) - costs.ln_orders(&left);
        costs.complete(&mut left, columns, 0.0, &mut |cost| {
            if let Some((_, chance)) = ways.get(ways.partition_point(|way| way.0 + cost < least)) {
                p += chance * (scale - cost).exp();
            }
            steps.spend(1)
        })?;
    }
    Ok(p.min(1.0))
}

/// Fisher's p-value from random tables with the same margins.
pub(super) fn simulated_fisher(table: &[Vec<usize>], seed: u64) -> f64 {
    let [rows, columns] = margins(table);
    let cases = columns.iter().enumerate().flat_map(|(it, &total)| std::iter::repeat_n(it, total));
    let mut cases: Vec<usize> = cases.collect();
    let (costs, mut random) = (Costs::up_to(cases.len()), ChaCha8Rng::seed_from_u64(seed));
    let least = costs.of(&table.concat()) - TIE;
    let mut counts = vec![0; columns.len()];
    let as_costly = (0..SIMULATIONS).filter(|_| {
        cases.shuffle(&mut random);
        let (mut undealt, mut cost) = (cases.iter(), 0.0);
        for &total in &rows {
            for &column in undealt.as_slice().iter().take(total) {
                counts[column] += 1;
            }
            // Only the cells that were dealt to are visited, since most of a large table is empty.
            for &column in undealt.by_ref().take(total) {
                cost += costs.0[std::mem::take(&mut counts[column])];
            }
        }
        cost >= least
    });
    monte_carlo_p(as_costly.count(), SIMULATIONS)
}

/// For the sorted row totals that are left, the rising costs so far, each with its chance.
type Beginnings = BTreeMap<Vec<usize>, Vec<(f64, f64)>>;
type Progress = Result<(), TooManyTables>;

struct Budget(usize);

impl Budget {
    fn spend(&mut self, amount: usize) -> Progress {
        self.0 = self.0.checked_sub(amount).ok_or(TooManyTables)?;
        Ok(())
    }
}

/// The log factorial of each count.
struct Costs(Vec<f64>);

impl Costs {
    fn up_to(cases: usize) -> Self {
        Self((0..=cases as u64).map(ln_factorial).collect())
    }

    fn of(&self, counts: &[usize]) -> f64 {
        counts.iter().map(|&count| self.0[count]).sum()
    }

    /// The log of the multinomial coefficient.
    fn ln_orders(&self, counts: &[usize]) -> f64 {
        self.0[counts.iter().sum::<usize>()] - self.of(counts)
    }

    /// Adds a column of `total` cases in every way.
    fn extend(
        &self,
        beginnings: &Beginnings,
        total: usize,
        room: &mut Budget,
    ) -> Result<Beginnings, TooManyTables> {
        let mut longer = Beginnings::new();
        for (left, ways) in beginnings {
            let scale = self.0[total] - self.ln_orders(left);
            self.fill(&mut left.clone(), 0, total, 0.0, &mut |left, cost| {
                room.spend(ways.len())?;
                let chance = (scale + self.ln_orders(left) - cost).exp();
                let mut left = left.to_vec();
                left.sort_unstable();
                let ways = ways.iter().map(|way| (way.0 + cost, way.1 * chance));
                longer.entry(left).or_default().extend(ways);
                Ok(())
            })?;
        }
        for ways in longer.values_mut() {
            ways.sort_by(|a, b| a.0.total_cmp(&b.0));
            ways.dedup_by(|way, kept| {
                let same = way.0 - kept.0 < TIE / 1000.0;
                kept.1 += if same { way.1 } else { 0.0 };
                same
            });
        }
        Ok(longer)
    }

    /// Visits the cost of each way to fill all the `columns`.
    fn complete(
        &self,
        left: &mut [usize],
        columns: &[usize],
        cost: f64,
        visit: &mut dyn FnMut(f64) -> Progress,
    ) -> Progress {
        match columns {
            [] | [_] => visit(cost + self.of(left)),
            [total, others @ ..] => self.fill(left, 0, *total, cost, &mut |left, cost| {
                self.complete(left, others, cost, visit)
            }),
        }
    }

    /// Visits what is left, and the cost, of each way to take `cases` from the rows from `row` on.
    fn fill(
        &self,
        left: &mut [usize],
        row: usize,
        cases: usize,
        cost: f64,
        visit: &mut dyn FnMut(&mut [usize], f64) -> Progress,
    ) -> Progress {
        if cases == 0 {
            return visit(left, cost);
        }
        let (here, below) = (left[row], left[row + 1..].iter().sum());
        for taken in cases.saturating_sub(below)..=cases.min(here) {
            left[row] = here - taken;
            self.fill(left, row + 1, cases - taken, cost + self.0[taken], visit)?;
        }
        left[row] = here;
        Ok(())
    }
}
