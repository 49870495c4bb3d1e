//! The questions that twiceshy has for a model.

mod parts;

use std::collections::HashSet;

use twiceshy_core::text::tokens;
use twiceshy_learn::jobs::{Answered, Job, JobKind, Jobs, Question};

use crate::background::tell_later;
use crate::learn::Cost;
use crate::{App, Result};

pub use parts::{Part, brief_code, part};

pub struct OpenJob {
    pub job: Job,
    /// What it is about, in a few words.
    pub summary: String,
    /// About how much there is to read. Instructions that several jobs share count for the first of them.
    pub tokens: usize,
}

impl App {
    /// In the order in which to do them.
    pub fn open_jobs(&self) -> Result<Vec<OpenJob>> {
        let (jobs, mut briefs, mut open) = (self.jobs()?, HashSet::new(), Vec::new());
        for (job, summary) in jobs.summaries()? {
            let question = jobs.question(&job)?;
            let brief = if briefs.insert(brief_code(&question)) { parts::brief(&question) } else { String::new() };
            open.push(OpenJob { job, summary, tokens: tokens(&brief) + tokens(&question.input.to_string()) });
        }
        Ok(open)
    }

    /// For a reader who only looks: it opens no job, and puts no question together.
    pub fn job_queue(&self) -> Result<Vec<Job>> {
        Ok(Jobs { history: self.history()?, project: &self.project }.peek()?)
    }

    /// The lesson in the message that a job names by its key.
    pub fn words_of_message(&self, key: &str) -> Result<Option<String>> {
        Ok(self.history()?.sighting(key)?.map(|sighting| sighting.quote))
    }

    /// What all of them take. A history opens one job at a time, so those that are still to come count too.
    pub fn cost_of(&self, open: &[OpenJob]) -> Result<Cost> {
        let (history, others): (Vec<_>, Vec<_>) =
            open.iter().partition(|own| own.job.subject.kind() == JobKind::History);
        let tokens = |jobs: &[&OpenJob]| jobs.iter().map(|own| own.tokens).sum::<usize>();
        let left = if history.is_empty() { Cost::default() } else { self.history_left()? };
        let jobs = others.len() + left.jobs.max(history.len());
        Ok(Cost { jobs, tokens: tokens(&others) + left.tokens.max(tokens(&history)), ..left })
    }

    /// What it takes to read the rest of the history.
    pub fn history_left(&self) -> Result<Cost> {
        Ok(twiceshy_learn::jobs::history::cost(self.history()?, &self.project.id)?)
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
        let history = self.history()?;
        twiceshy_learn::jobs::skill::offer_for_poor_names(history, &self.project)?;
        Ok(Jobs { history, project: &self.project })
    }
}
