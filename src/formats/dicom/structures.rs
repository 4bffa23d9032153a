//! RTSTRUCT: contours in patient coordinates. The slices that they refer to are not looked at, since
//! anonymisers leave those references stale.

use dicom_dictionary_std::tags;
use rayon::prelude::*;

use super::Drawn;
use super::Fault::Missing;
use super::attributes::Attributes;
use crate::formats::Fault;
use crate::formats::geometry::MOST_MILLIMETRES;
use crate::formats::masks::{Segment, Segments, Shape};
use crate::image::Contours;
use crate::parallel::in_order;

const MOST_STRUCTURES: usize = 4096;

pub fn read(object: &Attributes) -> Result<Drawn, Fault> {
    let structures = object.items(tags::STRUCTURE_SET_ROI_SEQUENCE)?;
    let drawings = object.items(tags::ROI_CONTOUR_SEQUENCE)?;
    if !(1..=MOST_STRUCTURES).contains(&structures.len()) {
        return Err(Missing("StructureSetROISequence").into());
    }
    if !(1..=MOST_STRUCTURES).contains(&drawings.len()) {
        return Err(Missing("ROIContourSequence").into());
    }
    let numbers = Vec::from_iter(drawings.iter().map(|it| it.number(tags::REFERENCED_ROI_NUMBER)));
    if numbers.contains(&None) {
        return Err(Missing("ReferencedROINumber").into());
    }
    let values = Vec::from_iter(structures.iter().map(|it| it.number(tags::ROI_NUMBER)));
    if values.iter().enumerate().any(|(at, value)| value.is_none() || values[..at].contains(value))
    {
        return Err(Missing("ROINumber").into());
    }
    let segments = in_order(structures.par_iter().zip(values).map(|(structure, value)| {
        let own = drawings.iter().zip(&numbers).filter(|(_, number)| **number == value);
        let shape = shape(own.map(|(drawing, _)| drawing))?;
        Ok::<_, Fault>(Segment {
            name: structure.name(tags::ROI_NAME, object),
            layer: 1,
            value,
            shape,
        })
    }))?;
    let mut frames =
        structures.iter().filter_map(|it| it.bytes(tags::REFERENCED_FRAME_OF_REFERENCE_UID));
    let frame = frames.next();
    if frames.any(|other| Some(other) != frame) {
        return Err(Fault::Unread("an RTSTRUCT with several frames of reference".into()));
    }
    Ok(Drawn { segments: Segments(segments), frame_of_reference: frame.map(blake3::hash) })
}

fn shape<'a>(drawings: impl Iterator<Item = &'a Attributes<'a>>) -> Result<Shape, Fault> {
    let (mut polygons, mut skipped) = (Vec::new(), 0);
    for drawing in drawings {
        for contour in drawing.items(tags::CONTOUR_SEQUENCE)? {
            let kind = contour.bytes(tags::CONTOUR_GEOMETRIC_TYPE);
            if kind.is_some_and(|kind| !kind.starts_with(b"CLOSED"))
                || !contour.has(tags::CONTOUR_DATA)
            {
                skipped += 1;
                continue;
            }
            let numbers = contour.list(tags::CONTOUR_DATA).ok_or(Missing("ContourData"))?;
            match numbers.as_chunks() {
                _ if numbers.iter().any(|x| x.abs() > MOST_MILLIMETRES) => {
                    return Err(Missing("ContourData").into());
                }
                (points @ [_, _, _, ..], []) => polygons.push(points.to_vec()),
                (_, []) => skipped += 1,
                _ => return Err(Missing("ContourData").into()),
            }
        }
    }
    Ok(Shape::Contours(Contours::new(polygons), skipped))
}
