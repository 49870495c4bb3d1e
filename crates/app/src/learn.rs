//! Finding the lessons in past conversations. Nothing here puts a rule in force.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use twiceshy_agents::ADAPTERS;
use twiceshy_core::{Error, Mode};
pub use twiceshy_learn::jobs::history::Cost;
use twiceshy_learn::jobs::history::{self as history_jobs, list_messages};
use twiceshy_learn::learner::{self, Learner, Report, transcripts};
pub use twiceshy_learn::read::Depth;
use twiceshy_store::Project;
use twiceshy_store::config::Provider;
use twiceshy_store::history::{Coverage, History, Repeat, Session};

use crate::background::calibrate_all;
use crate::{App, Progress, Result};

pub struct Learned {
    pub report: Report,
    /// How many transcripts there are, whether or not they had news.
    pub transcripts: usize,
    /// The projects that have repeats, or messages for a model. This project comes first.
    pub projects: Vec<Standing>,
}

/// How far the reading of one project's history is.
pub struct Standing {
    pub project: Project,
    /// Of the jobs that are left.
    pub cost: Cost,
    pub repeats: Vec<Repeat>,
}

pub struct Extracted {
    pub announcements: Vec<String>,
    /// The calls that the extractor has made in the last day, and may make.
    pub calls: (u32, u32),
}

impl Learned {
    /// Of the jobs that are left, in all projects.
    pub fn cost(&self) -> Cost {
        self.projects.iter().fold(Cost::default(), |sum, Standing { cost, .. }| Cost {
            messages: sum.messages + cost.messages,
            jobs: sum.jobs + cost.jobs,
            tokens: sum.tokens + cost.tokens,
        })
    }
}

impl App {
    /// Where the agents keep their transcripts, as far as those places exist.
    pub fn transcript_folders(&self) -> Vec<PathBuf> {
        let environment = self.environment();
        ADAPTERS.iter().flat_map(|adapter| adapter.history(&environment)).filter(|place| place.exists()).collect()
    }

    /// How many transcripts the agents have of this project. Only the start of each is read, and nothing is stored.
    pub fn count_transcripts_here(&self) -> Result<usize> {
        Ok(learner::transcripts_of(&self.project, &self.find_transcripts(&[])?).len())
    }

    /// Like `learn`, for this project's conversations alone. `Learned::cost` says what their jobs will take.
    pub fn learn_here(&self, mode: Mode, progress: Progress) -> Result<Learned> {
        let all = self.find_transcripts(&[])?;
        let mut paths = learner::transcripts_of(&self.project, &all);
        paths.extend(all.into_iter().filter(|path| learner::is_shared(path)));
        let mut learned =
            self.read(&paths, Depth::Quick, mode, progress, &|_, session| Ok(session.project == self.project.id))?;
        learned.projects.retain(|standing| standing.project.id == self.project.id);
        Ok(learned)
    }

    /// Reads the `named` transcripts or folders, or else all of the agents' history, and leaves jobs for a model.
    pub fn learn(&self, named: &[PathBuf], mode: Mode, progress: Progress) -> Result<Learned> {
        self.learn_at(Depth::Quick, named, mode, progress)
    }

    pub fn learn_at(&self, depth: Depth, named: &[PathBuf], mode: Mode, progress: Progress) -> Result<Learned> {
        let paths = self.find_transcripts(named)?;
        let sources: HashSet<&PathBuf> = paths.iter().collect();
        let is_wanted = |history: &History, session: &Session| {
            Ok(named.is_empty() || history.sources_of(session.id)?.iter().any(|source| sources.contains(source)))
        };
        self.read(&paths, depth, mode, progress, &is_wanted)
    }

    fn read(
        &self,
        paths: &[PathBuf],
        depth: Depth,
        mode: Mode,
        progress: Progress,
        is_wanted: &dyn Fn(&History, &Session) -> Result<bool>,
    ) -> Result<Learned> {
        self.config()?;
        // A dry run does all that the real one does, on a copy.
        let copy;
        let history = if mode.is_dry_run() && History::exists(self.home()) {
            self.stored_history()?;
            copy = History::throwaway_copy(self.home())?;
            &copy
        } else {
            self.history_to_write(mode)?
        };
        history.fold_logs(self.home())?;
        let mut report = Learner { only_proposes: true, depth, ..self.learner(history, mode) }.run(paths, progress)?;
        let mut sessions = Vec::new();
        for session in history.sessions_to_list()? {
            if is_wanted(history, &session)? {
                sessions.push(session);
            }
        }
        list_messages(history, &sessions, std::mem::take(&mut report.excerpts))?;
        if mode == Mode::Apply {
            calibrate_all(history, &report.projects)?;
        }
        Ok(Learned { report, transcripts: paths.len(), projects: self.open_history_jobs(history, mode)? })
    }

    fn open_history_jobs(&self, history: &History, mode: Mode) -> Result<Vec<Standing>> {
        let mut standings = Vec::new();
        for (id, root) in history.projects()? {
            let project =
                if id == self.project.id { self.project.clone() } else { self.project.other_once_at(&id, &root) };
            let cost = history_jobs::cost(history, &id)?;
            if cost.jobs > 0 && mode == Mode::Apply {
                history_jobs::start(history, &project)?;
            }
            let repeats = history.repeats(&id)?;
            if cost.jobs > 0 || !repeats.is_empty() {
                standings.push(Standing { project, cost, repeats });
            }
        }
        standings.sort_by_key(|standing| standing.project.id != self.project.id);
        Ok(standings)
    }

    /// How much of this project's history a model has read.
    pub fn history_coverage(&self) -> Result<Coverage> {
        Ok(self.history()?.coverage(&self.project.id)?)
    }

    /// Leaves jobs for the conversations of this project that twiceshy knows of. Returns what those will take.
    pub(crate) fn ask_about_history(&self, history: &History, mode: Mode) -> Result<Cost> {
        let mut sessions = history.sessions_to_list()?;
        sessions.retain(|session| session.project == self.project.id);
        let list = || {
            list_messages(history, &sessions, HashMap::new())?;
            history_jobs::cost(history, &self.project.id)
        };
        if mode.is_dry_run() {
            return Ok(history.on_trial(list)?);
        }
        let cost = list()?;
        history_jobs::start(history, &self.project)?;
        Ok(cost)
    }

    fn find_transcripts(&self, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut places: Vec<PathBuf> = named.iter().map(|path| self.resolve(path)).collect();
        if let Some(missing) = places.iter().find(|path| !path.exists()) {
            return Err(Error::not_found(format!("{} does not exist", missing.display())));
        }
        if let Some(other) = places.iter().find(|path| path.is_file() && !learner::may_be_transcript(path)) {
            let error = Error::invalid(format!("{} is no transcript of a coding agent", other.display()));
            return Err(error.hint("For an instruction file, use `twiceshy adopt`."));
        }
        if places.is_empty() {
            places = self.transcript_folders();
            places.extend(Some(self.project.root.join(".specstory")).filter(|folder| folder.exists()));
        }
        Ok(places.iter().flat_map(|place| transcripts(place)).collect())
    }

    /// Has the extractor answer the open jobs, unless the background learner is at it. `None` if none is configured.
    pub fn run_extractor(&self) -> Result<Option<Extracted>> {
        let config = self.config()?;
        if config.extractor.provider == Provider::None {
            return Ok(None);
        }
        let (extractor, mut announcements) = (self.extractor(self.stored_history()?, &config), Vec::new());
        let lock = self.try_learner_lock();
        while lock.is_some() {
            match extractor.next(&self.home().projects()) {
                Ok(Some((_, answered))) => announcements.extend(answered.announcements),
                Ok(None) => break,
                Err(error) => {
                    self.warn(format_args!("{error:#}"));
                    break;
                }
            }
        }
        Ok(Some(Extracted { announcements, calls: (self.model_calls_today()?, config.extractor.daily_calls) }))
    }
}
