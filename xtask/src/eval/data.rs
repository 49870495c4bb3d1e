//! The data sets that the evaluations read.

use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

/// The public data belongs to its authors, so it is kept beside the repository and not in it.
pub(crate) const PUBLIC_DATA: &str = "../shared/data/public";

/// Reads a file that has one JSON value a line.
pub(super) fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    text.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}
