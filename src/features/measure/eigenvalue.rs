//! One eigenvalue of a large sparse matrix, by Arnoldi's method.
//!
//! A dense solver would take cubic time in the number of grey levels, and its last bits would vary
//! with the processor's vector instructions.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The residual at which to stop. It bounds the eigenvalue's error, which is usually near its square.
const TOLERANCE: f64 = 1e-9;
const MOST_STEPS: usize = 1000;

/// The largest eigenvalue, apart from that of the unit vector `known`, of a nearly symmetric matrix
/// whose eigenvalues lie between 0 and 1. Its rows are 0 where `known` is.
pub fn largest_eigenvalue(multiply: impl Fn(&[f64]) -> Vec<f64>, known: Vec<f64>) -> Option<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let start =
        known.iter().map(|&entry| if entry == 0.0 { 0.0 } else { random.random_range(-1.0..1.0) });
    let mut vector: Vec<f64> = start.collect();
    let mut basis = vec![known];
    if orthonormalise(&mut vector, &basis)[1] < TOLERANCE {
        return Some(0.0);
    }

    // The matrix within the basis, each column down to the entry below the diagonal.
    let mut columns = Vec::new();
    let mut next_check = 8;
    for step in 1..=MOST_STEPS {
        let product = multiply(&vector);
        basis.push(std::mem::replace(&mut vector, product));
        columns.push(orthonormalise(&mut vector, &basis).split_off(1));
        let leftover = columns[step - 1][step];
        if step == next_check || leftover < TOLERANCE {
            let (value, last_component) = largest_ritz_pair(&columns);
            if leftover * last_component < TOLERANCE {
                return Some(value);
            }
            next_check += 2 + step / 8;
        }
    }
    None
}

/// Returns the vector's component along each of `basis`, and then the length of what was left.
fn orthonormalise(vector: &mut [f64], basis: &[Vec<f64>]) -> Vec<f64> {
    let mut components = vec![0.0; basis.len()];
    // Once is not enough when most of the vector cancels.
    for _ in 0..2 {
        for (component, axis) in components.iter_mut().zip(basis) {
            let along = dot(vector, axis);
            vector.iter_mut().zip(axis).for_each(|(entry, axis)| *entry -= along * axis);
            *component += along;
        }
    }
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|entry| *entry /= length);
    components.push(length);
    components
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// The largest eigenvalue of a Hessenberg matrix, and the last component of its unit eigenvector.
/// Newton's method falls to it from above, on the characteristic polynomial in Hyman's form.
fn largest_ritz_pair(columns: &[Vec<f64>]) -> (f64, f64) {
    let size = columns.len();
    let row_sum = |row: usize| {
        columns.iter().filter_map(|column| column.get(row)).map(|entry| entry.abs()).sum()
    };
    let mut value = (0..size).map(row_sum).fold(0.0, f64::max).min(1.0 + TOLERANCE);
    // Each row's residual and its derivative, as the eigenvector is solved from the end upward.
    let mut rows = vec![(0.0, 0.0); size];
    loop {
        rows.fill((0.0, 0.0));
        let (mut component, mut slope, mut squares) = (1.0, 0.0, 0.0);
        for (index, column) in columns.iter().enumerate().rev() {
            for (row, entry) in rows.iter_mut().zip(&column[..=index]) {
                *row = (row.0 + entry * component, row.1 + entry * slope);
            }
            squares += component * component;
            let (residual, derivative) = rows[index];
            let below = if index > 0 { columns[index - 1][index] } else { 1.0 };
            slope = (value * slope + component - derivative) / below;
            component = (value * component - residual) / below;
        }
        let lower = value - component / slope;
        if lower.is_nan() {
            return (f64::NAN, 0.0);
        } else if lower >= value {
            return (value, squares.sqrt().recip());
        }
        value = lower;
    }
}
