//! Which way the voxel axes point, and turning volumes by flips and permutations alone.

use std::{array, fmt, str::FromStr};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Grid, Region, Scan, Span, Volume};

/// Three letters for the directions that the voxel axes point toward: the patient's left or right,
/// posterior or anterior, superior or inferior. An ordinary axial DICOM series is `LPS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("pattern" = "^[LRPASI]{3}$"))]
pub struct Orientation {
    /// The patient axis along each voxel axis.
    along: [usize; 3],
    reversed: [bool; 3],
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not an orientation: give one letter each of `L` or `R`, `P` or `A`, and `S` or `I`, \
     such as `LPS`"
)]
pub struct OrientationError(String);

const LETTERS: [[char; 2]; 3] = [['L', 'R'], ['P', 'A'], ['S', 'I']];
const PERMUTATIONS: [[usize; 3]; 6] =
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

impl Orientation {
    pub const LPS: Self = Self { along: [0, 1, 2], reversed: [false; 3] };

    /// The voxel axis that runs along a patient axis of LPS, and whether it runs against it.
    pub fn voxel_axis(self, patient_axis: usize) -> (usize, bool) {
        let axis = (0..3).find(|&axis| self.along[axis] == patient_axis);
        let axis = axis.expect("there are three patient axes");
        (axis, self.reversed[axis])
    }

    /// All 48 orientations.
    pub fn all() -> impl Iterator<Item = Self> {
        PERMUTATIONS.into_iter().flat_map(|along| {
            (0..8).map(move |bits| Self { along, reversed: [1, 2, 4].map(|bit| bits & bit != 0) })
        })
    }
}

impl fmt::Display for Orientation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |axis: usize| LETTERS[self.along[axis]][usize::from(self.reversed[axis])];
        f.pad(&(0..3).map(letter).collect::<String>())
    }
}

impl FromStr for Orientation {
    type Err = OrientationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = Self::all().find(|known| known.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| OrientationError(text.to_owned()))
    }
}

impl TryFrom<String> for Orientation {
    type Error = OrientationError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Orientation> for String {
    fn from(orientation: Orientation) -> Self {
        orientation.to_string()
    }
}

/// For each new voxel axis, the old one that it runs along and whether it runs against it.
struct Turn {
    source: [usize; 3],
    flipped: [bool; 3],
}

impl Turn {
    fn of(grid: &Grid, to: Orientation) -> Self {
        let from = grid.orientation();
        let mut voxel_axis = [0; 3];
        for axis in 0..3 {
            voxel_axis[from.along[axis]] = axis;
        }
        let source = to.along.map(|patient_axis| voxel_axis[patient_axis]);
        let flipped = array::from_fn(|axis| from.reversed[source[axis]] != to.reversed[axis]);
        Self { source, flipped }
    }

    /// The old index of a new voxel.
    fn old_index(&self, old: &Grid, index: [usize; 3]) -> [usize; 3] {
        let mut found = [0; 3];
        for (axis, &source) in self.source.iter().enumerate() {
            let mirrored = old.size[source] - 1 - index[axis];
            found[source] = if self.flipped[axis] { mirrored } else { index[axis] };
        }
        found
    }
}

impl Grid {
    /// The patient axes nearest to the voxel axes.
    pub fn orientation(&self) -> Orientation {
        let fit = |along: &[usize; 3]| (0..3).map(|a| self.axes[a][along[a]].abs()).sum::<f64>();
        let better = |best, next| if fit(&next) > fit(&best) { next } else { best };
        let along = PERMUTATIONS.into_iter().fold(PERMUTATIONS[0], better);
        Orientation { along, reversed: array::from_fn(|axis| self.axes[axis][along[axis]] < 0.0) }
    }

    /// The same points in the patient, numbered in another order.
    pub fn reoriented(&self, to: Orientation) -> Self {
        let turn = Turn::of(self, to);
        let direction = |axis: usize| {
            // `0.0 - x` keeps zeros positive, so that equal grids have equal bytes.
            self.axes[turn.source[axis]].map(|x| if turn.flipped[axis] { 0.0 - x } else { x })
        };
        Self {
            size: turn.source.map(|axis| self.size[axis]),
            spacing: turn.source.map(|axis| self.spacing[axis]),
            origin: self.position(turn.old_index(self, [0; 3]).map(|index| index as f64)),
            axes: array::from_fn(direction),
        }
    }
}

impl<T: Copy + Default + Send + Sync> Volume<T> {
    /// The same values at the same points in the patient, stored in another order.
    pub fn reoriented(&self, to: Orientation) -> Self {
        let old = self.grid();
        let (turn, grid) = (Turn::of(old, to), old.reoriented(to));
        let [width, height, _] = grid.size;
        let stride = [1, old.size[0], old.size[0] * old.size[1]][turn.source[0]];
        let mut values = vec![T::default(); grid.voxel_count()];
        values.par_chunks_mut(width * height).enumerate().for_each(|(z, slice)| {
            for (y, row) in slice.chunks_mut(width).enumerate() {
                let lowest = if turn.flipped[0] { width - 1 } else { 0 };
                let source = &self.values()[old.offset(turn.old_index(old, [lowest, y, z]))..];
                if stride == 1 {
                    row.copy_from_slice(&source[..width]);
                } else {
                    row.iter_mut().zip(source.iter().step_by(stride)).for_each(|(a, b)| *a = *b);
                }
                if turn.flipped[0] {
                    row.reverse();
                }
            }
        });
        Self::new(grid, values)
    }
}

impl Scan {
    /// See [`Volume::reoriented`].
    pub fn reoriented(&self, to: Orientation) -> Self {
        match self {
            Self::I16(volume) => Self::I16(volume.reoriented(to)),
            Self::F32(volume) => Self::F32(volume.reoriented(to)),
            Self::F64(volume) => Self::F64(volume.reoriented(to)),
        }
    }
}

impl Region {
    /// The same voxels on the reoriented grid.
    pub fn reoriented(&self, to: Orientation) -> Self {
        let turn = Turn::of(self.grid(), to);
        if turn.source[0] != 0 {
            let turned = Volume::labelling(*self.grid(), [self]).reoriented(to);
            return Self::of(&turned, |label| label != 0);
        }
        let grid = self.grid().reoriented(to);
        let place = |axis: usize, index: u32| {
            if turn.flipped[axis] { grid.size[axis] as u32 - 1 - index } else { index }
        };
        let spans = self.spans().iter().map(|span| {
            let [y, z] = [1, 2].map(|axis| place(axis, [span.y, span.z][turn.source[axis] - 1]));
            let (first, last) = (place(0, span.start), place(0, span.end - 1));
            Span { z, y, start: first.min(last), end: first.max(last) + 1 }
        });
        Self::from_spans(grid, spans.collect())
    }

    /// From a reoriented copy of `grid`, back onto `grid` itself. Turning there and back would round
    /// its origin.
    pub fn turned_back(&self, grid: &Grid) -> Self {
        self.reoriented(grid.orientation()).with_grid(*grid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered() -> Volume<i16> {
        let grid = Grid { origin: [3.0, -7.0, 20.0], ..Grid::axial([4, 3, 5], [0.5, 0.75, 2.0]) };
        Volume::new(grid, (0..60).collect())
    }

    #[test]
    fn every_value_keeps_its_place_in_the_patient() {
        let volume = numbered();
        for to in Orientation::all() {
            let turned = volume.reoriented(to);
            assert_eq!(turned.grid().orientation(), to);
            let place = |grid: &Grid, at: usize| {
                let [width, height, _] = grid.size;
                grid.position(
                    [at % width, at / width % height, at / width / height].map(|i| i as f64),
                )
            };
            for (at, &value) in turned.values().iter().enumerate() {
                assert_eq!(place(turned.grid(), at), place(volume.grid(), value as usize), "{to}");
            }
            assert_eq!(turned.reoriented(Orientation::LPS), volume);
        }
    }

    #[test]
    fn regions_turn_like_volumes() {
        let inside = |value: i16| value % 7 < 3;
        for from in Orientation::all() {
            let volume = numbered().reoriented(from);
            for to in Orientation::all() {
                let expected = Region::of(&volume.reoriented(to), inside);
                assert_eq!(Region::of(&volume, inside).reoriented(to), expected);
            }
        }
    }

    #[test]
    fn letters_name_where_each_axis_points() {
        let axes = [[0.0, -0.96, 0.28], [0.0, -0.28, -0.96], [1.0, 0.0, 0.0]];
        let orientation = Grid { axes, ..*numbered().grid() }.orientation();
        assert_eq!(serde_json::to_string(&orientation).unwrap(), r#""AIL""#);
        assert_eq!(serde_json::from_str::<Orientation>(r#""AIL""#).unwrap(), orientation);
        assert!("LRS".parse::<Orientation>().is_err());
    }
}
