//! Masks and models that are written for people, who may have corrected or published them since.

use std::path::Path;

use crate::store::{self, Durability, WriteError};

/// Returns false, and writes nothing, if a file with other content has that name.
pub fn write_unless_edited(path: &Path, bytes: &[u8]) -> Result<bool, WriteError> {
    if path.exists() {
        return Ok(std::fs::read(path).is_ok_and(|old| old == bytes));
    }
    store::write(path, bytes, Durability::Synced).map(|()| true)
}
