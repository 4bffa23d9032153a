//! The fields that matter, from either version of the header.

use std::array;

use nifti::{Endianness, NiftiHeader};

use super::{HEADER_LENGTH, Result};
use crate::formats::Fault;
use crate::formats::recognise::has_magic;
use crate::formats::samples::Sample;

/// That of NIfTI-2, with the four bytes that announce extensions.
pub const LONGER_HEADER: usize = 544;

pub struct Fields {
    pub big_endian: bool,
    /// The length of a header that the voxels follow in the same file.
    pub own_length: Option<usize>,
    pub offset: f64,
    pub dim: [i64; 8],
    pub datatype: i16,
    pub pixdim: [f64; 4],
    pub slope: f64,
    pub intercept: f64,
    pub units: u8,
    /// The rotation's three numbers, and the origin.
    pub qform: Option<[[f64; 3]; 2]>,
    pub sform: Option<[[f64; 4]; 3]>,
}

impl Fields {
    pub fn parse(head: &[u8]) -> Result<Self> {
        if has_magic(head, 4, b"n+2\0") || has_magic(head, 4, b"ni2\0") {
            return Ok(Self::second_version(head.first_chunk().ok_or_else(Fault::cut_short)?));
        }
        // Extensions are not announced, so that the library does not look for them.
        let bare = [head.get(..348).ok_or_else(Fault::cut_short)?, &[0; 4]].concat();
        let header = NiftiHeader::from_reader(bare.as_slice()).map_err(Fault::damaged)?;
        let qform = [
            [header.quatern_b, header.quatern_c, header.quatern_d],
            [header.quatern_x, header.quatern_y, header.quatern_z],
        ];
        let sform = [header.srow_x, header.srow_y, header.srow_z];
        Ok(Self {
            big_endian: header.endianness == Endianness::Big,
            own_length: (header.magic[1] == b'+').then_some(HEADER_LENGTH),
            offset: header.vox_offset.into(),
            dim: header.dim.map(i64::from),
            datatype: header.datatype,
            pixdim: array::from_fn(|axis| header.pixdim[axis].into()),
            slope: header.scl_slope.into(),
            intercept: header.scl_inter.into(),
            units: header.xyzt_units,
            qform: (header.qform_code > 0).then(|| qform.map(|row| row.map(f64::from))),
            sform: (header.sform_code > 0).then(|| sform.map(|row| row.map(f64::from))),
        })
    }

    fn second_version(head: &[u8; 540]) -> Self {
        fn field<T: Sample>(head: &[u8], at: usize) -> T {
            let value: T = bytemuck::pod_read_unaligned(&head[at..at + size_of::<T>()]);
            if head.starts_with(&540_i32.to_ne_bytes()) { value } else { value.byte_swapped() }
        }
        fn list<T: Sample, const N: usize>(head: &[u8], at: usize) -> [T; N] {
            array::from_fn(|index| field(head, at + index * size_of::<T>()))
        }
        Self {
            big_endian: head[0] == 0,
            own_length: (head[5] == b'+').then_some(LONGER_HEADER),
            offset: field::<i64>(head, 168) as f64,
            dim: list(head, 16),
            datatype: field(head, 12),
            pixdim: list(head, 104),
            slope: field(head, 176),
            intercept: field(head, 184),
            units: field::<i32>(head, 500) as u8,
            qform: (field::<i32>(head, 344) > 0).then(|| [352, 376].map(|at| list(head, at))),
            sform: (field::<i32>(head, 348) > 0).then(|| [400, 432, 464].map(|at| list(head, at))),
        }
    }
}
