//! `twiceshy pack`.

mod remote;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::packs::Packs;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::count;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_rules::packs::remote::is_address;

use super::options::{Changing, Reach, Report};
use super::prompt;
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the packs, and which are on
    List(Report),
    /// Copy a starter pack among your own rules, or pin a pack from git for the team
    Add {
        #[command(flatten)]
        choice: Choice,
        /// The branch, tag or commit of a pack from git
        #[arg(long = "ref", value_name = "REF")]
        reference: Option<String>,
        /// Ask nothing
        #[arg(long, short)]
        yes: bool,
    },
    /// Show what has changed in the packs from git, and what that would have stopped; then pin the new commit
    Update {
        /// Every pack when left out
        name: Option<String>,
        /// Ask nothing
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        changing: Changing,
    },
    /// Remove the rules that came from a pack
    Remove(Choice),
}

#[derive(clap::Args)]
pub(super) struct Choice {
    /// git-safety, node, python, rust, or a pack from git: its address to add it, and its name to remove it
    name: String,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::List(report) => list(app, report),
        Command::Add { choice, reference, yes } if is_address(&choice.name) => {
            if choice.reach.global {
                bail!(Error::invalid("a pack from git belongs to a repository").hint("Leave out --global."));
            }
            let offer = app.fetch_pack(&choice.name, reference.as_deref(), choice.changing.mode())?;
            // Naming the address of a new pack is consent enough where there is nobody to ask.
            let yes = yes || !prompt::is_interactive() && offer.pinned.is_none();
            remote::offer(app, &[offer], yes, choice.changing)
        }
        Command::Add { choice: Choice { name, reach, changing }, .. } => {
            let rules = app.add_starter_pack(&name, reach.scope(), changing.mode())?;
            show_changed(app, ["Added", "you have a rule with each of its ids already"], &rules, changing)
        }
        Command::Update { name, yes, changing } => {
            remote::offer(app, &app.fetch_pack_updates(name.as_deref(), changing.mode())?, yes, changing)
        }
        Command::Remove(Choice { name, changing, reach }) if !reach.global && app.has_pinned_pack(&name)? => {
            let rules = app.remove_pinned_pack(&name, changing.mode())?;
            changing.show(json!({ "rules": rules }), || {
                say!("Removed {}.", count(rules.len(), "rule"));
                show_undo(rules.first().map(|id| app.rulebook().name_in_pack(id)), changing);
            })
        }
        Command::Remove(Choice { name, reach, changing }) => {
            let rules = app.remove_starter_pack(&name, reach.scope(), changing.mode())?;
            let has_global =
                rules.is_empty() && !app.remove_starter_pack(&name, Scope::Global, Mode::DryRun)?.is_empty();
            let why_none = if has_global {
                "this project has none left. For the copies that hold in all your projects, add --global"
            } else {
                "none of your own came from that pack"
            };
            show_changed(app, ["Removed", why_none], &rules, changing)
        }
    }
}

fn show_changed(app: &App, [verb, why_none]: [&str; 2], rules: &[ScopedRule], changing: Changing) -> Result<()> {
    changing.show(json!({ "rules": json::list(rules, |source| json!(source.rule.id)) }), || {
        match rules.first() {
            None => say!("{verb} 0 rules: {why_none}."),
            Some(first) if first.scope == Scope::Global => {
                say!("{verb} {}, for all your projects.", count(rules.len(), "rule"));
            }
            Some(_) => say!("{verb} {}.", count(rules.len(), "rule")),
        }
        ui::table(rules.iter().map(|ScopedRule { rule, .. }| {
            [format!("  {}", ui::action(rule.action)), ui::plain(&rule.id), ui::plain(&rule.text)]
        }));
        show_undo(rules.first().map(|source| app.rulebook().name_of(&source.key())), changing);
    })
}

/// Undoing the change to any one of a pack's rules undoes it for all of them.
fn show_undo(any_rule: Option<String>, changing: Changing) {
    if let Some(name) = any_rule
        && !changing.dry_run
    {
        say!("To undo all of that: twiceshy rule revert {}", ui::plain(name));
    }
}

fn list(app: &App, report: Report) -> Result<()> {
    let Packs { starters, pinned } = app.packs()?;
    let starters_json = starters.iter().map(|pack| {
        json!({ "name": pack.name, "description": pack.description, "rules": pack.rules, "added": pack.is_added })
    });
    let pinned_json =
        pinned.iter().map(|(name, pin)| json!({ "name": name, "url": pin.url, "commit": pin.commit, "added": true }));
    report.show(starters_json.chain(pinned_json).collect::<Value>(), || {
        let starter_rows = starters.iter().map(|pack| {
            let state = if pack.is_added { "on" } else { "off" };
            [pack.name.into(), state.into(), format!("{}  {}", count(pack.rules, "rule"), pack.description)]
        });
        let pinned_rows = pinned.iter().map(|(name, pin)| {
            [ui::plain(name), "on".into(), ui::plain(format_args!("{} at {:.10}", pin.url, pin.commit))]
        });
        ui::table(starter_rows.chain(pinned_rows));
    })
}
