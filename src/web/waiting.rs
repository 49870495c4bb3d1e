//! How much waits for the user in each project. It is counted in the background, so that no page has to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_app::App;
use twiceshy_core::correction::SkillState;
use twiceshy_core::rule::Scope;
use twiceshy_learn::jobs::{Job, JobKind};
use twiceshy_learn::review::Item;
use twiceshy_reports::trends::Trends;
use twiceshy_rules::cache::{self, Check};
use twiceshy_store::Project;

use super::messages::text;
use super::pages::workflow::runs_that_need_you;
use super::site::Site;
use super::view::View;

const PROJECTS_SHOWN: usize = 12;

#[derive(Clone, Copy, Default)]
pub(super) struct Waiting {
    /// Rules and proposals. Global ones are left out, since every project's review has them.
    pub rules: usize,
    pub skills: usize,
    pub runs: usize,
    pub jobs: usize,
}

impl Waiting {
    pub(super) fn reviews(self) -> usize {
        self.rules + self.skills
    }
}

struct Counted {
    waiting: Waiting,
    /// They are replaced whenever the history changes.
    history: Weak<Trends>,
    folders: u64,
}

/// By project id.
#[derive(Default)]
pub(super) struct Counts(Mutex<HashMap<String, Counted>>);

impl Counts {
    pub(super) fn of(&self, project: &Project) -> Waiting {
        self.all().get(&project.id).map(|counted| counted.waiting).unwrap_or_default()
    }

    pub(super) fn refresh_all(&self, site: &Site) {
        for project in &site.snapshots.activity().projects {
            // The project's own pages say what is wrong with it.
            let _ = self.refresh(site, project);
        }
    }

    pub(super) fn refresh(&self, site: &Site, project: &Project) -> Result<()> {
        let (app, folders) = (site.app(project), cache::stamp(project, Check::Folders));
        let history = Arc::downgrade(&site.snapshots.activity().trends);
        let is_current = |known: &&Counted| known.folders == folders && known.history.ptr_eq(&history);
        let known = self.all().get(&project.id).filter(is_current).map(|known| known.waiting);
        let waiting = Waiting { runs: runs_that_need_you(&app), ..known.map_or_else(|| all_but_runs(site, &app), Ok)? };
        self.all().insert(project.id.clone(), Counted { waiting, history, folders });
        Ok(())
    }

    fn all(&self) -> MutexGuard<'_, HashMap<String, Counted>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn all_but_runs(site: &Site, app: &App) -> Result<Waiting> {
    let own = |items: &[Item]| items.iter().filter(|item| scope_of(item) != Scope::Global).count();
    // A snapshot is kept current for good, so none is made for a project that nobody has opened.
    let rules = match app.project.id == site.project.id {
        true => own(&site.snapshots.refresh(&app.project)?.waiting),
        false => own(&app.waiting_for_review()?),
    };
    let mut skills = app.skills()?;
    skills.retain(|skill| skill.state == SkillState::Proposed && skill.project == app.project.id);
    Ok(Waiting { rules, skills: skills.len(), jobs: jobs_left(app, &app.job_queue()?)?, runs: 0 })
}

/// A history opens one job at a time. Those that are still to come count too, as they do in `learn`.
pub(super) fn jobs_left(app: &App, open: &[Job]) -> Result<usize> {
    let of_history = open.iter().filter(|job| job.subject.kind() == JobKind::History).count();
    let to_come = if of_history > 0 { app.history_left()?.jobs.saturating_sub(of_history) } else { 0 };
    Ok(open.len() + to_come)
}

pub(super) fn scope_of(item: &Item) -> Scope {
    match item {
        Item::Proposal(proposal) => proposal.scope,
        Item::Rule { source, .. } => source.scope,
    }
}

impl View<'_> {
    /// The other projects in which `count` finds something, those with the most first. An export has none.
    pub(super) fn waiting_elsewhere(&self, count: fn(Waiting) -> usize) -> Vec<(&Project, usize)> {
        let others = self.activity.projects.iter().filter(|project| self.is_live && project.id != self.app.project.id);
        let mut counted: Vec<_> = others.map(|project| (project, count(self.site.counts.of(project)))).collect();
        counted.retain(|(_, count)| *count > 0);
        counted.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        counted
    }

    /// Items of a `ul.rows` list that lead to `page` in each of those projects.
    pub(super) fn rows_elsewhere(&self, page: &str, label: &str, counted: &[(&Project, usize)]) -> Markup {
        let (shown, rest) = counted.split_at(counted.len().min(PROJECTS_SHOWN));
        html! {
            @for (project, count) in shown {
                li {
                    a href=(self.link(page, &[("project", &project.id)])) {
                        (label) " · " (self.project_label(project))
                    }
                    span.count { (count) }
                }
            }
            @if !rest.is_empty() {
                li {
                    (text!(self, "needs-more-projects", count = rest.len()))
                    span.count { (rest.iter().map(|(_, count)| count).sum::<usize>()) }
                }
            }
        }
    }
}
