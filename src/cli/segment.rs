//! `pleura segment`.

use std::path::{Path, PathBuf};

use super::{Error, kept_file, say};
use crate::anatomy::cuts::{Axis, Equal, Plane};
use crate::bounded::Positive;
use crate::formats;
use crate::stages::one_mask::{self, Cut, Request, Structure};
use crate::store::{self, Durability};

#[derive(clap::Args)]
pub struct Arguments {
    /// A NIfTI, NRRD or MetaImage file, or a DICOM series: its folder, or one of its files
    image: PathBuf,
    /// What to find
    #[arg(long, required_unless_present = "params")]
    structure: Option<Structure>,
    /// Take as lungs only the voxels below this density
    #[arg(long, value_name = "HU", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// Find it with one of lungmask's models, exported as ONNX
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// A YAML file with the parameters of a `segment` stage
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,
    /// Let the parameters start another program
    #[arg(long)]
    allow_programs: bool,
    /// The mask to write, on the scan's grid: `.nii.gz` or `.nii`
    #[arg(short, long, value_name = "MASK")]
    output: PathBuf,
    /// Also write six slices with the outlines of the regions
    #[arg(long, value_name = "PNG")]
    picture: Option<PathBuf>,
    /// Replace the mask and the picture if they exist
    #[arg(long)]
    force: bool,
    #[command(flatten, next_help_heading = "Cuts, of which one may be given")]
    cuts: Cuts,
}

#[derive(clap::Args)]
struct Cuts {
    /// Cut each region into this many parts
    #[arg(long, group = "cut", value_name = "N", value_parser = clap::value_parser!(u8).range(2..=100))]
    parts: Option<u8>,
    /// The direction in which the parts follow each other [default: craniocaudal]
    #[arg(long, requires = "parts")]
    axis: Option<Axis>,
    /// What the parts have in common [default: height]
    #[arg(long, requires = "parts")]
    equal: Option<Equal>,
    /// Cut each region into a peel of this depth and a core
    #[arg(long, group = "cut", value_name = "MM")]
    peel: Option<f64>,
    /// Cut each region at these rising thresholds
    #[arg(
        long,
        group = "cut",
        value_name = "HU,HU",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    hu: Vec<f64>,
    /// Keep the slice in which each region is largest
    #[arg(long, group = "cut", value_name = "PLANE")]
    largest_slice: Option<Plane>,
    /// Cut each region by each label of this mask
    #[arg(long, group = "cut", value_name = "MASK")]
    within: Option<PathBuf>,
    /// Take this mask away from each region
    #[arg(long, group = "cut", value_name = "MASK")]
    without: Option<PathBuf>,
    /// Add this mask to the region
    #[arg(long, group = "cut", value_name = "MASK")]
    plus: Option<PathBuf>,
    /// Join the regions into one, before any cut
    #[arg(long)]
    all: bool,
}

impl Arguments {
    pub fn run(&self) -> Result<(), Error> {
        let name = self.output.to_string_lossy();
        let gzip = match name.to_lowercase() {
            name if name.ends_with(".nii.gz") => true,
            name if name.ends_with(".nii") => false,
            _ => return Err(Error::Usage(format!("`{name}` must end in `.nii.gz` or `.nii`"))),
        };
        let Cuts { within, without, plus, all, .. } = &self.cuts;
        let found = one_mask::segment(&Request {
            image: &self.image,
            structure: self.structure,
            threshold: self.threshold.map(TryInto::try_into).transpose().map_err(Error::Usage)?,
            model: self.model.as_deref(),
            parameters: self.params.as_deref(),
            allow_programs: self.allow_programs,
            join: *all,
            cut: self.cuts.cut().map_err(Error::Usage)?,
            other_mask: [within, without, plus].into_iter().find_map(Option::as_deref),
        })?;
        found.notes.iter().for_each(|note| say("note", note));
        self.write(
            &self.output,
            &found.labels.encode(&found.regions, gzip).map_err(Error::Failed)?,
        )?;
        if let Some(path) = &self.picture {
            self.write(path, &formats::encode_png(&found.overlay()))?;
        }
        say("note", format!("the labels are {}", found.labels.legend()));
        Ok(())
    }

    /// A file of that name may be a mask that someone corrected by hand, or the scan itself.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        if self.force {
            return store::write(path, bytes, Durability::Synced).map_err(Error::failed);
        }
        let remedy = "choose another name, or add `--force`";
        let differs = || Error::Usage(format!("`{}` exists and differs: {remedy}", path.display()));
        let written = kept_file::write_unless_edited(path, bytes).map_err(Error::failed)?;
        written.then_some(()).ok_or_else(differs)
    }
}

impl Cuts {
    fn cut(&self) -> Result<Option<Cut>, String> {
        let (axis, equal) = (self.axis.unwrap_or_default(), self.equal.unwrap_or_default());
        let given = [
            self.parts.map(|parts| Cut::Parts { axis, equal, parts: parts.into() }),
            self.peel.map(Positive::try_from).transpose()?.map(|depth| Cut::Peel(depth.get())),
            self.hu.first().map(|_| Cut::by_hu(&self.hu)).transpose()?,
            self.largest_slice.map(Cut::LargestSlice),
            self.within.as_ref().map(|_| Cut::Within),
            self.without.as_ref().map(|_| Cut::Without),
            self.plus.as_ref().map(|_| Cut::Plus),
        ];
        Ok(given.into_iter().flatten().next())
    }
}
