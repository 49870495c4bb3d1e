//! `twiceshy flow checks`, and the offer of checks before a run's first stage.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::Mode;
use twiceshy_store::team::CheckCommands;

use crate::cli::options::Changing;
use crate::cli::prompt;
use crate::{json, ui};

const ACCEPT: &str = "twiceshy flow checks accept";

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    changing: Changing,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Use the detected commands from now on, or those that you name
    Accept(Accept),
}

#[derive(clap::Args)]
struct Accept {
    /// A shell command that has to succeed; may be repeated
    #[arg(long, value_name = "LINE")]
    check: Vec<String>,
    /// The shell command that prepares a run's worktree; "" for none
    #[arg(long, value_name = "LINE")]
    setup: Option<String>,
    /// Write them to .twiceshy/config.toml, for you to commit
    #[arg(long)]
    share: bool,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let known = app.run_checks()?;
    let Some(Command::Accept(accept)) = &args.command else {
        return args.changing.show(&known, || {
            if !known.in_force.checks.is_empty() {
                let untrusted = if known.is_trusted { "" } else { ", once you have approved it with `twiceshy trust`" };
                say!("Runs use this{untrusted}:\n{}", listed(&known.in_force));
            } else if known.detected.checks.is_empty() {
                say!("There are no checks, and none was detected. Name one: {ACCEPT} --check \"YOUR TEST COMMAND\"");
            } else {
                say!("{}\nTo use them: {ACCEPT}", suggestion(&known.detected));
            }
        });
    };
    let mut commands = CheckCommands { setup: accept.setup.clone(), checks: accept.check.clone() };
    if commands.checks.iter().any(|check| check.trim().is_empty()) {
        return Err(twiceshy_core::Error::invalid("--check is empty").into());
    }
    if commands == CheckCommands::default() {
        // What the user has accepted before is what they mean to share.
        let own = Some(CheckCommands::own(&app.project)?).filter(|own| accept.share && !own.checks.is_empty());
        commands = own.unwrap_or(known.detected);
    } else if commands.checks.is_empty() && known.in_force.checks.is_empty() {
        commands.checks = known.detected.checks;
    }
    let file = app.accept_checks(&commands, accept.share, args.changing.mode())?;
    let now = if args.changing.dry_run { commands } else { app.run_checks()?.in_force };
    args.changing.show(json::with(json!(now), json!({ "file": file })), || {
        let next = if accept.share { "Commit it for your team." } else { "Your checkout is unchanged." };
        say!("Runs use this:\n{}\nIt is kept in {}. {next}", listed(&now), ui::plain(file.display()));
    })
}

fn listed(commands: &CheckCommands) -> String {
    let setup = commands.setup.iter().map(|setup| ("set-up", setup));
    let rows = setup.chain(commands.checks.iter().map(|check| ("check", check)));
    rows.map(|(role, command)| format!("  {role:<7} {}", ui::plain(command))).collect::<Vec<_>>().join("\n")
}

fn suggestion(detected: &CheckCommands) -> String {
    format!("No checks are configured. The project's files suggest these commands:\n{}", listed(detected))
}

/// For a project with no checks. Only a person on a terminal can accept them here, and a script is told how to.
pub(super) fn offer(app: &App, is_interactive: bool) -> Result<()> {
    let mut commands = app.run_checks()?.detected;
    if commands.checks.is_empty() {
        if is_interactive {
            let typed = prompt::ask("No checks are configured. Which command runs this project's tests?")?;
            commands.checks.extend(typed.filter(|check| !check.is_empty()));
        }
    } else if is_interactive {
        ui::note(&suggestion(&commands));
        commands = choose(commands)?;
    } else {
        ui::note(&format!("{}\nTo use them: {ACCEPT}", suggestion(&commands)));
        return Ok(());
    }
    if !commands.checks.is_empty() {
        app.accept_checks(&commands, false, Mode::Apply)?;
        ui::note(&format!("They are kept outside your checkout. To give them to your team: {ACCEPT} --share"));
    }
    Ok(())
}

/// The commands that the user agrees to, which may be none.
fn choose(detected: CheckCommands) -> Result<CheckCommands> {
    loop {
        let answer = prompt::ask("Use them? Type yes, edit or no")?.unwrap_or_else(|| "no".into());
        match answer.to_lowercase().as_str() {
            "y" | "yes" => return Ok(detected),
            "n" | "no" => return Ok(CheckCommands::default()),
            "e" | "edit" => break,
            _ => {}
        }
    }
    ui::note("An empty line leaves a command out.");
    let setup = prompt::edit("Set-up", detected.setup.as_deref().unwrap_or_default())?;
    let mut checks = Vec::new();
    for check in &detected.checks {
        checks.extend(prompt::edit("Check", check)?);
    }
    while let Some(check) = prompt::edit("Another check", "")? {
        checks.push(check);
    }
    Ok(CheckCommands { setup, checks })
}
