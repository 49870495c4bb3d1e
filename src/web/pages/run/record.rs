//! What there is to read about a run: cautions, notes, evidence, documents and steps.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::{clip, digest, one_line};
use twiceshy_flow::cause::{Cause, Stored};
use twiceshy_flow::journal::Entry;
use twiceshy_flow::machine::{Decision, Input, Outcome};
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::{Evidence, Need, Status};
use twiceshy_store::files;

use crate::web::messages::text;
use crate::web::parts::own_words;
use crate::web::view::View;

const STEPS_SHOWN: usize = 400;

/// What the reviewer made of the diff and the user's advice.
pub(super) fn findings(view: &View, run: &Run) -> Result<Option<Markup>> {
    let mut found = run.cautions()?;
    found.retain(|(_, cause)| is_of_the_reviewer(cause));
    Ok((!found.is_empty()).then(|| {
        html! {
            @for (_, cause) in &found {
                p.caution { (view.cause(cause)) }
            }
            p.muted { (text!(view, "run-findings-explained")) }
        }
    }))
}

pub(super) fn cautions(view: &View, run: &Run) -> Result<Option<Markup>> {
    let mut found = run.cautions()?;
    found.retain(|(_, cause)| !is_of_the_reviewer(cause));
    // A stage that advises against the change matters most.
    found.sort_by_key(|(_, cause)| !matches!(cause, Cause::AdvisesAgainst(_)));
    Ok((!found.is_empty()).then(|| {
        html! {
            @for (stage, cause) in &found {
                div class=(if matches!(cause, Cause::AdvisesAgainst(_)) { "problem" } else { "caution" }) {
                    @if let Some(stage) = stage { b { (view.keyword(stage)) } " · " }
                    (view.cause(cause))
                }
            }
        }
    }))
}

fn is_of_the_reviewer(cause: &Cause) -> bool {
    match cause {
        Cause::Stored(sentence) => matches!(Stored::read(sentence), Some(Stored::AgainstAdvice { .. })),
        other => matches!(other, Cause::NotHeldAgainstAdvice(_)),
    }
}

/// What the user has written to the run.
pub(super) fn notes(view: &View, run: &Run) -> Option<Markup> {
    let (notes, answers) = (run.notes(), run.answers());
    let mut items: Vec<_> = notes
        .iter()
        .map(|note| {
            let stage = view.keyword(note.stage);
            let occasion = match note.decision {
                Some(Decision::NoGo) => text!(view, "run-note-no-go"),
                Some(_) => text!(view, "run-note-go", stage = stage),
                None => text!(view, "run-note-feedback", stage = stage),
            };
            let body = html! {
                blockquote translate="no" { (note.text) }
                @if let Some(rule) = &note.rule {
                    @let is_in_force = view.rules.book.get(rule).is_some_and(|listed| listed.in_force());
                    p {
                        (text!(view, "run-note-rule")) " " (view.rule_link(rule))
                        @if !is_in_force { " " (view.badge("off")) }
                    }
                }
            };
            (note.at, occasion, body)
        })
        .collect();
    items.extend(answers.iter().map(|answered| {
        let body = html! {
            p { (own_words(&one_line(&answered.question, 400))) }
            blockquote translate="no" { (answered.answer) }
        };
        (answered.at, text!(view, "run-note-answer"), body)
    }));
    items.sort_by_key(|(at, ..)| *at);
    (!items.is_empty()).then(|| {
        html! {
            ul.remarks {
                @for (at, occasion, body) in items {
                    li id={ "note-" (at) } { small { (occasion) " · " } (view.time(at)) (body) }
                }
            }
        }
    })
}

pub(super) fn evidence(view: &View, evidence: &[Evidence]) -> Markup {
    html! {
        @if evidence.is_empty() {
            p.muted { (text!(view, "run-evidence-empty")) }
        }
        @for (number, Evidence { check, is_fresh }) in evidence.iter().enumerate() {
            @let exit_code = check.exit_code.map_or("–".into(), |code| code.to_string());
            details id={ "check-" (number) "-" (digest(&check.command)) } open[!check.passed()] {
                summary {
                    code { (check.command) }
                    " " (view.badge(if check.passed() { "passed" } else { "failed" }))
                    " " (view.badge(if *is_fresh { "fresh" } else { "stale" }))
                }
                small { (text!(view, "run-check-result", code = exit_code, tree = clip(&check.tree, 8))) }
                @let (printed, was_undone) = check.printed();
                @if !printed.trim().is_empty() {
                    (view.text_block(printed))
                }
                @if was_undone { p.muted { (text!(view, "run-check-undone")) } }
            }
        }
    }
}

/// The request and each stage's document. The one that a decision is about is unfolded.
pub(super) fn artefacts(view: &View, run: &Run, status: &Status) -> Markup {
    let written = || status.stages.iter().filter(|progress| progress.artefact.is_some());
    let is_due = |stage: Stage| stage == run.state.stage && status.need != Need::Waiting;
    html! {
        details #request {
            summary { b { (text!(view, "run-request")) } }
            (view.markdown(&run.order.request))
        }
        @for progress in written() {
            details id=(progress.stage) open[is_due(progress.stage)] {
                summary {
                    (title(view, progress.stage))
                    @if progress.is_placeholder { " " (view.badge("placeholder")) }
                }
                @if progress.is_placeholder {
                    p.muted { (text!(view, "run-placeholder")) }
                } @else {
                    (document(view, run, progress.stage))
                }
            }
        }
    }
}

/// For an export, which has many runs on one page.
pub(in crate::web::pages) fn exported_artefacts(view: &View, run: &Run) -> Markup {
    html! {
        @for stage in Stage::all().filter(|stage| run.folder.join(stage.contract().artefact).exists()) {
            details {
                summary { (title(view, stage)) }
                (document(view, run, stage))
            }
        }
    }
}

fn title(view: &View, stage: Stage) -> Markup {
    html! { b { (view.keyword(stage)) } " " code { (stage.contract().artefact) } }
}

fn document(view: &View, run: &Run, stage: Stage) -> Markup {
    match files::read_text(&run.folder.join(stage.contract().artefact)) {
        Ok(source) => view.markdown(&view.quote(&source)),
        Err(error) => html! { p.problem { (view.explained(&text!(view, "run-unreadable"), &format!("{error:#}"))) } },
    }
}

pub(super) fn journal(view: &View, run: &Run) -> Markup {
    let left_out = run.entries().len().saturating_sub(STEPS_SHOWN);
    html! {
        details #journal {
            summary { b { (text!(view, "run-journal")) } }
            @if left_out > 0 {
                p.muted { (text!(view, "run-journal-cut", count = STEPS_SHOWN)) }
            }
            ul.rows.steps {
                @for (number, entry) in run.entries().iter().enumerate().skip(left_out) {
                    li id={ "step-" (number) } {
                        span { (view.keyword(entry.stage)) " · " (view.keyword(entry.step)) }
                        small { (result(view, entry)) }
                    }
                }
            }
        }
    }
}

/// Nothing is said of a step that simply went well.
fn result(view: &View, entry: &Entry) -> Markup {
    html! {
        @if let Some(gate) = entry.judged() {
            (view.badge(match gate.outcome {
                Outcome::Passed { .. } => "passed",
                Outcome::Failed { .. } => "failed",
                Outcome::Blocked { .. } => "blocked",
            }))
            @for cause in &gate.causes { br; (view.cause(cause)) }
        } @else if let Some((input, state)) = entry.transition() {
            @match input {
                Input::Decide { decision: Decision::Go, .. } => (text!(view, "run-go")),
                Input::Decide { decision: Decision::NoGo, .. } => (text!(view, "run-no-go")),
                Input::Decide { decision: Decision::Rework, .. } => (text!(view, "run-rework")),
                _ => {},
            }
            " → " (view.keyword(state.stage)) " · " (view.keyword(state.phase.run_state()))
        } @else if entry.has_failed() {
            (view.badge("failed"))
        }
    }
}
