use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value, json};
use twiceshy_core::Millis;
use twiceshy_core::correction::{Correction, Sighting, State};
use twiceshy_core::text::one_line;
use twiceshy_learn::capture::{Capture, Said};
use twiceshy_rules::draft::{Draft, GUIDE};
use twiceshy_rules::keep::Authority;
use twiceshy_store::history::{Filter, History};
use twiceshy_store::{files, outbox, speaker};

use super::{Changing, Report};
use crate::context::Context;
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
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
pub(crate) struct Add {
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
    mode: Changing,
}

#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
pub(crate) struct List {
    /// Only this category
    #[arg(long)]
    category: Option<String>,
    /// pending, corrected, recurring, verified, graduated, abandoned or false
    #[arg(long)]
    #[serde(alias = "status")]
    state: Option<State>,
    /// Only those said to this agent
    #[arg(long)]
    #[serde(alias = "platform")]
    agent: Option<String>,
    /// From this day on, as 2026-01-31
    #[arg(long, value_name = "DATE")]
    #[serde(alias = "date_from")]
    since: Option<String>,
    /// Up to and with this day
    #[arg(long, value_name = "DATE")]
    #[serde(alias = "date_to")]
    until: Option<String>,
    /// Only this project's
    #[arg(long)]
    #[serde(skip)]
    here: bool,
    #[command(flatten)]
    #[serde(skip)]
    report: Report,
}

impl List {
    pub(crate) fn filter<'a>(&'a self, project: Option<&'a str>) -> Result<Filter<'a>> {
        let start_of = |date: &String, days_later: i64| -> Result<Millis> {
            let day: jiff::civil::Date =
                date.parse().ok().with_context(|| format!("`{date}` is not a date such as 2026-01-31"))?;
            Ok(files::start_of_day(day)? + days_later * twiceshy_core::DAY)
        };
        let (since, until) = (
            self.since.as_ref().map(|date| start_of(date, 0)).transpose()?,
            self.until.as_ref().map(|date| start_of(date, 1)).transpose()?,
        );
        Ok(Filter {
            project,
            category: self.category.as_deref(),
            state: self.state,
            agent: self.agent.as_deref(),
            since,
            until,
            ..Filter::default()
        })
    }
}

pub(crate) fn to_json(correction: &Correction) -> Value {
    let mut value = json!(correction);
    value["first_said"] = ui::timestamp(correction.first_at).into();
    value["last_said"] = ui::timestamp(correction.last_at).into();
    value
}

pub(crate) fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Add(args) => add(context, &args),
        Command::Guide => {
            say!("{}", GUIDE.trim_end());
            Ok(())
        }
        Command::Show { id, report } => show(&context.history()?, id, report),
        Command::List(args) => {
            let corrections =
                context.history()?.corrections(&args.filter(args.here.then_some(&context.project.id))?)?;
            if args.report.json {
                return ui::json(&corrections.iter().map(to_json).collect::<Vec<_>>());
            }
            if corrections.is_empty() {
                ui::note("No corrections. `twiceshy learn` finds those in your history.");
            }
            for Correction { id, state, category, recurrence, quote, last_at, .. } in &corrections {
                say!(
                    "{id:>4}  {}  {state:<9}  {:<13}  {recurrence}×  {}",
                    ui::dim(&ui::date(*last_at)[..10]),
                    one_line(category, 13),
                    one_line(quote, 80)
                );
            }
            Ok(())
        }
    }
}

fn add(context: &Context, args: &Add) -> Result<()> {
    let read = |yaml: &str| Draft::read(&twiceshy_store::rules::format::from_yaml::<Value>(yaml)?, &[]);
    let check = args.check.as_deref().map(read).transpose().context("cannot read --check")?.unwrap_or_default();
    let flags = Draft::read(&json!({ "lesson": args.lesson, "id": args.id, "category": args.category }), &[])?;
    let draft = Draft {
        lesson: if args.lesson.is_some() { flags.lesson } else { check.lesson.clone() },
        id: flags.id.or(check.id.clone()),
        category: flags.category.or(check.category.clone()),
        ..check
    };
    capture(context, &args.quote, &draft, args.mode)
}

/// Also what an agent's `teach` comes to.
pub(super) fn capture(context: &Context, quote: &str, draft: &Draft, mode: Changing) -> Result<()> {
    ensure!(quote.contains(char::is_alphabetic), "the quote is empty.");
    let (project, history) =
        (&context.project, if mode.dry_run { &History::in_memory()? } else { &History::open(context.home())? });
    let (said, author) = match speaker::agent_saying(project, quote) {
        Some(_) => (Said::find(history, project, quote)?, Authority::Other),
        None => (
            Said::by_user(
                quote,
                Sighting {
                    agent: "cli".into(),
                    session: files::now().to_string(),
                    at: files::now(),
                    ..Sighting::default()
                },
            ),
            Authority::User,
        ),
    };
    let captured = Capture { history, project, author, in_place_of: None, dry_run: mode.dry_run }.run(&said, draft)?;
    if author == Authority::Other && !mode.dry_run {
        captured.announcement.iter().try_for_each(|line| outbox::post(project, line))?;
    }
    if mode.json {
        ui::json(&captured)?;
    }
    if !captured.failures.is_empty() {
        bail!("{}", captured.report());
    }
    if !mode.json {
        // An agent needs all that the proof found, and the user has had the announcement from the hook.
        let announcement = captured.announcement.clone().filter(|_| author == Authority::User);
        say!("{}", ui::plain(announcement.unwrap_or_else(|| captured.report())));
    }
    mode.say_if_dry();
    Ok(())
}

fn show(history: &History, id: i64, report: Report) -> Result<()> {
    let (correction, sightings, links) = (history.correction(id)?, history.sightings(id)?, history.links(Some(id))?);
    if report.json {
        let mut value = to_json(&correction);
        let summary = |call: &Option<twiceshy_core::event::Call>| call.as_ref().map(|call| call.summary());
        let describe = |said: &Sighting| json!({ "at": ui::timestamp(said.at), "agent": said.agent, "session": said.session, "quote": said.quote, "mistake": summary(&said.mistake), "accepted": summary(&said.accepted), "kept": said.kept, "praised": said.praised });
        (value["sightings"], value["links"]) = (sightings.iter().map(describe).collect(), json!(links));
        return ui::json(&value);
    }
    say!("{}", ui::bold(&correction.quote));
    say!(
        "{}, {}, {}",
        correction.state,
        ui::plain(&correction.category),
        ui::plain(correction.rule.map_or("no rule".to_owned(), |rule| format!("rule {rule}")))
    );
    for said in &sightings {
        say!("\n{}  {}  {}", ui::date(said.at), ui::plain(&said.agent), one_line(&said.quote, 100));
        said.mistake.iter().for_each(|call| say!("  {} {}", ui::dim("before"), call.summary()));
        said.accepted.iter().for_each(|call| {
            say!(
                "  {} {}{}",
                ui::dim("after "),
                call.summary(),
                ui::dim(if said.praised {
                    " (praised)"
                } else if said.kept {
                    " (kept)"
                } else {
                    ""
                })
            )
        });
    }
    links.iter().for_each(|link| say!("Linked: {} → {} ({})", link.from, link.to, link.kind));
    Ok(())
}
