//! One workflow run in full. The script keeps the `data-live` part current while the page is open.

mod causes;
pub(in crate::web) mod checks;
pub(in crate::web) mod ending;
mod next;
pub(super) mod record;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::ErrorKind;
use twiceshy_core::text::{digest, one_line};
use twiceshy_flow::consent;
use twiceshy_flow::machine::{Decision, RunState};
use twiceshy_flow::run::Run;
use twiceshy_flow::status::{StageState, StageStatus, Status, Summary};

use super::refusal::Refusal;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, own_words};
use crate::web::view::View;

/// A run, and all that one request has found out about it.
pub(in crate::web) struct Shown<'r> {
    pub run: &'r Run,
    pub status: Status,
    patch: Result<String>,
}

impl<'r> Shown<'r> {
    pub(in crate::web) fn of(run: &'r Run) -> Result<Self> {
        let status = Status::of(run)?;
        Ok(Self { run, patch: status.diff(run), status })
    }

    /// Whether a change to checks or tests lacks the user's yes.
    pub(in crate::web) fn needs_consent(&self) -> bool {
        self.status.consent.iter().any(|change| !change.is_accepted)
    }

    /// Sent with each form, which is refused if the run is no longer as the page showed it. A go is also given to the
    /// files, which can change without an entry in the journal. The number of entries comes first.
    pub(in crate::web) fn revision(&self) -> String {
        let may_go = self.status.decisions.contains(&Decision::Go);
        let patch = if may_go { self.patch.as_deref().unwrap_or_default() } else { "" };
        let subject = format!("{} {may_go} {} {patch}", self.run.id, consent::seal(&self.status.consent));
        format!("{}-{}", self.status.revision, digest(&subject))
    }
}

pub(in crate::web) fn open(view: &View) -> Result<Run> {
    view.app.open_run(view.parameter("id")).map_err(|error| match error.kind {
        ErrorKind::NotFound => Refusal::not_found(text!(view, "run-not-found")).into(),
        _ => error.into(),
    })
}

pub(in crate::web) fn address(view: &View, run: &Run) -> String {
    view.link("run", &[("id", &run.id)])
}

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let run = open(view)?;
    let shown = Shown::of(&run)?;
    // A plan is not live, because it may ask a remote, and because it is what the user agrees to.
    let plan = match view.parameter("plan") {
        Some("commit") => ending::landing_plan(view, &shown, false)?,
        Some("pull-request") => ending::landing_plan(view, &shown, true)?,
        Some("clean") => ending::cleaning_plan(view, &shown)?,
        _ => return Ok(Page { section: "workflow", body: live(view, &shown)? }),
    };
    Ok(Page { section: "workflow", body: html! { (heading(view, &shown.status.summary)) (plan) } })
}

fn live(view: &View, shown: &Shown) -> Result<Markup> {
    let Shown { run, status, .. } = shown;
    Ok(html! {
        .stack data-live {
            (heading(view, &status.summary))
            ol.card.stages {
                @for progress in &status.stages { (stage(view, progress, &status.summary)) }
            }
            .columns.wide-right {
                .stack #steering {
                    (part("next", text!(view, "run-next"), Some(next::next_step(view, shown))))
                    (part("findings", text!(view, "run-findings"), record::findings(view, run)?))
                    (part("cautions", text!(view, "run-cautions"), record::cautions(view, run)?))
                    (part("notes", text!(view, "run-notes"), record::notes(view, run)))
                    (part("evidence", text!(view, "run-evidence"), Some(record::evidence(view, &status.evidence))))
                }
                .stack #reading {
                    (part("artefacts", text!(view, "run-artefacts"), Some(record::artefacts(view, run, status))))
                    (part("change", text!(view, "run-change"), Some(change(view, shown))))
                    .card { (record::journal(view, run)) }
                }
            }
        }
    })
}

/// A card that may come and go. By its id the script tells it from its neighbours.
fn part(id: &str, title: String, body: Option<Markup>) -> Markup {
    html! {
        @if let Some(body) = body {
            div id=(id) { (card(title, body)) }
        }
    }
}

fn heading(view: &View, run: &Summary) -> Markup {
    html! {
        .heading {
            div {
                h1 { (own_words(&one_line(&run.request, 160))) }
                p.lead {
                    (state_badge(view, run)) " "
                    code { (run.id) }
                    " · " span translate="no" { (view.project_label(&view.app.project)) }
                    " · " code { (run.executor) }
                    " · " (view.time(run.at))
                }
            }
        }
    }
}

/// `running` means only that there is work to do, and `done` only that the run has had its last go.
pub(super) fn state_badge(view: &View, run: &Summary) -> Markup {
    let badge = |tone: &str, label: String| html! { span class={ "badge " (tone) } { (label) } };
    match (run.state, run.is_driven) {
        (RunState::Running, true) => while_connected(view, view.badge(run.state)),
        (RunState::Running, false) => badge("warn", text!(view, "run-state-idle")),
        (RunState::Done, true) if run.awaits_landing => {
            while_connected(view, badge("calm", text!(view, "run-state-landing")))
        }
        (RunState::Done, _) if run.awaits_landing => badge("warn", text!(view, "run-state-approved")),
        (RunState::Done, _) => badge("good", text!(view, "run-state-landed")),
        _ => view.badge(run.state),
    }
}

/// A claim about this very moment, which a page that has lost its server cannot make.
fn while_connected(view: &View, claim: Markup) -> Markup {
    html! {
        span.if-connected { (claim) }
        span.if-lost { span.badge.plain { (text!(view, "run-state-unknown")) } }
    }
}

fn stage(view: &View, progress: &StageStatus, run: &Summary) -> Markup {
    let (tone, sign) = match progress.status {
        StageState::Passed | StageState::Current(RunState::Done) => ("good", "✓"),
        StageState::Failed => ("bad", "✕"),
        StageState::Current(RunState::Blocked) => ("bad", "!"),
        StageState::Current(RunState::Running) if run.is_driven => ("calm", ""),
        StageState::Current(RunState::Running | RunState::Waiting) => ("warn", ""),
        StageState::Current(RunState::Stopped) | StageState::Skipped | StageState::Pending => ("plain", ""),
    };
    html! {
        li id={ "stage-" (progress.stage) } class={ (tone) " " (progress.status) } {
            i aria-hidden="true" { (sign) }
            (view.keyword(progress.stage))
            small {
                @match progress.status {
                    StageState::Current(RunState::Running) if run.is_driven => {
                        (while_connected(view, html! { (view.keyword(progress.status)) }))
                    },
                    StageState::Current(RunState::Running) => (text!(view, "run-state-idle")),
                    _ => (view.keyword(progress.status)),
                }
            }
            @if progress.attempts > 1 {
                small { (text!(view, "count-attempts", count = progress.attempts)) }
            }
        }
    }
}

fn change(view: &View, shown: &Shown) -> Markup {
    html! {
        @match &shown.patch {
            Ok(patch) if patch.is_empty() => p.muted { (text!(view, "run-change-empty")) },
            Ok(patch) => (view.diff(patch, &format!("twiceshy flow diff {}", shown.run.id))),
            Err(error) => p.muted { (text!(view, "run-change-unreadable")) " " (view.stored(&format!("{error:#}"))) },
        }
    }
}
