//! Finding the lessons in past conversations.

use std::path::PathBuf;

use twiceshy_agents::ADAPTERS;
use twiceshy_core::correction::Correction;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::learner::{Report, transcripts};
use twiceshy_rules::replay;
use twiceshy_store::config::{Config, Provider};
use twiceshy_store::history::{Filter, History};

use crate::background::calibrate_all;
use crate::{App, Progress, Result};

/// Only this many of the new rules are replayed, since each replay reads the history again.
const MAX_REPLAYED: usize = 10;

pub struct Learned {
    pub report: Report,
    /// How many transcripts there are, whether or not they had news.
    pub transcripts: usize,
    /// What the user has had to say more than once, the commonest first.
    pub repeated: Vec<Correction>,
    /// For the first rules of `report.kept`: how many recent calls each would have stopped. `None` for advice.
    pub would_have_stopped: Vec<Option<usize>>,
    /// The announcements of the rules that the extractor made.
    pub extracted: Vec<String>,
    /// The calls that the extractor has made in the last day, and may make. `None` if it was not asked.
    pub extractor_calls: Option<(u32, u32)>,
}

impl App {
    /// Where the agents keep their transcripts, as far as those places exist.
    pub fn transcript_folders(&self) -> Vec<PathBuf> {
        let environment = self.environment();
        ADAPTERS.iter().flat_map(|adapter| adapter.history(&environment)).filter(|place| place.exists()).collect()
    }

    /// Reads the `named` transcripts or folders, or else all of the agents' history.
    pub fn learn(&self, named: &[PathBuf], mode: Mode, progress: Progress) -> Result<Learned> {
        let config = self.config()?;
        let paths = self.find_transcripts(named)?;
        let history = self.history_to_write(mode)?;
        if mode == Mode::Apply || named.is_empty() {
            history.fold_logs(self.home())?;
        }
        let report = self.learner(history, mode).run(&paths, progress)?;
        let (mut extracted, mut extractor_calls) = (Vec::new(), None);
        if mode == Mode::Apply {
            calibrate_all(history, &report.projects)?;
            if config.extractor.provider != Provider::None {
                extracted = self.run_extractor(history, &config)?;
                extractor_calls = Some((self.model_calls_today()?, config.extractor.daily_calls));
            }
        }
        let mut repeated = history.corrections(&Filter { min_recurrence: 2, ..Filter::default() })?;
        repeated.sort_by_key(|correction| std::cmp::Reverse(correction.recurrence));
        let mut would_have_stopped = Vec::new();
        for (project, kept) in report.kept.iter().take(MAX_REPLAYED) {
            let replay = replay::quick(history, project, kept.source.scope, &kept.source.rule)?;
            would_have_stopped.push((!kept.source.rule.is_advice()).then(|| replay.stopped().count()));
        }
        Ok(Learned { report, transcripts: paths.len(), repeated, would_have_stopped, extracted, extractor_calls })
    }

    fn find_transcripts(&self, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut places: Vec<PathBuf> = named.iter().map(|path| self.resolve(path)).collect();
        if let Some(missing) = places.iter().find(|path| !path.exists()) {
            return Err(Error::not_found(format!("{} does not exist", missing.display())));
        }
        if places.is_empty() {
            places = self.transcript_folders();
            places.extend(Some(self.project.root.join(".specstory")).filter(|folder| folder.exists()));
        }
        Ok(places.iter().flat_map(|place| transcripts(place)).collect())
    }

    /// Has the open jobs answered, unless the background learner is at it. Returns the announcements.
    fn run_extractor(&self, history: &History, config: &Config) -> Result<Vec<String>> {
        let (extractor, mut announcements) = (self.extractor(history, config), Vec::new());
        let Some(_lock) = self.try_learner_lock() else { return Ok(announcements) };
        loop {
            match extractor.next(&self.home().projects()) {
                Ok(Some((_, answered))) => announcements.extend(answered.announcements),
                Ok(None) => return Ok(announcements),
                Err(error) => {
                    self.warn(format_args!("{error:#}"));
                    return Ok(announcements);
                }
            }
        }
    }
}
