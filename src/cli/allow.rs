//! `twiceshy allow`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_learn::false_block::Narrowing;

use super::options::Changing;
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The rule; those of this project's latest denial when left out
    id: Option<String>,
    /// The latest denial was a mistake: keep the call as an example that should pass, and propose a narrower rule
    #[arg(long, conflicts_with = "id")]
    wrong: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    if args.wrong && !args.changing.dry_run {
        let marked = app.mark_denial_wrong()?;
        for (id, narrowing) in &marked.rules {
            ui::note(&format!("The stop is marked wrong{}", next_step(id, *narrowing)));
        }
        marked.news.iter().for_each(|line| ui::note(line));
    }
    let allowed = app.allow(args.id.as_deref(), args.changing.mode())?;
    let call = allowed.call.map(|call| call.summary());
    args.changing.show(json!({ "rules": allowed.rules, "call": call }), || {
        let last = call.as_ref().map(|call| format!(" It last stopped `{call}`.")).unwrap_or_default();
        say!(
            "The next call that {} would stop goes through, within an hour.{last}",
            ui::plain(allowed.rules.join(" or "))
        );
    })
}

fn next_step(id: &str, narrowing: Narrowing) -> String {
    match narrowing {
        Narrowing::Proposed => format!(", and a narrower {id} is proposed: twiceshy review"),
        Narrowing::LeftToAgent => format!(". Your agent will be asked to narrow the rule; or: twiceshy rule edit {id}"),
        Narrowing::LeftToUser => format!(". To narrow the rule: twiceshy rule edit {id}"),
    }
}
