//! `twiceshy learn`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use twiceshy_app::learn::{Cost, Depth, Extracted, Learned, Standing};
use twiceshy_app::{App, Progress};
use twiceshy_core::Error;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::study::Message;
use twiceshy_store::history::Repeat;

use super::options::Changing;
use crate::{json, ui};

const SHOWN: usize = 10;

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// Transcripts, or folders of them; all of your agents' history when left out
    paths: Vec<PathBuf>,
    /// With --json, also list every typed message with the strength that the hook would give it
    #[arg(long, requires = "json")]
    all: bool,
    /// The pass that a hook starts after each turn
    #[arg(long, hide = true, exclusive = true)]
    pub background: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    if args.background {
        app.learn_in_background();
        return Ok(());
    }
    let depth = if args.all { Depth::Thorough } else { Depth::Quick };
    let read = |progress: Progress| app.learn_at(depth, &args.paths, args.changing.mode(), progress);
    let learned = ui::with_progress("Reading {wide_bar} {bytes}/{total_bytes}", read)?;
    let report = &learned.report;
    report.errors.iter().for_each(|error| ui::warn(error));
    let data = if args.changing.json { as_json(&learned, args.all) } else { Value::Null };
    args.changing.show(data, || show(app, &learned, args.changing.dry_run))?;
    // The cost has been shown before anything is spent.
    if !args.changing.dry_run
        && let Some(Extracted { announcements, calls: (made, allowed) }) = app.run_extractor()?
        && !args.changing.json
    {
        announcements.iter().for_each(|line| say!("{}", ui::plain(line)));
        say!("The extractor has made {made} of its {allowed} calls for the day. `twiceshy audit` shows the results.");
    }
    if !report.errors.is_empty() {
        bail!(Error::invalid(format!("{} could not be read; the rest was", count(report.errors.len(), "file"))));
    }
    Ok(())
}

fn as_json(learned: &Learned, lists_all: bool) -> Value {
    let report = &learned.report;
    let project_json = |Standing { project, cost, repeats }: &Standing| {
        let repeats =
            json::list(repeats, |repeat| json!({ "lesson": repeat.lesson, "conversations": repeat.conversations }));
        json!({ "root": project.root.to_string_lossy(), "cost": cost, "repeats": repeats })
    };
    let mut data = json!({
        "cost": learned.cost(),
        "projects": json::list(&learned.projects, project_json),
        "candidates": json::list(report.messages.iter().filter(|message| message.is_candidate()), message_json),
        "files": report.files,
        "lines": report.lines,
        "broken_lines": report.broken_lines,
        "typed_messages": report.messages.len(),
        "proposals": report.proposals,
        "errors": report.errors,
    });
    if lists_all {
        data["messages"] = json::list(&report.messages, message_json);
    }
    data
}

fn message_json(message: &Message) -> Value {
    let rule = message.parsed_rules.iter().map(|parsed| &parsed.rule).max_by_key(|rule| rule.action);
    json!({
        "quote": message.sighting.quote,
        "session": message.sighting.session,
        "strength": message.strength,
        "rule": rule.map(|rule| json!({ "id": rule.id, "action": rule.action, "text": rule.text })),
    })
}

fn show(app: &App, learned: &Learned, is_dry_run: bool) {
    let report = &learned.report;
    let (transcripts, messages) = (count(learned.transcripts, "transcript"), report.messages.len());
    let (messages, conversations) = (count(messages, "new typed message"), count(report.conversations, "conversation"));
    say!("Read {} of {transcripts}, with {messages} in {conversations}.", report.files);
    if report.broken_lines > 0 {
        say!("Skipped {}.", count(report.broken_lines, "broken line"));
    }
    if learned.cost().jobs > 0 {
        show_jobs(app, learned, is_dry_run);
    } else {
        say!("Nothing is left for a model to read.");
    }
    for Standing { project, repeats, .. } in learned.projects.iter().filter(|standing| !standing.repeats.is_empty()) {
        say!("\n{}", ui::bold(format_args!("What you have had to repeat in {}", ui::plain(project.name()))));
        for Repeat { conversations, lesson, rule, .. } in repeats.iter().take(SHOWN) {
            let rule = rule.as_ref().map(|rule| format!("  → {}", ui::plain(rule))).unwrap_or_default();
            say!("  {conversations} conversations  {}{}", one_line(lesson, 90), ui::dim(rule));
        }
    }
    if report.proposals > 0 {
        say!("\n{}. None is in force until you accept it: twiceshy review", count(report.proposals, "new proposal"));
    }
}

fn show_jobs(app: &App, learned: &Learned, is_dry_run: bool) {
    say!("{}\n\nThe jobs {} in", describe(learned.cost()), if is_dry_run { "would wait" } else { "wait" });
    let waiting = learned.projects.iter().filter(|standing| standing.cost.jobs > 0);
    ui::table(waiting.map(|Standing { project, cost, .. }| {
        let remark = if project.id == app.project.id {
            "this project"
        } else if project.root.is_dir() {
            ""
        } else {
            "the folder is gone; create it again to reach them"
        };
        let place = format!("  {}", ui::plain(project.root.display()));
        [place, count(cost.jobs, "job"), format!("{} tokens", rounded(cost.tokens)), ui::dim(remark).to_string()]
    }));
    say!("\nTo have them done, start your agent there and tell it: \"use the twiceshy skill\"");
}

/// What is left for a model to do, and what that costs.
pub(super) fn describe(Cost { messages, jobs, tokens }: Cost) -> String {
    let work = if messages > 0 {
        format!("read {} for lessons that you repeat", count(messages, "message"))
    } else {
        "draft rules for the lessons that you repeat".to_owned()
    };
    format!(
        "A model has yet to {work}. That takes about {} and {} tokens of input.",
        count(jobs, "job"),
        rounded(tokens)
    )
}

fn rounded(tokens: usize) -> String {
    match tokens.div_ceil(1000) {
        thousands @ ..1000 => format!("{thousands},000"),
        thousands => format!("{},{:03},000", thousands / 1000, thousands % 1000),
    }
}
