//! What the user says yes to about a run's checks: the suggested ones, and the run's own changes to checks and tests.

use maud::{Markup, html};
use twiceshy_core::text::digest;
use twiceshy_flow::cause::Cause;
use twiceshy_flow::consent::{self, Change, Kind};
use twiceshy_flow::machine::Phase;
use twiceshy_flow::run::Run;
use twiceshy_store::team::CheckCommands;

use crate::web::messages::text;
use crate::web::parts::hidden_fields;
use crate::web::view::View;

fn were_lacking(run: &Run) -> bool {
    run.state.phase == Phase::Blocked && run.setback().is_some_and(|setback| setback.causes.contains(&Cause::NoChecks))
}

/// The commands that the project's files suggest, if the run is blocked for lack of checks.
pub(in crate::web) fn suggested(view: &View, run: &Run) -> Option<CheckCommands> {
    let known = were_lacking(run).then(|| view.app.run_checks())?.ok()?;
    let setup = known.detected.setup.filter(|_| known.in_force.setup.is_none());
    let is_of_use = known.in_force.checks.is_empty() && !known.detected.checks.is_empty();
    is_of_use.then_some(CheckCommands { setup, checks: known.detected.checks })
}

/// A form sends this and not the commands, so that it can accept only what was shown.
pub(in crate::web) fn seal(commands: &CheckCommands) -> String {
    digest(&format!("{commands:?}"))
}

pub(super) fn offer(view: &View, commands: &CheckCommands) -> Markup {
    html! {
        .caution #suggested {
            (hidden_fields(&[("checks", &seal(commands))]))
            p { (text!(view, "checks-suggested")) }
            ul.causes {
                @if let Some(setup) = &commands.setup {
                    li { code.ticked { (setup) } " " (text!(view, "checks-setup")) }
                }
                @for check in &commands.checks {
                    li { code.ticked { (check) } }
                }
            }
        }
    }
}

pub(super) fn consent(view: &View, changes: &[Change]) -> Markup {
    let seal = consent::seal(changes);
    html! {
        @if !changes.is_empty() {
            // With another list the id changes too, so the script does not carry a tick over to it.
            .caution.consent id={ "consent-" (seal) } {
                p { (text!(view, "consent-lead")) }
                ul.causes {
                    @for change in changes {
                        li {
                            code { (change.file) } " " (what_changed(view, change))
                            @if !change.detail.is_empty() { " " code.ticked { (change.detail) } }
                        }
                    }
                }
                @if changes.iter().all(|change| change.is_accepted) {
                    p { (text!(view, "consent-given")) }
                } @else {
                    label {
                        input type="checkbox" name="consent" value=(seal) required;
                        b { (text!(view, "consent-yes")) }
                    }
                }
            }
        }
    }
}

fn what_changed(view: &View, change: &Change) -> String {
    match change.kind {
        Kind::CheckScript => text!(view, "consent-check-script"),
        Kind::CheckConfig => text!(view, "consent-check-config"),
        Kind::TestDeleted if change.detail.is_empty() => text!(view, "consent-tests-deleted"),
        Kind::TestDeleted => text!(view, "consent-test-deleted"),
        Kind::TestSkipped => text!(view, "consent-test-skipped"),
        Kind::TestFocused => text!(view, "consent-test-focused"),
        Kind::FewerAssertions => text!(view, "consent-fewer-assertions"),
        Kind::ExpectationChanged => text!(view, "consent-expectation-changed"),
        Kind::SnapshotChanged => text!(view, "consent-snapshot-changed"),
    }
}
