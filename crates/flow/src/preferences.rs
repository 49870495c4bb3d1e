//! Which skills the user usually gives to each stage in a project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_store::{InProject, Project, files};

use crate::stage::Stage;

const VERSION: u32 = 1;

/// The names of the skills for each stage.
pub type SkillsByStage = BTreeMap<Stage, Vec<String>>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    version: u32,
    pub defaults: SkillsByStage,
    pub last: SkillsByStage,
    /// In how many runs each skill was chosen.
    pub uses: BTreeMap<String, u32>,
}

impl Preferences {
    fn file(project: &Project) -> PathBuf {
        project.path(InProject::FlowSkills)
    }

    pub fn load(project: &Project) -> Result<Self> {
        Ok(Self { version: VERSION, ..files::read_versioned(&Self::file(project), VERSION)?.unwrap_or_default() })
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        project.create()?;
        files::replace(&Self::file(project), &serde_json::to_vec_pretty(self)?)
    }

    pub fn forget(&mut self) {
        *self = Self { version: VERSION, ..Self::default() };
    }

    /// The skills that each stage gets unless others are named: its default, or else the last choice.
    pub fn usual(&self) -> SkillsByStage {
        self.last.iter().chain(&self.defaults).map(|(stage, skills)| (*stage, skills.clone())).collect()
    }

    /// Notes the skills of a new run. `all` is what the run got, and `named` the part that the user asked for.
    pub fn remember(&mut self, named: SkillsByStage, all: &SkillsByStage) {
        self.last.extend(named);
        let chosen: BTreeSet<&String> = all.values().flatten().collect();
        for name in chosen {
            *self.uses.entry(name.clone()).or_default() += 1;
        }
    }
}
