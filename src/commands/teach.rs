use anyhow::{Context as _, Result, ensure};
use twiceshy_core::rule::Scope;
use twiceshy_learn::keep::{Authority, Fate, Terms, keep};
use twiceshy_learn::read;

use super::{Changing, Reach, rule_json, show_check};
use crate::context::Context;
use crate::ui;

const MAX_SENTENCE_BYTES: usize = 2000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// In English or Chinese, such as "Use pnpm, not npm."; asked for when left out
    sentence: Vec<String>,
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
        !read::is_temporary(&sentence),
        "that is meant for the moment only, so no rule was stored. Leave out words such as \"for now\" to make one."
    );

    let mut results = Vec::new();
    for reading in read::instruction(&sentence, &context.project.root) {
        let scope = if reading.everywhere { Scope::Global } else { args.reach.scope() };
        let kept = keep(
            &context.project,
            reading.rule,
            &Terms { scope, authority: Authority::User, why: "taught", dry_run: args.mode.dry_run },
        )?;
        ensure!(kept.fate != Fate::Overruled, kept.announcement());
        results.push(rule_json(&kept.source));
        if args.mode.json {
            continue;
        }
        say!("{}", ui::plain(kept.announcement()));
        show_check(&kept.source.rule);
        if kept.source.rule.is_advice() {
            say!(
                "  The agent is told this, and nothing is stopped. To add a check: twiceshy rule edit {}",
                kept.source.rule.id
            );
        } else if reading.partial {
            say!("  The check covers only a part of the sentence. The agent is told all of it.");
        }
    }
    args.mode.say_if_dry();
    if args.mode.json { ui::json(&results) } else { Ok(()) }
}
