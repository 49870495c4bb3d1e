//! `twiceshy project`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_store::Project;

use super::options::{Changing, Report};
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the projects whose lessons `coach --global` compares
    List(Report),
    /// Add a project. One in which a hook has run is there already
    Add(Choice),
    /// Take a project off the list. Its rules and history stay
    Remove(Choice),
}

#[derive(clap::Args)]
pub(super) struct Choice {
    /// A folder in the project; this one when left out
    path: Option<PathBuf>,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Add(choice) => set_listed(app, choice, true),
        Command::Remove(choice) => set_listed(app, choice, false),
        Command::List(report) => {
            let projects = app.listed_projects();
            let show = || projects.iter().for_each(|project| say!("{}", ui::plain(project.root.display())));
            report.show(json::list(&projects, to_json), show)
        }
    }
}

fn set_listed(app: &App, Choice { path, changing }: Choice, is_listed: bool) -> Result<()> {
    let project = app.set_project_listed(&path.unwrap_or_default(), is_listed, changing.mode())?;
    let state = if is_listed { "on" } else { "off" };
    changing.show(to_json(&project), || say!("{} is {state} the list.", ui::plain(project.root.display())))
}

fn to_json(project: &Project) -> Value {
    json!({ "id": project.id, "path": project.root.to_string_lossy() })
}
