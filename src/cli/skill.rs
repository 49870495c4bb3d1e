//! `twiceshy skill`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::correction::SkillState;
use twiceshy_core::text::count;
use twiceshy_store::history::Skill;

use super::options::{Changing, Report};
use crate::ui;

#[derive(clap::Subcommand)]
pub(super) enum Command {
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
        changing: Changing,
    },
    /// Install a skill where your agents look
    Accept(Choice),
    /// Take a skill away from your agents. Its text is kept
    Remove(Choice),
}

#[derive(clap::Args)]
pub(super) struct Choice {
    /// As `skill list` shows it
    name: String,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::List(report) => {
            let skills = app.skills()?;
            report.show(&skills, || list(&skills))
        }
        Command::Show { name, report } => {
            let Skill { name, state, body, merges_into, .. } = app.skill(&name)?;
            report.show(json!({ "name": name, "state": state, "text": body, "merges_into": merges_into }), || {
                say!("{}", ui::plain(body.trim_end()));
                if let Some(twin) = &merges_into {
                    ui::note(&ui::plain(format!("Accepting this adds it to the end of the skill {twin}.")));
                }
            })
        }
        Command::Create { name, changing } => {
            let (skill, job) = app.create_skill(name.as_deref(), changing.mode())?;
            let Skill { name, body, .. } = &skill;
            let mut words = if skill.state == SkillState::Installed {
                format!("The installed skill {name} has these steps already. To read it: twiceshy skill show {name}")
            } else {
                format!("{body}\nTo install it: twiceshy skill accept {name}")
            };
            words.extend(
                job.map(|id| format!("\nTo have it written better first, tell your agent: \"do twiceshy job {id}\"")),
            );
            changing.show(&skill, || say!("{}", ui::plain(words)))
        }
        Command::Accept(Choice { name, changing }) => {
            let skill = app.install_skill(&name, None, changing.mode())?;
            let folders: Vec<String> = app.skills_folders().iter().map(|folder| folder.display().to_string()).collect();
            let words = match skill.merges_into.as_ref().unwrap_or(&skill.name) {
                twin if *twin != name => format!("{name} is added to the skill {twin}."),
                _ => format!("{name} is installed in {}. Undo: twiceshy skill remove {name}", folders.join(" and ")),
            };
            changing.show(skill, || say!("{}", ui::plain(words)))
        }
        Command::Remove(Choice { name, changing }) => {
            let Skill { state, files, .. } = app.skill(&name)?;
            let mut words = match state {
                SkillState::Archived => {
                    format!("{name} is archived already. To install it: twiceshy skill accept {name}")
                }
                _ => format!("{name} is archived. Undo: twiceshy skill accept {name}"),
            };
            let copies = files.iter().filter(|file| file.exists());
            words.extend(copies.map(|file| format!("\n  Taken out, with its text kept: {}", file.display())));
            changing.show(app.archive_skill(&name, changing.mode())?, || say!("{}", ui::plain(words)))
        }
    }
}

fn list(skills: &[Skill]) {
    ui::table(skills.iter().map(|own| [ui::plain(&own.name), own.state.to_string(), count(own.uses as usize, "use")]));
    if skills.is_empty() {
        ui::note(
            "No skills yet. One is drafted when you have done the same steps three times, or by \
             `twiceshy skill create`.",
        );
    }
}
