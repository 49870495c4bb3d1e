use anyhow::Result;
use serde_json::json;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::count;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::packs::{self, PACKS};
use twiceshy_store::rules::{Rulebook, changes};

use super::{Changing, Reach, Report};
use crate::context::Context;
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the packs, and which are on
    List(Report),
    /// Copy a pack's rules among your own, where you can edit them
    Add(Choice),
    /// Remove the rules that came from a pack
    Remove(Choice),
}

#[derive(clap::Args)]
pub(crate) struct Choice {
    /// git-safety, node, python or rust
    name: String,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, command: Command) -> Result<()> {
    let book = context.rulebook();
    let (choice, verb, changed) = match &command {
        Command::List(report) => return list(&book, *report),
        Command::Add(choice) => {
            let scope = choice.reach.scope();
            let mut rules = packs::find(&choice.name)?.rules()?;
            rules.retain(|rule| {
                book.problem_with(&rule.id).is_none()
                    && !book.rules.iter().any(|listed| listed.source.scope <= scope && listed.source.rule.id == rule.id)
            });
            if !choice.mode.dry_run {
                rules.iter().try_for_each(|rule| {
                    changes::create(&context.project, scope, rule, "added from a pack").map(drop)
                })?;
            }
            (choice, "Added", rules)
        }
        Command::Remove(choice) => {
            let own = from_pack(&book, packs::find(&choice.name)?.name)
                .filter(|source| source.scope != Scope::Team && source.scope <= choice.reach.scope());
            let own: Vec<&ScopedRule> = own.collect();
            if !choice.mode.dry_run {
                own.iter().try_for_each(|source| {
                    changes::write(&context.project, &source.file, None, "removed with its pack")
                })?;
            }
            (choice, "Removed", own.iter().map(|source| source.rule.clone()).collect())
        }
    };
    if choice.mode.json {
        return ui::json(&json!({ "rules": changed.iter().map(|rule| &rule.id).collect::<Vec<_>>() }));
    }
    say!("{verb} {}.", count(changed.len(), "rule"));
    changed.iter().for_each(|rule| {
        say!("  {:<7} {:<24} {}", ui::action(rule.action), ui::plain(&rule.id), ui::plain(&rule.text))
    });
    choice.mode.say_if_dry();
    Ok(())
}

fn from_pack<'a>(book: &'a Rulebook, name: &'a str) -> impl Iterator<Item = &'a ScopedRule> {
    let sources = book.rules.iter().map(|listed| &listed.source);
    sources.filter(move |source| {
        source.rule.spec.source.as_ref().is_some_and(|origin| origin.pack.as_deref() == Some(name))
    })
}

fn list(book: &Rulebook, report: Report) -> Result<()> {
    let mut rows = Vec::new();
    for pack in PACKS {
        let (is_added, size) = (from_pack(book, pack.name).next().is_some(), pack.rules()?.len());
        rows.push(json!({ "name": pack.name, "description": pack.description(), "rules": size, "added": is_added }));
        if !report.json {
            say!(
                "{:<11} {:<4} {}  {}",
                pack.name,
                if is_added { "on" } else { "off" },
                count(size, "rule"),
                pack.description()
            );
        }
    }
    if report.json { ui::json(&rows) } else { Ok(()) }
}
