//! Skills that a stage can be given, and the user's habits in choosing them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use twiceshy_core::rule::List;
use twiceshy_core::text::front_matter;
use twiceshy_rules::format::from_yaml;
use twiceshy_store::{InProject, Project, files};

use crate::stage::{Stage, names};

const VERSION: u32 = 1;
const MAX_SKILL_BYTES: u64 = 256 << 10;
const BUILT_IN: [(&str, &str); 3] = [
    ("plan", include_str!("../skills/plan.md")),
    ("security-audit", include_str!("../skills/security-audit.md")),
    ("e2e-coverage", include_str!("../skills/e2e-coverage.md")),
];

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
    /// With none, it suits every stage.
    pub stages: Vec<Stage>,
    pub source: String,
    pub scope: &'static str,
    pub delivery: Delivery,
    #[serde(skip)]
    pub text: String,
}

#[derive(Serialize)]
pub(crate) struct Delivered {
    pub name: String,
    source: String,
    scope: &'static str,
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
    pub problems: Vec<String>,
}

impl SkillLibrary {
    /// Of two skills with one name the later wins: built in, the user's agents', and the repository's.
    pub fn load(project: &Project, agents_folders: &[PathBuf]) -> Self {
        let mut library = Self::default();
        BUILT_IN.iter().for_each(|(name, text)| library.add(name, "built in", "built-in", Ok((*text).to_owned())));
        let teams = project.team_folder().join("flow/skills");
        for (scope, folder) in agents_folders.iter().map(|folder| ("user", folder)).chain([("project", &teams)]) {
            for skill in files::entries(folder).iter().filter(|skill| skill.join("SKILL.md").is_file()) {
                let file = skill.join("SKILL.md");
                let read = || {
                    ensure!(file.metadata()?.len() <= MAX_SKILL_BYTES, "it is larger than the limit of 256 KiB");
                    ensure!(
                        scope == "user" || file.canonicalize()?.starts_with(project.root.canonicalize()?),
                        "it links out of the repository"
                    );
                    files::read_text(&file)
                };
                library.add(
                    &skill.file_name().unwrap_or_default().to_string_lossy(),
                    &file.to_string_lossy(),
                    scope,
                    read(),
                );
            }
        }
        library
    }

    fn add(&mut self, name: &str, source: &str, scope: &'static str, text: Result<String>) {
        let parse = |text: String| {
            let (head, body) = front_matter(&text).unwrap_or(("", &text));
            let FrontMatter { description, stages, delivery } =
                if head.trim().is_empty() { FrontMatter::default() } else { from_yaml(head)? };
            let stages =
                stages.iter().map(|stage| stage.parse()).collect::<Result<_, String>>().map_err(anyhow::Error::msg)?;
            Ok(Skill {
                name: name.into(),
                description,
                stages,
                source: source.into(),
                scope,
                delivery,
                text: body.trim().into(),
            })
        };
        match text.and_then(parse) {
            Ok(skill) => drop(self.skills.insert(name.to_owned(), skill)),
            Err(error) => self.problems.push(format!("{source} was left out: {error:#}")),
        }
    }

    pub fn find(&self, name: &str) -> Result<&Skill> {
        self.skills
            .get(name)
            .with_context(|| format!("there is no skill `{name}`. There are: {}", names(self.skills.keys())))
    }

    pub fn require_suitable(&self, stage: Stage, name: &str) -> Result<()> {
        let stages = &self.find(name)?.stages;
        ensure!(
            stages.is_empty() || stages.contains(&stage),
            "the skill {name} is not for {stage}, but for {}.",
            names(stages)
        );
        Ok(())
    }

    /// One that has been deleted since the run began is left out.
    pub(crate) fn deliver(&self, chosen: &[String], folder: &Path) -> Result<Vec<Delivered>> {
        let deliver = |skill: &Skill| {
            let text = match Path::new(&skill.source).parent().filter(|_| skill.delivery == Delivery::Files) {
                Some(own) => {
                    let copy = folder.join(&skill.name);
                    copy_files(own, &copy)?;
                    format!("{}\n\nRead {} and follow it.", skill.description, copy.join("SKILL.md").display())
                }
                None => skill.text.clone(),
            };
            Ok(Delivered {
                name: skill.name.clone(),
                source: skill.source.clone(),
                scope: skill.scope,
                delivery: skill.delivery,
                text,
            })
        };
        chosen.iter().filter_map(|name| self.skills.get(name)).map(deliver).collect()
    }
}

/// Links are left out, since they could lead anywhere.
fn copy_files(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to)?;
    for path in files::entries(from).iter().filter(|path| !path.is_symlink()) {
        let copy = to.join(path.file_name().unwrap_or_default());
        if path.is_dir() { copy_files(path, &copy)? } else { std::fs::copy(path, copy).map(drop)? }
    }
    Ok(())
}

pub type Choice = BTreeMap<Stage, Vec<String>>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    version: u32,
    pub defaults: Choice,
    pub last: Choice,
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

    /// For each stage its default, or else the last choice.
    pub fn usual(&self) -> Choice {
        self.last.iter().chain(&self.defaults).map(|(stage, skills)| (*stage, skills.clone())).collect()
    }

    /// `named` are those of `all` that the user asked for this time.
    pub fn remember(&mut self, named: Choice, all: &Choice) {
        self.last.extend(named);
        let chosen: std::collections::BTreeSet<&String> = all.values().flatten().collect();
        chosen.into_iter().for_each(|name| *self.uses.entry(name.clone()).or_default() += 1);
    }
}
