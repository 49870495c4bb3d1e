//! `twiceshy learn`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use twiceshy_app::learn::Learned;
use twiceshy_app::{App, Progress};
use twiceshy_core::Error;
use twiceshy_core::correction::Correction;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::study::Message;

use super::options::Changing;
use crate::{json, ui};

const SHOWN: usize = 10;

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// Transcripts, or folders of them; all of your agents' history when left out
    paths: Vec<PathBuf>,
    /// With --json, also list every typed message with its strength
    #[arg(long, requires = "json")]
    all: bool,
    /// The pass that a hook starts after each turn
    #[arg(long, hide = true, exclusive = true)]
    background: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    if args.background {
        app.learn_in_background();
        return Ok(());
    }
    let read = |progress: Progress| app.learn(&args.paths, args.changing.mode(), progress);
    let learned = ui::with_progress("Reading {wide_bar} {bytes}/{total_bytes}", read)?;
    let report = &learned.report;
    report.remembered.iter().for_each(|(_, line)| ui::note(line));
    report.errors.iter().for_each(|error| ui::warn(error));
    let candidates: Vec<&Message> = report.messages.iter().filter(|message| message.is_candidate()).collect();
    let mut data = json!({
        "candidates": json::list(candidates.iter().copied(), message_json),
        "files": report.files,
        "lines": report.lines,
        "broken_lines": report.broken_lines,
        "typed_messages": report.messages.len(),
        "errors": report.errors,
    });
    if args.all {
        data["messages"] = json::list(&report.messages, message_json);
    }
    args.changing.show(data, || show(&learned, &candidates))?;
    if !report.errors.is_empty() {
        bail!(Error::invalid(format!("{} could not be read; the rest was", count(report.errors.len(), "file"))));
    }
    Ok(())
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

fn show(learned: &Learned, candidates: &[&Message]) {
    let report = &learned.report;
    say!(
        "Read {} of {}: {}, of which {} {} like a lesson.",
        report.files,
        count(learned.transcripts, "transcript"),
        count(report.messages.len(), "typed message"),
        candidates.len(),
        if candidates.len() == 1 { "looks" } else { "look" }
    );
    if report.broken_lines > 0 {
        say!("Skipped {}.", count(report.broken_lines, "broken line"));
    }
    for message in candidates.iter().rev().take(SHOWN) {
        say!("  {}", ui::dim(one_line(&message.sighting.quote, 110)));
    }
    show_repeats(&learned.repeated);
    show_new_rules(learned);
    if !candidates.is_empty() || report.proposals > 0 {
        say!("\nNext: `twiceshy correction list` shows every lesson, and `twiceshy review` the rules and proposals.");
    }
    if let Some((made, allowed)) = learned.extractor_calls {
        say!("The extractor has made {made} of its {allowed} calls for the day.");
    }
}

fn show_repeats(repeated: &[Correction]) {
    if !repeated.is_empty() {
        say!("\n{}", ui::bold("What you have had to repeat"));
    }
    for Correction { recurrence, quote, rule, .. } in repeated.iter().take(SHOWN) {
        let rule = rule.as_ref().map(|rule| format!("  → {rule}")).unwrap_or_default();
        say!("  {recurrence} times  {}{}", one_line(quote, 90), ui::dim(rule));
    }
}

fn show_new_rules(learned: &Learned) {
    if !learned.report.kept.is_empty() {
        say!();
    }
    for (number, (project, kept)) in learned.report.kept.iter().enumerate() {
        say!("In {}: {}", ui::plain(project.name()), ui::plain(kept.announcement()));
        if let Some(&Some(calls)) = learned.would_have_stopped.get(number) {
            say!("  It would have stopped {} in your recent history.", count(calls, "call"));
        }
    }
    learned.extracted.iter().for_each(|line| say!("{}", ui::plain(line)));
}
