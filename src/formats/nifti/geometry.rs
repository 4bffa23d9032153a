//! Where a NIfTI header puts the voxels.

use std::array;

use super::fields::Fields;
use super::{Fault, Result};
use crate::formats::geometry;
use crate::image::Grid;
use crate::image::vector::{determinant, dot, unit};

// In the lowest three bits of `xyzt_units`.
const METRES: u8 = 1;
const MICROMETRES: u8 = 3;

/// Turns NIfTI's right-anterior-superior coordinates into the patient's, and back.
pub fn switch_ras_lps([x, y, z]: [f64; 3]) -> [f64; 3] {
    [0.0 - x, 0.0 - y, z + 0.0]
}

/// The sform if there is one, and otherwise the qform.
pub fn grid(fields: &Fields, size: [usize; 3]) -> Result<Grid> {
    let qform = fields.qform.map(|form| qform(form, fields.pixdim, size));
    let sform = fields.sform.map(|form| sform(form, fields.pixdim, size)).transpose()?;
    if let (Some(qform), Some(sform)) = (qform, sform) {
        let leftward = |grid: Grid| grid.axes.map(|axis| axis[0]);
        let handedness = determinant(qform.axes) * determinant(sform.axes);
        if handedness < 0.0 || dot(leftward(qform), leftward(sform)) < -0.5 {
            return Err(Fault::Mirrored.into());
        }
    }
    let grid = sform.or(qform).ok_or(Fault::NoGeometry)?;
    let millimetres = match fields.units & 7 {
        METRES => 1e3,
        MICROMETRES => 1e-3,
        _ => 1.0,
    };
    geometry::checked(Grid {
        size,
        spacing: grid.spacing.map(|x| x * millimetres),
        origin: switch_ras_lps(grid.origin).map(|x| x * millimetres),
        axes: grid.axes.map(switch_ras_lps),
    })
}

fn sform(rows: [[f64; 4]; 3], pixdim: [f64; 4], size: [usize; 3]) -> Result<Grid> {
    let column = |index: usize| rows.map(|row| row[index]);
    let mut grid = geometry::grid(size, array::from_fn(column), column(3))?;
    // `pixdim` is the size that other readers report, and is free of the rotation's rounding.
    for (sform, pixdim) in grid.spacing.iter_mut().zip(pixdim[1..].iter().map(|x| x.abs())) {
        if (pixdim / *sform - 1.0).abs() < 1e-3 {
            *sform = pixdim;
        } else if pixdim > 0.0 {
            return Err(Fault::TwoSpacings { pixdim: pixdim as f32, sform: *sform as f32 }.into());
        }
    }
    Ok(grid)
}

fn qform([vector, origin]: [[f64; 3]; 2], pixdim: [f64; 4], size: [usize; 3]) -> Grid {
    // What single precision leaves of a half turn's real part is noise.
    let (a, [b, c, d]) = match 1.0 - dot(vector, vector) {
        square if square < 1e-7 => (0.0, unit(vector)),
        square => (square.sqrt(), vector),
    };
    let handedness = if pixdim[0] < 0.0 { -1.0 } else { 1.0 };
    let axes = [
        [a * a + b * b - c * c - d * d, 2.0 * (b * c + a * d), 2.0 * (b * d - a * c)],
        [2.0 * (b * c - a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d + a * b)],
        [2.0 * (b * d + a * c), 2.0 * (c * d - a * b), a * a + d * d - b * b - c * c]
            .map(|x| x * handedness),
    ];
    Grid { size, spacing: array::from_fn(|axis| pixdim[axis + 1].abs()), origin, axes }
}
