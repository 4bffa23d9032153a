//! Intraclass correlations, after Shrout and Fleiss (1979).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tails::f_tail;
use super::{Estimate, Moments, root};

/// A form that ends in `k` is the reliability of the mean of all measurements of a case.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IccForm {
    /// ICC(1,1): the measurements of a case are in no order.
    Icc1,
    /// ICC(2,1): absolute agreement. A reader who always measures more counts against a feature.
    Icc2,
    /// ICC(3,1): consistency. Such a reader does not.
    Icc3,
    /// ICC(1,k).
    Icc1k,
    /// ICC(2,k).
    Icc2k,
    /// ICC(3,k).
    Icc3k,
}

/// The mean squares of a table in which every case was measured by every rater.
#[derive(Clone, Copy, Debug)]
pub struct Ratings {
    cases: f64,
    raters: f64,
    between_cases: f64,
    between_raters: f64,
    residual: f64,
}

impl Ratings {
    /// `values` holds one case after the other. Without two cases and two raters, or without
    /// variation, every figure is undefined.
    pub fn of(values: &[f64], raters: usize) -> Self {
        let all = Moments::of(values);
        let (k, n) = (raters as f64, all.count / raters as f64);
        let (mut of_cases, mut of_raters, mut within) = (0.0, vec![0.0; raters], Vec::new());
        for case in values.chunks(raters.max(1)) {
            let mean = Moments::of(case).mean;
            of_cases += (mean - all.mean).powi(2);
            within.extend(case.iter().map(|value| value - mean));
        }
        within.iter().zip((0..raters).cycle()).for_each(|(value, at)| of_raters[at] += value / n);
        let residuals =
            within.iter().zip(of_raters.iter().cycle()).map(|(value, bias)| value - bias);
        let is_defined = all.varies() && n >= 2.0 && k >= 2.0;
        Self {
            cases: n,
            raters: k,
            between_cases: if is_defined { k * of_cases / (n - 1.0) } else { f64::NAN },
            between_raters: n * of_raters.iter().map(|bias| bias * bias).sum::<f64>() / (k - 1.0),
            residual: residuals.map(|it| it * it).sum::<f64>() / ((n - 1.0) * (k - 1.0)),
        }
    }

    pub fn icc(&self, form: IccForm) -> f64 {
        self.with_signal(form, self.between_cases)
    }

    /// Each bound is the ICC with the cases' mean square scaled by a quantile of F.
    pub fn estimate(&self, form: IccForm) -> Estimate {
        let (value, cases) = (self.icc(form), self.cases - 1.0);
        if value == 1.0 || value.is_nan() {
            return Estimate { value, low: value, high: value };
        }
        let errors = match form {
            IccForm::Icc1 | IccForm::Icc1k => self.cases * (self.raters - 1.0),
            IccForm::Icc2 | IccForm::Icc2k => self.satterthwaite(),
            IccForm::Icc3 | IccForm::Icc3k => cases * (self.raters - 1.0),
        };
        let [low, high] = [1.0 / upper_f(cases, errors), upper_f(errors, cases)]
            .map(|factor| self.with_signal(form, self.between_cases * factor));
        Estimate { value, low, high }
    }

    fn with_signal(&self, form: IccForm, signal: f64) -> f64 {
        let Self { cases: n, raters: k, between_raters, residual, .. } = *self;
        let bias = (between_raters - residual) / n;
        let (error, bias) = match form {
            IccForm::Icc1 | IccForm::Icc1k => (residual + bias, 0.0),
            IccForm::Icc2 | IccForm::Icc2k => (residual, bias),
            IccForm::Icc3 | IccForm::Icc3k => (residual, 0.0),
        };
        let total = match form {
            IccForm::Icc1 | IccForm::Icc2 | IccForm::Icc3 => signal + (k - 1.0) * error + k * bias,
            _ => signal + bias,
        };
        // Two negative terms would make the worst agreement look like the best.
        (signal - error) / if total < 0.0 { 0.0 } else { total }
    }

    /// The degrees of freedom of the error in absolute agreement.
    fn satterthwaite(&self) -> f64 {
        let (Self { cases: n, raters: k, .. }, icc) = (*self, self.icc(IccForm::Icc2));
        let of_raters = k * icc * self.between_raters;
        let of_residual = (n * (1.0 + (k - 1.0) * icc) - k * icc) * self.residual;
        (k - 1.0) * (of_raters + of_residual).powi(2)
            / (of_raters.powi(2) + of_residual.powi(2) / (n - 1.0))
    }
}

/// The F ratio that leaves 2.5% above it.
fn upper_f(between: f64, within: f64) -> f64 {
    if !(between > 0.0 && within > 0.0) {
        return f64::NAN;
    }
    root(-300.0, 300.0, |log| 0.025 - f_tail(log.exp(), between, within)).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_agree_fully_and_a_bias_counts_only_against_agreement() {
        let copies = Ratings::of(&[1.0, 1.0, 2.0, 2.0, 4.0, 4.0], 2);
        assert_eq!(copies.estimate(IccForm::Icc2), Estimate { value: 1.0, low: 1.0, high: 1.0 });
        let biased = Ratings::of(&[1.0, 3.0, 2.0, 4.0, 4.0, 6.0], 2);
        assert_eq!(biased.estimate(IccForm::Icc3).low, 1.0);
        let Estimate { value, low, high } = biased.estimate(IccForm::Icc2);
        assert!((value - 7.0 / 13.0).abs() < 1e-12 && 0.0 < low && low < value && high < 1.0);
    }

    #[test]
    fn no_agreement_never_passes_for_some() {
        let opposed = Ratings::of(&[1.0, 3.0, 3.0, 1.1, 2.0, 2.0], 2);
        assert!(opposed.icc(IccForm::Icc2k) < 0.0);
        for (values, raters) in [(&[7.0; 6][..], 2), (&[1.0, 2.0], 2), (&[1.0, 2.0], 1), (&[], 2)] {
            assert!(Ratings::of(values, raters).estimate(IccForm::Icc1).low.is_nan());
        }
    }
}
