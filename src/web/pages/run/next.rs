//! What a run is waiting for, and the form with the decisions that the user can take.

use maud::{Markup, html};
use twiceshy_flow::machine::{Decision, Phase};
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::{Need, StageState};

use super::{Shown, address, checks, ending};
use crate::web::messages::text;
use crate::web::parts::hidden_fields;
use crate::web::view::View;

pub(super) fn next_step(view: &View, shown: &Shown) -> Markup {
    let Shown { run, status, .. } = shown;
    let has_failed_stage = status.stages.iter().any(|stage| stage.status == StageState::Failed);
    let may_reopen = matches!(status.need, Need::Applying | Need::Reverifying) && !status.is_landing;
    html! {
        @match status.need {
            Need::Waiting => (activity(view, text!(view, "run-at-work"))),
            Need::Resuming if run.state.phase == Phase::Blocked => p { (text!(view, "checks-there-now")) },
            Need::Resuming => p { (text!(view, "run-needs-resuming")) },
            Need::Approval => p { (text!(view, "run-needs-approval", stage = view.keyword(run.state.stage))) },
            Need::LastDecision if has_failed_stage => p { (text!(view, "run-needs-last-decision-against")) },
            Need::LastDecision => p { (text!(view, "run-needs-last-decision")) },
            Need::Reverifying => {
                p { (text!(view, "run-needs-reverifying")) }
                @if let Some(reference) = status.kept_as.as_ref().filter(|_| !status.worktree.exists()) {
                    (ending::kept_work(view, reference))
                }
            },
            Need::Unblocking if status.question.is_some() => p { (text!(view, "run-needs-answer")) },
            Need::Unblocking if run.has_spent_its_rounds() => p {
                (text!(view, "run-needs-rework")) " " code { (status.worktree.display()) }
            },
            Need::Unblocking => p { (text!(view, "run-needs-mending")) },
            Need::Applying | Need::Nothing => (ending::outlook(view, shown)),
        }
        (setback(view, shown))
        @if status.decisions.contains(&Decision::Rework) || may_reopen {
            (decision_form(view, shown))
        }
    }
}

/// Says that a process is at work, for as long as the page can know it.
pub(super) fn activity(view: &View, sentence: String) -> Markup {
    html! {
        p.if-connected { (sentence) }
        p.if-lost { (text!(view, "run-out-of-sight")) }
    }
}

/// The agent's question, or why the run is blocked, or why its stage is being done again.
fn setback(view: &View, Shown { run, status, .. }: &Shown) -> Markup {
    let worktree_error = status.blocker.as_ref().filter(|blocker| Some(*blocker) != run.state.reason.as_ref());
    let is_mended = run.state.phase == Phase::Blocked && status.need == Need::Resuming;
    html! {
        @if let Some(error) = worktree_error {
            p.problem { (view.stored(error)) }
        } @else if let Some(question) = &status.question {
            .caution #question { (view.markdown(question)) }
        } @else if let Some(sent_back) = &status.sent_back {
            .caution {
                @if sent_back.conflicts.is_empty() {
                    p { (text!(view, "run-sent-back-failing")) }
                    (view.causes(&run.landing_defects()))
                } @else {
                    p { (text!(view, "run-sent-back-conflicts")) }
                    (ending::paths(view, &sent_back.conflicts))
                }
            }
        } @else if let Some(setback) = run.setback().filter(|_| !run.state.has_ended() && !is_mended) {
            div class=(if run.state.phase == Phase::Blocked { "problem" } else { "caution" }) {
                @if let Some(rounds) = setback.spent_rounds {
                    p { (text!(view, "run-rounds-spent", rounds = rounds)) }
                } @else if run.state.phase == Phase::Running {
                    p { (text!(view, "run-came-back")) }
                }
                (view.causes(&setback.causes))
            }
        }
    }
}

/// One form has all the buttons, so that the note goes with whichever is pressed.
fn decision_form(view: &View, shown: &Shown) -> Markup {
    let Shown { run, status, .. } = shown;
    let (may_go, is_approved) = (status.decisions.contains(&Decision::Go), run.state.has_ended());
    let suggested = checks::suggested(view, run);
    let label = match &status.question {
        Some(_) => text!(view, "run-your-answer"),
        None if is_approved => text!(view, "run-feedback"),
        None => text!(view, "run-your-note"),
    };
    let note =
        html! { textarea #note name="text" rows="3" aria-label=(label) placeholder=(label) data-has-choices { "\n" } };
    html! {
        form.decision #decision method="post" action=(address(view, run)) {
            (hidden_fields(&[("revision", &shown.revision())]))
            @if !is_approved {
                @if may_go { (checks::consent(view, &status.consent)) }
                @if let Some(commands) = &suggested { (checks::offer(view, commands)) }
                (note)
                .buttons {
                    @if may_go {
                        button.primary name="do" value="go" { (text!(view, "run-go")) }
                    } @else if status.question.is_some() {
                        button.primary name="do" value="answer" { (text!(view, "run-answer")) }
                    } @else if suggested.is_some() {
                        button.primary name="do" value="resume" { (text!(view, "checks-accept")) }
                    } @else {
                        button.primary name="do" value="resume" { (text!(view, "run-resume")) }
                    }
                }
            } @else if status.need == Need::Reverifying {
                .buttons { button.primary name="do" value="resume" { (text!(view, "run-resume")) } }
            }
            details #rework {
                summary { (text!(view, "run-send-back")) }
                p.muted { (text!(view, "run-rework-explained")) }
                @if is_approved { (note) }
                .buttons {
                    (stage_list(view, run.state.stage))
                    button name="do" value="rework" formnovalidate { (text!(view, "run-rework")) }
                }
            }
            @if !is_approved {
                details #no-go {
                    summary { (text!(view, "run-no-go")) }
                    p.muted { (text!(view, "run-no-go-explained")) }
                    button.danger name="do" value="no-go" formnovalidate { (text!(view, "run-no-go-confirm")) }
                }
            }
        }
    }
}

fn stage_list(view: &View, current: Stage) -> Markup {
    let suggested = current.min(Stage::Implementation);
    html! {
        select name="to" aria-label=(text!(view, "run-back-to")) {
            @for stage in Stage::all().filter(|stage| *stage <= current) {
                option value=(stage) selected[stage == suggested] { (view.keyword(stage)) }
            }
        }
    }
}
