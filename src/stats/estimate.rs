//! Figures with intervals.

use super::{Test, root};

/// The standard normal quantile that leaves 2.5% above it.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// A figure with its 95% confidence interval. What is undefined is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub const UNDEFINED: Self = Self::bare(f64::NAN);

    /// A figure that has no interval.
    pub const fn bare(value: f64) -> Self {
        Self { value, low: f64::NAN, high: f64::NAN }
    }

    /// A ratio, from its logarithm.
    pub fn exp(self) -> Self {
        Self { value: self.value.exp(), low: self.low.exp(), high: self.high.exp() }
    }

    pub fn normal(value: f64, variance: f64) -> Self {
        Self::within(value, Z_95 * variance.sqrt())
    }

    pub(super) fn student(value: f64, variance: f64, df: f64) -> Self {
        // One degree of freedom, the fewest there can be, has the quantile 12.7.
        let quantile = root(Z_95, 13.0, |t| 0.05 - Test::student(t, df).p);
        Self::within(value, quantile * variance.sqrt())
    }

    /// A share whose interval is normal about `centre`, cut to the range from 0 to 1.
    pub(super) fn share(value: f64, centre: f64, variance: f64) -> Self {
        let Self { low, high, .. } = Self::normal(centre, variance);
        Self { value, low: low.clamp(0.0, 1.0), high: high.clamp(0.0, 1.0) }
    }

    fn within(value: f64, reach: f64) -> Self {
        Self { value, low: value - reach, high: value + reach }
    }
}

/// The first of two figures less the second, and the test of whether that is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub estimate: Estimate,
    pub test: Test,
}

impl Difference {
    pub const UNDEFINED: Self = Self { estimate: Estimate::UNDEFINED, test: Test::UNDEFINED };

    pub(super) fn normal(value: f64, variance: f64) -> Self {
        let test = Test::normal(standardised(value, variance));
        Self { estimate: Estimate::normal(value, variance), test }
    }

    pub(super) fn student(value: f64, variance: f64, df: f64) -> Self {
        let test = Test::student(standardised(value, variance), df);
        Self { estimate: Estimate::student(value, variance, df), test }
    }
}

/// Two models that agree on every case do not differ, so 0 / 0 is 0 here.
fn standardised(value: f64, variance: f64) -> f64 {
    if value == 0.0 && variance == 0.0 { 0.0 } else { value / variance.sqrt() }
}

/// `hits` of `cases`, with the Agresti-Coull interval.
pub fn proportion(hits: usize, cases: usize) -> Estimate {
    if cases == 0 {
        return Estimate::UNDEFINED;
    }
    let padded_cases = cases as f64 + Z_95 * Z_95;
    let centre = (hits as f64 + Z_95 * Z_95 / 2.0) / padded_cases;
    Estimate::share(hits as f64 / cases as f64, centre, centre * (1.0 - centre) / padded_cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_agresti_coull() {
        for (hits, cases, expected) in [(49, 52, "0.8375-0.9862"), (20, 23, "0.6703-0.9631")] {
            let Estimate { low, high, .. } = proportion(hits, cases);
            assert_eq!(format!("{low:.4}-{high:.4}"), expected);
        }
        assert_eq!((proportion(0, 5).low, proportion(5, 5).high), (0.0, 1.0));
    }
}
