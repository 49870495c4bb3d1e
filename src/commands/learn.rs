use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use twiceshy_agents::ADAPTERS;
use twiceshy_core::DAY;
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::learner::{Learner, Report, transcripts};
use twiceshy_learn::study::Message;
use twiceshy_rules::replay;
use twiceshy_store::config::{Config, Provider};
use twiceshy_store::files;
use twiceshy_store::history::{Filter, History};

use super::Changing;
use crate::context::{self, Context};
use crate::{ui, worker};

const SHOWN: usize = 10;

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// Transcripts, or folders of them; all of your agents' history when left out
    paths: Vec<PathBuf>,
    /// With --json, also list every typed message with its strength
    #[arg(long, requires = "json")]
    all: bool,
    /// The pass that a hook starts after each turn
    #[arg(long, hide = true, exclusive = true)]
    background: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let project = &context.project;
    if args.background {
        worker::run(project);
        return Ok(());
    }
    let config = Config::load(context.home())?;
    let mut roots: Vec<PathBuf> = args.paths.iter().map(|path| twiceshy_judge::absolute(&context.cwd, path)).collect();
    if let Some(missing) = roots.iter().find(|path| !path.exists()) {
        bail!("{} does not exist", missing.display());
    }
    if roots.is_empty() {
        let environment = context::environment(context.home());
        roots = ADAPTERS
            .iter()
            .flat_map(|adapter| adapter.history(&environment))
            .chain([project.root.join(".specstory")])
            .filter(|path| path.exists())
            .collect();
    }
    let paths: Vec<PathBuf> = roots.iter().flat_map(|root| transcripts(root)).collect();

    let history = if args.mode.dry_run { History::in_memory()? } else { History::open(context.home())? };
    if !args.mode.dry_run || args.paths.is_empty() {
        history.fold_logs(context.home())?;
    }
    let learner = Learner {
        history: &history,
        here: project,
        learns_unattended: context::learns_unattended(),
        dry_run: args.mode.dry_run,
    };
    let report =
        ui::with_progress("Reading {wide_bar} {bytes}/{total_bytes}", |progress| learner.run(&paths, progress))?;
    report.remembered.iter().for_each(|(_, line)| ui::note(line));
    report.errors.iter().for_each(|error| ui::warn(error));
    worker::calibrate_all(&history, if args.mode.dry_run { &[] } else { &report.projects })?;
    let extracted = if args.mode.dry_run { Vec::new() } else { extract(context, &history, &config)? };

    if args.mode.json {
        let mut output = json!({
            "candidates": report.messages.iter().filter(|message| message.is_candidate()).map(message_json).collect::<Vec<_>>(),
            "files": report.files,
            "lines": report.lines,
            "broken_lines": report.broken_lines,
            "typed_messages": report.messages.len(),
            "errors": report.errors,
        });
        if args.all {
            output["messages"] = report.messages.iter().map(message_json).collect();
        }
        ui::json(&output)?;
    } else {
        summarise(&history, &report, paths.len(), &extracted)?;
        if config.extractor.provider != Provider::None && !args.mode.dry_run {
            say!(
                "The extractor has made {} of its {} calls for the day.",
                history.model_calls_since(files::now() - DAY)?,
                config.extractor.daily_calls
            );
        }
        args.mode.say_if_dry();
    }
    ensure!(report.errors.is_empty(), "{} could not be read; the rest was.", count(report.errors.len(), "file"));
    Ok(())
}

/// Returns the announcements of the rules that it made.
fn extract(context: &Context, history: &History, config: &Config) -> Result<Vec<String>> {
    let extractor = worker::extractor(history, config);
    let Some(_lock) = extractor.has_budget()?.then(|| worker::try_lock(&context.project)).flatten() else {
        return Ok(Vec::new());
    };
    let mut announcements = Vec::new();
    loop {
        match extractor.next(&context.home().projects()) {
            Ok(Some((_, answered))) => announcements.extend(answered.announcements),
            Ok(None) => return Ok(announcements),
            Err(error) => {
                ui::warn(&format!("{error:#}. Its job is left to your agent."));
                return Ok(announcements);
            }
        }
    }
}

fn message_json(message: &Message) -> Value {
    let rule = message.readings.iter().map(|reading| &reading.rule).max_by_key(|rule| rule.action);
    json!({
        "quote": message.sighting.quote,
        "session": message.sighting.session,
        "strength": message.strength,
        "rule": rule.map(|rule| json!({ "id": rule.id, "action": rule.action, "text": rule.text })),
    })
}

fn summarise(history: &History, report: &Report, found: usize, extracted: &[String]) -> Result<()> {
    let candidates: Vec<&Message> = report.messages.iter().filter(|message| message.is_candidate()).collect();
    say!(
        "Read {} of {}: {}, of which {} like a lesson.",
        report.files,
        count(found, "transcript"),
        count(report.messages.len(), "typed message"),
        if candidates.len() == 1 { "1 looks".into() } else { format!("{} look", candidates.len()) }
    );
    if report.broken_lines > 0 {
        say!("Skipped {}.", count(report.broken_lines, "broken line"));
    }
    candidates
        .iter()
        .rev()
        .take(SHOWN)
        .for_each(|message| say!("  {}", ui::dim(one_line(&message.sighting.quote, 110))));
    let mut repeated = history.corrections(&Filter { min_recurrence: 2, ..Filter::default() })?;
    repeated.sort_by_key(|correction| std::cmp::Reverse(correction.recurrence));
    if !repeated.is_empty() {
        say!("\n{}", ui::bold("What you have had to repeat"));
    }
    for correction in repeated.iter().take(SHOWN) {
        say!(
            "  {} times  {}{}",
            correction.recurrence,
            one_line(&correction.quote, 90),
            ui::dim(correction.rule.as_ref().map(|rule| format!("  → {rule}")).unwrap_or_default())
        );
    }
    for (number, (project, kept)) in report.kept.iter().enumerate() {
        say!(
            "{}In {}: {}",
            if number == 0 { "\n" } else { "" },
            ui::plain(project.name()),
            ui::plain(kept.announcement())
        );
        if number < SHOWN && !kept.source.rule.is_advice() {
            say!(
                "  It would have stopped {} in your recent history.",
                count(replay::replay(history, Some(&project.id), &kept.source.rule, replay::QUICK)?.hits.len(), "call")
            );
        }
    }
    extracted.iter().for_each(|line| say!("{}", ui::plain(line)));
    if !candidates.is_empty() || report.proposals > 0 {
        say!("\nNext: `twiceshy correction list` shows every lesson, and `twiceshy review` the rules and proposals.");
    }
    Ok(())
}
