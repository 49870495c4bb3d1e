//! The five layers of a repository, and which files belong to each.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::text::clip;
use twiceshy_judge::glob;
use twiceshy_store::{Project, config, files, git};

use crate::answer::{last_object, strict_object};
use crate::executor::{Executor, Job};

const MAX_LISTING_BYTES: usize = 100 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Layer {
    L1,
    L2,
    L3,
    L4,
    L5,
}

impl Layer {
    pub const ALL: [Self; 5] = [Self::L1, Self::L2, Self::L3, Self::L4, Self::L5];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::L1 => "product definition",
            Self::L2 => "code and tests",
            Self::L3 => "entry points, layout and packaging",
            Self::L4 => "repository governance",
            Self::L5 => "local notes and state",
        }
    }

    /// What such files are commonly called.
    fn usual_names(self) -> &'static str {
        match self {
            Self::L1 => "PRD.md PRODUCT.md SPEC.md REQUIREMENTS.md docs/product/** docs/requirements/** specs/**",
            Self::L2 => "",
            Self::L3 => {
                "Cargo.toml package.json pyproject.toml setup.py go.mod pom.xml build.gradle Makefile Dockerfile *.lock package-lock.json pnpm-lock.yaml"
            }
            Self::L4 => {
                ".github/** .gitlab-ci.yml .pre-commit-config.yaml CODEOWNERS CONTRIBUTING.md AGENTS.md CLAUDE.md"
            }
            Self::L5 => "*.local.md",
        }
    }
}

impl std::fmt::Display for Layer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?} ({})", self.meaning())
    }
}

/// Globs by layer. The longest glob that fits decides, and a file that none fits is code.
#[derive(Default, Serialize, Deserialize)]
pub struct LayerMap(pub BTreeMap<Layer, Vec<String>>);

impl LayerMap {
    pub fn file(project: &Project) -> PathBuf {
        project.team_folder().join("flow/layers.toml")
    }

    pub(crate) fn load(project: &Project) -> Result<Option<Self>> {
        let file = Self::file(project);
        let read = || config::from_toml::<Self>(&files::read_text(&file)?)?.checked();
        file.exists().then(|| read().map_err(|error| anyhow!("{}:{error}", file.display()))).transpose()
    }

    fn checked(self) -> Result<Self> {
        self.0.values().flatten().try_for_each(|pattern| glob::validate(pattern)).map_err(anyhow::Error::msg)?;
        Ok(self)
    }

    pub(crate) fn layer_of(&self, path: &str) -> Layer {
        let globs = self.0.iter().flat_map(|(layer, globs)| globs.iter().map(move |pattern| (*layer, pattern)));
        let fitting = globs.filter(|(_, pattern)| glob::covers(pattern, path));
        fitting.max_by_key(|(_, pattern)| pattern.len()).map_or(Layer::L2, |(layer, _)| layer)
    }

    /// By the files' names, and then by the executor unless it is the dry run.
    pub fn classify(project: &Project, executor: &Executor) -> Result<Self> {
        let listing = git::run(&project.root, &["ls-files"])?;
        let found = |layer: Layer| {
            let names = layer.usual_names().split_whitespace();
            let used = names.filter(|name| layer == Layer::L5 || listing.lines().any(|path| glob::covers(name, path)));
            (layer, used.map(str::to_owned).collect())
        };
        let guess = Self(Layer::ALL.map(found).into());
        if executor.is_dry_run() {
            return Ok(guess);
        }
        let prompt = format!(
            "[twiceshy] {}\nA guess from the names alone:\n\n{}\n\nThe files:\n\n{}",
            include_str!("../prompts/layers.md"),
            json!(guess),
            clip(&listing, MAX_LISTING_BYTES)
        );
        let globs = json!({ "type": "array", "items": { "type": "string" } });
        let schema =
            strict_object(Layer::ALL.iter().map(|layer| (format!("{layer:?}"), globs.clone())).collect::<Value>());
        let job = Job {
            run: "init",
            stage: "Layers",
            prompt: &prompt,
            schema,
            folder: &project.root,
            may_edit: false,
            checks: &[],
            skills: None,
        };
        let answer = executor.run(&job)?.map_err(|failure| anyhow!("the executor {failure}"))?;
        last_object::<Self>(&answer).and_then(Self::checked).context("the executor's answer is no list of layers")
    }

    pub fn render(&self) -> String {
        let lines = Layer::ALL.map(|layer| {
            let globs = self.0.get(&layer).into_iter().flatten().map(|pattern| json!(pattern));
            format!("# {}\n{layer:?} = [{}]\n", layer.meaning(), crate::stage::names(globs))
        });
        format!(
            "# The longest glob that fits a file decides its layer. A file that none fits is in L2.\n\n{}",
            lines.join("\n")
        )
    }
}
