//! The second half of `twiceshy init`: what this project has to make rules from, and the offer to start an agent on it.

use std::process::Command;

use anyhow::{Context, Result};
use twiceshy_agents::Adapter;
use twiceshy_app::App;
use twiceshy_app::install::{Installation, Survey};
use twiceshy_core::text::count;

use super::{prompt, render};
use crate::ui;

const FILES_NAMED: usize = 3;
/// Above this, a bare Enter does not agree to the cost.
const COSTLY_TOKENS: usize = 200_000;
pub(super) const CORRECT_AS_USUAL: &str =
    "Correct your agent as you always do, or try: twiceshy teach \"Use pnpm, not npm.\"";

type Startable = (&'static dyn Adapter, Command);

/// Asks one question at most.
pub(super) fn offer(app: &App, plan: &Installation) -> Result<()> {
    if !app.is_in_a_project() {
        say!("\nRun `twiceshy init` again in a project, to make rules from its instruction files and history.");
        return Ok(());
    }
    let survey = ui::with_progress("Looking at this project {wide_bar} {percent}%", |progress| app.survey(progress))?;
    let found = describe(&survey);
    if found.is_empty() {
        say!("\nThis project has nothing new to make rules from.\n{CORRECT_AS_USUAL}");
        return Ok(());
    }
    say!("\n{}", ui::bold(format_args!("Found in {}:", app.project.name())));
    ui::table(found.into_iter().map(|[source, what]| [format!("  {source}"), ui::plain(what)]));
    explain(&survey);

    let mut agents = if survey.needs_an_agent() { app.agents_to_start(plan) } else { Vec::new() };
    let Some(chosen) = choose(&agents, survey.tokens() <= COSTLY_TOKENS)? else {
        say!("No rule was made. To come back to this: twiceshy init");
        return Ok(());
    };
    let rules = ui::with_progress("Opening the jobs {wide_bar} {percent}%", |progress| app.take_up(&survey, progress))?;
    if rules > 0 {
        say!("{} now in force. To see them: twiceshy rule list", count(rules, "new rule"));
    }
    if chosen < agents.len() {
        let (adapter, command) = agents.swap_remove(chosen);
        let (title, again) = (adapter.title(), adapter.skill_prompt());
        say!("Starting {title}. You can stop it at any time. To go on later, type in it: {}", ui::bold(again));
        return twiceshy_system::terminal::hand_over_to(command).with_context(|| format!("cannot start {title}"));
    }
    if survey.needs_an_agent() {
        say!("For the rest, start your agent in this project, and type:");
        ui::table(plan.adapters.iter().map(|own| [format!("  {}", own.title()), own.skill_prompt().to_owned()]));
    }
    Ok(())
}

/// A source and what it has, for each that has something.
fn describe(survey: &Survey) -> Vec<[String; 2]> {
    let with_cost =
        |what: String, tokens| if tokens > 0 { format!("{what} ({})", render::tokens(tokens)) } else { what };
    let mut found = Vec::new();
    if let Some(instructions) = &survey.instructions {
        let names = &instructions.files;
        let mut files = names[..names.len().min(FILES_NAMED)].join(", ");
        if names.len() > FILES_NAMED {
            files += &format!(" and {} more", names.len() - FILES_NAMED);
        }
        let what = format!("{} in {files}", count(instructions.lines, "line"));
        found.extend((instructions.lines > 0).then(|| ["Instructions".into(), with_cost(what, instructions.tokens)]));
        if instructions.outdated > 0 {
            found
                .push(["To update".into(), format!("{} whose line has changed", count(instructions.outdated, "rule"))]);
        }
    }
    if survey.history.jobs > 0 {
        let (messages, conversations) = (count(survey.history.messages, "message"), survey.conversations);
        let what = match (survey.history.messages, conversations) {
            (0, _) => "repeated lessons that have no rule yet".to_owned(),
            (_, 0) => format!("{messages} of yours"),
            _ => format!("{messages} of yours, in {}", count(conversations, "conversation")),
        };
        found.push(["History".into(), with_cost(what, survey.history.tokens)]);
    }
    for import in &survey.imports {
        let counts = [(import.rules, "rule"), (import.corrections, "correction")];
        let listed: Vec<String> =
            counts.iter().filter(|own| own.0 > 0).map(|&(many, noun)| count(many, noun)).collect();
        found.push([import.name.into(), listed.join(" and ")]);
    }
    if survey.other_jobs.jobs > 0 {
        found.push(["Open jobs".into(), with_cost(count(survey.other_jobs.jobs, "job"), survey.other_jobs.tokens)]);
    }
    if survey.proposals > 0 {
        found.push(["To review".into(), count(survey.proposals, "proposal")]);
    }
    found
}

/// Says what a yes agrees to.
fn explain(survey: &Survey) {
    say!();
    if survey.tokens() > 0 {
        let cost = ui::bold(render::tokens(survey.tokens()));
        say!("Your agent reads this, with secrets redacted, and twiceshy tests each rule that it drafts: {cost}.");
    }
    let from_files = survey.instructions.as_ref().map(|_| "your instructions");
    let sources: Vec<&str> = from_files.into_iter().chain(survey.imports.iter().map(|import| import.name)).collect();
    if !sources.is_empty() {
        say!("Rules from {} go into force, for you alone. Nothing is written into the project.", sources.join(" and "));
    }
    if survey.history.jobs > 0 {
        say!("Your history is read newest first. Its lessons are only proposed, and you decide on each.");
    }
}

/// The place of the agent to start, or a place past the last to go ahead without one. `None` for a no.
fn choose(agents: &[Startable], default: bool) -> Result<Option<usize>> {
    let question = match agents {
        [] => "Go ahead?".to_owned(),
        [(only, _)] => format!("Start {} on it now?", only.title()),
        _ => {
            let starts = agents.iter().map(|(adapter, _)| format!("Start {}", adapter.title()));
            let mut choices: Vec<String> = starts.collect();
            choices.extend(["Only open the jobs", "Not now"].map(String::from));
            let last = choices.len() - 1;
            let chosen = prompt::select("Go ahead?", &choices, if default { 0 } else { last })?;
            return Ok(chosen.filter(|&place| place != last));
        }
    };
    Ok(prompt::confirm(&question, default)?.then_some(0))
}
