use anyhow::{Context as _, Result};
use serde_json::json;
use twiceshy_store::allowance::{self, Denial};

use super::Changing;
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The rule; those of this project's latest denial when left out
    id: Option<String>,
    #[command(flatten)]
    mode: Changing,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let (rules, call) = match &args.id {
        Some(id) => (vec![context.rulebook().find(id)?.source.rule.id.clone()], None),
        None => {
            let denial = Denial::latest(&context.project)
                .context("nothing has been stopped in this project. Name a rule, as in `twiceshy allow ID`.")?;
            (denial.rules, Some(denial.call))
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
