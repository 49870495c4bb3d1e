//! What a conversation's start sets going when it is due, in one process that nobody waits for: pruning, and updating.

use std::process::Command;

use anyhow::Result;
use twiceshy_recall::search::Library;
use twiceshy_store::config::Config;
use twiceshy_store::history::History;
use twiceshy_store::{Project, faults, outbox, retention};
use twiceshy_update::Updater;

use crate::{context, platform};

const DEADLINE_SECONDS: u32 = 15 * 60;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long)]
    prune: bool,
}

pub(crate) fn updater<'a>(project: &'a Project, config: &'a Config) -> Result<Updater<'a>> {
    let binary = std::env::current_exe()?.canonicalize()?;
    Ok(Updater { home: &project.home, config: &config.update, binary, version: env!("CARGO_PKG_VERSION").parse()? })
}

fn is_update_due(project: &Project, config: &Config) -> Result<bool> {
    Ok(config.update.automatic && context::may_update() && updater(project, config)?.is_due()?)
}

pub(crate) fn start(project: &Project, config: &Config) -> Result<()> {
    let prunes = retention::claim_turn(&project.home);
    if prunes || is_update_due(project, config)? {
        let mut command = Command::new(std::env::current_exe()?);
        platform::spawn_detached(command.arg("chores").args(prunes.then_some("--prune")).current_dir(&project.root))?;
    }
    Ok(())
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    platform::set_deadline(DEADLINE_SECONDS);
    let config = Config::load(&project.home)?;
    let prune = || {
        let history = History::open(&project.home)?;
        let gone = retention::prune(&project.home, &history, &config.retention)?;
        // The search index has its own copy of what was said.
        if gone > 0 { Library::with(project, &history, None, |_| Ok(())) } else { Ok(()) }
    };
    if let Some(Err(error)) = args.prune.then(prune) {
        faults::log(&project.home, &format!("pruning failed: {error:#}"));
    }
    if is_update_due(project, &config)? {
        updater(project, &config)?.in_background()?.iter().try_for_each(|news| outbox::post(project, news))?;
    }
    Ok(())
}
