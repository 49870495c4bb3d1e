//! The extractor as a reviewer. Reviews have a budget of their own, so that they and learning do not starve each other.

use std::time::Duration;

use anyhow::Result;
use twiceshy_core::DAY;
use twiceshy_core::text::{digest, tokens};
use twiceshy_store::{Project, clock};

use super::failure::{Blame, Failure};
use super::{Extractor, MARK};
use crate::jobs::{self, Jobs};
use crate::reviewer::Outcome;

/// A later finding would come when the work has moved on.
pub const LONGEST_REVIEW: Duration = Duration::from_secs(180);

impl Extractor<'_> {
    /// Why no review can be asked for now.
    pub fn obstacle_to_review(&self, daily_calls: u32) -> Result<Option<String>> {
        let pause = self.pause()?;
        if clock::now() < if self.is_in_background { pause.until } else { pause.asked_until } {
            return Ok(Some(pause.cause));
        }
        Ok(self.is_out_of_reviews(daily_calls)?.then(|| out_of_calls(daily_calls)))
    }

    pub fn is_out_of_reviews(&self, daily_calls: u32) -> Result<bool> {
        Ok(self.history.review_cost_since(clock::now() - DAY)?.calls >= daily_calls)
    }

    /// One model's results are not taken for another's.
    pub(crate) fn model(&self) -> String {
        digest(&format!("{:?} {:?} {:?}", self.config.provider, self.config.model, self.config.url))
    }

    /// Whatever the model does, the job is closed afterwards and has an outcome.
    pub fn review(&self, project: &Project, job: &str, daily_calls: u32) -> Result<()> {
        let ask = || self.try_review(project, job, daily_calls).unwrap_or_else(|error| Some(format!("{error:#}")));
        let mut failure = ask();
        // A diff's job stays open after a misquote, and its question then says what was wrong.
        if failure.is_none() && !jobs::is_closed(project, job) {
            failure = ask();
        }
        let outcome = Outcome::of(project, job);
        if outcome.is_none() || !jobs::is_closed(project, job) {
            jobs::withdraw(project, job)?;
            Outcome { failure, ..outcome.unwrap_or_default() }.save(project, job)?;
        }
        Ok(())
    }

    /// Returns the cause if there was no review.
    fn try_review(&self, project: &Project, job: &str, daily_calls: u32) -> Result<Option<String>> {
        if let Some(obstacle) = self.obstacle_to_review(daily_calls)? {
            return Ok(Some(obstacle));
        }
        let jobs = Jobs { history: self.history, project };
        let (question, pause) = (jobs.question_of(job)?, self.pause()?);
        let Some(call) = self.history.begin_review_call(daily_calls)? else {
            return Ok(Some(out_of_calls(daily_calls)));
        };
        let (instructions, input) = (format!("{MARK}{}", question.instructions), question.input.to_string());
        let answer = self.put(&instructions, &input, &question.schema, LONGEST_REVIEW).map(|own| own.to_string());
        self.note_health(answer.as_ref().err(), &pause)?;
        let asked = tokens(&instructions) + tokens(&input) + tokens(&question.schema.to_string());
        let (spent, failure) = match answer {
            Ok(answer) => {
                let flaw = jobs.answer(job, &answer)?.failures.pop().filter(|_| Outcome::of(project, job).is_none());
                (asked + tokens(&answer), flaw.map(|flaw| format!("the extractor's answer was of no use: {flaw}")))
            }
            Err(Failure { blame, cause, .. }) => (if blame == Blame::Answer { asked } else { 0 }, Some(cause)),
        };
        self.history.end_review_call(call, spent, failure.is_some())?;
        Ok(failure)
    }
}

pub fn out_of_calls(daily_calls: u32) -> String {
    format!("the reviewer has made its calls for the day (`reviewer.daily_calls` is {daily_calls})")
}
