//! How often the user has had to say each rule's lesson. It is a copy from the history, which the hook cannot open.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::{InHome, InProject, Project, files};

/// By the rule's id.
pub type Repeats = BTreeMap<String, u32>;

/// Of the global rules and of the project's.
pub fn load(project: &Project) -> Repeats {
    let mut all = load_global(project);
    all.extend(read(&project.path(InProject::Repeats)));
    all
}

pub fn load_global(project: &Project) -> Repeats {
    read(&project.home.path(InHome::Repeats))
}

pub fn save(project: &Project, repeats: &Repeats) -> Result<()> {
    write(&project.path(InProject::Repeats), repeats)
}

/// A global rule's repeats count in every project.
pub fn save_global(project: &Project, repeats: &Repeats) -> Result<()> {
    write(&project.home.path(InHome::Repeats), repeats)
}

/// Counts a repeat at once, ahead of the learner.
pub fn add_one(project: &Project, rule: &str, is_global: bool) -> Result<()> {
    let path = if is_global { project.home.path(InHome::Repeats) } else { project.path(InProject::Repeats) };
    let mut repeats = read(&path);
    *repeats.entry(rule.to_owned()).or_insert(1) += 1;
    write(&path, &repeats)
}

fn read(path: &Path) -> Repeats {
    serde_json::from_slice(&std::fs::read(path).unwrap_or_default()).unwrap_or_default()
}

fn write(path: &Path, repeats: &Repeats) -> Result<()> {
    if read(path) != *repeats {
        files::replace_cache(path, &serde_json::to_vec(repeats)?)?;
    }
    Ok(())
}
