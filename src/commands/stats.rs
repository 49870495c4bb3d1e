use anyhow::Result;
use console::style;
use twiceshy_core::score::{Effectiveness, Section};
use twiceshy_core::text::{count, one_line};
use twiceshy_learn::stats::{self, Stats};
use twiceshy_store::config::Config;

use super::Report;
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// scores, repeats, patterns, skills, effects or cost; those in your settings when left out
    sections: Vec<Section>,
    /// Only this project
    #[arg(long)]
    here: bool,
    #[command(flatten)]
    report: Report,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let config = Config::load(context.home())?;
    let stats = stats::gather(&context.history()?, &context.project, args.here, &config)?;
    if args.report.json {
        return ui::json(&stats);
    }
    if stats.sessions.is_empty() {
        say!("No conversations yet. Run `twiceshy init` and work as usual, or `twiceshy learn` to read your history.");
        return Ok(());
    }
    for (number, &section) in
        if args.sections.is_empty() { &config.stats.sections } else { &args.sections }.iter().enumerate()
    {
        let (title, lines) = describe(&stats, section, config.stats.length.into());
        say!("{}{}", if number == 0 { "" } else { "\n" }, ui::bold(title));
        lines.iter().for_each(|line| say!("  {line}"));
        if lines.is_empty() {
            say!("  {}", ui::dim("None yet."));
        }
    }
    Ok(())
}

fn describe(stats: &Stats, section: Section, length: usize) -> (&'static str, Vec<String>) {
    let percent = |share: Option<f64>| {
        share.map_or_else(|| "too early to tell".to_owned(), |share| format!("{:.0}%", 100.0 * share))
    };
    match section {
        Section::Scores => {
            let bar = |scored: &stats::Scored| {
                let filled = usize::from(scored.score).div_ceil(5);
                let blocks = style("█".repeat(filled) + &"░".repeat(20 - filled));
                let blocks = if scored.score < 60 { blocks.red() } else { blocks.green() };
                let project = scored.project.rsplit_once('-').map_or("", |(name, _)| name);
                format!(
                    "{}  {blocks} {:>3}  {}  {}",
                    ui::dim(ui::date(scored.ended)),
                    scored.score,
                    ui::dim(format_args!("average {:>3}", scored.average)),
                    one_line(project, 24)
                )
            };
            ("Recent conversations", stats.sessions.iter().take(length).rev().map(bar).collect())
        }
        Section::Repeats => {
            let repeats = &stats.repeats;
            let lines = vec![
                format!("Repeats stopped  {}", repeats.stopped),
                format!(
                    "Repeat rate      {} (you had to say {} again)",
                    percent(repeats.repeat_rate),
                    count(repeats.missed, "lesson")
                ),
                format!("Rule precision   {}", percent(repeats.precision)),
            ];
            ("Repeats", lines)
        }
        Section::Patterns => {
            let line = |pattern: &twiceshy_learn::patterns::Pattern| {
                format!(
                    "{:<11}  {}, in {}",
                    pattern.kind,
                    one_line(pattern.subject.trim_start_matches('/'), 60),
                    count(pattern.conversations as usize, "conversation")
                )
            };
            ("Patterns", stats.patterns.iter().take(length).map(line).collect())
        }
        Section::Skills => (
            "Skills",
            stats
                .skills
                .iter()
                .take(length)
                .map(|skill| {
                    format!("{}: {}, {}", ui::plain(&skill.name), skill.state, count(skill.uses as usize, "use"))
                })
                .collect(),
        ),
        Section::Effects => (
            "Effects of this project's rules",
            stats
                .effects
                .iter()
                .take(length)
                .map(|one| format!("{}: {}", ui::plain(&one.rule), effect(&one.effect)))
                .collect(),
        ),
        Section::Cost => {
            let cost = &stats.cost;
            (
                "What twiceshy cost",
                vec![format!(
                    "About {} tokens of context, and {} ({} in the last day)",
                    cost.tokens,
                    count(cost.model_calls as usize, "model call"),
                    cost.model_calls_today
                )],
            )
        }
    }
}

pub(super) fn effect(Effectiveness { judgement, score, interval, before, after }: &Effectiveness) -> String {
    let figures =
        score.zip(*interval).map(|(score, (low, high))| format!(", {score} ({low} to {high})")).unwrap_or_default();
    format!(
        "{judgement}{figures}; the mistake got through in {} of {} conversations before, and {} of {} since",
        before.mistakes, before.opportunities, after.mistakes, after.opportunities
    )
}
