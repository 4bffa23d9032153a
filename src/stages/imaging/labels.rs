//! What the regions of a mask are called, and which values they have in its file.

use std::cmp::Ordering;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::regions::{ALL, Made};
use crate::formats::{self, Header, MaskFile, Wanted, encode_nifti};
use crate::image::{Region, Volume};
use crate::stages::check_name;
use crate::yaml::{Fault, Located};

#[derive(Clone)]
pub struct Labels {
    /// Empty for a single region, which goes by its stage's name.
    pub(in crate::stages) names: Vec<String>,
    /// In a label map. A single region may have whichever value its mask has.
    pub(in crate::stages) values: Vec<Option<f64>>,
    /// In the files that users bring.
    pub(in crate::stages) wanted: Vec<Wanted>,
}

/// What to make of a mask that does not have exactly the expected values.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::stages) enum Expect {
    /// Each must be there, and others are ignored.
    Each,
    /// One that is absent gives an empty region, and others are ignored.
    Any,
    /// One that is absent gives an empty region, and others are refused.
    NoOther,
}

impl Labels {
    /// Regions that are not all asked for by value are numbered from 1 in a label map.
    fn new(names: Vec<String>, wanted: Vec<Wanted>) -> Self {
        let values = match wanted.iter().all(is_plain) {
            true => wanted.iter().map(Wanted::value).collect(),
            false => (1..=wanted.len()).map(|value| Some(value as f64)).collect(),
        };
        Self { names, values, wanted }
    }

    pub(in crate::stages) fn single(wanted: Option<Wanted>) -> Self {
        Self::new(Vec::new(), vec![wanted.unwrap_or_default()])
    }

    pub(in crate::stages) fn numbered(names: Vec<String>) -> Self {
        match names.len() {
            0 => Self::single(None),
            count => {
                Self::new(names, (1..=count).map(|value| Wanted::Value(value as f64)).collect())
            }
        }
    }

    pub(in crate::stages) fn named(
        labels: &Located<IndexMap<String, Wanted>>,
    ) -> Result<Self, Fault> {
        if labels.is_empty() || labels.contains_key(ALL) {
            return Err(labels.fault(format!("name at least one label, and none `{ALL}`")));
        }
        labels.keys().try_for_each(|name| check_name(name, labels.place))?;
        // The order of keys in YAML means nothing.
        let mut labels = labels.value.clone();
        labels.sort_by(|a, first, b, second| {
            first.partial_cmp(second).unwrap_or(Ordering::Equal).then(a.cmp(b))
        });
        let (names, wanted) = labels.into_iter().unzip();
        Ok(Self::new(names, wanted))
    }

    /// Each region of a mask, by its own name or value.
    pub(in crate::stages) fn of(mask: &MaskFile) -> Self {
        let (names, wanted): (_, Vec<_>) = mask.regions().into_iter().unzip();
        if wanted.is_empty() { Self::single(None) } else { Self::new(names, wanted) }
    }

    /// Whether no region is asked for by its name or layer.
    pub(in crate::stages) fn are_values(&self) -> bool {
        self.wanted.iter().all(is_plain)
    }

    pub(in crate::stages) fn are_lungs(&self) -> bool {
        crate::anatomy::quality::are_lungs(&self.names)
    }

    /// Whether a mask file can give these regions on a scan, as far as their headers tell.
    pub fn check(&self, mask: &Path, scan: &Header) -> Result<(), formats::Error> {
        formats::check_mask(mask, scan, &self.wanted)
    }

    /// The regions of a mask, on the scan's grid.
    pub(in crate::stages) fn read(
        &self,
        mask: &MaskFile,
        scan: &Header,
        expect: Expect,
    ) -> Result<Made, String> {
        // A correction is a label map as `encode` wrote it, unless it can answer to names.
        let is_encoded = expect == Expect::NoOther && (self.are_values() || !mask.has_names());
        let encoded = Vec::from_iter(self.values.iter().map(|&value| Wanted::from(value)));
        let is_other = |found: &Wanted| encoded != [Wanted::Only] && !encoded.contains(found);
        if is_encoded && let Some((other, _)) = mask.regions().iter().find(|(_, it)| is_other(it)) {
            return Err(format!("the value {other} is no label of this stage: {}", self.legend()));
        }
        let (mut regions, mut notes) = (Vec::new(), Vec::new());
        for wanted in if is_encoded { &encoded } else { &self.wanted } {
            regions.push(match mask.region(wanted, scan, &mut notes) {
                Err(cause) if cause.is_absent() && (is_encoded || expect == Expect::Any) => {
                    Region::union(scan.grid, [])
                }
                region => region.map_err(|cause| cause.to_string())?,
            });
        }
        let notes = IndexSet::<String>::from_iter(notes).into_iter().collect();
        Ok(Made { notes, ..regions.into() })
    }

    /// The NIfTI file from which [`read`](Self::read) gives these regions back.
    pub fn encode(&self, regions: &[Region], gzip: bool) -> Result<Vec<u8>, String> {
        let grid = *regions[0].grid();
        let voxels: usize = regions.iter().map(Region::voxel_count).sum();
        if Region::union(grid, regions).voxel_count() != voxels {
            return Err("the regions overlap, so one mask cannot hold them".into());
        }
        fn painted<T: Copy + Default>(
            regions: &[Region],
            values: impl Iterator<Item = T>,
        ) -> Volume<T> {
            let grid = *regions[0].grid();
            let mut voxels = vec![T::default(); grid.voxel_count()];
            for (region, value) in regions.iter().zip(values) {
                region.spans().iter().for_each(|span| voxels[span.offsets(&grid)].fill(value));
            }
            Volume::new(grid, voxels)
        }
        let values = self.values.iter().map(|value| value.unwrap_or(1.0));
        Ok(match values.clone().all(|value| f64::from(value as u8) == value) {
            true => encode_nifti(&painted(regions, values.map(|value| value as u8)), gzip),
            false => encode_nifti(&painted(regions, values.map(|value| value as f32)), gzip),
        })
    }

    /// Such as "1 = right, 2 = left".
    pub fn legend(&self) -> String {
        let name = |at: usize| self.names.get(at).map_or("the region", String::as_str);
        let entry = |(at, value): (usize, &Option<f64>)| match value.unwrap_or(1.0).to_string() {
            value if value == name(at) => value,
            value => format!("{value} = {}", name(at)),
        };
        Vec::from_iter(self.values.iter().enumerate().map(entry)).join(", ")
    }
}

fn is_plain(wanted: &Wanted) -> bool {
    matches!(wanted, Wanted::Only | Wanted::Value(_))
}
