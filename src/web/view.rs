//! One request: what was asked for, in which language, and of which project.

use std::sync::Arc;

use anyhow::{Result, ensure};
use twiceshy_app::App;
use twiceshy_app::snapshot::{Activity, ProjectRules};
use twiceshy_core::correction::SkillState;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_reports::trends::Selection;
use twiceshy_store::Project;
use twiceshy_store::history::Skill;

use super::Fields;
use super::export::PublicWords;
use super::messages::{Language, text};
use super::notices;
use super::pages::refusal::Refusal;
use super::site::Site;

/// The query parameters that links and forms carry from page to page.
pub(super) const KEPT_PARAMETERS: [&str; 5] = ["project", "agent", "days", "lang", "theme"];
pub(super) const DEFAULT_DAYS: i64 = 30;
const MAX_DAYS: i64 = 3650;

pub(super) struct View<'a> {
    pub site: &'a Site,
    pub query: Fields,
    pub language: Language,
    /// For the project that the user chose, or else the one that the dashboard was started in.
    pub app: App,
    pub activity: Arc<Activity>,
    pub rules: Arc<ProjectRules>,
    /// False in an export, which has no links, forms or paging.
    pub is_live: bool,
    /// False in an export that leaves out the user's own words.
    pub shows_quotes: bool,
    /// In such an export, what stands for each rule's id and text.
    pub public_words: Option<&'a PublicWords<'a>>,
}

impl<'a> View<'a> {
    pub(super) fn new(site: &'a Site, query: Fields, language: Language) -> Result<Self> {
        let is_chosen = |project: &&Project| query.get("project") == Some(&project.id) && project.id != site.project.id;
        let known = || site.snapshots.activity().projects.iter().find(is_chosen).cloned();
        let mut chosen = known();
        if chosen.is_none() && query.get("project").is_some_and(|id| !id.is_empty() && *id != site.project.id) {
            // The project may be newer than the snapshot.
            site.snapshots.refresh(&site.project)?;
            chosen = known();
        }
        let app = site.app(&chosen.unwrap_or_else(|| site.project.as_it_is_now()));
        let (rules, activity) = (site.snapshots.rules(&app.project)?, site.snapshots.activity());
        Ok(Self { site, query, language, app, activity, rules, is_live: true, shows_quotes: true, public_words: None })
    }

    /// An address for a project that is not known must not show or change another one.
    pub(super) fn require_known_project(&self) -> Result<()> {
        let is_known = |id: &str| id == self.app.project.id || id == self.site.project.id;
        let unknown = || Refusal::not_found(text!(self, "refusal-no-project"));
        ensure!(self.parameter("project").is_none_or(is_known), unknown());
        Ok(())
    }

    /// The name by which a link finds this very rule.
    pub(super) fn name_of(&self, source: &ScopedRule) -> String {
        self.rules.book.name_of(&source.key())
    }

    /// A query parameter. An empty one counts as absent.
    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The project, agent and period that the filters select. A period that is not a valid number means all time.
    pub(super) fn scope(&self) -> Selection<'_> {
        let days = match self.parameter("days") {
            Some(days) => days.parse().ok().filter(|days| (1..=MAX_DAYS).contains(days)),
            None => Some(DEFAULT_DAYS),
        };
        Selection { project: self.parameter("project"), agent: self.parameter("agent"), days }
    }

    /// The address of another page, with the kept parameters and the given ones.
    pub(super) fn link(&self, page: &str, parameters: &[(&str, &str)]) -> String {
        format!("./{page}?{}", self.query_string(KEPT_PARAMETERS.into_iter(), parameters))
    }

    /// The address of this page, with some parameters changed.
    pub(super) fn link_here(&self, changed: &[(&str, &str)]) -> String {
        let kept = self.query.keys().map(String::as_str).filter(|name| *name != notices::PARAMETER);
        format!("?{}", self.query_string(kept, changed))
    }

    fn query_string<'k>(&self, kept: impl Iterator<Item = &'k str>, changed: &[(&str, &str)]) -> String {
        let mut pairs: Vec<(&str, &str)> = kept
            .filter(|name| changed.iter().all(|(other, _)| other != name))
            .filter_map(|name| Some((name, self.parameter(name)?)))
            .collect();
        pairs.sort();
        pairs.extend(changed.iter().filter(|(_, value)| !value.is_empty()));
        serde_urlencoded::to_string(pairs).unwrap_or_default()
    }

    /// Whether `text` has every word of the search box.
    pub(super) fn is_searched_for(&self, text: &str) -> bool {
        self.parameter("q").is_none_or(|search| {
            let text = text.to_lowercase();
            search.to_lowercase().split_whitespace().all(|word| text.contains(word))
        })
    }

    /// Whether the list `filter` is set to `value`, or to nothing.
    pub(super) fn allows(&self, filter: &str, value: &str) -> bool {
        self.parameter(filter).is_none_or(|chosen| chosen == value)
    }

    /// The part of a list that this page shows, and whether there is more.
    pub(super) fn paged<T>(&self, items: impl Iterator<Item = T>, length: usize) -> (Vec<T>, bool) {
        let mut rest = items.skip(self.page_number().saturating_mul(length));
        (rest.by_ref().take(length).collect(), rest.next().is_some())
    }

    pub(super) fn page_number(&self) -> usize {
        self.parameter("page").and_then(|page| page.parse::<u32>().ok()).unwrap_or(0) as usize
    }

    /// The user's own words, or a note that they are left out.
    pub(super) fn quote(&self, words: &str) -> String {
        match (self.shows_quotes, self.is_live) {
            (false, _) => text!(self, "text-left-out"),
            (true, true) => words.to_owned(),
            // A file that a person wrote, such as AGENTS.md, has not been redacted.
            (true, false) => twiceshy_store::redact(words).to_string(),
        }
    }

    pub(super) fn proposed_skills(&self) -> Result<Vec<Skill>> {
        let is_waiting = |skill: &Skill| skill.state == SkillState::Proposed && skill.project == self.app.project.id;
        Ok(self.app.skills()?.into_iter().filter(is_waiting).collect())
    }
}
