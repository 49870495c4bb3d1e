//! One request: what was asked for, in which language, and of which project.

use std::sync::Arc;

use anyhow::Result;
use twiceshy_core::correction::SkillState;
use twiceshy_learn::trends::Scope;
use twiceshy_store::Project;
use twiceshy_store::history::{History, Skill};

use super::Fields;
use super::site::{Activity, Shelf, Site};

/// These go along from page to page.
pub(super) const KEPT: [&str; 5] = ["project", "agent", "days", "lang", "theme"];
pub(super) const USUAL_DAYS: i64 = 30;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Language {
    En,
    Zh,
}

pub(super) struct View<'a> {
    pub site: &'a Site,
    pub query: Fields,
    pub language: Language,
    /// The chosen one, or else the one that the dashboard was started in.
    pub project: Project,
    pub history: History,
    pub activity: Arc<Activity>,
    pub shelf: Arc<Shelf>,
    /// False in an export, which has no links, forms or pages.
    pub is_live: bool,
    pub shows_quotes: bool,
}

impl<'a> View<'a> {
    pub(super) fn new(site: &'a Site, query: Fields, language: Language) -> Result<Self> {
        let is_chosen = |project: &&Project| query.get("project") == Some(&project.id) && project.id != site.project.id;
        let project = site.activity().projects.iter().find(is_chosen).unwrap_or(&site.project).clone();
        let (history, shelf) = (History::open(&project.home)?, site.shelf(&project)?);
        Ok(Self {
            site,
            query,
            language,
            project,
            history,
            activity: site.activity(),
            shelf,
            is_live: true,
            shows_quotes: true,
        })
    }

    /// The English or the Chinese.
    pub(super) fn t<T>(&self, english: T, chinese: T) -> T {
        if self.language == Language::En { english } else { chinese }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn scope(&self) -> Scope<'_> {
        let days = self
            .get("days")
            .map_or(Some(USUAL_DAYS), |days| days.parse().ok().filter(|days| (1..=3650).contains(days)));
        Scope { project: self.get("project"), agent: self.get("agent"), days }
    }

    pub(super) fn link(&self, page: &str, own: &[(&str, &str)]) -> String {
        self.address(format!("./{page}"), KEPT.into_iter(), own)
    }

    /// This page again, with some things changed.
    pub(super) fn again(&self, changed: &[(&str, &str)]) -> String {
        self.address(String::new(), self.query.keys().map(String::as_str), changed)
    }

    fn address<'k>(&self, path: String, kept: impl Iterator<Item = &'k str>, own: &[(&str, &str)]) -> String {
        let kept = kept
            .filter(|name| own.iter().all(|(other, _)| other != name))
            .filter_map(|name| Some((name, self.get(name)?)));
        let mut pairs: Vec<(&str, &str)> = kept.collect();
        pairs.sort();
        pairs.extend(own.iter().filter(|(_, value)| !value.is_empty()));
        format!("{path}?{}", serde_urlencoded::to_string(pairs).unwrap_or_default())
    }

    /// The part of a list that this page shows, and whether there is more.
    pub(super) fn paged<T>(&self, items: impl Iterator<Item = T>, length: usize) -> (Vec<T>, bool) {
        let mut rest = items.skip(self.page_number().saturating_mul(length));
        (rest.by_ref().take(length).collect(), rest.next().is_some())
    }

    pub(super) fn page_number(&self) -> usize {
        self.get("page").and_then(|page| page.parse::<u32>().ok()).unwrap_or(0) as usize
    }

    /// Words of the user's own, unless they are left out.
    pub(super) fn quote<'q>(&self, words: &'q str) -> &'q str {
        if self.shows_quotes { words } else { self.t("(words left out)", "（原话已略去）") }
    }

    pub(super) fn proposed_skills(&self) -> Result<Vec<Skill>> {
        let is_waiting = |skill: &Skill| skill.state == SkillState::Proposed && skill.project == self.project.id;
        Ok(self.history.skills()?.into_iter().filter(is_waiting).collect())
    }
}
