//! The slices of one volume, and their values.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::image::Image;
use super::stack::{Slice, Stack};
use super::{Fault, choice};
use crate::formats::samples::{Rescale, Sample, narrowest};
use crate::formats::{Error, Header};
use crate::image::{Mask, Scan};
use crate::parallel::in_order;

const LOSSY: &str = "the scan went through lossy compression, which changes noise and texture";
const NO_AIR: &str = "the scan can hold no value below 0, so its values are not Hounsfield units";

pub struct Series<'a> {
    path: &'a Path,
    pub header: Header,
    stack: Stack,
    is_ct: bool,
}

impl<'a> Series<'a> {
    /// Reads headers alone.
    pub fn find(path: &'a Path) -> Result<Self, Error> {
        let images = choice::images(path)?;
        let (identity, is_ct) = (identity(&images), images.iter().any(Image::is_ct));
        let (mut slices, mut headers) = (Vec::new(), Vec::new());
        for image in images {
            slices.extend(image.slices.map_err(Error::at(&image.path))?);
            headers.push((image.path, image.header));
        }
        let is_calibrated = slices.iter().any(|slice| slice.rescale.is_some());
        if let Some(slice) = slices.iter().find(|slice| is_calibrated && slice.rescale.is_none()) {
            return Err(Error::new(&slice.pixels.path, Fault::Missing("RescaleIntercept")));
        }
        let mut notes = Vec::new();
        notes.extend(slices.iter().any(|slice| slice.pixels.is_lossy).then(|| LOSSY.to_owned()));
        notes.extend((is_ct && slices.iter().all(is_never_negative)).then(|| NO_AIR.to_owned()));

        let stack = Stack::of(slices).map_err(Error::at(path))?;
        let lowest = &stack.places[0][0].pixels;
        lowest.check_claim().map_err(Error::at(&lowest.path))?;
        notes.extend(stack.tilt.as_ref().map(|tilt| tilt.note()));
        let at = headers.iter().position(|(path, _)| *path == lowest.path).unwrap_or_default();
        let header = Header {
            grid: stack.tilt.as_ref().map_or(stack.grid, |tilt| tilt.grid),
            straightened: stack.tilt.is_some(),
            identity,
            notes,
            ..headers.swap_remove(at).1
        };
        Ok(Self { path, header, stack, is_ct })
    }

    pub fn scan(self) -> Result<(Scan, Header), Error> {
        let (scan, lowest) = (self.values()?, &self.stack.places[0][0]);
        if self.is_ct && (lowest.rescale.is_none() || lowest.pixels.bits.allocated < 16) {
            check_air(&scan).map_err(Error::at(self.path))?;
        }
        let straightened = self.stack.tilt.as_ref().map(|tilt| tilt.straighten(&scan));
        Ok((straightened.transpose().map_err(Error::at(self.path))?.unwrap_or(scan), self.header))
    }

    pub fn mask(self) -> Result<Mask, Error> {
        if self.stack.tilt.is_some() {
            return Err(Error::new(self.path, Fault::Unread("a mask of tilted slices".into())));
        }
        Mask::of(&self.values()?).map_err(Error::at(self.path))
    }

    fn values(&self) -> Result<Scan, Error> {
        let Stack { grid, places, .. } = &self.stack;
        let area = grid.size[0] * grid.size[1];
        let mut samples = vec![0_u16; grid.voxel_count()];
        decode(places.iter().map(|copies| &copies[0]).zip(samples.chunks_mut(area)).collect())?;
        let originals = places.par_iter().zip(samples.par_chunks(area));
        in_order(originals.map(|(copies, original)| self.check_copies(copies, original)))?;
        narrowest(*grid, samples, |z| meaning(&places[z][0])).map_err(Error::at(self.path))
    }

    /// `original` holds the samples of the first.
    fn check_copies(&self, copies: &[Slice], original: &[u16]) -> Result<(), Error> {
        for copy in &copies[1..] {
            let mut samples = vec![0; original.len()];
            decode(vec![(copy, &mut samples)])?;
            let values = original.iter().copied().map(meaning(&copies[0]));
            if !values.eq(samples.into_iter().map(meaning(copy))) {
                return Err(Error::new(
                    self.path,
                    Fault::TwoAtOnePlace(copies[0].name(), copy.name()),
                ));
            }
        }
        Ok(())
    }
}

/// Opens each file once.
fn decode(mut targets: Vec<(&Slice, &mut [u16])>) -> Result<(), Error> {
    if targets.iter().any(|(slice, _)| slice.frame > 0) {
        targets.sort_by(|(a, _), (b, _)| a.pixels.path.cmp(&b.pixels.path));
    }
    let files = targets.par_chunk_by_mut(|(a, _), (b, _)| Arc::ptr_eq(&a.pixels, &b.pixels));
    let decoded = files.map(|targets| {
        let pixels = &targets[0].0.pixels;
        let frames = pixels.open().map_err(Error::at(&pixels.path))?;
        in_order(targets.par_iter_mut().map(|(slice, samples)| {
            frames.decode(slice.frame, samples).map_err(Error::at(&slice.pixels.path))
        }))
    });
    in_order(decoded).map(drop)
}

fn meaning(slice: &Slice) -> impl Fn(u16) -> f64 + use<> {
    let (bits, rescale) = (slice.pixels.bits, slice.rescale.unwrap_or(Rescale::NONE));
    move |sample| rescale.apply(bits.value(sample).into())
}

fn is_never_negative(slice: &Slice) -> bool {
    let Rescale { slope, intercept } = slice.rescale.unwrap_or(Rescale::NONE);
    !slice.pixels.bits.is_signed() && slope > 0.0 && intercept >= 0.0
}

/// Without an intercept the samples are either Hounsfield units already, or about 1000 too high.
fn check_air(scan: &Scan) -> Result<(), Fault> {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = crate::with_volume!(scan, volume => {
        volume.values().iter().map(|value| value.to_f64()).fold((f64::MAX, f64::MIN), widen)
    });
    if low < 0.0 { Ok(()) } else { Err(Fault::NotHounsfield { low, high }) }
}

/// Nothing if an anonymiser removed the UIDs, or gave all slices the same.
fn identity(images: &[Image]) -> Option<blake3::Hash> {
    let uids =
        images.iter().map(|it| Some(format!("{}/{}", it.series.as_ref()?, it.instance.as_ref()?)));
    let uids = Vec::from_iter(uids.collect::<Option<BTreeSet<_>>>()?);
    (uids.len() > 1 || images[0].frames > 1).then(|| blake3::hash(uids.join(" ").as_bytes()))
}
