use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use twiceshy_core::text::count;
use twiceshy_learn::import;

use super::{Changing, rule_json};
use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    tool: Tool,
    /// The tool's database, or hookify's folder; its usual place when left out
    path: Option<PathBuf>,
    #[command(flatten)]
    mode: Changing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    Teambrain,
    Mybad,
    Hookify,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let root = &context.project.root;
    let usual = |in_project: &str, in_home: &str| {
        let own = Some(root.join(in_project)).filter(|path| path.exists());
        args.path.clone().or(own).unwrap_or_else(|| context.home().user.as_ref().unwrap_or(root).join(in_home))
    };
    let found = match args.tool {
        Tool::Teambrain => import::teambrain(&usual(".teamagent/knowledge.db", ".teamagent/global.db"), root)?,
        Tool::Mybad => import::mybad(&usual(".mybad/mybad.db", ".mybad/mybad.db"), root)?,
        Tool::Hookify => import::hookify(args.path.as_ref().unwrap_or(root))?,
    };
    let (kept, corrections) =
        import::store(&context.history_for(args.mode)?, &context.project, &found, args.mode.dry_run)?;
    if args.mode.json {
        return ui::json(
            &json!({ "rules": kept.iter().map(|kept| rule_json(&kept.source)).collect::<Vec<_>>(), "corrections": corrections, "skipped": found.skipped }),
        );
    }
    kept.iter().for_each(|kept| say!("{}", ui::plain(kept.announcement())));
    found.skipped.iter().for_each(|reason| say!("{}", ui::dim(format_args!("Left out {reason}"))));
    say!("{} and {}.", count(kept.len(), "new rule"), count(corrections, "new correction"));
    args.mode.say_if_dry();
    Ok(())
}
