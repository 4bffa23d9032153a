//! Label maps that users bring.

use super::{Grid, Region, Scan, Span};
use crate::with_volume;

/// The most non-zero values that a mask may hold. More are taken for an image.
const MOST_LABELS: usize = 255;

/// The region of each non-zero value of a label map.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    grid: Grid,
    /// In ascending order of value.
    regions: Vec<(f64, Region)>,
}

#[derive(Debug, thiserror::Error)]
pub enum MaskError {
    #[error(
        "the mask holds an image or probabilities, not labels (its values include {}); check that \
         scan and mask are not swapped, or threshold the mask",
        list(.0)
    )]
    NotLabels(Vec<f64>),
    #[error("the mask has several labels ({}); say which one to use", list(.0))]
    Several(Vec<f64>),
    #[error("the mask has no label {label}; its values are {}", list(found))]
    Absent { label: f64, found: Vec<f64> },
}

impl Mask {
    pub fn of(scan: &Scan) -> Result<Self, MaskError> {
        let [width, height, _] = scan.grid().size;
        let mut builder = MaskBuilder::new(*scan.grid());
        with_volume!(scan, volume => {
            let mut slices = volume.values().chunks(width * height);
            slices.try_for_each(|slice| builder.push_slice(slice, Into::into))?
        });
        Ok(builder.finish())
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The distinct non-zero values, ascending.
    pub fn values(&self) -> Vec<f64> {
        self.regions.iter().map(|(value, _)| *value).collect()
    }

    /// The voxels of `label`. Without a label, those of the only non-zero value, or none at all.
    pub fn region(&self, label: Option<f64>) -> Result<Region, MaskError> {
        match (label, self.regions.as_slice()) {
            (None, []) => Ok(Region::empty(self.grid)),
            (None, [(_, only)]) => Ok(only.clone()),
            (None, _) => Err(MaskError::Several(self.values())),
            (Some(label), regions) => {
                let is_label = |value: f64| same_label(value, label);
                let found = regions.iter().find(|(value, _)| is_label(*value));
                let absent = || MaskError::Absent { label, found: self.values() };
                found.map(|(_, region)| region.clone()).ok_or_else(absent)
            }
        }
    }
}

/// Collects a mask slice by slice, so that a reader never holds the whole label map.
pub struct MaskBuilder {
    grid: Grid,
    next_slice: u32,
    spans: Vec<(f64, Vec<Span>)>,
}

impl MaskBuilder {
    pub fn new(grid: Grid) -> Self {
        Self { grid, next_slice: 0, spans: Vec::new() }
    }

    /// Adds the next slice. `value` gives the meaning of a stored sample, once for each run of them.
    pub fn push_slice<T: Copy + PartialEq>(
        &mut self,
        slice: &[T],
        value: impl Fn(T) -> f64,
    ) -> Result<(), MaskError> {
        let z = self.next_slice;
        self.next_slice += 1;
        for (y, row) in (0..).zip(slice.chunks(self.grid.size[0])) {
            let mut start = 0;
            while start < row.len() {
                let end = start + run_length(&row[start..]);
                let label = whole_if_nearly(value(row[start]));
                if label != 0.0 {
                    self.spans_of(label)?.push(Span { z, y, start: start as u32, end: end as u32 });
                }
                start = end;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Mask {
        let region = |(value, spans)| (value, Region::from_spans(self.grid, spans));
        Mask { grid: self.grid, regions: self.spans.into_iter().map(region).collect() }
    }

    fn spans_of(&mut self, label: f64) -> Result<&mut Vec<Span>, MaskError> {
        let found = self.spans.binary_search_by(|(value, _)| value.total_cmp(&label));
        let (Ok(at) | Err(at)) = found;
        if found.is_err() {
            self.spans.insert(at, (label, Vec::new()));
            let values: Vec<f64> = self.spans.iter().map(|(value, _)| *value).collect();
            let graded = values.len() > 1 && values.iter().any(|value| value.fract() != 0.0);
            if graded || values.len() > MOST_LABELS || !label.is_finite() {
                return Err(MaskError::NotLabels(values));
            }
        }
        Ok(&mut self.spans[at].1)
    }
}

/// The length of the run that `samples` starts with, at least 1.
fn run_length<T: Copy + PartialEq>(samples: &[T]) -> usize {
    const BLOCK: usize = 32;
    let (first, rest) = (samples[0], &samples[1..]);
    // Without an early exit inside it, a block is compared with vector instructions.
    let uniform = |block: &&[T; BLOCK]| block.iter().fold(true, |all, &x| all & (x == first));
    let skipped = rest.as_chunks().0.iter().take_while(uniform).count() * BLOCK;
    1 + skipped + rest[skipped..].iter().take_while(|&&sample| sample == first).count()
}

/// Writers that rescale labels into an integer type turn 1 into 1.00000006.
fn whole_if_nearly(value: f64) -> f64 {
    let whole = (value + 0.5_f64.copysign(value)) as i64 as f64;
    if (value - whole).abs() <= 1e-6 * whole.abs().clamp(1.0, 1e3) { whole } else { value }
}

/// A fraction that was typed matches one that was stored in single precision.
fn same_label(value: f64, typed: f64) -> bool {
    value == typed || (value.fract() != 0.0 && value as f32 == typed as f32)
}

fn list(values: &[f64]) -> String {
    const SHOWN: usize = 12;
    let show = |&value: &f64| match value.fract() {
        0.0 => value.to_string(),
        _ => (value as f32).to_string(),
    };
    let first = values.iter().take(SHOWN).map(show).collect::<Vec<_>>().join(", ");
    match values {
        [] => "all 0".to_owned(),
        [.., last] if values.len() > SHOWN => format!("{first}, ... {}", show(last)),
        _ => first,
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::image::Volume;

    fn row(values: &[f64]) -> Result<Mask, MaskError> {
        let grid = Grid::axial([values.len(), 1, 1], [1.0; 3]);
        Mask::of(&Scan::F64(Volume::new(grid, values.to_vec())))
    }

    #[test]
    fn each_label_gives_its_own_voxels() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let grid = Grid::axial([150, 7, 5], [1.0; 3]);
        let run = || vec![rng.random_range(0..4_i16); rng.random_range(1..120)];
        let values = std::iter::repeat_with(run).flatten().take(grid.voxel_count());
        let volume = Volume::new(grid, values.collect());
        let mask = Mask::of(&Scan::I16(volume.clone())).unwrap();
        assert_eq!(mask.values(), [1.0, 2.0, 3.0]);
        for label in 1..4 {
            let expected = Region::of(&volume, |value| value == label);
            assert_eq!(mask.region(Some(label.into())).unwrap(), expected);
        }
    }

    #[test]
    fn a_single_value_needs_no_label() {
        let count = |values: &[f64]| row(values).unwrap().region(None).unwrap().voxel_count();
        for value in [255.0, 2.0, 0.00392] {
            assert_eq!(count(&[0.0, value, value]), 2);
        }
        assert_eq!(count(&[1.0, 1.0, 1.0]), 3);
        assert_eq!(count(&[0.0, 0.0]), 0);
    }

    #[test]
    fn rescaled_labels_are_whole() {
        assert_eq!(row(&[2e-9, 1.00000006, 1.9999999]).unwrap().values(), [1.0, 2.0]);
    }

    #[test]
    fn refusals_list_the_values() {
        let mask = row(&[0.0, 4.0, 2.0]).unwrap();
        assert!(mask.region(None).unwrap_err().to_string().contains("(2, 4)"));
        assert!(mask.region(Some(1.0)).unwrap_err().to_string().ends_with("are 2, 4"));
        assert!(row(&[1.0, 0.25]).unwrap_err().to_string().contains("0.25, 1"));
        assert!(row(&[0.0, f64::NAN]).unwrap_err().to_string().contains("NaN"));
        let image: Vec<f64> = (-1000..0).map(f64::from).collect();
        assert!(row(&image).unwrap_err().to_string().contains("-1000, -999"));
    }
}
