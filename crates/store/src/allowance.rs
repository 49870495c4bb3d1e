//! The way past a rule: a pass that the user grants, good for one call.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::event::Call;

use crate::files::{self, safe_name};
use crate::{InProject, Project, clock};

/// How long a pass lasts. One that nobody used must not let next week's mistake through.
const LIFETIME: Millis = 60 * 60 * 1000;

/// The latest call that rules stopped, so that `allow` knows which rules are meant.
#[derive(Serialize, Deserialize)]
pub struct Denial {
    pub at: Millis,
    pub rules: Vec<String>,
    /// The call, with its secrets taken out.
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
    let is_fresh = |path: &PathBuf| files::modified(path).is_some_and(|at| clock::now() - at < LIFETIME);
    [path(project, rule, session), path(project, rule, None)].into_iter().find(is_fresh).map(Pass)
}

impl Pass {
    /// Uses the pass up. False if another call has used it first.
    pub fn spend(self) -> bool {
        fs::remove_file(self.0).is_ok()
    }
}

fn path(project: &Project, rule: &str, session: Option<&str>) -> PathBuf {
    let session = session.map_or_else(|| "any".into(), safe_name);
    project.path(InProject::Passes).join(format!("{}.{session}", safe_name(rule)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn a_pass_is_good_once_and_only_in_its_conversation() {
        let (_folder, project) = scratch::project();
        grant(&project, "no-npm", Some("a")).unwrap();
        assert!(find(&project, "no-npm", Some("b")).is_none());
        let [first, second] = [(); 2].map(|()| find(&project, "no-npm", Some("a")).unwrap());
        assert_eq!((first.spend(), second.spend()), (true, false));
    }

    #[test]
    fn a_pass_for_any_conversation_expires() {
        let (_folder, project) = scratch::project();
        grant(&project, "no-npm", None).unwrap();
        assert!(find(&project, "no-npm", Some("a")).is_some());
        scratch::backdate(&path(&project, "no-npm", None), 2);
        assert!(find(&project, "no-npm", Some("a")).is_none());
    }
}
