//! One way to cut regions, as `sectorize` and `pleura segment` both offer it.

use serde::Serialize;

use crate::anatomy::cuts::{self, Axis, Equal, Plane, TooDeep};
use crate::image::{Region, Scan};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    Parts {
        axis: Axis,
        equal: Equal,
        parts: usize,
    },
    Peel(f64),
    Hu(Vec<f64>),
    LargestSlice(Plane),
    /// One piece for each of the other regions.
    Within,
    Without,
    Plus,
}

impl Cut {
    pub fn by_hu(thresholds: &[f64]) -> Result<Self, &'static str> {
        let valid = (1..100).contains(&thresholds.len())
            && thresholds.iter().all(|threshold| threshold.is_finite())
            && thresholds.is_sorted_by(|low, high| low < high);
        valid.then(|| Self::Hu(thresholds.to_vec())).ok_or("give 1 to 99 thresholds, rising")
    }

    pub fn needs_scan(&self) -> bool {
        matches!(self, Self::Hu(_))
    }

    /// The names of the pieces of one region, given those of the other regions.
    pub fn pieces(&self, others: Vec<String>) -> Vec<String> {
        let numbered = |count: usize| (1..=count).map(|part| part.to_string()).collect();
        match self {
            Self::Parts { parts, .. } => numbered(*parts),
            Self::Hu(thresholds) => numbered(thresholds.len() + 1),
            Self::Peel(_) => vec!["peel".into(), "core".into()],
            Self::Within => others,
            Self::LargestSlice(_) | Self::Without | Self::Plus => vec![String::new()],
        }
    }

    /// The pieces of the first of `wholes`, then those of the second, and so on.
    pub fn apply(
        &self,
        wholes: &[Region],
        others: &[Region],
        scan: Option<&Scan>,
    ) -> Result<Vec<Region>, TooDeep> {
        let mut pieces = Vec::new();
        for whole in wholes {
            let grid = *whole.grid();
            pieces.extend(match self {
                Self::Parts { axis, equal, parts } => cuts::sectors(whole, *axis, *equal, *parts),
                Self::Peel(depth) => cuts::peel_and_core(whole, *depth)?.into(),
                Self::Hu(limits) => cuts::bands(whole, scan.expect("it needs the scan"), limits),
                Self::LargestSlice(plane) => vec![cuts::largest_slice(whole, *plane)],
                Self::Within => others.iter().map(|other| whole.intersection(other)).collect(),
                Self::Without => vec![whole.without(&Region::union(grid, others))],
                Self::Plus => vec![Region::union(grid, others.iter().chain([whole]))],
            });
        }
        Ok(pieces)
    }
}

/// Each region is named after its whole and its piece, where there are several of those.
pub fn combined_names(wholes: &[String], pieces: &[String]) -> Vec<String> {
    match (wholes.len(), pieces.len()) {
        (0 | 1, 0 | 1) => Vec::new(),
        (0 | 1, _) => pieces.to_vec(),
        (_, 0 | 1) => wholes.to_vec(),
        _ => {
            let of = |whole| pieces.iter().map(move |piece| format!("{whole}-{piece}"));
            wholes.iter().flat_map(of).collect()
        }
    }
}
