//! The forms of a rule's page.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use twiceshy_app::rules::{Amended, OpenRule, Setting};
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::Scope;
use twiceshy_learn::review::Item;
use twiceshy_rules::book::id_of;
use twiceshy_rules::format::{self, Unreadable};
use twiceshy_rules::journal::Change;
use twiceshy_rules::share::Wording;
use twiceshy_rules::undo::{Effect, Reversal};

use super::{Done, Form, brief, require_current, unknown_action, wait_for_other_forms};
use crate::web::check::failing_examples;
use crate::web::messages::text;
use crate::web::pages::refusal::Refusal;
use crate::web::pages::share::require_folder;
use crate::web::view::View;

pub(in crate::web) fn rule(view: &View, form: &Form) -> Result<Done> {
    let _alone = wait_for_other_forms();
    let (app, name) = (&view.app, view.parameter("id").unwrap_or_default());
    if form.get("do") == "share" {
        require_folder(view)?;
    }
    let book = &view.rules.book;
    let exists = book.get(name).is_some() || book.unreadable(&app.project, name).is_some();
    ensure!(exists, Refusal::stale(text!(view, "refusal-no-rule", rule = name)));
    let opened = app.open_rule(name)?;
    if opened.edition != form.get("edition") {
        bail!(Refusal::stale(text!(view, "refusal-stale-page")).now(&opened.text, "edition", &opened.edition));
    }
    match form.get("do") {
        "save" => save(view, &opened, &form.text()),
        "disable" => set(view, name, Setting::SwitchOff),
        "enable" => set(view, name, Setting::SwitchOn),
        "accept" => end_probation(view, name, &opened),
        "share" => share(view, name, form.0.contains_key("text").then(|| form.text())),
        "revert" => match form.get("operation") {
            "" => Ok(undone(view, app.undo(name, Mode::Apply)?)),
            shown => Ok(undone(view, app.undo_as_shown(name, shown)?)),
        },
        "redo" => redo(view, name),
        _ => Err(unknown_action(view)),
    }
}

/// Refuses a text that is no rule, or whose check does not do what its examples say.
pub(super) fn require_sound(view: &View, id: &str, text: &str) -> Result<()> {
    let rule = format::parse(id, text).map_err(|Unreadable { line, message }| {
        Refusal::invalid(text!(view, "refusal-rule-unreadable", line = line)).because(message)
    })?;
    let [missed, stopped] = failing_examples(&rule);
    let missed = missed.iter().map(|example| text!(view, "refusal-example-missed", call = example.summary()));
    let stopped = stopped.iter().map(|example| text!(view, "refusal-example-stopped", call = example.summary()));
    let failures: Vec<String> = missed.chain(stopped).collect();
    ensure!(failures.is_empty(), Refusal::invalid(text!(view, "refusal-examples", failures = failures.join(" "))));
    Ok(())
}

fn save(view: &View, opened: &OpenRule, text: &str) -> Result<Done> {
    let id = id_of(&opened.file);
    require_sound(view, &id, text)?;
    if text == opened.text {
        return Ok(Done::here(view, text!(view, "done-rule-unchanged", rule = id)));
    }
    view.app.save_rule(opened, text, Mode::Apply)?;
    let is_teams = opened.file.starts_with(view.app.project.team_folder())
        && view.app.project.team_folder() != view.app.home().folder;
    let done = Done::here(view, text!(view, "done-rule-saved", rule = id));
    Ok(undoable(view, done.adding(is_teams.then(|| text!(view, "done-rule-of-team"))), &opened.file))
}

fn set(view: &View, name: &str, setting: Setting) -> Result<Done> {
    let Amended { source, is_changed, left_off, .. } = view.app.set_rule(name, setting, Mode::Apply)?;
    let rule = source.rule.id.as_str();
    if !is_changed {
        return Ok(Done::here(view, text!(view, "done-rule-unchanged", rule = rule)));
    }
    let message = match setting {
        Setting::SwitchOff => text!(view, "done-rule-disabled", rule = rule),
        _ => text!(view, "done-rule-enabled", rule = rule),
    };
    // Once a rule is off, its bare id may mean a namesake of another scope.
    let name = if source.is_in_a_pack() { name.to_owned() } else { view.name_of(&source) };
    let done = Done::new(message, view.link("rule", &[("id", &name)]))
        .adding((source.scope == Scope::Team).then(|| text!(view, "done-rule-of-team")))
        .adding((source.scope == Scope::Global).then(|| text!(view, "done-in-every-project")))
        .adding((!left_off.is_empty()).then(|| text!(view, "done-rule-left-off", rules = left_off.join(", "))));
    Ok(undoable(view, done, &source.file))
}

fn end_probation(view: &View, name: &str, opened: &OpenRule) -> Result<Done> {
    let source = view.app.find_rule(name)?;
    require_current(view, source.rule.is_on_probation())?;
    let done = Done::here(view, text!(view, "done-rule-blocks", rule = brief(&source.rule.text)))
        .adding((source.scope == Scope::Team).then(|| text!(view, "done-rule-of-team")));
    view.app
        .accept(&Item::Rule { source: source.into(), edition: opened.edition.clone(), is_doubtful: false }, None)?;
    Ok(undoable(view, done, &opened.file))
}

/// Writes `file`, which the user had in front of them in the box. Without one, only a sure lesson is written.
fn share(view: &View, name: &str, file: Option<String>) -> Result<Done> {
    if let Some(file) = &file {
        require_sound(view, name, file)?;
    }
    let sharing = view.app.plan_sharing(name, file.as_deref().map_or(Wording::Lesson, Wording::File), None)?;
    if let Err(error) = sharing.require_harmless(&view.app.project) {
        bail!(Refusal::invalid(text!(view, "share-harmful")).because(error.cause));
    }
    view.app.share(&sharing)?;
    let message = text!(view, "done-rule-shared", rule = sharing.id.as_str());
    Ok(undoable(view, Done::new(message, view.link("rule", &[("id", &sharing.id)])), &sharing.file))
}

/// Gives `done` a button that undoes the change which has just been made to `file`.
fn undoable(view: &View, done: Done, file: &Path) -> Done {
    match view.app.latest_change(|change| change.file == file) {
        Some(change) => done.undone_by(move |view| undo_change(view, &change)),
        None => done,
    }
}

pub(super) fn undo_change(view: &View, change: &Change) -> Result<Done> {
    Ok(undone(view, view.app.undo_change(change)?))
}

fn undone(view: &View, reversal: Reversal) -> Done {
    let (change, rules) = (view.reason(&reversal.reason), ids_in(&reversal));
    let done = reversed(view, text!(view, "done-rule-reverted", change = change, rules = rules), &reversal);
    let (key, name) = (reversal.rule, reversal.name);
    let undoing = view.app.latest_change(|change| change.rule.as_ref() == Some(&key)).map(|own| own.operation.id);
    done.redone_by(move |view| {
        let latest = view.app.latest_change(|change| change.rule.as_ref() == Some(&key));
        require_current(view, latest.map(|change| change.operation.id) == undoing)?;
        redo(view, &name)
    })
}

fn redo(view: &View, name: &str) -> Result<Done> {
    let reversal = view.app.redo(name, Mode::Apply)?;
    let (change, rules) = (view.reason(&reversal.reason), ids_in(&reversal));
    let done = reversed(view, text!(view, "done-rule-redone", change = change, rules = rules), &reversal);
    let redoing = view.app.latest_change(|change| change.rule.as_ref() == Some(&reversal.rule));
    let Some(Change { reason: ChangeReason::Redone { operation, .. }, .. }) = redoing else { return Ok(done) };
    Ok(done.undone_by(move |view| Ok(undone(view, view.app.undo_as_shown(&reversal.name, &operation)?))))
}

fn ids_in(reversal: &Reversal) -> String {
    let mut ids: Vec<&str> = reversal.effects.iter().map(|(key, _)| key.id.as_str()).collect();
    ids.dedup();
    ids.join(", ")
}

/// Leads to the rule, or else to the one that has taken its place, or else to the list.
fn reversed(view: &View, message: String, reversal: &Reversal) -> Done {
    let is_teams = reversal.effects.iter().any(|(key, _)| key.scope == Scope::Team);
    let added = reversal.effects.iter().find(|(_, effect)| *effect == Effect::Added);
    let done = match (reversal.effects[0].1, added) {
        (Effect::Removed, Some((key, _))) => Done::new(message, view.link("rule", &[("id", &key.to_string())])),
        (Effect::Removed, None) => {
            Done::new(message, view.link("rules", &[])).adding([text!(view, "done-rule-removed")])
        }
        _ => Done::new(message, view.link("rule", &[("id", &reversal.name)])),
    };
    done.adding(is_teams.then(|| text!(view, "done-rule-of-team")))
}
