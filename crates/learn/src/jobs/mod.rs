//! A job is a question for a model: instructions, redacted input, and the JSON Schema of the answer.
//!
//! The agent in the conversation answers jobs, or the extractor does. Both get the same prompt, and their answers go
//! through the same proof.

mod answer;
pub mod draft;
pub mod narrow;
mod queue;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;
use twiceshy_core::text::one_line;
use twiceshy_core::{DAY, Error, Millis};
use twiceshy_rules::Rulebook;
use twiceshy_rules::draft::GUIDE;
use twiceshy_store::history::History;
use twiceshy_store::{Project, clock};

use crate::proposals::check_digest;

pub use answer::{Answered, object_in};
pub use queue::{Dispute, Job, JobKind, MAX_TRIES, Mention, Subject, open, reopen, take_unmentioned};

/// At most this many jobs are open for corrections from the history. The others become jobs as these close.
const MAX_OPEN_FROM_HISTORY: usize = 20;
const EXPIRES_AFTER: Millis = 30 * DAY;

#[derive(Serialize)]
pub struct Question {
    pub id: String,
    pub kind: JobKind,
    pub instructions: String,
    pub input: Value,
    pub schema: Value,
}

pub struct Jobs<'a> {
    pub history: &'a History,
    pub project: &'a Project,
}

impl Jobs<'_> {
    /// The open jobs, in the order in which to do them: what the user waits for, and then the latest corrections.
    pub fn list(&self) -> Result<Vec<Job>> {
        let book = Rulebook::load(self.project);
        let mut jobs = self.current(&book)?;
        let from_history = jobs.iter().filter(|job| matches!(job.subject, Subject::Said { .. })).count();
        let waiting = self.history.unqueued(&self.project.id, MAX_OPEN_FROM_HISTORY.saturating_sub(from_history))?;
        for &correction in &waiting {
            open(self.project, Subject::Said { key: self.history.key_of(correction)? }, Mention::Never)?;
            self.history.mark_queued(correction)?;
        }
        if !waiting.is_empty() {
            jobs = self.current(&book)?;
        }
        let said_at = |key: &str| self.history.sighting(key).ok().flatten().map_or(0, |sighting| sighting.at);
        jobs.sort_by_cached_key(|job| match &job.subject {
            Subject::Stop { .. } => (0, -job.opened),
            Subject::Taught { .. } => (1, job.opened),
            Subject::Said { key } => (2, -said_at(key)),
        });
        Ok(jobs)
    }

    /// The open jobs that are still needed. The others are closed.
    fn current(&self, book: &Rulebook) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for job in queue::all(self.project)? {
            if self.is_current(&job, book)? {
                jobs.push(job);
            } else {
                job.close(self.project)?;
            }
        }
        Ok(jobs)
    }

    fn is_current(&self, job: &Job, book: &Rulebook) -> Result<bool> {
        let in_force = |id: &str| book.get(id).filter(|listed| listed.in_force()).map(|listed| &listed.source.rule);
        Ok(match &job.subject {
            Subject::Taught { rule, .. } => in_force(rule).is_some(),
            _ if clock::now() - job.opened > EXPIRES_AFTER => false,
            Subject::Stop { rule, check, .. } => in_force(rule).is_some_and(|rule| check_digest(rule) == *check),
            Subject::Said { key } => self.history.lacks_rule(key)?,
        })
    }

    /// The job with that id, or else the next one.
    pub fn next(&self, id: Option<&str>) -> Result<Option<Question>> {
        let job = self.list()?.into_iter().find(|job| id.is_none_or(|id| job.id == id));
        if let (None, Some(id)) = (&job, id) {
            bail!(no_such_job(id));
        }
        job.map(|job| self.question(&job)).transpose()
    }

    pub fn question(&self, job: &Job) -> Result<Question> {
        let (prompt, mut input, schema) = match job.subject.kind() {
            JobKind::Narrow => (narrow::PROMPT, narrow::input(self.project, job)?, narrow::schema()),
            JobKind::Draft => (draft::PROMPT, draft::input(self.history, self.project, job)?, draft::schema()),
        };
        if !job.failures.is_empty() {
            input["failures"] = job.failures.clone().into();
        }
        Ok(Question {
            id: job.id.clone(),
            kind: job.subject.kind(),
            instructions: [prompt, GUIDE].concat(),
            input,
            schema,
        })
    }

    /// What a job is about, in a few words.
    pub fn summary(&self, job: &Job) -> Result<String> {
        let words = match &job.subject {
            Subject::Taught { words, .. } => words.clone(),
            Subject::Said { key } => self.history.sighting(key)?.map(|sighting| sighting.quote).unwrap_or_default(),
            Subject::Stop { rule, said: Some(said), .. } => format!("{rule}: {}", said.words),
            Subject::Stop { rule, .. } => format!("{rule}: the agent went past its warning"),
        };
        Ok(one_line(&words, 100))
    }

    pub(crate) fn leave_to_agent(&self, id: &str) -> Result<()> {
        let _lock = queue::lock(self.project)?;
        let Some(mut job) = queue::get(self.project, id)? else { return Ok(()) };
        job.is_left_to_agent = true;
        job.save(self.project)
    }

    /// Applies an answer to a job. An answer that fails changes nothing, and uses up a try.
    pub fn answer(&self, id: &str, text: &str) -> Result<Answered> {
        let _lock = queue::lock(self.project)?;
        let book = Rulebook::load(self.project);
        let mut job = match queue::get(self.project, id)? {
            Some(job) if self.is_current(&job, &book)? => job,
            Some(job) => {
                job.close(self.project)?;
                return Ok(Answered::done("It is no longer needed."));
            }
            None if queue::was_given_up(self.project, id) => {
                return Ok(Answered::failed(vec![format!("the job is closed, after {MAX_TRIES} answers that failed")]));
            }
            None if queue::is_closed(self.project, id) => return Ok(Answered::done("It has been done already.")),
            None => bail!(no_such_job(id)),
        };
        let mut answered = match (object_in(text), job.subject.kind()) {
            (Err(error), _) => Answered::invalid(&error),
            (Ok(answer), JobKind::Narrow) => narrow::answer(self.history, self.project, &job, &answer, &book)?,
            (Ok(answer), JobKind::Draft) => draft::answer(self.history, self.project, &job, &answer, &book)?,
        };
        job.tries += 1;
        if answered.done {
            job.failures.clear();
            job.close(self.project)?;
            return Ok(answered);
        }
        job.failures = answered.failures.clone();
        answered.tries_left = MAX_TRIES.saturating_sub(job.tries);
        if answered.tries_left == 0 {
            answered.result = "Nothing changed. That was the last try, so the job is closed.".into();
            job.close(self.project)?;
        } else {
            answered.result = "Nothing changed. Mend the answer, and send it again.".into();
            job.save(self.project)?;
        }
        Ok(answered)
    }
}

fn no_such_job(id: &str) -> Error {
    Error::not_found(format!("this project has no open job `{}`", one_line(id, 60)))
        .hint("`twiceshy job list` shows them.")
}
