use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;
use twiceshy_agents::ADAPTERS;
use twiceshy_core::event::Agent;
use twiceshy_core::text::count;
use twiceshy_recall::Edit;
use twiceshy_recall::compile::{self, Compiled, PRIVATE_FILE, RULES_FILE};

use super::Changing;
use crate::context::{self, Context};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write the file that this agent reads; without it, those with a block, or else one for each agent that you use
    #[arg(long)]
    agent: Vec<Agent>,
    /// For Claude Code, write .claude/rules/twiceshy.md instead
    #[arg(long)]
    rules_folder: bool,
    /// Also write your own rules to .claude/rules/twiceshy.local.md, which git must ignore
    #[arg(long)]
    private: bool,
    /// Change nothing, and exit with 1 if a block is missing or out of date
    #[arg(long)]
    check: bool,
    /// Take the blocks out again
    #[arg(long, conflicts_with_all = ["check", "private", "rules_folder", "agent"])]
    remove: bool,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<ExitCode> {
    let shown = |edit: &Edit| edit.path.strip_prefix(&context.project.root).unwrap_or(&edit.path).display().to_string();
    let apply = |edits: Vec<&Edit>| {
        let names: Vec<String> = edits.iter().filter(|edit| edit.changes()).map(|edit| shown(edit)).collect();
        let goes_on = args.mode.dry_run
            || args.yes
            || names.is_empty()
            || ui::confirm(&format!("Change {}?", names.join(" and ")), true)?;
        edits.iter().filter(|_| goes_on && !args.mode.dry_run).try_for_each(|edit| edit.apply()).map(|()| goes_on)
    };
    if args.remove {
        let files = compile::compiled_files(&context.project);
        let edits: Vec<Edit> =
            files.iter().filter_map(|file| compile::removal(file).transpose()).collect::<Result<_>>()?;
        match apply(edits.iter().collect())? {
            true if args.mode.json => {
                ui::json(&edits.iter().map(|edit| json!({ "file": shown(edit), "changed": true })).collect::<Vec<_>>())?
            }
            true => say!("Removed {}.", count(edits.len(), "block")),
            false => {}
        }
        args.mode.say_if_dry();
        return Ok(ExitCode::SUCCESS);
    }

    context.rulebook();
    let plans: Vec<Compiled> =
        targets(context, args)?.iter().map(|file| compile::plan(&context.project, file)).collect::<Result<_>>()?;
    if !args.check && !apply(plans.iter().map(|plan| &plan.edit).collect())? {
        return Ok(ExitCode::SUCCESS);
    }
    let is_stale = |plan: &Compiled| if args.check { !plan.is_current } else { plan.edit.changes() };
    let describe = |plan: &Compiled| json!({ "file": shown(&plan.edit), "changed": is_stale(plan), "rules": plan.rules, "left_out": plan.left_out, "tokens": plan.tokens, "private": plan.is_private });
    if args.mode.json {
        ui::json(&plans.iter().map(describe).collect::<Vec<_>>())?;
    }
    for plan in plans.iter().filter(|_| !args.mode.json) {
        let state = match (is_stale(plan), args.check || args.mode.dry_run) {
            (false, _) => "is current",
            (true, true) => "is out of date, and `twiceshy compile` would give it",
            (true, false) => "now has",
        };
        let left_out = if plan.left_out > 0 {
            format!("; {} left out, as near-duplicates or for lack of room", plan.left_out)
        } else {
            String::new()
        };
        say!(
            "{} {state}: {}, about {} tokens{left_out}.",
            ui::plain(shown(&plan.edit)),
            count(plan.rules, "rule"),
            plan.tokens
        );
    }
    if plans.iter().all(|plan| plan.rules == 0) && !args.check {
        ui::note(
            "Only the team's rules go into a file that is committed. To make one of yours the team's: twiceshy rule share ID",
        );
    }
    Ok(if args.check && plans.iter().any(is_stale) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn targets(context: &Context, args: &Args) -> Result<Vec<PathBuf>> {
    let (root, environment) = (&context.project.root, context::environment(context.home()));
    let mut files = compile::compiled_files(&context.project);
    let is_first_time = files.iter().all(|file| file.ends_with(PRIVATE_FILE)) && args.agent.is_empty();
    for adapter in ADAPTERS {
        let (file, is_claude) = (adapter.instruction_file(root), adapter.agent() == Agent::ClaudeCode);
        let is_used = file.exists() || adapter.folder(&environment).is_dir();
        if is_claude && args.rules_folder {
            files.push(root.join(RULES_FILE));
        } else if args.agent.contains(&adapter.agent()) || is_first_time && !args.rules_folder && is_used {
            files.push(file);
        }
    }
    if files.is_empty() {
        files.push(ADAPTERS[0].instruction_file(root));
    }
    if args.private {
        files.push(root.join(PRIVATE_FILE));
        ensure!(
            compile::is_ignored(&context.project, &root.join(PRIVATE_FILE)),
            "git does not ignore {PRIVATE_FILE}, so your own rules could be committed. Add it to .gitignore or .git/info/exclude first."
        );
    }
    Ok(compile::distinct(files.into_iter()))
}
