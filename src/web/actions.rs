//! What the pages' forms do: each is one call that a command also makes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail, ensure};
use twiceshy_app::rules::{Amended, Setting};
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, Mode};
use twiceshy_flow::machine::Decision;
use twiceshy_learn::review::Rejection;
use twiceshy_rules::undo::{Effect, Reversal};

use super::messages::{Language, text};
use super::view::View;
use super::{Fields, pages};

pub(super) struct Form<'a>(pub &'a Fields);

pub(super) struct Done {
    pub message: String,
    /// The address to go to afterwards.
    pub next: String,
}

impl Form<'_> {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The text area, with the CRLF line ends that browsers send turned into LF.
    fn text(&self) -> String {
        self.get("text").replace("\r\n", "\n")
    }
}

fn require_current(view: &View, is_current: bool) -> Result<()> {
    ensure!(is_current, Error::conflict(text!(view, "refusal-stale-page")));
    Ok(())
}

/// Two clicks must not both find the page current.
fn wait_for_other_forms() -> MutexGuard<'static, ()> {
    static BUSY: Mutex<()> = Mutex::new(());
    BUSY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_way_back(view: &View, message: String, command: String) -> String {
    format!("{} {}", message.trim_end(), text!(view, "done-way-back", command = command))
}

pub(super) fn rule(view: &View, form: &Form) -> Result<Done> {
    let _alone = wait_for_other_forms();
    let (app, name) = (&view.app, view.parameter("id").unwrap_or_default());
    let opened = app.open_rule(name)?;
    require_current(view, opened.edition == form.get("edition"))?;
    let rule_page = |name: &str| view.link("rule", &[("id", name)]);
    let revertible = |message| with_way_back(view, message, format!("twiceshy rule revert {name}"));
    let set = |setting, message| {
        let Amended { source, is_changed, left_off, .. } = app.set_rule(name, setting, Mode::Apply)?;
        let mut parts: Vec<String> = vec![message];
        parts.extend((source.scope == Scope::Team).then(|| text!(view, "done-rule-of-team")));
        parts.extend((!left_off.is_empty()).then(|| text!(view, "done-rule-left-off", rules = left_off.join(", "))));
        anyhow::Ok(if is_changed { revertible(parts.join(" ")) } else { parts.join(" ") })
    };
    let message = match form.get("do") {
        "save" => {
            let saved = app.save_rule(&opened, &form.text(), Mode::Apply)?;
            let message = format!("{} {}", text!(view, "done-rule-saved"), saved.failures.join("; "));
            if form.text() == opened.text { message } else { revertible(message) }
        }
        "disable" => set(Setting::SwitchOff, text!(view, "done-rule-disabled"))?,
        "enable" => set(Setting::SwitchOn, text!(view, "done-rule-enabled"))?,
        "share" => return pages::share::submit(view, name, form.0.contains_key("text").then(|| form.text())),
        "revert" => {
            let Reversal { reason, effects, name, .. } = match form.get("operation") {
                "" => app.undo(name, Mode::Apply)?,
                shown => app.undo_as_shown(name, shown)?,
            };
            let rules: Vec<&str> = effects.iter().map(|(key, _)| key.id.as_str()).collect();
            let (change, rules, command) =
                (view.reason(&reason), rules.join(", "), format!("twiceshy rule redo {name}"));
            let message = text!(view, "done-rule-reverted", change = change, rules = rules, command = command);
            return Ok(if effects[0].1 == Effect::Removed {
                Done {
                    message: format!("{} {message}", text!(view, "done-rule-removed")),
                    next: view.link("rules", &[]),
                }
            } else {
                Done { message, next: rule_page(&name) }
            });
        }
        other => bail!("`{other}` is nothing that can be done to a rule"),
    };
    Ok(Done { message, next: rule_page(name) })
}

pub(super) fn review(view: &View, form: &Form) -> Result<Done> {
    let item = || {
        let found = view.rules.waiting.iter().find(|item| pages::review::item_key(item) == form.get("item"));
        found.ok_or_else(|| Error::conflict(text!(view, "refusal-stale-item")))
    };
    let accept = |edited: Option<&str>| {
        anyhow::Ok(match view.app.accept(item()?, edited)? {
            // The announcement is only worded in English.
            Some(announcement) if view.language == Language::En => announcement,
            _ => text!(view, "done-accepted"),
        })
    };
    let message = match form.get("do") {
        "accept" => accept(None)?,
        "save" => accept(Some(&form.text()))?,
        "reject" => rejected(view, &view.app.reject(item()?)?),
        "coach" => text!(view, "done-coached", count = view.app.coach(None, Mode::Apply)?.new.len()),
        _ => return skill(view, form),
    };
    Ok(Done { message, next: view.link_here(&[]) })
}

fn rejected(view: &View, rejection: &Rejection) -> String {
    let mut parts = vec![text!(view, "done-rejected")];
    if let Rejection::Rule { withdrawn, .. } = rejection {
        parts.extend(withdrawn.restored.iter().map(|id| text!(view, "done-rule-restored", rule = id.as_str())));
        parts.extend((withdrawn.elsewhere > 0).then(|| text!(view, "done-rule-left-off-elsewhere")));
    }
    with_way_back(view, parts.join(" "), rejection.way_back())
}

pub(super) fn skill(view: &View, form: &Form) -> Result<Done> {
    let (app, name) = (&view.app, form.get("item"));
    let install = |edited| app.install_skill(name, edited, Mode::Apply).map(|_| text!(view, "done-skill-installed"));
    let message = match form.get("do") {
        "install" => install(None)?,
        "install-edited" => install(Some(form.text()))?,
        "archive" => {
            app.archive_skill(name, Mode::Apply)?;
            with_way_back(view, text!(view, "done-skill-archived"), format!("twiceshy skill accept {name}"))
        }
        other => bail!("`{other}` is nothing that can be done to a skill"),
    };
    Ok(Done { message, next: view.link_here(&[]) })
}

pub(super) fn run(view: &View, form: &Form) -> Result<Done> {
    let app = &view.app;
    let mut run = app.take_run(view.parameter("id"))?;
    require_current(view, run.entries().len().to_string() == form.get("revision"))?;
    match form.get("do") {
        "resume" => app.resume_run(&mut run, &Default::default())?,
        "rework" => {
            let to = Some(form.get("to")).filter(|to| !to.is_empty()).map(str::parse).transpose();
            app.decide_run(&mut run, Decision::Rework, to.map_err(Error::invalid)?, Some(&form.text()))?;
        }
        decision => {
            app.decide_run(&mut run, decision.parse().map_err(Error::invalid)?, None, None)?;
        }
    }
    // The run goes on in a process of its own, so that closing the dashboard does not end it.
    let goes_on = app.drive_in_background(run)?;
    let message = if goes_on { text!(view, "done-run-continues") } else { text!(view, "done-run-decided") };
    Ok(Done { message, next: view.link_here(&[]) })
}
