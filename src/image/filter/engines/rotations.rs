//! Rotation invariance: a filter is turned through all right angles, and the responses are pooled.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::separable::{Combine, Kernel, Separable, Term};
use crate::image::Padding;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    Mean,
    Max,
    Min,
}

impl fmt::Display for Pooling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The filter with these kernels along x, y and, unless there are only two, z.
pub fn pooled(kernels: &[Kernel], pooling: Option<Pooling>, padding: Padding) -> Separable {
    let mut terms = rotations(kernels);
    let sign = if pooling == Some(Pooling::Min) { -1.0 } else { 1.0 };
    let (terms, combine) = match pooling {
        None => (vec![terms.swap_remove(0)], Combine::Sum(1.0)),
        Some(Pooling::Mean) => {
            let count = terms.len() as f64;
            ((0..3).fold(terms, added_along), Combine::Sum(count))
        }
        Some(Pooling::Max | Pooling::Min) => {
            let signed = distinct(terms.into_iter().map(with_sign_apart));
            let unsigned = distinct(signed.iter().map(|(term, _)| term.clone()));
            // Where every term comes with its negative, half of them give the same magnitudes.
            if signed.len() == 2 * unsigned.len() {
                (unsigned, Combine::LargestMagnitude(sign))
            } else {
                let joined = |([x, y, z], sign): (Term, f64)| [scaled(&x, sign), y, z];
                (signed.into_iter().map(joined).collect(), Combine::Largest(sign))
            }
        }
    };
    Separable { terms, combine, padding }
}

/// The 24 turns of a cube or the 4 of a square, the filter itself first.
fn rotations(kernels: &[Kernel]) -> Vec<Term> {
    // Even and odd orders take turns. An odd one needs an odd number of flips to be a rotation.
    const ORDERS: [[usize; 3]; 6] =
        [[0, 1, 2], [1, 0, 2], [1, 2, 0], [0, 2, 1], [2, 0, 1], [2, 1, 0]];
    let orders = &ORDERS[..if kernels.len() == 2 { 2 } else { 6 }];
    let mut terms = Vec::new();
    for (index, order) in (0..).zip(orders) {
        for flips in (0..1_u32 << kernels.len()).filter(|flips| flips.count_ones() % 2 == index % 2)
        {
            terms.push([0, 1, 2].map(|axis| match kernels.get(order[axis]) {
                None => Kernel::identity(),
                Some(kernel) if flips >> axis & 1 == 0 => kernel.clone(),
                Some(kernel) => Kernel::sum(kernel.0.iter().map(|tap| (-tap.0, tap.1))),
            }));
        }
    }
    terms
}

/// Terms that differ only along `axis` add up to one term.
fn added_along(terms: Vec<Term>, axis: usize) -> Vec<Term> {
    let mut sums: Vec<Term> = Vec::new();
    for term in terms {
        let alike =
            |sum: &&mut Term| (0..3).all(|other| other == axis || sum[other] == term[other]);
        match sums.iter_mut().find(alike) {
            Some(sum) => sum[axis] = Kernel::sum(sum[axis].0.iter().chain(&term[axis].0).copied()),
            None => sums.push(term),
        }
    }
    sums
}

/// Kernels that start with a positive weight, and the sign that they lost together.
fn with_sign_apart(term: Term) -> (Term, f64) {
    let sign = |kernel: &Kernel| kernel.0[0].1.signum();
    (term.each_ref().map(|kernel| scaled(kernel, sign(kernel))), term.iter().map(sign).product())
}

fn scaled(kernel: &Kernel, by: f64) -> Kernel {
    Kernel(kernel.0.iter().map(|tap| (tap.0, tap.1 * by)).collect())
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}
