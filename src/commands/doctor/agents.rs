//! Each agent's hooks, MCP server and consent.

use std::path::PathBuf;

use anyhow::Result;
use twiceshy_agents::{Adapter, Environment, Purpose, claude_code, hook_command, installed_command};
use twiceshy_core::event::Agent;
use twiceshy_store::config::Config;
use twiceshy_store::log;

use super::Findings;
use crate::context::{self, Context};
use crate::install::{Entering, try_hook};
use crate::ui;

pub(super) fn examine<'a>(context: &'a Context, findings: &mut Findings<'a>) -> Result<()> {
    let (environment, mut is_any_set_up) = (context::environment(context.home()), false);
    for adapter in context::agents_in_use(&environment) {
        is_any_set_up |= agent(context, adapter, &environment, findings)?;
    }
    if !is_any_set_up {
        findings.add("agents", "problem", "No agent is set up, so no rule holds. Run `twiceshy init`.");
    }
    Ok(())
}

/// Returns whether it is set up at all.
fn agent<'a>(
    context: &'a Context,
    adapter: &dyn Adapter,
    environment: &Environment,
    findings: &mut Findings<'a>,
) -> Result<bool> {
    let (area, binary) = (adapter.agent().as_str(), as_installed(adapter, environment, context::binary()?));
    let mut plans = Vec::new();
    for settings in adapter.settings(environment) {
        plans.extend(Entering::plan(settings, &binary).inspect_err(|error| findings.add(area, "problem", error)));
    }
    let by_plugin = adapter.agent() == Agent::ClaudeCode
        && claude_code::has_plugin(environment)
        && !claude_code::has_own(Purpose::Hooks, environment);
    if by_plugin {
        plans.clear();
        match try_hook(adapter, claude_code::PLUGIN_COMMAND) {
            Ok(()) => findings.add(area, "ok", "The plugin's hook runs, and stops a call."),
            Err(error) => findings.add(area, "problem", format!("{error}. The plugin needs twiceshy on PATH.")),
        }
    } else if !plans.iter().any(Entering::was_entered) {
        findings.add(area, "note", format!("Found, and not set up. To do that: twiceshy init --agent {area}"));
        return Ok(false);
    }
    let hooks = plans.iter().filter(|plan| plan.settings.purpose == Purpose::Hooks);
    if let Some(command) = hooks.filter_map(|plan| installed_command(adapter.agent(), plan.before.as_deref()?)).next() {
        let whose = if command == hook_command(adapter.agent(), &binary) {
            "The hook"
        } else {
            "The hook, which is another copy of twiceshy,"
        };
        match try_hook(adapter, &command) {
            Ok(()) => findings.add(area, "ok", format!("{whose} runs, and stops a call.")),
            Err(error) => match binary_of(&command).filter(|path| path.is_absolute() && !path.exists()) {
                Some(gone) => findings.add(
                    area,
                    "problem",
                    format!("The hook runs {}, which is gone, so it does not stop a call.", gone.display()),
                ),
                None => findings.add(area, "problem", error),
            },
        }
    }
    for plan in plans.into_iter().filter(Entering::changes) {
        let what = match plan.settings.purpose {
            Purpose::Hooks => "The hooks in",
            Purpose::Mcp => "The MCP server in",
            Purpose::Command => "The command in",
        };
        let message = format!("{what} {}: missing, or not as this twiceshy installs it.", plan.settings.path.display());
        findings.mendable(area, message, move || plan.apply(context.home()));
    }
    adapter.remaining_steps(environment, &context.cwd).iter().for_each(|step| findings.add(area, "problem", step));
    if adapter.abilities().serves_chats
        && Config::load(context.home()).is_ok_and(|config| config.learn.senders.is_empty())
    {
        findings.add(
            area,
            "note",
            "To teach or allow from a chat, put your id there into `senders` under [learn] in config.toml.",
        );
    }
    match log::latest_activity(context.home(), adapter.agent()) {
        Some((project, at)) => {
            findings.add(area, "ok", format!("It last called the hook on {}, in {}.", ui::date(at), project.name()))
        }
        None => findings.add(area, "note", "It has never called the hook. Start a new conversation, and look again."),
    }
    Ok(true)
}

/// The hooks may name this very binary by another path, such as a link's.
fn as_installed(adapter: &dyn Adapter, environment: &Environment, binary: PathBuf) -> PathBuf {
    let texts =
        adapter.settings(environment).into_iter().filter_map(|settings| std::fs::read_to_string(settings.path).ok());
    let named = |text: String| binary_of(&installed_command(adapter.agent(), &text)?);
    texts.filter_map(named).find(|path| path.canonicalize().ok() == binary.canonicalize().ok()).unwrap_or(binary)
}

fn binary_of(command: &str) -> Option<PathBuf> {
    Some(command.rsplit_once(" hook ")?.0.replace(r"'\''", "'").trim_matches('\'').into())
}
