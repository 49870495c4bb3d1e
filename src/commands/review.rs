use anyhow::{Result, ensure};
use serde_json::{Value, json};
use twiceshy_core::correction::Ruling;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::review::{self, Item};
use twiceshy_learn::{proposals, replay};
use twiceshy_store::history::{History, Proposal};

use super::rule::in_editor;
use super::{Changing, rule_json, show_check};
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only list what waits
    #[arg(long, conflicts_with_all = ["accept", "reject"])]
    list: bool,
    /// Accept this proposal, without asking
    #[arg(long, value_name = "NUMBER")]
    accept: Vec<i64>,
    /// Reject this proposal, for good
    #[arg(long, value_name = "NUMBER")]
    reject: Vec<i64>,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn proposal_json(proposal: &Proposal) -> Value {
    let rule = proposals::rule_of(proposal).unwrap_or_default();
    json!({ "id": proposal.id, "origin": proposal.origin, "why": proposal.why, "scope": proposal.scope, "text": rule.text, "action": rule.action, "match": rule.spec.matchers })
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let history = context.history()?;
    if !args.accept.is_empty() || !args.reject.is_empty() {
        return decide_by_number(context, &history, args);
    }
    let items = review::waiting(&history, &context.project, &context.rulebook())?;
    if args.mode.json {
        let (mut proposals, mut rules) = (Vec::new(), Vec::new());
        items.iter().for_each(|item| match item {
            Item::Proposal(proposal) => proposals.push(proposal_json(proposal)),
            Item::Rule { source, .. } => rules.push(rule_json(source)),
        });
        return ui::json(&json!({ "proposals": proposals, "rules": rules }));
    }
    if items.is_empty() {
        say!("Nothing waits for review in this project.");
    }
    for (number, item) in items.iter().enumerate() {
        say!("{}{}", if number == 0 { "" } else { "\n" }, ui::dim(format_args!("{} of {}", number + 1, items.len())));
        show(context, &history, item)?;
        if args.list || args.mode.dry_run {
            continue;
        }
        match ui::key("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit?", "aersq")? {
            None | Some('q') => break,
            Some('s') => {}
            Some(key) => decide(context, &history, item, key).unwrap_or_else(|error| ui::error(&error)),
        }
    }
    Ok(())
}

fn decide_by_number(context: &Context, history: &History, args: &Args) -> Result<()> {
    for (ids, key) in [(&args.accept, 'a'), (&args.reject, 'r')] {
        for &id in ids {
            let proposal = history.proposal(id)?;
            ensure!(proposal.ruling == Ruling::Pending, "proposal {id} has already been {}.", proposal.ruling);
            match (args.mode.dry_run, key) {
                (true, _) => {}
                (_, 'a') => {
                    ui::note(&proposals::accept(history, &context.project, &proposal, proposals::rule_of(&proposal)?)?)
                }
                _ => proposals::reject(history, &proposal)
                    .map(|()| ui::note(&format!("Proposal {id} is rejected, and will not come up again.")))?,
            }
        }
    }
    args.mode.say_if_dry();
    if args.mode.json { ui::json(&json!({ "accepted": args.accept, "rejected": args.reject })) } else { Ok(()) }
}

fn show(context: &Context, history: &History, item: &Item) -> Result<()> {
    let project = Some(context.project.id.as_str());
    let (rule, why) = (item.rule()?, item.why(history, &context.project)?);
    let (heading, why) = match item {
        Item::Proposal(proposal) => (format!("Proposal {} ({})", proposal.id, proposal.origin), why),
        Item::Rule { .. } => (format!("New rule {}", rule.id), why.map(|quote| format!("You said: \"{quote}\""))),
    };
    say!("{} {}: {}", ui::bold(heading), ui::action(rule.action), ui::plain(&rule.text));
    why.iter().for_each(|why| say!("  {}", one_line(why, 400)));
    show_check(&rule);
    if !rule.is_advice() {
        let replay = replay::replay(history, project, &rule, replay::QUICK)?;
        say!(
            "  {} it would have stopped {} of {}",
            ui::dim("replay"),
            replay.hits.len(),
            count(replay.calls, "past call")
        );
        replay.hits.iter().rev().take(3).for_each(|hit| say!("         {}  {}", ui::dim(ui::date(hit.at)), hit.call));
    }
    Ok(())
}

fn decide(context: &Context, history: &History, item: &Item, key: char) -> Result<()> {
    if key == 'r' {
        return item.reject(history, &context.project);
    }
    let edited = if key == 'e' { Some(in_editor(&item.rule()?.id, &item.text()?)?.0) } else { None };
    item.accept(history, &context.project, edited.as_deref())?.inspect(|line| say!("{}", ui::plain(line)));
    Ok(())
}
