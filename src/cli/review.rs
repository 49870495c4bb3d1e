//! `twiceshy review`.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::proposals::Evidence;
use twiceshy_core::text::one_line;
use twiceshy_learn::review::Item;

use super::options::Changing;
use super::{editor, prompt, render};
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only list what waits
    #[arg(long, conflicts_with_all = ["accept", "reject"])]
    list: bool,
    /// With --list: only the next five proposals, which you can then answer in your agent's conversation
    #[arg(long, requires = "list", conflicts_with = "dry_run")]
    next: bool,
    /// With --next: start after the proposal with this number
    #[arg(long, requires = "next", value_name = "NUMBER")]
    after: Option<i64>,
    /// Accept this proposal, also a rejected one, or this rule on probation, without asking
    #[arg(long, value_name = "NUMBER_OR_ID")]
    accept: Vec<String>,
    /// Reject this proposal, so that it does not come up again, or switch off this rule and restore what it replaced
    #[arg(long, value_name = "NUMBER_OR_ID")]
    reject: Vec<String>,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    if !args.accept.is_empty() || !args.reject.is_empty() {
        return decide_by_name(app, args);
    }
    if args.next {
        return show_page(app, args);
    }
    let items = app.waiting_for_review()?;
    if args.changing.json {
        return ui::json(&to_json(&items));
    }
    if items.is_empty() {
        say!("Nothing waits for review in this project.");
    }
    for (number, item) in (1..).zip(&items) {
        say!("{}{}", if number == 1 { "" } else { "\n" }, ui::dim(format_args!("{number} of {}", items.len())));
        show(item, &app.evidence_for(item)?);
        if args.list || args.changing.dry_run {
            continue;
        }
        let decided = match prompt::key("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit?", "aersq")? {
            Some('a') => accept(app, item, None),
            Some('e') => edited(item).and_then(|text| accept(app, item, Some(&text))),
            Some('r') => reject(app, item),
            Some('s') => continue,
            _ => break,
        };
        decided.unwrap_or_else(ui::error);
    }
    Ok(())
}

fn show_page(app: &App, args: &Args) -> Result<()> {
    let page = app.show_proposals(args.after)?;
    args.changing.show(json::proposal_page(&page), || {
        page.shown.iter().for_each(|(proposal, evidence)| show(&Item::Proposal(proposal.clone()), evidence));
        match page.shown.last() {
            Some((last, _)) if page.more > 0 => say!("{} more, with --after {}", page.more, last.id),
            _ => say!("No more proposals wait."),
        }
    })
}

fn to_json(items: &[Item]) -> Value {
    let (mut proposals, mut rules) = (Vec::new(), Vec::new());
    for item in items {
        match item {
            Item::Proposal(proposal) => proposals.push(json::proposal(proposal)),
            Item::Rule { source, .. } => rules.push(json::rule(source)),
        }
    }
    json!({ "proposals": proposals, "rules": rules })
}

/// A number names a proposal, and anything else a rule.
fn decide_by_name(app: &App, args: &Args) -> Result<()> {
    for (names, agrees) in [(&args.accept, true), (&args.reject, false)] {
        for name in names {
            let line = match name.parse() {
                Ok(number) => app.decide_proposal(number, agrees, args.changing.mode())?,
                Err(_) => app.decide_rule(name, agrees, args.changing.mode())?,
            };
            line.iter().for_each(|line| ui::note(line));
        }
    }
    let listed = |names| json::list(names, |name: &String| name.parse::<i64>().map_or(json!(name), Value::from));
    args.changing.show(json!({ "accepted": listed(&args.accept), "rejected": listed(&args.reject) }), || {})
}

fn show(item: &Item, Evidence { rule, why, replay, .. }: &Evidence) {
    let heading = match item {
        Item::Proposal(proposal) => format!("Proposal {} ({})", proposal.id, proposal.origin),
        Item::Rule { is_doubtful: true, .. } => format!("Rule {} (an earlier version may have misread you)", rule.id),
        _ if rule.is_on_probation() => format!("Rule {} (on probation; it blocks once you accept it)", rule.id),
        _ => format!("Rule {} (new)", rule.id),
    };
    say!("{} {}: {}", ui::bold(heading), ui::action(rule.action), ui::plain(&rule.text));
    match (item, why) {
        (Item::Proposal(_), Some(why)) => why.lines().for_each(|line| say!("  {}", one_line(line, 600))),
        (Item::Rule { .. }, Some(quote)) => say!("  You said: \"{}\"", one_line(quote, 400)),
        (_, None) => {}
    }
    render::check(rule);
    replay.iter().for_each(|replay| render::replay(rule, replay, 3));
}

fn edited(item: &Item) -> Result<String> {
    editor::edit_rule(&item.rule()?.id, &item.text()?)
}

fn accept(app: &App, item: &Item, edited: Option<&str>) -> Result<()> {
    if let Some(announcement) = app.accept(item, edited)? {
        say!("{}", ui::plain(announcement));
    }
    Ok(())
}

fn reject(app: &App, item: &Item) -> Result<()> {
    say!("{}", ui::plain(app.reject(item)?));
    Ok(())
}
