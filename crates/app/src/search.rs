//! Search, and the embedding model that finds things by their meaning.

use std::path::PathBuf;

use anyhow::Context;
use twiceshy_core::Error;
use twiceshy_embed::Model;
use twiceshy_memory::catalogue::Catalogue;
use twiceshy_memory::search::{Hit, Query, SearchIndex};
use twiceshy_memory::{duplicates, model};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::config::DEFAULT_MODEL;

use crate::{App, Progress, Result};

/// So that a search answers within a second or two, however much is new.
const PASSAGES_PER_SEARCH: usize = 100;
/// The rest of a long history is embedded after later turns.
const PASSAGES_AT_WARMUP: usize = 2000;

impl App {
    /// Best first. `progress` is told of the passages that are embedded on the way.
    pub fn search(&self, query: &Query, progress: Progress) -> Result<Vec<Hit>> {
        let (history, model) = (self.history()?, self.model()?);
        Ok(SearchIndex::with(&self.project, history, model.as_ref(), |index| {
            index.embed(PASSAGES_PER_SEARCH, progress)?;
            index.search(query)
        })?)
    }

    /// `None` without one, and with a warning if it cannot be used.
    pub(crate) fn model(&self) -> Result<Option<Model>> {
        Ok(model::open(self.home(), &self.config()?).inspect_err(|error| self.warn(error)).unwrap_or_default())
    }

    /// `None` when the settings switch the model off.
    pub fn model_file(&self) -> Result<Option<PathBuf>> {
        Ok(model::file(self.home(), &self.config()?))
    }

    /// Whether the model that the settings name is there, and whole.
    pub fn has_model(&self) -> Result<bool> {
        Ok(model::open(self.home(), &self.config()?).ok().flatten().is_some_and(|model| model.is_whole()))
    }

    pub fn lacks_default_model(&self) -> bool {
        let config = self.config().unwrap_or_default();
        config.recall.model == DEFAULT_MODEL && model::file(self.home(), &config).is_some_and(|file| !file.exists())
    }

    /// `progress` is told of each file's bytes.
    pub fn install_model(&self, progress: Progress) -> Result<()> {
        let failed = Error::system("the model was not installed, and nothing else has changed")
            .hint("Run `twiceshy warmup` again to go on from where it stopped.");
        model::install(self.home(), &self.config()?, &self.host.model_hub(), progress).context(failed)?;
        Ok(())
    }

    /// Embeds the rules, the facts and the latest of the history.
    pub fn warm_up(&self, progress: Progress) -> Result<()> {
        self.history()?;
        self.update_indexes(self.model()?.as_ref(), PASSAGES_AT_WARMUP, progress)
    }

    /// Brings the catalogue and the search index up to date. At most `passages` of the latter are embedded.
    pub(crate) fn update_indexes(&self, model: Option<&Model>, passages: usize, progress: Progress) -> Result<()> {
        let (project, history) = (&self.project, self.stored_history()?);
        if let Some(model) = model {
            SearchIndex::with(project, history, Some(model), |index| index.embed(passages, progress))?;
            duplicates::merge(history, project, model)?;
        }
        Catalogue::build(project, &mut Compiled::open(project, Check::EveryFile), model, usize::MAX)?;
        Ok(())
    }
}
