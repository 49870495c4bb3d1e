//! `twiceshy init`.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::install::Installation;
use twiceshy_core::event::Agent;
use twiceshy_core::text::count;
use twiceshy_memory::model::DEFAULT_SIZE;

use super::options::Changing;
use super::{first_run, prompt};
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// claude-code, codex, gemini, hermes, openclaw, copilot or opencode; every one that is found when left out
    #[arg(long)]
    agent: Vec<Agent>,
    /// Ask nothing, and only set up the agents
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let plan = app.plan_installation(&args.agent)?;
    plan.left_out.iter().cloned().for_each(ui::error);
    set_up(app, args, &plan)?;
    ensure!(plan.left_out.is_empty(), "{} could not be set up", count(plan.left_out.len(), "agent"));
    Ok(())
}

fn set_up(app: &App, args: &Args, plan: &Installation) -> Result<()> {
    let titles = plan.adapters.iter().map(|adapter| adapter.title()).collect::<Vec<_>>().join(", ");
    let paths: Vec<String> = plan.changed_files().iter().map(|path| path.display().to_string()).collect();
    let listed = ui::plain(paths.join("\n  "));
    if !args.changing.dry_run {
        if !paths.is_empty() && !args.yes {
            ui::note(&format!("This changes:\n  {listed}"));
            if !prompt::confirm(&format!("Set up {titles}?"), true)? {
                return Ok(());
            }
        }
        app.install(plan)?;
    }
    let (switched_off, consents) = (app.switched_off(plan), app.remaining_steps(plan));
    let remaining = [switched_off.as_slice(), &consents].concat();
    let agents: Vec<Agent> = plan.adapters.iter().map(|adapter| adapter.agent()).collect();
    args.changing.show(json!({ "agents": agents, "changed": paths, "remaining": remaining }), || {
        if paths.is_empty() {
            say!("Already set up: {titles}.");
        } else if args.changing.dry_run {
            say!("Would change:\n  {listed}");
        } else {
            say!("Set up {titles}. Undo: twiceshy uninstall");
            // Without --yes, the question has just listed them.
            if args.yes {
                say!("  {}", ui::dim(&listed));
            }
        }
        if let Some(copy) = &plan.copy {
            let why = "because its package may be moved or removed";
            say!("The hooks run a copy of twiceshy, {why}: {}", ui::plain(copy.display()));
        }
        for file in &plan.users_own_skills {
            say!("{} is your own, or edited, so it stays in place of twiceshy's skill.", ui::plain(file.display()));
        }
        if !switched_off.is_empty() {
            say!("{}", ui::bold("The hooks will not run here:"));
            say!("  {}", ui::plain(switched_off.join("\n  ")));
        }
        if !consents.is_empty() {
            say!("{}", ui::bold("Only you can give a client's consent, so this remains to be done:"));
            say!("  {}", ui::plain(consents.join("\n  ")));
        }
        app.merge_offers().iter().for_each(|offer| say!("{}", ui::plain(offer)));
    })?;
    if args.changing.dry_run || args.changing.json {
        return Ok(());
    }
    if app.lacks_default_model() {
        say!("To find rules by meaning, in any language, with a small local model ({DEFAULT_SIZE}): twiceshy warmup");
    }
    if !args.yes && prompt::is_interactive() && std::io::stdout().is_terminal() {
        return first_run::offer(app, plan);
    }
    name_the_commands(app);
    Ok(())
}

fn name_the_commands(app: &App) {
    if app.is_in_a_project() && !app.instruction_files().is_empty() {
        say!("To enforce this project's instruction files: twiceshy adopt");
    }
    if !app.transcript_folders().is_empty() {
        say!("To learn from your past conversations: twiceshy learn");
    }
    say!("{}", first_run::CORRECT_AS_USUAL);
}
