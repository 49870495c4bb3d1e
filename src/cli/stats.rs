//! `twiceshy stats`.

use anyhow::Result;
use console::style;
use twiceshy_app::App;
use twiceshy_core::score::Section;
use twiceshy_core::text::{count, one_line};
use twiceshy_reports::patterns::Pattern;
use twiceshy_reports::repeats::Repeats;
use twiceshy_reports::stats::{AdviceGiven, Cost, RuleEffect, Scored, Stats};
use twiceshy_store::clock;
use twiceshy_store::history::Skill;

use super::options::Report;
use super::render;
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// scores, repeats, patterns, skills, effects, advice or cost; those in your settings when left out
    sections: Vec<Section>,
    /// Only this project
    #[arg(long)]
    here: bool,
    #[command(flatten)]
    report: Report,
}

const BAR_WIDTH: usize = 20;
/// A score below this is shown in red.
const LOW_SCORE: u8 = 60;
const LEFT_OUT_NOTE: &str =
    "Not every match is a mistake. `twiceshy rule replay ID` says how many are left out, and why.";

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let (settings, stats) = (app.config()?.stats, app.stats(args.here)?);
    args.report.show(&stats, || {
        if stats.sessions.is_empty() {
            say!(
                "No conversations yet. Run `twiceshy init` and work as usual, or `twiceshy learn` to read your history."
            );
            return;
        }
        let sections = if args.sections.is_empty() { &settings.sections } else { &args.sections };
        for (number, &section) in sections.iter().enumerate() {
            let (title, lines) = describe(&stats, section, settings.length.into());
            say!("{}{}", if number == 0 { "" } else { "\n" }, ui::bold(title));
            lines.iter().for_each(|line| say!("  {line}"));
            if lines.is_empty() {
                say!("  {}", ui::dim("None yet."));
            }
        }
    })
}

/// A section's title, and at most `length` lines of it.
fn describe(stats: &Stats, section: Section, length: usize) -> (&'static str, Vec<String>) {
    match section {
        Section::Scores => ("Recent conversations", stats.sessions.iter().take(length).rev().map(score).collect()),
        Section::Repeats => ("Repeats", repeats(&stats.repeats)),
        Section::Patterns => ("Patterns", stats.patterns.iter().take(length).map(pattern).collect()),
        Section::Skills => ("Skills", stats.skills.iter().take(length).map(skill).collect()),
        Section::Effects => {
            let note = (!stats.effects.is_empty()).then(|| ui::dim(LEFT_OUT_NOTE).to_string());
            ("Effects of this project's rules", stats.effects.iter().take(length).map(effect).chain(note).collect())
        }
        Section::Advice => ("This project's advice", stats.advice.iter().take(length).map(advice).collect()),
        Section::Cost => ("What twiceshy cost", vec![cost(&stats.cost)]),
    }
}

fn score(scored: &Scored) -> String {
    let filled = (usize::from(scored.score) * BAR_WIDTH).div_ceil(100);
    let bar = style("█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled));
    let bar = if scored.score < LOW_SCORE { bar.red() } else { bar.green() };
    let (when, average) = (ui::dim(clock::local_time(scored.ended)), ui::dim(format!("average {:>3}", scored.average)));
    let project = scored.project.rsplit_once('-').map_or("", |(name, _)| name);
    let losses = scored.lost.iter().filter(|(_, lost)| **lost > 0).map(|(part, lost)| format!("{part} -{lost}"));
    let losses = losses.collect::<Vec<_>>().join(", ");
    let losses = if losses.is_empty() { losses } else { format!("  {}", ui::dim(losses)) };
    format!("{when}  {bar} {:>3}  {average}  {}{losses}", scored.score, one_line(project, 24))
}

fn repeats(repeats: &Repeats) -> Vec<String> {
    let percent =
        |share: Option<f64>| share.map_or("too early to tell".into(), |share| format!("{:.0}%", 100.0 * share));
    let missed = count(repeats.missed, "lesson");
    vec![
        format!("Repeats stopped  {}", repeats.stopped),
        format!("Repeat rate      {} (you had to say {missed} again)", percent(repeats.repeat_rate)),
        format!("Rule precision   {}", percent(repeats.settled_precision())),
    ]
}

fn pattern(Pattern { kind, subject, conversations }: &Pattern) -> String {
    let subject = one_line(subject.trim_start_matches('/'), 60);
    format!("{kind:<11}  {subject}, in {}", count(*conversations as usize, "conversation"))
}

fn skill(skill: &Skill) -> String {
    format!("{}: {}, {}", ui::plain(&skill.name), skill.state, count(skill.uses as usize, "use"))
}

fn advice(AdviceGiven { rule, record }: &AdviceGiven) -> String {
    format!("{}: {}", ui::plain(rule), render::advice_record(record))
}

fn effect(RuleEffect { rule, effect }: &RuleEffect) -> String {
    format!("{}: {}", ui::plain(rule), render::effectiveness(effect))
}

fn cost(Cost { tokens, model_calls, model_calls_today, reviews, reviews_today }: &Cost) -> String {
    let calls = |all: usize, today: usize| match today {
        0 => count(all, "call"),
        _ if today == all => format!("{} in the last day", count(all, "call")),
        _ => format!("{} ({today} in the last day)", count(all, "call")),
    };
    let mut parts = vec![format!("About {tokens} tokens of context")];
    if *model_calls > 0 {
        parts.push(format!("Learning: {}", calls(*model_calls as usize, *model_calls_today as usize)));
    }
    if reviews.calls > 0 {
        let calls = calls(reviews.calls as usize, reviews_today.calls as usize);
        parts.push(format!("Reviews: {calls}, about {} tokens", reviews.tokens));
    } else if *model_calls == 0 {
        parts.push("No model calls".into());
    }
    parts.join(". ")
}
