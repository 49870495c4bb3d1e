mod remote;

use anyhow::Result;
use serde_json::json;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::count;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::packs::{self, PACKS};
use twiceshy_learn::remote_pack;
use twiceshy_store::rules::{Rulebook, changes};
use twiceshy_store::team::TeamConfig;

use super::{Changing, Reach, Report};
use crate::context::Context;
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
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
        mode: Changing,
    },
    /// Remove the rules that came from a pack
    Remove(Choice),
}

#[derive(clap::Args)]
pub(crate) struct Choice {
    /// git-safety, node, python, rust, or a pack from git: its address to add it, and its name to remove it
    name: String,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, command: Command) -> Result<()> {
    let (book, team) = (context.rulebook(), TeamConfig::load(&context.project)?);
    let (choice, verb, changed) = match &command {
        Command::List(report) => return list(&book, &team, *report),
        Command::Update { name, yes, mode } => return remote::update(context, &team, name.as_deref(), *yes, *mode),
        Command::Add { choice, reference, yes } if remote_pack::is_address(&choice.name) => {
            anyhow::ensure!(!choice.reach.global, "a pack from git belongs to a repository; leave out --global");
            return remote::add(context, &team, &choice.name, reference.as_deref(), *yes, choice.mode);
        }
        Command::Remove(choice) if team.packs.contains_key(&choice.name) => {
            return remote::remove(context, &choice.name, choice.mode);
        }
        Command::Add { choice, .. } => {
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

fn list(book: &Rulebook, team: &TeamConfig, report: Report) -> Result<()> {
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
    for (name, pin) in &team.packs {
        rows.push(json!({ "name": name, "url": pin.url, "commit": pin.commit, "added": true }));
        if !report.json {
            say!("{}", ui::plain(format_args!("{name:<11} on   {} at {:.10}", pin.url, pin.commit)));
        }
    }
    if report.json { ui::json(&rows) } else { Ok(()) }
}
