//! `twiceshy teach`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::teach::{TRY_A_SENTENCE, Taught, Teaching};
use twiceshy_core::Error;
use twiceshy_core::event::Agent;

use super::options::{Changing, Reach};
use super::{correction, prompt, render};
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// In English or Chinese, such as "Use pnpm, not npm."; asked for when left out
    sentence: Vec<String>,
    /// Only for this agent
    #[arg(long)]
    agent: Vec<Agent>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let sentence = if args.sentence.is_empty() {
        let nothing = || Error::invalid("no sentence was given").hint(TRY_A_SENTENCE);
        prompt::ask("What should your agent do, or never do?")?.ok_or_else(nothing)?
    } else {
        args.sentence.join(" ")
    };
    let all = match app.teach(&sentence, args.reach.scope(), &args.agent, args.changing.mode())? {
        Teaching::ByUser(all) => all,
        Teaching::ByAgent(recorded) => return correction::show_recorded(&recorded, args.changing),
    };
    let data = json::list(&all, |taught| json::with(json::rule(&taught.kept.source), json!({ "job": taught.job })));
    args.changing.show(data, || all.iter().for_each(show))?;
    if !app.seems_set_up() && prompt::is_interactive() {
        ui::note("No agent is set up yet. For rules to hold, run: twiceshy init");
    }
    Ok(())
}

fn show(Taught { kept, wants_draft, job, replay }: &Taught) {
    let rule = &kept.source.rule;
    say!("{}", ui::plain(kept.announcement()));
    render::check(rule);
    replay.iter().for_each(|replay| render::replay(rule, replay, 0));
    if rule.is_advice() {
        say!("  The agent is told this. Nothing is stopped, since twiceshy reads no check in it by itself.");
    } else if *wants_draft {
        say!("  The check covers only a part of this. The agent is told all of it.");
    }
    if let Some(job) = job {
        say!("  Your agent can draft a check, which twiceshy then proves. Tell it: \"do twiceshy job {job}\"");
    }
}
