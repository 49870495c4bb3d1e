//! The learner's pass in the background: one process for the whole machine, which ends when its work is done.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use twiceshy_learn::extractor::Extractor;
use twiceshy_learn::learner::Learner;
use twiceshy_learn::{calibrate, proposals};
use twiceshy_recall::{compile, model};
use twiceshy_store::config::Config;
use twiceshy_store::history::History;
use twiceshy_store::{Project, faults, files, outbox};

use crate::{context, platform, upkeep};

pub(crate) const UNREAD_TRANSCRIPT: &str = "a transcript could not be read";
const LOCK_NAME: &str = "worker.lock";
/// The client writes a turn's last lines after its Stop hook has run.
const TRANSCRIPT_LAG: std::time::Duration = std::time::Duration::from_millis(400);
const DEADLINE_SECONDS: u32 = 15 * 60;
/// A turn that ends while the worker runs starts no second one, so the worker looks again before it goes.
const MAX_ROUNDS: usize = 20;
/// A long history is embedded a second or two at a time.
const PASSAGES_PER_TURN: usize = 60;

pub(crate) fn start(project: &Project) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    Ok(platform::spawn_detached(command.args(["learn", "--background"]).current_dir(&project.root))?)
}

/// `None` while another worker runs.
pub(crate) fn try_lock(project: &Project) -> Option<std::fs::File> {
    files::open_for_append(&project.home.join(LOCK_NAME)).ok().filter(|lock| lock.try_lock().is_ok())
}

pub(crate) fn run(project: &Project) {
    platform::set_deadline(DEADLINE_SECONDS);
    let Some(_lock) = try_lock(project) else { return };
    std::thread::sleep(TRANSCRIPT_LAG);
    // The home may have been deleted meanwhile, and must not come back.
    if project.home.join(LOCK_NAME).exists()
        && let Err(error) = work(project)
    {
        faults::log(&project.home, &format!("learning failed: {error:#}"));
    }
}

fn work(project: &Project) -> Result<()> {
    let (config, history) = (Config::load(&project.home)?, History::open(&project.home)?);
    let (mut failure, mut is_tended) = (None, false);
    for _ in 0..MAX_ROUNDS {
        if catch_up(&history, project)? > 0 {
            is_tended = false;
            continue;
        }
        if !std::mem::replace(&mut is_tended, true) {
            failure = tend(project, &history, &config).err().or(failure);
            continue;
        }
        // After one failure the model is left alone until the next turn.
        match failure.is_none().then(|| extractor(&history, &config).next(&project.home.projects())) {
            Some(Ok(Some((project, answered)))) => {
                answered.announcements.iter().try_for_each(|line| outbox::post(&project, line))?
            }
            Some(Err(error)) => failure = Some(error),
            Some(Ok(None)) | None => break,
        }
    }
    failure.map_or(Ok(()), Err)
}

fn tend(project: &Project, history: &History, config: &Config) -> Result<()> {
    proposals::propose(history, project, "memory", upkeep::ideas_from_memory(project, history)?, false)?;
    compile::refresh(project)?.iter().try_for_each(|file| outbox::post(project, &upkeep::refreshed(file)))?;
    // A model that cannot be used has been reported by the hook.
    let model = model::open(&project.home, config).unwrap_or_default();
    upkeep::index(project, history, model.as_ref(), PASSAGES_PER_TURN, &|_, _| {})
}

/// Learns from what the hooks have logged, and from those conversations' transcripts. Returns how many had news.
pub(crate) fn catch_up(history: &History, project: &Project) -> Result<usize> {
    history.fold_logs(&project.home)?;
    let transcripts: Vec<PathBuf> =
        history.sessions_to_study()?.into_iter().filter_map(|session| session.transcript).collect();
    let learner = Learner { history, here: project, learns_unattended: context::learns_unattended(), dry_run: false };
    let report = learner.run(&transcripts, &|_, _| {})?;
    report.errors.iter().for_each(|error| faults::log(&project.home, &format!("{UNREAD_TRANSCRIPT}: {error}")));
    report.kept.iter().try_for_each(|(project, kept)| outbox::post(project, &kept.announcement()))?;
    report.remembered.iter().try_for_each(|(project, line)| outbox::post(project, line))?;
    calibrate_all(history, &report.projects)?;
    Ok(report.conversations)
}

pub(crate) fn calibrate_all(history: &History, projects: &[Project]) -> Result<()> {
    for project in projects {
        // A mistake in the settings has been reported by the hook, or is by the command that needs them.
        let config = Config::load(&project.home).unwrap_or_default();
        calibrate::run(history, project, &config)?.iter().try_for_each(|line| outbox::post(project, line))?;
    }
    Ok(())
}

pub(crate) fn extractor<'a>(history: &'a History, config: &'a Config) -> Extractor<'a> {
    Extractor {
        history,
        config: &config.extractor,
        key: config.extractor.key_env.as_ref().and_then(|name| std::env::var(name).ok()),
    }
}
