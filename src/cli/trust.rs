//! `twiceshy trust`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;

use super::options::Changing;
use super::prompt;
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let mut trust = app.trust()?;
    let has_commands = !trust.commands.is_empty();
    if has_commands && !args.changing.json {
        say!("{} would have twiceshy:", ui::plain(trust.file.display()));
        trust.commands.iter().for_each(|command| say!("  {}", ui::plain(command).replace('\n', "\n    ")));
    }
    let needs_no_question = args.revoke || args.yes || trust.is_trusted;
    if has_commands && !args.changing.dry_run && (needs_no_question || prompt::confirm("Trust this?", false)?) {
        app.set_trusted(&mut trust, !args.revoke)?;
    }
    args.changing.show(json!({ "commands": trust.commands, "trusted": trust.is_trusted }), || {
        if !has_commands {
            say!("This repository's config names no commands, so there is nothing to trust.");
        } else if trust.is_trusted {
            say!("Trusted, until any of these changes.");
        } else {
            say!("Not trusted.");
            if args.revoke {
                ui::note("To trust it again: twiceshy trust");
            }
        }
    })
}
