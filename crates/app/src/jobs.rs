//! The questions that twiceshy has for a model.

use twiceshy_learn::jobs::{Answered, Job, Jobs, Question};

use crate::background::tell_later;
use crate::{App, Result};

pub struct OpenJob {
    pub job: Job,
    /// What it is about, in a few words.
    pub summary: String,
}

impl App {
    /// In the order in which to do them.
    pub fn open_jobs(&self) -> Result<Vec<OpenJob>> {
        Ok(self.jobs()?.summaries()?.into_iter().map(|(job, summary)| OpenJob { job, summary }).collect())
    }

    /// The job with that id, or else the next one.
    pub fn next_job(&self, id: Option<&str>) -> Result<Option<Question>> {
        Ok(self.jobs()?.next(id)?)
    }

    /// The user hears of what changed at the next hook, whoever answered.
    pub fn answer_job(&self, id: &str, answer: &str) -> Result<Answered> {
        let answered = self.jobs()?.answer(id, answer)?;
        tell_later(&self.project, &answered.announcements)?;
        Ok(answered)
    }

    fn jobs(&self) -> Result<Jobs<'_>> {
        Ok(Jobs { history: self.history()?, project: &self.project })
    }
}
