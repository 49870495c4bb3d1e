//! `twiceshy import`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::import::{self, Imported};
use twiceshy_core::Error;
use twiceshy_core::text::count;
use twiceshy_memory::facts::announcement;

use super::options::Changing;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    tool: Tool,
    /// The tool's database, folder or file; its usual place when left out
    #[arg(required_if_eq("tool", "twiceshy"))]
    path: Option<PathBuf>,
    /// For an export: take its project, or the one with this name, to be this one
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    here: Option<String>,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    Teambrain,
    Mybad,
    Hookify,
    XCode,
    ClaudeMemory,
    Twiceshy,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let tool = match args.tool {
        Tool::Twiceshy => {
            let file = args.path.clone().unwrap_or_default();
            return super::export::import(app, &file, args.here.as_deref(), args.yes, args.changing);
        }
        _ if args.here.is_some() => bail!(Error::invalid("--here is only for `import twiceshy`")),
        Tool::Teambrain => import::Tool::TeamBrain,
        Tool::Mybad => import::Tool::MyBad,
        Tool::Hookify => import::Tool::Hookify,
        Tool::XCode => import::Tool::XCode,
        Tool::ClaudeMemory => import::Tool::ClaudeMemory,
    };
    let Imported { rules, corrections, facts, proposals, skipped } =
        app.import(tool, args.path.as_deref(), args.changing.mode())?;
    let data = json!({
        "rules": json::list(&rules, |kept| json::rule(&kept.source)),
        "corrections": corrections,
        "facts": json::list(&facts, |new| json::fact(&new.fact)),
        "proposals": proposals,
        "skipped": skipped,
    });
    args.changing.show(data, || {
        rules.iter().for_each(|kept| say!("{}", ui::plain(kept.announcement())));
        skipped.iter().for_each(|reason| say!("{}", ui::dim(format_args!("Left out {reason}"))));
        facts.iter().for_each(|fact| say!("{}", ui::plain(announcement(fact))));
        if matches!(args.tool, Tool::XCode | Tool::ClaudeMemory) {
            say!("{}, and {} in `twiceshy review`.", count(facts.len(), "new fact"), count(proposals, "proposed rule"));
        } else {
            say!("{} and {}.", count(rules.len(), "new rule"), count(corrections, "new correction"));
        }
    })
}
