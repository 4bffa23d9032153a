//! Changes to a scan's values that leave its voxels in place. Each computes only a `window`, and
//! leaves 0 in untouched memory around it.

use bytemuck::Zeroable;
use rayon::prelude::*;
use serde::Serialize;

use super::{Bounds, Region, Scan, Span, Volume, Voxel};
use crate::with_volume;

pub const AIR: i16 = -1000;
/// No tissue, and no flat patch of noisy air, is this low.
const HIGHEST_PADDING: f64 = -1200.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// Halves go to the even neighbour, which leaves the mean unbiased.
    Nearest,
    TowardZero,
}

impl Rounding {
    /// A value that is whole but for the error of its sum counts as whole.
    #[inline]
    pub(super) fn apply(self, value: f64) -> f64 {
        // Adding 1.5 x 2^52 rounds without a call into the maths library.
        const SHIFT: f64 = 6_755_399_441_055_744.0;
        match self {
            _ if value.abs() > 1e15 => value,
            Self::Nearest => value + SHIFT - SHIFT,
            Self::TowardZero => (value + 1e-8_f64.copysign(value)) as i64 as f64,
        }
    }
}

impl Scan {
    /// The limits are whole numbers.
    pub fn clamped(self, [low, high]: [f64; 2]) -> Self {
        fn clamp<T: Copy + PartialOrd>(volume: &Volume<T>, low: T, high: T) -> Volume<T> {
            let within = |&value: &T| {
                if value < low {
                    low
                } else if value > high {
                    high
                } else {
                    value
                }
            };
            Volume::new(*volume.grid(), volume.values().iter().map(within).collect())
        }
        match &self {
            Self::I16(_) if low <= i16::MIN.into() && high >= i16::MAX.into() => self,
            Self::I16(volume) => Self::I16(clamp(volume, low as i16, high as i16)),
            Self::F32(volume) => Self::F32(clamp(volume, low as f32, high as f32)),
            Self::F64(volume) => Self::F64(clamp(volume, low, high)),
        }
    }

    pub fn rounded(&self, window: Bounds) -> Self {
        self.mapped(window, |value| Rounding::Nearest.apply(value))
    }

    /// In standard deviations from the mean of the whole scan, up to `limit`, times `scale`.
    /// A scan of one value has no such form.
    pub fn normalized(&self, window: Bounds, limit: f64, scale: f64) -> Option<Self> {
        let count = self.grid().voxel_count() as f64;
        let mean = with_volume!(self, volume => sum(volume, |value| value)) / count;
        let squares = with_volume!(self, volume => sum(volume, |value| (value - mean).powi(2)));
        let factor = (squares / (count - 1.0)).sqrt().recip();
        let normal = |value: f64| ((value - mean) * factor).clamp(-limit, limit) * scale;
        factor.is_finite().then(|| self.mapped(window, normal))
    }

    /// `value` everywhere outside `kept`.
    pub fn blanked(&self, window: Bounds, kept: &Region, value: i16) -> Self {
        let blank = Region::filling(*self.grid(), window).without(kept);
        self.overwritten(window, &blank, value)
    }

    /// Air in place of the padding outside the scan circle, if there is any. Padding is a value far
    /// below air that fills a corner of a slice, as far as it runs inward from the ends of the rows.
    pub fn without_padding(&self, window: Bounds) -> Option<Self> {
        let padding = with_volume!(self, volume => padding(volume, window));
        (!padding.is_empty()).then(|| self.overwritten(window, &padding, AIR))
    }

    fn mapped(&self, window: Bounds, map: impl Fn(f64) -> f64 + Sync) -> Self {
        Self::F64(with_volume!(self, volume => {
            let widened = |value| Into::<f64>::into(value);
            copied(volume, window, |value| map(widened(value)))
        }))
    }

    fn overwritten(&self, window: Bounds, part: &Region, value: i16) -> Self {
        match self {
            Self::I16(volume) => Self::I16(overwritten(volume, window, part, value)),
            Self::F32(volume) => Self::F32(overwritten(volume, window, part, value.into())),
            Self::F64(volume) => Self::F64(overwritten(volume, window, part, value.into())),
        }
    }
}

fn overwritten<T: Voxel + Zeroable>(
    volume: &Volume<T>,
    window: Bounds,
    part: &Region,
    value: T,
) -> Volume<T> {
    let mut values = copied(volume, window, |value| value).into_values();
    part.spans().iter().for_each(|span| values[span.offsets(volume.grid())].fill(value));
    Volume::new(*volume.grid(), values)
}

fn copied<T: Voxel, U: Zeroable + Send>(
    volume: &Volume<T>,
    window: Bounds,
    map: impl Fn(T) -> U + Sync,
) -> Volume<U> {
    Volume::from_rows(*volume.grid(), window, |y, z, row| {
        let from = &volume.row(y, z)[window.along(0)];
        row.iter_mut().zip(from).for_each(|(to, &from)| *to = map(from));
    })
}

fn sum<T: Voxel>(volume: &Volume<T>, term: impl Fn(f64) -> f64 + Sync) -> f64 {
    let part = |values: &[T]| values.iter().map(|&value| term(value.into())).sum::<f64>();
    volume.values().par_chunks(1 << 14).map(part).collect::<Vec<_>>().iter().sum()
}

fn padding<T: Voxel>(volume: &Volume<T>, window: Bounds) -> Region {
    let [width, height, _] = volume.grid().size;
    let mut spans = Vec::new();
    for z in window.along(2).filter(|_| width > 1 && height > 1) {
        let corners = [[0, 0], [width - 2, 0], [0, height - 2], [width - 2, height - 2]];
        let padded = corners.into_iter().find_map(|[x, y]| {
            let value = volume.row(y, z)[x];
            let flat = (y..y + 2).all(|y| volume.row(y, z)[x..x + 2] == [value; 2]);
            (flat && value.into() <= HIGHEST_PADDING).then_some(value)
        });
        let Some(value) = padded else { continue };
        for y in window.along(1) {
            let row = volume.row(y, z);
            let left = row.iter().take_while(|&&other| other == value).count();
            let right = row.iter().rev().take_while(|&&other| other == value).count();
            let [first, last] = [window.start[0], window.end[0]];
            for [start, end] in [[first, left.min(last)], [first.max(width - right), last]] {
                let [z, y, start, end] = [z, y, start, end].map(|index| index as u32);
                spans.push(Span { z, y, start, end });
            }
        }
    }
    Region::from_spans(*volume.grid(), spans)
}
