//! One file for each command. They read arguments and print; the libraries do the work.

pub(crate) mod adopt;
pub(crate) mod allow;
pub(crate) mod check;
pub(crate) mod demo;
pub(crate) mod explain;
pub(crate) mod init;
pub(crate) mod pack;
pub(crate) mod rule;
pub(crate) mod teach;
pub(crate) mod uninstall;

use serde_json::{Value, json};
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::rules::format::inline;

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
    #[arg(long)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long)]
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

fn rule_json(ScopedRule { scope, file, rule }: &ScopedRule) -> Value {
    json!({
        "id": rule.id,
        "text": rule.text,
        "action": rule.action,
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
    if !rule.spec.paths.is_empty() {
        say!("  {} {}", ui::dim("in    "), ui::plain(rule.spec.paths.join(" ")));
    }
    for (label, examples) in [("stops ", &rule.spec.examples.stop), ("passes", &rule.spec.examples.pass)] {
        examples.iter().take(2).for_each(|example| say!("  {} {}", ui::dim(label), example.summary()));
    }
}
