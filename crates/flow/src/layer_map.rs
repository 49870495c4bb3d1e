//! Which files of a repository belong to which layer.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_core::text::clip;
use twiceshy_judge::glob;
use twiceshy_store::{Project, config, files, git};

use crate::answer::{last_object, strict_object};
use crate::executor::{Executor, Task};
use crate::layer::Layer;
use crate::text::comma_separated;

const MAX_LISTING_BYTES: usize = 100 << 10;

/// Globs by layer. The longest glob that matches a file decides its layer. A file that none matches is code.
#[derive(Default, Serialize, Deserialize)]
pub struct LayerMap(pub BTreeMap<Layer, Vec<String>>);

impl LayerMap {
    pub fn file(project: &Project) -> PathBuf {
        project.team_folder().join("flow/layers.toml")
    }

    /// Returns `None` if the repository has not been sorted into layers.
    pub(crate) fn load(project: &Project) -> Result<Option<Self>> {
        let file = Self::file(project);
        if !file.exists() {
            return Ok(None);
        }
        let read = || config::from_toml::<Self>(&files::read_text(&file)?)?.validated();
        let map = read().map_err(|error| Error::invalid(format!("{}:{error}", file.display())))?;
        Ok(Some(map))
    }

    fn validated(self) -> Result<Self> {
        for pattern in self.0.values().flatten() {
            glob::validate(pattern).map_err(Error::invalid)?;
        }
        Ok(self)
    }

    pub(crate) fn layer_of(&self, path: &str) -> Layer {
        let (mut found, mut longest) = (Layer::L2, 0);
        for (layer, globs) in &self.0 {
            for pattern in globs {
                if pattern.len() >= longest && glob::covers(pattern, path) {
                    (found, longest) = (*layer, pattern.len());
                }
            }
        }
        found
    }

    /// Guesses the layers from the files' names, and has the executor correct the guess unless it is the dry run.
    pub fn classify(project: &Project, executor: &Executor) -> Result<Self> {
        let listing = git::run(&project.root, &["ls-files"])?;
        let guess = Self::guess(&listing);
        if executor.is_dry_run() {
            return Ok(guess);
        }
        let prompt = format!(
            "[twiceshy] {}\nA guess from the names alone:\n\n{}\n\nThe files:\n\n{}",
            include_str!("../prompts/layers.md"),
            json!(guess),
            clip(&listing, MAX_LISTING_BYTES)
        );
        let task = Task {
            run: "init",
            stage: "Layers",
            prompt: &prompt,
            schema: Self::schema(),
            folder: &project.root,
            may_edit: false,
            checks: &[],
            skills: None,
        };
        let answer = executor.run(&task)?.map_err(|failure| Error::system(format!("the executor {failure}")))?;
        last_object::<Self>(&answer).and_then(Self::validated).context("the executor's answer is no list of layers")
    }

    /// Gives each layer those of its usual globs that match a file in `listing`, which has one path a line.
    pub(crate) fn guess(listing: &str) -> Self {
        let mut map = Self::default();
        for layer in Layer::ALL {
            // Local notes are not committed, so they would never be found in the listing.
            let is_used =
                |pattern: &&str| layer == Layer::L5 || listing.lines().any(|path| glob::covers(pattern, path));
            map.0.insert(layer, layer.usual_globs().filter(is_used).map(str::to_owned).collect());
        }
        map
    }

    fn schema() -> Value {
        let globs = json!({ "type": "array", "items": { "type": "string" } });
        strict_object(Layer::ALL.iter().map(|layer| (format!("{layer:?}"), globs.clone())).collect())
    }

    /// The text of `layers.toml`.
    pub fn render(&self) -> String {
        let mut text =
            "# The longest glob that fits a file decides its layer. A file that none fits is in L2.\n".to_owned();
        for layer in Layer::ALL {
            let quoted = self.0.get(&layer).into_iter().flatten().map(|pattern| json!(pattern));
            text += &format!("\n# {}\n{layer:?} = [{}]\n", layer.meaning(), comma_separated(quoted));
        }
        text
    }
}
