//! What the pages' forms do: each is one call that a command also makes.

use anyhow::{Result, bail, ensure};
use twiceshy_app::rules::Setting;
use twiceshy_core::{Error, Mode};
use twiceshy_flow::machine::Decision;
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

pub(super) fn rule(view: &View, form: &Form) -> Result<Done> {
    let (app, name) = (&view.app, view.parameter("id").unwrap_or_default());
    let opened = app.open_rule(name)?;
    require_current(view, opened.edition == form.get("edition"))?;
    let rule_page = |name: &str| view.link("rule", &[("id", name)]);
    let message = match form.get("do") {
        "save" => {
            let saved = app.save_rule(&opened, &form.text(), Mode::Apply)?;
            format!("{} {}", text!(view, "done-rule-saved"), saved.failures.join("; "))
        }
        "disable" => app.set_rule(name, Setting::SwitchOff, Mode::Apply).map(|_| text!(view, "done-rule-disabled"))?,
        "enable" => app.set_rule(name, Setting::SwitchOn, Mode::Apply).map(|_| text!(view, "done-rule-enabled"))?,
        "share" => return pages::share::submit(view, name, form.0.contains_key("text").then(|| form.text())),
        "revert" => {
            let Reversal { reason, effects, name, .. } = app.undo(name, Mode::Apply)?;
            let rules: Vec<&str> = effects.iter().map(|(key, _)| key.id.as_str()).collect();
            let (change, rules, command) =
                (view.reason(&reason), rules.join(", "), format!("twiceshy rule redo {name}"));
            let message = text!(view, "done-rule-reverted", change = change, rules = rules, command = command);
            let next = if effects[0].1 == Effect::Removed { view.link("rules", &[]) } else { rule_page(&name) };
            return Ok(Done { message, next });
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
        "reject" => view.app.reject(item()?).map(|()| text!(view, "done-rejected"))?,
        "coach" => text!(view, "done-coached", count = view.app.coach(None, Mode::Apply)?.new.len()),
        _ => return skill(view, form),
    };
    Ok(Done { message, next: view.link_here(&[]) })
}

pub(super) fn skill(view: &View, form: &Form) -> Result<Done> {
    let (app, name) = (&view.app, form.get("item"));
    let install = |edited| app.install_skill(name, edited, Mode::Apply).map(|_| text!(view, "done-skill-installed"));
    let message = match form.get("do") {
        "install" => install(None)?,
        "install-edited" => install(Some(form.text()))?,
        "archive" => app.archive_skill(name, Mode::Apply).map(|_| text!(view, "done-skill-archived"))?,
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
