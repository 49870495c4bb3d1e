//! `twiceshy doctor`.

use anyhow::Result;
use console::style;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::doctor::{Finding, Health};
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
        say!("\n{}.{}", count(problems, "problem"), offer_to_mend(&findings));
    })?;
    Ok(Next::failing_if(problems > 0))
}

/// A note may be mendable too, and is not among the problems that were counted.
fn offer_to_mend(findings: &[Finding]) -> String {
    let mendable = |(health, noun)| {
        let number = findings.iter().filter(|finding| finding.health == health && finding.is_mendable()).count();
        (number > 0).then(|| count(number, noun))
    };
    let counts: Vec<String> =
        [(Health::Problem, "problem"), (Health::Note, "note")].into_iter().filter_map(mendable).collect();
    if counts.is_empty() { String::new() } else { format!(" `twiceshy doctor --fix` mends {}.", counts.join(" and ")) }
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
