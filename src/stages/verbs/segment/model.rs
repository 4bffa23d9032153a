//! A user's network as a way to segment.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::structure::Structure;
use super::tool::Tool;
use crate::anatomy::unet::{self, Patches};
use crate::image::Scan;
use crate::network::Network;
use crate::stages::imaging::labels::Labels;
use crate::stages::imaging::regions::Made;
use crate::yaml::{Fault, Located};

/// lungmask's classes for `RU`, `RM`, `RL`, `LU` and `LL`. Its lungs are numbered like ours.
const LUNGMASK_LOBES: [usize; 5] = [3, 4, 5, 1, 2];
/// The most that the format holds in one file.
const MOST_BYTES: u64 = 2 << 30;

/// A U-Net in an ONNX file. Without `patches`, it is run slice by slice as lungmask does.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Network")]
pub struct Model {
    weights: PathBuf,
    /// A second 2D model, of whole lungs, that decides how far the first one's regions reach.
    fill: Option<Located<PathBuf>>,
    /// For a 3D model.
    patches: Option<Patches>,
}

impl Model {
    pub(super) fn of(weights: PathBuf) -> Self {
        Self { weights, fill: None, patches: None }
    }

    pub(super) fn tool(
        &self,
        structure: Option<Structure>,
        labels: &Labels,
    ) -> Result<Inference, Fault> {
        if let (Some(fill), Some(_)) = (&self.fill, &self.patches) {
            return Err(fill.fault("`fill` is for 2D models, which have no `patches`"));
        }
        let classes = match (structure, &self.patches) {
            (Some(Structure::Lobes), None) => LUNGMASK_LOBES.map(|class| class as f64).into(),
            _ => labels.values.iter().map(|value| value.unwrap_or(1.0)).collect(),
        };
        let takes_all = structure.is_some() || labels.values == [None];
        Ok(Inference { model: self.clone(), classes, takes_all })
    }
}

pub(super) struct Inference {
    model: Model,
    /// Of each region.
    classes: Vec<f64>,
    /// Whether the model must have no other class but the background.
    takes_all: bool,
}

impl Tool for Inference {
    fn parameters(&self) -> serde_json::Value {
        json!({"patches": self.model.patches, "classes": self.classes, "all": self.takes_all})
    }

    fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let files = [&self.model.weights].into_iter().chain(self.model.fill.as_deref());
        files.map(|file| folder.join(file)).collect()
    }

    fn run(&self, scan: &Scan, _: &Labels, folder: &Path) -> Result<Made, String> {
        let files = self.files(folder);
        let networks: Vec<_> = files.iter().map(|file| load(file)).collect::<Result<_, _>>()?;
        let found = match &self.model.patches {
            Some(patches) => unet::by_patches(scan, &networks[0], patches),
            None => unet::by_slices(scan, &networks[0], networks.get(1)),
        };
        let names = crate::spelling::list(files.iter().map(|file| file.to_string_lossy()));
        let found = found.map_err(|cause| format!("{names}: {cause}"))?;
        let region = |&class: &f64| (1..).zip(&found).find(|(at, _)| f64::from(*at) == class);
        match self.classes.iter().map(region).collect::<Option<Vec<_>>>() {
            Some(picked) if !self.takes_all || picked.len() == found.len() => {
                Ok(Vec::from_iter(picked.into_iter().map(|(_, region)| region.clone())).into())
            }
            _ => Err(format!(
                "`{}` has the classes 1 to {} beside the background: give a `structure` or `labels` that fit",
                files[0].display(),
                found.len()
            )),
        }
    }
}

fn load(path: &Path) -> Result<Network, String> {
    let attempt = || -> Result<_, Box<dyn std::error::Error>> {
        if std::fs::metadata(path)?.len() > MOST_BYTES {
            return Err(crate::network::Error::NotOnnx.into());
        }
        Ok(Network::parse(&std::fs::read(path)?)?)
    };
    attempt().map_err(|cause| format!("`{}`: {cause}", path.display()))
}
