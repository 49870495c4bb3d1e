//! A job is a question for a model: instructions, redacted input, and the JSON Schema of the answer.
//!
//! The agent in the conversation answers jobs, or the extractor does. Both get the same prompt, and their answers go
//! through the same proof.

pub mod adopt;
mod advice;
mod answer;
pub mod draft;
pub mod history;
pub mod narrow;
mod object;
mod queue;
pub mod review;
pub mod skill;
mod topic;

use std::cell::LazyCell;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;
use twiceshy_core::Error;
use twiceshy_core::text::one_line;
use twiceshy_rules::Rulebook;
use twiceshy_store::Project;
use twiceshy_store::history::History;

use self::draft::Words;
use self::topic::Context;

pub use answer::Answered;
pub use object::{MAX_ANSWER_BYTES, object_in};
pub use queue::prune_marks;
pub use queue::{Job, MAX_TRIES, Mention, open, reopen, take_unmentioned, withdraw};
pub(crate) use queue::{all, id_of, is_closed, note_stall};
pub use topic::{JobKind, Subject};

/// At most this many jobs are open for corrections that no agent captured. The others become jobs as these close.
const MAX_OPEN_FOR_CORRECTIONS: usize = 20;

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
        let jobs = self.current(&book)?;
        let said = jobs.iter().filter(|job| matches!(job.subject, Subject::Draft(Words::Said { .. }))).count();
        let waiting = self.history.unqueued(&self.project.id, MAX_OPEN_FOR_CORRECTIONS.saturating_sub(said))?;
        for &correction in &waiting {
            open(self.project, Subject::Draft(Words::Said { key: self.history.key_of(correction)? }), Mention::Never)?;
            self.history.mark_queued(correction)?;
        }
        let has_opened = history::open_next(self.history, self.project)?
            | advice::open_missing(self.project, &book, &jobs)?
            | !waiting.is_empty();
        let mut jobs = if has_opened { self.current(&book)? } else { jobs };
        jobs.sort_by_cached_key(|job| job.subject.topic().order(&self.context(job, &book)));
        Ok(jobs)
    }

    /// The jobs that are open already, in the same order. Unlike `list`, this opens and closes none.
    pub fn peek(&self) -> Result<Vec<Job>> {
        let (book, mut jobs) = (LazyCell::new(|| Rulebook::load(self.project)), Vec::new());
        for job in queue::all(self.project)? {
            if self.is_current(&job, &book)? {
                jobs.push(job);
            }
        }
        jobs.sort_by_cached_key(|job| job.subject.topic().order(&self.context(job, &book)));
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
        job.subject.topic().is_current(&self.context(job, book))
    }

    fn context<'c>(&'c self, job: &'c Job, book: &'c Rulebook) -> Context<'c> {
        let (history, project, is_last_try) = (self.history, self.project, job.tries + 1 >= MAX_TRIES);
        Context { history, project, book, id: &job.id, opened: job.opened, is_last_try }
    }

    /// The job with that id, or else the next one.
    pub fn next(&self, id: Option<&str>) -> Result<Option<Question>> {
        let job = self.list()?.into_iter().find(|job| id.is_none_or(|id| job.id == id));
        if let (None, Some(id)) = (&job, id) {
            bail!(no_such_job(id));
        }
        job.map(|job| self.question(&job)).transpose()
    }

    /// Unlike `next`, it opens no other job.
    pub fn question_of(&self, id: &str) -> Result<Question> {
        self.question(&queue::get(self.project, id)?.ok_or_else(|| no_such_job(id))?)
    }

    pub fn question(&self, job: &Job) -> Result<Question> {
        let topic = job.subject.topic();
        let mut input = topic.input(&self.context(job, &Rulebook::load(self.project)))?;
        if !job.failures.is_empty() {
            input["failures"] = job.failures.clone().into();
        }
        twiceshy_store::redact_json(&mut input);
        Ok(Question {
            id: job.id.clone(),
            kind: job.subject.kind(),
            instructions: topic.instructions(),
            input,
            schema: topic.schema(),
        })
    }

    /// The open jobs in order, each with what it is about in a few words.
    pub fn summaries(&self) -> Result<Vec<(Job, String)>> {
        let book = Rulebook::load(self.project);
        let with_summary = |job: Job| {
            let summary = job.subject.topic().summary(&self.context(&job, &book))?;
            Ok((job, one_line(&summary, 100)))
        };
        self.list()?.into_iter().map(with_summary).collect()
    }

    pub(crate) fn leave_to_agent(&self, id: &str) -> Result<()> {
        let _lock = queue::lock(self.project)?;
        let Some(mut job) = queue::get(self.project, id)? else { return Ok(()) };
        job.is_left_to_agent = true;
        job.save(self.project)
    }

    /// Applies an answer to a job. An answer that fails uses up a try.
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
        let mut subject = job.subject.clone();
        let mut answered = match object_in(text) {
            Ok(answer) => subject.topic_mut().answer(&self.context(&job, &book), &answer)?,
            Err(error) => Answered::invalid(&error),
        };
        if subject.kind() == JobKind::History {
            answered.announcements.extend(crate::repeated::follow_up(self.history, self.project)?);
        }
        job.subject = subject;
        job.tries += 1;
        if answered.done {
            job.failures.clear();
            job.close(self.project)?;
            return Ok(answered);
        }
        job.failures = answered.failures.iter().map(|failure| twiceshy_store::redact(failure)).collect();
        answered.tries_left = Some(MAX_TRIES.saturating_sub(job.tries));
        if answered.result.is_empty() {
            answered.result = "Nothing changed.".into();
        }
        if answered.tries_left == Some(0) {
            answered.result += " That was the last try, so the job is closed.";
            job.close(self.project)?;
        } else {
            answered.result += " Mend what failed, and answer again.";
            job.save(self.project)?;
        }
        Ok(answered)
    }
}

fn no_such_job(id: &str) -> Error {
    Error::not_found(format!("this project has no open job `{}`", one_line(id, 60)))
        .hint("`twiceshy job list` shows them.")
}
