//! The jobs of the kind `history`: read the typed messages for lessons, and draft rules for those that recur.
//!
//! A project has one such job open at a time, because each batch builds on the lessons of the batches before it. What
//! has been read is kept in the history, so the work can stop at any point.

mod drafting;
mod listing;
mod proving;
mod quote;
mod reading;
mod room;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_store::Project;
use twiceshy_store::history::{History, Turn};

use self::drafting::Drafts;
use self::reading::Batch;
use super::answer::Answered;
use super::queue::{self, Mention};
use super::topic::{Context, Subject, Topic, Urgency};

pub use listing::list_messages;

/// While more batches than this are left, rules are drafted on the way, so that the user need not wait for the end.
const LONG_HISTORY_BATCHES: usize = 10;
/// For the estimate: a short history has about one repeat in this many messages.
const MESSAGES_PER_REPEAT: usize = 8;
const MAX_EXPECTED_REPEATS: usize = 120;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Read(Batch),
    Draft(Drafts),
}

/// An estimate of the work that is left in one project.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// The messages that a model has yet to read.
    pub messages: usize,
    pub jobs: usize,
    /// Of input, for all those jobs.
    pub tokens: usize,
}

pub fn cost(history: &History, project: &str) -> Result<Cost> {
    let backlog = history.backlog(project)?;
    let (messages, batches) = (backlog.messages as usize, reading::batches_in(backlog));
    // The longer a history is, the more of its messages repeat a lesson that is known already.
    let mut repeats = messages.div_ceil(MESSAGES_PER_REPEAT).min(3 * messages.isqrt() / 2).min(MAX_EXPECTED_REPEATS);
    for turn in [Turn::Waiting, Turn::Asked] {
        repeats += history.lessons_to_draft(project, turn)?.len();
    }
    Ok(Cost {
        messages,
        jobs: batches + repeats.div_ceil(drafting::MAX_LESSONS),
        tokens: reading::tokens_for(backlog) + drafting::tokens_for(repeats),
    })
}

/// Opens the project's next job, because the user has asked for it. What ran out of tries earlier is asked again.
pub fn start(history: &History, project: &Project) -> Result<()> {
    history.atomically(|| {
        if !has_open_job(project)? {
            history.ask_again(&project.id)?;
        }
        open_next(history, project).map(drop)
    })
}

/// Opens the next job unless one is open, and returns whether it did. Only messages that the user has asked a model
/// to read are ever waiting.
pub(super) fn open_next(history: &History, project: &Project) -> Result<bool> {
    // Most calls find nothing to do, and need not wait for other writers.
    if has_open_job(project)? || next_step(history, project)?.is_none() {
        return Ok(false);
    }
    history.atomically(|| match next_step(history, project)? {
        Some(step) if !has_open_job(project)? => {
            match &step {
                Step::Read(batch) => batch.mark_asked(history)?,
                Step::Draft(drafts) => drafts.mark_asked(history, project)?,
            }
            queue::reopen(project, Subject::History(step), Mention::Never).map(|_| true)
        }
        _ => Ok(false),
    })
}

fn has_open_job(project: &Project) -> Result<bool> {
    Ok(queue::all(project)?.iter().any(|job| matches!(job.subject, Subject::History(_))))
}

fn next_step(history: &History, project: &Project) -> Result<Option<Step>> {
    let repeats = history.lessons_to_draft(&project.id, Turn::Waiting)?;
    let drafts_first = repeats.len() >= drafting::MAX_LESSONS
        && reading::batches_in(history.backlog(&project.id)?) > LONG_HISTORY_BATCHES;
    let batch = if drafts_first { None } else { Batch::next(history, project)? };
    Ok(batch.map(Step::Read).or_else(|| Drafts::of(&repeats).map(Step::Draft)))
}

impl Step {
    fn inner(&self) -> &dyn Topic {
        match self {
            Self::Read(batch) => batch,
            Self::Draft(drafts) => drafts,
        }
    }
}

/// A history's jobs come after all others, which are about something that has just happened.
const ORDER: (Urgency, i64) = (Urgency::Background, i64::MAX);

impl Topic for Step {
    fn cause(&self) -> String {
        self.inner().cause()
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        self.inner().is_current(context)
    }

    fn order(&self, context: &Context) -> (Urgency, i64) {
        self.inner().order(context)
    }

    fn summary(&self, context: &Context) -> Result<String> {
        self.inner().summary(context)
    }

    fn instructions(&self) -> String {
        self.inner().instructions()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        self.inner().input(context)
    }

    fn schema(&self) -> Value {
        self.inner().schema()
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        match self {
            Self::Read(batch) => batch.answer(context, answer),
            Self::Draft(drafts) => drafts.answer(context, answer),
        }
    }
}
