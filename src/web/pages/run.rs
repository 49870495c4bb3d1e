//! One workflow run in full. The script reloads the `data-live` part while the page is open.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_flow::machine::{Decision, RunState};
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::{Evidence, Need, StageState, Status};
use twiceshy_store::files;

use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, hidden_fields, with_code_spans};
use crate::web::view::View;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let run = view.app.open_run(view.parameter("id"))?;
    let status = Status::of(&run)?;
    let patch = status.diff(&run).unwrap_or_else(|error| format!("{error:#}"));
    let body = html! {
        .stack data-live {
            (heading(view, &run, &status))
            (stages(view, &status))
            .columns.wide-right {
                .stack {
                    (card(text!(view, "run-next"), next_step(view, &status)))
                    (card(text!(view, "run-evidence"), evidence(view, &status.evidence)))
                }
                .stack {
                    (card(text!(view, "run-change"), diff(view, &patch)))
                    (card(text!(view, "run-artefacts"), artefacts(view, &run, &status)))
                }
            }
        }
    };
    Ok(Page { section: "workflow", body })
}

fn heading(view: &View, run: &Run, status: &Status) -> Markup {
    html! {
        .heading {
            div {
                h1 { (one_line(&run.order.request, 160)) }
                p.lead {
                    (view.badge(status.summary.state)) " "
                    code { (run.id) }
                    " · " (run.order.executor)
                    " · " (view.time(status.summary.at))
                }
            }
        }
    }
}

fn stages(view: &View, status: &Status) -> Markup {
    html! {
        ol.card.stages {
            @for progress in &status.stages {
                li class={ (stage_tone(progress.status)) " " (progress.status) } title=(progress.stage) {
                    i {
                        @if progress.status == StageState::Passed { "✓" }
                    }
                    (view.keyword(progress.stage))
                    small {
                        @if progress.attempts > 1 {
                            (text!(view, "count-attempts", count = progress.attempts))
                        } @else {
                            (view.keyword(progress.status))
                        }
                    }
                }
            }
        }
    }
}

/// The CSS class that colours a stage.
fn stage_tone(state: StageState) -> &'static str {
    match state {
        StageState::Passed | StageState::Current(RunState::Done) => "good",
        StageState::Current(RunState::Running) => "calm",
        StageState::Current(RunState::Waiting) => "warn",
        StageState::Failed | StageState::Current(RunState::Blocked) => "bad",
        StageState::Current(RunState::Stopped) | StageState::Skipped | StageState::Pending => "plain",
    }
}

/// What the run is waiting for, and the decisions that the user can take.
fn next_step(view: &View, status: &Status) -> Markup {
    let explanation = match status.need {
        Need::Waiting => text!(view, "run-at-work"),
        Need::Resuming => text!(view, "run-needs-resuming"),
        Need::Approval => text!(view, "run-needs-approval"),
        Need::LastDecision => text!(view, "run-needs-last-decision"),
        Need::Reverifying => text!(view, "run-needs-reverifying"),
        Need::Unblocking => text!(view, "run-needs-mending"),
        Need::Applying => text!(view, "run-approved"),
        Need::Nothing => text!(view, "run-refused"),
    };
    html! {
        p { (explanation) }
        @if let Some(blocker) = &status.blocker {
            p.problem { (with_code_spans(blocker)) }
        }
        @for caution in &status.cautions {
            p.caution { (with_code_spans(caution)) }
        }
        @if status.need == Need::Applying {
            code.command { "twiceshy flow land " (status.summary.id) }
        }
        @if status.decisions.contains(&Decision::Rework) {
            (decision_form(view, status))
            (rework_form(view, status))
        }
    }
}

/// Sent with each decision, so that it is refused if the run has moved on since the page was loaded.
fn revision_field(status: &Status) -> Markup {
    hidden_fields(&[("revision", &status.revision.to_string())])
}

fn decision_form(view: &View, status: &Status) -> Markup {
    html! {
        form.buttons method="post" {
            (revision_field(status))
            @if status.decisions.contains(&Decision::Go) {
                button.primary name="do" value="go" { (text!(view, "run-go")) }
            } @else {
                button.primary name="do" value="resume" { (text!(view, "run-resume")) }
            }
            button name="do" value="no-go" { (text!(view, "run-no-go")) }
        }
    }
}

fn rework_form(view: &View, status: &Status) -> Markup {
    let current = status.summary.stage;
    let suggested = current.min(Stage::Implementation);
    let question = text!(view, "run-feedback");
    html! {
        details #rework {
            summary { (text!(view, "run-send-back")) }
            form method="post" {
                (revision_field(status))
                select name="to" aria-label=(text!(view, "run-back-to")) {
                    @for stage in Stage::all().filter(|stage| *stage <= current) {
                        option value=(stage) selected[stage == suggested] { (view.keyword(stage)) }
                    }
                }
                textarea name="text" rows="3" aria-label=(question) placeholder=(question) {}
                button name="do" value="rework" { (text!(view, "run-rework")) }
            }
        }
    }
}

fn evidence(view: &View, evidence: &[Evidence]) -> Markup {
    html! {
        @if evidence.is_empty() {
            p.muted { (text!(view, "run-evidence-empty")) }
        }
        @for (number, Evidence { check, is_fresh }) in evidence.iter().enumerate() {
            @let exit_code = check.exit_code.map_or("–".into(), |code| code.to_string());
            details id={ "check" (number) } open[!check.passed()] {
                summary {
                    code { (check.command) }
                    " " (view.badge(if check.passed() { "passed" } else { "failed" }))
                    " " (view.badge(if *is_fresh { "fresh" } else { "stale" }))
                }
                small { (text!(view, "run-check-result", code = exit_code, tree = &check.tree[..8])) }
                @if !check.output.trim().is_empty() {
                    (view.text_block(&check.output))
                }
            }
        }
    }
}

fn diff(view: &View, patch: &str) -> Markup {
    if patch.is_empty() {
        return html! { p.muted { (text!(view, "run-change-empty")) } };
    }
    view.diff(patch, "twiceshy flow diff")
}

/// The request, each stage's document and the journal. Each has an id, by which the script keeps it unfolded.
fn artefacts(view: &View, run: &Run, status: &Status) -> Markup {
    html! {
        details #request {
            summary {
                b { (text!(view, "run-request")) }
            }
            (view.text_block(&run.order.request))
        }
        @for progress in &status.stages {
            @if let Some(file) = &progress.artefact {
                details id=(progress.stage) open[progress.stage == status.summary.stage] {
                    summary {
                        b { (view.keyword(progress.stage)) }
                        " "
                        code { (progress.stage.contract().artefact) }
                        @if progress.is_placeholder {
                            " " (view.badge("placeholder"))
                        }
                    }
                    (view.markdown(&files::read_text(file).unwrap_or_else(|error| format!("{error:#}"))))
                }
            }
        }
        (journal(view, run))
    }
}

fn journal(view: &View, run: &Run) -> Markup {
    html! {
        details #journal {
            summary {
                b { (text!(view, "run-journal")) }
            }
            ul.rows {
                @for entry in run.entries() {
                    li {
                        span { (view.keyword(entry.stage)) " · " (view.keyword(entry.step)) }
                        small { (one_line(&entry.result, 120)) }
                    }
                }
            }
        }
    }
}
