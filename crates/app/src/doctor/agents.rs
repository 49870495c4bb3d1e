//! Each agent's hooks, MCP server and consent.

use std::path::PathBuf;

use anyhow::Result;
use twiceshy_agents::{Adapter, Environment, Purpose, binary_of};
use twiceshy_store::config::Config;
use twiceshy_store::{clock, log};
use twiceshy_system::folders::RealPath;

use super::{Findings, Health};
use crate::App;
use crate::install::{InstallEdit, SkillState, skill_states, try_hook};

pub(super) fn examine<'a>(app: &'a App, findings: &mut Findings<'a>) -> Result<()> {
    let (environment, mut is_any_set_up) = (app.environment(), false);
    for adapter in app.agents_in_use() {
        is_any_set_up |= agent(app, adapter, &environment, findings)?;
    }
    if !is_any_set_up {
        findings.problem("agents", "No agent is set up, so no rule holds. Run `twiceshy init`.");
    } else if let Some(copy) = app.needed_copy()?.filter(|copy| !copy.exists()) {
        let message = format!("The copy of twiceshy for the hooks, {}, is missing.", copy.display());
        findings.mendable("agents", message, || Ok(app.make_hook_copy()?));
    }
    Ok(())
}

/// Returns whether it is set up at all.
fn agent<'a>(
    app: &'a App,
    adapter: &dyn Adapter,
    environment: &Environment,
    findings: &mut Findings<'a>,
) -> Result<bool> {
    let (area, binary) = (adapter.agent().as_str(), as_installed(adapter, environment, app.hook_binary()?));
    let mut plans = Vec::new();
    for settings in adapter.settings(environment) {
        plans.extend(InstallEdit::plan(settings, &binary).inspect_err(|error| findings.problem(area, error)));
    }
    // The hook still works when it is tried here, but the client never starts it.
    let switched_off = adapter.switched_off(environment, &app.workplace());
    if let Some(command) = adapter.marketplace_hook_command(environment, &app.workplace()) {
        plans.clear();
        match try_hook(adapter, command) {
            Ok(()) if !switched_off.is_empty() => {}
            Ok(()) => findings.ok(area, "The plugin's hook runs, and stops a call."),
            Err(error) => findings.problem(area, format!("{error}. The plugin needs twiceshy on PATH.")),
        }
    } else if !plans.iter().any(InstallEdit::has_twiceshy) {
        findings.note(area, format!("Found, and not set up. To do that: twiceshy init --agent {area}"));
        return Ok(false);
    }
    switched_off.iter().for_each(|line| findings.problem(area, line));
    let hooks = plans.iter().filter(|plan| plan.settings.purpose == Purpose::Hooks);
    if let Some(command) = hooks.filter_map(|plan| adapter.installed_command(plan.before.as_deref()?)).next() {
        let whose = if command == adapter.hook_command(&binary) {
            "The hook"
        } else {
            "The hook, which is another copy of twiceshy,"
        };
        match try_hook(adapter, &command) {
            Ok(()) if !switched_off.is_empty() => {}
            Ok(()) => findings.ok(area, format!("{whose} runs, and stops a call.")),
            Err(error) => match binary_of(&command).filter(|path| path.is_absolute() && !path.exists()) {
                Some(gone) => findings.problem(
                    area,
                    format!("The hook runs {}, which is gone, so it does not stop a call.", gone.display()),
                ),
                None => findings.problem(area, error),
            },
        }
    }
    for plan in plans.into_iter().filter(InstallEdit::changes) {
        let what = match plan.settings.purpose {
            Purpose::Hooks => "The hooks in",
            Purpose::Mcp => "The MCP server in",
            Purpose::Command => "The command in",
            Purpose::Skill => "The skill in",
        };
        let message = format!("{what} {}: missing, or not as this twiceshy installs it.", plan.settings.path.display());
        findings.mendable(area, message, move || plan.apply(app));
    }
    skill(app, adapter, environment, findings);
    adapter.remaining_steps(environment, &app.cwd).iter().for_each(|step| findings.problem(area, step));
    if adapter.abilities().serves_chats && Config::load(app.home()).is_ok_and(|config| config.learn.senders.is_empty())
    {
        findings.note(
            area,
            "To teach or allow from a chat, put your id there into `senders` under [learn] in config.toml.",
        );
    }
    match log::latest_activity(app.home(), adapter.agent()) {
        Some((project, at)) => {
            findings.ok(area, format!("It last called the hook on {}, in {}.", clock::local_time(at), project.name()))
        }
        None => findings.note(area, "It has never called the hook. Start a new conversation, and look again."),
    }
    Ok(true)
}

/// Rules hold without the skill, so nothing about it counts as a problem.
fn skill<'a>(app: &'a App, adapter: &dyn Adapter, environment: &Environment, findings: &mut Findings<'a>) {
    let area = adapter.agent().as_str();
    for state in skill_states(&[adapter], environment) {
        match state {
            SkillState::Current => {
                findings.ok(area, format!("The skill is installed. To run it, type: {}", adapter.skill_prompt()));
            }
            SkillState::UsersOwn(file) => {
                let advice = "For twiceshy's, move it away and run `twiceshy init`.";
                findings.note(area, format!("The skill {} is your own, or edited. {advice}", file.display()));
            }
            SkillState::Due(edit) => {
                let state = if edit.before.is_some() { "out of date" } else { "missing" };
                let message = format!("The skill {} is {state}.", edit.settings.path.display());
                findings.add(area, Health::Note, message, Some(Box::new(move || edit.apply(app))));
            }
        }
    }
}

/// The hooks may name this very binary by another path, such as a link's.
fn as_installed(adapter: &dyn Adapter, environment: &Environment, binary: PathBuf) -> PathBuf {
    let texts =
        adapter.settings(environment).into_iter().filter_map(|settings| std::fs::read_to_string(settings.path).ok());
    let named = |text: String| binary_of(&adapter.installed_command(&text)?);
    let Ok(real) = binary.real_path() else { return binary };
    texts.filter_map(named).find(|path| path.real_path().is_ok_and(|own| own == real)).unwrap_or(binary)
}
