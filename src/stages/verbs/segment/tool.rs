//! What `segment` needs of a program or a model that the user brings.

use std::path::{Path, PathBuf};

use crate::image::{Region, Scan};
use crate::stages::imaging::labels::Labels;
use crate::stages::imaging::regions::Made;

/// Paths start from `folder`.
pub(super) trait Tool: Send + Sync {
    /// What enters the key, beside the scan, the labels and the content of the files.
    fn parameters(&self) -> serde_json::Value;

    /// The files and folders whose content decides the result.
    fn files(&self, folder: &Path) -> Vec<PathBuf>;

    /// The command, if this starts another program.
    fn command(&self) -> Option<&[String]> {
        None
    }

    fn run(&self, scan: &Scan, labels: &Labels, folder: &Path) -> Result<Made, String>;
}

/// Lungs that a tool or a correction leaves empty are an error, as they are when pleura finds none.
pub(super) fn refuse_no_lungs(made: Made, labels: &Labels) -> Result<Made, String> {
    if labels.are_lungs() && made.regions.iter().all(Region::is_empty) {
        return Err(format!("found no lungs, which should have the labels {}", labels.legend()));
    }
    Ok(made)
}
