//! How often the user has had to say each rule's lesson. It is a copy from the history, which the hook cannot open.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::{InProject, Project, files};

/// By the rule's id.
pub type Repeats = BTreeMap<String, u32>;

pub fn load(project: &Project) -> Repeats {
    let bytes = std::fs::read(project.path(InProject::Repeats)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub fn save(project: &Project, repeats: &Repeats) -> Result<()> {
    if load(project) != *repeats {
        files::replace_cache(&project.path(InProject::Repeats), &serde_json::to_vec(repeats)?)?;
    }
    Ok(())
}
