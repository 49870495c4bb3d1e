//! Looks for everything that fails in silence.

mod agents;
mod data;

use std::process::ExitCode;

use anyhow::Result;
use console::style;
use serde_json::json;
use twiceshy_core::text::count;

use super::Changing;
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Mend what can be mended without your consent or the network
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    mode: Changing,
}

type Remedy<'a> = Box<dyn Fn() -> Result<()> + 'a>;

struct Finding<'a> {
    area: &'static str,
    /// `ok`, `note`, `problem` or `fixed`.
    state: &'static str,
    message: String,
    remedy: Option<Remedy<'a>>,
}

#[derive(Default)]
struct Findings<'a>(Vec<Finding<'a>>);

impl<'a> Findings<'a> {
    fn add(&mut self, area: &'static str, state: &'static str, message: impl std::fmt::Display) {
        self.0.push(Finding { area, state, message: format!("{message:#}"), remedy: None });
    }

    fn mendable(&mut self, area: &'static str, message: impl std::fmt::Display, remedy: impl Fn() -> Result<()> + 'a) {
        self.0.push(Finding {
            area,
            state: "problem",
            message: format!("{message:#}"),
            remedy: Some(Box::new(remedy)),
        });
    }
}

fn examine(context: &Context) -> Result<Vec<Finding<'_>>> {
    let mut findings = Findings::default();
    agents::examine(context, &mut findings)?;
    data::examine(context, &mut findings);
    Ok(findings.0)
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<ExitCode> {
    let mut findings = examine(context)?;
    if args.fix && !args.mode.dry_run {
        let mend = |finding: Finding| match finding.remedy?() {
            Ok(()) => Some(Finding { state: "fixed", remedy: None, area: finding.area, message: finding.message }),
            Err(error) => {
                ui::warn(&format!("{error:#}"));
                None
            }
        };
        let mended: Vec<Finding> = findings.into_iter().filter_map(mend).collect();
        findings = mended.into_iter().chain(examine(context)?).collect();
    }
    let problems = findings.iter().filter(|finding| finding.state == "problem").count();
    if args.mode.json {
        let describe = |own: &Finding| json!({ "area": own.area, "state": own.state, "message": own.message, "fixable": own.remedy.is_some() });
        ui::json(&json!({ "problems": problems, "findings": findings.iter().map(describe).collect::<Vec<_>>() }))?;
    } else {
        for Finding { area, state, message, .. } in &findings {
            let mark = match *state {
                "problem" => style(state).red(),
                "note" => style(state).yellow(),
                _ => style(state).green(),
            };
            say!("{mark:<7}  {area:<12} {}", ui::plain(message));
        }
        let mendable = findings.iter().filter(|finding| finding.remedy.is_some()).count();
        say!(
            "\n{}.{}",
            count(problems, "problem"),
            if mendable > 0 { format!(" `twiceshy doctor --fix` mends {mendable}.") } else { String::new() }
        );
    }
    Ok(if problems > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
