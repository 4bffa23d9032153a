//! Why a file cannot be read.

use std::io;
use std::path::{Path, PathBuf};

use super::recognise::ZIP;
use super::{LONGEST_AXIS, MOST_LAYERS, MOST_VOXELS, RegionError, dicom, nifti};
use crate::image::MaskError;

/// Names the file, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("cannot read `{}`: {fault}", path.display())]
pub struct Error {
    path: PathBuf,
    fault: Box<Fault>,
}

impl Error {
    pub(super) fn new(path: &Path, fault: impl Into<Fault>) -> Self {
        Self { path: path.to_owned(), fault: Box::new(fault.into()) }
    }

    /// Workbooks are zip archives.
    pub(super) fn may_be_a_sheet(&self) -> bool {
        matches!(&*self.fault, Fault::Unknown)
            || matches!(&*self.fault, Fault::Unread(name) if name == ZIP)
    }

    pub(super) fn at<F: Into<Fault>>(path: &Path) -> impl Fn(F) -> Self {
        move |fault| Self::new(path, fault)
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("{0}; check the path and its permissions")]
    Io(#[from] io::Error),
    #[error("it is in no known format; give DICOM, NIfTI, NRRD or MetaImage")]
    Unknown,
    #[error("it is {0}, which is not read; give DICOM, or convert it to NIfTI")]
    Unread(String),
    #[error("its data file `{}` cannot be opened; keep it beside the header", .0.display())]
    NoDataFile(PathBuf),
    #[error(
        "its `{0}` is missing or not valid for a volume in the patient; convert it again from the \
         DICOM series"
    )]
    Field(&'static str),
    #[error("its voxels are of type `{0}`; save it with one integer or real number a voxel")]
    NotScalar(String),
    #[error("it holds {0} volumes; save each in a file of its own")]
    SeveralVolumes(usize),
    #[error("it holds {0} volumes, and the limits are 1 and {MOST_LAYERS}; save fewer in a file")]
    Layers(usize),
    #[error(
        "its axes are sheared by {0:.2} degrees, as by a tilted gantry; resample it to a \
         rectangular grid, or give the DICOM series"
    )]
    Sheared(f64),
    #[error("the file is damaged or cut short ({0}); copy or export it again")]
    Damaged(String),
    #[error(
        "its {} x {} x {} voxels pass the limit of {MOST_VOXELS} in all and {LONGEST_AXIS} along an \
         axis; crop or resample it",
        .0[0], .0[1], .0[2]
    )]
    TooLarge([usize; 3]),
    #[error("some voxels are NaN or infinite; replace them with a number, such as -1000 for air")]
    NotFinite,
    #[error(transparent)]
    Nifti(#[from] nifti::Fault),
    #[error(transparent)]
    Dicom(#[from] dicom::Fault),
    #[error(transparent)]
    Mask(#[from] MaskError),
    #[error(transparent)]
    Region(#[from] RegionError),
}

impl Fault {
    pub(super) fn damaged(detail: impl ToString) -> Self {
        Self::Damaged(detail.to_string())
    }

    pub(super) fn cut_short() -> Self {
        Self::damaged("it ends before its last voxel")
    }

    pub(super) fn of_reading(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::cut_short(),
            _ if error.raw_os_error().is_some() => Self::Io(error),
            _ => Self::damaged(error),
        }
    }
}
