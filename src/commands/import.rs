use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use twiceshy_core::text::count;
use twiceshy_learn::{facts, import, proposals};

use super::{Changing, rule_json};
use crate::context::Context;
use crate::{ui, upkeep};

#[derive(clap::Args)]
pub(crate) struct Args {
    tool: Tool,
    /// The tool's database, folder or file; its usual place when left out
    path: Option<PathBuf>,
    #[command(flatten)]
    mode: Changing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    Teambrain,
    Mybad,
    Hookify,
    XCode,
    ClaudeMemory,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let root = &context.project.root;
    let usual = |in_project: &str, in_home: &str| {
        let own = Some(root.join(in_project)).filter(|path| path.exists());
        args.path.clone().or(own).unwrap_or_else(|| context.home().user.as_ref().unwrap_or(root).join(in_home))
    };
    let mut found = match args.tool {
        Tool::Teambrain => import::teambrain(&usual(".teamagent/knowledge.db", ".teamagent/global.db"), root)?,
        Tool::Mybad => import::mybad(&usual(".mybad/mybad.db", ".mybad/mybad.db"), root)?,
        Tool::Hookify => import::hookify(args.path.as_ref().unwrap_or(root))?,
        Tool::ClaudeMemory => {
            import::claude_memory(&args.path.clone().unwrap_or_else(|| upkeep::claude_memory(&context.project)))?
        }
        Tool::XCode => {
            let home = context.home().user.as_ref().unwrap_or(root);
            let own = [".x-code/memory", ".xcode/memory"].map(|folder| home.join(folder));
            let places = args
                .path
                .clone()
                .map_or_else(|| [&own[..], &[root.join(".x-code/memory")]].concat(), |path| vec![path]);
            import::x_code(&places, |place| own.iter().any(|own| place.starts_with(own)))?
        }
    };
    let facts = import::store_facts(&context.project, &mut found, args.mode.dry_run);
    let history = context.history_for(args.mode)?;
    let ideas = if facts.is_empty() { Vec::new() } else { upkeep::ideas_from_memory(&context.project, &history)? };
    let proposed = proposals::propose(&history, &context.project, "memory", ideas, args.mode.dry_run)?.len();
    let (kept, corrections) = import::store(&history, &context.project, &found, args.mode.dry_run)?;
    if args.mode.json {
        return ui::json(
            &json!({ "rules": kept.iter().map(|kept| rule_json(&kept.source)).collect::<Vec<_>>(), "corrections": corrections, "facts": facts.iter().map(|new| super::memory::fact_json(&new.fact)).collect::<Vec<_>>(), "proposals": proposed, "skipped": found.skipped }),
        );
    }
    kept.iter().for_each(|kept| say!("{}", ui::plain(kept.announcement())));
    found.skipped.iter().for_each(|reason| say!("{}", ui::dim(format_args!("Left out {reason}"))));
    facts.iter().for_each(|fact| say!("{}", ui::plain(facts::announcement(fact))));
    match args.tool {
        Tool::XCode | Tool::ClaudeMemory => {
            say!("{}, and {} in `twiceshy review`.", count(facts.len(), "new fact"), count(proposed, "proposed rule"))
        }
        _ => say!("{} and {}.", count(kept.len(), "new rule"), count(corrections, "new correction")),
    }
    args.mode.say_if_dry();
    Ok(())
}
