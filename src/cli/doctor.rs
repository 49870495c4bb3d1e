//! `twiceshy doctor`.

use anyhow::Result;
use console::style;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::doctor::Health;
use twiceshy_core::text::count;

use super::Next;
use super::options::Changing;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Mend what can be mended without your consent or the network
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<Next> {
    let findings = if args.fix && !args.changing.dry_run { app.mend()? } else { app.examine()? };
    let problems = findings.iter().filter(|finding| finding.health == Health::Problem).count();
    let listed = json::list(
        &findings,
        |own| json!({ "area": own.area, "state": own.health, "message": own.message, "fixable": own.is_mendable() }),
    );
    args.changing.show(json!({ "problems": problems, "findings": listed }), || {
        ui::table(findings.iter().map(|own| [mark(own.health), own.area.to_owned(), ui::plain(&own.message)]));
        let offer = match findings.iter().filter(|finding| finding.is_mendable()).count() {
            0 => String::new(),
            mendable => format!(" `twiceshy doctor --fix` mends {mendable}."),
        };
        say!("\n{}.{offer}", count(problems, "problem"));
    })?;
    Ok(Next::failing_if(problems > 0))
}

fn mark(health: Health) -> String {
    let word = match health {
        Health::Ok => style("ok").green(),
        Health::Fixed => style("fixed").green(),
        Health::Note => style("note").yellow(),
        Health::Problem => style("problem").red(),
    };
    word.to_string()
}
