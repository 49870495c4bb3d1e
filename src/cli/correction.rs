//! `twiceshy correction`.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::corrections::{CorrectionDetails, Recorded, Selection};
use twiceshy_core::Error;
use twiceshy_core::correction::{Correction, State};
use twiceshy_core::event::Call;
use twiceshy_core::text::one_line;
use twiceshy_rules::draft::{Draft, GUIDE};
use twiceshy_rules::format;
use twiceshy_store::clock;

use super::options::{Changing, Report};
use super::render;
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Record a correction, and make a rule of it if it passes the proof
    Add(Add),
    /// Show how to write a check, with an example of each kind
    Guide,
    /// List corrections, the latest first
    List(List),
    /// Show one correction, each time that it was said, and its links
    Show {
        /// As `correction list` shows it
        id: i64,
        #[command(flatten)]
        report: Report,
    },
}

#[derive(clap::Args)]
pub(super) struct Add {
    /// The user's own words. When an agent gives them, they are checked against what was typed
    quote: String,
    /// What the agent should be told; the quote when left out
    #[arg(long)]
    lesson: Option<String>,
    /// The rule's id; made from the lesson when left out
    #[arg(long)]
    id: Option<String>,
    /// Any keys of a rule's front matter, in YAML or JSON: "{match: [...], examples: {...}}"
    #[arg(long, value_name = "YAML")]
    check: Option<String>,
    /// Such as git, testing or dependencies; guessed when left out
    #[arg(long)]
    category: Option<String>,
    #[command(flatten)]
    changing: Changing,
}

#[derive(clap::Args)]
pub(super) struct List {
    /// Only this category
    #[arg(long)]
    category: Option<String>,
    /// pending, corrected, recurring, verified, graduated, abandoned or false
    #[arg(long)]
    state: Option<State>,
    /// Only those said to this agent
    #[arg(long)]
    agent: Option<String>,
    /// From this day on, as 2026-01-31
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Up to and with this day
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Only this project's
    #[arg(long)]
    here: bool,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Add(args) => add(app, &args)?,
        Command::Guide => say!("{}", GUIDE.trim_end()),
        Command::List(args) => list(app, args)?,
        Command::Show { id, report } => {
            let details = app.correction_details(id)?;
            report.show(details_json(&details), || show(&details))?;
        }
    }
    Ok(())
}

fn add(app: &App, args: &Add) -> Result<()> {
    let read = |yaml: &str| Draft::read(&format::from_yaml::<Value>(yaml)?, &[]);
    let check = args.check.as_deref().map(read).transpose().context("cannot read --check")?.unwrap_or_default();
    let flags = Draft::read(&json!({ "lesson": args.lesson, "id": args.id, "category": args.category }), &[])?;
    let draft = Draft {
        lesson: if args.lesson.is_some() { flags.lesson } else { check.lesson.clone() },
        id: flags.id.or(check.id.clone()),
        category: flags.category.or(check.category.clone()),
        ..check
    };
    show_recorded(&app.add_correction(&args.quote, &draft, args.changing.mode())?, args.changing)
}

/// A draft that failed the proof is an error, also under --json.
pub(super) fn show_recorded(Recorded { captured, is_by_agent }: &Recorded, changing: Changing) -> Result<()> {
    if !captured.failures.is_empty() {
        if changing.json {
            ui::json(captured)?;
        }
        bail!(Error::invalid(captured.report()));
    }
    // An agent needs all that the proof found, and the user then gets the announcement from the hook.
    let words = match &captured.announcement {
        Some(announcement) if !is_by_agent => announcement.clone(),
        _ => captured.report(),
    };
    changing.show(captured, || say!("{}", ui::plain(words)))
}

fn list(app: &App, List { category, state, agent, since, until, here, report }: List) -> Result<()> {
    let selection = Selection { category, state, agent, since, until, min_recurrence: None, in_every_project: !here };
    let corrections = app.corrections(&selection)?;
    report.show(json::list(&corrections, json::correction), || {
        if corrections.is_empty() {
            ui::note("No corrections. `twiceshy learn` finds those in your history.");
        }
        ui::table(corrections.iter().map(|Correction { id, state, category, recurrence, quote, last_at, .. }| {
            let (category, quote) = (one_line(category, 13), one_line(quote, 80));
            [id.to_string(), render::day(*last_at), state.to_string(), category, format!("{recurrence}×"), quote]
        }));
    })
}

fn details_json(CorrectionDetails { correction, sightings, links }: &CorrectionDetails) -> Value {
    let sightings = json::list(sightings, |said| {
        json!({
            "at": json::time(said.at),
            "agent": said.agent,
            "session": said.session,
            "quote": said.quote,
            "mistake": said.mistake.as_ref().map(Call::summary),
            "accepted": said.accepted.as_ref().map(Call::summary),
            "kept": said.kept,
            "praised": said.praised,
        })
    });
    json::with(json::correction(correction), json!({ "sightings": sightings, "links": links }))
}

fn show(CorrectionDetails { correction, sightings, links }: &CorrectionDetails) {
    let rule = correction.rule.as_ref().map_or("no rule".to_owned(), |rule| format!("rule {rule}"));
    say!("{}", ui::bold(&correction.quote));
    say!("{}, {}, {}", correction.state, ui::plain(&correction.category), ui::plain(rule));
    for said in sightings {
        say!("\n{}  {}  {}", clock::local_time(said.at), ui::plain(&said.agent), one_line(&said.quote, 100));
        if let Some(call) = &said.mistake {
            say!("  {} {}", ui::dim("before"), call.summary());
        }
        if let Some(call) = &said.accepted {
            let reaction = match (said.praised, said.kept) {
                (true, _) => " (praised)",
                (false, true) => " (kept)",
                (false, false) => "",
            };
            say!("  {} {}{}", ui::dim("after "), call.summary(), ui::dim(reaction));
        }
    }
    links.iter().for_each(|link| say!("Linked: {} → {} ({})", link.from, link.to, link.kind));
}
