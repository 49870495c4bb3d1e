//! The way past a rule: a pass that the user grants, good for one call.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::event::Call;

use crate::files::{self, safe_name};
use crate::{InProject, Project, clock};

/// A pass that nobody used must not let next week's mistake through.
const LIFETIME: Millis = 60 * 60 * 1000;

#[derive(Serialize, Deserialize)]
pub struct Denial {
    pub at: Millis,
    pub rules: Vec<String>,
    /// Redacted.
    pub call: Call,
}

impl Denial {
    pub fn save(&self, project: &Project) -> std::io::Result<()> {
        files::replace_cache(&project.path(InProject::LatestDenial), &serde_json::to_vec(self)?)
    }

    pub fn latest(project: &Project) -> Option<Self> {
        serde_json::from_slice(&fs::read(project.path(InProject::LatestDenial)).ok()?).ok()
    }
}

/// With a `session`, the pass holds in that conversation alone.
pub fn grant(project: &Project, rule: &str, session: Option<&str>) -> Result<()> {
    project.create_folder(InProject::Passes)?;
    files::replace(&path(project, rule, session), b"")
}

pub struct Pass(PathBuf);

/// A pass for this conversation, or else one for any.
pub fn find(project: &Project, rule: &str, session: Option<&str>) -> Option<Pass> {
    let is_fresh = |path: &PathBuf| {
        fs::metadata(path)
            .and_then(|metadata| metadata.modified())
            .is_ok_and(|at| clock::now() - clock::millis(at) < LIFETIME)
    };
    [path(project, rule, session), path(project, rule, None)].into_iter().find(is_fresh).map(Pass)
}

impl Pass {
    /// Of two calls that race for one pass, one gets it.
    pub fn spend(self) -> bool {
        fs::remove_file(self.0).is_ok()
    }
}

fn path(project: &Project, rule: &str, session: Option<&str>) -> PathBuf {
    project.path(InProject::Passes).join(format!(
        "{}.{}",
        safe_name(rule),
        session.map_or_else(|| "any".into(), safe_name)
    ))
}
