//! Each feature's names and formula. A family of either convention is a view of one of these tables.

#[cfg(test)]
mod reference;
mod table;

pub use table::{Entry, Part, Reads};

use super::Convention;
use table::{Declaration, families};

const IBSI: Option<Convention> = Some(Convention::Ibsi);
const PYRADIOMICS: Option<Convention> = Some(Convention::Pyradiomics);

families! {
    Shape "shape" "Shape": PYRADIOMICS, Outline, mod shape;
    Shape2D "shape2D" "Shape of one slice": PYRADIOMICS, Outline, mod flat_shape;
    Firstorder "firstorder" "First order": PYRADIOMICS, Levels, mod statistics;
    Glcm "glcm" "Co-occurrence matrix": PYRADIOMICS, Directions, mod cooccurrence;
    Gldm "gldm" "Dependence matrix": PYRADIOMICS, Neighbours, mod dependences;
    Glrlm "glrlm" "Run length matrix": PYRADIOMICS, Directions, mod runs;
    Glszm "glszm" "Size zone matrix": PYRADIOMICS, Neighbours, mod size_zones;
    Ngtdm "ngtdm" "Grey tone difference matrix": PYRADIOMICS, Neighbours, mod differences;
    Morph "morph" "Morphology": IBSI, OutlineAndValues, use shape;
    Loc "loc" "Local intensity": IBSI, Values, mod peaks;
    Stat "stat" "Statistics": IBSI, Values, use statistics;
    Ih "ih" "Intensity histogram": IBSI, Levels, mod histogram;
    Ivh "ivh" "Intensity-volume histogram": IBSI, Values, mod volume_histogram;
    Cm "cm" "Co-occurrence matrix": IBSI, Directions, use cooccurrence;
    Rlm "rlm" "Run length matrix": IBSI, Directions, use runs;
    Szm "szm" "Size zone matrix": IBSI, Neighbours, use size_zones;
    Dzm "dzm" "Distance zone matrix": IBSI, Neighbours, mod distance_zones;
    Ngt "ngt" "Grey tone difference matrix": IBSI, Neighbours, use differences;
    Ngl "ngl" "Dependence matrix": IBSI, Neighbours, use dependences;
    Fractal "fractal" "Fractal dimension": None, Values, mod fractal;
    Lung "lung" "Lung density": None, Whole, mod lung;
}

/// The names of the features that are a true 0 for an empty region.
const SIZES: [&str; 5] = ["volume", "vol_approx", "mass", "MeshSurface", "PixelSurface"];

impl Family {
    /// The families that are measured unless others are named.
    pub fn defaults(convention: Convention) -> Vec<Self> {
        let own = |family: &Self| family.declaration().convention == Some(convention);
        Self::ALL.into_iter().filter(|family| own(family) && *family != Self::Shape2D).collect()
    }

    pub fn name(self) -> &'static str {
        self.declaration().name
    }

    pub fn title(self) -> &'static str {
        self.declaration().title
    }

    pub fn belongs_to(self, convention: Convention) -> bool {
        self.declaration().convention.is_none_or(|own| own == convention)
    }

    /// Whether it is measured once, along with the original image, rather than in every image.
    pub fn is_measured_once(self) -> bool {
        matches!(self.declaration().reads, Reads::Outline | Reads::OutlineAndValues | Reads::Whole)
    }

    /// In the order of the columns, without the family and the aggregation.
    pub fn feature_names(self) -> Vec<&'static str> {
        self.rows().into_iter().map(|(_, name)| name).collect()
    }

    /// The family's table, which a family of the other convention may share.
    pub fn entries(self) -> Vec<Entry> {
        (self.declaration().entries)()
    }

    /// The place in the table and the name of each feature, in the order of the columns.
    pub(super) fn rows(self) -> Vec<(usize, &'static str)> {
        let pyradiomics = self.declaration().convention == PYRADIOMICS;
        let names = self
            .entries()
            .into_iter()
            .map(|entry| if pyradiomics { entry.pyradiomics } else { entry.tag });
        let mut rows: Vec<_> = names.enumerate().filter(|(_, name)| !name.is_empty()).collect();
        if pyradiomics {
            // It sorts its methods, which are called `get<name>FeatureValue`.
            let method = |name: &'static str| name.bytes().chain("FeatureValue".bytes());
            rows.sort_by(|a, b| method(a.1).cmp(method(b.1)));
        }
        rows
    }

    pub(super) fn of_empty_region(self, parts: &[Part]) -> Vec<f64> {
        let entries = self.entries();
        let is_size =
            |entry: Entry| SIZES.contains(&entry.tag) || SIZES.contains(&entry.pyradiomics);
        let rows = parts.iter().flat_map(|part| &part.rows);
        rows.map(|&row| if is_size(entries[row]) { 0.0 } else { f64::NAN }).collect()
    }
}
