use anyhow::{Context as _, Result, ensure};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::count;
use twiceshy_learn::jobs::{self, Mention, Subject};
use twiceshy_learn::read;
use twiceshy_rules::keep::{Authority, Fate, Terms, keep};
use twiceshy_rules::replay;

use super::{Changing, Reach, rule_json, show_check};
use crate::context::Context;
use crate::ui;

const MAX_SENTENCE_BYTES: usize = 2000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// In English or Chinese, such as "Use pnpm, not npm."; asked for when left out
    sentence: Vec<String>,
    /// Only for this agent
    #[arg(long)]
    agent: Vec<twiceshy_core::event::Agent>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let sentence = match args.sentence.is_empty() {
        true => ui::ask("What should your agent do, or never do?")?
            .context("no sentence was given. Try `twiceshy teach \"Use pnpm, not npm.\"`.")?,
        false => args.sentence.join(" "),
    };
    ensure!(
        sentence.contains(char::is_alphabetic),
        "the sentence is empty. Try `twiceshy teach \"Use pnpm, not npm.\"`."
    );
    ensure!(
        sentence.len() <= MAX_SENTENCE_BYTES,
        "a lesson may have at most {MAX_SENTENCE_BYTES} bytes. For a whole file, use `twiceshy adopt FILE`."
    );
    ensure!(
        !read::is_for_now(&sentence, &context.project.root),
        "that is meant for the moment only, so no rule was stored. Leave out words such as \"for now\" to make one."
    );

    if twiceshy_store::speaker::agent_saying(&context.project, &sentence).is_some() {
        return super::correction::capture(context, &sentence, &Default::default(), args.mode);
    }

    let mut results = Vec::new();
    for mut reading in read::instruction(&sentence, &context.project.root) {
        reading.rule.spec.agents.0.extend(&args.agent);
        let scope = if reading.everywhere { Scope::Global } else { args.reach.scope() };
        let words = reading.rule.text.clone();
        let kept = keep(
            &context.project,
            reading.rule,
            &Terms { scope, authority: Authority::User, why: "taught", dry_run: args.mode.dry_run },
        )?;
        ensure!(kept.fate != Fate::Overruled, kept.announcement());
        // Advice that a check already holds needs no other.
        let wants_draft = reading.wants_draft && (kept.source.rule.is_advice() || kept.fate == Fate::New);
        let subject = Subject::Taught { rule: kept.source.rule.id.clone(), words };
        let job = (wants_draft && !args.mode.dry_run).then(|| jobs::reopen(&context.project, subject, Mention::Later));
        let job = job.transpose()?;
        let mut result = rule_json(&kept.source);
        result["job"] = job.clone().into();
        results.push(result);
        if args.mode.json {
            continue;
        }
        say!("{}", ui::plain(kept.announcement()));
        show_check(&kept.source.rule);
        if !kept.source.rule.is_advice() && context.project.folder.join("log").exists() && !args.mode.dry_run {
            // The rule is stored, so a history that cannot be read must not fail the command.
            match context.history().and_then(|history| {
                replay::replay(&history, Some(&context.project.id), &kept.source.rule, replay::QUICK)
            }) {
                Ok(replay) if replay.calls == 0 => {}
                Ok(replay) => say!(
                    "  {} it would have stopped {} of {}",
                    ui::dim("replay"),
                    replay.hits.len(),
                    count(replay.calls, "past call")
                ),
                Err(error) => ui::warn(&format!("{error:#}")),
            }
        }
        if kept.source.rule.is_advice() {
            say!("  The agent is told this. Nothing is stopped, since twiceshy reads no check in it by itself.");
        } else if reading.wants_draft {
            say!("  The check covers only a part of this. The agent is told all of it.");
        }
        if let Some(job) = job {
            say!("  Your agent can draft a check, which twiceshy then proves. Tell it: \"do twiceshy job {job}\"");
        }
    }
    if !context.home().join("backups").exists() && !context.project.folder.join("log").exists() && ui::is_interactive()
    {
        ui::note("No agent is set up yet. For rules to hold, run: twiceshy init");
    }
    args.mode.say_if_dry();
    if args.mode.json { ui::json(&results) } else { Ok(()) }
}
