//! The end of a run: the plans for landing and cleaning it, and what came of them.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::{clip, digest, printable};
use twiceshy_flow::change::FileChange;
use twiceshy_flow::journal::Step;
use twiceshy_flow::landing::{Landed, Obstacle, Plan, Request};
use twiceshy_flow::status::Need;

use super::next::activity;
use super::{Shown, address, checks};
use crate::web::diff::counts;
use crate::web::messages::text;
use crate::web::parts::{card, editor, hidden_fields, with_code_spans};
use crate::web::view::View;

const PATHS_SHOWN: usize = 100;

/// For a run that has had its last decision.
pub(super) fn outlook(view: &View, shown: &Shown) -> Markup {
    let Shown { run, status, .. } = shown;
    let plan = |name: &str| view.link("run", &[("id", &run.id), ("plan", name)]);
    let is_approved = status.need == Need::Applying;
    if status.is_landing {
        return activity(
            view,
            match run.entries().last().map(|entry| entry.step) {
                Some(Step::WorktreeMoved | Step::SetUp) => text!(view, "land-verifying"),
                Some(Step::LandingVerified) => text!(view, "land-committing"),
                Some(Step::Committed) => text!(view, "land-publishing"),
                _ => text!(view, "land-updating"),
            },
        );
    }
    let has_remains = status.worktree.exists() || view.app.plan_cleaning(run).is_ok_and(|plan| plan.is_some());
    html! {
        @if let Some(landed) = &status.landed {
            (result(view, landed))
        } @else if is_approved {
            p { (text!(view, "run-approved")) }
        } @else {
            p { (text!(view, "run-refused")) }
        }
        @if is_approved && shown.needs_consent() {
            p.caution { (text!(view, "land-needs-consent")) }
        } @else if let Some(failure) = &status.landing_failure {
            p.problem.prose { (text!(view, "land-failed")) " " (view.stored(failure)) }
        } @else if is_approved && run.is_mid_landing() {
            p.problem { (text!(view, "land-interrupted")) }
        }
        @if let Some(reference) = status.kept_as.as_ref().filter(|_| status.landed.is_none()) {
            (kept_work(view, reference))
        }
        @if is_approved || has_remains {
            .buttons {
                @if is_approved {
                    a.button.primary #land href=(plan("commit")) { (text!(view, "land-offer")) }
                    a.button #pull-request href=(plan("pull-request")) { (text!(view, "land-offer-pull-request")) }
                }
                @if has_remains {
                    a.button #clean href=(plan("clean")) { (text!(view, "clean-offer")) }
                }
            }
        }
    }
}

fn result(view: &View, Landed { branch, commit, pull_request }: &Landed) -> Markup {
    let sentence = match (commit, pull_request) {
        (_, Some(_)) => text!(view, "land-done-pull-request", branch = branch),
        (Some(commit), None) => text!(view, "land-done", branch = branch, commit = clip(commit, 12)),
        (None, None) => text!(view, "land-done-nothing", branch = branch),
    };
    html! {
        (paragraph(sentence))
        @match pull_request {
            // The address is whatever `gh` printed.
            Some(address) if address.starts_with("https://") || address.starts_with("http://") => {
                a href=(address) target="_blank" rel="noopener noreferrer" translate="no" { (address) }
            },
            Some(printed) => code { (printed) },
            None => {},
        }
    }
}

/// Stands for what the user agrees to. The branch may still move, as it may while the checks run.
pub(in crate::web) fn seal(plan: &Plan) -> String {
    let remote = plan.pull_request.as_ref().map(|own| &own.remote);
    let remote = remote.or(plan.obstacles.iter().find_map(|obstacle| match obstacle {
        Obstacle::HeadTaken { remote, .. } => Some(remote),
        _ => None,
    }));
    digest(&format!("{:?} {} {:?} {remote:?}", plan.checkout, plan.branch, plan.conflicts))
}

pub(super) fn landing_plan(view: &View, shown: &Shown, as_pull_request: bool) -> Result<Markup> {
    let head = view.parameter("branch").filter(|_| as_pull_request).map(str::to_owned);
    let plan = view.app.plan_landing(shown.run, &Request { as_pull_request, head: head.clone(), message: None })?;
    // Another message may mend a broken rule.
    let may_land = plan.obstacles.iter().all(|obstacle| matches!(obstacle, Obstacle::BreaksRule { .. }));
    let head = head.unwrap_or_else(|| shown.status.branch.clone());
    let body = html! {
        @for obstacle in &plan.obstacles {
            p.problem { (with_code_spans(&in_the_way(view, obstacle))) }
        }
        @if let Some(landed) = &plan.landed {
            (result(view, landed))
        } @else if may_land || !plan.files.is_empty() {
            (steps(view, &plan))
        }
        @if as_pull_request && !plan.branch.is_empty() {
            form.filters {
                (view.kept_fields(&[]))
                (hidden_fields(&[("id", &plan.id), ("plan", "pull-request")]))
                input.mono name="branch" value=(head) aria-label=(text!(view, "land-branch")) required;
                button { (text!(view, "land-use-branch")) }
            }
        }
        form.decision method="post" action=(address(view, shown.run)) {
            (hidden_fields(&[("revision", &shown.revision()), ("plan", &seal(&plan))]))
            @if as_pull_request { (hidden_fields(&[("branch", &head)])) }
            @if may_land && plan.landed.is_none() { (checks::consent(view, &shown.status.consent)) }
            @if may_land && !plan.message.is_empty() {
                p { (text!(view, "land-message")) }
                (editor(text!(view, "land-message"), &plan.message))
            }
            .buttons {
                @if plan.obstacles.iter().any(|obstacle| matches!(obstacle, Obstacle::EditedAfterGo { .. })) {
                    button.primary name="do" value="resume" formnovalidate { (text!(view, "land-verify-again")) }
                } @else if may_land && shown.status.need == Need::Applying {
                    button.primary name="do" value="land" {
                        @if !plan.conflicts.is_empty() { (text!(view, "run-send-back")) }
                        @else if as_pull_request { (text!(view, "land-confirm-pull-request")) }
                        @else { (text!(view, "land-confirm")) }
                    }
                }
                a.button href=(address(view, shown.run)) { (text!(view, "run-back")) }
            }
        }
    };
    Ok(card(text!(view, "land-plan"), body))
}

fn steps(view: &View, plan: &Plan) -> Markup {
    let branch = &plan.branch;
    let mut sentences = vec![match &plan.pull_request {
        Some(own) => text!(view, "land-as-pull-request", head = &own.head, remote = &own.remote, branch = branch),
        None => text!(view, "land-on", branch = branch, checkout = view.path(&plan.checkout)),
    }];
    sentences.extend(plan.began_on.iter().map(|other| text!(view, "land-began-on", branch = other)));
    if plan.new_commits > 0 {
        sentences.push(text!(view, "land-new-commits", count = plan.new_commits));
    }
    if let Some(own) = plan.pull_request.as_ref().filter(|own| own.unpushed_commits > 0) {
        sentences.push(text!(view, "land-unpushed", count = own.unpushed_commits));
    }
    html! {
        @for sentence in sentences { (paragraph(sentence)) }
        @if !plan.conflicts.is_empty() {
            .caution { p { (text!(view, "land-conflicts")) } (paths(view, &plan.conflicts)) }
        } @else if plan.files.is_empty() {
            p { (text!(view, "land-nothing")) }
        } @else {
            (file_list(view, &plan.files))
            p {
                (text!(view, "land-checks"))
                @for check in &plan.checks { " " code.ticked { (check) } }
            }
            p { (text!(view, "land-then-removed")) }
        }
        @if let Some(own) = plan.pull_request.as_ref().filter(|own| !own.body.is_empty()) {
            details {
                summary { (text!(view, "land-pull-request-text")) }
                (view.markdown(&own.body))
            }
        }
    }
}

pub(in crate::web) fn in_the_way(view: &View, obstacle: &Obstacle) -> String {
    let listed = |files: &[String]| {
        let more = if files.len() > 8 { ", …" } else { "" };
        printable(&files[..files.len().min(8)].join(", ")) + more
    };
    match obstacle {
        Obstacle::NotApproved => text!(view, "obstacle-not-approved"),
        Obstacle::Blocked => text!(view, "obstacle-blocked"),
        Obstacle::Stopped => text!(view, "run-refused"),
        Obstacle::EditedAfterGo { files, .. } => text!(view, "obstacle-edited", files = listed(files)),
        Obstacle::NoChecks => text!(view, "obstacle-no-checks"),
        Obstacle::OtherClone { checkout } => text!(view, "obstacle-other-clone", checkout = view.path(checkout)),
        Obstacle::DetachedHead => text!(view, "obstacle-detached-head"),
        Obstacle::UnbornBranch => text!(view, "obstacle-unborn-branch"),
        Obstacle::UnderWay { operation } => text!(view, "obstacle-under-way", operation = operation.to_string()),
        Obstacle::Uncommitted { files } => text!(view, "obstacle-uncommitted", files = listed(files)),
        Obstacle::BreaksRule { rule, text } => text!(view, "obstacle-rule", rule = rule, words = text),
        Obstacle::NoRemote => text!(view, "obstacle-no-remote"),
        Obstacle::NotOnRemote { remote, branch } => {
            text!(view, "obstacle-not-on-remote", remote = remote, branch = branch)
        }
        Obstacle::NeedsUnpushed { remote, branch } => {
            text!(view, "obstacle-unpushed", remote = remote, branch = branch)
        }
        Obstacle::HeadTaken { remote, head } => text!(view, "obstacle-head-taken", remote = remote, head = head),
    }
}

pub(super) fn cleaning_plan(view: &View, shown: &Shown) -> Result<Markup> {
    let has_ended = shown.run.state.has_ended();
    let plan = if has_ended { view.app.plan_cleaning(shown.run)? } else { None };
    let body = html! {
        @if let Some(plan) = &plan {
            @if let Some(folder) = &plan.worktree {
                (paragraph(text!(view, "clean-worktree", folder = view.path(folder))))
            }
            @if let Some(branch) = &plan.branch { (paragraph(text!(view, "clean-branch", branch = branch))) }
            @if !plan.references.is_empty() {
                p { (text!(view, "clean-references")) }
                (paths(view, &plan.references))
            }
            @if let Some(reference) = &plan.kept_as {
                (kept_work(view, reference))
                (file_list(view, &plan.unlanded))
            }
            @if plan.can_still_land { p { (text!(view, "clean-can-still-land")) } }
        } @else if has_ended {
            p { (text!(view, "clean-nothing")) }
        } @else {
            p { (text!(view, "clean-not-ended")) }
        }
        form.buttons method="post" action=(address(view, shown.run)) {
            (hidden_fields(&[("revision", &shown.revision())]))
            @if plan.is_some() {
                button.danger name="do" value="clean" { (text!(view, "clean-confirm")) }
            }
            a.button href=(address(view, shown.run)) { (text!(view, "run-back")) }
        }
    };
    Ok(card(text!(view, "clean-plan"), body))
}

pub(super) fn kept_work(view: &View, reference: &str) -> Markup {
    html! {
        p { (text!(view, "clean-kept")) }
        code.command { "git branch NAME " (reference) }
    }
}

fn paragraph(sentence: String) -> Markup {
    html! { p { (with_code_spans(&sentence)) } }
}

fn file_list(view: &View, files: &[FileChange]) -> Markup {
    html! {
        ul.rows {
            @for file in files.iter().take(PATHS_SHOWN) {
                li {
                    code {
                        @if let Some(earlier) = &file.renamed_from { (printable(earlier)) " → " }
                        (printable(&file.path))
                    }
                    (counts(file.added.unwrap_or(0), file.removed.unwrap_or(0)))
                }
            }
            (more(view, files.len()))
        }
    }
}

pub(super) fn paths(view: &View, paths: &[String]) -> Markup {
    html! {
        ul.causes {
            @for path in paths.iter().take(PATHS_SHOWN) {
                li { code { (printable(path)) } }
            }
            (more(view, paths.len()))
        }
    }
}

fn more(view: &View, total: usize) -> Markup {
    html! {
        @if total > PATHS_SHOWN {
            li.muted { (text!(view, "run-more-files", count = total - PATHS_SHOWN)) }
        }
    }
}
