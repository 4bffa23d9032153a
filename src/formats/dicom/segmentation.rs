//! DICOM SEG: frames that each belong to one segment, or that are label maps.

use std::collections::BTreeMap;

use dicom_dictionary_std::tags;
use rayon::prelude::*;

use super::Drawn;
use super::Fault::{Missing, Unlike};
use super::attributes::Attributes;
use super::frame::Groups;
use super::object::{Object, PixelData};
use super::pixels::Pixels;
use crate::formats::Fault;
use crate::formats::masks::{Depth, Frames, Segment, Segments, Shape};
use crate::image::vector::dot;
use crate::image::{Grid, Mask, MaskBuilder, MaskError, Region};
use crate::parallel::in_order;

/// The least cosine between the normals of two frames: 0.8 degrees.
const PARALLEL: f64 = 0.9999;

pub fn read(
    object: &Object,
    attributes: &Attributes,
    data: PixelData,
    depth: Depth,
) -> Result<Drawn, Fault> {
    let (groups, pixels) = (Groups::of(attributes)?, Pixels::of(object, attributes, data)?);
    pixels.check_claim()?;
    let is_label_map = attributes.bytes(tags::SEGMENTATION_TYPE) == Some(b"LABELMAP");
    let (mut planes, mut owners) = (Vec::new(), Vec::new());
    for frame in groups.frames()? {
        planes.push(frame.plane(pixels.size)?);
        let (group, tag) = (tags::SEGMENT_IDENTIFICATION_SEQUENCE, tags::REFERENCED_SEGMENT_NUMBER);
        let owner = frame.find(group, tag, |item, tag| item.short(tag));
        // A frame of a label map belongs to no one segment.
        owners.push(match is_label_map {
            true => None,
            false => Some(owner.ok_or(Missing("ReferencedSegmentNumber"))?),
        });
    }
    if let Some(at) =
        planes.iter().position(|it| dot(it.axes[2], planes[0].axes[2]).abs() < PARALLEL)
    {
        let frame = format!("frame {}", at + 1);
        return Err(Unlike("frame 1".into(), frame, "ImageOrientationPatient").into());
    }
    let masks = match depth {
        Depth::Headers => planes.iter().map(|&plane| MaskBuilder::new(plane).finish()).collect(),
        Depth::Voxels => masks(&pixels, &planes)?,
    };

    let full = attributes.short(tags::MAXIMUM_FRACTIONAL_VALUE).map(|full| full as f64);
    let mut frames = BTreeMap::<_, Vec<_>>::new();
    for (mask, owner) in masks.iter().zip(owners) {
        let values = mask.values();
        let Some(owner) = owner else {
            for value in values {
                frames.entry(value as usize).or_default().push(mask.region(Some(value))?);
            }
            continue;
        };
        if values.len() > 1 || values.iter().any(|&value| full.is_some_and(|full| value != full)) {
            return Err(MaskError::NotLabels(values).into());
        }
        frames.entry(owner).or_default().push(mask.region(None)?);
    }

    let mut segments = Vec::new();
    let [spacing, thickness] = [tags::SPACING_BETWEEN_SLICES, tags::SLICE_THICKNESS]
        .map(|tag| groups.first().measure(tag));
    for item in attributes.items(tags::SEGMENT_SEQUENCE)? {
        let number = item.short(tags::SEGMENT_NUMBER).ok_or(Missing("SegmentNumber"))?;
        // A segment without frames is empty. One blank frame still shows where it would lie.
        let frames = frames.remove(&number).unwrap_or_else(|| vec![Region::union(planes[0], [])]);
        let (name, value) = (item.name(tags::SEGMENT_LABEL, attributes), Some(number as f64));
        let shape = Shape::Frames(Frames { frames, spacing, thickness });
        // In a label map, 0 describes the background.
        segments.extend((number > 0 || !is_label_map).then_some(Segment {
            name,
            layer: 1,
            value,
            shape,
        }));
    }
    if !frames.is_empty() {
        return Err(Missing("SegmentSequence").into());
    }
    let frame_of_reference = attributes.bytes(tags::FRAME_OF_REFERENCE_UID).map(blake3::hash);
    Ok(Drawn { segments: Segments(segments), frame_of_reference })
}

fn masks(pixels: &Pixels, planes: &[Grid]) -> Result<Vec<Mask>, Fault> {
    let frames = pixels.open()?;
    let buffer = || vec![0; pixels.size[0] * pixels.size[1]];
    in_order(planes.par_iter().enumerate().map_init(buffer, |samples, (frame, &plane)| {
        frames.decode(frame, samples)?;
        let mut mask = MaskBuilder::new(plane);
        mask.push_slice(samples, |sample| pixels.bits.value(sample).into())?;
        Ok(mask.finish())
    }))
}
