//! The workflow's runs, by stage. The script keeps the `data-live` part current while the page is open.

use std::cmp::Reverse;
use std::iter::once;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_app::App;
use twiceshy_core::text::one_line;
use twiceshy_flow::machine::RunState;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::Summary;
use twiceshy_store::Project;

use super::run::{record, state_badge};
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, empty_state, own_words, with_code_spans};
use crate::web::view::View;

/// Each refresh reads the journals of this many runs of a project, the latest ones.
const RUNS_READ: usize = 100;
const RUNS_ON_A_PAGE: usize = 50;
const FIRST_COMMAND: &str = "twiceshy flow start \"Add a --version flag\" --executor dry-run --auto";

struct Listed<'p> {
    project: &'p Project,
    run: Summary,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    NeedsYou,
    AtWork,
    Ended,
}

impl Group {
    fn of(run: &Summary) -> Self {
        match run.state {
            RunState::Running | RunState::Done if run.is_driven => Self::AtWork,
            RunState::Done if run.awaits_landing => Self::NeedsYou,
            RunState::Done | RunState::Stopped => Self::Ended,
            RunState::Running | RunState::Waiting | RunState::Blocked => Self::NeedsYou,
        }
    }

    fn parameter(self) -> &'static str {
        match self {
            Self::NeedsYou => "needs-you",
            Self::AtWork => "at-work",
            Self::Ended => "ended",
        }
    }

    fn title(self, view: &View) -> String {
        match self {
            Self::NeedsYou => text!(view, "workflow-needs-you"),
            Self::AtWork => text!(view, "workflow-open"),
            Self::Ended => text!(view, "workflow-ended"),
        }
    }
}

/// As many as the list shows under that heading.
pub(in crate::web) fn runs_that_need_you(app: &App) -> usize {
    app.runs(RUNS_READ).iter().flatten().filter(|run| Group::of(run) == Group::NeedsYou).count()
}

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let (mut runs, mut problems, mut has_older) = (Vec::new(), Vec::new(), false);
    for project in projects(view).filter(|project| view.allows("project", &project.id)) {
        let read = view.site.app(project).runs(RUNS_READ + 1);
        has_older |= read.len() > RUNS_READ;
        for run in read.into_iter().take(RUNS_READ) {
            match run {
                Ok(run) => runs.push(Listed { project, run }),
                Err(error) => problems.push(error.to_string()),
            }
        }
    }
    let body = html! {
        (heading(view))
        .stack data-live {
            @if view.is_live {
                @for problem in &problems {
                    p.problem { (view.explained(&text!(view, "workflow-unreadable"), problem)) }
                }
            }
            @if runs.is_empty() {
                .card { (empty_state(text!(view, "workflow-empty"), Some(FIRST_COMMAND))) }
            } @else {
                (runs_per_stage(view, &runs))
                (lists(view, runs))
            }
            @if has_older {
                p.muted { (with_code_spans(&text!(view, "workflow-older", count = RUNS_READ))) }
            }
        }
    };
    Ok(Page { section: "workflow", body })
}

fn projects<'v>(view: &'v View) -> impl Iterator<Item = &'v Project> {
    let here = &view.app.project;
    once(here).chain(view.activity.projects.iter().filter(|project| project.id != here.id))
}

fn heading(view: &View) -> Markup {
    let projects = projects(view).map(|project| (project.id.as_str(), view.project_label(project)));
    let groups = [Group::NeedsYou, Group::AtWork, Group::Ended].map(|group| (group.parameter(), group.title(view)));
    let orders = [
        ("", text!(view, "workflow-sort-need")),
        ("latest", text!(view, "workflow-sort-latest")),
        ("oldest", text!(view, "workflow-sort-oldest")),
        ("stage", text!(view, "workflow-sort-stage")),
        ("project", text!(view, "workflow-sort-project")),
    ];
    let (any_project, any_state) = (text!(view, "filter-all-projects"), text!(view, "workflow-any-state"));
    let search = text!(view, "workflow-search");
    html! {
        .heading {
            div {
                h1 { (text!(view, "section-workflow")) }
                p.lead { (text!(view, "workflow-lead")) }
            }
        }
        @if view.is_live {
            form.filters data-submits role="search" {
                (view.kept_fields(&["project"]))
                input type="search" name="q" value=[view.parameter("q")] data-key="/"
                    aria-label=(search) placeholder=(search);
                (view.select("project", text!(view, "filter-project"), once(("", any_project)).chain(projects)))
                (view.select("state", text!(view, "workflow-state"), once(("", any_state)).chain(groups)))
                (view.select("sort", text!(view, "workflow-sort"), orders))
                button { (text!(view, "filter-show")) }
            }
        }
    }
}

fn runs_per_stage(view: &View, runs: &[Listed]) -> Markup {
    let open: Vec<_> = runs.iter().filter(|own| Group::of(&own.run) != Group::Ended).collect();
    html! {
        ol.card.stages {
            @for stage in Stage::all() {
                @let count = open.iter().filter(|own| own.run.stage == stage).count();
                li id={ "stage-" (stage) } class=(if count > 0 { "warn" } else { "plain" }) {
                    i {
                        @if count > 0 { (count) }
                    }
                    (view.keyword(stage))
                }
            }
        }
    }
}

/// Unless the reader has chosen an order, each group has a card, and what needs the reader comes first.
fn lists(view: &View, mut runs: Vec<Listed>) -> Markup {
    runs.retain(|Listed { run, .. }| {
        view.allows("state", Group::of(run).parameter()) && view.is_searched_for(&format!("{} {}", run.id, run.request))
    });
    runs.sort_by_key(|own| Reverse(own.run.at));
    let order = view.parameter("sort").filter(|order| ["latest", "oldest", "stage", "project"].contains(order));
    match order {
        None => runs.sort_by_key(|own| Group::of(&own.run)),
        Some("oldest") => runs.reverse(),
        Some("stage") => runs.sort_by_key(|own| own.run.stage),
        Some("project") => runs.sort_by_cached_key(|own| view.project_label(own.project)),
        Some(_) => {}
    }
    let (runs, has_more) = view.paged(runs.into_iter(), if view.is_live { RUNS_ON_A_PAGE } else { RUNS_READ });
    html! {
        @if runs.is_empty() {
            .card { (empty_state(text!(view, "workflow-none-match"), None)) }
        } @else if order.is_some() {
            .card { (run_list(view, &runs)) }
        } @else {
            @for runs in runs.chunk_by(|one, next| Group::of(&one.run) == Group::of(&next.run)) {
                @let group = Group::of(&runs[0].run);
                div id={ "runs-" (group.parameter()) } { (card(group.title(view), run_list(view, runs))) }
            }
        }
        (view.pager(has_more))
    }
}

fn run_list(view: &View, runs: &[Listed]) -> Markup {
    html! {
        ul.list.runs {
            @for Listed { project, run } in runs {
                // An id begins with the words of the request, which an export may have to leave out.
                li id=[view.is_live.then(|| format!("run-{}", run.id))] {
                    span.first { (state_badge(view, run)) }
                    .what {
                        @let request = own_words(&one_line(&view.quote(&run.request), 140));
                        (view.anchor("run", &[("id", &run.id), ("project", &project.id)], request))
                        small {
                            span translate="no" { (view.project_label(project)) }
                            " · " (view.keyword(run.stage)) " · " code { (run.executor) }
                        }
                        @if !view.is_live && view.shows_quotes {
                            @if let Ok(run) = view.app.open_run(Some(&run.id)) {
                                (record::exported_artefacts(view, &run))
                            }
                        }
                    }
                    (view.time(run.at))
                }
            }
        }
    }
}
