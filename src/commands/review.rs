use anyhow::{Result, ensure};
use serde_json::{Value, json};
use twiceshy_core::DAY;
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::Rule;
use twiceshy_core::text::{count, one_line};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::{proposals, replay};
use twiceshy_store::files;
use twiceshy_store::history::{Filter, History, Proposal};
use twiceshy_store::rules::changes;

use super::rule::in_editor;
use super::{Changing, rule_json, show_check};
use crate::context::Context;
use crate::ui;

const RECENT: twiceshy_core::Millis = 14 * DAY;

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

enum Item {
    Proposal(Proposal),
    /// Learned lately, and in force.
    Rule(Box<ScopedRule>),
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
    let pending = history.proposals(&context.project.id, Ruling::Pending)?;
    let recent = recent_rules(context, &history)?;
    if args.mode.json {
        return ui::json(
            &json!({ "proposals": pending.iter().map(proposal_json).collect::<Vec<_>>(), "rules": recent.iter().map(rule_json).collect::<Vec<_>>() }),
        );
    }
    let items: Vec<Item> = pending
        .into_iter()
        .map(Item::Proposal)
        .chain(recent.into_iter().map(|source| Item::Rule(source.into())))
        .collect();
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

/// Those that the user did not ask for in so many words.
fn recent_rules(context: &Context, history: &History) -> Result<Vec<ScopedRule>> {
    let journal = changes::journal(&context.project);
    let is_learned = |why: &str| ["learned", "captured", "drafted", "imported"].iter().any(|how| why.starts_with(how));
    let is_recent = |source: &&ScopedRule| {
        journal.iter().any(|change| {
            change.file == source.file
                && change.before.is_none()
                && files::now() - change.at < RECENT
                && is_learned(&change.why)
        })
    };
    let mut recent = Vec::new();
    for source in context.rulebook().in_force().filter(is_recent) {
        recent.extend((!history.was_reviewed(&source.file)?).then(|| source.clone()));
    }
    Ok(recent)
}

fn show(context: &Context, history: &History, item: &Item) -> Result<()> {
    let project = Some(context.project.id.as_str());
    let (heading, rule, why): (String, Rule, _) = match item {
        Item::Proposal(proposal) => (
            format!("Proposal {} ({})", proposal.id, proposal.origin),
            proposals::rule_of(proposal)?,
            Some(proposal.why.clone()),
        ),
        Item::Rule(source) => {
            let said =
                history.corrections(&Filter { project, rule: Some(&source.rule.id), ..Filter::default() })?.pop();
            (
                format!("New rule {}", source.rule.id),
                source.rule.clone(),
                said.map(|correction| format!("You said: \"{}\"", correction.quote)),
            )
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
    let project = &context.project;
    match (item, key) {
        (Item::Proposal(proposal), 'r') => proposals::reject(history, proposal)?,
        (Item::Proposal(proposal), _) => {
            let rule =
                if key == 'e' { in_editor(&proposal.name, &proposal.body)?.1 } else { proposals::rule_of(proposal)? };
            say!("{}", ui::plain(proposals::accept(history, project, proposal, rule)?));
        }
        (Item::Rule(source), _) => {
            match key {
                'r' => drop(changes::amend(project, source, "rejected in review", |spec| spec.enabled = Some(false))?),
                'e' => changes::write(
                    project,
                    &source.file,
                    Some(&in_editor(&source.rule.id, &files::read_text(&source.file)?)?.0),
                    "edited",
                )?,
                _ => {}
            }
            history.mark_reviewed(&source.file)?;
        }
    }
    Ok(())
}
