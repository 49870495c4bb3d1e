//! Skills that a stage can be given. A skill is a Markdown file of extra instructions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use twiceshy_core::Error;
use twiceshy_core::rule::List;
use twiceshy_core::text::front_matter;
use twiceshy_rules::format::from_yaml;
use twiceshy_store::{Project, files};
use twiceshy_system::folders::RealPath;

use crate::stage::Stage;
use crate::text::comma_separated;

const MAX_SKILL_BYTES: u64 = 256 << 10;
const BUILT_IN: [(&str, &str); 3] = [
    ("plan", include_str!("../skills/plan.md")),
    ("security-audit", include_str!("../skills/security-audit.md")),
    ("e2e-coverage", include_str!("../skills/e2e-coverage.md")),
];

/// Whose skill it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkillScope {
    BuiltIn,
    User,
    Project,
}

impl std::fmt::Display for SkillScope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::BuiltIn => "built-in",
            Self::User => "user",
            Self::Project => "project",
        })
    }
}

/// How a skill reaches the executor.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// Its text goes into the prompt.
    #[default]
    Prompt,
    /// Its folder is copied beside the prompt, which says where.
    #[serde(alias = "sandbox")]
    Files,
}

#[derive(Serialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// The stages that the skill is for. An empty list means every stage.
    pub stages: Vec<Stage>,
    /// The path of the skill's file, or "built in".
    pub source: String,
    pub scope: SkillScope,
    pub delivery: Delivery,
    #[serde(skip)]
    pub text: String,
}

/// A skill as one attempt got it. `text` is what goes into the prompt.
#[derive(Serialize)]
pub(crate) struct Delivered {
    pub name: String,
    source: String,
    scope: SkillScope,
    delivery: Delivery,
    #[serde(skip)]
    pub text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    description: String,
    stages: List,
    delivery: Delivery,
}

#[derive(Default)]
pub struct SkillLibrary {
    pub skills: BTreeMap<String, Skill>,
    /// A line for each skill that could not be read.
    pub problems: Vec<String>,
}

impl SkillLibrary {
    /// Where names clash, the repository's skill replaces the user's, and the user's replaces the built-in one.
    pub fn load(project: &Project, user_folders: &[PathBuf]) -> Self {
        let mut library = Self::default();
        for (name, text) in BUILT_IN {
            library.add("built in", Skill::parse(name, "built in", SkillScope::BuiltIn, text));
        }
        for folder in user_folders {
            library.add_folder(project, folder, SkillScope::User);
        }
        library.add_folder(project, &project.team_folder().join("flow/skills"), SkillScope::Project);
        library
    }

    fn add_folder(&mut self, project: &Project, folder: &Path, scope: SkillScope) {
        for skill_folder in files::entries(folder) {
            let file = skill_folder.join("SKILL.md");
            if !file.is_file() {
                continue;
            }
            let name = skill_folder.file_name().unwrap_or_default().to_string_lossy();
            let source = file.to_string_lossy();
            let skill = read_skill(project, &file, scope).and_then(|text| Skill::parse(&name, &source, scope, &text));
            self.add(&source, skill);
        }
    }

    fn add(&mut self, source: &str, skill: Result<Skill>) {
        match skill {
            Ok(skill) => {
                self.skills.insert(skill.name.clone(), skill);
            }
            Err(error) => self.problems.push(format!("{source} was left out: {error:#}")),
        }
    }

    pub fn find(&self, name: &str) -> Result<&Skill, Error> {
        self.skills.get(name).ok_or_else(|| {
            let hint = format!("There are: {}.", comma_separated(self.skills.keys()));
            Error::not_found(format!("there is no skill `{name}`")).hint(hint)
        })
    }

    pub fn require_suitable(&self, stage: Stage, name: &str) -> Result<(), Error> {
        let skill = self.find(name)?;
        if !skill.suits(stage) {
            let stages = comma_separated(&skill.stages);
            return Err(Error::invalid(format!("the skill {name} is not for {stage}, but for {stages}")));
        }
        Ok(())
    }

    /// Prepares the chosen skills for an attempt. A skill that has been deleted since the run began is left out.
    pub(crate) fn deliver(&self, chosen: &[String], folder: &Path) -> Result<Vec<Delivered>> {
        chosen.iter().filter_map(|name| self.skills.get(name)).map(|skill| skill.deliver(folder)).collect()
    }
}

impl Skill {
    pub fn suits(&self, stage: Stage) -> bool {
        self.stages.is_empty() || self.stages.contains(&stage)
    }

    fn parse(name: &str, source: &str, scope: SkillScope, text: &str) -> Result<Self> {
        let (head, body) = front_matter(text).unwrap_or(("", text));
        let head: FrontMatter = if head.trim().is_empty() { FrontMatter::default() } else { from_yaml(head)? };
        let stages: Result<Vec<Stage>, String> = head.stages.iter().map(|stage| stage.parse()).collect();
        Ok(Self {
            name: name.into(),
            description: head.description,
            stages: stages.map_err(Error::invalid)?,
            source: source.into(),
            scope,
            delivery: head.delivery,
            text: body.trim().into(),
        })
    }

    /// A skill that is delivered as files is copied into `folder`.
    fn deliver(&self, folder: &Path) -> Result<Delivered> {
        let text = match (self.delivery, Path::new(&self.source).parent()) {
            (Delivery::Files, Some(original)) => {
                let copy = folder.join(&self.name);
                copy_files(original, &copy)?;
                format!("{}\n\nRead {} and follow it.", self.description, copy.join("SKILL.md").display())
            }
            _ => self.text.clone(),
        };
        let (name, source) = (self.name.clone(), self.source.clone());
        Ok(Delivered { name, source, scope: self.scope, delivery: self.delivery, text })
    }
}

fn read_skill(project: &Project, file: &Path, scope: SkillScope) -> Result<String> {
    ensure!(file.metadata()?.len() <= MAX_SKILL_BYTES, "it is larger than the limit of 256 KiB");
    // A cloned repository must not be able to put one of the user's private files into a prompt.
    if scope == SkillScope::Project {
        ensure!(file.real_path()?.starts_with(project.root.real_path()?), "it links out of the repository");
    }
    files::read_text(file)
}

/// Copies a folder. Symbolic links are left out, because they could lead anywhere.
fn copy_files(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to)?;
    for path in files::entries(from).iter().filter(|path| !path.is_symlink()) {
        let copy = to.join(path.file_name().unwrap_or_default());
        if path.is_dir() {
            copy_files(path, &copy)?;
        } else {
            std::fs::copy(path, copy)?;
        }
    }
    Ok(())
}
