use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use twiceshy_store::Project;

use super::{Changing, Report};
use crate::context::Context;
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the projects whose lessons `coach --global` compares
    List(Report),
    /// Add a project. One in which a hook has run is there already
    Add(Choice),
    /// Take a project off the list. Its rules and history stay
    Remove(Choice),
}

#[derive(clap::Args)]
pub(crate) struct Choice {
    /// A folder in the project; this one when left out
    path: Option<PathBuf>,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, command: Command) -> Result<()> {
    let describe = |project: &Project| json!({ "id": project.id, "path": project.root.to_string_lossy() });
    let (choice, listed) = match command {
        Command::Add(choice) => (choice, true),
        Command::Remove(choice) => (choice, false),
        Command::List(report) => {
            let projects: Vec<Project> = context.home().projects().into_iter().filter(Project::is_listed).collect();
            if report.json {
                return ui::json(&projects.iter().map(describe).collect::<Vec<_>>());
            }
            projects.iter().for_each(|project| say!("{}", ui::plain(project.root.display())));
            return Ok(());
        }
    };
    let folder = twiceshy_judge::absolute(&context.cwd, &choice.path.unwrap_or_default());
    let project = Project::find(context.home(), &folder, None);
    ensure!(
        if listed { folder.is_dir() } else { project.folder.exists() },
        "there is no project at {}. `twiceshy project list` shows them.",
        folder.display()
    );
    if !choice.mode.dry_run {
        project.set_listed(listed)?;
    }
    if choice.mode.json {
        return ui::json(&describe(&project));
    }
    say!("{} is {} the list.", ui::plain(project.root.display()), if listed { "on" } else { "off" });
    choice.mode.say_if_dry();
    Ok(())
}
