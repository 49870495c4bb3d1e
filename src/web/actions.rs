//! What the pages' forms do: each is one call that a command also makes.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use twiceshy_flow::machine::{Decision, Phase};
use twiceshy_flow::run::Run;
use twiceshy_learn::{proposals, share, skills};
use twiceshy_store::rules::changes;

use super::view::View;
use super::{Fields, pages};
use crate::{context, platform, upkeep};

pub(super) struct Form<'a>(pub &'a Fields);

pub(super) struct Done {
    pub message: String,
    pub next: String,
}

impl Form<'_> {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// A browser sends its own line ends.
    fn text(&self) -> String {
        self.get("text").replace("\r\n", "\n")
    }
}

fn require_current(view: &View, is_current: bool) -> Result<()> {
    ensure!(
        is_current,
        view.t(
            "This has changed since the page was loaded, so nothing was done.",
            "页面加载后内容已有变化，因此未做任何改动。"
        )
    );
    Ok(())
}

pub(super) fn rule(view: &View, form: &Form) -> Result<Done> {
    let (project, id) = (&view.project, view.get("id").unwrap_or_default());
    let source = &view.shelf.book.find(id)?.source;
    require_current(view, changes::edition(&source.file)? == form.get("edition"))?;
    let switch = |why, enabled| changes::amend(project, source, why, |spec| spec.enabled = enabled);
    let mut next = view.link("rule", &[("id", id)]);
    let message = match form.get("do") {
        "save" => {
            let rule = changes::edit(project, &source.file, form.get("edition"), &form.text())?;
            format!("{} {}", view.t("Saved.", "已保存。"), twiceshy_judge::examples::failures(&rule).join("; "))
        }
        "disable" => switch("switched off", Some(false)).map(|_| view.t("It is switched off.", "已停用。").into())?,
        "enable" => switch("switched on", None).map(|_| view.t("It is switched on.", "已启用。").into())?,
        "share" => {
            share::plan(project, id)?.apply(project)?;
            view.t(
                "It is in the repository. Commit it, and it holds for everyone.",
                "已放入仓库。提交后即对所有人生效。",
            )
            .into()
        }
        "revert" => {
            let undone = changes::revert(project, id, false)?;
            if undone.before.is_none() {
                next = view.link("rules", &[]);
            }
            format!("{}{}", view.t("Undone: ", "已撤销："), undone.why)
        }
        other => bail!("`{other}` is nothing that can be done to a rule"),
    };
    Ok(Done { message, next })
}

pub(super) fn review(view: &View, form: &Form) -> Result<Done> {
    let (history, project) = (&view.history, &view.project);
    let item = || {
        let found = view.shelf.waiting.iter().find(|item| pages::review::key(item) == form.get("item"));
        found.context(
            view.t("This has been decided or changed since the page was loaded.", "页面加载后，这一项已被处理或修改。"),
        )
    };
    let accept = |edited: Option<&str>| {
        let announcement = item()?.accept(history, project, edited)?;
        anyhow::Ok(view.t(announcement.unwrap_or("Kept.".into()), "已接受，即刻生效。".into()))
    };
    let message = match form.get("do") {
        "accept" => accept(None)?,
        "save" => accept(Some(&form.text()))?,
        "reject" => {
            item()?.reject(history, project).map(|()| view.t("Rejected, for good.", "已拒绝，不会再提。").into())?
        }
        "coach" => {
            let new = proposals::propose(history, project, "coach", upkeep::coaching(project, history)?, false)?;
            view.count(new.len(), "new proposal", "条新提案") + view.t(".", "。")
        }
        _ => return Ok(Done { next: view.again(&[]), ..skill(view, form)? }),
    };
    Ok(Done { message, next: view.again(&[]) })
}

pub(super) fn skill(view: &View, form: &Form) -> Result<Done> {
    let (history, mut skill) = (&view.history, skills::find(&view.history, form.get("item"))?);
    let message = match form.get("do") {
        action @ ("install" | "install-edited") => {
            skill.body = if action == "install" { skill.body } else { form.text() };
            skills::install(history, skill, &context::skills_folders(&view.site.environment))?;
            view.t("The skill is installed.", "技能已安装。")
        }
        "archive" => skills::archive(history, &view.project.home, skill)
            .map(|()| view.t("The skill is archived.", "技能已归档。"))?,
        other => bail!("`{other}` is nothing that can be done to a skill"),
    };
    Ok(Done { message: message.into(), next: view.again(&[]) })
}

pub(super) fn run(view: &View, form: &Form) -> Result<Done> {
    context::require_person()?;
    let mut run = Run::acquire(&view.project, view.get("id"))?;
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
        // In a process of its own, so that closing the dashboard does not end it.
        let mut resume = Command::new(std::env::current_exe()?);
        resume.args(["flow", "resume", &id, "--auto"]).env("TWICESHY_HOME", &view.project.home.folder);
        platform::spawn_detached(resume.current_dir(&view.project.root))?;
    }
    let message = if goes_on {
        view.t("The run goes on.", "运行已继续。")
    } else {
        view.t("Your decision is recorded.", "已记录你的决定。")
    };
    Ok(Done { message: message.into(), next: view.again(&[]) })
}
