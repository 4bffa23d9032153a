//! Distributions over whole numbers.

/// The values that occur, rising, each with its probability.
pub struct Distribution(Vec<(f64, f64)>);

impl Distribution {
    /// `counts` holds each value once.
    pub(super) fn new(counts: impl Iterator<Item = (u32, f64)> + Clone) -> Self {
        let total = counts.clone().map(|(_, count)| count).sum::<f64>();
        let occupied = counts.filter(|&(_, count)| count > 0.0);
        Self(occupied.map(|(value, count)| (f64::from(value), count / total)).collect())
    }

    /// From the count of each value from 0 up.
    pub fn of_histogram<T: Copy + Into<f64>>(counts: &[T]) -> Self {
        Self::new((0..).zip(counts.iter().map(|&count| count.into())))
    }

    pub fn probabilities(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|&(_, probability)| probability)
    }

    pub fn mean_of(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.0.iter().map(|&(value, probability)| probability * term(value)).sum()
    }

    pub fn mean(&self) -> f64 {
        self.mean_of(|value| value)
    }

    pub fn central_moment(&self, order: i32) -> f64 {
        let mean = self.mean();
        self.mean_of(|value| (value - mean).powi(order))
    }

    pub fn variance(&self) -> f64 {
        self.central_moment(2)
    }

    /// The chance that two draws are equal.
    pub fn uniformity(&self) -> f64 {
        self.probabilities().map(|probability| probability * probability).sum()
    }
}

/// What a convention adds inside logarithms and to some divisors.
#[derive(Clone, Copy)]
pub struct Guard(pub f64);

impl Guard {
    pub fn entropy(self, probabilities: impl Iterator<Item = f64>) -> f64 {
        probabilities.map(|probability| probability * self.information(probability)).sum()
    }

    pub fn information(self, probability: f64) -> f64 {
        0.0 - (probability + self.0).log2()
    }
}
