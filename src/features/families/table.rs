//! What a family of features is made of.

use crate::features::subject::Subject;
use crate::features::{Aggregation, Convention};

/// The fields of an [`Entry`] in their order, and the formula on the summary that a family computes.
pub type Feature<Summary> =
    (&'static str, &'static str, &'static str, &'static str, fn(&Summary) -> f64);

/// The names of a feature. One that a convention lacks is empty.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// IBSI's tag, without the family and the aggregation.
    pub tag: &'static str,
    /// IBSI's permanent identifier.
    pub code: &'static str,
    pub pyradiomics: &'static str,
    pub title: &'static str,
}

/// Computes the values of each part in turn.
pub type Kernel = fn(&Subject, &[Part]) -> Vec<f64>;

/// The features of a family that are wanted at one aggregation.
pub struct Part {
    pub aggregation: Aggregation,
    /// Their places in the family's table.
    pub rows: Vec<usize>,
}

impl Part {
    pub fn evaluate<Summary>(&self, features: &[Feature<Summary>], summary: &Summary) -> Vec<f64> {
        self.rows.iter().map(|&row| features[row].4(summary)).collect()
    }
}

/// What a family reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    /// The morphological mask.
    Outline,
    /// That, and any values of the original image in the intensity mask.
    OutlineAndValues,
    /// The original image in the whole region, whatever the re-segmentation.
    Whole,
    Values,
    Levels,
    /// Levels, along each direction by itself.
    Directions,
    /// Levels, with all their neighbours at once.
    Neighbours,
}

pub struct Declaration {
    pub name: &'static str,
    pub title: &'static str,
    /// `None` for a family that both have.
    pub convention: Option<Convention>,
    pub reads: Reads,
    pub entries: fn() -> Vec<Entry>,
    pub kernel: Kernel,
}

pub fn entries<Summary>(features: &[Feature<Summary>]) -> Vec<Entry> {
    features
        .iter()
        .map(|&(tag, code, pyradiomics, title, _)| Entry { tag, code, pyradiomics, title })
        .collect()
}

/// A quotient that is defined as `limit` where the divisor is 0.
pub fn ratio_or(limit: f64, dividend: f64, divisor: f64) -> f64 {
    if divisor == 0.0 { limit } else { dividend / divisor }
}

/// Declares `Family` from modules that each have their `FEATURES` and a kernel called `compute`.
/// `mod` declares the module too, and `use` shares that of an earlier family.
macro_rules! families {
    ($($family:ident $name:literal $title:literal: $convention:expr, $reads:ident, $(mod $new:ident)? $(use $known:ident)?;)*) => {
        $($(mod $new;)?)*

        /// A class of features.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum Family {
            $(#[doc = $title] #[serde(rename = $name)] $family,)*
        }

        impl Family {
            /// In the order of the columns.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$family),*];

            pub(super) fn declaration(self) -> Declaration {
                match self {
                    $(Self::$family => Declaration {
                        name: $name,
                        title: $title,
                        convention: $convention,
                        reads: Reads::$reads,
                        entries: || table::entries($($new)?$($known)?::FEATURES),
                        kernel: $($new)?$($known)?::compute,
                    },)*
                }
            }
        }
    };
}
pub(super) use families;
