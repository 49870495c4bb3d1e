//! What the pages' forms do: each is one call that a command also makes.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use twiceshy_flow::machine::{Decision, Phase};
use twiceshy_flow::run::Run;
use twiceshy_learn::{proposals, share, skills};
use twiceshy_store::rules::changes;

use super::messages::{Language, text};
use super::view::View;
use super::{Fields, pages};
use crate::{context, platform, upkeep};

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
    ensure!(is_current, text!(view, "refusal-stale-page"));
    Ok(())
}

pub(super) fn rule(view: &View, form: &Form) -> Result<Done> {
    let (project, id) = (&view.project, view.parameter("id").unwrap_or_default());
    let source = &view.shelf.book.find(id)?.source;
    require_current(view, changes::edition(&source.file)? == form.get("edition"))?;
    let switch = |why, enabled| changes::amend(project, source, why, |spec| spec.enabled = enabled);
    let mut next = view.link("rule", &[("id", id)]);
    let message = match form.get("do") {
        "save" => {
            let rule = changes::edit(project, &source.file, form.get("edition"), &form.text())?;
            format!("{} {}", text!(view, "done-rule-saved"), twiceshy_judge::examples::failures(&rule).join("; "))
        }
        "disable" => switch("switched off", Some(false)).map(|_| text!(view, "done-rule-disabled"))?,
        "enable" => switch("switched on", None).map(|_| text!(view, "done-rule-enabled"))?,
        "share" => {
            share::plan(project, id)?.apply(project)?;
            text!(view, "done-rule-shared")
        }
        "revert" => {
            let undone = changes::revert(project, id, false)?;
            if undone.before.is_none() {
                next = view.link("rules", &[]);
            }
            text!(view, "done-rule-reverted", change = undone.why)
        }
        other => bail!("`{other}` is nothing that can be done to a rule"),
    };
    Ok(Done { message, next })
}

pub(super) fn review(view: &View, form: &Form) -> Result<Done> {
    let (history, project) = (&view.history, &view.project);
    let item = || {
        let found = view.shelf.waiting.iter().find(|item| pages::review::item_key(item) == form.get("item"));
        found.context(text!(view, "refusal-stale-item"))
    };
    let accept = |edited: Option<&str>| {
        let announcement = item()?.accept(history, project, edited)?;
        anyhow::Ok(match announcement {
            // The library words its announcement only in English.
            Some(announcement) if view.language == Language::En => announcement,
            _ => text!(view, "done-accepted"),
        })
    };
    let message = match form.get("do") {
        "accept" => accept(None)?,
        "save" => accept(Some(&form.text()))?,
        "reject" => item()?.reject(history, project).map(|()| text!(view, "done-rejected"))?,
        "coach" => {
            let new = proposals::propose(history, project, "coach", upkeep::coaching(project, history)?, false)?;
            text!(view, "done-coached", count = new.len())
        }
        _ => return Ok(Done { next: view.link_here(&[]), ..skill(view, form)? }),
    };
    Ok(Done { message, next: view.link_here(&[]) })
}

pub(super) fn skill(view: &View, form: &Form) -> Result<Done> {
    let (history, mut skill) = (&view.history, skills::find(&view.history, form.get("item"))?);
    let message = match form.get("do") {
        action @ ("install" | "install-edited") => {
            skill.body = if action == "install" { skill.body } else { form.text() };
            skills::install(history, skill, &context::skills_folders(&view.site.environment))?;
            text!(view, "done-skill-installed")
        }
        "archive" => {
            skills::archive(history, &view.project.home, skill).map(|()| text!(view, "done-skill-archived"))?
        }
        other => bail!("`{other}` is nothing that can be done to a skill"),
    };
    Ok(Done { message, next: view.link_here(&[]) })
}

pub(super) fn run(view: &View, form: &Form) -> Result<Done> {
    context::require_person()?;
    let mut run = Run::acquire(&view.project, view.parameter("id"))?;
    require_current(view, run.entries().len().to_string() == form.get("revision"))?;
    let to =
        Some(form.get("to")).filter(|to| !to.is_empty()).map(str::parse).transpose().map_err(anyhow::Error::msg)?;
    match form.get("do") {
        "resume" => run.resume()?,
        "rework" => drop(twiceshy_flow::feedback::rework(&mut run, &view.history, to, &form.text())?),
        decision => run.decide(decision.parse::<Decision>().map_err(anyhow::Error::msg)?, None)?,
    }
    let (id, goes_on) = (run.id.clone(), run.state.phase == Phase::Running);
    drop(run);
    if goes_on {
        // The run continues in a process of its own, so that closing the dashboard does not end it.
        let mut resume = Command::new(std::env::current_exe()?);
        resume.args(["flow", "resume", &id, "--auto"]).env("TWICESHY_HOME", &view.project.home.folder);
        platform::spawn_detached(resume.current_dir(&view.project.root))?;
    }
    let message = if goes_on { text!(view, "done-run-continues") } else { text!(view, "done-run-decided") };
    Ok(Done { message, next: view.link_here(&[]) })
}
