//! One file for each command. They read arguments and print; the libraries do the work.

pub(crate) mod adopt;
pub(crate) mod allow;
pub(crate) mod check;
pub(crate) mod coach;
pub(crate) mod compile;
pub(crate) mod correction;
pub(crate) mod dashboard;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod explain;
pub(crate) mod flow;
pub(crate) mod import;
pub(crate) mod ingest;
pub(crate) mod init;
pub(crate) mod job;
pub(crate) mod learn;
pub(crate) mod memory;
pub(crate) mod pack;
pub(crate) mod plugins;
pub(crate) mod project;
pub(crate) mod review;
pub(crate) mod rule;
pub(crate) mod search;
pub(crate) mod skill;
pub(crate) mod stats;
pub(crate) mod teach;
pub(crate) mod trust;
pub(crate) mod uninstall;
pub(crate) mod update;
pub(crate) mod verify;
pub(crate) mod warmup;

use serde_json::{Value, json};
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::rules::format::inline;

use anyhow::Result;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::proposals::{self, Idea};

use crate::context::Context;
use crate::ui;

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Report {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Changing {
    /// Show what would change, and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Changing {
    fn say_if_dry(self) {
        if self.dry_run {
            ui::note("Dry run: nothing was changed.");
        }
    }
}

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Reach {
    /// For all your projects, not only this one
    #[arg(long)]
    global: bool,
}

impl Reach {
    fn scope(self) -> Scope {
        if self.global { Scope::Global } else { Scope::Private }
    }
}

pub(crate) fn rule_json(ScopedRule { scope, file, rule }: &ScopedRule) -> Value {
    json!({
        "id": rule.id,
        "text": rule.text,
        "action": rule.action,
        "probation": rule.is_on_probation(),
        "scope": scope,
        "enabled": rule.is_enabled(),
        "file": file.to_string_lossy(),
        "match": rule.spec.matchers,
    })
}

/// A rule's check and a few of its examples, indented.
fn show_check(rule: &Rule) {
    for matcher in &rule.spec.matchers {
        say!(
            "  {} {}",
            ui::dim("check "),
            ui::plain(inline(&json!(matcher)).trim_start_matches("{ ").strip_suffix(" }").unwrap_or_default())
        );
    }
    rule.spec
        .source
        .iter()
        .filter_map(|source| source.skill.as_ref())
        .for_each(|skill| say!("  {} the skill {}", ui::dim("into  "), ui::plain(skill)));
    if !rule.spec.paths.is_empty() {
        say!("  {} {}", ui::dim("in    "), ui::plain(rule.spec.paths.join(" ")));
    }
    if rule.is_on_probation() {
        say!("  {} {}", ui::dim("so far"), ui::plain(twiceshy_rules::probation::describe(rule)));
    }
    let exceptions = [(rule.spec.outside_tests, "in tests"), (rule.spec.unless_asked, "when you ask for it")];
    exceptions.iter().filter(|(holds, _)| *holds).for_each(|(_, when)| say!("  {} {when}", ui::dim("except")));
    for (label, examples) in [
        (if rule.action.stops() { "stops " } else { "notes " }, &rule.spec.examples.stop),
        ("passes", &rule.spec.examples.pass),
    ] {
        examples.iter().take(2).for_each(|example| say!("  {} {}", ui::dim(label), example.summary()));
    }
}

/// Stores the ideas that are new as proposals, and shows them.
fn propose(context: &Context, origin: &str, ideas: Vec<Idea>, mode: Changing) -> Result<()> {
    let new = proposals::propose(&context.history_for(mode)?, &context.project, origin, ideas, mode.dry_run)?;
    if mode.json {
        let describe = |Idea { rule, why, scope, .. }: &Idea| json!({ "text": rule.text, "action": rule.action, "match": rule.spec.matchers, "scope": scope, "why": why });
        return ui::json(&json!({ "proposals": new.iter().map(describe).collect::<Vec<_>>() }));
    }
    for Idea { rule, why, .. } in &new {
        say!("{:<7} {}\n        {}", ui::action(rule.action), one_line(&rule.text, 200), ui::dim(one_line(why, 200)));
    }
    say!(
        "{}.{}",
        count(new.len(), "new proposal"),
        if new.is_empty() { "" } else { " None is in force until you accept it: twiceshy review" }
    );
    mode.say_if_dry();
    Ok(())
}
