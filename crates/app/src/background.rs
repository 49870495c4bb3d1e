//! The learner's pass after a turn: one process for the whole machine, which ends when its work is done.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use twiceshy_agents::transcript;
use twiceshy_core::Mode;
use twiceshy_learn::calibrate;
use twiceshy_learn::extractor::{Extractor, LONGEST_CALL};
use twiceshy_learn::jobs::Jobs;
use twiceshy_learn::learner::Learner;
use twiceshy_learn::proposals::{self, ProposalOrigin};
use twiceshy_learn::read::Depth;
use twiceshy_memory::model;
use twiceshy_store::config::Config;
use twiceshy_store::history::History;
use twiceshy_store::{InHome, Project, faults, files, outbox};
use twiceshy_system::detach;

use crate::{App, Result};

/// The client writes a turn's last lines after its Stop hook has run.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(400);
pub(crate) const DEADLINE_SECONDS: u32 = 15 * 60;
/// A turn that ends while the learner runs starts no second one, so the learner looks again before it goes.
const MAX_ROUNDS: usize = 20;
/// A long history is embedded a second or two at a time.
const PASSAGES_PER_TURN: usize = 60;

impl App {
    pub(crate) fn start_learner(&self) -> Result<()> {
        self.start_detached(&["learn", "--background"])
    }

    /// Starts this binary in the project, and does not wait for it.
    pub(crate) fn start_detached(&self, arguments: &[&str]) -> Result<()> {
        self.start_program(&std::env::current_exe()?, arguments)
    }

    /// The same, for any binary of twiceshy.
    pub(crate) fn start_program(&self, program: &Path, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.project.root).env("TWICESHY_HOME", &self.home().folder);
        Ok(detach::spawn(&mut command)?)
    }

    /// For a process that nobody waits for, before it writes anything. False if the data has been deleted meanwhile.
    pub fn join_background(&self) -> Result<bool> {
        Ok(twiceshy_store::background::join(&self.project)?)
    }

    /// `None` while another learner runs.
    pub(crate) fn try_learner_lock(&self) -> Option<File> {
        files::open_for_append(&self.home().path(InHome::LearnerLock)).ok().filter(|lock| lock.try_lock().is_ok())
    }

    /// Nobody waits for this, so a failure goes into the log of faults.
    pub fn learn_in_background(&self) {
        detach::set_deadline(DEADLINE_SECONDS);
        let Some(_lock) = self.try_learner_lock() else { return };
        std::thread::sleep(TRANSCRIPT_LAG);
        if let Err(error) = self.learn_until_quiet() {
            faults::log(self.home(), &format!("learning failed: {error}"));
        }
    }

    fn learn_until_quiet(&self) -> Result<()> {
        let (config, history) = (self.config()?, self.stored_history()?);
        twiceshy_learn::adopt::follow(&self.project)?;
        let (mut failure, mut is_indexed) = (None, false);
        let extractor = Extractor { is_in_background: true, ..self.extractor(history, &config) };
        // A call that starts later could be ended by the deadline, after it has been paid for.
        let last_call = Instant::now() + Duration::from_secs(DEADLINE_SECONDS.into()) - LONGEST_CALL;
        for _ in 0..MAX_ROUNDS {
            if self.catch_up()? > 0 {
                is_indexed = false;
            } else if !is_indexed {
                failure = self.update_derived_data(&config).err();
                is_indexed = true;
            } else if failure.is_some() || Instant::now() > last_call {
                // After one failure the model is left alone until the next turn.
                break;
            } else {
                match extractor.next(&self.home().projects()) {
                    Ok(Some((project, answered))) => tell_later(&project, &answered.announcements)?,
                    Ok(None) => break,
                    Err(error) => failure = Some(error.into()),
                }
            }
        }
        failure.map_or(Ok(()), Err)
    }

    /// Brings up to date what is made from the rules, the memory and the history.
    fn update_derived_data(&self, config: &Config) -> Result<()> {
        let history = self.stored_history()?;
        proposals::propose(
            history,
            &self.project,
            ProposalOrigin::Memory,
            self.ideas_from_memory(history)?,
            Mode::Apply,
        )?;
        tell_later(&self.project, &self.refresh_instructions()?)?;
        // Listing the jobs opens those that are due.
        Jobs { history, project: &self.project }.list()?;
        // A model that cannot be used has been reported by the hook.
        let model = model::open(self.home(), config).unwrap_or_default();
        self.update_indexes(model.as_ref(), PASSAGES_PER_TURN, &|_, _| {})
    }

    /// Learns from what the hooks have logged, and from those conversations' transcripts. Returns how many had news.
    pub(crate) fn catch_up(&self) -> Result<usize> {
        let history = self.stored_history()?;
        history.fold_logs(self.home())?;
        let sessions = history.sessions_to_study()?;
        let transcripts: Vec<PathBuf> = sessions.into_iter().filter_map(|session| session.transcript).collect();
        // A client may keep no transcript, or write it late. The hook's own log has the conversation then.
        let (present, missing): (Vec<_>, Vec<_>) =
            transcripts.into_iter().partition(|path| transcript::stored_at(path).exists());
        missing.iter().for_each(|path| {
            faults::log_harmless(self.home(), &format!("the transcript {} was not there", path.display()))
        });
        let report = self.learner(history, Mode::Apply).run(&present, &|_, _| {})?;
        for error in &report.errors {
            faults::log(self.home(), &format!("a transcript could not be read: {error}"));
        }
        report.kept.iter().try_for_each(|(project, kept)| outbox::post(project, &kept.announcement()))?;
        report.remembered.iter().try_for_each(|(project, line)| outbox::post(project, line))?;
        calibrate_all(history, &report.projects)?;
        Ok(report.conversations)
    }

    pub(crate) fn learner<'a>(&'a self, history: &'a History, mode: Mode) -> Learner<'a> {
        Learner {
            history,
            here: &self.project,
            learns_unattended: self.host.learns_unattended(),
            only_proposes: false,
            depth: Depth::Thorough,
            mode,
        }
    }

    pub(crate) fn extractor<'a>(&self, history: &'a History, config: &'a Config) -> Extractor<'a> {
        let key = config.extractor.key_env.as_deref().and_then(self.host.variable);
        Extractor { history, config: &config.extractor, key, is_in_background: false }
    }
}

pub(crate) fn calibrate_all(history: &History, projects: &[Project]) -> Result<()> {
    for project in projects {
        // A mistake in the settings has been reported by the hook, or is by the command that needs them.
        let config = Config::load(&project.home).unwrap_or_default();
        tell_later(project, &calibrate::run(history, project, &config)?)?;
    }
    Ok(())
}

/// The project's next hook shows these lines to the user.
pub(crate) fn tell_later<'a>(project: &Project, lines: impl IntoIterator<Item = &'a String>) -> Result<()> {
    Ok(lines.into_iter().try_for_each(|line| outbox::post(project, line))?)
}
