//! `twiceshy explain`.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::explain::{Act, Explanation, Recalled};
use twiceshy_core::Error;
use twiceshy_core::effect::Effects;
use twiceshy_core::event::{Agent, Call, Op};
use twiceshy_core::rule::{Moment, Rule};
use twiceshy_core::verdict::{Decision, Finding, Place, Verdict};
use twiceshy_memory::rank::MAX_ITEMS;

use super::options::Report;
use crate::{json, ui};

/// The agents' tools that run commands and change files. A call to one of them is given in its own form.
const SHELL_AND_EDIT_TOOLS: &[&str] = &[
    "bash",
    "exec",
    "exec_command",
    "terminal",
    "run_shell_command",
    "write",
    "write_file",
    "edit",
    "multiedit",
    "replace",
    "patch",
    "apply_patch",
];
const FINDINGS_SHOWN: usize = 5;
const EFFECTS_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("subject").required(true)))]
pub(super) struct Args {
    /// A shell command, as one argument in quotes. It is never run
    #[arg(group = "subject")]
    command: Option<String>,
    /// Read the command as PowerShell
    #[arg(long, conflicts_with_all = ["write", "read", "tool", "reply", "prompt", "advice"])]
    powershell: bool,
    /// A file that would be written
    #[arg(long, group = "subject", value_name = "PATH")]
    write: Option<PathBuf>,
    /// A file that would be read
    #[arg(long, group = "subject", value_name = "PATH")]
    read: Option<PathBuf>,
    /// Another tool, by the agent's name for it
    #[arg(long, group = "subject", value_name = "NAME")]
    tool: Option<String>,
    /// The agent's final message
    #[arg(long, group = "subject", value_name = "TEXT")]
    reply: Option<String>,
    /// A prompt, to see which rules and facts it would bring up
    #[arg(long, group = "subject", value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// List all advice by the moment at which it is given
    #[arg(long, group = "subject")]
    advice: bool,
    /// The file's text, or the tool's input; `-` reads it from stdin
    #[arg(long, conflicts_with_all = ["command", "read", "reply", "prompt", "advice"], value_name = "TEXT", allow_hyphen_values = true)]
    content: Option<String>,
    /// The agent that makes the call
    #[arg(long, default_value = "claude-code")]
    agent: Agent,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    if let Some(prompt) = &args.prompt {
        return explain_prompt(app, prompt, args.report);
    }
    if args.advice {
        return super::timetable::run(app, args.report);
    }
    let call = call_in(args)?;
    let act = call.as_ref().map_or(Act::Reply(args.reply.as_deref().unwrap_or_default()), Act::Call);
    app.refresh_index();
    let explanation = app.explain(act, args.agent, &app.rulebook())?;
    args.report.show(to_json(&explanation), || show(&explanation, args.command.as_deref()))
}

/// `None` for a reply.
fn call_in(args: &Args) -> Result<Option<Call>> {
    if let Some(path) = &args.read {
        return Ok(Some(Call {
            tool: "Read".into(),
            op: Op::Other { input: json!({ "file_path": path }).to_string() },
        }));
    }
    let content = match args.content.as_deref() {
        Some("-") => std::io::read_to_string(std::io::stdin())?,
        other => other.unwrap_or_default().to_owned(),
    };
    Ok(match (&args.command, &args.write, &args.tool) {
        (Some(command), ..) if command.trim().is_empty() => {
            bail!(Error::invalid("the command is empty").hint("Try `twiceshy explain \"npm install\"`."))
        }
        (Some(command), ..) if args.powershell => Some(Call::powershell(command)),
        (Some(command), ..) => Some(Call::shell(command)),
        (_, Some(path), _) => Some(Call::write(path, content)),
        (.., Some(tool)) if SHELL_AND_EDIT_TOOLS.contains(&tool.to_lowercase().as_str()) => {
            let hint = "Give a shell command as the argument, and an edit with --write PATH --content TEXT.";
            bail!(Error::invalid("--tool is for other tools").hint(hint))
        }
        (.., Some(tool)) => Some(Call { tool: tool.clone(), op: Op::Other { input: content } }),
        _ => None,
    })
}

fn to_json(Explanation { verdict, decision, said_now, set_aside, .. }: &Explanation) -> Value {
    let hits = json::list(&verdict.hits, |hit| {
        let Rule { id, text, action, .. } = hit.rule();
        json!({ "rule": id, "action": action, "scope": hit.source.scope, "text": text, "findings": hit.findings })
    });
    let set_aside = json::list(
        set_aside,
        |(source, why)| json!({ "rule": source.rule.id, "scope": source.scope, "why": why.to_string() }),
    );
    json!({
        "decision": decision.word(),
        "hits": hits,
        "advice": said_now,
        "set_aside": set_aside,
        "loosens": verdict.loosens,
        "unjudged": verdict.unjudged,
    })
}

fn meaning(decision: Decision, verdict: &Verdict) -> String {
    let words = match decision {
        Decision::Block => {
            let firmest = verdict.hits.iter().min_by_key(|hit| Reverse(hit.action()));
            let id = firmest.map_or("ID", |hit| &hit.rule().id);
            return format!("the call would not run, unless you first type `allow {}`.", ui::plain(id));
        }
        Decision::Warn => "a warning; the call would run if the agent sent it again.",
        Decision::LeaveToUser => "this agent cannot ask you, so you would have to do it yourself.",
        Decision::Ask => "the user would have to confirm.",
        Decision::SendBack => "the agent would be sent back once, before the turn ends.",
        Decision::Pause => "the call would wait once for advice, unless the agent had heard it lately.",
        Decision::Review => "the agent would review the turn against advice.",
        Decision::Advise => "with advice for the agent.",
        Decision::LetThrough => "you have allowed one call past the rule.",
        Decision::Count => "it would only be counted.",
        Decision::Pass => "no rule matches.",
    };
    words.to_owned()
}

fn show(Explanation { verdict, decision, said_now, set_aside, effects }: &Explanation, command: Option<&str>) {
    let is_too_early = *decision == Decision::Pass && !verdict.hits.is_empty();
    let meaning = if is_too_early { "no advice is due yet.".to_owned() } else { meaning(*decision, verdict) };
    say!("{}: {meaning}", ui::bold(decision.word()));
    verdict.unjudged.iter().for_each(|limit| say!("It is not judged, because {limit}."));
    verdict.loosens.iter().for_each(|what| say!("Only the user may {}.", ui::plain(what)));
    for hit in &verdict.hits {
        let (id, text) = (ui::bold(&hit.rule().id), ui::plain(hit.rule().instruction()));
        say!("\n{} {id} ({}): {text}", ui::action(hit.action()), hit.source.owner());
        if hit.rule().is_advice() {
            let now = if said_now.contains(&hit.rule().id) { "It is said now. " } else { "" };
            say!("  {now}It comes {}.", ui::plain(hit.rule().spec.timetable().join(", ")));
        } else {
            hit.findings.iter().take(FINDINGS_SHOWN).for_each(|finding| show_finding(finding, command));
        }
    }
    for (source, why) in set_aside {
        say!("\n{}", ui::dim(format_args!("The {} rule {} also matches, but {why}.", source.owner(), source.rule.id)));
    }
    if let Some(effects) = effects
        && verdict.hits.is_empty()
    {
        show_effects(effects);
    }
}

fn show_finding(finding: &Finding, command: Option<&str>) {
    say!("  {}", ui::plain(&finding.what));
    match (&finding.place, command, &finding.span) {
        (Some(place), ..) => ui::underline(place),
        (_, Some(command), Some(span)) if command.get(span.clone()).is_some() => {
            ui::underline(&Place::of(command, span))
        }
        _ => {}
    }
}

fn show_effects(effects: &Effects) {
    for run in effects.runs.iter().take(EFFECTS_SHOWN) {
        let flags = run.flags.iter().take(5).map(|flag| flag.name.as_str());
        let words: Vec<&str> = [run.program.as_str()].into_iter().chain(run.words().take(3)).chain(flags).collect();
        say!("  {} {}", ui::dim("runs   "), ui::plain(words.join(" ")));
    }
    for change in effects.changes.iter().take(EFFECTS_SHOWN) {
        say!("  {} {}", ui::dim("changes"), ui::plain(change.path.display()));
    }
    for read in effects.reads.iter().take(EFFECTS_SHOWN) {
        say!("  {} {}", ui::dim("reads  "), ui::plain(read.path.display()));
    }
}

fn explain_prompt(app: &App, prompt: &str, report: Report) -> Result<()> {
    let recalled = app.explain_prompt(prompt)?;
    let items = json::list(&recalled, |Recalled { item, fit, is_shown }| {
        json!({
            "id": item.id,
            "text": item.text,
            "shown": is_shown,
            "score": fit.score,
            "words": fit.words,
            "meaning": fit.meaning,
        })
    });
    let mut for_any_task = app.advice()?;
    for_any_task.retain(|source| source.rule.spec.comes_before(Moment::Task));
    let ids = json::list(&for_any_task, |source| json!(source.rule.id));
    report.show(json!({ "items": items, "advice": ids }), || {
        for source in &for_any_task {
            say!("shown      {} {}", ui::plain(source.rule.as_advice()), ui::dim("(before a task)"));
        }
        for Recalled { item, fit, is_shown } in recalled.iter().take(2 * MAX_ITEMS).filter(|own| own.fit.score > 0.0) {
            let meaning = fit.meaning.map(|meaning| format!(", meaning {meaning:.2}")).unwrap_or_default();
            let parts = ui::dim(format!("(words {:.1}{meaning})", fit.words));
            say!("{} {:.2} {} {parts}", if *is_shown { "shown" } else { "     " }, fit.score, ui::plain(&item.text));
        }
        say!("The best {MAX_ITEMS} with a score of 1 or more are shown, unless the agent has heard them lately.");
    })
}
