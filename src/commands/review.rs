use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use twiceshy_core::correction::Ruling;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::proposals;
use twiceshy_learn::review::{self, Item};
use twiceshy_rules::replay;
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
    /// Accept this proposal, or this rule on probation, without asking
    #[arg(long, value_name = "NUMBER_OR_ID")]
    accept: Vec<String>,
    /// Reject this proposal for good, or switch off this rule
    #[arg(long, value_name = "NUMBER_OR_ID")]
    reject: Vec<String>,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn proposal_json(proposal: &Proposal) -> Value {
    let rule = proposals::rule_of(proposal).unwrap_or_default();
    json!({ "id": proposal.id, "rule": proposal.name, "origin": proposal.origin, "why": proposal.why, "scope": proposal.scope, "text": rule.text, "action": rule.action, "match": rule.spec.matchers })
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let history = context.history()?;
    if !args.accept.is_empty() || !args.reject.is_empty() {
        return decide_by_name(context, &history, args);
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

fn decide_by_name(context: &Context, history: &History, args: &Args) -> Result<()> {
    let project = &context.project;
    for (names, agrees) in [(&args.accept, true), (&args.reject, false)] {
        for name in names {
            let line = match name.parse() {
                Ok(number) => {
                    let proposal = history.proposal(number)?;
                    ensure!(
                        proposal.ruling == Ruling::Pending,
                        "proposal {number} has already been {}.",
                        proposal.ruling
                    );
                    (!args.mode.dry_run).then(|| proposals::decide(history, project, &proposal, agrees)).transpose()?
                }
                Err(_) => decide_on_rule(context, history, name, agrees, args.mode)?,
            };
            line.iter().for_each(|line| ui::note(line));
        }
    }
    args.mode.say_if_dry();
    let listed = |names: &[String]| -> Value {
        names.iter().map(|name| name.parse::<i64>().map_or_else(|_| json!(name), |number| json!(number))).collect()
    };
    if args.mode.json {
        ui::json(&json!({ "accepted": listed(&args.accept), "rejected": listed(&args.reject) }))
    } else {
        Ok(())
    }
}

fn decide_on_rule(
    context: &Context,
    history: &History,
    id: &str,
    agrees: bool,
    mode: Changing,
) -> Result<Option<String>> {
    let (project, book) = (&context.project, context.rulebook());
    let file = &book.find(id)?.source.file;
    let is_it = |item: &Item| matches!(item, Item::Rule { source, .. } if source.file == *file);
    let item = review::waiting(history, project, &book)?.into_iter().find(is_it);
    let item = item.with_context(|| format!("rule {id} does not wait for review."))?;
    Ok(match (mode.dry_run, agrees) {
        (true, _) => None,
        (_, true) => Some(item.accept(history, project, None)?.unwrap_or_else(|| format!("Rule {id} stays as it is."))),
        (_, false) => Some(item.reject(history, project).map(|()| format!("Rule {id} is switched off."))?),
    })
}

fn show(context: &Context, history: &History, item: &Item) -> Result<()> {
    let project = Some(context.project.id.as_str());
    let (rule, why) = (item.rule()?, item.why(history, &context.project)?);
    let (heading, why) = match item {
        Item::Proposal(proposal) => (format!("Proposal {} ({})", proposal.id, proposal.origin), why),
        Item::Rule { is_doubtful, .. } => {
            let kind = match is_doubtful {
                true => "an earlier version may have misread you",
                false if rule.is_on_probation() => "on probation; it blocks once you accept it",
                false => "new",
            };
            (format!("Rule {} ({kind})", rule.id), why.map(|quote| format!("You said: \"{quote}\"")))
        }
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
