//! The extractor: a model that answers jobs in the background. It runs only if the user has configured one.

mod client;
mod failure;
mod openai;
mod reviewing;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use twiceshy_agents::headless::Question;
use twiceshy_core::event::Agent;
use twiceshy_core::text::{count, digest};
use twiceshy_core::{DAY, Error, Millis};
use twiceshy_store::config::{self, Provider};
use twiceshy_store::history::{History, Pause};
use twiceshy_store::{Project, clock, redact_json};

use self::failure::{Blame, Failure};
pub use self::reviewing::{LONGEST_REVIEW, out_of_calls};
use crate::jobs::{self, Answered, JobKind, Jobs, MAX_TRIES};

/// Opens the prompt, so that a transcript of the call is never taken for the user's words.
const MARK: &str = "[twiceshy] ";
/// A question gets the configured time once, and once more for each this many bytes of its input.
const BYTES_PER_TIMEOUT: usize = 4000;
/// A large input does not stretch the timeout beyond this.
pub const LONGEST_CALL: Duration = Duration::from_secs(600);
const MINUTE: Millis = 60_000;
const LONGEST_BACK_OFF: Millis = DAY / 4;

pub struct Extractor<'a> {
    pub history: &'a History,
    pub config: &'a config::Extractor,
    pub key: Option<String>,
    /// A command that the user typed tries again at once after a failure, unless the server has asked for a wait.
    pub is_in_background: bool,
}

impl Extractor<'_> {
    fn has_budget(&self) -> Result<bool> {
        if self.config.provider == Provider::None {
            return Ok(false);
        }
        Ok(self.history.model_calls_since(clock::now() - DAY)? < self.config.daily_calls)
    }

    /// Answers the next job of any project. `None` when there is none, or no budget.
    pub fn next(&self, projects: &[Project]) -> Result<Option<(Project, Answered)>> {
        if !self.has_budget()? || (self.is_in_background && self.pause()?.until > clock::now()) {
            return Ok(None);
        }
        for project in projects {
            let jobs = Jobs { history: self.history, project };
            // A job's last try is saved for the agent in the conversation.
            let may_answer = |job: &jobs::Job| !job.is_left_to_agent && job.tries + 1 < MAX_TRIES;
            // Whoever opens a review asks for it, within the reviewer's budget.
            let mut open = jobs.list()?.into_iter().filter(|job| job.subject.kind() != JobKind::Review);
            let Some(job) = open.find(may_answer) else { continue };
            let question = jobs.question(&job)?;
            let instructions = format!("{MARK}{}", question.instructions);
            let failure = match self.call(&instructions, &question.input, &question.schema)? {
                Ok(answer) => return Ok(Some((project.clone(), jobs.answer(&job.id, &answer.to_string())?))),
                Err(failure) => failure,
            };
            let is_left_to_agent = match failure.blame {
                Blame::Service => false,
                Blame::Unclear => jobs::note_stall(project, &job.id)?,
                Blame::Question | Blame::Answer => jobs.leave_to_agent(&job.id).map(|()| true)?,
            };
            let fate =
                if is_left_to_agent { "Its job is left to your agent." } else { "It will be tried again later." };
            bail!(Error::system(failure.cause).hint(fate));
        }
        Ok(None)
    }

    /// One call to the model, within the day's budget. The input is redacted.
    pub fn ask(&self, instructions: &str, input: &Value, schema: &Value) -> Result<Value> {
        Ok(self.call(instructions, input, schema)?.map_err(|failure| Error::system(failure.cause))?)
    }

    /// The outer error is twiceshy's own, and the inner one is the provider's.
    fn call(&self, instructions: &str, input: &Value, schema: &Value) -> Result<Result<Value, Failure>> {
        if self.config.provider == Provider::None {
            bail!(Error::invalid("no extractor is configured"));
        }
        let (pause, limit) = (self.pause()?, self.config.daily_calls);
        if let Ok(wait @ 1..) = usize::try_from(pause.asked_until - clock::now()) {
            let wait = count(wait.div_ceil(MINUTE as usize), "minute");
            bail!(Error::system(pause.cause).hint(format!("The server has asked for a wait, which ends in {wait}.")));
        }
        if !self.history.spend_model_call(limit)? {
            bail!(Error::refused(format!("the extractor has made its {limit} calls for the day")));
        }
        let mut input = input.clone();
        redact_json(&mut input);
        let answer = self.put(instructions, &input.to_string(), schema, Duration::MAX);
        // A call that no model answered costs none of the budget.
        if answer.as_ref().is_err_and(|failure| failure.blame != Blame::Answer) {
            self.history.refund_model_call()?;
        }
        self.note_health(answer.as_ref().err(), &pause).context("cannot note the extractor's call")?;
        Ok(answer)
    }

    /// `input` has been redacted.
    fn put(&self, instructions: &str, input: &str, schema: &Value, longest: Duration) -> Result<Value, Failure> {
        let question = Question { model: self.config.model.as_deref(), instructions, input, schema };
        let configured = Duration::from_secs(self.config.timeout_seconds.get().into());
        let timeout = timeout_for(input.len(), configured).min(longest);
        let text = match self.config.provider {
            Provider::Claude => client::ask(Agent::ClaudeCode, &question, timeout),
            Provider::Codex => client::ask(Agent::Codex, &question, timeout),
            _ => openai::Server { config: self.config, key: self.key.as_deref(), timeout }.ask(&question),
        }?;
        jobs::object_in(&text).map_err(|error| Failure::new(Blame::Answer, format!("failed: {error:#}")))
    }

    /// A service that fails is left alone for a while.
    fn note_health(&self, failure: Option<&Failure>, earlier: &Pause) -> Result<()> {
        let Some(failure) = failure.filter(|failure| failure.blame != Blame::Answer) else {
            return self.history.resume_extractor();
        };
        if failure.blame == Blame::Question {
            return Ok(());
        }
        let (now, failures) = (clock::now(), earlier.failures + 1);
        let asked_until = now + failure.retry_after.unwrap_or(0).clamp(0, DAY);
        let until = asked_until.max(now + back_off(failures));
        let pause = Pause { failures, until, asked_until, cause: failure.cause.clone() };
        self.history.pause_extractor(&self.settings(), &pause)
    }

    fn pause(&self) -> Result<Pause> {
        Ok(self.history.extractor_pause(&self.settings())?.unwrap_or_default())
    }

    /// The digest is cut short, so that it tells nothing of the key.
    fn settings(&self) -> String {
        let config::Extractor { provider, model, url, .. } = self.config;
        digest(&format!("{provider:?} {model:?} {url:?} {:?}", self.key))[..6].to_owned()
    }
}

fn timeout_for(input_bytes: usize, configured: Duration) -> Duration {
    let times = u32::try_from(1 + input_bytes / BYTES_PER_TIMEOUT).unwrap_or(u32::MAX);
    configured.saturating_mul(times).min(LONGEST_CALL).max(configured)
}

/// A minute after the first failure, and four times as long after each further one.
fn back_off(failures: u32) -> Millis {
    Millis::saturating_pow(4, failures - 1).saturating_mul(MINUTE).min(LONGEST_BACK_OFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_question_gets_more_time_up_to_a_limit() {
        let seconds = |bytes, configured| timeout_for(bytes, Duration::from_secs(configured)).as_secs();
        assert_eq!(
            [seconds(900, 60), seconds(24_000, 60), seconds(1 << 20, 60), seconds(9000, 700)],
            [60, 420, 600, 700]
        );
    }

    #[test]
    fn the_back_off_grows_up_to_a_limit() {
        assert_eq!([1, 2, 3, 200].map(|failures| back_off(failures) / MINUTE), [1, 4, 16, 360]);
    }
}
