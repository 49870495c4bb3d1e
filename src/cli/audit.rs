//! `twiceshy audit`.

use anyhow::Result;
use console::style;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_core::text::{count, one_line};
use twiceshy_reports::audit::{Audit, Breach, Coverage, Group, NoRecord, NoRepeats, RuleRecord};
use twiceshy_store::clock;
use twiceshy_store::history::Repeat;

use super::options::Report;
use super::render;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// List every lesson, rule and breach, and not only the first few
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    report: Report,
}

/// With this many entries in each list, the audit fits on one screen.
const SHOWN: usize = 5;
const LINE_CHARS: usize = 90;

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let audit = ui::with_progress("Replaying {wide_bar} {pos}/{len}", |progress| app.audit(progress))?;
    if args.report.json {
        return ui::json(&to_json(&audit));
    }
    let limit = if args.all { usize::MAX } else { SHOWN };
    show_repeats(&audit, limit);
    say!();
    show_rules(&audit, limit, if args.all { usize::MAX } else { 1 });
    Ok(())
}

fn show_repeats(audit: &Audit, limit: usize) {
    say!("{}", ui::bold("What you repeat most"));
    for Repeat { lesson, conversations, quotes, rule, proposal, .. } in audit.repeats.iter().take(limit) {
        let held = match (rule, proposal) {
            (Some(rule), _) => format!("rule {rule}"),
            (None, Some(_)) => "a rule waits in `twiceshy review`".to_owned(),
            (None, None) => "no rule yet".to_owned(),
        };
        let times = style(format!("{:>17}", count(*conversations as usize, "conversation"))).yellow();
        say!("{times}  {}  {}", one_line(lesson, LINE_CHARS), ui::dim(format_args!("({held})")));
        if let Some(quote) = quotes.first() {
            say!(
                "{:>17}  {}",
                ui::dim(clock::local_date(quote.at)),
                ui::dim(format_args!("“{}”", one_line(&quote.text, LINE_CHARS)))
            );
        }
    }
    show_rest(audit.repeats.len(), limit);
    let all = count(audit.reading.conversations as usize, "conversation");
    // One with nothing in it for a model counts as read, so only the unread ones can be stated.
    let unread = audit.reading.conversations - audit.reading.conversations_read;
    match audit.reading_state() {
        NoRepeats::NoHistory => say!("  No conversation of this project has been read. Run `twiceshy learn`."),
        NoRepeats::NotLearned => say!("  A model has yet to read {unread} of {all}. Run `twiceshy learn`."),
        NoRepeats::JobsOpen => {
            say!("  A model has yet to read {unread} of {all}. Ask your agent to work through twiceshy's open jobs.");
        }
        NoRepeats::NoneFound if audit.repeats.is_empty() => say!("  No repeat was found in {all}."),
        NoRepeats::NoneFound => say!("  {}", ui::dim(format_args!("These are from {all}."))),
    }
}

fn show_rules(audit: &Audit, limit: usize, examples: usize) {
    say!("{}", ui::bold("Your rules, by how often the agent broke them"));
    if let Some(reason) = audit.no_record() {
        say!("  {}", next_step(reason));
    } else if audit.group(Group::Broken).is_empty() {
        say!("  No breach was found.");
    }
    for record in audit.most_broken().take(limit) {
        let score = style(format!("{:>17}", format!("{} of {}", record.breaches.len(), record.opportunities))).red();
        say!("{score}  {}  {}", one_line(&record.text, LINE_CHARS), ui::dim(format_args!("({})", record.key.id)));
        for Breach { hit, .. } in record.breaches.iter().take(examples) {
            say!("{:>17}  {}", ui::dim(clock::local_date(hit.at)), one_line(&hit.what, LINE_CHARS));
            if !hit.what.contains(&hit.evidence) {
                say!("{:>17}  {}", "", ui::dim(one_line(&hit.evidence, LINE_CHARS)));
            }
        }
    }
    show_rest(audit.most_broken().len(), limit);
    if audit.rules.is_empty() {
        return;
    }
    say!();
    show_group(audit, Group::Unbroken, "Came up, with no breach found", limit, |record| match record.stopped() {
        0 => format!("0 of {}", record.opportunities),
        stopped => format!("0 of {}, {stopped} stopped", record.opportunities),
    });
    let cost = |record: &RuleRecord| count(record.tokens, "token");
    show_group(audit, Group::Idle, "Never came up", limit, cost);
    show_group(audit, Group::Untried, "Newer than every call", limit, cost);
    show_group(audit, Group::Advice, "Advice, which no replay can check", limit, |record| match &record.advice {
        Some(advice) if advice.has_come_up() => format!("{}; {}", cost(record), render::advice_record(advice)),
        _ => cost(record),
    });
    show_group(audit, Group::Unheard, "Advice that never came up", limit, cost);
    show_coverage(&audit.coverage, audit.rules.len());
}

fn next_step(reason: NoRecord) -> &'static str {
    match reason {
        NoRecord::NoRules => "There are no rules yet. Run `twiceshy adopt` to make them from your instruction files.",
        NoRecord::NoChecks => "No rule has a check. Run `twiceshy adopt`, and have your agent answer the jobs.",
        NoRecord::NoHistory => "There is no conversation to try them on. Run `twiceshy learn` to read your history.",
        NoRecord::TooNew => "No call is newer than a check. `twiceshy rule replay ID` tries one on the earlier calls.",
    }
}

fn show_group(audit: &Audit, group: Group, title: &str, limit: usize, figure: impl Fn(&RuleRecord) -> String) {
    let records = audit.group(group);
    if records.is_empty() {
        return;
    }
    let cost =
        if group == Group::Unbroken { String::new() } else { format!(", {}", count(audit.tokens(group), "token")) };
    say!("{} {}", ui::bold(format_args!("{title}:")), format_args!("{}{cost}", count(records.len(), "rule")));
    if limit >= records.len() && limit > SHOWN {
        return records.iter().for_each(|own| say!("{:>17}  {}", figure(own), one_line(&own.key.id, LINE_CHARS)));
    }
    let mut named: Vec<String> =
        records.iter().take(limit).map(|own| format!("{} ({})", own.key.id, figure(own))).collect();
    named.extend((records.len() > limit).then(|| "…".to_owned()));
    say!("  {}", ui::dim(named.join(", ")));
}

fn show_coverage(coverage: &Coverage, rules: usize) {
    let mut line = format!("{} of {} can be checked.", coverage.checks, count(rules, "rule"));
    if let Some(from) = coverage.from {
        let (calls, conversations) = (count(coverage.calls, "call"), count(coverage.conversations, "conversation"));
        line += &format!(
            " Tried on {calls} in {conversations} from {}, each since it was written.",
            clock::local_date(from)
        );
    }
    say!("{} {line}", ui::bold("Coverage:"));
    if coverage.in_doubt > 0 {
        say!("  {}", ui::dim(format_args!("Not charged, since the history cannot tell: {} more.", coverage.in_doubt)));
    }
}

fn show_rest(all: usize, limit: usize) {
    if all > limit {
        say!("{:>17}  {}", "", ui::dim(format_args!("and {} more: twiceshy audit --all", all - limit)));
    }
}

fn to_json(audit: &Audit) -> Value {
    let Coverage { checks, conversations, calls, replies, from, earlier_conversations, breaches, in_doubt } =
        audit.coverage;
    json!({
        "rules": json::list(&audit.rules, rule_json),
        "repeats": json::list(&audit.repeats, repeat_json),
        "coverage": {
            "rules": audit.rules.len(),
            "checks": checks,
            "conversations": conversations,
            "calls": calls,
            "replies": replies,
            "from": from.map(json::time),
            "earlier_conversations": earlier_conversations,
            "breaches": breaches,
            "in_doubt": in_doubt,
            "reading": audit.reading,
        },
    })
}

fn rule_json(record: &RuleRecord) -> Value {
    let state = match record.group {
        Group::Broken => "broken",
        Group::Unbroken => "unbroken",
        Group::Idle => "idle",
        Group::Untried => "untried",
        Group::Advice | Group::Unheard => "advice",
    };
    let breach_json = |Breach { hit, agent, transcript, .. }: &Breach| {
        json!({
            "at": json::time(hit.at),
            "agent": agent,
            "conversation": hit.session,
            "transcript": transcript.as_ref().map(|path| path.to_string_lossy()),
            "call_id": Some(&hit.call_id).filter(|id| !id.is_empty()),
            "call": hit.call,
            "found": hit.what,
            "evidence": hit.evidence,
        })
    };
    json!({
        "id": record.key.id,
        "scope": record.key.scope,
        "text": record.text,
        "state": state,
        "broken": record.breaches.len(),
        "opportunities": record.opportunities,
        "since": record.since.map(|(at, _)| json::time(at)),
        "dated_by": record.since.map(|(_, dated)| dated),
        "tokens": record.tokens,
        "advice": record.advice,
        "excused": record.excused,
        "breaches": json::list(&record.breaches, breach_json),
    })
}

fn repeat_json(Repeat { correction, lesson, conversations, quotes, rule, proposal }: &Repeat) -> Value {
    json!({
        "lesson": lesson,
        "conversations": conversations,
        "quotes": json::list(quotes, |quote| json!(quote.text)),
        "said": json::list(quotes, |quote| json!({ "at": json::time(quote.at), "conversation": quote.conversation })),
        "correction": correction,
        "rule": rule,
        "proposal": proposal,
    })
}
