use anyhow::{Context as _, Result};
use serde_json::json;
use twiceshy_core::text::count;
use twiceshy_learn::skills;

use super::{Changing, Report};
use crate::context::{self, Context};
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the skills that twiceshy has written
    List(Report),
    /// Print a skill's SKILL.md
    Show {
        /// As `skill list` shows it
        name: String,
        #[command(flatten)]
        report: Report,
    },
    /// Write a skill from this project's latest task that ended well
    Create {
        /// From the task's words when left out
        name: Option<String>,
        #[command(flatten)]
        mode: Changing,
    },
    /// Install a skill where your agents look
    Accept(Choice),
    /// Take a skill away from your agents. Its text is kept
    Remove(Choice),
}

#[derive(clap::Args)]
pub(crate) struct Choice {
    /// As `skill list` shows it
    name: String,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, command: Command) -> Result<()> {
    let history = context.history()?;
    let (skill, mode, outcome) = match command {
        Command::List(report) if report.json => return ui::json(&history.skills()?),
        Command::List(_) => {
            let all = history.skills()?;
            all.iter().for_each(|skill| {
                say!("{:<32} {:<9} {}", ui::plain(&skill.name), skill.state, count(skill.uses as usize, "use"))
            });
            if all.is_empty() {
                ui::note(
                    "No skills yet. One is drafted when you have done the same steps three times, or by `twiceshy skill create`.",
                );
            }
            return Ok(());
        }
        Command::Show { name, report } => {
            let skill = skills::find(&history, &name)?;
            if report.json {
                return ui::json(&json!({ "name": skill.name, "state": skill.state, "text": skill.body }));
            }
            say!("{}", ui::plain(skill.body.trim_end()));
            return Ok(());
        }
        Command::Create { name, mode } => {
            let times = history.procedures(&context.project.id, 1, 1)?.pop();
            let times = times.context("no task in this project has ended well after 5 calls, or 3 kinds of tool, with a command among its steps.")?;
            let skill = match skills::twin(&history, &context.project, &times[0])?.filter(|_| name.is_none()) {
                Some(twin) => twin,
                None => skills::draft(&history, &context.project, &times, name.as_deref())?,
            };
            if !mode.dry_run {
                history.save_skill(&skill)?;
            }
            let outcome = format!("{}\nTo install it: twiceshy skill accept {}", skill.body, skill.name);
            (skill, mode, outcome)
        }
        Command::Accept(Choice { name, mode }) => {
            let folders = context::skills_folders(&context::environment(context.home()));
            let skill = skills::find(&history, &name)?;
            let skill = if mode.dry_run { skill } else { skills::install(&history, skill, &folders)? };
            (
                skill,
                mode,
                format!(
                    "{name} is installed in {}.",
                    folders.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(" and ")
                ),
            )
        }
        Command::Remove(Choice { name, mode }) => {
            if !mode.dry_run {
                skills::archive(&history, context.home(), skills::find(&history, &name)?)?;
            }
            (skills::find(&history, &name)?, mode, format!("{name} is archived. Undo: twiceshy skill accept {name}"))
        }
    };
    if mode.json {
        return ui::json(&skill);
    }
    say!("{}", ui::plain(outcome));
    mode.say_if_dry();
    Ok(())
}
