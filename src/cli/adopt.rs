//! `twiceshy adopt`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::adopt::Adoption;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::adopt::Line;

use super::options::{Changing, Reach};
use super::{prompt, render};
use crate::{json, ui};

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// Instruction files; those at the top of this project when left out
    files: Vec<PathBuf>,
    /// Put the checks in force without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let adoption = app.plan_adoption(&args.files)?;
    if !args.changing.json {
        show(&adoption);
    }
    let question = format!("Put {} in force?", count(adoption.rules().count(), "check"));
    let goes_ahead =
        adoption.changes_anything() && !args.changing.dry_run && (args.yes || prompt::confirm(&question, true)?);
    let new = if goes_ahead { app.adopt(&adoption, args.reach.scope())? } else { Vec::new() };
    args.changing.show(to_json(&adoption, &new), || {
        if goes_ahead {
            let ids = if new.is_empty() { String::new() } else { format!(": {}", new.join(", ")) };
            say!("{} now in force{ids}. To undo one: twiceshy rule disable ID", count(new.len(), "new rule"));
        }
    })
}

fn to_json(adoption: &Adoption, new: &[String]) -> Value {
    let line_json = |file: &str, line: &Line| {
        let rules = json::list(
            &line.rules,
            |rule| json!({ "action": rule.action, "match": rule.spec.matchers, "examples": rule.spec.examples }),
        );
        json!({ "file": file, "line": line.number, "text": line.text, "rules": rules, "partial": line.partial })
    };
    let lines = adoption.files.iter().flat_map(|(file, lines)| lines.iter().map(|line| line_json(file, line)));
    let outdated = json::list(&adoption.outdated, |source| json!(source.rule.id));
    json!({ "lines": lines.collect::<Value>(), "added": new, "outdated": outdated })
}

fn show(adoption: &Adoption) {
    adoption.files.iter().for_each(|(file, lines)| show_file(file, lines));
    for rule in adoption.outdated.iter().map(|source| &source.rule) {
        say!("The line behind {} has changed, so the rule goes: {}", ui::bold(&rule.id), one_line(&rule.text, 100));
    }
}

fn show_file(file: &str, lines: &[Line]) {
    let (held, prose): (Vec<&Line>, Vec<&Line>) = lines.iter().partition(|line| !line.rules.is_empty());
    for line in &held {
        say!("{} {}", ui::bold(format_args!("{file}:{}", line.number)), one_line(&line.text, 200));
        for rule in &line.rules {
            say!("  {:<6} {}", ui::action(rule.action), rule.id);
            render::check(rule);
        }
        if line.partial {
            say!("  {}", ui::dim("The rest of the line stays prose."));
        }
    }
    let rest = match prose.len() {
        0 => "0 stay prose.".to_owned(),
        1 => "1 stays prose:".to_owned(),
        many => format!("{many} stay prose:"),
    };
    say!("{}: {} can be checked; {rest}", ui::bold(file), count(held.len(), "line"));
    for line in prose {
        say!("{}", ui::dim(format_args!("  {:>4}  {}", line.number, one_line(&line.text, 100))));
    }
}
