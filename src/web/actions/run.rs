//! The forms of a run's page. Whatever takes long goes on in a process of its own, which outlasts the dashboard.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, ErrorKind, Mode};
use twiceshy_flow::account::Act;
use twiceshy_flow::landing::Request;
use twiceshy_flow::machine::Decision;
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::Summary;
use twiceshy_store::redact;

use super::rule::undo_change;
use super::{Done, Form, brief, unknown_action, wait_for_other_forms};
use crate::web::messages::text;
use crate::web::notices::Remark;
use crate::web::pages::refusal::Refusal;
use crate::web::pages::run::{Shown, address, checks, ending, open};
use crate::web::view::View;

const MAX_TEXT_KIB: usize = 8;
const TIME_TO_START: Duration = Duration::from_secs(10);
/// A process that has had the run's lock for this long did not just take it to fail.
const SIGN_OF_WORK: Duration = Duration::from_millis(400);
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(40);

pub(in crate::web) fn run(view: &View, form: &Form) -> Result<Done> {
    let _alone = wait_for_other_forms();
    let act = match form.get("do") {
        "resume" => Act::Resumed,
        "answer" => Act::Answered,
        "land" => Act::Landed,
        "clean" => Act::Cleaned,
        other => Act::Decided(other.parse().map_err(|_| unknown_action(view))?),
    };
    let seen = form.get("revision").split('-').next().and_then(|entries| entries.parse().ok()).unwrap_or(usize::MAX);
    let opened = open(view)?;
    if has_been_done(&opened, act, seen, form) {
        let message = match act {
            Act::Landed => text!(view, "done-run-already-landing"),
            _ => text!(view, "done-run-already"),
        };
        return Ok(announcing_rule(view, &opened, seen, Done::new(message, address(view, &opened))));
    }
    let mut run = view.app.take_run(Some(&opened.id)).map_err(|error| match error.kind {
        ErrorKind::Conflict => Refusal::stale(text!(view, "refusal-run-at-work")).into(),
        _ => anyhow::Error::from(error),
    })?;
    let shown = Shown::of(&run)?;
    ensure!(shown.revision() == form.get("revision"), Refusal::stale(text!(view, "refusal-run-moved-on")));
    let needs_consent = shown.needs_consent();
    if act == Act::Landed {
        return land(view, run, form, needs_consent);
    }

    let (app, written) = (&view.app, form.text());
    let too_long = Refusal::invalid(text!(view, "refusal-note-too-long", size = MAX_TEXT_KIB));
    ensure!(written.len() <= MAX_TEXT_KIB << 10, too_long);
    let mut announcement = None;
    let message = match act {
        Act::Decided(Decision::Go) => {
            if needs_consent {
                give_consent(view, &mut run, form)?;
            }
            app.decide_run(&mut run, Decision::Go, None, Some(&written))?;
            text!(view, "done-run-go")
        }
        Act::Decided(Decision::NoGo) => {
            app.decide_run(&mut run, Decision::NoGo, None, Some(&written))?;
            text!(view, "done-run-no-go")
        }
        Act::Decided(Decision::Rework) => {
            require_words(view, &written)?;
            announcement = app.decide_run(&mut run, Decision::Rework, target(form)?, Some(&written))?;
            text!(view, "done-run-rework", stage = view.keyword(run.state.stage))
        }
        Act::Answered => {
            ensure!(!written.trim().is_empty(), Refusal::invalid(text!(view, "refusal-answer-empty")));
            app.answer_run(&mut run, &written)?;
            text!(view, "done-run-answered")
        }
        Act::Cleaned => {
            app.clean_run(&mut run)?;
            text!(view, "done-run-cleaned")
        }
        Act::Resumed | Act::Landed => {
            let note = if run.state.has_ended() { "" } else { written.trim() };
            require_words(view, note)?;
            let accepts_checks = !form.get("checks").is_empty();
            if accepts_checks {
                let shown = checks::suggested(view, &run).filter(|own| checks::seal(own) == form.get("checks"));
                let commands = shown.ok_or_else(|| Refusal::stale(text!(view, "refusal-run-moved-on")))?;
                app.accept_checks(&commands, false, Mode::Apply)?;
            }
            app.resume_run(&mut run, &Default::default())?;
            // Only a new attempt has a new prompt, in which the note can be.
            if !note.is_empty() {
                let stage = Some(run.state.stage);
                announcement = app.decide_run(&mut run, Decision::Rework, stage, Some(note))?;
            }
            if accepts_checks { text!(view, "done-run-checks") } else { text!(view, "done-run-resumed") }
        }
    };
    let mut done = announcing_rule(view, &run, seen, Done::new(message, address(view, &run)));
    if let Some(original) = announcement.filter(|_| done.way_back.is_none()) {
        done.remarks.push(Remark { sentence: text!(view, "done-run-rules-changed"), original });
    }
    let (id, entries) = (run.id.clone(), run.entries().len());
    let is_stuck = app.drive_in_background(run)? && !has_started(view, &id, entries);
    let command = format!("twiceshy flow resume {id} --auto");
    Ok(done.adding(is_stuck.then(|| text!(view, "done-run-not-started", command = command))))
}

fn give_consent(view: &View, run: &mut Run, form: &Form) -> Result<()> {
    ensure!(!form.get("consent").is_empty(), Refusal::stale(text!(view, "refusal-needs-consent")));
    Ok(view.app.accept_changed_checks(run, Some(form.get("consent")))?)
}

fn target(form: &Form) -> Result<Option<Stage>> {
    Ok(Some(form.get("to")).filter(|to| !to.is_empty()).map(str::parse).transpose().map_err(Error::invalid)?)
}

fn require_words(view: &View, note: &str) -> Result<()> {
    let is_usable = note.trim().is_empty() || note.contains(char::is_alphanumeric);
    ensure!(is_usable, Refusal::invalid(text!(view, "refusal-note-without-words")));
    Ok(())
}

/// Whether just what the form asks has been done to the state that its page showed, as after a double click.
fn has_been_done(run: &Run, act: Act, seen: usize, form: &Form) -> bool {
    let written = redact(form.text().trim());
    let Some(first) = run.act_after(seen) else {
        // Going on and landing are in the journal only once their process has taken a step.
        let has_begun = run.entries().len() == seen && Summary::of(run).is_driven;
        return has_begun
            && if run.awaits_landing() { act == Act::Landed } else { act == Act::Resumed && written.is_empty() };
    };
    let has_same_text = first.text.trim() == written;
    match act {
        Act::Landed | Act::Cleaned => first.act == act,
        Act::Resumed if !written.is_empty() => has_same_text,
        Act::Decided(Decision::Rework) if target(form).is_ok_and(|to| to.is_some() && to != first.to) => false,
        _ => first.act == act && has_same_text,
    }
}

/// Names the rule that a note has made or changed since the entry `seen`, with a button that undoes it.
fn announcing_rule(view: &View, run: &Run, seen: usize, done: Done) -> Done {
    let Some(since) = run.entries().get(seen.saturating_sub(1)).map(|entry| entry.at) else { return done };
    let note = run.notes().into_iter().find(|note| note.at > since);
    let Some((id, until)) = note.and_then(|note| Some((note.rule?, note.at))) else { return done };
    let change = view.app.latest_change(|change| change.rule.as_ref().is_some_and(|key| key.id == id));
    let Ok(source) = view.app.find_rule(&id) else { return done };
    let Some(change) = change.filter(|change| (since..=until).contains(&change.at)) else {
        return done.adding([text!(view, "done-run-rule-known", rule = id)]);
    };
    let (action, words) = (view.keyword(source.rule.action), brief(&source.rule.text));
    let sentence = text!(view, "done-run-rule", rule = id, action = action, words = words);
    let page = address(view, run);
    let everywhere = (source.scope == Scope::Global).then(|| text!(view, "done-in-every-project"));
    done.adding([sentence])
        .adding(everywhere)
        .undone_by(move |view| Ok(Done { next: page.clone(), ..undo_change(view, &change)? }))
}

fn land(view: &View, mut run: Run, form: &Form, needs_consent: bool) -> Result<Done> {
    let head = form.0.get("branch").cloned();
    let mut request = Request { as_pull_request: head.is_some(), head, message: None };
    if form.0.contains_key("text") {
        ensure!(!form.text().trim().is_empty(), Refusal::invalid(text!(view, "refusal-message-empty")));
        request.message = Some(form.text());
    }
    let plan = view.app.plan_landing(&run, &request)?;
    if let Some(obstacle) = plan.obstacles.first() {
        bail!(Refusal::invalid(ending::in_the_way(view, obstacle)));
    }
    ensure!(ending::seal(&plan) == form.get("plan"), Refusal::stale(text!(view, "refusal-plan-changed")));
    if needs_consent {
        give_consent(view, &mut run, form)?;
    }
    let (page, entries) = (address(view, &run), run.entries().len());
    view.app.land_in_background(run, &request)?;
    let command = format!("twiceshy flow land {}{}", plan.id, if request.as_pull_request { " --pr" } else { "" });
    let message = match has_started(view, &plan.id, entries) {
        true => text!(view, "done-run-landing"),
        false => text!(view, "done-run-not-started", command = command),
    };
    Ok(Done::new(message, page))
}

/// Waits for the process that was started, since the next page would otherwise say that there is none.
fn has_started(view: &View, id: &str, entries: usize) -> bool {
    let (began, mut last_seen_free) = (Instant::now(), Instant::now());
    while began.elapsed() < TIME_TO_START {
        std::thread::sleep(PAUSE_BETWEEN_LOOKS);
        let Ok(run) = view.app.open_run(Some(id)) else { continue };
        if !Summary::of(&run).is_driven {
            last_seen_free = Instant::now();
        }
        if run.entries().len() > entries || last_seen_free.elapsed() > SIGN_OF_WORK {
            return true;
        }
    }
    false
}
