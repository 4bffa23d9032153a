//! Segments a scan with a user's network, slice by slice or in patches.

mod body;
mod patches;
mod slices;
mod tidy;
mod zoom;

pub use patches::{Patches, by_patches};
pub use slices::by_slices;

use crate::image::{Region, Scan, Volume};
use crate::network::{self, Tensor};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Network(#[from] network::Error),
    #[error("the model takes 3D input; describe its `patches`")]
    NeedsPatches,
    #[error(
        "the model's input is not {wanted}; export it with that shape, and give `patches` only to a \
         3D model"
    )]
    Input { wanted: &'static str },
    #[error("the model gives a tensor of shape {0:?}, not 2 to 250 class scores for each voxel")]
    Output(Vec<usize>),
    #[error("the model gave scores that are not numbers; check its weights and the scan's values")]
    NotNumbers,
}

/// The number of classes, if `scores` has them for each voxel of an input of this size.
fn classes(scores: &Tensor, size: &[usize]) -> Result<usize, Error> {
    match scores.shape() {
        _ if scores.values().iter().any(|score| score.is_nan()) => Err(Error::NotNumbers),
        [1, classes @ 2..=250, rest @ ..] if rest == size => Ok(*classes),
        other => Err(Error::Output(other.into())),
    }
}

/// The best class so far for each voxel. The first wins among equals.
struct Winners {
    classes: Vec<u8>,
    scores: Vec<f32>,
}

impl Winners {
    fn new(voxels: usize) -> Self {
        Self { classes: vec![0; voxels], scores: vec![f32::NEG_INFINITY; voxels] }
    }

    fn challenge(&mut self, class: usize, scores: &[f32]) {
        for ((winner, best), &score) in self.classes.iter_mut().zip(&mut self.scores).zip(scores) {
            if score > *best {
                (*winner, *best) = (class as u8, score);
            }
        }
    }
}

/// The region of each class after the background.
fn regions(labels: &Volume<u8>, classes: usize) -> Vec<Region> {
    (1..classes).map(|class| Region::of(labels, |label| usize::from(label) == class)).collect()
}

/// Regions of the reoriented scan, back on the scan's own grid.
fn stored_like(scan: &Scan, regions: &[Region]) -> Vec<Region> {
    regions.iter().map(|region| region.turned_back(scan.grid())).collect()
}
