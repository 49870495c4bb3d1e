//! `twiceshy compile`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::compile::{Targets, note_on_copy};
use twiceshy_core::event::Agent;
use twiceshy_core::text::count;
use twiceshy_memory::Edit;
use twiceshy_memory::compile::BlockPlan;

use super::options::Changing;
use super::{Next, prompt};
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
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
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<Next> {
    if args.remove {
        return remove(app, args).map(|()| Next::DONE);
    }
    let targets = Targets { agents: &args.agent, rules_folder: args.rules_folder, private: args.private };
    let plans = app.plan_compile(&targets)?;
    if !args.check && !apply(app, args, plans.iter().map(|plan| &plan.edit))? {
        return Ok(Next::DONE);
    }
    let is_stale = |plan: &BlockPlan| if args.check { !plan.is_current } else { plan.edit.changes() };
    let data = json::list(&plans, |plan| {
        json!({
            "file": app.name_in_project(&plan.edit.path),
            "changed": is_stale(plan),
            "rules": plan.rules,
            "left_out": plan.left_out,
            "tokens": plan.tokens,
            "private": plan.is_private,
        })
    });
    args.changing.show(data, || {
        plans.iter().for_each(|plan| show(app, args, plan, is_stale(plan)));
        if !args.check && !args.changing.dry_run && plans.iter().any(is_stale) {
            ui::note("To take the blocks out again: twiceshy compile --remove");
        }
    })?;
    if plans.iter().all(|plan| plan.rules == 0) && !args.check {
        ui::note(
            "Only the team's rules go into a file that is committed. To make one of yours the team's: \
             twiceshy rule share ID",
        );
    }
    Ok(Next::failing_if(args.check && plans.iter().any(is_stale)))
}

fn remove(app: &App, args: &Args) -> Result<()> {
    let edits = app.plan_block_removal()?;
    if !apply(app, args, edits.iter())? {
        return Ok(());
    }
    let data = json::list(&edits, |edit| json!({ "file": app.name_in_project(&edit.path), "changed": true }));
    args.changing.show(data, || {
        say!("Removed {}.", count(edits.len(), "block"));
        if !edits.is_empty() {
            let names: Vec<String> = edits.iter().map(|edit| ui::plain(app.name_in_project(&edit.path))).collect();
            ui::note(&format!(
                "That changes {}. No rule is changed, and `twiceshy compile` writes them again.",
                names.join(" and ")
            ));
        }
    })
}

/// Returns false if the user says no.
fn apply<'e>(app: &App, args: &Args, edits: impl Iterator<Item = &'e Edit>) -> Result<bool> {
    let edits: Vec<&Edit> = edits.filter(|edit| edit.changes()).collect();
    if args.changing.dry_run || edits.is_empty() {
        return Ok(true);
    }
    let names: Vec<String> = edits.iter().map(|edit| app.name_in_project(&edit.path)).collect();
    if !args.yes && !prompt::confirm(&format!("Change {}?", names.join(" and ")), true)? {
        return Ok(false);
    }
    for edit in edits {
        edit.apply()?;
        note_on_copy(edit).iter().for_each(|note| ui::note(&ui::plain(note)));
    }
    Ok(true)
}

fn show(app: &App, args: &Args, plan: &BlockPlan, is_stale: bool) {
    let state = if !is_stale {
        "is current"
    } else if args.check || args.changing.dry_run {
        "is out of date, and `twiceshy compile` would give it"
    } else {
        "now has"
    };
    let left_out = match plan.left_out {
        0 => String::new(),
        some => format!("; {some} left out, as near-duplicates or for lack of room"),
    };
    let file = ui::plain(app.name_in_project(&plan.edit.path));
    say!("{file} {state}: {}, about {} tokens{left_out}.", count(plan.rules, "rule"), plan.tokens);
}
