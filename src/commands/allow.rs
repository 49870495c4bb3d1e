use anyhow::{Context as _, Result};
use serde_json::json;
use twiceshy_core::rule::Scope;
use twiceshy_learn::calibrate;
use twiceshy_store::allowance::{self, Denial};
use twiceshy_store::config::Config;

use super::Changing;
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The rule; those of this project's latest denial when left out
    id: Option<String>,
    /// The latest denial was a mistake: keep the call as an example that should pass, and propose a narrower rule
    #[arg(long, conflicts_with = "id")]
    wrong: bool,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let (rules, call) = match &args.id {
        Some(id) => (vec![context.rulebook().find(id)?.source.rule.id.clone()], None),
        None => {
            let denial = Denial::latest(&context.project)
                .context("nothing has been stopped in this project. Name a rule, as in `twiceshy allow ID`.")?;
            if args.wrong && !args.mode.dry_run {
                mark_wrong(context, &denial)?;
            }
            (denial.rules, Some(denial.call.summary()))
        }
    };
    if !args.mode.dry_run {
        rules.iter().try_for_each(|rule| allowance::grant(&context.project, rule, None))?;
    }
    if args.mode.json {
        return ui::json(&json!({ "rules": rules, "call": call }));
    }
    let last = call.map(|call| format!(" It last stopped `{call}`.")).unwrap_or_default();
    say!(
        "{}",
        ui::plain(format_args!(
            "The next call that {} would stop goes through, within an hour.{last}",
            rules.join(" or ")
        ))
    );
    args.mode.say_if_dry();
    Ok(())
}

fn mark_wrong(context: &Context, denial: &Denial) -> Result<()> {
    let history = context.history()?;
    let book = context.rulebook();
    for id in &denial.rules {
        let source = &book.find(id)?.source;
        ui::note(&match calibrate::mark_wrong(&history, &context.project, source, denial)? {
            true => format!("The stop is marked wrong, and a narrower {id} is proposed: twiceshy review"),
            false if source.scope == Scope::Team => {
                format!("The stop is marked wrong. To narrow the rule: twiceshy rule edit {id}")
            }
            false => format!(
                "The stop is marked wrong. Your agent will be asked to narrow the rule; or: twiceshy rule edit {id}"
            ),
        });
    }
    calibrate::run(&history, &context.project, &Config::load(context.home())?)?.iter().for_each(|line| ui::note(line));
    Ok(())
}
